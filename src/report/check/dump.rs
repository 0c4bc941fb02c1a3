//! Checking a dump: what the code means, and not whether llc could read it back.

use super::context::Context;
use super::ir_names::IrNames;
use super::{Checker, Report, check_function, in_reading_order, verifier};
use crate::model::Module;
use crate::report::shelf::Shelf;
use crate::verify::Panel;
use crate::{Diagnostic, FixKind};

impl Checker {
    /// Checks a module that was read from a dump. Nothing is offered as a fix.
    pub(crate) fn check_dump(&self, module: &Module) -> Report {
        let checker = self.clone().with_llvm(module.dialect());
        let platform = checker.platform(module);
        let mut cx = Context::new(&checker, module, &platform);
        let panel = Panel::new(&platform, &checker.tables, module).in_compile(true);
        let panel = (!self.skips_verifier).then_some(&panel);
        verifier::check(&mut cx, module, &Shelf::default(), panel, |cx, function| {
            check_function(cx, function, &IrNames::default());
        });
        let unchecked = cx.unchecked();
        let found = cx.diagnostics.into_iter().filter(|it| !is_about_spelling(it));
        let diagnostics = in_reading_order(cx.text, found.map(|it| it.with_fix(None)).collect());
        Report { text: module.source.clone().unwrap_or_default(), diagnostics, unchecked }
    }
}

fn is_about_spelling(diagnostic: &Diagnostic) -> bool {
    let is_repair = |kind| matches!(kind, FixKind::Lossless | FixKind::Lossy);
    matches!(
        diagnostic.code(),
        "unreadable" | "unquoted_name" | "unnamed_symbol" | "wrong_release" | "bad_metadata"
    ) || diagnostic.fix().is_some_and(|fix| is_repair(fix.kind()))
}
