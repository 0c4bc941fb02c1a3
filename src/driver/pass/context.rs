//! What a pass knows besides its function.

use std::fmt;
use std::time::Duration;

use super::ExtensionPoint;
use crate::analysis::{Analyses, Unknown};
use crate::model::{DebugInfo, Function, Ir, LlvmVersion};
use crate::report::check::ModuleChecker;
use crate::target::machine::{Machine, NoMachine};
use crate::target::tables::{Opcode, TableSet, Tables};
use crate::target::{Formatters, Target};

/// What a pass knows besides its function.
pub struct Context<'a> {
    pub(super) target: Option<&'a Target>,
    pub(super) llvm: Option<LlvmVersion>,
    pub(crate) tables: &'static TableSet,
    pub(super) machine: &'a Result<Machine<'static>, NoMachine>,
    /// A compile has it only if its options need it, from a run whose metadata has other numbers.
    pub(crate) ir: Option<&'a Ir>,
    pub(super) debug_info: &'a DebugInfo,
    pub(super) point: Option<ExtensionPoint>,
    /// What messages call the place in a compile.
    pub(super) place: Option<&'a str>,
    pub(super) formatters: &'a Formatters,
    pub(super) surroundings: &'a ModuleChecker<'a>,
    /// In a compile, the function as llc printed it.
    pub(super) printed: Option<&'a Function>,
    pub(super) timeout: Duration,
}

impl<'a> Context<'a> {
    /// The target. A compile always has one, and a file need not.
    pub fn target(&self) -> Option<&'a Target> {
        self.target
    }

    /// The release of llc in a compile, or the one that the options name for a file.
    pub fn llvm(&self) -> Option<LlvmVersion> {
        self.llvm
    }

    /// Where in a compile the pass runs. A file has no such point.
    ///
    /// Between two points it is the earlier one, and before the first it is that one.
    pub fn point(&self) -> Option<ExtensionPoint> {
        self.point
    }

    /// What finds the source line of an instruction. In a shared library, it finds none.
    pub fn debug_info(&self) -> &'a DebugInfo {
        self.debug_info
    }

    /// The formatters of the builder that made the pass.
    pub fn formatters(&self) -> &'a Formatters {
        self.formatters
    }

    /// The target's tables, if there are any for it.
    pub fn tables(&self) -> Option<Tables<'static>> {
        let all = self.tables.target(self.target?.triple())?;
        Some(self.llvm.and_then(|llvm| all.at(llvm)).unwrap_or(all))
    }

    /// The target in its release, which the edits of [`mirkit::edit`](crate::edit) need.
    pub fn machine(&self) -> Result<&'a Machine<'static>, NoMachine> {
        self.machine.as_ref().map_err(Clone::clone)
    }

    /// What follows from `function` as it is now. Ask again after an edit.
    pub fn analyses<'f>(&self, function: &'f Function) -> Result<Analyses<'f>, Unknown>
    where
        'a: 'f,
    {
        Analyses::new(function, self.machine()?)
    }

    /// The description of an opcode. Without tables, only those of every target are known.
    pub fn opcode(&self, name: &str) -> Option<&'static Opcode> {
        self.tables().unwrap_or_else(|| self.tables.common()).opcode(name)
    }
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Context");
        fields.field("target", &self.target).field("llvm", &self.llvm).field("point", &self.point);
        fields.finish_non_exhaustive()
    }
}
