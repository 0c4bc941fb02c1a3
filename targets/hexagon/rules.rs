//! Hexagon's keys and branches.

use crate::model::keys::Shape::Text;
use crate::model::keys::key;
use crate::verify::target_rules::{Branches, Content, Rules};

pub(super) const RULES: Rules = Rules {
    keys: &[key("stackAlignBaseReg", Text).since(22)],
    contents: &[("stackAlignBaseReg", Content::Registers)],
    branches: Branches {
        unanalyzable: &["EH_LABEL"],
        ..Branches::of(&["J2_jump"], &["J2_jumpt", "J2_jumpf", "ENDLOOP0", "ENDLOOP1"])
    },
    ..Rules::NONE
};
