//! Editing a function as a MIR document, for passes that live outside this copy of mirkit.

use super::PassError;
use crate::Diagnostic;
use crate::model::{Function, Module};
use crate::support::diagnostic::LineIndex;
use crate::support::text::{newline, with_final_newline};
use crate::verify::Finding;

/// Replaces `function` with what `editor` makes of its text, unless that is `None` or the same.
///
/// The editor sees plain line ends and a closing one, however the file was saved.
pub(super) fn edit(
    function: &mut Function,
    editor: impl FnOnce(&str) -> Result<Option<String>, PassError>,
) -> Result<(), PassError> {
    let written = function.to_string();
    let before = with_final_newline(written.replace("\r\n", "\n"));
    if let Some(after) = editor(&before)?.filter(|after| *after != before) {
        let had_opening = function.fences.start.is_some();
        *function = self::function(&after.replace("\r\n", "\n").replace('\n', newline(&written)))?;
        function.fences.start.take_if(|_| !had_opening);
    }
    Ok(())
}

/// The one function in `text`.
pub(super) fn function(text: &str) -> Result<Function, PassError> {
    let module =
        crate::parse(text).into_result().map_err(|errors| broken(&listing(text, &errors)))?;
    match module.functions().count() {
        1 => Ok(first_function(module)),
        count => Err(format!("it returned {count} functions instead of one").into()),
    }
}

/// The function of a module that was parsed from the text of one.
pub(super) fn first_function(mut module: Module) -> Function {
    let none = Function::new("");
    match module.functions_mut().next() {
        Some(first) => std::mem::replace(first, none),
        None => none,
    }
}

pub(super) fn broken(listing: &str) -> String {
    format!("it returned broken MIR{listing}")
}

/// The first few `errors`, each over the line of `text` that it is about.
pub(super) fn listing(text: &str, errors: &[Diagnostic]) -> String {
    let lines = LineIndex::new(text);
    first_few(errors, |error| {
        let number = lines.line(error.span().start());
        let line = text.lines().nth(number - 1).unwrap_or_default();
        entry(&format!("line {number} of the function"), error.message(), error.help(), line)
    })
}

/// The same for the verifier's findings, each over its instruction.
pub(super) fn findings(function: &Function, findings: &[Finding]) -> String {
    first_few(findings, |finding| {
        let block = finding.place().block(function).map(|it| function[it].header.number);
        let place = block.map_or("in its keys".to_owned(), |number| format!("in %bb.{number}"));
        let line = finding.place().instruction().map(|id| function[id].to_string());
        entry(&place, finding.message(), finding.help(), &line.unwrap_or_default())
    })
}

fn first_few<T>(errors: &[T], show: impl Fn(&T) -> String) -> String {
    const SHOWN: usize = 5;
    let more = (errors.len() > SHOWN).then(|| format!("\n  and {} more", errors.len() - SHOWN));
    errors.iter().take(SHOWN).map(show).chain(more).collect()
}

fn entry(place: &str, message: &str, help: Option<&str>, line: &str) -> String {
    const COLUMNS: usize = 160;
    let line: String = line.trim().chars().take(COLUMNS).collect();
    let help = help.map(|help| format!(" ({help})")).unwrap_or_default();
    format!("\n  {place}: {message}{help}\n    {line}").trim_end().to_owned()
}
