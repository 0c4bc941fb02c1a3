//! Registers, and the operands that read and write them.

use serde::{Deserialize, Serialize};

use super::flags::keywords;
use super::pool::{Interned, pooled};
use super::{Flags, Name, Type, is_default};

/// A physical or virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Register {
    /// `$noreg`
    None,
    /// `$eax`
    Physical(Name),
    /// `%3`
    Virtual(u32),
    /// `%sum`: a virtual register with a name.
    Named(Name),
}

impl Register {
    /// The physical register `$name`.
    pub fn physical(name: &str) -> Self {
        if name == "noreg" { Self::None } else { Self::Physical(name.into()) }
    }

    /// Whether it is a virtual register, numbered or named.
    pub fn is_virtual(self) -> bool {
        matches!(self, Self::Virtual(_) | Self::Named(_))
    }

    /// Reads a register as the keys around a body spell one.
    pub(crate) fn read(text: &str) -> Option<Self> {
        match text.trim().split_at_checked(1)? {
            ("_", "") => Some(Self::None),
            (_, "") => None,
            ("$", name) => Some(Self::physical(name)),
            ("%", name) => {
                Some(name.parse().map_or_else(|_| Self::Named(name.into()), Self::Virtual))
            }
            _ => None,
        }
    }
}

keywords! {
    /// A flag of a register operand. `implicit-def` is `Implicit` with `Def`.
    pub enum RegisterFlag {
        Implicit = "implicit",
        Def = "def",
        Internal = "internal",
        Dead = "dead",
        Killed = "killed",
        Undef = "undef",
        EarlyClobber = "early-clobber",
        Renamable = "renamable",
        DebugUse = "debug-use",
    }
}

/// A read or a write of a register: `killed %3.sub0:gr64(tied-def 0)(s32)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(from = "RegisterFields", into = "RegisterFields")]
pub struct RegisterOperand {
    /// The register.
    pub register: Register,
    /// Its flags. A register left of `=` has `def`.
    pub flags: Flags<RegisterFlag>,
    /// The sub-register index.
    pub sub_register: Option<Name>,
    /// The class, the bank or `_`, where it is written on this operand.
    pub class: Option<Name>,
    suffix: Option<Interned<Suffix>>,
}

/// What stands in parentheses after a register. Few operands have any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Suffix {
    tied_def: Option<u32>,
    ty: Option<Type>,
}

pooled!(Suffix);

impl RegisterOperand {
    /// A plain read of `register`.
    pub fn new(register: Register) -> Self {
        Self { register, flags: Flags::default(), sub_register: None, class: None, suffix: None }
    }

    /// A plain write of `register`.
    pub fn def(register: Register) -> Self {
        Self::new(register).with(RegisterFlag::Def)
    }

    /// The same operand with one more flag.
    #[must_use]
    pub fn with(mut self, flag: RegisterFlag) -> Self {
        self.flags.insert(flag);
        self
    }

    /// The index of the operand that this use is tied to, where it is written.
    #[inline]
    pub fn tied_def(&self) -> Option<u32> {
        self.suffix?.get().tied_def
    }

    /// Writes or removes `(tied-def N)`.
    pub fn set_tied_def(&mut self, index: Option<u32>) {
        self.set_suffix(index, self.ty());
    }

    /// The type, where it is written on this operand.
    #[inline]
    pub fn ty(&self) -> Option<Type> {
        self.suffix?.get().ty
    }

    /// Writes or removes the type.
    pub fn set_ty(&mut self, ty: Option<Type>) {
        self.set_suffix(self.tied_def(), ty);
    }

    #[inline]
    pub(crate) fn set_suffix(&mut self, tied_def: Option<u32>, ty: Option<Type>) {
        let suffix = Suffix { tied_def, ty };
        self.suffix = (!is_default(&suffix)).then(|| Interned::new(&suffix));
    }

    /// Whether it writes the register.
    pub fn is_def(&self) -> bool {
        self.flags.contains(RegisterFlag::Def)
    }

    /// Whether it is `implicit` or `implicit-def`.
    pub fn is_implicit(&self) -> bool {
        self.flags.contains(RegisterFlag::Implicit)
    }
}

// A `RegisterOperand` in the JSON.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(deny_unknown_fields)]
struct RegisterFields {
    /// The register.
    register: Register,
    /// Its flags. A register left of `=` has `def`.
    #[serde(default, skip_serializing_if = "is_default")]
    flags: Flags<RegisterFlag>,
    /// The sub-register index.
    #[serde(default, skip_serializing_if = "is_default")]
    sub_register: Option<Name>,
    /// The class, the bank or `_`, where it is written on this operand.
    #[serde(default, skip_serializing_if = "is_default")]
    class: Option<Name>,
    /// The index of the operand that this use is tied to, where it is written.
    #[serde(default, skip_serializing_if = "is_default")]
    tied_def: Option<u32>,
    /// The type, where it is written on this operand.
    #[serde(rename = "type", default, skip_serializing_if = "is_default")]
    ty: Option<Type>,
}

impl From<RegisterFields> for RegisterOperand {
    fn from(fields: RegisterFields) -> Self {
        let RegisterFields { register, flags, sub_register, class, tied_def, ty } = fields;
        let mut operand = Self { register, flags, sub_register, class, suffix: None };
        operand.set_suffix(tied_def, ty);
        operand
    }
}

impl From<RegisterOperand> for RegisterFields {
    fn from(operand: RegisterOperand) -> Self {
        let RegisterOperand { register, flags, sub_register, class, .. } = operand;
        Self {
            register,
            flags,
            sub_register,
            class,
            tied_def: operand.tied_def(),
            ty: operand.ty(),
        }
    }
}
