//! Putting a mismatch into words: what each version gives, where they part, and the input that repeats it.

use rustc_hash::FxHashSet;

use super::Pairing;
use super::case::Key;
use super::observe::{Behaviour, Effect, EffectKind, Observable};
use super::ordering::{Loss, Shared};
use super::refine::{Mismatch, MismatchKind};
use super::trace::{RecordId, Supply};
use super::version::Version;
use crate::execute::image::Symbol;
use crate::execute::input::{self, Address, Literal, Setting};
use crate::execute::memory::SYMBOLS;
use crate::execute::op::Kind;
use crate::execute::ordering::Strength;
use crate::execute::thread::Event;
use crate::execute::word::{Word, mask};
use crate::execute::{Bits, Input};
use crate::model::{InstId, IrName, Register};
use crate::support::demangle::demangled;
use crate::support::diagnostic::quote;
use crate::verify::validate::random::shape_of;
use crate::verify::validate::{Finding, Note, Reason, Side, Witness};

impl Pairing<'_, '_> {
    /// Both versions have just been run, with a trace.
    pub(super) fn explain(&self, behaviour: &Behaviour, mismatch: Mismatch) -> Finding {
        let (first, second, effect) =
            (&*self.first, &*self.second, &behaviour.effects[mismatch.effect]);
        let (expected, here) = (describe(first, effect), second.instruction());
        let last_branch = || {
            second.world.trace.records.iter().rposition(|it| {
                it.sources[0] != 0
                    && second.program.ops.get(it.op as usize).is_some_and(|it| {
                        matches!(it.kind, Kind::Branch(_) | Kind::IndirectBranch(_))
                    })
            })
        };
        let (reason, results, causes) = match mismatch.kind {
            MismatchKind::Value { expected: observed, actual, source } => {
                let (compared, place) = (!observed.word.undefined, observed.place);
                let (shift, bits) = (
                    compared.trailing_zeros() / 8 * 8,
                    (64 - compared.leading_zeros()).next_multiple_of(8),
                );
                let (shift, bits) = if let Observable::Register(_, slice) = place {
                    (0, bits.min(slice.bits.into()))
                } else {
                    (shift, bits - shift)
                };
                let shown = |word: Word| Bits::of([(word.extract(shift, bits), bits)]);
                let place = match place {
                    Observable::Register(register, slice) => {
                        match word_in(first, register, slice.slot) {
                            0 => register.to_string(),
                            word => format!("the bits from {} up of {register}", word * 64),
                        }
                    }
                    Observable::Heap(at) => {
                        format!("i{bits}@{}", address(first, at + u64::from(shift / 8)))
                    }
                    Observable::Outgoing(offset) => format!(
                        "the i{bits} at offset {} of its arguments on the stack",
                        offset + u64::from(shift / 8)
                    ),
                    Observable::Object(index, at) => format!(
                        "the i{bits} at offset {} of a stack object",
                        (at + u64::from(shift / 8))
                            .wrapping_sub(first.world.objects[index].range.start)
                    ),
                };
                let are_bits_right = (observed.word.bits ^ actual.bits) & compared == 0;
                let actual =
                    if actual.poison & compared != 0 { actual } else { Word::new(actual.bits) };
                let results = [observed.word, actual]
                    .map(|it| format!("{expected} with {place} = {}", shown(it)));
                (
                    if are_bits_right && actual.poison & compared != 0 {
                        Reason::Poison
                    } else {
                        Reason::Value
                    },
                    results,
                    [
                        first.instruction_of(observed.source),
                        second.instruction_of(self.first_wrong(source)),
                    ],
                )
            }
            MismatchKind::Effect(event) => {
                let actual = match event {
                    Ok(Event::Call { target, .. }) => calls(second, target),
                    Ok(_) => "returns".to_owned(),
                    Err(fault) => format!("stops, since {fault}"),
                };
                let reason = if matches!(effect.kind, EffectKind::Call(_)) {
                    Reason::Missing
                } else {
                    Reason::Extra
                };
                (
                    reason,
                    [expected, actual],
                    [
                        None,
                        last_branch()
                            .filter(|_| event.is_ok())
                            .and_then(|it| second.instruction_of(it as RecordId)),
                    ],
                )
            }
            MismatchKind::Ordering(expected, loss) => {
                let (made, weaker) = match expected.access() {
                    None => ("has a fence".to_owned(), "has a weaker one there, or none"),
                    Some(touch) => {
                        let (kind, weaker) = match touch.access.strength {
                            _ if loss == Loss::Crossed => {
                                ("an", "makes it on the other side of an acquire or a release")
                            }
                            Strength::Volatile => ("a volatile", "makes a weaker one, or none"),
                            _ => ("an atomic", "makes a weaker one, or none"),
                        };
                        (
                            format!("makes {kind} access at {}", address(first, touch.address)),
                            weaker,
                        )
                    }
                };
                let place = |it: Shared| it.access().map(|it| it.address);
                let own = second.world.shared.iter().rfind(|&&it| place(it) == place(expected));
                let causes = [
                    first.instruction_of(expected.record()),
                    own.and_then(|it| second.instruction_of(it.record())),
                ];
                (Reason::Ordering, [made, weaker.to_owned()], causes)
            }
            MismatchKind::Frame(fault) => {
                (Reason::Value, [expected, format!("does so with {fault}")], [None; 2])
            }
            MismatchKind::Unwinding => (
                Reason::Missing,
                [format!("{expected} and catches its exception"), "does not catch it".to_owned()],
                [None; 2],
            ),
            MismatchKind::Unsaved(field) => {
                let name = second.program.processor.name_of(field).unwrap_or_default();
                (
                    Reason::Value,
                    [
                        format!("keeps ${name} for its caller"),
                        format!("leaves with ${name} changed"),
                    ],
                    [None; 2],
                )
            }
        };
        let message = format!("the first version {}, and the second {}", results[0], results[1]);
        let mut finding = Finding::new(reason, message).with_paths([first.path(), second.path()]);
        let sides = [
            (Side::After, second, causes[1], here, "the versions part here"),
            (Side::Before, first, causes[0], effect.instruction, "the right value comes from here"),
        ];
        for (side, version, cause, end, remark) in sides {
            let note = |id: InstId, text: &str| Note::new(side, version.function, id, None, text);
            finding.notes.extend(cause.filter(|&it| Some(it) != end).map(|it| note(it, remark)));
            finding.notes.extend(end.map(|it| note(it, &results[side as usize])));
        }
        finding.with_witness(Witness::new(
            [first, second].map(|version| {
                let mut input = self.input(version, mismatch.effect as u32);
                input.settings.extend(overwritten(first, effect, mismatch));
                input
            }),
            results,
        ))
    }

