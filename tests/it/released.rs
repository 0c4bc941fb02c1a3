//! The commands and flags of the last release. `cargo xtask released` covers Rust and C.

use crate::support::{Run, fixture, mirkit, read};

/// Each line of the sample is a command and its flags. A final `=` marks one that takes a value.
#[test]
fn every_released_flag_is_still_there() {
    for line in read(fixture("formats/flags-1.txt")).lines() {
        let (command, flags) = line.split_once(':').unwrap();
        let help = mirkit(command.split(' ')).arg("--help").run().exits(0).stdout;
        let options = help.lines().filter(|line| line.trim_start().starts_with('-'));
        let offered: Vec<_> = options.flat_map(spellings).collect();
        for flag in flags.split_whitespace() {
            assert!(offered.iter().any(|it| it == flag), "`{command}` has lost `{flag}`");
        }
    }
}

/// `-o=` and `--output=`, for `-o, --output <FILE>  Write the result to this file`.
fn spellings(line: &str) -> Vec<String> {
    let option = line.trim_start().split("  ").next().unwrap();
    let value = if option.contains(" <") { "=" } else { "" };
    let names = option.split([',', ' ']).filter(|word| word.starts_with('-'));
    names.map(|name| format!("{}{value}", name.trim_end_matches('.'))).collect()
}
