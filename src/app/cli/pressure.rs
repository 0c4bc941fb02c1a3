//! `mirkit pressure`

use std::path::{Path, PathBuf};

use super::code::DumpOptions;
use super::io::Output;
use super::llc::{CompileOptions, Terminal, is_ir};
use super::options::PlatformOptions;
use super::stages::RouteOption;
use super::{Failure, Outcome, project};
use crate::app::pictures::cfg::select;
use crate::driver::project::Project;
use crate::report::import::StageChoice;
use crate::report::lazy::Stubs;
use crate::report::pressure::Form;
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

impl Args {
    fn form(&self) -> Form {
        match self.format {
            _ if self.annotate => Form::Annotated,
            Format::Text => Form::Tables,
            Format::Json => Form::Json,
        }
    }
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
    let (shown, is_complete) = args.form().show(&code, &functions, tables);
    args.output.write(shown)?;
    Ok(Outcome::clean_if(is_complete && is_parsed))
}

fn of_build(args: &Args, build: &Path, tables: &TableSet) -> Result<Outcome, Failure> {
    let project = Project::read_changing(build, &args.compile.flags)?;
    project.entries.iter().try_for_each(|entry| args.output.must_spare(&entry.file))?;
    let (form, pass, llc) = (args.form(), args.pass.as_deref(), &args.compile.llc);
    let found = project::survey(&args.functions, args.route.may_use_bridge(), llc, |survey| {
        survey.pressure(&project, pass, form, tables)
    })?;
    args.output.write(found.shown)?;
    Ok(project::account(&found.coverage, Outcome::clean_if(found.is_complete)))
}
