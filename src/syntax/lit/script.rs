//! A file's RUN lines, with `DEFINE:` and `%if` resolved.

use rustc_hash::FxHashMap;

use super::directive::{Directive, directives};
use super::{Pipeline, SyntaxError, holds, shell};

/// How much text the expansion of one file's definitions may go through. They can name each other,
/// and so grow exponentially.
pub(super) const MAX_EXPANSION_BYTES: usize = 16 << 20;

/// One RUN line, with those that continue it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RunLine {
    /// Where it starts, counted from 1.
    pub line: usize,
    text: Result<String, SyntaxError>,
}

/// Every RUN line of a file, in order.
pub(crate) fn run_lines(text: &str) -> Vec<RunLine> {
    let lines = directives(text, "RUN:");
    let uses_definitions = lines.iter().any(|run| run.text.contains("%{"));
    let find = |keyword| if uses_definitions { directives(text, keyword) } else { Vec::new() };
    // The first list includes the second.
    let (definitions, redefinitions) = (find("DEFINE:"), find("REDEFINE:"));
    let mut unseen = definitions.iter().peekable();
    let mut defined = Definitions::default();
    let resolve = |run: Directive| {
        while let Some(definition) = unseen.next_if(|definition| definition.line < run.line) {
            let is_again = redefinitions.binary_search_by_key(&definition.line, |it| it.line);
            defined.add(definition, is_again.is_ok());
        }
        RunLine { line: run.line, text: defined.expand(run.text) }
    };
    lines.into_iter().map(resolve).collect()
}

#[derive(Default)]
struct Definitions<'a> {
    /// In the order of their first definitions.
    names: Vec<&'a str>,
    values: FxHashMap<&'a str, &'a str>,
    expanded_bytes: usize,
    /// The first definition that lit would refuse.
    bad_line: Option<usize>,
}

impl<'a> Definitions<'a> {
    fn add(&mut self, definition: &'a Directive, is_redefinition: bool) {
        let parts = definition.text.split_once('=').map(|(name, it)| (name.trim(), it.trim()));
        match parts.filter(|(name, _)| name.starts_with("%{") && name.ends_with('}')) {
            Some((name, value)) if self.values.contains_key(name) == is_redefinition => {
                self.values.insert(name, value);
                self.names.extend((!is_redefinition).then_some(name));
            }
            _ => self.bad_line = self.bad_line.or(Some(definition.line)),
        }
    }

    /// Expands the newest definition first, since it may use older ones.
    fn expand(&mut self, mut text: String) -> Result<String, SyntaxError> {
        if text.ends_with('\\') {
            return Err(SyntaxError::Unfinished);
        }
        if let Some(line) = self.bad_line {
            return Err(SyntaxError::BadDefinition(line));
        }
        for name in self.names.iter().rev() {
            if !text.contains("%{") {
                break;
            }
            let value = self.values[name];
            let growth = text.matches(name).count().saturating_mul(value.len());
            self.expanded_bytes =
                self.expanded_bytes.saturating_add(text.len()).saturating_add(growth);
            if self.expanded_bytes > MAX_EXPANSION_BYTES {
                return Err(SyntaxError::TooLong);
            }
            text = text.replace(name, value);
        }
        // LLVM's suite defines this for targets whose debug info is not DWARF by default.
        Ok(text.replace("%llc_dwarf", "llc"))
    }
}

impl RunLine {
    /// Its commands, where `has` says which features `%if` finds. `%s` and the like stay.
    pub(crate) fn pipelines(
        &self,
        has: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<Pipeline>, SyntaxError> {
        shell::parse(&choose_branches(self.text.as_ref().map_err(Clone::clone)?, has)?)
    }
}

/// Replaces each `%if A %{ B %} %else %{ C %}` with B or C.
fn choose_branches(text: &str, has: &dyn Fn(&str) -> bool) -> Result<String, SyntaxError> {
    struct Branch {
        start: usize,
        taken: bool,
    }
    let (mut chosen, mut open, mut rest) = (String::new(), Vec::new(), text);
    while let Some(character) = rest.chars().next() {
        if let Some(after) = rest.strip_prefix("%if ") {
            let condition;
            (condition, rest) = after.split_once("%{").ok_or(SyntaxError::MalformedIf)?;
            open.push(Branch { start: chosen.len(), taken: holds(condition, has)? });
        } else if let Some(after) = rest.strip_prefix("%}") {
            let Branch { start, taken } = open.pop().ok_or(SyntaxError::MalformedIf)?;
            if !taken {
                chosen.truncate(start);
            }
            rest = after;
            if let Some(after) = after.trim_start().strip_prefix("%else") {
                rest = after.trim_start().strip_prefix("%{").ok_or(SyntaxError::MalformedIf)?;
                open.push(Branch { start: chosen.len(), taken: !taken });
            }
        } else {
            let plain;
            (plain, rest) =
                rest.split_at(if rest.starts_with("%%") { 2 } else { character.len_utf8() });
            chosen.push_str(plain);
        }
    }
    if open.is_empty() { Ok(chosen) } else { Err(SyntaxError::MalformedIf) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commands(text: &str) -> Result<Vec<String>, SyntaxError> {
        let mut commands = Vec::new();
        for line in run_lines(text) {
            let pipelines = line.pipelines(&|feature| feature == "asserts")?;
            commands.extend(pipelines.iter().map(|it| it.commands[0].to_string()));
        }
        Ok(commands)
    }

    #[test]
    fn takes_one_branch_of_each_if() {
        let text = "RUN: llc %if asserts %{ -a %if x %{ -b %} %else %{ -c %} %} %else %{ -d %}\n\
            RUN: %if !asserts %{ llc -e %}";
        assert_eq!(commands(text).unwrap(), ["llc -a -c"]);
        assert_eq!(commands("RUN: %if asserts %{ llc"), Err(SyntaxError::MalformedIf));
    }

    #[test]
    fn uses_the_definitions_in_force_at_each_line() {
        let text = "DEFINE: %{cpu} = a\nDEFINE: %{llc} = llc \\\nDEFINE: -mcpu=%{cpu}\n\
            RUN: %{llc}\nREDEFINE: %{cpu} = b\nRUN: %{llc}";
        assert_eq!(commands(text).unwrap(), ["llc -mcpu=a", "llc -mcpu=b"]);
        let twice = text.replace("REDEFINE", "DEFINE");
        assert_eq!(commands(&twice), Err(SyntaxError::BadDefinition(5)));
    }

    #[test]
    fn refuses_a_line_that_never_ends() {
        assert_eq!(commands("RUN: llc \\\n"), Err(SyntaxError::Unfinished));
        let doubling = (1..40).map(|n| format!("DEFINE: %{{d{n}}} = %{{d{0}}}%{{d{0}}}\n", n - 1));
        let text = doubling.collect::<String>() + "RUN: %{d39}";
        assert_eq!(commands(&text), Err(SyntaxError::TooLong));
    }
}
