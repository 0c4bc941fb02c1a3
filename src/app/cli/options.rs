//! Options that many subcommands share.

use super::tables::TablesOption;
use crate::model::{LlvmVersion, Module};
use crate::target::Stated;

/// The `--llvm` option.
#[derive(clap::Args)]
pub(super) struct LlvmOption {
    /// The LLVM release, from 12 to 23 or `trunk` [default: inferred from the file, else the newest]
    #[arg(long, value_name = "VERSION")]
    pub llvm: Option<LlvmVersion>,
}

impl LlvmOption {
    pub(super) fn apply_to(&self, module: &mut Module) {
        module.set_dialect(self.llvm.unwrap_or(module.dialect()));
    }
}

/// The `--target` option.
#[derive(clap::Args)]
pub(super) struct TargetOption {
    /// The target's triple [default: from the first RUN line that calls llc, else the IR, else the code]
    #[arg(long, value_name = "TRIPLE")]
    pub target: Option<String>,
}

/// The options that say what a file is for: `--llvm`, `--target` and `--tables`.
#[derive(clap::Args)]
pub(super) struct PlatformOptions {
    #[command(flatten)]
    pub dialect: LlvmOption,
    #[command(flatten)]
    pub target: TargetOption,
    #[command(flatten)]
    pub tables: TablesOption,
}

impl PlatformOptions {
    /// Those that were given, to hand on to another command.
    pub(super) fn words(&self) -> Vec<String> {
        let options = [
            ("--llvm", self.dialect.llvm.map(|it| it.to_string())),
            ("--target", self.target.target.clone()),
            ("--tables", self.tables.tables.as_ref().map(|it| it.display().to_string())),
        ];
        options
            .into_iter()
            .filter_map(|(name, value)| Some([name.to_owned(), value?]))
            .flatten()
            .collect()
    }

    pub(super) fn stated(&self) -> Stated {
        Stated::new(self.target.target.as_deref(), self.dialect.llvm)
    }
}
