//! The example pass that removes dead code, in Rust and in C, and the C API's analyses.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use super::c_library::with_shared_library;
use super::{OBJECT, PROGRAM, built, opt, program};
use crate::support::{Run, llvm, mirkit, read};

const DEAD: &str = "fixtures/analysis/dead.mir";

/// Each example, about to run `subcommand`.
fn examples(subcommand: &str) -> [Command; 2] {
    static PLUGIN: LazyLock<PathBuf> = LazyLock::new(|| {
        with_shared_library("capi/examples/dead_code.c", "dead_code.so", "-shared -fPIC")
    });
    let (mut in_rust, mut in_c) =
        (program(built("examples/dead_code")), mirkit([subcommand, "--load"]));
    in_rust.arg(subcommand).envs(in_c.get_envs().filter_map(|(name, value)| Some((name, value?))));
    in_c.arg(&*PLUGIN).env("LLC", "llc-22");
    [in_rust, in_c]
}

#[test]
#[ignore = "needs a C compiler and LLVM 22"]
fn exactly_the_dead_instructions_go() {
    let instructions = |text: &str| -> Vec<String> {
        let code =
            text.lines().filter(|line| line.starts_with("    ") && !line.contains("liveins"));
        code.map(str::to_owned).collect()
    };
    let mut expected = instructions(&read(DEAD));
    expected.retain(|line| !line.ends_with("; dead"));
    // Its class was written only on its def.
    expected.iter_mut().for_each(|line| *line = line.replace("undef %6", "undef %6:gr32"));
    for mut example in examples("opt") {
        let left = example.args(["--passes", "dead-code", DEAD]).run().exits(0).stdout;
        assert_eq!(instructions(&left), expected);
        assert!(left.contains("bb.1:\n    liveins: $ebx\n"), "{left}");
        llvm("llc", 22)
            .args(["-mtriple=x86_64", "-x", "mir", "-run-pass=none"])
            .run_on(left)
            .exits(0);
    }
}

#[test]
#[ignore = "needs a C++ compiler and LLVM 22"]
fn a_program_prints_the_same_without_its_dead_code() {
    let folder = tempfile::tempdir().unwrap();
    let (object, linked) = (folder.path().join("a.o"), folder.path().join("a"));
    let prints = |command: &mut Command| {
        command.run().exits(0);
        program("c++").arg(&object).arg("-o").arg(&linked).run().exits(0);
        (program(&linked).run().exits(0).stdout, std::fs::read(&object).unwrap())
    };
    let mut changed = 0;
    for source in ["fixtures/passes/unused.ll", PROGRAM] {
        for level in ["-O0", "-O2"] {
            let (expected, plain) = prints(
                program("llc-22").arg(source).arg(level).args(OBJECT).arg("-o").arg(&object),
            );
            for mut example in examples("compile") {
                for point in
                    ["early-as-possible", "pre-reg-alloc", "post-reg-alloc", "pre-emit-pass"]
                {
                    example.args(["--at", &format!("{point}=dead-code")]);
                }
                let (printed, swept) = prints(
                    example.arg(source).arg("-o").arg(&object).args(["--", level]).args(OBJECT),
                );
                assert_eq!(printed, expected, "{source} {level}");
                changed += usize::from(swept != plain);
            }
        }
    }
    assert!(changed > 0, "the pass found nothing to remove");
}

#[test]
#[ignore = "needs a C compiler and LLVM 22"]
fn c_can_ask_every_question_and_make_every_edit() {
    let plugin = with_shared_library("fixtures/passes/analyses.c", "analyses.so", "-shared -fPIC");
    let run = opt("ask", &["fixtures/analysis/sum.mir", "--load"]).arg(&plugin).run().exits(0);
    let edited = run.says("depth 1, frequency 4.0, peak 3").stdout;
    assert!(edited.contains("$eax = COPY killed %sum\n") && edited.contains("  bb.3:"), "{edited}");
    llvm("llc", 22)
        .args(["-mtriple=x86_64", "-x", "mir", "-run-pass=none"])
        .run_on(edited)
        .exits(0);

    let no_target = "name: f\nbody: |\n  bb.0:\n    TOY\n";
    opt("ask", &["-", "--load"]).arg(&plugin).run_on(no_target).exits(1).says("no target is known");
}
