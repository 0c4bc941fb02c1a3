//! Where each register is in the register file.

use super::flags::NZCV;
use super::letter_bits;
use crate::execute::{Field, Fields};

/// The first word of `$x0` to `$lr` and `$sp`, and that of the 32 vector registers.
const GENERAL: u32 = Field::FLAG_WORDS;
const VECTORS: u32 = GENERAL + 32;
pub(super) const WORDS: u32 = VECTORS + 32 * 2;

/// A tuple is named after its members, as in `$q0_q1`.
pub(super) fn named(name: &str) -> Option<Fields> {
    match name {
        // A copy to or from `$nzcv` is an `MRS` or `MSR`, which has the flags in bits 28 to 31.
        "nzcv" => Some([Field::zero(28)].into_iter().chain(NZCV).collect()),
        _ => name.split('_').map(single).collect(),
    }
}

pub(super) const fn general(number: u32) -> Field {
    Field::register(GENERAL + number, 64)
}

fn single(name: &str) -> Option<Field> {
    let (letter, number) = match name {
        "wzr" => return Some(Field::zero(32)),
        "xzr" => return Some(Field::zero(64)),
        "fp" => ("x", 29),
        "lr" => ("x", 30),
        "sp" => ("x", 31),
        "wsp" => ("w", 31),
        _ => {
            let (letter, number) = name.split_at_checked(1)?;
            (letter, number.parse().ok().filter(|&it| it < 32)?)
        }
    };
    let vector = Field::register(VECTORS + number * 2, 128);
    Some(match letter {
        "x" => general(number),
        "w" => general(number).part(0, 32).clearing(),
        "q" => vector,
        "b" | "h" | "s" | "d" => vector.part(0, letter_bits(letter)?).clearing(),
        _ => return None,
    })
}
