//! The project's chores, so that developers and CI run the same code.

mod bench;
mod differential;
mod fuzz;
mod header;
mod install;
mod lint;
mod packages;
mod python;
mod tables;

use std::path::Path;

use anyhow::Result;
use clap::Parser;
use xshell::{Shell, cmd};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install the system packages that the tests need, then run every test
    Test,
    /// Build the wheel, install it outside the checkout, and run only its tests
    Python {
        /// For pytest
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Run the linters of all that the workspace's clippy does not read
    Lint,
    /// Install the package and the repository outside the checkout, and try the results
    InstallCheck,
    /// Measure speed and memory, with llc beside mirkit
    Bench(bench::Args),
    /// Fuzz the parsers, with the three promises as oracles
    Fuzz(fuzz::Args),
    /// Compare `check` and `fmt` with llc on mutants of real files
    Differential(differential::Args),
    /// Check the interpreter's meanings against llc and real processors
    #[command(disable_help_flag = true)]
    Oracle {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Regenerate the target tables from every LLVM release
    Tables,
    /// Regenerate the C library's header
    Header,
}

fn main() -> Result<()> {
    let sh = Shell::new()?;
    sh.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    match Task::parse() {
        Task::Test => {
            packages::install(&sh, packages::FOR_TESTS)?;
            packages::install_for_javascript(&sh)?;
            // The wheel's build is the only one of the Python module, which has no Rust tests.
            let packages = ["--workspace", "--exclude", "mirkit-python"];
            let rust = cmd!(
                sh,
                "cargo test {packages...} --all-features --no-fail-fast -- --include-ignored"
            )
            .run();
            let python = python::test(&sh, &[]);
            rust.map_err(Into::into).and(python)
        }
        Task::Python { arguments } => {
            packages::install(&sh, packages::FOR_TESTS)?;
            python::test(&sh, &arguments)
        }
        Task::Lint => lint::run(&sh),
        Task::InstallCheck => install::check(&sh),
        Task::Bench(args) => bench::run(&sh, &args),
        Task::Fuzz(args) => fuzz::run(&sh, &args),
        Task::Differential(args) => differential::run(&sh, &args),
        Task::Oracle { arguments } => {
            packages::install(&sh, packages::FOR_ORACLE)?;
            let run =
                cmd!(sh, "cargo run --quiet --all-features --example oracle -- {arguments...}");
            Ok(run.quiet().run()?)
        }
        Task::Header => header::write(&sh),
        Task::Tables => tables::run(&sh),
    }
}
