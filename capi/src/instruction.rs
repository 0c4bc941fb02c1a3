//! Reading and editing instructions. New ones are written in MIR.

use std::ffi::c_char;

use mirkit::model::{Instruction, Operand, OperandKind, Position};

use crate::boundary::{Result, given, guarded, name, owned, succeeds, text};
use crate::function::{MirkitBlock, MirkitFunction, MirkitInstruction, instruction_handle};

fn read(function: Option<&MirkitFunction>, handle: MirkitInstruction) -> Result<&Instruction> {
    let function = given(function)?;
    Ok(&function.0[function.instruction(handle)?])
}

fn edit(
    function: Option<&mut MirkitFunction>,
    handle: MirkitInstruction,
) -> Result<&mut Instruction> {
    let function = given(function)?;
    let id = function.instruction(handle)?;
    Ok(&mut function.0[id])
}

fn operand(instruction: &Instruction, index: usize) -> Result<&Operand> {
    let missing = || format!("{} has no operand {index}", instruction.opcode).into();
    instruction.operands.get(index).ok_or_else(missing)
}

unsafe fn parse(mir: *const c_char) -> Result<Instruction> {
    let mir = unsafe { text(mir) }?;
    mir.parse().map_err(|mistake| format!("cannot parse `{mir}`: {mistake}").into())
}

/// The opcode, which lives as long as the process.
#[unsafe(no_mangle)]
extern "C" fn mirkit_instruction_opcode(
    function: Option<&MirkitFunction>,
    instruction: MirkitInstruction,
) -> *const c_char {
    guarded(|| Ok(name(&read(function, instruction)?.opcode)))
}

/// The instruction as a line of MIR.
#[unsafe(no_mangle)]
extern "C" fn mirkit_instruction_print(
    function: Option<&MirkitFunction>,
    instruction: MirkitInstruction,
) -> *mut c_char {
    guarded(|| owned(read(function, instruction)?.to_string()))
}

/// How many operands it has, those left of `=` included.
#[unsafe(no_mangle)]
extern "C" fn mirkit_operand_count(
    function: Option<&MirkitFunction>,
    instruction: MirkitInstruction,
) -> usize {
    guarded(|| Ok(read(function, instruction)?.operands.len()))
}

/// An operand as MIR, with its flags. Those left of `=` come first.
#[unsafe(no_mangle)]
extern "C" fn mirkit_operand_print(
    function: Option<&MirkitFunction>,
    instruction: MirkitInstruction,
    index: usize,
) -> *mut c_char {
    guarded(|| owned(operand(read(function, instruction)?, index)?.to_string()))
}

/// The register of an operand without its flags, such as `$eax` or `%3`, or NULL for another kind.
#[unsafe(no_mangle)]
extern "C" fn mirkit_operand_register(
    function: Option<&MirkitFunction>,
    instruction: MirkitInstruction,
    index: usize,
) -> *mut c_char {
    guarded(|| {
        let found = operand(read(function, instruction)?, index)?.as_register();
        owned(found.ok_or("the operand is no register")?.register.to_string())
    })
}

/// Stores the value of an immediate. For another kind of operand, it returns false.
#[unsafe(no_mangle)]
extern "C" fn mirkit_operand_immediate(
    function: Option<&MirkitFunction>,
    instruction: MirkitInstruction,
    index: usize,
    value: Option<&mut i64>,
) -> bool {
    succeeds(|| {
        let found = operand(read(function, instruction)?, index)?.as_immediate();
        *given(value)? = found.ok_or("the operand is no immediate")?;
        Ok(())
    })
}

/// Makes an operand that immediate.
#[unsafe(no_mangle)]
extern "C" fn mirkit_operand_set_immediate(
    function: Option<&mut MirkitFunction>,
    instruction: MirkitInstruction,
    index: usize,
    value: i64,
) -> bool {
    succeeds(|| {
        let instruction = edit(function, instruction)?;
        operand(instruction, index)?;
        instruction.operands[index].kind = OperandKind::Immediate(value);
        Ok(())
    })
}

/// Inserts the instruction `mir` into `block` ahead of `before`, or at the end for 0.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_insert(
    function: Option<&mut MirkitFunction>,
    block: MirkitBlock,
    before: MirkitInstruction,
    mir: *const c_char,
) -> MirkitInstruction {
    guarded(|| {
        let function = given(function)?;
        let position = match before {
            0 => Position::End(function.block(block)?),
            _ => Position::Before(function.instruction(before)?),
        };
        Ok(instruction_handle(Some(function.0.insert(position, unsafe { parse(mir) }?))))
    })
}

/// Puts `mir` in place of the instruction, under the same handle.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_replace(
    function: Option<&mut MirkitFunction>,
    instruction: MirkitInstruction,
    mir: *const c_char,
) -> bool {
    succeeds(|| {
        *edit(function, instruction)? = unsafe { parse(mir) }?;
        Ok(())
    })
}

/// Removes the instruction. In a walk, ask for the next one first.
#[unsafe(no_mangle)]
extern "C" fn mirkit_remove(
    function: Option<&mut MirkitFunction>,
    instruction: MirkitInstruction,
) -> bool {
    succeeds(|| {
        let function = given(function)?;
        let id = function.instruction(instruction)?;
        function.0.remove(id);
        Ok(())
    })
}
