//! Where a test's functions are, and where the format puts their checks.

use std::ops::Range;

use super::header;
use super::output::unquoted;
use crate::model::name::{Name, unquote};

/// A function of the test. Lines are indices.
pub(super) struct Function {
    pub name: String,
    pub name_line: usize,
    pub lines: Range<usize>,
    /// New checks go before this line.
    pub checks_line: usize,
    /// A function of one block has its CHECK lines inside that block, and none for the block's
    /// label.
    pub is_single_block: bool,
    /// Of new checks.
    pub indentation: usize,
    /// Whether `UTC_ARGS: --disable` is in force.
    pub is_disabled: bool,
}

pub(super) fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

pub(super) fn of_mir(lines: &[&str]) -> Vec<Function> {
    let is_marker = |line: &str| line.starts_with("---") || line.trim_end() == "...";
    let (mut functions, mut start) = (Vec::new(), 0);
    // A second `name:` starts a function too, since llc reads one that lacks its `---`.
    let mut has_name = false;
    for (index, line) in lines.iter().enumerate() {
        let is_name = line.starts_with("name:");
        if is_marker(line) || (is_name && has_name) {
            functions.extend(mir_function(lines, start..index));
            (start, has_name) = (index, false);
        }
        has_name |= is_name;
    }
    functions.extend(mir_function(lines, start..lines.len()));
    mark_disabled(lines, functions)
}

fn mir_function(lines: &[&str], document: Range<usize>) -> Option<Function> {
    let first_line = lines.get(document.start)?;
    if first_line.starts_with("---") && first_line.contains('|') {
        return None;
    }
    let is_key = |line: &str| line.trim_start().starts_with(char::is_alphabetic);
    let first_key = document.clone().find(|&index| is_key(lines[index]))?;
    let key_margin = indentation(lines[first_key]);
    let value_of = |key: &str| {
        (first_key..document.end).find_map(|index| {
            let value = lines[index].get(key_margin..)?.strip_prefix(key)?;
            Some((index, value.trim_start().strip_prefix(':')?))
        })
    };
    let (name_line, name) = value_of("name")?;
    let (body_line, _) = value_of("body").filter(|(_, value)| value.trim().starts_with('|'))?;

    let is_inside = |line: &str| line.trim().is_empty() || indentation(line) > key_margin;
    let end = (body_line + 1..document.end).find(|&index| !is_inside(lines[index]));
    let mut body = body_line + 1..end.unwrap_or(document.end);
    let text = |index: usize| lines[index].trim();
    let is_single_block = body.clone().filter(|&index| is_label(text(index))).count() == 1;
    // The first line of a YAML block sets its margin, and no later line may be left of it.
    let first_text = body.clone().find(|&index| !text(index).is_empty());
    let margin = first_text.map_or(key_margin + 2, |index| indentation(lines[index]));
    let checks_line = if is_single_block {
        body.find(|&index| !is_preamble(text(index))).unwrap_or(body.end)
    } else {
        body.start
    };
    let start = if first_line.starts_with("---") { document.start } else { first_key };
    Some(Function {
        name: unquoted(name),
        name_line,
        lines: start..document.end,
        checks_line,
        is_single_block,
        indentation: if is_single_block { margin.max(4) } else { margin.min(key_margin + 2) },
        is_disabled: false,
    })
}

fn is_label(text: &str) -> bool {
    let code = text.split(';').next().unwrap_or(text).trim_end();
    let has_number = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
    text.strip_prefix("bb.").is_some_and(has_number) && (text.ends_with(':') || code.ends_with(':'))
}

/// Whether a line may come before a block's first instruction.
fn is_preamble(text: &str) -> bool {
    text.is_empty()
        || is_label(text)
        || [";", "liveins:", "successors:"].iter().any(|start| text.starts_with(start))
}

pub(super) fn of_ir(lines: &[&str]) -> Vec<Function> {
    let (mut functions, mut rest) = (Vec::new(), 0..lines.len());
    let text = |index: usize| lines[index].trim();
    while let Some(name_line) = rest.find(|&index| text(index).starts_with("define ")) {
        let code = |index: usize| without_comment(text(index));
        let ends_signature = |&index: &usize| code(index).ends_with(['{', '}']);
        let Some(opening) = (name_line..lines.len()).find(ends_signature) else { break };
        let closing = (opening..lines.len()).find(|&index| match code(index) {
            line if index == opening => line.ends_with('}'),
            line => line == "}",
        });
        let end = closing.map_or(lines.len(), |index| index + 1);
        rest.start = end;
        let Some((_, symbol)) = text(name_line).split_once('@') else { continue };
        let name = match symbol.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next().map(|it| unquote(&format!("\"{it}\""))),
            None => symbol.split(['(', ' ']).next().map(Name::from),
        };
        functions.push(Function {
            name: name.map(|name| name.to_string()).unwrap_or_default(),
            name_line,
            lines: name_line..end,
            checks_line: (opening + 1..end).find(|&index| !code(index).is_empty()).unwrap_or(end),
            is_single_block: false,
            indentation: 2,
            is_disabled: false,
        });
    }
    mark_disabled(lines, functions)
}

/// A line of IR, less its comment. A quoted name may hold a `;`.
fn without_comment(line: &str) -> &str {
    let mut is_quoted = false;
    let starts_comment = |c: char| {
        is_quoted ^= c == '"';
        c == ';' && !is_quoted
    };
    line.split(starts_comment).next().unwrap_or(line).trim_end()
}

fn mark_disabled(lines: &[&str], mut functions: Vec<Function>) -> Vec<Function> {
    let (mut is_enabled, mut seen) = (true, 0);
    for function in &mut functions {
        let before = &lines[seen..function.name_line];
        is_enabled =
            before.iter().rev().find_map(|line| header::switch(line)).unwrap_or(is_enabled);
        (function.is_disabled, seen) = (!is_enabled, function.name_line);
    }
    functions
}
