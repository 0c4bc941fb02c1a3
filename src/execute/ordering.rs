//! What accesses and fences promise to other threads. A run has one thread, so only the validator looks.

use crate::model::{MemoryFlag, MemoryOperand, Ordering};

/// What an opcode guarantees of its accesses, whatever its memory operands say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Atomicity {
    /// The strongest load of the IR that its load can stand for.
    pub load: Ordering,
    /// Likewise for its store.
    pub store: Ordering,
    /// It can be the store of an `atomicrmw`, as a locked or an exclusive one can.
    pub is_update: bool,
}

impl Atomicity {
    /// A plain access on a weakly ordered machine.
    pub const RELAXED: Self = Self::new(false, false, false);
    /// A plain access under total store order.
    pub const TSO: Self = Self { store: Ordering::Release, ..Self::new(true, false, false) };
    /// All that can be asked. It also suits a pseudo, whose expansion is judged later.
    pub const FULL: Self = Self::new(true, true, true);

    /// That of an opcode with these acquire and release bits.
    pub const fn new(acquires: bool, releases: bool, is_update: bool) -> Self {
        use Ordering::{Monotonic, SequentiallyConsistent};
        Self {
            load: if acquires { SequentiallyConsistent } else { Monotonic },
            store: if releases { SequentiallyConsistent } else { Monotonic },
            is_update,
        }
    }
}

/// The kinds of earlier and later accesses that a fence keeps in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fence(u8);

impl Fence {
    /// Loads ahead of all.
    pub const ACQUIRE: Self = Self::between([true, false], [true, true]);
    /// All ahead of stores.
    pub const RELEASE: Self = Self::between([true, true], [false, true]);
    /// Both of those, which total store order gives without any fence.
    pub const TSO: Self = Self(Self::ACQUIRE.0 | Self::RELEASE.0);
    /// All ahead of all.
    pub const FULL: Self = Self::between([true, true], [true, true]);

    /// Each side says whether it has loads, and whether it has stores.
    pub const fn between(earlier: [bool; 2], later: [bool; 2]) -> Self {
        let later = later[0] as u8 | (later[1] as u8) << 1;
        Self((later * earlier[0] as u8) | (later * earlier[1] as u8) << 2)
    }

    pub(crate) fn includes(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }
}

/// How much order an access promises. Later ones promise more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Strength {
    Plain,
    Volatile,
    Atomic,
    AcquireOrRelease,
    SequentiallyConsistent,
    /// LLVM assumes the most of an access without memory operands.
    #[default]
    Unstated,
}

impl Strength {
    pub(super) fn stated_by(operand: &MemoryOperand) -> Self {
        match operand.atomic.map(|it| it.ordering) {
            Some(Ordering::Acquire) => Self::of(Ordering::Acquire, false),
            Some(ordering) if ordering != Ordering::Unordered => Self::of(ordering, true),
            _ if operand.flags.contains(MemoryFlag::Volatile) => Self::Volatile,
            _ => Self::Plain,
        }
    }

    /// That of the load or of the store of an access with this `ordering`.
    pub(super) fn of(ordering: Ordering, stores: bool) -> Self {
        match (ordering, stores) {
            (Ordering::SequentiallyConsistent, _) => Self::SequentiallyConsistent,
            (Ordering::AcquireRelease, _)
            | (Ordering::Acquire, false)
            | (Ordering::Release, true) => Self::AcquireOrRelease,
            _ => Self::Atomic,
        }
    }
}
