//! What the analyses must know about x86.

use super::{NONE, Quirks};

pub(super) const QUIRKS: Quirks = Quirks {
    // It clears the upper halves, which share their units with the `$xmm` registers that it spares.
    harmless_writers: &["VZEROUPPER"],
    ..NONE
};
