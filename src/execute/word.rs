//! Sixty-four bits, each of which may be undefined or poison, and integer arithmetic on them.
//!
//! An undefined bit still has a value: the one that a processor would happen to hold. So code can
//! run on past it, and the mask says which results another run might not repeat.

use num_bigint::BigInt;

/// The unit of registers, memory and every [`Op`](super::op::Op).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Word {
    pub bits: u64,
    /// Includes the poison bits.
    pub undefined: u64,
    pub poison: u64,
}

/// The lowest `bits` set.
#[inline]
pub(crate) fn mask(bits: u32) -> u64 {
    !u64::MAX.unbounded_shl(bits)
}

/// The lowest `bits` of `value`, of which there is at least one, read as signed.
#[inline]
pub(crate) fn signed(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)).cast_signed() >> (64 - bits)
}

/// A hash of two numbers that is the same in every run of the program.
#[inline]
pub(crate) fn mix(one: u64, other: u64) -> u64 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    fold(fold(one ^ 0x243f_6a88_85a3_08d3, 0x9e37_79b9_7f4a_7c15) ^ other, 0xd6e8_feb8_6659_fd93)
}

impl Word {
    pub(crate) const fn new(bits: u64) -> Self {
        Self { bits, undefined: 0, poison: 0 }
    }

    /// Undefined, and happening to hold `bits`.
    pub(crate) const fn garbage(bits: u64) -> Self {
        Self { bits, undefined: u64::MAX, poison: 0 }
    }

    /// The 64 bits of `number` from the bit `offset` up.
    pub(crate) fn of_integer(number: &BigInt, offset: u64) -> Self {
        Self::new(((number >> offset) & BigInt::from(u64::MAX)).try_into().expect("it has 64 bits"))
    }

    /// Moves the value and both masks alike.
    #[inline]
    pub(crate) fn map(self, each: impl Fn(u64) -> u64) -> Self {
        Self { bits: each(self.bits), undefined: each(self.undefined), poison: each(self.poison) }
    }

    /// The `bits` from `shift` up, extended with zeros.
    #[inline]
    pub(crate) fn extract(self, shift: u32, bits: u32) -> Self {
        let within = mask(bits);
        self.map(|it| it >> shift & within)
    }

    /// The bits of `other` that are in `chosen`, and its own elsewhere.
    #[inline]
    pub(crate) fn blend(self, other: Self, chosen: u64) -> Self {
        let pick = |own: u64, other: u64| own & !chosen | other & chosen;
        Self {
            bits: pick(self.bits, other.bits),
            undefined: pick(self.undefined, other.undefined),
            poison: pick(self.poison, other.poison),
        }
    }

    /// The least and the greatest number that it may be.
    fn bounds(self) -> (u64, u64) {
        (self.bits & !self.undefined, self.bits | self.undefined)
    }

    /// `yes` if this one-bit condition holds, and else `no`.
    #[inline]
    pub(crate) fn select(self, yes: Self, no: Self, bits: u32) -> Self {
        let chosen = if self.bits != 0 { yes } else { no };
        match self {
            Self { undefined: 0, .. } => chosen,
            Self { poison: 0, .. } => Self {
                undefined: yes.undefined | no.undefined | yes.bits ^ no.bits,
                poison: yes.poison | no.poison,
                ..chosen
            },
            _ => chosen.poisoned(bits),
        }
    }

    pub(crate) fn poisoned(self, bits: u32) -> Self {
        Self { undefined: mask(bits), poison: mask(bits), ..self }
    }
}

/// Every bit from the lowest set one up, which is as far as a carry can reach.
fn upwards(bits: u64) -> u64 {
    bits | bits.wrapping_neg()
}

/// An operation on two integers of one width. None traps, and none makes poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Add,
    Sub,
    Mul,
    UMulHigh,
    SMulHigh,
    /// Like the other divisions, it gives zero for a divisor of zero.
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    /// Like the other shifts, it takes any amount, and shifts everything out for a large one.
    Shl,
    LShr,
    AShr,
    Eq,
    ULt,
    SLt,
    /// Stands for a function that is not known.
    Hash,
}

