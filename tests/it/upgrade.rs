//! `mirkit upgrade`

use std::fs;

use mirkit::model::LlvmVersion;
use mirkit::upgrade::{Upgraded, Upgrader};

use crate::support::{Run, fixture, llvm, mirkit, read};

fn upgrade(text: &str, target: &str, from: u8, to: u8) -> Upgraded {
    let upgrader = Upgrader::to(LlvmVersion::new(to).unwrap()).with_llvm(LlvmVersion::new(from));
    upgrader.with_target(target).upgrade(text).unwrap()
}

fn function(lines: &str) -> String {
    format!("---\nname: f\nbody: |\n  bb.0:\n    {}\n", lines.replace('\n', "\n    "))
}

fn llc(version: u8, flags: &str, text: &str) -> String {
    let mut llc = llvm("llc", version);
    llc.args(["-o", "-"]).args(flags.split(' ')).run_on(text).exits(0).stdout
}

/// llc's flags with the triple first, a release, and lines of it with what they are in LLVM 22.
const CASES: &[(&str, u8, &str, &str)] = &[
    ("x86_64", 13, "RETIQ 8", "RETI64 8"),
    ("x86_64 -mattr=+avx512f", 19, "$k1 = KSHIFTLWri $k0, 3", "$k1 = KSHIFTLWki $k0, 3"),
    (
        "x86_64 -mattr=+avx512f",
        16,
        "$zmm0 = VINSERTF32x4Zrr $zmm1, $xmm2, 1",
        "$zmm0 = VINSERTF32X4Zrri $zmm1, $xmm2, 1",
    ),
    (
        "x86_64",
        12,
        "$eax = MOV32rm $rdi, 1, $noreg, 0, $noreg :: (load 3)",
        "$eax = MOV32rm $rdi, 1, $noreg, 0, $noreg :: (load (s24), align 2)",
    ),
    (
        "x86_64",
        16,
        "INLINEASM &\"\", 0, 4456458 /* regdef:GR64 */, def $rax",
        "INLINEASM &\"\", 0, 4784138 /* regdef:GR64 */, def $rax",
    ),
    (
        "x86_64",
        22,
        "INLINEASM &\"\", sideeffect attdialect, regdef:GR64, def $rax",
        "INLINEASM &\"\", 1 /* sideeffect attdialect */, 4784138 /* regdef:GR64 */, def $rax",
    ),
    ("aarch64", 15, "CompilerBarrier 7", "MEMBARRIER"),
    ("aarch64", 14, "$s0 = FADDSrr $s1, $s2", "$s0 = FADDSrr $s1, $s2, implicit $fpcr"),
    (
        "thumbv8.1m.main -mattr=+mve",
        13,
        "$q0 = MVE_VORR $q1, $q1, 0, $noreg, undef $q0",
        "$q0 = MVE_VORR $q1, $q1, 0, $noreg, $noreg, undef $q0",
    ),
    (
        "riscv64",
        16,
        "PseudoCALL target-flags(riscv-plt) &g, implicit-def $x1",
        "PseudoCALL target-flags(riscv-call) &g, implicit-def $x1",
    ),
    ("riscv64 -mattr=+d", 16, "$f0_d = FCVT_D_W $x5", "$f0_d = FCVT_D_W $x5, 0"),
    (
        "riscv64 -mattr=+v",
        16,
        "$v8 = PseudoVFADD_VV_M1 $v9, $v10, 4, 5",
        "$v8 = PseudoVFADD_VV_M1_E32 undef $v8, $v9, $v10, 7, 4, 5, 3, implicit $frm",
    ),
    (
        "riscv64 -mattr=+v",
        16,
        "%0:vr = PseudoVDIVU_VV_M1 $v9, $v10, 4, 3",
        "%0:vr = PseudoVDIVU_VV_M1_E8 $noreg, $v9, $v10, 4, 3, 3",
    ),
    (
        "riscv64 -mattr=+v",
        13,
        "$x0 = PseudoVSETVLI $x0, 64, implicit-def $vl, implicit-def $vtype",
        "$x0 = PseudoVSETVLIX0X0 $x0, 64, implicit-def $vl, implicit-def $vtype",
    ),
    (
        "powerpc",
        16,
        "$r3 = LI target-flags(ppc-lo, ppc-pic) &g",
        "$r3 = LI target-flags(ppc-lo-pic) &g",
    ),
    (
        "amdgcn -mcpu=gfx1010",
        12,
        "$vgpr0 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 0, 1, 0, 1, implicit $exec",
        "$vgpr0 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 0, 5, implicit $exec",
    ),
    ("amdgcn -mcpu=gfx900", 22, "S_WAITCNT .Vmcnt_2_Lgkmcnt_1", "S_WAITCNT 370"),
    ("amdgcn -mcpu=gfx1100", 16, "S_DELAY_ALU 1", "S_DELAY_ALU .id0_VALU_DEP_1"),
    ("amdgcn -mcpu=gfx900", 14, "S_NOP 0, csr_amdgpu_highregs", "S_NOP 0, csr_amdgpu"),
    (
        "amdgcn -mcpu=gfx900",
        19,
        "%0:sreg_32 = V_READFIRSTLANE_B32 $vgpr0, implicit $exec",
        "%0:sreg_32_xm0 = V_READFIRSTLANE_B32 $vgpr0, implicit $exec",
    ),
    (
        "amdgcn -mcpu=gfx1010",
        12,
        "$vgpr0 = BUFFER_LOAD_DWORD_OFFSET $sgpr0_sgpr1_sgpr2_sgpr3, 0, 8, 1, 0, 0, 1, 0, implicit $exec :: (load 4 from custom \"TargetCustom7\", addrspace 4)",
        "$vgpr0 = BUFFER_LOAD_DWORD_OFFSET $sgpr0_sgpr1_sgpr2_sgpr3, 0, 8, 5, 0, implicit $exec :: (load (s32), addrspace 8)",
    ),
    (
        "amdgcn -mcpu=gfx1010",
        12,
        "DS_GWS_BARRIER $vgpr0, 0, implicit $m0, implicit $exec :: (load 4 from custom \"TargetCustom9\")",
        "DS_GWS_BARRIER $vgpr0, 0, implicit $m0, implicit $exec :: (load (s32) from custom \"GWSResource\")",
    ),
];

