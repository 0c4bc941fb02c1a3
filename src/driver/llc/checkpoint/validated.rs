//! Whether the edits to a checkpoint kept what its functions compute.

use super::format::Stage;
use super::{Checkpoint, Driver, drift};
use crate::driver::edits::{EditRejection, Edited, ShowDifference};
use crate::driver::llc::Error;
use crate::model::DebugInfo;
use crate::report::verdict::Judged;
use crate::support::diagnostic::quote;
use crate::target::tables::TableSet;
use crate::verify::validate::{Finding, Reason, Verdict};

/// How to validate a checkpoint's edits.
#[derive(Clone, Copy)]
pub(crate) struct Validation<'a> {
    /// What messages call the checkpoint.
    pub name: &'a str,
    pub tables: &'a TableSet,
    pub show: Option<ShowDifference>,
    /// Hears the verdict on every edit, and takes the place of the warning for "cannot tell".
    pub on_verdict: Option<&'a dyn Fn(Judged<'_>)>,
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
            let before = drift::original(&originals, &name, revision.original);
            let versions = [("unedited.mir", before.unwrap_or(after)), (how.name, after)];
            let ir = checkpoint.parsed.module.ir();
            let edited = Edited { pass: None, versions, ir, debug_info: &DebugInfo::of_ir(ir) };
            let verdict = match before {
                Some(_) => edited.verdict(&machine),
                None => Verdict::CannotTell(Finding::new(
                    Reason::Unseen,
                    "the compile does not give it as it was",
                )),
            };
            how.on_verdict.inspect(|hear| hear(edited.judged(&verdict)));
            let name = quote(&name);
            match edited.accept(&verdict, how.show).err() {
                Some(EditRejection::Different(how)) => {
                    return Err(Error::refused(format!(
                        "the edit changed what {name} computes: {how}"
                    )));
                }
                Some(EditRejection::CannotTell(_)) if how.on_verdict.is_some() => {}
                Some(EditRejection::CannotTell(why)) => self.listener.warn(&format!(
                    "cannot tell whether the edit kept what {name} computes: {why}"
                )),
                None => {}
            }
        }
        Ok(())
    }
}
