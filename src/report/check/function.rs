//! Checking functions one at a time, as passes leave them.

use super::checker::{Checker, check_function};
use super::ir_names::IrNames;
use super::report::Report;
use super::syntax;
use crate::Parsed;
use crate::model::Module;
use crate::target::Target;
use crate::verify::MultiReleaseVerifier;

/// Knows the names that a module defines, so that each check costs the size of its function alone.
#[derive(Default)]
pub(crate) struct ModuleChecker<'a> {
    names: IrNames<'a>,
    /// The verifiers of a file. A compile has only its own machine's.
    pub verifier: Option<MultiReleaseVerifier<'a, 'static>>,
}

impl<'a> ModuleChecker<'a> {
    /// By default nothing is known, and every name counts as defined.
    pub(crate) fn of(module: &'a Module, verifier: MultiReleaseVerifier<'a, 'static>) -> Self {
        Self { names: IrNames::of(module), verifier: Some(verifier) }
    }
}

impl Checker {
    /// Checks whether llc's parser would read the text that a function printed as.
    pub(crate) fn read_alone(
        &self,
        parsed: &Parsed,
        target: Option<&Target>,
        surroundings: &ModuleChecker<'_>,
    ) -> Report {
        let checker = self.clone().with_target(target.map(Target::triple));
        let mut cx = checker.context(&parsed.module, &checker.platform(&parsed.module));
        cx.target = target.cloned();
        syntax::check(&mut cx, parsed);
        for function in parsed.module.functions() {
            check_function(&mut cx, function, &function.declarations(), &surroundings.names);
        }
        Report::new(&parsed.module, cx)
    }
}
