//! `mirkit validate`

use std::path::{Path, PathBuf};

use super::code::{DumpOptions, Opened};
use super::io::Input;
use super::llc::{CompileOptions, is_ir};
use super::options::PlatformOptions;
use super::stages::RouteOption;
use super::validate_compile::{KeepOptions, Request};
use super::{Failure, Outcome, io, project, verdict};
use crate::app::reduce::{Suspect, TestWriter};
use crate::app::verdicts;
use crate::driver::audit::{Form, Scope, pass_to_run, run_pass};
use crate::report::import::StageChoice;
use crate::report::validate::Verdicts;
use crate::report::verdict::RunCommand;
use crate::syntax::lit::flag_value;
use crate::target::Stated;
use crate::verify::validate::Validator;

const INPUTS: &str = "The code before the pass and after it, or a log of dumps, or modules of IR \
                      to compile, or MIR for llc's -run-pass. One may be `-`";

/// Tell whether a pass changed what a function computes
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mirkit validate --pass greedy before.mir after.mir\n  \
    mirkit validate --pass machine-sink print-after-all.log\n  \
    mirkit validate main.ll -- -O2\n  \
    mirkit validate test.mir -- -run-pass=machine-cp\n  \
    mirkit validate -p build\n  \
    mirkit validate --reduce bug.mir -- clang -O2 -c main.c\n\n\
    Exit status: 0 every change was cleared; 1 different; 2 the input cannot be compared; 3 cannot tell.")]
#[command(mut_args(|it| if it.get_id() == "inputs" { it.help(INPUTS).required_unless_present("build") } else { it }))]
pub(super) struct Args {
    #[arg(short = 'p', value_name = "BUILD", conflicts_with = "inputs", help = project::HELP)]
    build: Option<PathBuf>,
    /// LLVM's pass that made the change, as for -run-pass [default: an edit or a pass of your own,
    /// and in a compile every pass]
    #[arg(long, value_name = "NAME")]
    pass: Option<String>,
    /// Compare only this function; may be repeated
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    /// How many steps one function may take before its verdict is "cannot tell"
    #[arg(long, value_name = "STEPS", default_value_t = Validator::DEFAULT_BUDGET)]
    budget: u64,
    /// How to show the verdicts
    #[arg(long, value_enum, default_value_t = Format::Rich)]
    format: Format,
    #[command(flatten)]
    platform: PlatformOptions,
    #[command(flatten)]
    route: RouteOption,
    #[command(flatten)]
    compile: CompileOptions,
    #[command(flatten)]
    keep: KeepOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// With excerpts of both versions
    Rich,
    /// One JSON document
    Json,
}

impl Args {
    /// The command that runs `files` under the same options. Standard input cannot be read again.
    fn run_command(&self, files: &[impl AsRef<Path>]) -> Option<RunCommand> {
        let files =
            files.iter().map(|it| it.as_ref().to_str().filter(|_| !io::is_standard(it.as_ref())));
        let mut words = self.platform.words();
        words.extend(self.compile.llc.naming());
        words.extend((!self.route.may_use_bridge()).then(|| "--no-bridge".to_owned()));
        words.extend(files.map(|it| it.map(str::to_owned)).collect::<Option<Vec<_>>>()?);
        Some(RunCommand { words, ..RunCommand::default() })
    }
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let inputs = || args.compile.inputs.iter();
    let is_mir = inputs().all(|it| it.extension().is_some_and(|it| it == "mir"));
    let is_compile = !args.compile.flags.is_empty() || inputs().all(|it| is_ir(it));
    let runs_pass = flag_value(&args.compile.flags, "run-pass").is_some();
    let keeps = args.keep.is_any_given();
    let ending = match &args.compile.inputs[..] {
        [file] if is_compile && (is_mir || runs_pass) => one_pass(&args, file),
        _ if is_compile => follow(&args),
        [_] if (args.pass.is_none() || keeps) && !is_mir => follow(&args),
        _ if keeps => {
            Err(Failure::environment("--reduce and --save-pairs need a compile, or a log of one"))
        }
        [log] => two_files(&args, log, None),
        [before, after] => two_files(&args, before, Some(after)),
        _ => Err(Failure::environment("give two files, one log of dumps, or a compile")),
    };
    // Exit 1 would read as "different".
    ending.map_err(|failure| Failure::Silent(failure.show().max(Outcome::Incomplete)))
}

