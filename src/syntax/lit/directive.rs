//! Finding a keyword's lines. As in lit, a keyword counts wherever it stands in a line.

use memchr::{memchr_iter, memmem};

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

fn has_end_mark(text: &str) -> bool {
    const MARK: &str = "END.";
    memmem::find_iter(text.as_bytes(), MARK).any(|start| {
        text[start + MARK.len()..].trim_start_matches([' ', '\t', '\r']).starts_with('\n')
    })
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
}
