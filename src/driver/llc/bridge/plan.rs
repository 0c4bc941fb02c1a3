//! What the plugin is told before the compile starts. Its side is bridge/Script.h.

use serde::Serialize;

use super::Stop;
use crate::driver::llc::{Error, PassInstance, Pipeline, Side};

const ALLOCATORS: &[&str] = &["greedy", "regallocbasic", "regallocfast", "regallocpbqp"];
const REWRITERS: &[&str] = &["virtregrewriter", "regallocfast"];
const TABLE_PLACERS: &[&str] = &["aarch64-jump-tables", "arm-cp-islands"];

#[derive(Serialize)]
pub(super) struct Plan<'a> {
    module_name: &'a str,
    stops: Vec<PlannedStop<'a>>,
    selected: Option<Position<'a>>,
    allocated: Option<Position<'a>>,
    send_module: bool,
}

#[derive(Serialize)]
struct PlannedStop<'a> {
    r#where: Position<'a>,
    settled: Phase,
    functions: Option<Vec<&'a str>>,
}

#[derive(Serialize)]
struct Position<'a> {
    pass: &'a str,
    instance: usize,
    before: bool,
}

impl<'a> Position<'a> {
    fn new(side: Side, pass: &'a PassInstance) -> Self {
        Self { pass: &pass.name, instance: pass.instance, before: side == Side::Before }
    }
}

#[derive(Serialize)]
struct Phase {
    allocation_begun: bool,
    sole_allocator: bool,
    frame_is_final: bool,
    jump_tables_are_final: bool,
}

impl<'a> Plan<'a> {
    /// With `cut_short`, llc runs no further than the last stop.
    pub(super) fn new(
        module_name: &'a str,
        pipeline: &'a Pipeline,
        stops: &'a [Stop],
        send_module: bool,
        cut_short: bool,
    ) -> Result<Self, Error> {
        let unreached = match stops.last() {
            Some(last) if cut_short => pipeline.split(&last.boundary).map(|[_, rest]| rest)?,
            _ => Vec::new(),
        };
        let after_last = |names: &[&str]| {
            let last = pipeline.passes().rfind(|pass| names.contains(&&*pass.name))?;
            (!unreached.contains(&last)).then(|| Position::new(Side::After, last))
        };
        Ok(Self {
            module_name,
            stops: stops.iter().map(|stop| plan(stop, pipeline)).collect::<Result<_, _>>()?,
            selected: after_last(&["instruction-select"]),
            allocated: after_last(REWRITERS),
            send_module,
        })
    }
}

fn plan<'a>(stop: &'a Stop, pipeline: &'a Pipeline) -> Result<PlannedStop<'a>, Error> {
    let [done, rest] = pipeline.split(&stop.boundary)?;
    let any = |passes: &[&PassInstance], names: &[&str]| {
        passes.iter().any(|pass| names.contains(&&*pass.name))
    };
    let allocation_begun = any(&done, ALLOCATORS);
    let settled = Phase {
        allocation_begun,
        sole_allocator: allocation_begun && !any(&done, REWRITERS) && !any(&rest, ALLOCATORS),
        frame_is_final: any(&done, &["prologepilog"]),
        jump_tables_are_final: any(&done, TABLE_PLACERS),
    };
    let side = stop.boundary.side;
    let anchor = if side == Side::After { &stop.boundary.pass } else { rest[0] };
    let functions = stop.functions.as_ref().map(|names| names.iter().map(String::as_str).collect());
    Ok(PlannedStop { r#where: Position::new(side, anchor), settled, functions })
}
