//! The search that forces paths and hashes opcodes.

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

use std::sync::Arc;

pub(crate) use passes::only_moves_code;

use super::{Finding, Reason, Side, Verdict};
use crate::analysis::View;
use crate::model::{Function, InstId, InstructionFlag, Ir, Operand, OperandKind};
use crate::target::machine::{Holds, Machine};
use crate::target::semantics::{Meaning, Semantics, Site, TargetSemantics};
use crate::target::tables::{Opcode, OpcodeFlag};
use layout::Layouts;
use ledger::Strictness;
use passes::Pass;
use program::Program;
use search::{Outcome, Search};
use storage::Storage;

/// The search, with what it has learnt about one machine and one module.
pub(super) struct PathSearch<'a> {
    registered: Option<Arc<dyn TargetSemantics>>,
    built_in: Option<&'static dyn TargetSemantics>,
    layouts: Layouts<'a>,
    #[expect(dead_code)]
    ir: Option<&'a Ir>,
}

impl<'a> PathSearch<'a> {
    pub(super) fn new(machine: &'a Machine<'a>) -> Self {
        let (built_in, layouts) = (machine.tables().backend().semantics, Layouts::new(machine));
        Self { registered: None, built_in, layouts, ir: None }
    }

    pub(super) fn with_semantics(self, semantics: &Semantics) -> Self {
        Self { registered: semantics.registered_for(self.layouts.machine), ..self }
    }

    pub(super) fn with_ir(self, ir: Option<&'a Ir>) -> Self {
        Self { ir, ..self }
    }

    /// Compares the input of `pass` with its output, in at most `budget` steps.
    pub(super) fn compare(
        &self,
        views: &[View<'_>; 2],
        pass: Option<&str>,
        budget: u64,
    ) -> Verdict {
        self.judge(views, Pass::new(pass), budget).unwrap_or_else(Verdict::CannotTell)
    }

    fn target(&self) -> &dyn TargetSemantics {
        self.registered.as_deref().or(self.built_in).unwrap_or(&Undescribed)
    }

    fn judge(
        &self,
        views: &[View<'_>; 2],
        pass: Pass<'_>,
        budget: u64,
    ) -> Result<Verdict, Finding> {
        if pass.lays_out_frame(views) && needs_frame(&views[0]) {
            let message = "the frame was laid out between the two versions";
            return Err(Finding::new(Reason::Rewrite, message));
        }
        let storage = Storage::new(views, &self.layouts, self.target());
        let lower = |side: Side| lower::lower(side, &views[side as usize], &storage);
        let programs = [lower(Side::Before)?, lower(Side::After)?];

        let mut search = Search::new(&programs, &storage, budget, pass);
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
        let order =
            || (Reason::Order, "nothing in the code shows whether that order matters".into());
        let doubt = (self.doubt(&programs, pass))
            .or(suspicion.map(|it| (Reason::Opcode, it.to_string())))
            .or(may_be_right.then(order));
        match doubt {
            Some((reason, why)) => Err(finding.doubted(reason, &why)),
            None => Ok(Verdict::Different(finding)),
        }
    }

    /// Why no mismatch between these two can be trusted.
    fn doubt(&self, programs: &[Program<'_>; 2], pass: Pass<'_>) -> Option<(Reason, String)> {
        let [before, after] = programs.each_ref().map(|it| it.function);
        if let Pass::Other(name) = pass {
            let why = format!("`{name}` may know more than the code shows");
            return Some((Reason::Pass, why));
        }
        if self.registered.is_none() && self.built_in.is_none() {
            let name = self.layouts.machine.tables().name();
            return Some((
                Reason::Target,
                format!("the instructions of the target `{name}` are not described"),
            ));
        }
        if has_frame(before) != has_frame(after) || awaits_layout(before) && is_laid_out(after) {
            return Some((
                Reason::Rewrite,
                "the frame was laid out between the two versions".into(),
            ));
        }
        if let [Some(opcode), None] = programs.each_ref().map(|it| it.implicit_part) {
            let why = format!("nothing says which of its implicit operands `{opcode}` needs");
            return Some((Reason::Opcode, why));
        }
        let rewrite = self.target().unfollowed_rewrite(before, after).map(str::to_owned);
        let unfollowed = || programs.iter().find_map(|it| it.unfollowed.clone());
        rewrite.or_else(unfollowed).map(|why| (Reason::Rewrite, why))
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

/// Whether the function has objects on the stack, or overwrites what its caller may need.
fn needs_frame(view: &View<'_>) -> bool {
    let (function, machine) = (view.function(), view.machine());
    let is_saved = |it| machine.is_callee_saved(it) != Holds::Never;
    let needs = |id| {
        let written = view.accesses(id).iter().filter(|it| it.effect.writes());
        let opcode = view.opcode(id);
        opcode.is(OpcodeFlag::Call) && !opcode.is(OpcodeFlag::Return)
            || written.filter_map(|it| it.register.physical()).any(is_saved)
    };
    function.stack_objects().next().is_some() || function.instructions().any(needs)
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
