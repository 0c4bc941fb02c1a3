//! `callSites:` and `calledGlobals:`, which point at calls by their position.

use super::context::{Context, at};
use super::ir;
use super::scope::Scope;
use crate::Diagnostic;
use crate::model::yaml::Map;
use crate::model::{InstId, IrName};
use crate::target::tables::OpcodeFlag;

pub(super) fn check(cx: &mut Context, scope: &Scope) {
    let (function, keys) = (scope.function, scope.function.properties());
    let entries = |key| keys.records(key).map(|(entry, _)| entry);
    for (argument, _) in entries("callSites").flat_map(|site| site.records("fwdArgRegs")) {
        argument.member("reg").and_then(|register| cx.check_physical(register));
    }
    for callee in entries("calledGlobals").filter_map(|entry| entry.member("callee")) {
        if let Some(name) = callee.value().as_text() {
            ir::check_global(cx, scope.ir, IrName::Named(name), at(callee.value_span()));
        }
    }
    // A line that did not parse shifts every position after it.
    let mut sites = entries("callSites").chain(entries("calledGlobals")).peekable();
    if sites.peek().is_some() && scope.bad_lines.is_empty() && !scope.may_lack_blocks() {
        let layout: Vec<Vec<_>> =
            function.blocks().map(|block| function.instructions_in(block).collect()).collect();
        for site in sites {
            if let Some(error) = misplacement(cx, scope, &layout, site) {
                cx.report(error);
            }
        }
    }
}

fn misplacement(
    cx: &mut Context,
    scope: &Scope,
    layout: &[Vec<InstId>],
    site: &Map,
) -> Option<Diagnostic> {
    let (block, offset): (usize, usize) = (site.int("bb")?, site.int("offset")?);
    let error = |key, message| {
        Some(Diagnostic::error("bad_call_site", site.member(key)?.value_span()?, message))
    };
    let Some(instructions) = layout.get(block) else {
        let error = error("bb", format!("this function has no block at position {block}"))?;
        return Some(error.with_help("`bb` counts blocks from 0, whatever their numbers"));
    };
    let Some(&id) = instructions.get(offset) else {
        return error("offset", format!("the block has no instruction at offset {offset}"));
    };
    let instruction = &scope.function[id];
    let descriptions = cx.descriptions(instruction.opcode);
    if descriptions.is_empty() || descriptions.iter().any(|it| it.is(OpcodeFlag::Call)) {
        return None;
    }
    let error = error("offset", format!("the instruction at offset {offset} is not a call"))?;
    Some(error.with_related(at(instruction.span()), "this is the one"))
}
