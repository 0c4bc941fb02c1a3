//! The descriptors of inline assembly, which trunk prints as words where releases print numbers.

use serde::{Deserialize, Serialize};

use super::flags::keywords;
use super::{Flags, Name, is_default};

keywords! {
    /// Something that a piece of inline assembly does or needs.
    pub enum AsmEffect {
        SideEffect = "sideeffect",
        MayLoad = "mayload",
        MayStore = "maystore",
        IsConvergent = "isconvergent",
        AlignStack = "alignstack",
        Unwind = "unwind",
    }
}

keywords! {
    /// The syntax of a piece of inline assembly.
    pub enum AsmDialect {
        Att = "attdialect",
        Intel = "inteldialect",
    }
}

/// The operand after the assembly text: `sideeffect attdialect`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AsmExtraInfo {
    /// What the assembly does or needs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub effects: Flags<AsmEffect>,
    /// Its syntax.
    pub dialect: AsmDialect,
}

impl AsmExtraInfo {
    /// Assembly in that syntax with no effects.
    pub fn new(dialect: AsmDialect) -> Self {
        Self { effects: Flags::default(), dialect }
    }
}

keywords! {
    /// What a group of inline-assembly operands is for.
    pub enum AsmGroupKind {
        RegisterUse = "reguse",
        RegisterDef = "regdef",
        EarlyClobberDef = "regdef-ec",
        Clobber = "clobber",
        Immediate = "imm",
        Memory = "mem",
    }
}

/// The operand that opens a group: `regdef:GR32`, `reguse tiedto:$0`, `mem:m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AsmGroup {
    /// What the group is for.
    pub kind: AsmGroupKind,
    /// A register class, or a memory constraint.
    #[serde(default, skip_serializing_if = "is_default")]
    pub constraint: Option<Name>,
    /// The number of the group that this one is tied to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tied_to: Option<u32>,
    /// Whether the register may be folded into a memory operand.
    #[serde(default, skip_serializing_if = "is_default")]
    pub foldable: bool,
}

impl AsmGroup {
    /// A group of that kind with no constraint.
    pub fn new(kind: AsmGroupKind) -> Self {
        Self { kind, constraint: None, tied_to: None, foldable: false }
    }
}
