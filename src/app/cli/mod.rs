//! The `mirkit` command: one file a subcommand, each a thin shell over the library.
//!
//! ```no_run
//! use mirkit::pass::PassBuilder;
//!
//! fn register(builder: &mut PassBuilder) {
//!     builder.register_fn("nothing", |_, _| Ok(()));
//! }
//!
//! // The whole command, with one more pass for `opt` and `compile`.
//! fn main() -> std::process::ExitCode {
//!     mirkit::cli::main_with(&[("nothing", register)])
//! }
//! ```

mod batch;
mod bisect;
mod cfg;
mod check;
mod code;
mod compile;
mod completions;
mod diff;
mod diff_compiles;
mod exit;
mod extract;
mod fmt;
mod from_json;
mod help;
mod import;
mod io;
mod json;
mod llc;
mod lsp;
mod man;
mod opt;
mod options;
mod pass;
mod passes;
mod plugins;
mod pressure;
mod print;
mod project;
mod reduce;
mod report;
mod resume;
mod roundtrip;
mod run;
mod run_lines;
mod settings;
mod simplify;
mod stages;
mod stop;
mod tables;
mod test;
mod trace;
mod update_checks;
mod upgrade;
mod validate;
mod validate_compile;
mod verdict;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use exit::{Failure, Outcome};
pub use plugins::LinkedPlugin;

/// Read, check, edit and write LLVM Machine IR.
#[derive(Parser)]
#[command(name = "mirkit", version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "Examples:\n  mirkit check test.mir\n  mirkit help stop\n\n\
    Exit status: 0 success; 1 a finding or a refused input; 2 wrong usage or a failure of the \
    environment; 3 `bisect`, `validate` or `run` cannot tell.";

#[derive(Subcommand)]
enum Command {
    Roundtrip(roundtrip::Args),
    Print(print::Args),
    Fmt(fmt::Args),
    Json(json::Args),
    FromJson(from_json::Args),
    Import(import::Args),
    Check(check::Args),
    Pressure(pressure::Args),
    Tables(tables::Args),
    Diff(diff::Args),
    Run(run::Args),
    Validate(validate::Args),
    Bisect(bisect::Args),
    Passes(passes::Args),
    Stop(stop::Args),
    Resume(resume::Args),
    Settings(settings::Args),
    Opt(opt::Args),
    Compile(compile::Args),
    Test(test::Args),
    UpdateChecks(update_checks::Args),
    Simplify(simplify::Args),
    Extract(extract::Args),
    Reduce(reduce::Args),
    Upgrade(upgrade::Args),
    Cfg(cfg::Args),
    Trace(trace::Args),
    Lsp(lsp::Args),
    Completions(completions::Args),
    Man(man::Args),
}

impl Command {
    fn run(self, linked: &[LinkedPlugin<'_>]) -> Result<Outcome, Failure> {
        match self {
            Self::Roundtrip(args) => roundtrip::run(args),
            Self::Print(args) => print::run(args),
            Self::Fmt(args) => fmt::run(args),
            Self::Json(args) => json::run(args, linked),
            Self::FromJson(args) => from_json::run(args),
            Self::Import(args) => import::run(args),
            Self::Check(args) => check::run(args, linked),
            Self::Pressure(args) => pressure::run(args),
            Self::Tables(args) => tables::run(args),
            Self::Diff(args) => diff::run(args, linked),
            Self::Run(args) => run::run(args),
            Self::Validate(args) => validate::run(args),
            Self::Bisect(args) => bisect::run(args),
            Self::Passes(args) => passes::run(args),
            Self::Stop(args) => stop::run(args),
            Self::Resume(args) => resume::run(args),
            Self::Settings(args) => settings::run(args),
            Self::Opt(args) => opt::run(args, linked),
            Self::Compile(args) => compile::run(args, linked),
            Self::Test(args) => test::run(args),
            Self::UpdateChecks(args) => update_checks::run(args),
            Self::Simplify(args) => simplify::run(args),
            Self::Extract(args) => extract::run(args),
            Self::Reduce(args) => reduce::run(args),
            Self::Upgrade(args) => upgrade::run(args),
            Self::Cfg(args) => cfg::run(args),
            Self::Trace(args) => trace::run(args),
            Self::Lsp(args) => lsp::run(args, linked),
            Self::Completions(args) => completions::run(args),
            Self::Man(args) => man::run(args),
        }
    }
}

/// Runs the command on the process's arguments.
pub fn main() -> ExitCode {
    main_with(&[])
}

/// Runs the command with plugins linked in.
///
/// Their passes and formatters are always there. A plugin's extensions take part in a compile only
/// if `--load` names it.
pub fn main_with(plugins: &[LinkedPlugin<'_>]) -> ExitCode {
    ExitCode::from(run(std::env::args_os(), plugins))
}

/// Runs the command inside an interpreter, and returns its exit status. It may end the process.
///
/// `launcher` is the script that the user ran, by which mirkit starts itself again.
pub fn main_in_script(launcher: PathBuf, arguments: Vec<OsString>) -> u8 {
    let launcher = crate::support::process::LAUNCHER.get_or_init(|| launcher);
    run(std::iter::once(launcher.into()).chain(arguments), &[])
}

fn run(words: impl Iterator<Item = OsString>, plugins: &[LinkedPlugin<'_>]) -> u8 {
    let matches = help::grouped(Cli::command()).get_matches_from(words);
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    cli.command.run(plugins).unwrap_or_else(Failure::show) as u8
}
