//! The keys around a body, and their values.

use logos::Logos;
use lsp_types::CompletionItemKind as ItemKind;

use super::Completions;
use crate::model::keys::{self, Shape};

pub(super) fn offer(offers: &mut Completions<'_>) {
    let document = offers.document;
    let Some(KeyPath { path, is_at_value }) =
        KeyPath::after(&document.text()[..offers.typed.start()])
    else {
        return;
    };
    let member = |shape: Shape, key: &&str| {
        let value = shape.key(key)?.shape;
        Some(value.item().unwrap_or(value))
    };
    if offers.add_operands() {
        return;
    }
    match path.iter().try_fold(keys::FUNCTION, member) {
        Some(Shape::Bool) if is_at_value => offers.add(ItemKind::KEYWORD, ["true", "false"]),
        Some(Shape::OneOf(values)) if is_at_value => offers.add(ItemKind::ENUM_MEMBER, values),
        Some(_) if is_at_value && path.last() == Some(&"class") => offers.add_classes(),
        Some(shape) if !is_at_value => {
            let (cursor, releases) = (offers.typed.end(), document.releases());
            let function = document.function_at(cursor).filter(|function| {
                let is_open = function.fences.end.is_none();
                path.is_empty() && function.span().is_some_and(|it| is_open || cursor < it.end())
            });
            let present = function.map(|function| function.properties());
            let known = shape.keys().iter().filter(|it| it.releases.intersect(releases).is_some());
            let known = known.map(|key| key.name);
            offers.add(
                ItemKind::PROPERTY,
                known.filter(|key| present.is_none_or(|it| it.get(key).is_none())),
            );
            if path.is_empty() && present.is_none_or(|it| it.body_line().is_none()) {
                offers.add(ItemKind::PROPERTY, ["body"]);
            }
        }
        _ => {}
    }
}

/// Where in a function's keys the cursor is.
#[derive(Debug, PartialEq)]
struct KeyPath<'t> {
    /// The keys that lead here.
    path: Vec<&'t str>,
    /// The value of the last of them comes next, and not a key inside it.
    is_at_value: bool,
}

/// As much of YAML as gives its nesting.
#[derive(Logos)]
#[logos(skip r#"'[^'\n]*'|"[^"\n]*"|[A-Za-z_][A-Za-z0-9_-]*"#)]
enum Token {
    #[regex("[A-Za-z_][A-Za-z0-9_-]*:")]
    Key,
    #[token("{")]
    Open,
    #[token("}")]
    Close,
    #[token(",")]
    Comma,
    #[token("#")]
    Comment,
}

impl<'t> KeyPath<'t> {
    /// The place at the end of `text`, unless that is in a comment.
    fn after(text: &'t str) -> Option<Self> {
        let is_top_level = |line: &str| !line.starts_with([' ', '\r', '\n', '-', '#']);
        let mut starts = text.rmatch_indices('\n').map(|(at, _)| at + 1);
        let start = starts.find(|&at| is_top_level(&text[at..])).unwrap_or(0);

        // Keys that nest by their column, and the current key of each open brace.
        let (mut indented, mut braced) = (Vec::new(), Vec::<Option<&str>>::new());
        let (mut line_has_key, mut in_comment, mut column) = (false, false, 0);
        for line in text[start..].split('\n') {
            (line_has_key, in_comment, column) = (false, false, line.len());
            for (token, span) in Token::lexer(line).spanned() {
                let key = || &line[span.start..span.end - 1];
                match (token, braced.last_mut()) {
                    (Ok(Token::Key), Some(current)) => *current = Some(key()),
                    (Ok(Token::Key), None) => {
                        indented.retain(|&(column, _)| column < span.start);
                        indented.push((span.start, key()));
                        line_has_key = true;
                    }
                    (Ok(Token::Open), _) => braced.push(None),
                    (Ok(Token::Close), _) => drop(braced.pop()),
                    (Ok(Token::Comma), Some(current)) => *current = None,
                    (Ok(Token::Comment), _) => {
                        in_comment = true;
                        break;
                    }
                    _ => {}
                }
            }
        }
        let is_at_value = braced.last().map_or(line_has_key, Option::is_some);
        let outer = indented.into_iter().filter(|&(at, _)| at < column).map(|(_, key)| key);
        let path = outer.chain(braced.into_iter().flatten()).collect();
        (!in_comment).then_some(Self { path, is_at_value })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_place_follows_from_indentation_and_braces() {
        let place = |text| KeyPath::after(text).map(|it| (it.path.join("/"), it.is_at_value));
        let (key, value) =
            (|path: &str| Some((path.into(), false)), |path: &str| Some((path.into(), true)));
        assert_eq!(place("name: f\nframeInfo:\n  hasCalls: true\n"), key(""));
        assert_eq!(place("name: f\nframeInfo:\n  hasCalls: true\n  "), key("frameInfo"));
        assert_eq!(place("frameInfo:\r\n  hasCalls: "), value("frameInfo/hasCalls"));
        assert_eq!(place("stack:\n  - { id: 0 }\n  - { name: '}, a: ',\n      "), key("stack"));
        assert_eq!(place("stack:\n- { id: 0, type: "), value("stack/type"));
        assert_eq!(place("jumpTable:\n  entries:\n    - id: 0\n      "), key("jumpTable/entries"));
        assert_eq!(place("# RUN: "), None);
    }
}
