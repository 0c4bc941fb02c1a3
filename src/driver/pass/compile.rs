//! Running passes inside one run of llc or clang.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use super::error::contain;
use super::pipeline::{PipelineEntry, Runner};
use super::{Context, Error, ExtensionPoint, ExtensionSite, Options, PassBuilder, report};
use crate::analysis::Occupancies;
use crate::driver::llc::{
    self, Boundary, Bridge, BridgedCompile, Compile, Extent, Output, Side, Stop, Visit,
};
use crate::model::DebugInfo;
use crate::report::check::ModuleChecker;

/// A pipeline for an extension point, or for one side of a pass, as the user named them.
#[derive(Clone)]
pub(crate) struct PlacedPipeline {
    side: Side,
    place: String,
    pipeline: String,
}

impl PlacedPipeline {
    /// `place` is an extension point, `PASS[,N]` for after a pass, or `before:PASS[,N]`.
    pub(crate) fn new(place: &str, pipeline: &str) -> Self {
        let (side, place) = match place.trim().split_once(':') {
            Some(("before", pass)) => (Side::Before, pass),
            Some(("after", pass)) => (Side::After, pass),
            _ => (Side::After, place.trim()),
        };
        Self { side, place: place.to_owned(), pipeline: pipeline.to_owned() }
    }
}

impl FromStr for PlacedPipeline {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (place, pipeline) = text.split_once('=').ok_or("expected PLACE=PIPELINE")?;
        Ok(Self::new(place, pipeline))
    }
}

/// A place in a compile where passes run.
struct InsertionPoint {
    boundary: Boundary,
    /// The last extension point at or before it.
    point: ExtensionPoint,
    /// What messages call it, such as `at pre-sched2` or `after greedy,0`.
    description: String,
}

impl InsertionPoint {
    fn at(point: ExtensionPoint, pipeline: &llc::Pipeline) -> Result<Self, llc::Error> {
        Ok(Self { boundary: pipeline.point(point)?, point, description: format!("at {point}") })
    }

    fn beside(placed: &PlacedPipeline, pipeline: &llc::Pipeline) -> Result<Self, llc::Error> {
        // The fault is in the command line, as with any other option's value.
        let boundary = pipeline.find(placed.side, &placed.place).map_err(|error| {
            match placed.place.parse::<ExtensionPoint>() {
                Err(no_point) if !pipeline.has_pass(&placed.place) => {
                    llc::Error::environment(format!("{error}\n{no_point}"))
                }
                _ => llc::Error::environment(error),
            }
        })?;
        let (point, description) = (pipeline.last_point(&boundary), boundary.to_string());
        Ok(Self { boundary, point, description })
    }
}

impl PassBuilder {
    /// Runs `compile`, with the passes that the extensions add, and returns what llc wrote.
    ///
    /// LLVM's verifier checks every edit. Passes need llc 21 or later, whose first use builds the
    /// bridge.
    pub fn compile(&self, compile: &Compile, options: &Options) -> Result<Output, Error> {
        self.compile_with(compile, &[], options)
    }

