//! `stop` and `resume`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::judging::judging;
use super::output::{must_spare, replace};
use super::{Compiled, Compiler, Error, File, Mistakes, Relay, Report, Settings, Warn};
use crate::driver::llc::{
    self, Checkpoint, Compile, Driver, Flags, Listener, Llc, Resume, Side, Validation,
};

/// Where to stop: beside a pass as `mirkit passes` lists it, or at an extension point.
#[derive(Clone, Debug)]
pub enum StopAt {
    /// Just ahead of it.
    Before(String),
    /// Just behind it.
    After(String),
}

impl StopAt {
    fn named(&self) -> (Side, &str) {
        match self {
            Self::Before(pass) => (Side::Before, pass),
            Self::After(pass) => (Side::After, pass),
        }
    }
}

/// How to resume. The fields are the options of `mirkit resume`.
#[derive(Clone, Debug)]
pub struct Resumption {
    /// The llc or clang to run, in place of the one of the checkpoint's release on `PATH`.
    pub compiler: Option<PathBuf>,
    /// More flags. Repeating a recorded one consents to it.
    pub flags: Vec<String>,
    /// Whether to fail if an edit changes what a function computes.
    pub validate: bool,
    /// Whether the checkpoint's assembly may read files.
    pub allows_includes: bool,
    /// How long a run of the compiler may take.
    pub timeout: Duration,
}

/// The text of a checkpoint on one side of a pass.
pub(crate) fn stop(
    compile: Compile,
    (side, pass): (Side, &str),
    functions: &[String],
    wants_bridge: bool,
    listener: &dyn Listener,
) -> Result<Vec<u8>, llc::Error> {
    let pipeline = compile.pipeline()?;
    let boundary = pipeline.find(side, pass)?;
    Driver::new(compile, pipeline, wants_bridge, listener)?.showing(functions)?.stop(&boundary)
}

impl Compiler {
    /// Runs the command as far as `at`, and returns a checkpoint that shows the `functions`, or all
    /// if none is named.
    pub fn stop(
        &self,
        at: &StopAt,
        functions: &[String],
        settings: Settings,
        warn: Warn<'_>,
    ) -> Result<File, Error> {
        let text = stop(self.prepare()?.0, at.named(), functions, true, &Relay(warn))?;
        Ok(checkpoint(&text, settings))
    }
}

impl File {
    /// Finishes the compile that this is a checkpoint of, with its edits, and writes any `output`.
    pub fn resume(
        &self,
        how: &Resumption,
        output: Option<PathBuf>,
        warn: Warn<'_>,
    ) -> Result<Compiled, Error> {
        output.iter().try_for_each(|output| must_spare(output, self.name().as_ref()))?;
        let (bytes, report) = self.resume_until(None, how, output.as_deref(), warn)?;
        output.iter().try_for_each(|path| replace(path, |out| out.write_all(&bytes)))?;
        Ok(Compiled { bytes, path: output, validation: how.validate.then_some(report) })
    }

    /// Goes on with that compile as far as `at`, and returns a later checkpoint.
    pub fn advance(&self, at: &StopAt, how: &Resumption, warn: Warn<'_>) -> Result<Self, Error> {
        Ok(checkpoint(&self.resume_until(Some(at), how, None, warn)?.0, self.settings.clone()))
    }

    fn resume_until(
        &self,
        until: Option<&StopAt>,
        how: &Resumption,
        output: Option<&Path>,
        warn: Warn<'_>,
    ) -> Result<(Vec<u8>, Report), Error> {
        let (name, text, tables) = (self.name(), self.text(), self.settings.tables);
        let checkpoint = Checkpoint::read(&text)?
            .ok_or_else(|| Error::Refused(format!("{name} is no checkpoint; `stop` makes one")))?;
        let mistakes = checkpoint.mistakes();
        if !mistakes.is_empty() {
            return Err(Mistakes::new(name, &text, &mistakes).into());
        }
        let named = how.compiler.as_deref();
        let llc = Llc::find_tool(checkpoint.tool(), named, checkpoint.version(), how.timeout)?;
        judging(warn, |observer| {
            let validation =
                Validation { name, tables, show: None, on_verdict: Some(&*observer.0) };
            Ok(checkpoint.resume(&Resume {
                flags: Flags::new(&how.flags, &llc)?,
                llc,
                until: until.map(StopAt::named),
                wants_bridge: true,
                force: false,
                allows_includes: how.allows_includes,
                validation: how.validate.then_some(validation),
                output: output.unwrap_or(Path::new("-")),
                listener: &Relay(warn),
            })?)
        })
    }
}

fn checkpoint(text: &[u8], settings: Settings) -> File {
    File::parse("<checkpoint>", String::from_utf8_lossy(text), settings)
}
