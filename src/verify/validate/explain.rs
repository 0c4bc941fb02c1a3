//! Reading the cause of a mismatch from the traces of both versions.
//!
//! The two operations that should have matched have an input that differs. Its bytes are followed
//! back through copies to what computed them. While that is the same operation in both versions, the
//! search goes on among its inputs. Where it is not, the last operand on the way is the culprit.

use super::ledger::Refusal;
use super::passes::Pass;
use super::program::{Action, Control, Input, Operation, Order, Program};
use super::run::{Ending, Shared, Trail};
use super::state::{Byte, Origin, Record, State};
use super::storage::Storage;
use super::verdict::{Finding, Note, Side};
use crate::model::{InstId, Instruction, Name, Register};
use crate::target::tables::OpcodeFlag;

const SIDES: [Side; 2] = [Side::Before, Side::After];
/// Of the copies that a value passed through, this many of the last are shown.
const COPIES_SHOWN: usize = 3;

pub(super) struct Witness<'w, 'a> {
    pub programs: &'a [Program<'a>; 2],
    pub storage: &'a Storage<'a>,
    pub shared: &'w Shared<'a>,
    pub states: &'w [State; 2],
    pub trails: &'w [Trail; 2],
}

pub(super) struct Explanation {
    pub finding: Finding,
    /// An opcode that ran in the second version, does what the first never does, and is not understood.
    new_opcode: Option<Name>,
    suspicion: Option<Suspicion>,
}

/// A sign that the two values may be equal after all.
enum Suspicion {
    /// This commutable opcode has the same registers in another order.
    Commuted(Name),
    /// The value comes from this opcode, which the first version lacks, in place of one that is not understood.
    Replaced(Name),
}

impl Explanation {
    /// Why the mismatch may be no fault.
    pub(super) fn doubt(&self, pass: Pass<'_>) -> Option<(&'static str, String)> {
        let is_new =
            |name| ("opcode", format!("`{name}` is new, and what it computes is not known"));
        self.new_opcode.map(is_new).or(match self.suspicion {
            Some(Suspicion::Commuted(name)) => {
                Some(("opcode", format!("it is not known how `{name}` commutes")))
            }
            Some(Suspicion::Replaced(name)) if matches!(pass, Pass::Unnamed) => {
                Some(("opcode", format!("`{name}` may compute the same as what it replaces")))
            }
            _ => None,
        })
    }
}

/// A record of each version.
type Pair = [usize; 2];

