//! Calls and returns: a stack of functions around the loop that runs operations.

use std::ops::Range;

use super::frame::FrameState;
use super::image::Symbol;
use super::isa::Field;
use super::memory::RETURN_ADDRESS;
use super::op::{Access, Fault};
use super::program::Program;
use super::step::{Cpu, Environment, Exit};
use super::word::{Word, mix};

/// How many words of registers the active calls may have put aside.
const MAX_SAVED_WORDS: usize = 1 << 23;
/// What an active call counts for besides.
const CALL_WORDS: usize = 16;

/// What the driver has to deal with before the thread can go on.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Event {
    /// A call of something that cannot be entered. [`Thread::finish_call`] or [`Thread::unwind`] is due.
    Call { site: usize, target: u64 },
    /// The outermost function has returned at this site, or by a tail call that was not entered.
    Return { site: Option<usize> },
    /// An instruction of a traced program has run.
    Retired,
}

/// A call that has not returned.
struct Activation {
    body: usize,
    /// The stack pointer ahead of the call.
    base: u64,
    return_address: u64,
    /// The caller's site and its next operation, unless this is the outermost.
    caller: Option<(usize, usize)>,
    /// How long [`Thread::saved`] was ahead of the call.
    saved: usize,
}

#[derive(Default)]
pub(crate) struct Thread {
    pub cpu: Cpu,
    /// The room between the objects of an abstract frame.
    pub gap: u64,
    activations: Vec<Activation>,
    /// Slots, with what they get back at a return.
    saved: Vec<(u32, Word)>,
    /// For each body, how many activations it has.
    depths: Vec<u32>,
    /// The outermost function has left by a tail call.
    has_left: bool,
}

impl Thread {
    /// Makes every register undefined, and points the stack pointer at `stack_top`.
    pub(crate) fn reset(&mut self, program: &Program<'_>, stack_top: u64) {
        self.cpu.slots.clone_from(&program.slots.words);
        (self.has_left, self.cpu.at) = (false, 0);
        self.activations.clear();
        self.saved.clear();
        self.depths.clear();
        let processor = program.processor;
        self.set(processor.stack_pointer, stack_top);
        processor.isa.presets().iter().for_each(|&(field, value)| self.set(field, value));
        for field in processor.each_named(processor.convention.thread_pointers) {
            self.set(field, program.image.address(Symbol::Thread).unwrap_or_default());
        }
    }

    /// The lowest word of a register.
    pub(crate) fn get(&self, field: Field) -> Word {
        field.slices().next().map_or(Word::default(), |it| self.cpu.read(it))
    }

    pub(crate) fn set(&mut self, field: Field, value: u64) {
        field.slices().take(1).for_each(|it| self.cpu.write(it, Word::new(value)));
    }

    /// Calls `body` as the outermost function.
    pub(crate) fn start(
        &mut self,
        program: &Program<'_>,
        body: usize,
        world: &mut impl Environment,
    ) -> Result<(), Fault> {
        self.call(program, body, None, world)
    }

    /// The index of the operation of the innermost function that is not a library routine.
    pub(crate) fn place(&self, program: &Program<'_>) -> usize {
        let routine =
            self.activations.last().filter(|it| program.bodies[it.body].function.is_none());
        routine.and_then(|it| it.caller).map_or(self.cpu.at, |(_, next)| next - 1)
    }

    /// Where the call `site`, which is being made, may have its arguments on the stack.
    pub(crate) fn outgoing(&self, program: &Program<'_>, site: usize) -> Range<u64> {
        let (site, frame) = (&program.calls[site], &program.bodies[self.current().body].frame);
        let pointer = self.get(program.processor.stack_pointer).bits;
        let reserved = || frame.info.max_call_frame_size.unwrap_or(0).into();
        pointer..pointer.saturating_add(site.stack_arguments.unwrap_or_else(reserved))
    }

    /// How many calls are active.
    pub(crate) fn depth(&self) -> usize {
        self.activations.len()
    }

