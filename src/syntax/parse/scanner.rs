//! A position in a text, for the shortcuts that read llc's own spelling.
//!
//! Nearly every line of a file is spelt as llc spells it, and uses a small part of the syntax. A
//! shortcut reads such a line in one pass, and gives `None` at the first byte that it does not
//! expect. The general reader then takes the line from its start, so that one alone defines the
//! syntax and reports mistakes. Unit tests and fuzzers read each line both ways and compare.

use crate::model::name::is_name_byte;
use crate::model::{Flags, Keyword, Name, Span};

pub(super) struct Scanner<'t> {
    pub text: &'t str,
    /// The end of `text` that has not been read.
    pub rest: &'t [u8],
}

impl<'t> Scanner<'t> {
    #[inline(always)]
    pub(super) fn new(text: &'t str, at: usize) -> Self {
        Self { text, rest: &text.as_bytes()[at..] }
    }

    #[inline(always)]
    pub(super) fn at(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    /// The next byte, or a line break at the end of the text.
    #[inline(always)]
    pub(super) fn peek(&self) -> u8 {
        self.rest.first().copied().unwrap_or(b'\n')
    }

    #[inline(always)]
    pub(super) fn span_from(&self, start: usize) -> Span {
        Span::new(start, self.at())
    }

    #[inline(always)]
    pub(super) fn since(&self, start: usize) -> &'t str {
        &self.text[start..self.at()]
    }

    /// Takes `expected` if it comes next.
    #[inline(always)]
    pub(super) fn take(&mut self, expected: &str) -> bool {
        self.rest.strip_prefix(expected.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    #[inline(always)]
    pub(super) fn expect(&mut self, expected: &str) -> Option<()> {
        self.take(expected).then_some(())
    }

    /// What `read` finds after `prefix`, or `Some(None)` if the prefix does not come next.
    #[inline(always)]
    pub(super) fn optional<T>(
        &mut self,
        prefix: &str,
        read: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<Option<T>> {
        if self.take(prefix) { read(self).map(Some) } else { Some(None) }
    }

    /// One or more items, with a comma and a space between them.
    #[inline(always)]
    pub(super) fn list<T>(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut items = Vec::new();
        loop {
            let (item, has_more) = (read(self)?, self.take(", "));
            // Most lists are a block's one or two successors.
            items.reserve_exact(if items.is_empty() { 1 + usize::from(has_more) } else { 0 });
            items.push(item);
            if !has_more {
                return Some(items);
            }
        }
    }

    #[inline(always)]
    fn take_bytes(&mut self, count: usize) -> &'t [u8] {
        let taken;
        (taken, self.rest) = self.rest.split_at(count);
        taken
    }

    #[inline(always)]
    pub(super) fn skip_spaces(&mut self) {
        if self.peek() == b' ' {
            self.take_bytes(leading_spaces(self.rest));
        }
    }

    /// Takes the text up to `closing` on this line, and that too.
    #[inline(always)]
    pub(super) fn up_to(&mut self, closing: u8) -> Option<&'t [u8]> {
        let length = self.rest.iter().position(|&byte| byte == closing || byte == b'\n')?;
        let text = self.take_bytes(length);
        (self.take_bytes(1) == [closing]).then_some(text)
    }

    /// Takes what [`is_name`](crate::model::name::is_name) allows, which may be nothing.
    #[inline(always)]
    pub(super) fn name_bytes(&mut self) -> &'t [u8] {
        self.take_bytes(name_length(self.rest))
    }

    #[inline(always)]
    pub(super) fn name(&mut self) -> Option<Name> {
        Some(self.name_bytes()).filter(|name| !name.is_empty()).map(Name::from_utf8)
    }

    /// Takes what [`is_word`](crate::model::name::is_word) allows.
    #[inline(always)]
    pub(super) fn word(&mut self) -> Option<Name> {
        let starts_word = self.peek().is_ascii_alphabetic() || self.peek() == b'_';
        starts_word.then(|| Name::from_utf8(self.name_bytes()))
    }

    /// Takes a decimal number, unless it is so long that it might not fit an `i64`.
    #[inline(always)]
    pub(super) fn number<T: TryFrom<u64>>(&mut self) -> Option<T> {
        let (number, digits) = leading_number(self.rest)?;
        self.take_bytes(digits);
        number.try_into().ok()
    }

    /// Takes a keyword and the space after it.
    #[inline(always)]
    pub(super) fn keyword<K: Keyword>(&mut self) -> Option<K> {
        let keyword;
        (keyword, self.rest) = K::strip_from(self.rest)?;
        Some(keyword)
    }

