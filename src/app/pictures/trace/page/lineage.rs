//! Which earlier line each line of a stage comes from.
//!
//! The lines that mean the same are those of `mirkit diff`. llc does not say what became of the
//! others, so they are matched by ever weaker evidence: a text or a result that only one line on
//! each side has, then the opcode among the lines at one place, then the place alone.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::data::Delta;
use super::listing::Listing;
use crate::model::{Instruction, Register, Span};
use crate::support::align::{self, Gap, Pair};

/// What became of a line. script/listing.js has the same numbers.
#[derive(Clone, Copy, PartialEq)]
enum LineChange {
    Kept,
    /// Only the numbers of its registers or blocks have changed.
    Renumbered,
    Rewritten,
    Moved,
    /// Moved and rewritten.
    Reworked,
    Made,
}

struct Lineage<'a> {
    sides: [&'a Listing<'a>; 2],
    /// For each line of each side: the instruction on it, and its partner on the other side.
    instructions: [Vec<Option<&'a Instruction>>; 2],
    partners: [Vec<Option<usize>>; 2],
}

/// `new` in terms of `old`, given the places of what means the same in both.
pub(super) fn delta(old: &Listing<'_>, new: &Listing<'_>, same: &[[Span; 2]]) -> Delta {
    let mut anchors = equal_lines(old, new, (0..old.body, 0..new.body));
    for &[from, to] in same {
        let pair = (old.line_of(from), new.line_of(to));
        let is_next = anchors.last().is_none_or(|last| last.0 < pair.0 && last.1 < pair.1);
        anchors.extend((is_next && pair.0 >= old.body && pair.1 >= new.body).then_some(pair));
    }
    let whole = (0..old.lines.len(), 0..new.lines.len());
    let gaps = align::gaps(&anchors, whole).filter(|gap| !gap.0.is_empty() && !gap.1.is_empty());
    let gaps: Vec<_> = gaps.collect();

    let mut lineage = Lineage::new([old, new]);
    anchors.iter().for_each(|&pair| lineage.join(pair));
    lineage.match_all(&gaps);

    let is_equal = |(from, to): Pair| old.lines[from] == new.lines[to];
    let by_text = |pair, equal, other| if is_equal(pair) { equal } else { other };
    let displaced = |(to, from): (usize, &Option<usize>)| {
        from.map_or(LineChange::Made, |from| {
            by_text((from, to), LineChange::Moved, LineChange::Reworked)
        })
    };
    let mut fates: Vec<_> = lineage.partners[1].iter().enumerate().map(displaced).collect();
    for &pair in &anchors {
        fates[pair.1] = by_text(pair, LineChange::Kept, LineChange::Renumbered);
    }
    for pair in gaps.into_iter().flat_map(|gap| lineage.in_order(gap)) {
        // An equal instruction that is no anchor means something else here.
        let equal = if is_filler(new.lines[pair.1]) { LineChange::Kept } else { LineChange::Moved };
        fates[pair.1] = by_text(pair, equal, LineChange::Rewritten);
    }
    encode(new, &fates, &lineage.partners[1])
}

/// `new` in terms of the lines that `old` has too.
pub(super) fn delta_of_text(old: &Listing<'_>, new: &Listing<'_>) -> Delta {
    let (mut fates, mut sources) =
        (vec![LineChange::Made; new.lines.len()], vec![None; new.lines.len()]);
    for (from, to) in equal_lines(old, new, (0..old.lines.len(), 0..new.lines.len())) {
        (fates[to], sources[to]) = (LineChange::Kept, Some(from));
    }
    encode(new, &fates, &sources)
}

/// For each line, whether its text is one that the earlier stage lacks.
pub(super) fn new_lines(delta: &Delta) -> Vec<bool> {
    let is_new = |change| change != LineChange::Kept as i64 && change != LineChange::Moved as i64;
    let runs = delta.runs.as_chunks().0.iter();
    runs.flat_map(|&[change, count, _]| std::iter::repeat_n(is_new(change), count as usize))
        .collect()
}

fn equal_lines(old: &Listing<'_>, new: &Listing<'_>, gap: Gap) -> Vec<Pair> {
    align::common([&old.lines, &new.lines], gap)
}

