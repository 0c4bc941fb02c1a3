//! `diff --compiles --stat`, and where two compiles part.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Sources, column, json};
use crate::support::{Run, fixture, llvm, mirkit, read};

const X86: &str = "clang-22 --target=x86_64-linux-gnu -O2";

fn bytes(report: &Value, side: &str) -> BTreeMap<String, u64> {
    let functions = report["functions"].as_array().unwrap().iter();
    functions
        .map(|it| (it["name"].as_str().unwrap().to_owned(), it[side]["bytes"].as_u64().unwrap()))
        .collect()
}

#[test]
#[ignore = "needs LLVM 22"]
fn bytes_are_the_sizes_of_the_symbols() {
    let sources = Sources::new();
    sources.write("all.c", "#include \"sum.c\"\n#include \"mix.c\"\n");
    for target in [
        "x86_64-linux",
        "aarch64-linux",
        "riscv64-linux",
        "amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib",
    ] {
        let clang = format!("-O2 -c all.c --target={target}");
        let report = json(&sources.mirkit(&format!("diff --compiles --stat --format json -- clang-22 {clang} -- clang-22 {clang} -O0")).exits(1));
        for (side, level) in [("old", "-O2"), ("new", "-O0")] {
            llvm("clang", 22)
                .args(clang.split(' '))
                .arg(level)
                .current_dir(&sources.0)
                .run()
                .exits(0);
            let listing = llvm("llvm-nm", 22)
                .args(["-P", "-td"])
                .arg(sources.path("all.o"))
                .run()
                .exits(0)
                .stdout;
            let sizes =
                listing.lines().filter_map(|line| match Vec::from_iter(line.split(' '))[..] {
                    [name, "T", _, size] => Some((name.to_owned(), size.parse().unwrap())),
                    _ => None,
                });
            assert_eq!(bytes(&report, side), sizes.collect(), "{target} {level}");
        }
        assert_eq!(report["total"]["new"]["occupancy"].is_u64(), target.starts_with("amdgcn"));
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn mach_o_and_coff_give_sizes_without_padding() {
    let sources = Sources::new();
    // Under one calling convention, these are the same code in each format.
    let function = |n| {
        format!(
            "define x86_64_sysvcc i32 @f{n}(i32 %a) nounwind {{\n call void asm sideeffect \".fill {n}, 1, 0xcc\", \"\"()\n ret i32 %a\n}}\n"
        )
    };
    sources.write("in.ll", String::from_iter((0..17).map(function)));
    for triple in ["x86_64-apple-macos", "x86_64-windows-msvc"] {
        let line = format!(
            "diff --compiles --stat --format json --llc llc-22 in.ll -- -mtriple=x86_64-linux -- -mtriple={triple}"
        );
        let report = json(&sources.mirkit(&line));
        assert_eq!(
            (bytes(&report, "new"), bytes(&report, "old")["f16"]),
            (bytes(&report, "old"), 19),
            "{triple}"
        );
    }
    sources.write("in.c", "int __stdcall a(int x) { return x; }\nint __fastcall b(int x) { return x; }\nstatic void c(void) {}\nvoid *p = c;\n");
    let clang = "clang-22 --target=i686-windows-msvc -O2 -S in.c";
    let report = json(
        &sources
            .mirkit(&format!("diff --compiles --stat --format json -- {clang} -- {clang}"))
            .exits(0),
    );
    assert_eq!(
        Vec::from_iter(
            report["functions"].as_array().unwrap().iter().map(|it| &it["new"]["bytes"])
        ),
        [7, 3, 1]
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn each_count_names_its_pass_through_the_bridge_and_from_dumps() {
    for route in ["", " --no-bridge"] {
        let line =
            format!("diff --compiles --stat --format json{route} -p . -- -fno-omit-frame-pointer");
        let report = mirkit(line.split(' ')).current_dir(fixture("project")).run().exits(1);
        let (report, stored) = (json(&report), read(fixture("formats/stat-1.json")));
        assert_eq!(column(&report["functions"], "name")[0], "mix");
        let mix = &report["functions"][0];
        assert_eq!(mix["parted_at"]["spills"], "greedy,1");
        assert!(mix["new"]["weighted_reloads"].as_f64() > mix["new"]["reloads"].as_f64());
        assert_eq!(report["functions"][1]["parted_at"]["instructions"], "prologepilog");
        assert_holds(&report, &serde_json::from_str(&stored).unwrap());
    }
}

/// Fields may be added to a format, and none may change or go.
#[track_caller]
fn assert_holds(now: &Value, stored: &Value) {
    match stored {
        Value::Object(fields) => fields.iter().for_each(|(key, it)| assert_holds(&now[key], it)),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, it)| assert_holds(&now[at], it))
        }
        _ => assert_eq!(now, stored),
    }
}

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn two_releases_can_be_compared() {
    let sources = Sources::new();
    let ir = "define i64 @\"a|`b\"(i64 %a, i64 %b) {\n ret i64 %b\n}\n";
    sources.write("in.ll", ir);
    for triple in ["riscv64", "aarch64", "x86_64"] {
        let line = format!(
            "diff --compiles --stat --llc llc-19 --new-llc llc-22 in.ll --format json -- -mtriple={triple}"
        );
        let report = json(&sources.mirkit(&line).exits(0));
        let total = &report["total"];
        assert_eq!(
            (&total["old"], &total["new"]["copies"]),
            (&total["new"], &json!(1)),
            "{triple}"
        );
        assert_eq!(
            (&total["new"]["instructions"], total["new"]["pressure"].as_object().unwrap().len()),
            (&json!(2), 1)
        );
    }
    let line = "diff --compiles --stat --llc llc-19 --new-llc llc-22 in.ll --format markdown -- -mtriple=x86_64 -- -mtriple=x86_64 -frame-pointer=all";
    let table = sources.mirkit(line).exits(1).stdout;
    assert!(
        table.contains("| `` a\\|`b `` | bytes | 4 | 9 | +5 | +125.0% | `prologepilog` |"),
        "{table}"
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn lost_occupancy_comes_first() {
    let sources = Sources::new();
    let kernels = |clobber: &str, padding: &str| {
        let kernel = |name, text, clobber| {
            format!(
                "define amdgpu_kernel void @{name}() {{\n call void asm sideeffect \"{text}\", \"~{{{clobber}}}\"()\n ret void\n}}\n"
            )
        };
        kernel("longer", padding, "v0") + &kernel("wider", "", clobber)
    };
    sources.write("old.ll", kernels("v0", ""));
    sources.write("new.ll", kernels("v127", "s_nop 0"));
    let line = "diff --compiles --stat --format json --llc llc-22 old.ll new.ll -- -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900";
    let report = json(&sources.mirkit(line).exits(1));
    assert_eq!(column(&report["functions"], "name"), ["wider", "longer"]);
    assert_eq!(
        (&report["functions"][0]["new"]["occupancy"], &report["total"]["worse"]["occupancy"]),
        (&json!(2), &json!(1))
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn padding_alone_is_blamed_on_the_pass_that_aligns_blocks() {
    let line = format!(
        "diff --compiles --stat --format json --function sum -- {X86} -fno-unroll-loops -fno-vectorize -c sum.c"
    );
    let (_, compile) = line.split_once(" -- ").unwrap();
    let report =
        json(&Sources::new().mirkit(&format!("{line} -- {compile} -falign-loops=64")).exits(1));
    let sum = &report["functions"][0];
    assert_eq!(sum["old"]["instructions"], sum["new"]["instructions"]);
    assert_eq!(sum["parted_at"], json!({ "bytes": "block-placement" }));
}

#[test]
#[ignore = "needs LLVM 22"]
fn functions_without_a_name_are_measured_and_followed() {
    let sources = Sources::new();
    sources.write("in.ll", "define void @0() {\n ret void\n}\ndefine i8 @1() {\n ret i8 1\n}\n");
    let line = "diff --compiles --stat --format json --llc llc-22 in.ll -- -mtriple=x86_64 -- -mtriple=x86_64 -frame-pointer=all";
    let report = json(&sources.mirkit(line).exits(1));
    assert_eq!(column(&report["functions"], "name"), ["(unnamed 1)", "(unnamed 2)"]);
    assert_eq!(report["functions"][1]["old"]["instructions"], 2);
    assert_eq!(report["functions"][1]["parted_at"]["instructions"], "prologepilog");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_flag_alone_does_not_hide_where_the_code_parts() {
    let sources = Sources::new();
    let plain = read(fixture("compile/traced.ll"));
    sources.write("old.ll", &plain);
    sources.write("new.ll", plain.replace("= add i", "= add nuw i"));
    assert_ne!(read(sources.path("new.ll")), plain);
    for route in ["", " --no-bridge"] {
        let heading = |flags: &str| {
            let line = format!(
                "diff --compiles{route} --function checksum --llc llc-22 old.ll new.ll -- -disable-lsr -- -disable-lsr{flags}"
            );
            sources.mirkit(&line).exits(1).stdout.lines().next().unwrap().to_owned()
        };
        assert_eq!(
            heading(""),
            "# checksum differs only in annotations, first at x86-isel,0; the final code is the same"
        );
        assert_eq!(
            heading(" -disable-peephole"),
            "# checksum parts at peephole-opt,0; annotations differ first at x86-isel,0"
        );
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn changes_that_llc_prints_between_checkpoints_show_what_the_bridge_finds() {
    for flag in ["-disable-machine-licm", "-enable-misched=0", "-disable-block-placement"] {
        let [bridged, dumped] = [&[][..], &["--no-bridge"]].map(|route| {
            let mut diff = mirkit(["diff", "--compiles", "--llc", "llc-22"]);
            diff.args(route).arg(fixture("compile/traced.ll"));
            let shown = diff.args(["--", "-O2", "--", "-O2", "-frame-pointer=all", flag]).run();
            let shown = shown.exits(1).stdout;
            Vec::from_iter(shown.lines().filter(|it| it.starts_with('#')).map(str::to_owned))
        });
        assert_eq!(bridged, dumped, "{flag}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn dumps_of_a_large_module_do_without_its_debug_information() {
    let sources = Sources::new();
    let functions = (0..100).map(|n| format!("void f{n}(void) {{}}\n"));
    let values = String::from_iter((0..10_000).map(|n| format!("e{n},")));
    sources.write("in.c", format!("enum {{ {values} }} e;\n{}", String::from_iter(functions)));
    let clang = format!("{X86} -g -c in.c");
    let mut emit = llvm("clang", 22);
    emit.args(clang.split(' ').skip(1)).arg("-emit-llvm").current_dir(&sources.0).run().exits(0);
    for compiles in [
        format!("-- {clang} -- {clang} -fno-omit-frame-pointer"),
        "--llc llc-22 in.bc -- -O2 -- -O2 -frame-pointer=all".to_owned(),
    ] {
        let all = sources.mirkit(&format!("diff --compiles --no-bridge {compiles}")).exits(1);
        assert!(all.stderr.contains("leaving out debug information"), "{all:?}");
        assert_eq!(all.stdout.matches(" parts at prologepilog,0\n").count(), 100, "{all:?}");
        assert!(!all.stdout.contains("debug-location"), "{all:?}");
    }
    let line = format!("diff --compiles --no-bridge --function f7 -- {clang} -- {clang} -O0");
    assert!(!sources.mirkit(&line).exits(1).stderr.contains("leaving out"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn dumps_of_a_few_passes_find_what_the_bridge_finds() {
    let sources = Sources::new();
    sources.write("all.c", "#include \"sum.c\"\n#include \"mix.c\"\n");
    for flags in [
        "-mllvm -regalloc=basic",
        "-mllvm -disable-block-placement",
        "-mllvm -disable-copyprop -fno-omit-frame-pointer",
    ] {
        let [bridged, dumped] = ["", " --no-bridge"].map(|route| {
            let shown = sources
                .mirkit(&format!(
                    "diff --compiles{route} -- {X86} -c all.c -- {X86} -c all.c {flags}"
                ))
                .exits(1)
                .stdout;
            Vec::from_iter(shown.lines().filter(|it| it.starts_with('#')).map(str::to_owned))
        });
        assert_eq!(bridged, dumped, "{flags}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn another_callee_or_constant_is_other_code() {
    let sources = Sources::new();
    let head = "int a(const char *), b(const char *), g[9];\n";
    for (old, new, status) in [
        ("int f(void) { return a(0); }", "int f(void) { return b(0); }", 1),
        ("int f(void) { return g[1]; }", "int f(void) { return g[2]; }", 1),
        ("double f(double x) { return x * 1.5; }", "double f(double x) { return x * 2.5; }", 1),
        ("int f(void) { return a(\"x\"); }", "int f(void) { return a(\"y\"); }", 1),
        // Only the string's number differs.
        (
            "int f(void) { return a(\"x\"); }",
            "char *p = \"p\"; int f(void) { return a(\"x\"); }",
            0,
        ),
    ] {
        sources.write("old.c", format!("{head}{old}"));
        sources.write("new.c", format!("{head}{new}"));
        for route in ["", " --no-bridge"] {
            let line = format!("diff --compiles --stat{route} -- {X86} -c old.c -- {X86} -c new.c");
            assert_eq!(sources.mirkit(&line).code, status, "{new}{route}");
        }
    }
}

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn a_constant_that_two_releases_spell_differently_is_the_same_code() {
    let sources = Sources::new();
    let body = "%b = and <2 x i64> %a, <i64 5, i64 5>\n ret <2 x i64> %b";
    sources.write("in.ll", format!("define <2 x i64> @f(<2 x i64> %a) {{\n {body}\n}}\n"));
    sources
        .mirkit("diff --compiles --stat --llc llc-19 --new-llc llc-22 in.ll -- -mtriple=x86_64")
        .exits(0);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_name_keeps_its_quotes_and_loses_its_control_characters() {
    let sources = Sources::new();
    sources.write("in.ll", "define void @\"it's\\22\\09\"() {\n ret void\n}\n");
    let line = "diff --compiles --stat --llc llc-22 in.ll -- -mtriple=x86_64 -- -mtriple=x86_64 -frame-pointer=all";
    let shown = sources.mirkit(line).exits(1).stdout;
    assert!(shown.contains("\nit's\"\\t\n"), "{shown}");
}
