//! The kind of a function's jump tables, which a dump leaves out.

use crate::model::{Function, InstId, MemorySource, OperandKind, Register};

/// The value of `kind:`. Entries are differences if the code computes its target from what it loads.
pub(super) fn kind(function: &Function) -> &'static str {
    let entry = |id: InstId| {
        let access =
            function[id].memory.iter().find(|it| it.source == Some(MemorySource::JumpTable));
        Some((id, access?.size))
    };
    match function.instructions().find_map(entry) {
        Some((load, size)) if is_added_to(function, load) => {
            match super::constant::bytes_in(size) {
                Some(8) => "label-difference64",
                _ => "label-difference32",
            }
        }
        _ => "block-address",
    }
}

fn is_added_to(function: &Function, load: InstId) -> bool {
    // A load that names the table has its address in no register to add.
    if function[load].operands.iter().any(|it| matches!(it.kind, OperandKind::JumpTable(_))) {
        return false;
    }
    let mut entry: Option<Register> = function[load].defs().next();
    let block = function.block_of(load).into_iter().flat_map(|it| function.instructions_in(it));
    for later in block.skip_while(|&id| id != load).skip(1).map(|id| &function[id]) {
        if later.is_debug() || !later.uses().any(|it| Some(it) == entry) {
            continue;
        }
        entry = later.defs().next();
        if !matches!(&*later.opcode, "COPY" | "G_INTTOPTR") {
            return entry.is_some();
        }
    }
    false
}
