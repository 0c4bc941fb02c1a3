//! Running the first version, and recording what the world outside can see of it.

use std::ops::Range;

use super::case::{Case, Key};
use super::ordering::Order;
use super::trace::{Base, RecordId};
use super::version::Version;
use super::world::{Cell, Refill, bytes_within};
use crate::execute::frame::FrameState;
use crate::execute::op::{Fault, Shape, Slice};
use crate::execute::program::NamedRegister;
use crate::execute::thread::Event;
use crate::execute::word::{Word, mask};
use crate::model::{InstId, Register};

/// The first version runs for at most so many instructions. The effects up to there still count.
const MAX_STEPS: u64 = 6000;

/// A call, a return or a trap, with all that it can see.
pub(super) struct Effect {
    pub kind: EffectKind,
    pub instruction: Option<InstId>,
    /// A pointer to a stack object comes ahead of the contents of that object.
    pub observations: Vec<Observation>,
    /// The bits that it has written of each word outside the stack, by address.
    written: Vec<(u64, u64)>,
    pub order: Order,
    /// How many stack objects there are by then.
    pub objects: usize,
    pub stack_pointer: u64,
    /// The stack objects that a call fills, by index, with their places.
    pub escaped: Vec<(usize, Range<u64>)>,
    /// How many edges and records the run has by then.
    pub progress: (usize, usize),
}

impl Effect {
    pub(super) fn written(&self, address: u64) -> u64 {
        self.written.binary_search_by_key(&address, |it| it.0).map_or(0, |at| self.written[at].1)
    }
}

pub(super) enum EffectKind {
    Call(CallEffect),
    Return,
    Trap,
}

