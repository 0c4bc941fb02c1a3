//! Questions about low-level types, with the sizes of the target's pointers filled in.

use std::fmt;

use super::{Checked, Inst, Stop};
use crate::model::{ScalarType, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Ty {
    ty: Type,
    element_bits: Option<u32>,
}

impl Inst<'_> {
    pub(super) fn typed(&self, ty: Type) -> Ty {
        let (Type::Scalar(element) | Type::Vector { element, .. }) = ty;
        Ty { ty, element_bits: self.cx.bits(element) }
    }

    /// The type of an operand.
    pub(super) fn ty(&self, index: usize) -> Checked<Ty> {
        Ok(self.typed(self.op(index)?.ty.ok_or(Stop::CannotTell)?))
    }
}

impl Ty {
    /// The element type of a vector, or else the type itself.
    pub(super) fn element(self) -> Self {
        let (Type::Scalar(element) | Type::Vector { element, .. }) = self.ty;
        Self { ty: element.into(), ..self }
    }

    /// Its address space, if it is a pointer.
    pub(super) fn space(self) -> Option<u32> {
        if let Type::Scalar(ScalarType::Pointer(space)) = self.ty { Some(space) } else { None }
    }

    pub(super) fn is_pointer(self) -> bool {
        self.space().is_some()
    }

    pub(super) fn has_pointers(self) -> bool {
        self.element().is_pointer()
    }

    pub(super) fn is_vector(self) -> bool {
        matches!(self.ty, Type::Vector { .. })
    }

    /// Whether it is neither a vector nor a pointer.
    pub(super) fn is_scalar(self) -> bool {
        !self.is_vector() && !self.is_pointer()
    }

    pub(super) fn is_scalable(self) -> bool {
        matches!(self.ty, Type::Vector { scalable: true, .. })
    }

    /// The minimum number of elements.
    pub(super) fn lanes(self) -> u64 {
        if let Type::Vector { lanes, .. } = self.ty { lanes.into() } else { 1 }
    }

    /// Whether both are vectors with the same lanes, or neither is a vector.
    pub(super) fn has_shape_of(self, other: Self) -> bool {
        let shape = |it: Self| (it.is_vector(), it.lanes(), it.is_scalable());
        shape(self) == shape(other)
    }

    pub(super) fn element_bits(self) -> Checked<u64> {
        self.element_bits.map(u64::from).ok_or(Stop::CannotTell)
    }

    /// The size in bits, or the minimum for a scalable vector.
    pub(super) fn bits(self) -> Checked<u64> {
        Ok(self.element_bits()? * self.lanes())
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.ty)
    }
}
