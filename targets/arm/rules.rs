//! ARM's keys and branches, and the registers that Thumb 1 can push and pop.

use crate::model::keys::Shape::Bool;
use crate::model::keys::key;
use crate::verify::target_rules::{AfterJump, Branches, Checked, Inst, Rule, Rules};

pub(super) const RULES: Rules = Rules {
    keys: &[key("isLRSpilled", Bool).since(18)],
    branches: Branches {
        after_jump: AfterJump::Ignores,
        ..Branches::of(&["B", "tB", "t2B"], &["Bcc", "tBcc", "t2Bcc"])
    },
    plain_conventions: &["arm_apcscc", "arm_aapcscc", "arm_aapcs_vfpcc", "ghccc"],
    instruction: check_register_list,
    ..Rules::NONE
};

/// The list follows the two operands of the predicate.
fn check_register_list(inst: &Inst) -> Checked {
    const LOW: [&str; 8] = ["r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7"];
    let (extra, what) = match inst.opcode {
        "tPUSH" => ("lr", "one of `$r0` to `$r7`, or `$lr`"),
        "tPOP_RET" => ("pc", "one of `$r0` to `$r7`, or `$pc`"),
        "tPOP" => ("r0", "one of `$r0` to `$r7`"),
        _ => return Ok(()),
    };
    let mut listed = inst.operands.iter().enumerate().skip(2).filter(|(_, op)| !op.is_implicit());
    listed.try_for_each(|(index, op)| {
        let is_right = op.physical_name().is_none_or(|it| it == extra || LOW.contains(&it));
        inst.require(is_right, Rule::Target, index, what)
    })
}
