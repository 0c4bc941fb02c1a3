//! What is known of the registers at one point, and what one instruction does to that.

use rustc_hash::FxHashSet;

use super::assignments::{Assignment, Assignments, DebugOperand, Numbered};
use crate::analysis::{Analyses, Effect, Moment, Point, Reg, View};
use crate::model::{Clause, InstId, Instruction, Operand, RegisterFlag, RegisterOperand};
use crate::target::machine::{Lanes, SubRegIndex};
use crate::target::tables::OpcodeFlag;

/// In a long block, the facts about dead registers are dropped once there are this many more facts.
const SLACK: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    /// Only a virtual register comes with a sub-register index.
    Register(Reg, Option<SubRegIndex>),
    /// The result of an instruction that is still to come. Scheduling can leave it below its `DBG_INSTR_REF`.
    Awaited(Numbered),
}

/// What a place is known to hold.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Label {
    /// The value of this variable.
    Is(usize),
    /// A value that this variable has, or has had.
    Was(usize),
    /// Presumably the value of this variable, which an eliminated PHI has merged.
    Merged(usize),
    /// The value that a `DBG_INSTR_REF` would mean by these numbers.
    Numbered(Numbered),
    /// The value that this instruction copied. Both its registers get the label, and so stay linked.
    Copied(InstId),
}

#[derive(Clone, Default)]
pub(super) struct Facts {
    known: Vec<(Place, Label)>,
    /// How many there were when the dead were last dropped.
    alive: usize,
}

impl Facts {
    pub(super) fn step(&mut self, analyses: &Analyses<'_>, assignments: &Assignments, id: InstId) {
        let view = analyses.view();
        let instruction = &view.function()[id];
        if let Some(assignment) = assignments.by_instruction.get(&id) {
            self.assign(view, assignments, assignment);
        } else if let Some(number) = number_of(instruction).filter(|_| instruction.is_debug()) {
            self.number(
                (number, 0),
                instruction.operands.first().and_then(|it| place_of(view, it)),
            );
        } else if !instruction.is_debug() {
            if self.known.len() > self.alive + SLACK && !instruction.is_phi() {
                self.forget_dead(analyses, view.points().of(id, Moment::Before));
            }
            self.execute(view, id, instruction);
        }
    }

    /// Keeps only what `other` knows too, and says whether that lost anything.
    pub(super) fn intersect(&mut self, other: &Self) -> bool {
        let (other, count) = (FxHashSet::from_iter(&other.known), self.known.len());
        self.known.retain(|fact| other.contains(fact));
        self.known.len() < count
    }

    /// Without this, the facts would grow with the function. There are only so many physical registers.
    pub(super) fn forget_dead(&mut self, analyses: &Analyses<'_>, point: Point) {
        self.known.retain(|&(place, _)| match place {
            Place::Register(Reg::Virtual(it), _) => {
                analyses.liveness().of_virtual(it).at(point).is_some()
            }
            _ => true,
        });
        self.alive = self.known.len();
    }

    pub(super) fn places_of(&self, label: Label) -> impl Iterator<Item = Place> {
        self.known.iter().filter(move |it| it.1 == label).map(|it| it.0)
    }

    pub(super) fn labels_in(&self, view: &View<'_>, register: Reg) -> impl Iterator<Item = Label> {
        let inside = self.known.iter().filter(move |it| it.0.overlaps(view, register, Lanes::ALL));
        inside.map(|it| it.1)
    }

    fn add(&mut self, place: Place, label: Label) {
        if !self.known.contains(&(place, label)) {
            self.known.push((place, label));
        }
    }

    fn assign(&mut self, view: &View<'_>, all: &Assignments, assignment: &Assignment) {
        let variable = assignment.variable;
        self.known.retain(|it| {
            !matches!(it.1, Label::Is(other) | Label::Merged(other) if all.overlap(other, variable))
        });
        if let Some(place) = assignment.merged_in {
            self.add(place, Label::Merged(variable));
            self.add(place, Label::Was(variable));
        }
        let mut places = Vec::new();
        match assignment.value {
            None => {}
            Some(DebugOperand::Of(numbered)) => {
                places.extend(self.places_of(Label::Numbered(numbered)));
                if places.is_empty() {
                    self.add(Place::Awaited(numbered), Label::Is(variable));
                }
            }
            Some(DebugOperand::In(register)) => {
                let place = Place::of(view, &register);
                places.extend(place);
                for &(_, label) in self.known.iter().filter(|it| Some(it.0) == place) {
                    if let Label::Copied(_) = label {
                        places.extend(self.places_of(label));
                    }
                }
            }
        }
        for place in places {
            self.add(place, Label::Is(variable));
            self.add(place, Label::Was(variable));
        }
    }

