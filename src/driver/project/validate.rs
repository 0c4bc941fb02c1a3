//! Validating every compile of a build.

use std::path::Path;

use super::{Coverage, Entry, Project, Survey};
use crate::driver::audit::{Audit, AuditReport, Form, Scope, file_name_of};
use crate::driver::llc::Error;
use crate::report::verdict::RunCommand;

pub(crate) struct ProjectAudit {
    pub report: AuditReport,
    pub coverage: Coverage,
    /// The first file that has a guilty pass, with the functions that are miscompiled.
    pub first_guilty: Option<(Entry, Vec<String>)>,
    pub saved_pairs: usize,
}

impl ProjectAudit {
    /// `run` has the options for a command that repeats a run. With a `folder`, the pairs of each
    /// file that were not cleared are saved below it.
    pub(crate) fn of(
        project: &Project,
        survey: &Survey<'_>,
        scope: Scope<'_>,
        form: Form,
        run: &RunCommand,
        folder: Option<&Path>,
    ) -> Result<Self, Error> {
        let (files, coverage) = survey.each(project, |unit, entry, mut stages| {
            let scope = Scope { functions: &unit.wanted, ..scope };
            let audit = Audit::of(&mut stages, scope, survey.listener, |_| ())?;
            if audit.outline.functions.is_empty() {
                return Ok(None);
            }
            if let Some(failure) = &audit.failure {
                survey
                    .listener
                    .warn(&format!("{}: the compile did not get to its end: {failure}", unit.name));
            }
            let stem = entry.file.file_name().unwrap_or_default().to_string_lossy();
            let own = folder.map(|it| it.join(format!("{}-{}", unit.index, file_name_of(&stem))));
            let saved = own.map_or(Ok(0), |it| audit.save_pairs(&it))?;
            let run = RunCommand { compile: entry.command_from_anywhere(), ..run.clone() };
            let guilty = audit.guilty().map(|it| audit.outline.functions[it.function].clone());
            let guilty = Some(Vec::from_iter(guilty)).filter(|it| !it.is_empty());
            let report = audit.report(form, Some(&run), Some(unit.name))?;
            Ok(Some((report, guilty.map(|it| (entry.clone(), it)), saved)))
        })?;
        let mut all =
            Self { report: AuditReport::default(), coverage, first_guilty: None, saved_pairs: 0 };
        for (report, guilty, saved) in files {
            all.report.merge(report);
            all.first_guilty = all.first_guilty.or(guilty);
            all.saved_pairs += saved;
        }
        if let Some(omission) = all.coverage.omission() {
            all.report.omit(omission);
        }
        Ok(all)
    }
}