    pub(crate) fn resume(
        &mut self,
        program: &mut Program<'_>,
        world: &mut impl Environment,
    ) -> Result<Event, Fault> {
        while !self.has_left {
            match self.cpu.run(program, world)? {
                Exit::Retired => return Ok(Event::Retired),
                Exit::Call { site, target } => {
                    if program.calls[site].is_tail {
                        self.take_frame_down(program);
                    }
                    let Some(body) = program.callee(target, site) else {
                        return Ok(Event::Call { site, target });
                    };
                    self.cpu.slots.extend_from_slice(&program.slots.words[self.cpu.slots.len()..]);
                    match program.calls[site].is_tail {
                        true => self.enter(program, body)?,
                        false => self.call(program, body, Some(site), world)?,
                    }
                }
                Exit::Return { site, target } => {
                    if target.is_some_and(|it| it != self.current().return_address) {
                        return Err(Fault::Unreachable);
                    }
                    self.take_frame_down(program);
                    if !self.leave(program, program.returns[site].popped) {
                        let is_own = program.body_of(self.cpu.at).function.is_some();
                        return Ok(Event::Return { site: is_own.then_some(site) });
                    }
                }
            }
        }
        Ok(Event::Return { site: None })
    }

    /// Returns from the call of an [`Event::Call`], whose callee pops so many bytes. Every register
    /// that the call does not keep is then undefined, and the driver fills in the results.
    pub(crate) fn finish_call(&mut self, program: &Program<'_>, site: usize, popped: u64) {
        if program.calls[site].is_tail {
            self.scramble(program.processor.result_words.iter().map(|&slot| (slot, u64::MAX)));
            self.has_left = !self.leave(program, popped);
        } else {
            self.pop_arguments(program, popped);
            self.clobber(program, site, &[]);
        }
    }

    /// Leaves the call of an [`Event::Call`] by an exception. False if no active call catches it.
    pub(crate) fn unwind(&mut self, program: &Program<'_>, mut site: usize) -> bool {
        while program.calls[site].landing.is_none() {
            // Only unwind tables know where a frame that is laid out keeps its caller's registers.
            let Activation { body, caller: Some((outer, _)), .. } = *self.current() else {
                return false;
            };
            if program.bodies[body].frame.state == FrameState::LaidOut {
                return false;
            }
            self.take_frame_down(program);
            self.leave(program, 0);
            site = outer;
        }
        let (pad, arguments) = program.calls[site].landing.expect("the loop has ended");
        self.clobber(program, site, &[]);
        self.move_stack_pointer(program, arguments);
        self.cpu.next = pad as usize;
        true
    }

    fn current(&self) -> &Activation {
        self.activations.last().expect("a thread has been started")
    }

    fn move_stack_pointer(&mut self, program: &Program<'_>, bytes: u64) {
        let field = program.processor.stack_pointer;
        self.set(field, self.get(field).bits.wrapping_add(bytes));
    }

    fn call(
        &mut self,
        program: &Program<'_>,
        body: usize,
        site: Option<usize>,
        world: &mut impl Environment,
    ) -> Result<(), Fault> {
        let processor = program.processor;
        let base = self.get(processor.stack_pointer).bits;
        let return_address = RETURN_ADDRESS + site.map_or(0, |it| 4 * (it as u64 + 1));
        match processor.link_register {
            Some(link) => self.set(link, return_address),
            None => {
                let bytes = processor.return_address_bytes();
                self.move_stack_pointer(program, bytes.wrapping_neg());
                let access = Access { bytes: bytes as u8, ..Access::default() };
                world.store(base.wrapping_sub(bytes), access, Word::new(return_address))?;
            }
        }
        let caller = site.map(|site| (site, self.cpu.next));
        self.activations.push(Activation {
            body,
            base,
            return_address,
            caller,
            saved: self.saved.len(),
        });
        self.enter(program, body)
    }

