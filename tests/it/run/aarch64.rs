//! What one instruction on a real processor cannot show: control flow, symbols and pseudos.

use super::run_body;
use crate::support::{Run, mirkit};

/// What `body` leaves in `$x0`.
#[track_caller]
fn x0(body: &str, arguments: &[&str]) -> String {
    let body = format!("{body}\nRET_ReallyLR implicit $x0");
    result(&run_body("aarch64", &body, arguments).exits(0).stdout)
}

#[track_caller]
fn result(stdout: &str) -> String {
    let value = stdout.lines().find_map(|it| it.strip_prefix("returns $x0 = ")?.split(' ').next());
    value.unwrap_or_else(|| panic!("no result in:\n{stdout}")).into()
}

#[test]
fn a_loop_branches_on_flags_and_bits() {
    let sum_of_odd_numbers = "bb.0:
        $x1 = ORRXrs $xzr, $x0, 0
        $x0 = MOVZXi 0, 0
        bb.1:
        TBZW $w1, 0, %bb.3
        bb.2:
        $x0 = ADDXrr $x0, $x1
        bb.3:
        $x1 = SUBSXri $x1, 1, 0, implicit-def $nzcv
        Bcc 12, %bb.1, implicit $nzcv
        bb.4:";
    assert_eq!(x0(sum_of_odd_numbers, &["8"]), "0x10");
}

#[test]
fn a_stack_object_takes_a_scaled_offset_and_a_jump_table_picks_a_block() {
    let text = "
name: f
stack: [{ id: 0, size: 16, alignment: 8 }]
jumpTable:
  kind: label-difference32
  entries: [{ id: 0, blocks: ['%bb.2', '%bb.1'] }]
body: |
  bb.0:
    successors: %bb.1, %bb.2
    STRXui $x0, %stack.0, 1
    $x1 = LDURXi %stack.0, 8
    $x2 = MOVaddrJT target-flags(aarch64-page) %jump-table.0, target-flags(aarch64-pageoff, aarch64-nc) %jump-table.0
    $x3, $x4 = JumpTableDest8 $x2, $x1, %jump-table.0
    BR $x3
  bb.1:
    $x0 = MOVZXi 17, 0
  bb.2:
    RET_ReallyLR implicit $x0
";
    let run = |index| mirkit(["run", "--target", "aarch64", "-", index]).run_on(text);
    assert_eq!(result(&run("0").exits(0).stdout), "0x0");
    assert_eq!(result(&run("1").exits(0).stdout), "0x11");
    run("2").exits(1);
}

#[test]
fn each_code_model_reaches_the_same_global() {
    let store = "$x1 = LOADgot target-flags(aarch64-got) @g\nSTRXui $x0, $x1, 1\n$x0 = COPY $xzr";
    let loads = [
        "$x2 = ADRP target-flags(aarch64-page) @g + 8
         $x0 = LDRXui $x2, target-flags(aarch64-pageoff, aarch64-nc) @g + 8",
        "$x2 = ADRP target-flags(aarch64-page, aarch64-got) @g
         $x2 = LDRXui $x2, target-flags(aarch64-pageoff, aarch64-got, aarch64-nc) @g
         $x0 = LDRXui $x2, 1",
        "$x2 = MOVZXi target-flags(aarch64-g0, aarch64-nc) @g, 0
         $x2 = MOVKXi $x2, target-flags(aarch64-g1, aarch64-nc) @g, 16
         $x2 = MOVKXi $x2, target-flags(aarch64-g2, aarch64-nc) @g, 32
         $x2 = MOVKXi $x2, target-flags(aarch64-g3) @g, 48
         $x0 = LDRXui $x2, 1",
        "$x2 = ADR @g\n$x0 = LDRXui $x2, 1",
    ];
    for load in loads {
        assert_eq!(x0(&format!("{store}\n{load}"), &["42"]), "0x2a", "{load}");
    }
}

#[test]
fn each_tls_model_gives_the_same_address() {
    let local_exec = "$x9 = MRS 56962
        $x8 = ADDXri $x9, target-flags(aarch64-hi12, aarch64-tls) @t, 0
        $x8 = ADDXri $x8, target-flags(aarch64-pageoff, aarch64-nc, aarch64-tls) @t, 0
        STRXui $x0, $x8, 0";
    let offsets = [
        "$x0 = LOADgot target-flags(aarch64-tls) @t",
        "$x0 = ADRP target-flags(aarch64-page, aarch64-tls) @t
         $x0 = LDRXui $x0, target-flags(aarch64-pageoff, aarch64-nc, aarch64-tls) @t",
        "TLSDESC_CALLSEQ target-flags(aarch64-tls) @t, implicit-def $x0, implicit-def $x1",
    ];
    for offset in offsets {
        let body = format!("{local_exec}\n{offset}\n$x0 = LDRXroX $x9, $x0, 0, 0");
        assert_eq!(x0(&body, &["42"]), "0x2a", "{offset}");
    }
}

#[test]
fn an_exclusive_store_succeeds() {
    let body = "$x1 = LDAXRX $x0
        $x1 = ADDXri $x1, 1, 0
        $w2 = STLXRX $x1, $x0
        $x0 = LDARX $x0
        $x0 = ADDXrs $x0, $x2, 8";
    assert_eq!(x0(body, &["0x10000", "i64@0x10000=4"]), "0x5");
}

#[test]
fn a_byte_inserted_into_nothing_keeps_the_zeros_above_it() {
    let population = "%0:fpr64 = FMOVXDr $x0
        %1:fpr64 = CNTv8i8 %0
        %2:fpr8 = ADDVv8i8v %1
        %3:fpr64 = IMPLICIT_DEF
        %4:fpr64 = INSERT_SUBREG %3, %2, %subreg.bsub
        $x0 = COPY %4";
    assert_eq!(x0(population, &["0x70001"]), "0x4");
    let into_a_value = population.replace("IMPLICIT_DEF", "COPY %0");
    assert_eq!(x0(&into_a_value, &["0x70001"]), "0x70004");
}

#[test]
fn llvm_13_copies_an_element_with_cpy() {
    let body = "$d0 = FMOVXDr $x0\n$h1 = CPYi16 $q0, 1\n$x0 = FMOVDXr $d1";
    assert_eq!(x0(body, &["--llvm", "13", "0x333322221111"]), "0x2222");
}

#[test]
fn an_intrinsic_is_computed_as_its_instruction() {
    let body = "%0:_(<4 x s16>) = COPY $x0
        %1:_(s32) = G_INTRINSIC intrinsic(@llvm.aarch64.neon.saddlv), %0
        $w0 = COPY %1
        $w0 = ORRWrs $wzr, $w0, 0";
    assert_eq!(x0(body, &["0x0001fffc00000001"]), "0xfffffffe");
}

#[test]
fn what_depends_on_the_system_is_unknown() {
    let cases = [
        ("aarch64", "$x0 = MRS 57090"),
        ("aarch64", "$x0 = ADRP target-flags(aarch64-page, aarch64-tagged) @g"),
        ("arm64-apple-macosx", "$x0 = LOADgot target-flags(aarch64-tls) @t"),
        ("aarch64", "TCRETURNdi @g, 16, csr_aarch64_aapcs, implicit $sp"),
    ];
    for (triple, body) in cases {
        run_body(triple, &format!("{body}\nRET_ReallyLR"), &[]).exits(3);
    }
}
