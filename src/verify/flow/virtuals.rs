//! Virtual registers: each read must be reached by a def on every path, with no `killed` between.
//!
//! Like llc, this takes a def of any part for a def of the whole, and so cannot see a lane that is
//! never written. One pass notes what each block leaves in the registers that it touches, and the
//! reads that need a value from outside. A search backwards from those then covers the live ranges,
//! for 128 registers at a time.

use std::collections::{BinaryHeap, VecDeque};

use crate::FixKind;
use crate::analysis::table::PerBlock;
use crate::analysis::{Access, Effect, Graph, Reg, View, VirtReg};
use crate::model::{BlockId, InstId, RegisterFlag};
use crate::verify::context::Context;
use crate::verify::finding::{Finding, Findings, FixIt, Offender};
use crate::verify::{Location, Rule};

/// What a block has done to a register so far.
#[derive(Clone, Copy, Default)]
struct LocalState<'a> {
    is_live: bool,
    /// The last operand that kills the register.
    killed: Option<&'a Access>,
    /// The register's last `dead` def.
    dead: Option<&'a Access>,
}

/// A read of a value that its block has not defined.
#[derive(Clone, Copy)]
struct ExposedUse<'a> {
    register: VirtReg,
    access: &'a Access,
    block: BlockId,
    /// For a PHI operand, the predecessor that must provide the value.
    from: Option<BlockId>,
    /// The `dead` def that precedes the read in its block.
    dead: Option<&'a Access>,
}

pub(super) fn check_defs(cx: &Context, findings: &mut Findings) {
    let function = cx.function;
    let may_fail = cx.tracks_liveness && cx.all_writes().iter().any(|it| it.count == 0);
    if !may_fail || function.bad_lines().next().is_some() {
        return;
    }
    for id in function.instructions().filter(|&id| !function[id].is_debug()) {
        for (index, operand) in function[id].operands.iter().enumerate() {
            if let Some(read) = operand.as_register().filter(|it| it.register.is_virtual())
                && ![RegisterFlag::Def, RegisterFlag::Undef, RegisterFlag::Internal]
                    .into_iter()
                    .any(|flag| read.flags.contains(flag))
                && cx.writes(read.register).count == 0
            {
                let message = format!("`{}` is read, but has no def", read.register);
                let finding = Finding::new(Rule::NoDef, Location::Operand(id, index), message)
                    .with_help("mark the use `undef` if its value does not matter");
                findings.add(finding.once_for(Offender::Register(read.register)));
            }
        }
    }
}

pub(super) fn check_paths(cx: &Context, view: &View<'_>, findings: &mut Findings) {
    let count = view.virtual_registers().len();
    if count == 0 {
        return;
    }
    let mut scan =
        BlockScan { cx, view, states: vec![None; count], touched: Vec::new(), needs: Vec::new() };
    let mut ends = Vec::new();
    for &block in view.graph().blocks() {
        view.points().bundles(block).for_each(|first| scan.step(block, first, findings));
        let touched = scan.touched.drain(..);
        ends.extend(touched.filter_map(|it| Some((it, block, scan.states[it.index()].take()?))));
    }
    let mut needs = scan.needs;
    needs.sort_by_key(|need| need.register);
    let mut is_needed = vec![false; count];
    needs.iter().for_each(|need| is_needed[need.register.index()] = true);
    ends.retain(|&(register, ..)| is_needed[register.index()]);
    ends.sort_unstable_by_key(|&(register, ..)| register);
    let mut search =
        DefSearch { cx, view, ends: view.graph().table(), visits: view.graph().table() };
    let (mut screen, by_register) =
        (BatchFilter::new(view), needs.chunk_by(|a, b| a.register == b.register));
    let ends_of = |register: VirtReg| {
        let own = ends[ends.partition_point(|it| it.0 < register)..].iter();
        own.take_while(move |it| it.0 == register).map(|&(_, block, state)| (block, state))
    };
    for group in Vec::from_iter(by_register).chunks(Mask::BITS as usize) {
        let suspects =
            screen.suspects(group.iter().map(|&needs| (needs, ends_of(needs[0].register))));
        for (index, needs) in group.iter().enumerate() {
            let register = needs[0].register;
            let on_a_path = (suspects >> index & 1 == 1).then(|| {
                ends_of(register)
                    .for_each(|(block, state)| search.ends[block] = Some((register, state)));
                search.run(register, needs)
            });
            findings.extend(on_a_path.flatten().or_else(|| search.read_in_entry(register, needs)));
        }
    }
}

