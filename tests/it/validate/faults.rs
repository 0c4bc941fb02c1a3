//! The kinds of miscompile that LLVM's machine passes have had.

use mirkit::target::tables::TableSet;
use mirkit::verify::validate::{Side, Validator, Verdict};

use super::{Case, judge, machine, module};

const X86: &str = "x86_64-linux-gnu";
const AARCH64: &str = "aarch64-linux-gnu";

#[test]
fn a_partial_def_keeps_the_other_lanes() {
    let body = "%0:gr32 = COPY $edi
        %1:gr32 = COPY $esi
        %0.sub_8bit = AND8rr %0.sub_8bit, %1.sub_8bit, implicit-def dead $eflags
        $eax = COPY %0
        RET64 $eax";
    let into_other =
        ("%0.sub_8bit = AND8rr %0.sub_8bit, %1", "%1.sub_8bit = AND8rr %1.sub_8bit, %0");
    Case::new(X86, "register-coalescer", body)
        .refuses(
            &[into_other, ("COPY %0", "COPY %1")],
            "`RET64` gets another value in bytes 1 to 3 of `$eax`",
        )
        .refuses(
            &[("%0.sub_8bit = ", "undef %0.sub_8bit = ")],
            "`RET64` gets an undefined value in bytes 1 to 3",
        );
}

#[test]
fn lanes_of_a_tuple_keep_their_places() {
    let body = "%0:vgpr_32 = COPY $vgpr0
        %1:vgpr_32 = COPY $vgpr1
        %2:vreg_64 = REG_SEQUENCE %0, %subreg.sub0, %1, %subreg.sub1
        GLOBAL_STORE_DWORDX2 $vgpr2_vgpr3, %2, 0, 0, implicit $exec
        S_ENDPGM 0";
    let sequence = "%2:vreg_64 = REG_SEQUENCE %0, %subreg.sub0, %1, %subreg.sub1";
    Case::new("amdgcn", "twoaddressinstruction", body)
        .allows(&[(sequence, "undef %2.sub0:vreg_64 = COPY %0\n%2.sub1 = COPY %1")])
        .allows(&[(sequence, ""), ("%2,", "$vgpr0_vgpr1,")])
        .refuses(
            &[(sequence, "undef %2.sub1:vreg_64 = COPY %0\n%2.sub0 = COPY %1")],
            "`GLOBAL_STORE_DWORDX2` gets another",
        )
        .refuses(
            &[(sequence, "%2.sub0:vreg_64 = COPY %0\nundef %2.sub1 = COPY %1")],
            "`GLOBAL_STORE_DWORDX2` gets an undefined",
        );
}

#[test]
fn an_implicit_def_on_a_copy_ends_a_virtual_registers_value() {
    let body = "%1:gr32 = COPY $edi
        %0:gr32 = IMPLICIT_DEF implicit-def %1
        $eax = COPY %1
        RET64 $eax";
    let dead_copy = ("%1:gr32 = COPY $edi", "%1:gr32 = IMPLICIT_DEF");
    Case::new(X86, "register-coalescer", body).allows(&[dead_copy]);
    Case::new(X86, "register-coalescer", &body.replace(" implicit-def %1", ""))
        .refuses(&[dead_copy], "`RET64` gets an undefined value");
}

#[test]
fn what_was_undefined_may_become_anything_and_not_the_reverse() {
    let body = "%0:gr32 = IMPLICIT_DEF
        %1:gr32 = POPCNT32rr %0, implicit-def dead $eflags
        %2:gr32 = POPCNT32rr $edi, implicit-def dead $eflags
        $eax = IMUL32rr %1, %2, implicit-def dead $eflags
        RET64 $eax";
    Case::new(X86, "register-coalescer", body)
        .allows(&[("POPCNT32rr %0", "POPCNT32rr $esi")])
        .allows(&[("POPCNT32rr %0", "POPCNT32rr $edi")])
        .refuses(&[("POPCNT32rr $edi", "POPCNT32rr undef $edi")], "`");
}

