//! Removing keys and the entries of lists, such as stack objects.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::app::reduce::picker::Picker;
use crate::model::keys::{self, Shape, WhenOmitted};
use crate::model::yaml::{Collection, List, Map, Member, Value};
use crate::model::{Function, MemorySource, OperandKind, Register, Symbol};

/// The key of a list, and the `id` of an entry.
type EntryId = (&'static str, u32);

/// Offers the members at `depth` below the function's own keys that nothing refers to.
pub(super) fn remove(function: &mut Function, picker: &mut Picker, depth: usize) {
    let needed = entries_in_use(function);
    let constants = function.constants().count();
    let mut walk = Walk { needed: &needed, picker };
    walk.members(&mut function.properties_mut().0, "", Some(keys::FUNCTION), depth);
    if function.constants().count() < constants {
        renumber_constants(function);
    }
}

struct Walk<'a> {
    needed: &'a FxHashSet<EntryId>,
    picker: &'a mut Picker,
}

impl Walk<'_> {
    fn members(
        &mut self,
        members: &mut Collection,
        owner: &'static str,
        shape: Option<Shape>,
        depth: usize,
    ) {
        if depth == 0 {
            return members.retain_members(|member| {
                let key = shape.and_then(|shape| shape.key(member.key()));
                let is_required = key.is_some_and(|key| key.absence == WhenOmitted::Required);
                is_required || self.is_in_use(member, owner) || !self.picker.pick()
            });
        }
        let mut emptied = FxHashSet::default();
        for member in members.lines.iter_mut().filter_map(|line| line.value_mut()) {
            let (key, shape) = (member.key(), shape.and_then(|it| it.of_member(member.key)));
            if let Value::List(List(inner)) | Value::Map(Map(inner)) = &mut member.value {
                let had_members = inner.members().next().is_some();
                self.members(inner, key, shape, depth - 1);
                emptied.extend((had_members && inner.members().next().is_none()).then_some(key));
            }
        }
        members.retain_members(|member| member.key.is_none() || !emptied.contains(member.key()));
    }

    /// Whether `member`, which stands under the key `owner`, is or holds an entry that is in use.
    fn is_in_use(&self, member: &Member, owner: &'static str) -> bool {
        let id = member.value.as_map().and_then(|entry| entry.int("id"));
        let mut inner = member.value.collection().into_iter().flat_map(Collection::members);
        id.is_some_and(|id| self.needed.contains(&(owner, id)))
            || inner.any(|inner| self.is_in_use(inner, member.key()))
    }
}

fn entries_in_use(function: &Function) -> FxHashSet<EntryId> {
    let (mut used, mut declared) = (FxHashSet::default(), FxHashSet::default());
    let mut registers = function.registers_in_keys();
    for instruction in function.instructions().map(|id| &function[id]) {
        for operand in instruction.registers() {
            registers.insert(operand.register);
            declared.extend(operand.class.map(|_| operand.register));
        }
        used.extend(instruction.operands.iter().filter_map(|operand| match operand.kind {
            OperandKind::Stack(object) => Some(("stack", object.id)),
            OperandKind::FixedStack(id) => Some(("fixedStack", id)),
            OperandKind::JumpTable(id) => Some(("entries", id)),
            OperandKind::Symbol { symbol: Symbol::Constant(id), .. } => Some(("constants", id)),
            _ => None,
        }));
        used.extend(instruction.memory.iter().filter_map(|memory| match memory.source? {
            MemorySource::StackObject(object) => Some(("stack", object.id)),
            MemorySource::FixedStackObject(id) => Some(("fixedStack", id)),
            _ => None,
        }));
    }
    used.extend(registers.difference(&declared).filter_map(|register| match register {
        Register::Virtual(id) => Some(("registers", *id)),
        _ => None,
    }));
    used
}

/// llc numbers constants by position, but does not renumber the operands that name them.
fn renumber_constants(function: &mut Function) {
    let numbers: FxHashMap<_, _> = function.constants().map(|it| it.id).zip(0u32..).collect();
    if let Some(Value::List(entries)) = function.properties_mut().get_mut("constants") {
        for entry in entries.iter_mut().filter_map(Value::as_map_mut) {
            if let Some(&number) = entry.int("id").and_then(|id| numbers.get(&id)) {
                entry.set("id", number);
            }
        }
    }
    function.edit_instructions(|instruction| {
        for operand in &mut instruction.operands {
            if let OperandKind::Symbol { symbol: Symbol::Constant(id), .. } = &mut operand.kind {
                *id = numbers.get(id).copied().unwrap_or(*id);
            }
        }
    });
}
