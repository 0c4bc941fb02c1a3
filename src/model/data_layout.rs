//! The few facts of the IR's data layout that MIR depends on.

/// The value of `target datalayout`, if there is one.
#[derive(Clone, Copy)]
pub(crate) struct DataLayout<'a>(pub Option<&'a str>);

impl<'a> DataLayout<'a> {
    /// The numbers of the entry with that head: 32 and 64 for `i64` in `e-i64:32:64`.
    pub(crate) fn entry(&self, head: &str) -> Option<impl Iterator<Item = u64> + use<'a>> {
        let mut entries = self.0?.split('-');
        let numbers = entries.find_map(|entry| entry.strip_prefix(head)?.strip_prefix(':'))?;
        Some(numbers.split(':').filter_map(|number| number.parse().ok()))
    }

    pub(crate) fn pointer_bits(&self, space: u32) -> Option<u64> {
        let heads = [&format!("p{space}"), "p", "p0"];
        let stated = heads.into_iter().find_map(|head| self.entry(head)?.next());
        stated.or(self.0.map(|_| 64))
    }

    /// The preferred alignment of a constant such as `double 1.0`, if it is a scalar or a vector.
    pub(crate) fn alignment_of(&self, constant: &str) -> Option<u64> {
        let mut words = constant.split([' ', '<', '>']).filter(|word| !word.is_empty());
        let (kind, bits) = match constant.starts_with('<') {
            true => {
                ('v', words.next()?.parse::<u64>().ok()?.checked_mul(scalar(words.nth(1)?)?.1)?)
            }
            false => scalar(words.next()?)?,
        };
        let stated = self.entry(&format!("{kind}{bits}")).and_then(Iterator::last);
        stated.unwrap_or(bits).div_ceil(8).checked_next_power_of_two()
    }
}

fn scalar(ty: &str) -> Option<(char, u64)> {
    Some(match ty {
        "half" | "bfloat" => ('f', 16),
        "float" => ('f', 32),
        "double" => ('f', 64),
        "x86_fp80" => ('f', 80),
        "fp128" | "ppc_fp128" => ('f', 128),
        _ => ('i', ty.strip_prefix('i')?.parse().ok()?),
    })
}
