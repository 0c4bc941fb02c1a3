//! `mirkit update-checks`, judged by the real llc and FileCheck.

use std::path::PathBuf;

use tempfile::TempDir;

use crate::support::{Finished, Run, fixture, llvm, mirkit, read};

const DEAD_CODE: &str = "-mtriple=x86_64-- -run-pass=dead-mi-elimination";
const NO_PASS: &str = "-mtriple=x86_64-- -run-pass=none";

struct Test {
    folder: TempDir,
    path: PathBuf,
}

impl Test {
    fn new(name: &str, text: impl AsRef<[u8]>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        Self { folder, path }
    }

    /// The functions of the sample, under other RUN lines.
    fn with_run_lines(lines: &[String]) -> Self {
        let lines: String = lines.iter().map(|line| format!("# RUN: {line}\n")).collect();
        Self::new("a.mir", lines + sample().split_once('\n').unwrap().1)
    }

    fn update(&self, options: &[&str]) -> Finished {
        mirkit(["update-checks", "--llc", "llc-22"]).args(options).arg(&self.path).run()
    }

    fn updated(&self) -> String {
        self.update(&[]).exits(0);
        read(&self.path)
    }

    fn file_check(&self, flags: &str, prefixes: &str) -> Finished {
        let mut llc = llvm("llc", 22);
        let output = llc.args(flags.split(' ')).args(["-o", "-"]).arg(&self.path).run().exits(0);
        llvm("FileCheck", 22)
            .arg(&self.path)
            .args(["-check-prefixes", prefixes])
            .run_on(output.stdout)
    }
}

fn sample() -> String {
    read(fixture("run-lines/dead-code.mir"))
}

fn checked_sample() -> String {
    read(fixture("run-lines/dead-code-checked.mir"))
}

fn run_line(flags: &str, prefixes: &str) -> String {
    format!("llc {flags} -o - %s | FileCheck %s --check-prefixes={prefixes}")
}

#[test]
#[ignore = "needs LLVM 22"]
fn file_check_passes_until_the_output_changes() {
    let test = Test::new("é with space.mir", sample());
    assert_eq!(test.updated(), checked_sample());
    test.file_check(DEAD_CODE, "CHECK").exits(0);
    test.file_check(NO_PASS, "CHECK").exits(1);

    // In the function that lacks its `---`.
    let stale = checked_sample().replace("%0:gr32 = MOV32ri 1", "%0:gr32 = MOV32ri 2");
    std::fs::write(&test.path, &stale).unwrap();
    test.file_check(DEAD_CODE, "CHECK").exits(1);
    assert!(test.update(&["--check"]).exits(1).stdout.contains("out of date"));
    assert_eq!(read(&test.path), stale);
    assert_eq!(test.updated(), checked_sample().replace("MOV32ri 1", "MOV32ri 2"));
    test.update(&["--check"]).exits(0);
}

#[test]
#[ignore = "needs LLVM 22"]
fn keeps_line_ends_and_a_byte_order_mark() {
    let as_saved = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(Test::new("a.mir", as_saved(sample())).updated(), as_saved(checked_sample()));
}

