//! BPF.

use super::Backend;
use crate::verify::target_rules::{Branches, Rules};

pub(super) static BACKEND: Backend = Backend {
    name: "bpf",
    architectures: &["bpf*"],
    subarchitectures: &["bpf_be", "bpf_le"],
    tables: include_bytes!("tables.bin"),
    rules: Rules { branches: Branches::of(&["JMP"], &[]), ..Rules::NONE },
    ..Backend::UNKNOWN
};
