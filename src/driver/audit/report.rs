//! What the validator found in one compile or in many, for a person and as JSON.

use std::collections::BTreeSet;
use std::iter;
use std::ops::AddAssign;

use serde_json::{Value, json};

use super::{Audit, Baseline, Counts, PassBoundary, Uncleared};
use crate::driver::llc::{Error, PassInstance, Side, TRANSLATOR};
use crate::model::DebugInfo;
use crate::report::verdict::{Judged, RunCommand, document};
use crate::support::demangle::demangled;
use crate::support::text::counted;

/// A person is shown this many of the pairs that could not be told.
const SHOWN_UNTOLD: usize = 10;
const LINE_WIDTH: usize = 100;

/// The verdict on a whole compile. The graver is the greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Conclusion {
    #[default]
    NoDifference,
    CannotTell,
    Different,
}

/// Which form a report is made for. Each reads the spooled stages again, so only one is prepared.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    /// With the function that draws a verdict's excerpts.
    Text(fn(Judged<'_>) -> String),
    Json,
}

/// An audit's findings and counts, without its stages.
#[derive(Default)]
pub(crate) struct AuditReport {
    pub conclusion: Conclusion,
    /// Why the counts may not cover everything.
    omission: Option<String>,
    functions: usize,
    judged: Vec<(PassInstance, Counts)>,
    unjudged: Vec<((PassInstance, Side), usize)>,
    /// The passes that run more than once.
    repeated: BTreeSet<String>,
    /// For text: each function's first guilty pass, and the first pairs that could not be told.
    guilty: Vec<String>,
    untold: Vec<String>,
    /// For JSON: each pair that was not cleared.
    entries: Vec<Value>,
}

impl Audit<'_> {
    pub(crate) fn conclusion(&self) -> Conclusion {
        match self.total() {
            Counts { different: 1.., .. } => Conclusion::Different,
            _ if self.is_cleared() => Conclusion::NoDifference,
            _ => Conclusion::CannotTell,
        }
    }

    /// `run` is the command that runs the compile, but for its `--pass`. In a project, each finding
    /// names its `file`.
    pub(crate) fn report(
        &self,
        form: Form,
        run: Option<&RunCommand>,
        file: Option<&str>,
    ) -> Result<AuditReport, Error> {
        let id = |pass: usize| self.outline.passes[pass].id.clone();
        let repeated = self.outline.passes.iter().filter(|it| it.id.instance > 0);
        let unjudged = self.unjudged.iter().map(|(it, &count)| ((id(it.pass), it.side), count));
        let mut report = AuditReport {
            conclusion: self.conclusion(),
            omission: self.outline.omission.map(str::to_owned),
            functions: self.outline.functions.len(),
            judged: self.counts.iter().map(|(&pass, &counts)| (id(pass), counts)).collect(),
            unjudged: unjudged.collect(),
            repeated: repeated.map(|it| it.id.name.clone()).collect(),
            ..AuditReport::default()
        };
        let Form::Text(draw) = form else {
            return Ok(AuditReport { entries: self.entries(run, file)?, ..report });
        };
        let file = file.map(|it| format!("{it}: ")).unwrap_or_default();
        let place =
            |it: &Uncleared| file.clone() + &demangled(&self.outline.functions[it.function]);
        for pair in self.guilty() {
            let (pass, excerpts) = (self.pass_name(pair.pass), self.show(pair, run, draw)?);
            report
                .guilty
                .push(format!("{}: the first guilty pass is {pass}\n{excerpts}", place(pair)));
        }
        let untold = self.uncleared.iter().filter(|pair| !pair.is_different()).take(SHOWN_UNTOLD);
        let line = |it: &Uncleared| {
            format!("{}: {}: {}\n", place(it), self.pass_name(it.pass), it.verdict)
        };
        Ok(AuditReport { untold: untold.map(line).collect(), ..report })
    }

    fn entries(&self, run: Option<&RunCommand>, file: Option<&str>) -> Result<Vec<Value>, Error> {
        let mut entries = Vec::new();
        for pairs in self.by_function() {
            let first_guilty = pairs.iter().position(Uncleared::is_different);
            for (index, pair) in pairs.iter().enumerate() {
                let mut entry = self.show(pair, run, |judged| judged.to_json())?;
                let id = &self.outline.passes[pair.pass].id;
                entry["pass"] = id.name.clone().into();
                entry["instance"] = id.instance.into();
                entry["first_guilty"] = (first_guilty == Some(index)).into();
                entry["before"]["after_pass"] = self.compared_pass(pair).into();
                if let Some(file) = file {
                    entry["file"] = file.into();
                }
                entries.push(entry);
            }
        }
        Ok(entries)
    }

    pub(crate) fn show<T>(
        &self,
        pair: &Uncleared,
        run: Option<&RunCommand>,
        render: impl FnOnce(Judged<'_>) -> T,
    ) -> Result<T, Error> {
        let (stages, pass) = (self.versions(pair)?, self.pass_name(pair.pass));
        let compared = self.compared_pass(pair);
        let earlier_pass = compared
            .as_deref()
            .filter(|_| pair.is_selection() || pair.compared.basis != pair.basis);
        let names = [0, 1].map(|side| match self.is_of_log() {
            true => format!("the dump at {}:{}", self.outline.input, pair.lines[side]),
            false => ["before.mir", "after.mir"][side].to_owned(),
        });
        let versions = [0, 1].map(|side| (&*names[side], stages[side].function()));
        let commands = run.zip(compared.clone()).map(|(run, first)| {
            [first, self.pass_name(pair.last_pass)].map(|pass| run.at_pass(pass))
        });
        let (verdict, commands) = (&pair.verdict, commands.as_ref());
        // The reference is from another run of the compiler, which numbers metadata in its own way.
        let (own, none) = (&self.outline.debug_info, &DebugInfo::default());
        let debug_info = [if pair.compared.basis == Baseline::Reference { none } else { own }, own];
        Ok(render(Judged {
            verdict,
            pass: Some(&pass),
            versions,
            debug_info,
            earlier_pass,
            commands,
        }))
    }

    /// The pass that gave the version which the verdict calls "before", if it has a name.
    fn compared_pass(&self, pair: &Uncleared) -> Option<String> {
        match pair.compared.basis {
            Baseline::Reference => Some(TRANSLATOR.to_owned()),
            Baseline::Stage(PassBoundary { pass, side: Side::After }) => Some(self.pass_name(pass)),
            Baseline::Stage(_) | Baseline::NoReference => None,
        }
    }

    /// With the number of its run, if the compile has several.
    pub(crate) fn pass_name(&self, pass: usize) -> String {
        self.outline.pass_name(pass)
    }
}

impl AuditReport {
    /// Takes in the report of another compile.
    pub(crate) fn merge(&mut self, other: Self) {
        self.conclusion = self.conclusion.max(other.conclusion);
        self.functions += other.functions;
        add_rows(&mut self.judged, other.judged);
        add_rows(&mut self.unjudged, other.unjudged);
        self.repeated.extend(other.repeated);
        self.guilty.extend(other.guilty);
        self.untold.extend(other.untold);
        self.untold.truncate(SHOWN_UNTOLD);
        self.entries.extend(other.entries);
    }

    /// Records that something was left out, so that the report cannot clear the whole.
    pub(crate) fn omit(&mut self, omission: String) {
        self.conclusion = self.conclusion.max(Conclusion::CannotTell);
        self.omission = Some(omission);
    }

    /// Each function's first guilty pass in full, then some of what could not be told, and the counts.
    pub(crate) fn text(&self) -> String {
        let hidden = self.total().cannot_tell.saturating_sub(SHOWN_UNTOLD);
        let more = (hidden > 0).then(|| format!("and {hidden} more, which --format json lists\n"));
        let mut parts = self.guilty.clone();
        let untold = self.untold.iter().cloned().chain(more).collect();
        parts.extend([untold, self.table(), self.unjudged_list(), self.summary()]);
        parts.retain(|part| !part.is_empty());
        parts.join("\n")
    }

    /// The document of two files with an entry for each pair that was not cleared, and the counts.
    pub(crate) fn json(&self) -> Value {
        let counts = |it: Counts| json!({ "cleared": it.cleared, "cannot_tell": it.cannot_tell, "different": it.different });
        let judged = self.judged.iter().map(
            |(id, own)| json!({ "pass": id.name, "instance": id.instance, "pairs": counts(*own), "coverage": own.coverage }),
        );
        let unjudged = self.unjudged.iter().map(|((id, side), count)| {
            json!({ "pass": id.name, "instance": id.instance, "side": side, "functions": count })
        });
        let mut document = document(None, self.entries.clone());
        document["verdict"] = match self.conclusion {
            Conclusion::NoDifference => "no-difference",
            Conclusion::CannotTell => "cannot-tell",
            Conclusion::Different => "different",
        }
        .into();
        document["pairs"] = counts(self.total());
        document["omission"] = self.omission.clone().into();
        document["judged"] = Value::from_iter(judged);
        document["not_judged"] = Value::from_iter(unjudged);
        document
    }

    fn total(&self) -> Counts {
        let mut total = Counts::default();
        self.judged.iter().for_each(|row| total += row.1);
        total
    }

    fn name(&self, pass: &PassInstance) -> String {
        if self.repeated.contains(&pass.name) { pass.to_string() } else { pass.name.clone() }
    }

    fn table(&self) -> String {
        if self.judged.is_empty() {
            return String::new();
        }
        let rows = self.judged.iter().map(|(pass, counts)| (self.name(pass), *counts));
        let rows: Vec<_> = rows.chain([("all".to_owned(), self.total())]).collect();
        let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        let rows = rows.iter().map(|(name, Counts { cleared, cannot_tell, different, .. })| {
            format!("{name:width$}  {cleared:7}  {cannot_tell:11}  {different:9}\n")
        });
        iter::once(format!("{:width$}  cleared  cannot tell  different\n", "pass"))
            .chain(rows)
            .collect()
    }

    fn unjudged_list(&self) -> String {
        if self.unjudged.is_empty() {
            return String::new();
        }
        let mut lines = vec!["Not judged, with how many functions each changed:".to_owned()];
        for (index, ((pass, side), count)) in self.unjudged.iter().enumerate() {
            let ahead = if *side == Side::Before { "an unnamed pass before " } else { "" };
            let entry = format!(" {ahead}{} ({count}),", self.name(pass));
            match lines.last_mut() {
                Some(line) if index > 0 && line.len() + entry.len() <= LINE_WIDTH => {
                    *line += &entry
                }
                _ => lines.push(format!(" {entry}")),
            }
        }
        format!("{}\n", lines.join("\n").trim_end_matches(','))
    }

    fn summary(&self) -> String {
        let Counts { cleared, cannot_tell, different, .. } = self.total();
        let rest = cannot_tell + different + self.unjudged.iter().map(|it| it.1).sum::<usize>();
        let (changes, functions) =
            (counted(cleared, "change"), counted(self.functions, "function"));
        let omission = self.omission.as_ref().map(|it| format!(", and {it}")).unwrap_or_default();
        let line = match self.conclusion {
            Conclusion::Different => format!("different: {} of {functions}", self.guilty.len()),
            Conclusion::CannotTell => {
                format!("cannot tell: {changes} cleared and {rest} not, in {functions}{omission}")
            }
            _ if self.functions == 0 => "no difference found: no function is defined".into(),
            _ => format!("no difference found in {changes} to {functions}"),
        };
        line + "\n"
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.cleared += other.cleared;
        self.cannot_tell += other.cannot_tell;
        self.different += other.different;
        self.coverage.paths += other.coverage.paths;
        self.coverage.covered_edges += other.coverage.covered_edges;
        self.coverage.edges += other.coverage.edges;
    }
}

/// Adds up two tables of passes. A pass that only `more` has goes behind the one that it follows there.
fn add_rows<K: PartialEq, V: AddAssign>(rows: &mut Vec<(K, V)>, more: Vec<(K, V)>) {
    let mut next = 0;
    for (key, value) in more {
        match rows.iter().position(|row| row.0 == key) {
            Some(at) => {
                rows[at].1 += value;
                next = at;
            }
            None => rows.insert(next, (key, value)),
        }
        next += 1;
    }
}
