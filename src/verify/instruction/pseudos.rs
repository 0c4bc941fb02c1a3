//! The opcodes that all targets share and that outlive selection: copies, sub-register moves and
//! statepoints.
//!
//! The tables do not list the types that each class holds. So from LLVM 20 on, where llc goes by
//! those, a copy of a narrow type is wrong only if the target says that the register cannot pad it.

use super::{Checked, Inst, Op, RegKind, Stop};
use crate::model::OperandKind;
use crate::target::machine::{Machine, PhysReg, SubRegIndex};
use crate::verify::context::Query;
use crate::verify::{Finding, Rule};

pub(super) fn check(inst: &Inst) -> Checked {
    match inst.opcode {
        "COPY" => copy(inst),
        "COPY_LANEMASK" => copy_lanes(inst),
        "INSERT_SUBREG" if inst.cx.since(13) => insert(inst),
        "REG_SEQUENCE" if inst.cx.since(16) => sequence(inst),
        "STATEPOINT" => statepoint(inst),
        _ => Ok(()),
    }
}

fn copy(inst: &Inst) -> Checked {
    let (to, from) = (inst.op(0)?, inst.op(1)?);
    let (typed, ty, other) = match (to.ty, from.ty) {
        (Some(result), Some(source)) if result != source => {
            let message = format!("`COPY` cannot make a `{result}` of a `{source}`");
            return Finding::new(Rule::WrongType, from.place, message).into();
        }
        (Some(ty), None) => (to, inst.typed(ty), from),
        (None, Some(ty)) => (from, inst.typed(ty), to),
        _ => return Ok(()),
    };
    if ty.is_scalable() || to.sub_register().or(from.sub_register()).is_some() {
        return Ok(());
    }
    let (machine, bits) = (machine(inst)?, ty.bits()?);
    let fits = match other.kind {
        RegKind::Virtual(class) => machine.class_bits(class).is_none_or(|it| u64::from(it) == bits),
        RegKind::Physical(it) => {
            inst.cx.cached(Query::CopiesBits(it, bits), || copies_bits(inst, machine, it, bits))
        }
        _ => true,
    };
    if fits || bits == 0 {
        return Ok(());
    }
    let (typed, register) = (typed.register(), other.register());
    let message = format!("`{typed}` is a {ty}, and `{register}` does not have {bits} bits");
    Finding::new(Rule::WrongType, from.place, message).into()
}

fn copies_bits(inst: &Inst, machine: &Machine<'_>, register: PhysReg, bits: u64) -> bool {
    let pads = inst.cx.since(20) && (inst.cx.rules.may_pad)(machine.register_name(register), bits);
    let is_right = |own: u32| u64::from(own) == bits || pads && u64::from(own) > bits;
    let mut classes = machine.classes().filter(|&it| machine.contains(it, register)).peekable();
    classes.peek().is_none() || classes.any(|it| machine.class_bits(it).is_none_or(is_right))
}

fn copy_lanes(inst: &Inst) -> Checked {
    for index in 0..2 {
        let is_whole = inst.op(index)?.sub_register().is_none();
        inst.require(is_whole, Rule::SubRegister, index, "a whole register")?;
    }
    let OperandKind::LaneMask(lanes) = inst.op(2)?.operand.kind else { return Ok(()) };
    inst.require(lanes != 0, Rule::OperandValue, 2, "at least one lane")?;
    let RegKind::Virtual(class) = inst.op(1)?.kind else { return Ok(()) };
    let all = machine(inst)?.class_lanes(class).bits();
    inst.require(lanes < all, Rule::OperandValue, 2, &format!("less than all lanes, {all:#x}"))
}

