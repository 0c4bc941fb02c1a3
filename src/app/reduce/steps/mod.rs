//! The ways to shrink a file.

mod blocks;
mod instructions;
mod keys;
mod module;
mod names;

use super::Picker;
use super::repair::Substitute;
use crate::model::{Function, Module};
use crate::target::tables::Tables;

/// What is known of the input, and holds for every candidate.
pub(super) struct Context<'a> {
    pub tables: Tables<'a>,
    /// The input had the key `isSSA`, which older releases refuse.
    pub llc_reads_is_ssa: bool,
}

impl<'a> Context<'a> {
    pub(super) fn new(input: &Module, tables: Tables<'a>) -> Self {
        let has_key = |function: &Function| function.properties().get("isSSA").is_some();
        Self { tables, llc_reads_is_ssa: input.functions().any(has_key) }
    }
}

pub(super) struct Step {
    /// What it removes.
    pub name: &'static str,
    edit: Edit,
}

enum Edit {
    Module(fn(&mut Module, &Context, &mut Picker)),
    EachFunction(fn(&mut Function, &Context, &mut Picker)),
}

impl Step {
    pub(super) fn apply(&self, module: &mut Module, context: &Context, picker: &mut Picker) {
        match self.edit {
            Edit::Module(edit) => edit(module, context, picker),
            Edit::EachFunction(edit) => {
                module.functions_mut().for_each(|function| edit(function, context, picker));
            }
        }
    }
}

const fn whole(name: &'static str, edit: fn(&mut Module, &Context, &mut Picker)) -> Step {
    Step { name, edit: Edit::Module(edit) }
}

const fn each(name: &'static str, edit: fn(&mut Function, &Context, &mut Picker)) -> Step {
    Step { name, edit: Edit::EachFunction(edit) }
}

/// Those that remove the most come first, so that the others have less to try.
pub(super) const STEPS: &[Step] = &[
    whole("functions", module::functions),
    whole("inferred keys", module::inferred),
    whole("debug info", module::debug_info),
    whole("IR bodies", module::ir_bodies),
    each("blocks", blocks::remove),
    each("instructions", |function, context, picker| {
        instructions::remove(function, context, picker, Substitute::ImplicitDef);
    }),
    each("branches", blocks::remove_branches),
    each("block boundaries", blocks::merge),
    each("definitions", |function, context, picker| {
        instructions::remove(function, context, picker, Substitute::Undef);
    }),
    each("copies", instructions::bypass_copies),
    each("memory operands", instructions::memory_operands),
    each("globals", instructions::globals),
    whole("IR attributes", module::ir_attributes),
    whole("IR", module::ir_items),
    whole("IR instructions", module::ir_instructions),
    each("keys", |function, _, picker| keys::remove(function, picker, 0)),
    each("stack objects", |function, _, picker| keys::remove(function, picker, 1)),
    each("nested keys", |function, _, picker| keys::remove(function, picker, 2)),
    each("live-ins", blocks::live_ins),
    each("block attributes", blocks::attributes),
    each("implicit operands", instructions::implicit_operands),
    each("flags", instructions::flags),
    whole("mangled names", names::shorten),
    whole("comments", module::comments),
];
