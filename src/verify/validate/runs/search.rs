//! Trying inputs until two versions part, or until the effort is spent.
//!
//! Each run suggests the next: for every branch or select that has gone only one way, the
//! solver is asked for an input that turns it. When it has no suggestion, an input that reached
//! something new is varied at random, or one of its values is driven to a boundary: most often a value
//! of an instruction that only one of the versions has.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::case::{Assignment, Case, Key};
use super::observe::Behaviour;
use super::refine::{Agreement, Demands};
use super::solve::Solver;
use super::trace::{Base, RecordId, Supply};
use super::version::Version;
use super::witness::{Doubt, Suspicion};
use super::{Pairing, RunSearch};
use crate::execute::Format;
use crate::execute::op::{Fault, Kind, Op};
use crate::execute::word::mask;
use crate::model::InstId;
use crate::verify::validate::random::{Random, shape_of};
use crate::verify::validate::{Coverage, Side};

/// How often an input that does something undefined is mended before it is used as it is.
const REPAIRS: usize = 6;
/// How often the solver is asked to turn one operation.
const ATTEMPTS: u8 = 12;
/// After so many mismatches that prove nothing, no better one is looked for.
const DOUBTS: usize = 12;

/// A budget that allows fewer runs clears nothing.
const MIN_RUNS: usize = 50;

/// How hard to try.
#[derive(Clone, Copy)]
pub(in crate::verify::validate) struct Effort {
    /// How many runs may go by without reaching anything new.
    pub patience: usize,
    /// How many instructions may run, and how many more for each operation of the first version.
    pub steps: (u64, u64),
}

pub(super) enum Outcome {
    /// With what has ended the most runs of the first version early.
    Agreed(Coverage, Option<(InstId, Fault)>),
    /// An instruction that is not known has stopped this side's runs, and no mismatch has shown.
    Unknown(Side, Option<InstId>),
    /// The runs agree, but came to none of the instructions that only one version has, such as this.
    Unreached(Side, InstId),
    Parted(Box<Suspicion>),
    OverBudget(Coverage),
}

/// What has been reached in one version, on runs whose effects were then compared.
struct Reach {
    edges: Vec<bool>,
    /// For each operation, a bit for each way that it has gone.
    outcomes: Vec<u8>,
    attempts: Vec<u8>,
    /// For each operation, whether the other version has fewer instructions like its own.
    is_changed: Vec<bool>,
}

impl Reach {
    fn new(version: &Version<'_>, other: &Version<'_>) -> Self {
        let (ops, function) = (version.program.ops.len(), version.function);
        let mut surplus = FxHashMap::<u64, isize>::default();
        for (function, count) in [(function, 1), (other.function, -1)] {
            function
                .instructions()
                .for_each(|id| *surplus.entry(shape_of(&function[id])).or_default() += count);
        }
        let is_changed = |origin: &Option<InstId>| {
            origin.and_then(|id| surplus.get(&shape_of(&function[id]))) > Some(&0)
        };
        Self {
            is_changed: version.program.origins.iter().map(is_changed).collect(),
            edges: vec![false; version.program.edges.len()],
            outcomes: vec![0; ops],
            attempts: vec![0; ops],
        }
    }

    fn is_new(&self, version: &Version<'_>, (edges, records): (usize, usize)) -> bool {
        version.world.edges[..edges].iter().any(|&it| !self.edges[it as usize])
            || decisions(version, records)
                .any(|(_, op, way)| self.outcomes.get(op).is_some_and(|it| it >> way & 1 == 0))
    }

    fn add(&mut self, version: &Version<'_>, (edges, records): (usize, usize)) {
        version.world.edges[..edges].iter().for_each(|&it| self.edges[it as usize] = true);
        for (_, op, way) in decisions(version, records) {
            self.outcomes.get_mut(op).into_iter().for_each(|it| *it |= 1 << way);
        }
    }

