//! The names of register masks, which a dump gives as lists, cut short after 33 registers.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Note;
use crate::model::{Function, Module, Name, OperandKind};
use crate::support::sort;
use crate::syntax::dump::ListedMask;
use crate::target::machine::{Machine, RegisterMask};

/// The registers that are listed, and how many more there are.
type Listing = (Vec<Name>, usize);

fn listing(function: &Function, mask: &ListedMask) -> Listing {
    match &function[mask.instruction].operands[mask.operand].kind {
        OperandKind::CustomRegisterMask(listed) => (listed.to_vec(), mask.unlisted),
        _ => Listing::default(),
    }
}

/// The machine's masks that a dump would print as this listing. Equal masks count once.
fn fitting((listed, unlisted): &Listing, machine: &Machine<'_>) -> Vec<Name> {
    let listed: Option<Vec<_>> = listed.iter().map(|name| machine.register(name)).collect();
    let Some(listed) = listed else { return Vec::new() };
    let kept =
        |mask: &RegisterMask| Vec::from_iter(machine.registers().filter(|&it| mask.keeps(it)));
    let candidates = machine.masks().filter(|(_, mask)| listed.iter().all(|&it| mask.keeps(it)));
    let candidates = candidates.map(|(name, mask)| (Name::from(name), kept(mask)));
    let mut fitting: Vec<_> = candidates
        .filter(|(_, kept)| kept.starts_with(&listed) && kept.len() - listed.len() == *unlisted)
        .collect();
    // Of equal masks, the one for the usual convention has the shortest name.
    sort::by_key(&mut fitting, |(name, _)| name.len());
    fitting.dedup_by(|(_, later), (_, first)| later == first);
    fitting.into_iter().map(|(name, _)| name).collect()
}

/// Whether a machine has every mask that the functions list. `masks` has those of each function.
pub(super) fn fit(
    module: &Module,
    masks: &[Vec<ListedMask>],
) -> Option<impl Fn(&Machine<'_>) -> bool> {
    let of_functions = module.functions().zip(masks);
    let listings =
        of_functions.flat_map(|(function, masks)| masks.iter().map(|it| listing(function, it)));
    let listings = Some(FxHashSet::from_iter(listings)).filter(|it| !it.is_empty())?;
    Some(move |machine: &Machine<'_>| listings.iter().all(|it| !fitting(it, machine).is_empty()))
}

pub(super) fn name(
    function: &mut Function,
    masks: &[ListedMask],
    machine: Option<&Machine<'_>>,
    notes: &mut BTreeSet<Note>,
) {
    let mut known = FxHashMap::default();
    for mask in masks {
        let find = |listing: &Listing| machine.map(|it| fitting(listing, it)).unwrap_or_default();
        match known.entry(listing(function, mask)).or_insert_with_key(find)[..] {
            [] if mask.unlisted == 0 => {}
            // It would seem to overwrite registers that the code goes on to read.
            [] => {
                function.set_property("tracksRegLiveness", false);
                notes.insert(Note::UnknownMask);
            }
            [name, ref others @ ..] => {
                function[mask.instruction].operands[mask.operand].kind =
                    OperandKind::RegisterMask(name);
                notes.extend(others.first().map(|_| Note::AmbiguousMask(name.to_string())));
            }
        }
    }
}
