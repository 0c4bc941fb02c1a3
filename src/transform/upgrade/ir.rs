//! Upgrades the few kinds of old IR that llc's `AutoUpgrade` leaves out.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{element_types, problem};
use crate::Diagnostic;
use crate::model::ir_index::{self, IrToken};
use crate::model::{Ir, IrItemKind, IrName, LlvmVersion, Metadata, Module, Name};
use crate::support::diagnostic::LineIndex;
use crate::target::spelling::BlockAddresses;

/// The constant expressions that each release stopped reading.
const RETIRED_CONSTANTS: &[(u8, &str)] = &[
    (15, "extractvalue insertvalue udiv sdiv urem srem fadd fsub fmul fdiv frem"),
    (16, "fneg"),
    (17, "select"),
    (18, "and or lshr ashr zext sext fptrunc fpext fptoui fptosi uitofp sitofp"),
    (19, "icmp fcmp shl"),
    (21, "mul"),
];

/// What the machine functions need to know of the IR.
#[derive(Default)]
pub(super) struct IrFacts {
    expressions: FxHashMap<u32, Name>,
    pub block_addresses: BlockAddresses,
    /// The convergent intrinsics that it declares, with and without each of their type suffixes.
    convergent: FxHashSet<Name>,
}

impl IrFacts {
    pub(super) fn of(module: &Module) -> Self {
        let text = module.ir().map(Ir::text).unwrap_or_default();
        let items = ir_index::items(&text);
        let mut facts = Self { block_addresses: BlockAddresses::in_ir(&text), ..Self::default() };
        let says_convergent =
            |text: &str| text.split([' ', '{', '}']).any(|word| word == "convergent");
        let groups = items.iter().filter(|it| {
            it.kind == IrItemKind::Attributes && says_convergent(&text[it.range.clone()])
        });
        let groups: FxHashSet<_> = groups.filter_map(|group| group.name).collect();
        for item in &items {
            let text = &text[item.range.clone()];
            let mut own_groups =
                text.split(' ').filter_map(|word| IrName::read(word.strip_prefix('#')?));
            match (item.kind, item.name, text.split_once('=').map(|(_, value)| value.trim())) {
                (IrItemKind::Metadata, Some(IrName::Slot(number)), Some(node))
                    if node.starts_with("!DIExpression") =>
                {
                    facts.expressions.insert(number, node.into());
                }
                (IrItemKind::Declaration, Some(IrName::Named(name)), _)
                    if says_convergent(text) || own_groups.any(|it| groups.contains(&it)) =>
                {
                    let mut base = name.as_str();
                    facts.convergent.insert(name);
                    while let Some((shorter, _)) =
                        base.rsplit_once('.').filter(|(_, last)| is_type_suffix(last))
                    {
                        facts.convergent.insert(shorter.into());
                        base = shorter;
                    }
                }
                _ => {}
            }
        }
        facts
    }

    pub(super) fn text_of(&self, node: Metadata) -> Option<Name> {
        match node {
            Metadata::Node(number) => self.expressions.get(&number).copied(),
            Metadata::Inline(node) => Some(node.as_str().into()),
            Metadata::Address(_) => None,
        }
    }

    pub(super) fn is_convergent(&self, intrinsic: Name) -> bool {
        self.convergent.contains(&intrinsic)
    }
}

/// Whether a part of an intrinsic's name is a mangled type, such as `i32` or `v4f16`.
fn is_type_suffix(part: &str) -> bool {
    matches!(part.as_bytes(), [b'i' | b'f' | b'p' | b'v', b'0'..=b'9', ..]) || part == "bf16"
}

/// Rewrites what can be, and returns what cannot.
pub(super) fn upgrade(ir: &mut Ir, to: LlvmVersion) -> Vec<Diagnostic> {
    let text = ir.text();
    let tokens: Vec<_> = ir_index::tokens(&text).collect();
    let word = |index: usize| tokens.get(index).map_or("", |(_, range)| &text[range.clone()]);
    let (lines, places) = (LineIndex::new(&text), ir.line_spans());
    let mut edits = Vec::<(Range<usize>, String)>::new();
    let mut problems = Vec::new();
    for (index, (token, range)) in tokens.iter().enumerate() {
        match (token, word(index)) {
            (IrToken::Word, "x86_mmx") if to.major() >= 20 => {
                edits.push((range.clone(), "<1 x i64>".into()))
            }
            (IrToken::Word, "\"target-features\"")
                if word(index + 1) == "=" && word(index + 2).contains(',') =>
            {
                let features =
                    word(index + 2).trim_matches('"').split(',').filter(|it| !it.is_empty());
                let tidy = format!("\"{}\"", features.collect::<Vec<_>>().join(","));
                edits
                    .extend((tidy != word(index + 2)).then(|| (tokens[index + 2].1.clone(), tidy)));
            }
            (IrToken::Word, operation)
                if opens_constant(operation, [1, 2, 3].map(|it| word(index + it))) =>
            {
                let retired = RETIRED_CONSTANTS
                    .iter()
                    .find(|(_, all)| all.split(' ').any(|it| it == operation));
                if let Some((release, _)) = retired.filter(|(release, _)| *release <= to.major()) {
                    let place = places.get(lines.line(range.start) - 1).copied();
                    let message =
                        format!("LLVM {release} has no constant expression `{operation}`");
                    problems.push(
                        problem(place, message).with_help("make it an instruction of its own"),
                    );
                }
            }
            _ => {}
        }
    }
    edits.extend(element_types::missing(&text, &tokens, to));
    if !edits.is_empty() {
        ir.set_text(&crate::support::text::splice(&text, edits));
    }
    problems
}

/// Whether a parenthesis follows at once, or after a predicate or flags. An instruction has a type.
fn opens_constant(operation: &str, following: [&str; 3]) -> bool {
    let skipped = match operation {
        "icmp" | "fcmp" => 1,
        _ => following.iter().take_while(|word| matches!(**word, "nuw" | "nsw" | "exact")).count(),
    };
    following.get(skipped) == Some(&"(")
}
