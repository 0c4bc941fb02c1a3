//! Why code may read a register that nothing defines. llc must be told, or it refuses the function.

use rustc_hash::FxHashSet;

use crate::model::{
    Function, Instruction, InstructionFlag, Register, RegisterFlag, RegisterOperand,
};
use crate::target::machine::{Holds, Machine};
use crate::target::tables::OpcodeFlag;

/// Whether a prologue saves a register that is not live, that may be reserved, and that the block
/// then sets although the allocator has not handed it out.
pub(super) fn has_frame_pointer(function: &Function, machine: &Machine<'_>) -> bool {
    function.blocks().any(|block| {
        let instructions = function.instructions_in(block).map(|id| &function[id]);
        let prologue =
            instructions.clone().filter(|it| it.flags.contains(InstructionFlag::FrameSetup));
        prologue.flat_map(Instruction::uses).any(|register| {
            let Register::Physical(name) = register else { return false };
            let sets = |it: &RegisterOperand| {
                it.register == register
                    && it.is_def()
                    && !it.flags.contains(RegisterFlag::Renamable)
            };
            machine.register(&name).is_some_and(|it| machine.is_reserved(it) == Holds::Maybe)
                && function[block].live_ins.iter().all(|it| it.register != name)
                && instructions.clone().flat_map(Instruction::registers).any(sets)
        })
    })
}

/// Whether allocated code reads a callee-saved register that is never live-in, and that only calls
/// write. Once the frame is laid out, such a register holds the caller's value throughout.
pub(super) fn reads_unsaved_register(function: &Function, machine: &Machine<'_>) -> bool {
    let instructions = || function.instructions().map(|id| &function[id]);
    let is_call =
        |it: &Instruction| machine.opcode(&it.opcode).is_some_and(|it| it.is(OpcodeFlag::Call));
    let physical = |register| {
        if let Register::Physical(name) = register { machine.register(&name) } else { None }
    };
    let live_ins = function
        .blocks()
        .flat_map(|id| &function[id].live_ins)
        .map(|it| Register::Physical(it.register));
    let written = instructions().filter(|it| !is_call(it)).flat_map(Instruction::defs);
    let defined: FxHashSet<_> = live_ins.chain(written).filter_map(physical).collect();
    let operands = instructions().filter(|it| !it.is_debug()).flat_map(Instruction::registers);
    let reads = operands.filter(|it| !it.is_def() && !it.flags.contains(RegisterFlag::Undef));
    let read: FxHashSet<_> = reads.filter_map(|it| physical(it.register)).collect();
    function.has_property("noVRegs")
        && read.into_iter().any(|register| {
            machine.is_callee_saved(register) != Holds::Never
                && machine.is_reserved(register) != Holds::Always
                && !defined.iter().any(|&it| machine.overlap(it, register))
        })
}
