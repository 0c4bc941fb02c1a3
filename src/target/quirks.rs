//! What shared code must know about a target, and its tables do not say.

pub(crate) struct Quirks {
    /// Opcodes that list registers as written, although every value in them lives on.
    pub harmless_writers: &'static [&'static str],
    /// Attributes of an IR function that change how many registers its allocator has.
    pub budget_attributes: &'static [&'static str],
    /// The address space of stack objects, if it is not the default one.
    pub stack_address_space: Option<u32>,
    /// The same for the constant pool, jump tables and the GOT.
    pub constant_address_space: Option<u32>,
    /// The custom pseudo source values that are not in the default address space.
    pub custom_address_spaces: &'static [(&'static str, u32)],
}

impl Quirks {
    pub(crate) const NONE: Self = Self {
        harmless_writers: &[],
        budget_attributes: &[],
        stack_address_space: None,
        constant_address_space: None,
        custom_address_spaces: &[],
    };
}
