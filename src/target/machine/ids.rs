//! Small numbers for the things that a [`Machine`](super::Machine) knows.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Not};

/// Declares `Copy` ids that index side tables.
macro_rules! ids {
    ($($(#[$meta:meta])* $name:ident,)*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            pub(crate) fn new(index: usize) -> Self {
                Self(index as u32)
            }

            /// A small number for a side table.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

pub(crate) use ids;

ids! {
    /// A physical register, numbered as in LLVM.
    PhysReg,
    /// A smallest piece of the register file. Two registers overlap if they share one.
    Unit,
    /// A register class, numbered as in LLVM.
    ClassId,
    /// A sub-register index, numbered as in LLVM.
    SubRegIndex,
    /// A pool of registers that values compete for.
    PressureSet,
}

/// Some parts of one register, as the bits of LLVM's `LaneBitmask`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Lanes(u64);

impl Lanes {
    /// No part.
    pub const NONE: Self = Self(0);
    /// Every part of any register.
    pub const ALL: Self = Self(u64::MAX);

    /// The lanes with these bits, as a `liveins:` line spells them.
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// Its bits.
    pub const fn bits(self) -> u64 {
        self.0
    }

    /// Whether it has no lane.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether the two have a lane in common.
    pub fn overlaps(self, other: Self) -> bool {
        !(self & other).is_empty()
    }
}

impl BitAnd for Lanes {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Lanes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Lanes {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Not for Lanes {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl fmt::Debug for Lanes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#018X}", self.0)
    }
}
