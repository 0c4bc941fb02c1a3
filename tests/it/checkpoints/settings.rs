//! Settings that travel in module flags.

use super::{CHECKPOINT, Desk};

/// The functions that the resumed compile of `inputs` calls.
fn calls(desk: &Desk, inputs: &str) -> Vec<String> {
    desk.mirkit(&format!("stop --after finalize-isel {inputs} -o {CHECKPOINT}")).exits(0);
    desk.resume("").exits(0);
    let assembly = String::from_utf8(desk.output()).unwrap();
    let called =
        assembly.lines().filter_map(|line| line.split_once("@PLT")?.0.split_whitespace().last());
    called.map(str::to_owned).collect()
}

#[test]
fn settings_are_written_added_to_and_shown() {
    let desk = Desk::with("builtins.ll");
    let shown = || desk.mirkit("settings in.ll").exits(0).stdout;
    assert_eq!(
        shown(),
        "DisableAllBuiltins: false\nNoBuiltins: (none)\nVectorLibrary: (not set)\n"
    );
    desk.mirkit("settings in.ll --no-builtin fabs --veclib svml -o in.ll").exits(0);
    desk.mirkit("settings in.ll --no-builtins --no-builtin cos --veclib MASSV -o in.ll").exits(0);
    assert_eq!(shown(), "DisableAllBuiltins: true\nNoBuiltins: cos, fabs\nVectorLibrary: MASSV\n");
    assert!(desk.text("in.ll").ends_with(concat!(
        "!llvm.module.flags = !{!0, !1, !2}\n",
        "!0 = !{i32 6, !\"NoBuiltins\", !{!\"cos\", !\"fabs\"}}\n",
        "!1 = !{i32 1, !\"VectorLibrary\", !\"MASSV\"}\n",
        "!2 = !{i32 7, !\"DisableAllBuiltins\", i32 1}\n",
    )));
    assert!(
        desk.mirkit("settings in.ll --veclib SVLM")
            .exits(2)
            .stderr
            .contains("did you mean `SVML`?")
    );
}

#[test]
fn text_that_is_not_utf8_is_never_rewritten() {
    let desk = Desk::with("builtins.ll");
    desk.write("in.ll", b"\n@s = global [1 x i8] c\"\xE9\"\n");
    let message = desk.mirkit("settings in.ll --no-builtins -o in.ll").exits(1).stderr;
    assert!(message.contains("in.ll:2: this is not UTF-8 text"), "{message}");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_compile_honours_its_modules_settings() {
    let desk = Desk::with("builtins.ll");
    assert_eq!(calls(&desk, "in.ll"), ["cos", "cos"]);
    for (options, file, expected) in [
        ("--no-builtin fabs", "set.ll", &["fabs", "cos", "cos"][..]),
        ("--no-builtins", "set.bc", &["fabs", "copysign", "cos", "cos"]),
        ("--veclib SVML", "set.ll", &["__svml_cos2"]),
    ] {
        desk.mirkit(&format!("settings in.ll {options} -o {file}")).exits(0);
        assert_eq!(calls(&desk, file), expected, "{options}");
    }
    assert!(
        desk.mirkit(&format!("settings {CHECKPOINT}"))
            .exits(0)
            .stdout
            .contains("VectorLibrary: SVML")
    );
    desk.refusal("-- -vector-library=MASSV", "contradicts the checkpoint");
}

#[test]
#[ignore = "needs LLVM 22"]
fn linked_modules_merge_their_settings_or_name_the_conflict() {
    let desk = Desk::with("builtins.ll");
    desk.write("other.ll", "target triple = \"x86_64-unknown-linux-gnu\"\n");
    desk.mirkit("settings in.ll --no-builtin fabs --veclib SVML -o in.ll").exits(0);
    desk.mirkit("settings other.ll --no-builtin copysign -o other.bc").exits(0);
    assert_eq!(calls(&desk, "in.ll other.bc"), ["fabs", "copysign", "__svml_cos2"]);

    desk.mirkit("settings other.ll --veclib MASSV -o other.bc").exits(0);
    let message = desk.mirkit("stop --after finalize-isel in.ll other.bc").exits(1).stderr;
    assert!(message.contains("in.ll has SVML, but other.bc has MASSV"), "{message}");
}

#[test]
fn a_module_is_not_replaced_by_the_report_of_its_settings() {
    let desk = Desk::with("builtins.ll");
    let before = desk.text("in.ll");
    desk.mirkit("settings in.ll -o in.ll").exits(2);
    assert_eq!(desk.text("in.ll"), before);
}

#[test]
fn every_list_of_module_flags_counts() {
    let desk = Desk::with("builtins.ll");
    let lists = "!llvm.module.flags = !{!0}\n!llvm.module.flags = !{!1}\n\
        !0 = !{i32 4, !\"VectorLibrary\", !\"SVML\"}\n!1 = !{i32 1, !\"wchar_size\", i32 4}\n";
    desk.write("in.ll", lists);
    assert!(desk.mirkit("settings in.ll").exits(0).stdout.contains("VectorLibrary: SVML"));
    assert_eq!(
        desk.mirkit("settings in.ll --veclib MASSV --no-builtins").exits(0).stdout,
        lists.replace("SVML", "MASSV").replace("!{!1}", "!{!1, !2}")
            + "!2 = !{i32 7, !\"DisableAllBuiltins\", i32 1}\n"
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_overriding_library_prevails_when_modules_are_linked() {
    let desk = Desk::with("builtins.ll");
    desk.mirkit("settings in.ll --veclib MASSV -o in.ll").exits(0);
    let flag = "!llvm.module.flags = !{!0}\n!0 = !{i32 4, !\"VectorLibrary\", !\"SVML\"}\n";
    desk.write("other.ll", flag);
    assert_eq!(calls(&desk, "in.ll other.ll"), ["__svml_cos2"]);
    assert_eq!(calls(&desk, "other.ll in.ll"), ["__svml_cos2"]);
}

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn bitcode_stays_that_of_its_own_release() {
    let desk = Desk::with("builtins.ll");
    desk.run("llvm-as-19 in.ll -o old.o");
    desk.mirkit("settings old.o --veclib SVML -o old.o").exits(0);
    assert!(desk.run("llvm-dis-19 old.o -o -").contains("!\"SVML\""));

    let written = desk.bytes("old.o");
    let mut alone = desk.command("settings old.o --no-builtins -o old.o");
    alone.env("LLC", which::which("llc-22").unwrap()).env("PATH", "");
    let message = crate::support::Run::run(&mut alone).exits(2).stderr;
    assert!(message.contains("old.o is bitcode of LLVM 19"), "{message}");
    assert!(desk.bytes("old.o") == written);
}
