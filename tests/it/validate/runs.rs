//! The search on real values: rewrites that it must clear, faults that it must catch, and its inputs.

use mirkit::execute::{Ending, Meanings, Runner};
use mirkit::model::Module;
use mirkit::target::machine::Machine;
use mirkit::target::tables::TableSet;
use mirkit::verify::validate::{Side, Validator, Verdict};

/// A function of AArch64 with this `header` in the IR, these `keys` and this `body`.
fn module(header: &str, keys: &str, body: &str) -> Module {
    let body = String::from_iter(body.lines().map(|it| format!("    {}\n", it.trim())))
        .replace("    bb.", "  bb.");
    let ir = format!(
        "target triple = \"aarch64-linux\"\n  declare void @g(ptr)\n  define {header} {{ unreachable }}"
    );
    let text = format!(
        "--- |\n  {ir}\n...\n---\nname: f\n{keys}\nbody: |\n  bb.0:\n    liveins: $x0, $x1\n{body}"
    );
    mirkit::parse(text).into_result().unwrap()
}

fn plain(body: &str) -> Module {
    module("i64 @f(i64 %a, i64 %b)", "", &format!("{body}\nRET_ReallyLR implicit $x0"))
}

fn i386(keys: &str, body: &str) -> Module {
    let body = String::from_iter(body.lines().map(|it| format!("    {}\n", it.trim())));
    let text = format!("# RUN: llc -mtriple=i386-linux\nname: f\n{keys}\nbody: |\n  bb.0:\n{body}");
    mirkit::parse(text).into_result().unwrap()
}

fn judge(before: &Module, after: &Module) -> Verdict {
    let tables = TableSet::built_in();
    let machine = Machine::of(before, &tables).unwrap();
    let [old, new] = [before, after].map(|it| it.function("f").unwrap());
    let validator = Validator::new(&machine).with_ir(before.ir()).with_budget(100_000);
    validator.validate(old, new, Some("peephole-opt")).unwrap()
}

#[track_caller]
fn assert_cleared(before: &Module, after: &Module) {
    let verdict = judge(before, after);
    assert!(matches!(verdict, Verdict::NoDifference(_)), "{verdict}");
}

#[track_caller]
fn assert_caught(before: &Module, after: &Module, words: &str) {
    let verdict = judge(before, after);
    assert!(matches!(&verdict, Verdict::Different(it) if it.message.contains(words)), "{verdict}");
}

const TIMES_17: &str = "%0:_(s64) = COPY $x0
    %1:_(s64) = G_CONSTANT i64 17
    %2:_(s64) = G_MUL %0, %1
    $x0 = COPY %2";

#[test]
fn algebra_is_cleared_and_a_wrong_shift_is_not() {
    assert_cleared(&plain(TIMES_17), &plain("$x0 = ADDXrs $x0, $x0, 4"));
    let wrong = plain("$x0 = ADDXrs $x0, $x0, 5");
    assert_caught(&plain(TIMES_17), &wrong, "$x0 = 0x11, and the second returns with $x0 = 0x21");
}

#[test]
fn a_fault_behind_one_value_in_billions_is_found_and_its_input_repeats_it() {
    let guarded = |result| {
        plain(&format!(
            "%0:gpr64 = MOVi64imm 81985529216486895
            %4:gpr64 = MOVi64imm 3
            %1:gpr64 = MADDXrrr $x0, %4, $xzr
            %2:gpr64 = SUBSXrr %1, %0, implicit-def $nzcv
            %3:gpr64 = MOVi64imm {result}
            $x0 = CSELXr %3, $xzr, 0, implicit $nzcv"
        ))
    };
    let versions = [guarded(5), guarded(6)];
    let Verdict::Different(finding) = judge(&versions[0], &versions[1]) else {
        panic!("it was missed")
    };
    let (tables, meanings) = (TableSet::built_in(), Meanings::built_in());
    for (module, side, result) in [(&versions[0], Side::Before, 5), (&versions[1], Side::After, 6)]
    {
        let input = finding.witness().unwrap().input(side).to_string().parse().unwrap();
        let machine = Machine::of(module, &tables).unwrap();
        let outcome = Runner::new(module, &machine, &meanings)
            .unwrap()
            .run(module.function("f").unwrap(), &input);
        let Ending::Returned(results) = outcome.unwrap().ending else { panic!("it has stopped") };
        assert_eq!(results[0].value.to_u128(), Some(result));
    }
}

