//! How many waves of a function fit on one SIMD: the figure that llc prints as `; Occupancy:`.
//!
//! The key `occupancy:` of `machineFunctionInfo` is only the scheduler's aim, and is not used.

mod kernel;
mod processor;
mod registers;

use super::budget::ATTRIBUTES;
use crate::analysis::{Analyses, OwnUsage, View};
use crate::model::yaml::{Map, Value};
use crate::model::{Definition, Definitions, Function, InstId, IrName, Name, OperandKind, Symbol};
use crate::support::diagnostic::quote;
use crate::target::machine::Machine;
use crate::target::tables::OpcodeFlag;
use kernel::{Kernel, LDS_SIZE, Resources};
use processor::Processor;
use registers::{FILES, Registers};

const LOCAL_SPACE: u32 = 3;
/// The releases that changed the arithmetic, each with a key that it was the first to write.
const NEW_KEYS: [(u8, &str); 4] =
    [(16, "debugInstrRef"), (17, "isOutlined"), (20, "hasFakeUses"), (21, "hasEHContTarget")];
/// The halves of `$vcc` are in the scalar pressure set, beside the numbered registers.
const VCC_REGISTERS: u32 = 2;

pub(super) fn usage(analyses: &Analyses<'_>, module: &Definitions<'_>) -> Result<OwnUsage, String> {
    let view = analyses.view();
    let (function, machine) = (view.function(), view.machine());
    let ir = module.defining(function.name());
    let info = function.properties().get("machineFunctionInfo").and_then(Value::as_map);
    let number = |key| info.and_then(|it| it.int::<u16>(key)).map_or(0, u32::from);
    if ir.is_none() && function.source.is_dump {
        return Err("a dump has neither the function's attributes nor the size of its LDS".into());
    }
    // The IR knows a function without a name by a number, which its code does not give.
    let is_unmatched = module.get(function.name(), false).is_none();
    if is_unmatched || (ir.is_none() && machine.subtarget().has_budget) {
        return Err("the function's attributes are not known".into());
    }
    let mut processor = processor(machine, ir, release(machine, function, info))?;
    if let block @ 1.. = number("dynamicVGPRBlockSize") {
        processor.vgpr_granule = block;
    }
    let lds = lds(function, info, ir, module)?;
    let mut used =
        Registers::of(analyses, info, processor.release).map_err(|why| why.to_string())?;
    let is_entry = info.and_then(|it| it.bool("isEntryFunction")).unwrap_or_else(|| {
        let convention = ir.and_then(Definition::convention).unwrap_or_default();
        kernel::is_graphics(ir)
            || ["amdgpu_kernel", "spir_kernel", "amdgpu_cs"].contains(&convention)
    });
    let callees = callees(view, module);
    if callees.contains(&None) {
        (used.uses_vcc, used.uses_flat_scratch) = (true, processor.generation > 6);
    }
    // The hardware fills a shader's arguments, even those that nothing reads.
    let [least_vgprs, least_sgprs] = ["numWaveDispatchVGPRs", "numWaveDispatchSGPRs"]
        .map(|key| if is_entry { number(key) } else { 0 });

    let kernel = Kernel::new(processor, ir);
    let ([vgprs, agprs, sgprs], limits) = (used.counts, limits(&kernel, machine, ir, info, &used));
    let occupancy = move |needs: &[u32]| {
        let special = kernel.processor.special_sgprs(needs[3] > 0, needs[4] > 0);
        let (vgprs, sgprs) = (needs[0].max(least_vgprs), needs[2].max(least_sgprs) + special);
        kernel.occupancy(Resources { vgprs, agprs: needs[1], sgprs, lds })
    };
    Ok(OwnUsage {
        is_entry,
        is_estimate: used.is_estimate,
        callees,
        needs: vec![vgprs, agprs, sgprs, used.uses_vcc.into(), used.uses_flat_scratch.into()],
        limits,
        occupancy: Box::new(occupancy),
    })
}

