//! RUN lines and the other directives of `lit`, LLVM's test runner. Runs nothing itself.

mod condition;
mod directive;
pub(crate) mod file_check;
mod script;
mod shell;
mod substitute;

pub(crate) use condition::holds;
pub(crate) use script::run_lines;
pub(crate) use shell::Pipeline;
// The library alone only looks up a target.
pub(crate) use {
    directive::directives,
    script::RunLine,
    shell::{Command, Expect, Join, Redirection, Stream},
    substitute::Paths,
};

/// Why a directive cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum SyntaxError {
    #[error("it ends in `\\`, but no line continues it")]
    Unfinished,
    #[error("a quote is not closed")]
    OpenQuote,
    #[error("a command is missing")]
    MissingCommand,
    #[error("`{0}` needs a file name after it")]
    MissingFile(String),
    #[error("`{0}` is shell syntax that mirkit does not run")]
    Unsupported(String),
    #[error("expected `%if CONDITION %{{ ... %}}`, with an optional `%else %{{ ... %}}`")]
    MalformedIf,
    #[error("`{0}` is not a condition that mirkit can read")]
    MalformedCondition(String),
    #[error("`{0}` is not a substitution that mirkit knows")]
    UnknownSubstitution(String),
    #[error("line {0} must `DEFINE:` a new `%{{name}} = text`, or `REDEFINE:` an earlier one")]
    BadDefinition(usize),
    #[error("this file's definitions expand to over the limit of {} MiB", script::MAX_EXPANSION_BYTES >> 20)]
    TooLong,
}

/// The arguments of the first llc command in a RUN line, with `%s` and the like left as they are.
pub(crate) fn first_llc_arguments(text: &str) -> Option<Vec<String>> {
    let lines = run_lines(text);
    let pipelines = lines.iter().filter_map(|line| line.pipelines(&|_| true).ok()).flatten();
    let mut commands = pipelines.flat_map(|pipeline| pipeline.commands);
    commands.find(|command| command.calls("llc")).map(|command| command.arguments)
}

/// The value of the flag at `index`, if it is `-name=x`, `-name x`, or either with two dashes.
pub(crate) fn flag_at<'a>(
    arguments: &'a [impl AsRef<str>],
    index: usize,
    name: &str,
) -> Option<&'a str> {
    let flag = arguments.get(index)?.as_ref().strip_prefix('-')?;
    match flag.strip_prefix('-').unwrap_or(flag).strip_prefix(name)? {
        "" => arguments.get(index + 1).map(AsRef::as_ref),
        rest => rest.strip_prefix('='),
    }
}

/// Every value of the flag `name`, in any spelling.
pub(crate) fn flag_values<'a>(
    arguments: &'a [impl AsRef<str>],
    name: &str,
) -> impl Iterator<Item = &'a str> {
    (0..arguments.len()).filter_map(move |index| flag_at(arguments, index, name))
}

/// The value of the flag `name`. As in llc, the last one wins.
pub(crate) fn flag_value<'a>(arguments: &'a [impl AsRef<str>], name: &str) -> Option<&'a str> {
    flag_values(arguments, name).last()
}

/// The arguments other than the flag `name` and its values.
pub(crate) fn without_flag(arguments: &[String], name: &str) -> Vec<String> {
    let is_flag = |index| flag_at(arguments, index, name).is_some();
    let is_value =
        |index: usize| index > 0 && is_flag(index - 1) && !arguments[index - 1].contains('=');
    let kept = (0..arguments.len()).filter(|&index| !is_flag(index) && !is_value(index));
    kept.map(|index| arguments[index].clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_first_llc_among_other_commands() {
        let text = "\u{feff}# RUN: sed 's/|/ llc /' %s > %t\r\n\
            # RUN: llvm-llc -mtriple=no\r\n\
            # RUN: cat %t | not --crash /usr/bin/llc-22 -x mir \\ \r\n\
            # RUN:   --mtriple arm64 2>&1 | FileCheck %s\r\n\
            # RUN: llc -mtriple=later";
        assert_eq!(first_llc_arguments(text).unwrap(), ["-x", "mir", "--mtriple", "arm64"]);
        assert_eq!(first_llc_arguments("name: llc\n"), None);
    }

    #[test]
    fn reads_a_flag_in_every_spelling() {
        for spelling in ["-mcpu=a", "--mcpu=a", "-mcpu a", "--mcpu a", "-mcpu=b -mcpu=a -mcpus=c"] {
            let arguments: Vec<_> = spelling.split(' ').collect();
            assert_eq!(flag_value(&arguments, "mcpu"), Some("a"), "{spelling}");
        }
        assert_eq!(flag_value(&["mcpu=a", "-mcpu"], "mcpu"), None);
    }
}
