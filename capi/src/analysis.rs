//! What follows from a function.

use std::ffi::c_char;
use std::mem::ManuallyDrop;

use mirkit::analysis::{Analyses, Moment, Reg, Site};
use mirkit::model::{BlockId, Function, InstId, Instruction, Register};
use mirkit::target::machine::Machine;

use crate::boundary::{Result, given, guarded, name, succeeds, text};
use crate::function::{
    MirkitBlock, MirkitFunction, MirkitInstruction, block_handle, instruction_handle,
};
use crate::pass::MirkitContext;

/// The analyses of a function as it was when they were made. Later edits do not show in them.
///
/// A function that gives a list stores up to `capacity` items, and returns how many there are.
pub struct MirkitAnalyses {
    /// Borrows from `subject`, and is dropped first.
    analyses: ManuallyDrop<Analyses<'static>>,
    subject: *mut (MirkitFunction, Machine<'static>),
}

impl Drop for MirkitAnalyses {
    fn drop(&mut self) {
        unsafe {
            ManuallyDrop::drop(&mut self.analyses);
            drop(Box::from_raw(self.subject));
        }
    }
}

impl MirkitAnalyses {
    fn block(&self, handle: MirkitBlock) -> Result<BlockId> {
        unsafe { &*self.subject }.0.block(handle)
    }

    fn instruction(&self, handle: MirkitInstruction) -> Result<InstId> {
        unsafe { &*self.subject }.0.instruction(handle)
    }

    unsafe fn register(&self, spelling: *const c_char) -> Result<Reg> {
        let register = unsafe { register(spelling) }?;
        let known = self.analyses.view().register(register);
        known.ok_or_else(|| format!("there is no register `{register}`").into())
    }
}

/// Reads `$eax`, `%3` or `%sum`.
pub(crate) unsafe fn register(spelling: *const c_char) -> Result<Register> {
    let spelling = unsafe { text(spelling) }?;
    let instruction = format!("KILL {spelling}").parse::<Instruction>().ok();
    let first = instruction.and_then(|it| it.registers().next().map(|operand| operand.register));
    first.ok_or_else(|| format!("`{spelling}` is not a register").into())
}

unsafe fn store_list<T>(
    items: impl IntoIterator<Item = T>,
    list: *mut T,
    capacity: usize,
) -> usize {
    let room = if list.is_null() { 0 } else { capacity };
    let store = |(index, item)| {
        if index < room {
            unsafe { list.add(index).write(item) }
        }
    };
    items.into_iter().enumerate().map(store).count()
}

unsafe fn store_blocks(blocks: &[BlockId], list: *mut MirkitBlock, capacity: usize) -> usize {
    unsafe { store_list(blocks.iter().map(|&block| block_handle(Some(block))), list, capacity) }
}

unsafe fn store_sites(sites: Vec<Site>, list: *mut MirkitInstruction, capacity: usize) -> usize {
    let mut handles: Vec<_> =
        sites.iter().map(|it| instruction_handle(Some(it.instruction))).collect();
    handles.dedup();
    unsafe { store_list(handles, list, capacity) }
}

/// Analyses the function. It fails, and says why, if the target or a name in the code is unknown.
#[unsafe(no_mangle)]
extern "C" fn mirkit_analyses_new(
    context: Option<&MirkitContext<'_>>,
    function: Option<&MirkitFunction>,
) -> Option<Box<MirkitAnalyses>> {
    guarded(|| {
        let (machine, copy) =
            (given(context)?.0.machine()?.clone(), Function::clone(&given(function)?.0));
        let subject = Box::into_raw(Box::new((MirkitFunction(copy), machine)));
        let (function, machine) = unsafe { &*subject };
        let analyses = Analyses::new(&function.0, machine);
        let analyses = analyses.inspect_err(|_| drop(unsafe { Box::from_raw(subject) }))?;
        Ok(Some(Box::new(MirkitAnalyses { analyses: ManuallyDrop::new(analyses), subject })))
    })
}

/// Frees analyses, or NULL.
#[unsafe(no_mangle)]
extern "C" fn mirkit_analyses_free(analyses: Option<Box<MirkitAnalyses>>) {
    drop(analyses);
}

/// A block's place in its function.
#[repr(C)]
pub struct MirkitBlockFacts {
    /// Its immediate dominator, or 0.
    dominator: MirkitBlock,
    /// Its immediate post-dominator, or 0.
    post_dominator: MirkitBlock,
    /// The header of the innermost natural loop around it, or 0.
    loop_header: MirkitBlock,
    /// How many natural loops hold it.
    loop_depth: u32,
    /// How many cycles hold it, irreducible ones included.
    cycle_depth: u32,
    /// How often it runs for one call of the function.
    frequency: f64,
}

/// Stores the facts about a block.
#[unsafe(no_mangle)]
extern "C" fn mirkit_block_facts(
    analyses: Option<&MirkitAnalyses>,
    block: MirkitBlock,
    facts: Option<&mut MirkitBlockFacts>,
) -> bool {
    succeeds(|| {
        let (block, analyses) = (given(analyses)?.block(block)?, &given(analyses)?.analyses);
        let loops = analyses.loops();
        *given(facts)? = MirkitBlockFacts {
            dominator: block_handle(analyses.dominators().immediate(block)),
            post_dominator: block_handle(analyses.post_dominators().immediate(block)),
            loop_header: block_handle(loops.innermost(block).map(|id| loops.header(id))),
            loop_depth: loops.depth(block),
            cycle_depth: analyses.cycles().depth(block),
            frequency: analyses.frequencies().of(block),
        };
        Ok(())
    })
}

/// Lists the block's successors, whether they are written or left for llc to guess.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_successors(
    analyses: Option<&MirkitAnalyses>,
    block: MirkitBlock,
    list: *mut MirkitBlock,
    capacity: usize,
) -> usize {
    guarded(|| {
        let it = given(analyses)?;
        Ok(unsafe {
            store_blocks(it.analyses.graph().successors(it.block(block)?), list, capacity)
        })
    })
}

