//! Snapshot tests: the output of a file's RUN lines, compared with a copy kept beside the file.

mod file;
mod junit;
mod meaning;
mod normalize;
mod select;
mod summary;

use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::app::testing::runner::{RunError, Runner};
use crate::syntax::lit::{self, Command, RunLine};
use file::Section;

pub(crate) use junit::junit;
pub(crate) use select::{Shard, select};
pub(crate) use summary::summary;

/// Which snapshots a run may write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Writing {
    Nothing,
    Missing,
    MissingOrDifferent,
}

impl Writing {
    /// Without `--bless`. Under CI, a snapshot that was never committed must fail its test.
    pub(crate) fn unasked() -> Self {
        let ci = std::env::var_os("CI").unwrap_or_default();
        if ["", "0", "false"].iter().any(|no| ci == *no) { Self::Missing } else { Self::Nothing }
    }
}

/// How a test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    Passed,
    /// Its snapshot was written, so nothing was compared.
    Written,
    /// It asks for another llc than this one.
    Skipped,
    Failed,
    /// A line or the snapshot is beyond what mirkit can run or read.
    Unrunnable,
    /// The machine is at fault: a program is missing, or a file cannot be read or written.
    Broken,
}

#[derive(Debug)]
pub(crate) struct Report {
    pub path: PathBuf,
    pub verdict: Verdict,
    /// The reasons for any verdict but a pass, each with its place.
    pub details: String,
    pub time: Duration,
}

/// Runs the test at `path`.
pub(crate) fn test(path: &Path, runner: &Runner, writing: Writing) -> Report {
    let started = Instant::now();
    let mut test = Test { path, runner, verdict: Verdict::Passed, details: String::new() };
    match read(path) {
        Ok(text) => test.run(&text, writing),
        Err(error) => test.report(Verdict::Broken, 1, format!("cannot read this file: {error}")),
    }
    let Test { verdict, details, .. } = test;
    Report { path: path.to_owned(), verdict, details, time: started.elapsed() }
}

fn read(path: &Path) -> io::Result<String> {
    let bytes = crate::support::files::read_within(path, crate::MAX_TEXT_BYTES)?;
    let bytes = bytes.ok_or_else(|| io::Error::other("it is over the limit of 2 GiB"))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

struct Test<'a> {
    path: &'a Path,
    runner: &'a Runner,
    verdict: Verdict,
    details: String,
}

/// What one pipeline of a RUN line printed.
struct Output {
    line: usize,
    /// Its commands, up to FileCheck.
    commands: Vec<Command>,
    text: String,
}

impl Test<'_> {
    fn run(&mut self, text: &str, writing: Writing) {
        let lines = lit::run_lines(text);
        if lines.is_empty() {
            return self.report(Verdict::Unrunnable, 1, "this file has no RUN line".to_owned());
        }
        match self.runner.exclusion(text) {
            Ok(None) => {}
            Ok(Some((line, why))) => return self.report(Verdict::Skipped, line, why),
            Err((line, error)) => return self.report_error(line, &error),
        }
        let outputs = self.outputs(&lines);
        if self.verdict == Verdict::Passed {
            self.compare_or_write(&outputs, writing);
        }
    }

    fn outputs(&mut self, lines: &[RunLine]) -> Vec<Output> {
        let mut outputs = Vec::new();
        let run = match self.runner.start(self.path) {
            Ok(run) => run,
            Err(error) => {
                self.report_error(1, &error);
                return outputs;
            }
        };
        for run_line in lines {
            let line = run_line.line;
            let ran = self.runner.pipelines(run_line).and_then(|pipelines| {
                pipelines.into_iter().try_for_each(|mut pipeline| {
                    let text = String::from_utf8(run.output(&pipeline)?);
                    let text = normalize::output(&run.portable(&text.or(Err(RunError::Binary))?));
                    pipeline.commands.retain(|command| !command.calls("FileCheck"));
                    outputs.push(Output { line, commands: pipeline.commands, text });
                    Ok(())
                })
            });
            if let Err(error) = ran {
                self.report_error(line, &error);
                // As in lit, a failure ends the test. Unrunnable lines are all worth naming.
                if self.verdict != Verdict::Unrunnable {
                    break;
                }
            }
        }
        outputs
    }

    fn compare_or_write(&mut self, outputs: &[Output], writing: Writing) {
        let path = file::path_for(self.path);
        let name = path.display();
        let differences = match read(&path) {
            Ok(text) => match file::read(&text) {
                Ok(sections) => differences(&sections, outputs),
                Err(error) => {
                    return self.report(Verdict::Unrunnable, 1, format!("{name} {error}"));
                }
            },
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return self.report(Verdict::Broken, 1, format!("cannot read {name}: {error}"));
            }
            Err(_) if writing == Writing::Nothing => {
                let advice = "Run `mirkit test --bless` and commit it";
                return self.report(Verdict::Failed, 1, format!("{name} is missing. {advice}"));
            }
            Err(_) => return self.write(&path, outputs),
        };
        if writing == Writing::MissingOrDifferent && !differences.is_empty() {
            return self.write(&path, outputs);
        }
        for (line, difference) in differences {
            self.report(Verdict::Failed, line, difference);
        }
    }

    fn write(&mut self, path: &Path, outputs: &[Output]) {
        let sections = outputs.iter().map(|output| {
            let commands: Vec<_> = output.commands.iter().map(Command::to_string).collect();
            Section { title: commands.join(" | "), text: meaning::shorten(output) }
        });
        let name = path.display();
        match crate::support::files::replace(path, file::write(sections).as_bytes()) {
            Ok(()) => self.report(Verdict::Written, 1, format!("wrote {name}")),
            Err(error) => self.report(Verdict::Broken, 1, format!("cannot write {name}: {error}")),
        }
    }

    fn report_error(&mut self, line: usize, error: &RunError) {
        let verdict = match error {
            RunError::Ending { .. } | RunError::Timeout(_) => Verdict::Failed,
            _ if error.is_environment() => Verdict::Broken,
            _ => Verdict::Unrunnable,
        };
        self.report(verdict, line, error.to_string());
    }

    fn report(&mut self, verdict: Verdict, line: usize, message: String) {
        let severity = match verdict {
            Verdict::Passed | Verdict::Written => "note",
            Verdict::Skipped => "skipped",
            Verdict::Failed | Verdict::Unrunnable | Verdict::Broken => "error",
        };
        let place = self.path.display();
        let _ = writeln!(self.details, "{place}:{line}: {severity}: {}", message.trim_end());
        self.verdict = self.verdict.max(verdict);
    }
}

/// What differs, by the line that printed it.
fn differences(sections: &[Section], outputs: &[Output]) -> Vec<(usize, String)> {
    if sections.len() != outputs.len() {
        let (kept, now) = (sections.len(), outputs.len());
        let message = format!("the number of outputs is {now}, but the snapshot has {kept}");
        return vec![(outputs.first().map_or(1, |output| output.line), message)];
    }
    let compared = sections.iter().zip(outputs).filter_map(|(section, output)| {
        let difference = meaning::difference(&section.text, output)?;
        Some((output.line, format!("the output differs from the snapshot\n{difference}")))
    });
    compared.collect()
}
