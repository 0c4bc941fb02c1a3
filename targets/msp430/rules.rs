//! The branches of MSP430.

use super::{Branches, PLAIN, Rules};

pub(super) const RULES: Rules = Rules { branches: Branches::of(&["JMP"], &["JCC"]), ..PLAIN };
