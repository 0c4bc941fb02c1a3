//! How a subcommand ends, and the exit status of each ending.

use std::fmt::Display;

/// A subcommand ran to its end, and has said all that it found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outcome {
    Clean = 0,
    Findings = 1,
    /// Some of its files could not be read or written.
    Incomplete = 2,
    /// The validator did not understand something, and found no difference elsewhere.
    CannotTell = 3,
}

impl Outcome {
    pub(super) fn clean_if(clean: bool) -> Self {
        if clean { Self::Clean } else { Self::Findings }
    }

    /// This outcome once its findings are `printed`. A reader that leaves early does not change it.
    pub(super) fn despite_closed_pipe(self, printed: Result<(), Failure>) -> Result<Self, Failure> {
        match printed {
            Ok(()) | Err(Failure::Silent(_)) => Ok(self),
            Err(failure) => Err(failure),
        }
    }
}

/// A subcommand could not go on.
#[derive(Debug)]
pub(super) enum Failure {
    /// The input is at fault.
    Refused(String),
    /// The usage or the environment is at fault.
    Environment(String),
    /// The cause has been shown, or nobody is listening.
    Silent(Outcome),
}

impl Failure {
    pub(super) fn refused(why: impl Display) -> Self {
        Self::Refused(why.to_string())
    }

    pub(super) fn environment(why: impl Display) -> Self {
        Self::Environment(why.to_string())
    }

    /// Shows the failure, so that a command over many files can go on to the next.
    pub(super) fn show(self) -> Outcome {
        let (message, outcome) = match self {
            Self::Refused(message) => (message, Outcome::Findings),
            Self::Environment(message) => (message, Outcome::Incomplete),
            Self::Silent(outcome) => return outcome,
        };
        super::io::note(format_args!("error: {message}"));
        outcome
    }
}