/// A bit for each register of a group.
type Mask = u128;

/// Makes the walk of [`DefSearch`] for a group of registers at once, to find the few that need it.
struct BatchFilter<'a> {
    graph: &'a Graph,
    blocks: PerBlock<BlockMasks>,
    touched: Vec<BlockId>,
    /// Ordered by layout position, so that a block is usually visited after its successors.
    pending: BinaryHeap<(usize, BlockId)>,
}

/// The registers that are in each state at the end of a block.
#[derive(Clone, Copy, Default)]
struct BlockMasks {
    live: Mask,
    killed: Mask,
    needed: Mask,
    is_pending: bool,
}

impl<'a> BatchFilter<'a> {
    fn new(view: &'a View<'_>) -> Self {
        let graph = view.graph();
        Self { graph, blocks: graph.table(), touched: Vec::new(), pending: BinaryHeap::new() }
    }

    /// The registers for which some path to a read starts at a kill, or at the entry.
    fn suspects<'n>(
        &mut self,
        group: impl Iterator<
            Item = (&'n [ExposedUse<'n>], impl Iterator<Item = (BlockId, LocalState<'n>)>),
        >,
    ) -> Mask {
        let (graph, mut suspects) = (self.graph, 0);
        for (index, (needs, ends)) in group.enumerate() {
            for (block, state) in ends {
                self.touched.push(block);
                self.blocks[block].live |= Mask::from(state.is_live) << index;
                self.blocks[block].killed |= Mask::from(state.killed.is_some()) << index;
            }
            for need in needs {
                match need.from {
                    Some(from) => self.need(&[from], 1 << index),
                    None => self.need(graph.predecessors(need.block), 1 << index),
                }
            }
        }
        while let Some((_, block)) = self.pending.pop() {
            self.blocks[block].is_pending = false;
            let BlockMasks { live, killed, needed, .. } = self.blocks[block];
            let lacking = needed & !live;
            suspects |= if graph.entry() == Some(block) { lacking } else { lacking & killed };
            self.need(graph.predecessors(block), lacking & !suspects);
        }
        self.touched.drain(..).for_each(|block| self.blocks[block] = BlockMasks::default());
        suspects
    }

    fn need(&mut self, blocks: &[BlockId], registers: Mask) {
        for &block in blocks {
            let masks = &mut self.blocks[block];
            if registers & !masks.needed != 0 {
                masks.needed |= registers;
                if !std::mem::replace(&mut masks.is_pending, true) {
                    self.touched.push(block);
                    self.pending.push((self.graph.position(block), block));
                }
            }
        }
    }
}

struct BlockScan<'a> {
    cx: &'a Context<'a>,
    view: &'a View<'a>,
    states: Vec<Option<LocalState<'a>>>,
    touched: Vec<VirtReg>,
    needs: Vec<ExposedUse<'a>>,
}

impl<'a> BlockScan<'a> {
    /// All reads of a bundle come first, then its kills, its dead defs and its other defs.
    fn step(&mut self, block: BlockId, first: InstId, findings: &mut Findings) {
        let (view, writes) = (self.view, self.cx.all_writes());
        let virtuals = view.bundle_accesses(first).iter().filter_map(|it| match it.register {
            Reg::Virtual(register) => Some((register, it)),
            Reg::Physical(_) => None,
        });
        for (register, access) in virtuals.clone() {
            if access.effect.reads() && writes[register.index()].count > 0 {
                let LocalState { is_live, killed, dead } =
                    self.states[register.index()].unwrap_or_default();
                let from =
                    if let Effect::ReadFrom(from) = access.effect { Some(from) } else { None };
                if let (false, Some(killer)) = (is_live, killed) {
                    findings.add(after_kill(view, access, killer));
                } else if !is_live || from.is_some() {
                    self.needs.push(ExposedUse { register, access, block, from, dead });
                }
            }
        }
        for (register, access) in virtuals.clone() {
            if access.flags.contains(RegisterFlag::Killed) && access.effect.reads() {
                let state = self.state(register);
                (state.is_live, state.killed) = (false, Some(access));
            } else if access.flags.contains(RegisterFlag::Dead) && access.effect.writes() {
                let state = self.state(register);
                (state.is_live, state.dead) = (false, Some(access));
            }
        }
        for (register, access) in virtuals {
            if access.effect.writes() && !access.flags.contains(RegisterFlag::Dead) {
                self.state(register).is_live = true;
            }
        }
    }

