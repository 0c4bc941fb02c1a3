//! An operand's span, target flags and comment, in the eight bytes of a span alone.

use std::hash::{Hash, Hasher};
use std::num::NonZeroU32;

use super::TargetFlag;
use crate::model::pool::{Interned, SPARE_BIT, pooled};
use crate::model::{Name, Span};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Extras {
    /// The length of the operand's span.
    length: u32,
    pub target_flags: Vec<TargetFlag>,
    pub comment: Option<Name>,
}

pooled!(Extras);

/// Like every span, this one takes no part in `==`.
#[derive(Clone, Copy, Eq)]
pub(super) struct PackedExtras {
    start: u32,
    /// The span's length. With flags or a comment, [`SPARE_BIT`] and the id of the [`Extras`].
    length_or_id: u32,
}

impl PackedExtras {
    #[inline]
    pub(super) fn plain(span: Span) -> Self {
        Self { start: span.start() as u32, length_or_id: span.range().len() as u32 & !SPARE_BIT }
    }

    /// The extras, if there are flags or a comment.
    #[inline]
    pub(super) fn rare(self) -> Option<&'static Extras> {
        let id = NonZeroU32::new(self.length_or_id.checked_sub(SPARE_BIT)?)?;
        Some(Interned::with_id(id).get())
    }

    #[inline]
    pub(super) fn span(self) -> Span {
        let length = self.rare().map_or(self.length_or_id, |extras| extras.length);
        Span::between(self.start, self.start + length)
    }

    pub(super) fn set_span(&mut self, span: Span) {
        self.start = span.start() as u32;
        self.edit(|extras| extras.length = Self::plain(span).length_or_id);
    }

    pub(super) fn unpack(self) -> Extras {
        self.rare().cloned().unwrap_or(Extras { length: self.length_or_id, ..Extras::default() })
    }

    pub(super) fn edit(&mut self, edit: impl FnOnce(&mut Extras)) {
        let mut extras = self.unpack();
        edit(&mut extras);
        self.length_or_id = match extras.target_flags.is_empty() && extras.comment.is_none() {
            true => extras.length,
            false => SPARE_BIT | Interned::new(&extras).id().get(),
        };
    }

    fn value(self) -> Option<(&'static [TargetFlag], Option<Name>)> {
        self.rare().map(|extras| (&*extras.target_flags, extras.comment))
    }
}

impl PartialEq for PackedExtras {
    fn eq(&self, other: &Self) -> bool {
        self.value() == other.value()
    }
}

impl Hash for PackedExtras {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.value().hash(state);
    }
}

impl std::fmt::Debug for PackedExtras {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (self.value(), self.span()).fmt(f)
    }
}
