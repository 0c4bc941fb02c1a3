//! `mirkit validate` on a whole compile.

use std::fs;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use super::llc::{CompileOptions, Terminal};
use super::validate_reduce::{GuiltyPass, demand_own_file, note_innocence};
use super::{Failure, Outcome, audit, io};
use crate::app::reduce::{IrFault, Suspect};
use crate::driver::audit::{Audit, Baseline, Scope, Uncleared, llc_command};
use crate::driver::llc::{Compile, Llc, Tool, shell_line};
use crate::driver::stages::Stages;
use crate::report::verdict::RunCommand;
use crate::verify::validate::{Finding, Verdict};

/// A file's name has at most this much of a function's.
const NAME_LENGTH: usize = 80;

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
}

pub(super) fn run(
    (mut stages, options): (Stages, &CompileOptions),
    scope: Scope<'_>,
    as_json: bool,
    command: Option<&RunCommand>,
    keep: &KeepOptions,
) -> Result<Outcome, Failure> {
    if let Some(test) = &keep.reduce {
        let inputs = options.inputs.iter().map(PathBuf::as_path);
        demand_own_file(test, inputs.chain([Path::new(&stages.outline().input)]))?;
    }
    if let Some(folder) = &keep.save_pairs {
        fs::create_dir_all(folder).map_err(|error| {
            Failure::environment(format!("cannot make the folder {}: {error}", folder.display()))
        })?;
    }
    let audit = with_progress(&mut stages, scope)?;
    let shown = if as_json { audit::json(&audit, command) } else { audit::rich(&audit, command) };
    let outcome = audit::outcome(&audit).despite_closed_pipe(io::print(shown?))?;
    if let Some(failure) = &audit.failure {
        io::note(format_args!("warning: the compile did not get to its end: {failure}"));
    }
    if let Some(folder) = &keep.save_pairs {
        let functions: Vec<_> = audit.by_function().collect();
        functions.par_iter().try_for_each(|pairs| save(&audit, pairs, folder))?;
        let count = audit::counted(
            audit.uncleared.iter().filter(|it| has_two_versions(it)).count(),
            "pair",
        );
        io::note(format_args!("saved {count} in {}", folder.display()));
    }
    if let Some(test) = &keep.reduce {
        if outcome == Outcome::Findings {
            let own =
                stages.compile().map(|it| it.llc().clone()).filter(|it| it.kind() == Tool::Llc);
            let llc = own.map_or_else(|| options.llc.find(Some(audit.outline.release)), Ok)?;
            let named = options
                .llc
                .llc
                .iter()
                .flat_map(|it| ["--llc".to_owned(), it.display().to_string()]);
            write_test(&audit, stages.compile(), (&llc, named.collect()), test)?;
        } else {
            note_innocence(test);
        }
    }
    Ok(outcome)
}

/// Reduces the first fault that `llc` repeats: on the pass's input if it can, and else on the IR.
/// `naming` is the option that the user has named it with, if any.
fn write_test(
    audit: &Audit<'_>,
    compile: Option<&Compile>,
    (llc, naming): (&Llc, Vec<String>),
    path: &Path,
) -> Result<(), Failure> {
    let Scope { tables, budget, .. } = audit.scope;
    for guilty in audit.guilty() {
        let Verdict::Different(Finding { reason, .. }) = guilty.verdict else { continue };
        let suspect =
            Suspect { pass: &audit.outline.passes[guilty.pass].id.name, reason, tables, budget };
        let [input, _] = audit.files(&[guilty])?.remove(0);
        let culprit = GuiltyPass {
            suspect,
            function: &audit.outline.functions[guilty.function],
            input: &input,
        };
        if !guilty.is_selection() && culprit.write_test(llc, &audit.llc_arguments(guilty), path)? {
            return Ok(());
        }
        let Some(compile) = compile else { continue };
        let options =
            [&naming[..], &["--pass".to_owned(), audit::pass_name(audit, guilty.pass)]].concat();
        let fault =
            IrFault { llc, function: culprit.function, options, flags: compile.flags_for_llc() };
        if culprit.write_ir_test(&fault, &compile.ir()?, path)? {
            return Ok(());
        }
    }
    let path = path.display();
    io::note(format_args!("warning: {path} is not written; --save-pairs keeps both versions"));
    Ok(())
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

/// Writes the `pairs` of one function. Each file starts with the command that compares the two.
fn save(audit: &Audit<'_>, pairs: &[Uncleared], folder: &Path) -> Result<(), Failure> {
    let pairs = Vec::from_iter(pairs.iter().filter(|it| has_two_versions(it)));
    for (pair, texts) in pairs.iter().zip(audit.files(&pairs)?) {
        let (outline, pass) = (&audit.outline, &audit.outline.passes[pair.pass].id);
        let (function, name) = (plain(&outline.functions[pair.function]), plain(&pass.name));
        let stem = format!("{}-{function}.{name}-{}", pair.function, pass.instance);
        let names = ["before", "after"].map(|side| format!("{stem}.{side}.mir"));
        let options = ["--llvm", &outline.release.major().to_string(), "--pass", &pass.name];
        let command = shell_line(&[&options.map(String::from)[..], &names].concat());
        let [arguments, _] = audit.llc_arguments(pair);
        // llc cannot select from the reference.
        let run = (!pair.is_selection()).then(|| format!("# RUN: {}\n", llc_command(&arguments)));
        let heading = format!("{}# mirkit validate {command}\n", run.unwrap_or_default());
        for (name, text) in names.iter().zip(texts) {
            io::write(&folder.join(name), heading.clone() + &text)?;
        }
    }
    Ok(())
}

fn has_two_versions(pair: &Uncleared) -> bool {
    pair.basis != Baseline::NoReference
}

/// `name` as part of a file's name.
fn plain(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-';
    name.chars().take(NAME_LENGTH).map(|c| if is_plain(c) { c } else { '_' }).collect()
}
