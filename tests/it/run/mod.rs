//! `mirkit run`, and the meanings behind it.

mod aarch64;
mod command;
mod generic;
mod library;
mod riscv;
mod x86;

use crate::support::{Finished, Run, llvm, mirkit};

/// Runs the function with this `body`, whose lines need no indentation, for `triple`.
fn run_body(triple: &str, body: &str, arguments: &[&str]) -> Finished {
    let body = body.lines().map(|line| format!("    {}\n", line.trim())).collect::<String>();
    let entry = if body.trim_start().starts_with("bb.") { "" } else { "  bb.0:\n" };
    let text = format!("name: f\nbody: |\n{entry}{}", body.replace("    bb.", "  bb."));
    mirkit(["run", "--target", triple, "-"]).args(arguments).run_on(text)
}

/// The low 32 bits of what the function of `ir` returns, where llc of this `release` stops with `flags`.
#[track_caller]
fn result_of(release: u8, flags: &str, ir: &str, arguments: &[&str]) -> u32 {
    let mir = llvm("llc", release).args(flags.split_whitespace()).run_on(ir).exits(0).stdout;
    let mut run = mirkit(["run", "--format", "json", "--llvm", &release.to_string(), "-"]);
    let shown = run.args(arguments).run_on(mir);
    assert_eq!(shown.code, 0, "{flags}: {}", shown.stderr);
    let report: serde_json::Value = serde_json::from_str(&shown.stdout).unwrap();
    let low = |key| {
        let digits = report["returns"][0][key].as_str().unwrap().trim_start_matches("0x");
        u64::from_str_radix(digits, 16).unwrap() as u32
    };
    assert_eq!(low("undefined"), 0, "{flags}: {report}");
    low("value")
}
