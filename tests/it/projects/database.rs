//! `-p`

use std::fs;

use serde_json::json;

use super::{Sources, column, json};
use crate::support::{Run, fixture, mirkit, read};

#[test]
#[ignore = "needs LLVM 22"]
fn a_database_is_read_in_every_form_and_the_build_is_left_alone() {
    let sources = Sources::new();
    sources.write("build/flags.rsp", "\u{feff}-O2\r\n@more.rsp\r\n");
    sources.write("build/more.rsp", "-DNAME=\"r\u{e9}sum\u{e9}\" -MJ entry.json");
    sources.write("a b/\u{e9}.c", "int NAME(void) { return 1; }\n");
    sources.write("start.S", "nop\n");
    sources.write("all.h", "int f(void);\n");
    let outputs = ["sum.o", "sum.d", "sum.dwo", "entry.json"].map(|it| format!("build/{it}"));
    outputs.iter().for_each(|it| sources.write(it, "old"));
    let build = sources.path("build");
    let entries = json!([
        { "directory": build, "file": "../sum.c", "command": "clang-22 -stale -c ../sum.c -o sum.o" },
        { "directory": build, "file": "../sum.c", "output": "sum.o",
          "command": "CCACHE_DIR=/none /bin/ccache clang-22 -O2 -g -gsplit-dwarf -MD -MF sum.d -c ../sum.c -o sum.o" },
        { "directory": ".", "file": "../sum.c", "arguments": ["clang-22", "-fPIC", "-c", "../sum.c", "-o", "pic.o"] },
        { "directory": ".", "file": "../a b/\u{e9}.c", "command": "clang-22 @flags.rsp -c '../a b/\u{e9}.c'" },
        { "directory": "..", "file": "table.c", "command": "mirkit compile --at pre-emit-pass=count -- ccache clang-22 -c table.c" },
        { "directory": "..", "file": "all.h", "command": "clang-22 -x c-header all.h -o all.pch" },
        { "directory": "..", "file": "start.S", "command": "no-such-assembler start.S" },
    ]);
    sources
        .write("build/compile_commands.json", format!("\u{feff}{entries:#}").replace('\n', "\r\n"));

    let report = json(&sources.mirkit("pressure --format json -p build").exits(0));
    assert_eq!(
        column(&report["functions"], "name"),
        ["lookup", "sum", "lookup", "sum", "r\u{e9}sum\u{e9}"]
    );
    let files = json!({
        "done": ["sum.c (build/sum.o)", "sum.c (build/pic.o)", "a b/\u{e9}.c"],
        "skipped": ["table.c", "all.h", "start.S"],
        "failed": [],
    });
    assert_eq!(report["files"], files);
    assert_eq!(report["functions"][1]["allocated"], false);
    sources.mirkit("diff --compiles --stat -p build -p build/compile_commands.json").exits(0);
    assert!(outputs.iter().all(|it| read(sources.path(it)) == "old"));
    assert_eq!(fs::read_dir(build).unwrap().count(), outputs.len() + 3);
    assert!(!sources.path("table.o").exists() && !sources.path("all.pch").exists());
}

