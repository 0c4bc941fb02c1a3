//! The rows of the IR document. It is compared as words, item by item, and never parsed.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::metadata::{self, Definitions};
use super::row::{Renamable, Text};
use super::rows::{Packer, Rows, Shapes};
use super::side::Side;
use super::words::Words;
use super::{Change, Section, Subject};
use crate::model::{Ir, IrItem, IrItemKind, IrName, Module, Name, Span, ir_index};
use crate::support::diagnostic::LineIndex;
use crate::support::sort;
use crate::target::spelling::BlockAddresses;

/// What the functions need to know of a module's IR.
#[derive(Default)]
pub(super) struct Symbols {
    pub nodes: Definitions,
    definitions: FxHashSet<IrName>,
    pub block_addresses: BlockAddresses,
}

impl Symbols {
    pub(super) fn of(ir: &Ir) -> Self {
        let text = ir.text();
        let items = ir_index::items(&text);
        let of_kind = |kind| items.iter().filter(move |item| item.kind == kind);
        let nodes = of_kind(IrItemKind::Metadata)
            .filter_map(|it| metadata::definition(&text[it.range.clone()]));
        Self {
            nodes: nodes.collect(),
            definitions: of_kind(IrItemKind::Definition).filter_map(|item| item.name).collect(),
            block_addresses: BlockAddresses::in_ir(&text),
        }
    }

    pub(super) fn defines(&self, function: Name) -> bool {
        self.definitions.contains(&IrName::Named(function))
    }
}

pub(super) fn compare(sides: &[Side<'_>; 2]) -> Option<Section> {
    if sides[0].shares_ir {
        return None;
    }
    let documents = sides.each_ref().map(|side| Document::of(side.module));
    let mut shapes = Shapes::default();
    let rows_of = |at: usize| {
        Rows::new(&mut shapes, |rows| documents[at].push_rows(&documents[1 - at], rows))
    };
    let rows = [0, 1].map(rows_of);
    drop((documents, shapes));
    super::compare_rows(Subject::Ir, Change::Changed, sides, rows)
}

struct Document<'a> {
    ir: Option<&'a Ir>,
    text: String,
    items: Vec<IrItem>,
    /// Where each line of `text` stands in the file.
    spans: Vec<Span>,
}

impl<'a> Document<'a> {
    fn of(module: &'a Module) -> Self {
        let ir = module.ir();
        let text = ir.map(Ir::text).unwrap_or_default();
        let spans = ir.map(Ir::line_spans).unwrap_or_default();
        Self { ir, items: ir_index::items(&text), text, spans }
    }

    fn push_rows(&self, other: &Self, rows: &mut Packer<'_>) {
        let text_of = |item: &IrItem| &self.text[item.range.clone()];
        let numbered = |kind| -> FxHashMap<u32, &IrItem> {
            let items = self.items.iter().filter(|item| item.kind == kind);
            items
                .filter_map(
                    |it| if let Some(IrName::Slot(n)) = it.name { Some((n, it)) } else { None },
                )
                .collect()
        };
        let (groups, mut nodes) =
            (numbered(IrItemKind::Attributes), numbered(IrItemKind::Metadata));
        let mut items: Vec<_> =
            self.items.iter().filter(|it| counts(it, text_of(it), other)).collect();
        // Only the order of variables, which is their order in memory, means anything.
        sort::by_key(&mut items, |item| match (item.kind, item.name) {
            (IrItemKind::Global, _) => (IrItemKind::Global as u8, None),
            (kind, Some(IrName::Named(name))) => (kind as u8, Some(name)),
            (kind, _) => (kind as u8, None),
        });

        let mut writer = RowWriter {
            document: self,
            groups,
            lines: LineIndex::new(&self.text),
            rows,
            reached: VecDeque::new(),
        };
        items.into_iter().for_each(|item| writer.item(item));
        // Nodes come in the order in which they are reached, which no renumbering changes.
        // The machine functions may refer to the rest, and compare them by content where they do.
        while let Some(number) = writer.reached.pop_front() {
            nodes.remove(&number).into_iter().for_each(|node| writer.item(node));
        }
    }
}

