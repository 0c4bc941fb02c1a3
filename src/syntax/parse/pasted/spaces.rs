//! White space that was added, lost or changed for another kind.

use std::cmp::Reverse;
use std::ops::Range;

use super::{Line, Pasted, is_label, is_marker};
use crate::Diagnostic;
use crate::model::Span;
use crate::support::text::plain_space;
use crate::syntax::parse::parse_documents;

/// The characters outside quotes and comments that show as a space or as nothing, each with the
/// text that it stands for.
fn odd_characters_in(line: &str) -> impl Iterator<Item = (Range<usize>, &'static str)> {
    let (mut quote, mut in_comment) = (None, false);
    line.char_indices().filter_map(move |(at, c)| {
        let is_exempt = quote.is_some() || in_comment;
        let meant = match c {
            // A terminal's change of colour.
            '\x1b' => {
                let codes = line[at + 1..].strip_prefix('[')?;
                let rest = codes.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
                return Some((at..line.len() - rest.strip_prefix(['m', 'K'])?.len(), ""));
            }
            _ if let Some(plain) = plain_space(c).filter(|_| !is_exempt) => plain,
            _ => {
                match (quote, c) {
                    (None, '"' | '\'') => quote = Some(c),
                    (None, ';' | '#') => in_comment = true,
                    _ => quote = quote.filter(|&opening| opening != c),
                }
                return None;
            }
        };
        Some((at..at + c.len_utf8(), meant))
    })
}

pub(super) fn odd_characters(pasted: &Pasted) -> Option<Diagnostic> {
    let line = pasted.lines.iter().find(|line| line.has_error)?;
    let (first, meant) = odd_characters_in(line.whole).next()?;
    let mended = pasted.rewrite(|mended, line| {
        mended.push_str(&crate::support::text::splice(line.whole, odd_characters_in(line.whole)));
    });
    let code = u32::from(line.whole[first.clone()].chars().next()?);
    let (message, remedy) = match (code, meant) {
        (0x1b, _) => ("this text holds a terminal's colour codes".to_owned(), "remove them"),
        (_, "") => (format!("this is the invisible character U+{code:04X}"), "remove each one"),
        (0xa0, _) => ("this is a no-break space, U+00A0".to_owned(), "write plain spaces"),
        _ => (format!("this is U+{code:04X}, which only looks like a space"), "write plain spaces"),
    };
    let span = Span::new(line.start + first.start, line.start + first.end);
    pasted.error(span, &message, remedy, &mended)
}

/// The same indentation before every line. A copy often starts after that of the first.
pub(super) fn margin(pasted: &Pasted) -> Option<Diagnostic> {
    let margin = pasted.filled().rfind(|line| is_marker(line.content()))?.indentation();
    let has_margin = |line: &&Line| line.whole.starts_with(margin);
    let mut others = pasted.filled().skip(1).filter(|line| !line.content().starts_with('#'));
    (!margin.is_empty() && others.all(|line| has_margin(&line))).then_some(())?;

    let mended = pasted.rewrite(|mended, line| {
        mended.push_str(line.whole.strip_prefix(margin).unwrap_or(line.rest()));
    });
    let start = pasted.filled().find(has_margin)?.start;
    let message = "this text is indented, but `---` and `...` must start their lines";
    pasted.error(Span::new(start, start + margin.len()), message, "remove the indentation", &mended)
}

pub(super) fn tabs(pasted: &Pasted) -> Option<Diagnostic> {
    // Past the indentation that YAML asks for, a body may have tabs.
    let is_tabbed = |line: &Line| {
        line.indentation().find('\t').is_some_and(|spaces| spaces < 2 || line.has_error)
    };
    let first = pasted.lines.iter().find(|line| line.has_error && is_tabbed(line))?;
    let columns = |line: &Line, width: usize| {
        let advance = |at: usize, byte| at + if byte == b'\t' { width - at % width } else { 1 };
        line.indentation().bytes().fold(0, advance)
    };
    let attempts = [2, 4, 8].map(|width| {
        let mended = pasted.rewrite(|mended, line| match is_tabbed(line) {
            true => mended.extend([&" ".repeat(columns(line, width)), line.rest()]),
            false => mended.push_str(line.whole),
        });
        // The right width nests what follows a colon, and lines up the rest.
        let neighbours = pasted.filled().zip(pasted.filled().skip(1));
        let fits = |(above, below): &(&Line, &Line)| match above.content().ends_with(':') {
            true => columns(above, width) < columns(below, width),
            false => columns(above, width) == columns(below, width),
        };
        let fitting = neighbours.filter(fits).count();
        (parse_documents(mended.clone()).errors.len(), Reverse(fitting), mended)
    });
    let (errors, _, mended) =
        attempts.iter().min_by_key(|(errors, fitting, _)| (errors, fitting))?;
    (*errors < pasted.error_count).then_some(())?;
    let message = "this line is indented with a tab, and YAML needs spaces";
    pasted.error(first.indentation_span(), message, "indent with spaces", mended)
}

/// A body or the IR at the left edge, as a web page shows them.
pub(super) fn lost_indentation(pasted: &Pasted) -> Option<Diagnostic> {
    let (mut first, mut above, mut is_inside) = (None, "", false);
    let mended = pasted.rewrite(|mended, line| {
        let content = line.content();
        if !content.is_empty() {
            let opens_body =
                above.starts_with("body:") && above.ends_with('|') && is_label(content);
            is_inside |= (opens_body || above == "--- |") && line.indentation().is_empty();
            is_inside &= !is_marker(content) && !content.starts_with("name: ");
            above = content;
            if is_inside && !line.whole.starts_with('#') {
                first.get_or_insert(line.content_span());
                mended.push_str("  ");
            }
        }
        mended.push_str(line.whole);
    });
    let message = "the lines after `|` have lost their indentation";
    pasted.error(first?, message, "indent them", &mended)
}
