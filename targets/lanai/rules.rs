//! The branches of Lanai.

use super::{Branches, PLAIN, Rules};

pub(super) const RULES: Rules = Rules { branches: Branches::of(&["BT"], &["BRCC"]), ..PLAIN };
