//! Following an input that differs back to its cause.
//!
//! Its bytes are followed through copies to what computed them. While that is the same operation in
//! both versions, on inputs that the first never gave it, the search goes on among those inputs.
//! Where it ends, the last operand on the way is the culprit.

use super::Counterexample;
use super::trace::{Executed, InputMismatch, Pair, differs};
use crate::model::Register;
use crate::verify::validate::paths::program::{Control, Order, Source};
use crate::verify::validate::paths::state::{Byte, Origin};
use crate::verify::validate::{Finding, Note, Reason, Side};

/// Of the copies that a value passed through, this many of the last are shown.
const COPIES_SHOWN: usize = 3;

impl<'a> Counterexample<'a> {
    /// `seen` is the same operation on inputs that differ.
    pub(super) fn inputs_differ(&mut self, seen: Pair<'a>) -> Finding {
        let (mut pair, mut culprit) = (seen, None);
        let mut finding = loop {
            let Some(&mismatch) = pair.mismatches().first() else { break reloaded(pair) };
            let inputs = [pair.old.input(mismatch.old), pair.new.input(mismatch.new)];
            let is_named = inputs.iter().all(|it| it.operand.is_some());
            let shown = (is_named || pair.new.operation().is_some()).then_some((pair, mismatch));
            let last = *culprit.insert(shown.or(culprit).unwrap_or((pair, mismatch)));
            let source = |step: Executed<'a>, input: usize| {
                step.trace.source(step.record().inputs[input][mismatch.byte])
            };
            let (old, new) = (source(pair.old, mismatch.old), source(pair.new, mismatch.new));
            self.doubt_replacement(pair);
            self.doubt_sources(pair, mismatch, [old, new]);
            let sources = old.zip(new).map(|(old, new)| Pair { old, new });
            let offset = |step: Executed<'a>, input: usize| {
                step.trace.offset_in_source(step.record().inputs[input][mismatch.byte])
            };
            let is_same_part = offset(pair.old, mismatch.old) == offset(pair.new, mismatch.new);
            match sources.filter(|&it| is_same_part && self.has_faulty_inputs(it)) {
                Some(earlier) => pair = earlier,
                None => break self.value_differs(last.0, last.1),
            }
        };
        let is_on_it = |it: &Note| it.side == Side::After && it.instruction == Some(seen.new.id());
        if !finding.notes.iter().any(is_on_it) {
            finding.notes.push(seen.new.note(match seen.new.operation().map(|it| &it.control) {
                Some(Control::Branch { .. } | Control::Switch(_) | Control::Predicate { .. }) => {
                    "so this may go another way"
                }
                _ => "and the difference shows here",
            }));
        }
        finding
    }

    /// Whether the fault lies in what `pair` reads, and not in the choice of its result.
    fn has_faulty_inputs(&self, pair: Pair<'a>) -> bool {
        let operation = pair.new.operation();
        if !pair.are_alike() || operation.is_some_and(|it| it.order != Order::Free) {
            return false;
        }
        if pair.mismatches().is_empty() {
            return operation.is_some_and(|it| it.access.is_some());
        }
        let is_same = |old: Executed<'a>| match operation {
            Some(_) => old.record().key == pair.new.record().key,
            None => Pair { old, ..pair }.are_alike() && old.values().eq(pair.new.values()),
        };
        !self.old.all().any(is_same)
    }

    fn value_differs(&mut self, pair: Pair<'a>, mismatch: InputMismatch) -> Finding {
        self.doubt_dead_lanes(pair.new, mismatch);
        self.doubt_assembled_lanes(pair.old, mismatch);
        let (old, new) =
            (&pair.old.record().inputs[mismatch.old], &pair.new.record().inputs[mismatch.new]);
        let first = mismatch.byte;
        let part = match old.iter().zip(new).rposition(|(&old, &new)| differs(old, new)) {
            Some(last) if first > 0 && last > first => format!("bytes {first} to {last} of "),
            _ if first > 0 => format!("byte {first} of "),
            _ => String::new(),
        };
        let what = if new[first].value.is_none() { "an undefined value" } else { "another value" };
        let (opcode, place) =
            (pair.new.instruction().opcode, self.name_of_input(pair.new, mismatch.new));
        let mut finding =
            Finding::new(Reason::Value, format!("`{opcode}` gets {what} in {part}{place}"));
        finding.notes.extend(self.history(pair.new, mismatch.new, first));
        finding.notes.extend(self.history(pair.old, mismatch.old, first));
        finding
    }

    fn name_of_input(&self, step: Executed<'a>, position: usize) -> String {
        let input = step.input(position);
        let operand = input.operand.map(usize::from);
        let named = operand.and_then(|it| step.instruction().operands[it].as_register());
        match (named, operand, input.source) {
            (Some(named), ..) if named.register != Register::None => {
                format!("`{}`", named.register)
            }
            (_, Some(operand), _) => format!("operand {operand}"),
            (.., Source::Cells(cell)) if let Some(name) = self.register_at(cell, input.len) => name,
            _ if position == 0 && step.has_address() => "its address".into(),
            _ => "an input".into(),
        }
    }

    fn register_at(&self, cell: u32, bytes: u32) -> Option<String> {
        let register = self.storage.register_at(cell, bytes)?;
        Some(format!("`${}`", self.storage.layouts.machine.register_name(register)))
    }

    /// Notes on where one byte of an input of `step` came from.
    fn history(&self, step: Executed<'a>, position: usize, byte: usize) -> Vec<Note> {
        let (trace, bytes) = (step.trace, &step.record().inputs[position]);
        let ((copies, origin), is_defined) =
            (trace.follow(bytes[byte]), bytes[byte].value.is_some());
        let from = match origin {
            Origin::Entry(cell) if let Some(name) = self.register_at(cell, bytes.len() as u32) => {
                format!("gets what {name} held on entry")
            }
            Origin::Entry(_) => "gets what nothing has written".into(),
            Origin::Literal if is_defined => "gets this constant".into(),
            Origin::Literal => "is undefined".into(),
            Origin::Written(index, _) if trace.at(index).is_unwinder() => {
                "gets what the unwinder left".into()
            }
            Origin::Written(index, _) if trace.at(index).is_part_of(step) => {
                "works it out from its operands".into()
            }
            Origin::Written(index, _) => {
                format!("gets what `{}` left", trace.at(index).instruction().opcode)
            }
        };
        let source = trace.source(bytes[byte]).map(|it| match (it.is_unwinder(), is_defined) {
            (true, _) => it.note("the unwinder overwrites it on the way here"),
            (false, true) => it.note("the value comes from here"),
            (false, false) => it.note("this leaves it undefined"),
        });
        let partial = partial_write(step, bytes, byte)
            .map(|it| it.note("this writes only other bytes of it"));
        let copies = copies.iter().take(COPIES_SHOWN).map(|it| it.note("it is copied here"));
        let mut notes = vec![step.note_on(step.input(position).operand.map(usize::from), from)];
        for note in source.into_iter().chain(partial).chain(copies) {
            if notes.iter().all(|it| (it.instruction, it.operand) != (note.instruction, None)) {
                notes.push(note);
            }
        }
        notes
    }
}