#[test]
#[ignore = "needs LLVM 22"]
fn checks_suit_any_indentation_of_the_body() {
    let narrow = sample().replace("\n  bb", "\n bb");
    let wide = sample().replace("\n  ", "\n      ");
    for text in [narrow, wide] {
        let test = Test::new("a.mir", text);
        test.update(&[]).exits(0);
        test.file_check(DEAD_CODE, "CHECK").exits(0);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn checks_move_to_the_top_when_a_function_gains_a_block() {
    let with_block = |text: String| Test::new("a.mir", text.replacen("...", "  bb.1:\n...", 1));
    assert_eq!(with_block(checked_sample()).updated(), with_block(sample()).updated());
}

#[test]
#[ignore = "needs LLVM 22"]
fn shares_a_prefix_only_where_the_outputs_agree() {
    let test =
        Test::with_run_lines(&[run_line(DEAD_CODE, "ALL,DCE"), run_line(NO_PASS, "ALL,NONE")]);
    let text = test.updated();
    let labels: Vec<_> =
        text.lines().filter(|line| line.contains("-LABEL")).map(str::trim).collect();
    let expected = [
        "; DCE-LABEL: name: one_block",
        "; NONE-LABEL: name: one_block",
        "; ALL-LABEL: name: no_document_start",
    ];
    assert_eq!(labels, expected);
    assert!(text.contains("    ;\n    ; NONE-LABEL"), "{text}");
    test.file_check(DEAD_CODE, "ALL,DCE").exits(0);
    test.file_check(NO_PASS, "ALL,NONE").exits(0);
    test.file_check(NO_PASS, "ALL,DCE").exits(1);
}

#[test]
#[ignore = "needs LLVM 22"]
fn file_check_accepts_overlapping_and_spare_prefixes() {
    let test = Test::with_run_lines(&[run_line(NO_PASS, "OWN,ALL"), run_line(NO_PASS, "ALL")]);
    let text = test.updated();
    test.file_check(NO_PASS, "OWN,ALL").exits(0);
    test.file_check(NO_PASS, "ALL").exits(0);
    test.file_check(DEAD_CODE, "OWN,ALL").exits(1);
    assert_eq!(test.updated(), text);
}

#[test]
#[ignore = "needs LLVM 22"]
fn warns_of_a_function_that_no_prefix_can_check() {
    let test = Test::with_run_lines(&[run_line(DEAD_CODE, "ALL"), run_line(NO_PASS, "ALL")]);
    let warnings = test.update(&[]).exits(0).stderr;
    assert!(warnings.contains("a.mir:4: warning: `one_block` is unchecked"), "{warnings}");
    assert!(!warnings.contains("no_document_start"), "{warnings}");
}

#[test]
#[ignore = "needs LLVM 22"]
fn checks_in_an_older_spelling_stay_while_they_are_right() {
    let older = (checked_sample().replace("[[ADD32ri", "[[SUM").replace("-NEXT", "").lines())
        .filter(|line| !line.ends_with("{{  $}}"))
        .fold(String::new(), |text, line| text + line + "\n");
    let test = Test::new("a.mir", &older);
    assert_eq!(test.updated(), older);
    test.update(&["--regenerate"]).exits(0);
    assert_eq!(read(&test.path), checked_sample());

    let wrong_register = checked_sample().replace("COPY [[ADD32ri]]", "COPY [[COPY]]");
    assert_eq!(Test::new("a.mir", wrong_register).updated(), checked_sample());
}

#[test]
#[ignore = "needs LLVM 22"]
fn leaves_other_prefixes_and_disabled_functions_alone() {
    let assembly = "# RUN: llc -mtriple=x86_64-- -start-after=finalize-isel -o - %s \\\n\
        # RUN:   | FileCheck %s -check-prefix ASM\n---";
    let text = (sample().replacen("---", assembly, 1))
        .replace("; The constant", "; ASM: one_block:\n    ; The constant")
        .replace("...\nname", "...\n# UTC_ARGS: --disable\nname");
    let text = Test::new("a.mir", text).updated();
    assert!(
        text.contains("; ASM: one_block:") && text.contains("LABEL: name: one_block"),
        "{text}"
    );
    assert!(!text.contains("LABEL: name: no_document_start"), "{text}");
}

#[test]
#[ignore = "needs LLVM 22"]
fn checks_an_ir_test_and_remembers_its_options() {
    const FLAGS: &str = "-mtriple=i686-- -stop-after=finalize-isel";
    let function = "define i32 @first(i32 %a,\n  i32 %b) {\n  ret i32 %a\n}\n";
    let test = Test::new("a.ll", format!("; RUN: llc {FLAGS} < %s | FileCheck %s\n{function}"));
    test.update(&["--print-fixed-stack"]).exits(0);
    let text = test.updated();
    assert!(
        text.starts_with("; NOTE: ") && text.contains("UTC_ARGS: --print-fixed-stack"),
        "{text}"
    );
    assert!(text.contains("{\n  ; CHECK-LABEL: name: first\n  ; CHECK: fixedStack:\n"), "{text}");
    test.file_check(FLAGS, "CHECK").exits(0);
    test.file_check("-mtriple=x86_64-- -stop-after=finalize-isel", "CHECK").exits(1);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_refused_test_is_left_as_it_was() {
    let note = "# NOTE: Assertions have been autogenerated by utils/update_";
    for (text, message) in [
        (checked_sample().replace("= MOV32ri 7", "= NOPE"), "a.mir:2: error: llc-22 failed"),
        (sample().trim_end().to_owned(), "needs a line end after the file's last `...`"),
        (sample().replace("RUN", "WALK"), "no RUN line pipes MIR"),
        (format!("{note}llc_test_checks.py\n{}", sample()), "written by utils/update_llc_test"),
        (checked_sample().replace("--version 5", "--filter x"), "does not know `--filter`"),
    ] {
        let test = Test::new("a.mir", &text);
        let stderr = test.update(&[]).exits(1).stderr;
        assert!(stderr.contains(message), "{stderr}");
        assert_eq!(read(&test.path), text);
    }
}

#[test]
fn a_folder_gives_only_its_generated_tests() {
    let test = Test::new("by-hand.mir", sample());
    let update = || mirkit(["update-checks", "--llc", "no-llc"]).arg(test.folder.path()).run();
    update().exits(0);
    std::fs::write(test.folder.path().join("generated.mir"), checked_sample()).unwrap();
    assert!(update().exits(2).stderr.contains("generated.mir:2: error: cannot find llc"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_closed_pipe_does_not_make_stale_checks_pass() {
    let test = Test::new("a.mir", sample());
    let (_, closed) = std::io::pipe().unwrap();
    let mut command = mirkit(["update-checks", "--llc", "llc-22", "--check"]);
    assert_eq!(command.arg(&test.path).stdout(closed).run().exits(1).stderr, "");
}

#[test]
#[ignore = "needs LLVM 22"]
fn prefers_the_most_widely_shared_prefix_wherever_it_stands() {
    let test = Test::with_run_lines(&[run_line(NO_PASS, "A,BOTH"), run_line(NO_PASS, "B,BOTH")]);
    let text = test.updated();
    assert_eq!((text.matches("; BOTH-LABEL").count(), text.matches("-LABEL").count()), (2, 2));
    test.file_check(NO_PASS, "A,BOTH").exits(0);
}

#[test]
#[ignore = "needs LLVM 22"]
fn checks_functions_whose_names_have_escapes() {
    const FLAGS: &str = "-mtriple=x86_64-- -stop-after=finalize-isel";
    let names = [r"caf\C3\A9", r"\01_label", r"a\22b\\c", "it's; {{x}}", "naïve"];
    let functions = names.map(|name| format!("define void @\"{name}\"() {{\n  ret void\n}}\n"));
    let test =
        Test::new("a.ll", format!("; RUN: {}\n{}", run_line(FLAGS, "A"), functions.concat()));
    assert_eq!(test.updated().matches("A-LABEL").count(), names.len());
    test.file_check(FLAGS, "A").exits(0);

    let mir = llvm("llc", 22).args(FLAGS.split(' ')).args(["-o", "-"]).run_on(functions.concat());
    let respelt = mir.exits(0).stdout.replace(r#""\x01_label""#, r#""\u0001_label""#);
    let test = Test::new("a.mir", format!("# RUN: {}\n{respelt}", run_line(NO_PASS, "A")));
    assert_eq!(test.updated().matches("A-LABEL").count(), names.len());
    test.file_check(NO_PASS, "A").exits(0);
}

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn names_a_flagged_result_as_the_script_of_that_release_does() {
    let body = "    %0:_(s8) = IMPLICIT_DEF\n    %1:_(s32) = nneg G_ZEXT %0\n";
    let text =
        format!("# RUN: {}\n---\nname: f\nbody: |\n  bb.0:\n{body}...\n", run_line(NO_PASS, "A"));
    for (llc, result) in [("llc-19", "%1"), ("llc-22", "[[ZEXT:%[0-9]+]]")] {
        let test = Test::new("a.mir", &text);
        mirkit(["update-checks", "--llc", llc]).arg(&test.path).run().exits(0);
        let checked = read(&test.path);
        assert!(checked.contains(&format!("A-NEXT: {result}:_(s32) = nneg G_ZEXT")), "{checked}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn warns_of_new_checks_that_also_pass_without_the_pass() {
    let function = |name: &str, body: [&str; 2]| {
        format!(
            "---\nname: {name}\nbody: |\n  bb.0:\n    {}\n    RET64 $eax\n...\n",
            body.join("\n    ")
        )
    };
    let (live, dead) = ("$eax = MOV32ri 1", "%0:gr32 = MOV32ri 7");
    let warnings = |functions: &[String]| {
        let run_line = run_line(DEAD_CODE, "A");
        let test = Test::new("a.mir", format!("# RUN: {run_line}\n{}", functions.concat()));
        let warnings = test.update(&[]).exits(0).stderr;
        assert_eq!(test.update(&[]).exits(0).stderr, "");
        warnings
    };
    let (guarded, untouched) = (function("guarded", [live, dead]), function("same", [live, ""]));
    assert!(!warnings(&[guarded.clone(), untouched.clone()]).contains("warning"));
    let idle = warnings(&[untouched]);
    assert!(
        idle.contains("a.mir:2: warning: this line's checks also pass without `dead-mi"),
        "{idle}"
    );
    // No check says that the first instruction has gone.
    let blind = warnings(&[function("blind", [dead, live]), guarded]);
    assert!(blind.contains("a.mir:4: warning: `dead-mi-elimination` changes `blind`"), "{blind}");
    assert!(!blind.contains("`guarded`"), "{blind}");
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_checks_of_a_pass_run_by_opt_hold_and_can_fail() {
    let run = |passes, prefix| {
        format!("mirkit opt --passes {passes} %s | FileCheck %s -check-prefix={prefix}")
    };
    let test = Test::with_run_lines(&[run("strip-kill-flags", "KILL"), run("renumber", "NUMBER")]);
    let untidy = "---\nname: untidy\nbody: |\n\n  ; A note.\n  bb.0:\n    liveins: $edi\n\n    \
        %7:gr32 = COPY killed $edi ; Another.\n\n    RET 0\n";
    std::fs::write(&test.path, read(&test.path) + untidy).unwrap();
    let judged = || mirkit(["test", "--llc", "llc-22"]).arg(&test.path).run();
    let updated = test.updated();
    judged().exits(0);
    test.update(&["--check"]).exits(0);
    std::fs::write(&test.path, updated.replace("--passes strip-kill-flags", "--passes verify"))
        .unwrap();
    judged().exits(1);
}
