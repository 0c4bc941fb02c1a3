//! The verifier's errors in code that llc is about to be given.

use super::checker::{Checker, check_function};
use super::ir_names::IrNames;
use super::report::Report;
use super::verifier;
use crate::Diagnostic;
use crate::model::{Function, Module};
use crate::target::Platform;
use crate::verify::{Finding, Rule};

impl Checker {
    /// Turns each function's `findings` into diagnostics. A finding that may follow from a syntax
    /// error is dropped, since llc will report that error itself.
    pub(crate) fn explain(
        &self,
        module: &Module,
        platform: &Platform<'_, '_>,
        functions: &[&Function],
        findings: Vec<Vec<Finding>>,
    ) -> Vec<Diagnostic> {
        if findings.iter().all(Vec::is_empty) {
            return Vec::new();
        }
        let mut cx = self.context(module, platform);
        let mut pending = Vec::new();
        for (function, findings) in functions.iter().zip(findings) {
            check_function(&mut cx, function, &function.declarations(), &IrNames::default());
            pending
                .extend(findings.iter().map(|it| verifier::PendingFinding::new(&cx, function, it)));
        }
        verifier::report(&mut cx, pending);
        cx.diagnostics.retain(|it| Rule::ALL.iter().any(|rule| rule.code() == it.code()));
        Report::new(module, cx).diagnostics
    }
}
