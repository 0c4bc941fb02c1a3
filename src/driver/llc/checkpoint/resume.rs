//! Resuming a checkpoint, by whichever means there is.

use std::path::Path;

use super::format::{Record, Stage};
use super::{Driver, Listener, Validation, assembly};
use crate::Parsed;
use crate::driver::llc::header::Header;
use crate::driver::llc::{Boundary, Bridge, Compile, Error, Flags, Llc, Side, Tool, shell_line};
use crate::model::{Ir, LlvmVersion};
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
    /// Let the checkpoint's assembly read files.
    pub allows_includes: bool,
    /// Refuse an edit that changes what a function computes.
    pub validation: Option<Validation<'a>>,
    /// Where the result will be saved.
    pub output: &'a Path,
    pub listener: &'a dyn Listener,
}

impl<'a> Checkpoint<'a> {
    /// The checkpoint in `text`, or `None` if that is plain MIR.
    pub(crate) fn read(text: &'a str) -> Result<Option<Self>, Error> {
        Ok(Record::read(text)?.map(|record| Self::of(text, record)))
    }

    pub(super) fn of(text: &'a str, record: Record) -> Self {
        Self { text, lines: LineIndex::new(text), parsed: crate::parse(text), record }
    }

    /// The kind of program that wrote it, and that must resume it.
    pub(crate) fn tool(&self) -> Tool {
        self.record.tool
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
        let mut compile = self.compile(how)?;
        let stages = self.stages()?;
        let ir = compile.ir()?.into_owned();
        compile.has_code_view = Header::of(&ir).has_code_view;
        if !how.allows_includes {
            self.refuse_includes(&ir)?;
        }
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

        let mut driver = Driver::new(compile, pipeline, how.wants_bridge, how.listener)?;
        driver.only = self.record.replay.only.clone();
        // A later checkpoint replays the recorded module, and so would lose the edit.
        let may_edit_ir =
            how.force && driver.bridge.is_err() && until.is_none() && driver.only.is_none();
        if self.ir_is_edited() && !may_edit_ir {
            let pristine = driver.mir_at(self.boundary()).ok();
            let pristine = pristine.map(|mir| driver.shortened(&mir.text()).into_owned());
            return Err(self.refuse_ir_edit(pristine.as_deref()));
        }
        if let Some(validation) = how.validation {
            driver.validate(self, &stages, validation)?;
        }
        match &driver.bridge {
            Ok(bridge) => {
                let resumed = self.resume_by_bridge(&driver, bridge, &stages, until.as_ref());
                resumed.map_err(|error| self.locate(error, &stages))
            }
            Err(_) if driver.only.is_some() => {
                driver.restart_short(self, until.as_ref(), how.force)
            }
            Err(_) => driver.restart(self, stages, until.as_ref(), how.force),
        }
    }

    /// The edits of the checkpoints that it was resumed from, and then its own.
    pub(super) fn stages(&self) -> Result<Vec<Stage>, Error> {
        Ok(self.record.replay.earlier.iter().cloned().chain([self.revisions()?]).collect())
    }

    /// Refuses assembly that could read a file, in the recorded module `ir` or in any edit.
    fn refuse_includes(&self, ir: &str) -> Result<(), Error> {
        let earlier = self.record.replay.earlier.iter().flat_map(|stage| stage.functions.values());
        let shown_ir = self.parsed.module.ir().map(Ir::text).unwrap_or_default();
        let in_ir = [ir, &shown_ir].into_iter().filter_map(assembly::reader_in_ir);
        let in_edits = earlier
            .filter_map(|revision| assembly::reader_in_mir(&crate::parse(&revision.text).module));
        match in_ir.chain(in_edits).next().or_else(|| assembly::reader_in_mir(&self.parsed.module))
        {
            Some(word) => Err(Error::refused(format!(
                "the checkpoint has assembly with `{word}`, which may copy your files into the \
                 output. If you trust it, consent by adding: --allow-includes"
            ))),
            None => Ok(()),
        }
    }

    /// The recorded compile, if this llc and these flags may stand for it.
    fn compile(&self, how: &Resume<'_>) -> Result<Compile, Error> {
        let Record { tool, release, flags, source, replay, .. } = &self.record;
        if self.version() != Some(how.llc.version()) {
            return Err(Error::environment(format!(
                "the checkpoint was written by LLVM {release}, but {} is version {}; name the \
                 right {tool} {}",
                how.llc.path().display(),
                how.llc.release(),
                tool.how_to_name()
            )));
        }
        let flags = Flags::new(flags, &how.llc).map_err(|error| match error {
            Error::Environment(message) => {
                Error::AtLine { line: Record::line_of_flags(self.text), message }
            }
            other => other,
        })?;
        flags.demand_consent(&how.flags, &how.llc)?;
        if let Some(line) = self.record.edited_header(self.text) {
            let message = "the checkpoint's header has been edited; to change the flags or the \
                           pass, stop the compile again";
            return Err(Error::AtLine { line, message: message.to_owned() });
        }
        let (llc, flags) = (how.llc.clone(), flags.merged(&how.flags)?);
        let names_assembly = how.output.extension().is_some_and(|it| it.eq_ignore_ascii_case("s"));
        let is_chosen = ["filetype", "emit-obj"].iter().any(|name| how.flags.is_set(name));
        let wants_assembly = names_assembly && !is_chosen && how.until.is_none();
        let flags = if wants_assembly { flags.for_assembly() } else { flags };
        Ok(Compile::of_parts(llc, source.clone(), flags, replay.triple.clone())
            .writing_to(how.output))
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
        driver.deliver_checkpoint(until, reached.mir, reached.stages)
    }

    /// Why `compile` might not make the recorded functions, if there is a reason.
    pub(super) fn doubt(&self, compile: &Compile) -> Option<String> {
        let Record { tool, release, host, flags: recorded, replay, .. } = &self.record;
        let flags = &compile.flags;
        let names_target = replay.triple.is_some() || flags.value("mtriple").is_some();
        let depends_on_host = !names_target || flags.value("mcpu") == Some("native");
        if flags.words().ne(recorded) {
            let recorded = shell_line(recorded);
            Some(format!("`{flags}` contradicts the checkpoint, which was made with `{recorded}`"))
        } else if compile.llc.release() != release {
            Some(format!("the checkpoint is of LLVM {release}, not {}", compile.llc.release()))
        } else if *tool == Tool::Clang && compile.llc.host() != host {
            Some(format!("the checkpoint is of {host}, not {}", compile.llc.host()))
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
