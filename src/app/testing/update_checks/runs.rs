//! Running a test's RUN lines, and choosing the prefix under which each is checked.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::output::{self, Format, Functions, Printed};
use super::{Error, ErrorKind, Warning};
use crate::app::testing::runner::{FileRun, RunError, Runner};
use crate::support::sort;
use crate::syntax::lit::{self, Command, Expect, Join, Pipeline, file_check};

/// A RUN line that pipes MIR into FileCheck.
pub(super) struct FileCheckRun {
    pub line: usize,
    pub pipeline: Pipeline,
    pub prefixes: Vec<String>,
    allows_unused_prefixes: bool,
    pub functions: Functions,
}

pub(super) struct Runs {
    pub checked: Vec<FileCheckRun>,
    /// The indices of the lines that use each prefix.
    users: FxHashMap<String, Vec<usize>>,
}

pub(super) fn run_all(
    text: &str,
    runner: &Runner,
    run: &mut FileRun,
    with_fixed_stack: bool,
    warnings: &mut Vec<Warning>,
) -> Result<Runs, Error> {
    let at = |line| move |error: RunError| Error { line, kind: error.into() };
    let mut checked = Vec::new();
    for run_line in lit::run_lines(text) {
        let line = run_line.line;
        let mut skip = |why: &str| {
            warnings.push(Warning { line, message: format!("this line's checks stay: {why}") });
        };
        let pipelines = runner.pipelines(&run_line).map_err(at(line))?;
        for pipeline in pipelines.into_iter().filter(|it| it.join != Join::IfFailed) {
            let Some(file_check) = pipeline.commands.iter().find(|it| it.calls("FileCheck")) else {
                // A later line may read what this one writes, and says so if that is missing.
                let _ = run.output(&pipeline);
                continue;
            };
            if let Some(why) = reason_to_skip(&pipeline, file_check) {
                skip(&why);
                continue;
            }
            let output = run.output(&pipeline).map_err(at(line))?;
            let output = run.without_echoes(file_check, &output);
            let format = Format::of(&pipeline, runner, with_fixed_stack);
            let functions = output::functions(&String::from_utf8_lossy(&output), format);
            if functions.is_empty() {
                skip("it prints no MIR");
            } else {
                let allows_unused_prefixes = file_check
                    .arguments
                    .iter()
                    .any(|word| word.ends_with("-allow-unused-prefixes"));
                let prefixes = file_check::prefixes(file_check);
                let prefixes = prefixes.into_iter().map(str::to_owned).collect();
                checked.push(FileCheckRun {
                    line,
                    pipeline,
                    prefixes,
                    allows_unused_prefixes,
                    functions,
                });
            }
        }
    }
    if checked.is_empty() {
        let line = warnings.first().map_or(1, |warning| warning.line);
        return Err(Error { line, kind: ErrorKind::NothingToRun });
    }
    let mut users: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    for (index, run) in checked.iter().enumerate() {
        run.prefixes.iter().for_each(|prefix| users.entry(prefix.clone()).or_default().push(index));
    }
    Ok(Runs { checked, users })
}

fn reason_to_skip(pipeline: &Pipeline, file_check: &Command) -> Option<String> {
    let producers = &pipeline.commands[..pipeline.commands.len() - 1];
    if producers.is_empty() {
        return Some("nothing is piped into FileCheck".to_owned());
    }
    if let Some(other) = producers.iter().find(|it| !it.calls("llc") && !it.calls("mirkit")) {
        return Some(format!("it pipes through `{}`", other.program));
    }
    if pipeline.commands.iter().any(|command| command.expect != Expect::Success) {
        return Some("it expects a failure".to_owned());
    }
    (!file_check::reads_the_test(file_check))
        .then(|| "FileCheck reads them from another file".to_owned())
}

/// The checks that one function needs.
pub(super) struct Choice<'a> {
    pub blocks: Vec<(&'a str, &'a Printed)>,
    /// The RUN lines that share each of their prefixes with a line of other output.
    pub conflicts: Vec<usize>,
}

impl Runs {
    pub(super) fn owns(&self, prefix: &str) -> bool {
        self.users.contains_key(prefix)
    }

    /// Where llc prints the function among the others.
    pub(super) fn position(&self, function: &str) -> Option<usize> {
        self.checked.iter().find_map(|run| Some(run.functions.get(function)?.0))
    }

    /// The unused prefixes that FileCheck would refuse. A line that checks nothing should fail.
    pub(super) fn spare_prefixes(&self, is_used: impl Fn(&str) -> bool) -> BTreeSet<&str> {
        let runs = self.checked.iter().filter(|run| {
            !run.allows_unused_prefixes && run.prefixes.iter().any(|prefix| is_used(prefix))
        });
        runs.flat_map(|run| &run.prefixes).map(String::as_str).filter(|it| !is_used(it)).collect()
    }

    /// Gives each RUN line the most widely shared of its prefixes whose users all print the same.
    pub(super) fn choose(&self, function: &str) -> Choice<'_> {
        let printed_by = |index: usize| Some(&self.checked[index].functions.get(function)?.1);
        let mut candidates = Vec::new();
        for (index, run) in self.checked.iter().enumerate() {
            let Some(printed) = printed_by(index) else { continue };
            let agrees =
                |&user: &usize| printed_by(user).is_some_and(|it| it.has_same_checks(printed));
            let agreed =
                run.prefixes.iter().filter(|prefix| self.users[*prefix].iter().all(agrees));
            let mut agreed: Vec<_> = agreed.map(|prefix| (prefix.as_str(), printed)).collect();
            sort::by_key(&mut agreed, |(prefix, _)| Reverse(self.users[*prefix].len()));
            candidates.extend(agreed);
        }
        let in_order = self.cover(function, &candidates);
        sort::by_key(&mut candidates, |(prefix, _)| Reverse(self.users[*prefix].len()));
        let widest_first = self.cover(function, &candidates);
        if widest_first.conflicts.len() < in_order.conflicts.len() {
            widest_first
        } else {
            in_order
        }
    }

    /// Takes each candidate that gives no RUN line a second block, which FileCheck could not match.
    fn cover<'a>(&self, function: &str, candidates: &[(&'a str, &'a Printed)]) -> Choice<'a> {
        let mut is_open: Vec<_> =
            self.checked.iter().map(|run| run.functions.contains_key(function)).collect();
        let mut blocks = Vec::new();
        for &(prefix, printed) in candidates {
            if self.users[prefix].iter().all(|&user| is_open[user]) {
                self.users[prefix].iter().for_each(|&user| is_open[user] = false);
                blocks.push((prefix, printed));
            }
        }
        let open = self.checked.iter().zip(is_open).filter(|(_, is_open)| *is_open);
        Choice { blocks, conflicts: open.map(|(run, _)| run.line).collect() }
    }
}
