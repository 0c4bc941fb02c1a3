//! A rustc command as a compile. It has its own LLVM, so only its dumps can be had.

mod outputs;

use std::fs;
use std::io::{self, BufRead};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use super::history::Histories;
use super::{Outline, dumps};
use crate::driver::llc::{
    Compile, Error, LAST_IR_PASS, Llc, Pipeline, Source, ir_of, unless_failed,
};
use crate::model::{Ir, LlvmVersion};
use crate::support::process;
use crate::syntax::dump::log::Log;
use crate::target::Target;

pub(super) struct Rustc {
    /// What leads rustc in the command, such as `env X=1`.
    launcher: Vec<String>,
    /// rustc and its arguments, with those of any `@FILE`.
    words: Vec<String>,
    timeout: Duration,
    /// For what it writes.
    scratch: TempDir,
}

/// Whether the command `words` runs rustc, by itself or behind a launcher.
pub(crate) fn runs_rustc(words: &[String]) -> bool {
    position_in(words).is_some()
}

/// Which word of a command is rustc, by its name.
fn position_in(words: &[String]) -> Option<usize> {
    let name = |word| Path::new(word).file_name().unwrap_or_default().to_string_lossy();
    if name(&words[0]).starts_with("rustc") && !words[0].contains('=') {
        return Some(0);
    }
    // Behind a flag of any other program, it would be a file, as in `clang -o rustc`.
    let is_env = name(&words[0]) == "env";
    let mut launching =
        words.iter().take_while(|it| (is_env || !it.starts_with('-')) && *it != "-o");
    launching.position(|word| name(word) == "rustc" && !word.contains('='))
}

/// The command that starts `rustc` with these variables, whatever its launcher sets or clears.
fn launch(launcher: &[String], rustc: &str, variables: &[(&str, &str)]) -> Command {
    let mut command = Command::new(launcher.first().map_or(rustc, String::as_str));
    match launcher {
        [] => command.envs(variables.iter().copied()),
        [_, rest @ ..] => {
            let assignments = variables.iter().map(|(name, value)| format!("{name}={value}"));
            command.args(rest).arg("env").args(assignments).arg(rustc)
        }
    };
    command
}

impl Rustc {
    pub(super) fn new(words: &[String], timeout: Duration) -> Result<(Self, Outline), Error> {
        if words.iter().any(|word| word == "-") {
            let why = "the source is compiled more than once, so it cannot be standard input; save it to a file";
            return Err(Error::environment(why));
        }
        let (launcher, words) = words.split_at(position_in(words).unwrap_or_default());
        // `cargo build -vv` prints variables ahead of the command, as a shell takes them.
        let env = launcher.first().filter(|it| it.contains('=')).map(|_| "env".to_owned());
        let launcher: Vec<_> = env.into_iter().chain(launcher.iter().cloned()).collect();
        let words = &outputs::with_argument_files(words)?;
        let mut command = launch(&launcher, &words[0], &[]);
        command.args(words.get(1).filter(|toolchain| toolchain.starts_with('+'))).arg("-vV");
        let about =
            String::from_utf8_lossy(&process::run(command, b"", timeout)?.bytes).into_owned();
        let field = |label| about.lines().find_map(|line| line.strip_prefix(label));
        let full_release = field("LLVM version: ").unwrap_or_default();
        let release = full_release.parse().map_err(|_| {
            Error::environment(format!(
                "{} does not say that it has a known release of LLVM",
                words[0]
            ))
        })?;

        let scratch = tempfile::tempdir()?;
        let mut make_pipe = Command::new("mkfifo");
        make_pipe.arg(scratch.path().join("jobs"));
        process::run(make_pipe, b"", timeout)?;
        let rustc = Self { launcher, words: words.clone(), timeout, scratch };
        let outline = Outline {
            input: words.iter().rfind(|word| word.ends_with(".rs")).unwrap_or(&words[0]).clone(),
            target: rustc.value("--target").or(field("host: ")).map(Target::new),
            release,
            full_release: Some(full_release.to_owned()),
            ..Outline::default()
        };
        Ok((rustc, outline))
    }

    /// Starts the compile, and ends it once LLVM has listed its passes.
    pub(super) fn pipeline(&self) -> Result<Pipeline, Error> {
        let command =
            self.command(&["-verify-machineinstrs".into(), "-debug-pass=Structure".into()])?;
        let mut messages = String::new();
        let (listing, ending) = dumps::while_running(command, self.timeout, |stream| {
            let lines = stream.split(b'\n').map_while(Result::ok);
            let mut lines = lines.map(|line| String::from_utf8_lossy(&line).into_owned());
            let names = lines.find(|line| {
                messages.extend([line, "\n"]);
                line.contains(" -targetpassconfig") && line.contains("-isel")
            });
            let is_listing = |line: &String| !line.ends_with("Free MachineFunction");
            let listing = names
                .map(|it| Vec::from_iter([it].into_iter().chain(lines.take_while(is_listing))));
            (listing.is_none(), listing)
        })?;
        let Some(listing) = listing else {
            ending.map_err(|error| error.saying(&messages))?;
            return Err(Error::refused(
                "this command of rustc makes no machine code. It may only check the crate, or leave the \
                 code to the linker",
            ));
        };
        Ok(Pipeline::from_listing(listing.iter().map(String::as_str)))
    }

