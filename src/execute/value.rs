//! The bit vectors in which meanings are written: making them, taking them apart and joining them.

use std::fmt;

use super::emitter::{Emitter, Piece};
use super::op::{Kind, Slice};
use super::word::mask;

/// No type and no register is wider.
pub(super) const MAX_BITS: u32 = 1 << 16;

/// A bit vector of any width, which the instruction will compute when it runs.
///
/// A vector is one value, with its first lane lowest. `+ - * & | ^ ! << >>` work on two values of one
/// width, or on a value and a number; `>>` shifts zeros in. A condition is a value of one bit.
///
/// Nothing here panics. A misuse, such as adding two widths, makes the instruction unknown.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub(super) emitter: &'a Emitter,
    /// Its range of the emitter's pieces.
    start: u32,
    end: u32,
    bits: u32,
}

/// A [`Value`], or a number that takes the width of the value that it is combined with.
pub trait IntoValue<'a>: Copy {
    /// It, beside `other`.
    fn beside(self, other: Value<'a>) -> Value<'a>;
}

impl<'a> IntoValue<'a> for Value<'a> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

macro_rules! numbers_into_values {
    ($($number:ty),*) => {$(
        impl<'a> IntoValue<'a> for $number {
            fn beside(self, other: Value<'a>) -> Value<'a> {
                other.emitter.number(self as i128, other.bits)
            }
        }
    )*};
}

numbers_into_values!(i32, u32, i64, u64, i128, u128, usize, bool);

impl Emitter {
    /// `pieces` must not be read from the emitter while they are added.
    fn value(&self, pieces: impl IntoIterator<Item = Piece>) -> Value<'_> {
        let all = &mut *self.pieces.borrow_mut();
        let start = all.len();
        let bits = pieces.into_iter().map(|piece| append(all, start, piece)).sum();
        Value { emitter: self, start: start as u32, end: all.len() as u32, bits }
    }

    /// Makes the instruction unknown, and gives something to go on with.
    pub(super) fn fail(&self) -> Value<'_> {
        self.has_failed.set(true);
        self.number(0, 1)
    }

    /// The widths of the words of so many bits.
    fn word_widths(&self, bits: u32) -> impl Iterator<Item = u32> + use<> {
        let is_sound = (1..=MAX_BITS).contains(&bits);
        self.has_failed.set(self.has_failed.get() || !is_sound);
        let bits = if is_sound { bits } else { 1 };
        (0..bits).step_by(64).map(move |at| (bits - at).min(64))
    }

    /// `value`, cut or extended with its sign.
    pub(super) fn number(&self, value: i128, bits: u32) -> Value<'_> {
        self.value(self.word_widths(bits).zip(0..).map(|(bits, word)| Piece::Constant {
            value: value.unbounded_shr(word * 64) as u64 & mask(bits),
            bits: bits as u8,
        }))
    }

    pub(super) fn undefined(&self, bits: u32) -> Value<'_> {
        let noise = self.slots.borrow().noise;
        self.value(self.word_widths(bits).map(|bits| Piece::Slot(Slice::low(noise, bits))))
    }

    pub(super) fn read(&self, slices: impl IntoIterator<Item = Slice>) -> Value<'_> {
        self.value(slices.into_iter().map(Piece::Slot))
    }

    /// The result, of `bits`, of an operation on values of at most a word.
    pub(super) fn apply<const N: usize>(
        &self,
        kind: Kind,
        bits: u32,
        inputs: [Value<'_>; N],
    ) -> Value<'_> {
        self.read([Slice::low(self.emit(kind, bits, &inputs.map(Value::slice)), bits)])
    }

    /// `values` side by side, the first lowest.
    pub(super) fn join<'a>(&'a self, values: impl IntoIterator<Item = Value<'a>>) -> Value<'a> {
        let mut values = values.into_iter();
        let Some(first) = values.next() else { return self.fail() };
        let Some(second) = values.next() else { return first };
        // Making the values adds pieces, so that must be over before this one's are added.
        let rest = Vec::from_iter(values);
        self.gather([first, second].iter().chain(&rest).map(|it| (*it, 0, it.bits)))
    }

    /// Joins so many bits, from an offset, of each value.
    fn gather<'a>(&'a self, parts: impl IntoIterator<Item = (Value<'a>, u32, u32)>) -> Value<'a> {
        let mut all = self.pieces.borrow_mut();
        let (start, mut total) = (all.len(), 0);
        for (value, offset, bits) in parts {
            let mut at = 0;
            for index in value.start..value.end {
                let piece = all[index as usize];
                let (from, to) = (offset.max(at), (offset + bits).min(at + piece.bits()));
                if from < to {
                    total += append(&mut all, start, piece.part(from - at, to - from));
                }
                at += piece.bits();
            }
        }
        let end = all.len() as u32;
        drop(all);
        if total > MAX_BITS {
            self.fail()
        } else {
            Value { emitter: self, start: start as u32, end, bits: total }
        }
    }
}

