//! The branches of XCore.

use super::{Branches, PLAIN, Rules};

pub(super) const RULES: Rules = Rules {
    branches: Branches::of(
        &["BRFU_u6", "BRFU_lu6", "BRBU_u6", "BRBU_lu6"],
        &["BRFT_ru6", "BRFT_lru6", "BRFF_ru6", "BRFF_lru6"],
    ),
    ..PLAIN
};
