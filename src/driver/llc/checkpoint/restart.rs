//! Resuming without the bridge: llc's own `-start-after`, once it is proved right for this compile.

use std::collections::BTreeMap;

use super::format::{Fingerprint, Stage};
use super::plain::start_llc;
use super::{Checkpoint, Driver, document, losses};
use crate::driver::llc::{Boundary, CompileOutput, Edit, Error, Flags};
use crate::model::Module;
use crate::support::align::unified_diff;
use crate::support::text::splice;

const SHOWN_DIFFERENCE_LINES: usize = 30;

impl Driver<'_> {
    /// The MIR that llc's own `-stop-after` writes.
    pub(super) fn llc_stops_at(&self, boundary: &Boundary) -> Result<CompileOutput, Error> {
        if !self.pipeline.passes().any(|pass| *pass == boundary.pass) {
            let pass = &boundary.pass;
            return Err(Error::refused(format!(
                "{pass} is an analysis, at which only the bridge can stop"
            )));
        }
        self.compile.run_with(&self.compile.flags.clone().and(&boundary.stop_flag()))
    }

    /// The last of `stages` is that of `checkpoint`.
    pub(super) fn restart(
        &self,
        checkpoint: &Checkpoint<'_>,
        mut stages: Vec<Stage>,
        until: Option<&Boundary>,
        force: bool,
    ) -> Result<Vec<u8>, Error> {
        let (boundary, module) = (checkpoint.boundary(), &checkpoint.parsed.module);
        let revised = stages.last().map(|stage| stage.functions.clone()).unwrap_or_default();
        stages.retain(|stage| !stage.functions.is_empty());
        let is_edited = !stages.is_empty() || checkpoint.ir_is_edited();
        if let Some(until) = until.filter(|_| !is_edited) {
            return self.stop(until);
        }
        if let Some(loss) = losses::landing_pads(module) {
            return Err(Error::refused(format!("{}: {loss}", self.cannot_resume(boundary))));
        }

        let pristine = if is_edited {
            self.llc_stops_at(boundary)?.text().into_owned()
        } else {
            String::new()
        };
        let originals = crate::parse(&pristine).module;
        let original =
            |name: &str| originals.function(name).map_or("", |it| document(it, &pristine));
        let proof = if checkpoint.record.replay.earlier.is_empty() {
            let restored = revised.iter().map(|(name, revision)| {
                let span = module.function(name)?.span()?;
                let is_same = Fingerprint::of_function(original(name)) == revision.original;
                is_same.then(|| (span.range(), original(name)))
            });
            match restored.collect::<Option<Vec<_>>>() {
                Some(restored) => self.prove(&splice(checkpoint.text, restored), module, boundary),
                None => Err(Error::refused(format!(
                    "{}: llc's own MIR there is not the checkpoint's, so nothing can be proved",
                    self.cannot_resume(boundary)
                ))),
            }
        } else {
            self.prove(&pristine, module, boundary)
        };
        let mut unedited = None;
        match proof {
            Ok(output) if !is_edited => return self.deliver(output),
            Ok(output) => unedited = Some(output.bytes),
            Err(Error::Refused(why)) if force => {
                self.listener.warn(&format!("{why}\ngoing on, as --force asks"))
            }
            Err(Error::Refused(why)) => {
                return Err(Error::refused(format!("{why}\n--force goes on anyway")));
            }
            Err(other) => return Err(other),
        }

        let first_edit = |name: &'_ String| {
            Some((name.clone(), checkpoint.first_difference(name, original(name))?))
        };
        let edited: BTreeMap<_, _> = revised.keys().filter_map(first_edit).collect();
        let blame = |error| checkpoint.blame(error, &edited);
        self.refuse_discarded_edits(checkpoint, &edited).map_err(blame)?;
        if !force {
            self.refuse_late_frame_edits(checkpoint, &originals)?;
        }
        let output =
            self.start(checkpoint.text, &self.compile.flags, boundary, until).map_err(blame)?;
        let means_other = |name: &String| match (originals.function(name), module.function(name)) {
            (Some(old), Some(new)) => !matches!(Edit::between(old, new), Ok(None)),
            _ => false,
        };
        if unedited.as_ref() == Some(&output.bytes) && edited.keys().any(means_other) {
            self.listener.warn("the edits have made no difference to the output");
        }
        match until {
            Some(until) => self.deliver_checkpoint(until, output, stages),
            None => self.deliver(output),
        }
    }

    pub(super) fn start(
        &self,
        mir: &str,
        flags: &Flags,
        from: &Boundary,
        until: Option<&Boundary>,
    ) -> Result<CompileOutput, Error> {
        start_llc(&self.compile.llc, mir, flags, from, until, &self.compile.object_name)
    }

    fn cannot_resume(&self, boundary: &Boundary) -> String {
        let reason = self.bridge.as_ref().err().map_or("", String::as_str);
        format!("cannot resume {boundary} without the bridge ({reason})")
    }

    /// The output of the uninterrupted compile, if `unedited` resumes to the same.
    fn prove(
        &self,
        unedited: &str,
        module: &Module,
        boundary: &Boundary,
    ) -> Result<CompileOutput, Error> {
        let whole = self.compile.run_with(&self.compile.flags)?;
        let (outcome, detail) = match self.start(unedited, &self.compile.flags, boundary, None) {
            Ok(resumed) if resumed.bytes == whole.bytes => return Ok(whole),
            Ok(resumed) => {
                let difference =
                    self.difference(unedited, boundary, [&whole.bytes, &resumed.bytes]);
                ("gives other code than an uninterrupted run", difference)
            }
            Err(error @ (Error::AtLine { .. } | Error::Failed { .. } | Error::Crashed { .. })) => {
                ("makes llc fail", error.to_string())
            }
            Err(other) => return Err(other),
        };
        let cause = self
            .cause(module, boundary)
            .map(|cause| format!("\ncause: {cause}"))
            .unwrap_or_default();
        let summary = self.cannot_resume(boundary);
        Err(Error::refused(format!(
            "{summary}: even unedited, the checkpoint {outcome}{cause}\n{detail}"
        )))
    }

    /// How two outputs differ, as assembly if that shows it.
    fn difference(
        &self,
        unedited: &str,
        boundary: &Boundary,
        [whole, resumed]: [&[u8]; 2],
    ) -> String {
        let flags = self.compile.flags.clone().with("filetype", "asm");
        let assembly =
            [self.compile.run_with(&flags), self.start(unedited, &flags, boundary, None)];
        if let [Ok(whole), Ok(resumed)] = &assembly {
            let [whole, resumed] = [whole, resumed].map(|output| code_of(&output.bytes));
            if whole != resumed {
                let diff = unified_diff(["uninterrupted", "resumed"], [&whole, &resumed], 2);
                return diff.lines().take(SHOWN_DIFFERENCE_LINES).collect::<Vec<_>>().join("\n");
            }
        }
        let same = whole.iter().zip(resumed).take_while(|(a, b)| a == b).count();
        format!(
            "the outputs, of {} and {} bytes, differ from byte {same}",
            whole.len(),
            resumed.len()
        )
    }
}

/// Assembly without its comment lines, which name blocks by numbers that a restart changes.
fn code_of(assembly: &[u8]) -> String {
    let text = String::from_utf8_lossy(assembly);
    let is_comment =
        |line: &&str| ["# ", "// ", "; ", "@ "].iter().any(|it| line.trim_start().starts_with(it));
    text.split_inclusive('\n').filter(|line| !is_comment(line)).collect()
}