    /// Runs the compile for one dump of each function, which is the only sure way to their symbols.
    fn symbols(&self) -> Result<Vec<String>, Error> {
        let command = self.command(&["-print-after=finalize-isel".into()])?;
        let ((symbols, messages), ending) =
            dumps::while_running(command, self.timeout, |stream| {
                let mut log = Log::new(stream);
                let symbols: io::Result<Vec<_>> =
                    (&mut log).map(|entry| Ok(entry?.function)).collect();
                (symbols.is_ok(), (symbols, log.other_lines))
            })?;
        let symbols = symbols?;
        // A later pass may be what crashes, and the trace up to there is then what is wanted.
        if symbols.is_empty() {
            ending.map_err(|error| error.saying(&messages))?;
        }
        Ok(symbols)
    }

    /// The IR that instruction selection is given, if the crate is one codegen unit. Each unit has
    /// its own globals and metadata, and a dump does not say which unit it is of.
    pub(super) fn ir_for_selection(&self) -> Result<Option<Ir>, Error> {
        let folder = tempfile::tempdir_in(&self.scratch)?;
        let mut command = self.command_in(folder.path(), &[format!("-stop-after={LAST_IR_PASS}")]);
        // Each unit's object is then MIR, so what rustc does with it may fail.
        command.arg("-Csave-temps");
        unless_failed(process::run(command, b"", self.timeout).map_err(Error::from))?;
        let files =
            fs::read_dir(&folder)?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let units =
            Vec::from_iter(files.filter(|it| it.contains("-cgu.") && it.ends_with(".rcgu.o")));
        let [unit] = &units[..] else { return Ok(None) };
        Ok(ir_of(&String::from_utf8_lossy(&fs::read(folder.path().join(unit))?)))
    }

    /// A compile of that IR by llc of the same release, if there is one.
    pub(super) fn stand_in(&self, ir: &Ir, release: LlvmVersion) -> Result<Option<Compile>, Error> {
        let source = Source::new("the crate", ir.text().into_bytes());
        let llc =
            Llc::find(None, Some(release), self.timeout).ok().filter(|it| it.version() == release);
        Ok(llc
            .map(|llc| unless_failed(Compile::new(llc, vec![source], ["-O2"])))
            .transpose()?
            .flatten())
    }

    pub(super) fn follow<E: From<Error>>(
        &self,
        wanted: &[String],
        histories: &mut Histories<'_, E>,
    ) -> Result<(), E> {
        let pipeline = self.pipeline()?;
        let mut options = dumps::printing(pipeline.transforms());
        if !wanted.is_empty() {
            let filter =
                dumps::filtering(histories.outline_mut().select(wanted, &self.symbols()?)?);
            // rustc splits its options for LLVM at spaces.
            options.extend(filter.filter(|option| !option.contains(char::is_whitespace)));
        }
        let command = self.command(&options).map_err(Error::Io)?;
        dumps::of_command(command, self.timeout, (&pipeline, None), wanted, histories, |error| {
            error
        })
    }

    /// The user's command, with more options for LLVM, and with a new folder for all that it writes.
    fn command(&self, options: &[String]) -> io::Result<Command> {
        Ok(self.command_in(&tempfile::tempdir_in(&self.scratch)?.keep(), options))
    }

    fn command_in(&self, folder: &Path, options: &[String]) -> Command {
        // Its threads would print at once. With a job server that has no token to give they take
        // turns, and the code stays the same, which it would not with one codegen unit.
        let jobs = format!("--jobserver-auth=fifo:{}", self.scratch.path().join("jobs").display());
        let variables = [("CARGO_MAKEFLAGS", &*jobs), ("RUSTC_ICE", "0")];
        let mut command = launch(&self.launcher, &self.words[0], &variables);
        command.args(outputs::diverted_to(folder, &self.words[1..]));
        command.arg(format!("-Cllvm-args={}", options.join(" ")));
        command
    }

    /// The value of a long option.
    fn value(&self, option: &str) -> Option<&str> {
        let joined =
            self.words.iter().find_map(|word| word.strip_prefix(option)?.strip_prefix('='));
        joined
            .or_else(|| self.words.windows(2).find(|pair| pair[0] == option).map(|pair| &*pair[1]))
    }
}
