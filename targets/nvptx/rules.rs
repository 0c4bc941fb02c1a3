//! The branches of NVPTX.

use super::{Branches, PLAIN, Rules};

pub(super) const RULES: Rules =
    Rules { branches: Branches::of(&["GOTO"], &["CBranch"]), stack_grows_up: true, ..PLAIN };
