//! Turns the texts that a compiler prints into steps, each with the stage before it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Outline, Pass, PassChange, Stage};
use crate::Diagnostic;
use crate::driver::llc::{Error, Listener, Side};
use crate::model::Module;
use crate::report::import::{Importer, Note};
use crate::support::diagnostic::{LineIndex, quote};
use crate::syntax::dump::log::LogInfo;

const STAND_IN: &str = "(unnamed ";

/// What reports call a function such as `@0`, which has no name in MIR. `index` counts those.
pub(crate) fn stand_in_name(index: usize) -> String {
    format!("{STAND_IN}{})", index + 1)
}

/// What to ask a compile for, to get these functions. One without a name comes only with all.
pub(crate) fn asking_for(symbols: &[String]) -> &[String] {
    if symbols.iter().any(|it| it.starts_with(STAND_IN)) { &[] } else { symbols }
}

pub(super) enum Reader {
    Mir,
    /// It learns the target and the release as it goes, unless it has been told them.
    Dumps(Importer),
}

/// Where each function stands.
pub(super) struct Histories<'a, E> {
    outline: &'a mut Outline,
    reader: Reader,
    pub listener: &'a dyn Listener,
    visit: &'a mut dyn FnMut(PassChange<'_>) -> Result<(), E>,
    /// The text of each function's latest stage, with its line. A model is several times as large.
    latest: Vec<Option<(Arc<String>, usize)>>,
    /// The function and the pass of the last step, and its result.
    current: Option<(usize, usize, Stage)>,
    unnamed_functions: usize,
    warned: BTreeSet<Note>,
}

impl<'a, E: From<Error>> Histories<'a, E> {
    pub(super) fn new(
        outline: &'a mut Outline,
        reader: Reader,
        listener: &'a dyn Listener,
        visit: &'a mut dyn FnMut(PassChange<'_>) -> Result<(), E>,
    ) -> Self {
        let (latest, warned) = (Vec::new(), BTreeSet::new());
        Self {
            outline,
            reader,
            listener,
            visit,
            latest,
            current: None,
            unnamed_functions: 0,
            warned,
        }
    }

    pub(super) fn outline_mut(&mut self) -> &mut Outline {
        self.outline
    }

    pub(super) fn last_change(&self) -> Option<(&str, &Pass)> {
        let (function, pass, _) = self.current.as_ref()?;
        Some((&self.outline.functions[*function], &self.outline.passes[*pass]))
    }

    /// Adds a function, and returns its number.
    pub(super) fn begin(&mut self, symbol: &str) -> usize {
        let stand_in = stand_in_name(self.unnamed_functions);
        self.unnamed_functions += usize::from(symbol.is_empty());
        self.outline.functions.push(if symbol.is_empty() { stand_in } else { symbol.to_owned() });
        self.latest.push(None);
        self.latest.len() - 1
    }

    /// Takes what the lines between a log's dumps have said.
    pub(super) fn heed(&mut self, clues: &LogInfo) {
        if let Reader::Dumps(importer) = &mut self.reader {
            importer.heed(clues);
        }
    }

    /// Makes a step of `text`, unless the function is as it was.
    pub(super) fn take(
        &mut self,
        function: usize,
        pass: usize,
        side: Side,
        text: String,
        line: usize,
    ) -> Result<(), E> {
        let latest = self.latest[function].clone();
        if latest.as_ref().is_some_and(|(old, _)| **old == text) {
            return Ok(());
        }
        let before = match (&self.current, latest) {
            (Some((current, _, stage)), _) if *current == function => Some(stage.clone()),
            (_, Some((text, line))) => Some(self.read(function, String::clone(&text), line)?),
            (_, None) => None,
        };
        let after = self.read(function, text, line)?;
        self.latest[function] = after.module.source.clone().map(|text| (text, line));
        // Slot indexes come and go in a dump without a change to the code.
        if self.outline.is_from_dumps
            && before.as_ref().is_some_and(|it| it.function() == after.function())
        {
            return Ok(());
        }
        self.current = Some((function, pass, after.clone()));
        (self.visit)(PassChange {
            outline: self.outline,
            function,
            pass,
            side,
            before: before.as_ref(),
            after: &after,
        })
    }

    fn read(&mut self, function: usize, text: String, line: usize) -> Result<Stage, Error> {
        let module = self.parse(text).map_err(|(text, error)| {
            let at = LineIndex::new(&text).line(error.span().start());
            let name = quote(&self.outline.functions[function]);
            Error::refused(match self.outline.full_release {
                None => format!(
                    "{}:{}: cannot read this dump of {name}: {error}",
                    self.outline.input,
                    line + at - 1
                ),
                Some(_) => {
                    let printed = text.lines().nth(at - 1).unwrap_or_default().trim();
                    format!(
                        "cannot read what the compiler printed for {name}: {error}, in: {printed}"
                    )
                }
            })
        })?;
        Ok(Stage {
            module: Arc::new(module),
            line,
            is_dump: matches!(self.reader, Reader::Dumps(_)),
        })
    }

    fn parse(&mut self, text: String) -> Result<Module, (String, Diagnostic)> {
        let Reader::Dumps(importer) = &mut self.reader else {
            let crate::Parsed { module, errors } = crate::syntax::parse::parse_documents(text);
            return match errors.into_iter().next() {
                None => Ok(module),
                Some(error) => Err((module.source().unwrap_or_default().to_owned(), error)),
            };
        };
        let imported =
            importer.read_alone(&text).map_err(|mut it| (it.text, it.errors.remove(0)))?;
        importer.learn_from(&imported);
        (self.outline.target, self.outline.release) = (imported.target, imported.module.dialect());
        // A later function may yet show the target.
        for note in imported.notes.into_iter().filter(|it| it.is_warning() && *it != Note::NoTarget)
        {
            if self.warned.insert(note.clone()) {
                self.listener.warn(&note.to_string());
            }
        }
        Ok(imported.module)
    }
}