/// Whether an item has rows of its own, and is more than what llc adds to any module.
fn counts(item: &IrItem, text: &str, other: &Document<'_>) -> bool {
    let other_says = |what: fn(&Ir) -> Option<&str>| other.ir.and_then(what).is_some();
    match item.kind {
        IrItemKind::Attributes => false,
        IrItemKind::Metadata => !matches!(item.name, Some(IrName::Slot(_))),
        IrItemKind::Other => match Words::of(text).0[..] {
            ["source_filename", ..] => false,
            ["target", "triple", ..] => other_says(Ir::triple),
            ["target", "datalayout", ..] => other_says(Ir::data_layout),
            _ => true,
        },
        IrItemKind::Definition if other.ir.is_none() => !matches!(
            Words::of(text).0[..],
            ["define", "void", _, "(", ")", "{", "entry:", "unreachable", "}"]
                | ["define", "void", _, "(", ")", _, "{", "entry:", "unreachable", "}"]
        ),
        _ => true,
    }
}

struct RowWriter<'a, 's> {
    document: &'a Document<'a>,
    /// The attribute groups, by number.
    groups: FxHashMap<u32, &'a IrItem>,
    lines: LineIndex<'a>,
    rows: &'a mut Packer<'s>,
    /// The numbered nodes that the rows so far refer to.
    reached: VecDeque<u32>,
}

impl RowWriter<'_, '_> {
    fn item(&mut self, item: &IrItem) {
        let text = &self.document.text[item.range.clone()];
        if item.kind == IrItemKind::Metadata {
            return self.row(item.range.clone(), &Words::of_node(text));
        }
        // A row ends with a line, or with a brace so that a body on one line equals one on many.
        let mut start = item.range.start;
        let tokens = ir_index::tokens(text)
            .map(|(_, it)| it.start + item.range.start..it.end + item.range.start);
        let mut tokens = tokens.peekable();
        let mut is_in_body = false;
        while let Some(token) = tokens.next() {
            let whole = &self.document.text;
            let next = tokens.peek().map_or(item.range.end..item.range.end, Range::clone);
            let opens_body = !is_in_body
                && item.kind == IrItemKind::Definition
                && &whole[token.clone()] == "{"
                && opens_body(&whole[start..token.start]);
            is_in_body |= opens_body;
            let ends_line = is_in_body
                && (next.end == item.range.end || whole[token.end..next.start].contains('\n'));
            if opens_body || ends_line || next.is_empty() {
                let end = token.end
                    + whole[token.end..next.start].bytes().take_while(|&it| it == b'*').count();
                self.row(start..end, &Words::of(&whole[start..end]));
                start = next.start;
            }
        }
    }

    fn row(&mut self, range: Range<usize>, words: &Words<'_>) {
        let whole = &self.document.text;
        let indent = if whole[..range.start].ends_with(' ') { "  " } else { "" };
        let mut text = Text::default();
        text.push_as(format_args!("{indent}{}", whole[range.clone()].replace('\n', " ")), "");
        for &word in &words.0 {
            let number = |sigil| word.strip_prefix(sigil)?.parse::<u32>().ok();
            if let Some(node) = number('!') {
                text.push_entity("", Renamable::Metadata(node));
                self.reached.push_back(node);
            } else if let Some(group) = number('#').and_then(|number| self.groups.get(&number)) {
                let group = &whole[group.range.clone()];
                let inside = group.split_once('{').map_or("", |(_, it)| it.trim_end_matches('}'));
                text.push_as(
                    format_args!(" ; {word} = {}", inside.trim()),
                    &Words::of(inside).joined(),
                );
            } else {
                text.push_as("", word);
            }
            text.push_as("", " ");
        }
        let span = self.document.spans.get(self.lines.line(range.start) - 1);
        self.rows.push(text.into_row(span.copied()));
    }
}

/// Whether a `{` after this much of a definition opens its body rather than a structure type.
fn opens_body(head: &str) -> bool {
    head.trim_end().ends_with(|c: char| c == ')' || c == '"' || c.is_ascii_alphanumeric())
        && head.contains(')')
}
