//! Verdicts of the validator for a person, and as JSON.

use miette::{LabeledSpan, MietteDiagnostic, Severity};
use serde_json::{Value, json};

use crate::execute::Input;
use crate::model::{DebugInfo, Function, SourceLocation};
use crate::support::demangle::demangled;
use crate::support::diagnostic::LineIndex;
use crate::support::process::shell_line;
use crate::verify::validate::{Finding, Note, Side, Verdict, Witness};

/// Raised when a field changes its meaning or goes away. New fields may come without that.
const VERSION: u32 = 1;
/// Of a longer path, a person is shown this many blocks at each end.
const PATH_ENDS: usize = 8;
const SIDES: [Side; 2] = [Side::Before, Side::After];

/// A verdict with all that it takes to show it.
#[derive(Clone, Copy)]
pub(crate) struct Judged<'a> {
    pub verdict: &'a Verdict,
    pub pass: Option<&'a str>,
    /// The two versions, each with what messages call its file.
    pub versions: [(&'a str, &'a Function); 2],
    /// What the metadata of each version means.
    pub debug_info: [&'a DebugInfo; 2],
    /// The pass that gave the first version, if that is not the input of `pass`.
    pub earlier_pass: Option<&'a str>,
    /// How to run each version, if it can be had again.
    pub commands: Option<&'a [RunCommand; 2]>,
}

/// A `mirkit run` command that lacks only its input.
#[derive(Clone, Default)]
pub(crate) struct RunCommand {
    /// A command that prints the code, for one that reads standard input.
    pub producer: Option<Vec<String>>,
    /// The options and the file.
    pub words: Vec<String>,
    /// llc's flags or a compiler's command.
    pub compile: Vec<String>,
}

impl RunCommand {
    /// The same, for the stage that `pass` leaves.
    pub(crate) fn at_pass(&self, pass: String) -> Self {
        Self { words: [&["--pass".to_owned(), pass], &self.words[..]].concat(), ..self.clone() }
    }

    fn line(&self, function: &str, input: &Input) -> String {
        let start = ["mirkit", "run", "--function", function].map(String::from);
        let input = [input.to_string()];
        let dashes = Vec::from_iter((!self.compile.is_empty()).then(|| "--".to_owned()));
        let run = shell_line(&[&start[..], &self.words, &input, &dashes, &self.compile].concat());
        self.producer
            .as_ref()
            .map_or_else(|| run.clone(), |it| format!("{} | {run}", shell_line(it)))
    }
}

/// What to show of one version.
pub(crate) struct Excerpt<'a> {
    pub file: &'a str,
    /// The text that the labels refer to.
    pub text: &'a str,
    pub diagnostic: MietteDiagnostic,
}

impl<'a> Judged<'a> {
    /// The function and the verdict, in one line.
    pub(crate) fn headline(self) -> String {
        format!("{}: {}", demangled(&self.versions[0].1.name()), self.verdict)
    }

    /// Where the first of the finding's instructions that has a source line comes from, the second
    /// version's first.
    pub(crate) fn source(self) -> Option<SourceLocation> {
        let notes = &self.verdict.finding()?.notes;
        let of = |side| notes.iter().filter(move |note| note.side == side);
        of(Side::After).chain(of(Side::Before)).find_map(|note| self.source_of(note))
    }

    fn source_of(self, note: &Note) -> Option<SourceLocation> {
        let side = note.side as usize;
        self.debug_info[side].location(self.versions[side].1, note.instruction?)
    }