#[test]
fn only_a_real_write_clears_the_upper_half() {
    let body = "%0:gr64 = COPY $rdi
        %1:gr32 = MOV32rr %0.sub_32bit
        %2:gr64 = SUBREG_TO_REG 0, %1, %subreg.sub_32bit
        $rax = COPY %2
        RET64 $rax";
    Case::new(X86, "register-coalescer", body)
        .allows(&[("$rax = COPY %2", "$eax = MOV32rr $edi, implicit-def $rax")])
        .refuses(&[("COPY %2", "COPY %0")], "`RET64` gets another value in bytes 4 to 7")
        .refuses(&[("0, %1,", "0, %0.sub_32bit,")], "`RET64` gets another value in bytes 4 to 7")
        .refuses(&[("MOV32rr", "COPY")], "`RET64` gets an undefined value in bytes 4 to 7");
    let allocated = |first| {
        [
            ("%1:gr32 = MOV32rr %0.sub_32bit", first),
            ("%2:gr64 = SUBREG_TO_REG 0, %1", "$rdi = SUBREG_TO_REG 0, $edi"),
            ("COPY %2", "COPY $rdi"),
        ]
    };
    Case::new(X86, "greedy", body)
        .allows(&allocated("$edi = MOV32rr $edi"))
        .refuses(&allocated(""), "`RET64` gets another value in bytes 4 to 7");
    Case::new(X86, "machine-cp", "$ecx = MOV32rr $ecx, implicit-def $rcx\nRET64 $rcx")
        .refuses(&[("MOV32rr", "COPY")], "`RET64` gets another value in bytes 4 to 7");
}

#[test]
fn a_call_keeps_only_what_its_mask_says() {
    let body = "%0:fpr128 = COPY $q0
        %1:fpr64 = COPY $d1
        BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp
        $q0 = COPY %0
        $d1 = COPY %1
        RET_ReallyLR implicit $q0, implicit $d1";
    Case::new(AARCH64, "greedy", body).allows(&[("%1:fpr64", "$d9"), ("%1", "$d9")]).refuses(
        &[("%0:fpr128", "$q9"), ("%0", "$q9")],
        "`RET_ReallyLR` gets an undefined value in bytes 8 to 15",
    );
}

#[test]
fn phis_read_all_at_once() {
    let body = "%0:gr32 = COPY $edi
        %1:gr32 = COPY $esi
        bb.1:
        %2:gr32 = PHI %0, %bb.0, %3, %bb.1
        %3:gr32 = PHI %1, %bb.0, %2, %bb.1
        CMP32ri %2, 7, implicit-def $eflags
        JCC_1 %bb.1, 5, implicit $eflags
        bb.2:
        $eax = COPY %3
        RET64 $eax";
    let phis = "%2:gr32 = PHI %0, %bb.0, %3, %bb.1\n%3:gr32 = PHI %1, %bb.0, %2, %bb.1";
    Case::new(X86, "phi-node-elimination", body)
        .allows(&[(phis, "%2:gr32 = COPY %0\n%3:gr32 = COPY %1\n%0 = COPY %3\n%1 = COPY %2")])
        .refuses(
            &[(phis, "%2:gr32 = COPY %0\n%3:gr32 = COPY %1\n%0 = COPY %3\n%1 = COPY %0")],
            "`",
        );
}

const TRY: &str = "successors: %bb.2, %bb.1
    $rbx = COPY $rdi
    EH_LABEL <mcsymbol .Lbegin>
    CALL64pcrel32 &g, csr_64, implicit $rsp
    EH_LABEL <mcsymbol .Lend>
    JMP_1 %bb.2
    bb.1 (landing-pad):
    EH_LABEL <mcsymbol .Lpad>
    MOV64mr $rbx, 1, $noreg, 0, $noreg, $rax :: (store (s64))
    bb.2:
    RET64";

#[test]
fn unwinding_leaves_at_the_call_and_between_its_labels() {
    let (copy, end) = ("$rbx = COPY $rdi\n", "EH_LABEL <mcsymbol .Lend>\n");
    Case::new(X86, "machine-scheduler", TRY)
        .allows(&[(copy, ""), ("CALL64", "$rbx = COPY $rdi\nCALL64")])
        .refuses(
            &[(copy, ""), ("JMP_1", "$rbx = COPY $rdi\nJMP_1")],
            "`MOV64mr` gets another value",
        )
        .refuses(&[(end, ""), ("CALL64", &format!("{end}CALL64"))], "`");
    let (label, late) = ("EH_LABEL <mcsymbol .Lpad>\n", "$rax = COPY $rdx\n");
    Case::new(X86, "machine-scheduler", &TRY.replace(label, &format!("{label}{late}")))
        .refuses(&[(late, ""), (label, &format!("{late}{label}"))], "`MOV64mr` gets another value");
}

