//! Removing instructions, and parts of them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::app::reduce::picker::Picker;
use crate::app::reduce::repair::{self, Context, Substitute};
use crate::model::{
    Flags, Function, InstId, IrName, Operand, OperandKind, Register, RegisterFlag, Symbol,
};
use crate::target::tables::OpcodeFlag;

/// Offers each instruction that does not shape the control flow.
pub(super) fn remove(
    function: &mut Function,
    context: &Context,
    picker: &mut Picker,
    substitute: Substitute,
) {
    let mut doomed = FxHashSet::default();
    // The verifier wants the two ends of a call frame to stay or go together.
    let mut open_frame_is_doomed = None;
    for id in function.instructions() {
        let instruction = &function[id];
        let is_stand_in = instruction.opcode.ends_with("IMPLICIT_DEF");
        let is_doomed = if substitute == Substitute::Undef {
            is_stand_in && picker.pick()
        } else if ["ADJCALLSTACK", "CALLSEQ_"].iter().any(|it| instruction.opcode.contains(it)) {
            open_frame_is_doomed
                .take()
                .unwrap_or_else(|| *open_frame_is_doomed.insert(picker.pick()))
        } else {
            !repair::is_branch(instruction) && picker.pick()
        };
        doomed.extend(is_doomed.then_some(id));
    }
    if !doomed.is_empty() {
        repair::edit_body(function, context, |function| {
            repair::remove_instructions(function, &doomed, substitute, context.tables);
        });
    }
}

/// Offers each copy between virtual registers. Its readers then read its source.
pub(super) fn bypass_copies(function: &mut Function, context: &Context, picker: &mut Picker) {
    let usage = function.register_usage();
    let (mut doomed, mut sources) = (Vec::new(), FxHashMap::<Register, Register>::default());
    for id in function.instructions().filter(|&id| function[id].opcode == "COPY") {
        if let [to, from] = function[id].registers().collect::<Vec<_>>()[..]
            && [to, from].iter().all(|it| it.sub_register.is_none() && it.register.is_virtual())
            && [to, from].iter().all(|it| usage.defs(it.register).len() == 1)
            && picker.pick()
        {
            sources.insert(to.register, *sources.get(&from.register).unwrap_or(&from.register));
            doomed.push(id);
        }
    }
    if doomed.is_empty() {
        return;
    }
    let longer_lived: FxHashSet<_> = sources.values().copied().collect();
    repair::edit_body(function, context, |function| {
        doomed.into_iter().for_each(|id| function.remove(id));
        function.edit_instructions(|instruction| {
            for operand in instruction.registers_mut() {
                if let Some(&source) = sources.get(&operand.register) {
                    (operand.register, operand.class) = (source, None);
                }
                if longer_lived.contains(&operand.register) {
                    operand.flags.remove(RegisterFlag::Killed);
                }
            }
        });
    });
}

pub(super) fn memory_operands(function: &mut Function, _: &Context, picker: &mut Picker) {
    function.edit_instructions(|instruction| {
        // The verifier demands those of a generic opcode.
        if !instruction.memory.is_empty() && !instruction.opcode.starts_with("G_") && picker.pick()
        {
            instruction.memory.clear();
        }
    });
}

/// Turns `@g` into `&g`, which needs no IR.
pub(super) fn globals(function: &mut Function, _: &Context, picker: &mut Picker) {
    function.edit_instructions(|instruction| {
        for operand in &mut instruction.operands {
            if let OperandKind::Symbol { symbol, .. } = &mut operand.kind
                && let Symbol::Global(IrName::Named(name)) = *symbol
                && picker.pick()
            {
                *symbol = Symbol::External(name);
            }
        }
    });
}

/// Offers, for each instruction, the implicit operands that its opcode does not demand.
pub(super) fn implicit_operands(function: &mut Function, context: &Context, picker: &mut Picker) {
    let mut picked = Vec::<(InstId, Vec<Operand>)>::new();
    for id in function.instructions() {
        let instruction = &function[id];
        let Some(opcode) = context.tables.opcode(&instruction.opcode) else { continue };
        let is_extra = |operand: &Operand| {
            operand.as_register().filter(|it| it.is_implicit()).is_some_and(|operand| {
                let demanded = if operand.is_def() { &opcode.implicit_defs } else { &opcode.implicit_uses };
                let is_demanded = matches!(operand.register, Register::Physical(name) if demanded.iter().any(|it| name == &**it));
                let defines_value = operand.is_def() && operand.register.is_virtual();
                !defines_value && (!is_demanded || opcode.is(OpcodeFlag::Call))
            })
        };
        if instruction.operands.iter().any(is_extra) && picker.pick() {
            picked.push((
                id,
                instruction.operands.iter().filter(|it| !is_extra(it)).cloned().collect(),
            ));
        }
    }
    if !picked.is_empty() {
        repair::edit_body(function, context, |function| {
            picked.into_iter().for_each(|(id, operands)| function[id].operands = operands);
        });
    }
}

/// Offers, for each instruction, its flags, its clauses and the flags of its operands that only
/// give hints.
pub(super) fn flags(function: &mut Function, _: &Context, picker: &mut Picker) {
    const HINTS: [RegisterFlag; 3] =
        [RegisterFlag::Killed, RegisterFlag::Dead, RegisterFlag::Renamable];
    function.edit_instructions(|instruction| {
        if !instruction.flags.is_empty() && picker.pick() {
            instruction.flags = Flags::default();
        }
        if !instruction.clauses.is_empty() && !instruction.is_debug() && picker.pick() {
            instruction.clauses.clear();
        }
        for operand in &mut instruction.operands {
            if !operand.target_flags().is_empty() && picker.pick() {
                operand.set_target_flags(Vec::new());
            }
            let Some(register) = operand.as_register_mut() else { continue };
            for hint in HINTS {
                if register.flags.contains(hint) && picker.pick() {
                    register.flags.remove(hint);
                }
            }
        }
    });
}
