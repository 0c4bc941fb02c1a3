//! Edits that keep a function valid.
//!
//! The methods of [`Function`] change only what they are told to. These also maintain PHIs,
//! successors, live-ins and the references in the function's keys. One that cannot do so refuses,
//! and leaves the function as it was.
//!
//! ```
//! use mirkit::target::machine::Machine;
//! use mirkit::target::tables::TableSet;
//!
//! let text = "
//! name: f
//! tracksRegLiveness: true
//! body: |
//!   bb.0:
//!     $eax = MOV32ri 7
//!     RET64 implicit $eax
//! ";
//! let (mut module, set) = (mirkit::parse(text).module, TableSet::built_in());
//! let machine = Machine::of(&module, &set)?;
//! let function = module.function_mut("f").unwrap();
//!
//! let ret = function.instructions().last().unwrap();
//! let tail = mirkit::edit::split_block(function, &machine, ret)?;
//! assert_eq!(function[tail].live_ins[0].register, "eax");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blocks;
mod call_frames;
mod edges;
mod instructions;
mod liveness;
mod order;
pub(crate) mod phis;
mod registers;

use std::collections::BTreeMap;

pub(crate) use blocks::delete_blocks;
pub use blocks::{remove_block, split_block};
pub(crate) use call_frames::call_frame_size;
pub(crate) use edges::list_successors;
pub use edges::{retarget_edge, split_edge};
pub use instructions::remove_instructions;
pub(crate) use instructions::restore_declarations;
pub(crate) use liveness::live_ins;
pub use liveness::{recompute_kill_flags, recompute_live_ins};
pub use order::reorder;
pub use registers::replace_register;

use crate::analysis::{Analyses, Reg, Unknown};
use crate::model::{BlockRef, Function, Register};
use crate::target::machine::{Machine, Unit};
use crate::verify::{self, Verifier};

/// Why an edit was not made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The function cannot be analysed.
    #[error(transparent)]
    Unknown(#[from] Unknown),
    /// The block or the instruction has been removed.
    #[error("it is no longer in the function")]
    Removed,
    /// No block can start at that instruction.
    #[error("a block cannot be split inside its PHIs, its terminators or a bundle")]
    NoBoundary,
    /// The first block does not lead to the second.
    #[error("`{0}` has no edge to `{1}`")]
    NoEdge(BlockRef, BlockRef),
    /// No branch or jump table of the first block alone makes its edge to the second, or the second
    /// is a block that only unwinding enters.
    #[error("no branch of its own decides whether `{0}` goes to `{1}`")]
    NotABranch(BlockRef, BlockRef),
    /// The edit needs a jump, and the tables do not tell which.
    #[error("the tables do not tell how this target jumps")]
    NoJump,
    /// A PHI of this block has no value for the new edge, or would have two.
    #[error("a PHI of `{0}` would not have exactly one value for the new edge")]
    NoPhiValue(BlockRef),
    /// Control can enter this block, and it does more than pass control on.
    #[error("`{0}` can be entered, and does more than lead to one other block")]
    InUse(BlockRef),
    /// Afterwards, some path would read this register before anything writes it.
    #[error("`{0}` would be read where nothing has written it")]
    Undefined(Register),
    /// Afterwards, the verifier would say this.
    #[error("the function would not be valid: {0}")]
    Invalid(String),
    /// It is physical, or the function does not have it.
    #[error("`{0}` is not one of the function's virtual registers")]
    NotVirtual(Register),
    /// The two registers have different types, or no class in common.
    #[error("no register can stand for both `{0}` and `{1}`")]
    Incompatible(Register, Register),
    /// This register would get a second def in a function that is in SSA form.
    #[error("`{0}` would have two defs in SSA form; remove one first")]
    SecondDef(Register),
    /// The order lacks an instruction of this block, or has one twice.
    #[error("an order for `{0}` must have each of its instructions once")]
    NotAnOrder(BlockRef),
    /// The order puts the first instruction ahead of the second, which it depends on.
    #[error("`{0}` must stay behind `{1}`")]
    Dependence(String, String),
}

/// Runs `edit` on a copy of the function, and keeps the copy unless the edit added a fault.
fn checked<T>(
    function: &mut Function,
    machine: &Machine<'_>,
    edit: impl FnOnce(&mut Function) -> Result<T, Refusal>,
) -> Result<T, Refusal> {
    let (before, mut copy) = (undefined(function, machine)?, function.clone());
    let result = copy.keeping_call_sites(edit)?;
    // The verifier believes `liveins:`, and the edit has just made those say what the code needs.
    if let Some((_, &register)) =
        undefined(&copy, machine)?.iter().find(|(it, _)| !before.contains_key(it))
    {
        return Err(Refusal::Undefined(register));
    }
    let verifier = Verifier::new(machine);
    if let Some(error) = verify::added(Some(function), &copy, |it| verifier.verify(it)).first() {
        return Err(Refusal::Invalid(error.message().to_owned()));
    }
    *function = copy;
    Ok(result)
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Storage {
    Virtual(Register),
    Unit(Unit),
}

/// What some path reads without a value, each with a register that names it.
fn undefined(
    function: &Function,
    machine: &Machine<'_>,
) -> Result<BTreeMap<Storage, Register>, Unknown> {
    let analyses = Analyses::new(function, machine)?;
    let (view, liveness) = (analyses.view(), analyses.liveness());
    let virtuals = liveness.undefined().iter().map(|&it| view.name(Reg::Virtual(it)));
    let units = liveness.undefined_units().filter_map(|unit| {
        let site =
            analyses.def_use().of_unit(unit).iter().find(|site| site.access.effect.reads())?;
        Some((Storage::Unit(unit), view.name(site.access.register)))
    });
    Ok(virtuals.map(|register| (Storage::Virtual(register), register)).chain(units).collect())
}
