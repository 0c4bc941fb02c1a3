//! The verifier's findings as diagnostics: their spans, and their remedies as edits of the text.

use std::borrow::Cow;

use super::context::{Context, at};
use crate::model::{BlockId, Declarations, Function, Keyword, Module, Name, Span};
use crate::support::sort;
use crate::support::text::newline;
use crate::syntax::parse::stubs::for_each_loaded;
use crate::verify::{Finding, FixIt, MultiReleaseVerifier, Rule};
use crate::{Diagnostic, Fix, FixKind, Severity};

/// The errors of llc's parser that leave the meaning of the code clear.
const HARMLESS: [&str; 8] = [
    "wrong_release",
    "unreadable",
    "unquoted_name",
    "name_mismatch",
    "clause_order",
    "bad_alignment",
    "bad_metadata",
    "bad_call_site",
];

/// A verifier finding, held back until the parser errors that may explain it are known.
pub(super) struct PendingFinding {
    diagnostic: Diagnostic,
    rule: Rule,
    function: Span,
    instruction: Option<Span>,
}

impl PendingFinding {
    pub(super) fn new(cx: &Context, function: &Function, finding: &Finding) -> Self {
        Self {
            diagnostic: diagnostic(cx, function, finding),
            rule: finding.rule(),
            function: at(function.span()),
            instruction: finding.place().instruction().and_then(|id| function[id].span()),
        }
    }
}

/// Lets `read` apply the rules of llc's parser to each function, and meanwhile verifies the next.
pub(super) fn check<'m>(
    cx: &mut Context,
    module: &'m Module,
    verifier: Option<&MultiReleaseVerifier<'_, '_>>,
    mut read: impl FnMut(&mut Context, &Function, &Declarations),
) {
    let verify = |function: Cow<'m, Function>| {
        let declarations = function.declarations();
        let findings = verifier.map(|it| it.verify_declared(&function, &declarations));
        (findings.unwrap_or_default(), function, declarations)
    };
    let mut pending = Vec::new();
    for_each_loaded(
        &Vec::from_iter(module.functions()),
        verify,
        |(findings, function, declarations)| {
            read(cx, &function, &declarations);
            pending
                .extend(findings.iter().map(|finding| PendingFinding::new(cx, &function, finding)));
        },
    );
    report(cx, pending);
}

/// Reports the findings, but for those that may only follow from an earlier error.
pub(super) fn report(cx: &mut Context, findings: Vec<PendingFinding>) {
    let mistakes = cx.diagnostics.iter().filter(|it| obscures_the_code(it));
    let mut mistakes: Vec<_> = mistakes.map(|it| it.span().start()).collect();
    sort::ascending(&mut mistakes);
    let has_mistake = |span: Span| {
        let next = mistakes.get(mistakes.partition_point(|&it| it < span.start()));
        next.is_some_and(|&it| it <= span.end())
    };
    for PendingFinding { diagnostic, rule, function, instruction } in findings {
        let is_shown = !has_mistake(function)
            || is_of_shape(rule)
            || !follows_flow(rule) && !instruction.is_some_and(has_mistake);
        if is_shown {
            cx.report(diagnostic);
        }
    }
}

fn obscures_the_code(diagnostic: &Diagnostic) -> bool {
    diagnostic.severity() == Severity::Error
        && !HARMLESS.contains(&diagnostic.code())
        && !diagnostic.code().starts_with("undefined_")
        && diagnostic.fix().is_none_or(|fix| fix.kind() != FixKind::Lossless)
}

/// Whether the rule holds whatever the names in its instruction mean.
fn is_of_shape(rule: Rule) -> bool {
    matches!(rule, Rule::OperandCount | Rule::OperandKind)
}

/// Whether a mistake anywhere in the function may be the cause.
pub(super) fn follows_flow(rule: Rule) -> bool {
    use Rule::{CallFrame, Convergence, LiveIn, Phi, UndefinedRegister, WrongSuccessors};
    rule.severity() == Severity::Warning
        || matches!(
            rule,
            CallFrame | Convergence | LiveIn | Phi | UndefinedRegister | WrongSuccessors
        )
}