/// The release whose arithmetic applies. A newer llc may be able to read the file, but llc's own
/// output has every key of its day, and so shows who wrote it.
fn release(machine: &Machine<'_>, function: &Function, info: Option<&Map>) -> u8 {
    let has =
        |key| [info, Some(function.properties())].iter().flatten().any(|it| it.get(key).is_some());
    let has_cpu_flag = machine.cpu().is_some() && !machine.subtarget().is_cpu_from_ir;
    let is_from_llc = has("highBitsOf32BitAddress") && has("exposesReturnsTwice") && !has_cpu_flag;
    let lacking = NEW_KEYS.iter().find(|it| is_from_llc && !has(it.1));
    lacking.map_or(u8::MAX, |it| it.0 - 1).min(machine.llvm().major())
}

fn processor(
    machine: &Machine<'_>,
    ir: Option<&Definition>,
    release: u8,
) -> Result<Processor, String> {
    let subtarget = machine.subtarget();
    let cpu = (subtarget.cpu_of(ir).or(ir.map(|_| "generic")))
        .ok_or("the file names no CPU; give it a RUN line with -mcpu")?;
    Processor::new(cpu, &subtarget.features_of(ir), subtarget.triple.contains("amdhsa"), release)
        .ok_or_else(|| format!("the register files of the CPU {} are not known", quote(cpu)))
}

/// The bytes of LDS that are known at compile time.
fn lds(
    function: &Function,
    info: Option<&Map>,
    ir: Option<&Definition>,
    module: &Definitions<'_>,
) -> Result<u32, String> {
    if let Some(bytes) = info.and_then(|it| it.int("ldsSize")) {
        return Ok(bytes);
    }
    // The attribute counts only the variables that LDS lowering has packed, and a later pass may add more.
    let is_unpacked = |global: &str| {
        global.contains(&format!("addrspace({LOCAL_SPACE}) global"))
            && !global.starts_with("@llvm.amdgcn.")
    };
    let mut accesses = function.instructions().flat_map(|id| &function[id].memory);
    if function.source.is_dump
        && accesses.any(|it| it.address_space == Some(LOCAL_SPACE))
        && module.globals().any(is_unpacked)
    {
        return Err("a dump does not have the size of the function's LDS".into());
    }
    Ok(kernel::numbers(ir, LDS_SIZE).map_or(0, |it| it.0))
}

/// llc assumes that a call to a function of another module, like an indirect one, needs as many
/// registers as any function of this module.
fn callees(view: &View<'_>, module: &Definitions<'_>) -> Vec<Option<Name>> {
    let function = view.function();
    let callee = |id: InstId| {
        let name = function[id].operands.iter().find_map(|operand| match operand.kind {
            OperandKind::Symbol { symbol: Symbol::Global(IrName::Named(name)), .. } => Some(name),
            _ => None,
        });
        name.filter(|&it| {
            module.defining(function.name()).is_none() || module.defining(it).is_some()
        })
    };
    function
        .instructions()
        .filter(|&id| view.opcode(id).is(OpcodeFlag::Call) && function[id].opcode != "BUNDLE")
        .map(callee)
        .collect()
}

/// The tables have the limits of a function with no attributes, on some processors.
fn limits(
    kernel: &Kernel,
    machine: &Machine<'_>,
    ir: Option<&Definition>,
    info: Option<&Map>,
    used: &Registers,
) -> Vec<(&'static str, u32)> {
    let special = kernel.processor.special_sgprs(true, used.uses_flat_scratch);
    let Resources { vgprs, agprs, sgprs, .. } = kernel.budget(ir, special);
    // In a compile, the machine is made before the IR has its attributes.
    let has_attributes = ir.is_some_and(|ir| ATTRIBUTES.iter().any(|key| ir.mentions(key)));
    let is_plain = !has_attributes && !kernel::is_graphics(ir);
    let limit = |(file, ((_, set), budget)): (usize, ((_, &'static str), u32))| {
        let sampled = machine.pressure_set(set).and_then(|it| machine.pressure_limit(it));
        let own = budget - registers::set_aside(info, file, budget);
        let own = own + if set == "SReg_32" { VCC_REGISTERS } else { 0 };
        (set, sampled.filter(|_| is_plain).unwrap_or(own))
    };
    FILES.into_iter().zip([vgprs, agprs, sgprs]).enumerate().map(limit).collect()
}
