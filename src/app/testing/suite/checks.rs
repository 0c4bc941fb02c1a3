//! Whether a test has anything for FileCheck to check.

use rustc_hash::FxHashSet;

use crate::syntax::lit::{Command, file_check};

/// The words of a test that could be the prefixes of its CHECK lines.
pub(super) struct Checks<'a> {
    prefixes: FxHashSet<&'a str>,
    /// Some word is plainly a directive, even if no RUN line names its prefix.
    has_plain_directive: bool,
}

impl<'a> Checks<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        let mut checks = Self { prefixes: FxHashSet::default(), has_plain_directive: false };
        for (prefix, suffix) in file_check::directives(text) {
            checks.has_plain_directive |=
                prefix == file_check::DEFAULT_PREFIX || !prefix.is_empty() && !suffix.is_empty();
            checks.prefixes.insert(prefix);
        }
        checks
    }

    /// Whether a test with these FileCheck commands is one for lit, and not for a snapshot alone.
    pub(super) fn exist(&self, file_checks: &[&Command]) -> bool {
        self.has_plain_directive || file_checks.iter().any(|command| self.are_read_by(command))
    }

    /// Whether a FileCheck command has something to check.
    pub(super) fn are_read_by(&self, command: &Command) -> bool {
        let names_a_file = command.arguments.iter().any(|word| word.starts_with('%'));
        (names_a_file && !file_check::reads_the_test(command))
            || command.arguments.iter().any(|word| word.contains("-implicit-check-not"))
            || file_check::prefixes(command).iter().any(|prefix| self.prefixes.contains(prefix))
    }
}
