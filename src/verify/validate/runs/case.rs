//! One input, which both versions get. Each of its words is made when it is first read.

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::execute::Format;
use crate::execute::memory::AddressSpace;
use crate::execute::op::Shape;
use crate::execute::word::{mask, mix, signed};
use crate::verify::validate::random::Random;

/// A word that comes from outside the function. Each counts the calls that have returned by then.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Key {
    /// An argument, or the result of a call.
    Register { calls: u32, slot: u32 },
    /// An aligned word of memory.
    Memory { calls: u32, address: u64 },
    /// Not zero if this call throws.
    Throws { calls: u32 },
}

/// New values for some bits of a word.
#[derive(Clone, Copy, Debug)]
pub(super) struct Assignment {
    pub key: Key,
    pub bits: u64,
    pub mask: u64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Given {
    pub bits: u64,
    /// The bits that have been made.
    pub made: u64,
    pub shape: Shape,
    is_read: bool,
}

#[derive(Clone, Default)]
pub(super) struct Case {
    /// What the words that are still to be made come from. Zero makes them as plain as can be.
    pub seed: u64,
    /// What its floats are. A register does not tell, but the code does.
    pub format: Option<Format>,
    pub words: FxHashMap<Key, Given>,
    /// The words of memory that no call changes.
    pub invariant: FxHashSet<u64>,
    /// The pointers made so far, which another may be made to alias.
    pointers: Vec<u64>,
}

impl Case {
    pub(super) fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    /// The word for `key`. Where the bits `wanted` have not been made, they become a value of `shape`.
    pub(super) fn read(
        &mut self,
        key: Key,
        wanted: u64,
        shape: Shape,
        space: &AddressSpace,
    ) -> u64 {
        let known = self.words.get_mut(&key);
        let given = known.as_deref().copied().unwrap_or_default();
        let (shift, missing) = (wanted.trailing_zeros() % 64, wanted & !given.made);
        if let Some(known) = known.filter(|_| missing == 0) {
            known.is_read = true;
            return given.bits;
        }
        let new = self.make(key, shift, wanted.count_ones().max(1), shape, space) << shift;
        let shape = if given.made == 0 { shape } else { given.shape };
        let given = Given {
            bits: given.bits | new & missing,
            made: given.made | wanted,
            shape,
            is_read: true,
        };
        self.words.insert(key, given);
        given.bits
    }

    fn make(&mut self, key: Key, shift: u32, bits: u32, shape: Shape, space: &AddressSpace) -> u64 {
        let place = match key {
            Key::Register { calls, slot } => mix(calls.into(), slot.into()),
            Key::Memory { calls, address } => mix(address, calls.into()),
            Key::Throws { .. } => return 0,
        };
        let mut random = Random(mix(self.seed, place ^ u64::from(shift)));
        // A fault of rounding needs all operands to be floats at once, wherever they come from.
        let has_floats_in_integers = (self.seed >> 4).is_multiple_of(4);
        match shape {
            Shape::Pointer
                if self.seed % 8 == 7 && !self.pointers.is_empty() && random.one_in(3) =>
            {
                self.pointers[random.below(self.pointers.len())]
            }
            Shape::Pointer
                if self.seed != 0 && matches!(key, Key::Memory { .. }) && random.one_in(16) =>
            {
                0
            }
            Shape::Pointer => {
                self.pointers.push(random.pointer(space));
                self.pointers[self.pointers.len() - 1]
            }
            _ if self.seed == 0 => 0,
            _ if let Some(format) = self.format.filter(|it| it.bits() <= bits)
                && (shape == Shape::Float && self.seed % 5 != 1
                    || has_floats_in_integers
                    || random.one_in(8)) =>
            {
                random.floats(format, bits, self.seed.is_multiple_of(3))
            }
            _ => match (self.seed % 4, random.below(4)) {
                (0, _) | (1, 1..) | (2, 3) => random.small(),
                _ => random.any(bits),
            },
        }
    }

