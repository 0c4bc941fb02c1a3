//! The types of GlobalISel's generic instructions.
//!
//! This file holds what the opcode's description asks of all of them, and the others hold each
//! opcode's own rules. They cannot see the attributes of intrinsics, `!range` nodes, or sizes that
//! depend on a pointer which the target's rules do not know.

mod casts;
mod memory;
mod scalars;
mod vectors;

use super::ty::Ty;
use super::{Checked, Inst, RegKind};
use crate::model::{OperandKind, Register};
use crate::target::tables::{OpcodeFlag, OperandType};
use crate::verify::{Finding, Rule};

pub(super) fn check(inst: &Inst) -> Checked {
    if !inst.is_generic() {
        return Ok(());
    }
    let description = inst.description;
    if description.is(OpcodeFlag::Branch) && !description.is(OpcodeFlag::IndirectBranch) {
        let has_block = inst.operands.iter().any(|op| op.operand.as_block().is_some());
        inst.demand(has_block, Rule::OperandKind, "needs a block to go to")?;
    }
    if let Some(index) = inst.operands.iter().position(|op| op.physical_name().is_some()) {
        inst.require(false, Rule::OperandKind, index, "a virtual register")?;
    }
    check_type_indices(inst)?;
    // At most one of these checks knows the opcode.
    scalars::check(inst)?;
    casts::check(inst)?;
    memory::check(inst)?;
    vectors::check(inst)
}

/// The operands with one type index share their type.
fn check_type_indices(inst: &Inst) -> Checked {
    let infos = &inst.description.operands;
    for (index, (op, info)) in inst.operands.iter().zip(infos).enumerate() {
        if !matches!(info.ty, OperandType::Generic(_)) {
            continue;
        }
        let is_word = matches!(op.operand.kind, OperandKind::RegisterMask(_));
        inst.require(op.is_register() || is_word, Rule::OperandKind, index, "a register")?;
        // A generic register without a type is reported as that.
        let lacks_type = op.register() == Register::None
            || op.ty.is_none() && matches!(op.kind, RegKind::Virtual(_));
        inst.require(!lacks_type, Rule::WrongType, index, "a register with a type")?;
        let first = infos.iter().position(|it| it.ty == info.ty).unwrap_or(index);
        inst.same_type(first, index)?;
    }
    Ok(())
}

impl Inst<'_> {
    /// Requires the type of an operand to pass a test, and returns it.
    fn expect(&self, index: usize, what: &str, test: impl FnOnce(Ty) -> bool) -> Checked<Ty> {
        let ty = self.ty(index)?;
        if !test(ty) {
            self.require(false, Rule::WrongType, index, &format!("{what}, not a {ty}"))?;
        }
        Ok(ty)
    }

    /// Unless `holds`, says how the type of operand `index` must stand to that of operand `other`.
    fn relate(&self, holds: bool, index: usize, relation: &str, other: usize) -> Checked {
        if holds {
            return Ok(());
        }
        let (own, theirs, opcode) = (self.ty(index)?, self.ty(other)?, self.opcode);
        let whose = if other == 0 && self.op(0)?.is_def() {
            "the result".to_owned()
        } else {
            format!("operand {other}")
        };
        let message = format!(
            "operand {index} of `{opcode}` is a {own}, but must {relation} {whose}, a {theirs}"
        );
        let finding = Finding::new(Rule::WrongType, self.op(index)?.place, message);
        finding.with_related(self.op(other)?.place, format!("this is a {theirs}")).into()
    }

    fn same_type(&self, first: usize, index: usize) -> Checked {
        let types = self.op(first)?.ty.zip(self.op(index)?.ty);
        self.relate(types.is_none_or(|(a, b)| a == b), index, "have the type of", first)
    }

    fn same_shape(&self, first: usize, index: usize) -> Checked {
        let holds = self.ty(first)?.has_shape_of(self.ty(index)?);
        self.relate(holds, index, "have as many lanes as", first)
    }

    /// Requires the operands from `first` up to `end` to share their type, and returns it.
    fn all_alike(&self, first: usize, end: usize) -> Checked<Ty> {
        (first + 1..end).try_for_each(|index| self.same_type(first, index))?;
        self.ty(first)
    }

    fn expect_kind(&self, index: usize, what: &str, test: fn(&OperandKind) -> bool) -> Checked {
        self.require(test(&self.op(index)?.operand.kind), Rule::OperandKind, index, what)
    }

    fn expect_pointer(&self, index: usize) -> Checked<Ty> {
        self.require(self.op(index)?.is_register(), Rule::OperandKind, index, "a register")?;
        self.expect(index, "a pointer", Ty::is_pointer)
    }

    fn expect_number(&self, index: usize, least: i64, most: i64) -> Checked {
        self.immediate(index)?;
        self.within(Rule::OperandValue, index, least, most)
    }
}
