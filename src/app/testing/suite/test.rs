//! Judging one test: by its CHECK lines, by its snapshot, or by both.

use std::fmt::Write;
use std::io;
use std::path::Path;
use std::time::Instant;

use super::checks::Checks;
use super::{Report, SnapshotUpdate, Verdict};
use crate::app::testing::runner::{Condition, FileRun, RunError, Runner};
use crate::app::testing::snapshot::{self, Output};
use crate::report::upgrade::Upgrader;
use crate::support::diagnostic::LineIndex;
use crate::support::files;
use crate::syntax::lit::{self, Command, Expect, Join, Pipeline};
use crate::syntax::parse::pasted;

/// Runs the test at `path`.
pub(crate) fn test(path: &Path, runner: &Runner, writing: SnapshotUpdate) -> Report {
    let started = Instant::now();
    let (verdict, details) = (Verdict::Passed, String::new());
    let mut test = Test { path, runner, writing, verdict, details, has_timed_out: false };
    match read(path) {
        Ok(text) => {
            test.judge(&text).unwrap_or_else(|(line, error)| test.stop(line, &error, &text))
        }
        Err(error) => test.report(Verdict::Broken, 1, format!("cannot read this file: {error}")),
    }
    let Test { verdict, details, .. } = test;
    Report { path: path.to_owned(), verdict, details, time: started.elapsed() }
}

fn read(path: &Path) -> io::Result<String> {
    let bytes = files::read_within(path, crate::MAX_TEXT_BYTES)?;
    let bytes = bytes.ok_or_else(|| io::Error::other("it is over the limit of 2 GiB"))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

struct Test<'a> {
    path: &'a Path,
    runner: &'a Runner,
    writing: SnapshotUpdate,
    verdict: Verdict,
    details: String,
    has_timed_out: bool,
}

/// Each RUN line's number, and its pipelines.
type Script = Vec<(usize, Result<Vec<Pipeline>, RunError>)>;

