//! The memory of a plain run. The code can reach nothing else.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::image::Image;
use super::memory::{AddressSpace, Chunk, Memory, SYMBOLS};
use super::op::{Access, Fault};
use super::outcome::Bits;
use super::runner::Limits;
use super::step::Environment;
use super::word::Word;

pub(super) struct Sandbox<'a> {
    pub image: &'a Image<'a>,
    pub space: AddressSpace,
    pub limits: Limits,
    pub steps: u64,
    /// Past so many steps it next looks whether to go on.
    checkpoint: u64,
    is_interrupted: fn() -> bool,
    /// What memory that nothing defines holds.
    rest: Word,
    memory: Memory,
    /// A bit for each byte outside the stack that the code has written, by the address of its word.
    written: FxHashMap<u64, u64>,
    /// The stores since they were last taken, in a traced run.
    pub stores: Option<Vec<(u64, Bits)>>,
    /// The bounds of the last symbol that was stored to, which is not constant.
    writable: Range<u64>,
}

impl<'a> Sandbox<'a> {
    pub(super) fn new(
        image: &'a Image<'a>,
        limits: Limits,
        is_interrupted: fn() -> bool,
        is_rest_zero: bool,
    ) -> Self {
        let rest = if is_rest_zero { Word::default() } else { Word::garbage(0) };
        let (memory, written, stores, writable) = Default::default();
        Self {
            space: AddressSpace::new(image.ir.pointer_bits),
            image,
            limits,
            steps: 0,
            checkpoint: 0,
            is_interrupted,
            rest,
            memory,
            written,
            stores,
            writable,
        }
    }

    fn initial(&self) -> impl Fn(u64) -> Word + use<'a> {
        let (image, rest, frames) =
            (self.image, self.rest, self.space.stack.start..self.space.stack_top);
        move |address| match address {
            _ if frames.contains(&address) => Word::garbage(0),
            _ if SYMBOLS.contains(&address) => image.initial(address).unwrap_or(rest),
            _ => rest,
        }
    }

    #[inline]
    pub(super) fn get(&self, address: u64, bytes: u32) -> Word {
        self.memory.load(address, bytes, self.initial())
    }

    /// Writes for the input, wherever that says.
    pub(super) fn put(&mut self, address: u64, bytes: u32, value: Word) {
        self.memory.store(address, bytes, value, self.initial());
    }

    /// Each run of bytes that the code has written outside the stack.
    pub(super) fn written(&self) -> Vec<(u64, Bits)> {
        let bytes = self.written.iter().flat_map(|(&word, &mask)| {
            (0..8).filter(move |it| mask >> (it * 8) & 1 == 1).map(move |it| word + it)
        });
        let bytes = Vec::from_iter(BTreeSet::from_iter(bytes));
        let value = |run: &[u64]| Bits::of(run.iter().map(|&it| (self.get(it, 1), 8)));
        // A line for each word reads better than one long number.
        bytes
            .chunk_by(|one, next| one + 1 == *next && next % 8 != 0)
            .map(|run| (run[0], value(run)))
            .collect()
    }
}

impl Environment for Sandbox<'_> {
    fn minds_undefined(&self) -> bool {
        true
    }

    #[inline]
    fn load(&mut self, address: u64, access: Access) -> Result<Word, Fault> {
        if !self.space.is_valid(address) {
            return Err(Fault::BadAddress);
        }
        Ok(self.get(address, access.bytes.into()))
    }

    #[inline]
    fn store(&mut self, address: u64, access: Access, value: Word) -> Result<(), Fault> {
        let bytes = u32::from(access.bytes);
        if !self.space.stack.contains(&address) {
            if !self.space.is_valid(address) {
                return Err(Fault::BadAddress);
            }
            if SYMBOLS.contains(&address) && !self.writable.contains(&address) {
                let object = self.image.object_at(address).ok_or(Fault::BadAddress)?;
                if object.is_constant {
                    return Err(Fault::ReadOnly);
                }
                self.writable = object.address..object.address + object.size;
            }
            for chunk in Chunk::of(address, bytes) {
                *self.written.entry(chunk.address).or_default() |= chunk.covered;
            }
        }
        self.put(address, bytes, value);
        if let Some(stores) = &mut self.stores {
            stores.push((address, Bits::of([(value, bytes * 8)])));
        }
        if self.memory.size() > self.limits.memory { Err(Fault::MemoryLimit) } else { Ok(()) }
    }

    #[inline]
    fn spend(&mut self, steps: u64) -> Result<(), Fault> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > self.checkpoint {
            if self.steps > self.limits.steps || (self.is_interrupted)() {
                return Err(Fault::StepLimit);
            }
            self.checkpoint = self.limits.steps.min(self.steps.saturating_add(1 << 20));
        }
        Ok(())
    }
}
