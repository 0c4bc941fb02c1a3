//! Reading the records that a traced run leaves.

use crate::model::{InstId, Instruction};
use crate::verify::validate::Note;
use crate::verify::validate::paths::program::{Action, Input, Operation, Program};
use crate::verify::validate::paths::state::{Byte, Origin, Record};

/// The steps that one version ran.
#[derive(Clone, Copy)]
pub(in crate::verify::validate::paths) struct Trace<'a> {
    pub program: &'a Program<'a>,
    pub records: &'a [Record],
}

/// One of them.
#[derive(Clone, Copy)]
pub(super) struct Executed<'a> {
    pub trace: Trace<'a>,
    pub index: usize,
}

impl<'a> Trace<'a> {
    pub(super) fn at(self, index: usize) -> Executed<'a> {
        Executed { trace: self, index }
    }

    pub(super) fn all(self) -> impl DoubleEndedIterator<Item = Executed<'a>> {
        (0..self.records.len()).map(move |index| self.at(index))
    }

    /// The copies that `byte` came through, the last first, and where it came from.
    pub(super) fn follow(self, mut byte: Byte) -> (Vec<Executed<'a>>, Origin) {
        let mut copies = Vec::new();
        while let Origin::Written(index, at) = byte.origin
            && matches!(self.at(index).action(), Action::Copy(..))
            && let earlier = self.records[index].inputs[0][at]
            && earlier.origin != Origin::Literal
        {
            copies.push(self.at(index));
            byte = earlier;
        }
        (copies, byte.origin)
    }

    /// The step that made `byte`, unless it was there on entry.
    pub(super) fn source(self, byte: Byte) -> Option<Executed<'a>> {
        match self.follow(byte).1 {
            Origin::Written(index, _) => Some(self.at(index)),
            Origin::Entry(_) | Origin::Literal => None,
        }
    }

    /// Which byte of that step's output it is.
    pub(super) fn offset_in_source(self, byte: Byte) -> Option<usize> {
        if let Origin::Written(_, at) = self.follow(byte).1 { Some(at) } else { None }
    }
}

impl<'a> Executed<'a> {
    pub(super) fn record(self) -> &'a Record {
        &self.trace.records[self.index]
    }

    pub(super) fn action(self) -> &'a Action<'a> {
        &self.trace.program.steps[self.record().step].action
    }

    pub(super) fn operation(self) -> Option<&'a Operation<'a>> {
        self.action().operation()
    }

    pub(super) fn input(self, position: usize) -> Input {
        self.action().inputs()[position]
    }

    pub(super) fn id(self) -> InstId {
        self.trace.program.steps[self.record().step].instruction
    }

    pub(super) fn instruction(self) -> &'a Instruction {
        &self.trace.program.function[self.id()]
    }

    /// The bytes of each input.
    pub(super) fn values(self) -> impl Iterator<Item = Vec<Option<u8>>> {
        self.record().inputs.iter().map(|bytes| bytes.iter().map(|it| it.value).collect())
    }

    pub(super) fn note(self, text: impl Into<String>) -> Note {
        self.note_on(None, text)
    }

    pub(super) fn note_on(self, operand: Option<usize>, text: impl Into<String>) -> Note {
        Note::new(self.trace.program.side, self.trace.program.function, self.id(), operand, text)
    }
}

/// A step of each version.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub old: Executed<'a>,
    pub new: Executed<'a>,
}

/// Two inputs that should match and do not: their positions, and their first byte that differs.
#[derive(Clone, Copy)]
pub(super) struct InputMismatch {
    pub old: usize,
    pub new: usize,
    pub byte: usize,
}

impl Pair<'_> {
    /// Whether the two are the same operation.
    pub(super) fn are_alike(self) -> bool {
        match (self.old.action(), self.new.action()) {
            (Action::Apply(old), Action::Apply(new)) => old.name == new.name,
            (Action::Calculate(old, ..), Action::Calculate(new, ..)) => old == new,
            _ => false,
        }
    }

    /// The inputs that differ, in whichever order of two commuting ones leaves fewer.
    pub(super) fn mismatches(self) -> Vec<InputMismatch> {
        let (old, new) = (&self.old.record().inputs, &self.new.record().inputs);
        let in_order = |swap: Option<[usize; 2]>| -> Vec<_> {
            let compare = |at: usize| {
                let partner = match swap {
                    Some([one, other]) if at == one => other,
                    Some([one, other]) if at == other => one,
                    _ => at,
                };
                let mut bytes = old[at].iter().zip(new.get(partner)?);
                let byte = bytes.position(|(&old, &new)| differs(old, new))?;
                Some(InputMismatch { old: at, new: partner, byte })
            };
            (0..old.len()).filter_map(compare).collect()
        };
        let commutes = self.new.operation().map_or(Some([0, 1]), |it| it.commutes);
        std::cmp::min_by_key(in_order(None), in_order(commutes), Vec::len)
    }
}

pub(super) fn differs(old: Byte, new: Byte) -> bool {
    old.value.is_some() && old.value != new.value
}
