//! The routines of `-moutline-atomics`, such as `__aarch64_ldadd4_acq_rel`. Each does as the LSE
//! instruction that it is named after, and takes the address last.

use super::atomics::{compare_and_swap, read_modify_write};
use super::registers::general;
use crate::execute::Inst;

pub(super) fn lower(inst: Inst<'_>) -> Option<()> {
    let (name, _ordering) = inst.name().strip_prefix("__aarch64_")?.split_once('_')?;
    let (operation, bytes) = name.split_at(name.find(|it: char| it.is_ascii_digit())?);
    let bits =
        8 * u32::from(bytes.parse::<u8>().ok().filter(|it| it.is_power_of_two() && *it <= 16)?);
    let words = bits.div_ceil(64);
    let value = |first| inst.join((first..first + words).map(|it| inst.get(general(it)))).low(bits);
    let old = match operation {
        "cas" => compare_and_swap(inst, inst.get(general(2 * words)), value(0), value(words)),
        _ => {
            read_modify_write(inst, &operation.to_uppercase(), inst.get(general(words)), value(0))?
        }
    };
    old.zext(64 * words)
        .lanes(64)
        .into_iter()
        .zip(0..)
        .for_each(|(word, at)| inst.set(general(at), word));
    Some(())
}
