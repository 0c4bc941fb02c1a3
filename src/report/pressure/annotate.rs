//! A function's code with the pressure beside each line.

use crate::analysis::{Analyses, Occupancies, Unknown};
use crate::model::{DebugInfo, Function, Module};
use crate::support::demangle::demangled;
use crate::syntax::parse::stubs::for_each_loaded;
use crate::target::machine::{Machine, NoMachine};

/// The listings of `functions`, and whether each has its figures.
pub(crate) fn annotated(
    functions: &[&Function],
    machine: Result<&Machine<'_>, NoMachine>,
    module: &Module,
) -> (String, bool) {
    let debug_info = DebugInfo::of(module);
    let occupancies = machine.iter().find_map(|it| Occupancies::new(it, module.ir()));
    let (mut text, mut is_complete) =
        (String::with_capacity(functions.iter().map(|it| it.text_length()).sum()), true);
    let listing = |function: &Function| {
        let listing = machine
            .clone()
            .map_err(Unknown::from)
            .and_then(|it| annotate(function, it, &debug_info, occupancies.as_ref()));
        listing.map_err(|why| {
            format!("{}: unknown: {why}\n", demangled(&function.name()).escape_debug())
        })
    };
    for_each_loaded(
        functions,
        |function| listing(&function),
        |listing| {
            is_complete &= listing.is_ok();
            text.extend([
                if text.is_empty() { "" } else { "\n" },
                &listing.unwrap_or_else(|why| why),
            ]);
        },
    );
    (text, is_complete)
}

/// A column for each main set. An instruction has the most that it needs while it runs, and a
/// block's label what is live on entry. `*` marks a peak, and `!` a count over the limit.
fn annotate(
    function: &Function,
    machine: &Machine<'_>,
    debug_info: &DebugInfo,
    occupancies: Option<&Occupancies<'_>>,
) -> Result<String, Unknown> {
    let analyses = Analyses::new(function, machine)?;
    let (view, pressure) = (analyses.view(), analyses.pressure()?);
    let usage = occupancies.map(|it| it.usage(&analyses));
    let columns: Vec<_> = (pressure.main_sets())
        .map(|set| {
            (
                set,
                machine.pressure_set_name(set),
                pressure.peak(set),
                super::limit(machine, usage.as_ref(), set),
            )
        })
        .collect();
    let gutter = |count: &dyn Fn(_) -> u32| -> String {
        let cells = columns.iter().map(|&(set, name, peak, limit)| {
            let mark = match count(set) {
                count if limit.is_some_and(|limit| count > limit) => '!',
                count if peak.is_some_and(|peak| count == peak.registers) => '*',
                _ => ' ',
            };
            format!("{:width$}{mark} ", count(set), width = name.len().max(4))
        });
        cells.collect()
    };
    let titles: String = columns.iter().map(|(_, name, ..)| format!("{name:>4}  ")).collect();
    let mut text = format!("{titles}| {}\n", demangled(&function.name()).escape_debug());
    for block in function.blocks() {
        let depth = match analyses.cycles().depth(block) {
            0 => String::new(),
            depth => format!(" ; loop depth {depth}"),
        };
        let counts = gutter(&|set| pressure.at(set, view.points().start(block)));
        text += &format!("{counts}| {}{depth}\n", function[block].header);
        for id in function.instructions_in(block) {
            let indent = if function.is_bundled(id) { "    " } else { "  " };
            let source =
                debug_info.location(function, id).map_or(String::new(), |it| format!(" ; {it}"));
            text += &format!(
                "{}| {indent}{}{source}\n",
                gutter(&|set| pressure.during(view, set, id)),
                function[id]
            );
        }
    }
    Ok(text)
}
