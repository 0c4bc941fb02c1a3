//! The few fields of debug metadata that lead to a file, a line and a name.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::model::ir_index::{self, IrToken};
use crate::model::name::unquote;
use crate::model::{Function, InlineMetadata, IrItemKind, IrName, Metadata, Name};
use crate::support::excerpt::Excerpt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Kind {
    Location,
    File,
    Subprogram,
    LocalVariable,
    #[default]
    Other,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Node {
    pub kind: Kind,
    /// `name:`, or a file's `filename:`.
    pub name: Option<Name>,
    pub directory: Option<Name>,
    pub checksum: Option<Name>,
    pub line: u32,
    pub column: u32,
    pub scope: Option<Metadata>,
    pub file: Option<Metadata>,
    pub inlined_at: Option<Metadata>,
    /// All of a `!DIExpression`.
    pub expression: Option<Name>,
}

/// Numbered nodes. Each is found and read when it is first asked for.
#[derive(Debug, Default)]
pub(super) struct Nodes(Mutex<Table>);

#[derive(Debug, Default)]
struct Table {
    unsearched: Vec<Excerpt>,
    definitions: FxHashMap<u32, Excerpt>,
    read: FxHashMap<u32, Option<Node>>,
}

impl Nodes {
    /// `ir` is IR text that defines nodes.
    pub(super) fn add(&self, ir: Excerpt) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).unsearched.push(ir);
    }

    pub(super) fn get(&self, number: u32) -> Option<Node> {
        let mut table = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Table { unsearched, definitions, read } = &mut *table;
        for ir in unsearched.drain(..) {
            for item in ir_index::items(&ir) {
                if let (IrItemKind::Metadata, Some(IrName::Slot(it))) = (item.kind, item.name) {
                    definitions.insert(it, ir.part(item.range));
                }
            }
        }
        let definition = definitions.get(&number)?;
        *read.entry(number).or_insert_with(|| Node::defined_by(definition))
    }
}

/// A node that the function lists under `machineMetadataNodes:`.
pub(super) fn of_machine_function(function: &Function, number: u32) -> Option<Node> {
    let name = format!("!{number}");
    let definitions = function.properties().items("machineMetadataNodes");
    let definition = (definitions.filter_map(|it| it.value().as_text()))
        .find(|it| it.split_once('=').is_some_and(|(left, _)| left.trim() == name))?;
    Node::defined_by(&definition)
}

impl Node {
    /// `!7 = distinct !DILocation(...)`
    fn defined_by(definition: &str) -> Option<Self> {
        let (_, node) = definition.split_once('=')?;
        Self::read(node.trim_start().trim_start_matches("distinct").trim_start())
    }

    /// `!DILocation(line: 3, scope: !5)`. There is none if a field that matters is malformed.
    pub(super) fn read(text: &str) -> Option<Self> {
        let (kind, fields) = text.split_once('(')?;
        let kind = match kind.trim_end() {
            "!DIExpression" => {
                return Some(Self { expression: Some(text.into()), ..Self::default() });
            }
            "!DILocation" => Kind::Location,
            "!DIFile" => Kind::File,
            "!DISubprogram" => Kind::Subprogram,
            "!DILocalVariable" => Kind::LocalVariable,
            _ => Kind::Other,
        };
        let (mut node, mut depth) = (Self { kind, ..Self::default() }, 0);
        let mut tokens = ir_index::tokens(fields).peekable();
        while let Some((token, range)) = tokens.next() {
            depth += i32::from(token == IrToken::Open) - i32::from(token == IrToken::Close);
            if token != IrToken::Label || depth != 0 {
                continue;
            }
            let next = tokens.peek()?.1.clone();
            let (word, rest) = (&fields[next.clone()], &fields[next.start..]);
            match &fields[range] {
                "name:" | "filename:" => node.name = Some(unquote(word)),
                "directory:" => node.directory = Some(unquote(word)),
                "checksum:" => node.checksum = Some(unquote(word)),
                "line:" => node.line = word.parse().ok()?,
                "column:" => node.column = word.parse().ok()?,
                "scope:" => node.scope = reference(word, rest),
                "file:" => node.file = reference(word, rest),
                "inlinedAt:" if word != "null" => node.inlined_at = Some(reference(word, rest)?),
                _ => {}
            }
        }
        Some(node)
    }
}

/// The node that `text` starts with, whose first token is `word`.
fn reference(word: &str, text: &str) -> Option<Metadata> {
    match word.strip_prefix('!')?.parse() {
        Ok(number) => Some(Metadata::Node(number)),
        Err(_) => Some(Metadata::Inline(InlineMetadata::read(text)?.0)),
    }
}
