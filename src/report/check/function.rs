//! Checking functions one at a time, as passes leave them.

use super::checker::{Checker, check_function};
use super::ir_names::IrNames;
use super::report::Report;
use super::scope::Scope;
use super::{blocks, instructions, keys, syntax};
use crate::model::{InstId, Module};
use crate::target::Target;
use crate::verify::MultiReleaseVerifier;
use crate::{FixKind, Parsed};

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
    /// Whether a function of `module` has a lossless fix, looking at no instruction but those `chosen`.
    /// This takes a small part of the time of [`fix`](Self::fix), which parses the text again.
    pub(crate) fn has_lossless_fix(
        &self,
        module: &Module,
        chosen: impl Fn(InstId) -> bool,
    ) -> bool {
        let (mut cx, names) = (self.context(module, &self.platform(module)), IrNames::default());
        for function in module.functions() {
            let (damage, declarations) = (keys::check(&mut cx, function), function.declarations());
            let scope = Scope::new(function, &declarations, &names, damage);
            blocks::check(&mut cx, &scope);
            for id in function.instructions().filter(|&id| chosen(id)) {
                instructions::check(&mut cx, &scope, id);
            }
        }
        cx.diagnostics.iter().filter_map(|it| it.fix()).any(|fix| fix.kind() == FixKind::Lossless)
    }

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
