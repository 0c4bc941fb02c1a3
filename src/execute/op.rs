//! The micro-operations that every instruction is lowered to.
//!
//! They work on slots of one [`Word`](super::word::Word) each. Physical registers, virtual registers,
//! constants and temporaries all live in one array of slots.

use super::float::FloatOp;
use super::ordering::{Fence, Strength};
use super::word::{Binary, Unary};

/// Some bits of a slot. An operation reads them extended with zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Slice {
    pub slot: u32,
    pub shift: u8,
    /// Zero for an input that the operation does not have.
    pub bits: u8,
}

impl Slice {
    pub(crate) fn low(slot: u32, bits: u32) -> Self {
        Self { slot, shift: 0, bits: bits as u8 }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Op {
    pub kind: Kind,
    /// The width that it works in.
    pub bits: u8,
    /// The slot that it fills, if its kind [has a result](Kind::has_result).
    pub to: u32,
    /// Called `a`, `b` and `c` below.
    pub inputs: [Slice; 3],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Move,
    /// `a`, with `b` in the place of this many bits from this shift up.
    Insert(u8, u8),
    /// `a`, with each set bit from this one up made undefined. A copy of `$eax` that is coalesced
    /// away leaves the top of `$rax` as it is, and a real one clears it.
    MaybeClear(u8),
    /// `a`, made undefined where `b` is set.
    Undefine,
    /// `a`, made poison if `b` holds.
    Poison,
    /// `a`, made poison if any bit of `b` is.
    Infect,
    /// `a`, with its poison only undefined, or with all of it defined if this says so.
    Freeze(bool),
    /// `b` if `a` holds, and else `c`.
    Select,
    Unary(Unary),
    Binary(Binary),
    /// Takes its inputs from the argument stack instead if its format or its result is wider than a word.
    Float(FloatOp),
    /// Puts `a` on the argument stack.
    Push,
    /// Replaces a dividend and a divisor on the argument stack by the quotient and the remainder, unsigned.
    WideDivide,
    /// This word of the results that the last wide operation left.
    Result(u16),
    /// From the address `a`, if `c` holds.
    Load(Access),
    /// `b` to the address `a`, if `c` holds.
    Store(Access),
    /// `c` bytes to the address `a` from `b`, which may overlap.
    CopyMemory,
    /// The byte `b` to `c` bytes at the address `a`.
    FillMemory,
    /// The difference of the first of `c` bytes that differ at the addresses `a` and `b`.
    CompareMemory,
    /// Stops unless `a` holds.
    Require(Fault),
    /// Tells the environment something, with `a` and `b`.
    Mark(Mark),
    /// A place to go to. None is left in a finished program, whose labels are indices of operations.
    Label(u32),
    /// Goes to this label if `a` holds.
    Branch(u32),
    /// Takes this edge of the program.
    Edge(u32),
    /// Goes to the label that this table of the program has for the address `a`.
    IndirectBranch(u32),
    /// This call site of the program calls `a`.
    Call(u32),
    /// This return site of the program returns, to `a` if it has that.
    Return(u32),
    /// Lets a trace see what the instruction wrote.
    Retire,
}

impl Kind {
    pub(crate) fn has_result(self) -> bool {
        self.is_pure() || matches!(self, Self::Load(_) | Self::CompareMemory)
    }

    /// Whether it can go if nothing reads its result.
    pub(crate) fn is_pure(self) -> bool {
        match self {
            Self::Float(operation) => !operation.is_wide(),
            Self::Move
            | Self::Insert(..)
            | Self::MaybeClear(_)
            | Self::Undefine
            | Self::Poison
            | Self::Infect
            | Self::Freeze(_)
            | Self::Select
            | Self::Unary(_)
            | Self::Binary(_)
            | Self::Result(_) => true,
            _ => false,
        }
    }
}

/// Why a run cannot go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The instruction, or one of its operands, has no known meaning.
    #[error("this instruction is not known")]
    Unknown,
    /// The instruction is there to trap.
    #[error("this instruction traps")]
    Trap,
    /// A divisor is zero, or a quotient does not fit.
    #[error("this division is by zero, or overflows")]
    Division,
    /// An instruction that needs alignment gets an address without it.
    #[error("the address is not aligned")]
    Misaligned,
    /// The address is null or near it, or outside its object.
    #[error("the address is not valid")]
    BadAddress,
    /// A store goes to a constant.
    #[error("this writes to constant memory")]
    ReadOnly,
    /// A value is not as the code asserts, as with `G_ASSERT_ZEXT`.
    #[error("a value is not what the code asserts it to be")]
    Assertion,
    /// A block without successors ends, or an indirect branch leads to no block.
    #[error("control goes where there is no code")]
    Unreachable,
    /// An undefined or poison value is the condition or the target of a branch.
    #[error("an undefined value decides this branch")]
    UndefinedBranch,
    /// An undefined or poison value is an address, or the size of an access.
    #[error("an undefined value decides this address")]
    UndefinedAddress,
    /// More instructions have run than were allowed.
    #[error("the step limit is reached")]
    StepLimit,
    /// More memory is in use than was allowed, or the stack has overflowed.
    #[error("the memory limit is reached")]
    MemoryLimit,
}

/// What only the validator needs to hear of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    /// The stack object at `a` begins or ends its lifetime.
    Lifetime {
        starts: bool,
    },
    /// `b` bytes at `a` are a new stack object.
    Allocation,
    /// What follows may rightly differ between two versions.
    Inexact(Inexact),
    Fence(Fence),
}

/// Why a result is only one of several that would be right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Inexact {
    /// It is a hash that stands in for an unknown instruction or function.
    Opaque,
    /// Fast-math flags allow other results, or the precision depends on where a value is kept.
    FastMath,
    /// The IR promises something of a value that was not looked at.
    Promise,
}

/// A load or a store of at most a word, with what the instruction's memory operands say of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Access {
    pub bytes: u8,
    /// The address is promised to be a multiple of two to this power.
    pub alignment: u8,
    pub strength: Strength,
    /// The order that the opcode gives it. In a first version, only as much of that as is asked for.
    pub order: Strength,
    /// Likewise, whether it can be the store of an `atomicrmw`.
    pub is_update: bool,
    pub is_invariant: bool,
    pub is_dereferenceable: bool,
    /// It is of a value of the IR, and so not of a spill slot.
    pub is_of_ir: bool,
    pub shape: Shape,
}

/// What a value is used as, if its type shows that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Shape {
    #[default]
    Integer,
    Pointer,
    Float,
}