    /// The earliest operation behind the wrong value of `record` whose result the first version never had.
    fn first_wrong(&self, mut record: RecordId) -> RecordId {
        let all = self
            .first
            .world
            .trace
            .records
            .iter()
            .flat_map(|it| it.values.into_iter().chain([it.result]));
        let right = FxHashSet::from_iter(all.flat_map(|it| [it, it & mask(32)]));
        let (records, stack) = (&self.second.world.trace.records, &self.second.world.space.stack);
        // A wrong value may equal a right one by chance, so a new instruction that gives it counts too.
        let function = self.first.function;
        let shapes =
            FxHashSet::from_iter(function.instructions().map(|id| shape_of(&function[id])));
        let instruction = |it| self.second.instruction_of(it).map(|id| &self.second.function[id]);
        let is_new = |it| instruction(it).is_some_and(|it| !shapes.contains(&shape_of(it)));
        loop {
            let is_copy = instruction(record).is_some_and(|it| it.opcode == "COPY");
            let own = records[record as usize];
            let stored = if let Supply::Store(store) = own.supply {
                records[store as usize].sources[1]
            } else {
                0
            };
            let is_wrong = |&it: &RecordId| {
                let source = records[it as usize];
                it != 0
                    && (!right.contains(&source.result) || is_copy && is_new(it))
                    && !stack.contains(&source.result)
                    && !matches!(source.supply, Supply::Register(_))
            };
            match own.sources.into_iter().chain([stored]).filter(is_wrong).min() {
                Some(earlier) => record = earlier,
                None => return record,
            }
        }
    }

