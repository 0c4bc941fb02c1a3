//! One spelling for each memory operand.

use super::scope::Scope;
use crate::model::{MemoryOperand, MemorySize, MemorySource, ScalarType, Type};
use crate::support::sort;

impl Scope<'_> {
    pub(super) fn respell_memory(&self, memory: &mut MemoryOperand) {
        self.respell_alignment(memory);
        if let MemorySize::Bytes(bytes) = memory.size
            && let Some(bits) = u32::try_from(bytes).ok().and_then(|bytes| bytes.checked_mul(8))
        {
            memory.size = MemorySize::Type(ScalarType::Bits(bits).into());
        }
        sort::ascending(&mut memory.target_flags);
        memory.sync_scope = memory.sync_scope.filter(|scope| !scope.is_empty());
        match &mut memory.source {
            None | Some(MemorySource::UnknownAddress) => {
                memory.source = (memory.offset != 0).then_some(MemorySource::UnknownAddress);
            }
            Some(MemorySource::StackObject(object)) => object.name = None,
            Some(MemorySource::Custom(name)) => {
                let value =
                    self.side.formatter.and_then(|it| it.custom_value(name, self.side.llvm));
                *name = value.map_or(*name, |value| value.name);
            }
            _ => {}
        }
        let implied = || memory.source.and_then(|source| self.address_space_of(source));
        memory.address_space = memory.address_space.or_else(implied).filter(|&space| space != 0);
    }

    /// llc keeps only the base's alignment, which `align` sets too.
    fn respell_alignment(&self, memory: &mut MemoryOperand) {
        let natural = self.natural_alignment(memory.size);
        let Some(base) = memory.base_align.or(memory.align) else { return };
        let at_offset = base.min(1 << memory.offset.trailing_zeros().min(63));
        // The last one written wins, which the model cannot tell. So a contradiction is kept.
        if memory.base_align.is_none() || memory.align.is_none_or(|align| align == at_offset) {
            (memory.align, memory.base_align) =
                (Some(base).filter(|&it| Some(it) != natural), None);
        }
    }

    fn natural_alignment(&self, size: MemorySize) -> Option<u64> {
        let bits_of = |scalar| match scalar {
            ScalarType::Pointer(space) => self.side.pointer_bits(space),
            _ => scalar.bits().map(u64::from),
        };
        let bytes = match size {
            MemorySize::Unknown => 1,
            MemorySize::Bytes(bytes) => bytes,
            MemorySize::Type(Type::Scalar(scalar)) => bits_of(scalar)?.div_ceil(8),
            MemorySize::Type(Type::Vector { lanes, element, .. }) => {
                bits_of(element)?.checked_mul(lanes.into())?.div_ceil(8)
            }
        };
        match self.side.llvm.major() {
            12 => Some(1 << bytes.checked_ilog2()?),
            _ => bytes.checked_next_power_of_two(),
        }
    }

    /// The address space that llc fills in for a source.
    fn address_space_of(&self, source: MemorySource) -> Option<u32> {
        let side = self.side;
        let quirks = &side.tables.backend().quirks;
        match source {
            MemorySource::Value(value) => side.address_spaces().of_value(self.name, value),
            MemorySource::Global(global) => side.address_spaces().of_global(global),
            MemorySource::Constant(constant) => super::address_spaces::first_in(constant.as_str()),
            MemorySource::Stack
            | MemorySource::StackObject(_)
            | MemorySource::FixedStackObject(_) => quirks.stack_address_space,
            MemorySource::Custom(name) => {
                quirks.custom_address_spaces.iter().find(|it| name == it.0).map(|it| it.1)
            }
            MemorySource::UnknownAddress => None,
            _ => quirks.constant_address_space,
        }
    }
}
