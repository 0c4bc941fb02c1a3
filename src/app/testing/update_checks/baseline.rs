//! Trying new checks on what llc prints without the pass. Those that still match do not test it.
//!
//! FileCheck itself decides, since its patterns match more than they seem to: a block's first line
//! may come after any others, and each line may go on past its pattern.

use std::io::Write;

use super::Warning;
use super::block::Check;
use super::header::Header;
use super::outline::Function;
use super::output::{self, Format};
use super::runs::{FileCheckRun, Runs};
use crate::app::testing::runner::{FileRun, RunError, Runner};
use crate::syntax::lit::{self, Pipeline};

/// A test with its new checks.
pub(super) struct Test<'a> {
    pub lines: &'a [&'a str],
    pub functions: &'a [Function],
    pub header: &'a Header,
}

impl Test<'_> {
    /// A line that cannot run without its pass gets no warning, nor does any without FileCheck.
    pub(super) fn warnings(&self, runs: &Runs, runner: &Runner, run: &mut FileRun) -> Vec<Warning> {
        runs.checked.iter().filter_map(|line| self.try_line(line, runner, run)).flatten().collect()
    }

    fn try_line(
        &self,
        line: &FileCheckRun,
        runner: &Runner,
        run: &mut FileRun,
    ) -> Option<Vec<Warning>> {
        let (pipeline, passes) = without_passes(&line.pipeline)?;
        let printed = run.output(&pipeline).ok()?;
        let failures = self.failing_lines(&pipeline, &printed, run)?;
        if failures.is_empty() {
            let message = format!(
                "this line's checks also pass without `{passes}`, so they do not show that it ran"
            );
            // A new NOTE line moves the RUN lines down.
            let line = line.line + usize::from(self.header.index.is_none());
            return Some(vec![Warning { line, message }]);
        }
        // A function that the pass leaves alone is a usual part of a test.
        let format = Format::of(&pipeline, runner, self.header.print_fixed_stack);
        let before = output::functions(&String::from_utf8_lossy(&printed), format);
        let is_unguarded = |function: &&Function| {
            let outputs = before.get(&function.name).zip(line.functions.get(&function.name));
            let mut checks = function.lines.clone().filter_map(|at| Check::read(self.lines[at]));
            outputs.is_some_and(|(before, after)| !before.1.has_same_checks(&after.1))
                && checks.any(|check| line.prefixes.iter().any(|prefix| prefix == check.prefix))
                && !failures.iter().any(|index| function.lines.contains(index))
        };
        let warning = |function: &Function| Warning {
            line: function.name_line + 1,
            message: format!(
                "`{passes}` changes `{}`, but its checks also pass without that change. They do not \
                 see what comes before their first line, after their last, or at a line's end",
                function.name
            ),
        };
        Some(self.functions.iter().filter(is_unguarded).map(warning).collect())
    }

    /// The indices of the checks that fail on `printed`: at most one for each function.
    fn failing_lines(
        &self,
        pipeline: &Pipeline,
        printed: &[u8],
        run: &FileRun,
    ) -> Option<Vec<usize>> {
        let mut file = tempfile::NamedTempFile::new().ok()?;
        file.write_all(self.lines.concat().as_bytes()).ok()?;
        let path = file.path().to_str()?;
        let mut command = pipeline.split_file_check().1?.clone();
        for word in command.arguments.iter_mut().filter(|word| *word == "%s" || *word == "%/s") {
            *word = path.replace('%', "%%");
        }
        let message = match run.check(&command, printed) {
            Ok(()) => return Some(Vec::new()),
            Err(RunError::Ending { message, .. }) => message,
            Err(_) => return None,
        };
        let errors = message.lines().filter(|line| line.contains(": error: "));
        let index = |error: &str| {
            let (number, _) = error.split_once(path)?.1.strip_prefix(':')?.split_once(':')?;
            // FileCheck gives up at a label that it does not find.
            number.parse::<usize>().ok()?.checked_sub(1).filter(|_| !error.contains("-LABEL: "))
        };
        errors.map(index).collect::<Option<Vec<_>>>().filter(|indices| !indices.is_empty())
    }
}

/// The pipeline with `-run-pass=none` in place of its passes, and those passes, if it has any.
fn without_passes(pipeline: &Pipeline) -> Option<(Pipeline, String)> {
    let (mut pipeline, mut passes) = (pipeline.clone(), Vec::new());
    for llc in pipeline.commands.iter_mut().filter(|command| command.calls("llc")) {
        let count = llc.arguments.len();
        for name in ["run-pass", "passes"] {
            let named = lit::flag_values(&llc.arguments, name).filter(|&it| it != "none");
            passes.extend(named.map(str::to_owned));
            llc.arguments = lit::without_flag(&llc.arguments, name);
        }
        let runs_passes = llc.arguments.len() < count;
        llc.arguments.extend(runs_passes.then(|| "-run-pass=none".to_owned()));
    }
    (!passes.is_empty()).then(|| (pipeline, passes.join(",")))
}
