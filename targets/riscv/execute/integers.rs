//! Integer arithmetic: I, M, Zba, Zbb, Zbc, Zbkb, Zbs and Zicond.

use super::{give, word};
use crate::execute::{Inst, Value};

pub(super) fn lower(inst: Inst<'_>, name: &str) -> Option<()> {
    if name == "G_INTRINSIC" {
        let name = inst
            .intrinsic(1)?
            .as_str()
            .strip_prefix("llvm.riscv.")?
            .replace('.', "")
            .to_uppercase();
        return give(
            inst,
            compute(inst, &name, 2).filter(|_| inst.bits(0) == inst.pointer_bits())?,
        );
    }
    // GlobalISel has opcodes of its own for the instructions on 32 bits.
    let name = name.strip_prefix("G_").filter(|it| it.ends_with('W')).unwrap_or(name);
    give(inst, compute(inst, name, 1)?)
}

/// The result of the instruction `name`, whose sources are the operands from `first` on.
pub(super) fn compute<'a>(inst: Inst<'a>, name: &str, first: usize) -> Option<Value<'a>> {
    // LLVM 13 spells `ADD_UW` and its like without the underscore.
    let name = name.trim_end_matches("_RV32").trim_end_matches("_RV64").replace('_', "");
    let result = match inst.operand_count().checked_sub(first)? {
        1 if name == "LUI" => upper_immediate(inst, first),
        1 => unary(&name, word(inst, first))?,
        2 => binary(&name, word(inst, first), word(inst, first + 1))?,
        _ => return None,
    };
    Some(result.sext(inst.pointer_bits()))
}

/// Symbols may lie anywhere, so their upper parts may have more than 20 bits.
pub(super) fn upper_immediate(inst: Inst<'_>, operand: usize) -> Value<'_> {
    let shifted = word(inst, operand) << 12;
    if inst.immediate(operand).is_some() { shifted.low(32) } else { shifted }
}

fn unary<'a>(name: &str, a: Value<'a>) -> Option<Value<'a>> {
    let half = a.bits() / 2;
    let gather =
        |from: &dyn Fn(u32) -> u32| (0..a.bits()).map(|at| a.bit(from(at))).reduce(Value::concat);
    Some(match name {
        "CLZW" | "CTZW" | "CPOPW" => unary(name.strip_suffix('W')?, a.low(32))?,
        "CLZ" => a.leading_zeros(),
        "CTZ" => a.trailing_zeros(),
        "CPOP" => a.count_ones(),
        "SEXTB" => a.low(8),
        "SEXTH" => a.low(16),
        "ZEXTH" => a.low(16).zext(a.bits()),
        "ORCB" => a.map(8, |byte| byte.ne(0).sext(8)),
        "REV8" => a.reverse_lanes(8),
        "BREV8" => a.reverse_bits().reverse_lanes(8),
        "ZIP" => gather(&|at| at / 2 + at % 2 * half)?,
        "UNZIP" => gather(&|at| at % half * 2 + at / half)?,
        _ => return None,
    })
}

fn binary<'a>(name: &str, a: Value<'a>, b: Value<'a>) -> Option<Value<'a>> {
    let bits = a.bits();
    let amount = b.low(bits.ilog2());
    let bit = || a.constant(1) << amount;
    Some(match name {
        "ADD" | "ADDI" => a + b,
        "SUB" => a - b,
        "AND" | "ANDI" => a & b,
        "OR" | "ORI" => a | b,
        "XOR" | "XORI" => a ^ b,
        "SLL" | "SLLI" => a << amount,
        "SRL" | "SRLI" => a >> amount,
        "SRA" | "SRAI" => a.ashr(amount),
        "SLT" | "SLTI" => a.slt(b).zext(bits),
        "SLTU" | "SLTIU" => a.ult(b).zext(bits),

        "MUL" => a * b,
        "MULH" => a.mul_high(b, true),
        "MULHU" => a.mul_high(b, false),
        "MULHSU" => a.mul_high(b, false) - a.sign().select(b, 0),
        "DIV" | "DIVU" => b.eq(0).select(a.constant(-1), a.div_rem(b, name == "DIV").0),
        "REM" | "REMU" => b.eq(0).select(a, a.div_rem(b, name == "REM").1),

        "SH1ADD" => (a << 1) + b,
        "SH2ADD" => (a << 2) + b,
        "SH3ADD" => (a << 3) + b,
        "ANDN" => a & !b,
        "ORN" => a | !b,
        "XNOR" => !(a ^ b),
        "MIN" | "MINU" => a.min(b, name == "MIN"),
        "MAX" | "MAXU" => a.max(b, name == "MAX"),
        "ROL" => a.rotate_left(b),
        "ROR" | "RORI" => a.rotate_right(b),
        "BSET" | "BSETI" => a | bit(),
        "BCLR" | "BCLRI" => a & !bit(),
        "BINV" | "BINVI" => a ^ bit(),
        "BEXT" | "BEXTI" => (a >> amount).low(1).zext(bits),
        "PACK" => a.low(bits / 2).concat(b.low(bits / 2)),
        "PACKH" => a.low(8).concat(b.low(8)).zext(bits),
        "CLMUL" => a.carryless_mul(b).low(bits),
        "CLMULH" => a.carryless_mul(b).high(bits),
        "CLMULR" => a.carryless_mul(b).extract(bits - 1, bits),
        "CZEROEQZ" | "VTMASKC" => b.ne(0).select(a, 0),
        "CZERONEZ" | "VTMASKCN" => b.eq(0).select(a, 0),

        "ADDUW" | "SLLIUW" | "SH1ADDUW" | "SH2ADDUW" | "SH3ADDUW" => {
            binary(name.strip_suffix("UW")?, a.low(32).zext(bits), b)?
        }
        _ => binary(name.strip_suffix('W').filter(|_| bits == 64)?, a.low(32), b.low(32))?,
    })
}
