//! `--help`, completions and man pages.

use std::process::Command;

use crate::support::{Run, mirkit, read};

fn subcommands() -> Vec<String> {
    let help = mirkit(["--help"]).run().exits(0).stdout;
    let listed = help.lines().take_while(|&line| line != "Options:");
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.map(String::from).collect()
}

#[test]
fn the_help_lists_every_command_once_with_the_plumbing_last() {
    let mut listed = subcommands();
    assert!(listed.ends_with(&["print", "from-json", "completions", "man"].map(String::from)));
    let script = mirkit(["completions", "bash"]).run().exits(0).stdout;
    let known =
        script.lines().filter_map(|it| it.trim().strip_prefix("mirkit,")?.strip_suffix(')'));
    let mut known: Vec<_> = known.filter(|&name| name != "help").collect();
    listed.sort();
    known.sort();
    assert_eq!(listed, known);
    let help = mirkit(["--help"]).run().exits(0).stdout;
    assert!(help.lines().all(|line| line.len() <= 100), "{help}");
}

#[test]
fn every_command_has_an_example_and_a_man_page() {
    let folder = tempfile::tempdir().unwrap();
    mirkit(["man", "-o"]).arg(folder.path()).run().exits(0);
    for name in subcommands() {
        let help = mirkit([&name, "--help"]).run().exits(0).stdout;
        let example = help.split_once("\nExample").map_or("", |(_, example)| example);
        assert!(example.contains(&format!("mirkit {name}")), "{help}");
        let page = read(folder.path().join(format!("mirkit-{name}.1")));
        assert!(page.split_once(".SH USAGE").unwrap().1.contains("\n.nf\n  "), "{page}");
    }
    let stop = read(folder.path().join("mirkit-stop.1"));
    assert!(stop.contains(r"[\-\- <FLAGS>...]"), "{stop}");
}

#[test]
fn bash_completes_a_command() {
    let script = mirkit(["completions", "bash"]).run().exits(0).stdout;
    let ask = "COMP_WORDS=(mirkit roun); COMP_CWORD=1; _mirkit mirkit roun mirkit; echo $COMPREPLY";
    assert_eq!(Command::new("bash").run_on(script + ask).exits(0).stdout, "roundtrip\n");
}
