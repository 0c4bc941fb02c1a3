//! `mirkit simplify` and `mirkit extract`, judged by the real llc.

use crate::support::{Finished, Run, fixture, llvm, mirkit};

/// llc's output for the sample program.
fn compiled(version: u8, stop: &str) -> String {
    let program = fixture("authoring/program.ll");
    llvm("llc", version).args([stop, "-o", "-"]).arg(program).run().exits(0).stdout
}

/// llc's reprint. A warning, as of broken debug info, counts as a refusal.
#[track_caller]
fn reread(version: u8, text: &str, flags: &[&str]) -> String {
    let mut llc = llvm("llc", version);
    let finished = llc.args(["-x", "mir", "-run-pass=none", "-o", "-"]).args(flags).run_on(text);
    assert_eq!((finished.code, &*finished.stderr), (0, ""), "{text}");
    finished.stdout
}

#[track_caller]
fn simplify(text: &str, options: &[&str]) -> Finished {
    mirkit(["simplify", "-"]).args(options).run_on(text).exits(0)
}

#[track_caller]
fn extract(text: &str, name: &str) -> String {
    mirkit(["extract", "--function", name, "-"]).run_on(text).exits(0).stdout
}

#[track_caller]
fn assert_holds(text: &str, wanted: &[&str], unwanted: &[&str]) {
    wanted.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
    unwanted.iter().for_each(|part| assert!(!text.contains(part), "{part:?} in:\n{text}"));
}

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn llc_reads_the_short_form_as_the_original() {
    for version in [19, 22] {
        for stop in ["-stop-after=finalize-isel", "-stop-after=block-placement"] {
            let original = compiled(version, stop);
            let short = simplify(&original, &[]).stdout;
            assert_holds(
                &short,
                &["%ir.field"],
                &["registers:", "legalized", "stackSize:       0"],
            );
            let by_llc = reread(version, &original, &["-simplify-mir"]);
            assert!(short.lines().count() < by_llc.lines().count());
            let [old, new] = [&original, &short].map(|it| mirkit::parse(reread(version, it, &[])));
            let diff = mirkit::diff::Comparison::new().modules(&old.module, &new.module);
            assert!(diff.is_empty(), "{diff}");
            assert_eq!(simplify(&short, &[]).stdout, short);
        }
    }
}

const BY_HAND: &str = "\
# RUN: llc -mtriple=x86_64-- -run-pass=none -o - %s
---
name: f
legalized: false # Not yet.
isSSA: false
noPhis: true
vendorKey: 0
registers:
  # CHECK: gr32
  - { id: 0, class: gr32 }
  - { id: 1, class: gr32, preferred-register: '$eax' }
  - { id: 2, class: gr64 }
  - { id: 3, class: gr8 }
liveins:
  - { reg: '$rdi', virtual-reg: '%2' }
body: |
  bb.0:
    successors: %bb.2(0x40000000), %bb.1(0x40000000)

    %0 = MOV32ri   1 ; One.
    JCC_1 %bb.2, 4, implicit undef $eflags
  bb.1:
    successors:
    %1 = COPY %0
  bb.2:
    successors: %bb.0(0x80000000) ; Back.
    JMP_1 %bb.0
...
";

#[test]
fn comments_and_all_that_llc_would_not_infer_stay() {
    let short = simplify(BY_HAND, &[]).stdout;
    insta::assert_snapshot!(short);
    let saved_on_windows = format!("\u{feff}{}", BY_HAND.replace('\n', "\r\n"));
    let expected = format!("\u{feff}{}", short.replace('\n', "\r\n"));
    assert_eq!(simplify(&saved_on_windows, &[]).stdout, expected);
}

