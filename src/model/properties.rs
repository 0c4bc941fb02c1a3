//! Typed access to a function's keys. The frame's are in `frame`.
//!
//! These read leniently: an entry that lacks its id is passed over, and `check` reports it.

use super::keys::{self, Shape};
use super::layout::{Item, Line};
use super::name::names;
use super::yaml::{List, Map, Member, Value};
use super::{BlockRef, Function, Name, Register, Releases, Span};

/// An entry of `registers:`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VirtualRegister {
    /// Its number.
    pub id: u32,
    /// Its class, its bank or `_`.
    pub class: Option<Name>,
    /// The register that the allocator should try first.
    pub preferred_register: Option<Register>,
    /// The target's flags, such as `WWM_REG`.
    pub flags: Vec<Name>,
    /// Where it was parsed from.
    pub span: Option<Span>,
}

/// An entry of the function's `liveins:`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionLiveIn {
    /// The physical register that holds an argument.
    pub register: Register,
    /// The virtual register that it is copied to.
    pub virtual_register: Option<Register>,
    /// Where it was parsed from.
    pub span: Option<Span>,
}

/// An entry of `constants:`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Constant {
    /// The `N` of `%const.N`.
    pub id: u32,
    /// An IR constant, or the target's own text.
    pub value: Option<Name>,
    /// The stated alignment. `None` means the alignment of the constant's type.
    pub alignment: Option<u64>,
    /// Whether the value is the target's own text, which llc cannot read.
    pub is_target_specific: bool,
    /// Where it was parsed from.
    pub span: Option<Span>,
}

/// An entry of `jumpTable:`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JumpTable {
    /// The `N` of `%jump-table.N`.
    pub id: u32,
    /// How all of the function's tables are encoded, such as `label-difference32`.
    pub kind: Option<Name>,
    /// Its destinations.
    pub blocks: Vec<BlockRef>,
    /// Where it was parsed from.
    pub span: Option<Span>,
}

/// An entry of `callSites:`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallSite {
    /// The position of the call's block in the layout, which need not be its number.
    pub block_position: u32,
    /// The position of the call in that block, counting bundle members.
    pub offset: u32,
    /// The arguments that are passed in registers, by index.
    pub forwarded_arguments: Vec<(u32, Register)>,
    /// The type ids of what an indirect call may reach.
    pub callee_type_ids: Vec<u64>,
    /// Where it was parsed from.
    pub span: Option<Span>,
}

impl Function {
    /// All of its keys but `body`, known or not.
    pub fn properties(&self) -> &Map {
        &self.properties
    }

    /// All of its keys but `body`, for editing.
    pub fn properties_mut(&mut self) -> &mut Map {
        self.register_counter.forget();
        &mut self.properties
    }

    /// Changes the value of `key`, or adds the key where llc would print it.
    pub fn set_property(&mut self, key: &str, value: impl Into<Value>) {
        self.register_counter.forget();
        *self.property_or_insert(key) = value.into();
    }

    /// Whether a key such as `tracksRegLiveness` is set to true.
    pub fn has_property(&self, key: &str) -> bool {
        self.properties.bool(key) == Some(true)
    }

    /// The entries of `registers:`, in order. Other registers are declared by their operands.
    pub fn registers(&self) -> impl Iterator<Item = VirtualRegister> {
        self.properties.records("registers").filter_map(|(entry, span)| {
            Some(VirtualRegister {
                id: entry.int("id")?,
                class: entry.text("class"),
                preferred_register: entry.register("preferred-register"),
                flags: entry.items("flags").filter_map(|flag| flag.value.as_text()).collect(),
                span,
            })
        })
    }

    /// The number and the class of each of [`registers`](Self::registers), at less cost.
    pub(crate) fn listed_classes(&self) -> impl Iterator<Item = (u32, Option<Name>)> {
        self.properties.records("registers").filter_map(|(entry, _)| {
            let [id, class] = entry.members_named(names!["id", "class"]);
            let class = class.and_then(|it| it.value.as_text()).filter(|&it| names![""] != &[it]);
            Some((id?.value.as_int()?, class))
        })
    }

    /// Declares a virtual register of that class or bank, with a number above all in use, or
    /// else the lowest free one.
    pub fn add_register(&mut self, class: &str) -> Register {
        let id = self.take_register_number();
        self.push_record("registers", [("id", id.into()), ("class", class.into())]);
        Register::Virtual(id)
    }

    /// Changes the class of each entry of `registers:` for which `class` gives one.
    pub(crate) fn set_listed_classes(&mut self, class: impl Fn(Register) -> Option<Name>) {
        let list = self.properties.get_mut("registers").and_then(Value::as_list_mut);
        for entry in list.into_iter().flat_map(|list| list.iter_mut()).filter_map(Value::as_map_mut)
        {
            if let Some(class) = entry.int("id").and_then(|id| class(Register::Virtual(id))) {
                entry.set("class", class);
            }
        }
    }

    /// The entries of the function's `liveins:`.
    pub fn live_ins(&self) -> impl Iterator<Item = FunctionLiveIn> {
        self.properties.records("liveins").filter_map(|(entry, span)| {
            let virtual_register = entry.register("virtual-reg");
            Some(FunctionLiveIn { register: entry.register("reg")?, virtual_register, span })
        })
    }

