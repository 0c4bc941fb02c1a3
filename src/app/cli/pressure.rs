//! `mirkit pressure`

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::code::{Code, DumpOptions};
use super::io::Output;
use super::llc::{CompileOptions, Terminal, is_ir};
use super::options::PlatformOptions;
use super::stages::RouteOption;
use super::{Failure, Outcome, project};
use crate::app::pictures::cfg::select;
use crate::driver::project::Project;
use crate::model::{Function, Module};
use crate::report::import::StageChoice;
use crate::report::lazy::Stubs;
use crate::report::pressure::{self, Report};
use crate::target::Platform;
use crate::target::machine::NoMachine;
use crate::target::tables::TableSet;

const INPUTS: &str = "A .mir file, a dump or `-`. Or modules of IR, to compile up to the allocator";

/// Show where register pressure peaks and what is live there, or what was spilled
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mirkit pressure test.mir\n  \
    mirkit pressure --annotate --function main test.mir\n  \
    mirkit pressure -- clang -O2 -g -c main.c\n  \
    mirkit pressure -p build --function main\n\n\
    Exit status 1 means that the pressure of some function is unknown.")]
#[command(mut_args(|it| if it.get_id() == "inputs" { it.help(INPUTS).required_unless_present("build") } else { it }))]
pub(super) struct Args {
    #[arg(short = 'p', value_name = "BUILD", conflicts_with_all = ["inputs", "llc"], help = project::HELP)]
    build: Option<PathBuf>,
    /// Show only this function; may be repeated
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    /// Take each function as this pass left it [default: in a compile, ahead of the allocator, and
    /// in a log, as it was last dumped]
    #[arg(long, value_name = "PASS[,N]")]
    pass: Option<String>,
    /// Print the code, with the pressure beside each line
    #[arg(long, conflicts_with = "format")]
    annotate: bool,
    /// How to show the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    platform: PlatformOptions,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    route: RouteOption,
    #[command(flatten)]
    compile: CompileOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Tables for a person
    Text,
    /// One versioned JSON document
    Json,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    args.compile.inputs.iter().try_for_each(|input| args.output.must_spare(input))?;
    let (tables, pass) = (&args.platform.tables.load()?, args.pass.as_deref());
    if let Some(build) = &args.build {
        return of_build(&args, build, tables);
    }
    let reading = DumpOptions::new(args.platform.stated(), tables)
        .of_functions(&args.functions)
        .lazily(Stubs::AllButHuge);
    let file = match (&args.compile.inputs[..], &args.compile.flags[..]) {
        ([file], []) if !is_ir(file) => Some(file.as_path()),
        // Here a `--` only ends the options.
        ([], [file]) => Some(Path::new(file)),
        _ => None,
    };
    let (code, is_parsed) = if let Some(file) = file {
        args.output.must_spare(file)?;
        reading.code_despite_errors(file, pass.map_or(StageChoice::Last, StageChoice::At))?
    } else {
        let mut stages = args.compile.stages(args.route.may_use_bridge(), &reading)?;
        args.output.must_spare(stages.outline().input.as_ref())?;
        (stages.code_for_pressure(pass, &args.functions, &Terminal)?, true)
    };
    let functions = select(&code.module, &args.functions)
        .map_err(|why| Failure::refused(format!("{} {why}", code.name)))?;
    let (shown, is_complete) = measure(&args, &code, &functions, tables);
    args.output.write(shown)?;
    Ok(Outcome::clean_if(is_complete && is_parsed))
}

fn of_build(args: &Args, build: &Path, tables: &TableSet) -> Result<Outcome, Failure> {
    let project = Project::read_changing(build, &args.compile.flags)?;
    project.entries.iter().try_for_each(|entry| args.output.must_spare(&entry.file))?;
    let each = |code: &Code| measure(args, code, &Vec::from_iter(code.module.functions()), tables);
    let (reports, coverage) = project::survey(
        &args.functions,
        args.route.may_use_bridge(),
        &args.compile.llc,
        |survey| survey.each_module(&project, args.pass.as_deref(), each),
    )?;
    let files = coverage.done.iter().zip(reports.iter().map(|it| &it.0));
    args.output.write(match args.format {
        Format::Text => {
            Vec::from_iter(files.map(|(file, text)| format!("# {file}\n{text}"))).join("\n")
        }
        Format::Json => project::json(joined(files), Some(&coverage)),
    })?;
    Ok(project::account(&coverage, Outcome::clean_if(reports.iter().all(|it| it.1))))
}

/// One document with the functions of each file's own.
fn joined<'a>(files: impl Iterator<Item = (&'a String, &'a String)>) -> Value {
    let mut functions = Vec::new();
    for (file, text) in files {
        let mut own: Value = serde_json::from_str(text).expect("a report is JSON");
        for function in own["functions"].as_array_mut().into_iter().flatten() {
            function["file"] = json!(file);
            functions.push(function.take());
        }
    }
    let mut document = json!(Report::new(&[], Err(NoMachine::NoTarget), &Module::new()));
    document["functions"] = functions.into();
    document
}

/// What to show, and whether every function has its figures.
fn measure(args: &Args, code: &Code, functions: &[&Function], tables: &TableSet) -> (String, bool) {
    let platform = Platform::of(&code.module, &code.stated, tables);
    if args.annotate {
        return pressure::annotated(functions, platform.machine(), &code.module);
    }
    let found = Report::new(functions, platform.machine(), &code.module);
    let shown = match args.format {
        Format::Text => pressure::text(&found),
        Format::Json => found.json(),
    };
    (shown, found.is_complete())
}
