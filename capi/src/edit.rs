//! Edits that keep a function valid. One that cannot fails, and changes nothing.

use std::ffi::c_char;

use mirkit::edit;

use crate::analysis::register;
use crate::boundary::{Result, given, guarded, succeeds};
use crate::function::{MirkitBlock, MirkitFunction, MirkitInstruction, block_handle};
use crate::pass::MirkitContext;

/// As `mirkit_split_block`, but it also keeps PHIs, live-ins and the function's keys right.
#[unsafe(no_mangle)]
extern "C" fn mirkit_edit_split_block(
    context: Option<&MirkitContext<'_>>,
    function: Option<&mut MirkitFunction>,
    first: MirkitInstruction,
) -> MirkitBlock {
    guarded(|| {
        let (machine, function) = (given(context)?.0.machine()?, given(function)?);
        let first = function.instruction(first)?;
        Ok(block_handle(Some(edit::split_block(&mut function.0, machine, first)?)))
    })
}

/// Puts a new block on an edge, and returns it.
#[unsafe(no_mangle)]
extern "C" fn mirkit_edit_split_edge(
    context: Option<&MirkitContext<'_>>,
    function: Option<&mut MirkitFunction>,
    from: MirkitBlock,
    to: MirkitBlock,
) -> MirkitBlock {
    guarded(|| {
        let (machine, function) = (given(context)?.0.machine()?, given(function)?);
        let (from, to) = (function.block(from)?, function.block(to)?);
        Ok(block_handle(Some(edit::split_edge(&mut function.0, machine, from, to)?)))
    })
}

/// Makes `from` go to `new_to` wherever it went to `old_to`.
#[unsafe(no_mangle)]
extern "C" fn mirkit_edit_retarget_edge(
    context: Option<&MirkitContext<'_>>,
    function: Option<&mut MirkitFunction>,
    from: MirkitBlock,
    old_to: MirkitBlock,
    new_to: MirkitBlock,
) -> bool {
    succeeds(|| {
        let (machine, function) = (given(context)?.0.machine()?, given(function)?);
        let (from, old, new) =
            (function.block(from)?, function.block(old_to)?, function.block(new_to)?);
        Ok(edit::retarget_edge(&mut function.0, machine, from, old, new)?)
    })
}

/// Removes a block that nothing leads to, or one that only passes control on.
#[unsafe(no_mangle)]
extern "C" fn mirkit_edit_remove_block(
    context: Option<&MirkitContext<'_>>,
    function: Option<&mut MirkitFunction>,
    block: MirkitBlock,
) -> bool {
    succeeds(|| {
        let (machine, function) = (given(context)?.0.machine()?, given(function)?);
        let block = function.block(block)?;
        Ok(edit::remove_block(&mut function.0, machine, block)?)
    })
}

/// Removes `count` instructions, unless a read would then have no value.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_edit_remove_instructions(
    context: Option<&MirkitContext<'_>>,
    function: Option<&mut MirkitFunction>,
    list: *const MirkitInstruction,
    count: usize,
) -> bool {
    succeeds(|| {
        let (machine, function) = (given(context)?.0.machine()?, given(function)?);
        if count == 0 {
            return Ok(());
        }
        given(unsafe { list.as_ref() })?;
        let handles = unsafe { std::slice::from_raw_parts(list, count) };
        let doomed: Vec<_> =
            handles.iter().map(|&it| function.instruction(it)).collect::<Result<_>>()?;
        Ok(edit::remove_instructions(&mut function.0, machine, &doomed)?)
    })
}

/// Makes every mention of one virtual register name another, which gets a class that suits both.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_edit_replace_register(
    context: Option<&MirkitContext<'_>>,
    function: Option<&mut MirkitFunction>,
    old_spelling: *const c_char,
    new_spelling: *const c_char,
) -> bool {
    succeeds(|| {
        let (old, new) = unsafe { (register(old_spelling)?, register(new_spelling)?) };
        Ok(edit::replace_register(&mut given(function)?.0, given(context)?.0.machine()?, old, new)?)
    })
}

/// Makes each block's `liveins:` name the physical registers that are live on entry to it.
#[unsafe(no_mangle)]
extern "C" fn mirkit_edit_recompute_live_ins(
    context: Option<&MirkitContext<'_>>,
    function: Option<&mut MirkitFunction>,
) -> bool {
    succeeds(|| {
        Ok(edit::recompute_live_ins(&mut given(function)?.0, given(context)?.0.machine()?)?)
    })
}

/// Marks each last read `killed` and each write that nothing reads `dead`, and no others.
#[unsafe(no_mangle)]
extern "C" fn mirkit_edit_recompute_kill_flags(
    context: Option<&MirkitContext<'_>>,
    function: Option<&mut MirkitFunction>,
) -> bool {
    succeeds(|| {
        Ok(edit::recompute_kill_flags(&mut given(function)?.0, given(context)?.0.machine()?)?)
    })
}
