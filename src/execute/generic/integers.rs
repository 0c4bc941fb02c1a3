//! Arithmetic on integers and pointers, one lane at a time.
//!
//! A lane is wholly poison or not at all. So where an operation only moves bits, its result is
//! `infected_by` its source.

use smallvec::smallvec;

use super::lanewise::Lane;
use super::unspecified::{freeze, open_if, promised};
use crate::execute::{Fault, Inst, Value};
use crate::model::InstructionFlag::{
    Disjoint, Exact, NoSignedWrap, NoUnsignedSignedWrap, NoUnsignedWrap, NonNegative, SameSign,
};
use crate::model::{IntPredicate, OperandKind};

/// The results of `opcode`, of which the first has `bits`. A condition has one bit.
pub(in crate::execute) fn compute<'a>(
    inst: Inst<'a>,
    opcode: &str,
    sources: &[Value<'a>],
    bits: u32,
) -> Option<Lane<'a>> {
    let result = match *sources {
        [a] => unary(inst, opcode, a, bits),
        [a, b] => binary(inst, opcode, a, b, bits),
        [a, b, c] => ternary(inst, opcode, a, b, c),
        _ => None,
    };
    result.map(|it| smallvec![it]).or_else(|| with_two_results(inst, opcode, sources))
}

/// Splits `SDIV` into whether it is signed, and `DIV`.
fn signedness(opcode: &str) -> Option<(bool, &str)> {
    match opcode.split_at_checked(1)? {
        ("S", rest) => Some((true, rest)),
        ("U", rest) => Some((false, rest)),
        _ => None,
    }
}

fn unary<'a>(inst: Inst<'a>, opcode: &str, a: Value<'a>, bits: u32) -> Option<Value<'a>> {
    let immediate = || u32::try_from(inst.immediate(2)?).ok();
    let asserted = |condition| {
        inst.assume(freeze(condition, true));
        a
    };
    Some(match opcode {
        "ANYEXT" => a.anyext(bits).infected_by(a),
        "SEXT" => a.sext(bits),
        "ZEXT" => promised(inst, NonNegative, a.zext(bits).infected_by(a), || a.sign()),
        "TRUNC" => unless_wrapped(inst, a.low(bits), |is_signed| {
            a.low(bits).extend(a.bits(), is_signed).ne(a)
        }),
        "PTRTOINT" | "INTTOPTR" if bits > a.bits() => a.zext(bits).infected_by(a),
        "PTRTOINT" | "INTTOPTR" => a.low(bits),
        "SEXT_INREG" => a.low(immediate()?).sext(bits),
        "TRUNC_SSAT_S" => a.saturate(bits, true, true),
        "TRUNC_SSAT_U" => a.saturate(bits, true, false),
        "TRUNC_USAT_U" => a.saturate(bits, false, false),
        "ASSERT_SEXT" => asserted(a.eq(a.low(immediate()?).sext(bits))),
        "ASSERT_ZEXT" => asserted((a >> immediate()?).eq(0)),
        "ASSERT_ALIGN" => {
            asserted((a & (immediate().filter(|it| it.is_power_of_two())? - 1)).eq(0))
        }
        "ABS" => a.abs(),
        "BSWAP" => a.reverse_lanes(8),
        "BITREVERSE" => a.reverse_bits(),
        "CTPOP" => a.count_ones().zext(bits).infected_by(a),
        "CTLZ" => a.leading_zeros().zext(bits).infected_by(a),
        "CTTZ" => a.trailing_zeros().zext(bits).infected_by(a),
        "CTLS" => ((a ^ a.ashr(a.bits())).leading_zeros() - 1).zext(bits).infected_by(a),
        "CTLZ_ZERO_UNDEF" | "CTLZ_ZERO_POISON" => unary(inst, "CTLZ", a, bits)?.poison_if(a.eq(0)),
        "CTTZ_ZERO_UNDEF" | "CTTZ_ZERO_POISON" => unary(inst, "CTTZ", a, bits)?.poison_if(a.eq(0)),
        _ => return None,
    })
}

