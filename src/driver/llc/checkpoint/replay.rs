//! Resuming by the bridge: the compile runs again from its start, and meets each edit on its way.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::format::{Fingerprint, Revision, Stage};
use super::{Checkpoint, Driver, drift};
use crate::driver::llc::{
    Boundary, Bridge, BridgedCompile, CompileOutput, Edit, Error, Extent, Stop, Visit,
};
use crate::model::{Module, Span};
use crate::support::text::splice;

/// The edits that a run has applied: for each stage, where each function's first one is.
type Applied = Vec<BTreeMap<String, Option<usize>>>;

/// A compile as it stands at a boundary.
pub(super) struct Reached {
    pub mir: CompileOutput,
    /// The stages on the way there, without the functions that proved to be unchanged.
    pub stages: Vec<Stage>,
}

impl Driver<'_> {
    /// Runs to `boundary`, through the edits of `stages`.
    pub(super) fn replay_to(
        &self,
        bridge: &Bridge,
        stages: &[Stage],
        boundary: &Boundary,
    ) -> Result<Reached, Error> {
        // A function can depend on how earlier ones ended, through the registers that a callee
        // leaves alone and the numbers of labels. So the compile is finished if it can be.
        match self.reach(bridge, stages, boundary, Extent::IrDocument) {
            Err(later @ (Error::Failed { .. } | Error::Crashed { .. })) => {
                let reached = self.reach(bridge, stages, boundary, Extent::IrDocumentAtLastStop)?;
                self.listener
                    .warn(&format!("the compile does not get to its end from here: {later}"));
                Ok(reached)
            }
            other => other,
        }
    }

    fn reach(
        &self,
        bridge: &Bridge,
        stages: &[Stage],
        boundary: &Boundary,
        extent: Extent,
    ) -> Result<Reached, Error> {
        let (mut functions, mut applied) = (String::new(), vec![BTreeMap::new(); stages.len()]);
        let last = Stop { boundary: boundary.clone(), functions: self.only.clone() };
        let output = self.replay(bridge, stages, Some(last), extent, &mut applied, |visit| {
            functions.push_str(visit.text);
            Ok(())
        })?;
        let mut stages = stages.to_vec();
        for (stage, applied) in stages.iter_mut().zip(applied) {
            stage.functions.retain(|name, _| applied.contains_key(name));
        }
        stages.retain(|stage| !stage.functions.is_empty());
        let mir = output.text().into_owned() + &functions;
        Ok(Reached { mir: output.with_text(mir.into_bytes()), stages })
    }

    /// Runs to the end, through the edits of `stages`. The last of them are those of `checkpoint`.
    pub(super) fn replay_all(
        &self,
        bridge: &Bridge,
        stages: &[Stage],
        checkpoint: &Checkpoint<'_>,
    ) -> Result<Vec<u8>, Error> {
        let mut applied = vec![BTreeMap::new(); stages.len()];
        let output = self.replay(bridge, stages, None, Extent::Output, &mut applied, |_| Ok(()));
        let output = output.map_err(|error| {
            let edits = applied.pop().unwrap_or_default().into_iter();
            let lines = edits.map(|(name, offset)| {
                let offset = checkpoint.offset_in(&name, offset).unwrap_or(0);
                (name, checkpoint.line_of(offset))
            });
            checkpoint.blame(error, &lines.collect())
        })?;
        self.deliver(output)
    }

    /// Checks that this llc with these flags still makes the functions of `checkpoint`.
    pub(super) fn confirm(
        &self,
        bridge: &Bridge,
        checkpoint: &Checkpoint<'_>,
        doubt: &str,
    ) -> Result<(), Error> {
        let (record, stages) = (&checkpoint.record, &checkpoint.record.replay.earlier);
        let mut recorded = record.replay.functions.iter();
        let differs = |name| {
            Error::refused(format!(
                "{doubt}, and `{name}` is no longer as it was {}",
                record.boundary
            ))
        };
        let last = Stop { boundary: record.boundary.clone(), functions: self.only.clone() };
        let mut applied = vec![BTreeMap::new(); stages.len()];
        self.replay(bridge, stages, Some(last), Extent::Output, &mut applied, |visit| {
            let same = recorded.next().is_some_and(|it| as_recorded(visit.text, it.1).is_some());
            if same { Ok(()) } else { Err(differs(visit.name.to_owned())) }
        })?;
        recorded.next().map_or(Ok(()), |(name, _)| Err(differs(name.clone())))
    }

    /// Applies `stages`, and shows `look` every function at the `last` stop.
    fn replay(
        &self,
        bridge: &Bridge,
        stages: &[Stage],
        last: Option<Stop>,
        extent: Extent,
        applied: &mut Applied,
        mut look: impl FnMut(&Visit<'_>) -> Result<(), Error>,
    ) -> Result<CompileOutput, Error> {
        let names = |stage: &Stage| stage.functions.keys().cloned().collect::<BTreeSet<_>>();
        let stop = |stage: &Stage| Stop {
            boundary: stage.boundary.clone(),
            functions: Some(names(stage)),
        };
        let stops: Vec<_> = stages.iter().map(stop).chain(last).collect();
        let mut awaited: Vec<_> = stages.iter().map(names).collect();
        let originals = vec![OnceCell::new(); stages.len()];
        let run = BridgedCompile {
            compile: &self.compile,
            pipeline: &self.pipeline,
            stops: &stops,
            extent,
        };
        let output = bridge.run(&run, |visit| {
            let Some(stage) = stages.get(visit.stop) else { return look(visit).map(|()| None) };
            awaited[visit.stop].remove(visit.name);
            let find_originals = || self.originals(bridge, &stages[..=visit.stop]);
            let originals = || &originals[visit.stop].get_or_init(find_originals)[..];
            let edit = edit_for(visit, &stage.functions[visit.name], originals)?;
            applied[visit.stop].extend(edit.as_ref().map(|edit| (visit.name.to_owned(), edit.at)));
            Ok(edit)
        })?;
        match awaited
            .into_iter()
            .enumerate()
            .find_map(|(stop, mut left)| Some((stop, left.pop_first()?)))
        {
            Some((stop, function)) => {
                let message = "the compile no longer comes to this function".to_owned();
                Err(Error::Edit { function, stop, offset: None, message })
            }
            None => Ok(output),
        }
    }
}

