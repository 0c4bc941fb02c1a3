//! `mirkit trace`

use std::io::IsTerminal;

use super::code::Reading;
use super::io::{self, Output};
use super::llc::{CompileOptions, Terminal};
use super::options::PlatformOptions;
use super::stages::RouteOption;
use super::{Failure, Outcome};
use crate::app::pictures::trace::{self, Page, Report, Text};
use crate::driver::llc::PassInstance;

/// Show what each pass of a compile does to each function
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mirkit trace main.ll -o main.html -- -O2\n  \
    mirkit trace --function main --format text main.ll -- -O2 | less\n  \
    mirkit trace --function main::sum -o sum.html -- rustc -O main.rs\n  mirkit trace build.log -o build.html")]
pub(super) struct Args {
    /// Follow only this function; may be repeated
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    /// What to write
    #[arg(long, value_enum, default_value_t = Format::Html)]
    format: Format,
    #[command(flatten)]
    route: RouteOption,
    #[command(flatten)]
    platform: PlatformOptions,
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
    let reading = Reading::new(args.platform.stated(), &args.platform.tables.load()?);
    let mut stages = args.compile.stages(args.route.may_use_bridge(), &reading)?;
    let mut inputs = input_names(&args.compile);
    inputs.extend(inputs.is_empty().then(|| stages.outline().input.clone()));
    inputs.iter().try_for_each(|input| args.output.must_spare(input.as_ref()))?;
    let mut report: Box<dyn Report> = match args.format {
        Format::Text => Box::new(Text::default()),
        Format::Html => {
            let (options, can_stop) = (args.compile, stages.compile().is_some());
            let command = move |pass: &PassInstance| match can_stop {
                true => stop_command(&options, pass),
                false => import_command(&options, pass),
            };
            Box::new(Page::new(inputs.join(" "), Box::new(command)))
        }
    };
    trace::record(&mut stages, &args.functions, &Terminal, &mut *report)?;
    args.output.write(report.finish(stages.outline()))?;
    Ok(Outcome::Clean)
}

/// Nothing for rustc, whose dumps are not kept.
fn import_command(options: &CompileOptions, pass: &PassInstance) -> Vec<String> {
    let Some(log) = input_names(options).pop() else { return Vec::new() };
    ["mirkit", "import", "--pass", &pass.to_string(), &log].map(String::from).into()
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
