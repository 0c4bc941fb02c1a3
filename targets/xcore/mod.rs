//! XCore.

use super::Backend;
use crate::verify::target_rules::{Branches, Rules};

pub(super) static BACKEND: Backend = Backend {
    name: "xcore",
    architectures: &["xcore"],
    tables: include_bytes!("tables.bin"),
    rules: Rules {
        branches: Branches::of(
            &["BRFU_u6", "BRFU_lu6", "BRBU_u6", "BRBU_lu6"],
            &["BRFT_ru6", "BRFT_lru6", "BRFF_ru6", "BRFF_lru6"],
        ),
        ..Rules::NONE
    },
    ..Backend::UNKNOWN
};
