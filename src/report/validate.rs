//! Validating each function of one file against its namesake in another.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::code::Code;
use super::verdict::{Judged, RunCommand, gravest};
use crate::model::{DebugInfo, Function, Name};
use crate::support::diagnostic::quote;
use crate::support::process::Interruption;
use crate::target::Platform;
use crate::target::tables::TableSet;
use crate::verify::validate::{Reason, Validator, Verdict};

/// The verdict on each function of two files.
pub(crate) struct Verdicts<'c> {
    names: [&'c str; 2],
    debug_info: [DebugInfo; 2],
    pass: Option<&'c str>,
    pairs: Vec<[&'c Function; 2]>,
    verdicts: Vec<Verdict>,
    /// On what is missing from a log that is cut off.
    pub omission: Option<Verdict>,
}

impl<'c> Verdicts<'c> {
    /// Compares the `wanted` functions, or all if none is named, and drops the others from `files`.
    /// The error says why the two cannot be compared.
    pub(crate) fn of(
        files: &'c mut [Code; 2],
        wanted: &[String],
        pass: Option<&'c str>,
        budget: u64,
        tables: &TableSet,
    ) -> Result<Self, String> {
        let [before, after] = files;
        before.keep_functions(wanted)?;
        after.keep_functions(wanted)?;
        if after.is_cut_off {
            before.module.retain_functions(|it| after.module.function(&it.name()).is_some());
        }
        let (before, after) = (&*before, &*after);
        let pairs = versions(before, after)?;

        let platforms = [before, after].map(|it| Platform::of(&it.module, &it.stated, tables));
        if let [Some(old), Some(new)] = platforms.each_ref().map(|it| Some(it.own_tables()?.name()))
            && old != new
        {
            return Err(format!("{} is for {old}, and {} for {new}", before.name, after.name));
        }
        // llc's output may name a target where a hand-written input does not.
        let named =
            platforms.iter().find(|it| it.named_target().is_some()).unwrap_or(&platforms[0]);
        let machine = named.machine().map_err(|why| format!("{why}; see --target and --tables"))?;
        let validator = Validator::new(machine).with_budget(budget).with_ir(before.module.ir());

        let interruption = Interruption::current();
        let judge = |[old, new]: &[&Function; 2]| match interruption.has_begun() {
            true => Err("interrupted".to_owned()),
            false => validator.validate(old, new, pass).map_err(|why| why.to_string()),
        };
        let mut verdicts = pairs.par_iter().map(judge).collect::<Result<Vec<_>, _>>()?;
        if let Some(loss) = before.loss.as_ref().or(after.loss.as_ref()) {
            verdicts.iter_mut().for_each(|it| it.allow_for_dump(loss));
        }
        let omission =
            (before.is_cut_off || after.is_cut_off).then(|| Verdict::of_cut_log(&verdicts));
        let debug_info = [before, after].map(|it| DebugInfo::of(&it.module));
        Ok(Self { names: [&before.name, &after.name], debug_info, pass, pairs, verdicts, omission })
    }

    /// `commands` run each file, if it can be had again.
    pub(crate) fn judged<'a>(
        &'a self,
        commands: Option<&'a [RunCommand; 2]>,
    ) -> impl Iterator<Item = Judged<'a>> {
        self.pairs.iter().zip(&self.verdicts).map(move |(&[old, new], verdict)| Judged {
            verdict,
            pass: self.pass,
            versions: [(self.names[0], old), (self.names[1], new)],
            debug_info: self.debug_info.each_ref(),
            earlier_pass: None,
            commands,
        })
    }

    pub(crate) fn gravest(&self) -> Option<&Verdict> {
        gravest(self.verdicts.iter().chain(&self.omission))
    }

    /// The first function that is different, and the kind of its difference.
    pub(crate) fn first_difference(&self) -> Option<(Name, Reason)> {
        self.pairs.iter().zip(&self.verdicts).find_map(|([old, _], verdict)| match verdict {
            Verdict::Different(finding) => Some((old.name(), finding.reason)),
            _ => None,
        })
    }
}

/// The two versions of each function. Neither file may have code that the other lacks, but llc
/// prints an empty function for each one of the IR that had no machine code.
fn versions<'c>(before: &'c Code, after: &'c Code) -> Result<Vec<[&'c Function; 2]>, String> {
    let by_name =
        |code: &'c Code| FxHashMap::from_iter(code.module.functions().map(|it| (it.name(), it)));
    let (old, new) = (by_name(before), by_name(after));
    for (code, own, other, others) in [(before, &old, after, &new), (after, &new, before, &old)] {
        if own.is_empty() {
            return Err(format!("{} has no machine function", code.name));
        }
        code.demand_unique_names()?;
        if let Some(lone) =
            code.module.functions().find(|it| has_body(it) && !others.contains_key(&it.name()))
        {
            let shares = own.keys().any(|name| others.contains_key(name));
            let advice = if shares {
                "choose among them with --function"
            } else {
                "they are not versions of one function"
            };
            let name = quote(&lone.name());
            return Err(format!("{} has {name} and {} does not; {advice}", code.name, other.name));
        }
    }
    let pairs = before.module.functions().filter_map(|it| Some([it, *new.get(&it.name())?]));
    let pairs: Vec<_> = pairs.filter(|pair| pair.iter().any(|it| has_body(it))).collect();
    if pairs.is_empty() {
        return Err(format!("no function of {} has a body", before.name));
    }
    Ok(pairs)
}

fn has_body(function: &Function) -> bool {
    function.blocks().next().is_some()
}
