//! What each of LLVM's passes is allowed to do. Any pass can be cleared, and these lists only decide
//! what a mismatch means.

use crate::analysis::View;
use crate::execute::frame::is_laid_out;

/// These reorder instructions and blocks, and make no copies of registers. Each keeps a vector
/// instruction under its mask of threads.
const REORDERING: &[&str] = &[
    "block-placement",
    "branch-folder",
    "if-converter",
    "machine-scheduler",
    "post-RA-sched",
    "postmisched",
    "postra-machine-sink",
    "tailduplication",
];

/// These also add, forward and delete copies and values. Like those above, they do no algebra.
const MOVING: &[&str] = &[
    "dead-mi-elimination",
    "detect-dead-lanes",
    "early-machinelicm",
    "early-tailduplication",
    "greedy",
    "init-undef",
    "livevars",
    "machine-cp",
    "machine-cse",
    "machine-latecleanup",
    "machine-sink",
    "machinelicm",
    "opt-phis",
    "phi-node-elimination",
    "processimpdefs",
    "regallocbasic",
    "regallocfast",
    "register-coalescer",
    "rename-independent-subregs",
    "simple-register-coalescing",
    "stack-slot-coloring",
    "twoaddressinstruction",
    "unreachable-mbb-elimination",
    "virtregrewriter",
];

/// These ask the IR's alias analysis, which knows more than memory operands show.
const ASKING_ALIAS_ANALYSIS: &[&str] =
    &["machine-scheduler", "machine-sink", "post-RA-sched", "postmisched"];

/// Whether LLVM's pass of this name, as for `-run-pass`, does no algebra and leaves the frame alone.
pub(crate) fn only_moves_code(pass: &str) -> bool {
    REORDERING.contains(&pass) || MOVING.contains(&pass)
}

#[derive(Clone, Copy)]
pub(super) enum Pass<'a> {
    /// One that [only moves code](only_moves_code).
    Moves(&'a str),
    /// Any other of LLVM's. It may use known bits, the outcome of a branch, or the ABI.
    Rewrites(&'a str),
    /// A person's edit or plugin.
    Unnamed,
}

impl<'a> Pass<'a> {
    pub(super) fn new(name: Option<&'a str>) -> Self {
        match name {
            Some(name) if only_moves_code(name) => Self::Moves(name),
            Some(name) => Self::Rewrites(name),
            None => Self::Unnamed,
        }
    }

    pub(super) fn only_reorders(self) -> bool {
        matches!(self, Self::Moves(name) if REORDERING.contains(&name))
    }

    pub(super) fn lays_out_frame(self, [before, after]: &[View<'_>; 2]) -> bool {
        match self {
            Self::Moves(_) => false,
            Self::Rewrites(name) => matches!(name, "prologepilog" | "prolog-epilog"),
            Self::Unnamed => !is_laid_out(before.function()) && is_laid_out(after.function()),
        }
    }

    /// Whether it may know that two accesses are apart where the code does not show that.
    pub(super) fn may_know_aliases(self) -> bool {
        !matches!(self, Self::Moves(name) if !ASKING_ALIAS_ANALYSIS.contains(&name))
    }

    /// Whether it may run a vector instruction under another mask that has all the threads needed.
    pub(super) fn may_change_guards(self) -> bool {
        matches!(self, Self::Moves(name) if name != "machine-cp" && MOVING.contains(&name))
    }
}