fn binary<'a>(
    inst: Inst<'a>,
    opcode: &str,
    a: Value<'a>,
    b: Value<'a>,
    bits: u32,
) -> Option<Value<'a>> {
    Some(match opcode {
        "ADD" => {
            with_overflow(
                inst,
                a + b,
                |sum, is_signed| if is_signed { a.add_overflows(b, sum) } else { sum.ult(a) },
            )
        }
        "SUB" => {
            with_overflow(
                inst,
                a - b,
                |rest, is_signed| if is_signed { a.sub_overflows(b, rest) } else { a.ult(b) },
            )
        }
        "MUL" => unless_wrapped(inst, a * b, |is_signed| a.mul_overflows(b, is_signed)),
        "AND" => a & b,
        "OR" => promised(inst, Disjoint, a | b, || (a & b).ne(0)),
        "XOR" => a ^ b,
        "PTR_ADD" => {
            let sum = a + b.sext(bits);
            let sum = promised(inst, NoUnsignedWrap, sum, || sum.ult(a));
            promised(inst, NoUnsignedSignedWrap, sum, || sum.ult(a) ^ b.sign())
        }
        "PTRMASK" => a & b.zext(bits),
        "SHL" => with_overflow(inst, shifted(a << b, a, b), |result, is_signed| {
            shift_right(result, b, is_signed).ne(a)
        }),
        "LSHR" | "ASHR" => {
            let result = shifted(shift_right(a, b, opcode == "ASHR"), a, b);
            promised(inst, Exact, result, || (result << b).ne(a))
        }
        "ROTL" => a.rotate_left(b).infected_by(b),
        "ROTR" => a.rotate_right(b).infected_by(b),
        "ABDS" | "ABDU" => a.less(b, opcode == "ABDS").select(b - a, a - b),
        "CLMUL" => a.carryless_mul(b).low(bits).infected_by(a).infected_by(b),
        "ICMP" => {
            let &OperandKind::IntPredicate(predicate) = inst.kind(1)? else { return None };
            promised(inst, SameSign, compare(predicate, a, b), || a.sign() ^ b.sign())
        }
        _ => {
            return signedness(opcode)
                .and_then(|(is_signed, name)| signed_or_not(inst, name, is_signed, a, b, bits));
        }
    })
}

fn signed_or_not<'a>(
    inst: Inst<'a>,
    name: &str,
    is_signed: bool,
    a: Value<'a>,
    b: Value<'a>,
    bits: u32,
) -> Option<Value<'a>> {
    let wider = |it: Value<'a>| it.extend(bits + 1, is_signed);
    Some(match name {
        "DIV" => {
            let (quotient, remainder) = divide(inst, a, b, is_signed);
            promised(inst, Exact, quotient, || remainder.ne(0))
        }
        "REM" => divide(inst, a, b, is_signed).1,
        "MULH" => a.mul_high(b, is_signed),
        "MIN" => a.min(b, is_signed),
        "MAX" => a.max(b, is_signed),
        "CMP" => a.greater(b, is_signed).zext(bits) - a.less(b, is_signed).zext(bits),
        "ADDSAT" => a.saturating_add(b, is_signed),
        "SUBSAT" => a.saturating_sub(b, is_signed),
        "SHLSAT" => {
            shifted((a.extend(2 * bits, is_signed) << b).saturate(bits, is_signed, is_signed), a, b)
        }
        "AVGFLOOR" => (wider(a) + wider(b)).high(bits),
        "AVGCEIL" => (wider(a) + wider(b) + 1).high(bits),
        _ => return fixed_point(inst, name, is_signed, a, b),
    })
}

/// LLVM rounds these down, but promises no direction.
fn fixed_point<'a>(
    inst: Inst<'a>,
    name: &str,
    is_signed: bool,
    a: Value<'a>,
    b: Value<'a>,
) -> Option<Value<'a>> {
    let (bits, scale) = (a.bits(), inst.immediate(3)?);
    let widen = |it: Value<'a>| it.extend(2 * bits + 1, is_signed);
    let (floor, remainder) = match name {
        "MULFIX" | "MULFIXSAT" => {
            let product = widen(a) * widen(b);
            (product.ashr(scale), product - (product >> scale << scale))
        }
        "DIVFIX" | "DIVFIXSAT" => {
            let (quotient, remainder) = divide(inst, widen(a) << scale, widen(b), true);
            (
                quotient
                    - (remainder.ne(0) & (remainder.sign() ^ widen(b).sign()))
                        .zext(quotient.bits()),
                remainder,
            )
        }
        _ => return None,
    };
    let result = match name.ends_with("SAT") {
        true => floor.saturate(bits, true, is_signed),
        false => floor.low(bits).poison_if(widen(floor.low(bits)).ne(floor)),
    };
    Some(open_if(inst, result, || remainder.ne(0)))
}

