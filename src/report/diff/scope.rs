//! One function, with what its instructions take from the rest of it.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::metadata::Nodes;
use super::rows::{Rows, Shapes};
use super::side::Side;
use crate::model::yaml::Map;
use crate::model::{
    Declaration, Declarations, Entity, Function, InstId, MemorySource, Name, OperandKind, Register,
    Type,
};
use crate::support::sort;
use crate::target::quirks::NarrowedRegister;
use crate::target::tables::Opcode;

/// What all mentions of a virtual register, and its entry in `registers:`, say together.
pub(super) struct RegisterFacts {
    /// Its class or bank, but never `_`.
    pub class: Option<Name>,
    pub ty: Option<Type>,
    pub has_leading_def: bool,
    /// Its position in the order of first mention.
    pub rank: usize,
}

/// The part of those facts that the declarations lack.
#[derive(Clone, Copy)]
struct RegisterUses {
    has_leading_def: bool,
    rank: u32,
}

pub(super) struct Scope<'a> {
    pub side: &'a Side<'a>,
    pub function: &'a Function,
    /// Kept, since finding it is a search among the keys.
    pub name: Name,
    pub narrowed: Option<NarrowedRegister>,
    declarations: Declarations,
    /// For each of the declarations, if an instruction mentions its register.
    mentions: Vec<Option<RegisterUses>>,
    pub nodes: Nodes<'a>,
    /// The place of each stack object in its list. Fixed ones have no order, and get one here.
    pub positions: FxHashMap<Entity, usize>,
    pub constants: FxHashMap<u32, Name>,
    /// The entries of `callSites:` and `calledGlobals:`, by the call that they describe.
    pub call_entries: FxHashMap<InstId, Vec<(&'static str, &'a Map)>>,
    opcodes: RefCell<FxHashMap<Name, Option<&'a Opcode>>>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(side: &'a Side<'a>, function: &'a Function) -> Self {
        let values = function.constants().map(|constant| {
            (constant.id, super::literal::constant(&constant.value.unwrap_or("".into())).into())
        });
        let declarations = function.declarations();
        Self {
            side,
            function,
            name: function.name(),
            narrowed: side.narrowed_register(function.name()),
            mentions: mentions(function, &declarations),
            declarations,
            nodes: Nodes::new(side, function),
            positions: stack_positions(function),
            constants: values.collect(),
            call_entries: if side.bodies_only {
                Default::default()
            } else {
                call_entries(function)
            },
            opcodes: RefCell::default(),
        }
    }

    pub(super) fn rows(&self, shapes: &mut Shapes) -> Rows {
        Rows::with_registers(&self.declarations, shapes, |rows| {
            rows.extend(super::body::unparsed_rows(self.function));
            if !self.side.bodies_only {
                self.push_property_rows(rows);
            }
            self.push_jump_table_rows(rows);
            self.push_body_rows(rows);
        })
    }

    /// The facts of a virtual register that an instruction mentions.
    pub(super) fn register(&self, register: Register) -> Option<RegisterFacts> {
        let RegisterUses { has_leading_def, rank } =
            self.mentions[self.declarations.position(register)?]?;
        let Declaration { class, ty } = self.declarations.get(register)?;
        let class = class.filter(|&class| class != "_");
        Some(RegisterFacts { class, ty, has_leading_def, rank: rank as usize })
    }

    /// The class that no def shows, since only keys name its register.
    pub(super) fn unmentioned_class(&self, register: Register) -> Option<Name> {
        self.declarations.get(register)?.class.filter(|_| self.register(register).is_none())
    }

    pub(super) fn opcode(&self, name: Name) -> Option<&'a Opcode> {
        *self.opcodes.borrow_mut().entry(name).or_insert_with(|| self.side.tables.opcode(&name))
    }
}

fn mentions(function: &Function, declarations: &Declarations) -> Vec<Option<RegisterUses>> {
    let (mut all, mut count) = (vec![None; declarations.iter().len()], 0);
    for instruction in function.instructions().map(|id| &function[id]) {
        let leading_defs = instruction.leading_defs();
        for (index, operand) in instruction.registers().enumerate() {
            let Some(position) = declarations.position(operand.register) else { continue };
            let mentions = all[position].get_or_insert_with(|| {
                count += 1;
                RegisterUses { has_leading_def: false, rank: count - 1 }
            });
            mentions.has_leading_def |= index < leading_defs;
        }
    }
    all
}

fn stack_positions(function: &Function) -> FxHashMap<Entity, usize> {
    let mut fixed: Vec<_> = function.fixed_stack_objects().collect();
    let mut first_uses = FxHashMap::default();
    for instruction in
        function.instructions().map(|id| &function[id]).take_while(|_| fixed.len() > 1)
    {
        let in_operands = instruction.operands.iter().filter_map(|operand| match operand.kind {
            OperandKind::FixedStack(id) => Some(id),
            _ => None,
        });
        let in_memory = instruction.memory.iter().filter_map(|memory| match memory.source {
            Some(MemorySource::FixedStackObject(id)) => Some(id),
            _ => None,
        });
        for id in in_operands.chain(in_memory) {
            let rank = first_uses.len();
            first_uses.entry(id).or_insert(rank);
        }
    }
    // llc reverses this list on every reading, so only what the objects are can order them.
    sort::by_key(&mut fixed, |it| {
        let traits = (it.kind as u8, it.alignment, it.is_immutable, it.is_aliased);
        let first_use = first_uses.get(&it.id).copied().unwrap_or(usize::MAX);
        (it.offset, it.size, first_use, traits, it.callee_saved_register)
    });
    let fixed = fixed.iter().map(|object| Entity::FixedStack(object.id));
    let others = function.stack_objects().map(|object| Entity::Stack(object.id));
    fixed.zip(0..).chain(others.zip(0..)).collect()
}

pub(super) const CALL_KEYS: [&str; 2] = ["callSites", "calledGlobals"];

/// These entries name a call by its position, which every inserted instruction would shift.
fn call_entries(function: &Function) -> FxHashMap<InstId, Vec<(&'static str, &Map)>> {
    let mut entries = FxHashMap::<_, Vec<_>>::default();
    let blocks = std::cell::LazyCell::new(|| -> Vec<Vec<_>> {
        function.blocks().map(|block| function.instructions_in(block).collect()).collect()
    });
    for key in CALL_KEYS {
        for (entry, _) in function.properties().records(key) {
            let place = entry.int::<usize>("bb").zip(entry.int::<usize>("offset"));
            if let Some(&call) = place.and_then(|(block, offset)| blocks.get(block)?.get(offset)) {
                entries.entry(call).or_default().push((key, entry));
            }
        }
    }
    entries
}
