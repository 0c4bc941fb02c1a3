//! Signs that two values which do not match may be equal after all.
//!
//! A mismatch is a fault only if both versions are made of the same opcodes and immediates where they
//! part. An opcode together with its immediates is called a *shape* here.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Counterexample;
use super::trace::{Executed, InputMismatch, Pair};
use crate::model::{LiveIn, Name, Operand};
use crate::target::semantics::Operator;
use crate::target::tables::OpcodeFlag;
use crate::verify::validate::paths::lower::only_copies;
use crate::verify::validate::paths::passes::Pass;
use crate::verify::validate::paths::program::{
    Action, Input, Operation, Order, Program, Source, Step,
};
use crate::verify::validate::paths::state::{Byte, Origin};
use crate::verify::validate::random::{mix, shape_of};

/// No target tracks the liveness of narrower lanes of a vector or a tuple.
const LANE_BYTES: usize = 4;

#[derive(Clone, Copy)]
pub(in crate::verify::validate::paths) enum Doubt {
    /// The second version ran this opcode in a shape that the first has nowhere.
    New(Name),
    /// This commutable opcode has the same registers in another order.
    Commuted(Name),
    /// The second version has more of this opcode's shape, and fewer of the one that it stands for.
    Replaced(Name),
    /// The versions part in a way that is right for some opcodes, as when a sum is regrouped or a dead
    /// store is deleted.
    Algebra,
    /// The bytes lie in lanes that the allocator may take for dead.
    DeadLanes,
}

impl Doubt {
    /// Whether it is a reason to doubt a mismatch after `pass`.
    pub(in crate::verify::validate::paths) fn counts_after(self, pass: Pass<'_>) -> bool {
        match self {
            Self::New(_) | Self::Commuted(_) | Self::Replaced(_) => true,
            Self::Algebra => !matches!(pass, Pass::Moves(_)),
            // The allocator goes by live intervals. Those remember a lane as undefined even once
            // the coalescer has put it in a register that happens to hold something.
            Self::DeadLanes => {
                matches!(pass, Pass::Moves("greedy" | "regallocbasic" | "virtregrewriter"))
            }
        }
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::New(name) => write!(f, "this `{name}` is new, and what it computes is not known"),
            Self::Commuted(name) => write!(f, "it is not known how `{name}` commutes"),
            Self::Replaced(name) => write!(f, "`{name}` may compute the same as what it replaces"),
            Self::Algebra => f.write_str("the new code may compute the same in another way"),
            Self::DeadLanes => f.write_str("the allocator may know those lanes to be undefined"),
        }
    }
}

impl<'a> Counterexample<'a> {
    pub(super) fn doubt_new_shapes(&mut self) {
        let known: FxHashSet<_> = self.old.program.operations().map(Operation::shape).collect();
        let is_new = |it: &Executed<'_>| it.opaque().is_some_and(|it| !known.contains(&it.shape()));
        let new = self.new.all().find(is_new);
        self.doubts.extend(new.map(|it| Doubt::New(it.instruction().opcode)));
    }

    /// `new` ran in the place of `old`.
    pub(super) fn doubt_replacement(&mut self, Pair { old, new }: Pair<'a>) {
        let counts = |shape| {
            [self.old.program, self.new.program].map(|program| {
                program.steps.iter().filter(|step| program.shape_of(step) == shape).count()
            })
        };
        if old.opaque().or(new.opaque()).is_some() && old.shape() != new.shape() {
            let ([old_before, old_after], [new_before, new_after]) =
                (counts(old.shape()), counts(new.shape()));
            if old_after < old_before && new_after > new_before {
                self.doubts.push(Doubt::Replaced(new.instruction().opcode));
            }
        }
    }

