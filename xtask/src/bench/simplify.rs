//! How short `simplify --drop-ir` makes llc's own output, and whether llc still reads it.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::Bench;

#[derive(Default)]
struct Totals {
    files: usize,
    accepted: usize,
    our_lines: usize,
    llc_lines: usize,
}

pub fn run(bench: &Bench) -> Result<()> {
    let Some(corpus) = &bench.corpus else {
        println!("| `simplify --drop-ir` | | | not measured: it needs --corpus |");
        return Ok(());
    };
    let by_llc_22 = corpus.join("compiled/22");
    let folder = if by_llc_22.is_dir() { &by_llc_22 } else { corpus };
    let files = cmd!(bench.sh, "find {folder} -name '*.mir'").read()?;
    let mut totals = Totals::default();
    for file in files.lines() {
        add(bench.sh, &bench.mirkit, file, &mut totals)?;
    }
    let Totals { files, accepted, our_lines, llc_lines } = totals;
    ensure!(files > 0, "llc-22 reads no .mir file in {}", folder.display());
    let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole as f64;
    println!(
        "| `llc-22 -simplify-mir` | | | {llc_lines} lines in the {files} files that it reads |"
    );
    println!(
        "| `simplify --drop-ir` | | | {our_lines} lines ({:.1}%); llc-22 accepts {accepted} ({:.1}%) |",
        percent(our_lines, llc_lines),
        percent(accepted, files)
    );
    Ok(())
}

fn add(sh: &Shell, mirkit: &Path, file: &str, totals: &mut Totals) -> Result<()> {
    let llc = || {
        let reprint = cmd!(sh, "timeout 60 llc-22 -x mir -run-pass=none -o -");
        reprint.env("LLVM_DISABLE_SYMBOLIZATION", "1").ignore_status()
    };
    let theirs = llc().args(["-simplify-mir", file]).output()?;
    if theirs.status.success() {
        let ours = cmd!(sh, "{mirkit} simplify --drop-ir {file}").output()?.stdout;
        let lines = |text: &[u8]| text.iter().filter(|&&byte| byte == b'\n').count();
        totals.files += 1;
        totals.llc_lines += lines(&theirs.stdout);
        totals.our_lines += lines(&ours);
        totals.accepted += usize::from(llc().stdin(ours).output()?.status.success());
    }
    Ok(())
}
