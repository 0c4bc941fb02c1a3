//! Which of a target's instructions are two spellings of one thing, for the
//! [validator](crate::verify::validate). What they compute is in [`Isa`](crate::execute::Isa).
//!
//! On a forced path the validator knows only that the same opcode on the same inputs gives the same
//! result. So it has to be told that a spill is a store, or that two conditions are opposites.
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

pub use meaning::{Destination, Meaning, Output, Predicate, Site};
pub use value::{Operator, Value};

use super::machine::Machine;
use super::tables::Opcode;
use crate::model::{Function, MemoryOperand, MemorySize, Register, Type};

/// The spellings that a target's passes take for the same. Override only what the target has.
pub trait TargetSemantics: Send + Sync {
    /// Whether, once [registered](Semantics::register), this describes `machine`. By default it
    /// describes every one.
    fn serves(&self, _machine: &Machine<'_>) -> bool {
        true
    }

    /// Changes `meaning`, which starts as the opcode's description has it, into one that all
    /// spellings of the instruction share. The instruction has every operand that is described.
    fn refine(&self, site: Site<'_>, meaning: &mut Meaning);

    /// The sub-register indices whose write by `opcode` also zeroes the bytes above them, each with
    /// the byte at which that ends.
    fn clearing_writes(&self, _opcode: &str) -> &[(&str, u32)] {
        &[]
    }

    /// The same for writes that leave other bytes than zeros there, whatever their opcode.
    fn destroying_writes(&self) -> &[(&str, u32)] {
        &[]
    }

    /// The classes of scalable registers that have a register of fixed size as their low part.
    fn scalable_classes(&self) -> &[&str] {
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

    /// Whether a number's highest byte comes first in memory.
    fn is_big_endian(&self, _machine: &Machine<'_>) -> bool {
        false
    }

    /// Whether a store to one of these address spaces can change what the other holds.
    fn spaces_overlap(&self, _one: u32, _other: u32) -> bool {
        true
    }

    /// Whether one `syncscope` has all the threads of another.
    fn scope_includes(&self, _wide: &str, narrow: &str) -> bool {
        narrow == "singlethread"
    }

    /// Whether `function` changes the mask of its threads other than by structured control flow.
    /// Otherwise a pass that hoists, sinks or merges instructions may do so under any mask.
    fn sets_mask_directly(&self, _function: &Function) -> bool {
        false
    }

    /// Whether `pass`, which on other targets only moves code, has done algebra here.
    fn has_simplified(&self, _pass: &str, _before: &Function, _after: &Function) -> bool {
        false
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
    /// Those of LLVM's own targets.
    pub fn built_in() -> Self {
        Self { registered: Vec::new() }
    }

    /// Adds `semantics`, which overrides earlier ones for the machines that it serves.
    pub fn register(&mut self, semantics: impl TargetSemantics + 'static) {
        self.registered.push(Arc::new(semantics));
    }

    /// The registered semantics that overrides the back end's own for `machine`.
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

/// Whether `opcode` has just two explicit inputs. LLVM also calls an opcode with more commutable if a
/// swap works with another immediate, or on other operands than the first two.
pub(crate) fn is_binary(opcode: &Opcode) -> bool {
    opcode.operands.len() == opcode.defs + 2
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

/// How many bytes an access touches, if that is fixed.
pub(crate) fn access_bytes(operand: &MemoryOperand) -> Option<u64> {
    match operand.size {
        MemorySize::Bytes(bytes) => Some(bytes),
        MemorySize::Type(Type::Vector { scalable: true, .. }) | MemorySize::Unknown => None,
        MemorySize::Type(ty) => Some(type_bytes(ty).into()),
    }
}

/// A pointer counts as the widest that is usual.
pub(crate) fn type_bytes(ty: Type) -> u32 {
    let (lanes, element) = match ty {
        Type::Scalar(scalar) => (1, scalar),
        Type::Vector { lanes, element, .. } => (lanes, element),
    };
    lanes.saturating_mul(element.bits().unwrap_or(64)).div_ceil(8)
}
