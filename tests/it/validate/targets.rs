//! What each target spells in two ways, and the near misses of each.

use mirkit::target::machine::Machine;
use mirkit::target::semantics::{Meaning, Semantics, Site, TargetSemantics};
use mirkit::target::tables::TableSet;
use mirkit::verify::validate::{Validator, Verdict};

use super::{Case, judge, machine};

/// `branch` goes to `%bb.2`. `opposite` must go to `%bb.1`, with a jump for the other way.
#[track_caller]
fn inverts(triple: &'static str, branch: &str, opposite: &str, jump: &str, exit: &str) {
    let body = format!("{branch}\nbb.1:\nINLINEASM &\"a\", 1\n{exit}\nbb.2:\n{exit}");
    let inverted = format!("{}\n{jump}", opposite.replace("%bb.2", "%bb.1"));
    Case::new(triple, "block-placement", &body)
        .allows(&[(branch, &inverted)])
        .refuses(&[(branch, opposite)], "`");
}

#[test]
fn opposite_conditions() {
    inverts(
        "x86_64",
        "JCC_1 %bb.2, 12, implicit $eflags",
        "JCC_1 %bb.2, 13, implicit $eflags",
        "JMP_1 %bb.2",
        "RET64",
    );
    inverts("aarch64", "TBZW $w0, 3, %bb.2", "TBNZW $w0, 3, %bb.2", "B %bb.2", "RET_ReallyLR");
    inverts(
        "aarch64",
        "Bcc 10, %bb.2, implicit $nzcv",
        "Bcc 11, %bb.2, implicit $nzcv",
        "B %bb.2",
        "RET_ReallyLR",
    );
    inverts(
        "riscv64",
        "BLTU $x10, $x11, %bb.2",
        "BGEU $x10, $x11, %bb.2",
        "PseudoBR %bb.2",
        "PseudoRET",
    );
    inverts(
        "amdgcn",
        "S_CBRANCH_VCCZ %bb.2, implicit $vcc",
        "S_CBRANCH_VCCNZ %bb.2, implicit $vcc",
        "S_BRANCH %bb.2",
        "S_ENDPGM 0",
    );
    inverts("armv7", "Bcc %bb.2, 0, $cpsr", "Bcc %bb.2, 1, $cpsr", "B %bb.2", "BX_RET 14, $noreg");
    inverts(
        "powerpc64",
        "BCC 76, $cr0, %bb.2",
        "BCC 68, $cr0, %bb.2",
        "B %bb.2",
        "BLR8 implicit $lr8",
    );
    inverts(
        "s390x",
        "BRC 14, 8, %bb.2, implicit $cc",
        "BRC 14, 6, %bb.2, implicit $cc",
        "J %bb.2",
        "Return",
    );
}

/// `from` is copied to `to`, which `exit` reads. `spill` and `reload` do the same through the slot.
#[track_caller]
fn spills(triple: &'static str, [to, from]: [&str; 2], spill: &str, reload: &str, exit: &str) {
    let copy = format!("{to} = COPY {from}");
    Case::new(triple, "greedy", &format!("{copy}\n{exit} implicit {to}"))
        .allows(&[(&copy, &format!("{spill}\n{to} = {reload}"))])
        .refuses(&[(&copy, &format!("{to} = {reload}\n{spill}"))], "`");
}

