//! The branches of VE.

use super::{Branches, PLAIN, Rules};

pub(super) const RULES: Rules = Rules {
    branches: Branches::of(
        &["BRCFLa", "BRCFLa_t", "BRCFLa_nt"],
        &["BRCFLrr", "BRCFLir", "BRCFWrr", "BRCFWir", "BRCFDrr", "BRCFDir", "BRCFSrr", "BRCFSir"],
    ),
    ..PLAIN
};
