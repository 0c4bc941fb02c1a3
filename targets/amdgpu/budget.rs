//! A function's attributes decide how many registers it has. llc reserves the rest.

use crate::verify::target_rules::Context;

pub(super) const WORK_GROUP_SIZE: &str = "amdgpu-flat-work-group-size";
pub(super) const VECTOR_COUNT: &str = "amdgpu-num-vgpr";
pub(super) const SCALAR_COUNT: &str = "amdgpu-num-sgpr";
pub(super) const ACCUMULATOR_COUNT: &str = "amdgpu-agpr-alloc";
pub(super) const NO_ACCUMULATORS: &str = "amdgpu-no-agpr";
pub(super) const WAVE_COUNT: &str = "amdgpu-waves-per-eu";

pub(super) const ATTRIBUTES: &[&str] =
    &[WORK_GROUP_SIZE, VECTOR_COUNT, SCALAR_COUNT, ACCUMULATOR_COUNT, NO_ACCUMULATORS, WAVE_COUNT];

/// The default work group is the largest, so a smaller one frees vector registers.
pub(super) fn may_free(register: &str) -> bool {
    register.starts_with("vgpr") || register.starts_with("agpr")
}

/// Attributes can ask for so many waves at once that few registers are left for each, or give a
/// count that leaves fewer still.
pub(super) fn may_reserve(cx: &Context, register: &str) -> Option<bool> {
    const LEFT_BY_WAVES: u32 = 24;
    /// A count of scalar registers includes `$vcc` and its like.
    const SPECIAL_SCALARS: u32 = 8;
    let number = register.rsplit("gpr").next()?.split('_').next()?.parse::<u32>().ok()?;
    let Some(ir) = cx.definition() else { return (number >= LEFT_BY_WAVES).then_some(true) };
    let count = |key| Some(ir.attribute(key)?.parse::<u32>().unwrap_or(0));
    let is_shared_out = || ir.mentions(ACCUMULATOR_COUNT) || ir.mentions(NO_ACCUMULATORS);
    let is_limited = match register.split("gpr").next()? {
        _ if number >= LEFT_BY_WAVES => {
            ATTRIBUTES.iter().any(|&key| key != WORK_GROUP_SIZE && ir.mentions(key))
        }
        "s" => count(SCALAR_COUNT).is_some_and(|count| number + SPECIAL_SCALARS >= count),
        "v" => count(VECTOR_COUNT).is_some_and(|count| number >= count || is_shared_out()),
        _ => count(VECTOR_COUNT).is_some() || is_shared_out(),
    };
    is_limited.then_some(true)
}