#[test]
fn spills_and_reloads() {
    let slot = "%stack.0, 1, $noreg, 0, $noreg";
    spills(
        "x86_64",
        ["$rax", "$rdi"],
        &format!("MOV64mr {slot}, $rdi"),
        &format!("MOV64rm {slot}"),
        "RET64",
    );
    spills(
        "aarch64",
        ["$d0", "$d1"],
        "STRDui $d1, %stack.0, 0",
        "LDRDui %stack.0, 0",
        "RET_ReallyLR",
    );
    spills("riscv64", ["$x10", "$x11"], "SD $x11, %stack.0, 0", "LD %stack.0, 0", "PseudoRET");
    spills("riscv32", ["$x10", "$x11"], "SW $x11, %stack.0, 0", "LW %stack.0, 0", "PseudoRET");
    spills(
        "armv7",
        ["$r0", "$r1"],
        "STRi12 $r1, %stack.0, 0, 14, $noreg",
        "LDRi12 %stack.0, 0, 14, $noreg",
        "BX_RET 14, $noreg,",
    );
    spills("powerpc64", ["$x3", "$x4"], "STD $x4, 0, %stack.0", "LD 0, %stack.0", "BLR8");
    spills(
        "s390x",
        ["$r2d", "$r3d"],
        "STG $r3d, %stack.0, 0, $noreg",
        "LG %stack.0, 0, $noreg",
        "Return",
    );
    spills(
        "s390x",
        ["$r2l", "$r3l"],
        "STG $r3d, %stack.0, 0, $noreg",
        "L %stack.0, 4, $noreg",
        "Return",
    );
    let (save, restore) = (
        "SI_SPILL_V32_SAVE $vgpr1, %stack.0, $sgpr32, 0",
        "SI_SPILL_V32_RESTORE %stack.0, $sgpr32, 0",
    );
    spills("amdgcn", ["$vgpr0", "$vgpr1"], save, restore, "SI_RETURN");
    let (save, restore) =
        ("$vgpr9 = SI_SPILL_S32_TO_VGPR $sgpr5, 3, $vgpr9", "SI_RESTORE_S32_FROM_VGPR $vgpr9, 3");
    spills("amdgcn", ["$sgpr4", "$sgpr5"], save, restore, "SI_RETURN");
}

#[test]
fn x86_folds_commutes_and_uses_lea() {
    let body = "$eax = COPY $edi
        $eax = ADD32rr $eax, $esi, implicit-def dead $eflags
        TEST32rr $edx, $edx, implicit-def $eflags
        $eax = CMOV32rr $eax, $ecx, 4, implicit $eflags
        RET64 $eax";
    let (add, test) = ("ADD32rr $eax, $esi, implicit-def dead $eflags", "TEST32rr $edx, $edx");
    let folded =
        "MOV32mr %stack.0, 1, $noreg, 0, $noreg, $edx\nCMP32mi %stack.0, 1, $noreg, 0, $noreg, 0";
    let from_slot = "MOV32mr %stack.0, 1, $noreg, 0, $noreg, $ecx\n$eax = CMOV32rm $eax, %stack.0, 1, $noreg, 0, $noreg,";
    Case::new("x86_64", "greedy", body)
        .allows(&[(add, "LEA64_32r $rsi, 1, $rdi, 0, $noreg")])
        .refuses(&[(add, "LEA64_32r $rsi, 2, $rdi, 0, $noreg")], "`")
        .allows(&[(test, folded)])
        .allows(&[("$eax = CMOV32rr $eax, $ecx,", from_slot)])
        .allows(&[("$eax, $ecx, 4", "$ecx, $eax, 5")])
        .refuses(&[("$eax, $ecx, 4", "$ecx, $eax, 4")], "`CMOV32rr` gets another value");
}

#[test]
fn a_commuted_form_that_no_table_gives_is_neither_cleared_nor_different() {
    for (triple, result, own, commuted, exit) in [
        (
            "x86_64",
            "$xmm0",
            "VFMADD213PSr $xmm0, $xmm1, $xmm2",
            "VFMADD231PSr $xmm2, $xmm1, $xmm0",
            "RET64",
        ),
        (
            "x86_64",
            "$zmm0",
            "VFMADDCPHZr $zmm3, $zmm1, $zmm2",
            "VFMADDCPHZr $zmm1, $zmm3, $zmm2",
            "RET64",
        ),
        (
            "x86_64",
            "$zmm0",
            "VPTERNLOGDZrri $zmm3, $zmm1, $zmm2, 12",
            "VPTERNLOGDZrri $zmm1, $zmm3, $zmm2, 48",
            "RET64",
        ),
        ("x86_64", "$eax", "SHLD32rri8 $ecx, $edx, 0", "SHRD32rri8 $edx, $ecx, 32", "RET64"),
        (
            "riscv64",
            "$v8",
            "PseudoVMADD_VV_M1 $v9, $v10, $v11, $x10, 5, 1",
            "PseudoVMACC_VV_M1 $v11, $v10, $v9, $x10, 5, 1",
            "PseudoRET",
        ),
        (
            "amdgcn",
            "$vgpr0",
            "V_SUB_U32_e32 $vgpr1, $vgpr2",
            "V_SUBREV_U32_e32 $vgpr2, $vgpr1",
            "SI_RETURN",
        ),
    ] {
        Case::new(
            triple,
            "twoaddressinstruction",
            &format!("{result} = {own}\n{exit} implicit {result}"),
        )
        .doubts(&[(own, commuted)], "opcode");
    }
}

