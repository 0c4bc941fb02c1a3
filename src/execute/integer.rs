//! Integer arithmetic on [`Value`]s. Anything wider than a word is built from operations on words.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Shl, Shr, Sub};

use super::op::Kind;
use super::value::{IntoValue, Value};
use super::word::{Binary, Unary, Word, mask};

impl<'a> Value<'a> {
    /// An operation on two words, folded where its result is plain already.
    fn binary(self, operation: Binary, other: Self) -> Self {
        use Binary::*;
        let (emitter, bits) = (self.emitter, self.bits());
        let result_bits = if operation.is_comparison() { 1 } else { bits };
        let number = |value: u64| emitter.number(value.into(), result_bits);
        match (operation, self.as_constant(), other.as_constant()) {
            (_, Some(a), Some(b)) => number(operation.on_numbers(a, b, bits)),
            (Add | Sub | Or | Xor, _, Some(0)) | (Mul, _, Some(1)) => self,
            (Add | Or | Xor, Some(0), _) => other,
            (And, _, Some(all)) if all == mask(bits) => self,
            (And | Or, ..) if self.is(other) => self,
            (Sub | Xor | ULt | SLt, ..) if self.is(other) => number(0),
            (Eq, ..) if self.is(other) => number(1),
            _ => emitter.apply(Kind::Binary(operation), bits, [self, other]).low(result_bits),
        }
    }

    fn unary(self, operation: Unary, bits: u32) -> Self {
        if let Some(value) = self.as_constant() {
            return self
                .emitter
                .number(operation.apply(Word::new(value), self.bits(), bits).bits.into(), bits);
        }
        // The operation takes the width of its input from the slice, which leaves out high zeros.
        match u32::from(self.slice().bits) < self.bits() && operation == Unary::SignExtend {
            true => self.zext(bits),
            false => self.emitter.apply(Kind::Unary(operation), bits, [self]),
        }
    }

    pub(super) fn sign_extend_word(self, bits: u32) -> Self {
        self.unary(Unary::SignExtend, bits)
    }

    fn is_wide(self) -> bool {
        self.bits() > 64
    }

    /// The low and the high part of a wide value, split between two words.
    fn halves(self) -> (Self, Self) {
        let low = self.bits().div_ceil(128) * 64;
        (self.low(low), self.high(self.bits() - low))
    }

    fn bitwise(self, operation: Binary, other: Self) -> Self {
        self.each_word(|at, word| word.binary(operation, other.extract(at, word.bits())))
    }

    /// `yes` if this condition holds, and else `no`.
    #[must_use]
    pub fn select(self, yes: Self, no: impl IntoValue<'a>) -> Self {
        let no = yes.matching(no);
        match self.as_constant() {
            _ if self.bits() != 1 => self.emitter.fail(),
            Some(0) => no,
            Some(_) => yes,
            None => yes.each_word(|at, word| {
                self.emitter.apply(
                    Kind::Select,
                    word.bits(),
                    [self, word, no.extract(at, word.bits())],
                )
            }),
        }
    }

    /// The sum with `other` and the one-bit `carry`, and the carry out of it.
    pub fn add_with_carry(self, other: impl IntoValue<'a>, mut carry: Self) -> (Self, Self) {
        let other = self.matching(other);
        let sum = self.each_word(|at, word| {
            let partial = word.binary(Binary::Add, other.extract(at, word.bits()));
            let sum = partial.binary(Binary::Add, carry.zext(word.bits()));
            carry = partial.ult(word) | sum.ult(partial);
            sum
        });
        (sum, carry)
    }

    /// It less `other` and the one-bit `borrow`, and the borrow out of that.
    pub fn sub_with_borrow(self, other: impl IntoValue<'a>, mut borrow: Self) -> (Self, Self) {
        let other = self.matching(other);
        let difference = self.each_word(|at, word| {
            let (other, taken) = (other.extract(at, word.bits()), borrow.zext(word.bits()));
            let partial = word.binary(Binary::Sub, other);
            borrow = if taken.as_constant() == Some(0) {
                word.ult(other)
            } else {
                word.ult(other) | partial.ult(taken)
            };
            partial.binary(Binary::Sub, taken)
        });
        (difference, borrow)
    }

