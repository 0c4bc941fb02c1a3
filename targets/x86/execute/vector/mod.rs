//! SSE to AVX2, FMA and F16C, and the EVEX forms of those that have no mask and at most 256 bits.

mod convert;
mod float;
mod integer;
mod moves;
mod shuffle;

use std::ops::Deref;

pub(super) use convert::to_integer;

use super::op::{Op, Source};
use crate::execute::{Fault, Format, Value};

pub(super) fn lower(op: &Op<'_>) -> Option<()> {
    moves::lower_by_name(op).or_else(|| {
        let op = VectorOp::new(op);
        let families = [moves::lower, float::lower, convert::lower, integer::lower, shuffle::lower];
        families.iter().find_map(|family| family(op))
    })
}

#[derive(Clone, Copy)]
struct VectorOp<'o, 'a> {
    op: &'o Op<'a>,
    /// The name without its encoding and its width: `PADDD` of `VPADDDYrm`.
    mnemonic: &'static str,
    /// That of a packed operation's widest operand.
    width: u32,
    /// It has a VEX or EVEX prefix, so it clears the rest of the register that it writes.
    is_vex: bool,
}

impl<'a> Deref for VectorOp<'_, 'a> {
    type Target = Op<'a>;

    fn deref(&self) -> &Op<'a> {
        self.op
    }
}

impl<'o, 'a> VectorOp<'o, 'a> {
    fn new(op: &'o Op<'a>) -> Self {
        let Some(head) = op.head.strip_prefix('V') else {
            return Self { op, mnemonic: op.head, width: 128, is_vex: false };
        };
        let widths = [("Y", 256), ("Z128", 128), ("Z256", 256), ("Z", 512)];
        let split = widths
            .into_iter()
            .find_map(|(suffix, width)| Some((head.strip_suffix(suffix)?, width)));
        let (mnemonic, width) = split.unwrap_or((head, 128));
        Self { op, mnemonic, width, is_vex: true }
    }

    /// The low `bits` of a source. SSE needs a whole vector in memory to be aligned.
    fn vector(self, source: Source<'a>, bits: u32) -> Value<'a> {
        let is_lenient = || self.machine().features().any(|it| it == "+sse-unaligned-mem");
        if source.is_memory() && bits == 128 && !self.is_vex && !is_lenient() {
            self.require_alignment();
        }
        self.value(source, bits)
    }

    fn require_alignment(self) {
        if let Some(address) = self.memory() {
            self.trap_if(address.low((self.width / 8).ilog2()).ne(0), Fault::Misaligned);
        }
    }

    /// The source operands as vectors, if there are exactly `N`.
    fn vectors<const N: usize>(self) -> Option<[Value<'a>; N]> {
        Some(self.sources()?.map(|it| self.vector(it, self.width)))
    }

    /// Its sources ahead of a last, immediate byte, and that byte.
    fn with_immediate<const N: usize>(self) -> Option<([Source<'a>; N], u32)> {
        let (&last, rest) = self.sources.split_last()?;
        Some((rest.try_into().ok()?, (self.number(last)? & 0xff) as u32))
    }

    fn vectors_with_immediate<const N: usize>(self) -> Option<([Value<'a>; N], u32)> {
        self.with_immediate()
            .map(|(sources, byte)| (sources.map(|it| self.vector(it, self.width)), byte))
    }

    /// Writes a vector. A register gets zeros above one of less than 128 bits.
    fn give(self, result: Value<'a>) -> Option<()> {
        match (self.defs, self.is_vex) {
            (0, _) => return self.op.give(result),
            (_, true) => self.write_clearing(0, result),
            (_, false) => self.write(0, result.zext(128)),
        }
        Some(())
    }

    /// Writes the lowest lane. An `_Int` form takes the others from its first source. The other forms
    /// work on classes such as `fr64`, which have no other lanes.
    fn give_scalar(self, result: Value<'a>) -> Option<()> {
        self.give(match self.name().ends_with("_Int") {
            true => self.value(*self.sources.first()?, 128).insert(0, result),
            false => result.anyext(128),
        })
    }
}

/// The format that the `S` of `PS` or the `D` of `SD` stands for. The `H` of AVX512-FP16 is left
/// unknown, since no processor has confirmed those opcodes.
fn format(letter: &str) -> Option<Format> {
    match letter {
        "S" => Some(Format::Single),
        "D" => Some(Format::Double),
        _ => None,
    }
}

/// The width of the integer that `B`, `W`, `D` or `Q` stands for.
fn lane_bits(letter: &str) -> Option<u32> {
    ["B", "W", "D", "Q"].iter().position(|&it| it == letter).map(|it| 8 << it)
}

/// `name` without its last `count` letters, and those.
fn split_end(name: &str, count: usize) -> Option<(&str, &str)> {
    name.split_at_checked(name.len().checked_sub(count)?)
}
