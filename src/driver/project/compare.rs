//! Comparing two builds, file by file.

use super::{Coverage, Project, Survey};
use crate::driver::llc::Error;
use crate::driver::stages::{Divergence, DivergenceCounts, Stages};
use crate::driver::stat::measure_both;
use crate::report::diff::Comparison;
use crate::report::stat::FunctionStat;
use crate::support::demangle;
use crate::target::tables::TableSet;

impl Survey<'_> {
    /// The figures of each function.
    pub(crate) fn measure(
        &self,
        builds: &[Project; 2],
        tables: &TableSet,
    ) -> Result<(Vec<FunctionStat>, Coverage), Error> {
        let (files, coverage) = self.each_pair(builds, |unit| {
            let mut functions = measure_both(unit.stages, &unit.wanted, tables, self.listener)?;
            functions.iter_mut().for_each(|it| it.file = Some(unit.name.to_owned()));
            Ok(Some(functions).filter(|it| !it.is_empty()))
        })?;
        Ok((files.into_iter().flatten().collect(), coverage))
    }

    /// The lines that show where each function parts.
    pub(crate) fn diverge(
        &self,
        builds: &[Project; 2],
        comparison: &Comparison,
        context: usize,
    ) -> Result<(Vec<String>, DivergenceCounts, Coverage), Error> {
        let (files, coverage) = self.each_pair(builds, |unit| {
            let (mut lines, mut counts) = (Vec::new(), DivergenceCounts::default());
            match unit.stages {
                [Some(old), Some(new)] => {
                    let found = |divergence: Divergence| {
                        counts.add(&divergence);
                        lines.extend(divergence.lines(Some(unit.name), context));
                        Ok::<_, Error>(())
                    };
                    counts.functions = Stages::diverge(
                        &mut [old, new],
                        &unit.wanted,
                        self.listener,
                        comparison,
                        found,
                    )?;
                }
                [old, new] => {
                    let build = if old.is_some() { "first" } else { "second" };
                    let compile = old.as_ref().or(new.as_ref()).and_then(Stages::compile);
                    let names =
                        compile.map(|it| it.function_names()).transpose()?.unwrap_or_default();
                    let is_wanted = |it: &&str| demangle::is_wanted(&unit.wanted, it);
                    counts.functions = names.iter().map(|it| it.as_str()).filter(is_wanted).count();
                    counts.parted = counts.functions;
                    lines.extend([
                        format!("# {} is in the {build} build only", unit.name),
                        String::new(),
                    ]);
                }
            }
            Ok((counts.functions > 0).then_some((lines, counts)))
        })?;
        let (mut lines, mut total) = (Vec::new(), DivergenceCounts::default());
        for (own, counts) in files {
            lines.extend(own);
            total.functions += counts.functions;
            total.parted += counts.parted;
            total.annotation_only += counts.annotation_only;
        }
        Ok((lines, total, coverage))
    }
}
