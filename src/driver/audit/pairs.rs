//! Which two stages of a function show one pass's work.
//!
//! Mostly they are neighbours. An allocator keeps its choices in a table until the rewriter puts them
//! into the code, so all from the one to the other counts as the allocator's. Targets that allocate
//! in several rounds get a pair for each.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::driver::llc::{Error, PassInstance, Side};
use crate::driver::stages::{Outline, Pass, Stage, Step};
use crate::support::diagnostic::{did_you_mean, quote};
use crate::verify::validate::only_moves_code;

pub(crate) const ALLOCATORS: [&str; 3] = ["greedy", "regallocbasic", "regallocpbqp"];
pub(crate) const REWRITER: &str = "virtregrewriter";

/// What changed a function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Author {
    /// Its index in the outline's `passes`.
    pub pass: usize,
    /// `Before`: not that pass, but one ahead of it that has no dump.
    pub side: Side,
}

/// Two versions of a function, to be judged.
pub(crate) struct Pair {
    pub function: usize,
    pub pass: usize,
    pub last_pass: usize,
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
    latest: FxHashMap<usize, Author>,
    /// The allocations that the rewriter has yet to finish, by function.
    allocations: FxHashMap<usize, Pair>,
    unjudged: BTreeMap<Author, usize>,
}

impl<'a> Pairing<'a> {
    pub(crate) fn new(only: Option<&'a str>) -> Self {
        let (latest, allocations) = Default::default();
        Self { only, latest, allocations, unjudged: BTreeMap::new() }
    }

    /// The pair that `step` completes, if it is one to judge.
    pub(crate) fn take(&mut self, step: &Step<'_>) -> Option<Pair> {
        let (author, passes) = (Author { pass: step.pass, side: step.side }, &step.outline.passes);
        let previous = self.latest.insert(step.function, author);
        let has_body = |stage: &&Stage| stage.function().blocks().next().is_some();
        let Some(before) = step.before.filter(has_body).filter(|_| has_body(&step.after)) else {
            // A log's first dump may be the input of a pass, which is nobody's change.
            return if step.side == Side::After { self.pass_over(author, passes) } else { None };
        };
        let name = match step.side {
            Side::After => &*passes[step.pass].id.name,
            Side::Before => "a pass without a dump",
        };
        let mut pair = Pair {
            function: step.function,
            pass: step.pass,
            last_pass: step.pass,
            judged_as: name.to_owned(),
            is_input_shown: previous == Some(Author { side: Side::Before, ..author }),
            versions: [before.clone(), step.after.clone()],
        };
        if let Some(allocation) = self.allocations.remove(&step.function) {
            let [input, _] = allocation.versions;
            let is_clean = only_moves_code(&allocation.judged_as) && !only_moves_code(name);
            pair.judged_as = if is_clean { pair.judged_as } else { allocation.judged_as };
            (pair.pass, pair.versions[0]) = (allocation.pass, input);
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
                (is_named(id, only) || is_named(&passes[step.pass].id, only)).then_some(pair)
            }
            None => Some(pair),
        }
    }

    /// Counts a change that is not judged, unless another pass was asked for.
    fn pass_over(&mut self, author: Author, passes: &[Pass]) -> Option<Pair> {
        let is_author =
            |only| author.side == Side::After && is_named(&passes[author.pass].id, only);
        if self.only.is_none_or(is_author) {
            *self.unjudged.entry(author).or_default() += 1;
        }
        None
    }

    /// How many changes of each author were not judged.
    pub(super) fn unjudged(mut self, passes: &[Pass]) -> BTreeMap<Author, usize> {
        for pair in std::mem::take(&mut self.allocations).into_values() {
            self.pass_over(Author { pass: pair.pass, side: Side::After }, passes);
        }
        self.unjudged
    }
}

fn is_named(pass: &PassInstance, name: &str) -> bool {
    pass.name == name || pass.to_string() == name
}

/// Refuses a pass that the compile did not run.
pub(super) fn demand_pass(name: Option<&str>, outline: &Outline) -> Result<(), Error> {
    let passes = || outline.passes.iter().map(|pass| &pass.id);
    match name.filter(|name| !passes().any(|pass| is_named(pass, name))) {
        Some(name) => {
            let hint = did_you_mean(name, passes().map(|pass| &*pass.name));
            Err(Error::refused(format!("the compile has no pass {}{hint}", quote(name))))
        }
        None => Ok(()),
    }
}
