//! Which parts of a checkpoint are no longer as they were written.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::format::{Fingerprint, Revision, Stage, is_ir, significant_lines};
use super::{Checkpoint, document};
use crate::Severity;
use crate::driver::llc::Error;
use crate::model::Span;

impl Checkpoint<'_> {
    /// The functions whose text has changed. Some may still mean the same.
    pub(super) fn revisions(&self) -> Result<Stage, Error> {
        let mut recorded = FxHashMap::<&str, Vec<Fingerprint>>::default();
        // Only functions without a name share one.
        for (name, fingerprint) in self.record.replay.functions.iter().rev() {
            recorded.entry(name).or_default().push(*fingerprint);
        }
        let (mut functions, mut intact) = (BTreeMap::new(), Vec::new());
        let mut strangers = Vec::new();
        for function in self.parsed.module.functions() {
            let (name, text) = (function.name(), document(function, self.text));
            match recorded.get_mut(&*name).and_then(Vec::pop) {
                Some(original) if original == Fingerprint::of_function(text) => {
                    intact.extend(function.span())
                }
                Some(original) if !name.is_empty() => {
                    functions
                        .insert(name.to_string(), Revision { original, text: text.to_owned() });
                }
                _ => strangers.push(function),
            }
        }
        self.refuse_mistakes(&intact)?;
        if let Some(function) = strangers.first() {
            let why = match &*function.name() {
                "" => "a function without a name cannot be edited".to_owned(),
                name => format!(
                    "the compile has no place for this function `{name}`: none can be added, repeated or renamed"
                ),
            };
            return Err(self.error_at(function.span().map(Span::start), why));
        }
        if let Some(name) =
            recorded.iter().filter(|(_, left)| !left.is_empty()).map(|it| it.0).min()
        {
            let why = format!(
                "the function `{name}` is gone, but none can be removed from a running compile"
            );
            return Err(self.error_at(None, why));
        }
        Ok(Stage { boundary: self.record.boundary.clone(), functions })
    }

    /// Refuses a syntax error, unless it is in text that llc wrote itself.
    fn refuse_mistakes(&self, intact: &[Span]) -> Result<(), Error> {
        let is_intact = |offset| {
            let next = intact.partition_point(|span| span.end() <= offset);
            intact.get(next).is_some_and(|span| span.start() <= offset)
        };
        let mut errors =
            self.parsed.errors.iter().filter(|error| error.severity() == Severity::Error);
        match errors.find(|error| !is_intact(error.span().start())) {
            Some(error) => Err(self.error_at(Some(error.span().start()), error.message())),
            None => Ok(()),
        }
    }

    pub(super) fn ir_is_edited(&self) -> bool {
        Fingerprint::of_ir(self.parsed.module.ir()) != self.record.replay.ir
    }

    /// The refusal of an edited IR document, at its first line that `pristine` MIR does not have.
    pub(super) fn refuse_ir_edit(&self, pristine: Option<&str>) -> Error {
        let span = self.parsed.module.ir().and_then(|ir| ir.span()).unwrap_or_default();
        let pristine = pristine.map(|mir| crate::parse(mir).module);
        let original = pristine.as_ref().and_then(|module| module.ir());
        let original = original.filter(|&ir| Fingerprint::of_ir(Some(ir)) == self.record.replay.ir);
        let differing = original.and_then(|original| {
            let mut old = original.lines().map(str::trim).filter(|line| is_ir(line));
            let new = self.text[span.range()].lines().map(str::trim).enumerate();
            new.filter(|(_, line)| is_ir(line)).find(|&(_, line)| old.next() != Some(line))
        });
        Error::AtLine {
            line: self.line_of(span.start()) + differing.map_or(0, |(index, _)| index),
            message:
                "the IR document has been edited, but the code was made from the old IR; edit \
                      the source and stop again. To call a function that the module does not \
                      declare, write `&name`"
                    .to_owned(),
        }
    }

    /// The line of the function `name` at which it first differs from `original`.
    pub(super) fn first_difference(&self, name: &str, original: &str) -> Option<usize> {
        let function = self.parsed.module.function(name)?;
        let mut old = significant_lines(original).map(|(_, line)| line);
        let mut new = significant_lines(document(function, self.text));
        let differing = new.find(|&(_, line)| old.next() != Some(line));
        Some(self.line_of(function.span()?.start()) + differing.map_or(0, |(index, _)| index))
    }

    /// llc's `error` at the line that it is about, if that is in one of the `edited` functions.
    /// Each comes with the line of its first edit.
    pub(super) fn blame(&self, error: Error, edited: &BTreeMap<String, usize>) -> Error {
        let (Error::Failed { messages, .. } | Error::Crashed { messages, .. }) = &error else {
            return error;
        };
        let is_named = |name: &str| {
            [format!("'@{name}'"), format!("function {name} "), format!("function:    {name}\n")]
                .iter()
                .any(|mention| messages.contains(mention))
        };
        // The assembler shows the line of inline assembly that it rejects.
        let assembly =
            messages.split_once("<inline asm>").and_then(|(_, rest)| rest.lines().nth(1));
        let assembly_line = |name: &str| {
            let function = self.parsed.module.function(name)?;
            let quoted = assembly?.trim();
            let mut lines = document(function, self.text).lines();
            let index =
                lines.position(|line| line.contains("INLINEASM") && line.contains(quoted))?;
            Some(self.line_of(function.span()?.start()) + index)
        };
        let line = edited.keys().find_map(|name| assembly_line(name));
        let line = line.or_else(|| edited.iter().find(|(name, _)| is_named(name)).map(|it| *it.1));
        match line.or_else(|| edited.values().copied().min()) {
            Some(line) => Error::AtLine { line, message: format!("with this edit, {error}") },
            None => error,
        }
    }

    pub(super) fn line_of(&self, offset: usize) -> usize {
        self.lines.line(offset)
    }

    pub(super) fn error_at(&self, offset: Option<usize>, message: impl Into<String>) -> Error {
        match offset {
            Some(offset) => Error::AtLine { line: self.line_of(offset), message: message.into() },
            None => Error::Refused(message.into()),
        }
    }
}
