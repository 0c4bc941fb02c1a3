//! What a number among the operands stands for.

use super::{code, listing, target};
use crate::app::lsp::document::Document;
use crate::model::{Function, Instruction, LlvmVersion, Operand, OperandKind, Span};
use crate::target::OperandSite;
use crate::target::inline_asm::{self, FlagWord};
use crate::target::tables::Tables;

pub(super) fn describe(document: &Document<'_>, function: &Function, word: Span) -> Option<String> {
    let holds = |span: Option<Span>| span.is_some_and(|it| it.range().contains(&word.start()));
    let instruction =
        function.instructions().map(|id| &function[id]).find(|it| holds(it.span()))?;
    let index = instruction.operands.iter().position(|operand| holds(operand.span()))?;
    let tables = document.tables();
    inline_asm_word(tables, instruction, index)
        .or_else(|| packed(document, instruction, index))
        .or_else(|| {
            let value = instruction.operands[index].as_immediate()?;
            let info = tables.opcode(&instruction.opcode).and_then(|it| it.operands.get(index));
            let kind =
                info.map(|info| format!(" (`{}`)", target::operand(info))).unwrap_or_default();
            Some(format!("Operand {index}{kind}: {value} = {value:#x}"))
        })
}

fn inline_asm_word(tables: Tables<'_>, instruction: &Instruction, index: usize) -> Option<String> {
    let value = instruction.operands[index].as_immediate()?;
    if inline_asm::is_inline_asm(instruction) && index == inline_asm::EXTRA_INFO {
        let info = OperandKind::AsmExtraInfo(inline_asm::decode_extra_info(value)?);
        return Some(format!("Inline assembly: `{}`", Operand::from(info)));
    }
    let number = inline_asm::groups(instruction).position(|group| group.flag == index)?;
    let word = FlagWord::new(value)?;

    // The ids of classes shift, so one word may mean several things in a file of unknown release.
    let mut meanings: Vec<(Operand, Vec<LlvmVersion>)> = Vec::new();
    for release in tables.releases().rev() {
        let group = tables.at(release).and_then(|tables| word.decode(tables));
        let meaning = OperandKind::AsmGroup(group.unwrap_or(word.outline())).into();
        match meanings.iter_mut().find(|(known, _)| *known == meaning) {
            Some((_, releases)) => releases.insert(0, release),
            None => meanings.push((meaning, vec![release])),
        }
    }
    let count = word.operand_count();
    let plural = if count == 1 { "" } else { "s" };
    let title = format!("Inline assembly group ${number}, of {count} operand{plural}");
    Some(match &meanings[..] {
        [(meaning, _)] => format!("{title}: `{meaning}`"),
        _ => meanings.iter().fold(title, |text, (meaning, releases)| {
            text + &listing(&format!("`{meaning}` in LLVM"), releases)
        }),
    })
}

/// An immediate that the target has words for, such as a wait count.
fn packed(document: &Document<'_>, instruction: &Instruction, index: usize) -> Option<String> {
    let (target, formatter) = (document.target.as_ref()?, document.formatter()?);
    // Trunk has words for the most opcodes.
    let trunk = "trunk".parse().ok()?;
    let site = OperandSite::new(&instruction.opcode, index).on_cpu(target.cpu()).in_release(trunk);
    let value = match instruction.operands[index].kind {
        OperandKind::Immediate(value) => value,
        OperandKind::Mnemonic(mnemonic) => formatter.immediate_value(site, &mnemonic)?,
        _ => return None,
    };
    let mnemonic = formatter.immediate_mnemonic(site, value)?;
    let cpu = target.cpu().map_or("the default CPU".into(), code);
    Some(format!("{value} is `.{mnemonic}` on {cpu}"))
}
