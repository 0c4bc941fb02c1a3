//! What the oracle must know of each target, beyond the tables.

mod aarch64;
mod riscv;
mod x86;

use crate::instance::{Choice, Role, Site};
use crate::registers::record;
use crate::values::State;

pub const ALL: [&Target; 5] =
    [&x86::X86_64, &x86::I386, &aarch64::AARCH64, &riscv::RISCV64, &riscv::RISCV32];

pub struct Target {
    pub name: &'static str,
    pub triple: &'static str,
    pub features: &'static str,
    /// The command that runs its programs, unless the host does.
    pub emulator: &'static [&'static str],
    /// Assembly that reads a record, calls a function, and writes the record, until its input ends.
    pub driver: &'static str,
    pub pointer_bytes: usize,
    pub vector_bytes: usize,
    /// The registers that the driver sets, by their places in the record. An empty name skips one.
    pub integers: fn() -> Vec<String>,
    pub vectors: fn() -> Vec<String>,
    pub zero_registers: &'static [&'static str],
    /// The first letters of the registers that extend those of the driver.
    pub wider_registers: &'static [char],
    pub flags: Option<Flags>,
    /// Implicit operands that keep their default values, such as the rounding mode.
    pub modes: &'static [&'static str],
    pub ret: &'static str,
    /// A register, and an instruction that changes only that. It shows that a branch was taken.
    pub marker: (&'static str, &'static str),
    /// Some of its instructions need aligned addresses, and the processor enforces that.
    pub traps_misaligned: bool,
    /// A narrow float has ones above it.
    pub boxes_floats: bool,
    pub checks_generic: bool,
    /// Whether an opcode of the tables is to be checked on this target.
    pub has: fn(&str) -> bool,
    /// Whether these `TSFlags` are those of a pseudo, where the description does not say so.
    pub is_pseudo: fn(u64) -> bool,
    /// Whether it needs a symbol or its own address, although its description does not show that.
    pub needs_context: fn(&str) -> bool,
    /// The prefixes of the opcodes whose registers some release has reordered, which no table shows.
    pub reordered: &'static [&'static str],
    /// Picks a use. A wrong guess at an immediate only costs a candidate.
    pub sample: fn(&mut Site<'_>) -> Choice,
    /// The role of an opcode's implicit register.
    pub implicit_role: fn(&str, &str) -> Role,
}

/// The register with the condition flags.
#[derive(Clone, Copy)]
pub struct Flags {
    pub name: &'static str,
    /// The interpreter has the flags side by side, from this bit up.
    pub first: u32,
    /// Where the processor has each.
    pub bits: &'static [u32],
}

impl Flags {
    /// Those of `state`, as the bytes of the interpreter's register.
    pub fn of(self, state: &State) -> [u8; 4] {
        let flag = |bit: u32| u32::from(state[record::FLAGS + bit as usize / 8] >> (bit % 8) & 1);
        (self.bits.iter().rev().fold(0, |all, &bit| all << 1 | flag(bit)) << self.first)
            .to_le_bytes()
    }
}

fn numbered(count: u32, name: impl Fn(u32) -> String) -> Vec<String> {
    (0..count).map(name).collect()
}
