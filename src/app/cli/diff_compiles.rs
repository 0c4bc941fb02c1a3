//! `mirkit diff --compiles`

use std::path::PathBuf;

use super::code::DumpOptions;
use super::llc::{CompileOptions, LlcOptions, Terminal};
use super::stages::RouteOption;
use super::{Failure, Outcome, io, project};
use crate::driver::project::{Coverage, Project};
use crate::driver::stages::{DivergenceCounts, Stages};
use crate::driver::stat::measure_both;
use crate::report::diff::Comparison;
use crate::report::stat::{FunctionStat, Stat};
use crate::support::demangle::demangled;
use crate::support::diagnostic::quote;
use crate::target::tables::TableSet;

#[derive(clap::Args)]
#[command(next_help_heading = "Two compiles")]
pub(super) struct CompilesOptions {
    /// Show the pass at which two compiles part, in each function. OLD and NEW are then IR or logs
    #[arg(long, conflicts_with = "passes")]
    pub compiles: bool,
    /// Show how bytes, instructions, spills and other counts differ, the worst changes first
    #[arg(long, requires = "compiles")]
    stat: bool,
    /// How to show the counts
    #[arg(long, value_enum, default_value_t = Format::Text, requires = "stat")]
    format: Format,
    /// Take every compile in BUILD/compile_commands.json. Give it twice for an old and a new build,
    /// or once with another compiler or more flags after `--`
    #[arg(short = 'p', value_name = "BUILD", requires = "compiles")]
    #[arg(conflicts_with_all = ["old", "llc", "new_llc"])]
    builds: Vec<PathBuf>,
    #[command(flatten)]
    llc: LlcOptions,
    /// The llc of the second compile [default: that of the first]
    #[arg(long, value_name = "PROGRAM", requires = "compiles")]
    new_llc: Option<PathBuf>,
    #[command(flatten)]
    route: RouteOption,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Tables for a terminal
    Text,
    /// Tables for a pull request
    Markdown,
    /// One versioned JSON document
    Json,
}

/// What `diff`'s other options ask for.
pub(super) struct Request<'a> {
    pub inputs: Vec<PathBuf>,
    /// Those after the first `--`.
    pub words: Vec<String>,
    pub reading: DumpOptions<'a>,
    pub functions: &'a [String],
    pub tables: &'a TableSet,
    pub comparison: Comparison,
    pub context: usize,
    /// Prints the lines about one function.
    pub show: &'a dyn Fn(Vec<String>) -> Result<(), Failure>,
}

impl CompilesOptions {
    pub(super) fn run(self, request: Request<'_>) -> Result<Outcome, Failure> {
        if !self.builds.is_empty() {
            return self.run_on_builds(request);
        }
        let Request { inputs, words, reading, functions, tables, comparison, context, show } =
            request;
        let both = CompileOptions { inputs, llc: self.llc, flags: words };
        let ([old, new], may_use_bridge) = (both.split(self.new_llc)?, self.route.may_use_bridge());
        let mut pair =
            [old.stages(may_use_bridge, &reading)?, new.stages(may_use_bridge, &reading)?];
        if self.stat {
            return show_stat(
                measure_both(pair.map(Some), functions, tables, &Terminal)?,
                self.format,
                None,
            );
        }
        let mut counts = DivergenceCounts::default();
        let compared =
            Stages::diverge(&mut pair, functions, &Terminal, &comparison, |divergence| {
                counts.add(&divergence);
                show(divergence.lines(None, context))
            });
        match compared {
            Ok(functions) => {
                io::note(format_args!("note: {}", DivergenceCounts { functions, ..counts }))
            }
            Err(Failure::Silent(Outcome::Clean)) => {}
            Err(failure) => return Err(failure),
        }
        Ok(Outcome::clean_if(counts.is_alike()))
    }

    fn run_on_builds(self, request: Request<'_>) -> Result<Outcome, Failure> {
        let Request { words, functions, tables, comparison, context, show, .. } = request;
        let builds = &Project::read_pair(&self.builds, &words)?;
        let may_use_bridge = self.route.may_use_bridge();
        if self.stat {
            let (functions, coverage) =
                project::survey(functions, may_use_bridge, &self.llc, |it| {
                    it.measure(builds, tables)
                })?;
            return Ok(project::account(
                &coverage,
                show_stat(functions, self.format, Some(&coverage))?,
            ));
        }
        let (lines, counts, coverage) =
            project::survey(functions, may_use_bridge, &self.llc, |it| {
                it.diverge(builds, &comparison, context)
            })?;
        let outcome = Outcome::clean_if(counts.is_alike()).despite_closed_pipe(show(lines))?;
        io::note(format_args!("note: {counts}"));
        Ok(project::account(&coverage, outcome))
    }
}

fn show_stat(
    functions: Vec<FunctionStat>,
    format: Format,
    files: Option<&Coverage>,
) -> Result<Outcome, Failure> {
    let stat = Stat::new(functions);
    let shown = match format {
        Format::Text => stat.text(),
        Format::Markdown => stat.markdown(files.and_then(Coverage::omission).as_deref()),
        Format::Json => Coverage::json(files, stat.json()),
    };
    let outcome = Outcome::clean_if(!stat.differs()).despite_closed_pipe(io::print(shown))?;
    for (why, symbol) in stat.unknowns() {
        io::note(format_args!(
            "warning: some counts are left out, as for {}: {why}",
            quote(&demangled(symbol))
        ));
    }
    Ok(outcome)
}
