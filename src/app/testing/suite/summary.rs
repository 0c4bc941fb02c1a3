//! A run's results in one line.

use super::{Report, Verdict};

pub(crate) fn summary(reports: &[Report]) -> String {
    let count = |verdicts: &[Verdict]| {
        reports.iter().filter(|report| verdicts.contains(&report.verdict)).count()
    };
    let others = [
        (count(&[Verdict::Failed]), "failed"),
        (count(&[Verdict::Unrunnable, Verdict::Broken]), "could not run"),
        (count(&[Verdict::FailedAsExpected]), "failed as expected"),
        (count(&[Verdict::Skipped]), "skipped"),
        (count(&[Verdict::Written]), "written"),
    ];
    let others = others.iter().filter(|(count, _)| *count > 0);
    let others: String = others.map(|(count, label)| format!(", {count} {label}")).collect();
    format!("{} passed{others}", count(&[Verdict::Passed]))
}
