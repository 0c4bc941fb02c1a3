//! The passes that a trace says changed a function, against llc's own `-stop-after`.

use std::fs;

use crate::support::{Run, fixture, llvm, mirkit};

/// The passes that `trace` has a step for.
fn traced(arguments: &[&str]) -> Vec<String> {
    let done = mirkit(["trace", "--format", "text"]).args(arguments).run().exits(0);
    assert!(done.stderr.lines().all(|it| it.starts_with("note: ")), "{}", done.stderr);
    let headings = done.stdout.lines().filter_map(|line| line.strip_prefix("# "));
    let pass = |heading: &str| Some(heading.split_once(" after ")?.1.split(':').next()?.to_owned());
    headings.map(|heading| pass(heading).expect(heading)).collect()
}

#[test]
#[ignore = "needs LLVM 22"]
fn each_change_that_llc_prints_is_a_step_of_its_own_pass() {
    let folder = tempfile::tempdir().unwrap();
    let [before, after] = ["before.mir", "after.mir"].map(|name| folder.path().join(name));
    for (file, function, flags, frame_only) in [
        ("frames.ll", "guarded", "-mtriple=x86_64-linux", "shrink-wrap,0"),
        ("frames.ll", "leaf", "-mtriple=aarch64-linux", "localstackalloc,0"),
        ("traced.ll", "checksum", "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100", "finalize-isel,0"),
    ] {
        let input = format!("fixtures/compile/{file}");
        let compile = ["--llc", "llc-22", &input, "--"].into_iter().chain(flags.split(' '));
        let compile: Vec<_> = compile.collect();
        let passes = mirkit(["passes"]).args(&compile).run().exits(0).stdout;
        let (mut expected, mut last) = (Vec::new(), String::new());
        // llc cannot stop at the scoring pass, which changes nothing.
        for pass in passes.lines().filter(|it| !it.starts_with('#') && !it.contains("scoring")) {
            let mut llc = llvm("llc", 22);
            llc.args(flags.split(' ')).args(["-o", "-", &format!("-stop-after={pass}")]);
            let text = llc.arg(fixture(&format!("compile/{file}"))).run().exits(0).stdout;
            fs::write(&before, &last).unwrap();
            fs::write(&after, &text).unwrap();
            let mut diff = mirkit(["diff", "--function", function]);
            if last.is_empty() || text != last && diff.args([&before, &after]).run().code == 1 {
                expected.push(pass);
            }
            last = text;
        }
        assert!(expected.contains(&frame_only), "{flags}: {expected:?}");
        let mut steps = traced(&[&["--function", function], &compile[..]].concat());
        // llc stops only after a pass that the target has tied to the named one, and before it prints.
        steps.retain(|it| it != "si-lower-control-flow,0" && !it.contains("Assembly Printer"));
        assert_eq!(steps, expected);
    }
}

#[test]
#[ignore = "needs clang 22 and LLVM 19"]
fn dumps_name_the_passes_that_the_bridge_names() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("wide.c");
    let wide = "typedef float v __attribute__((vector_size(32)));\nvoid f(v *p) { *p *= *p; }\n";
    fs::write(&source, wide).unwrap();
    let (source, module) = (source.to_str().unwrap(), folder.path().join("wide.ll"));
    let square = "define void @f(ptr %p) {\n  %v = load <8 x float>, ptr %p\n  \
        %w = fmul <8 x float> %v, %v\n  store <8 x float> %w, ptr %p\n  ret void\n}\n";
    fs::write(&module, square).unwrap();
    let clang = ["--no-bridge", "--", "clang-22", "--target=x86_64", "-O2", "-mavx", "-c", source];
    let llc = ["--llc", "llc-19", module.to_str().unwrap(), "--", "-mtriple=x86_64", "-mattr=+avx"];
    for arguments in [&clang[1..], &clang, &llc] {
        let passes = traced(arguments);
        assert!(passes.iter().any(|it| it.ends_with("X86 vzeroupper inserter,0")), "{passes:?}");
    }

    // The outliner is a module pass, whose own dump would be of the IR.
    let repeat =
        |name| format!("void {name}(volatile int *p) {{ p[0] = 1; p[1] = 2; p[2] = 3; }}\n");
    fs::write(source, ["a", "b", "c"].map(repeat).concat()).unwrap();
    let clang = ["clang-22", "--target=aarch64", "-Oz", "-c", source];
    llvm("clang", 22)
        .args(&clang[1..])
        .args(["-S", "-emit-llvm", "-o"])
        .arg(&module)
        .run()
        .exits(0);
    let llc = ["--llc", "llc-22", module.to_str().unwrap(), "--"];
    for arguments in [[&["--"], &clang[..]].concat(), llc.to_vec()] {
        let passes = traced(&[&["--no-bridge"], &arguments[..]].concat());
        assert_eq!(passes.iter().filter(|it| *it == "machine-outliner,0").count(), 4, "{passes:?}");
    }
}