#[test]
fn a_branch_on_a_commuted_result_is_no_alarm() {
    let body = "$r8d = SHRD32rri8 $esi, $edi, 24, implicit-def $eflags
        $eax = SHLD32rri8 $ecx, $edx, 8, implicit-def $eflags
        TEST32rr $eax, $eax, implicit-def $eflags
        JCC_1 %bb.2, 4, implicit $eflags
        bb.1:
        MOV32mr $rdi, 1, $noreg, 0, $noreg, $r8d
        bb.2:
        RET64";
    Case::new("x86_64", "twoaddressinstruction", body)
        .doubts(&[("SHLD32rri8 $ecx, $edx, 8", "SHRD32rri8 $edx, $ecx, 24")], "opcode");
}

#[test]
fn arithmetic_folds_into_an_address() {
    let body =
        "$x8 = ADDXrs $x0, $x1, 3\n$x0 = LDRXui $x8, 0 :: (load (s64))\nRET_ReallyLR implicit $x0";
    Case::new("aarch64", "machine-sink", body)
        .allows(&[("LDRXui $x8, 0", "LDRXroX $x0, $x1, 0, 1")])
        .refuses(&[("LDRXui $x8, 0", "LDRXroX $x0, $x1, 0, 0")], "`LDRXroX` gets another value");
    let body = "$x5 = ADDI $x10, 24\n$x10 = LD $x5, 8 :: (load (s64))\nPseudoRET implicit $x10";
    Case::new("riscv64", "machine-sink", body)
        .allows(&[("LD $x5, 8", "LD $x10, 32")])
        .refuses(&[("LD $x5, 8", "LD $x10, 24")], "`LD` gets another value");
}

#[test]
fn riscv_narrows_a_reload() {
    let masked = "$x10 = ANDI $x11, 255";
    Case::new("riscv64", "greedy", &format!("{masked}\nPseudoRET implicit $x10"))
        .allows(&[(masked, "SD $x11, %stack.0, 0\n$x10 = LBU %stack.0, 0")])
        .refuses(
            &[(masked, "SD $x11, %stack.0, 0\n$x10 = LB %stack.0, 0")],
            "`PseudoRET` gets another value",
        );
}

#[test]
fn systemz_adds_a_signed_byte_to_a_slot() {
    let add = "$r2l = ALFI $r2l, 4294967168, implicit-def $cc";
    let folded = "ST $r2l, %stack.0, 0, $noreg\nALSI %stack.0, 0, -128, implicit-def $cc\n$r2l = L %stack.0, 0, $noreg";
    Case::new("s390x", "greedy", &format!("{add}\nReturn implicit $r2l"))
        .allows(&[(add, folded)])
        .doubts(&[(add, &folded.replace("128", "127"))], "opcode");
}

#[test]
fn a_vector_instruction_keeps_its_exec() {
    let case = |pass, own: &str, narrow: &str| {
        let own = format!("$vgpr0 = {own} $vgpr1, implicit $exec\n");
        let case = Case::new("amdgcn", pass, &format!("{own}{narrow}\nSI_RETURN implicit $vgpr0"));
        case.verdict(&[(&own, ""), ("SI_RETURN", &format!("{own}SI_RETURN"))]).to_string()
    };
    let narrow = "$exec = S_MOV_B64 $sgpr0_sgpr1";
    assert!(
        case("machine-cp", "V_NOT_B32_e32", narrow)
            .starts_with("different: `V_NOT_B32_e32` gets another value in `$exec`")
    );
    assert!(case("machine-sink", "V_NOT_B32_e32", narrow).starts_with("cannot tell"));
    for own in ["V_NOT_B32_e32", "V_MOV_B32_e32", "COPY"] {
        assert!(!case("machine-scheduler", own, narrow).starts_with("no difference"), "{own}");
    }
    let rejoin =
        "SI_END_CF $sgpr0_sgpr1, implicit-def $exec, implicit-def dead $scc, implicit $exec";
    assert!(case("machine-sink", "V_NOT_B32_e32", rejoin).starts_with("no difference"));
}

