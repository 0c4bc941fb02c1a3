//! The page, in real browsers. The scenarios are in tests/browser/.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use super::{GPU, broken_log, crowded, llc_occupancy, trace_clang};
use crate::support::{Run, fixture, llvm, mirkit, read};

const INPUT: &str = "it's <b> $HOME.ll";

/// llc prints this block's name in a way that it cannot read.
const AWKWARD: &str = "define void @awkward() {\n\"a b\":\n  ret void\n}\n";

/// A chain of blocks that is too long for one screen, and for one graph.
fn long() -> String {
    let block = |n| {
        format!(
            "b{n}:\n  %c{n} = load volatile i1, ptr %p\n  br i1 %c{n}, label %b{}, label %b200\n",
            n + 1
        )
    };
    let blocks: String = (0..200).map(block).collect();
    format!("define void @long(ptr %p) {{\n{blocks}b200:\n  ret void\n}}\n")
}

/// A loop that holds more integers, and more floats, than x86 has registers for.
fn mixed() -> String {
    let each = |line: fn(&str, usize) -> String| {
        String::from_iter((0..20).flat_map(|n| ["i64", "double"].map(|ty| line(ty, n))))
    };
    let loads = each(|ty, n| format!("  %{ty}.{n} = load volatile {ty}, ptr %p\n"));
    let stores = each(|ty, n| format!("  store volatile {ty} %{ty}.{n}, ptr %p\n"));
    format!("define void @mixed(ptr %p) {{\n  br label %l\nl:\n{loads}{stores}  br label %l\n}}\n")
}

/// llc's log, as if a pass had turned an exclusive or into an addition.
fn miscompiled_log(ir: &str, pass: &str) -> String {
    let log = llvm("llc", 22).args([ir, "-print-after-all", "-o", "-"]).run().exits(0).stderr;
    let (right, wrong) = log.split_at(log.find(pass).unwrap());
    right.to_owned() + &wrong.replace("XOR32rr ", "ADD32rr ")
}

fn trace(folder: &TempDir, input: &str, words: &str) -> Command {
    let mut command = mirkit(["trace", "--llc", "llc-22", input]);
    command.args(words.split(' ')).current_dir(folder);
    command
}

/// A folder with page.html in it.
fn folder_with_page(more_ir: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(INPUT), read(fixture("compile/traced.ll")) + more_ir).unwrap();
    trace(&folder, INPUT, "-o page.html -- -O2 -filetype=obj").run().exits(0);
    folder
}

pub(super) fn browse(folder: &TempDir, browser: &str, scenarios: &str) {
    let mut node = Command::new("node");
    node.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser").join(scenarios));
    node.env("BROWSER", which::which(browser).unwrap()).current_dir(folder);
    let ran = node.run();
    assert!(ran.code == 0 && ran.stdout.contains("pass "), "{}{}", ran.stdout, ran.stderr);
}

#[test]
#[ignore = "needs LLVM 22, Firefox and `npm ci`"]
fn the_basics_work_in_firefox() {
    browse(&folder_with_page(""), "firefox-esr", "basics.mjs");
}

