//! The branches of SPARC.

use super::{Branches, PLAIN, Rules};

pub(super) const RULES: Rules =
    Rules { branches: Branches::of(&["BA"], &["BCOND", "FBCOND"]), ..PLAIN };
