//! The things that a function numbers, and the references to them in its body and its keys.

use std::fmt;

use super::properties::numbered;
use super::yaml::{Collection, List, Map, Member, Value};
use super::{BlockRef, Function, MemorySource, Operand, OperandKind, Register, Span, Symbol};

/// Something that one function defines and refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Entity {
    /// `%3`, `$eax`
    Register(Register),
    /// `%bb.1`
    Block(u32),
    /// `%stack.0`
    Stack(u32),
    /// `%fixed-stack.0`
    FixedStack(u32),
    /// `%const.0`
    Constant(u32),
    /// `%jump-table.0`
    JumpTable(u32),
}

impl Entity {
    /// The kinds whose members are listed under a key of their own, besides registers.
    pub(crate) const SLOTS: [Self; 4] =
        [Self::Stack(0), Self::FixedStack(0), Self::Constant(0), Self::JumpTable(0)];

    /// The same kind of entity under another number.
    pub(crate) fn numbered(self, number: u32) -> Self {
        match self {
            Self::Register(_) => Self::Register(Register::Virtual(number)),
            Self::Block(_) => Self::Block(number),
            Self::Stack(_) => Self::Stack(number),
            Self::FixedStack(_) => Self::FixedStack(number),
            Self::Constant(_) => Self::Constant(number),
            Self::JumpTable(_) => Self::JumpTable(number),
        }
    }

    /// What stands before the number.
    pub(crate) fn prefix(self) -> &'static str {
        match self {
            Self::Register(_) => "%",
            Self::Block(_) => "%bb.",
            Self::Stack(_) => "%stack.",
            Self::FixedStack(_) => "%fixed-stack.",
            Self::Constant(_) => "%const.",
            Self::JumpTable(_) => "%jump-table.",
        }
    }

    /// The function's key under which its kind is defined.
    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Register(_) => "registers",
            Self::Block(_) => "body",
            Self::Stack(_) => "stack",
            Self::FixedStack(_) => "fixedStack",
            Self::Constant(_) => "constants",
            Self::JumpTable(_) => "jumpTable",
        }
    }

    /// The YAML entries that define entities of this kind, with their spans.
    pub(crate) fn entries(self, function: &Function) -> impl Iterator<Item = (&Map, Option<Span>)> {
        let keys = function.properties();
        let (map, list) = match self {
            Self::JumpTable(_) => (keys.get(self.key()).and_then(Value::as_map), "entries"),
            _ => (Some(keys), self.key()),
        };
        map.into_iter().flat_map(move |map| map.records(list))
    }

    /// What a value such as `'%bb.1'` under `key` refers to. Targets have keys of their own, so all
    /// count but `name`.
    fn in_value(key: &str, value: &Value) -> Option<Self> {
        if let Value::String(text) = value
            && key != "name"
        {
            Self::read(text)
        } else {
            None
        }
    }

    /// What a word such as `%bb.1.exit` refers to.
    pub(crate) fn read(text: &str) -> Option<Self> {
        let mut kinds = Self::SLOTS.into_iter().chain([Self::Block(0)]);
        let slot = kinds.find_map(|kind| Some(kind.numbered(numbered(text, kind.prefix())?.0)));
        let is_register =
            |it: &Register| !matches!(it, Register::Named(name) if name.contains('.'));
        slot.or_else(|| Register::read(text).filter(is_register).map(Self::Register))
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Entity::*;
        match self {
            Register(register) => register.fmt(f),
            Block(id) | Stack(id) | FixedStack(id) | Constant(id) | JumpTable(id) => {
                write!(f, "{}{id}", self.prefix())
            }
        }
    }
}

impl Operand {
    /// What it refers to, if that is something of the function's own or a register.
    pub fn entity(&self) -> Option<Entity> {
        Some(match self.kind {
            OperandKind::Register(operand) => Entity::Register(operand.register),
            OperandKind::Block(block) => Entity::Block(block.number),
            OperandKind::Stack(object) => Entity::Stack(object.id),
            OperandKind::FixedStack(id) => Entity::FixedStack(id),
            OperandKind::Symbol { symbol: Symbol::Constant(id), .. } => Entity::Constant(id),
            OperandKind::JumpTable(id) => Entity::JumpTable(id),
            _ => return None,
        })
    }
}

