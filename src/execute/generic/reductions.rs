//! `G_VECREDUCE_*`.

use super::{floats, integers};
use crate::execute::op::{Inexact, Mark};
use crate::execute::{Inst, Value};

pub(super) fn lower<'a>(inst: Inst<'a>, opcode: &str) -> Option<()> {
    let (operation, start) = match opcode.strip_prefix("VECREDUCE_")? {
        "SEQ_FADD" => ("FADD", Some(inst.read(1))),
        "SEQ_FMUL" => ("FMUL", Some(inst.read(1))),
        "FMAX" => ("FMAXNUM", None),
        "FMIN" => ("FMINNUM", None),
        unordered @ ("FADD" | "FMUL") => {
            inst.mark(Mark::Inexact(Inexact::FastMath), &[]);
            (unordered, None)
        }
        other => (other, None),
    };
    let vector = inst.operand_count().checked_sub(1)?;
    let (bits, _) = inst.lanes(vector)?;
    let combine = |a: Value<'a>, b| {
        let compute =
            if operation.starts_with('F') { floats::compute_typed } else { integers::compute };
        Some(compute(inst, operation, &[a, b], bits)?[0])
    };
    let mut lanes = start.into_iter().chain(inst.read(vector).lanes(bits));
    let first = lanes.next()?;
    inst.write(0, lanes.try_fold(first, combine)?);
    Some(())
}
