//! `mirkit import`, against what the real llc prints and reads.

use std::fs;

use super::printed_by;
use crate::support::{Run, fixture, llvm, mirkit};

const SAMPLE: &str = "dumps/sample.ll";

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn a_dump_means_what_the_mir_of_the_same_point_does() {
    let folder = tempfile::tempdir().unwrap();
    let stopped = folder.path().join("stopped.mir");
    for (release, target, pass) in [
        (22, "x86_64", "finalize-isel"),
        (22, "x86_64", "greedy"),
        (22, "i686", "prologepilog"),
        (22, "aarch64", "machine-scheduler"),
        (22, "riscv64", "virtregrewriter"),
        (22, "hexagon", "hexagon-packetizer"),
        (19, "x86_64", "prologepilog"),
        (19, "aarch64", "finalize-isel"),
    ] {
        let case = format!("{release} {target} {pass}");
        let flags = format!("-mtriple={target} -stop-after={pass} -print-after={pass}");
        let mut llc = llvm("llc", release);
        let dump = llc
            .arg(fixture(SAMPLE))
            .args(flags.split(' '))
            .arg("-o")
            .arg(&stopped)
            .run()
            .exits(0)
            .stderr;
        let options = ["--llvm", &release.to_string(), "--target", target];
        mirkit(["check", "-"]).args(options).run_on(&dump).exits(0);
        mirkit(["diff", "-"]).arg(&stopped).args(options).run_on(&dump).exits(0);

        let imported = mirkit(["import", "-"]).args(options).run_on(&dump).exits(0);
        assert!(!imported.stderr.contains("warning"), "{case}: {}", imported.stderr);
        let mut load = llvm("llc", release);
        load.args(["-x", "mir", "-run-pass=none", "-o", "-"]).run_on(&imported.stdout).exits(0);

        let [ours, theirs] = [imported.stdout, fs::read_to_string(&stopped).unwrap()].map(|text| {
            let module = ::mirkit::parse(text).module;
            let frames = module
                .functions()
                .flat_map(|it| it.fixed_stack_objects().chain(it.stack_objects()));
            let mut frames: Vec<_> = frames.map(|it| (it.id, it.offset, it.size)).collect();
            frames.sort();
            let constants = module.functions().flat_map(|it| it.constants().map(|it| it.value));
            (frames, constants.collect::<Vec<_>>())
        });
        assert_eq!(ours, theirs, "{case}");
    }
}

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn the_target_the_release_and_the_masks_are_worked_out() {
    for (release, target, mask) in
        [(22, "x86_64", "csr_64,"), (19, "aarch64", "csr_aarch64_aapcs,"), (22, "i386", "csr_32,")]
    {
        let dump =
            printed_by(release, SAMPLE, &format!("-mtriple={target} -print-after=prologepilog"));
        let imported = mirkit(["import", "-"]).run_on(dump).exits(0).stdout;
        assert!(
            imported.contains(&format!("triple = \"{target}\"")) && imported.contains(mask),
            "{imported}"
        );
        assert_eq!(imported.contains("taken to be LLVM"), release != 22);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn registers_that_only_the_ir_reserves_still_load() {
    let module = "declare void @g(ptr addrspace(5))\n\
        define void @f(i32 %x) \"frame-pointer\"=\"all\" {\n %p = alloca i32, addrspace(5)\n \
        store i32 %x, ptr addrspace(5) %p\n call void @g(ptr addrspace(5) %p)\n ret void\n}\n";
    let on_cpu = module.replace(", addrspace(5)", "").replace(" addrspace(5)", "");
    for (flags, pass, module) in [
        (&["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900"][..], "virtregrewriter", module.to_owned()),
        (&["-mtriple=powerpc64le"], "prologepilog", on_cpu.clone()),
        (&["-mtriple=x86_64"], "prologepilog", on_cpu),
    ] {
        let mut llc = llvm("llc", 22);
        let dump =
            llc.args(flags).arg(format!("-print-after={pass}")).run_on(module).exits(0).stderr;
        mirkit(["check", "-"]).run_on(&dump).exits(0);
        let imported = mirkit(["import", "-"]).run_on(dump).exits(0).stdout;
        llvm("llc", 22).args(flags).args(["-x", "mir", "-run-pass=none"]).run_on(imported).exits(0);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn every_way_of_printing_gives_the_same_stage() {
    let import = |flag: &str| {
        let dump =
            printed_by(22, SAMPLE, &format!("-mtriple=x86_64 -filter-print-funcs=choose {flag}"));
        mirkit(["import", "--llvm", "22", "--pass", "machine-cp,1", "-"])
            .run_on(dump)
            .exits(0)
            .stdout
    };
    let wanted = import("-print-after-all");
    for flag in [
        "-print-changed",
        "-print-changed=diff",
        "-print-changed=cdiff",
        "-print-before-all -print-after-all",
    ] {
        assert_eq!(import(flag), wanted, "{flag}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn debug_instructions_survive_as_far_as_an_object() {
    let mut clang = llvm("clang", 22);
    clang.args([
        "--target=x86_64",
        "-O1",
        "-g",
        "-S",
        "-o",
        "-",
        "-mllvm",
        "-print-after=finalize-isel",
    ]);
    let dump = clang.arg(fixture("dumps/debug.c")).run().exits(0).stderr;
    mirkit(["check", "-"]).run_on(&dump).exits(0);
    let imported = mirkit(["import", "-"]).run_on(&dump).exits(0).stdout;
    let mut llc = llvm("llc", 22);
    let assembly = llc.args(["-x", "mir", "-start-after=finalize-isel"]).run_on(imported).exits(0);
    assert_eq!(assembly.stderr, "");
    for words in ["DEBUG_VALUE: total:sum <- ", "DEBUG_LABEL: total:again", "debug.c:7:"] {
        assert!(assembly.stdout.contains(words), "{words}: {}", assembly.stdout);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_verifier_report_is_checked_and_imported_with_its_fault() {
    let bad = "name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    $eax = MOV32ri 1, 2\n    RET64 $eax\n";
    let load = |text: &str| {
        llvm("llc", 22).args(["-mtriple=x86_64", "-x", "mir", "-run-pass=none"]).run_on(text).stderr
    };
    let report = load(bad);
    let line = report.lines().position(|line| line.contains("MOV32ri")).unwrap() + 1;
    let found = mirkit(["check", "--format", "short", "-"]).run_on(&report).exits(1).stdout;
    assert!(found.starts_with(&format!("<stdin>:{line}:")), "{found}");
    let imported = mirkit(["import", "-"]).run_on(&report).exits(0);
    assert!(imported.stderr.contains("warning: llc will refuse this code"), "{imported:?}");
    assert!(load(&imported.stdout).contains("Extra explicit operand"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn llc_loads_the_stand_in_for_a_pic_constant() {
    let ir = "@g = external global i32\ndefine ptr @f() {\n  ret ptr @g\n}\n";
    let flags =
        ["-mtriple=armv6-linux", "-relocation-model=pic", "-print-after=arm-pseudo", "-o", "-"];
    let dump = llvm("llc", 22).args(flags).run_on(ir).exits(0).stderr;
    let mir = mirkit(["import", "-"]).run_on(&dump).exits(0).stdout;
    assert!(mir.contains("@lost.constant"), "{mir}");
    llvm("llc", 22).args(["-x", "mir", "-run-pass=none", "-o", "-"]).run_on(&mir).exits(0);
}
