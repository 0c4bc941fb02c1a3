//! What the validator answers.

use std::fmt;

use crate::analysis::Unknown;
use crate::execute::Input;
use crate::model::{Function, InstId, Name, Span};

/// What the validator says about two versions of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// They did the same on every path that was tried.
    NoDifference(Coverage),
    /// They differ on a path.
    Different(Finding),
    /// Something was not understood.
    CannotTell(Finding),
}

impl Verdict {
    /// The verdict where no path showed a difference. The paths must cover half of the edges.
    pub(super) fn of_coverage(coverage: Coverage) -> Self {
        if 2 * coverage.covered_edges >= coverage.edges {
            return Self::NoDifference(coverage);
        }
        let message = format!("no difference showed {coverage}, and that is less than half");
        Self::CannotTell(Finding::new(Reason::Coverage, message))
    }

    /// The verdict on a log that is cut off, given those on the changes that it still shows.
    pub(crate) fn of_cut_log(shown: &[Self]) -> Self {
        let cleared = shown.iter().filter(|it| it.finding().is_none()).count();
        let rest = shown.len() - cleared;
        let message = format!("{cleared} cleared and {rest} not, and the log is cut off");
        Self::CannotTell(Finding::new(Reason::Dump, message))
    }

    /// The verdict of both searches on one change.
    pub(crate) fn or(runs: Option<Self>, paths: Self) -> Self {
        use Reason::{Loop, Order, Ordering, Trap};
        match (runs, paths) {
            (Some(different @ Self::Different(_)), _) => different,
            // Runs seldom show these, so their silence says little.
            (_, Self::CannotTell(it)) if matches!(it.reason, Loop | Order | Ordering | Trap) => {
                Self::CannotTell(it)
            }
            (Some(runs), Self::CannotTell(_)) => runs,
            (_, paths) => paths,
        }
    }

    /// What differs, or what was not understood.
    pub fn finding(&self) -> Option<&Finding> {
        match self {
            Self::NoDifference(_) => None,
            Self::Different(finding) | Self::CannotTell(finding) => Some(finding),
        }
    }

    /// The kind of fault that it shows, if a reduced test may be kept for that.
    pub(crate) fn fault(&self) -> Option<Reason> {
        let is_fault = |&it: &Reason| matches!(self, Self::Different(_)) || it == Reason::Poison;
        self.finding().map(|it| it.reason).filter(is_fault)
    }

    /// Turns "different" into "cannot tell", since a dump leaves room for doubt.
    pub(crate) fn allow_for_dump(&mut self, why: &str) {
        if let Self::Different(finding) = self {
            *self = Self::CannotTell(finding.clone().doubted(Reason::Dump, why));
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoDifference(coverage) => write!(f, "no difference found {coverage}"),
            Self::Different(finding) => write!(f, "different: {}", finding.message),
            Self::CannotTell(finding) => write!(f, "cannot tell: {}", finding.message),
        }
    }
}

/// How much of the two versions was run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// The number of paths.
    pub paths: usize,
    /// The edges of both versions that lay on one. Others mostly contradict an earlier branch.
    pub covered_edges: usize,
    /// The edges of both versions that the entry leads to.
    pub edges: usize,
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { paths, covered_edges, edges } = self;
        let paths = match paths {
            1 => "1 path, which covers".to_owned(),
            _ => format!("{paths} paths, which cover"),
        };
        write!(f, "on {paths} {covered_edges} of {edges} edges")
    }
}

/// One of the two versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The pass's input.
    Before,
    /// Its output.
    After,
}

/// The kind of a [`Finding`]. The first five are differences, `Poison` may be one, and the others are doubts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// An operand gets another value.
    Value,
    /// A load sees other stores.
    Memory,
    /// A store, a call or another effect is gone.
    Missing,
    /// There is a new one.
    Extra,
    /// An access is less atomic or less volatile.
    Ordering,
    /// A result is poison, with the right bits. That is a difference once a later pass gives wrong ones.
    Poison,
    /// Two accesses changed places, and nothing shows whether they overlap.
    Order,
    /// The mismatch depends on what an opcode computes, which is not known.
    Opcode,
    /// The versions show a rewrite that is not followed.
    Rewrite,
    /// The pass may know facts that the code does not show.
    Pass,
    /// The target has no semantics.
    Target,
    /// A dump has lost something that matters.
    Dump,
    /// A name is not in the tables.
    Unknown,
    /// An instruction cannot be run.
    Unsupported,
    /// No path had anything to compare.
    Unseen,
    /// The second version may trap where the first does not.
    Trap,
    /// The first version loops for ever where the second goes on.
    Loop,
    /// The paths cover too few edges.
    Coverage,
    /// The budget of steps ran out.
    Budget,
    /// There is no generic code to compare the work of instruction selection with.
    Reference,
    /// The validator itself has failed.
    Internal,
}

