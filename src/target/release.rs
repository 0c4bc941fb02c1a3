//! Which releases a file may be for, when nobody says.

use super::inline_asm::{self, FlagWord};
use super::tables::Tables;
use crate::model::{LlvmVersion, Module, Releases};

/// The releases that fit the module's keys and its inline-assembly comments, oldest first.
/// Evidence that would rule out all of them is passed over, so there is always one.
pub(crate) fn candidates(module: &Module, tables: Tables<'_>) -> Vec<LlvmVersion> {
    let by_keys = module.releases().unwrap_or(Releases::ALL);
    let mut releases: Vec<_> = LlvmVersion::all().filter(|&it| by_keys.contains(it)).collect();
    if releases.is_empty() {
        return vec![by_keys.oldest()];
    }
    let mut commented = rustc_hash::FxHashSet::default();
    for function in module.functions() {
        for instruction in function.instructions().map(|id| &function[id]) {
            let flags = inline_asm::groups(instruction).map(|it| &instruction.operands[it.flag]);
            let both =
                flags.filter_map(|it| it.as_immediate().zip(inline_asm::commented_group(it)));
            commented.extend(both.filter(|(_, group)| group.constraint.is_some()));
        }
    }
    narrow(&mut releases, |release| {
        let decode = |word| FlagWord::new(word)?.decode(tables.at(release)?);
        commented.iter().all(|&(word, group)| decode(word) == Some(group))
    });
    releases
}

/// Keeps the releases that fit, unless none does.
pub(crate) fn narrow(releases: &mut Vec<LlvmVersion>, fits: impl Fn(LlvmVersion) -> bool) {
    let fitting: Vec<_> = releases.iter().copied().filter(|&release| fits(release)).collect();
    if !fitting.is_empty() {
        *releases = fitting;
    }
}

/// The tables from the first of `releases` to the last, or all of them if they have none.
pub(crate) fn tables_for<'a>(tables: Tables<'a>, releases: &[LlvmVersion]) -> Tables<'a> {
    let ends = releases.first().zip(releases.last());
    let run = ends.map(|(first, last)| Releases::between(first.major(), last.major()));
    run.and_then(|run| tables.within(run)).unwrap_or(tables)
}
