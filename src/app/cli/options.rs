//! Options that many subcommands share.

use crate::model::{LlvmVersion, Module};
use crate::target::Target;

/// The `--llvm` option.
#[derive(clap::Args)]
pub(super) struct Dialect {
    /// The LLVM release, from 12 to 22 or `trunk` [default: inferred from the file, else the newest]
    #[arg(long, value_name = "VERSION")]
    pub llvm: Option<LlvmVersion>,
}

impl Dialect {
    pub(super) fn apply_to(&self, module: &mut Module) {
        module.set_dialect(self.llvm.unwrap_or(module.dialect()));
    }
}

/// The `--target` option.
#[derive(clap::Args)]
pub(super) struct TargetOption {
    /// The target's triple [default: from the first RUN line that calls llc, else from the IR]
    #[arg(long, value_name = "TRIPLE")]
    pub target: Option<String>,
}

impl TargetOption {
    pub(super) fn of(&self, module: &Module) -> Option<Target> {
        Target::of(module, self.target.as_deref())
    }
}
