//! What a target tells the interpreter: where its registers are, how it calls, and what its opcodes do.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::op::Slice;
use super::{Atomicity, Inst, NanRule, Value};
use crate::model::{Function, Name, Register};
use crate::target::machine::{ClassId, Machine};

/// An instruction set.
pub trait Isa: Send + Sync {
    /// How functions are called on `machine`, or `None` if this is not its instruction set.
    fn convention(&self, machine: &Machine<'_>) -> Option<Convention>;

    /// Where the register with this name is. A tuple has several fields, the lowest first.
    ///
    /// An instruction with an explicit operand that has no place is unknown. An implicit one is
    /// ignored, which suits registers such as `$mxcsr`.
    fn register(&self, name: &str, convention: &Convention) -> Option<Fields>;

    /// Says what `inst` does, or gives `None` if that is not known.
    fn lower(&self, inst: Inst<'_>) -> Option<()>;

    /// The registers that have a fixed value when a run starts, such as a float unit's control word.
    fn presets(&self) -> &[(Field, u64)] {
        &[]
    }

    /// What the opcode of `inst`, which loads or stores, guarantees to other threads.
    fn atomicity(&self, _inst: Inst<'_>) -> Atomicity {
        Atomicity::FULL
    }

    /// How many bytes below the stack pointer `function` may rely on. A signal overwrites the rest.
    fn red_zone(&self, _machine: &Machine<'_>, _function: &Function) -> u64 {
        0
    }

    /// The virtual register that `function` uses as its PIC base, if a later pass has yet to define it.
    /// It starts as zero.
    fn pending_pic_base(&self, _function: &Function) -> Option<Register> {
        None
    }

    /// What a `COPY` writes, if it does more than move bits.
    fn converting_copy<'a>(&self, _inst: Inst<'a>) -> Option<Value<'a>> {
        None
    }

    /// How many low bits of its registers a copy into `class` keeps.
    fn kept_bits(&self, machine: &Machine<'_>, class: ClassId) -> Option<u32> {
        machine.class_bits(class)
    }

    /// Whether the target's patterns use this `INSERT_SUBREG` into an `IMPLICIT_DEF` as they would
    /// `SUBREG_TO_REG`, and rely on the zeros above the inserted register.
    fn widens_by_insertion(&self, _inst: Inst<'_>) -> bool {
        false
    }

    /// What a symbol with target flags stands for, such as the page of its address.
    fn relocate<'a>(&self, _inst: Inst<'a>, _operand: usize) -> Option<Value<'a>> {
        None
    }

    /// Says what the target's own library routine does that `inst` is named after, but for its return.
    fn lower_routine(&self, _inst: Inst<'_>) -> Option<()> {
        None
    }
}

/// The C calling convention of a machine. Registers go by their names, without the `$`.
#[derive(Clone, Debug)]
pub struct Convention {
    /// The width of a pointer, and of a slot for an argument on the stack.
    pub pointer_bits: u32,
    /// How many words the [`Field`]s of all registers take, the flags included.
    pub words: u32,
    /// The stack pointer.
    pub stack_pointer: &'static str,
    /// What the stack pointer is a multiple of at a call.
    pub stack_alignment: u64,
    /// Likewise, in the variant of the ABI that asks for least.
    pub least_stack_alignment: u64,
    /// Where a call puts the return address. Without one, it is pushed.
    pub link_register: Option<&'static str>,
    /// In order. Those that do not fit go on the stack.
    pub integer_arguments: &'static [&'static str],
    /// Likewise, each by its widest name.
    pub float_arguments: &'static [&'static str],
    /// An argument's position picks its register in either list, and none takes two, as on Win64.
    pub has_positional_arguments: bool,
    /// In order.
    pub integer_results: &'static [&'static str],
    /// Likewise.
    pub float_results: &'static [&'static str],
    /// What the unwinder fills for a landing pad: the exception, and the selector.
    pub exception_registers: [&'static str; 2],
    /// The registers that hold the thread pointer on entry.
    pub thread_pointers: &'static [&'static str],
    /// The IR's address space for offsets from the thread pointer, if it has one.
    pub thread_address_space: Option<u32>,
    /// Only a store can be overtaken, and only by a load.
    pub has_total_store_order: bool,
    /// Which NaN its usual float instructions give.
    pub nans: NanRule,
}

