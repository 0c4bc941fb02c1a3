//! The branches of BPF.

use super::{Branches, PLAIN, Rules};

pub(super) const RULES: Rules = Rules { branches: Branches::of(&["JMP"], &[]), ..PLAIN };