    /// The `readers` get values that differ. Each comes from its `source`, or was there on entry.
    pub(super) fn doubt_sources(
        &mut self,
        readers: Pair<'a>,
        mismatch: InputMismatch,
        sources: [Option<Executed<'a>>; 2],
    ) {
        let byte = readers.new.record().inputs[mismatch.new][mismatch.byte];
        if byte.value.is_none() {
            return;
        }
        // A value may also have been folded into its reader, or into a move such as `ADDI %0, 0`.
        let moves = self.new.follow(byte).0.into_iter().filter(|&it| self.is_arithmetic(it));
        let candidates = Vec::from_iter(moves.chain(sources[1]).chain([readers.new]));
        if let Some(old) = sources[0] {
            candidates.into_iter().for_each(|new| self.doubt_replacement(Pair { old, new }));
        }
        if let [Some(old), Some(new)] = sources {
            self.doubt_commutation(Pair { old, new });
        }
        let [old, new] = sources.map(|it| it.map(Executed::shape));
        let is_regrouped = old == Some(readers.old.shape());
        if (old != new || is_regrouped) && !sources.into_iter().flatten().all(is_exact) {
            self.doubts.push(Doubt::Algebra);
        }
    }

    /// One version has the event `lone`, and the other does not.
    pub(super) fn doubt_lone_event(&mut self, lone: Executed<'a>) {
        if lone.operation().is_some_and(|it| it.order == Order::Free) {
            self.doubts.push(Doubt::Algebra);
        }
        // The paths may have parted at a branch whose condition comes from a replaced instruction.
        let mut growth = FxHashMap::<u64, isize>::default();
        for (trace, count) in [(self.old, -1), (self.new, 1)] {
            trace
                .program
                .operations()
                .for_each(|it| *growth.entry(it.shape()).or_default() += count);
        }
        let growth = |it: &Executed<'_>| {
            it.opaque().filter(|it| it.order == Order::Free).map_or(0, |it| growth[&it.shape()])
        };
        if self.old.all().any(|it| growth(&it) < 0) {
            let new = self.new.all().find(|it| growth(it) > 0);
            self.doubts.extend(new.map(|it| Doubt::Replaced(it.instruction().opcode)));
        }
    }

    fn doubt_commutation(&mut self, Pair { old, new }: Pair<'a>) {
        let (mut one, mut other) = (registers(old), registers(new));
        // A form with a folded load is seldom marked as commutable itself.
        let is_akin = self.commutes_in_unknown_ways(new) || Pair { old, new }.are_alike();
        if self.commutes_in_unknown_ways(old) && is_akin && one != other {
            one.sort();
            other.sort();
            self.doubts.extend((one == other).then_some(Doubt::Commuted(new.instruction().opcode)));
        }
    }

    /// A target that knows how a select commutes puts a number of its own in place of the condition.
    fn commutes_in_unknown_ways(&self, executed: Executed<'_>) -> bool {
        let is_own = |it: &Input| it.operand.is_none() && matches!(it.source, Source::Number(_));
        let is_commutable = self.is(executed, OpcodeFlag::Commutable);
        executed
            .operation()
            .is_some_and(|it| it.is_reversible || is_commutable && !it.inputs.iter().any(is_own))
    }

    /// Whether a step that copies belongs to anything but a COPY, a spill or a reload.
    fn is_arithmetic(&self, executed: Executed<'_>) -> bool {
        !only_copies(&executed.instruction().opcode)
            && !self.is(executed, OpcodeFlag::MayLoad)
            && !self.is(executed, OpcodeFlag::MayStore)
    }

    fn is(&self, executed: Executed<'_>, flag: OpcodeFlag) -> bool {
        let description = self.storage.layouts.machine.opcode(&executed.instruction().opcode);
        description.is_some_and(|it| it.is(flag))
    }

