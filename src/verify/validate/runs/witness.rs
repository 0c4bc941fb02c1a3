//! From a mismatch to a witness: is the input one that the compiler had to get right, and how plain can it be?

use rustc_hash::FxHashSet;

use super::case::{Assignment, Case, Key};
use super::observe::{Behaviour, Effect, EffectKind, Observable};
use super::ordering::Loss;
use super::refine::{Demands, Mismatch, MismatchKind};
use super::trace::{Base, Supply};
use super::version::{Version, symbol_name};
use super::world::Touch;
use super::{Pairing, RunSearch};
use crate::execute::memory::SYMBOLS;
use crate::execute::op::{Fault, Inexact, Kind};
use crate::execute::thread::Event;
use crate::model::{IrItemKind, IrName};
use crate::verify::validate::Reason;

/// How many runs may go into making an input plainer.
const SHRINKING_RUNS: usize = 600;

/// A larger stack object may not fit in the stack, and probing it outruns the limit on steps.
const MAX_OBJECT_BYTES: u64 = 1 << 22;

/// An input on which the two versions part.
pub(super) struct Suspicion {
    pub case: Case,
    pub doubt: Option<Doubt>,
}

/// Why a mismatch may be no fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Doubt {
    #[error("what one of the instructions on the way computes is not known")]
    Opaque,
    #[error("fast-math flags, or the excess precision of x87, may allow that")]
    FastMath,
    #[error("the IR may promise something of a value that rules this input out")]
    Promise,
    #[error("the code looks at the bits of a stack address, which the layout of the frame decides")]
    Layout,
    #[error("pointers that the compiler may take to be apart overlap in that input")]
    Aliasing,
    #[error("the callee is the compiler's own, and what it does is not known")]
    Helper,
    #[error("GlobalISel and SelectionDAG may pass this function's values in different ways")]
    Convention,
    #[error("the pass may know that no other thread can tell")]
    Ordering,
    #[error("a dump does not say how the entries of a jump table are encoded")]
    JumpTable,
    #[error("that does harm only if a later pass relies on it")]
    Poison,
}

impl Doubt {
    pub(super) fn reason(self) -> Reason {
        match self {
            Self::Opaque | Self::Helper => Reason::Opcode,
            Self::FastMath | Self::Promise | Self::Aliasing => Reason::Pass,
            Self::Layout => Reason::Rewrite,
            Self::Convention => Reason::Reference,
            Self::Ordering => Reason::Ordering,
            Self::JumpTable => Reason::Dump,
            Self::Poison => Reason::Poison,
        }
    }
}

impl Pairing<'_, '_> {
    /// Runs both versions on `case`, with a trace.
    pub(super) fn replay(
        &mut self,
        case: &Case,
        refuses_poison: bool,
    ) -> (Behaviour, Option<Mismatch>) {
        let behaviour = self.first.observe(case.clone());
        let agreement =
            self.follow(&behaviour, Demands { saved: self.saved, refuses_poison, is_traced: true });
        (behaviour, agreement.mismatch)
    }
}

