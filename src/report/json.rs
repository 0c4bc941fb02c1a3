//! The model as versioned JSON, and back. `docs/mir.schema.json` is the schema.

use crate::model::{Instruction, LlvmVersion, MemorySource, Module, OperandKind};
use crate::syntax::json::{self, Annotator, Meaning};
pub use crate::syntax::json::{JsonError, VERSION, from_str};
use crate::target::{Formatters, OperandSite, Target, TargetFormatter};

/// Writes `module` as JSON. Lines that did not parse are left out.
///
/// The formatter of `target` adds the meaning of each custom token that it knows. With no target,
/// any of `formatters` may.
pub fn to_string(module: &Module, formatters: &Formatters, target: Option<&Target>) -> String {
    let formatters = match target {
        Some(target) => Vec::from_iter(formatters.get(target)),
        None => formatters.iter().collect(),
    };
    let notes = Notes { formatters, cpu: target.and_then(Target::cpu), llvm: module.dialect() };
    json::to_string(module, &notes)
}

struct Notes<'a> {
    formatters: Vec<&'a dyn TargetFormatter>,
    cpu: Option<&'a str>,
    llvm: LlvmVersion,
}

impl Annotator for Notes<'_> {
    fn meanings(&self, instruction: &Instruction) -> Vec<Meaning> {
        let immediates = instruction.operands.iter().enumerate().filter_map(|(index, operand)| {
            let OperandKind::Mnemonic(mnemonic) = operand.kind else { return None };
            let site =
                OperandSite::new(&instruction.opcode, index).on_cpu(self.cpu).in_release(self.llvm);
            let value =
                self.formatters.iter().find_map(|it| it.immediate_value(site, &mnemonic))?;
            Some(Meaning::Immediate { operand: index, value })
        });
        let custom_values = instruction.memory.iter().enumerate().filter_map(|(index, memory)| {
            let Some(MemorySource::Custom(spelling)) = memory.source else { return None };
            let value =
                self.formatters.iter().find_map(|it| it.custom_value(&spelling, self.llvm))?;
            Some(Meaning::CustomValue { memory: index, name: value.name })
        });
        immediates.chain(custom_values).collect()
    }
}
