//! Notes that someone has written beside the code, as in `RET 0  // here` or `RET 0  <-- here`.

use super::wrappers::first_without_keys;
use super::{Line, Pasted};
use crate::Diagnostic;
use crate::model::{Instruction, Span};
use crate::syntax::parse::parse_documents;

const MARKERS: [&str; 6] = ["//", "<-", "<=", "←", "# ", "<<"];

/// The offset and the marker of the line's note. It is outside quotes and comments.
fn note_in(line: &Line) -> Option<(usize, &'static str)> {
    let code = line.whole.split(';').next().filter(|_| !line.content().starts_with('#'))?;
    let is_free = |&at: &usize| {
        let before = &code[..at];
        before.chars().next_back().is_none_or(char::is_whitespace)
            && before.matches(['"', '`']).count().is_multiple_of(2)
    };
    let first = |marker| Some((code.match_indices(marker).map(|it| it.0).find(is_free)?, marker));
    MARKERS.into_iter().filter_map(first).min()
}

pub(super) fn notes(pasted: &Pasted) -> Option<Diagnostic> {
    let is_body_alone = first_without_keys(pasted).is_some();
    let note = |line: &Line| note_in(line).filter(|_| is_body_alone || line.has_error);
    let (line, (at, marker)) = pasted.lines.iter().find_map(|line| Some((line, note(line)?)))?;
    let mended = pasted.rewrite(|mended, line| match note(line) {
        Some((at, marker)) => {
            let (code, note) = line.whole.split_at(at);
            let sigil = if is_body_alone || !line.indentation().is_empty() { ";" } else { "#" };
            match marker {
                "//" | "# " => mended.extend([code, sigil, &note[marker.trim_end().len()..]]),
                _ => mended.extend([code, sigil, " ", note]),
            }
        }
        None => mended.push_str(line.whole),
    });
    let is_instruction =
        |line: &str| line.contains(['$', '%']) && line.parse::<Instruction>().is_ok();
    let is_cause = match is_body_alone {
        true => mended.lines().any(is_instruction),
        false => parse_documents(mended.clone()).errors.is_empty(),
    };
    let marker = marker.trim_end();
    let span = Span::new(line.start + at, line.start + at + marker.len());
    let message =
        format!("this note starts with `{marker}`, but a comment in a body starts with `;`");
    is_cause.then(|| pasted.error(span, &message, "make each note a comment", &mended))?
}
