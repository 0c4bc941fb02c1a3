//! Which two stages of a function show one pass's work.
//!
//! Mostly they are neighbours. An allocator keeps its choices in a table until the rewriter puts them
//! into the code, so all from the one to the other counts as the allocator's. Targets that allocate
//! in several rounds get a pair for each. What instruction selection makes is paired with its
//! reference, which is the same IR after `irtranslator`.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::driver::llc::{References, Side, TRANSLATOR};
use crate::driver::stages::{Pass, PassChange, Stage};
use crate::verify::validate::only_moves_code;

pub(crate) const ALLOCATORS: [&str; 3] = ["greedy", "regallocbasic", "regallocpbqp"];
pub(crate) const REWRITER: &str = "virtregrewriter";

/// What changed a function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PassBoundary {
    /// Its index in the outline's `passes`.
    pub pass: usize,
    /// `Before`: not that pass, but one ahead of it that has no dump.
    pub side: Side,
}

/// What a pass's result is compared with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Baseline {
    /// The function as this author left it.
    Stage(PassBoundary),
    /// The reference for instruction selection.
    Reference,
    /// Nothing, since the function has no reference. Both versions are then the result.
    NoReference,
}

impl Baseline {
    pub(crate) fn after(pass: usize) -> Self {
        Self::Stage(PassBoundary { pass, side: Side::After })
    }
}

/// Two versions of a function, to be judged.
pub(crate) struct Pair {
    pub function: usize,
    pub pass: usize,
    pub last_pass: usize,
    pub basis: Baseline,
    /// The name to give the validator: the pass's, unless one that rewrites code had a part.
    pub judged_as: String,
    /// A dump was made just ahead of the pass, so no other can have come between.
    pub is_input_shown: bool,
    pub versions: [Stage; 2],
}

/// Pairs up the steps of a compile.
pub(crate) struct Pairing<'a> {
    only: Option<&'a str>,
    /// The author of each function's latest step.
    latest: FxHashMap<usize, PassBoundary>,
    /// The allocations that the rewriter has yet to finish, by function.
    allocations: FxHashMap<usize, Pair>,
    unjudged: BTreeMap<PassBoundary, usize>,
    /// `None` if instruction selection is not to be judged.
    references: Option<References>,
    /// The latest function that GlobalISel has translated, in case it falls back to SelectionDAG.
    translated: Option<(usize, Stage)>,
}

impl<'a> Pairing<'a> {
    pub(crate) fn new(only: Option<&'a str>) -> Self {
        let (latest, allocations) = Default::default();
        Self {
            only,
            latest,
            allocations,
            unjudged: BTreeMap::new(),
            references: None,
            translated: None,
        }
    }

    /// The same, to pair instruction selection too.
    pub(crate) fn with_references(self, references: Option<References>) -> Self {
        Self { references, ..self }
    }

