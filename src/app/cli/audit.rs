//! Showing what the validator found in a whole compile.

use std::iter;

use serde_json::{Value, json};

use super::{Failure, Outcome, verdict};
use crate::driver::audit::{Audit, Baseline, Counts, PassBoundary, Uncleared};
use crate::driver::llc::{Side, TRANSLATOR};
use crate::report::verdict::{Judged, RunCommand, document};
use crate::support::demangle::demangled;

/// A person is shown this many of the pairs that could not be told.
const SHOWN_UNTOLD: usize = 10;
const LINE_WIDTH: usize = 100;

pub(super) fn outcome(audit: &Audit<'_>) -> Outcome {
    match audit.total() {
        Counts { different: 1.., .. } => Outcome::Findings,
        _ if audit.is_cleared() => Outcome::Clean,
        _ => Outcome::CannotTell,
    }
}

/// Each function's first guilty pass in full, then some of what could not be told, and the counts.
/// `run` is the command that runs the compile, but for its `--pass`.
pub(super) fn rich(audit: &Audit<'_>, run: Option<&RunCommand>) -> Result<String, Failure> {
    let function = |pair: &Uncleared| demangled(&audit.outline.functions[pair.function]);
    let pass = |pair: &Uncleared| pass_name(audit, pair.pass);
    let mut parts = Vec::new();
    for pair in audit.guilty() {
        let excerpts = show(audit, pair, run, verdict::rich)?;
        parts.push(format!(
            "{}: the first guilty pass is {}\n{excerpts}",
            function(pair),
            pass(pair)
        ));
    }
    let untold = audit.uncleared.iter().filter(|pair| !pair.is_different()).take(SHOWN_UNTOLD);
    let untold = untold.map(|it| format!("{}: {}: {}\n", function(it), pass(it), it.verdict));
    let hidden = audit.total().cannot_tell.saturating_sub(SHOWN_UNTOLD);
    let more = (hidden > 0).then(|| format!("and {hidden} more, which --format json lists\n"));
    parts.extend([untold.chain(more).collect(), table(audit), unjudged(audit), summary(audit)]);
    parts.retain(|part| !part.is_empty());
    Ok(parts.join("\n"))
}

fn table(audit: &Audit<'_>) -> String {
    if audit.counts.is_empty() {
        return String::new();
    }
    let rows = audit.counts.iter().map(|(&pass, &counts)| (pass_name(audit, pass), counts));
    let rows: Vec<_> = rows.chain([("all".to_owned(), audit.total())]).collect();
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let rows = rows.iter().map(|(name, Counts { cleared, cannot_tell, different })| {
        format!("{name:width$}  {cleared:7}  {cannot_tell:11}  {different:9}\n")
    });
    iter::once(format!("{:width$}  cleared  cannot tell  different\n", "pass"))
        .chain(rows)
        .collect()
}

fn unjudged(audit: &Audit<'_>) -> String {
    if audit.unjudged.is_empty() {
        return String::new();
    }
    let mut lines = vec!["Not judged, with how many functions each changed:".to_owned()];
    for (index, (&PassBoundary { pass, side }, count)) in audit.unjudged.iter().enumerate() {
        let ahead = if side == Side::Before { "an unnamed pass before " } else { "" };
        let entry = format!(" {ahead}{} ({count}),", pass_name(audit, pass));
        match lines.last_mut() {
            Some(line) if index > 0 && line.len() + entry.len() <= LINE_WIDTH => *line += &entry,
            _ => lines.push(format!(" {entry}")),
        }
    }
    format!("{}\n", lines.join("\n").trim_end_matches(','))
}

fn summary(audit: &Audit<'_>) -> String {
    let (cleared, all) = (audit.total().cleared, audit.changes());
    let functions = counted(audit.outline.functions.len(), "function");
    let counts = format!("{} cleared and {} not", counted(cleared, "change"), all - cleared);
    let line = match (audit.guilty().count(), audit.outline.omission) {
        (guilty @ 1.., _) => format!("different: {guilty} of {functions}"),
        (0, Some(omission)) => format!("cannot tell: {counts}, in {functions}, and {omission}"),
        _ if audit.outline.functions.is_empty() => {
            "no difference found: no function is defined".into()
        }
        _ if audit.is_cleared() => {
            format!("no difference found in {} to {functions}", counted(all, "change"))
        }
        _ => format!("cannot tell: {counts}, in {functions}"),
    };
    line + "\n"
}

