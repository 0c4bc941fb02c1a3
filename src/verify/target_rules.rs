//! What each target adds to the shared rules. A target states its [`Rules`] in `targets/NAME/`,
//! and finds here all that it needs to write them.

pub(crate) use super::Rule;
pub(crate) use super::instruction::{Checked, Inst, Op, Stop, Value};
pub(crate) use super::subject::Subject;
use crate::model::keys::Key;

pub(crate) struct Rules {
    /// The keys of its `machineFunctionInfo:`.
    pub keys: &'static [Key],
    /// What some of those hold, beyond their shapes. A key within another follows it after a dot.
    pub contents: &'static [(&'static str, Content)],
    pub branches: Branches,
    /// Its own rules for one instruction.
    pub instruction: fn(&Inst) -> Checked,
    /// Whether this function may reserve the named register, where the target knows better than
    /// the samples in its tables do. Yes also means that it may not.
    pub may_reserve: fn(&Subject, &str) -> Option<bool>,
    /// Calling conventions that keep no register which C's does not.
    pub plain_conventions: &'static [&'static str],
    /// The mask of what a function keeps if it takes or returns a scalable vector.
    pub scalable_mask: Option<&'static str>,
    /// Classes that also satisfy an operand which asks for the first.
    pub stand_ins: &'static [(&'static str, &'static [&'static str])],
    /// Whether an operand whose class the subtarget picks may get the named one in this function.
    pub may_pick: fn(&Subject, &str) -> bool,
    /// Whether one that may get the named class may also get some that the samples do not show.
    pub may_pick_unseen: fn(&Subject, &str) -> bool,
    /// The size of an index into a vector.
    pub lane_index_bits: fn(&Subject) -> Option<u32>,
    /// Whether the named register may hold a type of so many bits, although it has more.
    pub may_pad: fn(&str, u64) -> bool,
    pub takes_register_as_label: bool,
    pub stack_grows_up: bool,
    /// Whether it is usual to read a virtual register above its def.
    pub refers_ahead: bool,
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
    /// Whether it analyses this function at all.
    pub applies: fn(&Subject) -> bool,
    pub jumps: &'static [&'static str],
    pub conditional: &'static [&'static str],
    /// Whether it looks past this terminator, on its way to the branches.
    pub is_passed_over: fn(&str) -> bool,
    /// The opcodes that make it give up, wherever in the block they stand.
    pub baffling: &'static [&'static str],
    pub after_jump: AfterJump,
}

/// What it makes of a conditional branch that follows a jump.
#[derive(Clone, Copy)]
pub(crate) enum AfterJump {
    GivesUp,
    /// It takes the jump for the block's end, which that is not.
    Ignores,
    /// It takes the condition from the one and the target from the other.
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
            is_passed_over: |_| false,
            baffling: &[],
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
        stand_ins: &[],
        may_pick: |_, _| true,
        may_pick_unseen: |_, _| false,
        lane_index_bits: |cx| cx.pointer_bits(0),
        may_pad: |_, _| true,
        takes_register_as_label: false,
        stack_grows_up: false,
        refers_ahead: false,
    };
}