#[test]
fn what_the_ir_promises_of_an_argument_may_be_relied_on() {
    let version = |header, body| module(header, "", &format!("{body}\nRET_ReallyLR implicit $x0"));
    let (masked, promising) = ("$x0 = UBFMXri $x0, 0, 7", "i64 @f(i64 range(i64 0, 200) %a)");
    assert_cleared(&version(promising, masked), &version(promising, ""));
    assert_caught(&version("i64 @f(i64 %a)", masked), &version("i64 @f(i64 %a)", ""), "returns");
}

#[test]
fn a_mismatch_under_fast_math_is_no_alarm() {
    let version = |attribute: &str, body: &str| {
        let body = format!("liveins: $d0\n{body}\nRET_ReallyLR implicit $d0");
        module(&format!("double @f(double %a) {attribute}"), "", &body)
    };
    let (sum, loose) =
        ("$d1 = FMOVD0\n$d0 = FADDDrr $d0, $d1", r#""no-signed-zeros-fp-math"="true""#);
    assert_caught(&version("", sum), &version("", ""), "$d0 = 0x8000000000000000");
    assert!(matches!(judge(&version(loose, sum), &version(loose, "")), Verdict::CannotTell(_)));
}

#[test]
fn subreg_to_reg_does_not_make_zeros() {
    let extended = |narrow| {
        plain(&format!(
            "%0:gpr64 = COPY $x0
            %1:gpr32 = COPY %0.sub_32
            %2:gpr32 = {narrow}
            %3:gpr64 = SUBREG_TO_REG 0, %2, %subreg.sub_32
            $x0 = COPY %3"
        ))
    };
    assert_caught(&extended("ORRWrs $wzr, %1, 0"), &extended("COPY %1"), "returns");
}

/// Stores its argument in a stack object, passes that to a call, and returns what is there then.
fn with_frame(prologue: &str, offset: u32, epilogue: &str) -> [Module; 2] {
    let (header, call) = (
        "i64 @f(i64 %a)",
        "BL @g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp, implicit $x0",
    );
    let before = format!(
        "STRXui $x0, %stack.0, 0\n$x0 = ADDXri %stack.0, 0, 0\n{call}\n$x0 = LDRXui %stack.0, 0\nRET_ReallyLR implicit $x0"
    );
    let after = format!(
        "{prologue}\nSTRXui $x0, $sp, 1\n$x0 = ADDXri $sp, 8, 0\n{call}\n$x0 = LDRXui $sp, {offset}\n{epilogue}\nRET_ReallyLR implicit $x0"
    );
    [
        module(header, "stack:\n  - { id: 0, size: 8, alignment: 8 }", &before),
        module(
            header,
            "frameInfo: { stackSize: 16 }\nstack:\n  - { id: 0, offset: -8, size: 8 }",
            &after,
        ),
    ]
}

#[test]
fn a_frame_must_hold_its_objects_and_be_taken_down() {
    let (push, pop) = ("$sp = STRXpre $lr, $sp, -16", "$sp, $lr = LDRXpost $sp, 16");
    let [before, after] = with_frame(push, 1, pop);
    assert_cleared(&before, &after);
    for (offset, epilogue, words) in [
        (0, pop, "returns with $x0"),
        (1, "$lr = LDRXui $sp, 0", "$sp changed"),
        (1, "$sp = ADDXri $sp, 16, 0", "no code"),
        (1, "$x19 = MOVZXi 1, 0\n$sp, $lr = LDRXpost $sp, 16", "$x19 changed"),
    ] {
        let [before, after] = with_frame(push, offset, epilogue);
        assert_caught(&before, &after, words);
    }
}

#[test]
fn numbers_that_add_up_to_a_stack_address_are_no_alarm() {
    // With an offset, the first sum misses every object.
    for offset in [0, 256] {
        let version = |keys, address: &str| {
            let body = format!(
                "{address}
                $x3 = ADDXrr $x0, $x1
                $x3 = ADDXri $x3, {offset}, 0
                $xzr = SUBSXrr $x3, $x2, implicit-def $nzcv
                $x0 = CSINCXr $xzr, $xzr, 1, implicit $nzcv
                RET_ReallyLR implicit $x0"
            );
            module("i64 @f(i64 %a, i64 %b)", keys, &body)
        };
        let before = version("stack:\n  - { id: 0, size: 8 }", "$x2 = ADDXri %stack.0, 0, 0");
        let after = version(
            "frameInfo: { stackSize: 48 }\nstack:\n  - { id: 0, offset: -40, size: 8 }",
            "$x2 = SUBXri $sp, 40, 0",
        );
        let verdict = judge(&before, &after);
        assert!(!matches!(verdict, Verdict::Different(_)), "{offset}: {verdict}");
    }
}

#[test]
fn one_byte_of_a_stored_stack_address_is_no_alarm() {
    let version = |size: u32| {
        let keys = format!("stack:\n  - {{ id: 0, size: {size} }}\n  - {{ id: 1, size: 8 }}");
        let body = "$x2 = ADDXri %stack.1, 0, 0
            STRXui $x2, $x0, 0
            $w0 = LDRBBui $x0, 0
            RET_ReallyLR implicit $w0";
        module("i8 @f(ptr %a, i64 %b)", &keys, body)
    };
    let verdict = judge(&version(8), &version(64));
    assert!(!matches!(verdict, Verdict::Different(_)), "{verdict}");
}

#[test]
fn with_32_bits_no_number_passes_for_a_stack_address() {
    let returning = |number: u32| i386("", &format!("$eax = MOV32ri {number}\nRET32 $eax"));
    for number in (1..128).map(|it| (it << 24) - 1).chain([0x7fff_ffff, 0x7ff0_0000]) {
        assert_caught(&returning(number), &returning(number - 1), "returns with $eax");
    }
}

#[test]
fn with_32_bits_no_callee_returns_the_address_of_a_local() {
    let version = |size: u32| {
        let keys = format!("stack:\n  - {{ id: 0, size: {size} }}\n  - {{ id: 1, size: 4 }}");
        let body = "CALLpcrel32 &g, csr_32, implicit $esp, implicit-def $eax
            $ecx = LEA32r %stack.1, 1, $noreg, 0, $noreg
            CMP32rr $eax, $ecx, implicit-def $eflags
            $al = SETCCr 4, implicit $eflags
            RET32 $al";
        i386(&keys, body)
    };
    assert_cleared(&version(4), &version(64));
}

#[test]
fn a_popped_value_under_the_padding_of_a_call_is_no_argument() {
    let version = |constant: &str| {
        let body = format!(
            "{constant}
            $esp = frame-setup SUB32ri $esp, 8, implicit-def dead $eflags
            PUSH32r $eax, implicit-def $esp, implicit $esp
            CALLpcrel32 &g, csr_32, implicit $esp
            $esp = ADD32ri $esp, 12, implicit-def dead $eflags
            RET32"
        );
        i386("frameInfo: { stackSize: 12, maxCallFrameSize: 12 }", &body)
    };
    let through_the_stack = version(
        "PUSH32i 5, implicit-def $esp, implicit $esp
        $eax = POP32r implicit-def $esp, implicit $esp",
    );
    assert_cleared(&through_the_stack, &version("$eax = MOV32ri 5"));
    assert_caught(&through_the_stack, &version("$eax = MOV32ri 6"), "offset 0");
}

#[test]
fn an_alloca_of_a_wild_size_is_no_input() {
    let version = |keys: &str, body: &str| {
        let keys = format!("{keys}\nstack:\n  - {{ id: 0, type: variable-sized }}");
        let call = "BL @g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp, implicit $x0";
        let allocate = format!(
            "$x0 = UBFMXri $x0, 60, 59\n$sp = SUBXrx64 $sp, $x0, 24\n$x0 = ADDXri $sp, 0, 0\n{call}"
        );
        module(
            "void @f(i64 %a)",
            &keys,
            &format!("{}\nRET_ReallyLR", body.replace("ALLOCATE", &allocate)),
        )
    };
    let before = version("", "%0:gpr64 = COPY $x1\nALLOCATE");
    let framed = "$sp = STPXpre $fp, $lr, $sp, -2\n$fp = ADDXri $sp, 0, 0\nALLOCATE
        $sp = ADDXri $fp, 0, 0\n$sp, $fp, $lr = LDPXpost $sp, 2";
    assert_cleared(&before, &version("frameInfo: { stackSize: 16 }", framed));
}

#[test]
fn two_pointers_may_alias_unless_the_ir_says_otherwise() {
    let stores = "STRXui $xzr, $x0, 0\nSTRXui $x1, $x1, 0";
    let version =
        |header, last| module(header, "", &format!("{stores}\n{last}\nRET_ReallyLR implicit $x0"));
    let versions =
        |header| [version(header, "$x0 = LDRXui $x0, 0"), version(header, "$x0 = MOVZXi 0, 0")];
    let [before, after] = versions("i64 @f(ptr %a, ptr %b)");
    assert_caught(&before, &after, "returns");
    let [before, after] = versions("i64 @f(ptr noalias %a, ptr %b)");
    assert!(!matches!(judge(&before, &after), Verdict::Different(_)));
}

#[test]
fn a_fused_product_of_halves_may_not_be_rounded_twice() {
    let version = |body| {
        let body = format!("liveins: $h0, $h1, $h2\n{body}\nRET_ReallyLR implicit $h0");
        module("half @f(half %a, half %b, half %c)", "", &body)
    };
    let widened = "$s0 = FCVTSHr $h0\n$s1 = FCVTSHr $h1\n$s2 = FCVTSHr $h2
        $s0 = FMADDSrrr $s0, $s1, $s2\n$h0 = FCVTHSr $s0";
    let fused = "$h0 = FMADDHrrr $h0, $h1, $h2";
    assert_caught(&version(fused), &version(widened), "returns");

    let from_memory = |body| {
        let loads = "$h0 = LDRHui $x0, 0\n$h1 = LDRHui $x0, 4\n$h2 = LDRHui $x1, 0";
        module(
            "half @f(ptr %a, ptr %b)",
            "",
            &format!("{loads}\n{body}\nRET_ReallyLR implicit $h0"),
        )
    };
    assert_caught(&from_memory(fused), &from_memory(widened), "returns");
}

#[test]
fn of_many_stages_the_first_wrong_one_is_guilty() {
    let bodies = [
        TIMES_17,
        "$x0 = ADDXrs $x0, $x0, 4",
        "$x0 = ADDXrs $x0, $x0, 3",
        "$x1 = UBFMXri $x0, 61, 60\n$x0 = ADDXrr $x0, $x1",
    ];
    let (modules, tables) = (bodies.map(plain), TableSet::built_in());
    let machine = Machine::of(&modules[0], &tables).unwrap();
    let verdicts = Validator::new(&machine)
        .validate_stages(&modules.each_ref().map(|it| it.function("f").unwrap()));
    use Verdict::{Different, NoDifference};
    assert!(
        matches!(verdicts[..], [Some(NoDifference(_)), Some(Different(_)), Some(NoDifference(_))]),
        "{verdicts:?}"
    );
}

#[test]
fn a_global_is_one_object_however_its_address_is_made() {
    let version = |operation| {
        let ir = "i64 @f(i64 %a, i64 %b) { unreachable }\n  @n = global i64 0\n  define void @h()";
        let (page, offset) =
            ("target-flags(aarch64-page) @n", "target-flags(aarch64-pageoff, aarch64-nc) @n");
        let body = format!(
            "$x8 = ADRP {page}
            $x9 = LDRXui $x8, {offset}
            $x10 = MOVaddr {page}, {offset}
            STRXui $x0, $x10, 0
            $x0 = {operation} $x9, $x1
            RET_ReallyLR implicit $x0"
        );
        module(ir, "", &body)
    };
    assert_caught(&version("SUBXrr"), &version("ADDXrr"), "returns with $x0");
}

#[test]
fn a_bound_that_is_off_by_one_is_found() {
    let below = |bound| {
        plain(&format!(
            "$x0 = ADDXri $x0, 777, 0\n$xzr = SUBSXri $x0, {bound}, 0, implicit-def $nzcv\n$x0 = CSINCXr $xzr, $xzr, 5, implicit $nzcv"
        ))
    };
    assert_caught(&below(2901), &below(2902), "returns with $x0");
}

#[test]
fn a_meaning_of_the_users_own_decides_the_verdict() {
    let (before, after) = (plain("$x0 = ADDXrr $x0, $x0"), plain("$x0 = PACGA $x0, $x0"));
    let tables = TableSet::built_in();
    let machine = Machine::of(&before, &tables).unwrap();
    let [old, new] = [&before, &after].map(|it| it.function("f").unwrap());
    let as_a_shift_by = |amount: u32| {
        let mut meanings = Meanings::built_in();
        meanings.define("PACGA", move |inst| {
            inst.write(0, inst.read(1) << amount);
            Some(())
        });
        Validator::new(&machine).with_meanings(&meanings).validate(old, new, None).unwrap()
    };
    assert!(matches!(as_a_shift_by(1), Verdict::NoDifference(_)));
    assert!(matches!(as_a_shift_by(2), Verdict::Different(_)));
}

#[test]
fn poison_with_the_right_bits_is_not_cleared() {
    let shifted = |amount: u32| {
        plain(&format!(
            "%0:_(s64) = COPY $x0
            %1:_(s64) = G_CONSTANT i64 {amount}
            %2:_(s64) = G_ASHR %0, %1
            $x0 = COPY %2"
        ))
    };
    let verdict = judge(&shifted(63), &shifted(255));
    assert!(
        matches!(&verdict, Verdict::CannotTell(it) if it.reason.code() == "poison"),
        "{verdict}"
    );
}

#[test]
fn the_input_has_the_memory_that_a_wider_store_destroys() {
    let verdict = judge(&plain("STRWui $wzr, $x1, 0"), &plain("STRXui $xzr, $x1, 0"));
    let Verdict::Different(finding) = &verdict else { panic!("{verdict}") };
    let input = finding.witness().unwrap().input(Side::After).to_string();
    assert!(input.contains("i32@"), "{input}");
}

#[test]
fn a_callee_must_find_the_frame_sound() {
    let call = "BL @g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp, implicit $x0";
    let objects =
        "stack:\n  - { id: 0, size: 16, alignment: 8 }\n  - { id: 1, size: 16, alignment: 16 }";
    let before = module(
        "void @f()",
        objects,
        &format!(
            "$x0 = ADDXri %stack.0, 0, 0\n{call}\n$x0 = ADDXri %stack.1, 0, 0\n{call}\nRET_ReallyLR"
        ),
    );
    let version = |size: u32, [one, other]: [u32; 2], epilogue: &str| {
        let keys = format!(
            "frameInfo: {{ stackSize: {size} }}\nmachineFunctionInfo: {{ hasRedZone: false }}\nstack:
  - {{ id: 0, offset: -{one}, size: 16 }}\n  - {{ id: 1, offset: -{other}, size: 16 }}"
        );
        let pass =
            |offset| format!("$x0 = ADDXri $sp, {size}, 0\n$x0 = SUBXri $x0, {offset}, 0\n{call}");
        let [one, other] = [one, other].map(pass);
        let body =
            format!("$sp = STRXpre $lr, $sp, -{size}\n{one}\n{other}\n{epilogue}\nRET_ReallyLR");
        module("void @f()", &keys, &body)
    };
    let pop = |size| format!("$sp, $lr = LDRXpost $sp, {size}");
    assert_cleared(&before, &version(64, [16, 32], &pop(64)));
    for (after, words) in [
        (version(56, [16, 32], &pop(56)), "a stack pointer that is not aligned"),
        (version(64, [16, 40], &pop(64)), "a stack object that is not aligned"),
        (version(64, [80, 32], &pop(64)), "below the stack pointer"),
        (version(64, [24, 32], &pop(64)), "two live stack objects in one place"),
        (version(64, [16, 32], "$sp = ADDXri $sp, 64, 0\n$lr = LDURXi $sp, -64"), "no code"),
    ] {
        assert_caught(&before, &after, words);
    }
}

#[test]
fn an_atomic_access_must_keep_the_order_of_its_opcode() {
    let load = |opcode: &str| plain(&format!("$x0 = {opcode} :: (load seq_cst (s64))"));
    assert_caught(&load("LDARX $x1"), &load("LDRXui $x1, 0"), "an atomic access");
    assert_caught(&load("LDARX $x1"), &load("LDAPRX $x1"), "an atomic access");

    let memory = ":: (load store acq_rel (s64))";
    let update =
        |code: &str| plain(&format!("%0:_(p0) = COPY $x1\n%1:_(s64) = COPY $x0\n{code} {memory}"));
    let generic = update("%2:_(s64) = G_ATOMICRMW_ADD %0, %1");
    assert_cleared(&generic, &update("$x2 = LDADDALX $x0, $x1"));
    for weaker in ["$x2 = LDADDAX $x0, $x1", "$x2 = LDADDLX $x0, $x1", "$xzr = LDADDALX $x0, $x1"] {
        assert_caught(&generic, &update(weaker), "an atomic access");
    }
    let unlocked = format!("$x2 = LDARX $x1 {memory}\n$x2 = ADDXrr $x2, $x0\nSTLRX $x2, $x1");
    assert_caught(&generic, &update(&unlocked), "an atomic access");
}

#[test]
fn a_fence_must_stay_and_be_strong_enough() {
    let [release, local] = ["G_FENCE 5, 1", "G_FENCE 5, 0"].map(plain);
    assert_cleared(&release, &plain("DMB 11"));
    assert_cleared(&local, &plain(""));
    for weaker in ["", "DMB 9", "DMB 10", "DMB 7"] {
        assert_caught(&release, &plain(weaker), "has a fence");
    }
}

#[test]
fn volatile_accesses_keep_their_number_and_plain_ones_their_side_of_a_barrier() {
    let read = "$x2 = LDRXui $x1, 0 :: (volatile load (s64))\n";
    let twice = format!("{read}$x3 = LDRXui $x0, 0 :: (volatile load (s64))\n{read}");
    let once = format!("{read}$x3 = LDRXui $x0, 0 :: (volatile load (s64))\n");
    assert_caught(&plain(&twice), &plain(&once), "a volatile access");

    let (data, flag) =
        ("STRXui $x0, $x1, 1 :: (store (s64))", "STLRX $x0, $x1 :: (store release (s64))");
    let verdict = judge(&plain(&format!("{data}\n{flag}")), &plain(&format!("{flag}\n{data}")));
    assert!(
        matches!(&verdict, Verdict::CannotTell(it) if it.reason.code() == "ordering"),
        "{verdict}"
    );
}

#[test]
fn a_change_that_no_run_reaches_is_not_cleared() {
    let version = |number: u32| {
        plain(&format!(
            "successors: %bb.1, %bb.2
            $x2 = ORRXri $x0, 4096
            CBNZX $x2, %bb.2
            bb.1:
            $x0 = MOVZXi {number}, 0
            bb.2:
            CBNZX $x1, %bb.4
            bb.3:
            $x0 = ADDXri $x0, 1, 0
            bb.4:"
        ))
    };
    let verdict = judge(&version(1), &version(2));
    assert!(
        matches!(&verdict, Verdict::CannotTell(it) if it.reason.code() == "coverage"),
        "{verdict}"
    );
}
