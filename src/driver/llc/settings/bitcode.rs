//! Which LLVM wrote a file of bitcode. Its first record says so, as in `LLVM19.1.7`.

use crate::driver::llc::Source;
use crate::model::LlvmVersion;

const MAGIC: &[u8] = b"BC\xC0\xDE";
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
/// The magic number, the block's header, and the definition of one abbreviation.
const BITS_BEFORE_RECORD: usize = 32 + 64 + 27;
const UNABBREVIATED: usize = 3;

impl Source {
    /// The release that wrote it, if it is bitcode of one that mirkit knows.
    pub(crate) fn producer(&self) -> Option<LlvmVersion> {
        let start = memchr::memmem::find(&self.bytes, MAGIC).filter(|_| self.is_bitcode())?;
        let mut bits = Bits { bytes: &self.bytes[start..], at: BITS_BEFORE_RECORD };
        // A name with a character that has no code of six bits is written in full.
        let is_in_full = bits.fixed(5)? == UNABBREVIATED;
        if is_in_full {
            bits.variable()?;
        }
        let mut name = String::new();
        for _ in 0..bits.variable()? {
            let byte = if is_in_full { bits.variable()? as u8 } else { CHAR6[bits.fixed(6)?] };
            name.push(byte.into());
        }
        name.strip_prefix("LLVM")?.parse().ok()
    }
}

struct Bits<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Bits<'_> {
    fn fixed(&mut self, width: usize) -> Option<usize> {
        let start = self.at;
        self.at += width;
        let bit = |at: usize| Some(usize::from(self.bytes.get(at / 8)? >> (at % 8) & 1));
        (0..width).map(|index| Some(bit(start + index)? << index)).sum()
    }

    /// A number below 1024, in pieces of five bits that each say whether another follows.
    fn variable(&mut self) -> Option<usize> {
        let low = self.fixed(6)?;
        Some(if low < 32 { low } else { low - 32 + (self.fixed(6)? << 5) })
    }
}