    /// The changed instructions that a run could come to, each with whether one has.
    fn changes<'v>(&'v self, version: &'v Version<'_>) -> impl Iterator<Item = (InstId, bool)> {
        let mut blocks = FxHashMap::<_, bool>::default();
        for (at, edge) in
            version.program.edges.iter().enumerate().filter(|it| version.is_goal[it.0])
        {
            *blocks.entry(edge.to).or_default() |= self.edges[at];
        }
        let changed = version.program.origins.iter().zip(&self.is_changed).filter(|it| *it.1);
        changed
            .filter_map(move |(&id, _)| Some((id?, *blocks.get(&version.function.block_of(id?)?)?)))
    }

    fn count(&self, version: &Version<'_>) -> (usize, usize) {
        let goals = || {
            self.edges
                .iter()
                .zip(&version.is_goal)
                .zip(&version.program.edges)
                .filter(|((_, is_goal), edge)| **is_goal && edge.from.is_some())
        };
        (goals().filter(|((is_taken, _), _)| **is_taken).count(), goals().count())
    }
}

/// The branches and selects among so many of the first records that depend on the input: each with its
/// record, its operation and the way that it went.
fn decisions<'v>(
    version: &'v Version<'_>,
    records: usize,
) -> impl DoubleEndedIterator<Item = (RecordId, usize, u64)> + 'v {
    let all = version.world.trace.records[..records].iter().enumerate();
    all.filter(|(_, it)| it.sources[0] != 0 && it.supply == Supply::Computed).filter_map(
        |(id, it)| {
            matches!(version.program.ops[it.op as usize].kind, Kind::Branch(_) | Kind::Select)
                .then_some((id as RecordId, it.op as usize, it.values[0] & 1))
        },
    )
}

struct Search<'r, 'a> {
    pairing: Pairing<'r, 'a>,
    random: Random,
    reaches: [Reach; 2],
    /// The inputs that have reached something new.
    corpus: Vec<Rc<Case>>,
    suggestions: VecDeque<(Rc<Case>, Vec<Assignment>)>,
    /// Those of at most a word that the first version computes in.
    formats: Vec<Format>,
    steps: u64,
    compared: usize,
    /// Until one run has shown poison with the right bits. Only generic code makes any.
    refuses_poison: bool,
}

