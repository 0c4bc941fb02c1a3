//! `$nzcv`, and the conditions on it.

use super::field;
use crate::execute::{Field, FloatUnit, Inst, Value};

/// V, C, Z and N: the lowest bit first.
pub(super) const NZCV: [Field; 4] =
    [Field::flag(0), Field::flag(1), Field::flag(2), Field::flag(3)];

#[derive(Clone, Copy)]
pub(super) struct Flags<'a> {
    negative: Value<'a>,
    zero: Value<'a>,
    pub carry: Value<'a>,
    overflow: Value<'a>,
}

impl<'a> Flags<'a> {
    pub(super) fn read(inst: Inst<'a>) -> Self {
        Self::from_array(NZCV.map(|it| inst.get(it)))
    }

    pub(super) fn write(self, inst: Inst<'a>) {
        NZCV.into_iter().zip(self.to_array()).for_each(|(flag, value)| inst.set(flag, value));
    }

    fn from_array([overflow, carry, zero, negative]: [Value<'a>; 4]) -> Self {
        Self { negative, zero, carry, overflow }
    }

    fn to_array(self) -> [Value<'a>; 4] {
        [self.overflow, self.carry, self.zero, self.negative]
    }

    /// From the four lowest bits of `bits`.
    pub(super) fn unpack(bits: Value<'a>) -> Self {
        Self::from_array([0, 1, 2, 3].map(|it| bits.bit(it)))
    }

    pub(super) fn pack(self, inst: Inst<'a>) -> Value<'a> {
        inst.join(self.to_array())
    }

    pub(super) fn of_logic(result: Value<'a>) -> Self {
        let clear = result.sign().constant(0);
        Self { negative: result.sign(), zero: result.eq(0), carry: clear, overflow: clear }
    }

    /// `a + b + carry`, and its flags.
    pub(super) fn of_sum(a: Value<'a>, b: Value<'a>, carry: Value<'a>) -> (Value<'a>, Self) {
        let (sum, carry) = a.add_with_carry(b, carry);
        (sum, Self { carry, overflow: a.add_overflows(b, sum), ..Self::of_logic(sum) })
    }

    /// `a + b` or `a - b`, and its flags. The carry of a subtraction says that it did not borrow.
    pub(super) fn of_arithmetic(a: Value<'a>, b: Value<'a>, subtracts: bool) -> (Value<'a>, Self) {
        if !subtracts {
            return Self::of_sum(a, b, a.sign().constant(0));
        }
        let difference = a - b;
        let (negative, overflow) = (difference.sign(), a.sub_overflows(b, difference));
        (difference, Self { negative, zero: a.eq(b), carry: !a.ult(b), overflow })
    }

    pub(super) fn of_floats(unit: FloatUnit, a: Value<'a>, b: Value<'a>) -> Self {
        let less = unit.less(a, b);
        Self {
            negative: less,
            zero: unit.equal(a, b),
            carry: !less,
            overflow: unit.unordered(a, b),
        }
    }

    fn satisfy(self, code: u32) -> Option<Value<'a>> {
        let Self { negative, zero, carry, overflow } = self;
        let holds = match code & !1 {
            0 => zero,                           // EQ
            2 => carry,                          // HS
            4 => negative,                       // MI
            6 => overflow,                       // VS
            8 => carry & !zero,                  // HI
            10 => !(negative ^ overflow),        // GE
            12 => !(negative ^ overflow | zero), // GT
            14 => return Some(zero.constant(1)), // AL, and NV too
            _ => return None,
        };
        Some(if code & 1 == 1 { !holds } else { holds })
    }

    /// Ends a `CCMP` or its kin: writes these flags if its condition holds, and else its immediate.
    pub(super) fn write_conditionally(self, inst: Inst<'a>) -> Option<()> {
        let (holds, otherwise) = (condition(inst, 3)?, inst.input(2, 4));
        for ((flag, value), bit) in NZCV.into_iter().zip(self.to_array()).zip(0..) {
            inst.set(flag, holds.select(value, otherwise.bit(bit)));
        }
        Some(())
    }
}

/// Whether `$nzcv` satisfies the condition code in an operand.
pub(super) fn condition(inst: Inst<'_>, operand: usize) -> Option<Value<'_>> {
    Flags::read(inst).satisfy(field(inst, operand)?)
}
