//! The search on real values: both versions are run on the same inputs, and must do the same.
//!
//! **What is compared.** The first version runs until it returns, traps, does something that LLVM
//! leaves undefined, or has run for long enough. Its *effects* up to there are recorded: each call and
//! the return, with the registers that it passes, the memory written since the last effect, and the
//! stack objects that a callee could reach. The second version must then have the same effects. Where
//! a bit of the first is undefined or poison, the second may have anything. If the second has a frame,
//! it must also hand back the stack pointer, the return address and the callee-saved registers.
//! `ordering` compares the volatile and atomic accesses and the fences between two effects.
//!
//! **Inputs.** Arguments, memory and the results of calls are made when they are first read, and both
//! versions get the same. A call is not entered: it replaces all memory that it can reach. Only the
//! functions that a compiler may call in the place of an instruction, such as `memcpy`, are run.
//!
//! **Which inputs.** A trace of each run lets `solve` suggest inputs that take other branches, and
//! mend those that do something undefined. `search` has the loop.
//!
//! **Verdicts.** A mismatch is "different" only if its input keeps the rules of aliasing and all that
//! the IR promises, and no unknown instruction has run. Then the input is shrunk and reported.
//!
//! **Many stages.** The first is run against the last. If they agree, every change between them is
//! cleared. If not, the input that shows it is run on each stage, and the first to go wrong is guilty.
//!
//! **What it cannot see.** A fault that no input which it tried shows; the order of plain accesses
//! between two effects; what only a second thread would cause; and the floating-point environment.

mod case;
mod explain;
mod observe;
mod ordering;
mod refine;
mod search;
mod solve;
mod trace;
mod version;
mod witness;
mod world;

use std::ops::Range;
use std::sync::LazyLock;

use super::paths::AliasMetadata;
use super::{Coverage, Finding, Note, Reason, Side, Verdict};
use crate::execute::image::Image;
use crate::execute::ir::ModuleIr;
use crate::execute::processor::Processor;
use crate::execute::program::Purpose;
use crate::execute::{Field, Meanings};
use crate::model::{Function, Ir};
use crate::support::diagnostic::quote;
use crate::target::machine::Machine;
use observe::Behaviour;
use refine::{Agreement, Demands};
pub(super) use search::Effort;
use search::Outcome;
use version::Version;
use witness::{Doubt, Suspicion};

/// The stages of one function get at most so many searches.
const MAX_SEARCHES: usize = 8;

pub(super) static BUILT_IN: LazyLock<Meanings> = LazyLock::new(Meanings::built_in);

pub(super) struct RunSearch<'a> {
    processor: Processor<'a>,
    ir: ModuleIr<'a>,
    alias: AliasMetadata<'a>,
    callee_saved: Vec<Field>,
}

/// Two versions that are being compared.
struct Pairing<'r, 'a> {
    first: &'r mut Version<'a>,
    second: &'r mut Version<'a>,
    /// The registers that the function must keep for its caller.
    saved: &'r [Field],
}

impl Pairing<'_, '_> {
    /// Runs the second version on the input with which the first has just shown `behaviour`.
    fn follow(&mut self, behaviour: &Behaviour, demands: Demands<'_>) -> Agreement {
        let case = std::mem::take(&mut self.first.world.case);
        let agreement = self.second.follow(self.first, case, behaviour, demands);
        self.first.world.case = std::mem::take(&mut self.second.world.case);
        agreement
    }
}

/// The stages of one function, with what has been found so far.
struct Stages<'r> {
    functions: &'r [&'r Function],
    verdicts: Vec<Option<Verdict>>,
    /// The ranges of changes that are still to be searched.
    open: Vec<Range<usize>>,
    effort: Effort,
    budget: u64,
}

impl<'a> RunSearch<'a> {
    /// `None` if nothing says what the machine's instructions compute.
    pub(super) fn new(
        machine: &'a Machine<'a>,
        meanings: &'a Meanings,
        ir: Option<&'a Ir>,
    ) -> Option<Self> {
        let processor = Processor::new(machine, meanings)?;
        let (alias, ir) =
            (AliasMetadata::new(ir), ModuleIr::new(ir, processor.convention.pointer_bits));
        Some(Self { callee_saved: processor.callee_saved(), processor, ir, alias })
    }

    /// A verdict for each change from one of `functions` to the next, where there is anything to say.
    pub(super) fn compare(
        &self,
        functions: &[&Function],
        effort: Effort,
        budget: u64,
    ) -> Vec<Option<Verdict>> {
        let changes = functions.len().saturating_sub(1);
        let mut stages = Stages {
            functions,
            verdicts: vec![None; changes],
            open: Vec::from_iter(std::iter::once(0..changes)),
            effort,
            budget,
        };
        let mut searches = 0..MAX_SEARCHES;
        while let Some(changes) = stages.open.pop() {
            if !changes.is_empty() && searches.next().is_some() {
                self.compare_range(&mut stages, changes);
            }
        }
        stages.verdicts
    }

