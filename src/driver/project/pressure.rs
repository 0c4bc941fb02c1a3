//! The register pressure in every compile of a build.

use super::{Coverage, Project, Survey};
use crate::driver::llc::Error;
use crate::report::code::Code;
use crate::report::pressure::{Form, Report};
use crate::target::tables::TableSet;

pub(crate) struct ProjectPressure {
    pub shown: String,
    /// Whether every function has its figures.
    pub is_complete: bool,
    pub coverage: Coverage,
}

impl Survey<'_> {
    /// One report on each file's code after `pass`, or else ahead of the allocator.
    pub(crate) fn pressure(
        &self,
        project: &Project,
        pass: Option<&str>,
        form: Form,
        tables: &TableSet,
    ) -> Result<ProjectPressure, Error> {
        if form == Form::Json {
            let (reports, coverage) =
                self.each_module(project, pass, |code| Report::of_file(code, tables))?;
            let report = Report::joined(reports);
            let shown = Coverage::json(Some(&coverage), serde_json::json!(report));
            return Ok(ProjectPressure { shown, is_complete: report.is_complete(), coverage });
        }
        let (files, coverage) = self.each_module(project, pass, |code| {
            let (text, is_complete) =
                form.show(code, &Vec::from_iter(code.module.functions()), tables);
            (format!("# {}\n{text}", code.name), is_complete)
        })?;
        let (texts, completeness): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        Ok(ProjectPressure {
            shown: texts.join("\n"),
            is_complete: !completeness.contains(&false),
            coverage,
        })
    }

    fn each_module<T: Send>(
        &self,
        project: &Project,
        pass: Option<&str>,
        measure: impl Fn(&Code) -> T + Sync,
    ) -> Result<(Vec<T>, Coverage), Error> {
        self.each(project, |unit, _, mut stages| {
            let code = stages.code_for_pressure(pass, &unit.wanted, self.listener)?;
            let code = Code { name: unit.name.to_owned(), ..code };
            let has_code = code.module.functions().next().is_some();
            Ok(has_code.then(|| measure(&code)))
        })
    }
}
