//! Signs that two values which do not match may be equal after all.

use std::fmt;

use super::Witness;
use super::trace::{Discord, Pair, Ran};
use crate::model::{LiveIn, Name};
use crate::target::tables::OpcodeFlag;
use crate::verify::validate::paths::passes::Pass;
use crate::verify::validate::paths::program::{Action, Input, Source};

#[derive(Clone, Copy)]
pub(in crate::verify::validate::paths) enum Suspicion {
    /// This opcode ran in the second version, is not understood, and does what the first never does.
    New(Name),
    /// This commutable opcode has the same registers in another order.
    Commuted(Name),
    /// This opcode, which the first version lacks, stands for one that is not understood.
    Replaced(Name),
    /// The bytes lie in lanes that their block's `liveins:` line leaves out.
    DeadLanes,
}

impl Suspicion {
    /// Whether it is a reason to doubt a mismatch after `pass`.
    pub(in crate::verify::validate::paths) fn counts_after(self, pass: Pass<'_>) -> bool {
        match self {
            Self::New(_) | Self::Commuted(_) => true,
            // The passes that can be judged do no algebra.
            Self::Replaced(_) => matches!(pass, Pass::Unnamed),
            // The allocator goes by live intervals. Those remember a lane as undefined even once
            // the coalescer has put it in a register that happens to hold something.
            Self::DeadLanes => {
                matches!(pass, Pass::Judged("greedy" | "regallocbasic" | "virtregrewriter"))
            }
        }
    }
}

impl fmt::Display for Suspicion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::New(name) => write!(f, "`{name}` is new, and what it computes is not known"),
            Self::Commuted(name) => write!(f, "it is not known how `{name}` commutes"),
            Self::Replaced(name) => write!(f, "`{name}` may compute the same as what it replaces"),
            Self::DeadLanes => f.write_str("the allocator may know those lanes to be undefined"),
        }
    }
}

impl<'a> Witness<'a> {
    pub(super) fn suspect_new_opcodes(&mut self) {
        let is_new = |ran: &Ran<'_>| {
            let is_unheard = |name| !self.old.program.vocabulary.contains(&name);
            ran.operation().is_some_and(|it| !it.is_understood && is_unheard(it.name))
        };
        let new = self.new.all().find(is_new);
        self.suspicions.extend(new.map(|it| Suspicion::New(it.instruction().opcode)));
    }

    /// `sources` made two values that differ.
    pub(super) fn suspect_sources(&mut self, Pair { old, new }: Pair<'a>) {
        let opcode = new.instruction().opcode;
        let (mut one, mut other) = (registers(old), registers(new));
        // A form with a folded load is seldom marked as commutable itself.
        let is_akin = self.commutes_in_unknown_ways(new) || Pair { old, new }.are_alike();
        if self.commutes_in_unknown_ways(old) && is_akin && one != other {
            one.sort();
            other.sort();
            self.suspicions.extend((one == other).then_some(Suspicion::Commuted(opcode)));
        }
        let is_opaque = |it: Ran<'_>| it.operation().is_some_and(|it| !it.is_understood);
        let forgets =
            matches!(new.action(), Action::Copy(Input { source: Source::Undefined, .. }, _));
        let before = self.old.program.function;
        if is_opaque(old) && !forgets && before.instructions().all(|id| before[id].opcode != opcode)
        {
            self.suspicions.push(Suspicion::Replaced(opcode));
        }
    }

    /// A target that knows how a select commutes puts a number of its own in place of the condition.
    fn commutes_in_unknown_ways(&self, ran: Ran<'_>) -> bool {
        let is_own = |it: &Input| it.operand.is_none() && matches!(it.source, Source::Number(_));
        let description = self.storage.layouts.machine.opcode(&ran.instruction().opcode);
        let is_commutable = description.is_some_and(|it| it.is(OpcodeFlag::Commutable));
        ran.operation()
            .is_some_and(|it| it.is_reversible || is_commutable && !it.inputs.iter().any(is_own))
    }

    /// `reader` of the second version gets another value.
    pub(super) fn suspect_dead_lanes(&mut self, reader: Ran<'a>, discord: Discord) {
        let (function, machine) = (self.new.program.function, self.storage.layouts.machine);
        let Source::Cells(start) = reader.input(discord.new).source else { return };
        let Some(owner) = self.storage.owner_of(start + discord.byte as u32) else { return };
        let block = function.block_of(reader.id());
        let source = self.new.source(reader.record().inputs[discord.new][discord.byte]);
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
            self.suspicions.push(Suspicion::DeadLanes);
        }
    }
}

fn registers(ran: Ran<'_>) -> Vec<Vec<Option<u8>>> {
    let values = ran.values().zip(ran.action().inputs());
    values.filter(|(_, input)| matches!(input.source, Source::Cells(_))).map(|it| it.0).collect()
}
