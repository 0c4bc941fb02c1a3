//! Conversions between floats and integers, and between formats.

use super::float::rounding;
use super::{VectorOp, format};
use crate::execute::{FloatUnit, Format, Rounding, Value};

/// What stands on one side of the `2` in `CVTSI2SD`.
#[derive(Clone, Copy)]
enum Lane {
    Float(Format),
    Integer { bits: u32, is_signed: bool },
}

impl Lane {
    /// The lane, and whether it is one of many.
    fn named(name: &str) -> Option<(Self, bool)> {
        let (is_signed, integer) = name.strip_prefix('U').map_or((true, name), |it| (false, it));
        Some(match integer {
            "SI" => (Self::Integer { bits: 32, is_signed }, false),
            "SI64" => (Self::Integer { bits: 64, is_signed }, false),
            "DQ" => (Self::Integer { bits: 32, is_signed }, true),
            "QQ" => (Self::Integer { bits: 64, is_signed }, true),
            _ => (Self::Float(format(name.strip_prefix(['S', 'P'])?)?), name.starts_with('P')),
        })
    }

    fn bits(self) -> u32 {
        match self {
            Self::Float(format) => format.bits(),
            Self::Integer { bits, .. } => bits,
        }
    }
}

pub(super) fn lower(op: VectorOp<'_, '_>) -> Option<()> {
    let (from, to) = op.mnemonic.strip_prefix("CVT")?.split_once('2')?;
    let (mode, from) = from
        .strip_prefix('T')
        .map_or((Rounding::TiesToEven, from), |it| (Rounding::TowardZero, it));
    let (source, mode) = match op.sources[..] {
        [.., source, control] if op.mnemonic == "CVTPS2PH" => {
            (source, rounding(op.number(control)?))
        }
        _ => (*op.sources.last()?, mode),
    };
    let ((from, is_packed), (to, _)) = match (from, to) {
        ("PH", "PS") => ((Lane::Float(Format::Half), true), Lane::named(to)?),
        ("PS", "PH") => (Lane::named(from)?, (Lane::Float(Format::Half), true)),
        _ => (Lane::named(from)?, Lane::named(to)?),
    };
    let unit = |format| op.float(format).rounding(mode);
    let count = if is_packed { op.width / from.bits().max(to.bits()) } else { 1 };
    let lanes = op.vector(source, count * from.bits()).lanes(from.bits()).into_iter().map(|it| {
        match (from, to) {
            (Lane::Float(from), Lane::Float(to)) => Some(unit(from).convert(it, to)),
            (Lane::Float(from), Lane::Integer { bits, is_signed }) => {
                Some(to_integer(unit(from), it, bits, is_signed))
            }
            (Lane::Integer { is_signed, .. }, Lane::Float(to)) => {
                Some(unit(to).of_integer(it, is_signed))
            }
            _ => None,
        }
    });
    let result = op.join(lanes.collect::<Option<Vec<_>>>()?);
    match to {
        _ if is_packed => op.give(result),
        Lane::Float(_) => op.give_scalar(result),
        Lane::Integer { .. } => op.op.give(result),
    }
}

/// A number that does not fit gives the "integer indefinite": the least signed or the greatest unsigned one.
pub(in super::super) fn to_integer(
    unit: FloatUnit,
    a: Value<'_>,
    bits: u32,
    is_signed: bool,
) -> Value<'_> {
    let indefinite: i128 = if is_signed { 1 << (bits - 1) } else { -1 };
    unit.fits_integer(a, bits, is_signed).select(unit.to_integer(a, bits, is_signed), indefinite)
}
