//! Characters and lines that mirkit reads past, and that llc's YAML reader or its lexer stops at.

use super::context::{Context, at};
use crate::model::{Function, Module, Releases, Span};
use crate::support::text::{BOM, bom_length, find_windows, newline, unended_marker};
use crate::syntax::parse::returns::lone_returns;
use crate::syntax::parse::words::{Role, Word, words};
use crate::{Diagnostic, Fix, FixKind};

/// What follows a `|`: the IR or a body.
#[derive(Clone, Copy)]
struct Literal {
    /// The line of the `|`.
    opening: Span,
    lines: Span,
    indent: usize,
    is_body: bool,
}

impl Literal {
    fn of_ir(module: &Module) -> Option<Self> {
        let ir = module.ir()?;
        let opening = ir.fences.start.as_ref()?.origin.span()?;
        Some(Self { opening, lines: ir.span()?, indent: ir.indent, is_body: false })
    }

    fn of_body(function: &Function) -> Option<Self> {
        let (opening, indent) =
            (function.properties.body_line()?.origin.span()?, function.source.indent?);
        let last = function.blocks().last()?;
        let end = function.lines_in(last).last().map_or(function[last].line.origin, |it| it.origin);
        Some(Self {
            opening,
            lines: Span::new(opening.end(), end.span()?.end()),
            indent,
            is_body: true,
        })
    }

    fn each_line(self, text: &str) -> impl Iterator<Item = (Span, &str)> + Clone {
        text[self.lines.range()].split_inclusive('\n').scan(self.lines.start(), |end, line| {
            let start = std::mem::replace(end, *end + line.len());
            let line = line.trim_end_matches(['\r', '\n']);
            Some((Span::new(start, start + line.len()), line))
        })
    }
}

/// What is kept of each function until the whole text is looked at.
#[derive(Default)]
pub(super) struct Bodies {
    literals: Vec<Literal>,
    /// The block labels that follow something on their line.
    late_labels: Vec<Span>,
}

impl Bodies {
    pub(super) fn add(&mut self, text: &str, function: &Function) {
        self.literals.extend(Literal::of_body(function));
        let blocks = function.blocks().skip(1).map(|id| &function[id]);
        let late =
            blocks.filter(|it| text[..at(it.line.origin.span()).start()].ends_with([':', '}']));
        self.late_labels.extend(late.map(|block| at(block.header.span())));
    }
}

pub(super) fn check(cx: &mut Context, module: &Module, bodies: Bodies) {
    check_line_ends(cx);
    let literals: Vec<_> = Literal::of_ir(module).into_iter().chain(bodies.literals).collect();
    check_controls(cx, &literals);
    for literal in literals {
        check_blank_lines(cx, literal);
        check_folding(cx, literal);
        if literal.is_body {
            check_comments(cx, literal);
        }
    }
    for label in bodies.late_labels {
        cx.error("syntax", label, "llc reads a block label only at the start of a line");
    }
}

fn check_line_ends(cx: &mut Context) {
    let end = cx.text.len();
    if let Some(marker) = unended_marker(cx.text) {
        let message = format!("llc reads this `{marker}` only with a line end after it");
        let fix = Fix::new(FixKind::Lossless, "end the line").insert(end, newline(cx.text));
        cx.report(
            Diagnostic::error("yaml", Span::new(end - marker.len(), end), message).with_fix(fix),
        );
    }
    if let Some(first) = lone_returns(cx.text).last() {
        let message = "llc ends a line at this lone carriage return, which an editor may not show";
        cx.report(Diagnostic::warning("lone_return", Span::new(first, first + 1), message));
    }
}

fn check_controls(cx: &mut Context, literals: &[Literal]) {
    // Each costs the length of its line.
    const MAX_CONTROLS: usize = 100;
    let (text, first) = (cx.text, bom_length(cx.text));
    let is_unusual =
        |&[byte]: &[u8; 1]| (byte.wrapping_sub(b' ') >= 0x5f) & (byte != b'\n') & (byte != b'\r');
    let controls =
        find_windows(text.as_bytes(), is_unusual).filter(|&at| match &text.as_bytes()[at..] {
            [b'\t', ..] => false,
            rest => rest[0].is_ascii_control() || at >= first && rest.starts_with(BOM.as_bytes()),
        });
    for at in controls.take(MAX_CONTROLS) {
        let before = text[..at].rsplit('\n').next().unwrap_or_default();
        let above = literals.partition_point(|literal| literal.lines.start() <= at);
        let in_literal = literals[..above].last().is_some_and(|literal| at < literal.lines.end());
        // YAML lets anything stand between its own quotes.
        if in_literal || before.trim_start().starts_with('#') || !before.contains(['"', '\'']) {
            let c = text[at..].chars().next().unwrap_or_default();
            let message = format!("llc cannot read U+{:04X}, even in a comment", u32::from(c));
            cx.error("yaml", Span::new(at, at + c.len_utf8()), message);
        }
    }
}

