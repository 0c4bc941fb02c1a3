//! Where two compiles part: each function's first pass with two different results.
//!
//! The two lists of changes are compared in order, by meaning, so the passes need not have the same
//! names. Annotations alone do not part two compiles: flags such as `nuw` and `killed`, memory
//! operands, branch probabilities and debug information. They often differ from instruction
//! selection on, which would hide the pass that first makes other code.

use std::fmt;

use super::recording::{Blamed, Recording, pair_functions};
use super::{Pass, PassChange, Stages};
use crate::driver::llc::{Error, Listener};
use crate::model::{Function, RegisterFlag};
use crate::report::diff::{Comparison, Line, Section};
use crate::support::demangle::demangled;

/// How one function differs between two compiles.
pub(crate) struct Divergence {
    pub symbol: String,
    /// The pass at which they part, as each compile has it. Both are `None` if one lacks the function.
    pub passes: [Option<Pass>; 2],
    /// From the first compile's code at that point to the second's.
    pub diff: Section,
    /// Later passes undo the difference.
    pub ends_alike: bool,
    /// Where annotations differ first, if that is earlier.
    pub annotations: Option<Pass>,
    /// Nothing but annotations ever differs, and `passes` is where they first do.
    pub is_annotation_only: bool,
}

/// How many functions were compared, and how many of them differ.
#[derive(Clone, Copy, Default)]
pub(crate) struct DivergenceCounts {
    pub functions: usize,
    pub parted: usize,
    pub annotation_only: usize,
}

impl DivergenceCounts {
    pub(crate) fn add(&mut self, divergence: &Divergence) {
        *if divergence.is_annotation_only {
            &mut self.annotation_only
        } else {
            &mut self.parted
        } += 1;
    }

    pub(crate) fn is_alike(self) -> bool {
        self.parted + self.annotation_only == 0
    }
}

impl fmt::Display for DivergenceCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the compiles part in {} of {} functions", self.parted, self.functions)?;
        match self.annotation_only {
            0 => Ok(()),
            more => write!(f, "; in {more} more, only annotations differ"),
        }
    }
}

impl Stages {
    /// Runs both compiles, and tells `found` of each function that differs. Returns how many there are in all.
    pub(crate) fn diverge<E: From<Error>>(
        pair: &mut [Self; 2],
        wanted: &[String],
        listener: &dyn Listener,
        comparison: &Comparison,
        mut found: impl FnMut(Divergence) -> Result<(), E>,
    ) -> Result<usize, E> {
        let question = |recordings: &[Recording; 2], functions| {
            let divergence = Divergence::of(recordings, functions, comparison)?;
            let blamed = divergence.as_ref().map(Divergence::blamed).unwrap_or_default();
            Ok((divergence, blamed))
        };
        let mut all = 0;
        Self::examine(pair, wanted, listener, question, |divergence| {
            all += 1;
            divergence.map_or(Ok(()), &mut found)
        })?;
        Ok(all)
    }

    /// The same, for a caller that must `watch` every change, with the number of its compile.
    pub(crate) fn compare<E: From<Error>>(
        pair: &mut [Self; 2],
        wanted: &[String],
        listener: &dyn Listener,
        comparison: Comparison,
        watch: impl FnMut(usize, &PassChange<'_>) -> Result<(), Error>,
        mut found: impl FnMut(Divergence) -> Result<(), E>,
    ) -> Result<usize, E> {
        let recordings = Self::record(pair, wanted, listener, watch)?;
        let pairs = pair_functions(recordings.each_ref().map(|it| &it.outline.functions[..]));
        for &functions in &pairs {
            Divergence::of(&recordings, functions, &comparison)?.map_or(Ok(()), &mut found)?;
        }
        Ok(pairs.len())
    }
}

impl Divergence {
    fn of(
        recordings: &[Recording; 2],
        functions: [Option<usize>; 2],
        comparison: &Comparison,
    ) -> Result<Option<Self>, Error> {
        let comparison =
            &comparison.clone().bodies_only(true).for_target(recordings[1].outline.target.clone());
        let side = usize::from(functions[0].is_none());
        let symbol =
            recordings[side].outline.functions[functions[side].unwrap_or_default()].clone();
        let last = |side: usize| {
            let change = |it| Some((it, recordings[side].last_change(it, usize::MAX)?));
            let stage =
                functions[side].and_then(change).map(|it| recordings[side].stage(it.0, it.1));
            stage.unwrap_or_else(|| Ok(Function::new(&*symbol)))
        };
        let new = |passes, diff| Self {
            symbol: symbol.clone(),
            passes,
            diff,
            ends_alike: false,
            annotations: None,
            is_annotation_only: false,
        };
        let [Some(old_index), Some(new_index)] = functions else {
            return Ok(comparison
                .functions(&last(0)?, &last(1)?)
                .map(|diff| new([None, None], diff)));
        };
        let walk = |view| {
            Walk { recordings, functions: [old_index, new_index], comparison, view }.part(&symbol)
        };
        let Some((first, whole)) = walk(|function| function)? else { return Ok(None) };
        let Some((passes, mut diff)) = walk(without_annotations)? else {
            return Ok(Some(Self {
                is_annotation_only: true,
                ends_alike: true,
                ..new(first, whole)
            }));
        };
        let ends = [without_annotations(last(0)?), without_annotations(last(1)?)];
        let is_earlier = first != passes;
        if !is_earlier && whole.changes().count() == diff.changes().count() {
            diff = whole;
        } else {
            diff.lines.iter_mut().for_each(hide_probabilities);
        }
        Ok(Some(Self {
            ends_alike: comparison.functions(&ends[0], &ends[1]).is_none(),
            annotations: first.into_iter().flatten().next_back().filter(|_| is_earlier),
            ..new(passes, diff)
        }))
    }

