//! The ways to shrink a file.

mod blocks;
mod instructions;
mod keys;
mod module;
mod names;

use super::picker::Picker;
use super::repair::{Context, Substitute};
use crate::model::{Function, Module};

/// One kind of removal, as in `llvm-reduce`.
pub(super) struct DeltaPass {
    /// What it removes.
    pub name: &'static str,
    edit: Edit,
}

enum Edit {
    Module(fn(&mut Module, &Context, &mut Picker)),
    EachFunction(fn(&mut Function, &Context, &mut Picker)),
}

impl DeltaPass {
    pub(super) fn apply(&self, module: &mut Module, context: &Context, picker: &mut Picker) {
        match self.edit {
            Edit::Module(edit) => edit(module, context, picker),
            Edit::EachFunction(edit) => {
                module.functions_mut().for_each(|function| edit(function, context, picker));
            }
        }
    }
}

const fn whole(name: &'static str, edit: fn(&mut Module, &Context, &mut Picker)) -> DeltaPass {
    DeltaPass { name, edit: Edit::Module(edit) }
}

const fn each(name: &'static str, edit: fn(&mut Function, &Context, &mut Picker)) -> DeltaPass {
    DeltaPass { name, edit: Edit::EachFunction(edit) }
}

/// Those that remove the most come first, so that the others have less to try.
pub(super) const DELTA_PASSES: &[DeltaPass] = &[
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
