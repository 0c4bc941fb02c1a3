//! Integer arithmetic, logic and comparison.

use super::flags::{CF, Flags, OF};
use super::op::Op;
use super::registers::Gpr;
use crate::execute::{Fault, Field, Value};

pub(super) fn lower(op: &Op<'_>) -> Option<()> {
    if let "MULX32H" | "MULX64H" = op.head {
        let [factor] = op.values(op.bits(0))?;
        return op.give(op.get(Gpr::D.low(factor.bits())).mul_high(factor, false));
    }
    let (mnemonic, bits) = op.sized()?;
    let clear = op.constant(0, 1);
    let (result, flags) = match mnemonic {
        // The operands of `ADD32rr_DB` have no bit in common, and it becomes an `OR`.
        "ADD" if op.name().ends_with("_DB") => logic(op.values(bits)?, |a, b| a | b),
        "ADD" => op.values(bits).map(|[a, b]| (op.add(a, b), Flags::add(a, b, clear).1))?,
        "SUB" | "CMP" => {
            op.cancelling_values(bits).map(|[a, b]| (op.sub(a, b), Flags::sub(a, b, clear).1))?
        }
        "ADC" => op.values(bits).map(|[a, b]| Flags::add(a, b, op.get(CF)))?,
        "SBB" => op.cancelling_values(bits).map(|[a, b]| Flags::sub(a, b, op.get(CF)))?,
        "SETB_C" => Flags::sub(op.constant(0, bits), op.constant(0, bits), op.get(CF)),
        "INC" => op
            .values(bits)
            .map(|[a]| (a + 1, Flags { carry: None, ..Flags::add(a, a.constant(1), clear).1 }))?,
        "DEC" => op
            .values(bits)
            .map(|[a]| (a - 1, Flags { carry: None, ..Flags::sub(a, a.constant(1), clear).1 }))?,
        "NEG" => op.values(bits).map(|[a]| Flags::sub(a.constant(0), a, clear))?,
        "NOT" => op.values(bits).map(|[a]| (!a, Flags::default()))?,
        "AND" | "TEST" => logic(op.values(bits)?, |a, b| a & b),
        "OR" => logic(op.values(bits)?, |a, b| a | b),
        "XOR" => logic(op.cancelling_values(bits)?, |a, b| a ^ b),
        "ADCX" => return add_through(op, bits, CF),
        "ADOX" => return add_through(op, bits, OF),
        "IMUL" if op.defs == 1 => {
            let [a, b] = op.values(bits)?;
            let overflows = a.mul_overflows(b, true);
            (a * b, Flags::undefined(**op).carry(overflows).overflow(overflows))
        }
        "MUL" | "IMUL" => return multiply_wide(op, bits, mnemonic == "IMUL"),
        "DIV" | "IDIV" => return divide(op, bits, mnemonic == "IDIV"),
        "MULX" if op.defs == 2 => {
            let ([a], b) = (op.values(bits)?, op.get(Gpr::D.low(bits)));
            // Where both defs are one register, it gets the high half.
            op.write(1, a * b);
            (a.mul_high(b, false), Flags::default())
        }
        _ => return None,
    };
    flags.write(**op);
    if matches!(mnemonic, "CMP" | "TEST") { Some(()) } else { op.give(result) }
}

fn logic<'a>(
    [a, b]: [Value<'a>; 2],
    operation: fn(Value<'a>, Value<'a>) -> Value<'a>,
) -> (Value<'a>, Flags<'a>) {
    let result = operation(a, b);
    (result, Flags::of(result))
}

/// Adds with a carry that comes from `flag` and goes to it.
fn add_through(op: &Op<'_>, bits: u32, flag: Field) -> Option<()> {
    let [a, b] = op.values(bits)?;
    let (sum, carry) = a.add_with_carry(b, op.get(flag));
    op.set(flag, carry);
    op.give(sum)
}

/// The low and the high half of a product or a dividend.
fn halves(bits: u32) -> [Field; 2] {
    [Gpr::A.low(bits), if bits == 8 { Gpr::A.high_byte() } else { Gpr::D.low(bits) }]
}

fn multiply_wide(op: &Op<'_>, bits: u32, is_signed: bool) -> Option<()> {
    let ([a], [low, high]) = (op.values(bits)?, halves(bits));
    let b = op.get(low);
    op.set(low, a * b);
    op.set(high, a.mul_high(b, is_signed));
    let overflows = a.mul_overflows(b, is_signed);
    Flags::undefined(**op).carry(overflows).overflow(overflows).write(**op);
    Some(())
}

fn divide(op: &Op<'_>, bits: u32, is_signed: bool) -> Option<()> {
    let ([divisor], [low, high]) = (op.values(bits)?, halves(bits));
    let dividend = op.get(low).concat(op.get(high));
    let (quotient, remainder) = dividend.div_rem(divisor.extend(2 * bits, is_signed), is_signed);
    op.trap_if(
        divisor.eq(0) | quotient.low(bits).extend(2 * bits, is_signed).ne(quotient),
        Fault::Division,
    );
    op.set(low, quotient);
    op.set(high, remainder);
    Flags::undefined(**op).write(**op);
    Some(())
}
