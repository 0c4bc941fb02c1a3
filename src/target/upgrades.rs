//! What each release changed that its tables cannot tell: which new name stands for which old one,
//! and what a new operand must be. The tables say where a rule applies, and vouch for its result.

use crate::model::LlvmVersion;

/// A release, an old name and the new one. Each `*` stands for the same text in both.
pub(crate) type Rename = (u8, &'static str, &'static str);

/// A release, the opcodes that it changed, and their explicit operands before and after.
///
/// The first rule that fits is applied. `...` stands for the operands that stay. An operand that
/// the rule drops must be 0, unless its name starts with `_`. A rule can add a number, `$noreg`,
/// `passthru` (a use that is tied to the result and has no value) or a [`NewImmediate`].
pub(crate) type Reshape = (u8, &'static str, &'static str, &'static str);

/// An immediate that a [`Reshape`] adds by its name.
pub(crate) struct NewImmediate {
    pub name: &'static str,
    /// The old operands that it replaces.
    pub sources: &'static [&'static str],
    /// Its value, from those of the sources that the instruction has.
    pub value: fn(&[Option<i64>]) -> Option<i64>,
    /// A register that the instruction then reads implicitly.
    pub reads: Option<&'static str>,
}

/// One target's rules for `upgrade`.
pub(crate) struct Upgrades {
    /// These apply only to an opcode that the release lacks, and may be chained.
    pub opcodes: &'static [Rename],
    pub operands: &'static [Reshape],
    pub immediates: &'static [NewImmediate],
    /// Of classes, masks and target flags. Flags that became one are sorted and joined by `+`.
    pub names: &'static [Rename],
    /// The address space that stands for a custom pseudo source value which a release has dropped.
    pub retired_value_space: Option<fn(LlvmVersion) -> u32>,
    /// The keys of `machineFunctionInfo:` that LLVM 23 has no use for.
    pub keys_dropped_in_23: &'static [&'static str],
}

impl Upgrades {
    pub(crate) const NONE: Self = Self {
        opcodes: &[],
        operands: &[],
        immediates: &[],
        names: &[],
        keys_dropped_in_23: &[],
        retired_value_space: None,
    };
}

/// The ordering on a `CompilerBarrier` was only printed in a comment.
pub(crate) const BARRIER: Reshape = (16, "MEMBARRIER", "... _ordering", "...");
