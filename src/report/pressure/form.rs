//! The forms that the report takes, for one file or for several.

use super::{Report, VERSION, annotated, text};
use crate::model::Function;
use crate::report::code::Code;
use crate::target::Platform;
use crate::target::tables::TableSet;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Tables,
    /// The code, with the pressure beside each line.
    Annotated,
    Json,
}

impl Form {
    /// The report on `functions` of `code`, and whether each has its figures.
    pub(crate) fn show(
        self,
        code: &Code,
        functions: &[&Function],
        tables: &TableSet,
    ) -> (String, bool) {
        let platform = Platform::of(&code.module, &code.stated, tables);
        if self == Self::Annotated {
            return annotated(functions, platform.machine(), &code.module);
        }
        let report = Report::new(functions, platform.machine(), &code.module);
        (if self == Self::Json { report.json() } else { text(&report) }, report.is_complete())
    }
}

impl Report {
    /// That of every function of one file of a build.
    pub(crate) fn of_file(code: &Code, tables: &TableSet) -> Self {
        let platform = Platform::of(&code.module, &code.stated, tables);
        let functions = Vec::from_iter(code.module.functions());
        let mut report = Self::new(&functions, platform.machine(), &code.module);
        report.functions.iter_mut().for_each(|it| it.file = Some(code.name.clone()));
        report
    }

    pub(crate) fn joined(reports: Vec<Self>) -> Self {
        Self {
            version: VERSION,
            functions: reports.into_iter().flat_map(|it| it.functions).collect(),
        }
    }
}
