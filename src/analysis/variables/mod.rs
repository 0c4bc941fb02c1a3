//! Which source variables the registers hold, going by the debug instructions.
//!
//! This is a forward data flow over facts of the form "this register holds that value". A debug
//! instruction makes a fact, a copy passes it on, and a write of the register ends it. At a join, only
//! what holds on every edge is kept, so a name is never true of just one path.
//!
//! A value is not followed through memory, so a reload has a name only if LLVM gives it one. Nor is
//! a variable that must be computed from a register, such as `i` from `i + 1`.

mod assignments;
mod facts;

use rustc_hash::{FxHashMap, FxHashSet};

use super::table::PerBlock;
use super::{Analyses, Moment, Point, Reg};
use crate::model::{BlockId, DebugInfo, InstId, SourceVariable};
use assignments::{Assignments, DebugOperand};
use facts::{Facts, Label, Place};

/// One eliminated PHI can feed another. Each link of such a chain costs a pass over the function.
const MAX_PHI_CHAIN: usize = 4;

/// The source variables in the registers of one function.
pub struct Variables<'a> {
    analyses: &'a Analyses<'a>,
    assignments: Assignments,
    /// What holds on entry to each block that can be reached.
    entries: PerBlock<Option<Facts>>,
    /// The variables that are at some point given a virtual register that has only one value.
    anywhere: FxHashMap<Reg, Vec<usize>>,
}

/// The source variables in the registers at one point.
pub struct VariablesAt<'a> {
    variables: &'a Variables<'a>,
    facts: Facts,
}

impl<'a> Variables<'a> {
    /// Follows the debug instructions. For a function with none, that is one look at each opcode.
    pub fn new(analyses: &'a Analyses<'a>, debug_info: &DebugInfo) -> Self {
        let assignments = Assignments::new(analyses.view().function(), debug_info);
        let (entries, anywhere) = (analyses.graph().table(), FxHashMap::default());
        let mut variables = Self { analyses, assignments, entries, anywhere };
        if !variables.assignments.variables.is_empty() {
            variables.solve();
            for _ in 0..MAX_PHI_CHAIN {
                if !variables.find_eliminated_phis() {
                    break;
                }
                variables.solve();
            }
            variables.name_single_values();
        }
        variables
    }

