//! Call-frame directives, the operand of `CFI_INSTRUCTION`.

use serde::{Deserialize, Serialize};

use super::flags::keywords;
use super::{Label, Name, is_default};

/// A directive with its label, which llc prints but cannot read.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Cfi {
    /// The directive.
    pub directive: CfiDirective,
    /// The `<mcsymbol ...>` between its name and its arguments.
    #[serde(default, skip_serializing_if = "is_default")]
    pub label: Option<Label>,
}

impl From<CfiDirective> for Cfi {
    fn from(directive: CfiDirective) -> Self {
        Self { directive, label: None }
    }
}

/// A physical register's name, or `None` for `<badreg>`.
pub type CfiRegister = Option<Name>;

/// Declares the directives from one list, which gives their types, spellings and argument order.
macro_rules! directives {
    ($($variant:ident = $word:literal $({ $($field:ident: $ty:ty),* })?,)*) => {
        keywords! {
            pub(crate) enum CfiKeyword {
                $($variant = $word,)*
            }
        }

        /// What a `CFI_INSTRUCTION` tells the unwinder. Fields are in the order of the arguments.
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[serde(deny_unknown_fields)]
        #[allow(missing_docs, reason = "the fields are named as in DWARF")]
        #[non_exhaustive]
        pub enum CfiDirective {
            $(#[serde(rename = $word)] $variant $({ $($field: $ty),* })?,)*
        }

        impl CfiDirective {
            /// The directive that takes its arguments from the front of `arguments`, if they fit.
            pub(crate) fn assemble(keyword: CfiKeyword, arguments: &mut &[CfiArgument]) -> Option<Self> {
                Some(match keyword {
                    $(CfiKeyword::$variant => Self::$variant $({ $($field: Field::take(arguments)?),* })?,)*
                })
            }

            pub(crate) fn disassemble(&self) -> (CfiKeyword, Vec<CfiArgument>) {
                let mut arguments = Vec::new();
                let keyword = match self {
                    $(Self::$variant $({ $($field),* })? => {
                        $($($field.put(&mut arguments);)*)?
                        CfiKeyword::$variant
                    })*
                };
                (keyword, arguments)
            }
        }

        impl CfiKeyword {
            /// The names of its arguments, for messages.
            pub(crate) fn parameters(self) -> &'static [&'static str] {
                match self {
                    $(Self::$variant => &[$($(stringify!($field)),*)?],)*
                }
            }
        }
    };
}

directives! {
    SameValue = "same_value" { register: CfiRegister },
    DefCfaRegister = "def_cfa_register" { register: CfiRegister },
    Restore = "restore" { register: CfiRegister },
    Undefined = "undefined" { register: CfiRegister },
    Offset = "offset" { register: CfiRegister, offset: i64 },
    RelOffset = "rel_offset" { register: CfiRegister, offset: i64 },
    DefCfa = "def_cfa" { register: CfiRegister, offset: i64 },
    DefCfaOffset = "def_cfa_offset" { offset: i64 },
    AdjustCfaOffset = "adjust_cfa_offset" { offset: i64 },
    Register = "register" { register: CfiRegister, saved_in: CfiRegister },
    Escape = "escape" { bytes: Vec<u8> },
    DefAspaceCfa = "llvm_def_aspace_cfa" { register: CfiRegister, offset: i64, address_space: i64 },
    RememberState = "remember_state",
    RestoreState = "restore_state",
    WindowSave = "window_save",
    NegateRaSignState = "negate_ra_sign_state",
    NegateRaSignStateWithPc = "negate_ra_sign_state_with_pc",
    RegisterPair = "llvm_register_pair" {
        register: CfiRegister, low: CfiRegister, low_bits: i64, high: CfiRegister, high_bits: i64
    },
    VectorRegisters = "llvm_vector_registers" {
        register: CfiRegister, lanes: Vec<(CfiRegister, i64, i64)>
    },
    VectorOffset = "llvm_vector_offset" {
        register: CfiRegister, bits: i64, mask: CfiRegister, mask_bits: i64, offset: i64
    },
    VectorRegisterMask = "llvm_vector_register_mask" {
        register: CfiRegister, saved_in: CfiRegister, lane_bits: i64, mask: CfiRegister, mask_bits: i64
    },
    Unserializable = "<unserializable cfi directive>",
}

/// One of the comma-separated values after a directive's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CfiArgument {
    Register(CfiRegister),
    Number(i64),
    Byte(u8),
}

/// A field of a directive, which is spelt as zero or more arguments.
trait Field: Sized {
    fn take(arguments: &mut &[CfiArgument]) -> Option<Self>;
    fn put(&self, arguments: &mut Vec<CfiArgument>);
}

macro_rules! single_argument {
    ($($ty:ty => $variant:ident),*) => {$(
        impl Field for $ty {
            fn take(arguments: &mut &[CfiArgument]) -> Option<Self> {
                let [CfiArgument::$variant(value), rest @ ..] = *arguments else { return None };
                *arguments = rest;
                Some(*value)
            }

            fn put(&self, arguments: &mut Vec<CfiArgument>) {
                arguments.push(CfiArgument::$variant(*self));
            }
        }
    )*};
}

single_argument!(CfiRegister => Register, i64 => Number, u8 => Byte);

/// A vector register, one of its lanes and that lane's size in bits.
impl Field for (CfiRegister, i64, i64) {
    fn take(arguments: &mut &[CfiArgument]) -> Option<Self> {
        let mut rest = *arguments;
        let lane = (Field::take(&mut rest)?, Field::take(&mut rest)?, Field::take(&mut rest)?);
        *arguments = rest;
        Some(lane)
    }

    fn put(&self, arguments: &mut Vec<CfiArgument>) {
        self.0.put(arguments);
        self.1.put(arguments);
        self.2.put(arguments);
    }
}

impl<T: Field> Field for Vec<T> {
    fn take(arguments: &mut &[CfiArgument]) -> Option<Self> {
        Some(std::iter::from_fn(|| T::take(arguments)).collect())
    }

    fn put(&self, arguments: &mut Vec<CfiArgument>) {
        self.iter().for_each(|field| field.put(arguments));
    }
}
