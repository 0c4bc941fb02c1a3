//! What LLVM's own options take, as far as their help shows it.

use crate::driver::llc::{Error, Llc};

/// These only describe the code to be made, whatever their value.
pub(super) const DESCRIPTIVE: &[&str] = &[
    "O",
    "code-model",
    "filetype",
    "filter-print-funcs",
    "march",
    "mattr",
    "mcpu",
    "mtriple",
    "mtune",
    "pass-remarks",
    "pass-remarks-analysis",
    "pass-remarks-missed",
    "print-after",
    "print-before",
    "regalloc",
    "relocation-model",
    "split-dwarf-file",
    "target-abi",
    "trap-func",
    "vector-library",
];

/// What follows the option's name in `help`: nothing for a switch, else such as `=<uint>`.
pub(super) fn usage<'h>(name: &str, help: &'h str) -> Option<&'h str> {
    help.lines().find_map(|line| {
        let rest = line.trim_start().strip_prefix('-')?.trim_start_matches('-');
        let rest = rest.strip_prefix(name)?;
        let rest = if rest.starts_with(" <") { &rest[1..] } else { rest };
        let takes = rest.split(' ').next()?;
        (takes.is_empty() || takes.starts_with(['=', '[', '<'])).then_some(takes)
    })
}

pub(super) fn needs_value(name: &str, llc: &Llc) -> Result<bool, Error> {
    let is_required = |takes: &str| takes.starts_with(['=', '<']);
    Ok(DESCRIPTIVE.contains(&name) || usage(name, llc.help()?).is_some_and(is_required))
}
