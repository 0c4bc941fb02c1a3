//! Verifying what is to be resumed, before llc is started.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::{Checkpoint, Resume};
use crate::Diagnostic;
use crate::model::{Function, LlvmVersion, Module};
use crate::report::check::Checker;
use crate::target::tables::TableSet;
use crate::target::{Platform, Stated};
use crate::verify::{Finding, MultiReleaseVerifier};

static TABLES: TableSet = TableSet::built_in();

/// A module, and what is known about the program that takes it.
struct Code<'m> {
    module: &'m Module,
    platform: Platform<'m, 'static>,
    is_in_compile: bool,
}

impl<'m> Code<'m> {
    fn new(
        module: &'m Module,
        llvm: Option<LlvmVersion>,
        flags: Vec<String>,
        is_in_compile: bool,
    ) -> Self {
        let stated = Stated { target: None, llvm, llc_arguments: flags };
        Self { module, platform: Platform::of(module, &stated, &TABLES), is_in_compile }
    }

    fn errors(&self, functions: &[&Function]) -> Vec<Vec<Finding>> {
        let verifier = MultiReleaseVerifier::new(&self.platform, &TABLES, self.module)
            .in_compile(self.is_in_compile);
        let counts = |it: &Finding| it.is_error() && !(it.is_upkeep && self.is_in_compile);
        let errors =
            |function: &&Function| verifier.verify(function).into_iter().filter(counts).collect();
        functions.par_iter().map(errors).collect()
    }

    fn mistakes(&self, functions: &[&Function]) -> Vec<Diagnostic> {
        Checker::new().explain(self.module, &self.platform, functions, self.errors(functions))
    }
}

/// The functions that already have errors when a compile is stopped.
pub(super) fn faulty(module: &Module, llvm: LlvmVersion, flags: Vec<String>) -> BTreeSet<String> {
    let functions: Vec<_> = module.functions().collect();
    let errors = Code::new(module, Some(llvm), flags, true).errors(&functions);
    let faulty = functions.iter().zip(errors).filter(|(_, errors)| !errors.is_empty());
    faulty.map(|(function, _)| function.name().to_string()).collect()
}

/// The verifier's errors in MIR that is no checkpoint.
pub(crate) fn mistakes_in_plain(module: &Module, how: &Resume<'_>) -> Vec<Diagnostic> {
    let flags = how.flags.words().map(str::to_owned).collect();
    Code::new(module, Some(how.llc.version()), flags, false)
        .mistakes(&Vec::from_iter(module.functions()))
}

impl Checkpoint<'_> {
    /// The verifier's errors in the edited functions. Where llc had left errors of its own, only
    /// the running compile can tell which are new.
    pub(crate) fn mistakes(&self) -> Vec<Diagnostic> {
        let (Some(faulty), Ok(edits)) = (&self.record.replay.faulty, self.revisions()) else {
            return Vec::new();
        };
        let is_judged = |name: &str| edits.functions.contains_key(name) && !faulty.contains(name);
        let module = &self.parsed.module;
        let functions: Vec<_> = module.functions().filter(|it| is_judged(&it.name())).collect();
        Code::new(module, self.version(), self.record.flags.clone(), true).mistakes(&functions)
    }
}
