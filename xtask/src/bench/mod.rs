//! Benchmarks. Each prints rows of a Markdown table, with its peer measured in the same run.

mod check;
mod compile;
mod diff;
mod format;
mod lsp;
mod measure;
mod reduce;
mod resume;
mod simplify;
mod sqlite;

use std::cell::Cell;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::packages;

type Benchmark = fn(&Bench) -> Result<()>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("fmt", format::run),
    ("check", check::run),
    ("diff", diff::run),
    ("simplify", simplify::run),
    ("reduce", reduce::run),
    ("resume", resume::run),
    ("lsp", lsp::run),
    ("compile", compile::run),
];

#[derive(clap::Args)]
pub struct Args {
    /// The benchmarks to run; all by default
    names: Vec<String>,
    /// A folder of real .mir files, for the benchmarks that need many
    #[arg(long, value_name = "FOLDER")]
    corpus: Option<PathBuf>,
}

/// What every benchmark works with.
struct Bench<'a> {
    sh: &'a Shell,
    /// The release build of the command.
    mirkit: PathBuf,
    /// Where inputs are kept between runs.
    folder: PathBuf,
    corpus: Option<PathBuf>,
    /// llc reprinting SQLite takes a minute, so the benchmarks share one measurement.
    llc_reprint: Cell<Option<measure::Measured>>,
}

pub fn run(sh: &Shell, args: &Args) -> Result<()> {
    let known: Vec<_> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    for name in &args.names {
        ensure!(known.contains(&&**name), "no benchmark `{name}`; there are {}", known.join(", "));
    }
    packages::install(sh, packages::FOR_TESTS)?;
    packages::install(sh, &["time"])?;
    cmd!(sh, "cargo build --release").run()?;
    let bench = Bench {
        sh,
        mirkit: sh.current_dir().join("target/release/mirkit"),
        folder: sh.create_dir("target/bench")?,
        corpus: args.corpus.as_ref().map(std::path::absolute).transpose()?,
        llc_reprint: Cell::new(None),
    };
    for (name, benchmark) in BENCHMARKS {
        if args.names.is_empty() || args.names.iter().any(|wanted| wanted == name) {
            println!("\n### {name}\n\n| Run | Seconds | Peak MB | Note |\n|---|---:|---:|---|");
            benchmark(&bench)?;
        }
    }
    Ok(())
}
