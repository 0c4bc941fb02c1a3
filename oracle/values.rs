//! The boundary and random values that an instance runs on.

use fastrand::Rng;

use crate::instance::{Instance, Role};
use crate::registers::record;
use crate::targets::Target;

/// The registers and the memory ahead of a run or after it, laid out as [`record`] says.
pub type State = Vec<u8>;

/// How all values of one run are cut up.
#[derive(Clone, Copy)]
enum Lane {
    Integer(u32),
    Float(u32),
}

pub fn states(target: &Target, instance: &Instance) -> Vec<State> {
    let mut rng = instance.rng().fork();
    let lanes = lanes(instance);
    let runs = (if instance.is_float { 128 } else { 48 } / instance.wanted).max(10);
    (0..runs)
        .map(|run| {
            state(target, instance, lanes[(run + instance.seed as usize) % lanes.len()], &mut rng)
        })
        .collect()
}

/// What the opcode's name and its operands hint at, so that few runs go to values of another format.
fn lanes(instance: &Instance) -> Vec<Lane> {
    const HINTS: [(u32, &[&str]); 3] = [
        (16, &["PH", "SH", "f16", "i16", "s16"]),
        (32, &["PS", "SS", "f32", "i32", "s32"]),
        (64, &["PD", "SD", "f64", "i64", "s64"]),
    ];
    let integers = [8, 16, 32, 64].map(Lane::Integer);
    if !instance.is_float {
        return integers.into();
    }
    let operands = Vec::from_iter(
        instance
            .inputs
            .iter()
            .zip(&instance.input_bits)
            .filter(|it| it.0.0.is_vector())
            .map(|it| *it.1),
    );
    let named =
        HINTS.iter().filter(|(_, hints)| hints.iter().any(|it| instance.instruction.contains(it)));
    let mut widths = Vec::from_iter(named.map(|it| it.0));
    if widths.is_empty() {
        widths.extend(HINTS.iter().map(|it| it.0).filter(|it| operands.contains(it)));
    }
    let floats = widths.iter().cycle().take(6).map(|&it| Lane::Float(it));
    floats.chain([Lane::Float(32), Lane::Float(64), Lane::Integer(32), Lane::Integer(64)]).collect()
}

fn state(target: &Target, instance: &Instance, lane: Lane, rng: &mut Rng) -> State {
    let mut state = vec![0; record::SIZE];

    let bits = target.flags.iter().flat_map(|it| it.bits);
    let flags = bits.fold(0, |all, bit| all | u32::from(rng.bool()) << bit);
    state[record::FLAGS..][..4].copy_from_slice(&flags.to_le_bytes());

    // Compares need operands that are equal, or nearly.
    let mut shared = [0; 32];
    fill(&mut shared, lane, rng);
    let odds = rng.choice([0, 0, 0, 2, 4]).unwrap_or_default();
    let value = |bytes: &mut [u8], lane, rng: &mut Rng| match rng.u8(..4) < odds {
        true => bytes.copy_from_slice(&shared[..bytes.len()]),
        false => fill(bytes, lane, rng),
    };
    for ((home, role), &bits) in instance.inputs.iter().zip(&instance.input_bits) {
        let bytes = &mut state[home.offset..][..home.bytes];
        let skew = if target.traps_misaligned {
            rng.choice([0, 0, 0, 0, 0, 0, 8, 16]).unwrap_or_default()
        } else {
            0
        };
        match role {
            Role::Base => bytes.copy_from_slice(&(record::BASE + skew).to_le_bytes()[..home.bytes]),
            Role::Index => bytes[0] = rng.choice([0, 0, 1, 2, 4]).unwrap_or_default(),
            &Role::Amount(bits) => {
                for lane in bytes.chunks_mut(bits.div_ceil(8) as usize) {
                    lane[0] = rng.u8(..=bits as u8);
                }
            }
            Role::Bits(ones, any) => {
                let value = (ones | integer(rng, 64) & any).to_le_bytes();
                bytes.iter_mut().zip(value).for_each(|(byte, new)| *byte = new);
            }
            Role::Data if home.is_vector() => {
                value(bytes, lane, rng);
                if instance.has_one_nan {
                    make_nans_default(bytes, bits);
                }
                if target.boxes_floats && (1..64).contains(&bits) {
                    bytes[bits as usize / 8..].fill(0xff);
                }
            }
            Role::Data => {
                // Half of the values are at the boundaries of the operand's own width.
                let own = if matches!(bits, 8 | 16 | 32) { bits } else { home.bytes as u32 * 8 };
                let lane = if rng.bool() { Lane::Integer(own) } else { lane };
                value(bytes, lane, rng);
                if let (Lane::Integer(narrow), 0) = (lane, rng.u8(..2)) {
                    let used = home.bytes.min(narrow as usize / 8);
                    let sign = if bytes[used - 1] >= 0x80 && rng.bool() { 0xff } else { 0 };
                    bytes[used..].fill(sign);
                }
            }
        }
    }
    if instance.has_memory {
        state[record::SCRATCH..].chunks_mut(32).for_each(|it| value(it, lane, rng));
        if let (true, Some(&bits)) = (instance.has_one_nan, instance.input_bits.last()) {
            make_nans_default(&mut state[record::SCRATCH..], bits);
        }
    }
    state
}

