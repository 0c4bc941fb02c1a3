//! Tells apart the functions of one name that several compiles have written into one log.
//!
//! A dump does not say which compile printed it. A function starts again when its first pass comes
//! round a second time. After that, a dump that follows from the earlier function better than from
//! the new one shows that the two compiles ran at the same time. That may show only some dumps
//! later, so what was concluded from the log until then is void. In a log that lacks instruction
//! selection, a second compile of nearly the same code goes unseen.

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::banner::Banner;
use super::header;
use super::respell::without_slot_index;

/// How many earlier functions of a name are kept to compare with.
const MAX_EARLIER: usize = 8;

/// How a dump relates to the previous dump with its function's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Succession {
    /// It is a later stage of the same function, or the first dump with that name.
    Continues,
    /// It is the first stage of a namesake from another module.
    Restarts,
    /// It is a stage of an earlier namesake, whose compile was still running.
    Interleaved,
}

/// For each name, the functions that have had it, oldest first.
#[derive(Default)]
pub(super) struct FunctionsByName(FxHashMap<String, Vec<History>>);

/// One function so far. Banners and lines are hashed, since a log may have millions.
struct History {
    first_banner: u64,
    banners: FxHashSet<u64>,
    latest: Digest,
}

/// What is kept of one dump.
struct Digest {
    banner: u64,
    lines: Vec<u64>,
    /// It has the property `NoVRegs`, which no pass takes back.
    is_allocated: bool,
}

impl FunctionsByName {
    pub(super) fn add(&mut self, name: &str, banner: &Banner, dump: &str) -> Succession {
        // Ahead of instruction selection, a function is printed without a block.
        if !dump.contains("bb.") {
            return Succession::Continues;
        }
        let dump = Digest::new(banner, dump);
        let histories = self.0.entry(name.to_owned()).or_default();
        let succession = match histories.split_last_mut() {
            None => Succession::Continues,
            Some((current, _)) if current.restarts_at(banner, &dump) => Succession::Restarts,
            Some((current, earlier)) => {
                let goes_back = current.latest.is_allocated && !dump.is_allocated;
                if earlier.iter().any(|it| goes_back || it.is_continued_by(&dump, &current.latest))
                {
                    return Succession::Interleaved;
                }
                current.banners.insert(dump.banner);
                current.latest = dump;
                return Succession::Continues;
            }
        };
        histories.drain(..histories.len().saturating_sub(MAX_EARLIER));
        let (first_banner, banners) = (dump.banner, FxHashSet::from_iter([dump.banner]));
        histories.push(History { first_banner, banners, latest: dump });
        succession
    }
}

impl History {
    /// Instructions are selected once. Another pass may run twice, but then keeps most lines.
    fn restarts_at(&self, banner: &Banner, dump: &Digest) -> bool {
        let selects = banner.name().ends_with("-isel")
            || banner.title.ends_with("Instruction Selection")
            || banner.is_for("irtranslator");
        let is_unlike =
            || 2 * self.latest.distance(dump) > self.latest.lines.len() + dump.lines.len();
        dump.banner == self.first_banner && (selects || is_unlike())
    }

    /// Whether `dump` follows from this function, and not from `rival`, the latest of a namesake.
    fn is_continued_by(&self, dump: &Digest, rival: &Digest) -> bool {
        // A later compile repeats the same passes, and often comes to the same code.
        if self.banners.contains(&dump.banner) || self.latest.is_allocated && !dump.is_allocated {
            return false;
        }
        let distance = self.latest.distance(dump);
        // Allocation changes most lines, and can leave a small function much like its namesake.
        let may_be_allocation = dump.is_allocated && !rival.is_allocated;
        2 * distance < rival.distance(dump) && (distance == 0 || !may_be_allocation)
    }
}

impl Digest {
    fn new(banner: &Banner, dump: &str) -> Self {
        let lines = dump.lines().map(|line| xxh3_64(without_slot_index(line).as_bytes()));
        Self {
            banner: xxh3_64(banner.title.as_bytes()) ^ banner.moment as u64,
            lines: lines.collect(),
            is_allocated: header(dump)
                .is_some_and(|(_, properties, _)| properties.contains("NoVRegs")),
        }
    }

    /// How many lines only one of the two has.
    fn distance(&self, other: &Self) -> usize {
        let [own, other] = [&self.lines, &other.lines].map(FxHashSet::from_iter);
        own.symmetric_difference(&other).count()
    }
}
