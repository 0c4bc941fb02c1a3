//! Whether a pass kept what a function computes.
//!
//! ```
//! use mirkit::target::machine::Machine;
//! use mirkit::target::tables::TableSet;
//! use mirkit::verify::validate::{Validator, Verdict};
//!
//! let before = "
//! name: difference
//! body: |
//!   bb.0:
//!     %0:gr32 = COPY $edi
//!     %0 = SUB32rr %0, $esi, implicit-def dead $eflags
//!     $eax = COPY %0
//!     RET64 $eax
//! ";
//! let (set, old) = (TableSet::built_in(), mirkit::parse(before).module);
//! let machine = Machine::of(&old, &set)?;
//! let judge = |register| {
//!     let new = mirkit::parse(before.replace(":gr32", "").replace("%0", register)).module;
//!     let [old, new] = [&old, &new].map(|it| it.function("difference").unwrap());
//!     Validator::new(&machine).validate(old, new, Some("greedy"))
//! };
//! assert!(matches!(judge("$eax")?, Verdict::NoDifference(_)));
//! // The copy now overwrites the second argument.
//! assert!(matches!(judge("$esi")?, Verdict::Different(_)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Both versions run along the same paths on made-up values. An opcode's result is a hash of its
//! inputs, and a branch goes by a coin that is remembered for its condition. The second version must
//! make the same stores, calls and returns as the first. Blocks are never matched, so they may be
//! merged, copied or moved.
//!
//! This tests paths and is no proof. It cannot see through algebra other than sums, nor through a
//! new layout of the frame, and then answers [`Verdict::CannotTell`].

mod explain;
mod guide;
mod hash;
mod layout;
mod ledger;
mod lower;
mod names;
mod overlap;
mod passes;
mod program;
mod run;
mod search;
mod state;
mod storage;
mod verdict;

use std::fmt;
use std::sync::Arc;

pub use passes::can_judge;
pub use verdict::{Coverage, Finding, NotVersions, Note, Side, Verdict};

use crate::analysis::View;
use crate::model::{Function, InstId, InstructionFlag, Operand, OperandKind};
use crate::target::machine::Machine;
use crate::target::semantics::{Meaning, Semantics, Site, TargetSemantics};
use crate::target::tables::{Opcode, OpcodeFlag};
use layout::Layouts;
use ledger::Strictness;
use passes::Pass;
use program::Program;
use search::{Outcome, Search};
use storage::Storage;

/// Compares versions of functions for one machine. One validator serves any number of functions and
/// threads, and gets faster as it meets more of the machine.
pub struct Validator<'a> {
    machine: &'a Machine<'a>,
    registered: Option<Arc<dyn TargetSemantics>>,
    built_in: Option<&'static dyn TargetSemantics>,
    layouts: Layouts<'a>,
    budget: u64,
}

impl<'a> Validator<'a> {
    /// How many steps one function may take, unless [`with_budget`](Self::with_budget) says otherwise.
    /// An instruction on a path is about two steps in each version.
    pub const DEFAULT_BUDGET: u64 = 100_000_000;

    /// A validator that knows the built-in targets.
    pub fn new(machine: &'a Machine<'a>) -> Self {
        let (built_in, layouts) = (machine.tables().backend().semantics, Layouts::new(machine));
        Self { machine, registered: None, built_in, layouts, budget: Self::DEFAULT_BUDGET }
    }

    /// The same, with these in place of the built-in targets.
    #[must_use]
    pub fn with_semantics(self, semantics: &Semantics) -> Self {
        Self { registered: semantics.registered_for(self.machine), ..self }
    }

    /// The same, with another number of steps after which a function is "cannot tell".
    #[must_use]
    pub fn with_budget(self, steps: u64) -> Self {
        Self { budget: steps, ..self }
    }

    /// Whether `after` computes what `before` does. The same input gives the same verdict.
    ///
    /// `pass` is the name of LLVM's pass that made the change, as for `-run-pass`. Unless the validator
    /// [can judge](can_judge) it, a mismatch is "cannot tell". Give `None` for an edit or a pass of
    /// your own.
    pub fn validate(
        &self,
        before: &Function,
        after: &Function,
        pass: Option<&str>,
    ) -> Result<Verdict, NotVersions> {
        if before.name() != after.name() {
            return Err(NotVersions::Names(before.name(), after.name()));
        }
        if before.blocks().next().is_none() || after.blocks().next().is_none() {
            return Err(NotVersions::NoBody(before.name()));
        }
        if before.instructions().chain(after.instructions()).next().is_none() {
            return Ok(Verdict::NoDifference(Coverage::default()));
        }
        Ok(self.judge([before, after], Pass::new(pass)).unwrap_or_else(Verdict::CannotTell))
    }

