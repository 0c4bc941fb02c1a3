//! Functions and their blocks.

use std::ffi::c_char;

use mirkit::model::{BlockId, Function, InstId};

use crate::boundary::{Result, given, guarded, name, owned, succeeds, text};

/// A machine function. It belongs to its module, or is lent to a pass for one call.
// Behind `cfg_attr`, the layout is hidden from cbindgen, and so from C.
#[cfg_attr(true, repr(transparent))]
pub struct MirkitFunction(pub(crate) Function);

/// A block of one function, or 0 for none. It stays valid through edits, but not through a pipeline.
pub type MirkitBlock = u32;

/// An instruction of one function, or 0 for none. It stays valid until it is removed, or a pipeline
/// runs.
pub type MirkitInstruction = u32;

impl MirkitFunction {
    pub(crate) fn pointer(function: &mut Function) -> *mut Self {
        std::ptr::from_mut(function).cast()
    }

    pub(crate) fn block(&self, handle: MirkitBlock) -> Result<BlockId> {
        let found = handle.checked_sub(1).and_then(|index| self.0.block_with_index(index));
        found.ok_or_else(|| format!("`{}` has no block {handle}", self.0.name()).into())
    }

    pub(crate) fn instruction(&self, handle: MirkitInstruction) -> Result<InstId> {
        let found = handle.checked_sub(1).and_then(|index| self.0.instruction_with_index(index));
        found.ok_or_else(|| format!("`{}` has no instruction {handle}", self.0.name()).into())
    }
}

pub(crate) fn block_handle(id: Option<BlockId>) -> MirkitBlock {
    id.map_or(0, |id| id.index() + 1)
}

pub(crate) fn instruction_handle(id: Option<InstId>) -> MirkitInstruction {
    id.map_or(0, |id| id.index() + 1)
}

/// The function's name, which lives as long as the process.
#[unsafe(no_mangle)]
extern "C" fn mirkit_function_name(function: Option<&MirkitFunction>) -> *const c_char {
    guarded(|| Ok(name(&given(function)?.0.name())))
}

/// The function as a MIR document.
#[unsafe(no_mangle)]
extern "C" fn mirkit_function_print(function: Option<&MirkitFunction>) -> *mut c_char {
    guarded(|| owned(given(function)?.0.to_string()))
}

/// Declares a virtual register of a class or bank, and returns its spelling, such as `%7`.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_function_add_register(
    function: Option<&mut MirkitFunction>,
    register_class: *const c_char,
) -> *mut c_char {
    guarded(|| owned(given(function)?.0.add_register(unsafe { text(register_class) }?).to_string()))
}

/// The block laid out after `block`, or the first for 0. After the last, it returns 0.
#[unsafe(no_mangle)]
extern "C" fn mirkit_next_block(
    function: Option<&MirkitFunction>,
    block: MirkitBlock,
) -> MirkitBlock {
    guarded(|| {
        let function = given(function)?;
        Ok(block_handle(match block {
            0 => function.0.blocks().next(),
            _ => function.0.next_block(function.block(block)?),
        }))
    })
}

/// Stores the `N` of the block's `bb.N`.
#[unsafe(no_mangle)]
extern "C" fn mirkit_block_number(
    function: Option<&MirkitFunction>,
    block: MirkitBlock,
    number: Option<&mut u32>,
) -> bool {
    succeeds(|| {
        let function = given(function)?;
        *given(number)? = function.0[function.block(block)?].header.number;
        Ok(())
    })
}

/// Stores the number of the successor that the block lists at `index`. Past the last one, it
/// returns false.
#[unsafe(no_mangle)]
extern "C" fn mirkit_block_successor(
    function: Option<&MirkitFunction>,
    block: MirkitBlock,
    index: usize,
    number: Option<&mut u32>,
) -> bool {
    succeeds(|| {
        let function = given(function)?;
        let listed = function.0[function.block(block)?].successors.as_deref().unwrap_or_default();
        *given(number)? = listed.get(index).ok_or("there is no such successor")?.block.number;
        Ok(())
    })
}

/// Moves `first` and all behind it to a new block, which the old one falls through to. Live-ins
/// and PHIs are left as they are.
#[unsafe(no_mangle)]
extern "C" fn mirkit_split_block(
    function: Option<&mut MirkitFunction>,
    first: MirkitInstruction,
) -> MirkitBlock {
    guarded(|| {
        let function = given(function)?;
        let first = function.instruction(first)?;
        Ok(block_handle(Some(function.0.split_block(first))))
    })
}

/// The instruction of `block` after `instruction`, or its first for 0. After the last, it returns 0.
#[unsafe(no_mangle)]
extern "C" fn mirkit_next_instruction(
    function: Option<&MirkitFunction>,
    block: MirkitBlock,
    instruction: MirkitInstruction,
) -> MirkitInstruction {
    guarded(|| {
        let function = given(function)?;
        Ok(instruction_handle(match instruction {
            0 => function.0.instructions_in(function.block(block)?).next(),
            _ => function.0.next_instruction(function.instruction(instruction)?),
        }))
    })
}
