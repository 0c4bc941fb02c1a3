//! Running a tool whose standard streams the caller has chosen, as a RUN line does.

use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::{Error, Group, Running};

/// Runs `command` to its end. If it fails, the error quotes `messages`.
pub(crate) fn run(mut command: Command, messages: File, limit: Duration) -> Result<(), Error> {
    let program = Path::new(command.get_program()).to_owned();
    let tool = program.file_name().unwrap_or_default().to_string_lossy().into_owned();
    command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
    let (group, stdout) = (Group::around(&mut command)?, tempfile::tempfile()?);
    let child = (command.spawn()).map_err(|cause| {
        Error::environment(format!("cannot run {}: {cause}", program.display()))
    })?;
    Running { tool, child, group, stdout, stderr: messages, limit, abandoned: Default::default() }
        .finish()
        .map(drop)
}
