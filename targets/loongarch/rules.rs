//! The branches of LoongArch.

use super::{Branches, PLAIN, Rules};

pub(super) const RULES: Rules = Rules {
    branches: Branches::of(
        &["PseudoBR", "B"],
        &["BEQ", "BNE", "BLT", "BGE", "BLTU", "BGEU", "BEQZ", "BNEZ", "BCEQZ", "BCNEZ"],
    ),
    ..PLAIN
};
