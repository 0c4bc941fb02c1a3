//! `mirkit bisect`

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::llc::{CompileOptions, Terminal, handle_interrupts};
use super::stages::RouteOption;
use super::tables::TablesOption;
use super::{Failure, Outcome, io, verdict};
use crate::app::bisect::{self, Observer, Options, Report, Subject, Verdict, WithoutListing};
use crate::app::reduce::TestWriter;
use crate::driver::audit::{Audit, Scope};
use crate::driver::llc::{Llc, Tool};
use crate::report::verdict::Judged;
use crate::verify::validate::Validator;

/// Find the file, the function and the pass that make a test fail
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    mirkit bisect -p build --test 'ninja -C build && ctest --test-dir build'\n  \
    mirkit bisect -p . --test 'cargo test --release'\n  \
    mirkit bisect --test ./main -- clang -O2 main.c util.c -o main\n  \
    mirkit bisect --test 'cc f.o -o f && ./f' f.ll -- -O2 -filetype=obj -o f.o\n\n\
    Exit status: 1 the file is found, and perhaps more; 2 the test passes as built, or the search cannot be \
    made; 3 cannot tell.")]
#[command(mut_args(|it| match it.get_id() == "inputs" {
    true => it.required_unless_present_any(["project", "recover"]).help("A module of LLVM IR for llc"),
    false => it,
}))]
pub(super) struct Args {
    /// The shell command that fails, or hangs, when the program is wrong
    #[arg(long, value_name = "COMMAND", required_unless_present_any = ["wrap_rustc", "recover"])]
    test: Option<String>,
    /// Search the build whose compile_commands.json, or Cargo.toml, is in this folder
    #[arg(short = 'p', value_name = "BUILD", conflicts_with_all = ["inputs", "flags"])]
    project: Option<PathBuf>,
    /// Run this ahead of each test [default: the build's own tool, unless the test names one]
    #[arg(long, value_name = "COMMAND")]
    build: Option<String>,
    /// A compiler with which the test passes [default: the same one, with less optimisation]
    #[arg(long, value_name = "PROGRAM")]
    good_compiler: Option<String>,
    /// Flags with which the test passes, added to those of each compile
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    good_flags: Option<String>,
    /// How often a build must pass to count as good. It grows by itself if the test is flaky
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=50))]
    repeat: u16,
    /// Count a test that takes longer than this as failed [default: from how long it takes to pass]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    test_timeout: Option<u32>,
    /// Write a small test of the guilty pass to this file, if the validator has found the fault
    #[arg(long, value_name = "FILE")]
    reduce: Option<PathBuf>,
    /// How to show the result
    #[arg(long, value_enum, default_value_t = Format::Rich)]
    format: Format,
    #[command(flatten)]
    tables: TablesOption,
    #[command(flatten)]
    route: RouteOption,
    #[command(flatten)]
    compile: CompileOptions,
    /// Act as Cargo's RUSTC_WRAPPER for the search in that folder
    #[arg(long, hide = true)]
    wrap_rustc: Option<PathBuf>,
    /// Put back what a killed search has replaced in that build
    #[arg(long, hide = true)]
    recover: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// With the evidence
    Rich,
    /// One JSON document
    Json,
}

impl Observer for Terminal {
    fn progress(&self, line: &str) {
        io::note(line);
    }

    fn draw(&self, judged: Judged<'_>) -> String {
        verdict::rich(judged)
    }
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    if let Some(folder) = &args.wrap_rustc {
        let status = bisect::wrap_rustc(folder, &args.compile.flags);
        return Ok(Outcome::clean_if(status?));
    }
    if let Some(build) = &args.recover {
        bisect::recover(build)?;
        return Ok(Outcome::Clean);
    }
    // Exit 1 would read as "found".
    search(&args).map_err(|failure| Failure::Silent(failure.show().max(Outcome::Incomplete)))
}

fn search(args: &Args) -> Result<Outcome, Failure> {
    handle_interrupts();
    let good_flags = shlex::split(args.good_flags.as_deref().unwrap_or_default());
    let options = Options {
        test: args.test.as_deref().unwrap_or_default(),
        build: args.build.as_deref(),
        good_compiler: args.good_compiler.as_deref(),
        good_flags: good_flags.ok_or(Failure::environment("--good-flags has an unclosed quote"))?,
        repeats: args.repeat.into(),
        test_timeout: args.test_timeout.map(|it| Duration::from_secs(it.into())),
        timeout: args.compile.llc.timeout(),
        may_use_bridge: args.route.may_use_bridge(),
        tables: &args.tables.load()?,
    };
    if let Some(test) = &args.reduce {
        let output = io::Output { output: test.clone() };
        let mut words = args.compile.flags.iter().map(Path::new).filter(|it| it.exists());
        words.try_for_each(|it| output.must_spare(it))?;
        args.compile.inputs.iter().try_for_each(|it| output.must_spare(it))?;
    }
    let report = bisect::bisect(subject(args)?, &options, &Terminal)?;
    let shown = match args.format {
        Format::Rich => report.text(),
        Format::Json => format!("{:#}\n", report.json()),
    };
    let outcome = match report.verdict {
        Verdict::Found => Outcome::Findings,
        Verdict::PassesAsBuilt => Outcome::Incomplete,
        Verdict::NoGoodBuild | Verdict::TooFlaky | Verdict::UndefinedBehavior => {
            Outcome::CannotTell
        }
    };
    let outcome = outcome.despite_closed_pipe(io::print(shown))?;
    if let Some(path) = &args.reduce
        && !write_test(&report, args, &options, path)?
    {
        io::note(format_args!("warning: {} is not written", path.display()));
    }
    Ok(outcome)
}

fn subject(args: &Args) -> Result<Subject<'_>, Failure> {
    let CompileOptions { inputs, llc, flags, .. } = &args.compile;
    let is_llc = |program: &str| {
        Path::new(program).file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"llc"))
    };
    Ok(match (&args.project, args.compile.command()) {
        (Some(build), _) => Subject::Project(build),
        (None, Some([program, arguments @ ..])) if is_llc(program) => Subject::Llc(
            Llc::find(Some(program.as_ref()), None, llc.timeout())?,
            arguments.to_vec(),
        ),
        (None, Some(words)) if inputs.is_empty() => Subject::Command(words),
        (None, _) => {
            let inputs = inputs.iter().map(|it| it.display().to_string());
            Subject::Llc(llc.find(None)?, inputs.chain(flags.iter().cloned()).collect())
        }
    })
}

fn write_test(
    report: &Report,
    args: &Args,
    options: &Options<'_>,
    path: &Path,
) -> Result<bool, Failure> {
    let Some(finding) = report.finding() else {
        io::note("note: only a fault that the validator finds can be reduced");
        return Ok(false);
    };
    let mut stages = finding.origin.stages(options.may_use_bridge, options.timeout)?;
    let (functions, tables) = (std::slice::from_ref(&finding.function), options.tables);
    let scope = Scope { functions, pass: None, budget: Validator::DEFAULT_BUDGET, tables };
    let audit = Audit::of(&mut stages, scope, &WithoutListing(&Terminal), |_| ())?;
    let own = stages.compile().map(|it| it.llc().clone()).filter(|it| it.kind() == Tool::Llc);
    let llc = &own.map_or_else(|| args.compile.llc.find(Some(audit.outline.release)), Ok)?;
    let writer = TestWriter { llc, naming: args.compile.llc.naming(), path, say: &io::note };
    Ok(writer.of_audit(&audit, stages.compile())?)
}