    /// The pair that `step` completes, if it is one to judge.
    pub(crate) fn take(&mut self, step: &PassChange<'_>) -> Option<Pair> {
        let (author, passes) =
            (PassBoundary { pass: step.pass, side: step.side }, &step.outline.passes);
        let previous = self.latest.insert(step.function, author);
        // What GlobalISel gives up on is thrown away, so no code comes of it.
        let is_code = |stage: &&Stage| {
            let function = stage.function();
            function.blocks().next().is_some() && !function.has_property("failedISel")
        };
        if !is_code(&step.after) {
            let is_emptied = step.before.is_some_and(|it| is_code(&it))
                && !step.after.function().has_property("failedISel");
            return if is_emptied { self.pass_over(author, passes) } else { None };
        }
        let (Some(before), Some(previous)) = (step.before.filter(is_code), previous) else {
            // A log's first dump may be the input of a pass, which is nobody's change.
            return if step.side == Side::After { self.selection(step) } else { None };
        };
        let name = match step.side {
            Side::After => &*passes[step.pass].id.name,
            Side::Before => "a pass without a dump",
        };
        let mut pair = Pair {
            function: step.function,
            pass: step.pass,
            last_pass: step.pass,
            basis: Baseline::Stage(previous),
            judged_as: name.to_owned(),
            is_input_shown: previous == PassBoundary { side: Side::Before, ..author },
            versions: [before.clone(), step.after.clone()],
        };
        if let Some(allocation) = self.allocations.remove(&step.function) {
            let [input, _] = allocation.versions;
            let is_clean = only_moves_code(&allocation.judged_as) && !only_moves_code(name);
            pair.judged_as = if is_clean { pair.judged_as } else { allocation.judged_as };
            (pair.pass, pair.basis, pair.versions[0]) = (allocation.pass, allocation.basis, input);
            pair.is_input_shown = allocation.is_input_shown;
        }
        if name == REWRITER {
            // An allocator that neither splits nor spills leaves the code as it was.
            let is_allocator = |&pass: &usize| ALLOCATORS.contains(&&*passes[pass].id.name);
            pair.pass = (0..step.pass).rfind(is_allocator).unwrap_or(pair.pass);
            if pair.judged_as == REWRITER {
                pair.judged_as = passes[pair.pass].id.name.clone();
            }
        } else if ALLOCATORS.contains(&name) || pair.pass != step.pass {
            self.allocations.insert(step.function, pair);
            return None;
        }
        let id = &passes[pair.pass].id;
        match self.only {
            _ if step.side == Side::Before => self.pass_over(author, passes),
            Some(only) => {
                (id.is_named(only) || passes[step.pass].id.is_named(only)).then_some(pair)
            }
            None => Some(pair),
        }
    }

    /// The pair for a function's first code. A module pass can make a function too.
    fn selection(&mut self, step: &PassChange<'_>) -> Option<Pair> {
        let &PassChange { outline, function, pass, side, after, .. } = step;
        let id = &outline.passes[pass].id;
        let Some(references) = self.references.as_mut().filter(|_| is_selector(&id.name)) else {
            return self.pass_over(PassBoundary { pass, side }, &outline.passes);
        };
        if id.name == TRANSLATOR {
            self.translated = Some((function, after.clone()));
        }
        let reference = match &self.translated {
            Some((own, stage)) if *own == function => Some(stage.clone()),
            _ => references.remove(&after.function().name()).map(Stage::of_mir),
        };
        self.only.is_none_or(|only| id.is_named(only)).then(|| Pair {
            function,
            pass,
            last_pass: pass,
            basis: if reference.is_some() { Baseline::Reference } else { Baseline::NoReference },
            judged_as: id.name.clone(),
            is_input_shown: true,
            versions: [reference.unwrap_or_else(|| after.clone()), after.clone()],
        })
    }

    /// Counts a change that is not judged, unless another pass was asked for.
    fn pass_over(&mut self, author: PassBoundary, passes: &[Pass]) -> Option<Pair> {
        let is_author = |only| author.side == Side::After && passes[author.pass].id.is_named(only);
        if self.only.is_none_or(is_author) {
            *self.unjudged.entry(author).or_default() += 1;
        }
        None
    }

    /// How many changes of each author were not judged.
    pub(super) fn unjudged(mut self, passes: &[Pass]) -> BTreeMap<PassBoundary, usize> {
        for pair in std::mem::take(&mut self.allocations).into_values() {
            self.pass_over(PassBoundary { pass: pair.pass, side: Side::After }, passes);
        }
        self.unjudged
    }
}

/// Whether the pass `NAME` or `NAME,N` makes machine code of IR. FastISel is part of `x86-isel` and its like.
pub(super) fn is_selector(pass: &str) -> bool {
    let name = pass.split(',').next().unwrap_or_default();
    name == TRANSLATOR || name.ends_with("-isel") && name != "finalize-isel"
}
