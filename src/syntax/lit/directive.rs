//! Finding a keyword's lines. As in lit, the first keyword of a line counts, wherever it stands.

use memchr::{memchr_iter, memmem};

const KEYWORDS: [&str; 7] =
    ["RUN:", "DEFINE:", "REQUIRES:", "UNSUPPORTED:", "XFAIL:", "ALLOW_RETRIES:", "END."];

/// What follows a keyword, joined with the lines that continue it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Directive {
    /// Where it starts, counted from 1.
    pub line: usize,
    /// Ends in `\` only if the line that should continue it is missing.
    pub text: String,
}

/// The directives of `keyword`, such as `RUN:`, up to a line that ends in `END.`.
pub(crate) fn directives(text: &str, keyword: &str) -> Vec<Directive> {
    let mut found: Vec<Directive> = Vec::new();
    let (mut rest, mut line) = (text, 1);
    while let Some(start) = memmem::find(rest.as_bytes(), keyword.as_bytes()) {
        let skipped = &rest[..start];
        if has_end_mark(skipped) {
            break;
        }
        line += memchr_iter(b'\n', skipped.as_bytes()).count();
        let after = &rest[start + keyword.len()..];
        let value;
        (value, rest) = after.split_at(after.find('\n').unwrap_or(after.len()));
        if follows_a_keyword(skipped) {
            continue;
        }
        let value = with_line_numbers(value, line);
        match found.last_mut().filter(|last| last.text.ends_with('\\')) {
            Some(last) => {
                last.text.pop();
                last.text.push_str(value.trim_end());
            }
            None => found.push(Directive { line, text: value.trim().to_owned() }),
        }
    }
    found
}

/// Replaces `%(line)`, `%(line+N)` and `%(line-N)`.
fn with_line_numbers(text: &str, line: usize) -> String {
    const OPENING: &str = "%(line";
    let numbered = |piece: &str| {
        let (offset, rest) = piece.split_once(')')?;
        let offset = match offset.replace(' ', "") {
            none if none.is_empty() => 0,
            signed => signed.parse::<i32>().ok().filter(|_| signed.starts_with(['+', '-']))?,
        };
        Some(format!("{}{rest}", line as i64 + i64::from(offset)))
    };
    let mut pieces = text.split(OPENING);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, it| text + &numbered(it).unwrap_or_else(|| [OPENING, it].concat()))
}

fn has_end_mark(text: &str) -> bool {
    const MARK: &str = "END.";
    memmem::find_iter(text.as_bytes(), MARK).any(|start| {
        text[start + MARK.len()..].trim_start_matches([' ', '\t', '\r']).starts_with('\n')
            && !follows_a_keyword(&text[..start])
    })
}

/// Whether the last line of `before` has a keyword, so that the rest of that line is its value.
fn follows_a_keyword(before: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default();
    KEYWORDS.iter().any(|keyword| line.contains(keyword))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_continuations_and_stops_at_the_end_mark() {
        let text = "\n# RUN: a\\\n# note\n# RUN: b\n  ; RUN: c RUN: d \n# END.\r\n# RUN: e\n";
        let found = directives(text, "RUN:");
        let found: Vec<_> = found.iter().map(|it| (it.line, it.text.as_str())).collect();
        assert_eq!(found, [(2, "a b"), (5, "c RUN: d")]);
    }

    #[test]
    fn only_the_first_keyword_of_a_line_counts() {
        let text = "RUN: echo XFAIL: * END.\nREQUIRES: a RUN: b\nXFAIL: c\n";
        let values =
            |keyword| Vec::from_iter(directives(text, keyword).into_iter().map(|it| it.text));
        assert_eq!(values("RUN:"), ["echo XFAIL: * END."]);
        assert_eq!(values("XFAIL:"), ["c"]);
    }

    #[test]
    fn each_line_of_a_directive_has_its_own_number() {
        let found =
            directives("RUN: %(line) \\\nRUN: %(line), %(line + 3), %(line-1), %(lines)", "RUN:");
        assert_eq!(found[0].text, "1  2, 5, 1, %(lines)");
    }
}
