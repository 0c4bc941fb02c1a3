//! Resuming a checkpoint, by whichever means there is.

use super::format::{Record, Stage};
use super::{Driver, Listener};
use crate::Parsed;
use crate::driver::llc::{Boundary, Bridge, Compile, Error, Flags, Llc, Side};
use crate::model::LlvmVersion;
use crate::support::diagnostic::LineIndex;

/// A checkpoint as the user has left it.
pub(crate) struct Checkpoint<'a> {
    pub(super) text: &'a str,
    pub(super) lines: LineIndex<'a>,
    pub(super) parsed: Parsed,
    pub(super) record: Record,
}

/// How to resume.
pub(crate) struct Resume<'a> {
    pub llc: Llc,
    /// llc's flags from the command line.
    pub flags: Flags,
    /// Where to stop again, as the user named it.
    pub until: Option<(Side, &'a str)>,
    pub wants_bridge: bool,
    /// Go on without the bridge even where the result cannot be proved right.
    pub force: bool,
    pub listener: &'a dyn Listener,
}

impl<'a> Checkpoint<'a> {
    /// The checkpoint in `text`, or `None` if that is plain MIR.
    pub(crate) fn read(text: &'a str) -> Result<Option<Self>, Error> {
        let open =
            |record| Self { text, lines: LineIndex::new(text), parsed: crate::parse(text), record };
        Ok(Record::read(text)?.map(open))
    }

    /// The version of the llc that wrote it.
    pub(crate) fn version(&self) -> Option<LlvmVersion> {
        self.record.release.parse().ok()
    }

    pub(crate) fn boundary(&self) -> &Boundary {
        &self.record.boundary
    }

    /// Finishes the compile and returns its output, or stops again and returns a checkpoint.
    pub(crate) fn resume(&self, how: &Resume<'_>) -> Result<Vec<u8>, Error> {
        let compile = self.compile(how)?;
        let mut stages = self.record.replay.earlier.clone();
        stages.push(self.revisions()?);
        let pipeline = compile.pipeline()?;
        let until = how.until.map(|(side, pass)| pipeline.find(side, pass)).transpose()?;
        if let Some(until) = &until
            && !pipeline.precedes(self.boundary(), until)?
        {
            let now = self.boundary();
            return Err(Error::refused(format!(
                "the checkpoint stands {now}, and {until} is no later"
            )));
        }

        let driver = Driver::new(compile, pipeline, how.wants_bridge, how.listener);
        // A later checkpoint replays the recorded module, and so would lose the edit.
        let may_edit_ir = how.force && driver.bridge.is_err() && until.is_none();
        if self.ir_is_edited() && !may_edit_ir {
            return Err(self.refuse_ir_edit(driver.mir_at(self.boundary()).ok().as_deref()));
        }
        match &driver.bridge {
            Ok(bridge) => {
                let resumed = self.resume_by_bridge(&driver, bridge, &stages, until.as_ref());
                resumed.map_err(|error| self.locate(error, &stages))
            }
            Err(_) => driver.restart(self, stages, until.as_ref(), how.force),
        }
    }

    /// The recorded compile, if this llc and these flags may stand for it.
    fn compile(&self, how: &Resume<'_>) -> Result<Compile, Error> {
        let Record { release, flags, source, replay, .. } = &self.record;
        if self.version() != Some(how.llc.version()) {
            return Err(Error::environment(format!(
                "the checkpoint was written by LLVM {release}, but {} is version {}; name the \
                 right llc with --llc",
                how.llc.path().display(),
                how.llc.release()
            )));
        }
        flags.demand_consent(&how.flags, &how.llc)?;
        if let Some(line) = self.record.edited_header(self.text) {
            let message = "the checkpoint's header has been edited; to change the flags or the \
                           pass, stop the compile again";
            return Err(Error::AtLine { line, message: message.to_owned() });
        }
        let (llc, flags) = (how.llc.clone(), flags.merged(&how.flags)?);
        Ok(Compile { llc, flags, source: source.clone(), triple: replay.triple.clone() })
    }

    fn resume_by_bridge(
        &self,
        driver: &Driver<'_>,
        bridge: &Bridge,
        stages: &[Stage],
        until: Option<&Boundary>,
    ) -> Result<Vec<u8>, Error> {
        if let Some(doubt) = self.doubt(&driver.compile) {
            driver.confirm(bridge, self, &doubt)?;
        }
        let Some(until) = until else { return driver.replay_all(bridge, stages, self) };
        let reached = driver.replay_to(bridge, stages, until)?;
        Ok(driver.checkpoint(until, &reached.mir, reached.stages).into_bytes())
    }

    /// Why `compile` might not make the recorded functions, if there is a reason.
    pub(super) fn doubt(&self, compile: &Compile) -> Option<String> {
        let Record { release, host, flags, replay, .. } = &self.record;
        let names_target = replay.triple.is_some() || flags.value("mtriple").is_some();
        let depends_on_host = !names_target || flags.value("mcpu") == Some("native");
        if compile.flags != *flags {
            Some(format!(
                "`{}` contradicts the checkpoint, which was made with `{flags}`",
                compile.flags
            ))
        } else if compile.llc.release() != release {
            Some(format!("the checkpoint is of LLVM {release}, not {}", compile.llc.release()))
        } else if depends_on_host && compile.llc.host() != host {
            Some(format!(
                "the checkpoint was made for its host, {host}, not {}",
                compile.llc.host()
            ))
        } else {
            None
        }
    }

    /// Lays the refusal of an edit at its line, if it is this checkpoint's own.
    fn locate(&self, error: Error, stages: &[Stage]) -> Error {
        match error {
            Error::Edit { function, stop, offset, message } if stop + 1 == stages.len() => {
                let message = format!("cannot apply the edit to `{function}`: {message}");
                self.error_at(self.offset_in(&function, offset), message)
            }
            Error::Edit { function, stop, message, .. } if stop < stages.len() => {
                Error::refused(format!(
                    "cannot apply the earlier edit to `{function}` {}: {message}",
                    stages[stop].boundary
                ))
            }
            other => other,
        }
    }
}