fn make_nans_default(bytes: &mut [u8], bits: u32) {
    let (fraction_bits, magnitude) = (fraction_bits(bits), u64::MAX >> (65 - bits));
    let infinity = magnitude >> fraction_bits << fraction_bits;
    for lane in bytes.chunks_mut(bits as usize / 8) {
        if lane.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte)) & magnitude > infinity {
            lane.copy_from_slice(
                &(infinity | 1 << (fraction_bits - 1)).to_le_bytes()[..lane.len()],
            );
        }
    }
}

fn fill(bytes: &mut [u8], lane: Lane, rng: &mut Rng) {
    let (Lane::Integer(bits) | Lane::Float(bits)) = lane;
    for chunk in bytes.chunks_mut(bits as usize / 8) {
        let value =
            if matches!(lane, Lane::Float(_)) { float(rng, bits) } else { integer(rng, bits) };
        chunk.copy_from_slice(&value.to_le_bytes()[..chunk.len()]);
    }
}

pub fn integer(rng: &mut Rng, bits: u32) -> u64 {
    let (draw, sign) = (rng.u64(..), 1u64 << (bits - 1));
    let (near, power) = ((draw >> 8) % 3, 1u64 << ((draw >> 16) % u64::from(bits)));
    let value = match draw % 12 {
        0 => 0,
        1 => u64::MAX,
        2 => sign,
        3 => sign - 1,
        4 => near + 1,
        5 => (power + near).wrapping_sub(1),
        6 => (draw >> 8) % u64::from(bits + 2),
        7 => ((draw >> 8) % u64::from(bits + 2)).wrapping_neg(),
        _ => rng.u64(..),
    };
    value & u64::MAX >> (64 - bits)
}

fn fraction_bits(bits: u32) -> u32 {
    match bits {
        16 => 10,
        32 => 23,
        _ => 52,
    }
}

fn float(rng: &mut Rng, bits: u32) -> u64 {
    let fraction_bits = fraction_bits(bits);
    let (top, ones) = ((1u64 << (bits - 1 - fraction_bits)) - 1, (1u64 << fraction_bits) - 1);
    let (bias, random) = (top / 2, rng.u64(..) & ones);
    let (exponent, fraction) = match rng.u8(..16) {
        0 | 1 => (0, 0),
        2 => (top, 0),
        // A NaN, quiet or signalling.
        3 | 4 => (top, random | 1),
        5 => (0, integer(rng, fraction_bits)),
        6 => (rng.choice([1, top - 1]).unwrap_or(1), integer(rng, fraction_bits)),
        // Integers and halves, where rounding has ties.
        7..=9 => (bias - 1 + rng.u64(..4), random & !(ones >> 3)),
        // The edges of the integer types.
        10 | 11 => {
            let exponent = bias + rng.choice([15, 16, 31, 32, 63, 64]).unwrap_or(0) - rng.u64(..2);
            (exponent.min(top - 1), rng.choice([0, ones, random]).unwrap_or(0))
        }
        12 => (rng.u64(..top), random),
        _ => (bias - 8 + rng.u64(..20), random),
    };
    u64::from(rng.bool()) << (bits - 1) | exponent << fraction_bits | fraction
}