    /// What the registers hold at `point`.
    ///
    /// Debug instructions take no time, so those that directly follow `point` have had their say. That
    /// gives the result of an instruction its name while it is being written.
    pub fn at(&self, point: Point) -> VariablesAt<'_> {
        let view = self.analyses.view();
        let (function, block) = (view.function(), view.points().block(point));
        let Some(mut facts) = self.entries[block].clone() else {
            return VariablesAt { variables: self, facts: Facts::default() };
        };
        let has_run = |&id: &_| {
            view.points().of(id, Moment::Writing) <= point
                || function[id].is_debug()
                || function[id].is_phi()
        };
        for id in function.instructions_in(block).take_while(has_run) {
            facts.step(self.analyses, &self.assignments, id);
        }
        VariablesAt { variables: self, facts }
    }

    /// Each virtual register that holds the value of a variable anywhere, with that variable.
    pub(crate) fn of_virtual_registers(&self) -> Vec<(Reg, &SourceVariable)> {
        let (view, mut pairs) = (self.analyses.view(), Vec::new());
        self.after_each_instruction(|id, facts| {
            pairs.extend(self.assigned_by(id, facts));
            // A copy hands a variable on, as that of an argument does.
            for write in view
                .accesses(id)
                .iter()
                .filter(|it| it.effect.writes() && it.register.physical().is_none())
            {
                for label in facts.labels_in(view, write.register) {
                    if let Label::Is(variable) = label {
                        pairs.push((write.register, variable));
                    }
                }
            }
        });
        pairs.retain(|(register, _)| register.physical().is_none());
        pairs.sort_unstable();
        pairs.dedup();
        pairs
            .into_iter()
            .map(|(it, variable)| (it, &self.assignments.variables[variable].1))
            .collect()
    }

    fn after_each_instruction(&self, mut visit: impl FnMut(InstId, &Facts)) {
        let view = self.analyses.view();
        for &block in view.graph().reverse_postorder() {
            let Some(mut facts) = self.entries[block].clone() else { continue };
            for id in view.function().instructions_in(block) {
                facts.step(self.analyses, &self.assignments, id);
                visit(id, &facts);
            }
        }
    }

    /// The registers that the debug instruction `id` has given to its variable, each with that variable.
    fn assigned_by(&self, id: InstId, facts: &Facts) -> impl Iterator<Item = (Reg, usize)> {
        let variable = self.assignments.by_instruction.get(&id).map(|it| it.variable);
        variable.into_iter().flat_map(|variable| {
            facts.places_of(Label::Is(variable)).filter_map(move |place| match place {
                Place::Register(register, _) => Some((register, variable)),
                Place::Awaited(_) => None,
            })
        })
    }

    fn solve(&mut self) {
        let graph = self.analyses.graph();
        let Some(entry) = graph.entry() else { return };
        let mut is_stale = graph.table::<bool>();
        self.entries = graph.table();
        (self.entries[entry], is_stale[entry]) = (Some(Facts::default()), true);
        while graph.reverse_postorder().iter().any(|&block| is_stale[block]) {
            for &block in graph.reverse_postorder() {
                if !std::mem::take(&mut is_stale[block]) {
                    continue;
                }
                let facts = self.exit(block);
                for &successor in graph.successors(block) {
                    is_stale[successor] |= match &mut self.entries[successor] {
                        Some(known) => known.intersect(&facts),
                        unknown => {
                            *unknown = Some(facts.clone());
                            true
                        }
                    };
                }
            }
        }
    }

    fn exit(&self, block: BlockId) -> Facts {
        let (view, mut facts) =
            (self.analyses.view(), self.entries[block].clone().unwrap_or_default());
        for id in view.function().instructions_in(block) {
            facts.step(self.analyses, &self.assignments, id);
        }
        facts.forget_dead(self.analyses, view.points().end(block));
        facts
    }

    /// Between PHI elimination and allocation, LLVM remembers a PHI's number outside the MIR. So a
    /// `DBG_INSTR_REF` at the top of a loop leads nowhere. Its register is taken to be the one that
    /// has the variable on each edge where any has. That is no proof for the other edges, so the name
    /// never counts as current. Returns whether it found more.
    fn find_eliminated_phis(&mut self) -> bool {
        let (view, graph) = (self.analyses.view(), self.analyses.graph());
        let function = view.function();
        let numbers = function.instructions().filter_map(|id| facts::number_of(&function[id]));
        let (numbers, mut found) = (FxHashSet::from_iter(numbers), Vec::new());
        let mut exits = FxHashMap::default();
        for &block in graph.blocks().iter().filter(|&&it| graph.predecessors(it).len() > 1) {
            let (mut seen, mut written) = (FxHashSet::default(), FxHashSet::default());
            for id in function.instructions_in(block) {
                // Copies and scheduled code can stand above the reference, but must spare its register.
                let writes = view.accesses(id).iter().filter(|it| it.effect.writes());
                written.extend(writes.map(|it| it.register));
                let Some(assignment) = self.assignments.by_instruction.get(&id) else { continue };
                let is_lost = matches!(assignment.value, Some(DebugOperand::Of((it, _))) if !numbers.contains(&it));
                if !seen.insert(assignment.variable) || !is_lost || assignment.merged_in.is_some() {
                    continue;
                }
                let on_edge = |&from: &BlockId| {
                    let exit: &Facts = exits.entry(from).or_insert_with(|| self.exit(from));
                    let labels = [Label::Is, Label::Merged].map(|it| it(assignment.variable));
                    let places = labels.into_iter().flat_map(|it| exit.places_of(it));
                    FxHashSet::from_iter(
                        places.filter(|it| matches!(it, Place::Register(Reg::Virtual(_), _))),
                    )
                };
                let edges =
                    graph.predecessors(block).iter().map(on_edge).filter(|it| !it.is_empty());
                let is_merged = |place: &Place| {
                    matches!(*place, Place::Register(it, _) if self.write_count(it) > 1
                        && !written.contains(&it)
                        && self.analyses.liveness().is_live(view, it, view.points().start(block)))
                };
                let common = edges.reduce(|all, next| &all & &next).unwrap_or_default();
                if let [only] = Vec::from_iter(common.into_iter().filter(is_merged))[..] {
                    found.push((id, only));
                }
            }
        }
        for &(id, place) in &found {
            self.assignments.by_instruction.entry(id).and_modify(|it| it.merged_in = Some(place));
        }
        !found.is_empty()
    }

    /// How many operands write a virtual register. Physical ones count as 0.
    fn write_count(&self, register: Reg) -> usize {
        let Reg::Virtual(register) = register else { return 0 };
        self.analyses
            .def_use()
            .of_virtual(register)
            .iter()
            .filter(|it| it.access.effect.writes())
            .count()
    }

    /// A value that was hoisted out of a loop gets its name only inside the loop, or on one branch.
    fn name_single_values(&mut self) {
        let mut anywhere = FxHashMap::<_, Vec<_>>::default();
        self.after_each_instruction(|id, facts| {
            let assigned = self.assigned_by(id, facts);
            for (register, variable) in assigned.filter(|it| self.write_count(it.0) == 1) {
                anywhere.entry(register).or_default().push(variable);
            }
        });
        self.anywhere = anywhere;
    }
}

impl VariablesAt<'_> {
    /// The variables whose value is in `register`, or in a part of it. If there are none, those that
    /// have its value at another point.
    pub fn of(&self, register: Reg) -> Vec<SourceVariable> {
        let Variables { analyses, assignments, anywhere, .. } = self.variables;
        let (mut current, mut other) = (Vec::new(), Vec::new());
        for label in self.facts.labels_in(analyses.view(), register) {
            match label {
                Label::Is(variable) => current.push(variable),
                Label::Was(variable) => other.push(variable),
                _ => {}
            }
        }
        other.extend(anywhere.get(&register).into_iter().flatten());
        let is_current = !current.is_empty();
        let mut indexes = if is_current { current } else { other };
        indexes.sort();
        let mut found = Vec::<SourceVariable>::new();
        for index in indexes {
            let variable = SourceVariable { is_current, ..assignments.variables[index].1.clone() };
            // Each inlined copy of a function has variables of its own, and a parameter is often
            // named as its argument is.
            if !found.iter().any(|it| it.name == variable.name && it.bits == variable.bits) {
                found.push(variable);
            }
        }
        found
    }
}
