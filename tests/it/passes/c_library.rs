//! The C library, installed and found as a user would.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::{PROGRAM, UNTIDY, built, cc, opt, program};
use crate::support::Run;

const EXAMPLE: &str = "capi/examples/fence.c";
const FENCED: &str = "MOV32rm $rsi, 1, $noreg, 0, $noreg\n    LFENCE\n    JMP_1";

static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("prefix");
    program("capi/install.sh").arg(built("")).arg(&prefix).run().exits(0);
    prefix
});

fn pkg_config(options: &str) -> String {
    let mut command = program("pkg-config");
    command.env("PKG_CONFIG_PATH", PREFIX.join("lib/pkgconfig"));
    command.args(options.split(' ')).arg("mirkit").run().exits(0).stdout
}

pub(super) fn with_shared_library(source: &str, name: &str, more: &str) -> PathBuf {
    let flags = format!("{} {more}", pkg_config("--cflags --libs"));
    let mut flags = shlex::split(&flags).unwrap();
    flags.push(format!("-Wl,-rpath,{}", PREFIX.join("lib").display()));
    cc(source, name, &flags.iter().map(String::as_str).collect::<Vec<_>>())
}

fn under_valgrind(path: &Path) -> Command {
    let mut command = program("valgrind");
    command.args(["--quiet", "--error-exitcode=99", "--leak-check=full"]);
    // Interned names last as long as the process, and only pointers into their middle remain.
    command
        .args(["--errors-for-leak-kinds=definite,indirect", "--show-leak-kinds=definite,indirect"]);
    command.arg(path);
    command
}

#[test]
#[ignore = "needs a C compiler and valgrind"]
fn the_c_example_edits_a_file_and_is_clean() {
    assert_eq!(pkg_config("--modversion").trim(), env!("CARGO_PKG_VERSION"));
    let run = under_valgrind(&with_shared_library(EXAMPLE, "fence", "")).arg(UNTIDY).run().exits(0);
    assert!(run.stdout.contains(FENCED) && !run.stdout.contains("killed"), "{}", run.stdout);
    assert_eq!(run.stderr, "fences added: 1\n");
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_c_example_compiles_when_linked_statically() {
    let flags = pkg_config("--cflags --libs --static").replace("-lmirkit", "-l:libmirkit.a");
    let flags = shlex::split(&flags).unwrap();
    let fence = cc(EXAMPLE, "fence-static", &flags.iter().map(String::as_str).collect::<Vec<_>>());
    let run = program(fence).arg(PROGRAM).run().exits(0);
    let fences = run.stdout.matches("\tlfence\n").count();
    assert!(fences >= 5, "{}", run.stdout);
    run.says(&format!("fences added: {fences}\n"));
}

#[test]
#[ignore = "needs a C compiler"]
fn the_c_example_is_a_plugin_too() {
    let plugin = with_shared_library(EXAMPLE, "fence.so", "-shared -fPIC");
    let run = |passes| opt(passes, &[UNTIDY, "--load"]).arg(&plugin).run();
    assert!(run("fence<LFENCE>").exits(0).says("fences added: 1").stdout.contains(FENCED));
    run("fence").exits(2).says("name an instruction");
}

#[test]
#[ignore = "needs a C compiler"]
fn a_plugins_pass_that_fails_or_hangs_is_named() {
    let plugin = with_shared_library("fixtures/passes/faulty.c", "faulty.so", "-shared -fPIC");
    for (pass, words) in [("misspell", "cannot parse `$eax = = NOOP`"), ("hang", "it timed out")] {
        let run = opt(pass, &[UNTIDY, "--timeout", "1", "--load"]).arg(&plugin).run().exits(1);
        let run = run.says(&format!("pass `{pass}` failed on function `pick`: {words}"));
        assert_eq!(run.stdout, "");
    }
}

#[test]
#[ignore = "needs a C compiler and valgrind"]
fn the_rest_of_the_interface_works_and_is_clean() {
    let run =
        under_valgrind(&with_shared_library("fixtures/passes/api.c", "api", "")).run().exits(0);
    let body = run.stdout.split_once("  bb.3:\n").unwrap().1;
    let lines: Vec<_> = body.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    assert_eq!(
        lines.join("|"),
        "successors: %bb.4|; Stays.|$eax = MOV32ri 42|%0 = COPY $eax|bb.4:|RET64   implicit $eax"
    );
}