    fn state(&mut self, register: VirtReg) -> &mut LocalState<'a> {
        self.states[register.index()].get_or_insert_with(|| {
            self.touched.push(register);
            LocalState::default()
        })
    }
}

/// The tables are reused for each register, so every entry records the register that it is for.
struct DefSearch<'a> {
    cx: &'a Context<'a>,
    view: &'a View<'a>,
    ends: PerBlock<Option<(VirtReg, LocalState<'a>)>>,
    /// The successor that needs the register from a block, unless that is the read's own block.
    visits: PerBlock<Option<(VirtReg, Option<BlockId>)>>,
}

impl DefSearch<'_> {
    fn run(&mut self, register: VirtReg, needs: &[ExposedUse]) -> Option<Finding> {
        let (graph, mut pending) = (self.view.graph(), VecDeque::new());
        for need in needs {
            match need.from {
                Some(from) => pending.push_back((from, None)),
                None => pending.extend(graph.predecessors(need.block).iter().map(|&it| (it, None))),
            }
            let mut dead = need.dead;
            while let Some((block, onward)) = pending.pop_front() {
                let end = self.ends[block]
                    .filter(|it| it.0 == register)
                    .map(|it| it.1)
                    .unwrap_or_default();
                if end.is_live || self.visits[block].is_some_and(|it| it.0 == register) {
                    continue;
                }
                self.visits[block] = Some((register, onward));
                dead = dead.or(end.dead);
                if let Some(killer) = end.killed {
                    return Some(after_kill(self.view, need.access, killer));
                } else if graph.entry() == Some(block) {
                    return Some(self.undefined(need, block, dead.map(Location::from)));
                }
                pending.extend(graph.predecessors(block).iter().map(|&it| (it, Some(block))));
            }
        }
        None
    }

    fn read_in_entry(&self, register: VirtReg, needs: &[ExposedUse]) -> Option<Finding> {
        let graph = self.view.graph();
        let early = needs.iter().find(|it| graph.entry() == Some(it.block) && it.from.is_none())?;
        // A sub-register def counts as a read of the other lanes, but needs no earlier def.
        let is_use = !early.access.flags.contains(RegisterFlag::Def);
        let name = self.view.name(Reg::Virtual(register));
        let message = format!("`{name}` is read before anything defines it");
        (is_use && early.dead.is_none() && !self.cx.rules.uses_before_defs)
            .then(|| Finding::new(Rule::UseBeforeDef, early.access.into(), message))
    }

    fn undefined(&self, need: &ExposedUse, entry: BlockId, dead: Option<Location>) -> Finding {
        let name = self.view.name(Reg::Virtual(need.register));
        let finding = |message| {
            Finding::new(Rule::UndefinedRegister, need.access.into(), message)
                .once_for(Offender::Register(name))
        };
        if let Some(dead) = dead {
            let is_only_def = self.cx.all_writes()[need.register.index()].count == 1;
            let kind = if is_only_def { FixKind::Certain } else { FixKind::Likely };
            return finding(format!("`{name}` is read, but its def is `dead`"))
                .with_related(dead, "defined here")
                .with_remedy(kind, FixIt::ClearFlag(RegisterFlag::Dead, dead))
                .of_upkeep(true);
        }
        let onward = std::iter::successors(Some(entry), |&block| self.visits[block]?.1);
        let path = self.cx.path(&Vec::from_iter(onward.chain([need.block])));
        let finding = finding(format!("`{name}` is not defined on the path {path}"));
        let function = self.cx.function;
        match function.instructions().find(|&id| function[id].defs().any(|it| it == name)) {
            Some(def) => finding
                .with_related(Location::Instruction(def), "this def does not dominate the read"),
            None => finding,
        }
    }
}

fn after_kill(view: &View<'_>, read: &Access, killer: &Access) -> Finding {
    let (name, read, killer) = (view.name(read.register), Location::from(read), killer.into());
    let finding = match read == killer {
        true => Finding::new(
            Rule::UndefinedRegister,
            read,
            format!("`{name}` is `killed`, but its loop reads it again"),
        ),
        false => Finding::new(
            Rule::UndefinedRegister,
            read,
            format!("`{name}` is read after it is `killed`"),
        )
        .with_related(killer, "killed here"),
    };
    let remedy = FixIt::ClearFlag(RegisterFlag::Killed, killer);
    finding.with_remedy(FixKind::Certain, remedy).of_upkeep(true).once_for(Offender::Register(name))
}
