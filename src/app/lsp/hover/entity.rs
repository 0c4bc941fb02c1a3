//! What a function says of one of its registers, blocks or slots.

use super::{code, excerpt, listing, target};
use crate::analysis::Graph;
use crate::app::lsp::document::{Document, touches};
use crate::app::lsp::mentions::{Kind, Mention, Mentions};
use crate::app::pictures::cfg::percent;
use crate::model::weights::{self, Edge};
use crate::model::{BlockId, Declaration, Entity, Function, Register};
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
    let Declaration { class, ty } = function.declarations().get(register).unwrap_or_default();
    let class = class.map(|class| format!(":{class}")).unwrap_or_default();
    let ty = ty.map(|ty| format!("({ty})")).unwrap_or_default();
    format!("Virtual register {}", code(&format!("{register}{class}{ty}")))
}

fn neighbours(document: &Document<'_>, function: &Function, block: BlockId) -> String {
    let tables = document.tables();
    let (graph, _) = Graph::despite_doubts(function, tables);
    let before =
        graph.predecessors(block).iter().map(|&it| format!("`{}`", function[it].reference()));
    let after = |edge: Edge| format!("`%bb.{}` ({})", edge.block, percent(edge));
    let edges = successors::effective(function, block, tables).edges;
    let title =
        if function[block].successors.is_some() { "Successors" } else { "Guessed successors" };
    listing("Predecessors", before) + &listing(title, edges.into_iter().map(after))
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