fn insert(inst: &Inst) -> Checked {
    let (machine, value) = (machine(inst)?, inst.op(2)?);
    let size = |index| machine.bits(index).map(|bits| bits.len() as u64);
    let inserted = match (value.sub_register(), value.ty, value.kind) {
        (Some(name), ..) => machine.sub_register_index(name).and_then(size),
        (_, Some(ty), _) => inst.typed(ty).bits().ok(),
        (.., RegKind::Virtual(class)) => machine.class_bits(class).map(u64::from),
        _ => None,
    };
    let index = sub_register_index(machine, &inst.op(3)?).ok_or(Stop::CannotTell)?;
    match inserted.zip(size(index)) {
        Some((inserted, room)) if inserted > room => {
            let name = machine.sub_register_index_name(index);
            let message = format!("this has {inserted} bits, and `{name}` holds only {room}");
            Finding::new(Rule::SubRegister, value.place, message).into()
        }
        _ => Ok(()),
    }
}

fn sub_register_index(machine: &Machine<'_>, op: &Op) -> Option<SubRegIndex> {
    match op.operand.kind {
        OperandKind::SubRegisterIndex(name) => machine.sub_register_index(name),
        _ => machine.sub_register_index_numbered(op.operand.as_immediate()?.try_into().ok()?),
    }
}

fn sequence(inst: &Inst) -> Checked {
    let is_paired = inst.operands.len() % 2 == 1;
    inst.demand(
        is_paired,
        Rule::OperandCount,
        "takes pairs of a register and a sub-register index",
    )?;
    let result = inst.op(0)?;
    let is_right = result.physical_name().is_none() && result.sub_register().is_none();
    inst.require(is_right, Rule::OperandKind, 0, "a whole virtual register")?;
    for index in (1..inst.operands.len()).step_by(2) {
        inst.require(inst.op(index)?.is_register(), Rule::OperandKind, index, "a register")?;
        let part = inst.op(index + 1)?;
        let is_index = match part.operand.kind {
            OperandKind::Immediate(_) => sub_register_index(machine(inst)?, &part).is_some(),
            _ => part.is_immediate(),
        };
        inst.require(is_index, Rule::OperandKind, index + 1, "a sub-register index")?;
    }
    Ok(())
}

/// After its defs come an id, a size, a count of arguments, the callee and those arguments. Then
/// come the convention, the flags, and four counted lists, of which the second holds pointers.
fn statepoint(inst: &Inst) -> Checked {
    const CONSTANT: i64 = 2;
    let defs = inst.instruction.leading_defs();
    let number = |index: usize| {
        inst.demand(index < inst.operands.len(), Rule::OperandCount, "ends too soon")?;
        inst.immediate(index)
    };
    let count = |value: i64| usize::try_from(value).or(Err(Stop::CannotTell));
    let constant = |index| {
        inst.require(
            number(index)? == CONSTANT,
            Rule::OperandValue,
            index,
            "2, before a constant",
        )?;
        number(index + 1)
    };
    let skip_list = |start: usize| -> Checked<usize> {
        (0..count(constant(start)?)?).try_fold(start + 2, |at, _| {
            let length = match inst.op(at)?.operand.as_immediate() {
                None => 1,
                Some(0) => 3,
                Some(1) => 4,
                Some(_) => 2,
            };
            Ok(at + length)
        })
    };
    number(defs).and(number(defs + 1))?;
    let convention = defs + 4 + count(number(defs + 2)?)?.min(inst.operands.len());
    constant(convention).and(constant(convention + 2))?;
    let pointers = skip_list(convention + 4)?;
    let allocas = skip_list(pointers)?;
    constant(skip_list(allocas)?)?;
    for def in 0..defs {
        let is_tied = |op: &Op| op.named().is_some_and(|it| it.tied_def() == Some(def as u32));
        let is_relocated = inst.operands[pointers..allocas].iter().any(is_tied);
        inst.require(is_relocated, Rule::BrokenTie, def, "tied to one of its GC pointers")?;
    }
    Ok(())
}

fn machine<'a>(inst: &Inst<'a>) -> Checked<&'a Machine<'a>> {
    inst.cx.machine.ok_or(Stop::CannotTell)
}
