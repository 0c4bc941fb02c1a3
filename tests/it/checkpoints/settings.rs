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