impl Executed<'_> {
    fn has_address(self) -> bool {
        self.operation().and_then(|it| it.access.as_ref()).is_some_and(|it| it.bytes.is_some())
    }

    /// Whether it is an earlier step of the same run of an instruction as `later`.
    fn is_part_of(self, later: Self) -> bool {
        (self.index..later.index).all(|it| self.trace.at(it).id() == later.id())
    }

    fn is_unwinder(self) -> bool {
        self.operation().is_some_and(|it| it.is_understood && it.inputs.is_empty())
    }
}

/// The latest step that made any of `bytes`, if it came after the one that made `byte`.
fn partial_write<'a>(reader: Executed<'a>, bytes: &[Byte], byte: usize) -> Option<Executed<'a>> {
    let own = reader.trace.source(bytes[byte]);
    let latest =
        bytes.iter().filter_map(|&it| reader.trace.source(it)).max_by_key(|it| it.index)?;
    own.is_none_or(|own| own.index < latest.index && own.id() != latest.id()).then_some(latest)
}

/// `pair` loads from the same address.
fn reloaded(pair: Pair<'_>) -> Finding {
    let opcode = pair.new.instruction().opcode;
    let mut finding = Finding::new(
        Reason::Memory,
        format!("`{opcode}` reads memory at another time than it did"),
    );
    for load in [pair.new, pair.old] {
        finding.notes.extend(match load.record().follows.map(|it| load.trace.at(it)) {
            Some(store) => {
                vec![load.note("this reads memory"), store.note("after this may have changed it")]
            }
            None => vec![load.note("this reads memory as it was on entry")],
        });
    }
    finding
}
