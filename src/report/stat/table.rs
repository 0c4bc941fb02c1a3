//! The report for a person: as text, and as Markdown for a pull request.

use std::fmt::Write;
use std::iter;

use super::{Change, FunctionStat, Metric, Stat};
use crate::support::demangle::demangled;
use crate::support::text::{counted, printable};

/// A comment on GitHub holds 65,536 characters.
const MARKDOWN_BYTES: usize = 60_000;

const FUNCTION_TITLES: [&str; 6] = ["", "old", "new", "change", "", "parts at"];
const TOTAL_TITLES: [&str; 7] = ["Total", "old", "new", "change", "", "better", "worse"];

impl Stat {
    /// The counts that differ in each function, and then the totals.
    pub(crate) fn text(&self) -> String {
        let indented = |mut row: Vec<String>| {
            row[0].insert_str(0, "  ");
            row
        };
        let changed =
            Vec::from_iter(self.changed().map(|it| (it, Vec::from_iter(rows(it).map(indented)))));
        let totals = Vec::from_iter(self.total_rows().map(indented));
        let titles = [&FUNCTION_TITLES[..], &TOTAL_TITLES]
            .map(|it| Vec::from_iter(it.iter().map(|it| it.to_string())));
        let all = changed.iter().flat_map(|it| &it.1).chain(&totals).chain(&titles);
        let widths = Vec::from_iter(
            (0..5).map(|at| all.clone().map(|row| row[at].len()).max().unwrap_or(0)),
        );
        let line = |row: &Vec<String>| {
            let cells = row.iter().enumerate().map(|(at, cell)| match widths.get(at) {
                Some(&width) if at == 0 => format!("{cell:width$}"),
                Some(&width) => format!("{cell:>width$}"),
                None if row.len() == TOTAL_TITLES.len() => format!("{cell:>6}"),
                None => cell.clone(),
            });
            Vec::from_iter(cells).join("  ").trim_end().to_owned() + "\n"
        };
        let mut text = String::new();
        for (index, (function, rows)) in changed.iter().enumerate() {
            text.extend((index == 0).then(|| line(&titles[0])));
            text += &heading(function, |name| printable(name).into_owned());
            text.extend(iter::once("\n".to_owned()).chain(rows.iter().map(line)));
        }
        text.extend((!changed.is_empty()).then_some("\n"));
        if !totals.is_empty() {
            text.extend(iter::once(&titles[1]).chain(&totals).map(line).chain(["\n".to_owned()]));
        }
        text + &self.summary() + "\n"
    }

    /// The totals, and then as many of the functions as a comment holds. `omission` is what the
    /// report lacks, since a reader of it does not see the command's errors.
    pub(crate) fn markdown(&self, omission: Option<&str>) -> String {
        let line = |row: &[String]| format!("| {} |\n", row.join(" | "));
        let mut text = self.summary() + "\n";
        text.extend(omission.map(|it| format!("\n**This report is incomplete: {it}.**\n")));
        if !self.totals.is_empty() {
            text += "\n| Total | Old | New | Change | % | Better | Worse |\n|---|--:|--:|--:|--:|--:|--:|\n";
            text.extend(self.total_rows().map(|it| line(&it)));
        }
        let mut changed = self.changed().peekable();
        if changed.peek().is_none() {
            return text;
        }
        text += "\n<details><summary>Functions, worst first</summary>\n\n\
            | Function | Count | Old | New | Change | % | Parts at |\n|---|---|--:|--:|--:|--:|---|\n";
        while let Some(function) = changed.next_if(|_| text.len() < MARKDOWN_BYTES) {
            let mut name = heading(function, code);
            for mut row in rows(function) {
                row[5] = if row[5].is_empty() { String::new() } else { code(&row[5]) };
                row.insert(0, std::mem::take(&mut name));
                text += &line(&row);
            }
        }
        if let left @ 1.. = changed.count() {
            let _ = write!(text, "\nAnd {left} more, which `--format text` lists.\n");
        }
        text + "\n</details>\n"
    }

    fn changed(&self) -> impl Iterator<Item = &FunctionStat> {
        self.functions.iter().filter(|it| it.changes().next().is_some())
    }

    fn total_rows(&self) -> impl Iterator<Item = Vec<String>> {
        self.totals
            .iter()
            .map(|it| [cells(it.sum), vec![it.better.to_string(), it.worse.to_string()]].concat())
    }

    fn summary(&self) -> String {
        let (all, changed) = (counted(self.functions.len(), "function"), self.changed().count());
        let is_quiet = |it: &&FunctionStat| it.has_other_code() && it.changes().next().is_none();
        match self.functions.iter().filter(is_quiet).count() {
            0 => format!("Counts differ in {changed} of {all}."),
            quiet => {
                format!("Counts differ in {changed} of {all}. In {quiet} more, only the code does.")
            }
        }
    }
}

/// `show` makes a name safe to print.
fn heading(function: &FunctionStat, show: impl Fn(&str) -> String) -> String {
    let file = function.file.as_ref().map(|it| format!(" in {}", show(it))).unwrap_or_default();
    let fate = match function.sides {
        [None, _] => " (added)",
        [_, None] => " (removed)",
        _ => "",
    };
    format!("{}{file}{fate}", show(&demangled(&function.symbol)))
}

fn rows(function: &FunctionStat) -> impl Iterator<Item = Vec<String>> {
    let pass = |metric: Metric| function.passes.get(&metric).cloned().unwrap_or_default();
    function.changes().map(move |change| [cells(change), vec![pass(change.metric)]].concat())
}

fn cells(change: Change) -> Vec<String> {
    let (Change { metric, values: [old, new] }, delta) = (change, change.delta());
    let digits = if metric.is_weighted() { 2 } else { 0 };
    let unless = |is_blank: bool, cell: String| if is_blank { String::new() } else { cell };
    vec![
        metric.to_string(),
        format!("{old:.digits$}"),
        format!("{new:.digits$}"),
        unless(delta == 0.0, format!("{delta:+.digits$}")),
        unless(delta == 0.0 || old == 0.0, format!("{:+.1}%", 100.0 * delta / old)),
    ]
}

/// `name` as a code span in a table's cell. A C++ name can hold `|`, and a quoted one anything.
fn code(name: &str) -> String {
    let shown = printable(name).replace('|', "\\|");
    let longest = shown.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, space) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{space}{shown}{space}{fence}")
}
