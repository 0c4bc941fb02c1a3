//! M68k, whose addresses relative to the program counter may have an index register.

use super::{PLAIN, Rules};

pub(super) const RULES: Rules = Rules { takes_register_as_label: true, ..PLAIN };
