//! The test for a miscompile that has no MIR to start from, such as one by instruction selection.
//!
//! The function is extracted with the IR that it needs. `llvm-reduce` then shrinks it, for as long
//! as the validator still finds the pass guilty. A trial takes four runs of llc, so mirkit judges
//! the candidates itself, each only once, and stops when the function is short enough to read.

use std::io::{BufRead, BufReader, Write};
use std::process::Command;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};
use std::{fs, slice, thread};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::Observer;
use super::oracle::limit_after;
use crate::driver::audit::{Audit, Scope};
use crate::driver::llc::{Compile, Error, Llc, Source, shell_line, unless_failed};
use crate::driver::stages::{Stages, Unheard};
use crate::model::{Function, Ir, Module};
use crate::support::process::{self, Running, Socket};
use crate::transform::strip::retain_functions;

/// `llvm-reduce` is ended after this long, and its best so far is the test.
pub(super) const REDUCTION_TIME: Duration = Duration::from_secs(120);

/// A function with so few instructions is not worth the hundreds of trials that shortening takes.
const SHORT: usize = 10;

/// The delta passes that leave the instructions alone. Most succeed at their first trial.
const TIDYING: [&str; 14] = [
    "strip-debug-info",
    "metadata",
    "named-metadata",
    "attributes",
    "target-features-attr",
    "function-data",
    "function-bodies",
    "functions",
    "aliases",
    "global-variables",
    "global-values",
    "global-objects",
    "module-data",
    "arguments",
];

/// `llvm-reduce`'s test. It sends mirkit the candidate's path, and exits with the answer.
const ASK: &str = r#"printf '%s\n' "$0" >&3 && read -r status <&3 && exit "$status""#;

/// A pass that miscompiles a function in a compile by llc.
pub(super) struct IrFault<'a> {
    pub llc: &'a Llc,
    /// The option that the user has named that llc with, if any.
    pub naming: &'a [String],
    pub flags: Vec<String>,
    pub function: &'a String,
    pub pass: String,
    /// Gives the budget and the tables.
    pub scope: Scope<'a>,
    pub may_use_bridge: bool,
}

/// The search for a smaller module that shows an [`IrFault`].
pub(super) struct IrReduction<'a> {
    fault: &'a IrFault<'a>,
    /// The fault's llc, with the time that a candidate may take.
    llc: Llc,
    pub best: String,
    /// By the hash of the text. `llvm-reduce` asks about its best again before every delta pass.
    verdicts: FxHashMap<u128, bool>,
}

impl IrFault<'_> {
    /// Takes the function out of the module `ir`, unless it does not show the fault alone.
    pub(super) fn repeat(&self, ir: &str) -> Result<Option<IrReduction<'_>>, Error> {
        let mut module = Module::new();
        module.set_ir(Some(Ir::new(ir)));
        module.add_function(Function::new(self.function.as_str()));
        retain_functions(&mut module, |_| true);
        let (best, start) = (module.ir().map(Ir::text).unwrap_or_default(), Instant::now());
        Ok(self.is_shown_by(&best, self.llc)?.then(|| IrReduction {
            fault: self,
            llc: self.llc.clone().with_timeout(limit_after(start.elapsed())),
            best,
            verdicts: FxHashMap::default(),
        }))
    }

    /// `ir` as a test whose RUN line fails for as long as the pass is wrong.
    pub(super) fn as_test(&self, ir: &str) -> String {
        let options = ["--function", self.function, "--pass", &self.pass].map(String::from);
        let [options, flags] = [&[self.naming, &options].concat(), &self.flags]
            .map(|words| shell_line(words).replace('%', "%%"));
        let run = format!("; RUN: mirkit validate {options} %s -- {flags}\n");
        run + without_name(ir)
    }

    fn is_shown_by(&self, ir: &str, llc: &Llc) -> Result<bool, Error> {
        let (functions, pass) = (slice::from_ref(self.function), Some(&*self.pass));
        let source = Source::new("a candidate", ir.as_bytes().to_vec());
        let audit = Compile::new(llc.clone(), vec![source], &self.flags).and_then(|compile| {
            let mut stages = Stages::of_compile(compile, self.may_use_bridge);
            Audit::of(&mut stages, Scope { functions, pass, ..self.scope }, &Unheard, |_| ())
        });
        Ok(unless_failed(audit)?
            .is_some_and(|it| it.uncleared.iter().any(|it| it.verdict.fault().is_some())))
    }
}

