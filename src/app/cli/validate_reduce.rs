//! `mirkit validate --reduce`

use std::path::Path;
use std::time::Duration;

use indicatif::ProgressBar;

use super::{Failure, io};
use crate::app::reduce::{Fault, IrFault, Observer, Suspect};
use crate::driver::llc::{self, Llc};
use crate::support::demangle::demangled;
use crate::support::diagnostic::quote;

/// Refuses to write the test over any of `inputs`, or among the verdicts.
pub(super) fn demand_own_file<'p>(
    test: &Path,
    mut inputs: impl Iterator<Item = &'p Path>,
) -> Result<(), Failure> {
    let output = io::Output { output: test.to_owned() };
    if io::is_standard(test) || inputs.any(|input| output.is(input)) {
        return Err(Failure::environment("--reduce needs a file other than the input"));
    }
    Ok(())
}

pub(super) fn note_innocence(test: &Path) {
    io::note(format_args!("note: no pass is guilty, so {} is not written", test.display()));
}

/// A guilty pass, and the MIR that it was given.
pub(super) struct GuiltyPass<'a> {
    pub suspect: Suspect<'a>,
    pub function: &'a str,
    pub input: &'a str,
}

impl GuiltyPass<'_> {
    /// Returns whether any of the `ways` to run `llc` repeats the fault.
    pub(super) fn write_test(
        &self,
        llc: &Llc,
        ways: &[Vec<String>],
        path: &Path,
    ) -> Result<bool, Failure> {
        let Some(fault) = Fault::repeat(self.suspect, llc, ways, self.input)? else {
            self.warn_of_no_repeat(llc, "MIR");
            return Ok(false);
        };
        let mut smallest = BestSoFar { text: String::new(), bar: ProgressBar::new_spinner() };
        let ending = fault.reduce(crate::parse(self.input).module, &mut smallest);
        smallest.bar.finish_and_clear();
        // After Ctrl-C, the best so far is still a test.
        self.save(&fault.as_test(&smallest.text), "MIR", path)?;
        ending?;
        Ok(true)
    }

    /// Returns whether the function, taken out of the module `ir`, repeats the fault.
    pub(super) fn write_ir_test(
        &self,
        fault: &IrFault<'_>,
        ir: &str,
        path: &Path,
    ) -> Result<bool, Failure> {
        let bar = ProgressBar::new_spinner().with_message("reducing the IR");
        bar.enable_steady_tick(Duration::from_millis(200));
        let test = fault.test(ir);
        bar.finish_and_clear();
        let Some(test) = test? else {
            self.warn_of_no_repeat(fault.llc, "IR");
            return Ok(false);
        };
        self.save(&test, "IR", path).map(|()| true)
    }

    fn warn_of_no_repeat(&self, llc: &Llc, language: &str) {
        let (llc, pass, function) =
            (llc.path().display(), self.suspect.pass, quote(&demangled(self.function)));
        io::note(format_args!(
            "warning: {llc} does not repeat the fault of {pass} on the {language} of {function} alone"
        ));
    }

    fn save(&self, test: &str, language: &str, path: &Path) -> Result<(), Failure> {
        io::write(path, test)?;
        let (path, lines) = (path.display(), test.lines().count());
        let (pass, function) = (self.suspect.pass, quote(&demangled(self.function)));
        io::note(format_args!(
            "wrote {path}: {lines} lines of {language} that show the fault of {pass} in {function}"
        ));
        Ok(())
    }
}

/// Keeps the latest result of a reduction.
struct BestSoFar {
    text: String,
    bar: ProgressBar,
}

impl Observer for BestSoFar {
    type Error = llc::Error;

    fn testing(&mut self, step: &'static str) {
        self.bar
            .set_message(format!("{} lines; trying to remove {step}", self.text.lines().count()));
        self.bar.tick();
    }

    fn improved(&mut self, text: String) -> Result<(), llc::Error> {
        self.text = text;
        Ok(())
    }
}