#[test]
fn a_block_without_a_call_may_hand_its_landing_pad_on() {
    let call = "CALL64pcrel32 &g, csr_64\nRET64";
    let body =
        format!("successors: %bb.1, %bb.2\nJMP_1 %bb.1\nbb.1:\n{call}\nbb.2 (landing-pad):\nTRAP");
    Case::new(X86, "branch-folder", &body)
        .doubts(&[(call, &format!("successors: %bb.2\n{call}"))], "rewrite");
}

#[test]
fn the_unwinder_overwrites_its_registers_whatever_the_mask_keeps() {
    let body = "successors: %bb.2, %bb.1
        $r8d = LGHI 5
        CallBRASL &g, csr_systemz_elf, implicit-def $r14d
        J %bb.2
        bb.1 (landing-pad):
        STG $r8d, $r9d, 0, $noreg :: (store (s64))
        bb.2:
        Return";
    let case = Case::new("s390x-linux-gnu", "machinelicm", body);
    case.allows(&[("$r8d", "$r10d")])
        .refuses(&[("$r8d", "$r7d")], "`STG` gets another value in `$r7d`");
    let verdict = case.verdict(&[("$r8d", "$r7d")]);
    assert!(verdict.finding().unwrap().notes.iter().any(|it| it.text.contains("unwinder")));
}

fn around_a_store(pass: &'static str, store: &str) -> (Case, [(&'static str, String); 2]) {
    const LOAD: &str = "$eax = MOV32rm $rdi, 1, $noreg, 0, $noreg :: (load (s32))\n";
    let case = Case::new(X86, pass, &format!("{LOAD}{store}\nRET64 $eax"));
    (case, [(LOAD, String::new()), ("RET64", format!("{LOAD}RET64"))])
}

#[test]
fn a_load_passes_only_a_store_that_cannot_overlap() {
    let verdict = |pass, store| {
        let (case, edits) = around_a_store(pass, store);
        case.verdict(&edits.each_ref().map(|(old, new)| (*old, new.as_str()))).to_string()
    };
    let at = |base, offset| {
        format!("MOV32mi {base}, 1, $noreg, {offset}, $noreg, 1 :: (store (s32))").leak()
    };
    assert!(verdict("postmisched", at("$rdi", 4)).starts_with("no difference"));
    assert!(
        verdict("postmisched", at("$rdi", -2)).starts_with("different: `MOV32rm` reads memory")
    );
    // The scheduler may have asked the IR. Copy propagation cannot have.
    assert!(verdict("postmisched", at("$rsi", 0)).starts_with("cannot tell"));
    assert!(verdict("machine-cp", at("$rsi", 0)).starts_with("different"));
}

#[test]
fn a_load_that_sinks_into_a_loop_sees_the_stores_of_the_lap_before() {
    let body = "$ecx = MOV32rm $rdi, 1, $noreg, 0, $noreg :: (load (s32))
        bb.1:
        $esi = DEC32r $esi, implicit-def $eflags
        JCC_1 %bb.3, 4, implicit $eflags
        bb.2:
        $eax = IMUL32rri $ecx, 3, implicit-def dead $eflags
        MOV32mr $rdi, 1, $noreg, 0, $noreg, $eax :: (store (s32))
        JMP_1 %bb.1
        bb.3:
        RET64";
    let sunk = "$ecx = MOV32rm $rdi, 1, $noreg, 0, $noreg :: (load (s32))\n$eax = IMUL";
    let case = Case::new(X86, "machine-sink", body);
    let verdict = case
        .refuses(&[("$eax = IMUL", sunk)], "`MOV32rm` reads memory")
        .verdict(&[("$eax = IMUL", sunk)]);
    assert!(verdict.finding().unwrap().path(Side::After).starts_with(&[0, 1, 2, 1, 2]));
}

