//! Operands that must share a register, and those that must not.
//!
//! llc ties what the opcode ties and marks what it clobbers early, whatever the text says. Tied
//! virtual registers need only agree after the two-address pass, which the text does not record.

use super::{Checked, Inst, RegKind};
use crate::model::RegisterFlag;
use crate::verify::{Finding, Rule};

pub(super) fn check(inst: &Inst) -> Checked {
    let Inst { opcode, description, .. } = *inst;
    for (index, op) in inst.operands.iter().enumerate().filter(|(_, op)| !op.is_def()) {
        let Some(named) = op.named() else { continue };
        let (info, written) =
            (description.operands.get(index), named.tied_def().map(|it| it as usize));
        let fail = |message| Finding::new(Rule::BrokenTie, op.place, message);
        // llc cannot even read a tie to anything but a def.
        if written.is_some_and(|def| !inst.op(def).is_ok_and(|def| def.is_def())) {
            continue;
        }
        match (info.map(|info| info.tied_to), written) {
            (Some(Some(def)), Some(other)) if def != other => {
                return fail(format!("`{opcode}` ties this operand to operand {def}")).into();
            }
            (Some(Some(def)), _) => {
                let def = inst.op(def)?;
                let (read, result) = (op.register(), def.register());
                let is_physical = |it| matches!(it, RegKind::Physical(_));
                if is_physical(op.kind) && is_physical(def.kind) && read != result {
                    let message = format!(
                        "`{opcode}` writes its result over this operand, so `{read}` and \
                         `{result}` must be one register"
                    );
                    return fail(message).with_related(def.place, "tied to this def").into();
                }
            }
            (Some(None), Some(_)) if index >= description.defs => {
                return fail(format!("`{opcode}` does not tie operand {index}")).into();
            }
            (None, Some(def)) if def < description.defs && !op.is_implicit() => {
                return fail(format!("only an implicit use can be tied to operand {def}")).into();
            }
            _ => {}
        }
    }
    Ok(())
}

/// llc leaves this to the allocator, so a hand edit can break it in silence.
pub(super) fn check_early_clobbers(inst: &Inst) -> Checked {
    let (Some(machine), described) = (inst.cx.machine, inst.described()) else { return Ok(()) };
    let with_info = || described.iter().zip(&inst.description.operands).enumerate();
    for (index, (def, info)) in with_info().take(inst.description.defs) {
        let RegKind::Physical(written) = def.kind else { continue };
        let is_tied = || with_info().any(|(_, (_, info))| info.tied_to == Some(index));
        if !(info.early_clobber || def.has(RegisterFlag::EarlyClobber)) || is_tied() {
            continue;
        }
        let mut inputs = described.iter().filter(|op| !op.is_def() && !op.has(RegisterFlag::Undef));
        let overlaps =
            |value| matches!(value, RegKind::Physical(it) if machine.overlap(it, written));
        if let Some(input) = inputs.find(|op| overlaps(op.kind))
            && !inst.cx.may_be_reserved(written)
        {
            let (opcode, result, read) = (inst.opcode, def.register(), input.register());
            let message = format!("`{opcode}` may overwrite `{result}` before it reads `{read}`");
            let finding = Finding::new(Rule::EarlyClobber, input.place, message);
            return finding.with_related(def.place, "this def is an early clobber").into();
        }
    }
    Ok(())
}
