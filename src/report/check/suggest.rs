//! Guessing which name was meant.

use crate::model::{Name, Span};
use crate::support::diagnostic::quote;
use crate::{Fix, FixKind};

/// A search reads every name of its kind, so a file of nothing but mistakes gets only this many.
const MAX_SEARCHES: usize = 100;

#[derive(Clone, Copy)]
pub(super) struct Suggestion {
    pub name: Name,
    /// No other name is as close, and the difference looks like a typo.
    pub is_certain: bool,
}

impl Suggestion {
    pub(super) fn doubtful(self) -> Self {
        Self { is_certain: false, ..self }
    }

    /// The fix that puts it, after `sigil`, in place of `span`.
    pub(super) fn fix(self, span: Span, sigil: &str) -> Fix {
        let spelling = format!("{sigil}{}", self.name);
        let fix = match self.is_certain {
            true => Fix::new(FixKind::Certain, format!("write {}", quote(&spelling))),
            false => Fix::new(FixKind::Likely, format!("did you mean {}?", quote(&spelling))),
        };
        fix.replace(span, spelling)
    }
}

#[derive(Default)]
pub(super) struct Suggestions {
    searches: usize,
}

impl Suggestions {
    /// The candidate that `misspelt` was most likely meant to be. Of equally close ones, it
    /// prefers one that the text nearby uses.
    pub(super) fn search<'c>(
        &mut self,
        misspelt: &str,
        candidates: &mut dyn Iterator<Item = &'c str>,
        is_nearby: &dyn Fn(&str) -> bool,
    ) -> Option<Suggestion> {
        self.searches += 1;
        if self.searches > MAX_SEARCHES {
            return None;
        }
        let (distance, nearest) = nearest(misspelt, candidates)?;
        let best = nearest.iter().min_by_key(|name| {
            let differs_by_repeat = without_repeats(name) == without_repeats(misspelt);
            (!is_nearby(name), !differs_by_repeat, name.len().abs_diff(misspelt.len()), **name)
        })?;
        // Another number is another register or width, and no typo.
        let digits = |name: &str| name.matches(char::is_numeric).collect::<String>();
        let is_typo = distance == 1 && misspelt.len() > 4 && digits(misspelt) == digits(best);
        let is_certain = nearest.len() == 1 && (distance == 0 || is_typo);
        Some(Suggestion { name: (*best).into(), is_certain })
    }
}

/// The candidates that take the fewest edits, with that number. Case makes no difference.
fn nearest<'c>(
    misspelt: &str,
    candidates: &mut dyn Iterator<Item = &'c str>,
) -> Option<(usize, Vec<&'c str>)> {
    let (lower, letters) = (misspelt.to_ascii_lowercase(), letter_set(misspelt));
    let (mut limit, mut best) = ((misspelt.len() / 3).clamp(1, 3), Vec::new());
    for candidate in candidates {
        // An edit adds at most one letter and takes at most one away, which rules out most names.
        if candidate.len().abs_diff(misspelt.len()) > limit
            || (letter_set(candidate) ^ letters).count_ones() as usize > 2 * limit
            || candidate.len() > 200
            || candidate == misspelt
        {
            continue;
        }
        let distance = strsim::osa_distance(&lower, &candidate.to_ascii_lowercase());
        if distance < limit {
            (limit, best) = (distance, Vec::new());
        }
        if distance == limit && !best.contains(&candidate) {
            best.push(candidate);
        }
    }
    (!best.is_empty()).then_some((limit, best))
}

fn without_repeats(name: &str) -> Vec<u8> {
    let mut letters = name.as_bytes().to_vec();
    letters.dedup();
    letters
}

fn letter_set(name: &str) -> u128 {
    name.bytes().fold(0, |set, byte| set | 1 << (byte.to_ascii_lowercase() & 127))
}