/// The text of a live function, if it is the `recorded` one. A temporary label such as `.Ltmp3` has
/// a name only on the way to assembly, and the checkpoint may have been on the way to an object.
fn as_recorded(text: &str, recorded: Fingerprint) -> Option<Cow<'_, str>> {
    const LABEL: &str = "<mcsymbol ";
    if Fingerprint::of_function(text) == recorded {
        return Some(text.into());
    }
    let names = text.match_indices(LABEL).filter_map(|(at, _)| {
        let start = at + LABEL.len();
        let (name, _) = text[start..].split_once('>')?;
        let is_temporary = name.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with("tmp");
        is_temporary.then(|| (start..start + name.len(), ""))
    });
    let unnamed = splice(text, names);
    (Fingerprint::of_function(&unnamed) == recorded).then(|| unnamed.into())
}

/// `originals` is called only if the function is not the one that `revision` was made from.
fn edit_for<'m>(
    visit: &Visit<'_>,
    revision: &Revision,
    originals: impl FnOnce() -> &'m [Module],
) -> Result<Option<Edit>, Error> {
    let edited = crate::parse(&revision.text).module;
    let edited = edited.functions().next();
    let edited = edited.ok_or_else(|| visit.refusal(None, "its document is damaged"))?;
    if let Some(text) = as_recorded(visit.text, revision.original) {
        return visit.edit(&Visit { text: &text, ..*visit }.parse()?, edited);
    }
    drift::edit(visit, drift::original(originals(), visit.name, revision.original), edited)
}

impl Checkpoint<'_> {
    /// Turns an offset in the document of the function `name` into one in the file.
    pub(super) fn offset_in(&self, name: &str, offset: Option<usize>) -> Option<usize> {
        let start = self.parsed.module.function(name)?.span().map(Span::start)?;
        Some(start + offset.unwrap_or(0))
    }
}