#[test]
fn an_argument_on_the_stack_may_be_loaded_late_even_if_a_dump_does_not_say_so() {
    const LOAD: &str =
        "$ebx = MOV32rm %fixed-stack.0, 1, $noreg, 0, $noreg :: (load (s32) from %fixed-stack.0)\n";
    let sunk = [(LOAD, ""), ("RET64", &format!("{LOAD}RET64"))];
    let case = |extra: &str| {
        let body = format!("{LOAD}{extra}CALL64pcrel32 &g, csr_64, implicit $rdi\nRET64 $ebx");
        Case::new(X86, "machine-sink", &body)
            .with_keys("fixedStack:\n  - { id: 0, offset: 0, size: 4 }")
    };
    case("").allows(&sunk);
    case("$rdi = LEA64r %fixed-stack.0, 1, $noreg, 0, $noreg\n")
        .refuses(&sunk, "`MOV32rm` reads memory");
}

#[test]
fn volatile_and_atomic_accesses_keep_their_order_and_kind() {
    let first = "$eax = MOV32rm $rdi, 1, $noreg, 0, $noreg :: (volatile load (s32))\n";
    let second = "$ecx = MOV32rm $rdi, 1, $noreg, 8, $noreg :: (volatile load (s32))\n";
    let third = "MOV32mi $rdi, 1, $noreg, 16, $noreg, 1 :: (store release (s32))\n";
    Case::new(X86, "branch-folder", &format!("{first}{second}{third}RET64 $eax"))
        .allows(&[("release", "seq_cst")])
        .allows(&[(" :: (volatile load (s32))", "")])
        .refuses(&[(second, "")], "`MOV32rm` no longer runs before `MOV32mi`")
        .refuses(
            &[(first, ""), (third, &format!("{first}{third}"))],
            "`MOV32rm` no longer runs before `MOV32rm`",
        )
        .refuses(&[("release", "monotonic")], "`MOV32mi` is no longer as atomic")
        .refuses(
            &[("8, $noreg :: (volatile ", "8, $noreg :: (")],
            "`MOV32rm` is no longer as atomic or as volatile",
        );
}

#[test]
fn a_jump_table_keeps_its_order() {
    let body = "successors: %bb.1, %bb.2
        JMP64m $noreg, 8, $rdi, %jump-table.0, $noreg :: (load (s64) from jump-table)
        bb.1:
        RET64 $eax
        bb.2:
        RET64 $ecx";
    let table = "jumpTable:\n  kind: block-address\n  entries:\n    - { id: 0, blocks: ['%bb.1', '%bb.2'] }";
    let swapped = ("['%bb.1', '%bb.2']", "['%bb.2', '%bb.1']");
    Case::new(X86, "block-placement", body)
        .with_keys(table)
        .allows(&[swapped, ("$eax", "$tmp"), ("$ecx", "$eax"), ("$tmp", "$ecx")])
        .refuses(&[swapped], "`RET64` gets another value");
}

#[test]
fn a_saved_register_must_be_restored() {
    let restore = "$x19 = frame-destroy LDRXui $sp, 0 :: (load (s64))\n";
    let body = format!(
        "frame-setup STRXui $x19, $sp, 0 :: (store (s64))\n$x19 = MOVi64imm 1\n{restore}RET undef $lr"
    );
    Case::new(AARCH64, "machine-cp", &body)
        .refuses(&[(restore, "")], "`RET` gets another value in `$x19`")
        .refuses(&[("RET", "$x20 = MOVi64imm 2\nRET")], "`RET` gets another value in `$x20`")
        .allows(&[("RET", "$x9 = MOVi64imm 2\nRET")]);
}

#[test]
fn algebra_is_cannot_tell_and_never_different() {
    let body = "$eax = IMUL32rri $edi, 16, implicit-def dead $eflags\nRET64 $eax";
    let shifted = [("IMUL32rri $edi, 16", "SHL32ri $edi, 4")];
    Case::new(X86, "", body)
        .doubts(&shifted, "opcode")
        .doubts(&[("16", "17")], "opcode")
        .refuses(&[("$edi", "$esi")], "`IMUL32rri` gets another value in `$esi`");
    Case::new(X86, "peephole-opt", body).doubts(&[("16", "17")], "pass").allows(&[]);
    Case::new(X86, "", body).doubts(&[("IMUL32rri", "FROB32rri")], "unknown");
}

