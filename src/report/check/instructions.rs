//! An instruction as a whole: its opcode, flags, clauses and comments.

use super::context::{Context, SINCE_23, at};
use super::scope::Scope;
use super::{inline_asm, ir, memory, metadata, operands, signature, spelling};
use crate::model::{
    Clause, InstId, Instruction, InstructionFlag, Keyword, Metadata, Releases, Span,
};
use crate::{Diagnostic, Fix, FixKind};

pub(super) fn check(cx: &mut Context, scope: &Scope, id: InstId) {
    let instruction = &scope.function[id];
    check_flags(cx, instruction);
    let descriptions = cx.descriptions(instruction.opcode);
    if descriptions.is_empty() {
        signature::check_opcode(cx, instruction);
    }
    spelling::check(cx, scope, instruction);
    for index in 0..instruction.operands.len() {
        operands::check(cx, scope, instruction, index);
    }
    check_clauses(cx, scope, instruction);
    for operand in &instruction.memory {
        memory::check(cx, scope, operand);
    }
    if scope.function.opens_bundle(id) {
        check_bundle_start(cx, instruction);
    }
    if cx.must_be(Releases::until(19)) {
        check_comments(cx, instruction);
    }
    inline_asm::check(cx, instruction);
    signature::check(cx, instruction, &descriptions);
}

fn check_flags(cx: &mut Context, instruction: &Instruction) {
    for flag in instruction.flags.iter() {
        let readers = match flag {
            InstructionFlag::NoMerge => None,
            InstructionFlag::Unpredictable | InstructionFlag::NoConvergent => {
                Some(Releases::since(17))
            }
            InstructionFlag::NonNegative | InstructionFlag::Disjoint => Some(Releases::since(19)),
            InstructionFlag::SameSign => Some(Releases::since(20)),
            InstructionFlag::NoUnsignedSignedWrap => Some(Releases::since(21)),
            InstructionFlag::InBounds => Some(Releases::since(22)),
            InstructionFlag::LiveRangeSplit => Some(SINCE_23),
            InstructionFlag::NonNull => Some(Releases::since(24)),
            _ => continue,
        };
        if cx.may_be(readers.unwrap_or(SINCE_23)) {
            continue;
        }
        let (word, whole) = (flag.keyword(), at(instruction.span()));
        let defs =
            instruction.operands[..instruction.leading_defs()].iter().filter_map(|it| it.span());
        let opcode = at(instruction.opcode_span());
        let start =
            defs.map(Span::end).filter(|&end| end < opcode.start()).max().unwrap_or(whole.start());
        let span = cx.narrow(Span::new(start, opcode.start()), word);
        let error = match readers {
            Some(readers) => cx.wrong_release(span, &format!("the flag `{word}`"), readers),
            None => Diagnostic::error(
                "unreadable",
                span,
                format!("llc prints the flag `{word}`, but cannot read it"),
            ),
        };
        let loss = match flag {
            InstructionFlag::NoMerge => "later passes may then merge this call with another",
            InstructionFlag::Unpredictable => {
                "later passes may then take the branch for predictable"
            }
            _ => "later passes lose what it promises",
        };
        let fix = Fix::new(FixKind::Lossy, format!("drop `{word}`: {loss}"));
        cx.report(error.with_fix(fix.remove(cx.with_spaces_after(span))));
    }
}

fn check_clauses(cx: &mut Context, scope: &Scope, instruction: &Instruction) {
    if instruction.clauses.is_empty() {
        return;
    }
    let (mut start, end) = (cx.operands_end(instruction), at(instruction.span()).end());
    let mut previous: Option<Clause> = None;
    for &clause in &instruction.clauses {
        let (word, rest) = (clause.keyword(), Span::new(start.min(end), end));
        let keyword = cx.narrow(rest, word);
        let rest = Span::new(keyword.start(), end);
        start = keyword.end();
        if let Some(previous) = previous.filter(|previous| previous.rank() >= clause.rank()) {
            let message = match previous.keyword() {
                same if same == word => format!("`{word}` is repeated"),
                other => format!("llc reads `{word}` only before `{other}`"),
            };
            return cx.error("clause_order", keyword, message);
        }
        previous = Some(clause);
        match clause {
            Clause::PreInstrSymbol(label) | Clause::PostInstrSymbol(label) => {
                operands::check_mc_symbol(cx, label, rest)
            }
            Clause::Mmra(node) if !cx.may_be(SINCE_23) => report_mmra(cx, node, keyword, rest),
            Clause::HeapAllocMarker(node) | Clause::PcSections(node) | Clause::Mmra(node) => {
                metadata::check_attached(cx, scope, word, node, rest);
            }
            Clause::DebugLocation(node) => {
                metadata::check_attached(cx, scope, word, node, rest);
                scope.check_node_kind(cx, node, "DILocation", rest);
            }
            Clause::DeactivationSymbol(name) => _ = ir::check_global(cx, scope.ir, name, rest),
            Clause::CfiType(_) | Clause::DebugInstrNumber(_) => {}
        }
        match clause {
            Clause::PcSections(_) | Clause::CfiType(_) => {
                cx.require(Releases::since(16), keyword, &format!("`{word}`"))
            }
            Clause::DeactivationSymbol(_) => {
                cx.require(Releases::since(22), keyword, &format!("`{word}`"))
            }
            _ => {}
        }
    }
}

fn report_mmra(cx: &mut Context, node: Metadata, keyword: Span, rest: Span) {
    let loss = "the access or fence then orders all memory, not just the annotated part";
    let fix = metadata::removal(cx, "mmra", node, rest, loss);
    let error =
        cx.wrong_release(keyword, "`mmra`, although llc prints it from LLVM 19 on", SINCE_23);
    cx.report(error.with_fix(fix));
}

fn check_bundle_start(cx: &mut Context, instruction: &Instruction) {
    let is_read =
        cx.may_be(SINCE_23) || instruction.opcode == "BUNDLE" && cx.may_be(Releases::since(22));
    if let (false, Some(operand)) = (is_read, instruction.memory.last()) {
        let message = "llc prints a memory operand before the `{` of a bundle, but cannot read it";
        cx.error("unreadable", at(operand.span()), message);
    }
}

/// Up to LLVM 19, the lexer skips no space after a `/* */` comment.
fn check_comments(cx: &mut Context, instruction: &Instruction) {
    for operand in instruction.operands.iter().filter(|operand| operand.comment().is_some()) {
        let after = cx.text[at(operand.span()).end()..].trim_start_matches([' ', '\t']);
        let Some((_, rest)) = after.strip_prefix("/*").and_then(|it| it.split_once("*/")) else {
            continue;
        };
        let end = cx.text.len() - rest.len();
        let spaces = cx.with_spaces_after(Span::new(end, end));
        if !spaces.range().is_empty() {
            let fix =
                Fix::new(FixKind::Lossless, "remove the space after the comment").remove(spaces);
            cx.report(
                cx.wrong_release(spaces, "a space after `*/`", Releases::since(20)).with_fix(fix),
            );
        }
    }
}
