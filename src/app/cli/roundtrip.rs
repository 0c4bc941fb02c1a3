//! `mirkit roundtrip`

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::io::{self, Input};
use super::options::LlvmOption;
use super::{Failure, Outcome, batch, report};
use crate::Parsed;
use crate::report::lazy;
use crate::report::roundtrip::{Broken, prove_parsed};

/// Prove that each file prints back byte for byte, and that its model holds it all
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mirkit roundtrip llvm/test/CodeGen")]
pub(super) struct Args {
    /// .mir files, folders of them, or `-`
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    dialect: LlvmOption,
}

struct Verdict {
    bytes: usize,
    /// Whether the file is in llc's layout, or what to say about it.
    result: Result<bool, String>,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let (start, files) = (Instant::now(), batch::mir_files(&args.paths)?);
    let (mut passed, mut in_llc_layout, mut bytes, mut outcome) = (0, 0, 0, Outcome::Clean);
    for verdict in batch::each(&files, |file| judge(file, &args)) {
        let result = verdict.and_then(|verdict| {
            bytes += verdict.bytes;
            verdict.result.map_err(|complaint| {
                io::note(complaint.trim_end());
                Failure::Silent(Outcome::Findings)
            })
        });
        match result {
            Ok(is_in_llc_layout) => {
                (passed, in_llc_layout) =
                    (passed + 1, in_llc_layout + usize::from(is_in_llc_layout))
            }
            Err(failure) => outcome = outcome.max(failure.show()),
        }
    }
    let (failed, megabytes, seconds) =
        (files.len() - passed, bytes as f64 / 1e6, start.elapsed().as_secs_f64());
    outcome.despite_closed_pipe(io::print(format!(
        "{passed} passed ({in_llc_layout} in llc's own layout), {failed} failed; {megabytes:.1} MB in {seconds:.2} s\n"
    )))
}

fn judge(path: &Path, args: &Args) -> Result<Verdict, Failure> {
    let Input { name, text } = Input::read(path)?;
    let Parsed { module, errors } = lazy::parse(text).in_release(args.dialect.llvm);
    let result = prove_parsed(&module, errors);
    let text = module.source().unwrap_or_default();
    let result = result.map_err(|broken| match broken {
        Broken::Syntax(errors) => report::rich(&name, text, &errors),
        bug => format!("{name}: error: {bug}"),
    });
    Ok(Verdict { bytes: text.len(), result: result.map(|proof| proof.is_in_llc_layout) })
}