#[test]
fn a_placeholder_reads_and_writes_its_implicit_operands() {
    let body = "S_NOP 0, implicit-def %0:vgpr_32
        S_NOP 0, implicit-def %1:vgpr_32
        S_NOP 0, implicit %0
        S_ENDPGM 0, implicit %1";
    let allocated = |first, second| {
        [("%0:vgpr_32", first), ("%0", first), ("%1:vgpr_32", second), ("%1", second)]
    };
    Case::new("amdgcn", "greedy", body)
        .allows(&allocated("$vgpr4", "$vgpr5"))
        .refuses(&allocated("$vgpr4", "$vgpr4"), "`S_NOP` gets another value in `$vgpr4`")
        .refuses(&[("implicit %1", "implicit %0")], "`S_ENDPGM` gets another value in `%0`");
}

#[test]
fn code_that_shows_no_value_is_not_cleared() {
    Case::new(X86, "machine-cp", "$eax = COPY $edi").doubts(&[("$edi", "$esi")], "unseen");
}

#[test]
fn alias_metadata_is_read_from_the_ir() {
    let ir = module(
        r#"--- |
  !0 = !{!"C"}
  !1 = !{!"char", !0, i64 0}
  !2 = !{!"int", !1, i64 0}
  !3 = !{!"float", !1, i64 0}
  !4 = !{!"pair", !2, i64 0, !2, i64 4}
  !10 = !{!1, !1, i64 0}
  !11 = !{!2, !2, i64 0}
  !12 = !{!3, !3, i64 0}
  !13 = !{!4, !2, i64 0}
  !14 = !{!4, !2, i64 4}
  !20 = distinct !{!20, !"domain"}
  !21 = distinct !{!21, !20}
  !22 = distinct !{!22, !20}
  !23 = !{!21}
  !24 = !{!21, !22}
...
"#,
    );
    let set = TableSet::built_in();
    let machine = machine(&set, X86);
    let are_apart = |one: &str, other: &str, ir| {
        let load = format!("$eax = MOV32rm $rdi, 1, $noreg, 0, $noreg :: (load (s32), {one})\n");
        let store = format!("MOV32mi $rsi, 1, $noreg, 0, $noreg, 1 :: (store (s32), {other})");
        let case = Case::new(X86, "postmisched", &format!("{load}{store}\nRET64 $eax"));
        let sunk = case.edited(&[(&load, ""), ("RET64", &format!("{load}RET64"))]);
        match judge(&Validator::new(&machine).with_ir(ir), &case.text, &sunk, case.pass) {
            Verdict::Different(finding) => panic!("{}", finding.message),
            verdict => verdict.finding().is_none(),
        }
    };
    for (one, other, expected) in [
        ("!tbaa !11", "!tbaa !12", true),
        ("!tbaa !13", "!tbaa !14", true),
        ("!tbaa !11", "!tbaa !10", false),
        ("!tbaa !11", "!tbaa !14", false),
        ("!tbaa !11", "!tbaa !99", false),
        ("!alias.scope !23", "!noalias !24", true),
        ("!alias.scope !24", "!noalias !23", false),
    ] {
        assert_eq!(are_apart(one, other, ir.ir()), expected, "{one}, {other}");
        assert_eq!(are_apart(other, one, ir.ir()), expected, "{other}, {one}");
        assert!(!are_apart(one, other, None));
    }
}

#[test]
fn a_load_is_hoisted_above_its_test_only_if_it_cannot_trap() {
    let case = |flag: &str| {
        let load = format!("$x2 = LDRXui $x1, 0 :: ({flag}load (s64))\n");
        let body =
            format!("CBZX $x1, %bb.2\nbb.1:\n{load}RET_ReallyLR implicit $x2\nbb.2:\nRET_ReallyLR");
        Case::new(AARCH64, "machinelicm", &body)
            .verdict(&[(&load, ""), ("CBZX", &format!("{load}CBZX"))])
    };
    assert_eq!(case("").finding().unwrap().reason.code(), "trap");
    assert_eq!(case("dereferenceable ").finding(), None);
    Case::new(AARCH64, "greedy", "$w2 = LDRWui $x1, 0\nRET_ReallyLR implicit $w2")
        .doubts(&[("$w2 = LDRW", "$x2 = LDRX")], "trap");
}