    /// `place` now has the value with these numbers, and whatever had it has an older one.
    fn number(&mut self, numbered: Numbered, place: Option<Place>) {
        self.known.retain(|it| it.1 != Label::Numbered(numbered));
        let awaiting = self.known.extract_if(.., |it| it.0 == Place::Awaited(numbered));
        let awaiting = Vec::from_iter(awaiting.map(|it| it.1));
        let Some(place) = place else { return };
        self.add(place, Label::Numbered(numbered));
        for label in awaiting {
            if let Label::Is(variable) = label {
                self.add(place, label);
                self.add(place, Label::Was(variable));
            }
        }
    }

    fn execute(&mut self, view: &View<'_>, id: InstId, instruction: &Instruction) {
        let mut copied = Vec::new();
        if let Some((to, from)) = copy(view, id, instruction) {
            self.known.retain(|it| it.1 != Label::Copied(id));
            self.add(from, Label::Copied(id));
            let moved = |&(place, label): &(Place, _)| Some((place.moved(view, from, to)?, label));
            copied.extend(self.known.iter().filter_map(moved));
        }
        for access in view.accesses(id) {
            if access.effect.writes() || access.effect == Effect::Discard {
                self.known.retain(|it| !it.0.overlaps(view, access.register, access.lanes));
            }
        }
        for mask in view.masks(id) {
            let is_lost =
                |it| matches!(it, Place::Register(Reg::Physical(it), _) if !mask.keeps(it));
            self.known.retain(|it| !is_lost(it.0));
        }
        copied.into_iter().for_each(|(place, label)| self.add(place, label));
        if let Some(number) = number_of(instruction) {
            for access in view.accesses(id).iter().filter(|it| it.effect.writes()) {
                let place = place_of(view, &instruction.operands[access.operand]);
                self.number((number, access.operand as u32), place);
            }
        }
    }
}

/// The number that a `DBG_INSTR_REF` would know the instruction by.
pub(super) fn number_of(instruction: &Instruction) -> Option<u32> {
    if instruction.opcode == "DBG_PHI" {
        return instruction.operands.get(1)?.as_immediate()?.try_into().ok();
    }
    instruction.clauses.iter().find_map(|clause| match *clause {
        Clause::DebugInstrNumber(number) => Some(number),
        _ => None,
    })
}

/// Where the instruction copies to and from, if that is all that it does.
fn copy(view: &View<'_>, id: InstId, instruction: &Instruction) -> Option<(Place, Place)> {
    let is_move = matches!(&*instruction.opcode, "COPY" | "KILL")
        || view.opcode(id).is(OpcodeFlag::MoveRegister);
    // A further operand may be a predicate. A bundle's instructions may all read before any writes.
    if !is_move || instruction.explicit_operands().count() != 2 || view.function().is_bundled(id) {
        return None;
    }
    let mut registers = instruction.explicit_operands().filter_map(Operand::as_register);
    let (to, from) = (registers.next()?, registers.next()?);
    let is_plain = to.is_def() && !from.is_def() && !from.flags.contains(RegisterFlag::Undef);
    Place::of(view, to).zip(Place::of(view, from)).filter(|_| is_plain)
}

fn place_of(view: &View<'_>, operand: &Operand) -> Option<Place> {
    Place::of(view, operand.as_register()?)
}

impl Place {
    fn of(view: &View<'_>, operand: &RegisterOperand) -> Option<Self> {
        let whole = Self::Register(view.register(operand.register)?, None);
        match operand.sub_register {
            Some(name) => whole.part(view, view.machine().sub_register_index(name)?),
            None => Some(whole),
        }
    }

    fn part(self, view: &View<'_>, index: SubRegIndex) -> Option<Self> {
        let machine = view.machine();
        Some(match self {
            Self::Register(Reg::Physical(it), _) => {
                Self::Register(Reg::Physical(machine.sub_register(it, index)?), None)
            }
            Self::Register(it, Some(outer)) => {
                Self::Register(it, Some(machine.compose(outer, index)?))
            }
            Self::Register(it, None) => Self::Register(it, Some(index)),
            Self::Awaited(_) => return None,
        })
    }

    /// Where a copy of `from` to `to` puts what is here, if it copies all of it.
    fn moved(self, view: &View<'_>, from: Self, to: Self) -> Option<Self> {
        let index = match (self, from) {
            _ if self == from => return Some(to),
            (Self::Register(Reg::Physical(part), _), Self::Register(Reg::Physical(whole), _)) => {
                view.machine().sub_registers(whole).find(|it| it.1 == part)?.0
            }
            (Self::Register(own, index), Self::Register(whole, None)) if own == whole => index?,
            _ => return None,
        };
        to.part(view, index)
    }

    fn overlaps(self, view: &View<'_>, register: Reg, lanes: Lanes) -> bool {
        match (self, register) {
            (Self::Register(Reg::Physical(own), _), Reg::Physical(other)) => {
                view.machine().overlap(own, other)
            }
            (Self::Register(own, index), _) => {
                own == register && index.is_none_or(|it| view.machine().lanes(it).overlaps(lanes))
            }
            (Self::Awaited(_), _) => false,
        }
    }
}
