//! Differences in meaning between two modules or two functions.
//!
//! ```
//! use mirkit::diff::{Change, Comparison};
//!
//! let module = |body: &str| mirkit::parse(format!("name: f\nbody: |\n bb.0:\n{body}")).module;
//! let old = module("  %0:gr32 = MOV32ri 1\n  $eax = COPY %0");
//! let new = module("  NOOP\n  %7:gr32 = MOV32ri 1\n  $eax = COPY %7");
//!
//! let diff = Comparison::new().modules(&old, &new);
//! let changed: Vec<_> = diff.sections[0].changes().map(|it| (it.change, it.text.trim())).collect();
//! assert_eq!(changed, [(Change::Added, "NOOP")]);
//! ```
//!
//! Each side becomes rows, in one spelling and with the names that may be renumbered taken out.
//! Two sides are equal only if one renaming, one to one, makes all of their rows equal.

mod address_spaces;
mod body;
mod instruction;
mod ir;
pub(super) mod literal;
mod matching;
mod memory;
mod metadata;
mod properties;
mod report;
mod row;
mod rows;
mod scope;
mod side;
mod values;
mod words;

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

pub use report::{Change, Diff, Line, Section, Subject};

use crate::model::{Function, LlvmVersion, Module, Name, Span};
use crate::support::align;
use crate::support::batches;
use crate::target::Formatters;
use crate::target::tables::TableSet;
use row::Row;
use rows::{Rows, Shapes};
use scope::Scope;
use side::Side;

/// How to compare. By default everything counts, and the release and target come from the files.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    bodies_only: bool,
    context: Option<usize>,
    llvm: Option<LlvmVersion>,
    target: Option<crate::target::Target>,
    tables: TableSet,
    formatters: Formatters,
}

impl Comparison {
    /// The default comparison.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to compare instructions and edges only, and leave out the IR, the keys around each
    /// body, and the names, attributes and live-ins of blocks.
    #[must_use]
    pub fn bodies_only(self, bodies_only: bool) -> Self {
        Self { bodies_only, ..self }
    }

    /// Fills in only the unchanged lines that are so near to a change.
    pub(crate) fn showing_context(self, lines: usize) -> Self {
        Self { context: Some(lines), ..self }
    }

    /// Reads both sides as that release does.
    #[must_use]
    pub fn in_release(self, llvm: Option<LlvmVersion>) -> Self {
        Self { llvm, ..self }
    }

    /// Reads both sides for that target.
    #[must_use]
    pub fn for_target(self, target: Option<crate::target::Target>) -> Self {
        Self { target, ..self }
    }

    /// Uses these tables in place of the built-in ones.
    #[must_use]
    pub fn with_tables(self, tables: TableSet) -> Self {
        Self { tables, ..self }
    }

    /// Uses these formatters in place of the built-in ones.
    #[must_use]
    pub fn with_formatters(self, formatters: Formatters) -> Self {
        Self { formatters, ..self }
    }

    /// How `new` differs from `old`. Functions are paired by name.
    pub fn modules(&self, old: &Module, new: &Module) -> Diff {
        let sides = Side::pair(self, [old, new]);
        let is_same_setting = sides[0].reads_like(&sides[1]);
        let compare = |pair: [Option<_>; 2]| match pair {
            [Some(old), Some(new)] if is_same_setting && is_copy([old, new]) => None,
            pair => compare_functions(&sides, pair),
        };
        let pairs = pair_by_name(old, new);
        let (ir, functions) = rayon::join(
            || (!self.bodies_only).then(|| ir::compare(&sides)).flatten(),
            || {
                Vec::from_iter(
                    batches::map(pairs.len(), |at| compare(pairs[at])).into_iter().flatten(),
                )
            },
        );
        let mut shapes = Shapes::default();
        let unparsed = [old, new].map(|module| {
            Rows::new(&mut shapes, |rows| {
                rows.extend(module.lines.iter().filter_map(Row::of_error))
            })
        });
        let unparsed = compare_rows(Subject::Unparsed, Change::Changed, &sides, unparsed);
        Diff {
            sections: ir.into_iter().chain(unparsed).chain(functions).collect(),
            lacks_tables: sides.iter().any(|side| side.lacks_tables),
        }
    }

