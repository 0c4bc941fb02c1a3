//! What llc and mirkit each make of one text.

use std::path::Path;
use std::process::Output;

use anyhow::Result;
use xshell::{Shell, cmd};

/// A mutated number can ask llc for any amount of time or memory.
const LIMITS: [&str; 3] = ["--cpu=10", "--as=4000000000", "--core=0"];

/// The part of llc that refused a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusal {
    Parser,
    Verifier,
    Crash,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// llc and `check` accept it, and `fmt` keeps its meaning.
    Agreed,
    /// llc accepts it, and `check` does not.
    FalseError,
    /// llc makes something else of it after `fmt`.
    ChangedMeaning,
    /// mirkit neither accepted nor refused it.
    Failure,
    Caught(Refusal),
    Missed(Refusal),
}

impl Verdict {
    pub fn is_disagreement(self) -> bool {
        !matches!(self, Self::Agreed | Self::Caught(_))
    }
}

pub struct Judge<'a> {
    pub sh: &'a Shell,
    pub mirkit: &'a Path,
    /// Those that tell llc the target.
    pub flags: Vec<String>,
}

impl Judge<'_> {
    /// The verdict, with the message that led to it.
    pub fn verdict(&self, text: &str) -> Result<(Verdict, String)> {
        let checked = self.mirkit(&["check", "--llvm", "22", "--format", "short"], text)?;
        let complaint = first_error(&checked.stdout);
        Ok(match (checked.status.code(), self.reprint(text)?) {
            (Some(0), Ok(reprint)) => self.after_fmt(text, &reprint)?,
            (Some(0), Err((refusal, message))) => (Verdict::Missed(refusal), message),
            (Some(1), Ok(_)) => (Verdict::FalseError, complaint),
            (Some(1), Err((refusal, _))) => (Verdict::Caught(refusal), complaint),
            _ => (Verdict::Failure, first_error(&checked.stderr)),
        })
    }

    /// What llc prints for `text`, or why it refuses.
    pub fn reprint(&self, text: &str) -> Result<Result<String, (Refusal, String)>> {
        let flags = &self.flags;
        let llc = cmd!(self.sh, "prlimit {LIMITS...} llc-22 {flags...} -run-pass=none -x mir -o -");
        let llc = llc.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let Output { status, stdout, stderr } = llc.stdin(text).ignore_status().output()?;
        let messages = String::from_utf8_lossy(&stderr);
        let bad_code = messages.lines().find_map(|it| it.strip_prefix("*** Bad machine code: "));
        Ok(match (status.code(), bad_code) {
            (Some(0), _) => Ok(without_addresses(&String::from_utf8_lossy(&stdout))),
            (_, Some(why)) => Err((Refusal::Verifier, why.trim_end_matches(['*', ' ']).to_owned())),
            (Some(_), None) => Err((Refusal::Parser, first_error(&stderr))),
            (None, None) => Err((Refusal::Crash, status.to_string())),
        })
    }

    fn after_fmt(&self, text: &str, reprint: &str) -> Result<(Verdict, String)> {
        let Output { status, stdout, stderr } = self.mirkit(&["fmt", "--llvm", "22"], text)?;
        if !status.success() {
            return Ok((Verdict::Failure, first_error(&stderr)));
        }
        let formatted = String::from_utf8(stdout)?;
        Ok(match (formatted != text).then(|| self.reprint(&formatted)).transpose()? {
            Some(Err((_, message))) => (Verdict::ChangedMeaning, message),
            Some(Ok(other)) if other != reprint => {
                (Verdict::ChangedMeaning, "llc prints another function".to_owned())
            }
            _ => (Verdict::Agreed, String::new()),
        })
    }

    fn mirkit(&self, arguments: &[&str], text: &str) -> Result<Output> {
        let mirkit = self.mirkit;
        Ok(cmd!(self.sh, "{mirkit} {arguments...} -").stdin(text).ignore_status().output()?)
    }
}

/// llc prints a metadata node that has no number as its address, which differs from run to run.
fn without_addresses(reprint: &str) -> String {
    let is_digit = |c: char| c.is_ascii_hexdigit();
    reprint.split("<0x").map(|part| part.trim_start_matches(is_digit)).collect()
}

/// The words of the first error in a program's messages, without its place.
fn first_error(messages: &[u8]) -> String {
    let messages = String::from_utf8_lossy(messages);
    let rest = messages.split_once("error: ").map_or(messages.trim(), |(_, rest)| rest);
    let line = rest.lines().next().unwrap_or_default();
    let in_place = |c: char| c.is_ascii_digit() || ": ".contains(c);
    line.trim_start_matches("<stdin>").trim_start_matches(in_place).to_owned()
}
