//! What one function declares, and references to it.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::Context;
use super::ir_names::{IrNames, Locals};
use super::keys::Damage;
use super::metadata;
use crate::model::layout::Item;
use crate::model::name::is_name;
use crate::model::yaml::Map;
use crate::model::{Block, BlockRef, Function, IrName, Label, Name, Span, StackRef};
use crate::support::diagnostic::quote;
use crate::{Diagnostic, Fix, FixKind};

/// A kind of item that a function numbers in a list of its keys.
#[derive(Clone, Copy)]
pub(super) enum Numbered {
    Stack,
    FixedStack,
    Constant,
    JumpTable,
}

impl Numbered {
    pub(super) const ALL: [Self; 4] =
        [Self::Stack, Self::FixedStack, Self::Constant, Self::JumpTable];

    pub(super) fn key(self) -> &'static str {
        ["stack", "fixedStack", "constants", "jumpTable"][self as usize]
    }

    pub(super) fn prefix(self) -> &'static str {
        ["%stack.", "%fixed-stack.", "%const.", "%jump-table."][self as usize]
    }

    fn code(self) -> &'static str {
        match self {
            Self::Stack | Self::FixedStack => "undefined_stack_object",
            Self::Constant => "undefined_constant",
            Self::JumpTable => "undefined_jump_table",
        }
    }

    pub(super) fn entries(self, function: &Function) -> impl Iterator<Item = &Map> {
        let keys = function.properties();
        let (map, list) = match self {
            Self::JumpTable => (keys.get("jumpTable").and_then(|it| it.as_map()), "entries"),
            _ => (Some(keys), self.key()),
        };
        map.into_iter().flat_map(move |map| map.records(list)).map(|(entry, _)| entry)
    }
}

pub(super) struct Scope<'a> {
    pub function: &'a Function,
    pub ir: &'a IrNames<'a>,
    /// The names in its IR function, if that is known.
    pub locals: Option<Rc<Locals>>,
    /// The lines of its body that did not parse.
    pub bad_lines: Vec<&'a str>,
    /// The numbers of its `machineMetadataNodes`, unless some could not be read.
    pub machine_nodes: Option<FxHashSet<u32>>,
    /// llc runs its verifier on it.
    pub is_verified: bool,
    damage: Damage,
    blocks: FxHashMap<u32, &'a Block>,
    /// A line that did not parse may have been meant to begin a block.
    may_lack_blocks: bool,
    /// For each kind of [`Numbered`], its ids with their names, unless some could not be read.
    declared: [Option<FxHashMap<u32, Option<Name>>>; 4],
}

impl<'a> Scope<'a> {
    pub(super) fn new(function: &'a Function, ir: &'a IrNames<'a>, damage: Damage) -> Self {
        let lines = function.blocks().flat_map(|block| function.lines_in(block));
        let bad_lines: Vec<_> = (function.preamble.iter().chain(lines))
            .filter_map(
                |line| if let Item::Error(text) = &line.item { Some(&**text) } else { None },
            )
            .collect();
        let is_label = |line: &&str| line.trim_end().ends_with(':') || line.contains(" bb");
        let mut blocks = FxHashMap::default();
        for block in function.blocks() {
            blocks.entry(function[block].header.number).or_insert(&function[block]);
        }
        let declared = Numbered::ALL.map(|kind| {
            let ids =
                kind.entries(function).filter_map(|it| Some((it.int("id")?, it.text("name"))));
            (!damage.touches(function, kind.key())).then(|| ids.collect())
        });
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
            machine_nodes: metadata::machine_node_numbers(function)
                .filter(|_| !damage.touches(function, "machineMetadataNodes")),
            is_verified: !function.has_property("failedISel"),
            damage,
            blocks,
            declared,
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
        self.blocks.get(&number).copied()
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
            (self.look_up(cx, Numbered::Stack, object.id, within), object.name)
        {
            check_label(cx, &format!("%stack.{}", object.id), written, actual, within);
        }
    }

    /// The name of the item, or `None` if there is no such item, which is reported.
    pub(super) fn look_up(
        &self,
        cx: &mut Context,
        kind: Numbered,
        id: u32,
        within: Span,
    ) -> Option<Option<Name>> {
        let found = self.declared[kind as usize].as_ref()?.get(&id).copied();
        if found.is_none() {
            let spelling = format!("{}{id}", kind.prefix());
            let message = format!("`{spelling}` is not declared under `{}:`", kind.key());
            let error = Diagnostic::error(kind.code(), cx.narrow(within, &spelling), message);
            cx.report(error.with_label("used here"));
        }
        found
    }

    /// How many items of that kind it has, if all could be read.
    pub(super) fn count(&self, kind: Numbered) -> Option<usize> {
        self.declared[kind as usize].as_ref().map(FxHashMap::len)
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
