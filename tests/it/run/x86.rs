//! What a function of one instruction cannot show of x86: control flow, pseudos and older spellings.

use super::run_body;
use crate::support::{Run, mirkit};

/// What the function returns, in the order of its registers.
#[track_caller]
fn returns(triple: &str, body: &str, arguments: &[&str]) -> Vec<u128> {
    let arguments = [&["--format", "json"], arguments].concat();
    let report: serde_json::Value =
        serde_json::from_str(&run_body(triple, body, &arguments).exits(0).stdout).unwrap();
    let number = |it: &serde_json::Value| {
        u128::from_str_radix(&it["value"].as_str().unwrap()[2..], 16).unwrap()
    };
    report["returns"].as_array().unwrap().iter().map(number).collect()
}

#[test]
fn a_loop_runs_in_the_spellings_of_llvm_13() {
    let body = "bb.0:
        $eax = XOR32rr undef $eax, undef $eax, implicit-def $eflags
        bb.1:
        $eax = ADD32rr $eax, $edi, implicit-def $eflags
        $edi = ADD32ri8 $edi, -1, implicit-def $eflags
        JCC_1 %bb.1, 5, implicit $eflags
        bb.2:
        $eax = SHL32r1 $eax, implicit-def $eflags
        RETQ $eax";
    assert_eq!(returns("x86_64", body, &["--llvm", "13", "10"]), [110]);
}

#[test]
fn pseudos_read_the_flags_of_a_compare() {
    let body = "%0:gr32 = COPY $edi
        %1:gr32 = MOV32r0 implicit-def dead $eflags
        CMP32ri %0, 5, implicit-def $eflags
        %2:gr32 = CMOV_GR32 %1, %0, 7, implicit $eflags
        %3:gr32 = SETB_C32r implicit-def dead $eflags, implicit $eflags
        $eax = COPY %2
        $edx = COPY %3
        RET 0, $eax, $edx";
    assert_eq!(returns("x86_64", body, &["4"]), [0, 0xffff_ffff]);
    assert_eq!(returns("x86_64", body, &["6"]), [6, 0]);
}

#[test]
fn a_conditional_tail_call_may_fall_through() {
    let body = "TEST32rr $edi, $edi, implicit-def $eflags
        TAILJMPd64_CC &other, 4, csr_64, implicit $rsp, implicit $eflags
        $eax = MOV32ri 1
        RET64 $eax";
    assert_eq!(returns("x86_64", body, &["0", "call1.rax=9"]), [9]);
    assert_eq!(returns("x86_64", body, &["1", "call1.rax=9"]), [1]);
}

#[test]
fn i386_has_its_arguments_on_the_stack() {
    let body = "PUSH32rmm $esp, 1, $noreg, 8, $noreg, implicit-def $esp, implicit $esp
        $eax = POP32r implicit-def $esp, implicit $esp
        $eax = SUB32rm $eax, $esp, 1, $noreg, 4, $noreg, implicit-def $eflags
        RET32 $eax";
    assert_eq!(returns("i386", body, &["3", "10"]), [7]);
}

#[test]
fn a_branch_on_an_undefined_flag_stops_the_run() {
    let body = "bb.0:
        $edi = IMUL32rr $edi, $edi, implicit-def $eflags
        JCC_1 %bb.1, 4, implicit $eflags
        bb.1:
        RET64";
    assert!(run_body("x86_64", body, &["3"]).exits(1).stderr.contains("undefined"));
}

#[test]
fn only_sse_needs_a_folded_vector_to_be_aligned() {
    let run = |opcode| {
        let body = format!("$xmm0 = {opcode} $xmm0, $rdi, 1, $noreg, 0, $noreg\nRET64");
        run_body("x86_64", &body, &["0x10008"])
    };
    assert!(run("PADDDrm").exits(1).stderr.contains("not aligned"));
    run("VPADDDrm").exits(0);
}

#[test]
fn a_masked_form_is_not_taken_for_its_plain_one() {
    run_body("x86_64", "$xmm0 = VPADDDZ128rrkz $k1, $xmm0, $xmm1\nRET64", &[]).exits(3);
    run_body("x86_64", "$xmm0 = VPADDDZ128rmb $xmm0, $rsp, 1, $noreg, 0, $noreg\nRET64", &[])
        .exits(3);
}

#[test]
fn an_x87_store_rounds_as_the_control_word_says() {
    let body = "LD_F64m $esp, 1, $noreg, 4, $noreg
        IST_F32m $esp, 1, $noreg, 4, $noreg
        FNSTCW16m $esp, 1, $noreg, 8, $noreg
        OR16mi $esp, 1, $noreg, 8, $noreg, 3072, implicit-def $eflags
        FLDCW16m $esp, 1, $noreg, 8, $noreg
        IST_FP32m $esp, 1, $noreg, 8, $noreg
        $eax = MOV32rm $esp, 1, $noreg, 4, $noreg
        $edx = MOV32rm $esp, 1, $noreg, 8, $noreg
        RET32 $eax, $edx";
    assert_eq!(returns("i386", body, &["2.75"]), [3, 2]);
}

#[test]
fn an_x87_result_is_the_same_on_both_sides_of_the_stackifier() {
    let before = "%0:rfp80 = LD_Fp180
        %1:rfp80 = ILD_Fp32m80 $eax, 1, $noreg, 0, $noreg
        %2:rfp80 = SUB_Fp80 %0, %1
        RET 0, %2";
    let allocated = "$fp0 = LD_Fp180
        $fp1 = ILD_Fp32m80 $eax, 1, $noreg, 0, $noreg
        $fp3 = SUB_Fp80 $fp0, $fp1
        RET 0, $fp3";
    let after = "LD_F1
        ILD_F32m $eax, 1, $noreg, 0, $noreg
        SUB_FPrST0 $st1
        RET32";
    let (input, minus_two) = (["eax=0x10000", "i32@0x10000=3"], 0xc000_8000_0000_0000_0000);
    for body in [before, allocated, after] {
        assert_eq!(returns("i386", body, &input), [minus_two], "{body}");
    }
}

#[test]
fn a_generic_copy_to_an_x87_register_converts() {
    let body = "%0:_(s64) = G_FCONSTANT double 1.0
        $fp0 = COPY %0(s64)
        RET 0, implicit $fp0";
    assert_eq!(returns("i386", body, &[]), [0x3fff_8000_0000_0000_0000]);
}

#[test]
fn a_caller_gets_an_x87_result() {
    let text = "---
name: main
body: |
  bb.0:
    CALL64pcrel32 &one, csr_64, implicit $rsp, implicit-def $fp0
    %0:rfp80 = COPY $fp0
    RET 0, %0
---
name: one
body: |
  bb.0:
    %0:rfp80 = LD_Fp180
    RET 0, %0
";
    let run = mirkit(["run", "--target", "x86_64", "-"]).run_on(text).exits(0);
    assert!(run.stdout.contains("$fp0 = 0x3fff8000000000000000"), "{run:?}");
}

#[test]
fn variadic_floats_are_saved_after_the_integers() {
    let body = "VASTART_SAVE_XMM_REGS $al, $rdi, 1, $noreg, 0, $noreg, 48, $xmm0, $xmm1
        $rax = MOV64rm $rdi, 1, $noreg, 64, $noreg
        RET 0, $rax";
    assert_eq!(returns("x86_64", body, &["0x10000", "al=2", "xmm1=7"]), [7]);
}
