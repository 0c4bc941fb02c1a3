//! The flags that make llc repeat a pass on saved MIR, and what keeps them from being exact.
//!
//! `-run-pass` makes a pass afresh, with its default options. `-start-before` and `-stop-after` take it
//! from the pipeline, with the options that it has there, but leave out the alias analyses.

use super::data::{Loss, Rerun};
use crate::driver::audit::{ALLOCATORS, REWRITER};
use crate::driver::stages::{Outline, Pass};

/// Leaving SSA form and allocating registers are one job. Its passes hand on live intervals, slot indexes
/// and assignments, none of which MIR holds. This is the first of them.
const FIRST_OF_ALLOCATION: &str = "livevars";
const LAST_OF_ALLOCATION: [&str; 2] = [REWRITER, "stack-slot-coloring"];

/// It splits other edges if it does not find the loops computed, and does not ask for them itself.
const PHI_ELIMINATION: &str = "phi-node-elimination";
const LOOPS: &str = "machine-loops";

/// These change no code, and llc cannot stop at them.
const ANALYSES: [&str; 7] = [
    "slotindexes",
    "liveintervals",
    "livedebugvars",
    "livestacks",
    "virtregmap",
    "liveregmatrix",
    "regallocscoringpass",
];

/// The ends of the names of the passes that ask whether two accesses may alias.
const ALIAS_CLIENTS: [&str; 10] = [
    "machine-scheduler",
    "postmisched",
    "post-RA-sched",
    "machine-sink",
    "machinelicm",
    "pipeliner",
    "ldst-opt",
    "load-store-opt",
    "loadstore-opt",
    "avoid-sfb",
];
const ALIAS_ANALYSES: [&str; 2] = ["tbaa", "scoped-noalias-aa"];

const ALIASING: Loss = Loss {
    marks: &["!tbaa", "!alias.scope"],
    what: "llc skips type-based alias analysis here, so it may schedule loads and stores otherwise",
};
const PUSHED_ARGUMENTS: Loss =
    Loss { marks: &[" PUSH"], what: "MIR does not record that a function pushes its arguments" };
const DUMP: Loss =
    Loss { marks: &[], what: "a dump lacks the IR and part of the function's state" };

/// `None` for a pass that llc cannot run by name.
pub(super) fn rerun(outline: &Outline, at: usize) -> Option<Rerun> {
    let passes = &outline.passes;
    let is_analysis = |pass: &&Pass| ANALYSES.contains(&&*pass.id.name);
    let Pass { id, has_argument: true, .. } = &passes[at] else { return None };
    if is_analysis(&&passes[at]) || id.name.ends_with("asm-printer") {
        return None;
    }
    let first = passes.iter().position(|it| it.id.name == FIRST_OF_ALLOCATION);
    let last = passes.iter().rposition(|it| LAST_OF_ALLOCATION.contains(&&*it.id.name));
    let from = first.filter(|&first| first < at && Some(at) <= last).unwrap_or(at);
    let run = Vec::from_iter(passes[from..=at].iter().filter(|it| !is_analysis(it)));

    let asks_aliases =
        run.iter().any(|it| ALIAS_CLIENTS.iter().any(|end| it.id.name.ends_with(end)));
    // Where a pass runs twice, each run may have options of its own, such as the registers to allocate.
    let has_options = |pass: &&Pass| {
        let name = &*pass.id.name;
        let is_repeated = passes.iter().any(|it| it.id.name == name && it.id.instance > 0);
        is_repeated && (!asks_aliases || ALLOCATORS.contains(&name))
    };
    let can_list = run.iter().all(|it| it.has_argument) && !run.iter().any(has_options);
    let is_listed = can_list && (from == at || asks_aliases);
    let flags = if is_listed {
        let analyses = ALIAS_ANALYSES.into_iter().filter(|_| asks_aliases);
        let names = run
            .iter()
            .map(|it| &*it.id.name)
            .flat_map(|name| (name == PHI_ELIMINATION).then_some(LOOPS).into_iter().chain([name]));
        let names = analyses.chain(names);
        format!("-run-pass={}", Vec::from_iter(names).join(","))
    } else {
        // `-stop-after` also runs what a target has inserted after the pass, as some do ahead of allocation.
        let is_unallocated = !run.iter().any(|it| ALLOCATORS.contains(&&*it.id.name));
        let stop = match passes[at + 1..].iter().find(|it| !is_analysis(it)) {
            Some(next) if from < at && is_unallocated && next.has_argument => {
                format!("before={}", next.id)
            }
            _ => format!("after={id}"),
        };
        format!("-start-before={} -stop-{stop}", passes[from].id)
    };
    let losses = [
        (asks_aliases && !is_listed, ALIASING),
        (
            id.name == "prologepilog" && passes.iter().any(|it| it.id.name == "x86-cf-opt"),
            PUSHED_ARGUMENTS,
        ),
        (outline.is_from_dumps, DUMP),
    ];
    let losses = losses.into_iter().filter_map(|(applies, loss)| applies.then_some(loss));
    Some(Rerun { from, flags, losses: losses.collect() })
}
