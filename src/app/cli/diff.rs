//! `mirkit diff`

use std::path::PathBuf;

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};

use super::io::{self, Input};
use super::options::{Dialect, TargetOption};
use super::plugins::PluginOptions;
use super::tables::TablesOption;
use super::{Failure, LinkedPlugin, Outcome};
use crate::report::diff::Comparison;
use crate::target::Target;

/// Show how two files differ in meaning, and exit 1 if they do
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mirkit diff before.mir after.mir\n  \
    llc -run-pass=machine-cse -o - test.mir | mirkit diff --bodies test.mir -\n  \
    git difftool --no-prompt --extcmd 'mirkit diff' -- '*.mir'")]
pub(super) struct Args {
    /// The old file, or `-`
    old: PathBuf,
    /// The new file, or `-`
    new: PathBuf,
    /// Compare instructions and edges only
    #[arg(long)]
    bodies: bool,
    /// How many unchanged lines to show around each change
    #[arg(short = 'U', long, value_name = "LINES", default_value_t = 3)]
    context: usize,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: clap::ColorChoice,
    #[command(flatten)]
    dialect: Dialect,
    #[command(flatten)]
    target: TargetOption,
    #[command(flatten)]
    plugins: PluginOptions,
    #[command(flatten)]
    tables: TablesOption,
}

pub(super) fn run(args: Args, linked: &[LinkedPlugin<'_>]) -> Result<Outcome, Failure> {
    if io::is_standard(&args.old) && io::is_standard(&args.new) {
        return Err(Failure::environment("only one of the two files can be standard input"));
    }
    let tables = args.tables.load()?;
    let (old, new) = (Input::read(&args.old)?, Input::read(&args.new)?);
    let (old, new) = rayon::join(|| old.parse(), || new.parse());
    let ((old_name, old), (new_name, new)) = (old?, new?);

    let target = args.target.target.map(Target::new);
    let diff = Comparison::new()
        .bodies_only(args.bodies)
        .showing_context(args.context)
        .in_release(args.dialect.llvm)
        .for_target(target)
        .with_tables(tables)
        .with_formatters(args.plugins.formatters(linked)?)
        .modules(&old, &new);
    // Freeing two large modules is slow, and the process is about to end.
    std::mem::forget((old, new));
    if diff.is_empty() {
        return Ok(Outcome::Clean);
    }
    let names = [format!("--- {old_name}"), format!("+++ {new_name}")];
    let lines =
        names.into_iter().chain(diff.sections.iter().flat_map(|it| it.unified(args.context)));
    let is_coloured = match args.color {
        clap::ColorChoice::Auto => AutoStream::choice(&std::io::stdout()) != ColorChoice::Never,
        choice => choice == clap::ColorChoice::Always,
    };
    let styled = lines.map(|line| {
        let style = if is_coloured { style_of(&line) } else { Style::new() };
        format!("{style}{line}{style:#}\n")
    });
    let outcome = Outcome::Findings.despite_closed_pipe(io::print(styled.collect::<String>()))?;
    if diff.lacks_tables {
        io::note(
            "note: with no tables for the target, spellings that llc reads alike may differ; see --target and --tables",
        );
    }
    Ok(outcome)
}

fn style_of(line: &str) -> Style {
    match line.bytes().next() {
        Some(b'-') => AnsiColor::Red.on_default(),
        Some(b'+') => AnsiColor::Green.on_default(),
        Some(b'@') => AnsiColor::Cyan.on_default(),
        _ => Style::new(),
    }
}
