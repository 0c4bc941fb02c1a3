//! `mirkit trace`

use std::io::IsTerminal;

use super::io::{self, Output};
use super::llc::{CompileOptions, Terminal};
use super::{Failure, Outcome};
use crate::app::pictures::trace::{self, Page, Report, Text};
use crate::driver::llc::PassInstance;

/// Show what each pass of a compile does to each function
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mirkit trace main.ll -o main.html -- -O2\n  \
    mirkit trace --function main --format text main.ll -- -O2 | less")]
pub(super) struct Args {
    /// Follow only this function; may be repeated
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    /// What to write
    #[arg(long, value_enum, default_value_t = Format::Html)]
    format: Format,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    compile: CompileOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// One page that needs no network
    Html,
    /// Only the changes, as diffs
    Text,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let is_to_terminal = io::is_standard(&args.output.output) && std::io::stdout().is_terminal();
    if args.format == Format::Html && is_to_terminal {
        return Err(Failure::environment("give -o OUT.html for the page, or --format text"));
    }
    let compile = args.compile.prepare_for(&args.output)?;
    let pipeline = compile.pipeline()?;
    let mut report: Box<dyn Report> = match args.format {
        Format::Text => Box::new(Text::default()),
        Format::Html => {
            let command = |pass: &PassInstance| stop_command(&args.compile, pass);
            let source = compile.clang_files().map(|(source, _)| source.display().to_string());
            let title = source.unwrap_or_else(|| input_names(&args.compile).join(" "));
            Box::new(Page::new(title, &compile, &pipeline, command))
        }
    };
    trace::record(&compile, &pipeline, &args.functions, &Terminal, &mut *report)?;
    args.output.write(report.finish())?;
    Ok(Outcome::Clean)
}

fn input_names(options: &CompileOptions) -> Vec<String> {
    options.inputs.iter().map(|path| path.display().to_string()).collect()
}

fn stop_command(options: &CompileOptions, pass: &PassInstance) -> Vec<String> {
    let mut words = vec!["mirkit".into(), "stop".into(), "--after".into(), pass.to_string()];
    words
        .extend(options.llc.llc.iter().flat_map(|llc| ["--llc".into(), llc.display().to_string()]));
    words.extend(input_names(options));
    words.extend(["-o".into(), format!("{}.mir", pass.name)]);
    words.extend(options.flags.first().map(|_| "--".into()));
    words.extend_from_slice(&options.flags);
    words
}