    /// All that `version` has read of the input ahead of the effect with this index.
    fn input(&self, version: &Version<'_>, effect: u32) -> Input {
        let (world, processor, mut settings) =
            (&version.world, version.program.processor, Vec::new());
        let registers = world.trace.records.iter().filter_map(|it| {
            if let Supply::Register(Key::Register { calls, slot }) = it.supply {
                Some((calls, slot, it.result))
            } else {
                None
            }
        });
        let registers = Vec::from_iter(registers);
        let word =
            |calls, slot| registers.iter().find(|it| (it.0, it.1) == (calls, slot)).map(|it| it.2);
        for &(calls, slot, bits) in &registers {
            let words = Vec::from_iter(processor.words_of(slot).map_while(|it| word(calls, it)));
            let value = words.iter().rfold(num_bigint::BigInt::ZERO, |high, &it| (high << 64) + it);
            let is_read = version.program.bodies[0].mentioned.contains(&slot)
                && (calls == 0 || value.bits() > 0);
            let name = processor.name_holding(
                slot,
                if words.len() > 1 { 64 * words.len() as u32 } else { 64 - bits.leading_zeros() },
            );
            settings.extend(name.filter(|_| is_read).map(|it| Setting {
                calls,
                place: input::InputLocation::Register(it.into()),
                value: literal(version, value),
            }));
        }
        let mut seen = FxHashSet::default();
        for touch in
            world.touches.iter().filter(|it| seen.insert((it.calls, it.address, it.access.bytes)))
        {
            let is_implied =
                |&bits: &u64| bits == 0 && touch.calls == 0 && !SYMBOLS.contains(&touch.address);
            if let Some(bits) = touch.supplied.filter(|it| !is_implied(it)) {
                let place = input::InputLocation::Memory {
                    address: address(version, touch.address),
                    bits: u32::from(touch.access.bytes) * 8,
                };
                settings.push(Setting {
                    calls: touch.calls,
                    place,
                    value: literal(version, bits.into()),
                });
            }
        }
        let throws = (1..=effect).filter(|&calls| {
            self.first.world.case.words.get(&Key::Throws { calls }).is_some_and(|it| it.bits != 0)
        });
        settings.extend(throws.map(|calls| Setting {
            calls,
            place: input::InputLocation::Throw,
            value: Literal::Integer(1.into()),
        }));
        settings.retain(|it| it.calls <= effect);
        settings.sort_by_key(|it| it.calls);
        Input {
            settings,
            is_rest_zero: !world.touches.is_empty(),
            is_alone: world.calls > 0 || !version.program.calls.is_empty(),
        }
    }
}

/// The memory that only the second version has written. No run reads it, so no input has it yet.
fn overwritten(first: &Version<'_>, effect: &Effect, mismatch: Mismatch) -> Option<Setting> {
    let MismatchKind::Value { expected, .. } = mismatch.kind else { return None };
    let (Observable::Heap(at), compared) = (expected.place, !expected.word.undefined) else {
        return None;
    };
    let (shift, bits) =
        (compared.trailing_zeros(), (compared >> compared.trailing_zeros()).trailing_ones());
    (effect.written(at) & compared == 0).then(|| Setting {
        calls: mismatch.effect as u32,
        place: input::InputLocation::Memory {
            address: address(first, at + u64::from(shift / 8)),
            bits,
        },
        value: Literal::Integer(expected.word.extract(shift, bits).bits.into()),
    })
}

/// Which word of `register` the slot is.
fn word_in(version: &Version<'_>, register: Register, slot: u32) -> usize {
    let fields = if let Register::Physical(name) = register {
        version.program.processor.named(&name)
    } else {
        None
    };
    fields
        .into_iter()
        .flatten()
        .flat_map(|it| it.slices())
        .position(|it| it.slot == slot)
        .unwrap_or(0)
}

fn describe(version: &Version<'_>, effect: &Effect) -> String {
    match &effect.kind {
        EffectKind::Call(call) => calls(version, call.target),
        EffectKind::Return => "returns".to_owned(),
        EffectKind::Trap => "traps".to_owned(),
    }
}

fn calls(version: &Version<'_>, target: u64) -> String {
    let name = version.program.image.name_at(target);
    format!("calls {}", name.map_or_else(|| format!("{target:#x}"), |it| quote(&demangled(&it))))
}

/// `at`, measured from a global or from the stack pointer where it can be.
fn address(version: &Version<'_>, at: u64) -> Address {
    let space = &version.world.space;
    match version.program.image.object_at(at).map(|it| (it.symbol, it.address)) {
        Some((Symbol::Global(IrName::Named(name)), start)) if !name.contains([',', '=']) => {
            Address::Global(name, (at - start).cast_signed())
        }
        _ if space.stack.contains(&at) => {
            Address::Stack(at.wrapping_sub(space.stack_top).cast_signed())
        }
        _ => Address::Number(at),
    }
}

fn literal(version: &Version<'_>, value: num_bigint::BigInt) -> Literal {
    match u64::try_from(&value).map(|it| address(version, it)) {
        Ok(global @ Address::Global(..)) => Literal::Address(global),
        _ => Literal::Integer(value),
    }
}
