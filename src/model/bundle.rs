//! Bundles. Each instruction knows whether it is bundled, and the braces are kept in step.

use super::layout::Line;
use super::{BodyItem, Function, InstId};

impl Function {
    /// Whether `id` is bundled with the instruction before it, and so stands between braces.
    #[inline]
    pub fn is_bundled(&self, id: InstId) -> bool {
        self.statement(id).is_bundled
    }

    /// Whether `id` is the first instruction of a bundle, and so ends in `{`.
    #[inline]
    pub fn opens_bundle(&self, id: InstId) -> bool {
        self.statement(id).opens_bundle
    }

    /// Bundles `id` with the instruction before it, if there is one, or parts the two.
    pub fn set_bundled(&mut self, id: InstId, bundled: bool) {
        let previous = self.previous_instruction(id);
        self.statement_mut(id).is_bundled = bundled && previous.is_some();
        self.mend_braces([previous, Some(id)]);
    }

    /// Gives each of these instructions the `{` or `}` that it should have, and no other.
    pub(super) fn mend_braces<const N: usize>(&mut self, instructions: [Option<InstId>; N]) {
        for id in instructions.into_iter().flatten() {
            let is_bundled = self.is_bundled(id);
            let continues = self.next_instruction(id).is_some_and(|next| self.is_bundled(next));
            self.statement_mut(id).opens_bundle = continues && !is_bundled;
            match (is_bundled && !continues, self.closing_brace(id), self.block_of(id)) {
                (true, None, Some(block)) => {
                    self.insert_line(block, Some(id.0), Line::of(BodyItem::BundleEnd));
                }
                (false, Some(brace), _) => self.unlink_line(brace),
                _ => {}
            }
        }
    }

    /// The `}` between `id` and the next instruction.
    pub(super) fn closing_brace(&self, id: InstId) -> Option<u32> {
        let mut following = self.lines.forwards(self.lines.next(id.0));
        let next = following.find(|&index| self.body_item(index).is_some())?;
        matches!(self.body_item(next), Some(BodyItem::BundleEnd)).then_some(next)
    }
}