impl IrReduction<'_> {
    /// Whether [`run`](Self::run) will work on the instructions, which takes far longer.
    pub(super) fn is_long(&self) -> bool {
        self.best.lines().filter(|line| line.starts_with("  ") && !line.contains("#dbg_")).count()
            > SHORT
    }

    /// Improves `best`, which is a test whatever the ending.
    pub(super) fn run(&mut self, observer: &mut impl Observer<Error = Error>) -> Result<(), Error> {
        let listing = self.fault.llc.run_tool("llvm-reduce", ["--print-delta-passes"], b"")?;
        let listing = String::from_utf8_lossy(&listing.bytes) + &*listing.messages;
        let is_known = |pass: &&str| listing.split_whitespace().any(|it| it == *pass);
        let tidying = Vec::from_iter(TIDYING.into_iter().filter(is_known)).join(",");
        observer.improved(self.best.clone())?;
        self.reduce(Some(&tidying), observer)?;
        if self.is_long() {
            self.reduce(None, observer)?;
            self.reduce(Some(&tidying), observer)?;
        }
        Ok(())
    }

    /// Runs `llvm-reduce` with these delta passes, or else with all until the function is short.
    fn reduce(
        &mut self,
        passes: Option<&str>,
        observer: &mut impl Observer<Error = Error>,
    ) -> Result<(), Error> {
        let folder = tempfile::tempdir()?;
        let [input, output] = ["input.ll", "reduced.ll"].map(|it| folder.path().join(it));
        fs::write(&input, &self.best)?;
        // llvm-reduce gives its test no standard streams, but leaves it any other.
        let mut command = Command::new("/bin/sh");
        command.args(["-c", r#"exec "$@" 3<&0"#, "sh"]).arg(self.llc.tool("llvm-reduce")?);
        command.args(["--test=/bin/sh", "--test-arg=-c", &format!("--test-arg={ASK}")]);
        command.args(passes.map(|it| format!("--delta-passes={it}")));
        command.arg("--output").args([output, input]).env("TMPDIR", folder.path());
        let (socket, far_end) = process::socket_pair()?;
        let reducer = Running::start(command, far_end, REDUCTION_TIME)?;
        let abandoned = reducer.abandoned();
        thread::scope(|scope| {
            let supervisor = scope.spawn(|| reducer.finish());
            let answered = self.answer(&socket, passes.is_none(), observer);
            abandoned.store(!matches!(answered, Ok(false)), Ordering::Relaxed);
            match supervisor.join().expect("waiting does not panic") {
                Err(process::Error::Timeout { .. }) => Ok(()),
                _ if process::is_interrupted() => Err(Error::Interrupted),
                Err(process::Error::Interrupted) | Ok(_) => answered.map(drop),
                Err(failure) => Err(failure.into()),
            }
        })
    }

    /// Judges each candidate that is asked about. Returns whether it has stopped at a short one.
    fn answer(
        &mut self,
        mut socket: &Socket,
        is_shortening: bool,
        observer: &mut impl Observer<Error = Error>,
    ) -> Result<bool, Error> {
        for path in BufReader::new(socket).lines() {
            observer.testing(if is_shortening { "instructions" } else { "attributes and globals" });
            let candidate = fs::read_to_string(path?)?;
            let shows_fault = self.judge(&candidate)?;
            if shows_fault {
                self.best = candidate;
                observer.improved(self.best.clone())?;
            }
            if is_shortening && !self.is_long() {
                return Ok(true);
            }
            writeln!(socket, "{}", u8::from(!shows_fault))?;
        }
        Ok(false)
    }

    fn judge(&mut self, candidate: &str) -> Result<bool, Error> {
        let key = xxh3_128(without_name(candidate).as_bytes());
        if let Some(&known) = self.verdicts.get(&key) {
            return Ok(known);
        }
        let shows_fault = self.fault.is_shown_by(candidate, &self.llc)?;
        self.verdicts.insert(key, shows_fault);
        Ok(shows_fault)
    }
}

/// `ir` without the first lines, which name the file that it was read from.
fn without_name(mut ir: &str) -> &str {
    while let Some((line, rest)) = ir.split_once('\n')
        && (line.is_empty()
            || line.starts_with("; ModuleID")
            || line.starts_with("source_filename"))
    {
        ir = rest;
    }
    ir
}
