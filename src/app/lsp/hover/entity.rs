//! What a function says of one of its registers, blocks or slots.

use super::{code, excerpt, listing, target};
use crate::app::lsp::document::{Document, touches};
use crate::app::lsp::mentions::{Entity, Kind, Mention, Mentions};
use crate::app::pictures::cfg::percent;
use crate::model::weights::{self, Edge};
use crate::model::{BlockId, Function, Register};
use crate::target::successors;

/// More definitions than this are counted, and not shown.
const MAX_DEFINITIONS: usize = 4;

pub(super) fn describe(
    document: &Document<'_>,
    function: &Function,
    entity: Entity,
    all: &Mentions,
) -> Option<String> {
    let definitions = all.definitions(entity);
    let shown = definitions.iter().take(MAX_DEFINITIONS).map(|it| source_of(document, it));
    let source = excerpt("mir", &shown.collect::<Vec<_>>().join("\n"));
    match entity {
        Entity::Register(Register::Physical(name)) => target::register(document.tables(), &name),
        Entity::Register(Register::None) => None,
        Entity::Register(register) => {
            let count = |kind| all.naming(entity).filter(|it| it.kind == kind).count();
            let (defs, uses) = (count(Kind::Definition), count(Kind::Use));
            let source = if definitions.is_empty() { "" } else { &source };
            let class = class_and_type(function, register);
            Some(format!("{class}\n\n{source}\n\nDefs: {defs}, uses: {uses}"))
        }
        Entity::Block(number) => {
            Some(source + &neighbours(document, function, function.block_numbered(number)?))
        }
        _ => (!definitions.is_empty()).then_some(source),
    }
}

fn source_of(document: &Document<'_>, definition: &Mention) -> String {
    let span = match definition.kind {
        Kind::Entry(entry) => entry,
        _ => document.lines_of(definition.span),
    };
    document.slice(span).trim().lines().map(str::trim).collect::<Vec<_>>().join("\n")
}

/// `%3:gpr(s32)`, from wherever each part is written.
fn class_and_type(function: &Function, register: Register) -> String {
    let operands = || {
        let all = function.instructions().flat_map(|id| function[id].registers());
        all.filter(|operand| operand.register == register)
    };
    let listed = function.registers().find(|entry| Register::Virtual(entry.id) == register);
    let class = operands().find_map(|operand| operand.class).or_else(|| listed?.class);
    let class = class.map(|class| format!(":{class}")).unwrap_or_default();
    let ty = operands().find_map(|it| it.ty).map(|ty| format!("({ty})")).unwrap_or_default();
    format!("Virtual register {}", code(&format!("{register}{class}{ty}")))
}

fn neighbours(document: &Document<'_>, function: &Function, block: BlockId) -> String {
    let (tables, number) = (document.tables(), function[block].header.number);
    let edges = |from| successors::effective(function, from, tables).edges;
    let before = function.blocks().filter(|&it| edges(it).iter().any(|edge| edge.block == number));
    let before = before.map(|it| format!("`{}`", function[it].reference()));
    let after = |edge: Edge| format!("`%bb.{}` ({})", edge.block, percent(edge));
    let title =
        if function[block].successors.is_some() { "Successors" } else { "Guessed successors" };
    listing("Predecessors", before) + &listing(title, edges(block).into_iter().map(after))
}

/// The entry of a `successors:` line that the cursor is on.
pub(super) fn edge(document: &Document<'_>, function: &Function, offset: usize) -> Option<String> {
    function.blocks().find_map(|block| {
        let listed = function[block].successors.as_ref()?;
        let index = listed.iter().position(|it| it.span().is_some_and(|it| touches(it, offset)))?;
        let (edge, from) = (weights::scaled(listed)[index], function[block].reference());
        let header = function.block_numbered(edge.block).and_then(|it| function[it].header.span());
        let header = header.map(|span| excerpt("mir", document.slice(span))).unwrap_or_default();
        Some(format!(
            "`{from}` goes to `%bb.{}` with probability {}\n\n{header}",
            edge.block,
            percent(edge)
        ))
    })
}
