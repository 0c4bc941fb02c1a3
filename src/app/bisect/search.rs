//! The two searches. They know nothing of what is tried.

/// How often a result is asked for when a second suspect hangs on it.
const INSISTENCE: usize = 3;

/// After so many numbers that cannot be tried, those between them are taken to be the same.
const MAX_UNUSABLE: usize = 24;

/// The least number from 1 to `count` that fails, given that 0 passes and `count` fails.
fn first_failing<E>(
    count: usize,
    mut fails: impl FnMut(usize) -> Result<bool, E>,
) -> Result<usize, E> {
    Ok(first_failing_of_usable(count, |it| fails(it).map(Some))?.1)
}

/// The same, where some numbers cannot be tried, for which `fails` gives `None`. Returns the greatest
/// number that is known to pass, and the least that is known to fail.
pub(super) fn first_failing_of_usable<E>(
    count: usize,
    mut fails: impl FnMut(usize) -> Result<Option<bool>, E>,
) -> Result<(usize, usize), E> {
    let mut known = vec![0, count];
    loop {
        // `known` has the two bounds, and between them the unusable numbers. Those tend to be a run,
        // so its ends are looked for first.
        let last = known.len() - 2;
        let gaps = known.windows(2).enumerate().filter(|(_, gap)| gap[0] + 1 < gap[1]);
        let gaps = gaps.map(|(at, gap)| (at == 0 || at == last, gap[1] - gap[0], at));
        let Some((.., at)) = gaps.filter(|it| it.0 || last < MAX_UNUSABLE).max() else {
            return Ok((known[0], known[last + 1]));
        };
        let middle = known[at].midpoint(known[at + 1]);
        known.insert(at + 1, middle);
        match fails(middle)? {
            Some(true) => known.truncate(at + 2),
            Some(false) => drop(known.drain(..=at)),
            None => {}
        }
    }
}

/// A set of the suspects `0..count` that fails, and needs each of its members for that. It is given
/// that all of them together fail, and that none passes.
///
/// `fails` gets a sorted set, and how many runs must agree. Each member costs log2(`count`) + 1 calls:
/// the last suspect of the shortest failing prefix is needed, and any others lie ahead of that one.
pub(super) fn minimal_failing<E>(
    mut count: usize,
    mut fails: impl FnMut(&[usize], usize) -> Result<bool, E>,
) -> Result<Vec<usize>, E> {
    let mut needed = Vec::new();
    let with_prefix = |length, needed: &[usize]| Vec::from_iter((0..length).chain(needed.to_vec()));
    while count > 0 {
        count = first_failing(count, |length| fails(&with_prefix(length, &needed), 1))? - 1;
        let without = with_prefix(count, &needed);
        needed.insert(0, count);
        if count == 0 || fails(&needed, INSISTENCE.min(needed.len()))? {
            break;
        }
        // A flaky test looks just like a fault that needs two suspects, and is more common.
        fails(&needed, INSISTENCE)?;
        fails(&without, INSISTENCE)?;
        fails(&with_prefix(count, &needed), 2)?;
    }
    Ok(needed)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// The answer, and how many different sets were tried.
    fn search(count: usize, fails: impl Fn(&[usize]) -> bool) -> (Vec<usize>, usize) {
        let mut tried = BTreeSet::new();
        let found = minimal_failing(count, |set, _| {
            tried.insert(set.to_vec());
            Ok::<_, ()>(fails(set))
        });
        (found.unwrap(), tried.len())
    }

    #[test]
    fn one_suspect_takes_a_logarithm_of_trials() {
        for count in 1..=70 {
            for guilty in 0..count {
                let (found, trials) = search(count, |set| set.contains(&guilty));
                assert_eq!(found, [guilty]);
                assert!(trials <= count.next_power_of_two().ilog2() as usize + 1);
            }
        }
    }

    #[test]
    fn a_fault_that_needs_several_suspects_names_them_all() {
        for guilty in [&[0, 1][..], &[3, 30], &[0, 31], &[7, 8, 20]] {
            let (found, trials) = search(32, |set| guilty.iter().all(|it| set.contains(it)));
            assert_eq!(found, guilty);
            assert!(trials <= 7 * guilty.len());
        }
    }

    #[test]
    fn numbers_that_cannot_be_tried_are_stepped_around() {
        for first in 1..=100 {
            let bounds = first_failing_of_usable(100, |it| {
                Ok::<_, ()>((!(40..=60).contains(&it) || it == 45).then_some(it >= first))
            });
            let expected = match first {
                40..=45 => (39, 45),
                46..=61 => (45, 61),
                _ => (first - 1, first),
            };
            assert_eq!(bounds, Ok(expected));
        }
    }

    #[test]
    fn of_two_separate_faults_one_is_named() {
        assert_eq!(search(32, |set| set.contains(&5) || set.contains(&20)).0, [5]);
    }
}
