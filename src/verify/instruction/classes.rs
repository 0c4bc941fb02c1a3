//! Each register against the class that its operand asks for, and against its sub-register index.
//!
//! Where the subtarget picks the class, a register is wrong only if it fits none of the choices.
//! What a subtarget takes away from a fixed class, as x86 does without APX, cannot be seen.

use std::cmp::Reverse;

use super::{Checked, Inst, Op, RegKind, Stop};
use crate::target::machine::{ClassId, Machine, PhysReg, SubRegIndex};
use crate::verify::finding::Offender;
use crate::verify::{Finding, Rule};

pub(super) fn check(inst: &Inst) -> Checked {
    let Some(machine) = inst.cx.machine else { return Ok(()) };
    for (index, op) in inst.operands.iter().enumerate().filter(|(_, op)| op.is_register()) {
        let (wanted, register) = (inst.classes(index), op.register());
        let fits_any = |fits: &dyn Fn(ClassId) -> bool| {
            wanted.is_empty() || wanted.iter().any(|&class| fits(class))
        };
        let found = match (op.kind, op.sub_register()) {
            (RegKind::Physical(it), None) if !fits_any(&|class| machine.contains(class, it)) => {
                match usual_class(machine, it) {
                    Some(class) => format!("`{register}` is a `{class}`"),
                    None => format!("`{register}` is not one"),
                }
            }
            (RegKind::Virtual(own), None)
                if !fits_any(&|class| machine.is_subclass(own, class)) =>
            {
                format!("`{register}` is a `{}`", machine.class_name(own))
            }
            (RegKind::Virtual(own), Some(name)) => {
                let part = machine.sub_register_index(name).ok_or(Stop::CannotTell)?;
                let has_part = |within| machine.has_part(own, part, within);
                if !has_part(None) {
                    return missing_part(machine, op, own, part).into();
                } else if fits_any(&|class| has_part(Some(class))) {
                    continue;
                }
                format!("the `{name}` of a `{}` may not be one", machine.class_name(own))
            }
            (RegKind::Generic(_), _) if !wanted.is_empty() && !inst.is_generic() => {
                format!("`{register}` has no class")
            }
            _ => continue,
        };
        let names: Vec<_> = wanted.iter().map(|&class| machine.class_name(class)).collect();
        let message =
            format!("`{}` needs a `{}`, and {found}", inst.opcode, names.join("` or a `"));
        return advise(machine, Finding::new(Rule::RegisterClass, op.place, message), op, wanted);
    }
    Ok(())
}

/// The class to name in a message: of the register's widest, the one with the shortest name.
fn usual_class(machine: &Machine<'_>, register: PhysReg) -> Option<&'static str> {
    let holds =
        |&class: &ClassId| machine.is_allocatable(class) && machine.contains(class, register);
    let rank = |&it: &ClassId| (Reverse(machine.class_bits(it)), machine.class_name(it).len());
    machine.classes().filter(holds).min_by_key(rank).map(|it| machine.class_name(it))
}

fn advise(machine: &Machine<'_>, finding: Finding, op: &Op, wanted: &[ClassId]) -> Checked {
    let register = op.register();
    let narrower = match (op.kind, op.sub_register(), wanted) {
        (RegKind::Virtual(own), None, &[wanted]) => machine.common_subclass(own, wanted),
        _ => None,
    };
    let finding = match narrower.map(|class| machine.class_name(class)) {
        Some(class) => {
            finding.with_help(format!("give `{register}` the class `{class}`, or copy it"))
        }
        None => finding,
    };
    match register.is_virtual() {
        true => finding.once_for(Offender::Register(register)).into(),
        false => finding.into(),
    }
}

fn missing_part(machine: &Machine<'_>, op: &Op, class: ClassId, part: SubRegIndex) -> Finding {
    let (register, class_name) = (op.register(), machine.class_name(class));
    let part_name = machine.sub_register_index_name(part);
    let is_enough = |&it: &ClassId| machine.is_allocatable(it) && machine.has_part(it, part, None);
    let narrower = machine.subclasses(class).find(is_enough);
    let which = if narrower.is_some() { "not all of which have a" } else { "which has no" };
    let message = format!("`{register}` is a `{class_name}`, {which} `{part_name}`");
    let finding = Finding::new(Rule::SubRegister, op.place, message);
    match narrower.map(|class| machine.class_name(class)) {
        Some(class) => finding.with_help(format!("those of `{class}` do")),
        None => finding,
    }
    .once_for(Offender::Register(register))
}