    /// The notes on each version that has any, the second version first.
    pub(crate) fn excerpts(self) -> Vec<Excerpt<'a>> {
        let Some(finding) = self.verdict.finding() else { return Vec::new() };
        [Side::After, Side::Before]
            .into_iter()
            .filter_map(|side| self.excerpt(finding, side))
            .collect()
    }

    /// The input on which the versions part, what each gives, and the commands that repeat that.
    pub(crate) fn witness(self) -> Option<String> {
        let witness = self.verdict.finding()?.witness()?;
        let [first, second] = SIDES.map(|side| witness.input(side).to_string());
        let mut rows = match first == second {
            true => vec![("input", first)],
            false => vec![("input before", first), ("input after", second)],
        };
        rows.extend(
            ["before", "after"].into_iter().zip(SIDES.map(|side| witness.result(side).to_owned())),
        );
        let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0) + 1;
        let mut lines = Vec::from_iter(
            rows.iter().map(|(label, text)| format!("  {:width$} {text}\n", format!("{label}:"))),
        );
        lines.extend(self.commands.map(|_| "  To repeat both runs:\n".to_owned()));
        lines.extend(
            SIDES
                .into_iter()
                .filter_map(|side| self.command(witness, side))
                .map(|it| format!("    {it}\n")),
        );
        Some(lines.concat())
    }

    fn command(self, witness: &Witness, side: Side) -> Option<String> {
        Some(self.commands?[side as usize].line(&self.versions[0].1.name(), witness.input(side)))
    }

    fn excerpt(self, finding: &Finding, side: Side) -> Option<Excerpt<'a>> {
        let (file, function) = self.versions[side as usize];
        let notes = || finding.notes.iter().filter(|note| note.side == side);
        if notes().next().is_none() && finding.path(side).is_empty() {
            return None;
        }
        let label = |(index, note): (usize, &Note)| {
            let new = if index == 0 {
                LabeledSpan::new_primary_with_span
            } else {
                LabeledSpan::new_with_span
            };
            let source = self.source_of(note).map_or(String::new(), |it| format!(" ({it})"));
            Some(new(Some(format!("{}{source}", note.text)), note.span?.range()))
        };
        // An instruction that a pass has built stands in no text.
        let unplaced = notes().filter(|note| note.span.is_none());
        let unplaced =
            unplaced.filter_map(|it| Some(format!("`{}`: {}", function[it.instruction?], it.text)));
        let help: Vec<_> = unplaced.chain(shortened(finding.path(side))).collect();
        let (when, severity) = match (side, self.verdict) {
            (Side::Before, _) => ("before", Severity::Advice),
            (Side::After, Verdict::Different(_)) => ("after", Severity::Error),
            (Side::After, _) => ("after", Severity::Warning),
        };
        let title = match (side, self.earlier_pass) {
            (Side::Before, Some(earlier)) => format!("after {earlier}"),
            _ => format!("{when} {}", self.pass.unwrap_or("the change")),
        };
        let mut diagnostic = MietteDiagnostic::new(title)
            .with_severity(severity)
            .with_labels(notes().enumerate().filter_map(label));
        diagnostic.help = (!help.is_empty()).then(|| help.join("\n"));
        Some(Excerpt { file, text: text_of(function), diagnostic })
    }

    /// One entry of the [`document`].
    pub(crate) fn to_json(self) -> Value {
        let name = self.versions[0].1.name();
        let mut entry = json!({ "name": name, "pass": self.pass, "verdict": word(self.verdict) });
        if let Verdict::NoDifference(it) = self.verdict {
            entry["coverage"] = json!(it);
        }
        if let Some(finding) = self.verdict.finding() {
            (entry["code"], entry["message"]) =
                (finding.reason.code().into(), finding.message.clone().into());
            entry["source"] = json!(self.source());
            entry["before"] = self.side_to_json(finding, Side::Before);
            entry["after"] = self.side_to_json(finding, Side::After);
        }
        entry
    }

    fn side_to_json(self, finding: &Finding, side: Side) -> Value {
        let (file, function) = self.versions[side as usize];
        let lines = LineIndex::new(text_of(function));
        let notes = finding.notes.iter().filter(|note| note.side == side).map(|note| {
            json!({
                "text": note.text,
                "instruction": note.instruction.map(|id| function[id].to_string()),
                "operand": note.operand,
                "source": self.source_of(note),
                "span": note.span.map(|it| super::check::json::span(it, &lines)),
            })
        });
        let mut version =
            json!({ "file": file, "path": finding.path(side), "notes": notes.collect::<Vec<_>>() });
        if let Some(witness) = finding.witness() {
            version["run"] = json!({
                "input": witness.input(side).to_string(),
                "result": witness.result(side),
                "command": self.command(witness, side),
            });
        }
        version
    }
}

/// The whole output of `--format json`. `overall` is the [`gravest`] verdict, if there is any.
pub(crate) fn document(overall: Option<&Verdict>, functions: Vec<Value>) -> Value {
    json!({ "version": VERSION, "verdict": overall.map(word), "functions": functions })
}

/// "Different" wins over "cannot tell", and that over "no difference found".
pub(crate) fn gravest<'v>(verdicts: impl IntoIterator<Item = &'v Verdict>) -> Option<&'v Verdict> {
    verdicts
        .into_iter()
        .max_by_key(|it| (matches!(it, Verdict::Different(_)), it.finding().is_some()))
}

fn word(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::NoDifference(_) => "no-difference",
        Verdict::Different(_) => "different",
        Verdict::CannotTell(_) => "cannot-tell",
    }
}

fn text_of(function: &Function) -> &str {
    function.source.text.as_deref().map_or("", String::as_str)
}

fn shortened(path: &[u32]) -> Option<String> {
    let mut blocks: Vec<_> = path.iter().map(|number| format!("bb.{number}")).collect();
    if let Some(hidden @ 2..) = blocks.len().checked_sub(2 * PATH_ENDS) {
        blocks.splice(PATH_ENDS..PATH_ENDS + hidden, [format!("({hidden} more)")]);
    }
    (!blocks.is_empty()).then(|| format!("the path is {}", blocks.join(", ")))
}
