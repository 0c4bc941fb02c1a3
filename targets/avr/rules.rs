//! The branches of AVR.

use super::{Branches, PLAIN, Rules};

pub(super) const RULES: Rules = Rules {
    branches: Branches::of(
        &["RJMPk"],
        &["BREQk", "BRNEk", "BRSHk", "BRLOk", "BRMIk", "BRPLk", "BRGEk", "BRLTk"],
    ),
    ..PLAIN
};
