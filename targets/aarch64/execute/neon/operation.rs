//! What NEON does with whole vectors: bitwise logic, permutations, pairs and reductions.

use super::super::{float, integer, split_sign};
use super::lane;
use crate::execute::{Inst, Value};

/// An operation as the architecture names it, whether an opcode or an intrinsic asks for it.
///
/// Each input is cut into the same number of lanes, so the widths of the inputs and the result say
/// which of them are wide. An immediate is an input with its value in each lane.
#[derive(Clone, Copy)]
pub struct Operation<'a, 'n> {
    pub inst: Inst<'a>,
    pub mnemonic: &'n str,
    pub lanes: u32,
    /// The width of the result.
    pub bits: u32,
}

/// Whether it combines all the lanes of a vector, as `ADDV` does.
pub fn is_reduction(mnemonic: &str) -> bool {
    mnemonic.strip_suffix('V').is_some_and(|it| is_pairwise(it) || it.ends_with("ADDL"))
}

/// Whether it has a form with `P`, on pairs of lanes.
fn is_pairwise(mnemonic: &str) -> bool {
    matches!(
        mnemonic.trim_start_matches(['S', 'U', 'F']),
        "ADD" | "MAX" | "MIN" | "MAXNM" | "MINNM"
    )
}

impl<'a> Operation<'a, '_> {
    pub fn apply(self, inputs: &[Value<'a>]) -> Option<Value<'a>> {
        let Self { inst, mnemonic, lanes, .. } = self;
        let lane = inputs.first()?.bits().checked_div(lanes).filter(|&it| it > 0)?;
        if let Some(result) = bitwise(mnemonic, inputs).or_else(|| self.permute(inputs, lane)) {
            return Some(result);
        }
        if let (true, &[vector]) = (is_reduction(mnemonic), inputs) {
            return self.reduce(vector, lane);
        }
        if let Some(mnemonic) = mnemonic.strip_suffix('P').filter(|it| is_pairwise(it)) {
            return Operation { mnemonic, ..self }.pairs(inst.join(inputs.iter().copied()), lane);
        }
        let results = (0..lanes).map(|index| {
            let inputs = inputs.iter().map(|it| it.lane(it.bits() / lanes, index));
            self.one_lane(&Vec::from_iter(inputs), self.bits / lanes)
        });
        Some(inst.join(results.collect::<Option<Vec<_>>>()?))
    }

    fn one_lane(self, inputs: &[Value<'a>], bits: u32) -> Option<Value<'a>> {
        match self.mnemonic.starts_with('F') || self.mnemonic.ends_with("CVTF") {
            true => float::compute(self.inst, self.mnemonic, inputs, bits),
            false => lane::compute(self.mnemonic, inputs),
        }
    }

    /// Combines each even lane with the next.
    fn pairs(self, vector: Value<'a>, lane: u32) -> Option<Value<'a>> {
        let lanes = vector.lanes(lane);
        let results = lanes.chunks_exact(2).map(|pair| self.one_lane(pair, lane));
        Some(self.inst.join(results.collect::<Option<Vec<_>>>()?))
    }

    /// Floats make the order matter: it is that of a tree.
    fn reduce(self, vector: Value<'a>, lane: u32) -> Option<Value<'a>> {
        let mnemonic = self.mnemonic.strip_suffix('V')?;
        if let Some((is_signed, "ADDL")) = split_sign(mnemonic) {
            let wide = vector.map(lane, |it| it.extend(lane * 2, is_signed));
            return Some(wide.reduce(lane * 2, |a, b| a + b));
        }
        let step = Operation { mnemonic, ..self };
        (0..self.lanes.ilog2()).try_fold(vector, |vector, _| step.pairs(vector, lane))
    }

    fn permute(self, inputs: &[Value<'a>], lane: u32) -> Option<Value<'a>> {
        let Self { inst, mnemonic, lanes, .. } = self;
        let shuffle = |a: Value<'a>, b, source: &dyn Fn(u32) -> u32| {
            let both = a.concat(b);
            inst.join((0..lanes).map(|index| both.lane(lane, source(index))))
        };
        let look_up = |table: &[Value<'a>], indices: Value<'a>, otherwise| {
            let table = inst.join(table.iter().copied());
            indices.zip(otherwise, 8, |index, otherwise| table.pick_lane(8, index, otherwise))
        };
        let second = u32::from(mnemonic.ends_with('2'));
        Some(match (mnemonic, inputs) {
            ("ZIP1" | "ZIP2", &[a, b]) => {
                shuffle(a, b, &|it| it % 2 * lanes + it / 2 + second * lanes / 2)
            }
            ("UZP1" | "UZP2", &[a, b]) => shuffle(a, b, &|it| it * 2 + second),
            ("TRN1" | "TRN2", &[a, b]) => shuffle(a, b, &|it| it % 2 * lanes + (it & !1) + second),
            ("EXT", &[a, b, bytes]) => (a.concat(b) >> (bytes.low(8).zext(16) << 3)).low(a.bits()),
            ("REV16" | "REV32" | "REV64", &[a]) => {
                let container = mnemonic[3..].parse().ok().filter(|&it| it > lane)?;
                a.map(container, |it| it.reverse_lanes(lane))
            }
            ("TBL", &[ref table @ .., indices]) => look_up(table, indices, indices.constant(0)),
            ("TBX", &[old, ref table @ .., indices]) => look_up(table, indices, old),
            _ => return None,
        })
    }
}

fn bitwise<'a>(mnemonic: &str, inputs: &[Value<'a>]) -> Option<Value<'a>> {
    match (mnemonic, inputs) {
        ("NOT", &[a]) => Some(!a),
        (_, &[a, b]) => integer::logic(mnemonic, a, b),
        ("BSL" | "BSP", &[mask, set, clear])
        | ("BIT", &[clear, set, mask])
        | ("BIF", &[set, clear, mask]) => Some(set & mask | clear & !mask),
        ("EOR3", &[a, b, c]) => Some(a ^ b ^ c),
        ("BCAX", &[a, b, c]) => Some(a ^ b & !c),
        _ => None,
    }
}