impl MemorySource {
    /// The stack object that the source names, if any.
    pub fn entity(self) -> Option<Entity> {
        match self {
            Self::StackObject(object) => Some(Entity::Stack(object.id)),
            Self::FixedStackObject(id) => Some(Entity::FixedStack(id)),
            _ => None,
        }
    }
}

/// What becomes of a reference in the keys.
#[derive(Clone, Copy)]
pub(crate) enum Rewrite {
    Keep,
    Replace(Entity),
    /// Its key or its list item goes. So does a list item whose first key it was.
    Remove,
}

impl Function {
    /// Calls `visit` with each member of its keys at any depth, and its key or else that of its list.
    pub(crate) fn visit_members<'f>(&'f self, mut visit: impl FnMut(&'f Member, &'static str)) {
        fn walk<'f>(
            members: &'f Collection,
            outer_key: &'static str,
            visit: &mut impl FnMut(&'f Member, &'static str),
        ) {
            for member in members.members() {
                let key = member.key.map_or(outer_key, |key| key.as_str());
                visit(member, key);
                member.value.collection().inspect(|inner| walk(inner, key, visit));
            }
        }
        walk(&self.properties.0, "", &mut visit);
    }

    /// Each entity that a value in its keys refers to.
    pub(crate) fn key_references(&self) -> Vec<Entity> {
        let mut found = Vec::new();
        self.visit_members(|member, key| found.extend(Entity::in_value(key, &member.value)));
        found
    }

    /// Asks `rewrite` about each reference in its keys, and tells it the keys that lead there. The
    /// ids of entries are no references.
    pub(crate) fn rewrite_key_references(
        &mut self,
        mut rewrite: impl FnMut(&[&str], Entity) -> Rewrite,
    ) {
        rewrite_references(&mut self.properties_mut().0, &mut Vec::new(), &mut rewrite);
    }

    /// Replaces each reference to a block, in the body and in the keys, for which `new` gives another.
    pub(crate) fn redirect_blocks(&mut self, mut new: impl FnMut(BlockRef) -> Option<BlockRef>) {
        let mut redirect = |block: &mut BlockRef| *block = new(*block).unwrap_or(*block);
        for block in self.blocks().collect::<Vec<_>>() {
            self[block].successors.iter_mut().flatten().for_each(|edge| redirect(&mut edge.block));
        }
        self.edit_instructions(|instruction| instruction.blocks_mut().for_each(&mut redirect));
        self.rewrite_key_references(|_, entity| match entity {
            Entity::Block(number) if let Some(new) = new(BlockRef::new(number)) => {
                Rewrite::Replace(Entity::Block(new.number))
            }
            _ => Rewrite::Keep,
        });
    }
}

/// Returns whether the first member was removed.
fn rewrite_references(
    members: &mut Collection,
    path: &mut Vec<&'static str>,
    rewrite: &mut impl FnMut(&[&str], Entity) -> Rewrite,
) -> bool {
    let stays = |member: &mut Member| {
        let depth = path.len();
        path.extend(member.key.map(|key| key.as_str()));
        let entity = Entity::in_value(path.last().unwrap_or(&""), &member.value);
        let verdict = match (entity, &mut member.value) {
            (Some(entity), _) => rewrite(path, entity),
            (_, Value::List(List(inner)) | Value::Map(Map(inner))) => {
                let has_lost_its_first = rewrite_references(inner, path, rewrite);
                if has_lost_its_first && member.key.is_none() {
                    Rewrite::Remove
                } else {
                    Rewrite::Keep
                }
            }
            _ => Rewrite::Keep,
        };
        path.truncate(depth);
        if let Rewrite::Replace(new) = verdict
            && Some(new) != entity
        {
            member.value = new.to_string().into();
        }
        !matches!(verdict, Rewrite::Remove)
    };
    let verdicts: Vec<_> =
        members.lines.iter_mut().filter_map(|line| line.value_mut()).map(stays).collect();
    if verdicts.contains(&false) {
        let mut remaining = verdicts.iter();
        members.retain_members(|_| remaining.next() == Some(&true));
    }
    verdicts.first() == Some(&false)
}
