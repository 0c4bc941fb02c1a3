//! Running the second version, which must have the effects that the first had.
//!
//! The two need not lay out their frames alike. Where the first passes a pointer into a stack object,
//! the second's pointer shows where it keeps that object, and from then on it is held to that.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::case::Case;
use super::observe::{Behaviour, Effect, EffectKind, Observable, Observation, sorted};
use super::ordering::{Loss, Shared};
use super::trace::{RecordId, Supply};
use super::version::Version;
use crate::execute::Field;
use crate::execute::frame::FrameState;
use crate::execute::memory::{NULL_PAGES, RETURN_ADDRESS};
use crate::execute::op::{Fault, Shape};
use crate::execute::thread::Event;
use crate::execute::word::{Word, mask};

/// Where the second version parts from the first.
#[derive(Clone, Copy)]
pub(super) struct Mismatch {
    /// The index of the first version's effect.
    pub effect: usize,
    pub kind: MismatchKind,
}

#[derive(Clone, Copy)]
pub(super) enum MismatchKind {
    /// It has `actual` there, from this record.
    Value { expected: Observation, actual: Word, source: RecordId },
    /// It does something else at that point.
    Effect(Result<Event, Fault>),
    /// Another thread could tell that it does not do this as the first did.
    Ordering(Shared, Loss),
    /// It makes a call with a frame that the callee cannot rely on.
    Frame(FrameFault),
    /// It does not catch the exception.
    Unwinding,
    /// It returns with this register changed.
    Unsaved(Field),
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum FrameFault {
    #[error("a stack pointer that is not aligned")]
    MisalignedPointer,
    #[error("a stack object that is not aligned")]
    MisalignedObject,
    #[error("a stack object below the stack pointer")]
    Uncovered,
    #[error("two live stack objects in one place")]
    Overlap,
}

/// How far the two versions agree.
pub(super) struct Agreement {
    /// How many effects have matched, and how many edges and records the second version had by then.
    pub effects: usize,
    pub progress: (usize, usize),
    pub mismatch: Option<Mismatch>,
    /// The second version has come to an instruction that is not known.
    pub is_unknown: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Demands<'a> {
    /// The registers that a function with a frame must hand back as it got them.
    pub saved: &'a [Field],
    /// Poison is a mismatch even where its bits happen to be right.
    pub refuses_poison: bool,
    pub is_traced: bool,
}

struct Follower<'r, 'a> {
    first: &'r Version<'a>,
    second: &'r mut Version<'a>,
    demands: Demands<'r>,
    /// For each stack object of the first version, how much higher the second has it.
    shifts: FxHashMap<usize, u64>,
    /// How many stack objects the first version had at the effect that is being compared.
    objects: usize,
}

impl<'a> Version<'a> {
    /// Runs on `case`, with which `first` has just shown `behaviour`.
    pub(super) fn follow(
        &mut self,
        first: &Self,
        case: Case,
        behaviour: &Behaviour,
        demands: Demands<'_>,
    ) -> Agreement {
        // That leaves room for spills, stack probes and an inline `memset`.
        let started =
            self.start(case, &first.arguments, 50_000 + 16 * first.world.steps, demands.is_traced);
        let entry = Vec::from_iter(demands.saved.iter().map(|&it| self.thread.get(it).bits));
        let mut follower =
            Follower { first, second: self, demands, shifts: FxHashMap::default(), objects: 0 };
        let mut agreement =
            Agreement { effects: 0, progress: (0, 0), mismatch: None, is_unknown: false };
        for (index, effect) in behaviour.effects.iter().enumerate() {
            let event = started.and_then(|()| follower.second.resume());
            agreement.is_unknown = matches!(event, Err(Fault::Unknown));
            let progress =
                (follower.second.world.edges.len(), follower.second.world.trace.records.len());
            match follower.compare(effect, event, &entry) {
                Ok(()) => (agreement.effects, agreement.progress) = (index + 1, progress),
                Err(kind) => {
                    agreement.mismatch =
                        (!agreement.is_unknown).then_some(Mismatch { effect: index, kind });
                    break;
                }
            }
        }
        agreement
    }
}

impl Follower<'_, '_> {
    fn compare(
        &mut self,
        effect: &Effect,
        event: Result<Event, Fault>,
        entry: &[u64],
    ) -> Result<(), MismatchKind> {
        self.objects = effect.objects;
        match (&effect.kind, event) {
            (EffectKind::Call(call), Ok(Event::Call { site, target })) if target == call.target => {
                let outgoing = self.second.outgoing(site);
                self.compare_state(effect, outgoing.start)?;
                if self.second.program.calls[site].is_tail {
                    self.check_return_address()?;
                    self.check_saved(entry)?;
                } else {
                    self.check_frame(effect).map_err(MismatchKind::Frame)?;
                }
                // Only what lies below the stack pointer is surely lost.
                let passed = outgoing.start..outgoing.start;
                let filled = effect.escaped.iter();
                let filled = filled.filter_map(|it| Some((moved(&self.shifts, it)?, it.1.start)));
                let is_caught = self.second.return_from(site, call, &passed, filled);
                if is_caught { Ok(()) } else { Err(MismatchKind::Unwinding) }
            }
            (EffectKind::Return, Ok(Event::Return { site })) => {
                self.compare_state(effect, 0)?;
                let stack_pointer = self.second.program.processor.stack_pointer;
                match site {
                    Some(_)
                        if !self.demands.saved.is_empty()
                            && self.second.stack_pointer() != self.first.stack_pointer() =>
                    {
                        Err(MismatchKind::Unsaved(stack_pointer))
                    }
                    Some(_) => self.check_saved(entry),
                    None => Ok(()),
                }
            }
            (EffectKind::Trap, Err(Fault::Trap)) => Ok(()),
            _ => Err(MismatchKind::Effect(event)),
        }
    }