impl RunSearch<'_> {
    pub(super) fn search(&self, pairing: Pairing<'_, '_>, effort: Effort, budget: u64) -> Outcome {
        let allowance =
            budget.min(effort.steps.0 + effort.steps.1 * pairing.first.program.ops.len() as u64);
        let reaches =
            [Reach::new(pairing.first, pairing.second), Reach::new(pairing.second, pairing.first)];
        let format = |op: &Op| {
            if let Kind::Float(it) = op.kind {
                Some(it.format).filter(|it| it.bits() <= 64)
            } else {
                None
            }
        };
        let formats = Vec::from_iter(pairing.first.program.ops.iter().filter_map(format));
        // Few inputs show a fault of rounding.
        let patience = effort.patience * if formats.is_empty() { 1 } else { 4 };
        let mut search = Search {
            formats,
            refuses_poison: pairing.second.is_generic,
            pairing,
            random: Random(0),
            reaches,
            corpus: Vec::new(),
            suggestions: VecDeque::new(),
            steps: 0,
            compared: 0,
        };
        let (mut idle, mut unknown, mut doubts) = (0, None, Vec::new());
        let (mut illegal, mut illegal_runs) = (None, 0);
        let mut stops = BTreeMap::<u32, (usize, _)>::new();
        while (idle < patience || !search.suggestions.is_empty())
            && search.steps < allowance
            && doubts.len() < DOUBTS
        {
            let mut case = search.next_case();
            case.format = search.formats.get(search.random.below(search.formats.len())).copied();
            let behaviour = search.observe(case);
            let progress = behaviour.effects.last().map_or((0, 0), |it| it.progress);
            let is_new = search.reaches[0].is_new(search.pairing.first, progress);
            let agreement = search.follow(&behaviour, is_new || idle % 8 == 0);
            if behaviour.fault == Some(Fault::Unknown) {
                unknown.get_or_insert((Side::Before, search.pairing.first.instruction()));
            } else if agreement.is_unknown {
                unknown.get_or_insert((Side::After, search.pairing.second.instruction()));
            }
            if let Some(stop) = search.pairing.first.instruction().zip(behaviour.fault) {
                stops.entry(stop.0.index()).or_insert((0, stop)).0 += 1;
            }
            idle += 1;
            match agreement.mismatch.map(|_| self.examine(&mut search.pairing)) {
                Some(Some(suspicion)) if suspicion.doubt.is_none() => {
                    return Outcome::Parted(suspicion.into());
                }
                Some(Some(suspicion)) if suspicion.doubt == Some(Doubt::Aliasing) => {
                    (illegal, illegal_runs) = (Some(suspicion), illegal_runs + 1)
                }
                Some(suspicion) => {
                    search.refuses_poison = false;
                    doubts.extend(suspicion)
                }
                None if search.learn(&behaviour, &agreement) => idle = 0,
                None => {}
            }
        }
        let [first, second] = [
            search.reaches[0].count(search.pairing.first),
            search.reaches[1].count(search.pairing.second),
        ];
        let (covered_edges, edges) = (first.0 + second.0, first.1 + second.1);
        let coverage = Coverage { paths: search.compared, covered_edges, edges };
        // Few inputs are made to alias. If many mismatches seem to be due to that, they may not be.
        doubts.extend(illegal.filter(|_| 8 * illegal_runs > search.compared));
        let versions =
            [(Side::Before, &*search.pairing.first), (Side::After, &*search.pairing.second)];
        let changes = versions.into_iter().flat_map(|(side, version)| {
            search.reaches[side as usize]
                .changes(version)
                .map(move |(id, is_reached)| (is_reached, side, id))
        });
        let unreached = changes.max_by_key(|it| it.0).filter(|it| !it.0 && search.compared > 0);
        match (doubts.into_iter().next(), unknown) {
            (Some(suspicion), _) => Outcome::Parted(suspicion.into()),
            (None, Some((side, instruction))) => Outcome::Unknown(side, instruction),
            (None, None) if search.steps >= budget && search.compared < MIN_RUNS => {
                Outcome::OverBudget(coverage)
            }
            (None, None) if let Some((_, side, id)) = unreached => Outcome::Unreached(side, id),
            (None, None) => {
                Outcome::Agreed(coverage, stops.into_values().max_by_key(|it| it.0).map(|it| it.1))
            }
        }
    }
}

impl Search<'_, '_> {
    fn next_case(&mut self) -> Case {
        let seed = self.random.next() | 8;
        if let Some((parent, assignments)) = self.suggestions.pop_front() {
            let mut case = Case::clone(&parent);
            case.assign(&assignments);
            case.seed = seed & !3 | self.random.below(2) as u64;
            return case;
        }
        if self.corpus.is_empty() || self.random.one_in(6) {
            return Case::new(seed);
        }
        // The later ones have gone deeper.
        let index = self.random.below(self.corpus.len()).max(self.random.below(self.corpus.len()));
        let mut case = Case::clone(&self.corpus[index]);
        case.shake([1, 2, 4, 16][self.random.below(4)], seed);
        case
    }

    /// Runs the first version on `case`, or on one near it that does nothing undefined.
    fn observe(&mut self, mut case: Case) -> Behaviour {
        for repairs in 0.. {
            let behaviour = self.pairing.first.observe(case);
            self.steps += self.pairing.first.overhead() + self.pairing.first.world.steps;
            let repair = behaviour
                .fault
                .filter(|_| repairs < REPAIRS)
                .and_then(|fault| self.repair(fault, &behaviour));
            let Some(assignments) = repair else { return behaviour };
            case = self.pairing.first.world.case.kept();
            case.assign(&assignments);
        }
        unreachable!("the repairs are counted")
    }

