//! Making a process of a RUN line's command.

use std::path::{Component, Path, PathBuf};
use std::process;

use super::{FileRun, RunError, tools};
use crate::syntax::lit::{self, Command, Redirection};

/// How llc is run where its line leaves out `-o` or `-x`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Omissions {
    /// It prints its output, and reads a `.mir` test as MIR.
    MadeGood,
    /// As under lit, except that the file which it would write beside the test is dropped.
    Kept,
}

impl FileRun<'_> {
    pub(super) fn process(
        &self,
        command: &Command,
        omissions: Omissions,
    ) -> Result<process::Command, RunError> {
        let mut process = process::Command::new(self.program(command)?);
        for word in &command.arguments {
            match word.as_str() {
                // As in `llvm-reduce --test FileCheck`.
                "FileCheck" if command.program.starts_with("llvm-") => {
                    process.arg(self.tool(word)?)
                }
                _ => process.arg(self.paths.expand(word)?),
            };
        }
        if command.calls("llc") {
            process.args(self.omitted_arguments(command, omissions));
        } else if command.calls("mirkit") && self.runner.chosen_llc.is_some() {
            process.env("LLC", self.runner.llc()?.path());
        } else if tools::FILE_TOOLS.contains(&command.program.as_str()) {
            for word in command.arguments.iter().filter(|word| !is_short_flag(word)) {
                self.temporary_path(command, word)?;
            }
        }
        for (name, value) in &command.variables {
            process.env(name, self.paths.expand(value)?);
        }
        process.current_dir(&self.folder);
        Ok(process)
    }

    fn omitted_arguments(&self, llc: &Command, omissions: Omissions) -> Vec<&'static str> {
        let lacks = |flag| lit::flag_value(&llc.arguments, flag).is_none();
        if omissions == Omissions::Kept {
            return if self.writes_beside_input(llc) { vec!["-o", "/dev/null"] } else { vec![] };
        }
        let reads_test = llc.redirections.contains(&Redirection::Read("%s".to_owned()));
        let language = (reads_test && self.is_mir && lacks("x")).then_some(["-x", "mir"]);
        lacks("o").then_some(["-o", "-"]).into_iter().chain(language).flatten().collect()
    }

    /// Whether llc names no output, and an input that is no temporary file.
    pub(super) fn writes_beside_input(&self, llc: &Command) -> bool {
        let paths = llc.arguments.iter().filter_map(|word| self.paths.expand(word).ok());
        let mut paths = paths.map(|path| self.folder.join(path));
        lit::flag_value(&llc.arguments, "o").is_none()
            && paths.any(|path| path.is_file() && !path.starts_with(&self.scratch))
    }

    /// The path that `word` names, which must lie among the temporary files.
    pub(super) fn temporary_path(
        &self,
        command: &Command,
        word: &str,
    ) -> Result<PathBuf, RunError> {
        let path = self.folder.join(self.paths.expand(word)?);
        if path.starts_with(&self.scratch)
            && !path.components().any(|it| it == Component::ParentDir)
        {
            return Ok(path);
        }
        Err(RunError::OutsideScratch { program: command.program.clone(), path: word.to_owned() })
    }

    fn program(&self, command: &Command) -> Result<PathBuf, RunError> {
        if command.calls("mirkit") {
            match command.arguments.first().map(String::as_str) {
                Some(name @ ("test" | "update-checks")) => Err(RunError::Recursion(name.into())),
                _ => Ok(self.runner.mirkit.clone()),
            }
        } else if command.calls("llc")
            && (command.program == "llc" || self.runner.chosen_llc.is_some())
        {
            Ok(self.runner.llc()?.path().to_owned())
        } else if command.calls("llc")
            || command.calls("FileCheck") && command.program != "FileCheck"
        {
            Ok(Path::new(&self.paths.expand(&command.program)?).to_owned())
        } else {
            self.tool(&command.program)
        }
    }

    fn tool(&self, name: &str) -> Result<PathBuf, RunError> {
        tools::find(name, || self.runner.llc().ok()).ok_or_else(|| {
            if !tools::HELPERS.contains(&name) {
                return RunError::OtherProgram(name.to_owned());
            }
            RunError::Environment(format!(
                "cannot find {name} beside llc or on PATH. Build it (`ninja {name}`), or install \
                 LLVM's test tools (llvm-N-tools on Debian and Ubuntu)"
            ))
        })
    }
}

fn is_short_flag(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|letters| letters.chars().all(char::is_alphabetic))
}
