//! Which release and target a file was written for.

use rustc_hash::FxHashSet;

use super::Refusal;
use crate::Diagnostic;
use crate::model::{LlvmVersion, Module};
use crate::support::diagnostic::quote;
use crate::target::tables::{NameKind, TableSet, Tables};
use crate::target::{Platform, Target};
use crate::transform::upgrade::problem;

/// The releases up to `to` that the module may be for, oldest first.
pub(super) fn releases(
    platform: &Platform<'_, '_>,
    to: LlvmVersion,
) -> Result<Vec<LlvmVersion>, Refusal> {
    let mut releases = platform.likely_releases();
    if let Some(&from) = releases.first().filter(|&&from| from > to) {
        return Err(Refusal::Downgrade { from, to });
    }
    releases.retain(|&release| release <= to);
    platform.narrow_by_code(&mut releases);
    Ok(releases)
}

/// Points at the first instruction that would need its target's tables, whichever target that is.
pub(super) fn unknown_target(
    module: &Module,
    target: Option<&Target>,
    set: &TableSet,
    [from, to]: [LlvmVersion; 2],
) -> Option<Diagnostic> {
    let is_settled = |name: &str| {
        let outline = |tables: Tables<'_>, release| {
            let opcode = tables.at(release)?.opcode(name)?;
            Some((
                opcode.operands.len(),
                opcode.implicit_defs.clone(),
                opcode.implicit_uses.clone(),
            ))
        };
        let mut owners = set.targets();
        owners.retain(|&tables| outline(tables, from).is_some());
        !owners.is_empty() && owners.into_iter().all(|it| outline(it, from) == outline(it, to))
    };
    let mut seen = FxHashSet::default();
    let instructions = module.functions().flat_map(|it| it.instructions().map(|id| &it[id]));
    let mut own = instructions
        .filter(|it| seen.insert(it.opcode) && !set.common().has(NameKind::Opcode, &it.opcode));
    let first = own.find(|it| target.is_some() || !is_settled(&it.opcode))?;
    let why = target.map_or("the file names no target".to_owned(), |target| {
        format!("there are no tables for {}", quote(target.triple()))
    });
    let message = format!("{why}, so its own opcodes and names were left as they are");
    Some(problem(first.opcode_span(), message).with_help("name the target with `--target`"))
}
