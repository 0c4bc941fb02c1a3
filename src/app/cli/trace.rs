//! `mirkit trace`

use std::cell::Cell;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::code::DumpOptions;
use super::io::{self, Output};
use super::llc::{CompileOptions, Terminal};
use super::options::PlatformOptions;
use super::stages::RouteOption;
use super::{Failure, Outcome};
use crate::app::pictures::trace::{self, Page, Request, Subject, Text};
use crate::driver::audit::llc_flags;
use crate::driver::llc::{Error, Listener, PassInstance};
use crate::driver::stages::{Outline, Stages};

/// How often progress is noted where no bar can be drawn.
const NOTE_EVERY: Duration = Duration::from_secs(10);

/// Show what each pass of a compile does to each function
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mirkit trace main.ll -o main.html -- -O2\n  \
    mirkit trace --function main --format text main.ll -- -O2 | less\n  \
    mirkit trace --compiles main.ll -o both.html -- -O2 -- -O2 -enable-misched=false\n  \
    mirkit trace --function main::sum -o sum.html -- rustc -O main.rs\n  mirkit trace build.log -o build.html")]
pub(super) struct Args {
    /// Follow only this function; may be repeated
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    /// What to write
    #[arg(long, value_enum, default_value_t = Format::Html)]
    format: Format,
    /// Also run `validate` on each pass that it can judge, which takes several times as long
    #[arg(long)]
    validate: bool,
    /// If the compile fails, still write what it did until then
    #[arg(long, conflicts_with = "compiles")]
    partial: bool,
    /// Put two compiles in one page. They differ in a second IN, --new-llc, or flags after a second `--`
    #[arg(long)]
    compiles: bool,
    /// The llc of the second compile [default: that of the first]
    #[arg(long, value_name = "PROGRAM", requires = "compiles")]
    new_llc: Option<PathBuf>,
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
    refuse_early(&args)?;
    let tables = args.platform.tables.load()?;
    let reading = DumpOptions::new(args.platform.stated(), &tables);
    let options = match args.compiles {
        true => args.compile.split(args.new_llc)?.into(),
        false => vec![args.compile],
    };
    let compiles = options.iter().map(|it| it.stages(args.route.may_use_bridge(), &reading));
    let mut compiles = compiles.collect::<Result<Vec<_>, _>>()?;
    for (options, stages) in options.iter().zip(&compiles) {
        sources(options, stages).iter().try_for_each(|it| args.output.must_spare(it.as_ref()))?;
    }

    let progress = Progress::new(compiles.len());
    let request = Request {
        wanted: &args.functions,
        tables: &tables,
        validates: args.validate,
        listener: &progress,
        progress: &|compile, outline| progress.show(compile, outline),
    };
    let (mut page, mut text) = (Page::default(), Text::default());
    let ending = match args.format {
        Format::Html => trace::record(&mut compiles, &request, &mut page),
        Format::Text => trace::record(&mut compiles, &request, &mut text),
    };
    progress.bar.finish_and_clear();
    let is_worth_writing = args.partial && !compiles[0].outline().functions.is_empty();
    let (divergences, failure) = match ending {
        Ok(divergences) => (divergences, None),
        Err(error @ (Error::Interrupted | Error::Refused(_))) => return Err(error.into()),
        Err(error) if is_worth_writing => (Vec::new(), Some(error)),
        Err(error) => return Err(error.into()),
    };
    let subjects = options.iter().zip(&compiles).map(|it| subject(it.0, it.1, failure.as_ref()));
    args.output.write(match args.format {
        Format::Html => page.finish(&Vec::from_iter(subjects), &divergences),
        Format::Text => text.finish(compiles[0].outline()),
    })?;
    failure.map_or(Ok(Outcome::Clean), |error| Err(error.into()))
}

/// What would otherwise be found only after a long compile.
fn refuse_early(args: &Args) -> Result<(), Failure> {
    let output = &args.output.output;
    let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty());
    let misuse = if args.format == Format::Html
        && io::is_standard(output)
        && std::io::stdout().is_terminal()
    {
        "give -o OUT.html for the page, or --format text".to_owned()
    } else if args.format == Format::Text && args.compiles {
        "`mirkit diff --compiles` compares two compiles as text".to_owned()
    } else if let Some(folder) = folder.filter(|folder| !folder.is_dir()) {
        format!("cannot write {}: there is no folder {}", output.display(), folder.display())
    } else if !io::is_standard(output) && output.is_dir() {
        format!("cannot write {}: it is a folder", output.display())
    } else {
        return Ok(());
    };
    Err(Failure::environment(misuse))
}

fn subject<'a>(
    options: &'a CompileOptions,
    stages: &'a Stages,
    failure: Option<&Error>,
) -> Subject<'a> {
    let command = if stages.compile().is_some() { stop_command } else { import_command };
    Subject {
        title: sources(options, stages).join(" "),
        outline: stages.outline(),
        flags: &options.flags,
        is_command: options.command().is_some(),
        llc_flags: llc_flags(stages),
        command: Box::new(move |pass| command(options, pass)),
        failure: failure.map(ToString::to_string),
    }
}

/// The inputs, or the source that a compiler's command names.
fn sources(options: &CompileOptions, stages: &Stages) -> Vec<String> {
    let inputs = input_names(options);
    if inputs.is_empty() { vec![stages.outline().input.clone()] } else { inputs }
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

/// A bar on a terminal, and elsewhere a note now and then.
struct Progress {
    bar: ProgressBar,
    compiles: usize,
    noted: Cell<Duration>,
}

impl Progress {
    fn new(compiles: usize) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {msg}, {elapsed}");
        let bar = ProgressBar::no_length().with_style(style.expect("a valid template"));
        Self { bar, compiles, noted: Cell::default() }
    }

    fn show(&self, compile: usize, outline: &Outline) {
        let reached = outline.functions.len();
        let all = outline.expected_functions.map(|all| all.max(reached));
        let message = format!(
            "tracing function {reached}{}{}",
            all.map_or(String::new(), |all| format!(" of {all}")),
            if self.compiles > 1 { format!(" in compile {}", compile + 1) } else { String::new() },
        );
        if self.bar.is_hidden() && self.bar.elapsed() > self.noted.get() + NOTE_EVERY {
            self.noted.set(self.bar.elapsed());
            Terminal.note(&message);
        }
        all.inspect(|&all| self.bar.set_length(all as u64));
        self.bar.set_position(reached as u64);
        self.bar.set_message(message);
    }
}

impl Listener for Progress {
    fn note(&self, message: &str) {
        self.bar.suspend(|| Terminal.note(message));
    }

    fn warn(&self, message: &str) {
        self.bar.suspend(|| Terminal.warn(message));
    }

    fn llc_said(&self, messages: &str) {
        self.bar.suspend(|| Terminal.llc_said(messages));
    }
}
