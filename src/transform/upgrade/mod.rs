//! Rewriting a model for a later release.

mod blocks;
mod classes;
mod element_types;
mod inline_asm;
mod ir;
mod keys;
mod memory;
mod opcodes;
mod operands;
mod pattern;
mod reshape;
pub(crate) mod unjudged;

use rayon::prelude::*;

use crate::Diagnostic;
use crate::model::{Function, LlvmVersion, Module, Span};
use crate::target::TargetFormatter;
use crate::target::tables::Tables;

/// Takes `module` from one of `releases` to the release `to`. Returns what could not be carried over.
pub(crate) fn module(
    module: &mut Module,
    releases: &[LlvmVersion],
    to: LlvmVersion,
    tables: Tables<'_>,
    cpu: Option<&str>,
    formatter: Option<&dyn TargetFormatter>,
) -> Vec<Diagnostic> {
    let (from, facts) = (releases.last().copied().unwrap_or(to), ir::IrFacts::of(module));
    let classes = classes::Subclasses::default();
    let plan = UpgradeContext { releases, from, to, tables, cpu, formatter, ir: &facts, classes };
    let mut problems = module.ir_mut().map_or(Vec::new(), |ir| ir::upgrade(ir, to));
    let functions: Vec<_> = module.functions_mut().collect();
    problems.par_extend(functions.into_par_iter().flat_map_iter(|it| plan.function(it)));
    module.set_dialect(to);
    problems
}

/// What all the functions of a module are upgraded with.
struct UpgradeContext<'a> {
    /// The releases that the module may be for, oldest first.
    releases: &'a [LlvmVersion],
    /// The newest of them.
    from: LlvmVersion,
    to: LlvmVersion,
    /// Over all releases.
    tables: Tables<'a>,
    cpu: Option<&'a str>,
    formatter: Option<&'a dyn TargetFormatter>,
    ir: &'a ir::IrFacts,
    classes: classes::Subclasses,
}

impl UpgradeContext<'_> {
    /// Whether the upgrade may pass the release that made some change.
    fn crosses(&self, major: u8) -> bool {
        self.releases.first().is_some_and(|oldest| oldest.major() < major)
            && major <= self.to.major()
    }

    fn function(&self, function: &mut Function) -> Vec<Diagnostic> {
        let mut problems = Vec::new();
        let mut opcodes = opcodes::Opcodes::new(self);
        for id in function.instructions().collect::<Vec<_>>() {
            let instruction = &mut function[id];
            problems.extend(opcodes.upgrade(instruction).err());
            problems.extend(inline_asm::upgrade(self, instruction).err());
            operands::upgrade(self, instruction);
            instruction.memory.iter_mut().for_each(|memory| memory::upgrade(self, memory));
        }
        classes::upgrade(self, function);
        blocks::upgrade(self, function);
        keys::upgrade(self, function);
        problems
    }
}

pub(crate) fn problem(span: Option<Span>, message: String) -> Diagnostic {
    Diagnostic::error("not_upgraded", span.unwrap_or_default(), message)
}