/// YAML judges the indentation of a line that holds nothing else, too.
fn check_blank_lines(cx: &mut Context, literal: Literal) {
    let text = cx.slice(literal.lines).trim_ascii_end();
    let content = literal.lines.start() + text.len() - text.trim_ascii_start().len();
    let has_tab = memchr::memchr(b'\t', text.as_bytes()).is_some();
    let end = if has_tab { literal.lines.start() + text.len() } else { content };
    for (span, line) in literal.each_line(cx.text).take_while(|(span, _)| span.end() < end) {
        let message = match line.find('\t') {
            _ if !line.trim_ascii().is_empty() => continue,
            Some(spaces) if spaces < literal.indent => {
                "llc cannot read past a tab on this blank line"
            }
            None if span.start() < content && line.len() > literal.indent => {
                "llc cannot read a blank line that is wider than the first line's indentation"
            }
            _ => continue,
        };
        let fix = Fix::new(FixKind::Lossless, "empty the line").remove(span);
        cx.report(Diagnostic::error("yaml", span, message).with_fix(fix));
    }
}

/// From LLVM 15, `>` in place of `|` joins the lines that have no blank one between them.
fn check_folding(cx: &mut Context, literal: Literal) {
    let header = cx.slice(literal.opening).split(" #").next().unwrap_or_default();
    let header = header.trim_ascii_end().trim_end_matches(|c| matches!(c, '+' | '-' | '1'..='9'));
    if !header.ends_with('>') || !cx.may_be(Releases::since(15)) {
        return;
    }
    let lines = literal.each_line(cx.text).map(|(span, line)| (span, line.trim_ascii()));
    let is_harmed = |&((_, line), (_, next)): &((Span, &str), (Span, &str))| {
        let needs_break = literal.is_body && !line.is_empty() && !line.ends_with([':', '{', '}']);
        (needs_break || line.contains(';')) && !next.is_empty() && !next.starts_with(';')
    };
    let Some(((joined, line), _)) = lines.clone().zip(lines.skip(1)).find(is_harmed) else {
        return;
    };
    let end = literal.opening.start() + header.len();
    let (span, message) =
        (Span::new(end - 1, end), "from LLVM 15 on, `>` joins the lines below it");
    let diagnostic = match !line.contains(';') && cx.must_be(Releases::since(15)) {
        true => Diagnostic::error("yaml", span, message),
        false => Diagnostic::warning("yaml", span, message),
    };
    let fix = Fix::new(FixKind::Certain, "write `|`").replace(span, "|");
    cx.report(diagnostic.with_related(joined, "this line runs on into the next").with_fix(fix));
}

/// llc's lexer passes over one `/* */` before a token, and looks for a `;` only before that.
fn check_comments(cx: &mut Context, literal: Literal) {
    let (text, mut next_line) = (cx.text, 0);
    for closing in memchr::memmem::find_iter(cx.slice(literal.lines).as_bytes(), "*/") {
        let end = literal.lines.start() + closing + 2;
        let after = text[end..].trim_start_matches([' ', '\t']);
        if end < next_line || !after.starts_with(';') && !after.starts_with("/*") {
            continue;
        }
        next_line = text[end..].find('\n').map_or(text.len(), |at| end + at);
        let words = words(text, text[..end].rfind('\n').unwrap_or(0)..next_line, &[]);
        let is_pair = |pair: &&[Word; 2]| pair.iter().all(|it| it.role == Role::Comment);
        if let Some([_, second]) = words.array_windows().find(is_pair) {
            cx.error("syntax", second.span, "llc cannot read a comment right after a `/* */` one");
        }
    }
}
