//! The made-up numbers that stand for values. They are the same in every run of the program.

#[inline]
pub(super) fn mix(one: u64, other: u64) -> u64 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    fold(fold(one ^ 0x243f_6a88_85a3_08d3, 0x9e37_79b9_7f4a_7c15) ^ other, 0xd6e8_feb8_6659_fd93)
}

pub(super) fn of_text(text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}

/// A seeded stream of choices.
pub(super) struct Rng(pub u64);

impl Rng {
    pub(super) fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(1);
        mix(self.0, 0)
    }

    /// True once in so many `times`.
    pub(super) fn one_in(&mut self, times: u64) -> bool {
        self.next().is_multiple_of(times)
    }

    pub(super) fn pick<T>(&mut self, mut items: impl Iterator<Item = T> + Clone) -> Option<T> {
        let count = items.clone().count() as u64;
        items.nth(self.next().checked_rem(count)? as usize)
    }
}
