//! What a command does with the validator's verdicts.

use super::Outcome;
pub(super) use crate::app::verdicts::rich;
use crate::report::verdict::Judged;
use crate::verify::validate::Verdict;

/// Shows one on standard error, for a command whose output is something else.
pub(super) fn note(judged: Judged<'_>) {
    super::io::note(rich(judged));
}

/// How a command ends whose gravest verdict is this one.
pub(super) fn outcome(gravest: Option<&Verdict>) -> Outcome {
    match gravest {
        Some(Verdict::NoDifference(_)) => Outcome::Clean,
        Some(Verdict::Different(_)) => Outcome::Findings,
        Some(Verdict::CannotTell(_)) | None => Outcome::CannotTell,
    }
}
