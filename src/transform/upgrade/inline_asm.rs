//! The flag words of inline assembly, which are renumbered by the names that they stand for.

use super::{UpgradeContext, problem};
use crate::Diagnostic;
use crate::model::{AsmGroup, Instruction, Operand, OperandKind};
use crate::support::diagnostic::quote;
use crate::target::inline_asm::{self, FlagWord};

pub(super) fn upgrade(
    plan: &UpgradeContext<'_>,
    instruction: &mut Instruction,
) -> Result<(), Diagnostic> {
    if !inline_asm::is_inline_asm(instruction) {
        return Ok(());
    }
    let mut operands = instruction.operands.clone();
    if let Some(extra) = operands.get_mut(inline_asm::EXTRA_INFO)
        && let OperandKind::AsmExtraInfo(info) = extra.kind
    {
        put_number(extra, inline_asm::encode_extra_info(info));
    }
    for group in inline_asm::groups(instruction) {
        let flag = &mut operands[group.flag];
        let word = renumbered(plan, flag, group.operands.len())
            .map_err(|why| problem(flag.span(), why))?;
        if let Some(word) = word {
            put_number(flag, word.value());
        }
    }
    instruction.operands = operands;
    Ok(())
}

/// LLVM 23's words become the comment, as llc would print it.
fn put_number(operand: &mut Operand, value: i64) {
    if operand.as_immediate().is_none() {
        operand.set_comment(Some(&Operand::from(operand.kind.clone()).to_string()));
    }
    operand.kind = OperandKind::Immediate(value);
}

/// The word for `flag` in the new release, or `None` if it is the same in all.
fn renumbered(
    plan: &UpgradeContext<'_>,
    flag: &Operand,
    count: usize,
) -> Result<Option<FlagWord>, String> {
    let Some(tables) = plan.tables.at(plan.to) else { return Ok(None) };
    let (group, word) = match (&flag.kind, flag.as_immediate().and_then(FlagWord::new)) {
        (&OperandKind::AsmGroup(group), _) => (group, FlagWord::encode(group, count, tables)),
        (_, Some(word)) if word.has_constraint() => {
            let group = meaning(plan, flag, word)?;
            (group, word.with(group, tables))
        }
        _ => return Ok(None),
    };
    let name = || quote(group.constraint.map_or("", |name| name.as_str()));
    word.map(Some).ok_or_else(|| {
        format!("LLVM {} has no class or constraint {} for this target", plan.to, name())
    })
}

/// The comment is trusted first: tests often keep a number from a release before their own.
fn meaning(plan: &UpgradeContext<'_>, flag: &Operand, word: FlagWord) -> Result<AsmGroup, String> {
    let outline = word.outline();
    let commented = inline_asm::commented_group(flag).filter(|it| it.kind == outline.kind);
    if let Some(constraint) = commented.and_then(|group| group.constraint) {
        return Ok(AsmGroup { constraint: Some(constraint), ..outline });
    }
    let mut readings = plan.releases.iter().map(|&release| word.decode(plan.tables.at(release)?));
    let first = readings.next().flatten();
    match (readings.all(|reading| reading == first), first) {
        (true, Some(group)) => Ok(group),
        (true, None) => {
            Err(format!("this number names no class or constraint in LLVM {}", plan.from))
        }
        (false, _) => {
            Err("what this number means depends on the file's release; give it with `--llvm`"
                .into())
        }
    }
}
