//! What one function declares, and references to it.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::Context;
use super::ir_names::{IrFunction, IrNames};
use super::keys::DamagedKeys;
use crate::model::name::is_name;
use crate::model::{
    Block, BlockId, BlockRef, Declarations, Entity, Function, IrName, Label, Metadata, Name, Span,
    StackRef,
};
use crate::support::diagnostic::quote;
use crate::{Diagnostic, Fix, FixKind};

pub(super) struct Scope<'a> {
    pub function: &'a Function,
    pub ir: &'a IrNames<'a>,
    /// The names in its IR function, if that is known.
    pub locals: Option<Rc<IrFunction>>,
    /// The lines of its body that did not parse.
    pub bad_lines: Vec<&'a str>,
    /// The numbers of its `machineMetadataNodes`, unless some could not be read.
    pub machine_nodes: Option<FxHashSet<u32>>,
    pub may_have_quotes: bool,
    damage: DamagedKeys,
    pub declarations: &'a Declarations,
    blocks: FxHashMap<u32, BlockId>,
    /// A line that did not parse may have been meant to begin a block.
    may_lack_blocks: bool,
    /// Its stack objects, constants and jump tables, with their names.
    slots: FxHashMap<Entity, Option<Name>>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(
        function: &'a Function,
        declarations: &'a Declarations,
        ir: &'a IrNames<'a>,
        damage: DamagedKeys,
    ) -> Self {
        let bad_lines: Vec<_> = function.bad_lines().map(|(text, _)| text).collect();
        let is_label = |line: &&str| line.trim_end().ends_with(':') || line.contains(" bb");
        let named = |kind: Entity| {
            let entries = kind.entries(function).map(|(entry, _)| entry);
            entries.filter_map(move |it| Some((kind.numbered(it.int("id")?), it.text("name"))))
        };
        let has_body = function.properties().body_line().is_some();
        Self {
            function,
            ir,
            locals: ir.locals(IrName::Named(function.name())),
            may_lack_blocks: bad_lines.iter().any(is_label)
                || !has_body
                    && (function.properties().get("body").is_some()
                        || damage.touches(function, "body")),
            bad_lines,
            machine_nodes: machine_node_numbers(function)
                .filter(|_| !damage.touches(function, "machineMetadataNodes")),
            may_have_quotes: function
                .text()
                .is_none_or(|it| memchr::memchr(b'"', it.as_bytes()).is_some()),
            damage,
            declarations,
            blocks: function.blocks_by_number(),
            slots: Entity::SLOTS.into_iter().flat_map(named).collect(),
        }
    }

    /// Whether the contents of `key` may be incomplete, because of a mistake already reported.
    pub(super) fn is_damaged(&self, key: &str) -> bool {
        self.damage.touches(self.function, key)
    }

    pub(super) fn may_lack_blocks(&self) -> bool {
        self.may_lack_blocks
    }

    /// The first block with that number.
    pub(super) fn block(&self, number: u32) -> Option<&'a Block> {
        self.blocks.get(&number).map(|&block| &self.function[block])
    }

    pub(super) fn check_block(&self, cx: &mut Context, reference: BlockRef, within: Span) {
        let spelling = || format!("%bb.{}", reference.number);
        let Some(block) = self.block(reference.number) else {
            if !self.may_lack_blocks {
                let message = format!("this function has no block `{}`", spelling());
                let error =
                    Diagnostic::error("undefined_block", cx.narrow(within, &spelling()), message);
                cx.report(error.with_label("used here"));
            }
            return;
        };
        if let Some(written) = reference.name.filter(|_| block.line.value().is_some()) {
            let actual = match (block.header.name, block.header.ir_block) {
                (Some(label), _) => Some(label.name()),
                (_, Some(IrName::Named(name))) => Some(name),
                _ => None,
            };
            check_label(cx, &spelling(), written, actual, within);
        }
    }

    pub(super) fn check_stack_object(&self, cx: &mut Context, object: StackRef, within: Span) {
        if let (Some(actual), Some(written)) =
            (self.look_up(cx, Entity::Stack(object.id), within), object.name)
        {
            check_label(cx, &format!("%stack.{}", object.id), written, actual, within);
        }
    }

    /// The name of the item, or `None` if there is no such item, which is reported.
    pub(super) fn look_up(
        &self,
        cx: &mut Context,
        slot: Entity,
        within: Span,
    ) -> Option<Option<Name>> {
        let found = self.slots.get(&slot).copied();
        if found.is_none() && !self.is_damaged(slot.key()) {
            let code = match slot {
                Entity::Constant(_) => "undefined_constant",
                Entity::JumpTable(_) => "undefined_jump_table",
                _ => "undefined_stack_object",
            };
            let message = format!("`{slot}` is not declared under `{}:`", slot.key());
            let error = Diagnostic::error(code, cx.narrow(within, &slot.to_string()), message);
            cx.report(error.with_label("used here"));
        }
        found
    }

    pub(super) fn check_node_kind(
        &self,
        cx: &mut Context,
        node: Metadata,
        wanted: &str,
        within: Span,
    ) {
        let kind = match node {
            Metadata::Node(number) => self.ir.node_kind(number),
            Metadata::Inline(inline) => inline.as_str()[1..].split('(').next(),
            Metadata::Address(_) => None,
        };
        if kind.is_some_and(|kind| kind != wanted) {
            let spelling = node.to_string();
            cx.error(
                "bad_metadata",
                cx.narrow(within, &spelling),
                format!("{} is not a `{wanted}`", quote(&spelling)),
            );
        }
    }

    /// How many items of that kind it has, if all could be read.
    pub(super) fn count(&self, kind: Entity) -> Option<usize> {
        (!self.is_damaged(kind.key())).then(|| kind.entries(self.function).count())
    }
}