    /// `reader` of the first version reads a register that was assembled lane by lane. The coalescer
    /// makes that of a `REG_SEQUENCE` or an `INSERT_SUBREG`, in which the lanes that differ may have
    /// been undefined.
    pub(super) fn doubt_assembled_lanes(&mut self, reader: Executed<'a>, mismatch: InputMismatch) {
        let (bytes, input) = (&reader.record().inputs[mismatch.old], reader.input(mismatch.old));
        let operand = input.operand.map(|at| &reader.instruction().operands[usize::from(at)]);
        let Some(named) = operand.and_then(Operand::as_register) else { return };
        let writer = |byte: &Byte| match byte.origin {
            Origin::Written(index, _) => Some(self.old.at(index)),
            Origin::Entry(_) | Origin::Literal => None,
        };
        let own = writer(&bytes[mismatch.byte]).map(Executed::id);
        let mut others = bytes.iter().filter_map(writer).filter(|it| Some(it.id()) != own);
        let writes_part = |other: Executed<'_>| {
            let mut defs = other.instruction().registers().filter(|it| it.is_def());
            defs.any(|it| it.register == named.register && it.sub_register.is_some())
        };
        if bytes.len() > LANE_BYTES
            && mismatch.byte.is_multiple_of(LANE_BYTES)
            && others.any(writes_part)
        {
            self.doubts.push(Doubt::DeadLanes);
        }
    }

    /// `reader` of the second version gets another value, in lanes that `liveins:` may leave out.
    pub(super) fn doubt_dead_lanes(&mut self, reader: Executed<'a>, mismatch: InputMismatch) {
        let (function, machine) = (self.new.program.function, self.storage.layouts.machine);
        let Source::Cells(start) = reader.input(mismatch.new).source else { return };
        let Some(owner) = self.storage.owner_of(start + mismatch.byte as u32) else { return };
        let block = function.block_of(reader.id());
        let source = self.new.source(reader.record().inputs[mismatch.new][mismatch.byte]);
        let is_left_out = |live_in: &LiveIn| {
            let Some((whole, live)) = machine.register(&live_in.register).zip(live_in.lanes) else {
                return false;
            };
            let mut shared = machine
                .units(whole)
                .filter(|&(unit, _)| machine.units(owner).any(|it| it.0 == unit));
            shared.any(|(_, lanes)| lanes.bits() & live == 0)
        };
        let comes_in = source.is_none_or(|it| function.block_of(it.id()) != block);
        if comes_in && block.is_some_and(|it| function[it].live_ins.iter().any(is_left_out)) {
            self.doubts.push(Doubt::DeadLanes);
        }
    }
}

impl<'a> Executed<'a> {
    /// Its operation, if that stands for an opcode whose meaning is not known.
    fn opaque(self) -> Option<&'a Operation<'a>> {
        self.operation().filter(|it| !it.is_understood)
    }

    fn shape(self) -> u64 {
        let program = self.trace.program;
        program.shape_of(&program.steps[self.record().step])
    }
}

impl Program<'_> {
    /// All spellings of an operation have one shape. Any other step has that of its instruction.
    fn shape_of(&self, step: &Step<'_>) -> u64 {
        match &step.action {
            Action::Apply(operation) if !operation.is_understood => operation.shape(),
            _ => shape_of(&self.function[step.instruction]),
        }
    }
}

impl Operation<'_> {
    /// The numbers of a call or a return are its callee and its registers, which are data flow.
    fn shape(&self) -> u64 {
        let immediate = |input: &Input| match input.source {
            Source::Number(number) if self.order != Order::Barrier => mix(number, 1),
            _ => 0,
        };
        self.inputs.iter().map(immediate).fold(self.name, mix)
    }
}

/// Whether the result of `executed` is real arithmetic on what the registers held on entry.
fn is_exact(executed: Executed<'_>) -> bool {
    let (mut open, mut seen) = (vec![executed], FxHashSet::default());
    while let Some(step) = open.pop() {
        // A product of two registers is part of what stands in for an "or".
        let is_register = |it: &Input| matches!(it.source, Source::Cells(_));
        let is_stand_in = matches!(step.action(), Action::Calculate(Operator::Multiply, inputs, _) if inputs.iter().all(is_register));
        if step.operation().is_some() || is_stand_in {
            return false;
        }
        let sources = step.record().inputs.iter().flatten().filter_map(|&it| step.trace.source(it));
        open.extend(sources.filter(|it| seen.insert(it.index)));
    }
    true
}

fn registers(executed: Executed<'_>) -> Vec<Vec<Option<u8>>> {
    let values = executed.values().zip(executed.action().inputs());
    values.filter(|(_, input)| matches!(input.source, Source::Cells(_))).map(|it| it.0).collect()
}
