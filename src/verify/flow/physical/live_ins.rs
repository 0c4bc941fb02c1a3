//! Each `liveins:` line against the stage of the function, and against the block's predecessors.
//!
//! llc holds predecessors only to live-ins such as a flags register, which overlap no other
//! register and are never allocated. Any other gets a warning if the block reads it and no
//! predecessor provides it.

use rustc_hash::FxHashSet;

use super::explain::Explainer;
use super::reads;
use super::state::{Event, State, live_ins};
use crate::analysis::table::PerBlock;
use crate::analysis::{Reg, View};
use crate::model::BlockId;
use crate::target::machine::PhysReg;
use crate::verify::context::{Context, Query};
use crate::verify::finding::{Finding, Findings, Offender};
use crate::verify::flow::branches::has_hidden_way_in;
use crate::verify::{Location, Rule};

pub(super) struct LiveIns<'a> {
    cx: &'a Context<'a>,
    view: &'a View<'a>,
    /// For each live-in of each block, how its predecessors end.
    supplies: PerBlock<Vec<LiveOutStatus>>,
}

#[derive(Clone, Copy, Default)]
struct LiveOutStatus {
    /// Part of the register is live out of some other block.
    is_provided: bool,
    /// A predecessor from which the register is not live out.
    lacking: Option<BlockId>,
}

impl<'a> LiveIns<'a> {
    pub(super) fn new(cx: &'a Context<'a>, view: &'a View<'a>) -> Self {
        Self { cx, view, supplies: view.graph().table() }
    }

    /// Notes what `block`, which ends in `state`, gives its successors.
    pub(super) fn leave(&mut self, block: BlockId, state: &State<'_>) {
        for &to in self.view.graph().successors(block) {
            let supplies = &mut self.supplies[to];
            supplies.resize(self.cx.function[to].live_ins.len(), LiveOutStatus::default());
            for (index, register) in live_ins(self.view, to) {
                match state.has_live_part(register) {
                    true => supplies[index].is_provided |= to != block,
                    false => supplies[index].lacking = Some(block),
                }
            }
        }
    }

    pub(super) fn finish(self, explainer: &mut Explainer<'_>, findings: &mut Findings) {
        let (cx, view, function) = (self.cx, self.view, self.cx.function);
        let starts_with_phi =
            |block| function.instructions_in(block).next().is_some_and(|id| function[id].is_phi());
        let has_phis = function.blocks().any(starts_with_phi)
            || function.properties().bool("noPhis") == Some(false) && !cx.since(23);
        let mut explained = FxHashSet::default();
        for &block in view.graph().blocks() {
            let is_inner =
                view.graph().entry() != Some(block) && !has_hidden_way_in(function, block);
            for (index, register) in live_ins(view, block) {
                let supply = self.supplies[block].get(index).copied().unwrap_or_default();
                let may_be_wrong = has_phis && is_inner || supply.lacking.is_some();
                if !may_be_wrong || cx.may_be_reserved(register) {
                    continue;
                }
                let (place, name) =
                    (Location::LiveIn(block, index), view.name(Reg::Physical(register)));
                if has_phis && is_inner && self.is_allocatable(register) {
                    let message = format!(
                        "while there are PHIs, only the entry and landing pads can have `{name}` live in"
                    );
                    let finding = Finding::new(Rule::LiveIn, place, message)
                        .with_help("copy it to a virtual register");
                    findings.add(finding.once_for(Offender::Register(name)));
                    continue;
                }
                let Some(from) =
                    supply.lacking.filter(|_| !cx.may_be_pristine(view.machine(), register))
                else {
                    continue;
                };
                let finding = if self.stands_alone(register) {
                    let (to, from) = (cx.label(block), cx.label(from));
                    Finding::new(
                        Rule::LiveIn,
                        place,
                        format!("`{name}` is live into {to}, but not out of {from}"),
                    )
                } else if is_inner
                    && !supply.is_provided
                    && let Some(read) = self.first_read(block, register)
                {
                    let message =
                        format!("no predecessor of {} provides `{name}`", cx.label(block));
                    Finding::new(Rule::UnprovidedLiveIn, place, message)
                        .with_related(read, "read here")
                } else {
                    continue;
                };
                // One search for each register keeps the work linear.
                findings.add(match explained.insert(register) {
                    true => explainer.trace(finding, block, register, Vec::new()),
                    false => finding,
                });
            }
        }
    }

    fn is_allocatable(&self, register: PhysReg) -> bool {
        let machine = self.view.machine();
        machine.classes().any(|it| machine.is_allocatable(it) && machine.contains(it, register))
    }

    fn stands_alone(&self, register: PhysReg) -> bool {
        let machine = self.view.machine();
        self.cx.cached(Query::StandsAlone(register), || {
            let mut others = machine.registers().filter(|&it| it != register);
            !others.any(|it| machine.overlap(it, register)) && !self.is_allocatable(register)
        })
    }

    /// An explicit operand of `block` that has only this live-in to read.
    fn first_read(&self, block: BlockId, register: PhysReg) -> Option<Location> {
        let (view, function) = (self.view, self.cx.function);
        // With the live-in gone, such a read has no live part.
        let (mut state, gone) = (State::new(view), Event::Killed(Location::Block(block)));
        state.enter(block);
        state.set(register, gone);
        for first in view.points().bundles(block) {
            let found = reads(view, first).find(|&(id, operand, read)| {
                let is_explicit = function[id].operands[operand]
                    .as_register()
                    .is_some_and(|it| !it.is_implicit());
                is_explicit && !state.has_live_part(read) && state.end_of(read) == Some(gone)
            });
            if let Some((id, operand, _)) = found {
                return Some(Location::Operand(id, operand));
            }
            state.step(first);
        }
        None
    }
}
