//! The operands of inline assembly: its text, its flags, its groups and what trails them.
//!
//! Like llc, it does not hold a group's registers to the class in their flag word.

use super::{Checked, Inst};
use crate::model::{OperandKind, Symbol};
use crate::target::inline_asm::{self, EXTRA_INFO, FlagWord};
use crate::verify::{Finding, Rule};

pub(super) fn check(inst: &Inst) -> Checked {
    if !inline_asm::is_inline_asm(inst.instruction) {
        return Ok(());
    }
    let operands = inst.operands;
    inst.demand(operands.len() > EXTRA_INFO, Rule::InlineAsm, "needs its text and its flags")?;
    let is_text =
        matches!(operands[0].operand.kind, OperandKind::Symbol { symbol: Symbol::External(_), .. });
    inst.require(is_text, Rule::InlineAsm, 0, "its text, as in `&\"nop\"`")?;
    inst.require(operands[EXTRA_INFO].is_immediate(), Rule::InlineAsm, EXTRA_INFO, "its flags")?;
    inst.within(Rule::InlineAsm, EXTRA_INFO, 0, 127)?;

    let mut end = EXTRA_INFO + 1;
    for group in inline_asm::groups(inst.instruction) {
        let flag = &operands[group.flag];
        let word = flag.operand.as_immediate().and_then(FlagWord::new);
        let (promised, found) = (word.map_or(0, FlagWord::operand_count), group.operands.len());
        if promised > found {
            let message =
                format!("this group has {found} of the {promised} operands that it promises");
            return Finding::new(Rule::InlineAsm, flag.place, message).into();
        }
        end = group.operands.end;
    }
    match operands.get(end).map(|op| &op.operand.kind) {
        // llc takes any number for a flag word, even one of no kind.
        Some(OperandKind::Immediate(_)) => return Ok(()),
        Some(OperandKind::Metadata(_)) => end += 1,
        _ => {}
    }
    match operands[end..].iter().find(|op| !op.is_implicit()) {
        Some(stray) => {
            let message = "only implicit registers can follow the groups of inline assembly";
            Finding::new(Rule::InlineAsm, stray.place, message).into()
        }
        None => Ok(()),
    }
}