/// Whether it is a line that `diff` passes over.
fn is_filler(line: &str) -> bool {
    matches!(line.trim_ascii(), "" | "}" | "successors:" | "...")
}

fn encode(new: &Listing<'_>, fates: &[LineChange], sources: &[Option<usize>]) -> Delta {
    let (mut delta, mut expected) = (Delta::default(), 0);
    for ((&fate, source), text) in fates.iter().zip(sources).zip(&new.lines) {
        let jump = source.map_or(0, |source| source as i64 - expected);
        expected = source.map_or(expected, |source| source as i64 + 1);
        match delta.runs.last_chunk_mut() {
            Some([last, count, _]) if *last == fate as i64 && jump == 0 => *count += 1,
            _ => delta.runs.extend([fate as i64, 1, jump]),
        }
        if !matches!(fate, LineChange::Kept | LineChange::Moved) {
            delta.text.extend([text, "\n"]);
        }
    }
    delta
}

impl<'a> Lineage<'a> {
    fn new(sides: [&'a Listing<'a>; 2]) -> Self {
        let instructions = sides.map(|side| {
            let mut by_line = vec![None; side.lines.len()];
            if let Some(function) = side.function {
                for id in function.instructions() {
                    by_line[side.line_of_instruction(id)] = Some(&function[id]);
                }
            }
            by_line
        });
        Self { sides, instructions, partners: sides.map(|side| vec![None; side.lines.len()]) }
    }

    fn match_all(&mut self, gaps: &[Gap]) {
        let sides = self.sides;
        let text = |side: usize, line: usize| sides[side].lines[line];
        for pair in self.unique(|side, line| Some(text(side, line)).filter(|it| !is_filler(it))) {
            // A block that moves takes its common lines with it.
            self.join(pair);
            self.spread(pair, 1);
            self.spread(pair, -1);
        }
        let result = |side: usize, line: usize| {
            let first = self.instructions[side][line]?.defs().next();
            first.filter(|it| !matches!(it, Register::Physical(_) | Register::None))
        };
        self.unique(result).into_iter().for_each(|pair| self.join(pair));
        for gap in gaps {
            let ending = |side, line| text(side, line).rsplit(' ').next();
            self.match_in_order(gap, |it, side, line| (it.head(side, line), ending(side, line)));
            self.match_in_order(gap, Self::head);
            self.match_by_place(gap);
        }
    }

    fn join(&mut self, (from, to): Pair) {
        (self.partners[0][from], self.partners[1][to]) = (Some(to), Some(from));
    }

    fn unmatched(&self, side: usize, lines: Range<usize>) -> impl Iterator<Item = usize> {
        lines.filter(move |&line| self.partners[side][line].is_none())
    }

