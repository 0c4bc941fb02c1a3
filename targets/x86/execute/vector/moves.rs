//! Loads, stores and moves of whole vectors and of single lanes, and the constants that are pseudos.

use super::super::op::{Op, Source};
use super::super::registers::ymm;
use super::{VectorOp, lane_bits, split_end};

/// The opcodes whose names follow no pattern.
pub(super) fn lower_by_name(op: &Op<'_>) -> Option<()> {
    let name = op.name();
    match name {
        "V_SET0" | "AVX_SET0" | "AVX512_128_SET0" | "AVX512_256_SET0" => {
            op.write_clearing(0, op.constant(0, 128))
        }
        "V_SETALLONES" | "AVX512_128_SETALLONES" => op.write_clearing(0, op.constant(-1, 128)),
        "AVX1_SETALLONES" | "AVX2_SETALLONES" | "AVX512_256_SETALLONES" => {
            op.write(0, op.constant(-1, 256))
        }
        _ if name.trim_start_matches("AVX512_").starts_with("FsFLD0") => {
            op.write(0, op.constant(0, 128))
        }
        "VZEROUPPER" | "VZEROALL" => {
            let kept = if name == "VZEROALL" { 0 } else { 128 };
            for number in 0..op.pointer_bits() / 4 {
                op.set(ymm(number).part(kept, 256 - kept), op.constant(0, 256 - kept));
            }
            op.spare_other_defs();
        }
        "MOVZPQILo2PQIrr" => op.write(0, op.input(1, 64).zext(128)),
        "VMOVZPQILo2PQIrr" | "VMOVZPQILo2PQIZrr" => op.write_clearing(0, op.input(1, 64)),
        _ => {
            // `VPBROADCASTDrZ128rr` spreads a general register.
            let (lane, width) =
                name.strip_prefix("VPBROADCAST")?.strip_suffix("rr")?.split_once("rZ")?;
            let bits = lane_bits(lane)?;
            op.write_clearing(0, op.input(1, bits).splat(width.parse::<u32>().ok()? / bits));
        }
    }
    Some(())
}

pub(super) fn lower(op: VectorOp<'_, '_>) -> Option<()> {
    let last = |bits| Some(op.value(*op.sources.last()?, bits));
    op.give(match op.mnemonic {
        "MOVUPS" | "MOVUPD" | "MOVDQU" | "MOVDQU8" | "MOVDQU16" | "MOVDQU32" | "MOVDQU64"
        | "LDDQU" => last(op.width)?,
        "MOVAPS" | "MOVAPD" | "MOVDQA" | "MOVDQA32" | "MOVDQA64" | "MOVNTPS" | "MOVNTPD"
        | "MOVNTDQ" | "MOVNTDQA" => {
            op.require_alignment();
            last(op.width)?
        }
        "MOVSS" | "MOVSD" | "MOVLPS" | "MOVLPD" => {
            let low = last(if op.mnemonic == "MOVSS" { 32 } else { 64 })?;
            match op.sources[..] {
                [rest @ Source::Operand(_), _] => op.value(rest, 128).insert(0, low),
                _ if op.name().ends_with("_alt") => low.anyext(128),
                _ => low,
            }
        }
        "MOVHPS" | "MOVHPD" if op.defs == 0 => last(128)?.high(64),
        "MOVHPS" | "MOVHPD" | "MOVLHPS" => op.values(64).map(|[low, high]| low.concat(high))?,
        "MOVHLPS" => op.values(128).map(|[a, b]| b.high(64).concat(a.high(64)))?,
        "MOVDI2PDI" => last(32)?,
        "MOV64toPQI" | "MOVQI2PQI" | "MOVPQI2QI" => last(64)?,
        "MOVDI2SS" => last(32)?.anyext(128),
        "MOV64toSD" => last(64)?.anyext(128),
        "MOVPDI2DI" | "MOVSS2DI" => return op.op.give(last(32)?),
        "MOVPQIto64" | "MOVSDto64" => return op.op.give(last(64)?),
        "MOVMSKPS" => return signs(op, 32),
        "MOVMSKPD" => return signs(op, 64),
        "PMOVMSKB" => return signs(op, 8),
        "MASKMOVPS" | "PMASKMOVD" => return masked(op, 32),
        "MASKMOVPD" | "PMASKMOVQ" => return masked(op, 64),
        "EXTRACTPS" => return extract(op, 32),
        "INSERTPS" => {
            let ([into, from], control) = op.with_immediate()?;
            let lane = if from.is_memory() {
                op.value(from, 32)
            } else {
                op.value(from, 128).lane(32, control >> 6)
            };
            let lanes = op.value(into, 128).insert((control >> 4 & 3) * 32, lane).lanes(32);
            op.join(
                lanes
                    .into_iter()
                    .zip(0..)
                    .map(|(it, at)| if control >> at & 1 == 1 { it.constant(0) } else { it }),
            )
        }
        "EXTRACTF128" | "EXTRACTI128" | "EXTRACTF32X4" | "EXTRACTI32X4" | "EXTRACTF64X2"
        | "EXTRACTI64X2"
            if op.width < 512 =>
        {
            let [.., from, index] = op.sources[..] else { return None };
            op.value(from, 256).lane(128, op.number(index)? as u32 & 1)
        }
        "INSERTF128" | "INSERTI128" | "INSERTF32X4" | "INSERTI32X4" | "INSERTF64X2"
        | "INSERTI64X2" => {
            return insert(op, 256, 128);
        }
        mnemonic => match split_end(mnemonic, 1)? {
            // On i386 their encodings are those of `PEXTRD` and `PINSRD`.
            (_, "Q") if op.pointer_bits() == 32 => return None,
            ("PEXTR", lane) => return extract(op, lane_bits(lane)?),
            ("PINSR", lane) => return insert(op, 128, lane_bits(lane)?),
            _ => return None,
        },
    })
}

fn signs(op: VectorOp<'_, '_>, bits: u32) -> Option<()> {
    let [a] = op.vectors()?;
    op.op.give(a.map(bits, |it| it.sign()).zext(64))
}

fn extract(op: VectorOp<'_, '_>, bits: u32) -> Option<()> {
    let [.., from, index] = op.sources[..] else { return None };
    let lane = op.value(from, 128).lane(bits, op.number(index)? as u32 % (128 / bits));
    op.op.give(if op.defs == 0 { lane } else { lane.zext(64) })
}

fn insert(op: VectorOp<'_, '_>, width: u32, bits: u32) -> Option<()> {
    let ([into, lane], index) = op.with_immediate()?;
    op.give(op.value(into, width).insert(index * bits % width, op.value(lane, bits)))
}

/// Loads or stores the lanes whose masks are negative.
fn masked(op: VectorOp<'_, '_>, bits: u32) -> Option<()> {
    let address = op.memory()?;
    let lanes = |mask| {
        let masks = op.value(mask, op.width).lanes(bits).into_iter();
        masks.zip(0..).map(|(mask, at): (_, u32)| (at, mask.sign(), address + at * bits / 8))
    };
    match op.sources[..] {
        [mask, Source::Memory { .. }] => {
            op.give(op.join(lanes(mask).map(|(_, is_on, at)| op.load_if(is_on, at, bits))))
        }
        [Source::Memory { .. }, mask, from] => {
            let from = op.value(from, op.width);
            lanes(mask).for_each(|(lane, is_on, at)| op.store_if(is_on, at, from.lane(bits, lane)));
            Some(())
        }
        _ => None,
    }
}
