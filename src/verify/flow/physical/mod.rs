//! Physical registers: each read needs a value, from a `liveins:` line or an earlier def in its block.
//!
//! This follows the flags, as llc does, and not what the code really needs. A read is content with
//! any live part of its register, and the lanes of a live-in are not looked at. A register that may
//! be reserved or pristine is never faulted.

mod explain;
mod live_ins;
mod state;

use crate::analysis::{Reg, View};
use crate::model::{InstId, Instruction};
use crate::target::machine::PhysReg;
use crate::verify::Location;
use crate::verify::context::Context;
use crate::verify::finding::{Finding, Findings, FixIt};
use explain::Explainer;
use live_ins::LiveIns;
use state::{Event, State};

/// How many of a block's findings are searched for one to merge with.
const MERGED_WITHIN: usize = 16;

pub(super) fn check(cx: &Context, view: &View<'_>, has_sound_edges: bool, findings: &mut Findings) {
    let (function, machine) = (cx.function, view.machine());
    let (mut state, mut explainer) = (State::new(view), Explainer::new(cx, view));
    let mut live_ins = LiveIns::new(cx, view);
    for &block in view.graph().blocks() {
        state.enter(block);
        let mut found = Vec::<Finding>::new();
        for first in view.points().bundles(block) {
            for (id, operand, register) in reads(view, first) {
                if state.has_live_part(register)
                    || cx.may_be_reserved(register)
                    || is_covered(view, &function[id], register)
                    || state.is_partly_untouched(register) && cx.may_be_pristine(machine, register)
                {
                    continue;
                }
                let place = Location::Operand(id, operand);
                let earlier = findings.len() + found.len();
                let finding = explainer.undefined(block, place, register, &state, earlier);
                let is_for_live_ins =
                    |it: &&mut Finding| matches!(it.remedy, Some((_, FixIt::AddLiveIns(_))));
                let finding =
                    match (finding, found.iter_mut().take(MERGED_WITHIN).find(is_for_live_ins)) {
                        (Some(finding), Some(first)) => first.absorb(finding),
                        (finding, _) => finding,
                    };
                found.extend(finding);
                state.set(register, Event::Live);
            }
            state.step(first);
        }
        findings.extend(found);
        live_ins.leave(block, &state);
    }
    if has_sound_edges {
        live_ins.finish(&mut explainer, findings);
    }
}

/// Each read of a physical register in the bundle, with its instruction and its operand.
fn reads<'v>(
    view: &'v View<'_>,
    first: InstId,
) -> impl Iterator<Item = (InstId, usize, PhysReg)> + 'v {
    let reads = view.bundle_accesses(first).iter().filter(|it| it.effect.reads());
    reads.filter_map(|it| Some((it.instruction, it.operand, it.register.physical()?)))
}

/// An implicit use of a super-register covers the uses of its sub-registers.
fn is_covered(view: &View<'_>, instruction: &Instruction, register: PhysReg) -> bool {
    let machine = view.machine();
    let implicit = instruction.registers().filter(|it| it.is_implicit());
    implicit.filter_map(|it| view.register(it.register)).any(|other| match other {
        Reg::Physical(wider) if wider != register => {
            machine.units(register).all(|(unit, _)| machine.units(wider).any(|it| it.0 == unit))
        }
        _ => false,
    })
}