fn ternary<'a>(
    inst: Inst<'a>,
    opcode: &str,
    a: Value<'a>,
    b: Value<'a>,
    c: Value<'a>,
) -> Option<Value<'a>> {
    Some(match opcode {
        "SELECT" => a.bit(0).select(b, c),
        "FSHL" => a.funnel_left(b, c).infected_by(a).infected_by(b),
        "FSHR" => a.funnel_right(b, c).infected_by(a).infected_by(b),
        "SBFX" | "UBFX" => {
            let [start, width] = [b, c].map(|it| it.zext(64));
            let unused = inst.constant(a.bits(), 64) - width;
            let field = shift_right(a >> start << unused, unused, opcode == "SBFX");
            field.infected_by(a).poison_if(unused.ult(start) | width.greater(a.bits(), false))
        }
        _ => return None,
    })
}

fn with_two_results<'a>(inst: Inst<'a>, opcode: &str, sources: &[Value<'a>]) -> Option<Lane<'a>> {
    let (is_signed, name) = signedness(opcode)?;
    let carry = || sources.get(2).map_or(inst.constant(0, 1), |it| it.bit(0));
    let (first, second) = match (name, sources) {
        ("DIVREM", &[a, b]) => divide(inst, a, b, is_signed),
        ("MULO", &[a, b]) => (a * b, a.mul_overflows(b, is_signed)),
        ("ADDO", &[a, b]) | ("ADDE", &[a, b, _]) => {
            let (sum, carry) = a.add_with_carry(b, carry());
            (sum, if is_signed { a.add_overflows(b, sum) } else { carry })
        }
        ("SUBO", &[a, b]) | ("SUBE", &[a, b, _]) => {
            let (difference, borrow) = a.sub_with_borrow(b, carry());
            (difference, if is_signed { a.sub_overflows(b, difference) } else { borrow })
        }
        _ => return None,
    };
    Some(smallvec![first, second])
}

fn compare<'a>(predicate: IntPredicate, a: Value<'a>, b: Value<'a>) -> Value<'a> {
    use IntPredicate::*;
    let is_signed = matches!(predicate, Sgt | Sge | Slt | Sle);
    match predicate {
        Eq => a.eq(b),
        Ne => a.ne(b),
        Slt | Ult => a.less(b, is_signed),
        Sge | Uge => !a.less(b, is_signed),
        Sgt | Ugt => a.greater(b, is_signed),
        Sle | Ule => !a.greater(b, is_signed),
    }
}

fn divide<'a>(
    inst: Inst<'a>,
    a: Value<'a>,
    b: Value<'a>,
    is_signed: bool,
) -> (Value<'a>, Value<'a>) {
    inst.trap_if(b.eq(0), Fault::Division);
    if is_signed {
        // A select, since a dividend of poison does no harm beside any other divisor.
        inst.trap_if(b.eq(-1).select(a.eq(a.constant(1) << (a.bits() - 1)), 0), Fault::Division);
    }
    a.div_rem(b, is_signed)
}

fn shift_right<'a>(a: Value<'a>, amount: Value<'a>, is_signed: bool) -> Value<'a> {
    if is_signed { a.ashr(amount) } else { a >> amount }
}

/// `result`, made poison if `a` is, or if `amount` is not below its width.
fn shifted<'a>(result: Value<'a>, a: Value<'a>, amount: Value<'a>) -> Value<'a> {
    result.infected_by(a).poison_if(amount.zext(amount.bits().max(32)).greater(a.bits() - 1, false))
}

/// `result`, made poison by the overflow, signed or not, that the instruction's flags rule out.
fn unless_wrapped<'a>(
    inst: Inst<'a>,
    result: Value<'a>,
    overflows: impl Fn(bool) -> Value<'a>,
) -> Value<'a> {
    let result = promised(inst, NoSignedWrap, result, || overflows(true));
    promised(inst, NoUnsignedWrap, result, || overflows(false))
}

/// The same, where it takes the result to tell.
fn with_overflow<'a>(
    inst: Inst<'a>,
    result: Value<'a>,
    overflows: impl Fn(Value<'a>, bool) -> Value<'a>,
) -> Value<'a> {
    unless_wrapped(inst, result, |is_signed| overflows(result, is_signed))
}