#[test]
fn an_endless_loop_stays_endless() {
    Case::new(AARCH64, "branch-folder", "STRXui $x0, $x1, 0\nbb.1:\nB %bb.1")
        .allows(&[])
        .doubts(&[("B %bb.1", "RET_ReallyLR")], "loop");
}

#[test]
fn floating_point_exceptions_count_unless_they_are_waived() {
    let (root, call) = ("$d3 = FSQRTDr $d9, implicit $fpcr\n", "BL &g, csr_aarch64_aapcs\n");
    let body = format!("{root}{call}RET_ReallyLR");
    Case::new(AARCH64, "machine-sink", &body)
        .allows(&[("FSQRT", "nofpexcept FSQRT")])
        .refuses(&[(root, "")], "`FSQRTDr` no longer runs")
        .refuses(
            &[(root, ""), (call, &format!("{call}{root}"))],
            "`FSQRTDr` no longer runs before `BL`",
        );
    Case::new(AARCH64, "machine-sink", &body.replace("FSQRT", "nofpexcept FSQRT"))
        .allows(&[("$d3 = nofpexcept FSQRTDr $d9, implicit $fpcr\n", "")]);
}

#[test]
fn an_edit_may_do_algebra() {
    Case::new(AARCH64, "", "$w0 = ORRWrr $w7, $w7\nRET_ReallyLR implicit $w0")
        .doubts(&[("ORRWrr $w7,", "COPY")], "opcode");
    let body = "STRWui $w1, $x0, 0\n$w2 = LDRWui $x0, 0\n$w3 = EORWrr $w2, $w4\n$w0 = EORWrr $w3, $w5\nRET_ReallyLR implicit $w0";
    Case::new(AARCH64, "", body)
        .doubts(&[("LDRWui $x0, 0", "COPY $w1")], "opcode")
        .doubts(&[("$w2, $w4", "$w2, $w5"), ("$w3, $w5", "$w3, $w4")], "opcode");
}

#[test]
fn a_generic_opcode_depends_on_its_types_and_flags() {
    let body = "%0:_(s64) = COPY $x0\n%1:_(s16) = G_TRUNC %0\n%2:_(s64) = G_ZEXT %1\n%3:_(s64) = G_MUL %2, %0\n$x0 = COPY %3\nRET_ReallyLR implicit $x0";
    Case::new(AARCH64, "legalizer", body)
        .allows(&[("%2, %0", "%0, %2")])
        .doubts(&[("s16", "s32")], "pass")
        .doubts(&[("G_MUL", "nsw G_MUL")], "pass");
}

#[test]
fn a_missing_prologue_is_not_cleared() {
    let leaf = |register| {
        let mut case =
            Case::new(AARCH64, "prologepilog", &format!("{register} = MOVi64imm 1\nRET_ReallyLR"));
        case.text = format!("name: f\n{}", &case.text[case.text.find("body").unwrap()..]);
        case
    };
    leaf("$x0").allows(&[]);
    leaf("$x20").doubts(&[], "rewrite");
}

#[test]
fn a_nameless_object_whose_address_is_taken_is_no_spill_slot() {
    const LOAD: &str =
        "$eax = MOV32rm %stack.0, 1, $noreg, 0, $noreg :: (load (s32) from %stack.0)\n";
    let body = format!(
        "$rdi = LEA64r %stack.0, 1, $noreg, 0, $noreg
        CALL64pcrel32 &g, csr_64, implicit $rdi, implicit-def $rdx
        {LOAD}MOV32mi $rdx, 1, $noreg, 0, $noreg, 1 :: (store (s32))
        RET64 $eax"
    );
    let mut case = Case::new(X86, "machine-cp", &body);
    case.text = case.text.replace("type: spill-slot, ", "");
    case.refuses(&[(LOAD, ""), ("RET64", &format!("{LOAD}RET64"))], "`MOV32rm` reads memory");
}

