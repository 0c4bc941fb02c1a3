//! Writing liveness back into a function: its `liveins:` lines, and its `killed` and `dead` flags.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::analysis::{Access, Analyses, Effect, Moment, Reg, Unknown};
use crate::model::{BlockId, Function, InstId, LiveIn, RegisterFlag};
use crate::target::machine::{Holds, Lanes, Machine, PhysReg};

/// Makes each block's `liveins:` name the physical registers that are live on entry to it.
///
/// Entries that are right stay as they are. So do all those of the entry block and of landing pads,
/// which name what arrives from outside, and those of registers that may be reserved.
pub fn recompute_live_ins(function: &mut Function, machine: &Machine<'_>) -> Result<(), Unknown> {
    let analyses = Analyses::new(function, machine)?;
    let all: Vec<_> = function.blocks().map(|block| (block, live_ins(&analyses, block))).collect();
    all.into_iter().for_each(|(block, live_ins)| function[block].live_ins = live_ins);
    Ok(())
}

/// The same, in a function that tracks liveness.
pub(super) fn refresh_live_ins(
    function: &mut Function,
    machine: &Machine<'_>,
) -> Result<(), Unknown> {
    if !function.has_property("tracksRegLiveness") {
        return Ok(());
    }
    recompute_live_ins(function, machine)?;
    recompute_kill_flags_where(function, machine, Scope::Stale)
}

/// The same for one new block.
pub(super) fn set_live_ins(
    function: &mut Function,
    machine: &Machine<'_>,
    block: BlockId,
) -> Result<(), Unknown> {
    if function.has_property("tracksRegLiveness") {
        let found = live_ins(&Analyses::new(function, machine)?, block);
        function[block].live_ins = found;
    }
    Ok(())
}

/// What the `liveins:` line of `block` should say.
pub(crate) fn live_ins(analyses: &Analyses<'_>, block: BlockId) -> Vec<LiveIn> {
    let (view, machine) = (analyses.view(), analyses.view().machine());
    let live = &analyses.liveness().live_ins(view, block).units;
    let is_outer =
        analyses.graph().entry() == Some(block) || view.function()[block].is_landing_pad();
    let mut kept = view.function()[block].live_ins.clone();
    kept.retain(|live_in| {
        let may_be_reserved = machine
            .register(&live_in.register)
            .is_some_and(|it| view.is_reserved(it) != Holds::Never);
        is_outer
            || may_be_reserved
            || view.units_of(live_in).any(|unit| live.binary_search(&unit).is_ok())
    });
    let missing = missing_live_ins(analyses, block, &kept);
    kept.extend(missing.into_iter().map(|register| LiveIn::new(machine.register_name(register))));
    kept
}

/// Registers that hold the units which are live into `block` and not in `listed`.
fn missing_live_ins(analyses: &Analyses<'_>, block: BlockId, listed: &[LiveIn]) -> Vec<PhysReg> {
    let (view, machine) = (analyses.view(), analyses.view().machine());
    let mut missing =
        BTreeSet::from_iter(analyses.liveness().live_ins(view, block).units.iter().copied());
    listed
        .iter()
        .flat_map(|live_in| view.units_of(live_in))
        .for_each(|unit| _ = missing.remove(&unit));
    let units = |register| machine.units(register).map(|(unit, _)| unit);

    // The registers that the code reads make the best names, and their parts serve for the rest.
    let sites = missing.iter().flat_map(|&unit| analyses.def_use().of_unit(unit));
    let read = sites
        .filter(|site| site.access.effect.reads())
        .filter_map(|site| site.access.register.physical());
    let restored = missing.first().into_iter().flat_map(|_| view.restored_registers());
    let mut named = Vec::from_iter(read.chain(restored).collect::<BTreeSet<_>>());
    let widest_first =
        |&it: &PhysReg| Reverse((units(it).count(), machine.sub_registers(it).count()));
    named.sort_by_cached_key(widest_first);
    let mut parts: Vec<_> =
        named.iter().flat_map(|&it| machine.sub_registers(it)).map(|it| it.1).collect();
    parts.sort_by_cached_key(widest_first);

    let mut found = Vec::new();
    let exact = named.iter().chain(&parts).map(|&it| (it, true));
    for (register, must_fit) in exact.chain(named.iter().rev().map(|&it| (it, false))) {
        let mut wanted = units(register).map(|unit| missing.contains(&unit));
        if if must_fit { wanted.all(|it| it) } else { wanted.any(|it| it) } {
            units(register).for_each(|unit| _ = missing.remove(&unit));
            found.push(register);
        }
    }
    found.sort();
    found
}

/// Marks each last read of a value `killed` and each write that nothing reads `dead`, and no others.
///
/// Bundles and registers that may be reserved only lose the flags that are wrong.
pub fn recompute_kill_flags(function: &mut Function, machine: &Machine<'_>) -> Result<(), Unknown> {
    recompute_kill_flags_where(function, machine, Scope::All)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    All,
    /// Only take away the flags that are no longer true.
    Stale,
}

pub(super) fn recompute_kill_flags_where(
    function: &mut Function,
    machine: &Machine<'_>,
    scope: Scope,
) -> Result<(), Unknown> {
    let analyses = Analyses::new(function, machine)?;
    let (view, mut changes) = (analyses.view(), Vec::new());
    for id in function.instructions().filter(|&id| !function[id].is_phi()) {
        let is_bundled = function.is_bundled(id) || function.opens_bundle(id);
        for &access in view.accesses(id) {
            let (flag, is_true) = match access.effect {
                Effect::Read => (RegisterFlag::Killed, is_last_read(&analyses, id, access)),
                effect if effect.writes() => {
                    let after = view.points().of(id, Moment::After);
                    (RegisterFlag::Dead, !analyses.liveness().is_live(view, access.register, after))
                }
                _ => continue,
            };
            let is_followed =
                access.register.physical().is_none_or(|it| view.is_reserved(it) == Holds::Never);
            if !is_true || scope == Scope::All && is_followed && !is_bundled {
                changes.push((id, access.operand, flag, is_true));
            }
        }
    }
    for (id, operand, flag, is_true) in changes {
        if let Some(flags) =
            function[id].operands[operand].as_register_mut().map(|it| &mut it.flags)
        {
            _ = if is_true { flags.insert(flag) } else { flags.remove(flag) };
        }
    }
    Ok(())
}

/// Whether all that is live of the register after `id` comes from `id`.
fn is_last_read(analyses: &Analyses<'_>, id: InstId, read: Access) -> bool {
    let (view, liveness) = (analyses.view(), analyses.liveness());
    let after = view.points().of(id, Moment::After);
    let writes = || view.accesses(id).iter().filter(|access| access.effect.writes());
    match read.register {
        Reg::Virtual(register) => {
            let own = writes().filter(|write| write.register == read.register);
            let written = own.fold(Lanes::NONE, |lanes, write| lanes | write.lanes);
            written == view.lanes(read.register)
                || liveness.of_virtual(register).at(after).is_none()
        }
        Reg::Physical(register) => view.machine().units(register).all(|(unit, _)| {
            let mut written = writes()
                .filter_map(|it| it.register.physical())
                .flat_map(|it| view.machine().units(it));
            liveness.of_unit(unit).at(after).is_none() || written.any(|(it, _)| it == unit)
        }),
    }
}