impl RunSearch<'_> {
    /// Looks into the mismatch of the last run. `None` if it does not show again.
    pub(super) fn examine(&self, pairing: &mut Pairing<'_, '_>) -> Option<Suspicion> {
        // A second run knows from its start which memory is invariant.
        let case = pairing.first.world.case.kept();
        let doubt = self.judge(pairing, &case, false).or_else(|| {
            (self.judge(pairing, &case, true) == Some(None)).then_some(Some(Doubt::Poison))
        })?;
        Some(Suspicion { case: pairing.first.world.case.kept(), doubt })
    }

    /// Whether the versions part on `case`, and then any doubt about that.
    pub(super) fn judge(
        &self,
        pairing: &mut Pairing<'_, '_>,
        case: &Case,
        refuses_poison: bool,
    ) -> Option<Option<Doubt>> {
        let (behaviour, Some(mismatch)) = pairing.replay(case, refuses_poison) else { return None };
        let (first, second) = (&*pairing.first, &*pairing.second);
        if self.breaks_alias_rules(first) {
            return Some(Some(Doubt::Aliasing));
        }
        let inexact = first.world.inexact.or(second.world.inexact).map(|it| match it {
            Inexact::Opaque => Doubt::Opaque,
            Inexact::FastMath => Doubt::FastMath,
            Inexact::Promise => Doubt::Promise,
        });
        let is_helper = matches!(mismatch.kind, MismatchKind::Effect(Ok(Event::Call { target, .. })) if self.is_helper(first, target));
        let is_huge =
            first.program.bodies[0].frame.objects.iter().any(|it| it.size > MAX_OBJECT_BYTES);
        let is_forged = first.world.has_forged_pointer || second.world.has_forged_pointer;
        let misses_table = matches!(mismatch.kind, MismatchKind::Effect(Err(Fault::Unreachable)))
            && second.function.source.is_dump
            && second.function.jump_tables().next().is_some();
        let is_selection = first.is_generic && !second.is_generic;
        let doubts = [
            (misses_table, Doubt::JumpTable),
            (is_helper, Doubt::Helper),
            (first.world.trace.sees_layout || is_forged || is_huge, Doubt::Layout),
            (
                match mismatch.kind {
                    // The parts of an aggregate have no order, and one fence may do for two.
                    MismatchKind::Ordering(it, Loss::Unstated) => {
                        is_selection || it.access().is_none()
                    }
                    kind => matches!(kind, MismatchKind::Ordering(_, Loss::Crossed)),
                },
                Doubt::Ordering,
            ),
            (is_selection && matches!(mismatch.kind, MismatchKind::Frame(_)), Doubt::Convention),
            (
                is_selection
                    && self.may_differ_in_convention(
                        [first, second],
                        &behaviour.effects[mismatch.effect],
                    ),
                Doubt::Convention,
            ),
        ];
        Some(inexact.or(doubts.into_iter().find_map(|(holds, doubt)| holds.then_some(doubt))))
    }

    /// The two selectors disagree on vectors of `i1`, on an `i128` or a vector that goes through
    /// memory, and on where the arguments on the stack start in some conventions.
    fn may_differ_in_convention(
        &self,
        [first, second]: [&Version<'_>; 2],
        effect: &Effect,
    ) -> bool {
        let callee = if let EffectKind::Call(call) = &effect.kind {
            first.program.image.name_at(call.target)
        } else {
            None
        };
        let [own, called] = [Some(first.function.name()), callee].map(|it| self.ir.signature(it?));
        let incoming = |version: &Version<'_>| {
            let frame = &version.program.bodies[0].frame;
            Vec::from_iter(
                frame.objects[..frame.fixed]
                    .iter()
                    .filter(|it| it.offset >= 0)
                    .map(|it| it.offset..it.offset.saturating_add_unsigned(it.size)),
            )
        };
        let (expected, actual) = (incoming(first), incoming(second));
        let passes_in_memory = !effect.escaped.is_empty()
            || effect.observations.iter().any(|it| matches!(it.place, Observable::Outgoing(_)));
        // A pass on IR that runs again for the reference renumbers the blocks that `blockaddress` names.
        let taken = |it: &Version<'_>| {
            FxHashSet::from_iter(
                it.function.blocks().filter_map(|id| it.function[id].header.ir_block_address_taken),
            )
        };
        taken(first) != taken(second)
            || own.iter().chain(&called).any(|it| it.has_masks)
            || !expected.is_empty() && own.is_some_and(|it| it.has_compound_parameter())
            || passes_in_memory && called.is_some_and(|it| it.has_compound_parameter())
            || actual.iter().any(|own| !expected.iter().any(|it| it.contains(&own.start)))
    }

    /// Whether `target` is a function that the first version does not name.
    fn is_helper(&self, first: &Version<'_>, target: u64) -> bool {
        let (function, Some(name)) = (first.function, first.program.image.name_at(target)) else {
            return false;
        };
        !function
            .instructions()
            .flat_map(|id| &function[id].operands)
            .any(|it| symbol_name(it) == Some(name))
    }

    /// Whether the last run has touched the same bytes in two ways that LLVM may take to be apart.
    fn breaks_alias_rules(&self, first: &Version<'_>) -> bool {
        let (world, function) = (&first.world, first.function);
        let definition = self.ir.item(IrItemKind::Definition, IrName::Named(function.name()));
        let may_alias = definition.is_some_and(|it| {
            !it.contains("noalias") && !it.contains("byval") && !it.contains("sret")
        });
        let memory = |it: &Touch| {
            first.instruction_of(it.record).map_or(&[][..], |id| &function[id].memory[..])
        };
        // A callee such as `malloc` may promise a pointer to nothing else.
        let is_plain = |base| matches!(base, Base::Input(id) if !matches!(world.trace.records[id as usize].supply, Supply::Register(Key::Register { calls: 1.., .. })));
        let have_one_base = |one: &Touch, other: &Touch| match [one.base, other.base] {
            // An address that is put together from parts, as by `ADRP`, has lost its symbol.
            [Base::None | Base::Symbol, Base::None | Base::Symbol]
                if SYMBOLS.contains(&one.address) =>
            {
                true
            }
            // So has a number that is used as a pointer, and it may be any argument.
            [Base::None, Base::None] => may_alias || definition.is_none(),
            [one, other] => one == other,
        };
        let is_illegal = |one: &Touch, other: &Touch| {
            let has_tags = |it: &Touch| {
                memory(it).iter().any(|it| it.tbaa.or(it.alias_scope).or(it.noalias).is_some())
            };
            let are_apart = memory(one)
                .iter()
                .any(|a| memory(other).iter().any(|b| self.alias.are_apart(a, b)));
            are_apart
                || definition.is_none()
                    && has_tags(one)
                    && has_tags(other)
                    && memory(one)[0].tbaa != memory(other)[0].tbaa
                || !(have_one_base(one, other)
                    || may_alias && is_plain(one.base) && is_plain(other.base))
        };
        let overlap = |one: &Touch, other: &Touch| {
            one.calls == other.calls
                && one.address < other.range().end
                && other.address < one.range().end
        };
        let mut stores = world.touches.iter().filter(|it| it.stores);
        let is_overlapping_copy = |id: usize| {
            let (record, instruction) = (&world.trace.records[id], first.instruction_of(id as u32));
            let is_copy = first
                .program
                .ops
                .get(record.op as usize)
                .is_some_and(|it| it.kind == Kind::CopyMemory);
            is_copy
                && (1..record.values[2]).contains(&record.values[0].abs_diff(record.values[1]))
                && instruction.is_some_and(|it| function[it].opcode != "G_MEMMOVE")
        };
        stores
            .any(|store| world.touches.iter().any(|it| overlap(store, it) && is_illegal(store, it)))
            || (1..world.trace.records.len()).any(is_overlapping_copy)
    }

    /// A plainer input on which the versions still part beyond doubt.
    pub(super) fn shrink(&self, pairing: &mut Pairing<'_, '_>, mut case: Case) -> Case {
        let mut runs = 0..SHRINKING_RUNS;
        let mut attempt = |case: &mut Case, change: &dyn Fn(&mut Case)| {
            let mut changed = case.clone();
            change(&mut changed);
            let is_kept =
                runs.next().is_some() && self.judge(pairing, &changed, false) == Some(None);
            if is_kept {
                *case = pairing.first.world.case.kept();
            }
            is_kept
        };
        attempt(&mut case, &|it| it.seed = 0);
        let mut keys = Vec::from_iter(case.words.keys().copied());
        keys.sort();
        for key in keys {
            let Some(old) = case.words.get(&key).map(|it| it.bits) else { continue };
            let smaller = [
                0,
                1,
                2,
                old & 0xff,
                old & 0xffff,
                old & 0xffff_ffff,
                1u64.unbounded_shl(old.checked_ilog2().unwrap_or(0)),
            ];
            let mut plainer = smaller.into_iter().filter(|&it| it < old);
            plainer.any(|bits| {
                attempt(&mut case, &|it| it.assign(&[Assignment { key, bits, mask: u64::MAX }]))
            });
        }
        case
    }
}