fn with_run_line(flags: &str, lines: &str) -> String {
    format!("# RUN: llc -mtriple={flags} %s\n{}", function(lines))
}

#[test]
fn each_kind_of_change_is_carried_over_once() {
    for &(flags, from, old, new) in CASES {
        let target = flags.split(' ').next().unwrap();
        let upgraded = upgrade(&with_run_line(flags, old), target, from, 22);
        assert_eq!((&upgraded.text, &upgraded.problems), (&with_run_line(flags, new), &vec![]));
        assert_eq!(upgrade(&upgraded.text, target, from, 22).text, upgraded.text);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn llc_accepts_each_result() {
    for &(flags, _, _, new) in CASES.iter().filter(|case| !case.3.starts_with("S_NOP")) {
        llc(22, &format!("-x mir -run-pass=none -mtriple={flags}"), &function(new));
    }
    let upgraded = upgrade(&read(fixture("upgrade/x86-13.mir")), "x86_64", 13, 22);
    let reprint = llc(22, "-x mir -run-pass=none", &upgraded.text);
    assert!(reprint.contains("/* mem:o */") && reprint.contains("/* regdef:GR32 */"), "{reprint}");
}

#[test]
fn a_whole_file_changes_only_where_it_must() {
    let old = read(fixture("upgrade/x86-13.mir"));
    let expected = [
        ("global x86_mmx", "global <1 x i64>"),
        ("(i32* %p, i32* %p)", "(i32* elementtype(i32) %p, i32* %p)"),
        ("+avx,", "+avx"),
        ("frameInfo:", "debugInstrRef:   true\nframeInfo:"),
        (
            "savePoint: '%bb.1'   # shrink-wrapped",
            "savePoint: # shrink-wrapped\n    - point:           '%bb.1'",
        ),
        ("restorePoint: ''", "restorePoint:    []\n  adjustsStack:    true"),
        ("262190", "327726"),
        ("2228234", "2359306"),
        ("VINSERTF128rr", "VINSERTF128rri"),
        ("1, 0, !4, !DIExpression()", "!4, !DIExpression(DW_OP_LLVM_arg, 0), dbg-instr-ref(1, 0)"),
        (
            "exit (address-taken)",
            "exit (ir-block-address-taken %ir-block.exit, call-frame-size 16)",
        ),
        ("store 1 into %ir.p + 2, align 4", "store (s8) into %ir.p + 2, basealign 4"),
        ("(address-taken)", "(machine-block-address-taken)"),
        ("RETQ", "RET64"),
    ];
    let expected = expected.iter().fold(old.clone(), |text, (from, to)| text.replace(from, to));
    // `RETQ` and the comment on `mem:o` leave 12 and 13, which agree on the other number.
    assert_eq!(mirkit(["upgrade", "--to", "22", "-"]).run_on(&old).exits(0).stdout, expected);
    let crlf = mirkit(["upgrade", "--to", "22", "-"]).run_on(old.replace('\n', "\r\n")).exits(0);
    assert_eq!(crlf.stdout, expected.replace('\n', "\r\n"));
}

#[test]
fn it_stops_at_the_release_asked_for() {
    let keys = "name: f\nhasEHCatchret: true\nframeInfo:\n  savePoint: ''";
    let old = function("$eax = PEXTRWrr $xmm0, 1").replace("name: f", keys);
    assert_eq!(upgrade(&old, "x86_64", 16, 19).text, old);
    let in_21 = old.replace("PEXTRWrr", "PEXTRWrri").replace("hasEHCatchret:", "hasEHContTarget:");
    assert_eq!(upgrade(&old, "x86_64", 16, 21).text, in_21);

    let custom = function("S_NOP 0 :: (load (s32) from custom \"TargetCustom8\")");
    assert_eq!(
        upgrade(&custom, "amdgcn", 13, 15).text,
        custom.replace("TargetCustom8", "ImageResource")
    );
}

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn a_compile_begun_by_llvm_19_ends_in_the_same_assembly() {
    let ir = "define i64 @f(<8 x i16> %v, <4 x float> %a, <4 x float> %b, ptr %p) {
        %w = extractelement <8 x i16> %v, i32 3
        %s = shufflevector <4 x float> %a, <4 x float> %b, <8 x i32> <i32 0, i32 1, i32 2, i32 7, i32 4, i32 5, i32 6, i32 7>
        store <8 x float> %s, ptr %p
        %x = zext i16 %w to i64
        %r = call i64 asm \"bswap $0\", \"=r,0\"(i64 %x)
        ret i64 %r
    }";
    let flags = "-mtriple=x86_64 -mattr=+avx";
    let instructions = |assembly: String| -> Vec<String> {
        let lines =
            assembly.lines().filter(|line| line.starts_with('\t') && !line.starts_with("\t."));
        lines.map(|line| line.split('#').next().unwrap().trim().to_owned()).collect()
    };
    let stopped = llc(19, &format!("{flags} -stop-after=virtregrewriter"), ir);
    let upgraded = mirkit(["upgrade", "--to", "22", "-"]).run_on(&stopped).exits(0).stdout;
    assert!(stopped.contains("VPEXTRWrr ") && upgraded.contains("VPEXTRWrri "));
    let resumed = llc(22, &format!("{flags} -x mir -start-after=virtregrewriter"), &upgraded);
    assert_eq!(instructions(resumed), instructions(llc(19, flags, ir)));
}

#[test]
fn what_cannot_be_carried_over_is_reported_on_its_old_line() {
    let text = "--- |\n  @g = global i64 zext (i32 ptrtoint (ptr @g to i32) to i64)\n  \
        define void @f() { ret void }\n...\n---\nname: f\nframeInfo:\n  savePoint: '%bb.0'\n\
        body: |\n  bb.0:\n    SEH_Epilogue\n    INLINEASM &\"\", 0, 2228234, def $eax\n    \
        $nosuch = MOV32ri 1\n    $eax = PEXTRWrr $xmm0, 1\n";
    let done = mirkit(["upgrade", "--to", "22", "--target", "x86_64", "-"]).run_on(text).exits(1);
    let places: Vec<_> = done.stderr.lines().map(|line| line.split(": ").next().unwrap()).collect();
    assert_eq!(
        places,
        ["<stdin>:2:3", "<stdin>:11:5", "<stdin>:12:23", "<stdin>:13:5"],
        "{}",
        done.stderr
    );
    assert!(done.stdout.contains("SEH_Epilogue\n") && done.stdout.contains("PEXTRWrri"));

    let with_tfe = function(
        "$vgpr0 = BUFFER_LOAD_DWORD_OFFSET $sgpr0_sgpr1_sgpr2_sgpr3, 0, 0, 0, 1, 0, implicit $exec",
    );
    let upgraded = upgrade(&with_tfe, "amdgcn", 15, 22);
    assert_eq!((upgraded.text, upgraded.problems.len()), (with_tfe, 1));
}

#[test]
fn write_replaces_only_the_files_that_are_carried_over_whole() {
    let folder = tempfile::tempdir().unwrap();
    let [good, stuck] = ["good.mir", "stuck.mir"].map(|name| folder.path().join(name));
    fs::write(&good, function("RETQ $eax")).unwrap();
    fs::write(&stuck, function("SEH_Epilogue\nRETQ $eax")).unwrap();
    mirkit(["upgrade", "--to", "22"]).arg(folder.path()).run().exits(2);
    mirkit(["upgrade", "--to", "22", "--write"]).arg(folder.path()).run().exits(1);
    assert_eq!(read(good), function("RET64 $eax"));
    assert_eq!(read(stuck), function("SEH_Epilogue\nRETQ $eax"));
}

#[test]
fn bad_requests_are_refused_with_no_output() {
    let run = |flags: &[&str], text: &str| mirkit(["upgrade", "-"]).args(flags).run_on(text);
    let backwards = run(&["--llvm", "22", "--to", "19"], &function("NOOP")).exits(1);
    assert!(backwards.stderr.contains("cannot be taken back") && backwards.stdout.is_empty());
    assert_eq!(run(&["--to", "22"], &function("MOV ((")).exits(1).stdout, "");
    run(&["--to", "trunk"], &function("NOOP")).exits(2);
    assert!(run(&["--to", "22"], &function("FORK_OP")).exits(1).stderr.contains("--target"));
    // Several targets have this opcode, and none of them changed it.
    run(&["--llvm", "19", "--to", "22"], &function("NOP")).exits(0);
}

#[test]
fn code_without_a_triple_is_not_judged_as_its_back_ends_first_architecture() {
    let text = function("$eax = MOV32rm $rdi, 1, $noreg, 0, $noreg\nRETQ $eax");
    let upgraded = Upgrader::to(LlvmVersion::NEWEST).upgrade(&text).unwrap();
    assert!(upgraded.problems.is_empty(), "{:?}", upgraded.problems);
    assert_eq!(upgraded.text, text.replace("RETQ", "RET64"));
}