#[test]
fn a_target_is_cannot_tell_until_a_crate_describes_it() {
    struct Sparc;

    impl TargetSemantics for Sparc {
        fn serves(&self, machine: &Machine<'_>) -> bool {
            machine.tables().name() == "sparc"
        }

        fn refine(&self, site: Site<'_>, meaning: &mut Meaning) {
            match site.name() {
                "STXri" => meaning.is_store(site.value(0) + site.value(1), site.value(2)),
                "LDXri" => meaning.is_move((site.value(1) + site.value(2)).load(8)),
                _ => {}
            }
        }
    }

    let case = Case::new("sparcv9", "greedy", "$i0 = COPY $i1\nRETL 8, implicit $i0");
    let spilt = [("$i0 = COPY $i1", "STXri %stack.0, 0, $i1\n$i0 = LDXri %stack.0, 0")];
    case.allows(&[("$i0 = COPY $i1", "$l0 = COPY $i1\n$i0 = COPY $l0")]).doubts(&spilt, "target");

    let (set, mut semantics) = (TableSet::built_in(), Semantics::built_in());
    semantics.register(Sparc);
    let machine = machine(&set, "sparcv9");
    let validator = Validator::new(&machine).with_semantics(&semantics);
    let verdict = |edits| judge(&validator, &case.text, &case.edited(edits), case.pass);
    assert!(matches!(verdict(&spilt), Verdict::NoDifference(_)));
    assert!(matches!(verdict(&[("COPY $i1", "COPY $i2")]), Verdict::Different(_)));
}

#[test]
fn riscv_has_copies_under_other_names() {
    let body = "$f10_d = FSGNJ_D $f11_d, $f11_d\n$f10_d = FMIN_D $f10_d, $f12_d\nPseudoRET implicit $f10_d";
    Case::new("riscv64", "machine-cp", body)
        .allows(&[("FMIN_D $f10_d", "FMIN_D $f11_d")])
        .doubts(&[("$f11_d, $f11_d", "$f11_d, $f13_d")], "opcode");
    Case::new(
        "riscv64",
        "machine-cp",
        "$x11 = COPY $x0\n$x10 = SLL $x10, $x11\nPseudoRET implicit $x10",
    )
    .doubts(&[("SLL $x10, $x11", "ADDI $x10, 0")], "pass");
    let folded = "$x11 = SLTU $x0, $x0\n$x10 = SLTU $x10, $x11\nPseudoRET implicit $x10";
    Case::new("riscv64", "machine-cp", folded)
        .doubts(&[("$x11 = SLTU $x0, $x0", ""), ("$x10, $x11", "$x10, $x0")], "pass");
}

#[test]
fn riscv_vectors_pass_through_nothing() {
    let body = "%0:vr = PseudoVADD_VV_M1 $noreg, $v8, $v9, $x10, 5, 1
        $v8 = PseudoVMADD_VV_M1 %0, $v10, $v11, $x10, 5, 1
        PseudoRET implicit $v8";

    Case::new("riscv64", "twoaddressinstruction", body).allows(&[("$noreg", "undef %0")]);
}

#[test]
fn amdgpu_swaps_the_selectors_of_sdwa_with_its_sources() {
    let own = "V_ADD_F16_sdwa 0, $vgpr1, 0, $vgpr2, 0, 0, 6, 0, 6, 5";
    let body = format!("$vgpr0 = {own}, implicit $mode, implicit $exec\nSI_RETURN implicit $vgpr0");
    Case::new("amdgcn", "machine-cse", &body)
        .allows(&[(own, "V_ADD_F16_sdwa 0, $vgpr2, 0, $vgpr1, 0, 0, 6, 0, 5, 6")])
        .refuses(&[("6, 5", "5, 6")], "`V_ADD_F16_sdwa` gets another value");
}

#[test]
fn powerpc_may_hoist_the_save_of_its_toc_pointer() {
    let save = "STD $x2, 24, $x1 :: (store (s64) into stack + 24)\n";
    let body = format!(
        "BC $cr0eq, %bb.2\nbb.1:\n{save}BCTRL8_LDinto_toc 24, $x1, csr_ppc64, implicit $x3\nbb.2:\nBLR8"
    );
    Case::new("powerpc64le", "early-machinelicm", &body)
        .doubts(&[(save, ""), ("BC $", &format!("{save}BC $"))], "rewrite");
}

