//! What each target adds to the shared rules. A target states its [`Rules`] in `targets/NAME/`,
//! and finds here all that it needs to write them.

pub(crate) use super::Rule;
pub(crate) use super::context::Context;
pub(crate) use super::instruction::{Checked, Inst, Op, RegKind, Stop};
use crate::model::keys::Key;

pub(crate) struct Rules {
    /// The keys of its `machineFunctionInfo:`.
    pub keys: &'static [Key],
    /// What the values of those keys refer to. A nested key is written `outer.inner`.
    pub contents: &'static [(&'static str, Content)],
    pub branches: Branches,
    /// The counterpart of `TargetInstrInfo::verifyInstruction`.
    pub instruction: fn(&Inst) -> Checked,
    /// Overrides the tables on whether this function reserves the named register. `Some(true)` means
    /// "maybe", and `Some(false)` "no".
    pub may_reserve: fn(&Context, &str) -> Option<bool>,
    /// Calling conventions whose callee-saved registers are among C's.
    pub plain_conventions: &'static [&'static str],
    /// The callee-saved mask of a function that takes or returns a scalable vector.
    pub scalable_mask: Option<&'static str>,
    /// A class that operands ask for, and other classes that satisfy those operands.
    pub alternative_classes: &'static [(&'static str, &'static [&'static str])],
    /// Whether this function's subtarget can select the named class, as for `ptr_rc`.
    pub may_select_class: fn(&Context, &str) -> bool,
    /// Whether the subtarget could select, in place of the named class, one that the tables lack.
    pub has_unsampled_classes: fn(&Context, &str) -> bool,
    /// The size of an index into a vector.
    pub lane_index_bits: fn(&Context) -> Option<u32>,
    /// Whether the named register may hold a narrower type, of so many bits.
    pub may_pad: fn(&str, u64) -> bool,
    pub takes_register_as_label: bool,
    pub stack_grows_up: bool,
    /// Whether it is usual to read a virtual register above its def.
    pub uses_before_defs: bool,
}

/// What a key of `machineFunctionInfo:` holds.
#[derive(Clone, Copy)]
pub(crate) enum Content {
    /// A physical register, a list of them, or nothing.
    Registers,
    /// A register of this class, or else the placeholder.
    RegisterOf { class: &'static str, placeholder: Option<&'static str> },
    /// The position of a stack object, or nothing.
    FrameIndex,
    /// A number of 64 bits, where all others have 32.
    WideNumber,
}

/// The terminators that the target's `analyzeBranch` is sure to understand.
pub(crate) struct Branches {
    /// Whether `analyzeBranch` handles this function at all.
    pub applies: fn(&Context) -> bool,
    pub jumps: &'static [&'static str],
    pub conditional: &'static [&'static str],
    /// Whether `analyzeBranch` skips this terminator on its way to the branches.
    pub is_skipped: fn(&str) -> bool,
    /// The opcodes that make a block unanalyzable, wherever they stand.
    pub unanalyzable: &'static [&'static str],
    pub after_jump: AfterJump,
}

/// What `analyzeBranch` makes of a conditional branch that follows a jump.
#[derive(Clone, Copy)]
pub(crate) enum AfterJump {
    GivesUp,
    /// Reports the jump alone, as if it ended the block.
    Ignores,
    /// Reports the branch's condition with the jump's destination.
    Mixes,
}

impl Branches {
    pub(crate) const fn of(
        jumps: &'static [&'static str],
        conditional: &'static [&'static str],
    ) -> Self {
        Self {
            applies: |_| true,
            jumps,
            conditional,
            is_skipped: |_| false,
            unanalyzable: &[],
            after_jump: AfterJump::GivesUp,
        }
    }
}

impl Rules {
    /// For a target of which nothing is known but its tables.
    pub(crate) const NONE: Self = Self {
        keys: &[],
        contents: &[],
        branches: Branches { applies: |_| false, ..Branches::of(&[], &[]) },
        instruction: |_| Ok(()),
        may_reserve: |_, _| None,
        plain_conventions: &[],
        scalable_mask: None,
        alternative_classes: &[],
        may_select_class: |_, _| true,
        has_unsampled_classes: |_, _| false,
        lane_index_bits: |cx| cx.pointer_bits(0),
        may_pad: |_, _| true,
        takes_register_as_label: false,
        stack_grows_up: false,
        uses_before_defs: false,
    };
}
