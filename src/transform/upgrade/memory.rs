//! Memory operands: sizes, alignments and custom values.

use super::UpgradeContext;
use crate::model::{MemoryOperand, MemorySize, MemorySource, ScalarType};
use crate::target::LlcReading;

pub(super) fn upgrade(plan: &UpgradeContext<'_>, memory: &mut MemoryOperand) {
    if let MemorySize::Bytes(bytes @ 1..0x2000_0000) = memory.size
        && plan.to.major() >= 13
    {
        // LLVM 12 rounds the default alignment down, and later releases round it up.
        if plan.crosses(13) && !bytes.is_power_of_two() && memory.base_align.is_none() {
            memory.align.get_or_insert(1 << bytes.ilog2());
        }
        memory.size = MemorySize::Type(ScalarType::Bits(bytes as u32 * 8).into());
    }
    // `align` once set the base's alignment whatever the offset. From 15 it must divide the offset.
    let misfits = |align: &mut u64| !memory.offset.unsigned_abs().is_multiple_of(*align);
    if plan.crosses(15)
        && let Some(align) = memory.align.take_if(misfits)
    {
        memory.base_align.get_or_insert(align);
    }
    rename_custom_value(plan, memory);
}

fn rename_custom_value(plan: &UpgradeContext<'_>, memory: &mut MemoryOperand) -> Option<()> {
    let MemorySource::Custom(spelling) = memory.source? else { return None };
    let name = plan.formatter?.custom_value(&spelling, plan.to)?.name;
    let source = MemorySource::Custom(name);
    memory.source = Some(source);
    let is_retired = plan.formatter?.custom_value(&name, plan.to)?.in_llc != LlcReading::Correct;
    if is_retired && let Some(space) = plan.tables.backend().upgrades.retired_value_space {
        // llc now writes such an access with no source, in an address space of its own.
        memory.source = (memory.offset != 0).then_some(MemorySource::UnknownAddress);
        memory.address_space = Some(space(plan.to));
    }
    Some(())
}
