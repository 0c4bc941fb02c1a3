//! `mirkit validate` on a whole compile, or on all those of a build.

use std::fs;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};

use super::llc::{CompileOptions, LlcOptions, Terminal};
use super::{Failure, Outcome, io, project};
use crate::app::reduce::TestWriter;
use crate::driver::audit::{Audit, AuditReport, Conclusion, Form, Scope};
use crate::driver::project::{Coverage, Project, ProjectAudit};
use crate::driver::stages::Stages;
use crate::report::verdict::RunCommand;
use crate::support::text::counted;

/// What to keep of a whole compile.
#[derive(clap::Args)]
#[command(next_help_heading = "For a compile")]
pub(super) struct KeepOptions {
    /// Write a small test of the first guilty pass to this file: MIR or, for instruction selection, IR
    #[arg(long, value_name = "FILE")]
    pub reduce: Option<PathBuf>,
    /// Write both versions of each pair that was not cleared into this folder
    #[arg(long, value_name = "FOLDER")]
    pub save_pairs: Option<PathBuf>,
}

impl KeepOptions {
    pub(super) fn is_any_given(&self) -> bool {
        self.reduce.is_some() || self.save_pairs.is_some()
    }

    /// Refuses to write the test over any of `inputs` or among the verdicts, and makes the folder.
    pub(super) fn prepare<'p>(
        &self,
        mut inputs: impl Iterator<Item = &'p Path>,
    ) -> Result<(), Failure> {
        if let Some(test) = &self.reduce {
            let output = io::Output { output: test.clone() };
            if io::is_standard(test) || inputs.any(|input| output.is(input)) {
                return Err(Failure::environment("--reduce needs a file other than the input"));
            }
        }
        let Some(folder) = &self.save_pairs else { return Ok(()) };
        fs::create_dir_all(folder).map_err(|error| {
            Failure::environment(format!("cannot make the folder {}: {error}", folder.display()))
        })
    }

    pub(super) fn note_innocence(&self) {
        if let Some(test) = &self.reduce {
            io::note(format_args!("note: no pass is guilty, so {} is not written", test.display()));
        }
    }

    fn note_saved(&self, pairs: usize) {
        if let Some(folder) = &self.save_pairs {
            io::note(format_args!("saved {} in {}", counted(pairs, "pair"), folder.display()));
        }
    }

    fn write_test(
        &self,
        audit: &Audit<'_>,
        stages: &Stages,
        options: &LlcOptions,
    ) -> Result<(), Failure> {
        let Some(path) = &self.reduce else { return Ok(()) };
        let llc =
            &stages.llc().cloned().map_or_else(|| options.find(Some(audit.outline.release)), Ok)?;
        let writer = TestWriter { llc, naming: options.naming(), path, say: &io::note };
        if !writer.of_audit(audit, stages.compile())? {
            let path = path.display();
            io::note(format_args!(
                "warning: {path} is not written; --save-pairs keeps both versions"
            ));
        }
        Ok(())
    }
}

/// What was asked of a compile or a build.
pub(super) struct Request<'a> {
    pub options: &'a CompileOptions,
    pub scope: Scope<'a>,
    pub form: Form,
    /// The command that runs the compile again, if it can be had again.
    pub command: Option<RunCommand>,
    pub keep: &'a KeepOptions,
}

impl Request<'_> {
    pub(super) fn compile(self, mut stages: Stages) -> Result<Outcome, Failure> {
        let Self { options, scope, form, keep, .. } = self;
        let inputs = options.inputs.iter().map(PathBuf::as_path);
        keep.prepare(inputs.chain([Path::new(&stages.outline().input)]))?;
        let audit = with_progress(&mut stages, scope)?;
        let outcome = self.show(&audit.report(form, self.command.as_ref(), None)?, None)?;
        if let Some(failure) = &audit.failure {
            io::note(format_args!("warning: the compile did not get to its end: {failure}"));
        }
        if let Some(folder) = &keep.save_pairs {
            keep.note_saved(audit.save_pairs(folder)?);
        }
        match outcome {
            Outcome::Findings => keep.write_test(&audit, &stages, &options.llc)?,
            _ => keep.note_innocence(),
        }
        Ok(outcome)
    }

    pub(super) fn project(self, build: &Path, may_use_bridge: bool) -> Result<Outcome, Failure> {
        let Self { options, scope, form, keep, .. } = self;
        let project = Project::read_changing(build, &options.flags)?;
        keep.prepare(project.entries.iter().map(|it| &*it.file))?;
        let command = self.command.clone().unwrap_or_default();
        let found = project::survey(scope.functions, may_use_bridge, &options.llc, |survey| {
            ProjectAudit::of(&project, survey, scope, form, &command, keep.save_pairs.as_deref())
        })?;
        let shown = self.show(&found.report, Some(&found.coverage))?;
        let outcome = project::account(&found.coverage, shown);
        keep.note_saved(found.saved_pairs);
        let Some((entry, functions)) = &found.first_guilty else {
            keep.note_innocence();
            return Ok(outcome);
        };
        if keep.reduce.is_some()
            && let Some(compile) = entry.compile(options.llc.timeout())?
        {
            let mut stages = Stages::of_compile(compile, may_use_bridge);
            let audit = with_progress(&mut stages, Scope { functions, ..scope })?;
            keep.write_test(&audit, &stages, &options.llc)?;
        }
        // A miscompile matters more than a file that failed.
        Ok(Outcome::Findings)
    }

    fn show(&self, report: &AuditReport, files: Option<&Coverage>) -> Result<Outcome, Failure> {
        let shown = match self.form {
            Form::Text(_) => report.text(),
            Form::Json => Coverage::json(files, report.json()),
        };
        let outcome = match report.conclusion {
            Conclusion::NoDifference => Outcome::Clean,
            Conclusion::CannotTell => Outcome::CannotTell,
            Conclusion::Different => Outcome::Findings,
        };
        outcome.despite_closed_pipe(io::print(shown))
    }
}

fn with_progress<'a>(stages: &mut Stages, scope: Scope<'a>) -> Result<Audit<'a>, Failure> {
    let style = |template| ProgressStyle::with_template(template).expect("a valid template");
    let bar = ProgressBar::no_length().with_style(style("{spinner} {pos} functions"));
    let audit = Audit::of(stages, scope, &Terminal, |outline| {
        if let (Some(expected), None) = (outline.expected_functions, bar.length()) {
            bar.set_length(expected as u64);
            bar.set_style(style("{wide_bar} {pos}/{len} functions, {eta} left"));
        }
        bar.set_position(outline.functions.len().saturating_sub(1) as u64);
    });
    bar.finish_and_clear();
    Ok(audit?)
}
