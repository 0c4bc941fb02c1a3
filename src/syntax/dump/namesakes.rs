//! Tells apart the functions of one name that several compiles have written into one log.
//!
//! A dump does not say which compile printed it. A function starts again when its first pass comes
//! round a second time. After that, a dump that follows from the earlier function better than from
//! the new one shows that the two compiles ran at the same time. It cannot see a second compile of
//! nearly the same code in a log that lacks instruction selection.

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::banner::Banner;
use super::respell::without_slot_index;

/// How many earlier functions of a name are kept to compare with.
const MAX_EARLIER: usize = 8;

/// How a dump relates to the previous dump with its function's name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Succession {
    /// It is a later stage of the same function, or the first dump with that name.
    #[default]
    Continues,
    /// It is the first stage of a namesake from another module.
    Restarts,
    /// It is a stage of an earlier namesake, whose compile was still running.
    Interleaved,
}

/// For each name, the functions that have had it, oldest first.
#[derive(Default)]
pub(super) struct Namesakes(FxHashMap<String, Vec<Progress>>);

/// How far one function has come. Banners and lines are hashed, since a log may have millions.
#[derive(Default)]
struct Progress {
    banners: Vec<u64>,
    /// Of its latest dump.
    lines: Vec<u64>,
    /// Only the passes just ahead of the assembly printer are left.
    is_nearly_done: bool,
}

impl Namesakes {
    pub(super) fn add(&mut self, name: &str, banner: &Banner, dump: &str) -> Succession {
        // Ahead of instruction selection, a function is printed without a block.
        if !dump.contains("bb.") {
            return Succession::Continues;
        }
        let hash = xxh3_64(banner.title.as_bytes()) ^ banner.moment as u64;
        let lines = dump.lines().map(|line| xxh3_64(without_slot_index(line).as_bytes()));
        let lines = Vec::from_iter(lines);
        let functions = self.0.entry(name.to_owned()).or_default();
        let succession = match functions.split_last() {
            Some((current, _)) if current.starts_again(banner, hash, &lines) => {
                Succession::Restarts
            }
            Some((current, earlier))
                if earlier.iter().any(|it| it.claims(hash, &lines, current)) =>
            {
                return Succession::Interleaved;
            }
            _ => Succession::Continues,
        };
        if succession == Succession::Restarts || functions.is_empty() {
            functions.drain(..functions.len().saturating_sub(MAX_EARLIER));
            functions.push(Progress::default());
        }
        let current = functions.last_mut().expect("one was just added if there was none");
        current.banners.push(hash);
        current.lines = lines;
        current.is_nearly_done |= banner.title == "Live DEBUG_VALUE analysis";
        succession
    }
}

impl Progress {
    /// Instructions are selected once. Another pass may run twice, but then keeps most lines.
    fn starts_again(&self, banner: &Banner, hash: u64, lines: &[u64]) -> bool {
        let selects = banner.name().ends_with("-isel")
            || banner.title.ends_with("Instruction Selection")
            || banner.is_for("irtranslator");
        self.banners.first() == Some(&hash)
            && (selects || 2 * self.distance(lines) > self.lines.len() + lines.len())
    }

    /// Whether a dump is this function's, although its namesake `current` has started since.
    fn claims(&self, banner: u64, lines: &[u64], current: &Self) -> bool {
        // A later compile repeats this one's passes, and often comes to the same code.
        let is_next_of_current = current
            .banners
            .last()
            .is_some_and(|&last| self.banners.windows(2).any(|pair| pair == [last, banner]));
        let could_be_own = match self.is_nearly_done {
            true => !self.banners.contains(&banner) && self.lines == lines,
            false => !is_next_of_current,
        };
        could_be_own && self.distance(lines) < current.distance(lines)
    }

    /// How many lines only one of `lines` and its latest dump has.
    fn distance(&self, lines: &[u64]) -> usize {
        let [own, other] = [&self.lines[..], lines].map(FxHashSet::from_iter);
        own.symmetric_difference(&other).count()
    }
}
