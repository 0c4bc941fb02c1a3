//! Float arithmetic and comparison, scalar and packed.

use super::super::flags::Flags;
use super::super::op::Source;
use super::{VectorOp, format, split_end};
use crate::execute::{FloatUnit, Rounding, Value};
use crate::model::FloatPredicate;

/// An opcode whose mnemonic ends in `SS`, `PD` or the like.
#[derive(Clone, Copy)]
struct FloatOp<'o, 'a> {
    op: VectorOp<'o, 'a>,
    unit: FloatUnit,
    is_scalar: bool,
}

impl<'a> FloatOp<'_, 'a> {
    /// Gives each lane what `each` makes of its index and those lanes of `sources`.
    fn each_lane<const N: usize>(
        self,
        sources: [Source<'a>; N],
        each: impl Fn(u32, [Value<'a>; N]) -> Value<'a>,
    ) -> Option<()> {
        let (op, bits) = (self.op, self.unit.format().bits());
        if self.is_scalar {
            return op.give_scalar(each(0, sources.map(|it| op.value(it, bits))));
        }
        let vectors = sources.map(|it| op.vector(it, op.width));
        op.give(
            op.join((0..op.width / bits).map(|at| each(at, vectors.map(|it| it.lane(bits, at))))),
        )
    }

    fn binary(self, each: impl Fn(FloatUnit, Value<'a>, Value<'a>) -> Value<'a>) -> Option<()> {
        self.each_lane(self.op.sources()?, |_, [a, b]| each(self.unit, a, b))
    }
}

pub(super) fn lower(op: VectorOp<'_, '_>) -> Option<()> {
    let (stem, kind) = split_end(op.mnemonic, 2)?;
    let (packing, letter) = kind.split_at_checked(1).filter(|it| matches!(it.0, "S" | "P"))?;
    let unit = op.float(format(letter)?);
    let (float, bits) = (FloatOp { op, unit, is_scalar: packing == "S" }, unit.format().bits());
    match stem {
        "ADD" => float.binary(FloatUnit::add),
        "SUB" => float.binary(FloatUnit::sub),
        "MUL" => float.binary(FloatUnit::mul),
        "DIV" => float.binary(FloatUnit::div),
        "MIN" => float.binary(|_, a, b| unit.less(a, b).select(a, b)),
        "MAX" => float.binary(|_, a, b| unit.less(b, a).select(a, b)),
        "MINC" => float.binary(|_, a, b| in_either_order(unit, a, b, unit.less(a, b))),
        "MAXC" => float.binary(|_, a, b| in_either_order(unit, a, b, unit.less(b, a))),
        "SQRT" => float.each_lane([*op.sources.last()?], |_, [a]| unit.sqrt(a)),
        "ADDSUB" => float.each_lane(op.sources()?, |at, [a, b]| {
            if at % 2 == 0 { unit.sub(a, b) } else { unit.add(a, b) }
        }),
        "HADD" => op.give(horizontal(op.vectors()?, bits, |a, b| unit.add(a, b))),
        "HSUB" => op.give(horizontal(op.vectors()?, bits, |a, b| unit.sub(a, b))),
        "ROUND" | "RNDSCALE" => {
            let [.., source, control] = op.sources[..] else { return None };
            // The high bits of `VRNDSCALE` keep so many bits of the fraction.
            let control = op.number(control).filter(|it| stem == "ROUND" || it & 0xf0 == 0)?;
            float
                .each_lane([source], |_, [a]| unit.rounding(rounding(control)).round_to_integral(a))
        }
        "CMP" => {
            let (sources, code) = op.with_immediate()?;
            let predicate = PREDICATES[code as usize % if op.is_vex { 16 } else { 8 }];
            float.each_lane(sources, |_, [a, b]| unit.compare(predicate, a, b).sext(bits))
        }
        "COMI" | "UCOMI" => {
            let [a, b] = op.values(bits)?;
            Flags::compare_floats(**op, unit, a, b).write(**op);
            Some(())
        }
        _ => fused(float, stem),
    }
}

const PREDICATES: [FloatPredicate; 16] = {
    use FloatPredicate::*;
    [Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord, Ueq, Ult, Ule, False, One, Oge, Ogt, True]
};

/// The mode that the low bits of an immediate select. Bit 2 asks for that of MXCSR, which is the default.
pub(super) fn rounding(control: i64) -> Rounding {
    match control & 7 {
        1 => Rounding::TowardNegative,
        2 => Rounding::TowardPositive,
        3 => Rounding::TowardZero,
        _ => Rounding::TiesToEven,
    }
}

/// Passes commute `MINC` and `MAXC`, so what depends on the order of their operands is undefined.
fn in_either_order<'a>(
    unit: FloatUnit,
    a: Value<'a>,
    b: Value<'a>,
    picks_a: Value<'a>,
) -> Value<'a> {
    let result = picks_a.select(a, b);
    let sign = result.sign().undefined_if(unit.equal(a, b) & a.ne(b));
    unit.with_sign(result, sign).undefined_if(unit.unordered(a, b))
}

/// Combines neighbouring lanes: in each 128 bits, those of `a` and then those of `b`.
pub(super) fn horizontal<'a>(
    [a, b]: [Value<'a>; 2],
    bits: u32,
    each: impl Fn(Value<'a>, Value<'a>) -> Value<'a>,
) -> Value<'a> {
    a.zip(b, 128, |a, b| a.concat(b).map(2 * bits, |pair| each(pair.low(bits), pair.high(bits))))
}

/// `FMADD213` and its kin. The digits name the two factors and the addend.
fn fused(float: FloatOp<'_, '_>, stem: &str) -> Option<()> {
    let ((kind, order), [first, second, third]) = (split_end(stem, 3)?, float.op.sources()?);
    let sources = match order {
        "132" => [first, third, second],
        "213" => [second, first, third],
        "231" => [second, third, first],
        _ => return None,
    };
    let (negates, subtracts_in_even_and_odd) = match kind {
        "FMADD" => (false, [false; 2]),
        "FMSUB" => (false, [true; 2]),
        "FNMADD" => (true, [false; 2]),
        "FNMSUB" => (true, [true; 2]),
        "FMADDSUB" => (false, [true, false]),
        "FMSUBADD" => (false, [false, true]),
        _ => return None,
    };
    let unit = float.unit;
    // A NaN keeps its sign.
    let negate_if =
        |is_wanted, it| if is_wanted { unit.is_nan(it).select(it, unit.neg(it)) } else { it };
    float.each_lane(sources, |at, [a, b, c]| {
        unit.mul_add(
            negate_if(negates, a),
            b,
            negate_if(subtracts_in_even_and_odd[at as usize % 2], c),
        )
    })
}
