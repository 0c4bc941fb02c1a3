//! Finds the body among a function's keys. It nearly always follows the one `body: |`, but llc takes
//! any string, and up to LLVM 16 the last of several.

use super::body;
use super::column_of;
use super::yaml::{Literal, Reader};
use crate::Diagnostic;
use crate::model::layout::{Item, Line};
use crate::model::yaml::{Member, Value};
use crate::model::{Function, LlvmVersion, Origin, Releases, Span};

/// The releases that let a key be repeated.
const LENIENT: Releases = Releases::until(16);

/// The error for a second `body` that `llvm` refuses, unless the parser has given it already.
pub(crate) fn repeated_body(function: &Function, llvm: LlvmVersion) -> Option<Diagnostic> {
    repetition(function).filter(|_| !LENIENT.contains(llvm) && may_repeat(function))
}

fn may_repeat(function: &Function) -> bool {
    function.releases().is_none_or(|releases| releases.intersect(LENIENT).is_some())
}

fn repetition(function: &Function) -> Option<Diagnostic> {
    let [first, second] = function.source.repeated_body?;
    let error = Diagnostic::error("repeated_key", second, "the key `body` is repeated");
    let help = "up to LLVM 16 the last one counts, and later releases refuse the file";
    Some(error.with_related(first, "first written here").with_help(help))
}

/// Gives `function` the blocks of its body. `literals` has what follows each `body: |`.
pub(super) fn read(
    text: &str,
    mut literals: Vec<Literal>,
    function: &mut Function,
    errors: &mut Vec<Diagnostic>,
) {
    let lines = &mut function.properties.0.lines;
    let Some(last) = lines.iter().rposition(is_body) else {
        return errors.extend(stray_label(text, function));
    };
    let string = lines[last].value().and_then(|member| member.key_span().zip(member.value_span()));
    if let Some((key, value)) = string {
        *lines[last].item_mut() = Item::Marker;
        lines[last].origin = Origin::new(key.start(), value.start());
        function.source.is_kept_whole = true;
        read_string(text, key, value, function, errors);
    } else if let Some(literal) = literals.pop() {
        read_literal(text, literal, function, errors);
    }
    if function.properties.0.lines[..last].iter().any(is_body) {
        comment_out_earlier(text, literals, last, function);
        errors.extend(repetition(function).filter(|_| !may_repeat(function)));
    }
}

fn is_body(line: &Line<Member>) -> bool {
    match line.item() {
        Item::Value(Member { key: Some(key), value: Value::String(text), .. })
            if *key == "body" =>
        {
            let mut lines = text.lines().map(str::trim_ascii);
            lines.find(|line| !line.is_empty() && !line.starts_with(';')).is_some_and(is_label)
        }
        item => matches!(item, Item::Marker),
    }
}

pub(super) fn is_label(text: &str) -> bool {
    matches!(text.as_bytes(), [b'b', b'b', b'.', b'0'..=b'9', ..])
}

/// To YAML, a block outside a body is one more key.
fn stray_label(text: &str, function: &Function) -> Option<Diagnostic> {
    let mut keys = function.properties.members().filter_map(Member::key_span);
    let label = keys.find(|key| is_label(&text[key.range()]))?;
    Some(Diagnostic::error("yaml", label, "expected `body: |` above the blocks"))
}

fn read_literal(text: &str, body: Literal, function: &mut Function, errors: &mut Vec<Diagnostic>) {
    function.source.indent = body.indent;
    if body.indent.is_none() {
        errors.extend(stray_label(text, function));
    }
    body::read(text, body.lines, function, errors);
}

fn read_string(
    text: &str,
    key: Span,
    value: Span,
    function: &mut Function,
    errors: &mut Vec<Diagnostic>,
) {
    let mut reader = Reader::new(&text[..value.end()], value.start());
    // Each piece of the string, with its offset there and in `text`.
    let (mut string, mut pieces) = (String::new(), Vec::new());
    let mut take = |at, piece: &str| {
        pieces.push((string.len(), at));
        string.push_str(piece);
    };
    // The value has been read once, so there is no new mistake to find in its YAML.
    match text.as_bytes()[value.start()] {
        b'\'' | b'"' => drop(reader.quoted_pieces(take)),
        b'|' | b'>' if let Ok(literal) = reader.literal(column_of(text, key.start())) => {
            return read_literal(text, literal, function, errors);
        }
        _ => take(value.start(), &text[value.range()]),
    }
    let place = |at: usize| {
        let (start, from) = pieces[pieces.partition_point(|&(start, _)| start <= at) - 1];
        from + at - start
    };
    let place = |span: Span| Span::new(place(span.start()), place(span.end()));
    let (string, mut own_errors) = (string.replace('\r', "\n"), Vec::new());
    body::read(&string, 0..string.len(), function, &mut own_errors);
    function.move_body_spans(place);
    errors.extend(own_errors.into_iter().map(|error| error.with_spans_moved(place)));
}

/// Turns the bodies before the line `last` into comments, so that every release reads the print.
fn comment_out_earlier(text: &str, literals: Vec<Literal>, last: usize, function: &mut Function) {
    let key_of = |line: &Line<Member>| {
        let written = line.value().and_then(Member::key_span).or(line.origin.span());
        let written = written.unwrap_or_default();
        let start = written.start() + text[written.range()].find("body").unwrap_or(0);
        Span::new(start, text.floor_char_boundary(start + "body".len()))
    };
    let lines = &mut function.properties.0.lines;
    let mut keys = lines.iter().filter(|line| is_body(line)).map(key_of);
    function.source.repeated_body = keys.next().zip(keys.next()).map(<[Span; 2]>::from);
    function.source.is_kept_whole = true;

    let (rest, mut literals) = (lines.split_off(last), literals.into_iter());
    for line in std::mem::take(lines) {
        if !is_body(&line) {
            lines.push(line);
            continue;
        }
        let end = match line.value() {
            Some(member) => line.origin.span().or(member.value_span()).map(Span::end),
            None => literals.next().map(|literal| literal.lines.end),
        };
        let written = end.and_then(|end| text.get(key_of(&line).start()..end));
        lines.extend(Line::comments(written.unwrap_or_default().trim_ascii_end()));
    }
    lines.extend(rest);
}
