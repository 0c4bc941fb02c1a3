//! Things that every target has, and that have more than one spelling.

use rustc_hash::FxHashSet;

use super::OperandSite;
use crate::model::{
    BlockFlag, BlockHeader, InlineMetadata, Instruction, IrName, Metadata, Name, OperandKind,
    ir_index,
};

/// Whether an immediate here is a sub-register index, which llc prints as `%subreg.name`.
pub(crate) fn is_sub_register_index(site: OperandSite<'_>) -> bool {
    match site.opcode {
        "EXTRACT_SUBREG" => site.index == 2,
        "INSERT_SUBREG" => site.index == 3,
        // It is the last operand, and from LLVM 23 there is one fewer before it.
        "SUBREG_TO_REG" => site.index >= 2,
        "REG_SEQUENCE" => site.index > 1 && site.index.is_multiple_of(2),
        _ => false,
    }
}

/// Whether it is `DBG_INSTR_REF 1, 0, !variable, !expression`, as releases before 16 write it.
pub(crate) fn is_old_debug_reference(instruction: &Instruction) -> bool {
    instruction.opcode == "DBG_INSTR_REF"
        && instruction.operands.first().is_some_and(|operand| operand.as_immediate().is_some())
}

/// Rewrites such an instruction as `!variable, !expression, dbg-instr-ref(1, 0)`, whose expression
/// names its argument. `text_of` gives the text of a node. Returns `None` if it changed nothing.
pub(crate) fn modernize_debug_reference(
    instruction: &mut Instruction,
    text_of: impl Fn(Metadata) -> Option<Name>,
) -> Option<()> {
    is_old_debug_reference(instruction).then_some(())?;
    let [number, index, variable, expression] = &instruction.operands[..] else { return None };
    let reference = OperandKind::DebugInstructionRef {
        instruction: number.as_immediate()?.try_into().ok()?,
        operand: index.as_immediate()?.try_into().ok()?,
    };
    let OperandKind::Metadata(expression) = expression.kind else { return None };
    let operations = text_of(expression)?.as_str().strip_prefix("!DIExpression(")?.trim_start();
    let comma = if operations.starts_with(')') { "" } else { ", " };
    let expression =
        InlineMetadata::new(&format!("!DIExpression(DW_OP_LLVM_arg, 0{comma}{operations}"))?;
    instruction.operands =
        vec![variable.clone(), Metadata::Inline(expression).into(), reference.into()];
    Some(())
}

/// The function and the block of each `blockaddress` in some IR.
#[derive(Default)]
pub(crate) struct BlockAddresses(FxHashSet<(IrName, IrName)>);

impl BlockAddresses {
    pub(crate) fn in_ir(text: &str) -> Self {
        let operands = text.match_indices("blockaddress").filter_map(|(at, _)| {
            let rest = &text[at..];
            let mut names =
                ir_index::tokens(rest).skip(2).map(|(_, it)| IrName::read(rest[it].get(1..)?));
            names.next()?.zip(names.next()?)
        });
        Self(operands.collect())
    }

    /// Replaces `address-taken`, which LLVM 16 split by whether it is the IR that takes the address.
    pub(crate) fn split_flag(&self, function: Name, header: &mut BlockHeader) {
        if header.flags.remove(BlockFlag::AddressTaken) {
            let block = header.ir_block.or(header.name.map(|label| IrName::Named(label.name())));
            header.ir_block_address_taken =
                block.filter(|&it| self.0.contains(&(IrName::Named(function), it)));
            if header.ir_block_address_taken.is_none() {
                header.flags.insert(BlockFlag::MachineBlockAddressTaken);
            }
        }
    }
}