    /// Makes the innermost activation one of `index`.
    fn enter(&mut self, program: &Program<'_>, index: usize) -> Result<(), Fault> {
        let (body, slots) = (&program.bodies[index], &mut self.cpu.slots);
        let activation = self.activations.last_mut().expect("a call is being made");
        activation.body = index;
        self.depths.resize(program.bodies.len(), 0);
        self.depths[index] += 1;
        if self.depths[index] > 1 {
            self.saved.extend(body.locals.clone().map(|slot| (slot as u32, slots[slot])));
        }
        let clobbers =
            activation.caller.and_then(|(site, _)| program.calls[site].clobbers.as_ref());
        if let Some(clobbers) = clobbers.filter(|_| body.frame.state != FrameState::LaidOut) {
            let is_kept = |slot: &&u32| {
                clobbers[**slot as usize] == 0 && **slot != program.processor.stack_pointer.word
            };
            self.saved.extend(
                body.mentioned.iter().filter(is_kept).map(|&slot| (slot, slots[slot as usize])),
            );
        }
        if body.frame.state == FrameState::Abstract {
            let place = |object, address| slots[body.locals.start + object] = Word::new(address);
            let lowest = body.frame.lay_out(activation.base, self.gap, place);
            self.set(program.processor.stack_pointer, lowest);
        }
        self.cpu.next = body.ops.start;
        if self.saved.len() + self.activations.len() * CALL_WORDS > MAX_SAVED_WORDS {
            Err(Fault::MemoryLimit)
        } else {
            Ok(())
        }
    }

    /// Does what the epilogue would, ahead of a return or a tail call.
    fn take_frame_down(&mut self, program: &Program<'_>) {
        let (processor, &Activation { body, base, return_address, saved, .. }) =
            (program.processor, self.current());
        self.depths[body] -= 1;
        // Only a function that is active again has locals to give back, and it has read its own.
        self.saved
            .drain(saved..)
            .rev()
            .for_each(|(slot, word)| self.cpu.slots[slot as usize] = word);
        if program.bodies[body].frame.state == FrameState::Abstract {
            self.set(processor.stack_pointer, base - processor.return_address_bytes());
            processor.link_register.into_iter().for_each(|link| self.set(link, return_address));
        }
    }

    /// Goes back to the caller, if there is one.
    fn leave(&mut self, program: &Program<'_>, popped: u64) -> bool {
        self.move_stack_pointer(program, program.processor.return_address_bytes());
        let Some((site, next)) = self.current().caller else { return false };
        self.activations.pop();
        self.pop_arguments(program, popped);
        self.clobber(program, site, &program.processor.result_words);
        self.cpu.next = next;
        true
    }

    /// In an abstract frame, the instruction that closes the call's frame takes off all arguments.
    fn pop_arguments(&mut self, program: &Program<'_>, popped: u64) {
        if program.bodies[self.current().body].frame.state != FrameState::Abstract {
            self.move_stack_pointer(program, popped);
        }
    }

    /// `filled` has the words that the callee may have left a result in, besides the site's own.
    fn clobber(&mut self, program: &Program<'_>, site: usize, filled: &[u32]) {
        let (site, body) = (&program.calls[site], &program.bodies[self.current().body]);
        // A mask may list the link register, which the call itself overwrites.
        self.scramble(program.processor.link_register.iter().map(|it| (it.word, u64::MAX)));
        let Some(clobbers) = &site.clobbers else { return };
        let results = || site.results.iter().flat_map(|it| &it.fields).flat_map(|it| it.slices());
        let is_result = |slot: u32| {
            !filled.is_empty() && (filled.contains(&slot) || results().any(|it| it.slot == slot))
        };
        let lost = body.mentioned.iter().map(|&slot| (slot, clobbers[slot as usize]));
        self.scramble(lost.filter(|&(slot, bits)| bits != 0 && !is_result(slot)));
    }

    fn scramble(&mut self, lost: impl Iterator<Item = (u32, u64)>) {
        for (slot, bits) in lost {
            let word = &mut self.cpu.slots[slot as usize];
            *word = word.blend(Word::garbage(mix(slot.into(), word.bits)), bits);
        }
    }
}
