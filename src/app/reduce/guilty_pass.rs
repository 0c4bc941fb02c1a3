//! Writing a small test of a pass that the validator has found guilty.

use std::path::Path;

use indicatif::ProgressBar;

use super::ir_fault::{IrFault, REDUCTION_TIME};
use super::{Fault, Observer, Suspect};
use crate::driver::audit::{Audit, Scope};
use crate::driver::llc::{Compile, Error, Llc};
use crate::model::Module;
use crate::support::demangle::demangled;
use crate::support::diagnostic::quote;
use crate::support::files;
use crate::transform::strip::retain_functions;
use crate::verify::validate::{Finding, Verdict};

/// Where a test goes, and the llc that must repeat its fault.
pub(crate) struct TestWriter<'a> {
    pub llc: &'a Llc,
    /// The option that the user has named that llc with, if any.
    pub naming: Vec<String>,
    pub path: &'a Path,
    /// Gets each line for the user.
    pub say: &'a dyn Fn(String),
}

impl TestWriter<'_> {
    /// Reduces the first fault that llc repeats: on the pass's input if it can, and else on the IR.
    /// Returns whether there is one.
    pub(crate) fn of_audit(
        &self,
        audit: &Audit<'_>,
        compile: Option<&Compile>,
    ) -> Result<bool, Error> {
        let Scope { tables, budget, .. } = audit.scope;
        for guilty in audit.guilty() {
            let Verdict::Different(Finding { reason, .. }) = guilty.verdict else { continue };
            let pass = &audit.outline.passes[guilty.pass].id.name;
            let function = &audit.outline.functions[guilty.function];
            let [input, _] = audit.files(&[guilty])?.remove(0);
            let (suspect, ways) =
                (Suspect { pass, reason, tables, budget }, audit.llc_arguments(guilty));
            if !guilty.is_selection() && self.of_mir(suspect, function, &input, &ways)? {
                return Ok(true);
            }
            let Some(compile) = compile else { continue };
            let fault = IrFault {
                llc: self.llc,
                naming: &self.naming,
                flags: compile.flags_for_llc(),
                function,
                pass: audit.pass_name(guilty.pass),
                scope: audit.scope,
                may_use_bridge: !audit.outline.is_from_dumps,
            };
            if self.of_ir(pass, &fault, &compile.ir()?)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Reduces the fault that llc with `flags` makes in one function of `module`.
    pub(crate) fn of_module(
        &self,
        suspect: Suspect<'_>,
        function: &str,
        mut module: Module,
        flags: Vec<String>,
    ) -> Result<bool, Error> {
        retain_functions(&mut module, |it| it.name() == function);
        // The test gets a RUN line of its own.
        module.retain_all_comments(|_| false);
        self.of_mir(suspect, function, &module.to_lossless(), &[flags])
    }

    /// Returns whether any of the `ways` to run llc repeats the fault on `input`.
    fn of_mir(
        &self,
        suspect: Suspect<'_>,
        function: &str,
        input: &str,
        ways: &[Vec<String>],
    ) -> Result<bool, Error> {
        let Some(fault) = Fault::repeat(suspect, self.llc, ways, input)? else {
            return self.save(None, "MIR", suspect.pass, function);
        };
        let mut best = BestSoFar::new();
        let ending = fault.reduce(crate::parse(input).module, &mut best);
        best.bar.finish_and_clear();
        // After Ctrl-C, the best so far is still a test.
        self.save(Some(fault.as_test(&best.text)), "MIR", suspect.pass, function)?;
        ending.map(|()| true)
    }

    /// Returns whether the function, taken out of the module `ir`, repeats the fault.
    fn of_ir(&self, pass: &str, fault: &IrFault<'_>, ir: &str) -> Result<bool, Error> {
        let Some(mut reduction) = fault.repeat(ir)? else {
            return self.save(None, "IR", pass, fault.function);
        };
        if reduction.is_long() {
            (self.say)(format!(
                "note: reducing {} lines of IR, for about {} s at most; Ctrl-C keeps the best so far",
                reduction.best.lines().count(),
                REDUCTION_TIME.as_secs()
            ));
        }
        let mut progress = BestSoFar::new();
        let ending = reduction.run(&mut progress);
        progress.bar.finish_and_clear();
        self.save(Some(fault.as_test(&reduction.best)), "IR", pass, fault.function)?;
        match ending {
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(why) => (self.say)(format!("warning: the test could be smaller: {why}")),
            Ok(()) => {}
        }
        Ok(true)
    }

    /// Writes the test or says that there is none, and returns which.
    fn save(
        &self,
        test: Option<String>,
        language: &str,
        pass: &str,
        function: &str,
    ) -> Result<bool, Error> {
        let function = quote(&demangled(function));
        let Some(test) = test else {
            let llc = self.llc.path().display();
            (self.say)(format!(
                "warning: {llc} does not repeat the fault of {pass} on the {language} of {function} alone"
            ));
            return Ok(false);
        };
        // llc tells the two languages apart by the extension, and the user cannot know which it will be.
        let (own, other) = if language == "IR" { ("ll", "mir") } else { ("mir", "ll") };
        let is_misnamed = self.path.extension().is_some_and(|it| it == other);
        let path = if is_misnamed { self.path.with_added_extension(own) } else { self.path.into() };
        files::replace(&path, test.as_bytes()).map_err(|it| Error::unwritable(&path, &it))?;
        let (path, lines) = (path.display(), test.lines().count());
        (self.say)(format!(
            "wrote {path}: {lines} lines of {language} that show the fault of {pass} in {function}"
        ));
        Ok(true)
    }
}

/// Keeps the latest result of a reduction.
struct BestSoFar {
    text: String,
    bar: ProgressBar,
}

impl BestSoFar {
    fn new() -> Self {
        Self { text: String::new(), bar: ProgressBar::new_spinner() }
    }
}

impl Observer for BestSoFar {
    type Error = Error;

    fn testing(&mut self, step: &'static str) {
        self.bar
            .set_message(format!("{} lines; trying to remove {step}", self.text.lines().count()));
        self.bar.tick();
    }

    fn improved(&mut self, text: String) -> Result<(), Error> {
        self.text = text;
        Ok(())
    }
}
