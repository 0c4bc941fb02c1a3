//! What a snapshot keeps of an output, and when the two count as the same.

use super::Output;
use crate::model::Module;
use crate::report::short_mir::ShortMir;
use crate::support::align::unified_diff;
use crate::target::Target;

/// The text to store for an output.
pub(super) fn shorten(output: &Output) -> String {
    as_mir(output).map_or_else(|| output.text.clone(), |mir| mir.text)
}

/// How an output differs from what [`shorten`] once stored, if it does.
pub(super) fn difference(stored: &str, output: &Output) -> Option<String> {
    let mir = as_mir(output);
    if let Some(diff) = mir.as_ref().and_then(|mir| mir.difference_from(stored)) {
        return (!diff.is_empty()).then(|| format!("--- snapshot\n+++ output\n{diff}"));
    }
    let text = mir.as_ref().map_or(&output.text, |mir| &mir.text).as_str();
    (stored != text).then(|| unified_diff(["snapshot", "output"], [stored, text], 3))
}

fn as_mir(output: &Output) -> Option<ShortMir> {
    let llc = output.commands.iter().rfind(|command| command.calls("llc"));
    let target =
        llc.and_then(|llc| Target::with_llc_arguments(&Module::new(), None, &llc.arguments));
    ShortMir::new(&output.text, target)
}
