//! Timing one command.

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use xshell::Cmd;

use super::Bench;

#[derive(Clone, Copy)]
pub struct Measured {
    pub seconds: f64,
    /// In the program and in the kernel.
    pub cpu_seconds: f64,
    pub megabytes: f64,
}

impl Measured {
    pub fn median(mut runs: Vec<Self>) -> Self {
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        runs[runs.len() / 2]
    }

    /// The note for a run that does the work of `llc`.
    pub fn beside(self, llc: Self) -> String {
        format!("{:.1} times as fast as llc", llc.seconds / self.seconds)
    }

    /// Prints a row of the table.
    pub fn row(self, name: &str, note: impl std::fmt::Display) {
        row(name, self.seconds, self.megabytes, note);
    }
}

pub fn row(name: &str, seconds: f64, megabytes: f64, note: impl std::fmt::Display) {
    println!("| {name} | {seconds:.3} | {megabytes:.0} | {note} |");
}

/// Runs that take this long vary little, and are not repeated.
const PATIENCE: Duration = Duration::from_secs(10);

/// How a command is measured.
#[derive(Clone, Copy)]
pub struct Plan {
    /// The median of this many runs counts, or of as many as start within [`PATIENCE`].
    pub runs: usize,
    pub cores: usize,
    pub exit_code: i32,
}

impl Plan {
    pub const ONCE: Self = Self { runs: 1, cores: 1, exit_code: 0 };
    pub const REPEATED: Self = Self { runs: 9, ..Self::ONCE };
}

impl Bench<'_> {
    /// The time and peak memory of `command`, whose output is discarded.
    pub fn measure(&self, plan: Plan, command: Cmd<'_>) -> Result<Measured> {
        let command = Command::from(command);
        let memory_file = self.folder.join("peak-kilobytes");
        let mut words: Vec<OsString> = vec![command.get_program().into()];
        words.extend(command.get_args().map(Into::into));

        let (mut runs, first_start) = (Vec::new(), Instant::now());
        while runs.len() < plan.runs && first_start.elapsed() < PATIENCE {
            let mut timed = Command::new("taskset");
            timed.args(["-c", &format!("0-{}", plan.cores - 1), "time", "-q", "-f", "%M", "-o"]);
            timed.arg(&memory_file).args(&words).current_dir(self.sh.current_dir());
            let (cpu_before, start) = (cpu_seconds_of_children()?, Instant::now());
            let status = timed.stdout(Stdio::null()).stderr(Stdio::null()).status()?;
            let seconds = start.elapsed().as_secs_f64();
            ensure!(status.code() == Some(plan.exit_code), "{words:?} ended with {status}");
            let kilobytes = self.sh.read_file(&memory_file)?.trim().parse::<f64>();
            let megabytes = kilobytes.context("peak memory")? / 1024.0;
            let cpu_seconds = cpu_seconds_of_children()? - cpu_before;
            runs.push(Measured { seconds, cpu_seconds, megabytes });
        }
        Ok(Measured::median(runs))
    }
}

/// `time` rounds to hundredths, which is too coarse for short runs.
fn cpu_seconds_of_children() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}