#[test]
#[ignore = "needs clang 22, Chromium and `npm ci`"]
fn the_page_answers_in_chromium_and_what_it_saves_runs() {
    let folder = folder_with_page(&(crowded() + AWKWARD + &long()));
    let path = |name| folder.path().join(name);
    let [traced, failing] = ["traced", "fallback"]
        .map(|name| fixture(&format!("compile/{name}.ll")).display().to_string());
    let fade = fixture("validate/fade.ll").display().to_string();
    fs::write(path("broken.log"), broken_log()).unwrap();
    fs::write(path("misallocated.log"), miscompiled_log(&traced, "(virtregrewriter)")).unwrap();
    fs::write(
        path("source.html"),
        trace_clang("html", "spilling.c", "--target=x86_64-linux -O2 -g"),
    )
    .unwrap();
    let mut logged = llvm("clang", 22);
    logged.arg(fixture("compile/spilling.c")).current_dir(&folder);
    logged.args("--target=x86_64-linux -O2 -g -c -mllvm -print-after=finalize-isel".split(' '));
    fs::write(path("logged.log"), logged.run().exits(0).stderr).unwrap();
    let doubted = miscompiled_log(&traced, "(peephole-opt)");
    fs::write(path("doubted.log"), doubted).unwrap();
    fs::write(path("mixed.ll"), mixed()).unwrap();
    fs::write(path("gpu.html"), trace_clang("html", "waves.cl", GPU)).unwrap();
    fs::write(path("waves.txt"), llc_occupancy()).unwrap();
    for (input, words) in [
        (INPUT, "--function crowd::juggler --format text -o trace.txt -- -O2"),
        (&traced, "--compiles -o both.html -- -O2 -- -O2 -disable-peephole"),
        (&traced, "--compiles -o alike.html -- -O2 -- -O2 -verify-machineinstrs"),
        (&fade, "--validate -o fade.html -- -O2"),
        ("misallocated.log", "--validate --llvm 22 -o misallocated.html"),
        ("doubted.log", "--validate --llvm 22 --function checksum -o doubted.html"),
        ("logged.log", "--llvm 22 -o logged.html"),
        ("mixed.ll", "-o mixed.html -- -O2 -mtriple=x86_64-linux"),
        ("broken.log", "--validate --llvm 22 -o broken.html"),
    ] {
        trace(&folder, input, words).run().exits(0);
    }
    let clang = "-- clang-22 --target=x86_64-linux -O2 -c fixtures/compile/spilling.c";
    let mut commands = mirkit(["trace", "--compiles", "-o"]);
    let words = format!("{clang} {clang} -fno-omit-frame-pointer");
    commands.arg(path("commands.html")).args(words.split(' ')).run().exits(0);
    let flags =
        "--partial -o failed.html -- -O0 -mtriple=aarch64 -global-isel -global-isel-abort=1";
    assert_ne!(trace(&folder, &failing, flags).run().code, 0);
    let stop_after = |input: &str, pass| {
        let mut llc = llvm("llc", 22);
        llc.args([input, "-O2", "-o", "-", &format!("-stop-after={pass}")]).run().exits(0).stdout
    };
    fs::write(path("renumbered.mir"), stop_after(&traced, "unreachable-mbb-elimination")).unwrap();

    browse(&folder, "chromium", "chromium.mjs");

    let run_line = |name| {
        let test = read(path(name));
        let line = test.lines().next().unwrap().strip_prefix("# RUN: llc ").unwrap();
        let flags = line.strip_suffix(" %s | FileCheck %s").unwrap().split(' ');
        llvm("llc", 22).args(flags).arg(path(name)).run().exits(0).stdout
    };
    let checksum =
        |text: String| ::mirkit::parse(text).module.function("checksum").unwrap().clone();
    for (name, pass) in
        [("checksum-before-peephole-opt_0.mir", "peephole-opt"), ("after.mir", "prologepilog")]
    {
        assert!(!read(path(name)).contains("juggler"));
        let [ours, llcs] = [run_line(name), stop_after(&traced, pass)].map(checksum);
        let diff = ::mirkit::diff::Comparison::new().bodies_only(true).functions(&llcs, &ours);
        assert!(diff.is_none(), "{name}: {}", diff.unwrap());
    }
    assert!(run_line("repaired.mir").contains("bb.0.a b:"));
    assert!(run_line("dumped.mir").contains(" = IMUL32rri "));

    let script = read(path("command.sh")).replacen("mirkit", "\"$0\"", 1);
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_mirkit")]).current_dir(&folder).run().exits(0);
    assert!(read(path("twoaddressinstruction.mir")).contains("after twoaddressinstruction,0"));
}