#[test]
fn a_missing_or_broken_database_is_explained() {
    let sources = Sources::new();
    let message = sources.mirkit("validate -p none").exits(2).stderr;
    for advice in ["CMAKE_EXPORT_COMPILE_COMMANDS", "bear -- make", "cargo build"] {
        assert!(message.contains(advice), "{message}");
    }
    for (text, cause) in [
        ("[\n{\"file\": 1}]", "line 2"),
        (r#"[{"file": "a.c", "directory": "."}]"#, "entry 1 has neither"),
        (r#"[{"file": "a.c", "directory": ".", "command": "cc 'a.c"}]"#, "unclosed quote"),
        (r#"[{"file": "a.c", "directory": ".", "command": "true a.c"}]"#, "true is not clang"),
        ("[]", "lists no compile by clang"),
    ] {
        sources.write("compile_commands.json", text);
        let message = sources.mirkit("pressure -p .").exits(2).stderr;
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_file_that_fails_loses_no_other_and_is_never_cleared() {
    let sources = Sources::new();
    let cleared = sources.mirkit("validate -p . --function lookup --format json").exits(0);
    assert_eq!(json(&cleared)["files"]["skipped"], json!(["mix.c", "table.c"]));
    assert!(sources.mirkit("validate -p . --function lokup").exits(2).stderr.contains("`lookup`"));

    sources.write("mix.c", "not C\n");
    let partial = sources.mirkit("validate -p . --function lookup --format json").exits(2);
    assert!(partial.stderr.contains("mix.c: error: "), "{partial:?}");
    let partial = json(&partial);
    assert_eq!(
        (&partial["verdict"], &partial["pairs"]),
        (&json!("cannot-tell"), &json(&cleared)["pairs"])
    );
    assert_eq!(column(&partial["files"]["failed"], "file"), ["mix.c"]);
    assert!(sources.mirkit("pressure -p .").exits(2).stdout.starts_with("# sum.c\nlookup"));
    let stat = sources.mirkit("diff --compiles --stat --format markdown -p . -p .").exits(2).stdout;
    assert!(stat.contains("0 of 2 functions") && stat.contains("1 of 2 files failed"), "{stat}");
    let lto = sources.mirkit("validate -p . -- -flto").exits(2);
    assert!(lto.stdout.starts_with("cannot tell") && lto.stderr.contains("-flto"), "{lto:?}");
}

#[test]
#[ignore = "needs LLVM 22"]
fn validate_names_the_file_of_a_miscompile_even_beside_a_failure() {
    let (sources, folder) = (Sources::new(), fixture("bisect"));
    let entries = json!([
        { "directory": folder, "file": "gain.c", "command": "clang-22 --target=x86_64-linux-gnu -O2 -c gain.c" },
        { "directory": ".", "file": "sum.c", "command": "g++ -c sum.c" },
    ]);
    sources.write("compile_commands.json", entries.to_string());
    let found = sources.mirkit("validate -p . --function fade --save-pairs pairs").exits(1);
    assert!(found.stdout.contains("gain.c: fade: the first guilty pass is x86-isel"), "{found:?}");
    assert!(found.stderr.contains("g++ is not clang"), "{found:?}");
    assert!(sources.path("pairs/0-gain_c").read_dir().unwrap().count() >= 2);
    // The commands that repeat the runs work from here too.
    let runs = found.stdout.lines().filter_map(|line| line.trim().strip_prefix("mirkit run "));
    let results = Vec::from_iter(runs.map(|line| {
        let words = ["run".to_owned()].into_iter().chain(shlex::split(line).unwrap());
        mirkit(words).run().exits(0).stdout
    }));
    assert!(results.len() == 2 && results[0] != results[1], "{results:?}");
}

#[test]
#[ignore = "needs LLVM 22"]
fn two_builds_of_two_checkouts_are_paired_by_file() {
    let [old, new] = [Sources::new(), Sources::new()];
    new.write("sum.c", read(old.path("sum.c")).replace("index & 3", "index & 1"));
    new.write("table.c", "int added(void) { return 0; }\n");
    let diff = |options: &str| {
        new.mirkit(&format!("diff --compiles{options} -p {} -p .", old.path("").display()))
    };
    let parted = diff("").exits(1);
    let headings = Vec::from_iter(parted.stdout.lines().filter(|it| it.starts_with('#')));
    assert_eq!(
        headings,
        ["# lookup in sum.c parts at x86-isel,0", "# added in table.c is in one compile only"]
    );
    let stat = json(&diff(" --stat --format json").exits(1));
    assert_eq!(column(&stat["functions"], "name"), ["added", "mix", "lookup", "sum"]);
    assert_eq!(
        (&stat["functions"][0]["old"], &stat["functions"][2]["same_code"]),
        (&json!(null), &json!(false))
    );
    assert!(new.mirkit("diff --compiles -p .").exits(2).stderr.contains("give -p twice"));
}

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn pressure_stops_a_compile_ahead_of_the_allocator() {
    let sources = Sources::new();
    let first = |how: &str| {
        json(&sources.mirkit(&format!("pressure --format json {how}")).exits(0))["functions"][0]
            .take()
    };
    let clang = "-- clang-22 --target=x86_64-linux-gnu -O2 -fno-omit-frame-pointer -c mix.c";
    let ahead = first(clang);
    assert_eq!((&ahead["allocated"], &ahead["spills"]), (&json!(false), &json!([])));
    assert_eq!(ahead["sets"]["GR16"]["peak"], 15);
    assert_eq!(first(&format!("--no-bridge {clang}"))["sets"]["GR16"]["peak"], 15);
    assert_ne!(first(&format!("--pass virtregrewriter {clang}"))["spills"], json!([]));
    fs::copy(fixture("compile/traced.ll"), sources.path("in.ll")).unwrap();
    for how in ["in.ll", "--llc llc-19 in.ll -- -O0"] {
        assert_eq!(first(how)["allocated"], false, "{how}");
    }
}
