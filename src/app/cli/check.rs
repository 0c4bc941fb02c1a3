//! `mirkit check`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::code::{self, DumpOptions, Opened, StageOption};
use super::io::{self, Input};
use super::options::TargetOption;
use super::plugins::PluginOptions;
use super::tables::TablesOption;
use super::{Failure, LinkedPlugin, Outcome, batch, report};
use crate::FixKind;
use crate::model::LlvmVersion;
use crate::report::check::{Checker, Fixed, json};
use crate::target::Stated;

/// Report what llc's parser and verifier would refuse, in one run and without LLVM
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mirkit check test.mir\n  \
    mirkit check --llvm 22 --format short test/CodeGen\n  mirkit check --fix --lossy stopped.mir")]
pub(super) struct Args {
    /// .mir files, folders of them, dumps, or `-`
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The LLVM release, from 12 to 23 or `trunk` [default: any that has the file's keys]
    #[arg(long, value_name = "VERSION")]
    llvm: Option<LlvmVersion>,
    #[command(flatten)]
    target: TargetOption,
    #[command(flatten)]
    plugins: PluginOptions,
    #[command(flatten)]
    tables: TablesOption,
    #[command(flatten)]
    stage: StageOption,
    /// How to show what is found
    #[arg(long, value_enum, default_value_t = Format::Rich)]
    format: Format,
    /// Apply the lossless and the certain fixes in place. For `-`, print the fixed text
    #[arg(long)]
    fix: bool,
    /// With --fix, also drop what llc cannot read, and say what was lost
    #[arg(long, requires = "fix")]
    lossy: bool,
    /// Leave out the verifier, for tests whose code is wrong on purpose
    #[arg(long)]
    no_verify: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// With an excerpt of the file
    Rich,
    /// One line each: `file:line:col: error: ...`
    Short,
    /// One versioned JSON document
    Json,
}

/// What there is to say about one file.
struct FileReport {
    outcome: Outcome,
    findings: String,
    notes: String,
    /// The file's name and why its target's names were left alone, if they were.
    unchecked: Option<(String, String)>,
    json: Option<serde_json::Value>,
}

pub(super) fn run(args: Args, linked: &[LinkedPlugin<'_>]) -> Result<Outcome, Failure> {
    let (tables, target) = (args.tables.load()?, args.target.target.as_deref());
    let formatters = args.plugins.formatters(linked)?;
    let reading = DumpOptions::new(Stated::new(target, args.llvm), &tables);
    let checker = Checker::new()
        .with_llvm(args.llvm)
        .with_target(target)
        .with_tables(tables)
        .with_verifier(!args.no_verify)
        .with_formatters(formatters);
    checker.vet_target().map_err(Failure::environment)?.into_iter().for_each(io::note);
    let files = batch::mir_files(&args.paths)?;
    let results = batch::each(&files, |file| {
        check_file(file, &checker, &reading, &args).map_err(Failure::show)
    });
    let outcomes = results.iter().map(|it| it.as_ref().map_or_else(|&it| it, |it| it.outcome));
    let outcome = outcomes.max().unwrap_or(Outcome::Clean);
    let prints_text = args.fix && files.iter().any(|file| io::is_standard(file));
    outcome.despite_closed_pipe(show(results.into_iter().flatten(), args.format, prints_text))
}

/// If the fixed text of `-` is printed, it has standard output to itself.
fn show(
    results: impl Iterator<Item = FileReport>,
    format: Format,
    prints_text: bool,
) -> Result<(), Failure> {
    let print = |findings: &str| {
        if !prints_text {
            return io::print(findings);
        }
        findings.lines().for_each(io::note);
        Ok(())
    };
    let mut documents = Vec::new();
    let mut unchecked_files = BTreeMap::<String, Vec<String>>::new();
    for FileReport { findings, notes, unchecked, json, .. } in results {
        print(&findings)?;
        notes.lines().for_each(io::note);
        documents.extend(json);
        if let Some((name, why)) = unchecked.filter(|_| format != Format::Json) {
            unchecked_files.entry(why).or_default().push(name);
        }
    }
    for (why, names) in unchecked_files {
        let others =
            if names.len() > 1 { format!(" and {} more", names.len() - 1) } else { "".into() };
        io::note(format_args!("{}{others}: note: {why} (see --target and --tables)", names[0]));
    }
    if format == Format::Json { print(&json::document(documents)) } else { Ok(()) }
}

fn check_file(
    path: &Path,
    checker: &Checker,
    reading: &DumpOptions<'_>,
    args: &Args,
) -> Result<FileReport, Failure> {
    let kinds: &[_] = match (args.fix, args.lossy) {
        (false, _) => &[],
        (true, false) => &[FixKind::Lossless, FixKind::Certain],
        (true, true) => &[FixKind::Lossless, FixKind::Certain, FixKind::Lossy],
    };
    let (name, fixed) = match code::open(path)? {
        Opened::Mir(Input { name, text }) => (name, checker.fix(text, kinds)),
        Opened::Dump(dump) if args.fix => {
            let why = format!(
                "{} is a dump; `mirkit import` writes it as MIR, which can be fixed",
                dump.name
            );
            return Err(Failure::refused(why));
        }
        Opened::Dump(dump) => {
            let name = dump.name.clone();
            let report = reading.import(*dump, args.stage.pick())?.check(checker);
            (name, Fixed { report, repairs: Vec::new() })
        }
    };
    let Fixed { report, repairs } = &fixed;
    if !repairs.is_empty() || args.fix && io::is_standard(path) {
        io::write(path, report.text())?;
    }
    let outcome = Outcome::clean_if(!report.has_errors());
    let findings = match args.format {
        Format::Rich => report::rich(&name, report.text(), report.diagnostics()),
        Format::Short => report::short(&name, report.text(), report.diagnostics()),
        Format::Json => String::new(),
    };
    let notes = if args.format == Format::Json { String::new() } else { fixed.notes(&name, kinds) };
    let json = (args.format == Format::Json).then(|| json::file(&name, report, repairs));
    let unchecked = report.unchecked().map(|why| (name, why.to_string()));
    Ok(FileReport { outcome, findings, notes, unchecked, json })
}
