//! The flag words of inline assembly, whose numbers shift between releases.

use super::context::{Context, SINCE_23, at};
use crate::model::{AsmGroup, Instruction, Operand, OperandKind};
use crate::target::inline_asm::{self, EXTRA_INFO, FlagWord};
use crate::{Diagnostic, Fix, FixKind};

pub(super) fn check(cx: &mut Context, instruction: &Instruction) {
    if !inline_asm::is_inline_asm(instruction) {
        return;
    }
    if let Some(operand) = instruction.operands.get(EXTRA_INFO)
        && let OperandKind::AsmExtraInfo(info) = operand.kind
    {
        report_words(cx, operand, Some(inline_asm::encode_extra_info(info)));
    }
    for group in inline_asm::groups(instruction) {
        let flag = &instruction.operands[group.flag];
        match flag.kind {
            OperandKind::AsmGroup(words) => {
                let is_one_release = cx.versions().count() == 1;
                let tables = cx.tables.filter(|_| is_one_release || words.constraint.is_none());
                let word = tables.and_then(|it| FlagWord::encode(words, group.operands.len(), it));
                report_words(cx, flag, word.map(FlagWord::value));
            }
            _ => {
                if let Some(warning) = disagreement(cx, flag) {
                    cx.report(warning);
                }
            }
        }
    }
}

/// Reports words where the releases read only a number.
fn report_words(cx: &mut Context, operand: &Operand, number: Option<i64>) {
    if !cx.may_be(SINCE_23) {
        let span = at(operand.span());
        let fix = number.map(|number| {
            Fix::new(FixKind::Lossless, format!("write `{number}`"))
                .replace(span, number.to_string())
        });
        cx.report(
            cx.wrong_release(span, "an inline-assembly flag in words", SINCE_23).with_fix(fix),
        );
    }
}

/// The warning for a number that means what its comment says in none of the releases.
fn disagreement(cx: &Context, flag: &Operand) -> Option<Diagnostic> {
    let (word, said) = (FlagWord::new(flag.as_immediate()?)?, inline_asm::commented_group(flag)?);
    let mut by_release = cx
        .versions()
        .rev()
        .filter_map(|llvm| Some((llvm, cx.tables?.at(llvm).filter(|it| !it.is_lent())?)));
    let (llvm, newest) = by_release.next()?;
    // A comment that names no class says nothing against the one in the number.
    let agrees = |tables| match said.constraint {
        Some(_) => word.with(said, tables) == Some(word),
        None => word.outline() == said,
    };
    if agrees(newest) || by_release.any(|(_, tables)| agrees(tables)) {
        return None;
    }
    let spell = |group: AsmGroup| format!("`{}`", Operand::from(OperandKind::AsmGroup(group)));
    let meaning = word.decode(newest).map_or("nothing that exists".to_owned(), spell);
    let (span, number, said_in_words) = (at(flag.span()), word.value(), spell(said));
    let message =
        format!("in LLVM {llvm}, {number} means {meaning}, but its comment says {said_in_words}");
    let fix = word.with(said, newest).map(|right| {
        let description =
            format!("llc trusts the number, and {said_in_words} is {}", right.value());
        Fix::new(FixKind::Likely, description).replace(span, right.value().to_string())
    });
    Some(Diagnostic::warning("asm_mismatch", span, message).with_fix(fix))
}
