//! What a target tells the [validator](crate::verify::validate) about its instructions.
//!
//! The validator needs no opcode's meaning: the same opcode on the same inputs gives the same result.
//! It only has to be told where LLVM spells one thing in two ways.
//!
//! ```
//! use mirkit::target::machine::Machine;
//! use mirkit::target::semantics::{Meaning, Semantics, Site, TargetSemantics};
//!
//! struct Sparc;
//!
//! impl TargetSemantics for Sparc {
//!     fn serves(&self, machine: &Machine<'_>) -> bool {
//!         machine.tables().name() == "sparc"
//!     }
//!
//!     fn refine(&self, site: Site<'_>, meaning: &mut Meaning) {
//!         match site.name() {
//!             // A spill and a reload.
//!             "STXri" => meaning.is_store(site.value(0) + site.value(1), site.value(2)),
//!             "LDXri" => meaning.is_move((site.value(1) + site.value(2)).load(8)),
//!             // Each condition is 8 away from its opposite.
//!             "BCOND" if let Some(code) = site.immediate(1) => {
//!                 meaning.replace(1, (code & 7).into());
//!                 meaning.is_negated = code & 8 != 0;
//!             }
//!             _ => {}
//!         }
//!     }
//! }
//!
//! let mut semantics = Semantics::built_in();
//! semantics.register(Sparc);
//! ```

mod meaning;
mod value;

use std::fmt;
use std::sync::Arc;

pub use meaning::{Meaning, Output, Place, Site};
pub use value::{Operator, Value};

use super::machine::Machine;
use crate::model::{Function, Register};

/// The spellings that a target's passes take for the same. Override only what the target has.
pub trait TargetSemantics: Send + Sync {
    /// Whether this describes `machine`.
    fn serves(&self, machine: &Machine<'_>) -> bool;

    /// Changes `meaning`, which starts as the opcode's description has it, into one that all
    /// spellings of the instruction share. The instruction has every operand that is described.
    fn refine(&self, site: Site<'_>, meaning: &mut Meaning);

    /// The sub-register indices whose write by `opcode` also zeroes the bytes above them, each with
    /// the byte at which that ends.
    fn clearing_writes(&self, _opcode: &str) -> &[(&str, u32)] {
        &[]
    }

    /// The names of the stack pointer, which calls keep whatever their operands say.
    fn stack_pointers(&self) -> &[&str] {
        &[]
    }

    /// The registers that read as zero.
    fn zero_registers(&self) -> &[&str] {
        &[]
    }

    /// The registers that the unwinder fills for a landing pad.
    fn exception_registers(&self) -> &[&str] {
        &[]
    }

    /// Whether a number's highest byte comes first in a spill slot.
    fn is_big_endian(&self) -> bool {
        false
    }

    /// Whether a store to one of these address spaces can change what the other holds.
    fn spaces_overlap(&self, _one: u32, _other: u32) -> bool {
        true
    }

    /// Names a rewrite that the two versions show and that [`refine`](Self::refine) cannot see
    /// through. A mismatch is then "cannot tell".
    fn unfollowed_rewrite(&self, _before: &Function, _after: &Function) -> Option<&'static str> {
        None
    }
}

/// A set of [`TargetSemantics`]. There is no global one, so two users of the library never collide.
#[derive(Clone)]
pub struct Semantics {
    registered: Vec<Arc<dyn TargetSemantics>>,
}

impl Semantics {
    /// Those of x86, AArch64, AMDGPU, RISC-V, ARM, PowerPC and SystemZ.
    pub fn built_in() -> Self {
        Self { registered: Vec::new() }
    }

    /// Adds one. It takes the place of earlier ones for the machines that it serves.
    pub fn register(&mut self, semantics: impl TargetSemantics + 'static) {
        self.registered.push(Arc::new(semantics));
    }

    /// The one that takes the place of the back end's own.
    pub(crate) fn registered_for(&self, machine: &Machine<'_>) -> Option<Arc<dyn TargetSemantics>> {
        self.registered.iter().rev().find(|it| it.serves(machine)).cloned()
    }
}

impl Default for Semantics {
    fn default() -> Self {
        Self::built_in()
    }
}

impl fmt::Debug for Semantics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Semantics").field("registered", &self.registered.len()).finish()
    }
}

/// Stands for the bits of either, which is a copy if one is zero. A real "or" would not do: a few of
/// them on made-up values leave all bits set, whatever went in.
pub(crate) fn either(one: Value, other: Value) -> Value {
    one.clone() + other.clone() + one * other
}

/// Whether any instruction of `function` reads the physical `register`.
pub(crate) fn reads(function: &Function, register: &str) -> bool {
    let register = Register::physical(register);
    function.instructions().any(|id| function[id].uses().any(|it| it == register))
}

/// How many instructions of `function` have an opcode that `is_meant`.
pub(crate) fn count(function: &Function, is_meant: impl Fn(&str) -> bool) -> usize {
    function.instructions().filter(|&id| is_meant(&function[id].opcode)).count()
}