impl Binary {
    pub(crate) fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::ULt | Self::SLt)
    }

    #[inline]
    pub(crate) fn on_numbers(self, a: u64, b: u64, bits: u32) -> u64 {
        let as_signed = || (signed(a, bits), signed(b, bits));
        let amount = b.min(64) as u32;
        let result = match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::UMulHigh => ((u128::from(a) * u128::from(b)) >> bits) as u64,
            Self::SMulHigh => {
                ((i128::from(as_signed().0) * i128::from(as_signed().1)) >> bits) as u64
            }
            Self::UDiv | Self::SDiv | Self::URem | Self::SRem if b == 0 => 0,
            Self::UDiv => a / b,
            Self::SDiv => as_signed().0.wrapping_div(as_signed().1).cast_unsigned(),
            Self::URem => a % b,
            Self::SRem => as_signed().0.wrapping_rem(as_signed().1).cast_unsigned(),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a.unbounded_shl(amount),
            Self::LShr => a.unbounded_shr(amount),
            Self::AShr => signed(a, bits).unbounded_shr(amount).cast_unsigned(),
            Self::Eq => u64::from(a == b),
            Self::ULt => u64::from(a < b),
            Self::SLt => u64::from(as_signed().0 < as_signed().1),
            Self::Hash => mix(a, b),
        };
        result & mask(bits)
    }

    #[inline]
    pub(crate) fn apply(self, a: Word, b: Word, bits: u32) -> Word {
        let result = self.on_numbers(a.bits, b.bits, bits);
        if a.undefined | b.undefined == 0 {
            Word::new(result)
        } else {
            self.blur(result, a, b, bits)
        }
    }

    /// `result`, with the bits marked that depend on an undefined bit of `a` or `b`.
    #[cold]
    fn blur(self, result: u64, a: Word, b: Word, bits: u32) -> Word {
        let all = if self.is_comparison() { 1 } else { mask(bits) };
        let either = a.undefined | b.undefined;
        let ((a_min, a_max), (b_min, b_max)) = (a.bounds(), b.bounds());
        let less = |flip: u64| {
            let [a, b] = [a, b].map(|it| Word { bits: it.bits ^ flip, ..it }.bounds());
            u64::from(a.1 >= b.0 && a.0 < b.1)
        };
        if self == Self::Hash {
            // An undefined result would match anything, and so clear what nobody looked at.
            return Word::new(mix(a_min, b_min));
        }
        let is_shift = matches!(self, Self::Shl | Self::LShr | Self::AShr);
        if is_shift && b.undefined == 0 {
            return a.map(|it| self.on_numbers(it, b.bits, bits));
        }
        let undefined = match self {
            Self::Add => either | a_min.wrapping_add(b_min) ^ a_max.wrapping_add(b_max),
            Self::Sub => either | a_min.wrapping_sub(b_max) ^ a_max.wrapping_sub(b_min),
            Self::Mul => upwards(
                a.undefined.unbounded_shl(b_max.trailing_zeros())
                    | b.undefined.unbounded_shl(a_max.trailing_zeros()),
            ),
            Self::And => either & a_max & b_max,
            Self::Or => either & !a_min & !b_min,
            Self::Xor => either,
            Self::Eq => u64::from((a.bits ^ b.bits) & !either == 0),
            Self::ULt => less(0),
            Self::SLt => less(1 << (bits - 1)),
            _ => all,
        };
        // A bitwise operation may hold several lanes, and poison stays in its own.
        let poison = match self {
            Self::And | Self::Or | Self::Xor => a.poison | b.poison,
            _ if a.poison | b.poison != 0 => all,
            _ => 0,
        };
        Word { bits: result, undefined: undefined & all | poison, poison }
    }
}

/// An operation on one integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    /// From the width of the input.
    SignExtend,
    ReverseBits,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
}

impl Unary {
    /// `a` has `from` bits, and the result has `bits`.
    #[inline]
    pub(crate) fn apply(self, a: Word, from: u32, bits: u32) -> Word {
        let count = |it: u64| match self {
            Self::CountOnes => u64::from(it.count_ones()),
            Self::LeadingZeros => u64::from(it.leading_zeros() - (64 - bits)),
            _ => u64::from(it.trailing_zeros().min(bits)),
        };
        match self {
            Self::SignExtend => a.map(|it| signed(it, from).cast_unsigned() & mask(bits)),
            Self::ReverseBits => a.map(|it| it.reverse_bits() >> (64 - bits)),
            _ if a.poison != 0 => Word::new(count(a.bits)).poisoned(bits),
            _ => {
                let is_open = count(a.bounds().0) != count(a.bounds().1);
                let undefined = if is_open { mask(bits.ilog2() + 1) } else { 0 };
                Word { bits: count(a.bits), undefined, poison: 0 }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every bit that some choice of the undefined bits changes must be marked.
    #[test]
    fn no_undefined_bit_goes_unmarked() {
        use Binary::*;
        let words = || {
            (0..8).flat_map(|bits| (0..8).map(move |undefined| Word { bits, undefined, poison: 0 }))
        };
        let choices = |it: Word| (0..8).map(move |noise| it.bits ^ noise & it.undefined);
        for operation in [Add, Sub, Mul, SMulHigh, UDiv, And, Or, Xor, Shl, AShr, Eq, ULt, SLt] {
            for (a, b) in words().flat_map(|a| words().map(move |b| (a, b))) {
                let result = operation.apply(a, b, 3);
                for (x, y) in choices(a).flat_map(|x| choices(b).map(move |y| (x, y))) {
                    let changed = operation.on_numbers(x, y, 3) ^ result.bits;
                    assert_eq!(changed & !result.undefined, 0, "{operation:?} of {a:?} and {b:?}");
                }
            }
        }
    }
}
