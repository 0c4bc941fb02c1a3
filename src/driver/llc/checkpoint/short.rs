//! Checkpoints that show only some functions. The compile that they record is still the whole one.

use std::borrow::Cow;

use super::format::Fingerprint;
use super::{Checkpoint, Driver, document};
use crate::driver::llc::{Boundary, Error};
use crate::model::Function;
use crate::support::demangle;
use crate::support::text::{splice, with_final_newline};
use crate::transform::strip;

impl Driver<'_> {
    /// Makes checkpoints show these functions, or all if none is named.
    pub(crate) fn showing(mut self, names: &[String]) -> Result<Self, Error> {
        if names.is_empty() {
            return Ok(self);
        }
        let defined = self.compile.function_names()?;
        let symbols = defined.iter().map(|name| name.as_str());
        demangle::demand_all(names, symbols.clone())
            .map_err(|lack| Error::refused(format!("the compile {lack}")))?;
        self.only =
            Some(symbols.filter(|it| demangle::is_wanted(names, it)).map(String::from).collect());
        Ok(self)
    }

    /// `mir` with only the functions to show, and the IR that they need.
    pub(super) fn shortened<'m>(&self, mir: &'m str) -> Cow<'m, str> {
        let Some(only) = &self.only else { return mir.into() };
        let is_shown = |function: &Function| only.contains(&*function.name());
        let mut module = crate::parse(mir).module;
        // The functions keep llc's exact text, so that the replayed compile recognises them.
        let functions: String =
            module.functions().filter(|it| is_shown(it)).map(|it| document(it, mir)).collect();
        strip::retain_functions(&mut module, is_shown);
        let short = module.to_string();
        let module = crate::parse(&short).module;
        let first = module.functions().find_map(Function::span);
        (short[..first.map_or(short.len(), |span| span.start())].to_owned() + &functions).into()
    }

    /// Resumes a short checkpoint without the bridge, for which llc must read all of the functions.
    pub(super) fn restart_short(
        mut self,
        short: &Checkpoint<'_>,
        until: Option<&Boundary>,
        force: bool,
    ) -> Result<Vec<u8>, Error> {
        self.only = None;
        let pristine = self.llc_stops_at(short.boundary())?;
        let pristine = pristine.text();
        let (module, mut record) = (crate::parse(&*pristine).module, short.record.clone());
        let shown = std::mem::take(&mut record.replay.functions);
        let mut replacements = Vec::new();
        for function in module.functions() {
            let name = function.name().to_string();
            let own = Fingerprint::of_function(document(function, &pristine));
            let recorded = shown.iter().find(|it| it.0 == name).map(|it| it.1);
            if let (Some(edited), Some(span)) =
                (short.parsed.module.function(&name), function.span())
            {
                let text = with_final_newline(document(edited, short.text).to_owned());
                replacements.push((span.range(), text));
            }
            record.replay.functions.push((name, recorded.unwrap_or(own)));
        }
        (record.replay.ir, record.replay.only) = (Fingerprint::of_ir(module.ir()), None);
        let text = splice(&pristine, replacements);
        let whole = Checkpoint::of(&text, record);
        let restarted = self.restart(&whole, whole.stages()?, until, force);
        restarted.map_err(|error| match error {
            Error::AtLine { line, message } => match short.line_for(&whole, line) {
                Some(line) => Error::AtLine { line, message },
                None => Error::Refused(message),
            },
            other => other,
        })
    }
}

impl Checkpoint<'_> {
    /// Its line for that `line` of `whole`, if it shows the function there.
    fn line_for(&self, whole: &Checkpoint<'_>, line: usize) -> Option<usize> {
        self.parsed.module.functions().find_map(|function| {
            let there = whole.parsed.module.function(&function.name())?.span()?;
            let lines = whole.line_of(there.start())..whole.line_of(there.end());
            let start = self.line_of(function.span()?.start());
            lines.contains(&line).then(|| start + line - lines.start)
        })
    }
}
