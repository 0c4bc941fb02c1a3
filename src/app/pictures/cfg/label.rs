//! A block as one of Graphviz's HTML-like labels.

use super::Detail;
use crate::analysis::Loops;
use crate::model::{BlockId, Function};

/// A call with its implicit operands would otherwise make a block as wide as the whole graph.
const WRAP_AT: usize = 72;

pub(super) fn of_block(
    function: &Function,
    block: BlockId,
    cycles: &Loops,
    detail: Detail,
) -> String {
    let header = &function[block].header;
    let colour = match () {
        () if function.blocks().next() == Some(block) => "#dafbe1",
        () if function[block].is_landing_pad() => "#fff8c5",
        () if cycles.depth(block) > 0 => "#ecd8ff",
        () => "#ddf4ff",
    };
    let title = lines(header.to_string().trim_end_matches(':'));
    let note = loop_note(cycles, block).map(|note| lines(&note)).unwrap_or_default();
    let mut body = String::new();
    if detail == Detail::Instructions {
        let live_ins = function[block].live_ins.iter().map(|it| format!("${}", it.register));
        let live_ins: Vec<_> = live_ins.collect();
        if !live_ins.is_empty() {
            let list = lines(&format!("liveins: {}", live_ins.join(", ")));
            body += &format!("<font color=\"#6e7781\">{list}</font>");
        }
        for id in function.instructions_in(block) {
            let bar = if function.is_bundled(id) { "| " } else { "" };
            body += &lines(&format!("{bar}{}", function[id]));
        }
    }
    if !body.is_empty() {
        body = format!("<tr><td align=\"left\" balign=\"left\" bgcolor=\"white\">{body}</td></tr>");
    }
    format!(
        "<table border=\"0\" cellborder=\"1\" cellspacing=\"0\" cellpadding=\"5\" color=\"#8c959f\">\
         <tr><td align=\"left\" balign=\"left\" bgcolor=\"{colour}\"><b>{title}</b>{note}</td></tr>{body}</table>"
    )
}

fn loop_note(cycles: &Loops, block: BlockId) -> Option<String> {
    let entries = cycles.entries(cycles.innermost(block)?);
    let role = match entries {
        _ if !entries.contains(&block) => "in a loop",
        [_] => "loop header",
        _ => "entry of an irreducible loop",
    };
    Some(format!("{role}, depth {}", cycles.depth(block)))
}

/// `text`, wrapped. dot ignores the line ends that keep its input readable, but not indentation.
fn lines(mut text: &str) -> String {
    let (mut wrapped, mut indent) = (String::new(), "");
    while !text.is_empty() {
        let fits = &text[..text.floor_char_boundary(WRAP_AT)];
        let space = || fits.rfind(", ").map(|at| at + 1).or(fits.rfind(' ').filter(|&at| at > 0));
        let end = if fits.len() == text.len() { fits.len() } else { space().unwrap_or(fits.len()) };
        wrapped += &format!("\n{indent}{}<br/>", escape(&text[..end]));
        (text, indent) = (text[end..].trim_start_matches(' '), "&#160;&#160;&#160;&#160;");
    }
    wrapped
}

/// `text` with no meaning left to XML, or to dot, which expands `\N` and its like in any label.
pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            // `]]>` is an error in XML, and some releases of dot refuse a lone `]` too.
            ']' => escaped += "&#93;",
            '\\' => escaped += "\\\\",
            '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(character),
        }
    }
    escaped
}
