//! R600, AMD's GPUs before GCN.

use super::Backend;
use crate::target::quirks::Quirks;

pub(super) static BACKEND: Backend = Backend {
    name: "r600",
    architectures: &["r600"],
    tables: include_bytes!("tables.bin"),
    quirks: Quirks {
        stack_address_space: Some(5),
        constant_address_space: Some(4),
        ..Quirks::NONE
    },
    ..Backend::UNKNOWN
};