    /// The same with more passes, which run after those of extensions at the same place.
    pub(crate) fn compile_with(
        &self,
        compile: &Compile,
        more: &[PlacedPipeline],
        options: &Options,
    ) -> Result<Output, Error> {
        let site = ExtensionSite {
            target: compile.target(),
            optimization_level: compile.optimization_level(),
        };
        let (mut at_points, mut at_passes) = (self.extend(&site)?, Vec::new());
        for placed in more {
            let steps = self.steps(&placed.pipeline)?;
            match placed.place.parse() {
                Ok(point) => at_points.entry(point).or_default().extend(steps),
                Err(_) => at_passes.push((placed, steps)),
            }
        }
        at_points.retain(|_, steps| !steps.is_empty());
        let (points, mut steps): (Vec<_>, Vec<_>) = at_points.into_iter().unzip();
        let (places, their_steps): (Vec<_>, Vec<_>) = at_passes.into_iter().unzip();
        steps.extend(their_steps);
        let runner = Runner::new(steps.iter().flatten(), options)?;
        if !options.functions.is_empty() {
            let defined = compile.function_names()?;
            let defined = Vec::from_iter(defined.iter().map(|name| &**name));
            match options.demand_functions(&defined) {
                Err(_)
                    if options.may_lack_functions
                        && defined.iter().any(|it| options.selects(it)) => {}
                // It may also be a slip of the pen.
                Err(lack) if options.may_lack_functions => {
                    report(format!("note: no pass runs on {}: {lack}\n", compile.source_name()));
                    return Ok(compile.run()?);
                }
                other => other?,
            }
        }
        if steps.is_empty() {
            return Ok(compile.run()?);
        }

        let pipeline = &compile.pipeline()?;
        let at_points = points.into_iter().map(|point| InsertionPoint::at(point, pipeline));
        let at_passes = places.into_iter().map(|placed| InsertionPoint::beside(placed, pipeline));
        let stations = at_points.chain(at_passes).collect::<Result<Vec<_>, _>>()?;
        let bridge = Bridge::for_llc(compile.llc(), &|note| report(format!("note: {note}\n")))?;
        let machine = compile.machine(options.tables);
        let needs_ir = options.validate
            || options.tells_occupancy && machine.as_ref().is_ok_and(Occupancies::apply_to);
        let ir = if needs_ir { compile.ir_for_selection()? } else { None };
        let debug_info = DebugInfo::default();
        // llc answers an edit before it shows the next function, so a refusal is of the last one.
        let mut last_authors = None;
        let run = BridgedCompile {
            compile,
            pipeline,
            stops: &stops(&stations, options),
            extent: Extent::Output,
        };
        let result = bridge.run(&run, |visit: &Visit<'_>| -> Result<_, Error> {
            let (original, station) = (visit.parse()?, &stations[visit.stop]);
            debug_info.define(visit.debug_nodes.to_owned());
            let context = Context {
                target: Some(&site.target),
                llvm: Some(compile.llc().version()),
                tables: options.tables,
                machine: &machine,
                ir: ir.as_ref(),
                debug_info: &debug_info,
                point: Some(station.point),
                place: Some(&station.description),
                formatters: self.formatters(),
                surroundings: &ModuleChecker::default(),
                printed: Some(&original),
                timeout: options.timeout,
            };
            let mut function = original.clone();
            let edit = runner.run(&mut steps[visit.stop], &mut function, &context)?;
            last_authors = edit.filter(|_| function != original).map(|edit| edit.authors);
            Ok(if last_authors.is_some() { visit.edit(&original, &function)? } else { None })
        });
        let made = result.map_err(|error| match (error, last_authors) {
            (Error::Llc(llc::Error::Edit { function, stop, message, .. }), Some(authors)) => {
                let (tool, place) = (compile.llc().kind(), &stations[stop].description);
                let message = format!("{tool} cannot take its edit {place}: {message}");
                Error::in_pass(&authors, Some(&function), message)
            }
            (error, _) => error,
        })?;
        runner.finish(steps.iter_mut().flatten())?;
        Ok(made.deliver()?)
    }

    /// The passes that the extensions add at each point.
    fn extend(
        &self,
        site: &ExtensionSite,
    ) -> Result<BTreeMap<ExtensionPoint, Vec<PipelineEntry>>, Error> {
        let mut steps = BTreeMap::<_, Vec<_>>::new();
        for extension in self.extensions.all() {
            let point = extension.point;
            let text = contain(|| (extension.callback)(site))
                .map_err(|message| Error::Extension { point, message })?;
            steps.entry(point).or_default().extend(self.steps(&text.unwrap_or_default())?);
        }
        Ok(steps)
    }
}

fn stops(stations: &[InsertionPoint], options: &Options) -> Vec<Stop> {
    let named: BTreeSet<_> = options.functions.iter().cloned().collect();
    let functions = (!named.is_empty()).then_some(named);
    let stop =
        |it: &InsertionPoint| Stop { boundary: it.boundary.clone(), functions: functions.clone() };
    stations.iter().map(stop).collect()
}
