//! A, Zabha and Zacas, and the pseudos that become loops of `LR` and `SC`. With one thread, no `SC` fails.

use super::memory::size;
use super::{give, word};
use crate::execute::{Atomicity, Fence, Inst, Value};

pub(super) fn lower(inst: Inst<'_>, name: &str) -> Option<()> {
    match name.strip_prefix("Pseudo") {
        _ if name == "FENCE_TSO" => {
            inst.fence(Fence::TSO);
            Some(())
        }
        _ if name == "FENCE" => {
            let kinds = |operand| inst.immediate(operand).map(|it| [it & 2 != 0, it & 1 != 0]);
            inst.fence(Fence::between(kinds(0)?, kinds(1)?));
            Some(())
        }
        _ if name.starts_with("G_INTRINSIC") => give(inst, intrinsic(inst)?),
        Some(name) => give(inst, pseudo(inst, name)?),
        None => give(inst, real(inst, name)?),
    }
}

pub(super) fn atomicity(inst: Inst<'_>) -> Atomicity {
    let name = inst.name();
    let is_update = name.starts_with("AMO") || name.starts_with("SC_");
    match inst.convention().has_total_store_order {
        _ if name.starts_with("Pseudo") => Atomicity::FULL,
        true if is_update => Atomicity::FULL,
        true => Atomicity::TSO,
        false => Atomicity::new(name.contains("_AQ"), name.ends_with("RL"), is_update),
    }
}

fn real<'a>(inst: Inst<'a>, name: &str) -> Option<Value<'a>> {
    let mut parts = name.split('_');
    let (operation, bits) = (parts.next()?, size(parts.next().filter(|it| it.len() == 1)?)?);
    let last =
        inst.operand_count().checked_sub(1).filter(|&it| it > 0 && bits <= inst.pointer_bits())?;
    // LLVM 22 orders the operands as the assembly does.
    let (address, source) =
        if inst.machine().llvm().major() < 22 { (last - 1, last) } else { (last, last - 1) };
    let (address, source) = (|| word(inst, address), || word(inst, source).low(bits));
    match operation {
        "LR" => Some(inst.load(word(inst, 1), bits)),
        "SC" => {
            inst.store(address(), source());
            Some(inst.constant(0, bits))
        }
        "AMOCAS" => {
            let old = inst.load(address(), bits);
            inst.store_if(old.eq(word(inst, 1).low(bits)), address(), source());
            Some(old)
        }
        _ => {
            let (operation, old) = (operation.strip_prefix("AMO")?, inst.load(address(), bits));
            inst.store(address(), combine(operation, old, source())?);
            Some(old)
        }
    }
}

fn pseudo<'a>(inst: Inst<'a>, name: &str) -> Option<Value<'a>> {
    let (name, is_masked) = name.strip_prefix("Masked").map_or((name, false), |it| (it, true));
    let (name, bits) = name
        .strip_suffix("32")
        .map(|it| (it, 32))
        .or(name.strip_suffix("64").map(|it| (it, 64)))?;
    let operation = name
        .strip_prefix("AtomicLoad")
        .or(name.strip_prefix("Atomic"))
        .or(Some(name).filter(|&it| it == "CmpXchg"))?;
    let first = (0..).find(|&it| inst.register(it).is_none_or(|it| !it.is_def()))?;
    update(inst, &operation.to_uppercase(), first, bits, is_masked)
}

/// What `atomic-expand` puts in the IR, and becomes a masked pseudo.
fn intrinsic(inst: Inst<'_>) -> Option<Value<'_>> {
    let name = inst.intrinsic(1)?.as_str().strip_prefix("llvm.riscv.masked.")?;
    let operation = name.trim_start_matches("atomicrmw.").split('.').next()?;
    update(inst, &operation.to_uppercase(), 2, 32, true)
}

/// Gives the old value at the address in the operand `first`. An update of a byte or a half works on
/// the aligned word, and has a mask of the bits that it means.
fn update<'a>(
    inst: Inst<'a>,
    operation: &str,
    first: usize,
    bits: u32,
    is_masked: bool,
) -> Option<Value<'a>> {
    let source = |index: usize| word(inst, first + index);
    let mask = |index| if is_masked { source(index) } else { source(0).constant(-1) };
    let old = inst.load(source(0), bits).sext(inst.pointer_bits());
    let merge = |new: Value<'a>, mask: Value<'a>| (old & !mask | new & mask).low(bits);
    match operation {
        "CMPXCHG" => {
            inst.store_if((old & mask(3)).eq(source(1)), source(0), merge(source(2), mask(3)))
        }
        "MAX" | "MIN" | "UMAX" | "UMIN" => {
            // The field keeps its place, and a shift there and back extends its sign.
            let is_extended = is_masked && !operation.starts_with('U');
            let shift =
                if is_extended { source(3).low(old.bits().ilog2()) } else { old.constant(0) };
            let field = ((old & mask(2)) << shift).ashr(shift);
            let stays = combine(operation, field, source(1))?.eq(field);
            inst.store(source(0), merge(stays.select(old, source(1)), mask(2)));
        }
        _ => inst.store(source(0), merge(combine(operation, old, source(1))?, mask(2))),
    }
    Some(old)
}

fn combine<'a>(operation: &str, old: Value<'a>, source: Value<'a>) -> Option<Value<'a>> {
    Some(match operation {
        "SWAP" | "XCHG" => source,
        "ADD" => old + source,
        "SUB" => old - source,
        "AND" => old & source,
        "NAND" => !(old & source),
        "OR" => old | source,
        "XOR" => old ^ source,
        "MIN" | "MINU" | "UMIN" => old.min(source, operation == "MIN"),
        "MAX" | "MAXU" | "UMAX" => old.max(source, operation == "MAX"),
        _ => return None,
    })
}