    /// At a call, the objects that the callee can reach must be apart, aligned and above the stack
    /// pointer, as far as they are in the first version.
    fn check_frame(&self, effect: &Effect) -> Result<(), FrameFault> {
        let (first, pointer) = (self.first, self.second.stack_pointer());
        let (frame, least) = (
            &first.program.bodies[0].frame,
            first.program.processor.convention.least_stack_alignment,
        );
        if self.second.state() == FrameState::LaidOut
            && !self.demands.saved.is_empty()
            && !pointer.is_multiple_of(least)
            && effect.stack_pointer.is_multiple_of(least)
            && !first.world.image.ir.overrides_stack_alignment()
        {
            return Err(FrameFault::MisalignedPointer);
        }
        let escaped = effect.escaped.iter().filter(|(index, range)| {
            (frame.fixed..frame.objects.len()).contains(index)
                && !range.is_empty()
                && range.start >= effect.stack_pointer
        });
        let escaped = escaped.filter_map(|it| Some((it.0, &it.1, moved(&self.shifts, it)?)));
        let mut escaped = Vec::from_iter(escaped);
        escaped.sort_by_key(|(_, _, new)| new.start);
        for (index, old, new) in &escaped {
            let alignment = frame.objects[*index].alignment.max(1);
            if new.start < pointer {
                return Err(FrameFault::Uncovered);
            } else if old.start.is_multiple_of(alignment) && !new.start.is_multiple_of(alignment) {
                return Err(FrameFault::MisalignedObject);
            }
        }
        let overlap = |a: &Range<u64>, b: &Range<u64>| a.start < b.end && b.start < a.end;
        match escaped.array_windows().any(|[a, b]| overlap(&a.2, &b.2) && !overlap(a.1, b.1)) {
            true => Err(FrameFault::Overlap),
            false => Ok(()),
        }
    }

    /// At a tail call, the callee must find the frame as this function did.
    fn check_return_address(&mut self) -> Result<(), MismatchKind> {
        let (second, processor) = (&mut *self.second, self.first.program.processor);
        let (pointer, bytes) = (second.stack_pointer(), processor.return_address_bytes() as u32);
        let address = match processor.link_register {
            Some(link) => second.thread.get(link),
            None => second.world.peek(pointer, bytes, Shape::Integer).0,
        };
        let is_right = second.state() != FrameState::LaidOut || address.bits == RETURN_ADDRESS;
        if is_right {
            Ok(())
        } else {
            Err(MismatchKind::Unsaved(processor.link_register.unwrap_or(processor.stack_pointer)))
        }
    }

    fn check_saved(&self, entry: &[u64]) -> Result<(), MismatchKind> {
        let is_kept = |version: &Version<'_>, field, value| {
            version.state() != FrameState::LaidOut || version.thread.get(field).bits == value
        };
        // What the first version hands back changed is a result, or of another convention.
        let mut saved = self.demands.saved.iter().zip(entry);
        let lost = saved.find(|&(&field, &value)| {
            !is_kept(self.second, field, value) && is_kept(self.first, field, value)
        });
        lost.map_or(Ok(()), |(&field, _)| Err(MismatchKind::Unsaved(field)))
    }

