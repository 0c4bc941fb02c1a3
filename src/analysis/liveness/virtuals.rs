//! The live ranges of virtual registers.

use super::range::LiveRange;
use super::solver::{Bits, Event, Parts, Solver};
use crate::analysis::{Access, DefUse, Effect, Reg, View, VirtReg};

/// The range of each register, and the registers that some path reads before any write.
pub(super) fn solve(
    view: &View<'_>,
    def_use: &DefUse,
    solver: &mut Solver<'_>,
) -> (Vec<LiveRange>, Vec<VirtReg>) {
    let mut ranges = vec![LiveRange::default(); view.virtual_registers().len()];
    let (mut registers, mut undefined) = (view.virtual_registers().peekable(), Vec::new());
    // The register that each bit belongs to.
    let mut owners = Vec::new();
    while registers.peek().is_some() {
        owners.clear();
        while let Some(&register) = registers.peek() {
            let (sites, all) = (def_use.of_virtual(register), view.lanes(Reg::Virtual(register)));
            let is_partial = |access: Access| {
                access.lanes != all || matches!(access.effect, Effect::Keep | Effect::Discard)
            };
            let lanes =
                if sites.iter().any(|site| is_partial(site.access)) { all.bits() } else { 0 };
            let bits = Bits { first: owners.len() as u32, lanes };
            if bits.end() > Parts::BITS {
                break;
            }
            owners.resize(bits.end() as usize, (register, bits));
            solver.events.extend(sites.iter().map(|&site| Event::of(view, site, bits)));
            registers.next();
        }

        let needed_on_entry = solver.spread_need();
        let mut from_outside = 0;
        for same in owners.chunk_by(|a, b| a.0 == b.0) {
            let (register, bits) = same[0];
            if needed_on_entry & bits.whole() != 0 {
                undefined.push(register);
                from_outside |= bits.all();
            }
        }
        // A value that nothing writes is still in the way from the entry on.
        let arrival = view.graph().entry().map(|entry| (entry, from_outside));
        let mut before = 0;
        for &(point, live) in solver.finish(arrival.into_iter()) {
            let mut changed = live ^ std::mem::replace(&mut before, live);
            while let Some(&(register, bits)) = owners.get(changed.trailing_zeros() as usize) {
                changed &= !bits.all();
                let lanes = match bits.lanes {
                    0 => view.lanes(Reg::Virtual(register)),
                    _ => bits.lanes_in(live),
                };
                ranges[register.index()].push(point, (live & bits.all() != 0).then_some(lanes));
            }
        }
    }
    (ranges, undefined)
}