#[test]
fn aarch64_takes_a_pair_of_vectors_apart() {
    let body = "%0:qq = LD2Twov16b $x0\n$q0 = COPY %0.qsub1\nRET_ReallyLR implicit $q0";
    let allocated = |part| [("%0:qq", "$q2_q3"), ("%0.qsub1", part)];
    Case::new("aarch64", "greedy", body)
        .allows(&allocated("$q3"))
        .refuses(&allocated("$q2"), "`RET_ReallyLR` gets another value");
}

#[test]
fn aarch64_has_the_same_or_whichever_register_holds_its_zero() {
    let body = "$x8 = ORRXrs $xzr, $xzr, 0\n$x0 = ORRXrr $x8, $x1\nRET_ReallyLR implicit $x0";
    Case::new("aarch64", "machine-cp", body)
        .allows(&[("ORRXrr $x8", "ORRXrr $xzr")])
        .refuses(&[("ORRXrr $x8", "ORRXrr $x2")], "`ORRXrr` gets another value in `$x2`");
}

#[test]
fn systemz_may_turn_a_comparison_round_to_fold_a_reload() {
    let compare = "CR $r2l, $r3l, implicit-def $cc\nBRC 14, 6";
    let body = format!(
        "{compare}, %bb.2, implicit $cc\nbb.1:\nReturn implicit $r4d\nbb.2:\nReturn implicit $r5d"
    );
    let folded = |register| {
        format!(
            "ST $r2l, %stack.0, 0, $noreg\nC {register}, %stack.0, 0, $noreg, implicit-def $cc\nBRC 14, 6"
        )
    };
    Case::new("s390x", "greedy", &body)
        .doubts(&[(compare, &folded("$r3l"))], "opcode")
        .refuses(&[(compare, &folded("$r4l"))], "`C` gets another value");
}

#[test]
fn a_fold_keeps_the_width_the_lane_and_the_alignment() {
    let address = "$rsi, 1, $noreg, 0, $noreg";
    let vector = |load: &str, alignment: u32| {
        let memory = format!(":: (load (s128), align {alignment})");
        let own = format!("$xmm3 = {load} {address} {memory}\n$xmm0 = PMULLWrr $xmm0, $xmm3");
        let folded = format!("$xmm0 = PMULLWrm $xmm0, {address} {memory}");
        Case::new("x86_64", "greedy", &format!("{own}\nRET64 $xmm0")).verdict(&[(&own, &folded)])
    };
    assert!(matches!(vector("MOVUPSrm", 16), Verdict::NoDifference(_)));
    assert!(matches!(vector("MOVUPSrm", 4), Verdict::CannotTell(_)));
    for (triple, own, folded, exit) in [
        (
            "x86_64",
            format!("$rcx = MOV64rm {address}\nBT64rr $rcx, $rdx"),
            format!("BT64mr {address}, $rdx"),
            ", implicit-def $eflags\nRET64 implicit $eflags",
        ),
        (
            "x86_64",
            format!("$ecx = PEXTRWrri $xmm2, 3\nMOV32mr {address}, $ecx"),
            format!("PEXTRWmri {address}, $xmm2, 3"),
            "\nRET64",
        ),
        (
            "s390x",
            "$r3d = LG $r4d, 8, $noreg\n$r2d = LLGTR $r3d".into(),
            "$r2d = LLGT $r4d, 8, $noreg".into(),
            "\nReturn implicit $r2d",
        ),
    ] {
        Case::new(triple, "greedy", &format!("{own}{exit}")).doubts(&[(&own, &folded)], "opcode");
    }
}

