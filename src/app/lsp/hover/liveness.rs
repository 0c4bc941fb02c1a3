//! Where a register is live, and how many others are live with it.

use std::ops::Range;

use super::{listing, source};
use crate::analysis::{Analyses, LiveRange, Occupancies, Point, Reg, Unknown};
use crate::app::lsp::document::Document;
use crate::model::{Function, InstId, Register, Span};
use crate::report::pressure::limit;

/// The paragraphs about `register`, which the cursor is on at `here`.
pub(super) fn describe(
    document: &Document<'_>,
    function: &Function,
    register: Register,
    here: Span,
) -> String {
    let platform = document.platform();
    let analyses =
        platform.machine().map_err(Unknown::from).and_then(|it| Analyses::new(function, it));
    match analyses {
        Ok(analyses) => {
            let Some(register) = analyses.view().register(register) else { return String::new() };
            let id = source::instruction_at(function, here);
            let variables =
                id.map(|id| source::variables(document, &analyses, register, (id, here)));
            variables.unwrap_or_default()
                + &listing("Live in lines", lines(document, &analyses, register))
                + &id.map(|id| pressure(document, &analyses, id)).unwrap_or_default()
        }
        Err(why) => format!("\n\nLive range unknown: {why}."),
    }
}

/// Runs of lines, such as `12–17`.
fn lines(document: &Document<'_>, analyses: &Analyses<'_>, register: Reg) -> Vec<String> {
    let (view, liveness) = (analyses.view(), analyses.liveness());
    let segments = match register {
        Reg::Virtual(it) => LiveRange::union([liveness.of_virtual(it)]),
        Reg::Physical(it) => {
            LiveRange::union(view.machine().units(it).map(|(unit, _)| liveness.of_unit(unit)))
        }
    };
    let (function, points) = (view.function(), view.points());
    let line = |point: Point| {
        let block = points.block(point);
        let last = || function.last_instruction(block).filter(|_| point != points.start(block));
        let span = match points.instruction(point).or_else(last) {
            Some(id) if point != points.start(block) => function[id].span(),
            _ => function[block].header.span(),
        };
        document.range(span.unwrap_or_default()).start.line + 1
    };
    let run = |Range { start, end }: Range<Point>| match (line(start), line(end.previous())) {
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("{first}–{last}"),
    };
    segments.into_iter().map(run).collect()
}

fn pressure(document: &Document<'_>, analyses: &Analyses<'_>, id: InstId) -> String {
    let (view, machine) = (analyses.view(), analyses.view().machine());
    let pressure = match analyses.pressure() {
        Ok(pressure) => pressure,
        Err(why) => return format!("\n\nPressure unknown: {why}."),
    };
    let usage = Occupancies::new(machine, document.module().ir()).map(|it| it.usage(analyses));
    let sets = pressure.main_sets().map(|set| {
        let limit = limit(machine, usage.as_ref(), set)
            .map(|limit| format!(" of {limit}"))
            .unwrap_or_default();
        format!("`{}` {}{limit}", machine.pressure_set_name(set), pressure.during(view, set, id))
    });
    listing("Pressure here", sets)
}