impl Reason {
    /// Its stable name, as in JSON.
    pub fn code(self) -> &'static str {
        match self {
            Self::Value => "value",
            Self::Memory => "memory",
            Self::Missing => "missing",
            Self::Extra => "extra",
            Self::Ordering => "ordering",
            Self::Poison => "poison",
            Self::Order => "order",
            Self::Opcode => "opcode",
            Self::Rewrite => "rewrite",
            Self::Pass => "pass",
            Self::Target => "target",
            Self::Dump => "dump",
            Self::Unknown => "unknown",
            Self::Unsupported => "unsupported",
            Self::Unseen => "unseen",
            Self::Trap => "trap",
            Self::Loop => "loop",
            Self::Coverage => "coverage",
            Self::Budget => "budget",
            Self::Reference => "reference",
            Self::Internal => "internal",
        }
    }
}

/// A difference, or a thing that was not understood.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub reason: Reason,
    /// What it is, in one line.
    pub message: String,
    /// The places that show it. The first of each side is where the two part.
    pub notes: Vec<Note>,
    paths: [Vec<u32>; 2],
    witness: Option<Box<Witness>>,
    reference: usize,
}

/// An input on which two versions part.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Witness {
    inputs: [Input; 2],
    results: [String; 2],
}

impl Witness {
    pub(super) fn new(inputs: [Input; 2], results: [String; 2]) -> Self {
        Self { inputs, results }
    }

    /// What to run one version on. The two differ only in what each reads, and in where its stack objects are.
    pub fn input(&self, side: Side) -> &Input {
        &self.inputs[side as usize]
    }

    /// What one version then does, such as `returns with $eax = 0x1`.
    pub fn result(&self, side: Side) -> &str {
        &self.results[side as usize]
    }
}

impl Finding {
    pub(crate) fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self {
            reason,
            message: message.into(),
            notes: Vec::new(),
            paths: Default::default(),
            witness: None,
            reference: 0,
        }
    }

    /// The input that shows it, if running the code has found it.
    pub fn witness(&self) -> Option<&Witness> {
        self.witness.as_deref()
    }

    /// Of [several stages](super::Validator::validate_stages), the index of the one that stands as the
    /// first version. That may be earlier than the input of the guilty pass.
    pub fn reference(&self) -> usize {
        self.reference
    }

    pub(super) fn with_witness(self, witness: Witness) -> Self {
        Self { witness: Some(witness.into()), ..self }
    }

    pub(super) fn of_stage(self, reference: usize) -> Self {
        Self { reference, ..self }
    }

    /// The numbers of the blocks that one version ran through, if a path shows the finding.
    pub fn path(&self, side: Side) -> &[u32] {
        &self.paths[side as usize]
    }

    pub(super) fn with_paths(self, paths: [Vec<u32>; 2]) -> Self {
        Self { paths, ..self }
    }

    pub(super) fn with_note(mut self, note: Note) -> Self {
        self.notes.push(note);
        self
    }

    pub(super) fn unknown(side: Side, why: &Unknown) -> Self {
        let note =
            Note { side, instruction: None, operand: None, span: why.span(), text: "here".into() };
        Self {
            notes: Vec::from_iter(note.span.map(|_| note)),
            ..Self::new(Reason::Unknown, why.to_string())
        }
    }

    pub(super) fn over_budget(budget: u64, coverage: Coverage) -> Self {
        Self::new(
            Reason::Budget,
            format!("the budget of {budget} steps ran out, with no difference {coverage}"),
        )
    }

    /// The same mismatch, as something that may be right after all.
    pub(super) fn doubted(self, reason: Reason, why: &str) -> Self {
        Self { reason, message: format!("{}, but {why}", self.message), ..self }
    }
}

/// A remark on a place in one version.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// The version.
    pub side: Side,
    /// The instruction, if the place is one.
    pub instruction: Option<InstId>,
    /// The index of its operand, if the place is one.
    pub operand: Option<usize>,
    /// Where the place was parsed from, if it was.
    pub span: Option<Span>,
    /// The remark.
    pub text: String,
}

impl Note {
    pub(super) fn new(
        side: Side,
        function: &Function,
        id: InstId,
        operand: Option<usize>,
        text: impl Into<String>,
    ) -> Self {
        let of_operand = operand.and_then(|it| function[id].operands.get(it)?.span());
        let span = of_operand.or(function[id].opcode_span());
        Self { side, instruction: Some(id), operand, span, text: text.into() }
    }
}

/// Why two functions are not versions of one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NotVersions {
    /// They have these two names.
    #[error("`{0}` and `{1}` are not versions of one function")]
    Names(Name, Name),
    /// One of them has no blocks.
    #[error("a version of `{0}` has no body")]
    NoBody(Name),
}
