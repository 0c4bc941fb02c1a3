//! What has last happened to each physical register, on the way through one block.

use crate::analysis::{Reg, View};
use crate::model::{BlockId, InstId, Register, RegisterFlag};
use crate::target::machine::PhysReg;
use crate::verify::Location;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    Live,
    /// This operand killed the register or a super-register.
    Killed(Location),
    /// This def is `dead`.
    Dead(Location),
    /// This def is `dead`, and overwrites a live value.
    Overwritten(Location),
    /// This instruction's register mask clobbers the register.
    Clobbered(InstId),
}

pub(super) struct State<'a> {
    view: &'a View<'a>,
    /// The registers that the block has mentioned.
    events: Vec<(PhysReg, Event)>,
    /// For each register, its place in `events`. Those of earlier blocks are stale.
    places: Vec<u32>,
    /// The instructions with masks, for the sake of the registers that have no event.
    calls: Vec<InstId>,
}

impl<'a> State<'a> {
    pub(super) fn new(view: &'a View<'a>) -> Self {
        Self { view, events: Vec::new(), places: Vec::new(), calls: Vec::new() }
    }

    pub(super) fn at_end_of(view: &'a View<'a>, block: BlockId) -> Self {
        let mut state = Self::new(view);
        state.enter(block);
        view.points().bundles(block).for_each(|first| state.step(first));
        state
    }

    pub(super) fn enter(&mut self, block: BlockId) {
        self.events.clear();
        self.calls.clear();
        for (_, register) in live_ins(self.view, block) {
            self.set(register, Event::Live);
        }
    }

    /// A bundle kills, clobbers, writes its dead defs and writes its other defs, in that order.
    pub(super) fn step(&mut self, first: InstId) {
        let accesses = self.view.bundle_accesses(first).iter();
        let physical = accesses.filter_map(|it| Some((it.register.physical()?, it)));
        for (register, access) in physical.clone() {
            if access.flags.contains(RegisterFlag::Killed) && access.effect.reads() {
                self.set(register, Event::Killed(access.into()));
            }
        }
        for (id, mask) in self.view.bundle_masks(first) {
            let lost = self.events.iter_mut().filter(|(register, _)| !mask.keeps(*register));
            lost.for_each(|(_, event)| *event = Event::Clobbered(*id));
            self.calls.push(*id);
        }
        let writes = physical.filter(|(_, access)| access.effect.writes());
        for (register, dead) in writes.clone().filter(|it| it.1.flags.contains(RegisterFlag::Dead))
        {
            let event = if self.is_live(register) { Event::Overwritten } else { Event::Dead };
            self.set(register, event(dead.into()));
        }
        for (register, _) in writes.filter(|it| !it.1.flags.contains(RegisterFlag::Dead)) {
            self.set(register, Event::Live);
        }
    }

    /// The event applies to every sub-register too.
    pub(super) fn set(&mut self, register: PhysReg, event: Event) {
        self.set_one(register, event);
        self.view.machine().sub_registers(register).for_each(|(_, part)| self.set_one(part, event));
    }

    #[inline]
    fn set_one(&mut self, register: PhysReg, event: Event) {
        if let Some(place) = self.place(register) {
            self.events[place].1 = event;
            return;
        }
        if self.places.len() <= register.index() {
            self.places.resize(register.index() + 1, 0);
        }
        self.places[register.index()] = self.events.len() as u32;
        self.events.push((register, event));
    }

    fn place(&self, register: PhysReg) -> Option<usize> {
        let place = *self.places.get(register.index())? as usize;
        (self.events.get(place)?.0 == register).then_some(place)
    }

    fn event(&self, register: PhysReg) -> Option<Event> {
        self.place(register).map(|place| self.events[place].1)
    }

    pub(super) fn is_live(&self, register: PhysReg) -> bool {
        matches!(self.event(register), Some(Event::Live))
    }

    pub(super) fn has_live_part(&self, register: PhysReg) -> bool {
        self.is_live(register) || self.parts(register).any(|part| self.is_live(part))
    }

    /// Whether the block has yet to mention the register, or one of its sub-registers.
    pub(super) fn is_partly_untouched(&self, register: PhysReg) -> bool {
        self.parts(register).any(|part| self.place(part).is_none())
    }

    /// What ended the value of a register with no live part, if something in the block did.
    pub(super) fn end_of(&self, register: PhysReg) -> Option<Event> {
        let events = self.parts(register).filter_map(|part| self.event(part));
        // Whatever else happened, taking a kill flag off cannot bring an overwritten value back.
        let clobbers = |&&id: &&InstId| self.view.masks(id).any(|mask| !mask.keeps(register));
        let call = || self.calls.iter().rev().find(clobbers).map(|&id| Event::Clobbered(id));
        events.min_by_key(|event| matches!(event, Event::Killed(_))).or_else(call)
    }

    fn parts(&self, register: PhysReg) -> impl Iterator<Item = PhysReg> + use<'a> {
        let parts = self.view.machine().sub_registers(register).map(|(_, part)| part);
        [register].into_iter().chain(parts)
    }
}

/// The registers of a block's `liveins:` line, each with its index.
pub(super) fn live_ins<'v>(
    view: &'v View<'_>,
    block: BlockId,
) -> impl Iterator<Item = (usize, PhysReg)> + 'v {
    view.function()[block].live_ins.iter().enumerate().filter_map(|(index, live_in)| {
        match view.register(Register::Physical(live_in.register))? {
            Reg::Physical(register) => Some((index, register)),
            Reg::Virtual(_) => None,
        }
    })
}
