//! The classes of virtual registers: new names, and operands that have come to demand a subclass.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::{UpgradeContext, operands};
use crate::model::{Function, Name, Register};
use crate::target::tables::{NameKind, Tables};

/// Remembers which classes are parts of which, since finding out visits every register.
#[derive(Default)]
pub(super) struct Subclasses(Mutex<FxHashMap<(Name, Name), bool>>);

impl Subclasses {
    fn is_proper_part(&self, part: Name, whole: Name, tables: Tables<'_>) -> bool {
        let find_out = || {
            let all_in = |inner: Name, outer: Name| {
                let mut members =
                    tables.names(NameKind::Register).filter(|it| tables.class_contains(&inner, it));
                members.all(|register| tables.class_contains(&outer, register))
            };
            tables.class(&part).is_some_and(|class| class.allocatable)
                && !all_in(whole, part)
                && all_in(part, whole)
        };
        let mut known = self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        *known.entry((part, whole)).or_insert_with(find_out)
    }
}

pub(super) fn upgrade(plan: &UpgradeContext<'_>, function: &mut Function) {
    let old: FxHashMap<_, _> = function
        .declarations()
        .iter()
        .filter_map(|(register, it)| Some((register, it.class?)))
        .collect();
    let mut names = FxHashMap::default();
    let mut rename = |class| {
        *names.entry(class).or_insert_with(|| operands::renamed(plan, NameKind::Class, class))
    };
    let mut new: FxHashMap<_, _> =
        old.iter().map(|(&register, &class)| (register, rename(class))).collect();
    narrow(plan, function, &mut new);
    new.retain(|register, class| old[register] != *class);
    if !new.is_empty() {
        set_classes(function, &new);
    }
}

/// A subclass serves wherever the old class did, so narrowing changes no other instruction.
fn narrow(
    plan: &UpgradeContext<'_>,
    function: &Function,
    classes: &mut FxHashMap<Register, Name>,
) -> Option<()> {
    let (old_tables, tables) = (plan.tables.at(*plan.releases.first()?)?, plan.tables.at(plan.to)?);
    let mut demands = FxHashMap::<Name, Vec<(usize, Name)>>::default();
    for instruction in function.instructions().map(|id| &function[id]) {
        let new_demands = || {
            let of = |tables: Tables<'_>| -> Vec<Option<Name>> {
                let operands =
                    tables.opcode(&instruction.opcode).map_or(&[][..], |it| &it.operands);
                operands.iter().map(|operand| operand.class.as_deref().map(Name::from)).collect()
            };
            let (old, new) = (of(old_tables), of(tables).into_iter().enumerate());
            new.filter(|(index, class)| old.get(*index) != Some(class))
                .filter_map(|(index, class)| Some((index, class?)))
                .collect()
        };
        for &(index, demanded) in &*demands.entry(instruction.opcode).or_insert_with(new_demands) {
            let operand = instruction.operands.get(index).and_then(|it| it.as_register());
            let whole = operand.filter(|operand| operand.sub_register.is_none());
            if let Some(class) = whole.and_then(|operand| classes.get_mut(&operand.register))
                && *class != demanded
                && plan.classes.is_proper_part(demanded, *class, tables)
            {
                *class = demanded;
            }
        }
    }
    Some(())
}

fn set_classes(function: &mut Function, classes: &FxHashMap<Register, Name>) {
    function.edit_instructions(|instruction| {
        for operand in instruction.registers_mut().filter(|operand| operand.class.is_some()) {
            operand.class = classes.get(&operand.register).copied().or(operand.class);
        }
    });
    function.set_listed_classes(|register| classes.get(&register).copied());
}
