//! Whether the edits to a checkpoint kept what its functions compute.

use super::format::Stage;
use super::{Checkpoint, Driver, drift};
use crate::driver::edits::{EditRejection, Edited, ShowDifference};
use crate::driver::llc::Error;
use crate::model::DebugInfo;
use crate::support::diagnostic::quote;
use crate::target::tables::TableSet;

/// How to validate a checkpoint's edits.
#[derive(Clone, Copy)]
pub(crate) struct Validation<'a> {
    /// What messages call the checkpoint.
    pub name: &'a str,
    pub tables: &'a TableSet,
    pub show: ShowDifference,
}

impl Driver<'_> {
    /// Refuses the first edit that is different, and warns of each that cannot be told. A checkpoint
    /// has only a hash of what was edited, so the compile is run for the functions as they were.
    pub(super) fn validate(
        &self,
        checkpoint: &Checkpoint<'_>,
        stages: &[Stage],
        how: Validation<'_>,
    ) -> Result<(), Error> {
        let Some(edits) = stages.last().filter(|it| !it.functions.is_empty()) else {
            return Ok(());
        };
        let originals = match &self.bridge {
            Ok(bridge) => self.originals(bridge, stages),
            Err(_) => vec![crate::parse(self.llc_stops_at(&edits.boundary)?.text()).module],
        };
        let machine = self.compile.machine(how.tables);
        for after in checkpoint.parsed.module.functions() {
            let name = after.name();
            let Some(revision) = edits.functions.get(&*name) else { continue };
            let objection = match drift::original(&originals, &name, revision.original) {
                Some(before) => {
                    let versions = [("unedited.mir", before), (how.name, after)];
                    let ir = checkpoint.parsed.module.ir();
                    let edited =
                        Edited { pass: None, versions, ir, debug_info: &DebugInfo::of_ir(ir) };
                    edited.accept(&edited.verdict(&machine), Some(how.show)).err()
                }
                None => {
                    Some(EditRejection::CannotTell("the compile does not give it as it was".into()))
                }
            };
            let name = quote(&name);
            match objection {
                Some(EditRejection::Different(how)) => {
                    return Err(Error::refused(format!(
                        "the edit changed what {name} computes: {how}"
                    )));
                }
                Some(EditRejection::CannotTell(why)) => self.listener.warn(&format!(
                    "cannot tell whether the edit kept what {name} computes: {why}"
                )),
                None => {}
            }
        }
        Ok(())
    }
}
