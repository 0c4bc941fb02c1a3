//! A dump as a module: for the commands that read machine code, and as MIR that llc loads.
//!
//! [`Importer::read_log`] takes some stages from a log, parses them, asks `Platform` for the target
//! and the release, and fills in what follows from them. The resulting module says no more than the
//! dump does, and its spans point into the log. [`Imported::into_mir`] adds the IR that llc demands.

mod choose;
mod complete;
mod debug_info;
mod masks;
mod note;
mod stub;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead};
use std::ops::Range;
use std::sync::Arc;

pub(crate) use choose::StageChoice;
pub(crate) use note::Note;

use crate::model::{Ir, LlvmVersion, Module, Releases, Span};
use crate::report::check::{Checker, Report};
use crate::support::demangle;
use crate::syntax::dump::log::{Entry, Log, LogInfo};
use crate::syntax::dump::{self, Dumped, LocatedError, VerifierError};
use crate::target::tables::TableSet;
use crate::target::{DumpHints, Platform, Stated, Target};
use crate::{Diagnostic, FixKind, Severity};

/// What is known of a dump beforehand.
#[derive(Clone, Debug)]
pub(crate) struct Importer {
    target: Option<Target>,
    releases: Releases,
    tables: TableSet,
    /// The triples that the log mentions.
    triples: Vec<String>,
    mentioned_release: Option<LlvmVersion>,
}

/// Functions from a dump.
#[derive(Clone)]
pub(crate) struct Imported {
    /// Its IR holds the triple, unless that is a guess, and nothing else. Its dialect is the newest
    /// release that could have printed it.
    pub module: Module,
    pub target: Option<Target>,
    /// What was guessed.
    pub notes: BTreeSet<Note>,
    /// The log breaks off in a dump or in a pass.
    pub is_cut_off: bool,
    verifier_errors: Vec<LocatedError>,
    releases: Releases,
    tables: TableSet,
}

/// The syntax errors of a dump, and the text that they point into.
pub(crate) struct Unreadable {
    pub text: String,
    pub errors: Vec<Diagnostic>,
}

/// Why a log gave no functions.
pub(crate) enum LogError {
    Io(io::Error),
    /// What is wrong with the log, in words that follow its name.
    Unusable(String),
    Syntax(Unreadable),
}

impl Importer {
    pub(crate) fn new(stated: &Stated, tables: TableSet) -> Self {
        let releases =
            stated.llvm.map_or(Releases::ALL, |it| Releases::between(it.major(), it.major()));
        Self {
            target: stated.target.clone(),
            releases,
            tables,
            triples: Vec::new(),
            mentioned_release: None,
        }
    }

    /// For the dumps of a known compiler.
    pub(crate) fn of(target: Option<Target>, llvm: LlvmVersion) -> Self {
        Self::new(&Stated { target, llvm: Some(llvm), ..Stated::default() }, TableSet::built_in())
    }

    /// Takes what the rest of the log says.
    pub(crate) fn heed(&mut self, clues: &LogInfo) {
        (self.triples, self.mentioned_release) = (clues.triples.clone(), clues.release);
    }

    /// Fixes the target and the releases at what `imported` showed, for later stages of the same log.
    pub(crate) fn learn_from(&mut self, imported: &Imported) {
        (self.target, self.releases) = (imported.target.clone(), imported.releases);
    }

    /// Reads the text of one entry.
    pub(crate) fn read_alone(&self, text: &str) -> Result<Imported, Unreadable> {
        self.read_at(text.to_owned(), std::slice::from_ref(&(0..text.len())))
    }

