//! The source line of an instruction, and the source variables in a register.

use super::{code, listing};
use crate::analysis::{Analyses, Moment, Reg, Variables};
use crate::app::lsp::document::Document;
use crate::model::{DebugInfo, Function, InstId, SourceLine, Span};

pub(super) fn instruction_at(function: &Function, here: Span) -> Option<InstId> {
    let is_here =
        |&id: &InstId| function[id].span().is_some_and(|it| it.range().contains(&here.start()));
    function.instructions().find(is_here)
}

/// Where the instruction at `here` comes from, with a paragraph for each call that inlined it.
pub(super) fn location(document: &Document<'_>, function: &Function, here: Span) -> Option<String> {
    let id = instruction_at(function, here)?;
    let location = DebugInfo::of(document.module()).location(function, id)?;
    let place = |line: &SourceLine| {
        let function = line.function.map(|name| format!(" in {}", code(&name)));
        code(&line.to_string()) + &function.unwrap_or_default()
    };
    let calls = location.inlined_at.iter().map(|call| format!("\n\nInlined at {}", place(call)));
    Some(format!("Source: {}{}", place(&location.at), String::from_iter(calls)))
}

/// The paragraph about what the operand at `here` reads or writes.
pub(super) fn variables(
    document: &Document<'_>,
    analyses: &Analyses<'_>,
    register: Reg,
    (id, here): (InstId, Span),
) -> String {
    let (view, instruction) = (analyses.view(), &analyses.view().function()[id]);
    let mut operands = instruction.operands.iter();
    let operand =
        operands.find(|it| it.span().is_some_and(|it| it.range().contains(&here.start())));
    let is_def = operand.and_then(|it| it.as_register()).is_some_and(|it| it.is_def());
    let point = view.points().of(id, if is_def { Moment::Writing } else { Moment::Before });
    let variables = Variables::new(analyses, &DebugInfo::of(document.module()));
    listing("Variable", variables.at(point).of(register).iter().map(|it| code(&it.to_string())))
}
