//! Which release's spacing a text has, so that new lines are printed like the old ones.
//!
//! This decides nothing but layout. The release that a file is for is `Platform`'s to decide.

use std::borrow::Cow;

use memchr::memmem;

use crate::model::yaml::Value;
use crate::model::{Function, LlvmVersion, Releases};

/// The newest release that the first function's keys and the text's spacing allow.
pub(crate) fn infer(text: &str, first: Option<&Function>) -> LlvmVersion {
    let allowed = first.and_then(Function::releases).unwrap_or(Releases::ALL);
    if first.is_some_and(omits_save_point) && allowed.contains(LlvmVersion::NEWEST) {
        return LlvmVersion::NEWEST;
    }
    // llc leaves nothing at the end of its first lines, so an editor put that on every line.
    let first_lines =
        text.split_inclusive('\n').take(8).filter(|line| !line.trim_ascii().is_empty());
    let line_ends = first_lines.map(|line| &line[line.trim_ascii_end().len()..]);
    let text = match line_ends.filter(|end| end.ends_with('\n')).min_by_key(|end| end.len()) {
        None | Some("\n") => Cow::from(text),
        Some(line_end) => Cow::from(text.replace(line_end, "\n")),
    };
    narrow_by_spacing(&text, allowed).newest()
}

/// Until LLVM 21, llc wrote `savePoint` whenever it wrote the keys that are at their defaults.
fn omits_save_point(function: &Function) -> bool {
    let frame = function.properties.get("frameInfo").and_then(Value::as_map);
    function.properties.bool("hasEHContTarget") == Some(false)
        && frame.is_some_and(|frame| {
            frame.get("localFrameSize").is_some() && frame.get("savePoint").is_none()
        })
}

fn narrow_by_spacing(text: &str, mut allowed: Releases) -> Releases {
    let bytes = text.as_bytes();
    let has = |needle: &str| memmem::find(bytes, needle.as_bytes()).is_some();
    let mut narrow = |releases: Releases, is_shown: &dyn Fn() -> bool| {
        // Searching is skipped where it could not change the answer.
        if let Some(narrower) =
            allowed.intersect(releases).filter(|it| it.newest() != allowed.newest())
            && is_shown()
        {
            allowed = narrower;
        }
    };
    let mut ends = memmem::find_iter(bytes, b"\n...").peekable();
    let is_spaced_by_old_llc = ends.peek().is_some()
        && ends.all(|end| text[..end].ends_with('\n'))
        && (has("; ModuleID") || has("\nbody:             |\n"));
    narrow(Releases::until(20), &|| is_spaced_by_old_llc);
    narrow(Releases::until(18), &|| {
        is_spaced_by_old_llc
            && (has("successors: \n") || has("\n  \n  \n  bb.") || has_blank_last_block(text))
    });
    narrow(Releases::between(21, 21), &|| {
        let follows = |at: usize| {
            crate::model::Clause::KEYWORDS.iter().any(|clause| text[at + 3..].starts_with(clause))
        };
        memmem::find_iter(bytes, b",  ").any(follows)
    });
    allowed
}

/// Whether some body ends in the blank line that old releases put after a block's lists.
fn has_blank_last_block(text: &str) -> bool {
    memmem::find_iter(text.as_bytes(), b"\n  \n\n...").any(|at| {
        let line = text[..at].rsplit('\n').next().unwrap_or_default();
        line.starts_with("    liveins:") || line.starts_with("    successors:")
    })
}
