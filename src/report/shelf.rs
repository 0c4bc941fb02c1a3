//! Reading a large file with few of its functions in memory at a time.
//!
//! A model is about nine times the size of its text, and parsing is quick. So each function is parsed
//! once to find its syntax errors and what it says of its target, put on the shelf, and parsed again
//! when its turn comes.

use std::borrow::Cow;
use std::sync::Mutex;

use rustc_hash::FxHashMap;

use crate::Parsed;
use crate::model::{Function, Module, Span};
use crate::support::batches::{self, PARALLEL_FROM_BYTES};
use crate::syntax::parse::document::Section;
use crate::syntax::parse::parse_visiting;
use crate::target::tables::TableSet;
use crate::target::{Evidence, Platform, Stated};

/// The functions of which a module has only a [stub](Function::stub), by their spans.
/// That of a whole module is empty.
#[derive(Default)]
pub(crate) struct Shelf(FxHashMap<Option<Span>, Shelved>);

struct Shelved {
    section: Section,
    evidence: Evidence,
    /// Spares the first to fetch the function a second parse.
    held: Mutex<Option<Box<Function>>>,
}

/// What becomes of the model of a function that is most of its file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Largest {
    /// It waits for its turn, since freeing it would save little.
    Held,
    /// It makes room for another file.
    Freed,
}

impl Shelf {
    /// As [`parse`](crate::parse()), but for the stubs, and with no dialect inferred.
    pub(crate) fn parse(text: String, largest: Largest) -> (Parsed, Self) {
        let length = text.len();
        let shelve = |section: &Section, function: &mut Function| {
            if length < PARALLEL_FROM_BYTES || function.source.is_kept_whole {
                return None;
            }
            let (evidence, stub) = (Evidence::of(function), function.stub());
            let whole = std::mem::replace(function, stub);
            let is_held = largest == Largest::Held && section.len() > length / 2;
            let held = is_held.then(|| Box::new(whole)).into();
            Some((function.span(), Shelved { section: section.clone(), evidence, held }))
        };
        let (parsed, shelved) = parse_visiting(text, shelve);
        (parsed.with_cause_named(), Self(shelved.into_iter().flatten().collect()))
    }

    /// The text of a function that is on the shelf.
    pub(crate) fn text_of<'f>(&self, function: &'f Function) -> Option<&'f str> {
        let span = function.span().filter(|&span| self.0.contains_key(&Some(span)))?;
        function.source.text.as_ref()?.get(span.range())
    }

    /// The whole of `function`, which may be a stub.
    pub(crate) fn fetch<'f>(&self, function: &'f Function) -> Cow<'f, Function> {
        let Some((Shelved { section, held, .. }, source)) =
            self.0.get(&function.span()).zip(function.source.text.as_ref())
        else {
            return Cow::Borrowed(function);
        };
        let held = held.lock().ok().and_then(|mut held| Some(*held.take()?));
        let whole = held.or_else(|| section.function(source));
        Cow::Owned(whole.expect("it has been parsed from there before"))
    }

    /// Makes something of the whole of each function on all cores, and takes the results in order.
    pub(crate) fn walk<'f, T: Send>(
        &self,
        functions: &[&'f Function],
        make: impl Fn(Cow<'f, Function>) -> T + Sync,
        take: impl FnMut(T),
    ) {
        let size = |function: &&Function| function.span().map_or(0, |span| span.range().len());
        batches::in_order(functions, size, |function| make(self.fetch(function)), take);
    }

    /// What [`Platform::of`] would give for the whole of `module`.
    pub(crate) fn platform<'m, 't>(
        &self,
        module: &'m Module,
        stated: &Stated,
        set: &'t TableSet,
    ) -> Platform<'m, 't> {
        if self.0.is_empty() {
            return Platform::of(module, stated, set);
        }
        let mut evidence = Evidence::default();
        for function in module.functions() {
            match self.0.get(&function.span()) {
                Some(shelved) => evidence.merge(&shelved.evidence),
                None => evidence.add(function),
            }
        }
        Platform::with_evidence(module, evidence.into(), stated, set)
    }
}