/// Checks the name after `numbered`, which only repeats what the number says.
fn check_label(
    cx: &mut Context,
    numbered: &str,
    written: Label,
    actual: Option<Name>,
    within: Span,
) {
    let name = written.name();
    let is_quoted = cx.slice(within).contains(&format!("{numbered}.\""));
    let is_readable = if is_quoted { cx.may_be(super::context::TRUNK) } else { is_name(&name) };
    if name.is_empty() || actual == Some(name) && is_readable {
        return;
    }
    let mut spelling = format!("{numbered}.");
    match is_quoted {
        true => crate::model::name::push_quoted(&mut spelling, &name),
        false => spelling += &name,
    }
    let exact = cx.find(within, &spelling);
    let span = exact.unwrap_or(within);
    let (error, kind) = match actual {
        Some(actual) if actual == name => {
            let message = format!("llc cannot read the name {} after `{numbered}`", quote(&name));
            (Diagnostic::error("unquoted_name", span, message), FixKind::Lossless)
        }
        _ => {
            let truth =
                actual.map_or("has no name".into(), |it| format!("is named {}", quote(&it)));
            let message = format!("`{numbered}` {truth}, not {}", quote(&name));
            (Diagnostic::error("name_mismatch", span, message), FixKind::Likely)
        }
    };
    let fix = exact
        .map(|span| Fix::new(kind, format!("write plain `{numbered}`")).replace(span, numbered));
    cx.report(error.with_fix(fix));
}

/// The numbers that `machineMetadataNodes:` defines, unless one cannot be read.
fn machine_node_numbers(function: &Function) -> Option<FxHashSet<u32>> {
    let nodes = function.properties().items("machineMetadataNodes");
    nodes.map(|node| Some(split_definition(node.value().as_text()?.as_str())?.0)).collect()
}

/// The number and the node of `!9 = !{...}`.
pub(super) fn split_definition(text: &str) -> Option<(u32, &str)> {
    let (number, value) = text.trim_start().strip_prefix('!')?.split_once('=')?;
    Some((number.trim().parse().ok()?, value.trim()))
}