/// Lists the block's predecessors.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_predecessors(
    analyses: Option<&MirkitAnalyses>,
    block: MirkitBlock,
    list: *mut MirkitBlock,
    capacity: usize,
) -> usize {
    guarded(|| {
        let it = given(analyses)?;
        Ok(unsafe {
            store_blocks(it.analyses.graph().predecessors(it.block(block)?), list, capacity)
        })
    })
}

/// Lists the reachable blocks, each before its successors but for those that close a cycle.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_reverse_postorder(
    analyses: Option<&MirkitAnalyses>,
    list: *mut MirkitBlock,
    capacity: usize,
) -> usize {
    guarded(|| {
        Ok(unsafe {
            store_blocks(given(analyses)?.analyses.graph().reverse_postorder(), list, capacity)
        })
    })
}

/// Lists the instructions that write some of a register such as `%3` or `$eax`.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_defs(
    analyses: Option<&MirkitAnalyses>,
    spelling: *const c_char,
    list: *mut MirkitInstruction,
    capacity: usize,
) -> usize {
    guarded(|| unsafe {
        let (register, analyses) =
            (given(analyses)?.register(spelling)?, &given(analyses)?.analyses);
        Ok(store_sites(analyses.def_use().defs(analyses.view(), register), list, capacity))
    })
}

/// Lists the instructions that read some of a register.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_uses(
    analyses: Option<&MirkitAnalyses>,
    spelling: *const c_char,
    list: *mut MirkitInstruction,
    capacity: usize,
) -> usize {
    guarded(|| unsafe {
        let (register, analyses) =
            (given(analyses)?.register(spelling)?, &given(analyses)?.analyses);
        Ok(store_sites(analyses.def_use().uses(analyses.view(), register), list, capacity))
    })
}

/// One read or write of a register by an instruction.
#[repr(C)]
pub struct MirkitAccess {
    /// The register's spelling, which lives as long as the process.
    spelling: *const c_char,
    /// The operand's index.
    operand: usize,
    /// The lanes that are meant.
    lanes: u64,
    /// Whether it writes. If not, it reads, as a write of a sub-register also does.
    writes: bool,
    /// Whether it writes something that certainly nothing reads.
    is_dead: bool,
}

/// Stores the instruction's access at `index`. Past the last one, it returns false.
#[unsafe(no_mangle)]
extern "C" fn mirkit_access(
    analyses: Option<&MirkitAnalyses>,
    instruction: MirkitInstruction,
    index: usize,
    access: Option<&mut MirkitAccess>,
) -> bool {
    succeeds(|| {
        let (id, analyses) =
            (given(analyses)?.instruction(instruction)?, &given(analyses)?.analyses);
        let view = analyses.view();
        let mut all = view.accesses(id).iter().filter(|it| it.effect.reads() || it.effect.writes());
        let &found = all.nth(index).ok_or("there is no such access")?;
        *given(access)? = MirkitAccess {
            spelling: name(&view.name(found.register).to_string()),
            operand: found.operand,
            lanes: found.lanes.bits(),
            writes: found.effect.writes(),
            is_dead: found.effect.writes() && analyses.liveness().is_dead(view, id, found),
        };
        Ok(())
    })
}

/// Stores whether the instruction does anything but compute the registers that it writes.
#[unsafe(no_mangle)]
extern "C" fn mirkit_has_side_effects(
    analyses: Option<&MirkitAnalyses>,
    instruction: MirkitInstruction,
    answer: Option<&mut bool>,
) -> bool {
    succeeds(|| {
        let it = given(analyses)?;
        *given(answer)? = it.analyses.view().has_side_effects(it.instruction(instruction)?);
        Ok(())
    })
}

/// Stores whether any of a register is live after an instruction of `block`, or on entry to it for 0.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_is_live(
    analyses: Option<&MirkitAnalyses>,
    spelling: *const c_char,
    block: MirkitBlock,
    after: MirkitInstruction,
    answer: Option<&mut bool>,
) -> bool {
    succeeds(|| {
        let it = given(analyses)?;
        let (view, register) = (it.analyses.view(), unsafe { it.register(spelling) }?);
        let point = match after {
            0 => view.points().start(it.block(block)?),
            _ => view.points().of(it.instruction(after)?, Moment::After),
        };
        *given(answer)? = it.analyses.liveness().is_live(view, register, point);
        Ok(())
    })
}

/// Stores how many registers of a pressure set, such as `VGPR_32`, the instruction needs while it
/// runs. For instruction 0, it stores the function's peak.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_pressure(
    analyses: Option<&MirkitAnalyses>,
    set: *const c_char,
    instruction: MirkitInstruction,
    registers: Option<&mut u32>,
) -> bool {
    succeeds(|| {
        let (it, name) = (given(analyses)?, unsafe { text(set) }?);
        let (view, pressure) = (it.analyses.view(), it.analyses.pressure()?);
        let set = view
            .machine()
            .pressure_set(name)
            .ok_or_else(|| format!("there is no pressure set `{name}`"))?;
        *given(registers)? = match instruction {
            0 => pressure.peak(set).map_or(0, |peak| peak.registers),
            _ => pressure.during(view, set, it.instruction(instruction)?),
        };
        Ok(())
    })
}