fn follow(args: &Args) -> Result<Outcome, Failure> {
    let (tables, options) = (&args.platform.tables.load()?, &args.compile);
    let (functions, pass) = (&args.functions, args.pass.as_deref());
    let command = args.run_command(&options.inputs);
    let request = Request {
        options,
        scope: Scope { functions, pass, budget: args.budget, tables },
        form: match args.format {
            Format::Rich => Form::Text(verdict::rich),
            Format::Json => Form::Json,
        },
        command: command.map(|it| RunCommand { compile: options.flags.clone(), ..it }),
        keep: &args.keep,
    };
    let (may_use_bridge, reading) =
        (args.route.may_use_bridge(), DumpOptions::new(args.platform.stated(), tables));
    match &args.build {
        Some(build) => request.project(build, may_use_bridge),
        None => request.compile(options.stages(may_use_bridge, &reading)?),
    }
}

fn two_files(args: &Args, before: &Path, after: Option<&Path>) -> Result<Outcome, Failure> {
    let tables = args.platform.tables.load()?;
    let reading = DumpOptions::new(args.platform.stated(), &tables).of_functions(&args.functions);
    let stages = if after.is_none() { args.pass.as_slice() } else { &[] };
    // In a log, `PASS,N` picks one run of the pass.
    let pass = args.pass.as_deref().and_then(|it| it.split(',').next());
    let mut versions = reading.pair(before, after, stages)?;
    // Which dumps of a log were compared is known only to its reader.
    let commands = after
        .filter(|_| versions.iter().all(|it| !it.is_dump))
        .and_then(|after| Some([args.run_command(&[before])?, args.run_command(&[after])?]));
    let verdicts = Verdicts::of(&mut versions, &args.functions, pass, args.budget, &tables);
    show(args.format, &verdicts.map_err(Failure::refused)?, commands.as_ref())
}

/// Has llc run the pass of `-run-pass` on a file of MIR.
fn one_pass(args: &Args, file: &Path) -> Result<Outcome, Failure> {
    if args.pass.is_some() || args.keep.save_pairs.is_some() {
        return Err(Failure::environment("--pass and --save-pairs do not go with -run-pass"));
    }
    let (pass, budget) = (pass_to_run(&args.compile.flags)?, args.budget);
    args.keep.prepare([file].into_iter())?;
    let (tables, llc) =
        (&args.platform.tables.load()?, &args.compile.llc.find(args.platform.dialect.llvm)?);
    let llc_arguments = args.compile.flags.clone();
    let stated = Stated { llvm: Some(llc.version()), llc_arguments, ..args.platform.stated() };
    let (reading, input) = (DumpOptions::new(stated, tables), Input::read(file)?);
    let text = input.text.clone();
    let before = reading.code_in(Opened::Mir(input), StageChoice::Last)?;
    let (text, flags) = run_pass(llc, &before, &text, tables)?;
    let output = Opened::Mir(Input { name: "after.mir".into(), text });
    let commands = args.run_command(&[file]).map(|first| {
        let (mut second, file) = (first.clone(), file.display().to_string());
        let words =
            [&[llc.path().display().to_string()], &flags[..], &[file, "-o".into(), "-".into()]];
        second.producer = Some(words.concat());
        second.words.splice(second.words.len() - 1.., ["-".to_owned()]);
        [first, second]
    });
    let mut versions = [before, reading.code_in(output, StageChoice::Last)?];
    let verdicts = Verdicts::of(&mut versions, &args.functions, Some(pass), budget, tables)
        .map_err(Failure::refused)?;
    let outcome = show(args.format, &verdicts, commands.as_ref())?;
    if let (Some(path), Some((function, reason))) = (&args.keep.reduce, verdicts.first_difference())
    {
        let (suspect, [before, _]) = (Suspect { pass, reason, tables, budget }, versions);
        let writer = TestWriter { llc, naming: args.compile.llc.naming(), path, say: &io::note };
        writer.of_module(suspect, &function, before.module, flags)?;
    } else {
        args.keep.note_innocence();
    }
    Ok(outcome)
}

fn show(
    format: Format,
    verdicts: &Verdicts<'_>,
    commands: Option<&[RunCommand; 2]>,
) -> Result<Outcome, Failure> {
    let shown = match format {
        Format::Rich => verdicts::text(verdicts, commands),
        Format::Json => format!("{:#}\n", verdicts::json(verdicts, commands)),
    };
    verdict::outcome(verdicts.gravest()).despite_closed_pipe(io::print(shown))
}