    /// Reads `log` once, for the stage of each pick. With no `functions` named, all are wanted.
    /// `say` gets each note and warning about the log, which `name` stands for.
    pub(crate) fn read_log<const N: usize>(
        mut self,
        name: &str,
        log: Log<impl BufRead>,
        functions: &[String],
        picks: [StageChoice<'_>; N],
        say: impl Fn(String),
    ) -> Result<[Imported; N], LogError> {
        let chosen = choose::choose(log, functions, &picks).map_err(LogError::Io)?;
        let choose::SelectedDumps { entries, remarks, clues } =
            chosen.map_err(LogError::Unusable)?;
        clues
            .warnings()
            .for_each(|(line, warning)| say(format!("{name}:{line}: warning: {warning}")));
        remarks.iter().for_each(|remark| say(format!("{name}: note: {remark}")));
        self.heed(&clues);
        let read = |entries: Vec<Entry>| {
            let is_wanted = |error: &&VerifierError| match picks[..] {
                [StageChoice::Last] => {
                    error.function.as_ref().is_none_or(|it| demangle::is_wanted(functions, it))
                }
                [_] => entries.iter().any(|entry| Some(entry.line) == error.dump_line),
                _ => false,
            };
            let errors = Vec::from_iter(clues.verifier_errors.iter().filter(is_wanted));
            Ok(Imported { is_cut_off: clues.is_cut_off(), ..self.read(&entries, &errors)? })
        };
        let stages: Vec<_> =
            entries.into_iter().map(read).collect::<Result<_, _>>().map_err(LogError::Syntax)?;
        Ok(stages.try_into().unwrap_or_else(|_| unreachable!("each pick has its stage")))
    }

    /// The module's source has each entry, and the heading of each error, on its line of the log.
    fn read(&self, entries: &[Entry], errors: &[&VerifierError]) -> Result<Imported, Unreadable> {
        let dumps: BTreeMap<_, _> =
            entries.iter().filter_map(|it| Some((it.line, it.text.as_ref()?))).collect();
        let mut pieces = dumps.clone();
        pieces.extend(errors.iter().map(|error| (error.heading.0, &error.heading.1)));
        let (mut text, mut spans, mut next_line) = (String::new(), BTreeMap::new(), 1);
        for (line, piece) in pieces {
            text.extend(std::iter::repeat_n('\n', line.saturating_sub(next_line)));
            spans.insert(line, text.len()..text.len() + piece.len());
            text.push_str(piece);
            next_line = line + memchr::memchr_iter(b'\n', piece.as_bytes()).count();
        }
        let mut imported =
            self.read_at(text, &Vec::from_iter(dumps.keys().map(|line| spans[line].clone())))?;

        let text = imported.module.source().unwrap_or_default();
        let span = |line| {
            spans
                .get(&line)
                .map(|it| Span::new(it.start, it.start + text[it.clone()].trim_ascii_end().len()))
        };
        let locate = |error: &&VerifierError| {
            let code = error.dump_line.and_then(span).map(|dump| error.locate(text, dump));
            let span = code.or(span(error.heading.0)).unwrap_or_default();
            LocatedError { message: error.message.clone(), span, has_code: code.is_some() }
        };
        imported.verifier_errors = errors.iter().map(locate).collect();
        let is_read =
            |error: &&&VerifierError| error.dump_line.is_some_and(|it| dumps.contains_key(&it));
        imported.notes.extend(errors.iter().find(is_read).map(|error| Note::Reported {
            message: error.message.clone(),
            has_intervals: error.has_intervals,
        }));
        Ok(imported)
    }

    fn read_at(&self, text: String, places: &[Range<usize>]) -> Result<Imported, Unreadable> {
        match dump::read(&text, places) {
            Ok(dumped) => Ok(self.complete(dumped, text)),
            Err(errors) => Err(Unreadable { text, errors }),
        }
    }

    fn complete(&self, dumped: Vec<Dumped>, source: String) -> Imported {
        let (mut module, mut masks, mut releases) = (Module::new(), Vec::new(), self.releases);
        let mut narrow = |shown| releases = releases.intersect(shown).unwrap_or(releases);
        self.mentioned_release.inspect(|it| narrow(Releases::between(it.major(), it.major())));
        let mut notes = BTreeSet::new();
        for dumped in dumped {
            notes.extend(dumped.is_fragment.then_some(Note::Fragment));
            module.add_function(dumped.function);
            masks.push(dumped.masks);
            narrow(dumped.releases);
        }
        let hints = DumpHints { target: self.target.as_ref(), triples: &self.triples, releases };
        let platform = Platform::of_dump(&module, hints, masks::fit(&module, &masks), &self.tables);
        let (target, known) = (platform.target().cloned(), platform.named_target().cloned());
        let releases = platform.releases();
        drop(platform);
        if known.is_none() {
            notes.insert(
                target
                    .as_ref()
                    .map_or(Note::NoTarget, |it| Note::GuessedTarget(it.triple().into())),
            );
        }
        let release = releases.newest();
        notes.extend((releases.oldest() < release).then_some(Note::GuessedRelease(release)));
        let completer = complete::Completer::new(target.as_ref(), release, &self.tables);
        let source = Arc::new(source);
        for (function, masks) in module.functions_mut().zip(&masks) {
            (function.source.text, function.source.is_dump) = (Some(Arc::clone(&source)), true);
            completer.complete(function, masks, &mut notes);
        }
        module.set_ir(Some(Ir::new(&stub::heading(known.as_ref()))));
        (module.dialect, module.source) = (release, Some(source));
        let (tables, verifier_errors) = (self.tables.clone(), Vec::new());
        Imported { module, target, notes, is_cut_off: false, verifier_errors, releases, tables }
    }
}

impl Imported {
    /// What `checker` finds in the code, and what llc's verifier has found besides.
    pub(crate) fn check(&self, checker: &Checker) -> Report {
        checker.check_dump(
            &self.module,
            &self.verifier_errors,
            self.notes.contains(&Note::Fragment),
        )
    }

    /// The text of a `.mir` file, and all that the file lacks or makes up. Its head says so too.
    pub(crate) fn into_mir(self) -> (String, BTreeSet<Note>) {
        let Self { mut module, target, mut notes, tables, .. } = self;
        notes.insert(Note::Subtarget);
        notes.extend(module.functions().flat_map(note::omissions));
        stub::add_ir(&mut module, target.as_ref(), &tables, &mut notes);

        // llc cannot read all that it prints, and `check` knows the remedies.
        let checker = Checker::new().with_llvm(module.dialect()).with_tables(tables);
        let fixed = checker.fix(module.to_canonical(), &[FixKind::Lossless, FixKind::Lossy]);
        let losses = fixed.repairs.into_iter().filter(|repair| repair.kind == FixKind::Lossy);
        notes.extend(losses.map(|repair| Note::Repair(repair.description)));
        let mut errors =
            fixed.report.diagnostics().iter().filter(|it| it.severity() == Severity::Error);
        notes.extend(errors.next().map(|error| Note::Refused(error.message().to_owned())));

        let heading =
            notes.iter().map(|note| format!("# - {}\n", note.to_string().replace('\n', " ")));
        let heading: String = heading.collect();
        (format!("# Imported from a dump:\n{heading}{}", fixed.report.text()), notes)
    }
}