#[test]
fn byte_order_decides_which_half_a_narrow_load_gets() {
    let copy = "$r4 = COPY $r5";
    let reloaded = |offset| format!("STD $x5, 0, %stack.0\n$r4 = LWZ {offset}, %stack.0");
    for (triple, low, high) in [("powerpc64", 4, 0), ("powerpc64le", 0, 4)] {
        Case::new(triple, "greedy", &format!("{copy}\nBLR8 implicit $r4"))
            .allows(&[(copy, &reloaded(low))])
            .refuses(&[(copy, &reloaded(high))], "`BLR8` gets another value");
    }
    let narrowed = [("$x4 = LD", "$r4 = LWZ")];
    let load = |triple| Case::new(triple, "greedy", "$x4 = LD 0, $x5\nBLR8 implicit $r4");
    load("powerpc64le").allows(&narrowed);
    load("powerpc64").refuses(&narrowed, "`BLR8` gets another value");
    let doublewords = [("LXV 0,", "LXVD2X $zero8,")];
    let load = |triple| Case::new(triple, "greedy", "$v3 = LXV 0, $x5\nBLR8 implicit $v3");
    load("powerpc64").allows(&doublewords);
    load("powerpc64le").refuses(&doublewords, "`BLR8` gets another value");
}

#[test]
fn a_narrow_write_changes_the_rest_of_its_register() {
    for (triple, exit, write) in [
        ("aarch64", "RET_ReallyLR implicit $z1", "$q1 = ORRv16i8 $q1, $q1"),
        ("aarch64", "RET_ReallyLR implicit $z1", "$q2 = COPY $q1\n$q1 = COPY $q2"),
        ("x86_64", "RET64 $ymm1", "$xmm1 = VMOVAPSrr $xmm1"),
        ("riscv64", "PseudoRET implicit $f11_d", "$f11_f = FSGNJ_S $f11_f, $f11_f"),
    ] {
        let verdict =
            Case::new(triple, "greedy", exit).verdict(&[(exit, &format!("{write}\n{exit}"))]);
        assert!(verdict.finding().is_some(), "{write}");
    }
    Case::new("x86_64", "greedy", "RET64 $ymm1")
        .allows(&[("RET64", "$xmm1 = MOVAPSrr $xmm1\nRET64")]);
}

#[test]
fn a_predicated_instruction_may_leave_its_result_alone() {
    let (old, new) = ("$r0 = MOVi 4, 14, $noreg, $noreg\n", "$r0 = MOVi 9, 14, $noreg, $noreg");
    let compare = "CMPri $r1, 3, 14, $noreg, implicit-def $cpsr\n";
    let diamond = format!("Bcc %bb.2, 10, $cpsr\nbb.1:\n{new}\nbb.2:");
    let exit = "BX_RET 14, $noreg, implicit $r0";
    let predicated = |code| format!("$r0 = MOVi 9, {code}, $cpsr, $noreg, implicit $r0");
    Case::new("armv7", "if-converter", &format!("{old}{compare}{diamond}\n{exit}"))
        .allows(&[("Bcc %bb.2, 10, $cpsr", ""), (new, &predicated(11))])
        .refuses(
            &[("Bcc %bb.2, 10, $cpsr", ""), (new, &predicated(10))],
            "`BX_RET` gets another value",
        );
    Case::new("armv7", "machine-cp", &format!("{old}{compare}{}\n{exit}", predicated(11)))
        .refuses(&[(old, "")], "`BX_RET` gets another value");
}

#[test]
fn x86_updates_a_spill_slot_in_place() {
    let (own, slot) = ("$eax = XOR32rr $eax, $ecx", "%stack.0, 1, $noreg, 0, $noreg");
    let folded =
        |other| format!("MOV32mr {slot}, $eax\nXOR32mr {slot}, {other}\n$eax = MOV32rm {slot}");
    Case::new("x86_64", "greedy", &format!("{own}\nRET64 $eax"))
        .allows(&[(own, &folded("$ecx"))])
        .refuses(&[(own, &folded("$edx"))], "`XOR32mr` gets another value");
}

#[test]
fn an_allocator_may_know_lanes_of_an_assembled_register_to_be_dead() {
    let body = "%0:mqpr = COPY $q1\n%0.ssub_0 = VNEGS $s0, 14, $noreg\n$q0 = MVE_VABSs8 %0, 0, $noreg, $noreg, undef $q0\ntBX_RET 14, $noreg, implicit $q0";
    let reused = [("%0:mqpr", "$q2"), ("%0.ssub_0", "$s10 = COPY $s1\n$s8"), ("%0", "$q2")];
    Case::new("thumbv8.1m.main", "greedy", body).doubts(&reused, "opcode");
    Case::new("thumbv8.1m.main", "register-coalescer", body)
        .refuses(&reused, "`MVE_VABSs8` gets another value");
}