    /// A change to the input that should get the first version past `fault`.
    fn repair(&mut self, fault: Fault, behaviour: &Behaviour) -> Option<Vec<Assignment>> {
        let (first, random) = (&mut *self.pairing.first, &mut self.random);
        let (world, last) = (&first.world, first.world.trace.last());
        let record = world.trace.records[last as usize];
        let kind = first.program.ops[record.op as usize].kind;
        let is_bulk = matches!(kind, Kind::CopyMemory | Kind::FillMemory | Kind::CompareMemory);
        let direct = match fault {
            _ if is_bulk && record.values[2] > 64 && record.sources[2] != 0 => {
                Solver::new(first, random).solve(last, 2, record.values[2] % 24)
            }
            Fault::BadAddress | Fault::Misaligned => {
                let input = usize::from(
                    is_bulk
                        && kind != Kind::FillMemory
                        && world.space.is_valid(record.values[0])
                        && random.one_in(2),
                );
                let (address, fresh) = (record.values[input], random.pointer(&world.space));
                let (wanted, is_pointer) = match world.trace.bases[input] {
                    Base::Object(index) => (
                        world.objects.get(index as usize).map(|it| it.range.start + address % 8),
                        false,
                    ),
                    Base::Symbol | Base::FixedObject | Base::StackPointer => (None, false),
                    Base::Input(_) if fault == Fault::Misaligned => (Some(address & !63), false),
                    _ => (
                        Some(
                            fresh
                                + if address < 4096 && fault != Fault::Misaligned {
                                    address & !7
                                } else {
                                    0
                                },
                        ),
                        true,
                    ),
                };
                let mut solver = Solver::new(first, random);
                let solved = wanted
                    .and_then(|it| solver.solve(last, input, it))
                    .or_else(|| solver.shrink_index(last, input));
                let site = solver.sites.first().copied().filter(|_| {
                    is_pointer && solved.iter().flatten().any(|it| world.space.is_valid(it.bits))
                });
                first.world.pointer_sites.extend(site);
                solved
            }
            _ if matches!(kind, Kind::Require(_)) => Solver::new(first, random).solve(last, 0, 1),
            _ => None,
        };
        // Otherwise it turns off ahead of the fault, unless all that it has done is seen already.
        let seen = behaviour.effects.last().map_or(0, |it| it.progress.1) as RecordId;
        direct.or_else(|| {
            let unseen = Vec::from_iter(
                decisions(first, last as usize).rev().take_while(|it| it.0 >= seen).take(6),
            );
            let &(record, _, way) =
                unseen.get(random.below(unseen.len())).filter(|_| fault != Fault::Unknown)?;
            Solver::new(first, random).solve(record, 0, way ^ 1)
        })
    }

    fn follow(&mut self, behaviour: &Behaviour, is_traced: bool) -> Agreement {
        let agreement = self.pairing.follow(
            behaviour,
            Demands { saved: self.pairing.saved, refuses_poison: self.refuses_poison, is_traced },
        );
        self.steps += (self.pairing.second.overhead() + self.pairing.second.world.steps) / 2;
        agreement
    }

    /// Counts a run on which the two agree, and gives whether it has reached something new.
    fn learn(&mut self, behaviour: &Behaviour, agreement: &Agreement) -> bool {
        let first =
            agreement.effects.checked_sub(1).map_or((0, 0), |it| behaviour.effects[it].progress);
        let versions = [(&*self.pairing.first, first), (&*self.pairing.second, agreement.progress)];
        let is_new = self
            .reaches
            .iter()
            .zip(versions)
            .any(|(reach, (version, progress))| reach.is_new(version, progress));
        self.compared += usize::from(agreement.effects > 0);
        if !is_new && !self.suggestions.is_empty() {
            return false;
        }
        let case = Rc::new(self.pairing.first.world.case.kept());
        if is_new {
            self.reaches
                .iter_mut()
                .zip(versions)
                .for_each(|(reach, (version, progress))| reach.add(version, progress));
            self.corpus.push(Rc::clone(&case));
        }
        (0..2).for_each(|side| self.suggest(side, &case));
        is_new
    }

