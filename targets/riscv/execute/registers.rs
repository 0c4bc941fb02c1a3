//! The integer and the float registers.

use crate::execute::{Field, Inst, Value};

const INTEGERS: u32 = Field::FLAG_WORDS;
const FLOATS: u32 = INTEGERS + 32;
pub(super) const WORDS: u32 = FLOATS + 32;

pub(super) fn named(name: &str, xlen: u32) -> Option<Field> {
    let (register, view) = name.split_once('_').unwrap_or((name, ""));
    let (file, number) = register.split_at_checked(1)?;
    let number = number.parse().ok().filter(|&it: &u32| it < 32)?;
    let float = |bits| Field::register(FLOATS + number, 64).part(0, bits);
    Some(match (file, view) {
        ("x", "") if number == 0 => Field::zero(xlen),
        ("x", "") => Field::register(INTEGERS + number, xlen),
        ("f", "h") => float(16),
        ("f", "f") => float(32),
        ("f", "d") => float(64),
        _ => return None,
    })
}

/// Writes the first def, a float register, with the ones above `value` that box it in a NaN.
pub(super) fn give_float<'a>(inst: Inst<'a>, value: Value<'a>) -> Option<()> {
    match inst.physical(0).filter(|_| value.bits() < 64) {
        Some(name) => {
            let whole = named(&format!("{}_d", name.split_once('_')?.0), 0)?;
            inst.set(whole, value.concat(inst.constant(-1, 64 - value.bits())));
        }
        None => inst.write(0, value),
    }
    Some(())
}
