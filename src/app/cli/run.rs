//! `mirkit run`

use std::path::PathBuf;

use super::code::{Code, Reading, StageOption};
use super::options::PlatformOptions;
use super::{Failure, Outcome, io, report};
use crate::execute::{Ending, Fault, Input, Limits, Meanings, Runner};
use crate::model::Function;
use crate::report::run::RunReport;
use crate::support::demangle;
use crate::target::Platform;

/// Run a function, and show what it returns
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mirkit run gcd.mir 12 18\n  \
    mirkit run --function sum --trace test.mir rdi=0x10000 i32@0x10000=7 esi=1\n\n\
    Exit status: 0 the function has returned; 1 it has trapped, or reached a limit; \
    3 an instruction is not known.")]
pub(super) struct Args {
    /// A .mir file, a dump or `-`
    file: PathBuf,
    /// Integers and floats such as `7`, `2.5` and `2.5f`, for the argument registers in order; or
    /// settings such as `edi=7`, `i32@0x10000=7` and `call1.eax=7`
    #[arg(value_name = "ARGUMENT", allow_negative_numbers = true)]
    arguments: Vec<String>,
    /// The function to run [default: the only one, or else `main`]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    #[command(flatten)]
    stage: StageOption,
    /// Show each instruction, with the values that it writes
    #[arg(long)]
    trace: bool,
    /// Stop after so many instructions
    #[arg(long, value_name = "STEPS", default_value_t = Limits::DEFAULT.steps)]
    max_steps: u64,
    /// Stop once the code has written so many bytes of memory
    #[arg(long, value_name = "BYTES", default_value_t = Limits::DEFAULT.memory)]
    max_memory: u64,
    /// How to show the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    platform: PlatformOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// Lines for a person
    Text,
    /// One versioned JSON document
    Json,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let input: Input = args.arguments.join(",").parse().map_err(Failure::environment)?;
    let tables = args.platform.tables.load()?;
    let code = Reading::new(args.platform.stated(), &tables).code(&args.file, args.stage.pick())?;
    let function = choose(&code, args.function.as_slice())?;
    let (platform, meanings) =
        (Platform::of(&code.module, &code.stated, &tables), Meanings::built_in());
    let machine = platform
        .machine()
        .map_err(|why| Failure::refused(format!("{why}; see --target and --tables")))?;
    let runner = Runner::new(&code.module, machine, &meanings).map_err(|why| {
        io::note(format_args!("error: {why}"));
        Failure::Silent(Outcome::CannotTell)
    })?;
    let runner = runner.with_limits(Limits::new(args.max_steps, args.max_memory));

    let (report, mut trace, mut printed) = (RunReport::new(&code.module), Vec::new(), Ok(()));
    let outcome = match (args.trace, args.format) {
        (false, _) => runner.run(function, &input),
        (true, Format::Json) => runner.trace(function, &input, |it| trace.push(it)),
        (true, Format::Text) => runner.trace(function, &input, |it| {
            if printed.is_ok() {
                printed = io::print(report.retired(&it));
            }
        }),
    };
    let outcome = outcome.map_err(Failure::environment)?;
    let printed = printed.and_then(|()| match args.format {
        Format::Text => io::print(report.text(&outcome)),
        Format::Json => io::print(format!(
            "{:#}\n",
            report.json(&function.name(), &outcome, args.trace.then_some(&trace))
        )),
    });
    let Ending::Stopped(fault, location) = outcome.ending else {
        return Outcome::Clean.despite_closed_pipe(printed);
    };
    match report.stop(fault, location) {
        Ok(stop) => io::note(
            report::rich(&code.name, code.module.source().unwrap_or_default(), &[stop]).trim_end(),
        ),
        Err(message) => io::note(format_args!("error: {message}")),
    }
    (if fault == Fault::Unknown { Outcome::CannotTell } else { Outcome::Findings })
        .despite_closed_pipe(printed)
}

fn choose<'c>(code: &'c Code, wanted: &[String]) -> Result<&'c Function, Failure> {
    let all = Vec::from_iter(code.module.functions().filter(|it| it.blocks().next().is_some()));
    demangle::demand_all(wanted, all.iter().map(|it| it.name().as_str()))
        .map_err(|lack| Failure::refused(format!("{} {lack}", code.name)))?;
    let matching = Vec::from_iter(all.iter().filter(|it| demangle::is_wanted(wanted, &it.name())));
    match (&matching[..], matching.iter().find(|it| it.name() == "main")) {
        ([only], _) | (_, Some(only)) => Ok(only),
        ([], _) => Err(Failure::refused(format!("{} has no function with a body", code.name))),
        (many, None) => Err(Failure::environment(format!(
            "{} has {} such functions; name one with --function",
            code.name,
            many.len()
        ))),
    }
}
