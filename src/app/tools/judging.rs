//! Gathering the verdicts on edits, by passes or to a checkpoint.

use std::sync::{Arc, mpsc};

use super::{Error, Report, Warn};
use crate::app::verdicts::rich;
use crate::driver::pass::Observer;
use crate::report::verdict::{Judged, document, gravest};
use crate::verify::validate::Verdict;

/// Runs `work`, which tells the observer of each verdict and fails at the first difference.
pub(super) fn judging<T>(
    warn: Warn<'_>,
    work: impl FnOnce(Observer) -> Result<T, Error>,
) -> Result<(T, Report), Error> {
    let (sender, receiver) = mpsc::channel();
    let result = work(Observer(Arc::new(move |judged: Judged<'_>| {
        _ = sender.send((judged.verdict.clone(), rich(judged), judged.to_json()));
    })));
    let (verdicts, texts, entries): (Vec<_>, Vec<_>, Vec<_>) = receiver.try_iter().collect();
    let untold = verdicts.iter().zip(&texts).filter(|it| matches!(it.0, Verdict::CannotTell(_)));
    untold.filter_map(|(_, text)| text.lines().next()).for_each(|line| warn(line.to_owned()));
    let unchanged = Verdict::NoDifference(Default::default());
    let overall = gravest(&verdicts).unwrap_or(&unchanged);
    let json = document(Some(overall), entries);
    match (result, overall) {
        (Ok(made), _) => Ok((made, Report { text: texts.concat(), json })),
        (Err(error), Verdict::Different(_)) => {
            let text = texts.last().cloned().unwrap_or_default();
            Err(Error::Different(error.to_string(), Box::new(Report { text, json })))
        }
        (Err(error), _) => Err(error),
    }
}