fn diagnostic(cx: &Context, function: &Function, finding: &Finding) -> Diagnostic {
    let span = at(finding.place().span(function).or(function.span()));
    let (code, message) = (finding.rule().code(), finding.message());
    let mut diagnostic = match finding.is_error() {
        true => Diagnostic::error(code, span, message),
        false => Diagnostic::warning(code, span, message),
    };
    for (place, label) in finding.related() {
        if let Some(span) = place.span(function) {
            diagnostic = diagnostic.with_related(span, label);
        }
    }
    if let Some(help) = finding.help() {
        diagnostic = diagnostic.with_help(help);
    }
    diagnostic.with_fix(finding.remedy.as_ref().and_then(|(kind, it)| fix(cx, function, *kind, it)))
}

fn fix(cx: &Context, function: &Function, kind: FixKind, remedy: &FixIt) -> Option<Fix> {
    match remedy {
        FixIt::ClearFlag(flag, place) => {
            let word = cx.find(place.span(function)?, flag.keyword())?;
            let fix = Fix::new(kind, format!("drop `{}`", flag.keyword()));
            Some(fix.remove(cx.with_spaces_after(word)))
        }
        FixIt::AddLiveIns(added) => add_live_ins(cx, function, kind, added.clone()),
        FixIt::SetSuccessors(block, numbers) => set_successors(cx, function, kind, *block, numbers),
    }
}

fn add_live_ins(
    cx: &Context,
    function: &Function,
    kind: FixKind,
    mut added: Vec<(BlockId, Name)>,
) -> Option<Fix> {
    sort::by_key(&mut added, |&(block, _)| function[block].header.span());
    let by_block: Vec<_> = added.chunk_by(|a, b| a.0 == b.0).collect();
    let list = |group: &[(BlockId, Name)]| {
        Vec::from_iter(group.iter().map(|(_, name)| format!("${name}"))).join(", ")
    };
    let place = match by_block[..] {
        [only] => format!("`%bb.{}`", function[only[0].0].header.number),
        _ => format!("{} blocks", by_block.len()),
    };
    let longest = by_block.iter().max_by_key(|group| group.len())?;
    let mut fix = Fix::new(kind, format!("add `{}` to the `liveins:` of {place}", list(longest)));
    for group in &by_block {
        let block = &function[group[0].0];
        fix = match block.live_ins.last() {
            Some(last) => fix.insert(last.span()?.end(), format!(", {}", list(group))),
            None => {
                let header = block.header.span()?;
                let successors = block.successors.iter().flatten().filter_map(|it| it.span());
                let above = successors.max().unwrap_or(header).end();
                let end = above + cx.text[above..].find(['\r', '\n'])?;
                let before = &cx.text[..header.start()];
                let indent = &before[before.trim_end_matches(' ').len()..];
                fix.insert(end, format!("{}{indent}  liveins: {}", newline(cx.text), list(group)))
            }
        };
    }
    Some(fix)
}

/// The weights stay, unless the list grows.
fn set_successors(
    cx: &Context,
    function: &Function,
    kind: FixKind,
    block: BlockId,
    numbers: &[u32],
) -> Option<Fix> {
    let listed = function[block].successors.as_deref()?;
    let spell = |(index, &number): (usize, &u32)| {
        let same = listed.iter().find(|it| it.block.number == number);
        let weight = same.or(listed.get(index)).and_then(|it| it.probability);
        match weight.filter(|_| numbers.len() <= listed.len()) {
            Some(weight) => format!("%bb.{number}({weight:#010x})"),
            None => format!("%bb.{number}"),
        }
    };
    let list: Vec<_> = numbers.iter().enumerate().map(spell).collect();
    let line = format!("successors: {}", list.join(", "));
    let after_header = function[block].header.span()?.end();
    let key = "successors:";
    let start = match listed.first() {
        Some(first) => cx.text[..first.span()?.start()].rfind(key)?,
        None => after_header + cx.text[after_header..].find(&format!("  {key}"))? + 2,
    };
    let end = listed.last().and_then(|it| it.span()).map_or(start + key.len(), Span::end);
    let (span, line) = (Span::new(start, end), line.trim_end());
    let is_one_line = !cx.slice(span).contains('\n');
    is_one_line.then(|| Fix::new(kind, format!("write `{line}`")).replace(span, line))
}
