//! Xtensa.

use super::Backend;

pub(super) static BACKEND: Backend = Backend {
    name: "xtensa",
    architectures: &["xtensa"],
    tables: include_bytes!("tables.bin"),
    ..Backend::UNKNOWN
};
