//! The occupancy of a GPU function at each stage.

use serde::Serialize;

use crate::analysis::{Occupancies, Usage};
use crate::model::Name;

#[derive(Serialize)]
pub(crate) struct Waves {
    /// Absent if it is not known.
    pub count: Option<u32>,
    /// What the processor allows.
    pub max: Option<u32>,
    /// Such as `6 of 8 waves, limited by VGPRs; shed 1 VGPR for 7 waves`.
    pub text: String,
}

/// Stages must come in the order of the compile, in which a callee is finished before its caller.
pub(super) fn record(occupancies: &mut Occupancies<'_>, function: Name, usage: Usage) -> Waves {
    occupancies.record(usage);
    match occupancies.of(function) {
        Ok(it) => {
            let about = if it.is_estimate { "about " } else { "" };
            let next = it.next.as_ref().map(|next| format!("; {next}")).unwrap_or_default();
            Waves {
                count: Some(it.waves),
                max: Some(it.max_waves),
                text: format!("{about}{it}{next}"),
            }
        }
        Err(why) => Waves { count: None, max: None, text: format!("unknown: {why}") },
    }
}