#[test]
fn successors_stay_where_no_target_says_what_falls_through() {
    let text = "name: f\nbody: |\n  bb.0:\n    successors: %bb.2\n    B %bb.2\n  bb.1:\n  bb.2:\n";
    assert_eq!(simplify(text, &[]).stdout, text);
    assert_holds(&simplify(text, &["--target", "aarch64"]).stdout, &[], &["successors"]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn drop_ir_keeps_only_the_declarations_needed() {
    let original = compiled(22, "-stop-after=finalize-isel");
    let all = simplify(&original, &["--drop-ir"]);
    reread(22, &all.stdout, &[]);
    let declarations =
        ["@counter = external global %pair, align 4", "#0 { unreachable }", "indirectbr"];
    assert_holds(&all.stdout, &declarations, &["%unused", "%ir.", "!tbaa", "bb.0.entry", ".slot"]);
    assert_holds(&all.stderr, &["block names", "1 stack object name", "kept IR for: what"], &[]);

    let leaf = extract(&original, "leaf");
    assert_holds(&simplify(&leaf, &["--drop-ir"]).stdout, &["target triple"], &[]);
    let alone = simplify(&leaf, &["--drop-ir", "--drop-attributes", "--drop-memory-operands"]);
    assert_holds(&alone.stdout, &["MOV32rm"], &["--- |", "::", "reg:"]);
    assert_holds(&alone.stderr, &["llc now needs -mtriple=x86_64-unknown-linux-gnu"], &["kept"]);
    reread(22, &alone.stdout, &["-mtriple=x86_64"]);
    let with_keys = simplify(&leaf, &["--drop-ir", "--keep-keys", "--target", "x86_64"]);
    assert_holds(&with_keys.stdout, &["reg: '$rdi'", "alignment:  "], &["--- |"]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn debug_info_goes_or_stays_as_asked() {
    let mut clang = llvm("clang", 22);
    clang.args(["--target=x86_64-linux-gnu", "-O1", "-g", "-S", "-emit-llvm", "-o", "-"]);
    let ir = clang.arg(fixture("authoring/sample.c")).run().exits(0).stdout;
    let flags = ["-emit-call-site-info", "-stop-after=finalize-isel"];
    let original = extract(&llvm("llc", 22).args(flags).run_on(ir).exits(0).stdout, "checksum");
    reread(22, &original, &flags[..1]);

    let without = simplify(&original, &["--drop-debug-info"]);
    assert_holds(
        &without.stdout,
        &["%ir.", "!llvm.loop"],
        &["DBG_", "debug-loc", "!DI", "!dbg", "callSites"],
    );
    assert_holds(&without.stderr, &["debug instructions", "1 call site"], &[]);
    reread(22, &without.stdout, &[]);
    let with = simplify(&original, &["--drop-ir", "--keep-debug-info"]).stdout;
    assert_holds(
        &reread(22, &with, &flags[..1]),
        &["DBG_VALUE", "!dbg", "name: \"salt\""],
        &["%ir."],
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn extract_keeps_one_function_and_what_it_needs() {
    let original = compiled(22, "-stop-after=finalize-isel");
    let cases: [(_, &[_], &[_]); 4] = [
        ("leaf", &["%pair =", "branch_weights", "\"types\""], &["@counter", "attributes"]),
        ("helper", &["c\"hi\\00\"", "declare i32 @puts", "znver2"], &["%pair", "!0"]),
        (
            "shared",
            &["$shared =", "declare dso_local i32 @helper", "@other_name = external"],
            &["@puts"],
        ),
        ("computed", &["@labels = constant"], &["@leaf"]),
    ];
    for (name, wanted, unwanted) in cases {
        let extracted = extract(&original, name);
        assert_holds(&extracted, wanted, unwanted);
        assert_eq!(reread(22, &extracted, &[]).matches("\nname:").count(), 1);
        let function = |text: &str| mirkit::parse(text).module.function(name).unwrap().to_string();
        assert_eq!(function(&extracted), function(&original));
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn extract_declares_a_callee_where_there_was_no_ir() {
    let function = |name, line| {
        format!("# On {name}.\n---\nname: {name}\nbody: |\n  bb.0:\n    {line}\n...\n")
    };
    let text =
        function("a", "RET64") + &function("b", "RET64") + &function("c", "$rax = MOV64ri @b");
    let extracted = extract(&text, "c");
    assert_holds(&extracted, &["declare void @b()", "# On c."], &["# On b."]);
    reread(22, &extracted, &["-mtriple=x86_64"]);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let misspelt = mirkit(["extract", "-f", "g", "-"]).run_on(BY_HAND).exits(1);
    assert_holds(&misspelt.stderr, &["no function `g`; did you mean `f`?"], &[]);
    let broken = mirkit(["simplify", "-"]).run_on(BY_HAND.replace("COPY", "COPY ,")).exits(1);
    assert_holds(&broken.stderr, &["<stdin>:24:"], &[]);
    assert_eq!(broken.stdout, "");
    mirkit(["simplify", "--keep-debug-info", "-"]).run_on(BY_HAND).exits(2);
}
