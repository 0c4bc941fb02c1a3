//! The families of rules, and their codes.

use crate::Severity;

macro_rules! rules {
    ($($(#[$meta:meta])* $name:ident = $code:literal,)*) => {
        /// The kind of a [`Finding`](super::Finding).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Rule {
            $($(#[$meta])* $name,)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &'static [Self] = &[$(Self::$name),*];

            /// The code that `mirkit check` gives it.
            pub fn code(self) -> &'static str {
                match self {
                    $(Self::$name => $code,)*
                }
            }
        }
    };
}

rules! {
    /// Under `isSSA: true`, a register has a second def, or a def of a part.
    NotSsa = "not_ssa",
    /// The body contradicts a key such as `noPhis` or `selected`.
    FalseProperty = "false_property",
    /// An instruction has too few or too many explicit operands.
    OperandCount = "operand_count",
    /// An operand is a register for an immediate or a use for a def, or the like.
    OperandKind = "operand_kind",
    /// An immediate or an index is out of range.
    OperandValue = "operand_value",
    /// A register or an instruction has a flag that it cannot have.
    WrongFlag = "wrong_flag",
    /// A register is not of the class that its operand asks for.
    RegisterClass = "register_class",
    /// Not all registers of a class have the part that an operand names.
    SubRegister = "sub_register",
    /// Tied operands differ, or a tie is not the opcode's.
    BrokenTie = "broken_tie",
    /// A warning: an early-clobber def overlaps an input.
    EarlyClobber = "early_clobber",
    /// A register lacks a bank, or does not fit the one that it has.
    RegisterBank = "register_bank",
    /// The types of a generic instruction or a copy do not fit together.
    WrongType = "wrong_type",
    /// The memory operands do not fit the opcode.
    MemoryAccess = "memory_access",
    /// The operands of inline assembly do not follow their flag words.
    InlineAsm = "inline_asm",
    /// A debug location is missing, or an instruction's number is misplaced or repeated.
    DebugInfo = "debug_info",
    /// A rule of the target's own is broken.
    Target = "target_rule",
    /// An ordinary instruction follows a terminator.
    AfterTerminator = "after_terminator",
    /// A block lists a successor twice.
    RepeatedSuccessor = "repeated_successor",
    /// A block's successors are not where its branches lead.
    WrongSuccessors = "wrong_successors",
    /// A warning: a branch that llc does not analyse leads to a block that is no successor.
    UnlistedTarget = "unlisted_target",
    /// A PHI is malformed or misplaced, or does not match the predecessors.
    Phi = "bad_phi",
    /// A virtual register is read and never written.
    NoDef = "no_def",
    /// A register is read where it has no value, or after its `killed` flag.
    UndefinedRegister = "undefined_register",
    /// A warning: the entry block reads a virtual register before it writes it.
    UseBeforeDef = "use_before_def",
    /// A block has a live-in that it cannot have.
    LiveIn = "bad_live_in",
    /// A warning: a block reads a live-in that no predecessor provides.
    UnprovidedLiveIn = "unprovided_live_in",
    /// Call frames do not open and close in pairs.
    CallFrame = "call_frame",
    /// The stack protector does not guard the other stack objects.
    StackProtector = "stack_protector",
    /// A convergence token is misused.
    Convergence = "convergence",
}

impl Rule {
    /// An error if llc refuses such code, and a warning if it lets it through.
    pub fn severity(self) -> Severity {
        match self {
            Self::EarlyClobber
            | Self::UnlistedTarget
            | Self::UseBeforeDef
            | Self::UnprovidedLiveIn => Severity::Warning,
            _ => Severity::Error,
        }
    }
}
