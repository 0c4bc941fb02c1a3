//! Logic on whole vectors, and arithmetic on their integer lanes.

use super::super::flags::Flags;
use super::float::horizontal;
use super::{VectorOp, lane_bits, split_end};
use crate::execute::Value;

pub(super) fn lower(op: VectorOp<'_, '_>) -> Option<()> {
    match op.mnemonic {
        "PTEST" => test(op, 1),
        "TESTPS" => test(op, 32),
        "TESTPD" => test(op, 64),
        _ => op.give(logic(op).or_else(|| widening(op)).or_else(|| lane_wise(op))?),
    }
}

/// The sources of an operation that gives one result for any two equal ones.
fn cancelling<'a>(op: VectorOp<'_, 'a>) -> Option<[Value<'a>; 2]> {
    if op.memory().is_some() { op.vectors() } else { op.cancelling_values(op.width) }
}

/// Tests the highest bit of each lane.
fn test(op: VectorOp<'_, '_>, bits: u32) -> Option<()> {
    let [a, b] = op.vectors()?.map(|it| if bits == 1 { it } else { it.map(bits, Value::sign) });
    Flags::cleared(**op).zero((a & b).eq(0)).carry((!a & b).eq(0)).write(**op);
    Some(())
}

fn logic<'a>(op: VectorOp<'_, 'a>) -> Option<Value<'a>> {
    match op.mnemonic {
        "ANDPS" | "ANDPD" | "PAND" | "PANDD" | "PANDQ" => op.vectors().map(|[a, b]| a & b),
        "ANDNPS" | "ANDNPD" | "PANDN" | "PANDND" | "PANDNQ" => cancelling(op).map(|[a, b]| !a & b),
        "ORPS" | "ORPD" | "POR" | "PORD" | "PORQ" => op.vectors().map(|[a, b]| a | b),
        "XORPS" | "XORPD" | "PXOR" | "PXORD" | "PXORQ" => cancelling(op).map(|[a, b]| a ^ b),
        "PTERNLOGD" | "PTERNLOGQ" => op
            .vectors_with_immediate::<3>()
            .map(|(inputs, table)| look_up(table, &inputs, inputs[0])),
        _ => None,
    }
}

/// The function of `inputs` that has this truth table. An input that it ignores needs no value.
fn look_up<'a>(table: u32, inputs: &[Value<'a>], like: Value<'a>) -> Value<'a> {
    let Some((&first, rest)) = inputs.split_first() else {
        return like.constant(-i64::from(table & 1));
    };
    let half = 1 << rest.len();
    let tables = [table, table >> half].map(|it| it & ((1 << half) - 1));
    let [if_clear, if_set] = tables.map(|it| look_up(it, rest, like));
    if tables[0] == tables[1] { if_set } else { first & if_set | !first & if_clear }
}

/// The operations whose lanes change their width.
fn widening<'a>(op: VectorOp<'_, 'a>) -> Option<Value<'a>> {
    let zip = |bits, each: &dyn Fn(Value<'a>, Value<'a>) -> Value<'a>| {
        op.vectors().map(|[a, b]| a.zip(b, bits, each))
    };
    let pack = |bits: u32, is_signed| {
        zip(128, &|a, b| a.concat(b).map(bits, |it| it.saturate(bits / 2, true, is_signed)))
    };
    match op.mnemonic {
        "PACKSSWB" => pack(16, true),
        "PACKSSDW" => pack(32, true),
        "PACKUSWB" => pack(16, false),
        "PACKUSDW" => pack(32, false),
        "PMULUDQ" => zip(64, &|a, b| a.low(32).zext(64) * b.low(32).zext(64)),
        "PMULDQ" => zip(64, &|a, b| a.low(32).sext(64) * b.low(32).sext(64)),
        "PMADDWD" => {
            zip(32, &|a, b| a.zip(b, 16, |a, b| a.sext(32) * b.sext(32)).reduce(32, |a, b| a + b))
        }
        "PMADDUBSW" => zip(16, &|a, b| {
            a.zip(b, 8, |a, b| a.zext(16) * b.sext(16)).reduce(16, |a, b| a.saturating_add(b, true))
        }),
        "PSADBW" => zip(64, &|a, b| {
            a.zip(b, 8, |a, b| (a.zext(16) - b.zext(16)).abs()).reduce(16, |a, b| a + b).zext(64)
        }),
        "PCLMULQDQ" => {
            let ([a, b], control) = op.vectors_with_immediate()?;
            Some(a.zip(b, 128, |a, b| {
                a.lane(64, control & 1).carryless_mul(b.lane(64, control >> 4 & 1))
            }))
        }
        mnemonic => {
            let (stem, lanes) = split_end(mnemonic, 2)?;
            let (from, to) = (lane_bits(lanes.get(..1)?)?, lane_bits(lanes.get(1..)?)?);
            let source = *op.sources.last()?;
            match stem {
                "PMOVSX" | "PMOVZX" => Some(
                    op.value(source, op.width / to * from)
                        .map(from, |it| it.extend(to, stem == "PMOVSX")),
                ),
                "PMOV" => Some(op.value(source, op.width).map(from, |it| it.low(to))),
                _ => None,
            }
        }
    }
}

