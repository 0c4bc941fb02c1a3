//! Moves of integers: plain, extending and conditional ones, `LEA`, and those of strings.

use super::op::{Op, Source};
use super::registers::Gpr;
use super::{address, flags};

pub(super) fn lower(op: &Op<'_>) -> Option<()> {
    let result = match op.name() {
        "MOV32r0" => op.constant(0, 32),
        "MOV32r1" => op.constant(1, 32),
        "MOV32r_1" => op.constant(-1, 32),
        "MOV32ri64" => op.input(1, 32).zext(64),
        "MOV32ImmSExti8" | "MOV64ImmSExti8" => op.input(1, 8).sext(64),
        "MOVPC32r" => op.constant(0, 32),
        "LEA16r" | "LEA32r" | "LEA64r" | "LEA64_32r" => address::effective(**op, 1, op.bits(0))?,
        "SETCCr" | "SETCCm" => flags::condition(**op, op.number(*op.sources.last()?)?)?.zext(8),
        "LOAD_STACK_GUARD" => op.load(op.global("__stack_chk_guard"), op.pointer_bits()),
        "CBW" => return widen(op, 16),
        "CWDE" => return widen(op, 32),
        "CDQE" => return widen(op, 64),
        "CWD" => return spread_sign(op, 16),
        "CDQ" => return spread_sign(op, 32),
        "CQO" => return spread_sign(op, 64),
        name if name.starts_with("CMOV_") => return select(op, op.bits(0)),
        name if name.starts_with("REP_") => return repeat(op, name.strip_prefix("REP_")?),
        _ => return sized(op),
    };
    op.give(result)
}

fn sized(op: &Op<'_>) -> Option<()> {
    let (mnemonic, bits) = op.sized()?;
    let source = |bits| match op.sources[..] {
        [source] if op.defs == 1 => Some(op.value(source, bits)),
        [Source::Memory { .. }, source] => Some(op.value(source, bits)),
        _ => None,
    };
    op.give(match mnemonic {
        "MOV" | "MOVNTI_" => source(bits)?,
        "MOVBE" if op.memory().is_some() => source(bits)?.reverse_lanes(8),
        "MOVSX" | "MOVZX" => source(op.form.get(2..)?.parse().ok().filter(|&it| it < bits)?)?
            .extend(bits, mnemonic == "MOVSX"),
        "CMOV" => return select(op, bits),
        _ => return None,
    })
}

fn select(op: &Op<'_>, bits: u32) -> Option<()> {
    let [no, yes, code] = op.sources()?;
    op.give(
        flags::condition(**op, op.number(code)?)?.select(op.value(yes, bits), op.value(no, bits)),
    )
}

fn widen(op: &Op<'_>, bits: u32) -> Option<()> {
    op.set(Gpr::A.low(bits), op.get(Gpr::A.low(bits / 2)).sext(bits));
    Some(())
}

fn spread_sign(op: &Op<'_>, bits: u32) -> Option<()> {
    op.set(Gpr::D.low(bits), op.get(Gpr::A.low(bits)).sign().sext(bits));
    // It lists the accumulator as a def, but does not change it.
    op.spare_other_defs();
    Some(())
}

/// `REP_MOVSB_64` and its kin, which stand for `memcpy` and `memset`. The ABI keeps DF clear.
fn repeat(op: &Op<'_>, name: &str) -> Option<()> {
    let (mnemonic, size) = name.split_once('_')?.0.split_at_checked(4)?;
    let bytes = 1u32 << ["B", "W", "D", "Q"].iter().position(|&it| it == size)?;
    let [count, to, from] = [Gpr::C, Gpr::Di, Gpr::Si].map(|it| it.low(op.pointer_bits()));
    let size = op.get(count) * bytes;
    match mnemonic {
        "MOVS" => {
            op.copy_memory(op.get(to), op.get(from), size);
            // A copy that overtakes its source has no known effect.
            let distance = op.get(to) - op.get(from);
            let overtakes = distance.ne(0) & distance.ult(size);
            op.fill_memory(op.get(to), op.undefined(8), overtakes.select(size, 0));
            op.set(from, op.get(from) + size);
        }
        "STOS" => {
            let element = op.get(Gpr::A.low(bytes * 8));
            // LLVM only repeats one byte. Any other element has no known effect.
            let byte = element.low(8).undefined_if(element.ne(element.low(8).splat(bytes)));
            op.fill_memory(op.get(to), byte, size);
        }
        _ => return None,
    }
    op.set(to, op.get(to) + size);
    op.set(count, size.constant(0));
    Some(())
}
