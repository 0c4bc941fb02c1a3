//! Shuffles, blends and broadcasts. Most treat each 128 bits of a `$ymm` alike and apart.

use super::super::registers::ymm;
use super::VectorOp;
use crate::execute::Value;

pub(super) fn lower(op: VectorOp<'_, '_>) -> Option<()> {
    let has_immediate = op.number(*op.sources.last()?).is_some();
    let result = match op.mnemonic {
        "PUNPCKLBW" | "PUNPCKHBW" => unpack(op, 8),
        "PUNPCKLWD" | "PUNPCKHWD" => unpack(op, 16),
        "PUNPCKLDQ" | "PUNPCKHDQ" | "UNPCKLPS" | "UNPCKHPS" => unpack(op, 32),
        "PUNPCKLQDQ" | "PUNPCKHQDQ" | "UNPCKLPD" | "UNPCKHPD" => unpack(op, 64),
        "PSHUFD" | "PERMILPS" if has_immediate => {
            permute(op, 128, |it, order| pick_four([it; 2], order))
        }
        "PERMQ" | "PERMPD" if has_immediate => {
            permute(op, 256, |it, order| pick_four([it; 2], order))
        }
        "PSHUFLW" => permute(op, 128, |it, order| it.insert(0, pick_four([it.low(64); 2], order))),
        "PSHUFHW" => {
            permute(op, 128, |it, order| it.insert(64, pick_four([it.high(64); 2], order)))
        }
        "SHUFPS" => op
            .vectors_with_immediate()
            .map(|([a, b], order)| a.zip(b, 128, |a, b| pick_four([a, b], order))),
        "SHUFPD" => {
            op.vectors_with_immediate().map(|(sources, order)| pick_doubles(op, sources, order))
        }
        "PERMILPD" if has_immediate => {
            op.vectors_with_immediate().map(|([a], order)| pick_doubles(op, [a; 2], order))
        }
        "PERMILPS" => {
            op.vectors().map(|[a, b]| a.zip(b, 128, |a, b| b.map(32, |index| pick(a, 32, index))))
        }
        "PERMILPD" => op
            .vectors()
            .map(|[a, b]| a.zip(b, 128, |a, b| b.map(64, |index| pick(a, 64, index >> 1)))),
        "PSHUFB" => op.vectors().map(|[a, b]| {
            a.zip(b, 128, |a, b| b.map(8, |index| (!index.sign()).select(pick(a, 8, index), 0)))
        }),
        "PERMB" => permute_across(op, 8),
        "PERMW" => permute_across(op, 16),
        "PERMD" | "PERMPS" => permute_across(op, 32),
        "PERMQ" | "PERMPD" => permute_across(op, 64),
        "PERM2F128" | "PERM2I128" => {
            let (sources, control) = op.with_immediate::<2>()?;
            let halves = op.join(sources.map(|it| op.value(it, 256)));
            let half = |control: u32| {
                if control & 8 == 0 { halves.lane(128, control & 3) } else { op.constant(0, 128) }
            };
            Some(half(control).concat(half(control >> 4)))
        }
        "PALIGNR" => {
            let ([high, low], bytes) = op.vectors_with_immediate()?;
            Some(low.zip(high, 128, |low, high| (low.concat(high) >> (8 * bytes)).low(128)))
        }
        "MOVSLDUP" => op.vectors().map(|[a]| a.map(64, |it| it.low(32).splat(2))),
        "MOVSHDUP" => op.vectors().map(|[a]| a.map(64, |it| it.high(32).splat(2))),
        "MOVDDUP" if op.width == 128 => broadcast(op, 64),
        "MOVDDUP" => op.vectors().map(|[a]| a.map(128, |it| it.low(64).splat(2))),
        "PBROADCASTB" => broadcast(op, 8),
        "PBROADCASTW" => broadcast(op, 16),
        "PBROADCASTD" | "BROADCASTSS" => broadcast(op, 32),
        "PBROADCASTQ" | "BROADCASTSD" => broadcast(op, 64),
        "BROADCASTF128" | "BROADCASTI128" => op.values(128).map(|[a]| a.splat(2)),
        "BROADCASTF32X4" | "BROADCASTI32X4" => broadcast(op, 128),
        "PBLENDW" => blend(op, 16),
        "PBLENDD" | "BLENDPS" => blend(op, 32),
        "BLENDPD" => blend(op, 64),
        "PBLENDVB" => blend_by_signs(op, 8),
        "BLENDVPS" => blend_by_signs(op, 32),
        "BLENDVPD" => blend_by_signs(op, 64),
        _ => None,
    };
    op.give(result?)
}

fn unpack<'a>(op: VectorOp<'_, 'a>, bits: u32) -> Option<Value<'a>> {
    let ([a, b], half) = (op.vectors()?, op.mnemonic.contains("KH").into());
    Some(a.zip(b, 128, |a, b| a.lane(64, half).zip(b.lane(64, half), bits, Value::concat)))
}

/// Rearranges each group of `bits` by its immediate.
fn permute<'a>(
    op: VectorOp<'_, 'a>,
    bits: u32,
    each: fn(Value<'a>, u32) -> Value<'a>,
) -> Option<Value<'a>> {
    op.vectors_with_immediate().map(|([a], order)| a.map(bits, |it| each(it, order)))
}

/// Two quarters of each source, named by two bits each.
fn pick_four(sources: [Value<'_>; 2], order: u32) -> Value<'_> {
    let quarter =
        |at: u32| sources[at as usize / 2].lane(sources[0].bits() / 4, order >> (2 * at) & 3);
    (1..4).map(quarter).fold(quarter(0), Value::concat)
}

/// A lane of each source in turn, named by one bit each.
fn pick_doubles<'a>(op: VectorOp<'_, 'a>, sources: [Value<'a>; 2], order: u32) -> Value<'a> {
    op.join(
        (0..op.width / 64).map(|at| sources[at as usize % 2].lane(64, at & !1 | order >> at & 1)),
    )
}

/// The lane that the low bits of `index` name.
fn pick<'a>(table: Value<'a>, bits: u32, index: Value<'a>) -> Value<'a> {
    table.pick_lane(bits, index.low((table.bits() / bits).ilog2()), table.low(bits))
}

fn permute_across<'a>(op: VectorOp<'_, 'a>, bits: u32) -> Option<Value<'a>> {
    op.vectors().map(|[indices, table]| indices.map(bits, |index| pick(table, bits, index)))
}

fn broadcast<'a>(op: VectorOp<'_, 'a>, bits: u32) -> Option<Value<'a>> {
    op.values(bits).map(|[a]| a.splat(op.width / bits))
}

fn blend<'a>(op: VectorOp<'_, 'a>, bits: u32) -> Option<Value<'a>> {
    let (sources, mask) = op.vectors_with_immediate::<2>()?;
    Some(
        op.join(
            (0..op.width / bits).map(|at| sources[mask as usize >> (at % 8) & 1].lane(bits, at)),
        ),
    )
}

/// SSE takes the mask from `$xmm0`.
fn blend_by_signs<'a>(op: VectorOp<'_, 'a>, bits: u32) -> Option<Value<'a>> {
    let [a, b, mask] = if op.is_vex {
        op.vectors()?
    } else {
        op.vectors().map(|[a, b]| [a, b, op.get(ymm(0)).low(128)])?
    };
    Some(
        op.join(
            (0..op.width / bits)
                .map(|at| mask.lane(bits, at).sign().select(b.lane(bits, at), a.lane(bits, at))),
        ),
    )
}
