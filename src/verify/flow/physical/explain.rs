//! Why a physical register has no value: what ended it, or on which path it never had one.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::state::{Event, State};
use crate::FixKind;
use crate::analysis::{Reg, View};
use crate::model::{BlockId, Name, RegisterFlag};
use crate::target::machine::PhysReg;
use crate::verify::context::Context;
use crate::verify::finding::{Finding, FixIt};
use crate::verify::flow::branches::has_hidden_way_in;
use crate::verify::{Location, Rule};

/// Each search may cross the whole function, so after this many findings there are no more.
const MAX_EXPLAINED: usize = 200;

pub(super) struct Explainer<'a> {
    cx: &'a Context<'a>,
    view: &'a View<'a>,
    ends: FxHashMap<BlockId, State<'a>>,
    /// Missing live-ins that have been reported already.
    covered: FxHashSet<(BlockId, PhysReg)>,
}

impl<'a> Explainer<'a> {
    pub(super) fn new(cx: &'a Context<'a>, view: &'a View<'a>) -> Self {
        Self { cx, view, ends: FxHashMap::default(), covered: FxHashSet::default() }
    }

    /// The finding for a read in `block`, where `state` holds, after `earlier` other findings.
    pub(super) fn undefined(
        &mut self,
        block: BlockId,
        read: Location,
        register: PhysReg,
        state: &State<'_>,
        earlier: usize,
    ) -> Option<Finding> {
        let name = self.view.name(Reg::Physical(register));
        let finding = |message| Finding::new(Rule::UndefinedRegister, read, message);
        let Some(end) = state.end_of(register) else {
            let message =
                format!("`{name}` is read, but is not live into {}", self.cx.label(block));
            return match earlier < MAX_EXPLAINED {
                _ if !self.covered.insert((block, register)) => None,
                true => Some(self.trace(finding(message), block, register, vec![block])),
                false => Some(finding(message)),
            };
        };
        let (culprit, label) = blame(end);
        let finding = match end {
            Event::Killed(killer) => finding(format!("`{name}` is read after it is `killed`"))
                .with_remedy(FixKind::Certain, FixIt::ClearFlag(RegisterFlag::Killed, killer)),
            Event::Dead(def) => finding(format!("`{name}` is read, but its def is `dead`"))
                .with_remedy(FixKind::Likely, FixIt::ClearFlag(RegisterFlag::Dead, def)),
            Event::Overwritten(_) => {
                finding(format!("`{name}` is read after a `dead` def overwrites it"))
            }
            _ => finding(format!("`{name}` is read after a call clobbers it")),
        };
        Some(match culprit {
            Some(culprit) => finding.with_related(culprit, label),
            None => finding,
        })
    }

    /// Adds to `finding` why `register` does not reach `start`, or else the fix: to make it live
    /// into the blocks of `lacking`, and into those that it must pass through on its way.
    pub(super) fn trace(
        &mut self,
        finding: Finding,
        start: BlockId,
        register: PhysReg,
        mut lacking: Vec<BlockId>,
    ) -> Finding {
        let (cx, view, graph) = (self.cx, self.view, self.view.graph());
        let (mut pending, mut onward) = (VecDeque::from([start]), FxHashMap::default());
        let path = |from, onward: &FxHashMap<BlockId, BlockId>| {
            let blocks = std::iter::successors(Some(from), |it| onward.get(it).copied());
            cx.path(&Vec::from_iter(blocks))
        };
        let mut kind = FixKind::Certain;
        while let Some(block) = pending.pop_front() {
            if graph.entry() == Some(block) && !self.is_argument(register) {
                if block != start {
                    return finding.with_help(format!(
                        "nothing defines it on the path {}",
                        path(block, &onward)
                    ));
                }
                kind = FixKind::Likely;
            }
            if has_hidden_way_in(cx.function, block) || !graph.is_reachable(block) {
                kind = FixKind::Likely;
                continue;
            }
            for &from in graph.predecessors(block) {
                let end = self.ends.entry(from).or_insert_with(|| State::at_end_of(view, from));
                if end.has_live_part(register) {
                    continue;
                } else if let Some((Some(culprit), label)) = end.end_of(register).map(blame) {
                    let path = format!(
                        "%bb.{} -> {}",
                        cx.function[from].header.number,
                        path(block, &onward)
                    );
                    let help = format!("it has no value on the path {path}");
                    return finding.with_related(culprit, label).with_help(help);
                } else if from != start && !onward.contains_key(&from) {
                    onward.insert(from, block);
                    pending.push_back(from);
                    lacking.push(from);
                }
            }
        }
        self.covered.extend(lacking.iter().map(|&block| (block, register)));
        let name = Name::new(view.machine().register_name(register));
        let finding =
            finding.of_upkeep(lacking.iter().any(|&it| cx.function[it].live_ins.is_empty()));
        let added: Vec<_> = lacking.into_iter().map(|block| (block, name)).collect();
        if added.is_empty() { finding } else { finding.with_remedy(kind, FixIt::AddLiveIns(added)) }
    }

    /// Whether the function's own `liveins:` has it.
    fn is_argument(&self, register: PhysReg) -> bool {
        let mut arguments =
            self.cx.function.live_ins().filter_map(|it| self.view.register(it.register));
        arguments.any(
            |it| matches!(it, Reg::Physical(it) if self.view.machine().is_part_of(register, it)),
        )
    }
}

fn blame(event: Event) -> (Option<Location>, &'static str) {
    match event {
        Event::Killed(place) => (Some(place), "killed here"),
        Event::Dead(place) => (Some(place), "defined here"),
        Event::Overwritten(place) => (Some(place), "overwritten here"),
        Event::Clobbered(id) => (Some(Location::Instruction(id)), "clobbered here"),
        Event::Live => (None, ""),
    }
}