    /// Adds the keywords that come next to `flags`, and gives up if one is repeated.
    #[inline(always)]
    pub(super) fn flags<K: Keyword>(&mut self, mut flags: Flags<K>) -> Option<Flags<K>> {
        while self.peek().is_ascii_lowercase()
            && let Some(flag) = self.keyword()
        {
            flags.insert(flag).then_some(())?;
        }
        Some(flags)
    }
}

// These two loops are not inlined: in a caller, each would carry a counter for every offset in sight.

#[inline(never)]
fn name_length(bytes: &[u8]) -> usize {
    let is_end = |&byte: &u8| !is_name_byte(byte);
    // A chunk of a fixed size needs no check of bounds, and holds the end of nearly every name.
    let early_end = bytes.first_chunk::<32>().and_then(|chunk| chunk.iter().position(is_end));
    early_end.or_else(|| bytes.iter().position(is_end)).unwrap_or(bytes.len())
}

#[inline(never)]
fn leading_number(bytes: &[u8]) -> Option<(u64, usize)> {
    let mut sum = 0;
    for (digits, &byte) in bytes.iter().take(19).enumerate() {
        if !byte.is_ascii_digit() {
            return (digits > 0).then_some((sum, digits));
        }
        sum = sum * 10 + u64::from(byte - b'0');
    }
    None
}

/// Looks at sixteen bytes in one step.
#[inline(always)]
pub(super) fn leading_spaces(bytes: &[u8]) -> usize {
    let others = |&chunk| u128::from_le_bytes(chunk) ^ u128::from_le_bytes([b' '; 16]);
    match bytes.first_chunk().map(others) {
        Some(others @ 1..) => others.trailing_zeros() as usize / 8,
        _ => bytes.iter().take_while(|&&byte| byte == b' ').count(),
    }
}

#[cfg(test)]
mod tests {
    use super::Scanner;

    const USUAL_LINES: [&str; 15] = [
        "bb.1.loop (%ir-block.2):",
        "successors: %bb.1.loop(0x7c000000), %bb.2",
        "liveins: $edi, $x0_x1",
        "%0:_(<4 x s32>), dead %sum:gpr = nsw G_ADD undef %1.lo(tied-def 0)(p1), i32 -7",
        "t2CALL target-flags(got, nc) @f + 8, csr_64, implicit-def dead $sp, implicit killed $r0",
        "early-clobber $x = MOVE %stack.0.slot, $noreg, -12, %subreg.lo, %bb.3, !7, @0",
        "RET debug-instr-number 1, debug-location !9",
        "frame-setup NOP ; remark",
        "LOAD 0 :: (volatile load (s32) from %ir.p + 4, align 2, basealign 8, !tbaa !1)",
        "SWAP :: (store 4 into %stack.1, addrspace 5), (load (s8) from `ptr null`)",
        "LOAD :: (load (s8)), (load (s8) from @g), (load (s8) from %ir.3)",
        "bb.2:",
        "BUNDLE    14 /* CC::al */,  %fixed-stack.1 :: (load (s8) from %fixed-stack.0) {",
        "%1(<vscale x 2 x s1>) = G_ICMP intpred(eq), intrinsic(@llvm.f), !DIExpression()",
        "BUNDLE {",
    ];

    const USUAL_KEYS: &str = "\
name:            f
legalized:       true
alignment:       16
stack:
  - { id: 0, name: '', offset: -8, isAliased: false, flags: [  ], \n      class: 'a b' }
frameInfo:
  savePoint:       []
  info:            {}
  pointer:         { reg: '$s0' }
  list:
    - a
    - 7
";

    #[test]
    fn usual_lines_take_the_shortcut() {
        for line in USUAL_LINES {
            let text = format!("{line}\n");
            assert!(Scanner::new(&text, 0).body_line(&mut Vec::new()).is_some(), "{line}");
        }
    }

    /// Under `cfg(test)`, the parser itself compares each shortcut with the general reader.
    #[test]
    fn a_slip_anywhere_reads_the_same_with_and_without_shortcuts() {
        let bodies = USUAL_LINES.map(|line| ("body: |\n  bb.0:\n    ", format!("{line}\n")));
        for (before, usual) in bodies.into_iter().chain([("", USUAL_KEYS.to_owned())]) {
            for at in 0..usual.len() {
                let (head, tail) = usual.split_at(at);
                let slips =
                    " \t\r\n0aé_.-:;,'\"#$%(){<".chars().map(|slip| format!("{slip}{tail}"));
                for tail in slips.chain([tail[1..].to_owned(), "\n".to_owned(), String::new()]) {
                    let text = format!("{before}{head}{tail}");
                    assert_eq!(crate::parse(&text).module.to_string(), text);
                }
            }
        }
    }
}