    fn target(&self) -> &dyn TargetSemantics {
        self.registered.as_deref().or(self.built_in).unwrap_or(&Undescribed)
    }

    fn judge(&self, [before, after]: [&Function; 2], pass: Pass<'_>) -> Result<Verdict, Finding> {
        let view = |side, function| {
            View::new(function, self.machine).map_err(|why| Finding::unknown(side, &why))
        };
        let views = [view(Side::Before, before)?, view(Side::After, after)?];
        let storage = Storage::new(&views, &self.layouts, self.target());
        let lower = |side: Side| lower::lower(side, &views[side as usize], &storage);
        let programs = [lower(Side::Before)?, lower(Side::After)?];

        let mut search = Search::new(&programs, &storage, self.budget, pass);
        // Most passes leave memory accesses in their order, and that is quick to check.
        if let Outcome::Same(coverage) = search.run(Strictness::SameOrder)? {
            return Ok(Verdict::of_coverage(coverage));
        }
        let unproven = match search.run(Strictness::Provable)? {
            Outcome::Same(coverage) => return Ok(Verdict::of_coverage(coverage)),
            Outcome::Mismatch(mismatch) => mismatch,
        };
        let (mismatch, may_be_right) = match search.run(Strictness::Possible)? {
            Outcome::Mismatch(mismatch) => (mismatch, false),
            Outcome::Same(_) => (unproven, pass.may_know_more()),
        };
        let (finding, suspicions) = search.explain(&mismatch);
        let suspicion = suspicions.into_iter().find(|it| it.counts_after(pass));
        let order = || ("order", "nothing in the code shows whether that order matters".into());
        let doubt = (self.doubt(&programs, pass))
            .or(suspicion.map(|it| ("opcode", it.to_string())))
            .or(may_be_right.then(order));
        match doubt {
            Some((code, why)) => Err(finding.doubted(code, &why)),
            None => Ok(Verdict::Different(finding)),
        }
    }

    /// Why no mismatch between these two can be trusted.
    fn doubt(&self, programs: &[Program<'_>; 2], pass: Pass<'_>) -> Option<(&'static str, String)> {
        let [before, after] = programs.each_ref().map(|it| it.function);
        if let Pass::Other(name) = pass {
            let why = format!("`{name}` is not one of the passes that can be judged");
            return Some(("pass", why));
        }
        if self.registered.is_none() && self.built_in.is_none() {
            let name = self.machine.tables().name();
            return Some((
                "target",
                format!("the instructions of the target `{name}` are not described"),
            ));
        }
        if has_frame(before) != has_frame(after) || awaits_layout(before) && is_laid_out(after) {
            return Some(("rewrite", "the frame was laid out between the two versions".into()));
        }
        if let [Some(opcode), None] = programs.each_ref().map(|it| it.implicit_part) {
            let why = format!("nothing says which of its implicit operands `{opcode}` needs");
            return Some(("opcode", why));
        }
        let rewrite = self.target().unfollowed_rewrite(before, after).map(str::to_owned);
        let unfollowed = || programs.iter().find_map(|it| it.unfollowed.clone());
        rewrite.or_else(unfollowed).map(|why| ("rewrite", why))
    }
}

impl fmt::Debug for Validator<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Validator({:?})", self.machine)
    }
}

/// Whether the function has a prologue. A dump shows that only by its code.
fn has_frame(function: &Function) -> bool {
    let is_setup = |id: InstId| function[id].flags.contains(InstructionFlag::FrameSetup);
    function.frame_info().stack_size > 0 || function.instructions().any(is_setup)
}

/// Whether the frame is laid out, even if it needs no prologue.
fn is_laid_out(function: &Function) -> bool {
    function.frame_info().is_callee_saved_info_valid || has_frame(function)
}

/// Whether the code has something that is gone once the frame is laid out.
fn awaits_layout(function: &Function) -> bool {
    let is_abstract = |operand: &Operand| match operand.kind {
        OperandKind::Stack(_) | OperandKind::FixedStack(_) => true,
        _ => operand.as_register().is_some_and(|it| it.register.is_virtual()),
    };
    !is_laid_out(function)
        && function.instructions().flat_map(|id| &function[id].operands).any(is_abstract)
}

/// Whether it passes values in the registers that its implicit operands name.
fn is_transfer(opcode: &Opcode) -> bool {
    opcode.is(OpcodeFlag::Call) || opcode.is(OpcodeFlag::Return)
}

/// Stands in for the semantics of a target that has none.
struct Undescribed;

impl TargetSemantics for Undescribed {
    fn serves(&self, _: &Machine<'_>) -> bool {
        true
    }

    fn refine(&self, _: Site<'_>, _: &mut Meaning) {}
}