pub(super) struct CallEffect {
    pub target: u64,
    pub results: Vec<Slice>,
    /// The argument that the callee is declared to return, and the register that it returns it in.
    pub returned: Option<(Slice, Slice)>,
    pub popped: u64,
    pub throws: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Observation {
    pub place: Observable,
    /// Its undefined bits may be anything, and so may those that the place does not have.
    pub word: Word,
    pub source: RecordId,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Observable {
    Register(Register, Slice),
    /// The aligned word at this address outside the stack.
    Heap(u64),
    /// The word so many bytes into the arguments on the stack.
    Outgoing(u64),
    /// The aligned word at this address, as far as it is of the stack object with this index.
    Object(usize, u64),
}

/// All that a run of the first version has shown.
pub(super) struct Behaviour {
    pub effects: Vec<Effect>,
    /// Why it has ended ahead of a return or a trap.
    pub fault: Option<Fault>,
}

impl Version<'_> {
    pub(super) fn observe(&mut self, case: Case) -> Behaviour {
        let (mut effects, arguments) = (Vec::new(), self.arguments.clone());
        let mut event = self.start(case, &arguments, MAX_STEPS, true).and_then(|()| self.resume());
        let fault = loop {
            let (kind, registers, outgoing) = match event {
                _ if self.world.has_overflowed => break Some(Fault::MemoryLimit),
                Ok(Event::Call { site, target }) => (
                    EffectKind::Call(self.call_effect(site, target)),
                    self.program.calls[site].arguments.clone(),
                    self.outgoing(site),
                ),
                Ok(Event::Return { site }) => (
                    EffectKind::Return,
                    site.map(|it| self.program.returns[it].results.clone()).unwrap_or_default(),
                    0..0,
                ),
                Err(Fault::Trap) => (EffectKind::Trap, Vec::new(), 0..0),
                Err(fault) => break Some(fault),
                Ok(Event::Retired) => unreachable!("only a trace retires instructions"),
            };
            let effect = self.effect(kind, &registers, &outgoing);
            let goes_on = match (&effect.kind, event) {
                (EffectKind::Call(call), Ok(Event::Call { site, .. })) => self.return_from(
                    site,
                    call,
                    &outgoing,
                    effect.escaped.iter().map(|(_, it)| (it.clone(), it.start)),
                ),
                _ => false,
            };
            effects.push(effect);
            if !goes_on {
                break None;
            }
            event = self.resume();
        };
        Behaviour { effects, fault }
    }

    fn call_effect(&mut self, site: usize, target: u64) -> CallEffect {
        let (site, processor, world) =
            (&self.program.calls[site], self.program.processor, &mut self.world);
        let key = Key::Throws { calls: world.calls + 1 };
        let throws =
            site.landing.is_some() && world.case.read(key, 1, Shape::Integer, &world.space) != 0;
        let results = match throws {
            true => processor
                .each_named(&processor.convention.exception_registers)
                .flat_map(|it| it.slices())
                .collect(),
            false => {
                site.results.iter().flat_map(|it| &it.fields).flat_map(|it| it.slices()).collect()
            }
        };
        CallEffect {
            target,
            results,
            returned: site.returned.filter(|_| !throws),
            popped: site.popped,
            throws,
        }
    }

    /// Does what the input says that the callee does. `filled` has the stack objects that it can reach,
    /// each with its address in the first version. False if an exception is not caught.
    pub(super) fn return_from(
        &mut self,
        site: usize,
        call: &CallEffect,
        outgoing: &Range<u64>,
        filled: impl Iterator<Item = (Range<u64>, u64)>,
    ) -> bool {
        let (op, returned) = (
            self.thread.cpu.at as u32,
            call.returned.map(|(from, to)| (self.thread.cpu.read(from), to)),
        );
        let world = &mut self.world;
        world.calls += 1;
        world.heap.clear();
        world.shared.clear();
        world.wipe(&(world.space.stack.start..outgoing.end.min(world.space.stack_top)));
        for (range, origin) in filled {
            world.wipe(&range);
            world.refills.push(Refill { range, origin, calls: world.calls });
        }
        if !call.throws {
            self.thread.finish_call(&self.program, site, call.popped);
        } else if !self.thread.unwind(&self.program, site) {
            return false;
        }
        call.results.iter().for_each(|&slice| self.supply(slice, op));
        returned.into_iter().for_each(|(value, to)| self.thread.cpu.write(to, value));
        true
    }

    fn effect(
        &mut self,
        kind: EffectKind,
        registers: &[NamedRegister],
        outgoing: &Range<u64>,
    ) -> Effect {
        let (world, cpu) = (&self.world, &self.thread.cpu);
        let named = registers.iter().flat_map(|it| {
            it.fields.iter().flat_map(|it| it.slices()).map(|slice| (it.register, slice))
        });
        let mut observations = Vec::from_iter(named.map(|(register, slice)| Observation {
            place: Observable::Register(register, slice),
            word: only(cpu.read(slice), mask(slice.bits.into())),
            source: world.trace.source_of(slice.slot),
        }));
        if !matches!(kind, EffectKind::Trap) {
            observations.extend(sorted(world.heap.iter()).flat_map(|(address, cell)| {
                self.of_cell(Observable::Heap(address), cell, u64::MAX)
            }));
        }
        let passed = sorted(
            world.stack.iter().filter(|(address, _)| bytes_within(**address, outgoing) != 0),
        );
        observations.extend(passed.flat_map(|(address, cell)| {
            self.of_cell(
                Observable::Outgoing(address.wrapping_sub(outgoing.start)),
                cell,
                bytes_within(address, outgoing),
            )
        }));
        let escaped = if matches!(kind, EffectKind::Call(_)) {
            self.follow_pointers(&mut observations)
        } else {
            Vec::new()
        };
        let progress = (self.world.edges.len(), self.world.trace.records.len());
        let written =
            sorted(self.world.heap.iter()).map(|(address, cell)| (address, cell.written)).collect();
        Effect {
            kind,
            instruction: self.instruction(),
            observations,
            written,
            order: self.order(),
            objects: self.world.objects.len(),
            stack_pointer: self.stack_pointer(),
            escaped,
            progress,
        }
    }

    /// Adds the contents of each stack object that a callee can reach, and gives those objects.
    fn follow_pointers(&mut self, observations: &mut Vec<Observation>) -> Vec<(usize, Range<u64>)> {
        let (mut reached, mut next) = (Vec::<(usize, Range<u64>)>::new(), 0);
        let mut work = Vec::from_iter(
            (0..self.world.objects.len()).filter(|&it| self.world.objects[it].has_escaped),
        );
        loop {
            for observation in &mut observations[next..] {
                if self.is_stray(observation) {
                    observation.word = Word::garbage(0);
                }
                let (pointers, known) = (self.stack_pointers(observation.word), work.len());
                work.extend(
                    pointers.filter_map(|(_, it)| self.object_at(it, self.world.objects.len())),
                );
                self.world.has_forged_pointer |=
                    work.len() > known && !self.world.trace.base_of(observation.source).is_stack();
            }
            next = observations.len();
            let Some(index) = work.pop() else { return reached };
            let object = &mut self.world.objects[index];
            if object.is_dead || reached.iter().any(|&(it, _)| it == index) {
                continue;
            }
            object.has_escaped = true;
            let range = object.range.clone();
            let cells = sorted(
                self.world.stack.iter().filter(|(address, _)| bytes_within(**address, &range) != 0),
            );
            observations.extend(cells.flat_map(|(address, cell)| {
                self.of_cell(
                    Observable::Object(index, address),
                    cell,
                    bytes_within(address, &range),
                )
            }));
            reached.push((index, range));
        }
    }

    /// One observation for each part of `cell` that could hold a pointer, so that each has its own source.
    fn of_cell(
        &self,
        place: Observable,
        cell: &Cell,
        within: u64,
    ) -> impl Iterator<Item = Observation> {
        let width = self.world.image.ir.pointer_bits;
        let lanes = (0..64)
            .step_by(width as usize)
            .map(move |shift| cell.written & within & mask(width) << shift);
        lanes.filter(|&bits| bits != 0).map(move |bits| Observation {
            place,
            word: only(cell.word, bits),
            source: cell.stores[bits.trailing_zeros() as usize / 8],
        })
    }

    /// Whether it is a pointer that has left its stack object. Where that points is up to the layout.
    fn is_stray(&self, observation: &Observation) -> bool {
        let (frame, bits) = (&self.program.bodies[0].frame, self.world.image.ir.pointer_bits);
        let defined = !observation.word.undefined;
        let shift = defined.trailing_zeros() % 64;
        let (address, is_pointer) =
            (observation.word.extract(shift, bits).bits, defined >> shift == mask(bits));
        let pointee = || self.object_at(address, self.world.objects.len());
        match self.world.trace.base_of(observation.source) {
            _ if frame.state != FrameState::Abstract || !is_pointer => false,
            // One base register serves all objects of the local block.
            Base::Object(it) if frame.objects[it as usize].local_offset.is_some() => {
                pointee().is_none()
            }
            Base::Object(it) => pointee() != Some(it as usize),
            Base::StackPointer => match pointee() {
                Some(it) => it < frame.objects.len(),
                None => !self.world.space.stack.contains(&address),
            },
            _ => false,
        }
    }

    /// The addresses in the stack that `word` holds, each with its shift.
    pub(super) fn stack_pointers(&self, word: Word) -> impl Iterator<Item = (u32, u64)> {
        let bits = self.program.processor.convention.pointer_bits;
        let lanes =
            (0..64).step_by(bits as usize).map(move |shift| (shift, word.extract(shift, bits)));
        lanes
            .filter(|(_, it)| it.undefined == 0 && self.world.space.stack.contains(&it.bits))
            .map(|(shift, it)| (shift, it.bits))
    }

    /// Among so many of the first stack objects, the index of the one that `address` points into, or just past.
    pub(super) fn object_at(&self, address: u64, count: usize) -> Option<usize> {
        let mut objects = self.world.objects[..count]
            .iter()
            .map(|it| if it.is_spill_slot { &(0..0) } else { &it.range });
        objects
            .clone()
            .rposition(|it| it.contains(&address))
            .or_else(|| objects.position(|it| it.end == address))
    }
}

/// `word`, undefined but for `bits`.
fn only(word: Word, bits: u64) -> Word {
    Word::garbage(0).blend(word, bits)
}

pub(super) fn sorted<'c>(
    cells: impl Iterator<Item = (&'c u64, &'c Cell)>,
) -> impl Iterator<Item = (u64, &'c Cell)> {
    let mut cells = Vec::from_iter(cells.map(|(&address, cell)| (address, cell)));
    cells.sort_unstable_by_key(|&(address, _)| address);
    cells.into_iter()
}
