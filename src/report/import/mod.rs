//! A dump as a module: for the commands that read machine code, and as MIR that llc loads.
//!
//! [`choose`] takes some stages from a log. [`Importer::read`] parses them, decides on a target and
//! a release, and fills in what those imply. That module says no more than the dump does, and its
//! spans point into the log. [`Imported::into_mir`] then adds the IR that llc demands.

mod choose;
mod complete;
mod debug_info;
mod guess;
mod masks;
mod note;
mod stub;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

pub(crate) use choose::{Chosen, Pick, choose};
pub(crate) use note::Note;

use crate::model::{Ir, LlvmVersion, Module, Releases};
use crate::report::check::Checker;
use crate::syntax::dump::log::{Clues, Entry};
use crate::syntax::dump::{self, Dumped};
use crate::target::tables::TableSet;
use crate::target::{Stated, Target};
use crate::{Diagnostic, FixKind, Severity};

/// What is known of a dump beforehand.
#[derive(Clone, Debug)]
pub(crate) struct Importer {
    target: Option<Target>,
    releases: Releases,
    tables: TableSet,
    clues: Clues,
}

/// Functions from a dump.
pub(crate) struct Imported {
    /// Its IR holds the triple, unless that is a guess, and nothing else. Its dialect is the newest
    /// release that could have printed it.
    pub module: Module,
    pub target: Option<Target>,
    /// What was guessed.
    pub notes: BTreeSet<Note>,
    releases: Releases,
    tables: TableSet,
}

/// The syntax errors of a dump, and the text that they point into.
pub(crate) struct Unreadable {
    pub text: String,
    pub errors: Vec<Diagnostic>,
}

impl Importer {
    pub(crate) fn new(stated: &Stated, tables: TableSet) -> Self {
        let releases =
            stated.llvm.map_or(Releases::ALL, |it| Releases::between(it.major(), it.major()));
        Self { target: stated.target.clone(), releases, tables, clues: Clues::default() }
    }

    /// For the dumps of a known compiler.
    pub(crate) fn of(target: Option<Target>, llvm: LlvmVersion) -> Self {
        Self::new(&Stated { target, llvm: Some(llvm), ..Stated::default() }, TableSet::built_in())
    }

    /// Takes what the rest of the log says.
    pub(crate) fn heed(&mut self, clues: &Clues) {
        (self.clues.triples, self.clues.release) = (clues.triples.clone(), clues.release);
    }

    /// Holds later stages of the same log to what this one showed.
    pub(crate) fn learn_from(&mut self, imported: &Imported) {
        (self.target, self.releases) = (imported.target.clone(), imported.releases);
    }

    /// Reads the text of one entry.
    pub(crate) fn read_alone(&self, text: &str) -> Result<Imported, Unreadable> {
        self.read_at(text.to_owned(), std::slice::from_ref(&(0..text.len())))
    }

    /// Reads entries of one log. The module's source has each on the lines that it has in the log.
    pub(crate) fn read(&self, entries: &[Entry]) -> Result<Imported, Unreadable> {
        let mut in_order: Vec<_> =
            entries.iter().filter_map(|it| Some((it.line, it.text.as_ref()?))).collect();
        in_order.sort();
        let (mut text, mut places, mut next_line) = (String::new(), Vec::new(), 1);
        for (line, entry) in in_order {
            text.extend(std::iter::repeat_n('\n', line.saturating_sub(next_line)));
            places.push(text.len()..text.len() + entry.len());
            text.push_str(entry);
            next_line = line + memchr::memchr_iter(b'\n', entry.as_bytes()).count();
        }
        self.read_at(text, &places)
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
        self.clues.release.inspect(|it| narrow(Releases::between(it.major(), it.major())));
        for dumped in dumped {
            module.add_function(dumped.function);
            masks.push(dumped.masks);
            narrow(dumped.releases);
        }
        let mut notes = BTreeSet::new();
        let mentioned = || guess::mentioned_target(&module, &self.clues, &self.tables);
        let known = self.target.clone().or_else(mentioned);
        let target = known.clone().or_else(|| guess::target(&module, &self.clues, &self.tables));
        if known.is_none() {
            notes.insert(
                target
                    .as_ref()
                    .map_or(Note::NoTarget, |it| Note::GuessedTarget(it.triple().into())),
            );
        }
        let releases = guess::releases(&module, &masks, releases, target.as_ref(), &self.tables);
        let release = releases.newest();
        notes.extend((releases.oldest() < release).then_some(Note::GuessedRelease(release)));
        let setting = complete::Setting::new(target.as_ref(), release, &self.tables);
        let source = Arc::new(source);
        for (function, masks) in module.functions_mut().zip(&masks) {
            (function.source.text, function.source.is_dump) = (Some(Arc::clone(&source)), true);
            setting.complete(function, masks, &mut notes);
        }
        module.set_ir(Some(Ir::new(&stub::heading(known.as_ref()))));
        (module.dialect, module.source) = (release, Some(source));
        Imported { module, target, notes, releases, tables: self.tables.clone() }
    }
}

impl Imported {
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
