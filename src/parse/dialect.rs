//! Works out which release's layout a text is in, when nobody says.

use std::borrow::Cow;

use memchr::memmem;

use super::document::Section;
use crate::model::{LlvmVersion, Releases};

/// The newest release that the first function's keys and the text's spacing allow.
pub(crate) fn infer(text: &str, sections: &[Section]) -> LlvmVersion {
    let by_keys =
        sections.iter().find_map(|section| section.keys_only(text)).map(|it| it.releases());
    let allowed = by_keys.flatten().unwrap_or(Releases::ALL);
    let is_crlf = text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
    let text = if is_crlf { Cow::from(text.replace("\r\n", "\n")) } else { Cow::from(text) };
    narrow_by_spacing(&text, allowed).newest()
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