    /// Whether `sum`, of it and `other` and perhaps a carry, has overflowed as a signed number.
    #[must_use]
    pub fn add_overflows(self, other: Self, sum: Self) -> Self {
        (self.sign() ^ sum.sign()) & (other.sign() ^ sum.sign())
    }

    /// Whether `difference`, it less `other` and perhaps a borrow, has overflowed as a signed number.
    #[must_use]
    pub fn sub_overflows(self, other: Self, difference: Self) -> Self {
        (self.sign() ^ other.sign()) & (self.sign() ^ difference.sign())
    }

    /// Whether its product with `other` overflows.
    #[must_use]
    pub fn mul_overflows(self, other: Self, is_signed: bool) -> Self {
        let expected =
            if is_signed { (self * other).sign().sext(self.bits()) } else { self.constant(0) };
        self.mul_high(other, is_signed).ne(expected)
    }

    /// The upper half of the product of twice the width.
    #[must_use]
    pub fn mul_high(self, other: impl IntoValue<'a>, is_signed: bool) -> Self {
        let (other, bits) = (self.matching(other), self.bits());
        match self.is_wide() {
            true => {
                (self.extend(2 * bits, is_signed) * other.extend(2 * bits, is_signed)).high(bits)
            }
            false => {
                self.binary(if is_signed { Binary::SMulHigh } else { Binary::UMulHigh }, other)
            }
        }
    }

    fn multiply(self, other: Self) -> Self {
        if !self.is_wide() {
            return self.binary(Binary::Mul, other);
        }
        let bits = self.bits().next_multiple_of(64);
        let [a, b] = [self, other].map(|it| it.zext(bits));
        let rows = b.words().zip((0..).step_by(64)).map(|(word, at): (_, u32)| {
            let (low, high) = (a.map(64, |it| it * word), a.map(64, |it| it.mul_high(word, false)));
            (low + (high << 64)) << at
        });
        rows.reduce(Add::add).expect("there is a word").low(self.bits())
    }

    /// The quotient and the remainder, rounded towards zero. Both are zero for a divisor of zero.
    pub fn div_rem(self, other: impl IntoValue<'a>, is_signed: bool) -> (Self, Self) {
        let (other, emitter) = (self.matching(other), self.emitter);
        match (self.is_wide(), is_signed) {
            (false, false) => (self.binary(Binary::UDiv, other), self.binary(Binary::URem, other)),
            (false, true) => (self.binary(Binary::SDiv, other), self.binary(Binary::SRem, other)),
            (true, true) => {
                let (quotient, remainder) = self.abs().div_rem(other.abs(), false);
                (
                    (self.sign() ^ other.sign()).select(-quotient, quotient),
                    self.sign().select(-remainder, remainder),
                )
            }
            (true, false) => {
                let bits = self.bits().next_multiple_of(64);
                let both =
                    emitter.wide(Kind::WideDivide, &[self.zext(bits), other.zext(bits)], 2 * bits);
                (both.low(self.bits()), both.extract(bits, self.bits()))
            }
        }
    }

    /// Any amount is taken as it is, and a large one shifts everything out.
    fn shift(self, operation: Binary, amount: Self) -> Self {
        let bits = self.bits();
        let by = |value: Self, count: u64| {
            let count = count.min(bits.into()) as u32;
            match operation {
                _ if count == 0 => value,
                Binary::AShr => value.high((bits - count).max(1)).sext(bits),
                _ if count == bits => value.constant(0),
                Binary::LShr => value.high(bits - count).zext(bits),
                _ => self.emitter.number(0, count).concat(value.low(bits - count)),
            }
        };
        let amount = if amount.is_wide() { amount.saturate(64, false, false) } else { amount };
        match amount.as_constant() {
            Some(count) => by(self, count),
            None if !self.is_wide() => {
                self.emitter.apply(Kind::Binary(operation), bits, [self, amount])
            }
            None => {
                let steps = 0..amount.bits().min(bits.ilog2() + 1);
                let shifted = steps
                    .fold(self, |value, step| amount.bit(step).select(by(value, 1 << step), value));
                amount.zext(64).ult(bits).select(shifted, by(self, bits.into()))
            }
        }
    }

    /// It, shifted right with its sign. `amount` may have any width.
    #[must_use]
    pub fn ashr(self, amount: impl IntoValue<'a>) -> Self {
        self.shift(Binary::AShr, self.amount(amount))
    }

