//! Benchmarks. Each prints rows of a Markdown table, with its peer measured in the same run.
//!
//! `summary` is the table in docs/performance.md.

mod bisect;
mod check;
mod compile;
mod diff;
mod format;
mod import;
mod lsp;
mod measure;
mod pressure;
mod project;
mod python;
mod reduce;
mod resume;
mod run;
mod scaling;
mod simplify;
mod sqlite;
mod summary;
mod trace;
mod validate;

use std::cell::Cell;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::packages;

const SMALL_IR: &str = "fixtures/compile/program.ll";

type Benchmark = fn(&Bench) -> Result<()>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("summary", summary::run),
    ("fmt", format::run),
    ("check", check::run),
    ("pressure", pressure::run),
    ("diff", diff::run),
    ("project", project::run),
    ("import", import::run),
    ("simplify", simplify::run),
    ("reduce", reduce::run),
    ("resume", resume::run),
    ("lsp", lsp::run),
    ("compile", compile::run),
    ("trace", trace::run),
    ("run", run::run),
    ("validate", validate::run),
    ("bisect", bisect::run),
    ("python", python::run),
    ("scaling", scaling::run),
];

#[derive(clap::Args)]
pub struct Args {
    /// The benchmarks to run, or `all`
    #[arg(default_value = "summary")]
    names: Vec<String>,
    /// A folder of real .mir files, for the benchmarks that need many
    #[arg(long, value_name = "FOLDER")]
    corpus: Option<PathBuf>,
    /// Measure this build of mirkit, in place of a new release build
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    #[command(flatten)]
    scaling: scaling::Args,
}

/// What every benchmark works with.
struct Bench<'a> {
    sh: &'a Shell,
    /// The release build of the command.
    mirkit: PathBuf,
    /// Where inputs are kept between runs.
    folder: PathBuf,
    corpus: Option<PathBuf>,
    scaling: scaling::Args,
    /// llc reprinting SQLite takes a minute, so the benchmarks share one measurement.
    llc_reprint: Cell<Option<measure::Measured>>,
}

impl Bench<'_> {
    /// The first compile that mirkit follows builds its plugin, which no run should be timed with.
    fn build_bridge(&self) -> Result<()> {
        let (sh, mirkit) = (self.sh, &self.mirkit);
        Ok(cmd!(sh, "{mirkit} trace --llc llc-22 {SMALL_IR}").quiet().ignore_stdout().run()?)
    }
}

pub fn run(sh: &Shell, args: &Args) -> Result<()> {
    let known: Vec<_> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    for name in args.names.iter().filter(|name| *name != "all") {
        ensure!(known.contains(&&**name), "no benchmark `{name}`; there are {}", known.join(", "));
    }
    packages::install(sh, packages::FOR_TESTS)?;
    packages::install(sh, &["time"])?;
    let mirkit = match &args.binary {
        Some(binary) => std::path::absolute(binary)?,
        None => {
            cmd!(sh, "cargo build --release").run()?;
            sh.current_dir().join("target/release/mirkit")
        }
    };
    let bench = Bench {
        sh,
        mirkit,
        folder: sh.create_dir("target/bench")?,
        corpus: args.corpus.as_ref().map(std::path::absolute).transpose()?,
        scaling: args.scaling.clone(),
        llc_reprint: Cell::new(None),
    };
    for (name, benchmark) in BENCHMARKS {
        if args.names.iter().any(|wanted| wanted == name || wanted == "all" && *name != "summary") {
            if args.names != [*name] {
                println!("\n### {name}\n");
            }
            // That one's table has columns of its own.
            if *name != "scaling" {
                println!("| Run | Seconds | Peak MB | Note |\n|---|---:|---:|---|");
            }
            benchmark(&bench)?;
        }
    }
    Ok(())
}