    /// How `new` differs from `old`, if it does. Their names are not compared.
    ///
    /// A function alone has no IR and no RUN line. So metadata is compared by number, and the
    /// target is known only through [`for_target`](Self::for_target). Lines have no numbers.
    pub fn functions(&self, old: &Function, new: &Function) -> Option<Section> {
        let empty = &Module::new();
        compare_functions(&Side::pair(self, [empty; 2]), [Some(old), Some(new)])
    }

    /// What [`functions`](Self::functions) finds unchanged, without the cost of printing it.
    ///
    /// `cache` must be empty, or come from a call whose `new` is this call's `old`.
    pub(crate) fn correspondence(
        &self,
        [old, new]: [&Function; 2],
        cache: &mut RowCache,
    ) -> Correspondence {
        let empty = &Module::new();
        let mut sides = Side::pair(self, [empty; 2]);
        sides.iter_mut().for_each(|side| side.is_shown = false);
        let RowCache { shapes, last } = cache;
        let old = last.take().unwrap_or_else(|| Scope::new(&sides[0], old).rows(shapes));
        let new = &*last.insert(Scope::new(&sides[1], new).rows(shapes));
        let pairs = matching::pair_rows(&old, new);
        let spans = |pair: &align::Pair| Some([old.all[pair.0].span?, new.all[pair.1].span?]);
        Correspondence {
            spans: pairs.iter().filter_map(spans).collect(),
            is_complete: pairs.len() == old.len() && pairs.len() == new.len(),
        }
    }
}

/// Lets each of a series of versions be turned into rows once, though it is compared twice.
#[derive(Default)]
pub(crate) struct RowCache {
    shapes: Shapes,
    last: Option<Rows>,
}

/// The parts of two functions that mean the same.
pub(crate) struct Correspondence {
    /// Where each is in the old text and in the new.
    pub spans: Vec<[Span; 2]>,
    /// Neither has any other.
    pub is_complete: bool,
}

/// Whether the two have the same text, or are equal as models and have no bad lines, which `==`
/// overlooks.
fn is_copy(pair @ [old, new]: [&Function; 2]) -> bool {
    match pair.map(Function::is_stub) {
        [false, false] => old == new && pair.iter().all(|it| body::unparsed_rows(it).is_empty()),
        _ => pair.iter().all(|it| it.is_stub()) && old.text() == new.text(),
    }
}

/// The functions of `new` in order, each with its namesake, and then those that only `old` has.
fn pair_by_name<'a>(old: &'a Module, new: &'a Module) -> Vec<[Option<&'a Function>; 2]> {
    let mut unpaired = FxHashMap::<Name, VecDeque<&Function>>::default();
    for function in old.functions() {
        unpaired.entry(function.name()).or_default().push_back(function);
    }
    let mut take = |like: &Function| unpaired.get_mut(&like.name())?.pop_front();
    let mut pairs: Vec<_> = new.functions().map(|new| [take(new), Some(new)]).collect();
    pairs.extend(old.functions().filter_map(take).map(|old| [Some(old), None]));
    pairs
}

fn compare_functions<'a>(
    sides: &'a [Side<'a>; 2],
    pair: [Option<&'a Function>; 2],
) -> Option<Section> {
    let (function, change) = match pair {
        [Some(_), Some(new)] => (new, Change::Changed),
        [None, Some(new)] => (new, Change::Added),
        [old, None] => (old?, Change::Removed),
    };
    // One side is freed before the other is parsed.
    let (mut shapes, mut has_blocks) = (Shapes::default(), false);
    let [new, old] = [1, 0].map(|at| {
        let Some(whole) = pair[at].map(Function::load) else {
            return Rows::default();
        };
        has_blocks |= whole.blocks().next().is_some();
        Scope::new(&sides[at], &whole).rows(&mut shapes)
    });
    drop(shapes);
    // llc gives an empty document to each definition that has none.
    let is_implied = || sides.iter().all(|side| side.symbols().defines(function.name()));
    if change != Change::Changed && !has_blocks && is_implied() {
        return None;
    }
    compare_rows(Subject::Function(function.name()), change, sides, [old, new])
}

fn compare_rows(
    subject: Subject,
    change: Change,
    sides: &[Side<'_>; 2],
    rows: [Rows; 2],
) -> Option<Section> {
    let pairs = matching::pair_rows(&rows[0], &rows[1]);
    let differs = change != Change::Changed || rows.iter().any(|rows| rows.len() != pairs.len());
    differs.then(|| Section { subject, change, lines: report::lines(sides, &rows, &pairs) })
}
