//! Sparse memory, and where things are in the address space.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::word::{Word, mask};

/// No object is this near to null, on either side.
pub(crate) const NULL_PAGES: u64 = 0x1_0000;
/// Symbols are in the lowest 2 GiB, where the small code models expect them.
pub(crate) const SYMBOLS: Range<u64> = 0x1000_0000..0x5000_0000;
/// What the outermost function returns to. The calls that it makes return to the addresses above.
pub(crate) const RETURN_ADDRESS: u64 = 0x0800_0000;

/// The parts of the address space that depend on the width of a pointer. With 64 bits they lie
/// high, so that a pointer which is cut to 32 goes wrong.
#[derive(Clone, Debug)]
pub(crate) struct AddressSpace {
    /// A little of it lies above the outermost frame, for arguments.
    pub stack: Range<u64>,
    /// The stack pointer ahead of the outermost call.
    pub stack_top: u64,
    /// Where made-up pointers point.
    pub heap: Range<u64>,
    /// One more than the highest valid address.
    pub end: u64,
}

impl AddressSpace {
    pub(crate) fn new(pointer_bits: u32) -> Self {
        let (stack, stack_top, heap, end) = match pointer_bits {
            64 => (0x7ffe_7000_0000, 0x7ffe_7ff0_0000, 0x5555_6000_0000, 1 << 47),
            // Common numbers, such as `INT_MAX` or half of an infinity, must not look like pointers.
            _ => (0x6900_0000, 0x78b4_0000, 0x6000_0000, (1 << 32) - NULL_PAGES),
        };
        Self { stack: stack..stack + 0x1000_0000, stack_top, heap: heap..heap + 0x800_0000, end }
    }

    pub(crate) fn is_valid(&self, address: u64) -> bool {
        (NULL_PAGES..self.end).contains(&address)
    }
}

/// The part of an access that falls in one aligned word of memory.
#[derive(Clone, Copy)]
pub(crate) struct Chunk {
    /// That word's address.
    pub address: u64,
    /// Its bits that the access covers.
    pub covered: u64,
    /// How far left the accessed value is shifted to lie in that word. It may be negative.
    shift: i32,
}

impl Chunk {
    /// The one or two that an access of at most eight `bytes` falls in.
    #[inline]
    pub(crate) fn of(address: u64, bytes: u32) -> impl Iterator<Item = Self> {
        let (shift, all) = ((address % 8 * 8) as u32, mask(bytes * 8));
        let first =
            Self { address: address & !7, covered: all << shift, shift: shift.cast_signed() };
        let second = Self {
            address: first.address.wrapping_add(8),
            covered: all.unbounded_shr(64 - shift),
            shift: first.shift - 64,
        };
        [first, second].into_iter().filter(|it| it.covered != 0)
    }

    /// Adds its part of `word`, which is from memory, to the `value` that is being loaded.
    #[inline]
    pub(crate) fn load(self, value: Word, word: Word) -> Word {
        let shifted = |it: u64| it.rotate_right(self.shift.cast_unsigned());
        value.blend(word.map(shifted), shifted(self.covered))
    }

    /// Puts its part of `value` in `word`, which is in memory.
    #[inline]
    pub(crate) fn store(self, word: &mut Word, value: Word) {
        *word =
            word.blend(value.map(|it| it.rotate_left(self.shift.cast_unsigned())), self.covered);
    }
}

/// Little-endian bytes, of which only the words that were touched take room.
#[derive(Clone, Debug, Default)]
pub(crate) struct Memory(FxHashMap<u64, Word>);

impl Memory {
    /// `initial` gives the word at an aligned address that nothing has written.
    #[inline]
    pub(crate) fn load(&self, address: u64, bytes: u32, initial: impl Fn(u64) -> Word) -> Word {
        Chunk::of(address, bytes).fold(Word::default(), |value, chunk| {
            chunk.load(
                value,
                self.0.get(&chunk.address).copied().unwrap_or_else(|| initial(chunk.address)),
            )
        })
    }

    #[inline]
    pub(crate) fn store(
        &mut self,
        address: u64,
        bytes: u32,
        value: Word,
        initial: impl Fn(u64) -> Word,
    ) {
        for chunk in Chunk::of(address, bytes) {
            chunk.store(
                self.0.entry(chunk.address).or_insert_with(|| initial(chunk.address)),
                value,
            );
        }
    }

    /// How many bytes have been touched, in whole words.
    pub(crate) fn size(&self) -> u64 {
        self.0.len() as u64 * 8
    }
}
