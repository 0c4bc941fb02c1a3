//! `validate` compares instruction selection with what GlobalISel's `irtranslator` makes of the same
//! IR. A target says here what to change in a module so that `irtranslator` accepts more functions.

/// A triple and a calling convention that pass every value as the module's own do.
#[derive(Default)]
pub(crate) struct Equivalent {
    /// The triple to use in place of the module's.
    pub triple: Option<&'static str>,
    /// `fastcc` may be replaced with the C convention.
    pub fast_is_c: bool,
}

/// Finds the [`Equivalent`] of a triple. `mentions` searches the module and llc's flags.
pub(crate) type FindEquivalent = fn(triple: &str, mentions: &dyn Fn(&str) -> bool) -> Equivalent;
