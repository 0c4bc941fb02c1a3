//! Editing a function as a MIR document, for passes that live outside this copy of mirkit.

use super::PassError;
use crate::Diagnostic;
use crate::model::Function;
use crate::support::diagnostic::LineIndex;
use crate::support::text::{newline, with_final_newline};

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
    let mut module =
        crate::parse(text).into_result().map_err(|errors| broken(&listing(text, &errors)))?;
    match &mut module.functions_mut().collect::<Vec<_>>()[..] {
        [only] => Ok(std::mem::replace(*only, Function::new(""))),
        all => Err(format!("it returned {} functions instead of one", all.len()).into()),
    }
}

pub(super) fn broken(listing: &str) -> String {
    format!("it returned broken MIR{listing}")
}

/// The first few `errors`, each under the line of `text` that it is about.
pub(super) fn listing(text: &str, errors: &[Diagnostic]) -> String {
    const SHOWN: usize = 5;
    const COLUMNS: usize = 160;
    let (lines, mut listing) = (LineIndex::new(text), String::new());
    for error in errors.iter().take(SHOWN) {
        let number = lines.line(error.span().start());
        let line = text.lines().nth(number - 1).unwrap_or_default().trim();
        let line: String = line.chars().take(COLUMNS).collect();
        let help = error.help().map(|help| format!(" ({help})")).unwrap_or_default();
        listing += &format!("\n  line {number} of the function: {error}{help}\n    {line}");
    }
    if errors.len() > SHOWN {
        listing += &format!("\n  and {} more", errors.len() - SHOWN);
    }
    listing
}
