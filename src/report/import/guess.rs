//! The target and the release of a dump, which names neither.

use rustc_hash::FxHashSet;

use super::masks;
use crate::model::{LlvmVersion, MemorySize, Module, Register, Releases};
use crate::syntax::dump::ListedMask;
use crate::syntax::dump::log::Clues;
use crate::target::machine::Machine;
use crate::target::tables::{TableSet, Tables};
use crate::target::{Platform, Stated, Target};

/// The triple that the log mentions, if there is only one that the code fits.
pub(super) fn mentioned_target(module: &Module, clues: &Clues, set: &TableSet) -> Option<Target> {
    clues.triples.first()?;
    let by_code = Platform::of(module, &Stated::default(), set).own_tables().map(Tables::name);
    let fits = |triple: &&String| {
        set.target(triple).is_some_and(|it| by_code.is_none_or(|name| name == it.name()))
    };
    let mut fitting = clues.triples.iter().filter(fits);
    fitting.next().filter(|_| fitting.next().is_none()).map(Target::new)
}

/// The likeliest triple of the only back end that the code fits.
pub(super) fn target(module: &Module, clues: &Clues, set: &TableSet) -> Option<Target> {
    let platform = Platform::of(module, &Stated::default(), set);
    let tables = platform.own_tables()?;
    let mut names = FxHashSet::default();
    for instruction in module.functions().flat_map(|it| it.instructions().map(|id| &it[id])) {
        names.insert(instruction.opcode.as_str());
        for operand in instruction.registers() {
            names.extend(operand.class.map(|class| class.as_str()));
            if let Register::Physical(name) = operand.register {
                names.insert(name.as_str());
            }
        }
    }
    let is_shown = |signs: &[&str]| signs.is_empty() || signs.iter().any(|it| names.contains(it));
    let shown = tables
        .backend()
        .dumps
        .triples
        .iter()
        .filter(|(_, signs)| is_shown(signs))
        .map(|(triple, _)| *triple);
    let mut triples = clues.triples.iter().map(String::as_str).chain(shown);
    let variant =
        triples.find(|triple| set.target(triple).is_some_and(|it| it.name() == tables.name()));
    variant.map(Target::new).or_else(|| platform.target().cloned())
}

/// Those of `possible` that could have printed the functions. `masks` has those of each.
pub(super) fn releases(
    module: &Module,
    masks: &[Vec<ListedMask>],
    possible: Releases,
    target: Option<&Target>,
    set: &TableSet,
) -> Releases {
    if possible.oldest() == possible.newest() {
        return possible;
    }
    let mut releases: Vec<_> = LlvmVersion::all().filter(|&it| possible.contains(it)).collect();
    let mut narrow = |fits: &dyn Fn(LlvmVersion) -> bool| {
        let fitting: Vec<_> = releases.iter().copied().filter(|&release| fits(release)).collect();
        if !fitting.is_empty() {
            releases = fitting;
        }
    };
    let instructions = module.functions().flat_map(|it| it.instructions().map(|id| &it[id]));
    let mut sizes = instructions.flat_map(|it| &it.memory).map(|access| access.size);
    if let Some(size) = sizes.find(|&size| size != MemorySize::Unknown) {
        narrow(&|release| (release == LlvmVersion::OLDEST) == matches!(size, MemorySize::Bytes(_)));
    }
    let listings = module
        .functions()
        .zip(masks)
        .flat_map(|(function, masks)| masks.iter().map(|mask| masks::listing(function, mask)));
    let listings: FxHashSet<_> = listings.collect();
    if let Some(target) = target.filter(|_| !listings.is_empty()) {
        narrow(&|release| {
            let machine = Machine::new(set, target, release);
            machine.is_ok_and(|machine| {
                listings.iter().all(|it| !masks::fitting(it, &machine).is_empty())
            })
        });
    }
    let stated = Stated { target: target.cloned(), ..Stated::default() };
    Platform::of(module, &stated, set).narrow_by_code(&mut releases);
    let ends = releases.first().zip(releases.last());
    ends.map_or(possible, |(first, last)| Releases::between(first.major(), last.major()))
}
