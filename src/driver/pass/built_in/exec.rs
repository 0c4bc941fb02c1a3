//! `exec<COMMAND>`: pipes each function through a shell command.

use std::process::Command;

use crate::driver::pass::watchdog::overdue;
use crate::driver::pass::{Context, Pass, PassError, report, text};
use crate::model::Function;
use crate::support::process;

pub(super) struct Exec(String);

impl Exec {
    pub(super) fn new(command: &str) -> Result<Self, PassError> {
        if command.trim().is_empty() {
            return Err("it needs a command, as in `exec<./my-pass.py>`".into());
        }
        Ok(Self(command.to_owned()))
    }
}

impl Pass for Exec {
    fn run(&mut self, function: &mut Function, context: &Context<'_>) -> Result<(), PassError> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &self.0]).envs([
            ("MIRKIT_FUNCTION", function.name().as_str()),
            ("MIRKIT_TRIPLE", context.target.map_or("", |target| target.triple())),
            ("MIRKIT_POINT", context.point.map_or("", |point| point.name())),
        ]);
        text::edit(function, |text| {
            let output =
                process::run(command, text.as_bytes(), context.timeout).map_err(explain)?;
            report(output.messages);
            let text = String::from_utf8(output.bytes);
            Ok(Some(text.map_err(|_| "it returned bytes that are not UTF-8 text")?))
        })
    }
}

fn explain(mut error: process::Error) -> PassError {
    match &mut error {
        process::Error::Timeout { limit, .. } => return overdue(*limit).into(),
        process::Error::Failed { messages, .. } => return messages.as_str().into(),
        process::Error::Crashed { tool, .. } => *tool = "it".to_owned(),
        _ => {}
    }
    error.into()
}
