//! The registers that `machineFunctionInfo` sets aside, which a dump shows only by their use.

use super::PRIVATE_SPACE;
use crate::model::yaml::Map;
use crate::model::{Function, Instruction, Name, Register, RegisterFlag};

const USUAL_RESOURCE: &str = "sgpr0_sgpr1_sgpr2_sgpr3";

/// Without these keys llc takes the registers for ordinary ones, and finds that nothing defines them.
pub(super) fn function_info(function: &Function) -> Map {
    let instructions = || function.instructions().map(|id| &function[id]);
    // The allocator marks each register that it has handed out.
    let is_set_aside = |name: &Name| {
        let operands = instructions().flat_map(Instruction::registers);
        let mut uses = operands.filter(|it| it.register == Register::Physical(*name)).peekable();
        uses.peek().is_some() && uses.all(|it| !it.flags.contains(RegisterFlag::Renamable))
    };
    let keys = [
        (
            "scratchRSrcReg",
            instructions().find_map(scratch_resource).or(Some(USUAL_RESOURCE.into())),
        ),
        ("frameOffsetReg", Some("sgpr33".into())),
        ("stackPtrOffsetReg", Some("sgpr32".into())),
    ];
    let known = keys.into_iter().filter_map(|(key, name)| Some((key, name.filter(is_set_aside)?)));
    known.map(|(key, name)| (key, format!("${name}"))).collect()
}

/// The four scalar registers through which `instruction` reaches the stack.
fn scratch_resource(instruction: &Instruction) -> Option<Name> {
    let is_private = instruction.memory.iter().any(|it| it.address_space == Some(PRIVATE_SPACE));
    let mut registers = instruction.registers().filter(|it| is_private && !it.is_implicit());
    let resource = registers.find_map(|operand| match operand.register {
        Register::Physical(name) if name.matches("sgpr").count() == 4 => Some(name),
        _ => None,
    });
    resource.filter(|_| instruction.opcode.starts_with("BUFFER_"))
}
