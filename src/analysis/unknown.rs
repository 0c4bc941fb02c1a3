//! Why a question has no answer.

use crate::model::{Name, Register, Span};
use crate::support::diagnostic::quote;
use crate::target::machine::NoMachine;
use crate::target::tables::NameKind;

/// Why a function cannot be analysed. Any answer would be a guess.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unknown {
    /// The target is not known, or not described.
    #[error(transparent)]
    Machine(#[from] NoMachine),
    /// A line of the function does not parse.
    #[error("a line of the function does not parse")]
    BadLine(Option<Span>),
    /// Something names a block that the function lacks.
    #[error("this function has no block `%bb.{0}`")]
    MissingBlock(u32, Option<Span>),
    /// Two blocks have this number.
    #[error("this function has two blocks `bb.{0}`")]
    RepeatedBlock(u32, Option<Span>),
    /// This block lists no successors, and the tables do not know its last instruction.
    #[error("the tables do not tell whether `bb.{0}` falls through")]
    FallThrough(u32, Option<Span>),
    /// The machine lacks this name.
    #[error("the target has no {} {}", .0.section().replace("sub-register-", "sub-register "), quote(.1))]
    Name(NameKind, Name, Option<Span>),
    /// A virtual register has no class yet, as before instruction selection.
    #[error("`{0}` has no register class")]
    NoClass(Register),
}

impl Unknown {
    /// The place in the text that is to blame, if there is one.
    pub fn span(&self) -> Option<Span> {
        match *self {
            Self::BadLine(span)
            | Self::MissingBlock(_, span)
            | Self::RepeatedBlock(_, span)
            | Self::FallThrough(_, span)
            | Self::Name(_, _, span) => span,
            Self::Machine(_) | Self::NoClass(_) => None,
        }
    }
}
