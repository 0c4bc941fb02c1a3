//! Finding the name that the user meant to type.

/// The candidate that `misspelt` was most likely meant to be, if any is close.
pub(crate) fn closest<'a>(
    misspelt: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let limit = (misspelt.len() / 3).clamp(1, 3);
    let near = candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(misspelt.len()) <= limit);
    let scored = near.map(|candidate| (strsim::osa_distance(misspelt, candidate), candidate));
    scored
        .filter(|&(distance, _)| distance <= limit)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, best)| best)
}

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