/// Adds `piece` to the value that begins at `start`, and gives its width.
fn append(all: &mut Vec<Piece>, start: usize, piece: Piece) -> u32 {
    match all[start..].last_mut().and_then(|last| Some((last.join(piece)?, last))) {
        Some((joined, last)) => *last = joined,
        None => all.push(piece),
    }
    piece.bits()
}

impl<'a> Value<'a> {
    /// Its width.
    pub fn bits(self) -> u32 {
        self.bits
    }

    /// The number that it is in every run, if it is one and fits in a word.
    pub fn as_constant(self) -> Option<u64> {
        match self.emitter.pieces.borrow()[self.start as usize..self.end as usize] {
            [Piece::Constant { value, .. }] => Some(value),
            _ => None,
        }
    }

    /// A number of the same width.
    #[must_use]
    pub fn constant(self, number: impl IntoValue<'a>) -> Self {
        number.beside(self)
    }

    /// Whether both are the very same bits, as in `XOR32rr undef $eax, undef $eax`.
    pub(super) fn is(self, other: Self) -> bool {
        let pieces = self.emitter.pieces.borrow();
        let noise = self.emitter.slots.borrow().noise;
        let [own, others] = [self, other].map(|it| &pieces[it.start as usize..it.end as usize]);
        own == others && !own.iter().any(|it| matches!(it, Piece::Slot(it) if it.slot == noise))
    }

    /// Puts a value of at most a word in one slot, for an operation to read.
    pub(super) fn slice(self) -> Slice {
        let emitter = self.emitter;
        if self.bits > 64 {
            return emitter.fail().slice();
        }
        let pieces = emitter.pieces.borrow();
        let in_slot = |piece: Piece| match piece {
            Piece::Slot(slice) => slice,
            Piece::Constant { value, bits } => Slice::low(emitter.constant(value), bits.into()),
        };
        let [first, rest @ ..] = &pieces[self.start as usize..self.end as usize] else {
            unreachable!("a value has a bit")
        };
        let (mut whole, mut at) = (in_slot(*first), first.bits());
        for &piece in rest {
            // An operation extends its inputs with zeros.
            if !matches!(piece, Piece::Constant { value: 0, .. }) {
                let (kind, bits) = (Kind::Insert(piece.bits() as u8, at as u8), at + piece.bits());
                whole = Slice::low(emitter.emit(kind, bits, &[whole, in_slot(piece)]), bits);
            }
            at += piece.bits();
        }
        whole
    }

    /// So many `bits` from `offset` up.
    #[must_use]
    pub fn extract(self, offset: u32, bits: u32) -> Self {
        match offset.checked_add(bits) {
            _ if (offset, bits) == (0, self.bits) => self,
            Some(end) if bits > 0 && end <= self.bits => {
                self.emitter.gather([(self, offset, bits)])
            }
            _ => self.emitter.fail(),
        }
    }

    /// Its lowest `bits`.
    #[must_use]
    pub fn low(self, bits: u32) -> Self {
        self.extract(0, bits)
    }

    /// Its highest `bits`.
    #[must_use]
    pub fn high(self, bits: u32) -> Self {
        self.extract(self.bits.wrapping_sub(bits), bits)
    }

    /// One bit.
    #[must_use]
    pub fn bit(self, index: u32) -> Self {
        self.extract(index, 1)
    }

    /// Its highest bit.
    #[must_use]
    pub fn sign(self) -> Self {
        self.high(1)
    }

    /// It, with `high` above it.
    #[must_use]
    pub fn concat(self, high: Self) -> Self {
        self.emitter.join([self, high])
    }

    /// It, with `part` in the place of the bits from `offset` up.
    #[must_use]
    pub fn insert(self, offset: u32, part: Self) -> Self {
        match offset.checked_add(part.bits).filter(|&end| end <= self.bits) {
            Some(end) => self.emitter.gather([
                (self, 0, offset),
                (part, 0, part.bits),
                (self, end, self.bits - end),
            ]),
            None => self.emitter.fail(),
        }
    }

    /// It, cut to `bits` or with `fill` of the missing width above it.
    fn resize(self, bits: u32, fill: impl FnOnce(u32) -> Self) -> Self {
        if bits <= self.bits { self.low(bits) } else { self.concat(fill(bits - self.bits)) }
    }

    /// It, extended with zeros or cut to `bits`.
    #[must_use]
    pub fn zext(self, bits: u32) -> Self {
        self.resize(bits, |missing| self.emitter.number(0, missing))
    }

    /// It, extended with undefined bits or cut to `bits`.
    #[must_use]
    pub fn anyext(self, bits: u32) -> Self {
        self.resize(bits, |missing| self.emitter.undefined(missing))
    }

