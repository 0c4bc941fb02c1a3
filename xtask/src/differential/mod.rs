//! Mutates real files, and compares what mirkit and llc make of each mutant.

mod judge;
mod mutate;
mod tally;

use std::collections::BTreeMap;
use std::path::{self, PathBuf};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use xshell::{Shell, cmd};

use crate::packages;
use judge::Judge;
use mutate::Tokens;
use tally::Tally;

const MUTANTS_PER_FILE: usize = 10;
const KEPT_IN: &str = "target/differential";

#[derive(clap::Args)]
pub struct Args {
    /// A folder of real .mir files. Those under 16 kB that llc-22 accepts are used
    #[arg(long, value_name = "FOLDER")]
    corpus: PathBuf,
    /// How many mutants to try
    #[arg(long, value_name = "N", default_value_t = 5000)]
    mutants: usize,
    /// The same seed and corpus give the same mutants
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The command to test [default: a debug build]
    #[arg(long, value_name = "PATH")]
    mirkit: Option<PathBuf>,
}

pub fn run(sh: &Shell, args: &Args) -> Result<()> {
    packages::install(sh, &["llvm-22"])?;
    let mirkit = &match &args.mirkit {
        Some(given) => path::absolute(given)?,
        None => {
            cmd!(sh, "cargo build").run().map(|()| sh.current_dir().join("target/debug/mirkit"))?
        }
    };
    let corpus = path::absolute(&args.corpus)?;
    let found = cmd!(sh, "find {corpus}/ -name '*.mir' -size -16000c").read()?;
    let (mut paths, mut rng) = (Vec::from_iter(found.lines()), Rng::with_seed(args.seed));
    paths.sort_unstable();
    rng.shuffle(&mut paths);
    sh.remove_path(KEPT_IN)?;

    let (mut tally, mut files) = (Tally::default(), BTreeMap::<String, usize>::new());
    let mut paths = paths.into_iter();
    while tally.total() < args.mutants {
        let Some(path) = paths.next() else { break };
        let Ok(text) = sh.read_file(path) else { continue };
        let judge = Judge { sh, mirkit, flags: target_flags(&text) };
        let Some((tokens, architecture)) = Tokens::of(&text).zip(architecture(&judge.flags, &text))
        else {
            continue;
        };
        if judge.reprint(&text)?.is_err() {
            continue;
        }
        *files.entry(architecture.to_owned()).or_default() += 1;
        for _ in 0..MUTANTS_PER_FILE.min(args.mutants - tally.total()) {
            let (mutant, offset) = tokens.mutant(&mut rng);
            let (verdict, message) = judge.verdict(&mutant).context(path.to_owned())?;
            tally.add(verdict, &message);
            if verdict.is_disagreement() {
                let line = mutant[..offset].matches('\n').count() + 1;
                let note = format!("# From {path}, changed in line {line}: {message}");
                let name = format!("{KEPT_IN}/{verdict:?}/{}.mir", tally.total());
                sh.write_file(
                    name.replace('(', "-").replace(')', ""),
                    format!("{mutant}\n{note}\n"),
                )?;
            }
        }
    }

    println!("{} mutants of {} files: {files:?}", tally.total(), files.values().sum::<usize>());
    tally.print();
    ensure!(tally.faults() == 0, "mirkit is wrong about some mutants; they are in {KEPT_IN}");
    ensure!(tally.total() == args.mutants, "the corpus has too few files that llc-22 accepts");
    Ok(())
}

/// The flags that choose the target, from the first RUN line that calls llc.
fn target_flags(text: &str) -> Vec<String> {
    let line = text.lines().find(|line| line.contains("RUN:") && line.contains("llc "));
    let words: Vec<_> = line.unwrap_or_default().split([' ', '=']).collect();
    let flags = words.windows(2).map(|pair| (pair[0].trim_start_matches('-'), pair[1]));
    flags
        .filter(|(name, _)| ["march", "mtriple", "mcpu", "mattr"].contains(name))
        .map(|(name, value)| format!("-{name}={value}"))
        .collect()
}

/// Without one, llc would take the host's, which the file does not tell mirkit.
fn architecture<'a>(flags: &'a [String], text: &'a str) -> Option<&'a str> {
    let flag = |name| flags.iter().find_map(|flag| flag.strip_prefix(name));
    let in_ir = || Some(text.split_once("target triple = \"")?.1);
    flag("-march=").or(flag("-mtriple=")).or_else(in_ir)?.split(['-', '"']).next()
}
