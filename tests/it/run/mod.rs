//! `mirkit run`, and the meanings behind it.

mod aarch64;
mod command;
mod x86;

use crate::support::{Finished, Run, mirkit};

/// Runs the function with this `body`, whose lines need no indentation, for `triple`.
fn run_body(triple: &str, body: &str, arguments: &[&str]) -> Finished {
    let body = body.lines().map(|line| format!("    {}\n", line.trim())).collect::<String>();
    let entry = if body.trim_start().starts_with("bb.") { "" } else { "  bb.0:\n" };
    let text = format!("name: f\nbody: |\n{entry}{}", body.replace("    bb.", "  bb."));
    mirkit(["run", "--target", triple, "-"]).args(arguments).run_on(text)
}
