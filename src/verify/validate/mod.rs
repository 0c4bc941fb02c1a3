//! Whether a pass kept what a function computes.
//!
//! ```
//! use mirkit::target::machine::Machine;
//! use mirkit::target::tables::TableSet;
//! use mirkit::verify::validate::{Validator, Verdict};
//!
//! let before = "
//! name: difference
//! body: |
//!   bb.0:
//!     %0:gr32 = COPY $edi
//!     %0 = SUB32rr %0, $esi, implicit-def dead $eflags
//!     $eax = COPY %0
//!     RET64 $eax
//! ";
//! let (set, old) = (TableSet::built_in(), mirkit::parse(before).module);
//! let machine = Machine::of(&old, &set)?;
//! let judge = |register| {
//!     let new = mirkit::parse(before.replace(":gr32", "").replace("%0", register)).module;
//!     let [old, new] = [&old, &new].map(|it| it.function("difference").unwrap());
//!     Validator::new(&machine).validate(old, new, Some("greedy"))
//! };
//! assert!(matches!(judge("$eax")?, Verdict::NoDifference(_)));
//! // The copy now overwrites the second argument.
//! assert!(matches!(judge("$esi")?, Verdict::Different(_)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! There are two searches. `runs` executes both versions on real inputs, and so sees through any
//! rewrite of the instructions that the [interpreter](crate::execute) knows. `paths` forces both along
//! every edge with hashes for values, and so serves any target, but sees through no algebra. Each opens
//! with its method. Both are tests, and neither is a proof.

mod paths;
mod random;
mod runs;
mod verdict;

use std::fmt;
use std::sync::OnceLock;

pub(crate) use paths::only_moves_code;
pub use verdict::{Coverage, Finding, NotVersions, Note, Reason, Side, Verdict, Witness};

use crate::analysis::View;
use crate::execute::Meanings;
use crate::model::{Function, Ir};
use crate::target::machine::Machine;
use crate::target::semantics::Semantics;
use paths::PathSearch;
use runs::{Effort, RunSearch};

/// For a change that forced paths have cleared already.
const GLANCE: Effort = Effort { patience: 60, steps: (50_000, 50) };
const CLOSE_LOOK: Effort = Effort { patience: 1500, steps: (3_000_000, 2000) };
const WHOLE_COMPILE: Effort = Effort { patience: 1000, steps: (200_000, 300) };

/// Compares versions of functions for one machine. One validator serves any number of functions and
/// threads, and gets faster as it meets more of the machine.
pub struct Validator<'a> {
    machine: &'a Machine<'a>,
    paths: PathSearch<'a>,
    meanings: &'a Meanings,
    ir: Option<&'a Ir>,
    runs: OnceLock<Option<RunSearch<'a>>>,
    budget: u64,
}

impl<'a> Validator<'a> {
    /// How many steps one function may take, unless [`with_budget`](Self::with_budget) says otherwise.
    /// An instruction on a path is about two steps in each version.
    pub const DEFAULT_BUDGET: u64 = 100_000_000;

    /// A validator that knows the built-in targets.
    pub fn new(machine: &'a Machine<'a>) -> Self {
        Self {
            machine,
            paths: PathSearch::new(machine),
            meanings: &runs::BUILT_IN,
            ir: None,
            runs: OnceLock::new(),
            budget: Self::DEFAULT_BUDGET,
        }
    }

    /// The same, with these in place of the built-in targets.
    #[must_use]
    pub fn with_semantics(self, semantics: &Semantics) -> Self {
        Self { paths: self.paths.with_semantics(semantics), ..self }
    }

    /// The same, with the IR that the first version of each function refers to. It has the constant
    /// globals, the alias metadata, and what is promised of arguments and results.
    #[must_use]
    pub fn with_ir(self, ir: Option<&'a Ir>) -> Self {
        Self { paths: self.paths.with_ir(ir), ir, runs: OnceLock::new(), ..self }
    }

    /// The same, with these in place of the built-in meanings of opcodes.
    #[must_use]
    pub fn with_meanings(self, meanings: &'a Meanings) -> Self {
        Self { meanings, runs: OnceLock::new(), ..self }
    }

    /// Whether it knows what the machine's instructions compute, and so can run the code.
    pub fn can_run(&self) -> bool {
        self.runs().is_some()
    }

    fn runs(&self) -> Option<&RunSearch<'a>> {
        self.runs.get_or_init(|| RunSearch::new(self.machine, self.meanings, self.ir)).as_ref()
    }

    /// The same, with another number of steps after which a function is "cannot tell".
    #[must_use]
    pub fn with_budget(self, steps: u64) -> Self {
        Self { budget: steps, ..self }
    }

    /// Whether `after` computes what `before` does. The same input gives the same verdict.
    ///
    /// `pass` is the name of LLVM's pass that made the change, as for `-run-pass`. It says what a
    /// mismatch may be due to. Give `None` for an edit or a pass of your own.
    pub fn validate(
        &self,
        before: &Function,
        after: &Function,
        pass: Option<&str>,
    ) -> Result<Verdict, NotVersions> {
        let paths = self.validate_paths(before, after, pass)?;
        let effort = if paths.finding().is_none() { GLANCE } else { CLOSE_LOOK };
        let runs = self
            .runs()
            .and_then(|it| it.compare(&[before, after], effort, self.budget).pop().flatten());
        // Forced paths take it that an edit does no algebra, and runs along every edge know better.
        let is_identity = pass.is_none()
            && paths
                .finding()
                .is_some_and(|it| matches!(it.reason, Reason::Value | Reason::Memory));
        Ok(match runs {
            Some(Verdict::NoDifference(it)) if is_identity && it.covered_edges == it.edges => {
                Verdict::NoDifference(it)
            }
            runs => Verdict::or(runs, paths),
        })
    }

    /// A verdict for each change from one of the `stages` of a function to the next, as far as running
    /// the code gives one. It runs the first against the last, and narrows down only if they part.
    pub fn validate_stages(&self, stages: &[&Function]) -> Vec<Option<Verdict>> {
        let unjudged = || vec![None; stages.len().saturating_sub(1)];
        self.runs().map_or_else(unjudged, |it| it.compare(stages, WHOLE_COMPILE, self.budget))
    }

    /// As [`validate`](Self::validate), by forced paths alone.
    pub fn validate_paths(
        &self,
        before: &Function,
        after: &Function,
        pass: Option<&str>,
    ) -> Result<Verdict, NotVersions> {
        if before.name() != after.name() {
            return Err(NotVersions::Names(before.name(), after.name()));
        }
        if before.blocks().next().is_none() || after.blocks().next().is_none() {
            return Err(NotVersions::NoBody(before.name()));
        }
        if before.instructions().chain(after.instructions()).next().is_none() {
            return Ok(Verdict::NoDifference(Coverage::default()));
        }
        let view = |side, function| {
            View::new(function, self.machine).map_err(|why| Finding::unknown(side, &why))
        };
        Ok(match (view(Side::Before, before), view(Side::After, after)) {
            (Ok(before), Ok(after)) => self.paths.compare(&[before, after], pass, self.budget),
            (Err(unknown), _) | (_, Err(unknown)) => Verdict::CannotTell(unknown),
        })
    }
}

impl fmt::Debug for Validator<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Validator({:?})", self.machine)
    }
}