    fn blamed(&self) -> Blamed {
        let passes = self.passes.iter().enumerate().chain([(1, &self.annotations)]);
        passes.filter_map(|(side, pass)| Some((side, pass.as_ref()?.id.clone()))).collect()
    }

    /// The heading and the hunks. In a build, the heading names the `file`.
    pub(crate) fn lines(&self, file: Option<&str>, context: usize) -> Vec<String> {
        let hunks = self.diff.hunks(context);
        let lines = hunks.flat_map(|hunk| {
            ["@@".to_owned()].into_iter().chain(hunk.iter().map(ToString::to_string))
        });
        [self.heading(file)].into_iter().chain(lines).chain([String::new()]).collect()
    }

    fn heading(&self, file: Option<&str>) -> String {
        let verb = if self.is_annotation_only {
            "differs only in annotations, first at"
        } else {
            "parts at"
        };
        let place = match self.passes.each_ref().map(|pass| pass.as_ref().map(|it| &it.id)) {
            [Some(old), Some(new)] if old == new => format!("{verb} {old}"),
            [Some(old), Some(new)] => {
                format!("{verb} {old} of the first compile and {new} of the second")
            }
            [Some(old), None] => format!("{verb} {old}, which only the first compile has"),
            [None, Some(new)] => format!("{verb} {new}, which only the second compile has"),
            [None, None] => "is in one compile only".to_owned(),
        };
        let earlier =
            self.annotations.as_ref().map(|it| format!("; annotations differ first at {}", it.id));
        let ending = if self.ends_alike { "; the final code is the same" } else { "" };
        let file = file.map(|it| format!(" in {it}")).unwrap_or_default();
        let name = demangled(&self.symbol);
        format!("# {}{file} {place}{}{ending}", name.escape_debug(), earlier.unwrap_or_default())
    }
}

/// Goes through one function's changes in both compiles, and sees each stage through `view`.
struct Walk<'a> {
    recordings: &'a [Recording; 2],
    functions: [usize; 2],
    comparison: &'a Comparison,
    view: fn(Function) -> Function,
}

/// The passes of two compiles at the first difference, and that difference.
type Parting = ([Option<Pass>; 2], Section);

impl Walk<'_> {
    fn part(&self, symbol: &str) -> Result<Option<Parting>, Error> {
        let Self { recordings, comparison, .. } = self;
        // Most stages are the same text in both, and need no reading.
        let mut next = [Recording::common_changes(recordings, self.functions); 2];
        let mut agreed = match next[1].checked_sub(1) {
            Some(last) => (self.view)(recordings[1].stage(self.functions[1], last)?),
            None => Function::new(symbol),
        };
        loop {
            let mut changes = [
                self.next_change(0, &mut next[0], &agreed)?,
                self.next_change(1, &mut next[1], &agreed)?,
            ];
            if let [Some((_, old)), Some((_, new))] = &changes
                && comparison.functions(old, new).is_none()
            {
                agreed = changes[1].take().map_or(agreed, |(_, function)| function);
                continue;
            }
            // If one change comes from an earlier pass, the other compile still had the agreed code then.
            if let [Some((old, _)), Some((new, _))] = changes {
                let comes_first = |own: &Pass, other: &Pass, others: &Recording| {
                    others
                        .position(own)
                        .is_none_or(|position| Some(position) < others.position(other))
                };
                match [comes_first(old, new, &recordings[1]), comes_first(new, old, &recordings[0])]
                {
                    [true, false] => changes[1] = None,
                    [false, true] => changes[0] = None,
                    _ => {}
                }
            }
            let [old, new] = changes.each_ref().map(|it| it.as_ref().map_or(&agreed, |(_, it)| it));
            let passes = [0, 1].map(|side| {
                let own = &recordings[side];
                let idle =
                    || Some(&own.outline.passes[own.position(changes[1 - side].as_ref()?.0)?]);
                changes[side].as_ref().map(|(pass, _)| *pass).or_else(idle).cloned()
            });
            return Ok(comparison.functions(old, new).map(|diff| (passes, diff)));
        }
    }

    /// The first stage from `*next` on that means something else than `current`.
    fn next_change(
        &self,
        side: usize,
        next: &mut usize,
        current: &Function,
    ) -> Result<Option<(&Pass, Function)>, Error> {
        let (recording, function) = (&self.recordings[side], self.functions[side]);
        while let Some(pass) = recording.pass(function, *next) {
            let stage = (self.view)(recording.stage(function, *next)?);
            *next += 1;
            if self.comparison.functions(current, &stage).is_some() {
                return Ok(Some((pass, stage)));
            }
        }
        Ok(None)
    }
}

/// Successors without probabilities are shown with even ones, which the compile did not have.
fn hide_probabilities(line: &mut Line) {
    if line.text.trim_start().starts_with("successors:") {
        line.text = line.text.split(['(', ')']).step_by(2).collect();
    }
}

fn without_annotations(mut function: Function) -> Function {
    for id in Vec::from_iter(function.instructions().filter(|&id| function[id].is_debug())) {
        function.remove(id);
    }
    function.edit_instructions(|instruction| {
        (instruction.flags, instruction.unknown_flags) = Default::default();
        instruction.memory.clear();
        instruction.clauses.retain(|it| !it.keyword().starts_with("debug"));
        for operand in instruction.registers_mut() {
            for flag in [RegisterFlag::Killed, RegisterFlag::Dead, RegisterFlag::Renamable] {
                operand.flags.remove(flag);
            }
        }
    });
    for block in Vec::from_iter(function.blocks()) {
        function[block].successors.iter_mut().flatten().for_each(|it| it.probability = None);
    }
    function
}
