//! Editing a function so that llc's parser and verifier still accept it.

use rustc_hash::FxHashSet;

use crate::model::{
    BlockId, BlockRef, Declaration, Function, InstId, Instruction, Module, Position, Register,
    RegisterFlag, RegisterOperand, Successor,
};
use crate::target::successors;
use crate::target::tables::{OpcodeFlag, Tables};
use crate::transform::edit::{list_successors, restore_declarations};
use crate::transform::simplify;

/// What is known of the input, and holds for every candidate.
pub(super) struct Context<'a> {
    pub tables: Tables<'a>,
    /// The input had the key `isSSA`, which older releases refuse.
    pub llc_reads_is_ssa: bool,
}

impl<'a> Context<'a> {
    pub(super) fn new(input: &Module, tables: Tables<'a>) -> Self {
        let has_key = |function: &Function| function.properties().get("isSSA").is_some();
        Self { tables, llc_reads_is_ssa: input.functions().any(has_key) }
    }
}

/// Runs `edit` with every block's successors listed, and mends what any edit of a body can break.
pub(super) fn edit_body(
    function: &mut Function,
    context: &Context,
    edit: impl FnOnce(&mut Function),
) {
    let (declarations, was_ssa) = (function.declarations(), function.is_ssa());
    let unlisted: Vec<_> =
        function.blocks().filter(|&it| function[it].successors.is_none()).collect();
    list_successors(function, context.tables);
    function.keeping_call_sites(edit);
    restore_declarations(function, &declarations);
    // Such a list was made from a guess, perhaps an uncertain one, that llc can make again.
    for block in unlisted {
        let guess = successors::guess(function, block, context.tables).edges;
        if guess.iter().map(|edge| edge.block).eq(edges(function, block)) {
            function[block].successors = None;
        }
    }
    simplify::remove_guessed_successors(function, context.tables);
    tidy_blank_lines(function);
    // Passes behave otherwise on a function that llc takes to be in SSA form.
    if context.llc_reads_is_ssa && !was_ssa && function.is_ssa() {
        function.set_property("isSSA", false);
    }
}

/// Leaves only the blank lines that part one block from the next.
fn tidy_blank_lines(function: &mut Function) {
    for block in function.blocks().collect::<Vec<_>>() {
        let (mut left, is_last) =
            (function.lines_in(block).count(), function.next_block(block).is_none());
        function.retain_layout(block, |line| {
            left -= 1;
            !line.is_blank() || left == 0 && !is_last
        });
    }
}

/// The numbers of a block's listed successors.
pub(super) fn edges(function: &Function, block: BlockId) -> Vec<u32> {
    function[block].successors.iter().flatten().map(|edge| edge.block.number).collect()
}

pub(super) fn successor(number: u32) -> Successor {
    Successor::new(BlockRef::new(number))
}

pub(super) fn is_branch(instruction: &Instruction) -> bool {
    !instruction.is_phi() && instruction.operands.iter().any(|it| it.as_block().is_some())
}

pub(super) fn is_terminator(instruction: &Instruction, tables: Tables<'_>) -> bool {
    let opcode = tables.opcode(&instruction.opcode);
    is_branch(instruction) || opcode.is_some_and(|opcode| opcode.is(OpcodeFlag::Terminator))
}

/// What stands in for the value of an instruction that is removed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Substitute {
    /// An `IMPLICIT_DEF`, for the passes that expect every register to have a def.
    ImplicitDef,
    /// An `undef` flag on each use, which saves a line. A generic register cannot have one.
    Undef,
}

/// Removes instructions, and leaves no read of a register that nothing writes.
pub(super) fn remove_instructions(
    function: &mut Function,
    doomed: &FxHashSet<InstId>,
    substitute: Substitute,
    tables: Tables<'_>,
) {
    let declarations = function.declarations();
    let kept: Vec<_> = function.instructions().filter(|id| !doomed.contains(id)).collect();
    let operands = kept.iter().flat_map(|&id| function[id].registers());
    let read: FxHashSet<_> = operands.filter(|it| reads(it)).map(|it| it.register).collect();
    let mut undefined = FxHashSet::default();
    for block in function.blocks().collect::<Vec<_>>() {
        mark_lost_physical_registers(function, block, [], doomed, tables);
        let mut stand_ins = Vec::new();
        for id in function.instructions_in(block).filter(|id| doomed.contains(id)) {
            for def in
                function[id].registers().filter(|it| it.is_def() && read.contains(&it.register))
            {
                let Some(Declaration { class, ty }) = declarations.get(def.register) else {
                    continue;
                };
                if substitute == Substitute::Undef && ty.is_none() {
                    undefined.insert(def.register);
                } else {
                    let opcode = if ty.is_some() { "G_IMPLICIT_DEF" } else { "IMPLICIT_DEF" };
                    let mut def = RegisterOperand::def(def.register);
                    def.class = class;
                    def.set_ty(ty);
                    stand_ins.push((id, Instruction::new(opcode).operand(def)));
                }
            }
        }
        let after_phis = function.instructions_in(block).find(|&id| !function[id].is_phi());
        let terminator =
            function.instructions_in(block).find(|&id| is_terminator(&function[id], tables));
        for (id, stand_in) in stand_ins {
            let before = match &function[id] {
                phi if phi.is_phi() => after_phis,
                last if is_terminator(last, tables) => terminator,
                _ => Some(id),
            };
            function.insert(before.map_or(Position::End(block), Position::Before), stand_in);
        }
    }
    doomed.iter().for_each(|&id| function.remove(id));
    for id in kept {
        mark_undef(&mut function[id], |register| undefined.contains(&register));
    }
}

/// A write of a sub-register reads the rest.
fn reads(operand: &RegisterOperand) -> bool {
    !operand.flags.contains(RegisterFlag::Undef)
        && (!operand.is_def() || operand.sub_register.is_some())
}

fn mark_undef(instruction: &mut Instruction, is_undefined: impl Fn(Register) -> bool) {
    if !instruction.is_debug() {
        for operand in
            instruction.registers_mut().filter(|it| reads(it) && is_undefined(it.register))
        {
            operand.flags.insert(RegisterFlag::Undef);
            operand.flags.remove(RegisterFlag::Killed);
        }
    }
}

/// Marks the reads of physical registers whose values came from `live_ins` or a doomed instruction.
pub(super) fn mark_lost_physical_registers(
    function: &mut Function,
    block: BlockId,
    live_ins: impl IntoIterator<Item = Register>,
    doomed: &FxHashSet<InstId>,
    tables: Tables<'_>,
) {
    if !function.has_property("tracksRegLiveness") {
        return;
    }
    let parts = |register| match register {
        Register::Physical(name) => tables.register_parts(&name).chain([name.as_str()]).collect(),
        _ => Vec::new(),
    };
    let mut lost: FxHashSet<_> = live_ins.into_iter().flat_map(parts).collect();
    for id in function.instructions_in(block).collect::<Vec<_>>() {
        let written: Vec<_> = function[id].defs().flat_map(parts).collect();
        if doomed.contains(&id) {
            lost.extend(written);
        } else if !lost.is_empty() {
            mark_undef(&mut function[id], |it| parts(it).iter().any(|part| lost.contains(part)));
            written.iter().for_each(|part| _ = lost.remove(part));
        }
    }
}
