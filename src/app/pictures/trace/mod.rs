//! What each pass of one compile does to each function.

mod page;
mod text;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

pub(crate) use page::Page;
pub(crate) use text::Text;

use crate::driver::llc::{
    Boundary, Bridge, Compile, Error, Extent, Listener, PassInstance, Pipeline, Run, Side, Stop,
};
use crate::model::Function;
use crate::report::diff::{Comparison, Section};
use crate::support::diagnostic::{did_you_mean, quote};

/// One pass's change to the meaning of one function.
pub(crate) struct Step<'a> {
    /// The function's number. They are numbered in the order of their first steps.
    function: usize,
    name: &'a str,
    /// The pass, and its index among [`Pipeline::passes`].
    pass: (usize, &'a PassInstance),
    /// How many instructions the function has before and after it, less those for debuggers.
    instructions: [usize; 2],
    diff: Section,
}

/// Takes steps as they come, since all the diffs of a large module would not fit in memory.
pub(crate) trait Report {
    fn add(&mut self, step: Step<'_>) -> Result<(), Error>;

    fn finish(self: Box<Self>) -> String;
}

/// A function as the last pass left it.
struct Latest {
    number: usize,
    text: String,
    function: Function,
}

/// Runs the compile once, and reports on the `wanted` functions, or on all if none is named.
pub(crate) fn record(
    compile: &Compile,
    pipeline: &Pipeline,
    wanted: &[String],
    listener: &dyn Listener,
    report: &mut dyn Report,
) -> Result<(), Error> {
    let bridge = Bridge::for_llc(compile.llc(), &|message| listener.note(message))?;
    let functions = (!wanted.is_empty()).then(|| BTreeSet::from_iter(wanted.iter().cloned()));
    let stop = |pass: &PassInstance| Stop {
        boundary: Boundary { side: Side::After, pass: pass.clone() },
        functions: functions.clone(),
    };
    let stops: Vec<_> = pipeline.passes().map(stop).collect();
    let comparison = Comparison::new()
        .in_release(Some(compile.llc().version()))
        .for_target(Some(compile.target()));

    let (mut all, mut last_seen) = (FxHashMap::<String, Latest>::default(), None);
    let mut unnamed_at = vec![0; stops.len()];
    let run = Run { compile, pipeline, stops: &stops, extent: Extent::IrDocument };
    let output = bridge.run(&run, |visit| {
        // Functions such as `@0` have no name in MIR, but reach each stop in the same order.
        unnamed_at[visit.stop] += usize::from(visit.name.is_empty());
        let stand_in = format!("(unnamed {})", unnamed_at[visit.stop]);
        let (name, number) =
            (if visit.name.is_empty() { &stand_in } else { visit.name }, all.len());
        let unselected = || Latest { number, text: String::new(), function: Function::new(name) };
        let latest = all.entry(name.to_owned()).or_insert_with(unselected);
        last_seen = Some((name.to_owned(), visit.stop));
        if latest.text != visit.text {
            let function = visit.parse()?;
            if let Some(diff) = comparison.functions(&latest.function, &function) {
                let instructions = [&latest.function, &function].map(instruction_count);
                let pass = (visit.stop, &visit.boundary.pass);
                report.add(Step { function: latest.number, name, pass, instructions, diff })?;
            }
            (latest.text, latest.function) = (visit.text.to_owned(), function);
        }
        Ok::<_, Error>(None)
    });
    if let (Err(_), Some((name, stop))) = (&output, last_seen) {
        listener.note(&format!("the trace ended in {}, {}", quote(&name), stops[stop].boundary));
    }
    listener.llc_said(&output?.messages);
    match wanted.iter().find(|name| !all.contains_key(*name)) {
        Some(name) => {
            let hint = did_you_mean(name, compile.function_names()?.iter().map(|it| &**it));
            Err(Error::refused(format!("the compile has no function {}{hint}", quote(name))))
        }
        None if all.is_empty() => Err(Error::refused("the module defines no function")),
        None => Ok(()),
    }
}

/// A `BUNDLE` only heads its members.
fn instruction_count(function: &Function) -> usize {
    let instructions = function.instructions().map(|id| &function[id]);
    instructions.filter(|it| !it.is_debug() && it.opcode != "BUNDLE").count()
}