    fn compare_state(&mut self, effect: &Effect, outgoing: u64) -> Result<(), MismatchKind> {
        for &expected in &effect.observations {
            let world = &mut self.second.world;
            let address = match expected.place {
                Observable::Register(_, slice) => {
                    let source = world.trace.source_of(slice.slot);
                    self.compare_word(expected, self.second.thread.cpu.read(slice), source)?;
                    continue;
                }
                Observable::Heap(address) => address,
                Observable::Outgoing(offset) => outgoing.wrapping_add(offset),
                Observable::Object(index, address) => match self.shifts.get(&index) {
                    Some(shift) => address.wrapping_add(*shift),
                    None => continue,
                },
            };
            // The bytes around may be of another object, with another source.
            let (first, past) = (
                (!expected.word.undefined).trailing_zeros() / 8,
                8 - (!expected.word.undefined).leading_zeros() / 8,
            );
            if first < past {
                let (actual, supply) =
                    world.peek(address.wrapping_add(first.into()), past - first, Shape::Integer);
                self.compare_word(
                    expected,
                    actual.map(|it| it << (first * 8)),
                    if let Supply::Store(it) = supply { it } else { 0 },
                )?;
            }
        }
        self.check_other_stores(effect)?;
        effect
            .order
            .check(&self.second.world.shared)
            .map_err(|(it, loss)| MismatchKind::Ordering(it, loss))
    }

    /// What only the second version has stored must be what was there.
    fn check_other_stores(&mut self, effect: &Effect) -> Result<(), MismatchKind> {
        let cells = Vec::from_iter(
            sorted(self.second.world.heap.iter()).map(|(address, &cell)| (address, cell)),
        );
        for (address, cell) in cells {
            let extra = cell.written & !effect.written(address);
            if extra != 0 {
                let old = self.second.world.unwritten(address, 8, Shape::Integer).0;
                let expected = Observation {
                    place: Observable::Heap(address),
                    word: Word::garbage(0).blend(old, extra),
                    source: 0,
                };
                self.compare_word(
                    expected,
                    cell.word,
                    cell.stores[extra.trailing_zeros() as usize / 8],
                )?;
            }
        }
        Ok(())
    }

    fn compare_word(
        &mut self,
        expected: Observation,
        actual: Word,
        source: RecordId,
    ) -> Result<(), MismatchKind> {
        let (first, mut compared) = (self.first, !expected.word.undefined);
        let bits = first.program.processor.convention.pointer_bits;
        for (shift, address) in first.stack_pointers(expected.word) {
            // With 32 bits, many a number lies in the stack. A copy may have lost its base.
            let is_pointer = first.world.trace.base_of(expected.source).is_stack()
                || first.world.is_at_object(address)
                || address.abs_diff(first.world.space.stack_top) < NULL_PAGES;
            if is_pointer && self.is_same_place(address, actual.extract(shift, bits).bits) {
                compared &= !(mask(bits) << shift);
            }
        }
        let poison = if self.demands.refuses_poison { actual.poison } else { 0 };
        match (expected.word.bits ^ actual.bits | poison) & compared {
            0 => Ok(()),
            _ => Err(MismatchKind::Value { expected, actual, source }),
        }
    }

    /// Whether two addresses in the stacks of the two versions can be of the same byte.
    fn is_same_place(&mut self, first: u64, second: u64) -> bool {
        let (shift, world) = (second.wrapping_sub(first), &self.second.world);
        let Some(index) = self.first.object_at(first, self.objects) else {
            return world.space.stack.contains(&second);
        };
        let range = &self.first.world.objects[index].range;
        let (start, end) = (range.start.wrapping_add(shift), range.end.wrapping_add(shift));
        let frame = &self.second.program.bodies[0].frame;
        // An object that is made at run time may lie elsewhere each time.
        if index >= self.first.program.bodies[0].frame.objects.len()
            || world.objects.len() < frame.objects.len()
        {
            self.shifts.insert(index, shift);
            return world.space.stack.contains(&second);
        }
        // A pointer just past one object also points into the next.
        let is_edge = self.first.world.objects.iter().any(|it| it.range.end == first);
        let has_room =
            world.objects.iter().any(|it| it.range.start <= start && end <= it.range.end)
                || start == end;
        is_edge && world.space.stack.contains(&second) && !has_room
            || has_room && *self.shifts.entry(index).or_insert(shift) == shift
    }
}

/// Where the second version has a stack object of the first, if a pointer has shown that.
fn moved(
    shifts: &FxHashMap<usize, u64>,
    (index, range): &(usize, Range<u64>),
) -> Option<Range<u64>> {
    let shift = *shifts.get(index)?;
    Some(range.start.wrapping_add(shift)..range.end.wrapping_add(shift))
}