#[test]
fn a_predicated_return_keeps_what_it_would_pop() {
    let pop = "$sp = t2LDMIA_RET $sp, 14, $noreg, def $r5, def $pc";
    let case = Case::new(
        "thumbv7",
        "if-converter",
        &format!("t2Bcc %bb.2, 2, $cpsr\nbb.1:\n{pop}\nbb.2:\ntBX_RET 14, $noreg, implicit $r5"),
    );
    let predicated = |code| {
        format!(
            "successors: %bb.2\n$sp = t2LDMIA_RET $sp, {code}, $cpsr, def $r5, def $pc, implicit $r5"
        )
    };
    case.allows(&[("t2Bcc %bb.2, 2, $cpsr", ""), (pop, &predicated(3))])
        .refuses(&[("t2Bcc %bb.2, 2, $cpsr", ""), (pop, &predicated(2))], "`");
}

#[test]
fn if_conversion_may_know_that_higher_implies_higher_or_same() {
    let (branch, plain) = ("Bcc %bb.2, 3, $cpsr", "$r1 = MOVi 2, 14, $noreg, $noreg");
    let body = format!(
        "{branch}\nbb.1:\n$r0 = MOVi 1, 8, $cpsr, $noreg, implicit $r0\n{plain}\nbb.2:\nBX_RET 14, $noreg, implicit $r0, implicit $r1"
    );
    Case::new("armv7", "if-converter", &body).doubts(
        &[(branch, ""), (plain, "$r1 = MOVi 2, 2, $cpsr, $noreg, implicit $r1")],
        "rewrite",
    );
}

#[test]
fn an_indexed_move_reads_its_whole_tuple() {
    let body = "$sgpr11 = COPY $sgpr20
        $sgpr0 = S_MOVRELS_B32 $sgpr8, implicit $m0, implicit $sgpr8_sgpr9_sgpr10_sgpr11
        SI_RETURN implicit $sgpr0";
    Case::new("amdgcn", "greedy", body)
        .refuses(&[("$sgpr20", "$sgpr21")], "`S_MOVRELS_B32` gets another value");
}

#[test]
fn an_atomic_keeps_its_scope() {
    let body = r#"DS_WRITE_B32_gfx9 $vgpr0, $vgpr1, 0, 0, implicit $exec :: (store syncscope("workgroup") release (s32), addrspace 3)
        S_ENDPGM 0"#;
    let weaker = "`DS_WRITE_B32_gfx9` is no longer as atomic";
    Case::new("amdgcn", "branch-folder", body)
        .allows(&[("workgroup", "agent")])
        .refuses(&[("workgroup", "wavefront")], weaker)
        .refuses(&[("workgroup", "agent-one-as")], weaker);
}

#[test]
fn copy_propagation_may_simplify_a_branch_on_zero() {
    let body = "$x8 = ADDI $x0, 0
        BGEU $x8, $x10, %bb.2
        bb.1:
        BEQ $x11, $x12, %bb.2
        bb.3:
        SD $x10, $x11, 0
        bb.2:
        PseudoRET";
    Case::new("riscv64", "machine-cp", body)
        .says(&[("BGEU $x8, $x10", "BEQ $x10, $x0")], "cannot tell");
}

#[test]
fn aarch64_clears_the_rest_of_one_vector_of_a_pair() {
    let apart = "%1:fpr64 = LDRDui $x0, 0 :: (load (s64))
%2:fpr128 = SUBREG_TO_REG 0, %1, %subreg.dsub
undef %0.qsub1:qq = COPY %2";
    let body = format!(
        "{apart}\n%0.qsub0:qq = COPY $q1\n$q0 = TBLv16i8Two %0, $q2\nRET_ReallyLR implicit $q0"
    );
    let joined = |part| format!("undef %0.{part}:qq = LDRDui $x0, 0 :: (load (s64))");
    Case::new("aarch64", "register-coalescer", &body)
        .allows(&[(apart, &joined("dsub1"))])
        .refuses(&[(apart, &joined("dsub"))], "`TBLv16i8Two` gets");
}
