//! The check lines of one function under one prefix.

use rustc_hash::FxHashMap;

use super::output::Printed;
use crate::syntax::lit::file_check;

const EMPTY_LINE: &str = "{{  $}}";

/// A FileCheck directive in a comment of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Check<'a> {
    pub prefix: &'a str,
    /// Such as `-NEXT`, or empty.
    pub suffix: &'a str,
    pub pattern: &'a str,
}

impl<'a> Check<'a> {
    pub(super) fn read(line: &'a str) -> Option<Self> {
        let comment = line.trim_start().strip_prefix([';', '#'])?;
        let (directive, pattern) = comment.trim_start().split_once(':')?;
        let (prefix, suffix) = file_check::split_directive(directive);
        Some(Self { prefix, suffix, pattern: pattern.trim() })
    }
}

/// How a block is laid out.
#[derive(Clone, Copy)]
pub(super) struct Style {
    /// Of the comments.
    pub indentation: usize,
    pub skips_block_label: bool,
    pub has_fixed_stack: bool,
}

pub(super) fn render(prefix: &str, printed: &Printed, style: Style) -> Vec<String> {
    let check = format!("{:1$}; {prefix}", "", style.indentation);
    let mut lines = vec![format!("{check}-LABEL: name: {}", printed.label)];
    if style.has_fixed_stack {
        lines.push(format!("{check}: fixedStack:"));
        lines.extend(printed.fixed_stack.iter().map(|line| format!("{check}-NEXT: {line}")));
    }
    // Cut even from a later block's label, if a pass has split a single block: `bb.1:` gives `.1:`.
    let margin = if style.skips_block_label { 4 } else { 2 };
    let mut suffix = "";
    for line in printed.checked_body.iter().skip(style.skips_block_label.into()) {
        let is_margin = |start: &&str| matches!(start.trim_start(), "" | "bb");
        let start = line.get(..margin).filter(is_margin).map_or(0, str::len);
        match line[start..].trim_end() {
            // Only llc's empty lines hold two spaces. mirkit prints those of the test as they are.
            "" if suffix.is_empty() || line != "  " => suffix = "",
            "" => lines.push(format!("{check}-NEXT: {EMPTY_LINE}")),
            pattern => {
                lines.push(format!("{check}{suffix}: {pattern}"));
                suffix = "-NEXT";
            }
        }
    }
    lines
}

/// Whether checks still match every line of a function in full, however they are spelt.
///
/// Earlier releases of LLVM's script chose other variables and wrote no `-NEXT`.
pub(super) fn is_current(checks: &[Check<'_>], printed: &Printed, style: Style) -> bool {
    let [label, checks @ ..] = checks else { return false };
    let mut lines = vec![];
    if style.has_fixed_stack {
        lines.push("fixedStack:");
        lines.extend(printed.fixed_stack.iter().map(String::as_str));
    }
    lines.extend(printed.body.iter().skip(style.skips_block_label.into()).map(|line| line.trim()));

    let mut lines = lines.into_iter().peekable();
    let mut variables = FxHashMap::default();
    let all_match = checks.iter().all(|check| {
        match check.suffix {
            "" => while lines.next_if_eq(&"").is_some() {},
            "-NEXT" => {}
            _ => return false,
        }
        lines.next().is_some_and(|line| match check.pattern {
            EMPTY_LINE => line.is_empty(),
            pattern => {
                let line = single_spaced(line);
                // See `render` for labels that have lost their `bb`.
                let cut = line.strip_prefix("bb").filter(|_| pattern.starts_with('.'));
                matches(&single_spaced(pattern), cut.unwrap_or(&line), &mut variables).is_some()
            }
        })
    });
    let has_label = label.suffix == "-LABEL"
        && single_spaced(label.pattern) == format!("name: {}", printed.label);
    has_label && all_match && lines.next().is_none()
}

/// FileCheck takes any run of spaces for one.
fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Matches a whole line with a pattern of text and register variables.
fn matches(mut pattern: &str, mut line: &str, bound: &mut FxHashMap<String, String>) -> Option<()> {
    while let Some((text, rest)) = pattern.split_once("[[") {
        line = line.strip_prefix(text)?.strip_prefix('%')?;
        let (number, variable);
        (number, line) = line.split_at(line.bytes().take_while(u8::is_ascii_digit).count());
        (variable, pattern) = rest.split_once("]]")?;
        match variable.strip_suffix(":%[0-9]+") {
            Some(name) if !number.is_empty() => drop(bound.insert(name.into(), number.into())),
            _ => (bound.get(variable)? == number).then_some(())?,
        }
    }
    (pattern == line).then_some(())
}
