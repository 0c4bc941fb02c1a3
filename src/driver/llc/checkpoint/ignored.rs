//! Edits that llc's own `-start-after` would read, and then pass over in silence.

use std::collections::BTreeMap;

use super::{Checkpoint, Driver};
use crate::driver::llc::pipeline::FrameState;
use crate::driver::llc::{Edit, Error, Side};
use crate::model::Module;

impl Driver<'_> {
    /// `originals` has the functions of `checkpoint` as llc wrote them.
    pub(super) fn refuse_late_frame_edits(
        &self,
        checkpoint: &Checkpoint<'_>,
        originals: &Module,
    ) -> Result<(), Error> {
        if self.pipeline.frame_state(checkpoint.boundary())? == FrameState::Open {
            return Ok(());
        }
        // With earlier edits, the frame differs from the unedited compile's for good reason.
        let is_first = checkpoint.record.replay.earlier.is_empty();
        let mut functions =
            checkpoint.parsed.module.functions().filter(|it| is_first && !it.name().is_empty());
        let place = functions.find_map(|function| {
            Edit::place_in_frame(originals.function(&function.name())?, function)
        });
        let why = "the frame has been laid out, so llc would not heed this; stop before \
                   prologepilog to edit the stack, or add --force";
        place.map_or(Ok(()), |offset| Err(checkpoint.error_at(Some(offset), why)))
    }

    /// GlobalISel's fallback starts again from the IR, without a word.
    pub(super) fn refuse_discarded_edits(
        &self,
        checkpoint: &Checkpoint<'_>,
        edited: &BTreeMap<String, usize>,
    ) -> Result<(), Error> {
        let from = checkpoint.boundary();
        let Ok(selected) = self.pipeline.find(Side::After, "instruction-select") else {
            return Ok(());
        };
        let later;
        let module = if self.pipeline.precedes(from, &selected)? && !edited.is_empty() {
            let output = self.start(checkpoint.text, &self.compile.flags, from, Some(&selected))?;
            later = crate::parse(output.text()).module;
            &later
        } else if self.pipeline.has_run("finalize-isel", from) {
            return Ok(());
        } else {
            &checkpoint.parsed.module
        };
        let has_failed =
            |name| module.function(name).is_some_and(|it| it.has_property("failedISel"));
        match edited.iter().find(|(name, _)| has_failed(name)) {
            Some((name, &line)) => Err(Error::AtLine {
                line,
                message: format!(
                    "GlobalISel gives up on `{name}`, and its fallback would discard the edit; stop after finalize-isel"
                ),
            }),
            None => Ok(()),
        }
    }
}
