//! What the plugin is told before the compile starts. Its side is bridge/Script.h.

use serde::Serialize;

use super::Stop;
use crate::driver::llc::pipeline::{ALLOCATORS, FrameState};
use crate::driver::llc::{Compile, Error, PassInstance, Pipeline, Side, Tool};

const REWRITERS: &[&str] = &["virtregrewriter", "regallocfast"];
const TABLE_PLACERS: &[&str] = &["aarch64-jump-tables", "arm-cp-islands"];
/// A pipeline with one of these passes also places tables, even if a fork has renamed that pass.
const TABLE_PLACERS_COMPANY: &[&str] = &["aarch64-ldst-opt", "arm-pseudo"];

#[derive(Serialize)]
pub(super) struct Plan<'a> {
    module_name: &'a str,
    options: Overrides,
    stops: Vec<PlannedStop<'a>>,
    selected: Option<Position<'a>>,
    allocated: Option<Position<'a>>,
    send_module: bool,
    traces: bool,
}

#[derive(Serialize)]
struct Overrides {
    object_name: Option<String>,
    fuses_floats: bool,
    no_infinities: bool,
    no_nans: bool,
    single_thread: bool,
}

impl Overrides {
    fn of(compile: &Compile) -> Self {
        let (flags, is_llc) = (&compile.flags, compile.llc.kind() == Tool::Llc);
        Self {
            object_name: is_llc.then(|| compile.object_name.display().to_string()),
            fuses_floats: flags.value("ffp-contract") == Some("fast"),
            no_infinities: flags.is_set("menable-no-infs"),
            no_nans: flags.is_set("menable-no-nans"),
            single_thread: flags.value("mthread-model") == Some("single"),
        }
    }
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
    frame_may_be_final: bool,
    jump_tables_are_final: bool,
}

impl<'a> Plan<'a> {
    /// With `cut_short`, llc runs no further than the last stop.
    pub(super) fn new(
        compile: &'a Compile,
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
            module_name: &compile.source.name,
            options: Overrides::of(compile),
            stops: stops.iter().map(|stop| plan(stop, pipeline)).collect::<Result<_, _>>()?,
            selected: after_last(&["instruction-select"])
                .or_else(|| after_last(&["finalize-isel"])),
            allocated: after_last(REWRITERS),
            send_module,
            traces: false,
        })
    }

    /// For a run that shows every change, and stops nowhere.
    pub(super) fn tracing(compile: &'a Compile) -> Self {
        Self {
            module_name: &compile.source.name,
            options: Overrides::of(compile),
            stops: Vec::new(),
            selected: None,
            allocated: None,
            send_module: true,
            traces: true,
        }
    }
}

fn plan<'a>(stop: &'a Stop, pipeline: &'a Pipeline) -> Result<PlannedStop<'a>, Error> {
    let [done, rest] = pipeline.split(&stop.boundary)?;
    let any = |passes: &[&PassInstance], names: &[&str]| {
        passes.iter().any(|pass| names.contains(&&*pass.name))
    };
    let is_missing = |names| !any(&done, names) && !any(&rest, names);
    // A fork may have renamed a pass. It then counts as run from the first place where it could be.
    let allocation_begun = any(&done, ALLOCATORS)
        || (is_missing(ALLOCATORS) && any(&done, &["twoaddressinstruction"]));
    let frame = pipeline.frame_state(&stop.boundary)?;
    let has_unknown_placer = is_missing(TABLE_PLACERS) && !is_missing(TABLE_PLACERS_COMPANY);
    let settled = Phase {
        allocation_begun,
        sole_allocator: any(&done, ALLOCATORS) && !any(&done, REWRITERS) && !any(&rest, ALLOCATORS),
        frame_is_final: frame == FrameState::Final,
        frame_may_be_final: frame == FrameState::MaybeFinal,
        jump_tables_are_final: any(&done, TABLE_PLACERS)
            || (has_unknown_placer && frame != FrameState::Open),
    };
    let side = stop.boundary.side;
    let anchor = if side == Side::After { &stop.boundary.pass } else { rest[0] };
    let functions = stop.functions.as_ref().map(|names| names.iter().map(String::as_str).collect());
    Ok(PlannedStop { r#where: Position::new(side, anchor), settled, functions })
}