    /// The words that the last run has read, to vary for the next.
    pub(super) fn kept(&self) -> Self {
        let mut words = FxHashMap::with_capacity_and_hasher(self.words.len(), FxBuildHasher);
        let read = self.words.iter().filter(|(_, it)| it.is_read);
        words.extend(read.map(|(&key, &given)| (key, Given { is_read: false, ..given })));
        Self {
            seed: self.seed,
            format: self.format,
            words,
            invariant: self.invariant.clone(),
            pointers: Vec::new(),
        }
    }

    pub(super) fn assign(&mut self, assignments: &[Assignment]) {
        for &Assignment { key, bits, mask } in assignments {
            let given = self.words.entry(key).or_default();
            (given.bits, given.made) = (given.bits & !mask | bits & mask, given.made | mask);
        }
    }

    /// Forgets about one in so many of its numbers, so that `seed` makes them anew.
    pub(super) fn shake(&mut self, one_in: usize, seed: u64) {
        let mut random = Random(seed);
        self.words
            .retain(|_, it| it.shape == Shape::Pointer && seed % 8 != 7 || !random.one_in(one_in));
        self.seed = seed;
    }
}

impl Random {
    /// Each is far from the others, and aligned well enough for any access.
    pub(super) fn pointer(&mut self, space: &AddressSpace) -> u64 {
        (space.heap.start + self.next() % (space.heap.end - space.heap.start)) & !0xff
    }

    fn small(&mut self) -> u64 {
        [0, 0, 1, 1, 2, 3, 4, self.next() % 40][self.below(8)]
    }

    /// A number at which a width or a sign starts to matter.
    pub(super) fn boundary(&mut self, bits: u32) -> u64 {
        let power = match self.below(4) {
            0 => self.below(bits as usize) as u32,
            1 => bits - 1,
            _ => [0, 5, 6, 7, 8, 15, 16, 31, 32, 63][self.below(10)].min(bits - 1),
        };
        let near = (1u64 << power).wrapping_add(self.next() % 3).wrapping_sub(1);
        (if self.one_in(3) { near.wrapping_neg() } else { near }) & mask(bits)
    }

    fn any(&mut self, bits: u32) -> u64 {
        let narrower = [8, 16, 32][self.below(3)].min(bits);
        match self.below(12) {
            0..4 => self.boundary(bits),
            4 => signed(self.next(), narrower).cast_unsigned(),
            5 => self.next() & mask(narrower),
            6 => {
                (0..bits / narrower).fold(0, |lanes, _| lanes << narrower | self.boundary(narrower))
            }
            _ => self.next(),
        }
    }

    /// So many `bits` of floats, side by side. Those that `test_rounding` are either tiny, or have half
    /// the digits, so that a product often lies midway between two floats.
    pub(super) fn floats(&mut self, format: Format, bits: u32, test_rounding: bool) -> u64 {
        let mut lane = || {
            let kind = if test_rounding { [7, 9, 9][self.below(3)] } else { self.below(16) };
            self.float(format, kind)
        };
        (0..bits / format.bits()).fold(0, |all, _| u64::unbounded_shl(all, format.bits()) | lane())
    }

    fn float(&mut self, format: Format, kind: usize) -> u64 {
        let (fraction, infinity) = (format.fraction_bits(), format.infinity() as u64);
        let magnitude = match kind {
            0 => [format.nan() as u64, infinity | 1][self.below(2)],
            1 => [infinity, infinity - 1, 0, 0, 1][self.below(5)],
            2 => format.encode(2f64.powi([7, 8, 15, 16, 24, 31, 32, 53, 63, 64][self.below(10)]))
                as u64,
            3..5 => format.encode(self.below(9) as f64 / 2.0) as u64,
            5..7 => self.next() % infinity,
            7..9 => self.next() & mask(fraction) >> self.below(fraction as usize),
            digits => {
                let spare = if digits < 11 { fraction / 2 } else { 0 };
                format.encode(2f64.powi(self.below(12) as i32 - 3)) as u64
                    | ((self.next() & mask(fraction)) >> spare | 1) << spare
            }
        };
        magnitude | self.next() & 1 << (format.bits() - 1)
    }
}
