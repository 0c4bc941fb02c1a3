//! `mirkit diff`

use std::fmt::Write;
use std::path::PathBuf;

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};

use super::code::{self, DumpOptions};
use super::diff_compiles::{CompilesOptions, Request};
use super::io;
use super::options::PlatformOptions;
use super::plugins::PluginOptions;
use super::{Failure, LinkedPlugin, Outcome};
use crate::report::diff::Comparison;
use crate::report::lazy::Stubs;

/// Show how two files or two compiles differ in meaning, and exit 1 if they do
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mirkit diff before.mir after.mir\n  \
    llc -run-pass=machine-cse -o - test.mir | mirkit diff --bodies test.mir -\n  \
    mirkit diff --pass greedy build.log\n  \
    mirkit diff --compiles -- clang-21 -O2 -c main.c -- clang-22 -O2 -c main.c\n  \
    mirkit diff --compiles --stat -p build-old -p build-new\n  \
    git difftool --no-prompt --extcmd 'mirkit diff' -- '*.mir'")]
pub(super) struct Args {
    /// The old file, or `-`. Either file may be a dump
    #[arg(required_unless_present_any = ["words", "builds"])]
    old: Option<PathBuf>,
    /// The new file, or `-`. Without one, two stages of the log OLD are compared
    new: Option<PathBuf>,
    /// In logs of dumps, the pass to compare at. Give it twice for an old and a new stage
    #[arg(long = "pass", value_name = "PASS[,N]")]
    passes: Vec<String>,
    /// Compare only this function; may be repeated
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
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
    platform: PlatformOptions,
    #[command(flatten)]
    plugins: PluginOptions,
    /// With --compiles, llc's flags or a compiler's command. A second `--` starts those of the second
    #[arg(last = true, value_name = "FLAGS")]
    words: Vec<String>,
    #[command(flatten)]
    compiles: CompilesOptions,
}

pub(super) fn run(args: Args, linked: &[LinkedPlugin<'_>]) -> Result<Outcome, Failure> {
    let (tables, stated) = (args.platform.tables.load()?, args.platform.stated());
    let reading = DumpOptions::new(stated.clone(), &tables).of_functions(&args.functions);
    let comparison = Comparison::new()
        .showing_context(args.context)
        .in_release(stated.llvm)
        .for_target(stated.target)
        .with_tables(tables.clone())
        .with_formatters(args.plugins.formatters(linked)?);
    let mut files: Vec<_> = args.old.into_iter().chain(args.new).collect();
    if args.compiles.compiles {
        return args.compiles.run(Request {
            inputs: files,
            words: args.words,
            reading,
            functions: &args.functions,
            tables: &tables,
            comparison,
            context: args.context,
            show: &|lines| print(lines, args.color),
        });
    }
    // Here a `--` only ends the options.
    files.extend(args.words.iter().map(PathBuf::from));
    let reading = reading.lazily(Stubs::All);
    let [mut old, mut new] = match &files[..] {
        [log] => reading.pair(log, None, &args.passes)?,
        [old, new] => reading.pair(old, Some(new), &args.passes)?,
        _ => {
            return Err(Failure::environment(
                "give two files or one log; two compiles need --compiles",
            ));
        }
    };
    if !args.passes.is_empty() && !old.is_dump && !new.is_dump {
        return Err(code::no_stages(&old.name));
    }
    old.keep_functions(&args.functions).map_err(Failure::refused)?;
    new.keep_functions(&args.functions).map_err(Failure::refused)?;
    let names = [format!("--- {}", old.name), format!("+++ {}", new.name)];
    let diff = old.diff(&new, comparison, args.bodies);
    drop((old, new));
    if diff.is_empty() {
        return Ok(Outcome::Clean);
    }
    let lines =
        names.into_iter().chain(diff.sections.iter().flat_map(|it| it.unified(args.context)));
    let outcome = Outcome::Findings.despite_closed_pipe(print(lines, args.color))?;
    if diff.lacks_tables {
        io::note(
            "note: with no tables for the target, spellings that llc reads alike may differ; see --target and --tables",
        );
    }
    Ok(outcome)
}

fn print(lines: impl IntoIterator<Item = String>, color: clap::ColorChoice) -> Result<(), Failure> {
    const STEP_BYTES: usize = 1 << 16;
    let is_coloured = match color {
        clap::ColorChoice::Auto => AutoStream::choice(&std::io::stdout()) != ColorChoice::Never,
        choice => choice == clap::ColorChoice::Always,
    };
    let mut styled = String::new();
    for line in lines {
        let style = if is_coloured { style_of(&line) } else { Style::new() };
        writeln!(styled, "{style}{line}{style:#}").expect("writing to a string cannot fail");
        if styled.len() > STEP_BYTES {
            io::print(std::mem::take(&mut styled))?;
        }
    }
    io::print(styled)
}

fn style_of(line: &str) -> Style {
    match line.bytes().next() {
        Some(b'-') => AnsiColor::Red.on_default(),
        Some(b'+') => AnsiColor::Green.on_default(),
        Some(b'@') => AnsiColor::Cyan.on_default(),
        _ => Style::new(),
    }
}
