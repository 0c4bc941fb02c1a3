//! Where a function names its registers, blocks and slots, in its body and in its keys.

use std::fmt;

use super::document::{Document, touches};
use crate::model::name::unquote;
use crate::model::yaml::{Map, Member};
use crate::model::{Function, Register, Span};
use crate::syntax::parse::words::{Role, Word, words};

/// The words between `%` and `.` that are no register's name.
pub(super) const RESERVED: [&str; 8] =
    ["bb", "stack", "fixed-stack", "const", "jump-table", "subreg", "ir", "ir-block"];

/// Something that one function defines and refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Entity {
    Register(Register),
    Block(u32),
    Stack(u32),
    FixedStack(u32),
    Constant(u32),
    JumpTable(u32),
}

impl Entity {
    /// The same kind of entity under another number.
    pub(super) fn numbered(self, number: u32) -> Self {
        match self {
            Self::Register(_) => Self::Register(Register::Virtual(number)),
            Self::Block(_) => Self::Block(number),
            Self::Stack(_) => Self::Stack(number),
            Self::FixedStack(_) => Self::FixedStack(number),
            Self::Constant(_) => Self::Constant(number),
            Self::JumpTable(_) => Self::JumpTable(number),
        }
    }

    /// What stands between the `%` and the number.
    pub(super) fn prefix(self) -> &'static str {
        match self {
            Self::Register(_) => "",
            Self::Block(_) => "bb.",
            Self::Stack(_) => "stack.",
            Self::FixedStack(_) => "fixed-stack.",
            Self::Constant(_) => "const.",
            Self::JumpTable(_) => "jump-table.",
        }
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Entity::*;
        match self {
            Register(register) => register.fmt(f),
            Block(id) | Stack(id) | FixedStack(id) | Constant(id) | JumpTable(id) => {
                write!(f, "%{}{id}", self.prefix())
            }
        }
    }
}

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
                use Entity::*;
                let bare = spelling.trim_start_matches('%');
                let kinds = [Block(0), Stack(0), FixedStack(0), Constant(0), JumpTable(0)];
                let kind = kinds.into_iter().find(|kind| bare.starts_with(kind.prefix()))?;
                let rest = &bare[kind.prefix().len()..];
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
        let (text, keys) = (document.text(), function.properties());
        let body = document.body_words(function).into_iter();
        let mut all: Vec<_> = body.filter_map(|word| Mention::of_word(text, word)).collect();
        all.extend(entries(keys, "registers", Entity::Register(Register::None)));
        all.extend(entries(keys, "stack", Entity::Stack(0)));
        all.extend(entries(keys, "fixedStack", Entity::FixedStack(0)));
        all.extend(entries(keys, "constants", Entity::Constant(0)));
        if let Some(tables) = keys.get("jumpTable").and_then(|value| value.as_map()) {
            all.extend(entries(tables, "entries", Entity::JumpTable(0)));
        }
        visit_members(keys.members(), "", &mut |member, key| {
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

fn entries(map: &Map, key: &str, kind: Entity) -> impl Iterator<Item = Mention> {
    map.records(key).filter_map(move |(entry, whole)| {
        let (entity, id) = (kind.numbered(entry.int("id")?), entry.member("id")?.value_span()?);
        Some(Mention { entity, kind: Kind::Entry(whole?), span: id, id })
    })
}

/// Calls `visit` with each member at any depth, and its key or else that of its list.
pub(super) fn visit_members<'m>(
    members: impl Iterator<Item = &'m Member>,
    outer_key: &'static str,
    visit: &mut impl FnMut(&'m Member, &'static str),
) {
    for member in members {
        let key = member.key.map_or(outer_key, |key| key.as_str());
        visit(member, key);
        if let Some(inner) = member.value().collection() {
            visit_members(inner.members(), key, visit);
        }
    }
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
