//! The account of a build's files that goes with each report.

use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

use crate::support::text::counted;

/// What became of each file. The fields are those of `files` in a report's JSON.
#[derive(Default, Serialize)]
pub(crate) struct Coverage {
    pub done: Vec<String>,
    /// They have no code, or none of the functions that were asked for.
    pub skipped: Vec<String>,
    pub failed: Vec<FailedFile>,
}

#[derive(Serialize)]
pub(crate) struct FailedFile {
    pub file: String,
    pub error: String,
}

impl Coverage {
    /// What a report lacks, if anything.
    pub(crate) fn omission(&self) -> Option<String> {
        let (failed, all) = (self.failed.len(), self.failed.len() + self.done.len());
        (failed > 0).then(|| format!("{failed} of {} failed", counted(all, "file")))
    }

    /// The text of a report's JSON, which gets `files` if it is of a build.
    pub(crate) fn json(files: Option<&Self>, mut document: Value) -> String {
        if let Some(files) = files {
            document["files"] = json!(files);
        }
        format!("{document:#}\n")
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} compiled", counted(self.done.len(), "file"))?;
        let others = [(self.skipped.len(), "skipped"), (self.failed.len(), "failed")];
        others
            .iter()
            .filter(|it| it.0 > 0)
            .try_for_each(|(count, what)| write!(f, ", {count} {what}"))
    }
}