    fn amount(self, amount: impl IntoValue<'a>) -> Self {
        amount.beside(self.emitter.number(0, 64))
    }

    /// It with `low` below it, shifted left by `amount` modulo its width: the upper half of that.
    #[must_use]
    pub fn funnel_left(self, low: Self, amount: impl IntoValue<'a>) -> Self {
        let amount = self.modulo_width(amount);
        self << amount | self.matching(low) >> (amount.constant(self.bits()) - amount)
    }

    /// It with `low` below it, shifted right by `amount` modulo its width: the lower half of that.
    #[must_use]
    pub fn funnel_right(self, low: Self, amount: impl IntoValue<'a>) -> Self {
        let amount = self.modulo_width(amount);
        self << (amount.constant(self.bits()) - amount) | self.matching(low) >> amount
    }

    fn modulo_width(self, amount: impl IntoValue<'a>) -> Self {
        let (amount, bits) = (self.amount(amount), self.bits());
        match bits.is_power_of_two() && bits > 1 {
            true => amount.zext(bits.ilog2()).zext(32),
            false => amount.zext(amount.bits().max(32)).div_rem(bits, false).1.low(32),
        }
    }

    /// It, rotated left.
    #[must_use]
    pub fn rotate_left(self, amount: impl IntoValue<'a>) -> Self {
        self.funnel_left(self, amount)
    }

    /// It, rotated right.
    #[must_use]
    pub fn rotate_right(self, amount: impl IntoValue<'a>) -> Self {
        self.funnel_right(self, amount)
    }

    /// Whether it equals `other`.
    #[must_use]
    pub fn eq(self, other: impl IntoValue<'a>) -> Self {
        let words = self.words().zip(self.matching(other).words());
        words.map(|(a, b)| a.binary(Binary::Eq, b)).reduce(BitAnd::bitand).expect("there is a word")
    }

    /// Whether it differs from `other`.
    #[must_use]
    pub fn ne(self, other: impl IntoValue<'a>) -> Self {
        !self.eq(other)
    }

    /// Whether it is less than `other`.
    #[must_use]
    pub fn less(self, other: impl IntoValue<'a>, is_signed: bool) -> Self {
        let other = self.matching(other);
        if !self.is_wide() {
            return self.binary(if is_signed { Binary::SLt } else { Binary::ULt }, other);
        }
        let ((a_low, a_high), (b_low, b_high)) = (self.halves(), other.halves());
        a_high.eq(b_high).select(a_low.ult(b_low), a_high.less(b_high, is_signed))
    }

    /// Whether it is greater than `other`.
    #[must_use]
    pub fn greater(self, other: impl IntoValue<'a>, is_signed: bool) -> Self {
        self.matching(other).less(self, is_signed)
    }

    /// Whether it is less than `other`, unsigned.
    #[must_use]
    pub fn ult(self, other: impl IntoValue<'a>) -> Self {
        self.less(other, false)
    }

    /// Whether it is less than `other`, signed.
    #[must_use]
    pub fn slt(self, other: impl IntoValue<'a>) -> Self {
        self.less(other, true)
    }

    /// The lesser of it and `other`.
    #[must_use]
    pub fn min(self, other: impl IntoValue<'a>, is_signed: bool) -> Self {
        self.less(other, is_signed).select(self, other)
    }

    /// The greater of it and `other`.
    #[must_use]
    pub fn max(self, other: impl IntoValue<'a>, is_signed: bool) -> Self {
        self.greater(other, is_signed).select(self, other)
    }

    /// Its magnitude. The least signed number stays as it is.
    #[must_use]
    pub fn abs(self) -> Self {
        self.sign().select(-self, self)
    }

    /// The number of `bits` that is nearest to it.
    #[must_use]
    pub fn saturate(self, bits: u32, from_signed: bool, to_signed: bool) -> Self {
        let wide = self.extend(
            self.bits().max(bits) + u32::from(self.bits() <= bits || !from_signed && to_signed),
            from_signed,
        );
        let ones = self.emitter.number(-1, bits);
        let (least, most) = if to_signed { (!(ones >> 1), ones >> 1) } else { (!ones, ones) };
        let fits = wide.low(bits).extend(wide.bits(), to_signed).eq(wide);
        fits.select(
            wide.low(bits),
            if from_signed { self.sign().select(least, most) } else { most },
        )
    }