    /// The entries of `constants:`.
    pub fn constants(&self) -> impl Iterator<Item = Constant> {
        self.properties.records("constants").filter_map(|(entry, span)| {
            Some(Constant {
                id: entry.int("id")?,
                value: entry.text("value"),
                alignment: entry.int("alignment"),
                is_target_specific: entry.bool("isTargetSpecific") == Some(true),
                span,
            })
        })
    }

    /// The entries of `jumpTable:`.
    pub fn jump_tables(&self) -> impl Iterator<Item = JumpTable> {
        let tables = self.properties.get("jumpTable").and_then(Value::as_map);
        let kind = tables.and_then(|tables| tables.text("kind"));
        tables.into_iter().flat_map(|tables| tables.records("entries")).filter_map(
            move |(entry, span)| {
                let blocks =
                    entry.items("blocks").filter_map(|item| item.value.as_block()).collect();
                Some(JumpTable { id: entry.int("id")?, kind, blocks, span })
            },
        )
    }

    /// The destinations of `%jump-table.id`, for editing.
    pub(crate) fn jump_table_mut(&mut self, id: u32) -> Option<&mut List> {
        let tables = self.properties.get_mut("jumpTable")?.as_map_mut()?;
        let mut entries =
            tables.get_mut("entries")?.as_list_mut()?.iter_mut().filter_map(Value::as_map_mut);
        entries.find(|entry| entry.int("id") == Some(id))?.get_mut("blocks")?.as_list_mut()
    }

    /// The entries of `callSites:`.
    pub fn call_sites(&self) -> impl Iterator<Item = CallSite> {
        self.properties.records("callSites").filter_map(|(entry, span)| {
            let argument =
                |(entry, _): (&Map, _)| Some((entry.int("arg")?, entry.register("reg")?));
            Some(CallSite {
                block_position: entry.int("bb")?,
                offset: entry.int("offset")?,
                forwarded_arguments: entry.records("fwdArgRegs").filter_map(argument).collect(),
                callee_type_ids: entry
                    .items("calleeTypeIds")
                    .filter_map(|id| id.value.as_int())
                    .collect(),
                span,
            })
        })
    }

    /// The releases that have all of its keys, or `None` if no one release has.
    pub fn releases(&self) -> Option<Releases> {
        releases_of(&self.properties, keys::FUNCTION)
    }

    pub(super) fn push_record(
        &mut self,
        key: &str,
        record: impl IntoIterator<Item = (&'static str, Value)>,
    ) {
        let record = Map::from_iter(record);
        match self.property_or_insert(key) {
            Value::List(list) => list.push(record),
            other => *other = List::from_iter([record]).into(),
        }
    }

    fn property_or_insert(&mut self, key: &str) -> &mut Value {
        if self.properties.get(key).is_none() {
            let rank = |name: &str| keys::FUNCTION.keys().iter().position(|key| key.name == name);
            let own_rank = rank(key).unwrap_or(usize::MAX);
            let lines = &mut self.properties.0.lines;
            let before_body = lines.iter().take_while(|line| !matches!(line.item(), Item::Marker));
            let comes_earlier = |member: &Member| rank(member.key()) < Some(own_rank);
            let earlier =
                before_body.enumerate().filter(|(_, line)| line.value().is_some_and(comes_earlier));
            let at = earlier.last().map_or(0, |(index, _)| index + 1);
            lines.insert(at, Line::of(Member::new(Some(key.into()), Value::Null)));
        }
        self.properties.get_mut(key).expect("the key was just added")
    }
}

fn releases_of(map: &Map, shape: Shape) -> Option<Releases> {
    map.members().try_fold(Releases::ALL, |releases, member| {
        let name = member.key();
        let is_scalar = member.value != Value::Null && member.value.collection().is_none();
        let mut candidates = shape.keys().iter().filter(|key| key.name == name);
        // A key that changed shape stands twice, as text and then as a list.
        let Some(key) = (if is_scalar { candidates.next() } else { candidates.next_back() }) else {
            return Some(releases);
        };
        // llc writes all items of a list with the same keys, so the first one tells.
        let inner = match (&member.value, key.shape.item()) {
            (Value::Map(map), _) => releases_of(map, key.shape)?,
            (Value::List(list), Some(item)) if let Some(Value::Map(first)) = list.iter().next() => {
                releases_of(first, item)?
            }
            (Value::Null, _) => return Some(releases),
            _ => Releases::ALL,
        };
        releases.intersect(key.releases)?.intersect(inner)
    })
}

impl Map {
    pub(crate) fn register(&self, key: &str) -> Option<Register> {
        Register::read(&self.text(key)?)
    }
}

impl Value {
    /// The block that a string such as `'%bb.1'` names.
    pub(crate) fn as_block(&self) -> Option<BlockRef> {
        let (number, name) = numbered(self.as_text()?.as_str(), "%bb.")?;
        Some(BlockRef { number, name })
    }
}

/// Reads `prefix`, a number, and perhaps a dot and a name.
pub(crate) fn numbered(text: &str, prefix: &str) -> Option<(u32, Option<super::Label>)> {
    let rest = text.trim().strip_prefix(prefix)?;
    let (number, name) =
        rest.split_once('.').map_or((rest, None), |(number, name)| (number, Some(name)));
    Some((number.parse().ok()?, name.map(super::Label::unquoted)))
}
