//! Refusing a name that the user has mistyped.

use super::closest;

/// The end of a message about the unknown `name`, or nothing if no candidate is close. One that
/// holds the name will do, as a mangled name does.
pub(crate) fn did_you_mean<'a>(
    name: &str,
    mut candidates: impl Iterator<Item = &'a str> + Clone,
) -> String {
    let holding = |candidate: &&str| name.len() > 3 && candidate.contains(name);
    let meant = closest(name, candidates.clone()).or_else(|| candidates.find(holding));
    meant.map(|meant| format!("; did you mean `{}`?", meant.escape_debug())).unwrap_or_default()
}