/// The document of two files with an entry for each pair that was not cleared, and the counts.
pub(super) fn json(audit: &Audit<'_>, run: Option<&RunCommand>) -> Result<String, Failure> {
    let id = |pass: usize| &audit.outline.passes[pass].id;
    let mut entries = Vec::new();
    for pairs in audit.by_function() {
        let first_guilty = pairs.iter().position(Uncleared::is_different);
        for (index, pair) in pairs.iter().enumerate() {
            let mut entry = show(audit, pair, run, |judged| judged.to_json())?;
            entry["pass"] = id(pair.pass).name.clone().into();
            entry["instance"] = id(pair.pass).instance.into();
            entry["first_guilty"] = (first_guilty == Some(index)).into();
            entry["before"]["after_pass"] = compared_pass(audit, pair).into();
            entries.push(entry);
        }
    }
    let counts = |it: Counts| json!({ "cleared": it.cleared, "cannot_tell": it.cannot_tell, "different": it.different });
    let judged = audit.counts.iter().map(|(&pass, &own)| {
        json!({ "pass": id(pass).name, "instance": id(pass).instance, "pairs": counts(own) })
    });
    let unjudged = audit.unjudged.iter().map(|(&PassBoundary { pass, side }, count)| {
        json!({ "pass": id(pass).name, "instance": id(pass).instance, "side": side, "functions": count })
    });
    let mut document = document(None, entries);
    document["verdict"] = match outcome(audit) {
        Outcome::Clean => "no-difference",
        Outcome::Findings => "different",
        _ => "cannot-tell",
    }
    .into();
    document["pairs"] = counts(audit.total());
    document["omission"] = audit.outline.omission.into();
    document["judged"] = Value::from_iter(judged);
    document["not_judged"] = Value::from_iter(unjudged);
    Ok(format!("{document:#}\n"))
}

fn show<T>(
    audit: &Audit<'_>,
    pair: &Uncleared,
    run: Option<&RunCommand>,
    render: impl FnOnce(Judged<'_>) -> T,
) -> Result<T, Failure> {
    let (stages, pass) = (audit.versions(pair)?, pass_name(audit, pair.pass));
    let compared = compared_pass(audit, pair);
    let earlier_pass =
        compared.as_deref().filter(|_| pair.is_selection() || pair.compared.basis != pair.basis);
    let names = [0, 1].map(|side| match audit.is_of_log() {
        true => format!("the dump at {}:{}", audit.outline.input, pair.lines[side]),
        false => ["before.mir", "after.mir"][side].to_owned(),
    });
    let versions = [0, 1].map(|side| (&*names[side], stages[side].function()));
    let commands = run.zip(compared.clone()).map(|(run, first)| {
        [first, pass_name(audit, pair.last_pass)].map(|pass| run.at_pass(pass))
    });
    let (verdict, commands) = (&pair.verdict, commands.as_ref());
    Ok(render(Judged { verdict, pass: Some(&pass), versions, earlier_pass, commands }))
}

/// The pass that gave the version which the verdict calls "before", if it has a name.
fn compared_pass(audit: &Audit<'_>, pair: &Uncleared) -> Option<String> {
    match pair.compared.basis {
        Baseline::Reference => Some(TRANSLATOR.to_owned()),
        Baseline::Stage(PassBoundary { pass, side: Side::After }) => Some(pass_name(audit, pass)),
        Baseline::Stage(_) | Baseline::NoReference => None,
    }
}

/// With the number of its run, if the compile has several.
pub(super) fn pass_name(audit: &Audit<'_>, pass: usize) -> String {
    let (passes, id) = (&audit.outline.passes, &audit.outline.passes[pass].id);
    let is_repeated = passes.iter().any(|it| it.id.name == id.name && it.id != *id);
    if is_repeated { id.to_string() } else { id.name.clone() }
}

/// `noun` has a plural in `s`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
