//! What an import guessed, made up or left out.

use std::fmt;

use crate::model::{BlockFlag, BlockId, Function, LlvmVersion};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Note {
    NoTarget,
    Fragment,
    GuessedTarget(String),
    GuessedRelease(LlvmVersion),
    /// No mask of the target starts with the registers that are listed.
    UnknownMask,
    /// Several masks start with the listed registers, and the named one was taken.
    AmbiguousMask(String),
    UnknownAsmConstraint,
    Subtarget,
    FunctionInfo,
    StubIr,
    FramePointer,
    UnsavedRegisters,
    Personality,
    Frame,
    ConstantTypes,
    LostConstant(String),
    JumpTableKind,
    LandingPads,
    Metadata,
    LostAddress,
    DebugInfo,
    /// The description of a lossy fix.
    Repair(String),
    /// The first error of llc's verifier in the log.
    Reported {
        message: String,
        has_intervals: bool,
    },
    /// The first error that `check` finds in the result.
    Refused(String),
}

impl Note {
    /// Whether the result may fail to load, or may compute something else than the original.
    pub(crate) fn is_warning(&self) -> bool {
        use Note::*;
        matches!(
            self,
            NoTarget
                | Fragment
                | UnknownMask
                | AmbiguousMask(_)
                | UnknownAsmConstraint
                | LostConstant(_)
                | Refused(_)
        )
    }
}

/// What MIR would have said about this function, and a dump does not.
pub(super) fn omissions(function: &Function) -> impl Iterator<Item = Note> + use<> {
    let has = |key| function.properties().get(key).is_some();
    let is_pad = |id: BlockId| function[id].header.flags.contains(BlockFlag::LandingPad);
    [
        (has("stack") || has("fixedStack")).then_some(Note::Frame),
        has("constants").then_some(Note::ConstantTypes),
        has("jumpTable").then_some(Note::JumpTableKind),
        function.blocks().any(is_pad).then_some(Note::LandingPads),
    ]
    .into_iter()
    .flatten()
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Self::NoTarget => "the dump does not show its target; give --target",
            Self::Fragment => {
                "this is part of a dump, without its `# Machine code` line; it is read as a function `f`, with stubs for the blocks and frame objects that it lacks"
            }
            Self::Reported { message, has_intervals: false } => &format!(
                "llc's verifier reported \"{message}\"; to repeat that, give llc -run-pass=none -verify-machineinstrs"
            ),
            Self::Reported { message, has_intervals: true } => &format!(
                "llc's verifier reported \"{message}\"; to repeat that, give llc -run-pass=liveintervals -verify-machineinstrs, which finds it unless a pass only left the intervals out of date"
            ),
            Self::GuessedTarget(triple) => {
                &format!("the target is taken to be {triple}; --target names another")
            }
            Self::GuessedRelease(release) => {
                &format!("the release is taken to be LLVM {release}; --llvm names another")
            }
            Self::UnknownMask => {
                "a register mask is cut short and the tables have none like it, so it keeps only the listed \
                 registers and liveness is not tracked; dump with -print-regmask-num-regs=-1"
            }
            Self::AmbiguousMask(name) => &format!(
                "a register mask is cut short and could be `{name}` or another; dump with -print-regmask-num-regs=-1"
            ),
            Self::UnknownAsmConstraint => {
                "a constraint of inline assembly has no number in this target and release, and stays in words"
            }
            Self::Subtarget => {
                "a dump has no CPU, features, function attributes or machineFunctionInfo; give llc the compile's flags"
            }
            Self::FunctionInfo => {
                "the registers under machineFunctionInfo are inferred from their use"
            }
            Self::FramePointer => "the prologue sets up a frame pointer, so the IR asks for one",
            Self::UnsavedRegisters => {
                "the code reads a callee-saved register that it never sets, so all of them count as defined"
            }
            Self::Personality => "funclets need a personality function, and that of C++ is assumed",
            Self::StubIr => {
                "the IR is a stub: its globals, values and blocks have their names and nothing else"
            }
            Self::Frame => {
                "a dump does not give the frame's size, or say which objects are spill slots or hold saved registers"
            }
            Self::ConstantTypes => {
                "the types of the constants are inferred from their values, loads and alignments"
            }
            Self::LostConstant(value) => &format!(
                "the constant `{value}` cannot be written in MIR, and became the address of an undefined symbol"
            ),
            Self::JumpTableKind => {
                "the kind of the jump tables is inferred from the code that loads their entries"
            }
            Self::LandingPads => "a dump has no personality function or exception tables",
            Self::Metadata => {
                "a dump has only the numbers of metadata such as !tbaa, so that is dropped"
            }
            Self::LostAddress => {
                "some memory operands named what the dump does not define, and now name nothing"
            }
            Self::DebugInfo => {
                "debug information keeps names and lines, and loses types, scopes and the names of inlined functions"
            }
            Self::Repair(description) => description,
            Self::Refused(why) => {
                &format!("llc will refuse this code: {why}; `mirkit check` shows where")
            }
        };
        f.write_str(text)
    }
}
