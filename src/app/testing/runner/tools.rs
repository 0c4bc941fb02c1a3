//! The programs that a RUN line may start, besides llc and mirkit.

use std::path::PathBuf;

use crate::driver::llc::Llc;
use crate::model::LlvmVersion;

/// LLVM's helpers for tests. They hardly change between releases, and are often packaged apart.
pub(crate) const HELPERS: [&str; 4] = ["FileCheck", "count", "not", "split-file"];

/// The system's own, from `PATH`.
const FILTERS: [&str; 14] = [
    "cat", "cmp", "cut", "diff", "echo", "false", "grep", "head", "sed", "sort", "tail", "tr",
    "true", "wc",
];

/// Also the system's own, but only for a test's temporary files.
pub(super) const FILE_TOOLS: [&str; 3] = ["mkdir", "rm", "touch"];

/// Where the program `name` is, if it is one of the above or stands beside `llc`.
pub(crate) fn find<'a>(name: &str, llc: impl FnOnce() -> Option<&'a Llc>) -> Option<PathBuf> {
    if FILTERS.contains(&name) || FILE_TOOLS.contains(&name) {
        return which::which(name).ok();
    }
    let llc = llc().filter(|_| !name.contains(std::path::is_separator));
    let beside = llc.and_then(|llc| llc.tool(name).ok());
    beside.or_else(|| HELPERS.contains(&name).then(|| helper(name, llc))?)
}

fn helper(name: &str, llc: Option<&Llc>) -> Option<PathBuf> {
    let real = llc.and_then(|llc| llc.path().canonicalize().ok());
    let private = real.map(|llc| llc.with_file_name("../libexec/llvm").join(name));
    let numbered = LlvmVersion::all().rev().map(|version| format!("{name}-{version}").into());
    let mut places = private.into_iter().chain([name.into()]).chain(numbered);
    places.find_map(|place| which::which(place).ok())
}
