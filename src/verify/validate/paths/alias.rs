//! What the IR's metadata says about two accesses: `!tbaa`, and `!alias.scope` against `!noalias`.
//!
//! The rules are those of LLVM's language reference. A node that is missing or has an unknown form
//! proves nothing.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::model::ir_index::{IrToken, tokens};
use crate::model::{Ir, IrItemKind, MemoryOperand, Metadata};

/// No real type nests deeper, and a cycle in a broken tree must end.
const MAX_DEPTH: usize = 64;

type Node = u32;

#[derive(Clone, Copy)]
enum Field {
    Node(Node),
    Number(u64),
    Text,
}

/// A `!tbaa` tag: an access of the scalar type `access`, at `offset` in an object of type `base`.
#[derive(Clone, Copy)]
struct Tag {
    base: Node,
    access: Node,
    offset: u64,
}

pub(in crate::verify::validate) struct AliasMetadata<'a> {
    ir: Option<&'a Ir>,
    /// The plain tuples of the IR. Few functions need them, so they are read on first use.
    tuples: OnceLock<FxHashMap<Node, Vec<Field>>>,
}

impl<'a> AliasMetadata<'a> {
    pub(in crate::verify::validate) fn new(ir: Option<&'a Ir>) -> Self {
        Self { ir, tuples: OnceLock::new() }
    }

    pub(in crate::verify::validate) fn are_apart(
        &self,
        one: &MemoryOperand,
        other: &MemoryOperand,
    ) -> bool {
        let nodes = |one, other| match (one, other) {
            (Some(Metadata::Node(one)), Some(Metadata::Node(other))) => Some([one, other]),
            _ => None,
        };
        let excludes = |scopes, noalias| nodes(scopes, noalias).is_some_and(|it| self.excludes(it));
        nodes(one.tbaa, other.tbaa).is_some_and(|it| self.types_are_apart(it) == Some(true))
            || excludes(one.alias_scope, other.noalias)
            || excludes(other.alias_scope, one.noalias)
    }

    fn fields(&self, node: Node) -> &[Field] {
        let read = |ir: &Ir| {
            let items = ir.indented_items().iter().filter(|it| it.kind == IrItemKind::Metadata);
            items.filter_map(|it| tuple(&ir.indented[it.range.clone()])).collect()
        };
        let tuples = self.tuples.get_or_init(|| self.ir.map(read).unwrap_or_default());
        tuples.get(&node).map_or(&[], Vec::as_slice)
    }

    /// Whether, in some domain, the list `noalias` has every scope of the list `scopes`.
    fn excludes(&self, [scopes, noalias]: [Node; 2]) -> bool {
        let members = |list| self.fields(list).iter().filter_map(Field::node);
        let domain = |scope| self.fields(scope).get(1).and_then(Field::node);
        members(scopes).filter_map(domain).any(|own| {
            let mut within = members(scopes).filter(|&it| domain(it) == Some(own));
            within.all(|scope| members(noalias).any(|it| it == scope))
        })
    }

    fn types_are_apart(&self, tags: [Node; 2]) -> Option<bool> {
        let (one, other) = (self.tag(tags[0])?, self.tag(tags[1])?);
        let ancestors = |ty| self.descent(ty, 0).map(|it| it.0);
        // Types of two trees, as of two languages, say nothing about each other.
        let common =
            ancestors(one.access).find(|&ty| ancestors(other.access).any(|it| it == ty))?;
        let overlaps = self.overlaps_part(one, other, common);
        Some(!overlaps.or_else(|| self.overlaps_part(other, one, common)).unwrap_or(false))
    }

    /// If `part` can be an access to a part of the object of `whole`, whether the two can overlap.
    fn overlaps_part(&self, whole: Tag, part: Tag, common: Node) -> Option<bool> {
        if whole.access == whole.base && whole.access == common {
            return Some(true);
        }
        let (ty, offset) = self.descent(whole.base, whole.offset).find(|it| it.0 == part.base)?;
        Some(offset == part.offset || ty == whole.access || part.base == part.access)
    }

    /// The types that hold the byte at `offset` of `ty`, each with that byte's offset in it: a struct,
    /// its member, and then the ancestors of a scalar, up to the root.
    fn descent(&self, ty: Node, offset: u64) -> impl Iterator<Item = (Node, u64)> {
        let inner = |&(ty, offset): &(Node, u64)| {
            let members = self.fields(ty).get(1..)?.chunks(2).filter_map(|it| match *it {
                [Field::Node(member), Field::Number(start)] => Some((member, start)),
                [Field::Node(parent)] => Some((parent, 0)),
                _ => None,
            });
            let (member, start) = members.take_while(|it| it.1 <= offset).last()?;
            Some((member, offset - start))
        };
        std::iter::successors(Some((ty, offset)), inner).take(MAX_DEPTH)
    }

    /// A type starts with its name, except in the format of `-new-struct-path-tbaa`, which is not read.
    fn tag(&self, node: Node) -> Option<Tag> {
        let [Field::Node(base), Field::Node(access), Field::Number(offset), ..] =
            *self.fields(node)
        else {
            return None;
        };
        let is_named = |ty| matches!(self.fields(ty), [Field::Text, ..]);
        (is_named(base) && is_named(access)).then_some(Tag { base, access, offset })
    }
}

impl Field {
    fn node(&self) -> Option<Node> {
        if let Self::Node(node) = *self { Some(node) } else { None }
    }
}

/// The number and the fields of `!3 = !{!"int", !2, i64 0}`. Anything but a flat tuple gives `None`.
fn tuple(item: &str) -> Option<(Node, Vec<Field>)> {
    let mut tokens = tokens(item).map(|(token, range)| (token, &item[range]));
    let node = |word: &str| word.strip_prefix('!')?.parse().ok();
    let own = node(tokens.next()?.1)?;
    tokens.find(|it| it.0 == IrToken::Open).filter(|it| it.1 == "{")?;
    let mut fields = Vec::new();
    for (token, word) in tokens {
        match token {
            IrToken::Metadata => fields.push(Field::Node(node(word)?)),
            IrToken::Word if word.starts_with('"') => fields.push(Field::Text),
            IrToken::Word if matches!(word, "i32" | "i64") => {}
            IrToken::Word => fields.push(Field::Number(word.parse().ok()?)),
            IrToken::Punctuation | IrToken::Close => {}
            _ => return None,
        }
    }
    Some((own, fields))
}