    fn suggest(&mut self, side: usize, case: &Rc<Case>) {
        let version = if side == 0 { &*self.pairing.first } else { &*self.pairing.second };
        let (reach, random, records) =
            (&mut self.reaches[side], &mut self.random, &version.world.trace.records);
        let mut found = Vec::new();
        let mut asked = FxHashSet::default();
        for (record, op, way) in decisions(version, records.len()) {
            if reach.outcomes.get(op).is_some_and(|it| it >> (way ^ 1) & 1 == 0)
                && reach.attempts[op] < ATTEMPTS
                && !asked.contains(&op)
            {
                let solved = Solver::new(version, random).solve(record, 0, way ^ 1);
                // A failure costs little, and the operation may run again with other values.
                reach.attempts[op] += u8::from(solved.is_some());
                asked.extend((solved.is_some() || random.one_in(3)).then_some(op));
                found.extend(solved);
            }
        }
        let mut calls = 0;
        for (id, record) in records
            .iter()
            .enumerate()
            .skip(1)
            .filter(|(_, it)| !matches!(it.supply, Supply::Register(_)))
        {
            let op = record.op as usize;
            match version.program.ops[op].kind {
                Kind::IndirectBranch(table)
                    if reach.attempts.get(op).is_some_and(|&it| it < ATTEMPTS) =>
                {
                    let targets = version.program.tables[table as usize].iter();
                    let open = targets.filter(|&(_, &start)| !reach.edges[version.edge_at(start)]);
                    found.extend(open.filter_map(|(&address, _)| {
                        Solver::new(version, random).solve(id as RecordId, 0, address)
                    }));
                    reach.attempts[op] += 2;
                }
                // The call of a library routine is followed by operations of another body.
                Kind::Call(site)
                    if records.get(id + 1).is_none_or(|it| {
                        matches!(it.supply, Supply::Register(_))
                            || (it.op as usize) < version.program.bodies[0].ops.end
                    }) =>
                {
                    calls += 1;
                    let pad = version.program.calls[site as usize]
                        .landing
                        .filter(|&(start, _)| !reach.edges[version.edge_at(start)]);
                    if pad.is_some() && reach.attempts[op] < ATTEMPTS {
                        reach.attempts[op] += 4;
                        found.push(vec![Assignment {
                            key: Key::Throws { calls },
                            bits: 1,
                            mask: 1,
                        }]);
                    }
                }
                _ => {}
            }
        }
        if found.is_empty() && self.suggestions.is_empty() && records.len() > 1 && random.one_in(3)
        {
            let is_changed =
                |&id: &usize| reach.is_changed.get(records[id].op as usize) == Some(&true);
            let changed = if random.one_in(4) {
                None
            } else {
                random.pick((1..records.len()).filter(is_changed))
            };
            let record = changed.unwrap_or_else(|| 1 + random.below(records.len() - 1));
            found.extend(to_boundary(version, record as RecordId, random));
        }
        self.suggestions.extend(found.into_iter().map(|it| (Rc::clone(case), it)));
    }
}

/// A change that takes an input of the operation of `record` to the limits of a width, or next to its other input.
fn to_boundary(
    version: &Version<'_>,
    id: RecordId,
    random: &mut Random,
) -> Option<Vec<Assignment>> {
    let record = version.world.trace.records[id as usize];
    let input = random.pick((0..2).filter(|&it| record.sources[it] != 0))?;
    let bits = version.program.ops.get(record.op as usize)?.inputs[input].bits.max(1).into();
    let value = match random.below(6) as u64 {
        step @ 0..3 => record.values[1 - input].wrapping_add(step).wrapping_sub(1) & mask(bits),
        _ => random.boundary(bits),
    };
    Solver::new(version, random).solve(id, input, value)
}
