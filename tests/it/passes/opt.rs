//! `mirkit opt`, `exec`, and all that can go wrong with them.

use std::fs;

use super::{UNTIDY, opt};
use crate::support::{Run, fixture, read};

#[test]
fn exec_edits_a_file_however_it_was_saved() {
    let clean = read(fixture("passes/untidy.mir"));
    let bare = "name: f\nbody: |\n  bb.0:\n    NOOP\n    RET64";
    for text in [&clean, &clean.replace('\n', "\r\n"), &format!("\u{feff}{clean}"), bare] {
        assert_eq!(opt("exec<cat>", &["-"]).run_on(text).exits(0).stdout, text);
        let edited = opt("exec<sed 's/NOOP$/LFENCE/'>", &["-"]).run_on(text).exits(0).stdout;
        assert_eq!(edited.trim_end(), text.replace("NOOP", "LFENCE").trim_end());
    }
}

#[test]
fn exec_is_told_of_the_function_and_stays_text() {
    let text = "name: '$(false); é'\nbody: |\n  bb.0:\n";
    let pass = r#"exec<cat; echo "$MIRKIT_FUNCTION on $MIRKIT_TRIPLE" >&2>"#;
    let run = opt(pass, &["-", "--target", "avr"]).run_on(text).exits(0);
    assert_eq!(run.stderr, "$(false); é on avr\n");
}

#[test]
fn a_pass_that_goes_wrong_is_named_and_nothing_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.mir");
    fs::write(&output, "precious").unwrap();
    for (command, words) in [
        ("exit 3", "exit status: 3"),
        ("echo no luck >&2; false", "no luck"),
        ("kill -9 $$", "it crashed"),
        ("sleep 60", "it timed out after 2 s"),
        ("true", "it returned 0 functions instead of one"),
        (r"printf '\377'", "not UTF-8"),
        ("sed s/COPY/=/", "it returned broken MIR\n  line 17 of the function"),
        ("sed s/JMP_1.%bb.4/JMP_1\\ %bb.8/", "JMP_1 %bb.8"),
    ] {
        let mut opt = opt(&format!("count,exec<{command}>"), &[UNTIDY, "--timeout", "2", "-o"]);
        let run = opt.arg(&output).run().exits(1).says(words);
        run.says(&format!("pass `exec<{command}>` failed on function `pick`"));
        assert_eq!(read(&output), "precious");
    }
}

#[test]
fn only_new_mistakes_count_and_verify_each_sees_passing_ones() {
    let (spoil, mend) = ("exec<sed s/NOOP/NOOPS/>", "exec<sed s/NOOPS/NOOP/>");
    let spoilt = opt(spoil, &[UNTIDY, "--no-verify"]).run().exits(0).stdout;
    opt("exec<sed s/RET64$/TRAP/>", &["-", "--verify-each"]).run_on(spoilt).exits(0);
    let both = format!("{spoil},{mend}");
    opt(&both, &[UNTIDY]).run().exits(0);
    opt(&both, &[UNTIDY, "--verify-each"]).run().exits(1).says(&format!("pass `{spoil}` failed"));
}

#[test]
fn wrong_usage_points_at_the_mistake() {
    let usage = |passes, more: &[&str]| opt(passes, more).arg(UNTIDY).run().exits(2);
    usage("count,strip-debgu", &[]).says("pipeline:1:7").says("did you mean `strip-debug`?");
    usage("count,", &[]).says("expected the name of a pass, found the end");
    usage("count<3>", &[]).says("cannot build `count`: it takes no parameters");
    usage("exec", &[]).says("it needs a command");
    usage("count", &["--function", "pock"]).says("no function `pock`; did you mean `pick`?");
    usage("count", &["--print-after", "renumber"]).says("the pipeline has no pass `renumber`");
}

#[test]
fn steps_can_be_printed_and_timed() {
    let options = [UNTIDY, "--print-after", "strip-kill-flags", "--time-passes"];
    let run = opt("strip-kill-flags,renumber", &options).run().exits(0);
    let (printed, times) = run.stderr.split_once("  Seconds  Pass\n").unwrap();
    assert_eq!(printed.matches("# After strip-kill-flags\n---").count(), 2);
    assert!(printed.contains("%12:gr32 = COPY $edi"), "{printed}");
    let timed = times.lines().map(|line| line.split_whitespace().last().unwrap());
    assert!(timed.eq(["strip-kill-flags", "renumber"]), "{times}");
}
