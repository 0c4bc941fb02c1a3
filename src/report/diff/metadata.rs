//! Metadata by content, since llc renumbers it.

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;

use super::row::{Renamable, Text};
use super::side::Side;
use super::words::Words;
use crate::model::{Function, Metadata, Name};

/// How many references are followed. Debug info is cyclic, and reaches everything in a few steps.
const DEPTH: u8 = 3;

/// The text after the `=` of each numbered node.
pub(super) type Definitions = FxHashMap<u32, Name>;

/// Reads `!5 = distinct !{!5}`.
pub(super) fn definition(text: &str) -> Option<(u32, Name)> {
    let (number, node) = text.trim().strip_prefix('!')?.split_once('=')?;
    Some((number.trim().parse().ok()?, node.trim().into()))
}

/// A hash of a node's contents, the identity that separates nodes with equal contents, and its
/// comment.
type NodeDigest = (u64, Option<Renamable>, Option<Name>);

/// The metadata that one function can refer to.
pub(super) struct Nodes<'a> {
    side: &'a Side<'a>,
    /// Those of `machineMetadataNodes:`.
    own: Definitions,
    meanings: RefCell<FxHashMap<Metadata, NodeDigest>>,
    digests: RefCell<FxHashMap<(u32, u8), u64>>,
}

impl<'a> Nodes<'a> {
    pub(super) fn new(side: &'a Side<'a>, function: &Function) -> Self {
        let listed = function.properties().items("machineMetadataNodes");
        let own = listed.filter_map(|item| definition(&item.value.as_text()?)).collect();
        Self { side, own, meanings: RefCell::default(), digests: RefCell::default() }
    }

    pub(super) fn text_of(&self, node: Metadata) -> Option<Name> {
        match node {
            Metadata::Node(number) => {
                self.own.get(&number).or_else(|| self.side.symbols().nodes.get(&number)).copied()
            }
            Metadata::Inline(node) => Some(node.as_str().into()),
            Metadata::Address(_) => None,
        }
    }

    /// Adds what `node` says to a row. A node that the IR defines is quoted in a comment.
    pub(super) fn push_meaning(&self, node: Metadata, text: &mut Text) {
        let known = self.meanings.borrow().get(&node).copied();
        let (digest, entity, quoted) = known.unwrap_or_else(|| self.meaning(node));
        self.meanings.borrow_mut().insert(node, (digest, entity, quoted));
        text.push_as(quoted.map_or("", Name::as_str), &format!("!{digest:x};"));
        text.entities.extend(entity);
    }

    fn meaning(&self, node: Metadata) -> NodeDigest {
        let Some(text) = self.text_of(node) else {
            // An address differs from run to run, so it can only be told from the others.
            let number = if let Metadata::Node(number) = node { Some(number) } else { None };
            let entity = number.is_none().then(|| Renamable::Node(node.to_string().into()));
            return (digest_of(number), entity, None);
        };
        let words = Words::of_node(&text);
        let (is_own, entity) = match node {
            Metadata::Node(number) if words.is_distinct() => {
                if !self.own.contains_key(&number) && self.side.shares_metadata() {
                    return (digest_of(number), None, None);
                }
                (self.own.contains_key(&number), Renamable::Metadata(number))
            }
            Metadata::Node(number) => {
                (self.own.contains_key(&number), Renamable::Node(words.joined().into()))
            }
            _ => (false, Renamable::Node(words.joined().into())),
        };
        let is_numbered = matches!(node, Metadata::Node(_));
        let needs_quote = is_numbered && (is_own || !self.side.shares_metadata());
        let short: String = text.chars().take(100).collect();
        let quoted = needs_quote.then(|| format!(" ; {node} = {short}").into());
        (self.digest(&words, DEPTH), Some(entity), quoted)
    }

    fn digest(&self, words: &Words<'_>, depth: u8) -> u64 {
        let mut hasher = DefaultHasher::new();
        for word in words.identifying() {
            match word.strip_prefix('!').and_then(|number| number.parse().ok()) {
                Some(number) => self.digest_of_reference(number, depth).hash(&mut hasher),
                None => word.hash(&mut hasher),
            }
        }
        hasher.finish()
    }

    fn digest_of_reference(&self, number: u32, depth: u8) -> u64 {
        if !self.own.contains_key(&number) && self.side.shares_metadata() {
            return digest_of(number);
        }
        let Some(depth) = depth.checked_sub(1) else { return 0 };
        if let Some(&known) = self.digests.borrow().get(&(number, depth)) {
            return known;
        }
        let text = self.text_of(Metadata::Node(number));
        let digest = text.map_or(digest_of(number), |it| self.digest(&Words::of_node(&it), depth));
        self.digests.borrow_mut().insert((number, depth), digest);
        digest
    }
}

fn digest_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
