//! `mirkit reduce`

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::ProgressBar;

use super::io::{self, Input, Output};
use super::options::PlatformOptions;
use super::{Failure, Outcome, run_lines};
use crate::app::reduce::{self, Observer, Oracle};
use crate::driver::llc::{self, Llc};
use crate::target::{Platform, Stated};

/// Shrink a file for as long as a test command, given its path, exits 0
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    mirkit reduce --test ./still-crashes.sh crash.mir -o small.mir\n  \
    mirkit reduce crash.mir -o small.mir \\\n    \
    --test 'llc -run-pass=machine-cp -o - \"$1\" 2>&1 | grep -q \"Bad machine code\"'\n\n\
    The input is never changed. After Ctrl-C, the output holds the best result so far.")]
pub(super) struct Args {
    /// A .mir file, or `-`
    file: PathBuf,
    /// A program or a shell command. It gets a candidate's path as "$1", or else as its last argument
    #[arg(long, value_name = "CMD")]
    test: String,
    /// The program that `llc` means in the test [default: $LLC, else the newest on PATH]
    #[arg(long, value_name = "PROGRAM")]
    llc: Option<PathBuf>,
    /// Run this many tests at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<u8>>,
    /// End a test after this long, and reject its candidate [default: ten times what the input
    /// took, and at least 5]
    #[arg(long, value_name = "SECONDS", value_parser = run_lines::seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    platform: PlatformOptions,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let output = &args.output.output;
    if let (Ok(input), Ok(output)) = (args.file.canonicalize(), output.canonicalize())
        && input == output
    {
        return Err(Failure::environment("the output must be another file than the input"));
    }
    let set = args.platform.tables.load()?;
    let (_, module) = Input::read(&args.file)?.parse_in(args.platform.dialect.llvm)?;
    let llc_arguments = args.test.split_whitespace().map(str::to_owned).collect();
    let platform = Platform::of(&module, &Stated { llc_arguments, ..args.platform.stated() }, &set);
    if platform.target().is_none() {
        io::note("warning: no target is known, so more tests are wasted; name it with --target");
    }
    let tables = platform.tables();

    crate::app::signals::on_interrupt(crate::support::process::interrupt);
    let text = reduce::candidate(&module);
    let jobs = args.jobs.map_or_else(rayon::current_num_threads, |jobs| jobs.get().into());
    // A test need not call llc, so it may be missing unless the user has named one.
    let is_named = args.llc.is_some() || std::env::var_os("LLC").is_some_and(|it| !it.is_empty());
    let found = Llc::find(args.llc.as_deref(), None, Llc::DEFAULT_TIMEOUT);
    let llc = if is_named { Some(found?) } else { found.ok() };
    let oracle = Oracle::new(&args.test, llc.as_ref(), (&args.file, &text), args.timeout, jobs)?;
    let before = text.lines().count();
    let mut progress = Progress::new(&oracle, output);
    progress.improved(text)?;
    let ending = reduce::reduce(module, tables, &oracle, &mut progress);
    progress.bar.finish_and_clear();
    if !progress.saves_as_it_goes {
        args.output.write(&progress.best)?;
    }
    let summary = format!("{before} lines to {}, in {} tests", progress.lines, oracle.runs());
    match ending {
        Ok(()) => io::note(format_args!("reduced {summary}")),
        Err(Stop::Test(llc::Error::Interrupted)) => {
            return Err(Failure::environment(format!(
                "interrupted; kept the best so far: {summary}"
            )));
        }
        Err(stop) => return Err(stop.into()),
    }
    Ok(Outcome::Clean)
}

enum Stop {
    Test(llc::Error),
    Output(Failure),
}

impl From<llc::Error> for Stop {
    fn from(error: llc::Error) -> Self {
        Self::Test(error)
    }
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Test(error) => error.into(),
            Stop::Output(failure) => failure,
        }
    }
}

struct Progress<'a> {
    oracle: &'a Oracle,
    output: &'a Path,
    /// The output is a file, and not a stream that takes one result only.
    saves_as_it_goes: bool,
    best: String,
    lines: usize,
    bar: ProgressBar,
    /// The step and the size that the log last showed, where there is no terminal for the bar.
    logged: (&'static str, usize),
}

impl<'a> Progress<'a> {
    fn new(oracle: &'a Oracle, output: &'a Path) -> Self {
        let saves_as_it_goes = !io::is_standard(output) && (output.is_file() || !output.exists());
        let (best, bar) = (String::new(), ProgressBar::new_spinner());
        Self { oracle, output, saves_as_it_goes, best, lines: 0, bar, logged: ("", usize::MAX) }
    }
}

impl Observer for Progress<'_> {
    type Error = Stop;

    fn testing(&mut self, step: &'static str) {
        let status = format!(
            "test {}: {} lines; trying to remove {step}",
            self.oracle.runs() + 1,
            self.lines
        );
        if self.bar.is_hidden() && step != self.logged.0 && self.lines < self.logged.1 {
            self.logged = (step, self.lines);
            io::note(&status);
        }
        self.bar.set_message(status);
        self.bar.tick();
    }

    fn improved(&mut self, text: String) -> Result<(), Stop> {
        (self.lines, self.best) = (text.lines().count(), text);
        if self.saves_as_it_goes {
            io::write(self.output, &self.best).map_err(Stop::Output)?;
        }
        Ok(())
    }
}