impl Test<'_> {
    fn judge(&mut self, text: &str) -> Result<(), (usize, RunError)> {
        let lines = lit::run_lines(text);
        if lines.is_empty() {
            self.name_damage(Verdict::Unrunnable, text);
            self.report(Verdict::Unrunnable, 1, "this file has no RUN line".to_owned());
        } else if let Some(Condition { line, text }) = self.runner.exclusion(text)? {
            self.report(Verdict::Skipped, line, text);
        } else {
            let expected_failure = self.runner.expected_failure(text)?;
            if expected_failure.is_some() {
                self.writing = SnapshotUpdate::Nothing;
            }
            let script = lines.iter().map(|it| (it.line, self.runner.pipelines(it))).collect();
            let run = self.runner.start(self.path, text).map_err(|error| (1, error))?;
            self.run(run, script, text, expected_failure.is_some());
            expected_failure.into_iter().for_each(|condition| self.expect_failure(condition));
        }
        Ok(())
    }

    fn run(&mut self, mut run: FileRun, script: Script, text: &str, expects_failure: bool) {
        let pipelines = script.iter().flat_map(|(_, pipelines)| pipelines.iter().flatten());
        let commands = pipelines.flat_map(|pipeline| &pipeline.commands);
        let file_checks: Vec<_> = commands.filter(|command| command.calls("FileCheck")).collect();
        let checks = Checks::of(text);
        let needs_no_snapshot = checks.exist(&file_checks) || expects_failure;
        let path = snapshot::path_for(self.path);

        if needs_no_snapshot && self.writing != SnapshotUpdate::MissingOrDifferent && !path.exists()
        {
            let checks_nothing = file_checks.is_empty() && !expects_failure;
            self.run_script(script, text, |_, pipeline| run.as_lit(pipeline));
            if checks_nothing && self.verdict == Verdict::Passed {
                let message = "no RUN line calls FileCheck, so the CHECK lines were not checked";
                self.report(Verdict::Passed, 1, message.to_owned());
            }
            return;
        }
        // With no FileCheck to stand in for, a snapshot of nothing would guard nothing.
        let may_be_silent =
            file_checks.is_empty() && self.writing != SnapshotUpdate::MissingOrDifferent;
        let (mut outputs, mut has_result) = (Vec::new(), false);
        self.run_script(script, text, |line, pipeline| {
            let (producers, file_check) = pipeline.split_file_check();
            let printed = run.output(pipeline)?;
            if let Some(file_check) = file_check.filter(|command| checks.are_read_by(command)) {
                run.check(file_check, &printed)?;
            }
            let printed = String::from_utf8(printed).or(Err(RunError::Binary))?;
            let output = Output::new(line, producers, &run.portable(&printed));
            has_result |= !output.is_empty() && !producers.last().is_some_and(is_validator);
            outputs.push(output);
            Ok(())
        });
        let is_silent = may_be_silent && !has_result && !path.exists();
        if self.verdict == Verdict::Passed && !is_silent {
            self.compare_or_write(&path, &outputs);
        }
    }

    fn run_script(
        &mut self,
        script: Script,
        text: &str,
        mut run: impl FnMut(usize, &Pipeline) -> Result<(), RunError>,
    ) {
        for (line, pipelines) in script {
            if let Err(error) = pipelines.and_then(|all| run_line(&all, |it| run(line, it))) {
                self.stop(line, &error, text);
                // As in lit, a failure ends the test. Unrunnable lines are all worth naming.
                if self.verdict != Verdict::Unrunnable {
                    break;
                }
            }
        }
    }

    fn compare_or_write(&mut self, path: &Path, outputs: &[Output]) {
        let name = path.display();
        let differences = match read(path).map(|text| snapshot::differences(&text, outputs)) {
            Ok(Ok(differences)) => differences,
            Ok(Err(error)) => {
                return self.report(Verdict::Unrunnable, 1, format!("{name} {error}"));
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return self.report(Verdict::Broken, 1, format!("cannot read {name}: {error}"));
            }
            Err(_) if self.writing == SnapshotUpdate::Nothing => {
                let advice = "Run `mirkit test --bless` and commit it";
                return self.report(Verdict::Failed, 1, format!("{name} is missing. {advice}"));
            }
            Err(_) => return self.write(path, outputs),
        };
        if self.writing == SnapshotUpdate::MissingOrDifferent && !differences.is_empty() {
            return self.write(path, outputs);
        }
        for (line, difference) in differences {
            self.report(Verdict::Failed, line, difference);
        }
    }

    fn write(&mut self, path: &Path, outputs: &[Output]) {
        let name = path.display();
        match files::replace(path, snapshot::of(outputs).as_bytes()) {
            Ok(()) => self.report(Verdict::Written, 1, format!("wrote {name}")),
            Err(error) => self.report(Verdict::Broken, 1, format!("cannot write {name}: {error}")),
        }
    }

    fn expect_failure(&mut self, Condition { line, text }: Condition) {
        if self.verdict == Verdict::Passed {
            self.report(Verdict::Failed, line, format!("the test passes in spite of `{text}`"));
        } else if self.verdict == Verdict::Failed && !self.has_timed_out {
            (self.verdict, self.details) = (Verdict::Passed, String::new());
            self.report(Verdict::FailedAsExpected, line, format!("failed as expected: {text}"));
        }
    }

    fn stop(&mut self, line: usize, error: &RunError, text: &str) {
        let verdict = match error {
            RunError::Ending { .. } | RunError::Timeout(_) => Verdict::Failed,
            _ if error.is_environment() => Verdict::Broken,
            _ => Verdict::Unrunnable,
        };
        self.has_timed_out |= matches!(error, RunError::Timeout(_));
        self.name_damage(verdict, text);
        let advice = match error {
            RunError::Ending { is_llc_error: true, .. } => self.upgrade_advice(text),
            _ => None,
        };
        self.report(verdict, line, error.to_string() + &advice.unwrap_or_default());
    }

    /// If the file is badly pasted MIR, says so ahead of what came of that.
    fn name_damage(&mut self, verdict: Verdict, text: &str) {
        if let Some(cause) = pasted::damage(text).filter(|_| self.details.is_empty()) {
            let line = LineIndex::new(text).line(cause.span().start());
            self.report(verdict, line, format!("{cause} ({})", cause.help().unwrap_or_default()));
        }
    }

    fn upgrade_advice(&self, text: &str) -> Option<String> {
        let release = self.runner.llc().ok()?.version();
        (Upgrader::to(release).upgrade(text).ok()?.text != text).then(|| {
            format!(
                "\nhelp: this test is written for an older LLVM. Try `mirkit upgrade --to \
                 {release} --write {}`",
                self.path.display()
            )
        })
    }

    fn report(&mut self, verdict: Verdict, line: usize, message: String) {
        let severity = match verdict {
            Verdict::Passed => "warning",
            Verdict::Written | Verdict::FailedAsExpected => "note",
            Verdict::Skipped => "skipped",
            Verdict::Failed | Verdict::Unrunnable | Verdict::Broken => "error",
        };
        let place = self.path.display();
        let _ = writeln!(self.details, "{place}:{line}: {severity}: {}", message.trim_end());
        self.verdict = self.verdict.max(verdict);
    }
}

/// `mirkit validate` judges by its exit status, as FileCheck does, so its output needs no snapshot.
fn is_validator(command: &Command) -> bool {
    let validates = command.arguments.first().is_some_and(|it| it == "validate");
    command.calls("mirkit") && validates && command.expect == Expect::Success
}

/// Runs a line's pipelines as `;`, `&&` and `||` say. As in a shell, the last to run decides.
fn run_line(
    pipelines: &[Pipeline],
    mut run: impl FnMut(&Pipeline) -> Result<(), RunError>,
) -> Result<(), RunError> {
    let mut last = Ok(());
    for pipeline in pipelines {
        match (pipeline.join, &last) {
            (_, Err(error)) if !matches!(error, RunError::Ending { .. }) => break,
            (Join::IfPassed, Err(_)) | (Join::IfFailed, Ok(())) => {}
            _ => last = run(pipeline),
        }
    }
    last
}
