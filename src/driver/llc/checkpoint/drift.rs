//! Editing a function that is no longer quite as the checkpoint showed it.
//!
//! A function's text depends a little on those compiled before it: labels are numbered through the
//! module, and a call may list the registers that its callee turned out to preserve. So an edit to
//! one function can alter the next, and llc's own `-stop-after` shows other text again.

use super::format::{Fingerprint, Revision, Stage};
use super::{Driver, document};
use crate::driver::llc::{Bridge, Edit, Error, Tool, Visit};
use crate::model::{Function, Module, OperandKind, Symbol};

impl Driver<'_> {
    /// The modules that the last of `stages` may have been written from, before its edits.
    pub(super) fn originals(&self, bridge: &Bridge, stages: &[Stage]) -> Vec<Module> {
        let Some((last, earlier)) = stages.split_last() else { return Vec::new() };
        let replayed = self.replay_to(bridge, earlier, &last.boundary);
        let mut modules =
            Vec::from_iter(replayed.map(|reached| crate::parse(reached.mir.text()).module));
        let has = |name, revision: &Revision| original(&modules, name, revision.original).is_some();
        if earlier.is_empty()
            && self.compile.llc.kind() == Tool::Llc
            && !last.functions.iter().all(|(name, revision)| has(name, revision))
        {
            modules.extend(
                self.llc_stops_at(&last.boundary).map(|mir| crate::parse(mir.text()).module),
            );
        }
        modules
    }
}

/// The function with that name and fingerprint.
pub(super) fn original<'m>(
    modules: &'m [Module],
    name: &str,
    wanted: Fingerprint,
) -> Option<&'m Function> {
    modules.iter().find_map(|module| {
        let function = module.function(name)?;
        let text = document(function, module.source()?);
        (Fingerprint::of_function(text) == wanted).then_some(function)
    })
}

/// The edit from `original` to `edited`, if it can be made to the function that is there now.
pub(super) fn edit(
    visit: &Visit<'_>,
    original: Option<&Function>,
    edited: &Function,
) -> Result<Option<Edit>, Error> {
    let Some(original) = original else {
        let why = "the compile makes other code here than the checkpoint was written with";
        return Err(visit.refusal(None, why));
    };
    let Some(edit) = visit.edit(original, edited)? else { return Ok(None) };
    let writes_drift = |text: &str| text.contains("<mcsymbol") || text.contains("CustomRegMask");
    if edit.texts().any(writes_drift)
        || without_drift(original.clone()) != without_drift(visit.parse()?)
    {
        let why = "its code has changed with that of a function before it; stop again later with \
                   only the other edits, and make this one there";
        return Err(visit.refusal(edit.at, why));
    }
    Ok(Some(edit))
}

fn without_drift(mut function: Function) -> Function {
    function.edit_instructions(|instruction| {
        for operand in &mut instruction.operands {
            if let OperandKind::RegisterMask(_)
            | OperandKind::CustomRegisterMask(_)
            | OperandKind::Symbol { symbol: Symbol::Mc(_), .. } = operand.kind
            {
                operand.kind = OperandKind::CustomRegisterMask([].into());
            }
        }
    });
    function
}
