//! SPIR-V, whose names and decorations refer to values that are defined later.

use super::{PLAIN, Rules};

pub(super) const RULES: Rules = Rules { refers_ahead: true, ..PLAIN };
