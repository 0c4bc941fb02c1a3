//! Floating-point arithmetic on [`Value`]s.

use super::float::{Arithmetic, FloatOp, Format, NanRule, Rounding};
use super::op::Kind;
use super::value::Value;
use crate::model::FloatPredicate;

/// Computes in one format, with one rounding mode and one rule for NaNs. Get one from
/// [`Inst::float`](super::Inst::float). Its inputs are single lanes of the format's width.
#[derive(Clone, Copy, Debug)]
pub struct FloatUnit {
    pub(super) format: Format,
    pub(super) rounding: Rounding,
    pub(super) nans: NanRule,
}

impl FloatUnit {
    /// Its format.
    pub fn format(self) -> Format {
        self.format
    }

    /// The same, with another rounding mode than to nearest.
    #[must_use]
    pub fn rounding(self, rounding: Rounding) -> Self {
        Self { rounding, ..self }
    }

    /// The same, with another rule than the target's usual one.
    #[must_use]
    pub fn nans(self, nans: NanRule) -> Self {
        if self.nans == NanRule::Unspecified { self } else { Self { nans, ..self } }
    }

    fn apply<'a, const N: usize>(
        self,
        arithmetic: Arithmetic,
        inputs: [Value<'a>; N],
    ) -> Value<'a> {
        let Self { format, rounding, nans } = self;
        let (operation, emitter) =
            (FloatOp { arithmetic, format, rounding, nans }, inputs[0].emitter);
        let takes_floats = !matches!(arithmetic, Arithmetic::FromInteger { .. });
        if takes_floats && inputs.iter().any(|it| it.bits() != format.bits()) {
            return emitter.fail();
        }
        match operation.is_wide() {
            true => emitter.wide(
                Kind::Float(operation),
                &inputs.map(|it| it.zext(128)),
                operation.result_bits(),
            ),
            false => emitter.apply(Kind::Float(operation), operation.result_bits(), inputs),
        }
    }

    /// The number of its format that is nearest to `number`. `beside` is any value of the instruction.
    pub fn constant(self, beside: Value<'_>, number: f64) -> Value<'_> {
        beside.emitter.number(self.format.encode(number).cast_signed(), self.format.bits())
    }

    /// `a + b`
    pub fn add<'a>(self, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        self.apply(Arithmetic::Add, [a, b])
    }

    /// `a - b`
    pub fn sub<'a>(self, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        self.apply(Arithmetic::Sub, [a, b])
    }

    /// `a * b`
    pub fn mul<'a>(self, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        self.apply(Arithmetic::Mul, [a, b])
    }

    /// `a / b`
    pub fn div<'a>(self, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        self.apply(Arithmetic::Div, [a, b])
    }

    /// C's `fmod`.
    pub fn rem<'a>(self, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        self.apply(Arithmetic::Rem, [a, b])
    }

    /// `a * b + c`, rounded once.
    pub fn mul_add<'a>(self, a: Value<'a>, b: Value<'a>, c: Value<'a>) -> Value<'a> {
        self.apply(Arithmetic::MulAdd, [a, b, c])
    }

    /// IEEE 754's `maximum` or `minimum`: a NaN if either is one, and with -0 below +0.
    pub fn extremum<'a>(self, a: Value<'a>, b: Value<'a>, is_maximum: bool) -> Value<'a> {
        let is_lower = self.less(a, b) | self.equal(a, b) & a.sign();
        let chosen = if is_maximum { is_lower.select(b, a) } else { is_lower.select(a, b) };
        self.unordered(a, b).select(self.add(a, b), chosen)
    }

    /// Its `maximumNumber` or `minimumNumber`, which is a NaN only if both are.
    pub fn extremum_number<'a>(self, a: Value<'a>, b: Value<'a>, is_maximum: bool) -> Value<'a> {
        self.extremum(self.is_nan(a).select(b, a), self.is_nan(b).select(a, b), is_maximum)
    }

    /// The square root.
    pub fn sqrt(self, a: Value<'_>) -> Value<'_> {
        self.apply(Arithmetic::Sqrt, [a])
    }

    /// The whole number that `a` rounds to, in the same format.
    pub fn round_to_integral(self, a: Value<'_>) -> Value<'_> {
        self.apply(Arithmetic::RoundToIntegral, [a])
    }

    /// `a` in another format.
    pub fn convert(self, a: Value<'_>, to: Format) -> Value<'_> {
        self.apply(Arithmetic::Convert(to), [a])
    }

    /// The integer of at most 128 `bits` that `a` rounds to, or else the nearest one. A NaN gives zero.
    pub fn to_integer(self, a: Value<'_>, bits: u32, is_signed: bool) -> Value<'_> {
        match bits {
            1..=128 => self.apply(Arithmetic::ToInteger { bits: bits as u8, is_signed }, [a]),
            _ => a.emitter.fail(),
        }
    }

    /// Whether `a` rounds to an integer that fits in `bits`.
    pub fn fits_integer(self, a: Value<'_>, bits: u32, is_signed: bool) -> Value<'_> {
        let (whole, exponent) =
            (self.round_to_integral(a), bits.cast_signed() - i32::from(is_signed));
        let (least, past) =
            (if is_signed { -(2f64.powi(exponent)) } else { 0.0 }, 2f64.powi(exponent));
        self.is_finite(a)
            & !self.less(whole, self.constant(a, least))
            & self.less(whole, self.constant(a, past))
    }

    /// The float that an `integer` of at most 128 bits rounds to.
    pub fn of_integer(self, integer: Value<'_>, is_signed: bool) -> Value<'_> {
        let arithmetic = Arithmetic::FromInteger { is_wide: integer.bits() > 64 };
        match is_signed {
            _ if integer.bits() > 128 => integer.emitter.fail(),
            true => self.apply(arithmetic, [integer.abs(), integer.sign()]),
            false => self.apply(arithmetic, [integer]),
        }
    }

    /// `a < b`, which is false if either is a NaN.
    pub fn less<'a>(self, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        self.apply(Arithmetic::Less, [a, b])
    }

    /// `a == b`, which is false if either is a NaN.
    pub fn equal<'a>(self, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        self.apply(Arithmetic::Equal, [a, b])
    }

    /// Whether either is a NaN.
    pub fn unordered<'a>(self, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        self.is_nan(a) | self.is_nan(b)
    }

    /// The comparison that `fcmp` spells so.
    pub fn compare<'a>(self, predicate: FloatPredicate, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        use FloatPredicate::*;
        let opposite = |it| !self.compare(it, a, b);
        match predicate {
            False => a.emitter.number(0, 1),
            Oeq => self.equal(a, b),
            Olt => self.less(a, b),
            Ogt => self.less(b, a),
            Ole => self.less(a, b) | self.equal(a, b),
            Oge => self.less(b, a) | self.equal(a, b),
            One => self.less(a, b) | self.less(b, a),
            Uno => self.unordered(a, b),
            True => opposite(False),
            Une => opposite(Oeq),
            Uge => opposite(Olt),
            Ule => opposite(Ogt),
            Ugt => opposite(Ole),
            Ult => opposite(Oge),
            Ueq => opposite(One),
            Ord => opposite(Uno),
        }
    }

    /// `a` with the sign of `sign`, a value of one bit. Like the next two, it only moves bits.
    pub fn with_sign<'a>(self, a: Value<'a>, sign: Value<'a>) -> Value<'a> {
        self.magnitude(a).concat(sign)
    }

    /// `-a`
    pub fn neg(self, a: Value<'_>) -> Value<'_> {
        self.with_sign(a, !a.sign())
    }

    /// `|a|`
    pub fn abs(self, a: Value<'_>) -> Value<'_> {
        self.magnitude(a).zext(self.format.bits())
    }

    fn magnitude(self, a: Value<'_>) -> Value<'_> {
        a.low(self.format.bits() - 1)
    }

    /// Whether `a` is a NaN.
    pub fn is_nan(self, a: Value<'_>) -> Value<'_> {
        self.magnitude(a).greater(self.format.infinity(), false)
    }

    /// Whether `a` is a signalling NaN.
    pub fn is_signalling(self, a: Value<'_>) -> Value<'_> {
        self.is_nan(a) & !a.bit(self.format.fraction_bits() - 1)
    }

    /// Whether `a` is an infinity.
    pub fn is_infinite(self, a: Value<'_>) -> Value<'_> {
        self.magnitude(a).eq(self.format.infinity())
    }

    /// Whether `a` is neither an infinity nor a NaN.
    pub fn is_finite(self, a: Value<'_>) -> Value<'_> {
        self.magnitude(a).ult(self.format.infinity())
    }

    /// Whether `a` is either zero.
    pub fn is_zero(self, a: Value<'_>) -> Value<'_> {
        self.magnitude(a).eq(0)
    }

    /// Whether `a` is a denormal number.
    pub fn is_denormal(self, a: Value<'_>) -> Value<'_> {
        self.magnitude(a).ult(1u128 << self.format.fraction_bits()) & !self.is_zero(a)
    }

    /// Whether `a` is in one of the classes that `llvm.is.fpclass` numbers so.
    pub fn is_in_classes(self, a: Value<'_>, classes: u32) -> Value<'_> {
        let (zero, denormal, signalling) =
            (self.is_zero(a), self.is_denormal(a), self.is_signalling(a));
        let by_size = [zero, denormal, self.is_finite(a) & !zero & !denormal, self.is_infinite(a)];
        let negative = by_size.iter().rev().map(|&it| it & a.sign());
        let all = [signalling, self.is_nan(a) & !signalling]
            .into_iter()
            .chain(negative)
            .chain(by_size.map(|it| it & !a.sign()));
        let chosen = all.zip(0..).filter(|&(_, class)| classes >> class & 1 == 1);
        chosen.fold(a.emitter.number(0, 1), |any, (it, _)| any | it)
    }
}
