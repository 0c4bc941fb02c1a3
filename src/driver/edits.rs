//! Validating one edit to a function, by a user's pass or by hand.

use crate::model::{DebugInfo, Function, Ir};
use crate::report::verdict::Judged;
use crate::target::machine::{Machine, NoMachine};
use crate::verify::validate::{Finding, Reason, Validator, Verdict};

/// Shows a difference at more length than an error can.
pub(crate) type ShowDifference = fn(Judged<'_>);

/// One edit.
pub(crate) struct Edited<'a> {
    /// The pass that made it, if one did.
    pub pass: Option<&'a str>,
    /// The two versions, each with what messages call its file.
    pub versions: [(&'a str, &'a Function); 2],
    /// The IR that the first version refers to, if it is known.
    pub ir: Option<&'a Ir>,
    pub debug_info: &'a DebugInfo,
}

/// Why an edit was not cleared.
pub(crate) enum EditRejection {
    Different(String),
    CannotTell(String),
}

impl Edited<'_> {
    pub(crate) fn verdict(&self, machine: &Result<Machine<'_>, NoMachine>) -> Verdict {
        let [(_, before), (_, after)] = self.versions;
        let untold = |reason, why| Verdict::CannotTell(Finding::new(reason, why));
        match machine {
            Ok(machine) => (Validator::new(machine).with_ir(self.ir).validate(before, after, None))
                .unwrap_or_else(|why| untold(Reason::Unseen, why.to_string())),
            Err(why) => untold(Reason::Target, why.to_string()),
        }
    }

    pub(crate) fn judged<'v>(&'v self, verdict: &'v Verdict) -> Judged<'v> {
        let Self { pass, versions, debug_info, .. } = *self;
        Judged {
            verdict,
            pass,
            versions,
            debug_info: [debug_info; 2],
            earlier_pass: None,
            commands: None,
        }
    }

    /// Rejects the edit unless its `verdict` clears it.
    pub(crate) fn accept(
        &self,
        verdict: &Verdict,
        show: Option<ShowDifference>,
    ) -> Result<(), EditRejection> {
        match verdict {
            Verdict::NoDifference(_) => Ok(()),
            Verdict::Different(finding) => {
                show.inspect(|show| show(self.judged(verdict)));
                Err(EditRejection::Different(finding.message.clone()))
            }
            Verdict::CannotTell(finding) => Err(EditRejection::CannotTell(finding.message.clone())),
        }
    }
}