    /// The sum with `other`, or the nearest number of its width.
    #[must_use]
    pub fn saturating_add(self, other: Self, is_signed: bool) -> Self {
        let wider = |it: Self| it.extend(self.bits() + 1, is_signed);
        (wider(self) + wider(other)).saturate(self.bits(), is_signed, is_signed)
    }

    /// It less `other`, or the nearest number of its width.
    #[must_use]
    pub fn saturating_sub(self, other: Self, is_signed: bool) -> Self {
        let wider = |it: Self| it.extend(self.bits() + 1, is_signed);
        (wider(self) - wider(other)).saturate(self.bits(), true, is_signed)
    }

    /// How many of its bits are set, in its own width.
    #[must_use]
    pub fn count_ones(self) -> Self {
        let counts =
            self.words().map(|it| it.unary(Unary::CountOnes, it.bits()).zext(self.bits().min(64)));
        counts.reduce(Add::add).expect("there is a word").zext(self.bits())
    }

    /// How many zeros stand above its highest set bit, in its own width.
    #[must_use]
    pub fn leading_zeros(self) -> Self {
        if self.is_wide() {
            self.reverse_bits().trailing_zeros()
        } else {
            self.unary(Unary::LeadingZeros, self.bits())
        }
    }

    /// How many zeros stand below its lowest set bit, in its own width.
    #[must_use]
    pub fn trailing_zeros(self) -> Self {
        if !self.is_wide() {
            return self.unary(Unary::TrailingZeros, self.bits());
        }
        let (low, high) = self.halves();
        let count = |it: Self| it.trailing_zeros().zext(32);
        low.eq(0).select(count(high) + low.bits(), count(low)).zext(self.bits())
    }

    /// Its bits in the opposite order.
    #[must_use]
    pub fn reverse_bits(self) -> Self {
        self.emitter.join(self.words().rev().map(|it| it.unary(Unary::ReverseBits, it.bits())))
    }

    /// The product without carries, of twice the width.
    #[must_use]
    pub fn carryless_mul(self, other: Self) -> Self {
        let wide = self.zext(2 * self.bits());
        let rows = (0..self.bits()).map(|at| other.bit(at).select(wide << at, 0));
        rows.reduce(BitXor::bitxor).expect("there is a bit")
    }

    /// A word that depends on `seed` and on every bit of it.
    pub(super) fn hash(self, seed: Self) -> Self {
        self.words().fold(seed, |hash, word| {
            self.emitter.apply(Kind::Binary(Binary::Hash), 64, [hash, word])
        })
    }
}

impl super::emitter::Emitter {
    /// The result, of `bits`, of an operation that works on the argument stack.
    pub(super) fn wide<'a>(&'a self, kind: Kind, inputs: &[Value<'a>], bits: u32) -> Value<'a> {
        let words = Vec::from_iter(inputs.iter().flat_map(|it| it.words()).map(Value::slice));
        words.into_iter().for_each(|word| self.effect(Kind::Push, &[word]));
        self.effect(kind, &[]);
        self.join((0..bits.div_ceil(64)).map(|word| self.apply(Kind::Result(word as u16), 64, [])))
            .low(bits)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident |$a:ident, $b:ident| $body:expr;)*) => {$(
        impl<'a, T: IntoValue<'a>> $name<T> for Value<'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                let ($a, $b) = (self, other);
                $body
            }
        }
    )*};
}

operators! {
    Add add |a, b| match a.is_wide() {
        true => a.add_with_carry(b, a.emitter.number(0, 1)).0,
        false => a.binary(Binary::Add, a.matching(b)),
    };
    Sub sub |a, b| match a.is_wide() {
        true => a.sub_with_borrow(b, a.emitter.number(0, 1)).0,
        false => a.binary(Binary::Sub, a.matching(b)),
    };
    Mul mul |a, b| a.multiply(a.matching(b));
    BitAnd bitand |a, b| a.bitwise(Binary::And, a.matching(b));
    BitOr bitor |a, b| a.bitwise(Binary::Or, a.matching(b));
    BitXor bitxor |a, b| a.bitwise(Binary::Xor, a.matching(b));
    Shl shl |a, b| a.shift(Binary::Shl, a.amount(b));
    Shr shr |a, b| a.shift(Binary::LShr, a.amount(b));
}

impl Not for Value<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ -1
    }
}

impl Neg for Value<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.constant(0) - self
    }
}
