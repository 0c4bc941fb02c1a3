//! The status flags, and the condition codes that read them. AF is left out, as no condition reads it.

use crate::execute::{Field, FloatUnit, Inst, Value};

pub(super) const CF: Field = Field::flag(0);
pub(super) const PF: Field = Field::flag(1);
pub(super) const ZF: Field = Field::flag(2);
pub(super) const SF: Field = Field::flag(3);
pub(super) const OF: Field = Field::flag(4);
pub(super) const ALL: [Field; 5] = [CF, PF, ZF, SF, OF];

/// What an instruction makes of each flag. One without a value stays as it is.
#[derive(Clone, Copy, Default)]
#[must_use]
pub(super) struct Flags<'a> {
    pub carry: Option<Value<'a>>,
    pub parity: Option<Value<'a>>,
    pub zero: Option<Value<'a>>,
    pub sign: Option<Value<'a>>,
    pub overflow: Option<Value<'a>>,
}

impl<'a> Flags<'a> {
    fn all(value: Value<'a>) -> Self {
        let it = Some(value);
        Self { carry: it, parity: it, zero: it, sign: it, overflow: it }
    }

    pub(super) fn undefined(inst: Inst<'a>) -> Self {
        Self::all(inst.undefined(1))
    }

    pub(super) fn cleared(inst: Inst<'a>) -> Self {
        Self::all(inst.constant(0, 1))
    }

    /// Those of a logical operation, which clears CF and OF.
    pub(super) fn of(result: Value<'a>) -> Self {
        let (clear, parity) =
            (Some(result.sign().constant(0)), Some(!result.low(8).count_ones().bit(0)));
        Self {
            carry: clear,
            parity,
            zero: Some(result.eq(0)),
            sign: Some(result.sign()),
            overflow: clear,
        }
    }

    /// `a + b + carry`, and its flags.
    pub(super) fn add(a: Value<'a>, b: Value<'a>, carry: Value<'a>) -> (Value<'a>, Self) {
        let (sum, carry) = a.add_with_carry(b, carry);
        (sum, Self::of(sum).carry(carry).overflow(a.add_overflows(b, sum)))
    }

    /// `a - b - borrow`, and its flags.
    pub(super) fn sub(a: Value<'a>, b: Value<'a>, borrow: Value<'a>) -> (Value<'a>, Self) {
        let (difference, borrow) = a.sub_with_borrow(b, borrow);
        (difference, Self::of(difference).carry(borrow).overflow(a.sub_overflows(b, difference)))
    }

    /// Those of `UCOMISD` and `FUCOMI`.
    pub(super) fn compare_floats(
        inst: Inst<'a>,
        unit: FloatUnit,
        a: Value<'a>,
        b: Value<'a>,
    ) -> Self {
        let unordered = unit.unordered(a, b);
        Self::cleared(inst)
            .parity(unordered)
            .zero(unordered | unit.equal(a, b))
            .carry(unordered | unit.less(a, b))
    }

    pub(super) fn carry(self, value: Value<'a>) -> Self {
        Self { carry: Some(value), ..self }
    }

    pub(super) fn parity(self, value: Value<'a>) -> Self {
        Self { parity: Some(value), ..self }
    }

    pub(super) fn zero(self, value: Value<'a>) -> Self {
        Self { zero: Some(value), ..self }
    }

    pub(super) fn overflow(self, value: Value<'a>) -> Self {
        Self { overflow: Some(value), ..self }
    }

    pub(super) fn write(self, inst: Inst<'a>) {
        self.write_if(inst, inst.constant(1, 1));
    }

    pub(super) fn write_if(self, inst: Inst<'a>, condition: Value<'a>) {
        let values = [self.carry, self.parity, self.zero, self.sign, self.overflow];
        for (flag, value) in ALL.into_iter().zip(values) {
            if let Some(value) = value {
                inst.set(flag, condition.select(value, inst.get(flag)));
            }
        }
    }
}

/// Whether the `X86::CondCode` with this number holds. An odd one is the opposite of the one before.
pub(super) fn condition(inst: Inst<'_>, code: i64) -> Option<Value<'_>> {
    let [carry, parity, zero, sign, overflow] = ALL.map(|it| inst.get(it));
    let holds = match code >> 1 {
        0 => overflow,
        1 => carry,
        2 => zero,
        3 => carry | zero,
        4 => sign,
        5 => parity,
        6 => sign ^ overflow,
        7 => (sign ^ overflow) | zero,
        _ => return None,
    };
    Some(if code & 1 == 0 { holds } else { !holds })
}
