//! `mirkit tables`, and the `--tables` option of the commands that use them.

use std::path::{Path, PathBuf};

use super::{Failure, Outcome, io};
use crate::driver::llc::tables::dump;
use crate::target::tables::{NameKind, TableSet, TablesError};

/// Dump or list the tables of targets: their opcodes, registers, classes and flags
#[derive(clap::Args)]
#[command(after_help = DUMP_EXAMPLE)]
pub(super) struct Args {
    #[command(subcommand)]
    action: Action,
}

const DUMP_EXAMPLE: &str = "Example:\n  \
    mirkit tables dump --llvm-config build/bin/llvm-config -o fork.tables\n  \
    mirkit check --tables fork.tables test/CodeGen";

#[derive(clap::Subcommand)]
enum Action {
    /// Write the tables of your own LLVM to a file. Needs its headers and a C++ compiler
    #[command(after_help = DUMP_EXAMPLE)]
    Dump {
        /// The llvm-config of that LLVM; repeat it to put several releases in one file
        #[arg(long, value_name = "PATH", required = true)]
        llvm_config: Vec<PathBuf>,
        /// The file to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// Write FILE/TARGET/tables.bin for each target, as they are built into mirkit
        #[arg(long, hide = true)]
        per_target: bool,
    },
    /// Show the targets that there are tables for, with their releases
    #[command(after_help = "Example:\n  mirkit tables list --tables fork.tables")]
    List(TablesOption),
}

/// The `--tables` option.
#[derive(clap::Args)]
pub(super) struct TablesOption {
    /// Use the target tables in this file, from `mirkit tables dump`, in place of the built-in ones
    #[arg(long, value_name = "FILE")]
    pub tables: Option<PathBuf>,
}

impl TablesOption {
    pub(super) fn load(&self) -> Result<TableSet, Failure> {
        let Some(path) = &self.tables else { return Ok(TableSet::built_in()) };
        // Exit 1 would read as a finding in the MIR, so bad tables count against the environment.
        TableSet::open(path).map_err(|error| {
            Failure::environment(match error {
                TablesError::Io(cause) => format!("cannot read {}: {cause}", path.display()),
                _ => format!("{}: {error}", path.display()),
            })
        })
    }
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    match args.action {
        Action::Dump { llvm_config, output, per_target } => {
            let tables = dump(&llvm_config).map_err(Failure::environment)?;
            if per_target {
                let mut files = tables.file_per_target();
                files.try_for_each(|(name, file)| write_into(&output.join(name), &file))?;
            } else {
                io::write(&output, tables.file())?;
            }
        }
        Action::List(option) => io::print(listing(&option.load()?))?,
    }
    Ok(Outcome::Clean)
}

fn write_into(folder: &Path, file: &[u8]) -> Result<(), Failure> {
    std::fs::create_dir_all(folder).map_err(|error| {
        Failure::environment(format!("cannot create {}: {error}", folder.display()))
    })?;
    io::write(&folder.join("tables.bin"), file)
}

fn listing(set: &TableSet) -> String {
    let row = |[target, opcodes, releases, architectures]: [&str; 4]| {
        format!("{target:12} {opcodes:>7}  {releases:32}  {architectures}\n")
    };
    let mut text = row(["TARGET", "OPCODES", "LLVM", "ARCHITECTURES"]);
    for tables in set.targets() {
        let opcodes = tables.names(NameKind::Opcode).count().to_string();
        let releases: Vec<_> = tables.releases().map(|version| version.to_string()).collect();
        let architectures: Vec<_> = tables.architectures().collect();
        text += &row([tables.name(), &opcodes, &releases.join(" "), &architectures.join(" ")]);
    }
    text
}
