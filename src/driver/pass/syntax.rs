//! The text of a pipeline: `name`, or `name<parameters>`, with commas between.

use crate::Diagnostic;
use crate::model::Span;
use crate::support::diagnostic::quote;

/// One pass, as a pipeline mentions it.
#[derive(Debug)]
pub(super) struct Mention<'t> {
    pub name: &'t str,
    pub name_span: Span,
    /// What stands between the brackets, untouched.
    pub parameters: &'t str,
    pub span: Span,
}

pub(super) fn mistake(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("pipeline", span, message)
}

/// The passes that `text` mentions. A blank text mentions none.
pub(super) fn mentions(text: &str) -> Result<Vec<Mention<'_>>, Diagnostic> {
    let (mut mentions, mut start) = (Vec::new(), skip_spaces(text, 0));
    if start == text.len() {
        return Ok(mentions);
    }
    loop {
        let mention = mention(text, start)?;
        let after = skip_spaces(text, mention.span.end());
        mentions.push(mention);
        match text[after..].chars().next() {
            None => return Ok(mentions),
            Some(',') => start = skip_spaces(text, after + 1),
            Some(_) => return Err(expected("`,`", text, after)),
        }
    }
}

fn mention(text: &str, start: usize) -> Result<Mention<'_>, Diagnostic> {
    let ends_name = |c: char| c.is_whitespace() || ",<>()".contains(c);
    let name = text[start..].split(ends_name).next().unwrap_or_default();
    if name.is_empty() {
        return Err(expected("the name of a pass", text, start));
    }
    let name_span = Span::new(start, start + name.len());
    let open = skip_spaces(text, name_span.end());
    if !text[open..].starts_with('<') {
        return Ok(Mention { name, name_span, parameters: "", span: name_span });
    }
    let close = closing_bracket(text, open)?;
    let (parameters, span) = (&text[open + 1..close], Span::new(start, close + 1));
    Ok(Mention { name, name_span, parameters, span })
}

/// Brackets nest, and quoting is the shell's, so that `exec` can take any command. A `>` with more
/// of the same pass behind it, as in `>&2`, closes nothing.
fn closing_bracket(text: &str, open: usize) -> Result<usize, Diagnostic> {
    let (mut depth, mut quoted) = (0_usize, None);
    let mut bytes = text.bytes().enumerate().skip(open + 1);
    let ends_pass = |at| matches!(text.as_bytes()[skip_spaces(text, at)..], [] | [b',', ..]);
    while let Some((at, byte)) = bytes.next() {
        match (byte, quoted) {
            (b'\\', None | Some((_, b'"'))) => _ = bytes.next(),
            (_, Some((_, quote))) if byte == quote => quoted = None,
            (_, Some(_)) => {}
            (b'\'' | b'"', None) => quoted = Some((at, byte)),
            (b'<', None) => depth += 1,
            (b'>', None) if depth > 0 => depth -= 1,
            (b'>', None) if ends_pass(at + 1) => return Ok(at),
            _ => {}
        }
    }
    Err(match quoted {
        Some((at, _)) => mistake(Span::new(at, at + 1), "this quote is never closed"),
        None => mistake(Span::new(open, open + 1), "this `<` is never closed")
            .with_help("parameters end at a matching `>` that a comma or the end follows"),
    })
}

fn expected(what: &str, text: &str, at: usize) -> Diagnostic {
    let end = text.ceil_char_boundary(at + 1);
    let found = if at == text.len() { "the end".to_owned() } else { quote(&text[at..end]) };
    mistake(Span::new(at, end), format!("expected {what}, found {found}"))
}

fn skip_spaces(text: &str, at: usize) -> usize {
    text.len() - text[at..].trim_start().len()
}

#[cfg(test)]
mod tests {
    use super::mentions;

    #[test]
    fn parameters_reach_the_pass_untouched() {
        for parameters in
            ["limit=4", "a<b>,c<d>", "sed 's/>,/</'", "tee log >&2", r#"echo "\">,""#, r"a\<", "é"]
        {
            let text = format!(" one ,\r\n two<{parameters}> , three");
            let found = mentions(&text).unwrap();
            let found: Vec<_> = found.iter().map(|it| (it.name, it.parameters)).collect();
            assert_eq!(found, [("one", ""), ("two", parameters), ("three", "")]);
        }
    }

    #[test]
    fn mistakes_have_their_place() {
        for (text, at, message) in [
            ("a,,b", 2, "expected the name of a pass, found `,`"),
            ("a,", 2, "expected the name of a pass, found the end"),
            ("a é", 2, "expected `,`, found `é`"),
            ("function(a)", 8, "expected `,`, found `(`"),
            ("a<b<c>", 1, "this `<` is never closed"),
            ("a<it's>", 4, "this quote is never closed"),
        ] {
            let mistake = mentions(text).unwrap_err();
            assert_eq!((mistake.span().start(), mistake.message()), (at, message), "{text}");
        }
    }
}
