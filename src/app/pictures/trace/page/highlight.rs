//! Cutting a line into pieces that each have a style.

use crate::syntax::parse::words::{Role, words};

/// The classes in page.css.
pub(super) const STYLES: [&str; 10] = [
    "", "opcode", "keyword", "virtual", "physical", "class", "label", "block", "symbol", "comment",
];

/// Pieces of text, each with an index into [`STYLES`].
pub(super) type Line = Vec<(usize, String)>;

fn style(role: Role) -> &'static str {
    match role {
        Role::Opcode => "opcode",
        Role::Keyword => "keyword",
        Role::VirtualDef | Role::VirtualUse => "virtual",
        Role::Physical => "physical",
        Role::Class | Role::Type | Role::SubRegister => "class",
        Role::BlockLabel => "label",
        Role::Block => "block",
        Role::Slot | Role::Symbol | Role::Metadata | Role::String => "symbol",
        Role::Comment => "comment",
        Role::Number | Role::Name | Role::Punctuation => "",
    }
}

pub(super) fn highlight(text: &str) -> Line {
    let (mut line, mut done) = (Line::new(), 0);
    let mut push = |style: &str, piece: &str| {
        let index = STYLES.iter().position(|&known| known == style).unwrap_or_default();
        line.extend((!piece.is_empty()).then(|| (index, piece.to_owned())));
    };
    // Only the lines of the body are indented. The others are keys, whose values hold operands.
    let is_key = !text.starts_with(' ');
    if is_key {
        done = text.find(':').unwrap_or(0);
        push("keyword", &text[..done]);
    }
    for word in words(text, done..text.len(), &[]).iter().filter(|it| it.role != Role::Punctuation)
    {
        let is_plain = is_key && matches!(word.role, Role::Opcode | Role::Class | Role::Keyword);
        push("", &text[done..word.span.start()]);
        push(if is_plain { "" } else { style(word.role) }, &text[word.span.range()]);
        done = word.span.end();
    }
    push("", &text[done..]);
    line
}
