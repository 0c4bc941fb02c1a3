//! `mirkit test` and its snapshots, with the real llc.

mod checks;

use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Finished, Run, fixture, mirkit, read};

pub const LLC: &str = "llc -mtriple=x86_64--";

pub struct Suite(pub TempDir);

impl Suite {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), text).unwrap();
    }

    /// Adds the sample functions, under these comment lines.
    pub fn add(&self, name: &str, lines: &str) {
        let sample = read(fixture("run-lines/dead-code.mir"));
        let lines: String = lines.lines().map(|line| format!("# {line}\n")).collect();
        self.write(name, lines + sample.split_once('\n').unwrap().1);
    }

    pub fn replace(&self, name: &str, from: &str, to: &str) {
        let text = read(self.path(name));
        assert!(text.contains(from), "{text}");
        self.write(name, text.replace(from, to));
    }

    pub fn command(&self, options: &[&str]) -> Command {
        let mut command = mirkit(["test", "."]);
        command.args(options).current_dir(&self.0).env("LLC", "llc-22").env("CI", "true");
        command
    }

    pub fn test(&self, options: &[&str]) -> Finished {
        self.command(options).run()
    }
}

#[track_caller]
pub fn assert_says(finished: &Finished, texts: &[&str]) {
    for text in texts {
        assert!(finished.stdout.contains(text), "no {text:?} in:\n{}", finished.stdout);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_snapshot_is_blessed_then_guards_the_output() {
    let suite = Suite::new();
    suite.add(
        "a b.mir",
        &format!("RUN: {LLC} \\\nRUN: -run-pass=dead-mi-elimination %s | FileCheck %s"),
    );
    assert_says(&suite.test(&[]).exits(1), &["a b.mir.snap is missing", "0 passed, 1 failed"]);
    assert_eq!(suite.0.path().read_dir().unwrap().count(), 1, "a file was written");
    assert_says(&suite.test(&["--bless"]).exits(0), &["1 written"]);
    assert!(!read(suite.path("a b.mir.snap")).contains("MOV32ri 7"));
    assert_says(&suite.test(&[]).exits(0), &["1 passed"]);

    suite.replace("a b.mir", "42", "43");
    assert_says(&suite.test(&[]).exits(1), &["a b.mir:1: error: the output differs", "42", "43"]);
    suite.command(&[]).env_remove("CI").run().exits(1);
    suite.test(&["--bless"]).exits(0);
    suite.test(&[]).exits(0);

    std::fs::remove_file(suite.path("a b.mir.snap")).unwrap();
    assert_says(&suite.command(&[]).env_remove("CI").run().exits(0), &["1 written"]);
    suite.replace("a b.mir", "---", &format!("# RUN: {LLC} -run-pass=none %s\n---"));
    assert_says(&suite.test(&[]).exits(1), &["outputs is 2, but the snapshot has 1"]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_version_1_snapshot_passes_wherever_and_however_it_is_saved() {
    let suite = Suite::new();
    let [test, snapshot] =
        ["mir", "mir.snap"].map(|ending| read(fixture(&format!("formats/snapshot-1.{ending}"))));
    suite.write("snapshot-1.mir", test.replace('\n', "\r\n"));
    let snapshot = snapshot.trim_end().replace('\n', " \r\n");
    suite.write("snapshot-1.mir.snap", format!("\u{feff}{snapshot}"));
    assert_says(&suite.test(&[]).exits(0), &["1 passed"]);

    suite.replace("snapshot-1.mir.snap", "version 1", "version 2");
    assert_says(&suite.test(&["--bless"]).exits(1), &["is of version 2"]);
    assert!(read(suite.path("snapshot-1.mir.snap")).contains("version 2"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn runs_pipes_redirections_and_expected_failures() {
    let suite = Suite::new();
    let lines = [
        format!("{LLC} -run-pass=none -o %t.mir %s && {LLC} -run-pass=none %t.mir > %t"),
        format!("{LLC} -x mir -run-pass=none < %t | {LLC} -x mir -start-after=finalize-isel"),
        format!("not {LLC} -run-pass=no-such-pass %s 2> %t.err"),
        "FileCheck %s < %t.err".to_owned(),
        format!("not --crash {LLC} -run-pass=none %S/bad.txt -x mir 2>&1 | FileCheck %s"),
        "mirkit --version".to_owned(),
    ];
    suite.add("a.mir", &lines.map(|line| format!("RUN: {line}\n")).concat());
    suite.write("bad.txt", "---\nname: f\nbody: |\n  bb.0:\n    $eax = MOV32ri $ebx\n");
    suite.test(&["--bless"]).exits(0);
    let snapshot = read(suite.path("a.mir.snap"));
    for text in ["retq", "llc: ", "no-such-pass is not registered", "Bad machine code", "\nmirkit "]
    {
        assert!(snapshot.contains(text), "no {text:?} in:\n{snapshot}");
    }
    suite.test(&[]).exits(0);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_line_that_goes_wrong_is_never_blessed() {
    let suite = Suite::new();
    let cases = [
        (format!("RUN: {LLC} -run-pass=nope %s"), "nope is not registered"),
        (format!("RUN: not {LLC} -run-pass=none %s"), "`not` expects an error, but llc succeeded"),
        (format!("RUN: not --crash {LLC} -run-pass=nope %s"), "expects a crash, but llc-22 failed"),
        (format!("RUN: {LLC} %s | python3 -"), "`python3` is neither a tool beside llc"),
        (format!("RUN: {LLC} -start-after=finalize-isel -filetype=obj %s"), "not UTF-8 text"),
        (format!("RUN: {LLC} 'open"), "a quote is not closed"),
        (format!("RUN: {LLC} %{{flags}}"), "`%{flags}` is not a substitution"),
        ("RUN: mirkit test --help".to_owned(), "runs RUN lines itself"),
        ("nothing".to_owned(), "has no RUN line"),
    ];
    for (index, (line, _)) in cases.iter().enumerate() {
        suite.add(&format!("{index}.mir"), line);
    }
    let finished = suite.test(&["--bless"]).exits(1);
    assert_says(&finished, &cases.each_ref().map(|(_, message)| *message));
    assert_says(&finished, &["0 passed, 3 failed, 6 could not run"]);
    assert_eq!(suite.0.path().read_dir().unwrap().count(), cases.len());
}

#[test]
#[ignore = "needs LLVM 22"]
fn skips_a_test_that_requires_another_llc() {
    let suite = Suite::new();
    suite.add("a.mir", "REQUIRES: x86-registered-target, amdgpu-registered-target\nRUN: mirkit -V");
    suite.add("b.mir", "REQUIRES: vax-registered-target\nRUN: mirkit -V");
    let expected = ["b.mir:1: skipped: REQUIRES: vax-registered-target", "1 skipped, 1 written"];
    assert_says(&suite.test(&["--bless"]).exits(0), &expected);
    assert_says(
        &suite.test(&["--llc", "no-llc"]).exits(2),
        &["cannot find llc", "2 could not run"],
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn ends_a_test_that_hangs() {
    let suite = Suite::new();
    let empty_bundle = "---\nname: f\nbody: |\n  bb.0:\n    BUNDLE {\n    }\n";
    suite.write("a.mir", format!("# RUN: not {LLC} -run-pass=none %s\n{empty_bundle}"));
    assert_says(&suite.test(&["--bless", "--timeout", "1"]).exits(1), &["timed out after 1 s"]);
}

#[test]
fn shards_and_filters_divide_a_suite() {
    let suite = Suite::new();
    std::fs::create_dir(suite.path("Inputs")).unwrap();
    for name in ["a1.mir", "a2.mir", "a3.mir", "b.mir", "Inputs/c.mir"] {
        suite.add(name, "RUN: mirkit --version");
    }
    let run = |options: &[&str]| {
        let stdout = suite.test(options).stdout;
        stdout
            .lines()
            .filter_map(|line| line.split_once(".mir:"))
            .map(|it| it.0)
            .collect::<String>()
    };
    assert_eq!(run(&["--jobs", "1"]), "./a1./a2./a3./b");
    assert_eq!(run(&["--shard", "1/3"]), "./a1./b");
    assert_eq!(run(&["--shard", "2/2", "--filter", "a"]), "./a2");
    suite.test(&["--filter", "z"]).exits(2);
    suite.test(&["--shard", "0/2"]).exits(2);
}

#[test]
fn the_junit_report_keeps_names_and_messages_as_text() {
    let suite = Suite::new();
    suite.add("passes.mir", "RUN: mirkit --version");
    suite.test(&["--bless"]).exits(0);
    suite.add("<&\".mir", "RUN: mirkit --version");
    suite.add("other.mir", "RUN: '</error>\u{1b}'");
    suite.test(&["--junit", "report.xml"]).exits(1);
    let report = read(suite.path("report.xml"));
    assert!(report.contains(r#"tests="3" failures="1" errors="1" skipped="0""#), "{report}");
    assert!(report.contains(r#"name="./&lt;&amp;&quot;.mir""#), "{report}");
    assert!(report.contains("`&lt;/error&gt;\u{fffd}` is neither"), "{report}");
}

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn a_snapshot_of_mir_is_short_and_compared_by_meaning() {
    let suite = Suite::new();
    suite.add("a.mir", &format!("RUN: {LLC} -run-pass=dead-mi-elimination %s"));
    suite.test(&["--bless"]).exits(0);
    insta::assert_snapshot!(read(suite.path("a.mir.snap")));
    // LLVM 19 prints other keys.
    suite.test(&["--llc", "llc-19"]).exits(0);
    suite.replace("a.mir.snap", "%2", "%9");
    suite.replace("a.mir.snap", "body:", "keyOfALaterRelease: false\nbody:");
    suite.test(&[]).exits(0);
    suite.replace("a.mir.snap", "Release: false", "Release: true");
    assert_says(&suite.test(&[]).exits(1), &["-keyOfALaterRelease: true"]);
}

#[test]
fn metadata_in_a_snapshot_is_compared_by_content() {
    let suite = Suite::new();
    let test = "# RUN: mirkit print %s\n--- |\n  define void @f() { unreachable }\n  \
        !3 = !{i8 0, i8 2}\n...\n---\nname: f\nbody: |\n  bb.0:\n    LOAD :: (load (s8), !range !3)\n";
    suite.write("a.mir", test);
    suite.test(&["--bless"]).exits(0);
    suite.replace("a.mir", "!3", "!4");
    suite.test(&[]).exits(0);
    suite.replace("a.mir", "i8 2", "i8 5");
    assert_says(&suite.test(&[]).exits(1), &["!range"]);
}

#[test]
#[cfg(unix)]
#[ignore = "needs LLVM 22"]
fn an_interrupt_ends_the_run_and_leaves_nothing_behind() {
    let (suite, scratch) = (Suite::new(), tempfile::tempdir().unwrap());
    let hangs = "---\nname: f\nbody: |\n  bb.0:\n    BUNDLE {\n    }\n";
    suite.write("a.mir", format!("# RUN: {LLC} -run-pass=none %s | FileCheck %s\n{hangs}"));
    let leftovers = || scratch.path().read_dir().unwrap().count();
    for subcommand in ["test", "update-checks"] {
        let mut command = mirkit([subcommand, "a.mir", "--llc", "llc-22"]);
        command.current_dir(&suite.0).env("TMPDIR", scratch.path());
        let mut child = command.stderr(std::process::Stdio::piped()).spawn().unwrap();
        while leftovers() == 0 && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        let interrupt = format!("kill -INT {}", child.id());
        Command::new("sh").args(["-c", &interrupt]).run().exits(0);
        let ended = child.wait_with_output().unwrap();
        assert_eq!(ended.status.code(), Some(2));
        assert!(ended.stderr.starts_with(b"error: interrupted"), "{ended:?}");
        assert_eq!((leftovers(), suite.0.path().read_dir().unwrap().count()), (0, 1));
    }
}

#[test]
fn the_macro_overlooks_renumbering_but_no_other_change() {
    let function = |line| format!("name: f\nhasWinCFI: false\nbody: |\n  bb.0:\n    {line}\n");
    mirkit::assert_mir_snapshot!("one_constant", function("%5:gpr = LI 1"));
    let (stored, _settings) = mirkit::__assertion::prepare(&function("%0:gpr = LI 1"));
    assert!(!stored.contains("hasWinCFI"));

    let as_snapshot = |text: &str| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.snap");
        std::fs::write(&path, format!("---\nsource: a\n---\n{text}")).unwrap();
        insta::Snapshot::from_file(&path).unwrap()
    };
    let settings = insta::Settings::clone_current();
    let matches =
        |line| settings.comparator().matches(&as_snapshot(&stored), &as_snapshot(&function(line)));
    assert!(matches("%8:gpr = LI 1"));
    assert!(!matches("%0:gpr = LI 2"));
}
