//! Text around the MIR, and MIR without what belongs around it.

use super::{Line, PASTED, Pasted, is_label, is_mir};
use crate::Diagnostic;
use crate::model::{Instruction, Span};
use crate::support::text::newline;
use crate::syntax::dump::log;

/// Keeps a line of the prose around the MIR as a comment.
fn comment_out(mended: &mut String, line: &Line) {
    let is_harmless = line.content().is_empty() || line.content().starts_with('#');
    mended.extend([if is_harmless { "" } else { "# " }, line.whole]);
}

/// What `-print-after-all` or the verifier printed.
pub(super) fn dump(pasted: &Pasted) -> Option<Diagnostic> {
    log::is_dump(pasted.text.as_bytes(), &mut Vec::new()).ok()??.then_some(())?;
    let error = Diagnostic::error(
        PASTED,
        pasted.filled().next()?.content_span(),
        "this is a dump, and not MIR",
    );
    Some(error.with_help("`mirkit import` writes it as MIR"))
}

/// MIR behind the `>` of a reply, or the `+` of a patch that adds it.
pub(super) fn quotation(pasted: &Pasted) -> Option<Diagnostic> {
    fn behind<'t>(line: &Line<'t>, mark: char) -> Option<&'t str> {
        let rest = line.rest().strip_prefix(mark).filter(|rest| !rest.starts_with("++ "))?;
        Some(rest.strip_prefix(' ').filter(|_| mark == '>').unwrap_or(rest))
    }
    let is_marked = |line: &&Line| is_mir(line.content().trim_start_matches(['>', '+', ' ', '\t']));
    let first = pasted.filled().find(is_marked)?;
    let mark = first.content().chars().next().filter(|mark| ['>', '+'].contains(mark))?;
    pasted.filled().all(|line| !is_mir(line.content())).then_some(())?;

    let mended = pasted.rewrite(|mended, line| match behind(line, mark) {
        Some(rest) => mended.push_str(rest),
        None => comment_out(mended, line),
    });
    let start = pasted.filled().find(|line| behind(line, mark).is_some())?.content_span().start();
    let source = if mark == '>' { "is quoted" } else { "is from a patch" };
    let message = format!("this text {source}: its lines start with `{mark}`");
    pasted.error(Span::new(start, start + 1), &message, &format!("remove each `{mark}`"), &mended)
}

/// MIR in a code block of Markdown, perhaps among prose and other blocks.
pub(super) fn fence(pasted: &Pasted) -> Option<Diagnostic> {
    let is_fence = |line: &Line| ["```", "~~~"].iter().any(|it| line.content().starts_with(it));
    let first = pasted.lines.iter().find(|line| is_fence(line))?;
    let holds_mir = |part: &[Line]| part.iter().any(|line| is_mir(line.content()));
    let parts: Vec<_> = pasted.lines.split(is_fence).map(holds_mir).collect();
    parts.contains(&true).then_some(())?;

    let mut part = 0;
    let mended = pasted.rewrite(|mended, line| match () {
        () if is_fence(line) => part += 1,
        () if parts[part] => mended.push_str(line.whole),
        () => comment_out(mended, line),
    });
    let message = "this text is in a Markdown code fence";
    pasted.error(first.content_span(), message, "remove the fence", &mended)
}

/// The first line that is no comment, of a text that has no function's keys.
pub(super) fn first_without_keys<'p, 't>(pasted: &'p Pasted<'t>) -> Option<&'p Line<'t>> {
    let is_key = |line: &Line| is_mir(line.content()) && !is_label(line.content());
    let first = pasted.filled().find(|line| !line.content().starts_with(['#', ';']));
    first.filter(|_| !pasted.filled().any(is_key))
}

/// Blocks or instructions, with no function around them.
pub(super) fn body_alone(pasted: &Pasted) -> Option<Diagnostic> {
    let first = first_without_keys(pasted)?;
    let (content, has_label) = (first.content(), is_label(first.content()));
    let is_list = content.starts_with("liveins:") || content.starts_with("successors:");
    let is_instruction = content.parse::<Instruction>().is_ok() && pasted.text.contains(['$', '%']);
    let is_dump = pasted.text.contains("# Machine code for function");
    ((has_label || is_list || is_instruction) && !is_dump).then_some(())?;

    let label = if has_label { "" } else { "  bb.0:\n" };
    let mut keys =
        Some(format!("---\nname: f\nbody: |\n{label}").replace('\n', newline(pasted.text)));
    let mut in_bundle = false;
    let mended = pasted.rewrite(|mended, line| {
        let content = line.content();
        if content.is_empty() || content.starts_with('#') || content == "..." {
            return mended.push_str(line.rest());
        }
        mended.extend(keys.take());
        in_bundle &= content != "}";
        let indentation = if is_label(content) { 2 } else { 4 + 2 * usize::from(in_bundle) };
        mended.extend([&"      "[..indentation], line.rest()]);
        in_bundle |= content.ends_with('{');
    });
    let message = "this is a function's body alone, without the `name:` and `body: |` above it";
    pasted.error(first.content_span(), message, "put it in a function named `f`", &mended)
}

pub(super) fn ir_alone(pasted: &Pasted) -> Option<Diagnostic> {
    let first = first_without_keys(pasted).and(pasted.filled().next())?;
    let is_ir =
        |line: &Line| ["define ", "declare "].iter().any(|it| line.content().starts_with(it));
    pasted.filled().any(is_ir).then_some(())?;
    let error = Diagnostic::error(PASTED, first.content_span(), "this is LLVM IR, not MIR");
    Some(error.with_help("`mirkit stop` starts from IR, and writes MIR"))
}