impl<'a> Witness<'_, 'a> {
    /// `ending` is the second version's.
    pub(super) fn explain(&self, ending: Ending) -> Explanation {
        let mut suspicion = None;
        let finding = match (self.strayed(), ending) {
            (Some(pair), _) => self.inputs_differ(pair, &mut suspicion),
            (None, Ending::Refused(refusal)) => self.refused(refusal, &mut suspicion),
            (None, _) => self.missing(self.shared.ledger.next, None),
        };
        let paths = SIDES.map(|side| {
            let (program, trail) = (&self.programs[side as usize], &self.trails[side as usize]);
            trail.blocks.iter().map(|&it| program.blocks[it].number).collect()
        });
        let is_new = |&record: &usize| {
            let operation = self.operation(Side::After, record);
            operation.is_some_and(|it| {
                !it.is_understood && !self.programs[0].vocabulary.contains(&it.name)
            })
        };
        let new_opcode = (0..self.states[1].records.len())
            .find(is_new)
            .map(|it| self.instruction(Side::After, it).opcode);
        Explanation { finding: finding.with_paths(paths), new_opcode, suspicion }
    }

    /// The branch at which the second version went by a condition of its own, and the first's.
    fn strayed(&self) -> Option<Pair> {
        let (record, toss) = self.trails[1].strayed?;
        Some([self.shared.tosses.get(toss)?.record, record]).filter(|&pair| self.are_alike(pair))
    }

    fn refused(&self, refusal: Refusal, suspicion: &mut Option<Suspicion>) -> Finding {
        let (ledger, own) = (&self.shared.ledger, self.states[1].records.len() - 1);
        let opcode = self.instruction(Side::After, own).opcode;
        match refusal {
            Refusal::Weakens(event) => self.weakened([ledger.events[event].record, own]),
            Refusal::Overtakes(event, passed) => {
                self.missing(passed, Some([ledger.events[event].record, own]))
            }
            Refusal::Unknown => {
                let mut is_open = true;
                let open = ledger.events[ledger.next..].iter().filter(|it| it.partner.is_none());
                let open = open.take_while(|it| {
                    std::mem::replace(&mut is_open, it.operation.order != Order::Barrier)
                });
                let alike = open.map(|it| [it.record, own]).filter(|&pair| self.are_alike(pair));
                if let Some(pair) = alike.min_by_key(|&pair| self.differing_inputs(pair).count()) {
                    return self.inputs_differ(pair, suspicion);
                }
                let due = ledger.events.get(ledger.next).map(|it| it.record);
                let mut finding =
                    Finding::new("extra", format!("`{opcode}` runs on a path where it did not"));
                finding.notes.push(self.note(Side::After, own, None, "this runs"));
                finding.notes.extend(
                    due.map(|it| self.note(Side::Before, it, None, "this ran in its place")),
                );
                self.with_last_branch(finding)
            }
        }
    }

    /// The second version has not matched `event`, and perhaps has gone on to a `later` one.
    fn missing(&self, event: usize, later: Option<Pair>) -> Finding {
        let Some(event) = self.shared.ledger.events.get(event) else {
            return self.with_last_branch(Finding::new("missing", "the path no longer ends"));
        };
        let is_same_load = |it: &Record| {
            it.key == event.key && event.operation.access.as_ref().is_some_and(|it| !it.stores)
        };
        let matched =
            |record| self.shared.ledger.events.iter().any(|it| it.partner == Some(record));
        if let Some(load) =
            self.states[1].records.iter().rposition(is_same_load).filter(|&it| !matched(it))
        {
            return self.weakened([event.record, load]);
        }
        let opcode = self.instruction(Side::Before, event.record).opcode;
        let lost = self.note(Side::Before, event.record, None, "this runs");
        let Some([old, new]) = later else {
            let finding = Finding::new(
                "missing",
                format!("`{opcode}` no longer runs on a path where it did"),
            );
            return self.with_last_branch(finding.with_note(lost));
        };
        let own = self.instruction(Side::After, new).opcode;
        let finding = Finding::new("missing", format!("`{opcode}` no longer runs before `{own}`"))
            .with_note(self.note(
                Side::After,
                new,
                None,
                format!("`{opcode}` has not run when this does"),
            ))
            .with_note(lost)
            .with_note(self.note(Side::Before, old, None, "and then this"));
        self.with_last_branch(finding)
    }

    fn weakened(&self, [old, new]: Pair) -> Finding {
        let on_memory = |side, record, text| {
            let span = self.instruction(side, record).memory.first().and_then(|it| it.span());
            let note = self.note(side, record, None, text);
            Note { span: span.or(note.span), ..note }
        };
        let opcode = self.instruction(Side::After, new).opcode;
        Finding::new(
            "ordering",
            format!("`{opcode}` is no longer as atomic or as volatile as it was"),
        )
        .with_note(on_memory(Side::After, new, "this promises less"))
        .with_note(on_memory(Side::Before, old, "than this"))
    }

    fn with_last_branch(&self, mut finding: Finding) -> Finding {
        if let Some((record, toss)) = self.trails[1].agreed {
            let pair = [self.shared.tosses[toss].record, record];
            finding.notes.extend(SIDES.map(|it| {
                self.note(it, pair[it as usize], None, "the last branch that both share")
            }));
        }
        finding
    }

    /// `pair` is the same operation on inputs that differ.
    fn inputs_differ(&self, mut pair: Pair, suspicion: &mut Option<Suspicion>) -> Finding {
        let seen = pair[1];
        // The last instruction on the way that names the value, and which input of its steps that is.
        let mut culprit = None;
        let mut finding = loop {
            let Some((inputs, byte)) = self.differing_inputs(pair).next() else {
                break self.reloaded(pair);
            };
            let is_named = |side: Side| {
                self.inputs(side, pair[side as usize])[inputs[side as usize]].operand.is_some()
            };
            if culprit.is_none() || SIDES.into_iter().all(is_named) {
                culprit = Some((pair, inputs, byte));
            }
            let sources = SIDES.map(|it| {
                self.follow(
                    it,
                    self.record(it, pair[it as usize]).inputs[inputs[it as usize]][byte],
                )
                .1
            });
            if let [Origin::Written(old, _), Origin::Written(new, _)] = sources {
                *suspicion = self.suspect([old, new]).or(suspicion.take());
                if self.is_same_computation([old, new]) {
                    pair = [old, new];
                    continue;
                }
            }
            let (pair, inputs, byte) = culprit.expect("it was just set");
            break self.value_differs(pair, inputs, byte);
        };
        if !finding
            .notes
            .iter()
            .any(|it| it.side == Side::After && it.instruction == Some(self.id(Side::After, seen)))
        {
            let is_branch = self.operation(Side::After, seen).is_some_and(|it| {
                matches!(it.control, Control::Branch { .. } | Control::Switch(_))
            });
            let text = if is_branch {
                "so this branch may go another way"
            } else {
                "and the difference shows here"
            };
            finding.notes.push(self.note(Side::After, seen, None, text));
        }
        finding
    }

    /// Whether the fault must lie in the inputs of `pair`, and not in the choice of `pair` itself.
    fn is_same_computation(&self, pair: Pair) -> bool {
        let is_event =
            self.operation(Side::After, pair[1]).is_some_and(|it| it.order != Order::Free);
        let loads = self.operation(Side::After, pair[1]).is_some_and(|it| it.access.is_some());
        self.are_alike(pair)
            && !is_event
            && (loads || self.differing_inputs(pair).next().is_some())
            && (self.differing_inputs(pair).next().is_none() || !self.was_computed_before(pair[1]))
    }

    /// Whether the first version also computed what `record` of the second did.
    fn was_computed_before(&self, record: usize) -> bool {
        let values =
            |it: &Record| it.inputs.iter().flatten().map(|byte| byte.value).collect::<Vec<_>>();
        let own = self.record(Side::After, record);
        let mut others = self.states[0].records.iter().enumerate();
        others.any(|(at, it)| match own.key {
            0 => self.are_alike([at, record]) && values(it) == values(own),
            key => it.key == key,
        })
    }

    fn suspect(&self, pair: Pair) -> Option<Suspicion> {
        let [old, new] = SIDES.map(|it| self.instruction(it, pair[it as usize]).opcode);
        let registers = |side: Side| {
            let inputs = self.record(side, pair[side as usize]).inputs.iter();
            let inputs = inputs.filter(|it| it.iter().any(|byte| byte.origin != Origin::Literal));
            inputs.map(|it| it.iter().map(|byte| byte.value).collect()).collect::<Vec<Vec<_>>>()
        };
        let is_open = |side: Side, opcode: Name| {
            let description = self.storage.layouts.machine.opcode(&opcode);
            self.operation(side, pair[side as usize]).is_some()
                && description.is_some_and(|it| it.is(OpcodeFlag::Commutable))
        };
        let [mut one, mut other] = SIDES.map(registers);
        if one != other && is_open(Side::Before, old) && is_open(Side::After, new) {
            one.sort();
            other.sort();
            let literals = |side: Side| self.inputs(side, pair[side as usize]).len() - one.len();
            // A select is the one kind whose commuted form every target describes.
            let is_select = literals(Side::After) > 0
                && self.differing_inputs(pair).count() == 2
                && old == new
                && self.is_described(pair[1]);
            if one == other && !is_select {
                return Some(Suspicion::Commuted(new));
            }
        }
        let before = self.programs[0].function;
        let is_opaque = self.operation(Side::Before, pair[0]).is_some_and(|it| !it.is_understood);
        let is_copy = |it: Side| matches!(self.action(it, pair[it as usize]), Action::Copy(input, _) if matches!(input.source, super::program::Source::Undefined));
        (is_opaque
            && !is_copy(Side::After)
            && before.instructions().all(|id| before[id].opcode != new))
        .then_some(Suspicion::Replaced(new))
    }

    /// Whether the target has put a number of its own in the place of one of the operation's operands.
    fn is_described(&self, record: usize) -> bool {
        self.inputs(Side::After, record).iter().any(|it| {
            it.operand.is_none() && matches!(it.source, super::program::Source::Number(_))
        })
    }

    /// `pair` loads from the same address.
    fn reloaded(&self, pair: Pair) -> Finding {
        let opcode = self.instruction(Side::After, pair[1]).opcode;
        let mut finding =
            Finding::new("memory", format!("`{opcode}` reads memory at another time than it did"));
        for side in [Side::After, Side::Before] {
            let follows = self.record(side, pair[side as usize]).follows;
            let text = if follows.is_some() {
                "this reads memory"
            } else {
                "this reads memory as it was on entry"
            };
            finding.notes.push(self.note(side, pair[side as usize], None, text));
            finding.notes.extend(
                follows.map(|it| self.note(side, it, None, "after this may have changed it")),
            );
        }
        finding
    }

    fn value_differs(&self, pair: Pair, inputs: [usize; 2], byte: usize) -> Finding {
        let [old, new] =
            SIDES.map(|it| &self.record(it, pair[it as usize]).inputs[inputs[it as usize]]);
        let last =
            (byte..old.len().min(new.len())).rfind(|&at| differs(old[at], new[at])).unwrap_or(byte);
        let operand = |side: Side| {
            self.inputs(side, pair[side as usize])[inputs[side as usize]].operand.map(usize::from)
        };
        let instruction = self.instruction(Side::After, pair[1]);
        let register = operand(Side::After)
            .and_then(|it| instruction.operands[it].as_register())
            .map(|it| it.register);
        let place = match (register, operand(Side::After), new[byte].origin) {
            (Some(register), ..) if register != Register::None => format!("`{register}`"),
            (_, Some(operand), _) => format!("operand {operand}"),
            _ => self.unnamed_register(pair[1], inputs[1]).unwrap_or("an input".into()),
        };
        let part = if byte > 0 { format!("bytes {byte} to {last} of ") } else { String::new() };
        let what = if new[byte].value.is_none() { "an undefined value" } else { "another value" };
        let mut finding =
            Finding::new("value", format!("`{}` gets {what} in {part}{place}", instruction.opcode));
        for (side, bytes) in [(Side::After, new), (Side::Before, old)] {
            let record = pair[side as usize];
            let (copies, origin) = self.follow(side, bytes[byte]);
            let from = match origin {
                Origin::Entry(cell) => match self.storage.register_at(cell) {
                    Some(it) => format!(
                        "what `${}` held on entry",
                        self.storage.layouts.machine.register_name(it)
                    ),
                    None => "nothing, since it was never written".into(),
                },
                Origin::Literal if bytes[byte].value.is_none() => "nothing".into(),
                Origin::Literal => "this constant".into(),
                Origin::Written(it, _) => {
                    format!("what `{}` left", self.instruction(side, it).opcode)
                }
            };
            finding.notes.push(self.note(side, record, operand(side), format!("gets {from}")));
            let mut remarks = Vec::new();
            if let Origin::Written(it, _) = origin {
                remarks.push((
                    it,
                    if bytes[byte].value.is_some() {
                        "the value comes from here"
                    } else {
                        "this leaves it undefined"
                    },
                ));
            }
            remarks.extend(
                self.partial_write(side, bytes, byte)
                    .map(|it| (it, "this writes only other bytes of it")),
            );
            remarks.extend(copies.iter().take(COPIES_SHOWN).map(|&it| (it, "it is copied here")));
            for (it, text) in remarks {
                let note = self.note(side, it, None, text);
                if !finding.notes.iter().any(|other| {
                    (other.side, other.instruction, other.operand) == (side, note.instruction, None)
                }) {
                    finding.notes.push(note);
                }
            }
        }
        finding
    }

    fn unnamed_register(&self, record: usize, input: usize) -> Option<String> {
        let super::program::Source::Cells(cell) = self.inputs(Side::After, record)[input].source
        else {
            return None;
        };
        Some(format!(
            "`${}`",
            self.storage.layouts.machine.register_name(self.storage.register_at(cell)?)
        ))
    }

    /// The latest computation of any of `bytes`, if it came after that of `byte`.
    fn partial_write(&self, side: Side, bytes: &[Byte], byte: usize) -> Option<usize> {
        let source = |&it: &Byte| {
            if let Origin::Written(record, _) = self.follow(side, it).1 {
                Some(record)
            } else {
                None
            }
        };
        let own = source(&bytes[byte]);
        bytes.iter().filter_map(source).max().filter(|&it| {
            Some(it) > own && own.is_none_or(|own| self.id(side, own) != self.id(side, it))
        })
    }

    /// The copies that `byte` came through, the last first, and where it came from.
    fn follow(&self, side: Side, mut byte: Byte) -> (Vec<usize>, Origin) {
        let mut copies = Vec::new();
        while let Origin::Written(record, at) = byte.origin
            && matches!(self.action(side, record), Action::Copy(..))
            && let earlier = self.record(side, record).inputs[0][at]
            && earlier.origin != Origin::Literal
        {
            copies.push(record);
            byte = earlier;
        }
        (copies, byte.origin)
    }

    /// The positions of each two inputs that should match and do not, and their first byte that differs.
    fn differing_inputs(&self, pair: Pair) -> impl Iterator<Item = ([usize; 2], usize)> {
        let [old, new] = SIDES.map(|it| &self.record(it, pair[it as usize]).inputs);
        let commutes = match self.action(Side::After, pair[1]) {
            Action::Apply(operation) => operation.commutes,
            _ => Some([0, 1]),
        };
        let in_order = |swap: Option<[usize; 2]>| -> Vec<_> {
            let partner = |at| {
                swap.and_then(|[a, b]| [(a, b), (b, a)].into_iter().find(|it| it.0 == at))
                    .map_or(at, |it| it.1)
            };
            let compare = |at: usize| {
                let byte =
                    old[at].iter().zip(new.get(partner(at))?).position(|(&a, &b)| differs(a, b))?;
                Some(([at, partner(at)], byte))
            };
            (0..old.len()).filter_map(compare).collect()
        };
        std::cmp::min_by_key(in_order(None), in_order(commutes), Vec::len).into_iter()
    }

    fn are_alike(&self, pair: Pair) -> bool {
        match SIDES.map(|it| self.action(it, pair[it as usize])) {
            [Action::Apply(old), Action::Apply(new)] => old.name == new.name,
            [Action::Calculate(old, ..), Action::Calculate(new, ..)] => old == new,
            _ => false,
        }
    }

    fn record(&self, side: Side, record: usize) -> &Record {
        &self.states[side as usize].records[record]
    }

    fn action(&self, side: Side, record: usize) -> &'a Action<'a> {
        &self.programs[side as usize].steps[self.record(side, record).step].action
    }

    fn operation(&self, side: Side, record: usize) -> Option<&'a Operation<'a>> {
        if let Action::Apply(operation) = self.action(side, record) {
            Some(operation)
        } else {
            None
        }
    }

    fn inputs(&self, side: Side, record: usize) -> Vec<Input> {
        match self.action(side, record) {
            Action::Copy(input, _) => vec![*input],
            Action::Calculate(_, inputs, _) => inputs.to_vec(),
            Action::Apply(it) => [&it.inputs[..], it.guard.as_slice()].concat(),
            Action::Jump(_) => Vec::new(),
        }
    }

    fn id(&self, side: Side, record: usize) -> InstId {
        self.programs[side as usize].steps[self.record(side, record).step].instruction
    }

    fn instruction(&self, side: Side, record: usize) -> &'a Instruction {
        &self.programs[side as usize].function[self.id(side, record)]
    }

    fn note(
        &self,
        side: Side,
        record: usize,
        operand: Option<usize>,
        text: impl Into<String>,
    ) -> Note {
        Note::new(side, self.programs[side as usize].function, self.id(side, record), operand, text)
    }
}

fn differs(old: Byte, new: Byte) -> bool {
    old.value.is_some() && old.value != new.value
}
