//! `mirkit validate --reduce`

use std::path::Path;

use indicatif::ProgressBar;

use super::{Failure, io};
use crate::app::reduce::{Fault, Observer, Suspect};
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
pub(super) struct Culprit<'a> {
    pub suspect: Suspect<'a>,
    pub function: &'a str,
    pub input: &'a str,
}

impl Culprit<'_> {
    /// Returns whether any of the `ways` to run `llc` repeats the fault.
    pub(super) fn write_test(
        &self,
        llc: &Llc,
        ways: &[Vec<String>],
        path: &Path,
    ) -> Result<bool, Failure> {
        let (pass, function) = (self.suspect.pass, quote(&demangled(self.function)));
        let Some(fault) = Fault::repeat(self.suspect, llc, ways, self.input)? else {
            let llc = llc.path().display();
            io::note(format_args!(
                "warning: {llc} does not repeat the fault of {pass} on the MIR of {function} alone"
            ));
            return Ok(false);
        };
        let mut smallest = Smallest { text: String::new(), bar: ProgressBar::new_spinner() };
        let ending = fault.reduce(crate::parse(self.input).module, &mut smallest);
        smallest.bar.finish_and_clear();
        // After Ctrl-C, the best so far is still a test.
        let test = fault.as_test(&smallest.text);
        io::write(path, &test)?;
        let (path, lines) = (path.display(), test.lines().count());
        io::note(format_args!(
            "wrote {path}: {lines} lines that show the fault of {pass} in {function}"
        ));
        ending?;
        Ok(true)
    }
}

/// Keeps the latest result of a reduction.
struct Smallest {
    text: String,
    bar: ProgressBar,
}

impl Observer for Smallest {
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