    fn compare_range(&self, stages: &mut Stages<'_>, changes: Range<usize>) {
        let (image, functions) = (Image::new(&self.ir), stages.functions);
        let version = |stage: usize, purpose| {
            Version::new(functions[stage], &self.processor, &image, purpose)
        };
        let (first, second) = (
            &mut version(changes.start, Purpose::Reference),
            &mut version(changes.end, Purpose::Subject),
        );
        let saved =
            if self.ir.keeps_callee_saved(first.function) { &self.callee_saved[..] } else { &[] };

        // Generic code and a target's code have different unknowns and conventions, and reach different edges.
        let selected = changes
            .clone()
            .find(|&it| !version::is_generic(functions[it]))
            .filter(|&it| it > changes.start);
        let halves = selected.map(|it| [it..changes.end, changes.start..it]);
        let finding =
            match self.search(Pairing { first, second, saved }, stages.effort, stages.budget) {
                Outcome::Agreed(coverage, stop) => match verdict_of(coverage) {
                    Verdict::CannotTell(mut finding) => {
                        let note = |(id, fault)| {
                            Note::new(
                                Side::Before,
                                first.function,
                                id,
                                None,
                                format!("many runs end here: {fault}"),
                            )
                        };
                        finding.notes.extend(stop.map(note));
                        finding
                    }
                    cleared => return stages.verdicts[changes].fill(Some(cleared)),
                },
                Outcome::OverBudget(coverage) => Finding::over_budget(stages.budget, coverage),
                Outcome::Unreached(side, instruction) => {
                    let function =
                        if side == Side::Before { first.function } else { second.function };
                    Finding::new(Reason::Coverage, "no run came to the code that has changed")
                        .with_note(Note::new(side, function, instruction, None, "this never runs"))
                }
                Outcome::Unknown(side, instruction) => {
                    let function =
                        if side == Side::Before { first.function } else { second.function };
                    let name = instruction.map_or_else(
                        || "an instruction".to_owned(),
                        |it| quote(&function[it].opcode),
                    );
                    let mut finding =
                        Finding::new(Reason::Unsupported, format!("what {name} does is not known"));
                    finding.notes.extend(
                        instruction
                            .map(|it| Note::new(side, function, it, None, "the runs stop here")),
                    );
                    finding
                }
                Outcome::Parted(mut suspicion) => {
                    let case = &suspicion.case;
                    let (guilty, doubt) = (changes.start + 1..changes.end)
                        .find_map(|stage| {
                            let second = &mut version(stage, Purpose::Subject);
                            Some((
                                stage,
                                self.judge(&mut Pairing { first, second, saved }, case, true)?,
                            ))
                        })
                        .unwrap_or((changes.end, None));
                    // An earlier stage may part in another way, and rightly.
                    suspicion.doubt = suspicion.doubt.or(doubt);
                    if let (Some(Doubt::Convention | Doubt::Ordering), Some(halves)) =
                        (suspicion.doubt, halves.clone())
                    {
                        return stages.open.extend(halves);
                    }
                    let pairing =
                        Pairing { first, second: &mut version(guilty, Purpose::Subject), saved };
                    stages.verdicts[guilty - 1] = self.report(pairing, *suspicion, changes.start);
                    return stages.open.extend([guilty..changes.end, changes.start..guilty - 1]);
                }
            };
        match halves {
            Some(halves) => stages.open.extend(halves),
            None if changes.len() == 1 => {
                stages.verdicts[changes.start] =
                    Some(Verdict::CannotTell(finding.of_stage(changes.start)))
            }
            None => {}
        }
    }

    /// The verdict on the change that gives the second version of `pairing`, whose first is the stage `reference`.
    fn report(
        &self,
        mut pairing: Pairing<'_, '_>,
        Suspicion { case, doubt }: Suspicion,
        reference: usize,
    ) -> Option<Verdict> {
        let case = if doubt.is_none() { self.shrink(&mut pairing, case) } else { case };
        let (behaviour, mismatch) = pairing.replay(&case, true);
        let finding = pairing.explain(&behaviour, mismatch?).of_stage(reference);
        Some(match doubt {
            Some(doubt) => Verdict::CannotTell(finding.doubted(doubt.reason(), &doubt.to_string())),
            None => Verdict::Different(finding),
        })
    }
}

fn verdict_of(coverage: Coverage) -> Verdict {
    match coverage.paths {
        0 => Verdict::CannotTell(Finding::new(Reason::Unseen, "no run came to a call or a return")),
        _ => Verdict::of_coverage(coverage),
    }
}