fn lane_wise<'a>(op: VectorOp<'_, 'a>) -> Option<Value<'a>> {
    if let "PSLLDQ" | "PSRLDQ" = op.mnemonic {
        let ([a], bytes) = op.vectors_with_immediate()?;
        return Some(a.map(128, |it| {
            if op.mnemonic == "PSLLDQ" { it << (8 * bytes) } else { it >> (8 * bytes) }
        }));
    }
    let (stem, letter) = split_end(op.mnemonic.strip_prefix('P')?, 1)?;
    let bits = lane_bits(letter)?;
    let each: fn(Value<'a>, Value<'a>) -> Value<'a> = match stem.strip_prefix('H').unwrap_or(stem) {
        "ABS" => return op.vectors().map(|[a]| a.map(bits, Value::abs)),
        "OPCNT" => return op.vectors().map(|[a]| a.map(bits, Value::count_ones)),
        "ADD" => |a, b| a + b,
        "SUB" => |a, b| a - b,
        "ADDS" => |a, b| a.saturating_add(b, true),
        "ADDUS" => |a, b| a.saturating_add(b, false),
        "SUBS" => |a, b| a.saturating_sub(b, true),
        "SUBUS" => |a, b| a.saturating_sub(b, false),
        "MULL" => |a, b| a * b,
        "MULH" => |a, b| a.mul_high(b, true),
        "MULHU" => |a, b| a.mul_high(b, false),
        "MULHRS" => |a, b| (a.sext(32) * b.sext(32) + 0x4000).extract(15, 16),
        "AVG" => |a, b| (a.zext(32) + b.zext(32) + 1).extract(1, a.bits()),
        "MINS" => |a, b| a.min(b, true),
        "MINU" => |a, b| a.min(b, false),
        "MAXS" => |a, b| a.max(b, true),
        "MAXU" => |a, b| a.max(b, false),
        "CMPEQ" => |a, b| a.eq(b).sext(a.bits()),
        "CMPGT" => |a, b| b.slt(a).sext(a.bits()),
        "SIGN" => |a, b| b.sign().select(-a, b.ne(0).select(a, 0)),
        "SLL" | "SLLV" => |a, b| a << b,
        "SRL" | "SRLV" => |a, b| a >> b,
        "SRA" | "SRAV" => |a, b| a.ashr(b),
        "ROL" | "ROLV" => |a, b| a.rotate_left(b),
        "ROR" | "RORV" => |a, b| a.rotate_right(b),
        _ => return None,
    };
    match stem {
        "SLL" | "SRL" | "SRA" | "ROL" | "ROR" => {
            let [a, count] = op.sources()?;
            let count = if op.number(count).is_some() {
                op.value(count, 8)
            } else {
                op.vector(count, 128).low(64)
            };
            Some(op.vector(a, op.width).map(bits, |it| each(it, count)))
        }
        "SUB" | "CMPEQ" | "CMPGT" => cancelling(op).map(|[a, b]| a.zip(b, bits, each)),
        _ if stem.starts_with('H') => Some(horizontal(op.vectors()?, bits, each)),
        _ => op.vectors().map(|[a, b]| a.zip(b, bits, each)),
    }
}
