//! GlobalISel's low-level types.

use serde::{Deserialize, Serialize};

use super::is_default;

/// The type of a generic register or of a memory access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Type {
    /// `s32`, `p0`
    Scalar(ScalarType),
    /// `<4 x s32>`, `<vscale x 2 x p0>`
    Vector {
        /// The number of elements, or its minimum if scalable.
        lanes: u32,
        /// The type of each.
        element: ScalarType,
        /// Whether `lanes` is multiplied by `vscale`.
        #[serde(default, skip_serializing_if = "is_default")]
        scalable: bool,
    },
}

/// A type that is not a vector. Only trunk has others than `Bits` and `Pointer`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ScalarType {
    /// `s32`: so many bits.
    Bits(u32),
    /// `p1`: a pointer into that address space.
    Pointer(u32),
    /// `i32`
    Integer(u32),
    /// `f32`
    Float(u32),
    /// `bf16`
    BFloat16,
    /// `ppcf128`
    PpcFloat128,
}

impl ScalarType {
    pub(crate) fn read(word: &str) -> Option<Self> {
        match (word.split_at_checked(1)?, word) {
            (_, "bf16") => Some(Self::BFloat16),
            (_, "ppcf128") => Some(Self::PpcFloat128),
            (("s", bits), _) => bits.parse().ok().map(Self::Bits),
            (("p", space), _) => space.parse().ok().map(Self::Pointer),
            (("i", bits), _) => bits.parse().ok().map(Self::Integer),
            (("f", bits), _) => bits.parse().ok().map(Self::Float),
            _ => None,
        }
    }

    /// Its size in bits. That of a pointer is the data layout's to say.
    pub fn bits(self) -> Option<u32> {
        match self {
            Self::Bits(bits) | Self::Integer(bits) | Self::Float(bits) => Some(bits),
            Self::BFloat16 => Some(16),
            Self::PpcFloat128 => Some(128),
            Self::Pointer(_) => None,
        }
    }
}

impl Type {
    /// Its size in bits, unless it is scalable or has pointers.
    pub fn bits(self) -> Option<u64> {
        match self {
            Self::Scalar(scalar) => scalar.bits().map(u64::from),
            Self::Vector { scalable: true, .. } => None,
            Self::Vector { lanes, element, .. } => {
                Some(u64::from(lanes) * u64::from(element.bits()?))
            }
        }
    }
}

impl From<ScalarType> for Type {
    fn from(scalar: ScalarType) -> Self {
        Self::Scalar(scalar)
    }
}
