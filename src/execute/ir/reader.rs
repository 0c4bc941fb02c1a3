//! A cursor in the text of one item of the IR.

use std::str::FromStr;

use super::ModuleIr;
use crate::model::IrName;

/// Types and constants that are nested deeper are not read.
const MAX_DEPTH: u32 = 100;

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub module: &'a ModuleIr<'a>,
    text: &'a str,
    depth: u32,
}

impl<'a> Reader<'a> {
    pub(super) fn new(module: &'a ModuleIr<'a>, text: &'a str) -> Self {
        Self { module, text, depth: 0 }
    }

    /// A reader of another item that this one refers to.
    pub(super) fn of(&self, text: &'a str) -> Self {
        Self { text, ..*self }
    }

    pub(super) fn rest(&self) -> &'a str {
        self.text.trim_ascii_start()
    }

    /// Reads something that may hold more of its kind.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let result = (self.depth < MAX_DEPTH).then(|| read(self)).flatten();
        self.depth -= 1;
        result
    }

    pub(super) fn expect(&mut self, token: &str) -> Option<()> {
        self.text = self.rest().strip_prefix(token)?;
        Some(())
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        self.expect(token).is_some()
    }

    /// A keyword or a number.
    pub(super) fn word(&mut self) -> Option<&'a str> {
        let rest = self.rest();
        let end = rest
            .find(|c: char| !c.is_ascii_alphanumeric() && !"-+._$".contains(c))
            .unwrap_or(rest.len());
        self.text = &rest[end..];
        (end > 0).then(|| &rest[..end])
    }

    pub(super) fn number<T: FromStr>(&mut self) -> Option<T> {
        self.word()?.parse().ok()
    }

    /// With its quotes.
    pub(super) fn string(&mut self) -> Option<&'a str> {
        let rest = self.rest();
        let (string, after) = rest.split_at(rest.strip_prefix('"')?.find('"')? + 2);
        self.text = after;
        Some(string)
    }

    pub(super) fn name(&mut self, sigil: char) -> Option<IrName> {
        self.text = self.rest().strip_prefix(sigil)?;
        IrName::read(self.string().or_else(|| self.word())?)
    }

    /// Passes over a group in parentheses, if one comes next, and gives what is inside.
    pub(super) fn skip_group(&mut self) -> Option<&'a str> {
        let inside = self.rest().strip_prefix('(')?;
        let (mut depth, mut is_quoted) = (1, false);
        let end = inside.find(|c| {
            is_quoted ^= c == '"';
            depth += if is_quoted { 0 } else { i32::from(c == '(') - i32::from(c == ')') };
            depth == 0
        })?;
        self.text = &inside[end + 1..];
        Some(&inside[..end])
    }

    /// Reads items with commas between them, up to `close`.
    pub(super) fn list(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<()> {
        while !self.eat(close) {
            item(self)?;
            self.eat(",");
        }
        Some(())
    }
}
