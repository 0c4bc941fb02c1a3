//! Generic virtual registers, against their banks and the stage that the function claims.
//!
//! Which bank a class belongs to is the target's own code to say, and cannot be seen.

use super::{Checked, Inst, Op, RegKind};
use crate::model::{Name, RegisterFlag, Type};
use crate::verify::context::Query;
use crate::verify::finding::Offender;
use crate::verify::{Finding, Location, Rule};

pub(super) fn check(inst: &Inst) -> Checked {
    if inst.is_generic() && inst.stage.is_selected {
        return not_selected(inst.place(), &format!("the generic opcode `{}`", inst.opcode));
    }
    for op in inst.operands {
        if let RegKind::Generic(bank) = op.kind {
            check_register(inst, op, bank)?;
        }
    }
    Ok(())
}

fn check_register(inst: &Inst, op: &Op, bank: Option<Name>) -> Checked {
    let (cx, register) = (inst.cx, op.register());
    let fail = |rule, what: &str| {
        let finding = Finding::new(rule, op.place, format!("`{register}` {what}"));
        finding.once_for(Offender::Register(register))
    };
    if op.has(RegisterFlag::Undef) {
        let finding = fail(Rule::WrongFlag, "is generic, so it cannot be `undef`");
        return finding.with_help("define it with `G_IMPLICIT_DEF`").into();
    }
    let is_unwritten = || cx.writes(register).count == 0;
    // Until registers are allocated, a debug value may outlive its register.
    if inst.opcode.starts_with("DBG_VALUE")
        && !cx.function.has_property("tracksDebugUserValues")
        && is_unwritten()
    {
        return Ok(());
    }
    match (op.ty, bank) {
        _ if inst.stage.is_selected => {
            not_selected(op.place, &format!("the generic register `{register}`"))
        }
        // llc cannot read a def without a type.
        (None, _) if is_unwritten() => fail(Rule::WrongType, "is generic, but has no type").into(),
        (_, None) if inst.stage.has_banks => {
            let finding = fail(Rule::RegisterBank, "has no bank");
            finding
                .with_related(Location::Key("regBankSelected"), "this says that all have one")
                .into()
        }
        (Some(ty), Some(bank)) if !holds(inst, bank, ty) => {
            fail(Rule::RegisterBank, &format!("is a `{ty}`, too large for the bank `{bank}`"))
                .into()
        }
        _ => Ok(()),
    }
}

fn not_selected(place: Location, what: &str) -> Checked {
    let message = format!("`selected` is true, but the function has {what}");
    let finding = Finding::new(Rule::FalseProperty, place, message);
    let finding = finding.with_related(Location::Key("selected"), "claimed here");
    finding.once_for(Offender::Key("selected")).into()
}

/// A bank is as large as its largest class.
fn holds(inst: &Inst, bank: Name, ty: Type) -> bool {
    let ty = inst.typed(ty);
    let (Some(machine), Ok(bits), false) = (inst.cx.machine, ty.bits(), ty.is_scalable()) else {
        return true;
    };
    inst.cx.cached(Query::BankHolds(bank, bits), || {
        let may_hold = |&it: &_| machine.class_bits(it).is_none_or(|own| u64::from(own) >= bits);
        machine.classes().filter(may_hold).any(|it| machine.bank_covers(&bank, it) != Some(false))
    })
}
