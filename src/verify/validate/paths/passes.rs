//! Which of LLVM's passes can be judged, and what each is allowed to do.

use super::is_laid_out;
use crate::analysis::View;

/// These move, copy, merge and delete instructions and registers, and do no algebra.
const JUDGED: &[&str] = &[
    "block-placement",
    "branch-folder",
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
    "machine-scheduler",
    "machine-sink",
    "machinelicm",
    "opt-phis",
    "phi-node-elimination",
    "post-RA-sched",
    "postmisched",
    "postra-machine-sink",
    "processimpdefs",
    "regallocbasic",
    "regallocfast",
    "register-coalescer",
    "rename-independent-subregs",
    "simple-register-coalescing",
    "stack-slot-coloring",
    "tailduplication",
    "twoaddressinstruction",
    "unreachable-mbb-elimination",
    "virtregrewriter",
];

/// These ask the IR's alias analysis, which knows more than memory operands show.
const REORDERING: &[&str] = &["machine-scheduler", "machine-sink", "post-RA-sched", "postmisched"];

/// These keep each instruction under its mask of threads. The others may move it under another.
const KEEPING_GUARDS: &[&str] =
    &["block-placement", "machine-cp", "post-RA-sched", "postmisched", "tailduplication"];

/// Whether a mismatch after LLVM's pass of this name, as for `-run-pass`, shows a fault.
///
/// Instruction selection, the passes that do algebra and those that lay out the frame give code that
/// is right and yet does not match.
pub(crate) fn only_moves_code(pass: &str) -> bool {
    JUDGED.contains(&pass)
}

#[derive(Clone, Copy)]
pub(super) enum Pass<'a> {
    Judged(&'a str),
    Other(&'a str),
    /// A person's edit or plugin.
    Unnamed,
}

impl<'a> Pass<'a> {
    pub(super) fn new(name: Option<&'a str>) -> Self {
        name.map_or(Self::Unnamed, |it| {
            if only_moves_code(it) { Self::Judged(it) } else { Self::Other(it) }
        })
    }

    pub(super) fn lays_out_frame(self, [before, after]: &[View<'_>; 2]) -> bool {
        matches!(self, Self::Other("prologepilog" | "prolog-epilog"))
            || !is_laid_out(before.function()) && is_laid_out(after.function())
    }

    pub(super) fn asks_alias_analysis(self) -> bool {
        matches!(self, Self::Judged(name) if REORDERING.contains(&name))
    }

    /// Whether it may have reasons for a new order that the code does not show.
    pub(super) fn may_know_more(self) -> bool {
        self.asks_alias_analysis() || !matches!(self, Self::Judged(_))
    }

    pub(super) fn ignores_guards(self) -> bool {
        matches!(self, Self::Judged(name) if !KEEPING_GUARDS.contains(&name))
    }
}
