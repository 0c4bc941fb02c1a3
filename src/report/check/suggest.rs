//! Guessing which name was meant.

use rustc_hash::FxHashMap;

use super::context::Context;
use crate::model::{Name, Span};
use crate::support::diagnostic::quote;
use crate::{Fix, FixKind};

/// A search reads every name of its kind, so a file of nothing but mistakes gets only this many.
const MAX_SEARCHES: usize = 100;

/// Breaking a tie reads the text around the mistake.
const NEARBY_BYTES: usize = 2000;

#[derive(Clone, Copy)]
pub(super) struct Suggestion {
    pub name: Name,
    /// No other name is as close, and the slip is one of typing.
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
    /// By the kind of name, for the kinds whose candidates are the same throughout a file.
    remembered: FxHashMap<(&'static str, Name), Option<Suggestion>>,
}

impl Context<'_> {
    /// The candidate that `misspelt`, which stands at `span`, was most likely meant to be.
    pub(super) fn suggest<'c>(
        &mut self,
        misspelt: &str,
        span: Span,
        candidates: impl IntoIterator<Item = &'c str>,
    ) -> Option<Suggestion> {
        self.suggestions.searches += 1;
        if self.suggestions.searches > MAX_SEARCHES {
            return None;
        }
        let (distance, nearest) = nearest(misspelt, candidates)?;
        let start = self.text.floor_char_boundary(span.start().saturating_sub(NEARBY_BYTES));
        let nearby = Span::new(start, self.text.floor_char_boundary(span.end() + NEARBY_BYTES));
        let best = nearest.iter().min_by_key(|name| {
            let is_nearby =
                self.find(nearby, name).or(self.find(nearby, &format!("${name}"))).is_some();
            let differs_by_repeat = without_repeats(name) == without_repeats(misspelt);
            (!is_nearby, !differs_by_repeat, name.len().abs_diff(misspelt.len()), **name)
        })?;
        // Another number is another register or width, not a slip of the finger.
        let digits = |name: &str| name.matches(char::is_numeric).collect::<String>();
        let is_slip = distance == 1 && misspelt.len() > 4 && digits(misspelt) == digits(best);
        let is_certain = nearest.len() == 1 && (distance == 0 || is_slip);
        Some(Suggestion { name: (*best).into(), is_certain })
    }

    /// As [`suggest`](Self::suggest), searching only once for each `kind` and name.
    pub(super) fn suggest_once<'c, I: IntoIterator<Item = &'c str>>(
        &mut self,
        kind: &'static str,
        misspelt: Name,
        span: Span,
        candidates: impl FnOnce() -> I,
    ) -> Option<Suggestion> {
        if let Some(&known) = self.suggestions.remembered.get(&(kind, misspelt)) {
            return known;
        }
        let candidates = std::iter::once_with(candidates).flatten();
        let found = self.suggest(&misspelt, span, candidates);
        self.suggestions.remembered.insert((kind, misspelt), found);
        found
    }
}

/// The candidates that take the fewest edits, with that number. Case makes no difference.
fn nearest<'c>(
    misspelt: &str,
    candidates: impl IntoIterator<Item = &'c str>,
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
