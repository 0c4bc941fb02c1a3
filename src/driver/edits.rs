//! Validating one edit to a function, by a user's pass or by hand.

use crate::model::{DebugInfo, Function, Ir};
use crate::report::verdict::Judged;
use crate::target::machine::{Machine, NoMachine};
use crate::verify::validate::{Validator, Verdict};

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
}

/// Why an edit was not cleared.
pub(crate) enum EditRejection {
    Different(String),
    CannotTell(String),
}

impl Edited<'_> {
    pub(crate) fn validate(
        &self,
        machine: &Result<Machine<'_>, NoMachine>,
        show: Option<ShowDifference>,
    ) -> Result<(), EditRejection> {
        let Self { pass, versions: versions @ [(_, before), (_, after)], ir } = *self;
        let machine = machine.as_ref().map_err(|why| EditRejection::CannotTell(why.to_string()))?;
        match Validator::new(machine).with_ir(ir).validate(before, after, None) {
            Ok(Verdict::NoDifference(_)) => Ok(()),
            Ok(ref verdict @ Verdict::Different(ref finding)) => {
                show.inspect(|show| {
                    let debug_info = DebugInfo::of_ir(ir);
                    show(Judged {
                        verdict,
                        pass,
                        versions,
                        debug_info: [&debug_info; 2],
                        earlier_pass: None,
                        commands: None,
                    })
                });
                Err(EditRejection::Different(finding.message.clone()))
            }
            Ok(Verdict::CannotTell(finding)) => Err(EditRejection::CannotTell(finding.message)),
            Err(why) => Err(EditRejection::CannotTell(why.to_string())),
        }
    }
}
