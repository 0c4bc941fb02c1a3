//! Dropping from a machine function what refers to the IR.

use rustc_hash::FxHashSet;

use super::{Report, ir};
use crate::model::yaml::{Map, Value};
use crate::model::{
    BlockFlag, Clause, Function, MemoryOperand, MemorySource, OperandKind, Register,
};

const DEBUG_KEYS: [&str; 4] =
    ["debugInstrRef", "tracksDebugUserValues", "debugValueSubstitutions", "entry_values"];

pub(super) fn drop_debug_info(function: &mut Function, report: &mut Report) {
    function.keeping_call_sites(|function| {
        let debug: Vec<_> = function.instructions().filter(|&id| function[id].is_debug()).collect();
        report.count("debug instruction", debug.len());
        debug.into_iter().for_each(|id| function.remove(id));
    });
    function.edit_instructions(|instruction| {
        let is_location = |clause: &&Clause| matches!(clause, Clause::DebugLocation(_));
        report.count("debug location", instruction.clauses.iter().filter(is_location).count());
        instruction.clauses.retain(|clause| {
            !matches!(
                clause,
                Clause::DebugLocation(_) | Clause::DebugInstrNumber(_) | Clause::HeapAllocMarker(_)
            )
        });
    });
    let objects = function.stack_objects().chain(function.fixed_stack_objects());
    report.count("debug variable", objects.map(|object| object.debug_variables.len()).sum());
    each_stack_object(function, |object| {
        object.0.retain_members(|member| !member.key().starts_with("debug-info-"));
    });
    // Type ids serve the call graph section. The rest of a call site serves only debuggers.
    let keeps_call_sites = function.call_sites().any(|site| !site.callee_type_ids.is_empty());
    report.count("call site", if keeps_call_sites { 0 } else { function.call_sites().count() });
    function.properties_mut().0.retain_members(|member| {
        !DEBUG_KEYS.contains(&member.key()) && (keeps_call_sites || member.key() != "callSites")
    });
}

/// The verifier demands the memory operands of generic opcodes, so those stay.
pub(super) fn drop_memory_operands(function: &mut Function, report: &mut Report) {
    function.edit_instructions(|instruction| {
        if !instruction.opcode.starts_with("G_") {
            report.count("memory operand", std::mem::take(&mut instruction.memory).len());
        }
    });
}

/// The function's live-ins go only if its entry block lists them too.
pub(super) fn drop_minor_keys(function: &mut Function, report: &mut Report) {
    let on_entry = function.blocks().take(1).flat_map(|entry| &function[entry].live_ins);
    let on_entry: FxHashSet<_> = on_entry.map(|it| Register::Physical(it.register)).collect();
    let is_repeated = function.live_ins().all(|live_in| on_entry.contains(&live_in.register));
    report.count("function live-in", if is_repeated { function.live_ins().count() } else { 0 });
    let is_aligned = function.properties().int("alignment").is_some_and(|bytes: u64| bytes > 1);
    report.count("function alignment", is_aligned.into());
    function.properties_mut().0.retain_members(|member| match member.key() {
        "liveins" => !is_repeated,
        key => !matches!(key, "alignment" | "noPhis"),
    });
}

/// A block whose address is taken keeps its IR block, which holds the label.
pub(super) fn drop_block_names(function: &mut Function, report: &mut Report) {
    for block in function.blocks().collect::<Vec<_>>() {
        let block = &mut function[block];
        let header = &mut block.header;
        if header.ir_block_address_taken.is_none()
            && !header.flags.contains(BlockFlag::AddressTaken)
        {
            let was_named = header.name.take().is_some() | header.ir_block.take().is_some();
            report.count("block name", was_named.into());
        }
        block.successors.iter_mut().flatten().for_each(|edge| edge.block.name = None);
    }
    function.edit_instructions(|instruction| {
        for operand in &mut instruction.operands {
            if let OperandKind::Block(block) = &mut operand.kind {
                block.name = None;
            }
        }
    });
    for (_, value) in function.properties_mut().iter_mut() {
        drop_names_in(value, "%bb.");
    }
}

/// Unties memory operands, stack objects and inline assembly from the IR's values and metadata.
pub(super) fn drop_ir_values(function: &mut Function, report: &mut Report) {
    function.edit_instructions(|instruction| {
        for memory in &mut instruction.memory {
            report.count("IR reference", forget_ir_value(memory));
        }
        if instruction.opcode.starts_with("INLINEASM") {
            // This node says only where the statement stood in the source.
            let count = instruction.operands.len();
            instruction.operands.retain(|it| !matches!(it.kind, OperandKind::Metadata(_)));
            report.count("IR reference", count - instruction.operands.len());
        }
        for operand in &mut instruction.operands {
            if let OperandKind::Stack(object) = &mut operand.kind {
                object.name = None;
            }
        }
    });
    each_stack_object(function, |object| {
        report.count("stack object name", object.text("name").is_some().into());
        object.0.retain_members(|member| member.key() != "name");
    });
    for (_, value) in function.properties_mut().iter_mut() {
        drop_names_in(value, "%stack.");
    }
    if !ir::body_names_metadata(function) {
        let keys = &mut function.properties_mut().0;
        keys.retain_members(|member| member.key() != "machineMetadataNodes");
    }
}

/// Leaves an access of the same size and alignment. Returns how many references it had.
fn forget_ir_value(memory: &mut MemoryOperand) -> usize {
    let nodes = memory.metadata_mut().filter_map(|(_, node)| node.take()).count();
    match &mut memory.source {
        Some(MemorySource::StackObject(object)) => object.name = None,
        Some(MemorySource::Value(_) | MemorySource::Global(_) | MemorySource::Constant(_)) => {
            // `align` is the alignment at the offset, and that is the address from now on.
            let base_align = memory.base_align.take().filter(|_| memory.offset == 0);
            (memory.source, memory.offset, memory.align) = (None, 0, base_align.or(memory.align));
            return nodes + 1;
        }
        _ => {}
    }
    nodes
}

/// Cuts each string such as `%stack.0.x` after its number.
fn drop_names_in(value: &mut Value, prefix: &str) {
    match value {
        Value::String(text) => {
            if let Some((number, _)) = text.strip_prefix(prefix).and_then(|it| it.split_once('.')) {
                *text = format!("{prefix}{number}").into();
            }
        }
        Value::List(list) => list.iter_mut().for_each(|item| drop_names_in(item, prefix)),
        Value::Map(map) => map.iter_mut().for_each(|(_, value)| drop_names_in(value, prefix)),
        _ => {}
    }
}

fn each_stack_object(function: &mut Function, mut edit: impl FnMut(&mut Map)) {
    for (key, value) in function.properties_mut().iter_mut() {
        if let ("stack" | "fixedStack", Value::List(objects)) = (key, value) {
            objects.iter_mut().filter_map(Value::as_map_mut).for_each(&mut edit);
        }
    }
}