    /// It, extended with its sign or cut to `bits`.
    #[must_use]
    pub fn sext(self, bits: u32) -> Self {
        match bits {
            _ if bits <= self.bits => self.low(bits),
            ..=64 => self.sign_extend_word(bits),
            65..=MAX_BITS => self.resize(bits, |missing| {
                self.sign().sext(64).splat(missing.div_ceil(64)).low(missing)
            }),
            _ => self.emitter.fail(),
        }
    }

    /// [`sext`](Self::sext) or [`zext`](Self::zext).
    #[must_use]
    pub fn extend(self, bits: u32, is_signed: bool) -> Self {
        if is_signed { self.sext(bits) } else { self.zext(bits) }
    }

    /// Its words, the lowest first. The last may be narrower.
    pub(super) fn words(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        (0..self.bits).step_by(64).map(move |at| self.extract(at, (self.bits - at).min(64)))
    }

    /// The lane with this index, of lanes of `bits`.
    #[must_use]
    pub fn lane(self, bits: u32, index: u32) -> Self {
        self.extract(bits.saturating_mul(index), bits)
    }

    /// Its lanes of `bits`, the lowest first. There is at least one.
    pub fn lanes(self, bits: u32) -> Vec<Self> {
        match self.bits.checked_rem(bits) {
            Some(0) => (0..self.bits / bits).map(|index| self.lane(bits, index)).collect(),
            _ => vec![self.emitter.fail()],
        }
    }

    /// `count` copies side by side.
    #[must_use]
    pub fn splat(self, count: u32) -> Self {
        if self.bits.saturating_mul(count) > MAX_BITS {
            return self.emitter.fail();
        }
        self.emitter.join((0..count).map(|_| self))
    }

    /// What `each` makes of its lanes of `bits`, side by side.
    #[must_use]
    pub fn map(self, bits: u32, each: impl FnMut(Self) -> Self) -> Self {
        self.emitter.join(self.lanes(bits).into_iter().map(each))
    }

    /// What `each` makes of its lanes of `bits` and those of `other`, side by side.
    #[must_use]
    pub fn zip(self, other: Self, bits: u32, mut each: impl FnMut(Self, Self) -> Self) -> Self {
        let lanes = self.lanes(bits).into_iter().zip(self.matching(other).lanes(bits));
        self.emitter.join(lanes.map(|(a, b)| each(a, b)))
    }

    /// Its lanes of `bits`, combined from the lowest up.
    #[must_use]
    pub fn reduce(self, bits: u32, each: impl FnMut(Self, Self) -> Self) -> Self {
        self.lanes(bits).into_iter().reduce(each).expect("there is a lane")
    }

    /// Its lanes of `bits` in the opposite order. With 8, that swaps its bytes.
    #[must_use]
    pub fn reverse_lanes(self, bits: u32) -> Self {
        self.emitter.join(self.lanes(bits).into_iter().rev())
    }

    /// The lane of `bits` that `index` names when it runs, or `otherwise` if there is no such lane.
    #[must_use]
    pub fn pick_lane(self, bits: u32, index: Self, otherwise: Self) -> Self {
        let lanes = self.lanes(bits).into_iter().zip(0..=mask(index.bits.min(64)));
        lanes.fold(otherwise, |rest, (lane, number)| index.eq(number).select(lane, rest))
    }

    /// `other` if it has the same width.
    pub(super) fn matching(self, other: impl IntoValue<'a>) -> Self {
        let other = other.beside(self);
        if other.bits == self.bits { other } else { self.emitter.fail().zext(self.bits) }
    }

    /// What `each` makes of its words, given their offsets, side by side.
    pub(super) fn each_word(self, mut each: impl FnMut(u32, Self) -> Self) -> Self {
        self.emitter.join(self.words().zip((0..).step_by(64)).map(|(word, at)| each(at, word)))
    }

    /// It, made poison if `condition` holds.
    #[must_use]
    pub fn poison_if(self, condition: Self) -> Self {
        if condition.as_constant() == Some(0) {
            return self;
        }
        self.each_word(|_, word| self.emitter.apply(Kind::Poison, word.bits, [word, condition]))
    }

    /// It, made poison if `source` is. Moving bits about, as an extension does, would not spread that.
    #[must_use]
    pub fn infected_by(self, source: Self) -> Self {
        if source.as_constant().is_some() {
            return self;
        }
        self.each_word(|_, word| {
            self.emitter.apply(Kind::Infect, word.bits, [word, source.low(source.bits.min(64))])
        })
    }

    /// It, made undefined if `condition` holds.
    #[must_use]
    pub fn undefined_if(self, condition: Self) -> Self {
        if condition.as_constant() == Some(0) {
            return self;
        }
        self.each_word(|_, word| {
            self.emitter.apply(Kind::Undefine, word.bits, [word, condition.sext(word.bits)])
        })
    }

    /// It, made undefined. A run that does not mind that still sees the same bits.
    #[must_use]
    pub fn undefine(self) -> Self {
        self.undefined_if(self.emitter.number(1, 1))
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Value(s{})", self.bits)
    }
}
