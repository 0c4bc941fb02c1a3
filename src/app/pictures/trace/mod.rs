//! What each pass of one compile does to each function.

mod page;
mod text;

pub(crate) use page::Page;
pub(crate) use text::Text;

use crate::driver::llc::{Error, Listener, PassInstance, Side};
use crate::driver::stages::{Outline, Stage, Stages};
use crate::model::Function;
use crate::report::diff::{Comparison, Section};
use crate::support::demangle::demangled;

/// One pass's change to the meaning of one function.
pub(crate) struct Step<'a> {
    /// The function's number. They are numbered in the order of their first steps.
    function: usize,
    name: &'a str,
    /// The pass, and its index among those of the [`Outline`].
    pass: (usize, &'a PassInstance),
    side: Side,
    /// How many instructions the function has before and after it, less those for debuggers.
    instructions: [usize; 2],
    diff: Section,
}

/// Takes steps as they come, since all the diffs of a large module would not fit in memory.
pub(crate) trait Report {
    fn add(&mut self, step: Step<'_>) -> Result<(), Error>;

    fn finish(self: Box<Self>, outline: &Outline) -> String;
}

/// Runs the compile once, and reports on the `wanted` functions, or on all if none is named.
pub(crate) fn record(
    stages: &mut Stages,
    wanted: &[String],
    listener: &dyn Listener,
    report: &mut dyn Report,
) -> Result<(), Error> {
    stages.run(wanted, listener, |step| {
        let (outline, after) = (step.outline, step.after.function());
        let unselected = Function::new(after.name());
        let before = step.before.map_or(&unselected, Stage::function);
        let comparison =
            Comparison::new().in_release(Some(outline.release)).for_target(outline.target.clone());
        let Some(diff) = comparison.functions(before, after) else { return Ok(()) };
        report.add(Step {
            function: step.function,
            name: &demangled(&outline.functions[step.function]),
            pass: (step.pass, &outline.passes[step.pass].id),
            side: step.side,
            instructions: [before, after].map(instruction_count),
            diff,
        })
    })
}

/// A `BUNDLE` only heads its members.
fn instruction_count(function: &Function) -> usize {
    let instructions = function.instructions().map(|id| &function[id]);
    instructions.filter(|it| !it.is_debug() && it.opcode != "BUNDLE").count()
}
