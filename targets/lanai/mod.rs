//! Lanai.

use super::Backend;
use crate::verify::target_rules::{Branches, Rules};

pub(super) static BACKEND: Backend = Backend {
    name: "lanai",
    architectures: &["lanai"],
    tables: include_bytes!("tables.bin"),
    rules: Rules { branches: Branches::of(&["BT"], &["BRCC"]), ..Rules::NONE },
    ..Backend::UNKNOWN
};
