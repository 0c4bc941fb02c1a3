//! The search that forces paths and hashes opcodes.
//!
//! # The problem
//!
//! Most of a back end's passes move, copy, merge and delete instructions, and rename registers. Such a
//! pass is right if every store, call and return still gets the same values, by whichever registers and
//! stack slots they travel. To check that, nobody has to know what `VPSHUFBYrr` computes. It is enough
//! that the same opcode on the same inputs gives the same result.
//!
//! # The method
//!
//! Both versions are run along the same path, the first and then the second, on made-up values.
//!
//! **Values.** Registers and spill slots are rows of byte cells, laid out so that overlapping registers
//! share cells ([`layout`], [`storage`]). A cell holds a byte or is undefined. On entry, physical
//! registers hold random bytes. [`lower`] turns each instruction into steps of three kinds:
//!
//! - A *copy* moves bytes. COPYs, PHIs, spills and reloads are nothing else.
//! - A *calculation* does real arithmetic, so that an address has one value however it is spelt.
//! - An *operation* stands for any other opcode. Its result is a hash of its name and its inputs: a
//!   value number ([`numbering`]). A load also hashes the stores that it can see.
//!
//! **Paths.** A branch condition is such a hash too, so it is neither true nor false. When the first
//! version meets a new condition, a [`guide`] chooses the outcome, and that choice is remembered. Every
//! later branch on the same condition, in either version, goes the same way ([`run`]). The [`search`]
//! can therefore force a path through any edge. Blocks are never matched, so a pass may merge, copy or
//! move them.
//!
//! **Events.** The first version logs what can be seen from outside: stores, calls, returns, ordered
//! accesses and other side effects ([`events`]). The second must produce the same events with the same
//! value numbers. It may reorder two only if they cannot overlap ([`overlap`], [`alias`]). An undefined
//! byte of the first version matches any byte of the second, and not the reverse.
//!
//! # The verdict
//!
//! If every path matches, there is no difference, unless the second version ran something that can trap
//! where the first did not, or left a loop in which the first stays.
//!
//! A mismatch is weaker evidence, since `x * 2` and `x << 1` hash differently. So the path is run again
//! with a trace, and [`explain`] follows the wrong value back to where the versions part. The verdict is
//! "different" only if they are made of the same opcodes and immediates there, and the pass is not one
//! that may know more than the code shows ([`passes`]). Anything else is "cannot tell".
//!
//! # What it cannot see
//!
//! Every edge is tried, but not every combination of edges. Conditions are independent, so a path may
//! be one that no input takes. What an opcode does is taken from its description in the tables, and from
//! the target's [`TargetSemantics`].

mod alias;
mod events;
mod explain;
mod frame;
mod guide;
mod layout;
mod lower;
mod numbering;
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
use crate::model::Ir;
use crate::target::machine::Machine;
use crate::target::semantics::{Meaning, Semantics, Site, TargetSemantics};
use crate::target::tables::{Opcode, OpcodeFlag};
pub(super) use alias::AliasMetadata;
use events::Strictness;
use layout::Layouts;
use overlap::AliasRules;
use passes::Pass;
use program::Program;
use search::{Outcome, Search};
use storage::Storage;

const FRAME_LAID_OUT: &str = "the frame was laid out between the two versions";

/// The search, with what it has learnt about one machine and one module.
pub(super) struct PathSearch<'a> {
    registered: Option<Arc<dyn TargetSemantics>>,
    built_in: Option<&'static dyn TargetSemantics>,
    layouts: Layouts<'a>,
    metadata: AliasMetadata<'a>,
}

impl<'a> PathSearch<'a> {
    pub(super) fn new(machine: &'a Machine<'a>) -> Self {
        let built_in = machine.tables().backend().semantics;
        let layouts = Layouts::new(machine, built_in.unwrap_or(&Undescribed));
        Self { registered: None, built_in, layouts, metadata: AliasMetadata::new(None) }
    }

    pub(super) fn with_semantics(mut self, semantics: &Semantics) -> Self {
        self.registered = semantics.registered_for(self.layouts.machine);
        self.layouts = Layouts::new(self.layouts.machine, self.target());
        self
    }

    pub(super) fn with_ir(self, ir: Option<&'a Ir>) -> Self {
        Self { metadata: AliasMetadata::new(ir), ..self }
    }

    /// Compares the input of `pass` with its output, in at most `budget` steps.
    pub(super) fn compare(
        &self,
        views: &[View<'_>; 2],
        pass: Option<&str>,
        budget: u64,
    ) -> Verdict {
        let [before, after] = views.each_ref().map(View::function);
        let pass = match pass {
            Some(name) if self.target().has_simplified(name, before, after) => Pass::Rewrites(name),
            _ => Pass::new(pass),
        };
        self.judge(views, pass, budget).unwrap_or_else(Verdict::CannotTell)
    }

    fn target(&self) -> &dyn TargetSemantics {
        self.registered.as_deref().or(self.built_in).unwrap_or(&Undescribed)
    }

    /// An error is the reason for "cannot tell".
    fn judge(
        &self,
        views: &[View<'_>; 2],
        pass: Pass<'_>,
        budget: u64,
    ) -> Result<Verdict, Finding> {
        // A missing prologue would match the first version, which has none either.
        if pass.lays_out_frame(views) && frame::is_needed(&views[0]) {
            return Err(Finding::new(Reason::Rewrite, FRAME_LAID_OUT));
        }
        let target = self.target();
        let storage = Storage::new(views, &self.layouts, target, pass);
        let lower = |side: Side| lower::lower(side, &views[side as usize], &storage);
        let programs = [lower(Side::Before)?, lower(Side::After)?];

        let has_guards = programs[0].operations().any(|it| it.guard.is_some());
        let sets_mask = || views.iter().any(|it| target.sets_mask_directly(it.function()));
        let counts_guards = has_guards && (!pass.may_change_guards() || sets_mask());
        let rules = AliasRules { target, metadata: &self.metadata };
        let mut search = Search::new(&programs, &storage, rules, counts_guards, budget);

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
            Outcome::Same(_) => {
                (unproven, pass.may_know_aliases() || counts_guards && pass.may_change_guards())
            }
        };
        let (finding, doubts) = search.explain(&mismatch);
        let opcode = doubts.into_iter().find(|it| it.counts_after(pass));
        let order = "nothing in the code shows whether that order matters";
        let doubt = (self.general_doubt(&programs, pass))
            .or(opcode.map(|it| (Reason::Opcode, it.to_string())))
            .or(may_be_right.then(|| (Reason::Order, order.into())));
        match doubt {
            Some((reason, why)) => Err(finding.doubted(reason, &why)),
            None => Ok(Verdict::Different(finding)),
        }
    }

    /// Why no mismatch between these two can be trusted, wherever it lies.
    fn general_doubt(
        &self,
        programs: &[Program<'_>; 2],
        pass: Pass<'_>,
    ) -> Option<(Reason, String)> {
        let [before, after] = programs.each_ref().map(|it| it.function);
        if let Pass::Rewrites(name) = pass {
            return Some((Reason::Pass, format!("`{name}` may know more than the code shows")));
        }
        if self.registered.is_none() && self.built_in.is_none() {
            let name = self.layouts.machine.tables().name();
            let why = format!("the instructions of the target `{name}` are not described");
            return Some((Reason::Target, why));
        }
        if frame::was_laid_out_between(before, after) {
            return Some((Reason::Rewrite, FRAME_LAID_OUT.into()));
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

/// Whether `opcode` passes values in the registers that its implicit operands name.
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
