//! The test for a miscompile: llc runs a pass, and the validator still finds the same difference.

use std::process::Command;
use std::time::{Duration, Instant};

use super::oracle::{limit_after, unless_rejected};
use super::{Observer, Test, candidate, reduce};
use crate::driver::audit::{Audit, Uncleared, llc_command};
use crate::driver::llc::{Error, Llc, shell_line};
use crate::model::Module;
use crate::support::process;
use crate::target::tables::TableSet;
use crate::target::{Platform, Stated};
use crate::verify::validate::{Finding, Validator, Verdict};

/// A pass that miscompiles, and the way to run it.
#[derive(Clone)]
pub(crate) struct Fault<'a> {
    llc: &'a Llc,
    arguments: Vec<String>,
    pass: &'a str,
    /// The kind of the difference. A candidate that shows another has strayed.
    code: &'static str,
    tables: &'a TableSet,
    budget: u64,
    limit: Duration,
}

impl<'a> Fault<'a> {
    /// The fault of a `guilty` pair and the pass's input, unless `llc` is right on that input alone.
    pub(crate) fn repeat(
        audit: &'a Audit<'_>,
        guilty: &Uncleared,
        llc: &'a Llc,
    ) -> Result<Option<(Self, Module)>, Error> {
        let Verdict::Different(Finding { code, .. }) = guilty.verdict else { return Ok(None) };
        let [input, _] = audit.files(&[guilty])?.remove(0);
        let (pass, scope) = (&*audit.outline.passes[guilty.pass].id.name, audit.scope);
        let (tables, budget, limit) = (scope.tables, scope.budget, llc.timeout());
        for arguments in audit.llc_arguments(guilty) {
            let (fault, start) =
                (Self { llc, arguments, pass, code, tables, budget, limit }, Instant::now());
            if fault.is_interesting(&input)? {
                let fault = Self { limit: limit_after(start.elapsed()), ..fault };
                return Ok(Some((fault.with_fewer_flags(&input)?, crate::parse(&input).module)));
            }
        }
        Ok(None)
    }

    /// Those that name the target stay, since the file may lose its own word on that.
    fn with_fewer_flags(mut self, input: &str) -> Result<Self, Error> {
        const KEPT: [&str; 7] =
            ["mtriple", "march", "mcpu", "mattr", "run-pass", "start-before", "stop-after"];
        for index in (0..self.arguments.len()).rev() {
            let mut shorter = self.clone();
            let flag = shorter.arguments.remove(index);
            let name = flag.trim_start_matches('-').split('=').next().unwrap_or_default();
            if flag.starts_with('-') && !KEPT.contains(&name) && shorter.is_interesting(input)? {
                self = shorter;
            }
        }
        Ok(self)
    }

    /// Tells `observer` of `input`, and then of ever smaller ones that show the fault.
    pub(crate) fn reduce<O: Observer>(
        &self,
        input: Module,
        observer: &mut O,
    ) -> Result<(), O::Error> {
        observer.improved(candidate(&input))?;
        let tables = Platform::of(&input, &self.stated(), self.tables).tables();
        reduce(input, tables, self, observer)
    }

    /// `input` as a test that fails for as long as the pass is wrong.
    pub(crate) fn as_test(&self, input: &str) -> String {
        let llvm = self.llc.version().major();
        let pass = shell_line(&[self.pass.to_owned()]);
        let llc = llc_command(&self.arguments);
        format!("# RUN: {llc} | mirkit validate --llvm {llvm} --pass {pass} %s -\n{input}")
    }

    fn stated(&self) -> Stated {
        let (llvm, llc_arguments) = (Some(self.llc.version()), self.arguments.clone());
        Stated { llvm, llc_arguments, ..Stated::default() }
    }
}

impl Test for Fault<'_> {
    fn jobs(&self) -> usize {
        rayon::current_num_threads()
    }

    /// llc verifies what it reads, so the input is valid code.
    fn is_interesting(&self, text: &str) -> Result<bool, Error> {
        let mut llc = Command::new(self.llc.path());
        llc.args(&self.arguments).args(["-x=mir", "-o", "-"]);
        let run = process::run(llc, text.as_bytes(), self.limit).map_err(Error::from);
        let Some(output) = unless_rejected(run)? else { return Ok(false) };
        let output = String::from_utf8_lossy(&output.bytes);
        let [Ok(input), Ok(output)] = [text, &*output].map(|it| crate::parse(it).into_result())
        else {
            return Ok(false);
        };
        let platform = Platform::of(&input, &self.stated(), self.tables);
        let Ok(machine) = platform.machine() else { return Ok(false) };
        let validator = Validator::new(machine).with_budget(self.budget);
        Ok(input.functions().zip(output.functions()).any(|(before, after)| {
            let verdict = validator.validate(before, after, Some(self.pass));
            matches!(verdict, Ok(Verdict::Different(finding)) if finding.code == self.code)
        }))
    }
}
