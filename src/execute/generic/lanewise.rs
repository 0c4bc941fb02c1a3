//! Applies an operation on scalars to each lane of an instruction's operands.

use smallvec::SmallVec;

use super::{floats, integers};
use crate::execute::{Inst, Value};

/// One lane of each def of an instruction, or of each register that it reads.
pub(in crate::execute) type Lane<'a> = SmallVec<[Value<'a>; 3]>;

pub(super) fn lower(inst: Inst<'_>, opcode: &str) -> Option<()> {
    let registers = (0..inst.operand_count()).filter(|&it| inst.register(it).is_some());
    let (defs, uses): (Vec<_>, Vec<_>) =
        registers.partition(|&it| inst.register(it).is_some_and(|it| it.is_def()));
    let (bits, count) = inst.lanes(*defs.first()?)?;
    let sources = uses.iter().map(|&it| lanes(inst, it, count)).collect::<Option<Vec<_>>>()?;
    let compute = |index: usize| {
        let lane = Lane::from_iter(sources.iter().map(|it| it[index]));
        integers::compute(inst, opcode, &lane, bits)
            .or_else(|| floats::compute_typed(inst, opcode, &lane, bits))
    };
    let results = (0..count as usize).map(compute).collect::<Option<Vec<_>>>()?;
    (results[0].len() == defs.len()).then_some(())?;
    for (position, &def) in defs.iter().enumerate() {
        let (bits, _) = inst.lanes(def).filter(|&(_, lanes)| lanes == count)?;
        let fit = |lane: &Lane<'_>| matches!(lane[position].bits(), it if it == bits || it == 1);
        results.iter().all(fit).then_some(())?;
        // A legal condition is 0 or 1, but all ones in a lane of a vector.
        inst.write(def, inst.join(results.iter().map(|it| it[position].extend(bits, count > 1))));
    }
    Some(())
}

/// The `count` lanes of an operand. A scalar serves them all, as the condition of a `G_SELECT` may.
fn lanes(inst: Inst<'_>, operand: usize, count: u32) -> Option<Vec<Value<'_>>> {
    match inst.lanes(operand)? {
        (_, 1) => Some(vec![inst.read(operand); count as usize]),
        (bits, lanes) => Some(inst.read(operand).lanes(bits))
            .filter(|it| lanes == count && it.len() == count as usize),
    }
}
