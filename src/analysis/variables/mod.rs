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

use rustc_hash::FxHashMap;

use super::table::PerBlock;
use super::{Analyses, Moment, Point, Reg};
use crate::model::{DebugInfo, SourceVariable};
use assignments::Assignments;
use facts::{Facts, Label, Place};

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

    /// Each virtual register that a debug instruction gives to a variable anywhere, with that variable.
    pub(crate) fn of_virtual_registers(&self) -> Vec<(Reg, &SourceVariable)> {
        let mut pairs = Vec::new();
        self.visit_assignments(|register, variable| pairs.push((register, variable)));
        pairs.retain(|(register, _)| register.physical().is_none());
        pairs.sort_unstable();
        pairs.dedup();
        pairs
            .into_iter()
            .map(|(it, variable)| (it, &self.assignments.variables[variable].1))
            .collect()
    }

    /// Calls `visit` with each register that a debug instruction gives to a variable.
    fn visit_assignments(&self, mut visit: impl FnMut(Reg, usize)) {
        let view = self.analyses.view();
        for &block in view.graph().reverse_postorder() {
            let Some(mut facts) = self.entries[block].clone() else { continue };
            for id in view.function().instructions_in(block) {
                facts.step(self.analyses, &self.assignments, id);
                let Some(assignment) = self.assignments.by_instruction.get(&id) else { continue };
                for place in facts.places_of(Label::Is(assignment.variable)) {
                    if let Place::Register(register, _) = place {
                        visit(register, assignment.variable);
                    }
                }
            }
        }
    }

    fn solve(&mut self) {
        let (view, graph) = (self.analyses.view(), self.analyses.graph());
        let Some(entry) = graph.entry() else { return };
        let mut is_stale = graph.table::<bool>();
        (self.entries[entry], is_stale[entry]) = (Some(Facts::default()), true);
        while graph.reverse_postorder().iter().any(|&block| is_stale[block]) {
            for &block in graph.reverse_postorder() {
                if !std::mem::take(&mut is_stale[block]) {
                    continue;
                }
                let mut facts = self.entries[block].clone().unwrap_or_default();
                for id in view.function().instructions_in(block) {
                    facts.step(self.analyses, &self.assignments, id);
                }
                facts.forget_dead(self.analyses, view.points().end(block));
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

    /// A value that was hoisted out of a loop gets its name only inside the loop, or on one branch.
    fn name_single_values(&mut self) {
        let def_use = self.analyses.def_use();
        let has_one_value = |register: Reg| match register {
            Reg::Virtual(it) => {
                def_use.of_virtual(it).iter().filter(|it| it.access.effect.writes()).count() == 1
            }
            Reg::Physical(_) => false,
        };
        let mut anywhere = FxHashMap::<_, Vec<_>>::default();
        self.visit_assignments(|register, variable| {
            if has_one_value(register) {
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
        let mut found = Vec::new();
        for index in indexes {
            let variable = SourceVariable { is_current, ..assignments.variables[index].1.clone() };
            // Each inlined copy of a function has variables of its own.
            if !found.contains(&variable) {
                found.push(variable);
            }
        }
        found
    }
}
