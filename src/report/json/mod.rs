//! The model as versioned JSON, and back. `docs/mir.schema.json` is the schema.
//!
//! ```
//! use mirkit::target::Formatters;
//!
//! let module = mirkit::parse("name: f\nbody: |\n  bb.0:\n    RET 0\n").module;
//! let json = mirkit::json::to_string(&module, &Formatters::built_in(), None);
//! assert!(json.contains(r#""opcode":"RET""#));
//! assert_eq!(mirkit::json::from_str(&json)?, module);
//! # Ok::<(), mirkit::json::JsonError>(())
//! ```

mod analyses;

use std::io::{self, Write};

use crate::model::{
    DebugInfo, Function, Instruction, LlvmVersion, MemorySource, Module, OperandKind,
};
use crate::syntax::json::{self, Annotator, Meaning};
pub use crate::syntax::json::{JsonError, VERSION, from_str};
use crate::target::machine::{Machine, NoMachine};
use crate::target::{Formatters, OperandSite, Platform, Target, TargetFormatter};

/// Writes `module` as JSON. Lines that did not parse are left out.
///
/// The formatter of `target` adds the meaning of each custom token that it knows. With no target,
/// any of `formatters` may.
pub fn to_string(module: &Module, formatters: &Formatters, target: Option<&Target>) -> String {
    let mut bytes = Vec::new();
    json::write(module, &Notes::new(module, formatters, target), &mut bytes)
        .expect("memory takes all");
    String::from_utf8(bytes).expect("JSON is UTF-8")
}

/// The same, to a stream, and perhaps with each function's analyses.
pub(crate) fn write(
    module: &Module,
    formatters: &Formatters,
    platform: &Platform<'_, '_>,
    with_analyses: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let notes = Notes::new(module, formatters, platform.target());
    json::write(module, &Notes { machine: with_analyses.then(|| platform.machine()), ..notes }, out)
}

struct Notes<'a> {
    formatters: Vec<&'a dyn TargetFormatter>,
    cpu: Option<&'a str>,
    llvm: LlvmVersion,
    debug_info: DebugInfo,
    /// `None` if no analyses are wanted.
    machine: Option<Result<&'a Machine<'a>, NoMachine>>,
}

impl<'a> Notes<'a> {
    fn new(module: &Module, formatters: &'a Formatters, target: Option<&'a Target>) -> Self {
        let formatters = match target {
            Some(target) => Vec::from_iter(formatters.get(target)),
            None => formatters.iter().collect(),
        };
        Self {
            formatters,
            cpu: target.and_then(Target::cpu),
            llvm: module.dialect(),
            debug_info: DebugInfo::of(module),
            machine: None,
        }
    }
}

impl Annotator for Notes<'_> {
    fn analyses(&self, function: &Function) -> Option<serde_json::Value> {
        Some(analyses::of(function, self.machine.clone()?, &self.debug_info))
    }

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
