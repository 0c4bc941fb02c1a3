//! The test for a miscompile: llc runs a pass, and the validator still finds the same difference.

use std::time::{Duration, Instant};

use super::oracle::{limit_after, unless_rejected};
use super::search::{Observer, Test, candidate, reduce};
use crate::analysis::View;
use crate::driver::audit::{llc_command, run_llc};
use crate::driver::llc::{Error, Llc, shell_line};
use crate::model::Module;
use crate::target::tables::TableSet;
use crate::target::{Platform, Stated};
use crate::verify::validate::{Reason, Validator};

/// A pass that was found to miscompile a function.
#[derive(Clone, Copy)]
pub(crate) struct Suspect<'a> {
    pub pass: &'a str,
    /// The kind of the difference. A candidate that shows another has strayed.
    pub reason: Reason,
    pub tables: &'a TableSet,
    pub budget: u64,
}

/// The same, with a way to have llc repeat the fault.
#[derive(Clone)]
pub(crate) struct Fault<'a> {
    suspect: Suspect<'a>,
    llc: &'a Llc,
    arguments: Vec<String>,
    /// Code that never returns makes a poor bug report, so a function keeps a return if it had one.
    keeps_return: bool,
    limit: Duration,
}

impl<'a> Fault<'a> {
    /// The first of these `ways` to run `llc` that shows the fault on `input`, if any does.
    pub(crate) fn repeat(
        suspect: Suspect<'a>,
        llc: &'a Llc,
        ways: &[Vec<String>],
        input: &str,
    ) -> Result<Option<Self>, Error> {
        for arguments in ways {
            let (arguments, limit) = (arguments.clone(), llc.timeout());
            let fault = Self { suspect, llc, arguments, keeps_return: false, limit };
            let start = Instant::now();
            if let Some(Reproducer { can_return }) = fault.show(input)? {
                let limit = limit_after(start.elapsed());
                let fault = Self { keeps_return: can_return, limit, ..fault };
                return fault.with_fewer_flags(input).map(Some);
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
        let tables = Platform::of(&input, &self.stated(), self.suspect.tables).tables();
        reduce(input, tables, self, observer)
    }

    /// `input` as a test that fails for as long as the pass is wrong.
    pub(crate) fn as_test(&self, input: &str) -> String {
        let llvm = self.llc.version().major();
        let pass = shell_line(&[self.suspect.pass.to_owned()]);
        let llc = llc_command(&self.arguments);
        format!("# RUN: {llc} | mirkit validate --llvm {llvm} --pass {pass} %s -\n{input}")
    }

    fn stated(&self) -> Stated {
        let (llvm, llc_arguments) = (Some(self.llc.version()), self.arguments.clone());
        Stated { llvm, llc_arguments, ..Stated::default() }
    }

    /// llc verifies what it reads, so a text that shows the fault is valid code.
    fn show(&self, text: &str) -> Result<Option<Reproducer>, Error> {
        let Suspect { pass, reason, tables, budget } = self.suspect;
        let run = run_llc(self.llc, &self.arguments, text, self.limit);
        let Some(output) = unless_rejected(run)? else { return Ok(None) };
        let [Ok(input), Ok(output)] = [text, &*output].map(|it| crate::parse(it).into_result())
        else {
            return Ok(None);
        };
        let platform = Platform::of(&input, &self.stated(), tables);
        let Ok(machine) = platform.machine() else { return Ok(None) };
        let validator = Validator::new(machine).with_budget(budget).with_ir(input.ir());
        let guilty = input.functions().find(|before| {
            let after = output.function(&before.name());
            let verdict = after.map(|after| validator.validate(before, after, Some(pass)));
            matches!(verdict, Some(Ok(verdict)) if verdict.fault() == Some(reason))
        });
        Ok(guilty.and_then(|it| View::new(it, machine).ok()).map(|view| {
            let mut blocks = view.graph().blocks().iter();
            Reproducer {
                can_return: blocks.any(|&it| view.graph().is_reachable(it) && view.returns(it)),
            }
        }))
    }
}

/// A function that shows the fault.
struct Reproducer {
    can_return: bool,
}

impl Test for Fault<'_> {
    fn jobs(&self) -> usize {
        rayon::current_num_threads()
    }

    fn is_interesting(&self, text: &str) -> Result<bool, Error> {
        Ok(self.show(text)?.is_some_and(|it| it.can_return || !self.keeps_return))
    }
}
