//! Exchanges and locks. Any other `LOCK_` opcode means what its plain form does.

use super::flags::{Flags, ZF};
use super::op::{Op, Source};
use super::registers::Gpr;
use crate::execute::{Atomicity, Fault};

pub(super) fn atomicity(name: &str) -> Atomicity {
    let is_locked = ["LOCK_", "LXADD", "LCMPXCHG", "XCHG"].iter().any(|it| name.starts_with(it));
    if is_locked { Atomicity::FULL } else { Atomicity::TSO }
}

pub(super) fn lower(op: &Op<'_>) -> Option<()> {
    match op.name() {
        "LCMPXCHG8B" | "CMPXCHG8B" => return compare_and_exchange_pair(op, 32),
        "LCMPXCHG16B" | "CMPXCHG16B" | "LCMPXCHG16B_NO_RBX" => {
            return compare_and_exchange_pair(op, 64);
        }
        _ => {}
    }
    let (mnemonic, bits) = op.sized()?;
    let clear = op.constant(0, 1);
    match mnemonic {
        "XCHG" | "XADD" | "LXADD" => {
            let [mut new, old] =
                op.values(bits).filter(|_| op.memory().is_some() || mnemonic == "XCHG")?;
            if mnemonic != "XCHG" {
                let flags;
                (new, flags) = Flags::add(old, new, clear);
                flags.write(**op);
            }
            match op.memory() {
                Some(address) => op.store(address, new),
                None => op.write(1, new),
            }
            op.give(old)
        }
        "CMPXCHG" | "LCMPXCHG" => {
            let (address, [old, new], expected) =
                (op.memory()?, op.values(bits)?, op.get(Gpr::A.low(bits)));
            Flags::sub(expected, old, clear).1.write(**op);
            op.store(address, expected.eq(old).select(new, old));
            // A success does not write `$eax`, so it keeps the upper half of `$rax`.
            let whole = Gpr::A.low(if bits == 32 { op.pointer_bits() } else { bits });
            op.set(whole, expected.eq(old).select(op.get(whole), old.zext(whole.bits())));
            Some(())
        }
        _ => None,
    }
}

fn compare_and_exchange_pair(op: &Op<'_>, half: u32) -> Option<()> {
    let [a, b, c, d] = [Gpr::A, Gpr::B, Gpr::C, Gpr::D].map(|it| it.low(half));
    let (address, low) = match op.sources[..] {
        [Source::Memory { address, .. }] => (address, op.get(b)),
        [Source::Memory { address, .. }, low] => (address, op.value(low, half)),
        _ => return None,
    };
    if half == 64 {
        op.trap_if(address.low(4).ne(0), Fault::Misaligned);
    }
    let old = op.load(address, 2 * half);
    let is_equal = old.eq(op.get(a).concat(op.get(d)));
    op.store(address, is_equal.select(low.concat(op.get(c)), old));
    op.set(a, old.low(half));
    op.set(d, old.high(half));
    op.set(ZF, is_equal);
    Some(())
}
