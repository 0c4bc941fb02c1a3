//! Where a function names its registers, blocks and slots, in its body and in its keys.

use super::document::{Document, touches};
use crate::model::name::unquote;
use crate::model::yaml::Member;
use crate::model::{Entity, Function, Register, Span};
use crate::syntax::parse::words::{Role, Word, words};

/// The words between `%` and `.` that are no register's name.
pub(super) const RESERVED: [&str; 8] =
    ["bb", "stack", "fixed-stack", "const", "jump-table", "subreg", "ir", "ir-block"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// The `id` of an entry of `registers:`, `stack:` or the like, with the span of that entry.
    Entry(Span),
    /// A block's label, or an operand that writes a register.
    Definition,
    Use,
    /// The value of this key.
    Value(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Mention {
    pub entity: Entity,
    pub kind: Kind,
    /// All of `%bb.1.loop`.
    pub span: Span,
    /// Its `1`.
    pub id: Span,
}

impl Mention {
    pub(super) fn defines(&self) -> bool {
        matches!(self.kind, Kind::Entry(_) | Kind::Definition)
    }

    pub(super) fn of_word(text: &str, Word { role, span }: Word) -> Option<Self> {
        let spelling = &text[span.range()];
        let (entity, id) = match role {
            Role::Physical => (Entity::Register(Register::read(spelling)?), span.skip(1)),
            Role::VirtualDef | Role::VirtualUse => {
                let name = &spelling[1..];
                let named = |_| Register::Named(unquote(name));
                (Entity::Register(name.parse().map_or_else(named, Register::Virtual)), span.skip(1))
            }
            Role::Block | Role::BlockLabel | Role::Slot => {
                // A label has no `%`.
                let after = |kind: Entity| {
                    spelling.trim_start_matches('%').strip_prefix(&kind.prefix()[1..])
                };
                let mut kinds = Entity::SLOTS.into_iter().chain([Entity::Block(0)]);
                let (kind, rest) = kinds.find_map(|kind| Some((kind, after(kind)?)))?;
                let (digits, start) = (rest.split('.').next()?, span.end() - rest.len());
                (kind.numbered(digits.parse().ok()?), Span::new(start, start + digits.len()))
            }
            _ => return None,
        };
        let defines = matches!(role, Role::VirtualDef | Role::BlockLabel);
        Some(Self { entity, kind: if defines { Kind::Definition } else { Kind::Use }, span, id })
    }
}

/// The mentions in one function, in the order of the text.
pub(super) struct Mentions(Vec<Mention>);

impl Mentions {
    pub(super) fn of(document: &Document<'_>, function: &Function) -> Self {
        let text = document.text();
        let body = document.body_words(function).into_iter();
        let mut all: Vec<_> = body.filter_map(|word| Mention::of_word(text, word)).collect();
        let kinds = Entity::SLOTS.into_iter().chain([Entity::Register(Register::None)]);
        all.extend(kinds.flat_map(|kind| entries(function, kind)));
        function.visit_members(|member, key| {
            let mention = value_word(text, member, key).and_then(|it| Mention::of_word(text, it));
            all.extend(mention.map(|mention| Mention { kind: Kind::Value(key), ..mention }));
        });
        all.sort_by_key(|mention| mention.span);
        Self(all)
    }

    /// The mention under the cursor, with all those of its function.
    pub(super) fn around(document: &Document<'_>, offset: usize) -> Option<(Mention, Self)> {
        let all = Self::of(document, document.function_at(offset)?);
        Some((*all.0.iter().rfind(|mention| touches(mention.span, offset))?, all))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Mention> + Clone {
        self.0.iter()
    }

    pub(super) fn naming(&self, entity: Entity) -> impl Iterator<Item = &Mention> + Clone {
        self.iter().filter(move |mention| mention.entity == entity)
    }

    /// The instructions that write a register, else where the keys introduce the entity.
    pub(super) fn definitions(&self, entity: Entity) -> Vec<&Mention> {
        let written = self.naming(entity).filter(|it| it.kind == Kind::Definition);
        let written: Vec<_> = written.collect();
        let listed = self.naming(entity).filter(|mention| mention.defines());
        if written.is_empty() { listed.collect() } else { written }
    }
}

fn entries(function: &Function, kind: Entity) -> impl Iterator<Item = Mention> {
    kind.entries(function).filter_map(move |(entry, whole)| {
        let (entity, id) = (kind.numbered(entry.int("id")?), entry.member("id")?.value_span()?);
        Some(Mention { entity, kind: Kind::Entry(whole?), span: id, id })
    })
}

/// The operand that a value such as `'%bb.1'` spells.
pub(super) fn value_word(text: &str, member: &Member, key: &str) -> Option<Word> {
    let span =
        member.value_span().filter(|_| key != "name" && member.value().collection().is_none())?;
    let quotes = usize::from(text[span.range()].starts_with(['\'', '"']));
    let inside = span.start() + quotes..span.end() - quotes;
    text.get(inside.clone())?
        .starts_with(['%', '$'])
        .then(|| words(text, inside, &[]))?
        .first()
        .copied()
}
