//! FileCheck's directives, and the options of its command that say which ones it reads.

use super::{Command, flag_at};

/// The prefix that FileCheck uses without `--check-prefix`.
pub(crate) const DEFAULT_PREFIX: &str = "CHECK";

/// Splits `GCN-NEXT` into its prefix and its suffix.
pub(crate) fn split_directive(directive: &str) -> (&str, &str) {
    const SUFFIXES: [&str; 6] = ["-NEXT", "-LABEL", "-NOT", "-DAG", "-SAME", "-EMPTY"];
    let bare = directive.strip_suffix("{LITERAL}").unwrap_or(directive);
    let counted = bare.rsplit_once("-COUNT-").map(|(prefix, _)| prefix);
    let plain = SUFFIXES.iter().find_map(|suffix| bare.strip_suffix(suffix));
    directive.split_at(plain.or(counted).unwrap_or(bare).len())
}

/// The prefix and the suffix of each word of `text` that FileCheck could take for a directive.
pub(crate) fn directives(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    text.split_inclusive(':').filter_map(move |piece| {
        let before = piece.strip_suffix(':')?;
        let start = before.trim_end_matches("{LITERAL}").trim_end_matches(is_in_word).len();
        Some(split_directive(&before[start..]))
    })
}

/// The prefixes that a FileCheck command reads, in its order.
pub(crate) fn prefixes(command: &Command) -> Vec<&str> {
    let arguments = &command.arguments;
    // Each argument with the next, since the two flags can alternate and their order counts.
    let lists = (0..arguments.len()).filter_map(|start| {
        let named = |name| flag_at(arguments, start, name);
        named("check-prefix").or_else(|| named("check-prefixes"))
    });
    let prefixes: Vec<_> = lists.flat_map(|list| list.split(',')).collect();
    if prefixes.is_empty() { vec![DEFAULT_PREFIX] } else { prefixes }
}

/// Whether a FileCheck command takes its directives from the test, and not from another file.
pub(crate) fn reads_the_test(command: &Command) -> bool {
    command.arguments.iter().any(|word| word == "%s" || word == "%/s")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_directives_of_every_form() {
        let text = "#A: x ; GFX9-W32-NEXT{LITERAL}: y\n;B-COUNT-2: é C";
        let found: Vec<_> = directives(text).collect();
        assert_eq!(found, [("A", ""), ("GFX9-W32", "-NEXT{LITERAL}"), ("B", "-COUNT-2")]);
    }
}
