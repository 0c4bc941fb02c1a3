//! `mirkit lsp`

use super::options::{Dialect, TargetOption};
use super::tables::TablesOption;
use super::{Failure, Outcome};
use crate::lsp::{self, Settings};

/// Serve an editor over the Language Server Protocol, on standard input and output
#[derive(clap::Args)]
#[command(after_help = "Example, in Neovim:\n  \
    :lua vim.lsp.start({ name = 'mirkit', cmd = { 'mirkit', 'lsp' } })")]
pub(super) struct Args {
    #[command(flatten)]
    dialect: Dialect,
    #[command(flatten)]
    target: TargetOption,
    #[command(flatten)]
    tables: TablesOption,
    /// Does nothing, but many clients pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let tables = args.tables.load()?;
    let settings = Settings { target: args.target.target, llvm: args.dialect.llvm, tables };
    lsp::serve(&settings)
        .map(Outcome::clean_if)
        .map_err(|error| Failure::environment(format!("cannot talk to the editor: {error}")))
}