/// The fields of one register.
pub type Fields = SmallVec<[Field; 1]>;

/// A run of bits of one hardware register, which takes one or more words of the register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// The first word of the hardware register, and its width.
    pub(super) word: u32,
    pub(super) size: u32,
    pub(super) offset: u32,
    pub(super) bits: u32,
    pub(super) clears_above: bool,
}

impl Field {
    /// The first words are for flags. A flag that nothing reads is not computed.
    pub const FLAG_WORDS: u32 = 16;
    const NO_WORD: u32 = u32::MAX;

    /// A whole hardware register, from `word` on. That is at least [`FLAG_WORDS`](Self::FLAG_WORDS).
    pub const fn register(word: u32, bits: u32) -> Self {
        Self { word, size: bits, offset: 0, bits, clears_above: false }
    }

    /// The flag with this number, which is below [`FLAG_WORDS`](Self::FLAG_WORDS).
    pub const fn flag(number: u32) -> Self {
        Self::register(number, 1)
    }

    /// A register that reads as zero, whatever is written to it.
    pub const fn zero(bits: u32) -> Self {
        Self::register(Self::NO_WORD, bits)
    }

    /// So many of its `bits`, from `offset` up.
    #[must_use]
    pub const fn part(self, offset: u32, bits: u32) -> Self {
        Self { offset: self.offset + offset, bits, ..self }
    }

    /// The same, where every write clears the bits above it, as one of `$eax` does.
    #[must_use]
    pub const fn clearing(self) -> Self {
        Self { clears_above: true, ..self }
    }

    /// Its width.
    pub const fn bits(self) -> u32 {
        self.bits
    }

    pub(crate) fn is_zero(self) -> bool {
        self.word == Self::NO_WORD
    }

    /// The hardware register from this field's first bit up.
    pub(super) fn upwards(self) -> Self {
        Self { bits: self.size - self.offset, ..self }
    }

    /// Its bits in each word that it has any of, the lowest first.
    pub(crate) fn slices(self) -> impl Iterator<Item = Slice> {
        let (start, end) =
            (self.offset, if self.is_zero() { self.offset } else { self.offset + self.bits });
        let words = (start / 64..end.div_ceil(64)).filter(move |_| start < end);
        words.map(move |word| {
            let (from, to) = (start.max(word * 64), end.min(word * 64 + 64));
            Slice { slot: self.word + word, shift: (from % 64) as u8, bits: (to - from) as u8 }
        })
    }
}

type Meaning = dyn for<'a> Fn(Inst<'a>) -> Option<()> + Send + Sync;

/// What opcodes mean. There is no global set, so two users of the library never collide.
#[derive(Clone, Default)]
pub struct Meanings {
    isas: Vec<Arc<dyn Isa>>,
    pub(super) opcodes: FxHashMap<Name, Arc<Meaning>>,
}

impl Meanings {
    /// Those of the generic opcodes, x86, AArch64 and RISC-V.
    pub fn built_in() -> Self {
        Self::default()
    }

    /// Gives an opcode a meaning, in place of any that it has. The tables need not know the opcode.
    pub fn define(
        &mut self,
        opcode: &str,
        meaning: impl for<'a> Fn(Inst<'a>) -> Option<()> + Send + Sync + 'static,
    ) {
        self.opcodes.insert(opcode.into(), Arc::new(meaning));
    }

    /// Adds an instruction set. It takes the place of earlier ones for the machines that it serves.
    pub fn register(&mut self, isa: impl Isa + 'static) {
        self.isas.push(Arc::new(isa));
    }

    pub(super) fn isa(&self, machine: &Machine<'_>) -> Option<(&dyn Isa, Convention)> {
        let mut all = self.isas.iter().rev().map(|it| &**it).chain(machine.tables().backend().isa);
        all.find_map(|isa| Some((isa, isa.convention(machine)?)))
    }
}

impl fmt::Debug for Meanings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Meanings").field("opcodes", &self.opcodes.keys()).finish_non_exhaustive()
    }
}