#[test]
fn a_load_may_be_invariant_only_the_second_time() {
    let body = "$ebx = MOV32rm $r12, 1, $noreg, 0, $noreg :: (load (s32))
        $ebp = MOV32rm $r12, 1, $noreg, 0, $noreg :: (invariant load (s32))
        RET64 $ebx, $ebp";
    Case::new(X86, "machine-cse", body).allows(&[]);
}

#[test]
fn one_instruction_may_write_several_parts_with_undef() {
    let body = "INLINEASM &\"\", 0, 10, def %0:vgpr_32, 10, def %1:vgpr_32
        %2:vreg_64 = REG_SEQUENCE %0, %subreg.sub0, %1, %subreg.sub1
        S_ENDPGM 0, implicit %2";
    let joined = |first, second| {
        let sequence = "%2:vreg_64 = REG_SEQUENCE %0, %subreg.sub0, %1, %subreg.sub1";
        [(sequence, ""), ("%0:vgpr_32", first), ("%1:vgpr_32", second)]
    };
    let (low, high) = ("undef %2.sub0:vreg_64", "undef %2.sub1:vreg_64");
    Case::new("amdgcn", "register-coalescer", body)
        .allows(&joined(low, high))
        .refuses(&joined(high, low), "`S_ENDPGM` gets another value");
}

#[test]
fn an_operand_without_a_class_may_get_a_wider_register() {
    let body = "%0:fr32 = COPY $xmm1\nINLINEASM &\"\", 1, 9, %0\nRET64";
    let allocated = |register| [("%0:fr32", "$xmm2"), ("%0", register)];
    Case::new(X86, "greedy", body)
        .allows(&allocated("$xmm2"))
        .refuses(&allocated("$xmm3"), "`INLINEASM` gets another value in `$xmm3`");
}

#[test]
fn a_frame_without_a_prologue_is_still_laid_out() {
    let case = Case::new(X86, "", "MOV32mi %fixed-stack.0, 1, $noreg, 0, $noreg, 1\nRET64")
        .with_keys("fixedStack:\n  - { id: 0, offset: 0, size: 4 }\nframeInfo: { isCalleeSavedInfoValid: false }");
    case.doubts(&[("%fixed-stack.0", "$rsp"), ("Valid: false", "Valid: true")], "rewrite");
}

#[test]
fn llc_closes_the_gaps_between_stack_objects() {
    let body = "$rdi = LEA64r %stack.2, 1, $noreg, 0, $noreg
        $rsi = LEA64r %stack.4, 1, $noreg, 0, $noreg
        RET64 $rdi, $rsi";
    let case = Case::new(X86, "machine-cp", body)
        .with_keys("  - { id: 2, size: 8 }\n  - { id: 4, size: 8 }");
    let closed = |first, second| {
        [("id: 2", "id: 1"), ("id: 4", "id: 2"), ("%stack.2,", first), ("%stack.4,", second)]
    };
    case.allows(&closed("%stack.1,", "%stack.2,"))
        .refuses(&closed("%stack.1,", "%stack.1,"), "`RET64` gets another value in `$rsi`");
}

#[test]
fn a_part_of_a_dead_result_may_be_read() {
    let body = "CALL64pcrel32 &g, csr_64, implicit-def $rdx
        MUL8r $dl, implicit-def $al, implicit-def dead $eflags, implicit-def $ax, implicit $bl
        RET64 $al, $edx";
    Case::new(X86, "livevars", body)
        .allows(&[("implicit-def $ax", "implicit-def dead $ax")])
        .allows(&[("implicit-def $rdx", "implicit-def dead $rdx, implicit-def $edx")])
        .refuses(
            &[("implicit-def $rdx", "implicit-def dead $rdx")],
            "`MUL8r` gets an undefined value",
        );
}

#[test]
fn a_folded_volatile_load_counts_even_if_its_result_is_dead() {
    let probe =
        "CMP32mi $rdi, 1, $noreg, 0, $noreg, 0, implicit-def $eflags :: (volatile load (s32))\n";
    Case::new(X86, "livevars", &format!("{probe}RET64"))
        .allows(&[("implicit-def", "implicit-def dead")])
        .refuses(&[(probe, "")], "`CMP32mi` no longer runs");
}

