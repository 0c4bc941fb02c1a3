//! What to change in a module so that `irtranslator` takes more of its functions.

/// A triple and a calling convention that pass every value as the module's own do.
#[derive(Default)]
pub(crate) struct Equivalent {
    /// The triple to use in place of the module's.
    pub triple: Option<&'static str>,
    /// `fastcc` may be replaced with the C convention.
    pub fast_is_c: bool,
}

/// Finds the [`Equivalent`] of a triple. The function says whether the module or llc's flags hold a text.
pub(crate) type FindEquivalent = fn(&str, &dyn Fn(&str) -> bool) -> Equivalent;
