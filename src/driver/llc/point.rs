//! The places in a real compile where passes can be added.

use std::fmt;
use std::str::FromStr;

/// A place in llc's pipeline. Each precedes the passes that the target itself adds there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ExtensionPoint {
    /// Straight after instruction selection.
    EarlyAsPossible,
    /// After the optimisations on SSA form, while registers are still virtual.
    PreRegAlloc,
    /// After register allocation, before the frame is laid out.
    PostRegAlloc,
    /// After pseudo-instructions are expanded, before the second scheduler.
    PreSched2,
    /// After block placement, before branches are relaxed.
    PreEmitPass,
    /// After every other pass.
    LateAsPossible,
}

impl ExtensionPoint {
    /// Every point, in the order that a compile reaches them.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        use ExtensionPoint::*;
        [EarlyAsPossible, PreRegAlloc, PostRegAlloc, PreSched2, PreEmitPass, LateAsPossible]
            .into_iter()
    }

    /// Its name on the command line, such as `pre-reg-alloc`.
    pub fn name(self) -> &'static str {
        match self {
            Self::EarlyAsPossible => "early-as-possible",
            Self::PreRegAlloc => "pre-reg-alloc",
            Self::PostRegAlloc => "post-reg-alloc",
            Self::PreSched2 => "pre-sched2",
            Self::PreEmitPass => "pre-emit-pass",
            Self::LateAsPossible => "late-as-possible",
        }
    }
}

impl fmt::Display for ExtensionPoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Text that names no extension point.
#[derive(Debug, thiserror::Error)]
#[error(
    "`{0}` is not an extension point; they are {all}",
    all = ExtensionPoint::all().map(ExtensionPoint::name).collect::<Vec<_>>().join(", ")
)]
pub struct UnknownPoint(String);

impl FromStr for ExtensionPoint {
    type Err = UnknownPoint;

    fn from_str(text: &str) -> Result<Self, UnknownPoint> {
        Self::all().find(|point| point.name() == text).ok_or_else(|| UnknownPoint(text.to_owned()))
    }
}