#[test]
fn the_budget_also_ends_a_single_path() {
    let pair =
        "MOV32mr $rdi, 1, $noreg, 0, $noreg, $eax\n$eax = MOV32rm $rsi, 1, $noreg, 0, $noreg\n";
    let case = Case::new(X86, "postmisched", &format!("{}RET64 $eax", pair.repeat(200)));
    let (set, wrong) = (TableSet::built_in(), case.edited(&[("RET64 $eax", "RET64 $ecx")]));
    let machine = machine(&set, X86);
    let verdict = |budget| {
        judge(&Validator::new(&machine).with_budget(budget), &case.text, &wrong, case.pass)
    };
    assert_eq!(verdict(10_000).finding().unwrap().reason.code(), "budget");
    assert_eq!(verdict(10_000_000).finding().unwrap().reason.code(), "value");
}

#[test]
fn a_branch_that_goes_one_way_hides_neither_side_of_its_condition() {
    for (idle, tail) in [(4, ""), (5, ""), (4, "JMP_1 %bb.1"), (5, "JMP_1 %bb.1")] {
        let body = format!(
            "CMP32ri $edi, 9, implicit-def $eflags
            JCC_1 %bb.1, {idle}, implicit $eflags
            {tail}
            bb.1:
            CMP32ri $edi, 9, implicit-def $eflags
            JCC_1 %bb.3, 4, implicit $eflags
            bb.2:
            $eax = MOV32ri 2
            RET64 $eax
            bb.3:
            $eax = MOV32ri 3
            RET64 $eax"
        );
        Case::new("x86_64", "branch-folder", &body)
            .allows(&[(&format!("JCC_1 %bb.1, {idle}, implicit $eflags"), "")])
            .refuses(&[("MOV32ri 2", "MOV32ri 7")], "")
            .refuses(&[("MOV32ri 3", "MOV32ri 7")], "");
    }
}

const TWO_ENDS: &str = "bb.1:\n$eax = MOV32ri 1\nRET64 $eax\nbb.2:\n$eax = MOV32ri 2\nRET64 $eax";

#[test]
fn each_of_two_branches_to_one_block_counts() {
    let [unequal, unordered] = [5, 10].map(|it| format!("JCC_1 %bb.2, {it}, implicit $eflags"));
    let case = |branches: &str| {
        let compare = "UCOMISSrr $xmm0, $xmm1, implicit-def $eflags, implicit $mxcsr";
        Case::new("x86_64", "branch-folder", &format!("{compare}\n{branches}\n{TWO_ENDS}"))
    };
    let both = format!("{unequal}\n{unordered}");
    case(&both)
        .allows(&[(&both, &format!("{unordered}\n{unequal}"))])
        .allows(&[(&unordered, "JCC_1 %bb.1, 11, implicit $eflags\nJMP_1 %bb.2")])
        .refuses(&[(&unequal, "")], "")
        .refuses(&[(&unordered, "")], "");
    for only in [&unequal, &unordered] {
        case(only).doubts(&[(only, &both)], "opcode");
    }
}

#[test]
fn each_entry_of_a_jump_table_counts() {
    let table = |targets: [u8; 32]| targets.map(|it| format!("'%bb.{it}'")).join(", ");
    let right: [u8; 32] = std::array::from_fn(|at| if at % 5 == 0 { 1 } else { 2 });
    let switch = "successors: %bb.1, %bb.2\nJMP64m $noreg, 8, $rdi, %jump-table.0, $noreg";
    let keys = "jumpTable:\n  kind: block-address\n  entries:\n    - id: 0\n      blocks:";
    let case = Case::new("x86_64", "branch-folder", &format!("{switch}\n{TWO_ENDS}"))
        .with_keys(&format!("{keys} [ {} ]", table(right)));
    for at in 0..right.len() {
        let mut wrong = right;
        wrong[at] = 3 - right[at];
        case.refuses(&[(&table(right), &table(wrong))], "");
    }
}
