//! `mirkit run`

use std::path::PathBuf;

use super::code::{Code, DumpOptions, Opened};
use super::llc::{CompileOptions, LlcOptions, Terminal, is_ir, names_compiler};
use super::options::PlatformOptions;
use super::stages::RouteOption;
use super::{Failure, Outcome, io, report};
use crate::driver::llc::Compile;
use crate::execute::{Ending, Fault, Input, Limits, Meanings, Runner};
use crate::model::{DebugInfo, Function};
use crate::report::import::StageChoice;
use crate::report::run::RunReport;
use crate::support::demangle;
use crate::target::tables::TableSet;
use crate::target::{Platform, Stated};

/// Run a function, and show what it returns
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mirkit run gcd.mir 12 18\n  \
    mirkit run --function sum --trace test.mir rdi=0x10000 i32@0x10000=7 esi=1\n  \
    mirkit run --function gcd --pass greedy gcd.ll 12 18 -- -O2\n  \
    mirkit run --function gcd --pass irtranslator 12 18 -- clang -O2 -c gcd.c\n\n\
    Exit status: 0 the function has returned; 1 it has trapped, or reached a limit; \
    3 an instruction is not known.")]
pub(super) struct Args {
    /// A .mir file, a dump, a module of IR to compile, or `-`. Leave it out for a compiler's command
    #[arg(required_unless_present = "flags", allow_negative_numbers = true)]
    file: Option<PathBuf>,
    /// Integers and floats such as `7`, `2.5` and `2.5f`, for the argument registers in order; or
    /// settings such as `edi=7`, `i32@0x10000=7` and `call1.eax=7`
    #[arg(value_name = "ARGUMENT", allow_negative_numbers = true)]
    arguments: Vec<String>,
    /// The function to run [default: the only one, or else `main`]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// In a compile or a log, run the code as this pass left it [default: the last stage]
    #[arg(long, value_name = "PASS[,N]")]
    pass: Option<String>,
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
    #[command(flatten)]
    llc: LlcOptions,
    #[command(flatten)]
    route: RouteOption,
    /// llc's flags for compiling FILE, or a compiler's command
    #[arg(last = true)]
    flags: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// Lines for a person
    Text,
    /// One versioned JSON document
    Json,
}

pub(super) fn run(mut args: Args) -> Result<Outcome, Failure> {
    let files = take_files(&mut args);
    let input: Input = args.arguments.join(",").parse().map_err(Failure::environment)?;
    let tables = args.platform.tables.load()?;
    let (code, debug_info) = match &files[..] {
        [file] if args.flags.is_empty() && !is_ir(file) => {
            let pick = args.pass.as_deref().map_or(StageChoice::Last, StageChoice::At);
            DumpOptions::new(args.platform.stated(), &tables).code(file, pick).map(|code| {
                let debug_info = DebugInfo::of(&code.module);
                (code, debug_info)
            })?
        }
        _ => compile(&args, files, &input, &tables)?,
    };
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

    let (report, mut trace, mut printed) =
        (RunReport::new(&code.module, debug_info), Vec::new(), Ok(()));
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

/// Leaves only the function's arguments. A compiler's command names its own source, and a compile
/// by llc may link several modules.
fn take_files(args: &mut Args) -> Vec<PathBuf> {
    let first = args.file.take();
    if names_compiler(&args.flags) {
        args.arguments.splice(..0, first.map(|it| it.display().to_string()));
        return Vec::new();
    }
    let modules = args.arguments.iter().take_while(|it| is_ir(it.as_ref())).count();
    first.into_iter().chain(args.arguments.drain(..modules).map(PathBuf::from)).collect()
}

/// The module as the chosen pass of the compile left it. Its IR may be from another run, whose
/// metadata has other numbers, so the debug information comes apart.
fn compile(
    args: &Args,
    inputs: Vec<PathBuf>,
    input: &Input,
    tables: &TableSet,
) -> Result<(Code, DebugInfo), Failure> {
    let options = CompileOptions { inputs, llc: args.llc.clone(), flags: args.flags.clone() };
    let reading = DumpOptions::new(args.platform.stated(), tables);
    let mut stages = options.stages(args.route.may_use_bridge(), &reading)?;
    let wanted = if input.is_alone { args.function.as_slice() } else { &[] };
    let text = stages.mir_after(args.pass.as_deref(), wanted, &Terminal)?;
    let outline = stages.outline();
    let stated = Stated {
        target: outline.target.clone(),
        llvm: Some(outline.release),
        llc_arguments: stages.compile().map(Compile::flags_for_llc).unwrap_or_default(),
    };
    let name =
        format!("{} after {}", outline.input, args.pass.as_deref().unwrap_or("the last pass"));
    DumpOptions::new(stated, tables)
        .code_in(Opened::Mir(io::Input { name, text }), StageChoice::Last)
        .map(|code| (code, outline.debug_info.clone()))
}

fn choose<'c>(code: &'c Code, wanted: &[String]) -> Result<&'c Function, Failure> {
    code.demand_unique_names().map_err(Failure::refused)?;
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
