//! Naming boundaries, and stopping at all of them.

use std::collections::HashSet;

use mirkit::model::{Function, OperandKind, Position};

use super::{CHECKPOINT, Desk, OBJECT};
use crate::support::{Run, llvm};

const TARGETS: [&str; 5] = [
    "-mtriple=x86_64-linux-gnu",
    "-mtriple=aarch64-linux-gnu",
    "-mtriple=riscv64-linux-gnu -mattr=+v",
    "-mtriple=armv7-linux-gnueabihf",
    "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100",
];

#[test]
#[ignore = "needs LLVM 22"]
fn passes_are_listed_with_the_extension_points_among_them() {
    let desk = Desk::with("portable.ll");
    let pre_reg_alloc = [
        "dead-mi-elimination,1",
        "aarch64-mi-peephole-opt,0",
        "riscv-opt-w-instrs,0",
        "dead-mi-elimination,1",
        "reg-usage-propagation,0",
    ];
    for (target, anchor) in TARGETS.into_iter().zip(pre_reg_alloc) {
        let listing = desk.mirkit(&format!("passes in.ll -- -O2 {target}")).exits(0).stdout;
        assert!(
            listing.contains(&format!("\n{anchor}\n# extension point: pre-reg-alloc\n")),
            "{listing}"
        );
        assert!(
            listing.contains("\nmachinelicm,0\n# extension point: post-reg-alloc\n"),
            "{listing}"
        );
        assert!(!listing.contains("machinedomtree") && !listing.contains("codegenprepare"));
        let unoptimised = desk.mirkit(&format!("passes in.ll -- -O0 {target}")).exits(0).stdout;
        assert_eq!(
            [&listing, &unoptimised].map(|it| it.matches("# extension point").count()),
            [6, 6]
        );
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_pass_must_be_named_exactly() {
    let desk = Desk::with("program.ll");
    for (pass, words) in [
        ("machine-shceduler", "did you mean `machine-scheduler`?"),
        ("machine-cp", "name one of: machine-cp,0 machine-cp,1"),
        ("prologepilog,1", "only: prologepilog,0"),
        ("regallocfast", "this compile has no pass `regallocfast`"),
    ] {
        let message =
            desk.mirkit(&format!("stop --after {pass} in.ll -o {CHECKPOINT}")).exits(1).stderr;
        assert!(message.contains(words), "{message}");
        assert!(!desk.path(CHECKPOINT).exists());
    }
    desk.stop("--after pre-reg-alloc", OBJECT);
    assert!(desk.text(CHECKPOINT).contains("# mirkit stopped: after dead-mi-elimination,1\n"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_allocators_name_stands_for_all_of_its_rounds() {
    let desk = Desk::with("program.ll");
    for (side, round) in [("before", 0), ("after", 1)] {
        desk.stop(&format!("--{side} greedy"), OBJECT);
        let record = format!("# mirkit stopped: {side} greedy,{round}\n");
        assert!(desk.text(CHECKPOINT).contains(&record));
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_checkpoint_is_the_mir_that_llc_writes_and_reads() {
    let desk = Desk::with("portable.ll");
    for (side, pass) in
        [("after", "finalize-isel"), ("before", "register-coalescer"), ("before", "greedy,0")]
    {
        desk.stop(&format!("--{side} {pass}"), TARGETS[0]);
        let own = desk.uninterrupted(&format!("{} -stop-{side}={pass}", TARGETS[0]));
        let checkpoint = desk.text(CHECKPOINT);
        let mir = checkpoint.split_inclusive('\n').filter(|line| !line.starts_with('#'));
        assert_eq!(mir.collect::<String>(), String::from_utf8(own).unwrap());
        llvm("llc", 22)
            .args(["-run-pass=none", "-o", "-"])
            .arg(desk.path(CHECKPOINT))
            .run()
            .exits(0);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_edited_number_gives_the_object_of_edited_ir_on_every_target() {
    let (desk, edited) = (Desk::with("portable.ll"), Desk::with("portable.ll"));
    let portable = desk.text("in.ll");
    for (target, level) in TARGETS.into_iter().flat_map(|target| [(target, 0), (target, 2)]) {
        // AArch64's GlobalISel gives up on other address spaces.
        let space = if target.contains("amdgcn") { "addrspace(1)" } else { "" };
        desk.write("in.ll", portable.replace("addrspace(1)", space));
        edited.write("in.ll", desk.text("in.ll").replace("1445", "1446"));
        let flags = format!("-O{level} -filetype=obj {target}");
        let wanted = edited.uninterrupted(&flags);
        for pass in desk.passes(&flags).iter().step_by(37) {
            desk.stop(&format!("--after {pass}"), &flags);
            desk.edit(" 1445", " 1446");
            desk.resume("").exits(0);
            assert!(desk.output() == wanted, "{flags}: another object after {pass}");
        }
    }
}

/// Puts a marked instruction in each block, and splits off each block's closing branches.
fn mark_and_split(function: &mut Function) {
    for block in function.blocks().collect::<Vec<_>>() {
        let is_branch =
            |opcode: &str| ["JMP", "JCC", "RET"].iter().any(|it| opcode.starts_with(it));
        let Some(branch) =
            function.instructions_in(block).find(|&id| is_branch(&function[id].opcode))
        else {
            continue;
        };
        let marker = r#"INLINEASM &"nopl 0x4d4952(%rax)", 1"#.parse().unwrap();
        function.insert(Position::Before(branch), marker);
        // The edge to a landing pad must leave the block that has the call.
        if function.instructions_in(block).any(|id| function[id].opcode == "EH_LABEL") {
            continue;
        }
        let tail = function.split_block(branch);
        let (head, tail) = (function[block].header.number, function[tail].reference());
        for id in
            function.instructions().filter(|&id| function[id].opcode == "PHI").collect::<Vec<_>>()
        {
            for operand in &mut function[id].operands {
                if matches!(operand.kind, OperandKind::Block(from) if from.number == head) {
                    operand.kind = OperandKind::Block(tail);
                }
            }
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_inserted_instruction_and_a_split_block_work_at_every_boundary() {
    let desk = Desk::with("exceptions.ll");
    let passes = desk.passes(OBJECT);
    assert!(passes.len() > 70);
    let mut executed = HashSet::new();
    for pass in passes {
        desk.stop(&format!("--after {pass}"), OBJECT);
        let mut module = mirkit::parse(desk.text(CHECKPOINT)).module;
        module.functions_mut().for_each(mark_and_split);
        desk.write(CHECKPOINT, module.to_string());
        desk.resume("").exits(0);
        assert!(desk.output().windows(3).any(|bytes| bytes == b"RIM"), "no marker after {pass}");
        if executed.insert(desk.output()) {
            assert_eq!(desk.execute().stdout, "caught 4205\n", "after {pass}");
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_compare_survives_being_parted_from_its_branch() {
    let desk = Desk::with("compares.ll");
    desk.stop("--before peephole-opt", OBJECT);
    let mut module = mirkit::parse(desk.text(CHECKPOINT)).module;
    let main = module.function_mut("main").unwrap();
    main.split_block(main.instructions().filter(|&id| main[id].opcode == "JCC_1").last().unwrap());
    desk.write(CHECKPOINT, module.to_string());
    desk.resume("").exits(0);
    desk.execute().exits(22);
}
