//! `mirkit lsp`

use super::options::{LlvmOption, TargetOption};
use super::plugins::PluginOptions;
use super::tables::TablesOption;
use super::{Failure, LinkedPlugin, Outcome};
use crate::app::lsp::{self, Settings};

/// Serve an editor over the Language Server Protocol, on standard input and output
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mirkit lsp --llvm 22\n\nIn Neovim 0.8 or later:\n  \
    :lua vim.lsp.start({ name = 'mirkit', cmd = { 'mirkit', 'lsp' } })")]
pub(super) struct Args {
    #[command(flatten)]
    dialect: LlvmOption,
    #[command(flatten)]
    target: TargetOption,
    #[command(flatten)]
    tables: TablesOption,
    #[command(flatten)]
    plugins: PluginOptions,
    /// Does nothing, but many clients pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

pub(super) fn run(args: Args, linked: &[LinkedPlugin<'_>]) -> Result<Outcome, Failure> {
    let (tables, formatters) = (args.tables.load()?, args.plugins.formatters(linked)?);
    let settings =
        Settings { target: args.target.target, llvm: args.dialect.llvm, tables, formatters };
    lsp::serve(&settings)
        .map(Outcome::clean_if)
        .map_err(|error| Failure::environment(format!("cannot talk to the editor: {error}")))
}
