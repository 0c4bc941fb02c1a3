//! What the verifier says, in terms of a function's entities and never of its text.

use rustc_hash::FxHashSet;

use super::Rule;
use crate::analysis::Access;
use crate::model::{BlockId, Function, InstId, Name, Register, RegisterFlag, Span};
use crate::{FixKind, Severity};

/// A part of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Location {
    /// One of its keys, such as `isSSA`.
    Key(&'static str),
    /// The entry of `stack:` with this id.
    StackObject(u32),
    /// The entry of `registers:` with this id.
    Declaration(u32),
    /// A block.
    Block(BlockId),
    /// The entry of a block's `successors:` with this index.
    Successor(BlockId, usize),
    /// The entry of a block's `liveins:` with this index.
    LiveIn(BlockId, usize),
    /// An instruction.
    Instruction(InstId),
    /// The operand of an instruction with this index.
    Operand(InstId, usize),
    /// The memory operand of an instruction with this index.
    Memory(InstId, usize),
}

impl From<&Access> for Location {
    fn from(access: &Access) -> Self {
        Self::Operand(access.instruction, access.operand)
    }
}

impl Location {
    /// The instruction that it is or belongs to.
    pub fn instruction(self) -> Option<InstId> {
        match self {
            Self::Instruction(id) | Self::Operand(id, _) | Self::Memory(id, _) => Some(id),
            _ => None,
        }
    }

    /// The block that it is or belongs to.
    pub fn block(self, function: &Function) -> Option<BlockId> {
        match self {
            Self::Block(block) | Self::Successor(block, _) | Self::LiveIn(block, _) => Some(block),
            _ => function.block_of(self.instruction()?),
        }
    }

    /// Where it was parsed from. An instruction is shown by its opcode.
    pub fn span(self, function: &Function) -> Option<Span> {
        match self {
            Self::Key(key) => function.properties().member(key)?.key_span(),
            Self::StackObject(id) => function.stack_objects().find(|it| it.id == id)?.span,
            Self::Declaration(id) => function.registers().find(|it| it.id == id)?.span,
            Self::Block(block) => function[block].header.span(),
            Self::Successor(block, at) => function[block].successors.as_ref()?.get(at)?.span(),
            Self::LiveIn(block, at) => function[block].live_ins.get(at)?.span(),
            Self::Instruction(id) => function[id].opcode_span(),
            Self::Operand(id, at) => function[id].operands.get(at)?.span(),
            Self::Memory(id, at) => function[id].memory.get(at)?.span(),
        }
    }
}

/// One thing that is wrong with a function.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Finding {
    rule: Rule,
    place: Location,
    message: String,
    related: Vec<(Location, String)>,
    help: Option<String>,
    pub(crate) remedy: Option<(FixKind, FixIt)>,
    /// The finding is about bookkeeping that the bridge updates when it applies an edit.
    pub(crate) is_upkeep: bool,
    /// The further findings that were merged into this one.
    pub(super) absorbed: Vec<Finding>,
    /// Findings of one rule with the same culprit are one mistake.
    culprit: Option<Offender>,
}

/// An edit that would put a finding right.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum FixIt {
    /// Takes the flag off this operand.
    ClearFlag(RegisterFlag, Location),
    /// Adds each physical register to the `liveins:` of its block.
    AddLiveIns(Vec<(BlockId, Name)>),
    /// Gives the block the successors with these numbers.
    SetSuccessors(BlockId, Vec<u32>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Offender {
    Register(Register),
    Key(&'static str),
}

impl Finding {
    pub(crate) fn new(rule: Rule, place: Location, message: impl Into<String>) -> Self {
        let (message, related) = (message.into(), Vec::new());
        Self {
            rule,
            place,
            message,
            related,
            help: None,
            remedy: None,
            is_upkeep: false,
            absorbed: Vec::new(),
            culprit: None,
        }
    }

    pub(crate) fn with_related(mut self, place: Location, label: impl Into<String>) -> Self {
        self.related.push((place, label.into()));
        self
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(super) fn with_remedy(self, kind: FixKind, remedy: FixIt) -> Self {
        Self { remedy: Some((kind, remedy)), ..self }
    }

    /// Merges `other` if both findings only ask for live-ins, as when `liveins:` is missing.
    pub(super) fn absorb(&mut self, other: Self) -> Option<Self> {
        let (Some((kind, FixIt::AddLiveIns(own))), Some((other_kind, FixIt::AddLiveIns(more)))) =
            (&mut self.remedy, &other.remedy)
        else {
            return Some(other);
        };
        own.extend(more);
        self.is_upkeep &= other.is_upkeep;
        if *other_kind == FixKind::Likely {
            *kind = FixKind::Likely;
        }
        self.related.push((other.place, "nor is this".to_owned()));
        self.absorbed.push(other);
        None
    }

    pub(super) fn of_upkeep(self, is_upkeep: bool) -> Self {
        Self { is_upkeep, ..self }
    }

    pub(super) fn once_for(self, culprit: Offender) -> Self {
        Self { culprit: Some(culprit), ..self }
    }

    /// The rule that is broken.
    pub fn rule(&self) -> Rule {
        self.rule
    }

    /// Whether llc refuses the function for it.
    pub fn is_error(&self) -> bool {
        self.rule.severity() == Severity::Error
    }

    /// Where it is.
    pub fn place(&self) -> Location {
        self.place
    }

    /// What is wrong, in one line.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Other places that explain it, each with its label.
    pub fn related(&self) -> impl Iterator<Item = (Location, &str)> {
        self.related.iter().map(|(place, label)| (*place, label.as_str()))
    }

    /// Advice, or more of the explanation.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }
}

/// The findings of one function, less those that only repeat an earlier one.
#[derive(Default)]
pub(super) struct Findings {
    all: Vec<Finding>,
    refused: FxHashSet<InstId>,
    culprits: FxHashSet<(Rule, Offender)>,
}

impl Findings {
    /// An instruction gets one error, since the others mostly follow from the first.
    pub(super) fn add(&mut self, finding: Finding) {
        let instruction = finding.place.instruction();
        let is_repeat = finding.culprit.is_some_and(|it| !self.culprits.insert((finding.rule, it)));
        if !is_repeat && instruction.is_none_or(|id| !self.refused.contains(&id)) {
            self.refused.extend(instruction.filter(|_| finding.is_error()));
            self.all.push(finding);
        }
    }

    pub(super) fn has(&self, rule: Rule) -> bool {
        self.all.iter().any(|finding| finding.rule == rule)
    }

    pub(super) fn len(&self) -> usize {
        self.all.len()
    }

    pub(super) fn into_vec(self) -> Vec<Finding> {
        self.all
    }
}

impl Extend<Finding> for Findings {
    fn extend<I: IntoIterator<Item = Finding>>(&mut self, findings: I) {
        findings.into_iter().for_each(|finding| self.add(finding));
    }
}