    /// The opcode, or what stands in its place on another kind of line.
    fn head(&self, side: usize, line: usize) -> &'a str {
        let text = self.sides[side].lines[line].trim_ascii_start();
        let end = if text.starts_with("- {") { &[','][..] } else { &[':', '.'] };
        let key = || text.split(end).next().unwrap_or_default();
        self.instructions[side][line].map_or_else(key, |it| it.opcode.as_str())
    }

    /// The unmatched lines of the bodies whose keys occur once on each side.
    fn unique<K: Hash + Eq>(&self, key: impl Fn(usize, usize) -> Option<K>) -> Vec<Pair> {
        let mut places = FxHashMap::<K, [(usize, usize); 2]>::default();
        for (side, listing) in self.sides.iter().enumerate() {
            for line in self.unmatched(side, listing.body..listing.lines.len()) {
                if let Some(key) = key(side, line) {
                    let (count, place) = &mut places.entry(key).or_default()[side];
                    (*count, *place) = (*count + 1, line);
                }
            }
        }
        let sole = places.into_values().filter(|[old, new]| old.0 == 1 && new.0 == 1);
        let mut pairs: Vec<_> = sole.map(|[old, new]| (old.1, new.1)).collect();
        pairs.sort_unstable();
        pairs
    }

    /// Matches the equal lines next to a pair, in one direction.
    fn spread(&mut self, mut pair: Pair, direction: isize) {
        loop {
            pair = (pair.0.wrapping_add_signed(direction), pair.1.wrapping_add_signed(direction));
            let is_free =
                [self.partners[0].get(pair.0), self.partners[1].get(pair.1)] == [Some(&None); 2];
            if !is_free || self.sides[0].lines[pair.0] != self.sides[1].lines[pair.1] {
                return;
            }
            self.join(pair);
        }
    }

    fn match_in_order<K: Hash>(&mut self, gap: &Gap, key: impl Fn(&Self, usize, usize) -> K) {
        let lines = [(0, &gap.0), (1, &gap.1)]
            .map(|(side, lines)| Vec::from_iter(self.unmatched(side, lines.clone())));
        let keys = [0, 1].map(|side| {
            Vec::from_iter(
                lines[side].iter().map(|&it| FxBuildHasher.hash_one(key(self, side, it))),
            )
        });
        for (from, to) in align::common([&keys[0], &keys[1]], (0..keys[0].len(), 0..keys[1].len()))
        {
            self.join((lines[0][from], lines[1][to]));
        }
    }

    /// Where some instructions give way to as many others, each takes the place of one.
    fn match_by_place(&mut self, gap: &Gap) {
        for (old, new) in align::gaps(&self.in_order(gap.clone()), gap.clone()) {
            let is_open = |side: usize, line: usize| {
                self.partners[side][line].is_none() && self.instructions[side][line].is_some()
            };
            let pairs = old.clone().zip(new.clone());
            if old.len() == new.len()
                && pairs.clone().all(|it| is_open(0, it.0) && is_open(1, it.1))
            {
                pairs.for_each(|pair| self.join(pair));
            }
        }
    }

    /// The most pairs within a gap that cross no other.
    fn in_order(&self, (old, new): Gap) -> Vec<Pair> {
        let pairs = old.filter_map(|from| Some((from, self.partners[0][from]?)));
        align::longest_rising(&Vec::from_iter(pairs.filter(|pair| new.contains(&pair.1))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::driver::stages::Stage;
    use crate::report::diff::Comparison;

    /// For each instruction of `new`: its fate's letter, and which instruction of `old` it comes from.
    fn fates(old: &[&str], new: &[&str]) -> String {
        let stages = [old, new].map(|lines| {
            Stage::of_mir(format!("name: f\nbody: |\n  bb.0:\n    {}\n", lines.join("\n    ")))
        });
        let same = Comparison::new()
            .correspondence(stages.each_ref().map(Stage::function), &mut Default::default());
        let delta = delta(&Listing::of(&stages[0]), &Listing::of(&stages[1]), &same.spans);
        let (mut shown, mut source) = (Vec::new(), -3);
        for &[fate, count, jump] in delta.runs.as_chunks().0 {
            source += jump;
            for _ in 0..count {
                let letter = ["k", "n", "r", "m", "w", "+"][fate as usize];
                shown.push(if letter == "+" { letter.into() } else { format!("{letter}{source}") });
                source += i64::from(letter != "+");
            }
        }
        shown[3..].join(" ")
    }

    #[test]
    fn lines_are_followed_through_moves_and_rewrites() {
        let old = ["%0:r = LI 1", "%1:r = LI 2", "%2:r = ADD %0, %1", "NOP", "RET %2"];
        let renumbered = ["%5:r = LI 1", "%1:r = LI 2", "%2:r = ADD %5, %1", "NOP", "RET %2"];
        assert_eq!(fates(&old, &renumbered), "n0 k1 n2 k3 k4");
        assert_eq!(fates(&old, &[old[3], old[0], old[1], old[2], old[4]]), "m3 k0 k1 k2 k4");
        assert_eq!(fates(&old, &[old[0], "%2:r = ADDI %0, 2", old[3], old[4]]), "k0 r2 k3 k4");
        let allocated = ["$a = LI 1", "STORE $a", "$b = LI 2", "$a = ADD $a, $b", "NOP", "RET $a"];
        assert_eq!(fates(&old, &allocated), "r0 + r1 r2 k3 r4");
    }
}
