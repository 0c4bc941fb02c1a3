//! Running extensions' passes inside one run of llc.

use std::collections::{BTreeMap, BTreeSet};

use super::error::contain;
use super::pipeline::{Runner, Step};
use super::{Context, Error, ExtensionPoint, ExtensionSite, Options, PassBuilder, report};
use crate::driver::llc::{self, Bridge, Compile, Extent, Output, Run, Stop, Visit};
use crate::report::check::Surroundings;

impl PassBuilder {
    /// Runs `compile`, with the passes that the extensions add, and returns what llc wrote.
    ///
    /// LLVM's verifier checks every edit. Passes need llc 21 or later, whose first use builds the
    /// bridge.
    pub fn compile(&self, compile: &Compile, options: &Options) -> Result<Output, Error> {
        let site = ExtensionSite {
            target: compile.target(),
            optimization_level: compile.optimization_level(),
        };
        let (points, mut steps): (Vec<_>, Vec<_>) = self.extend(&site)?.into_iter().unzip();
        let runner = Runner::new(steps.iter().flatten(), options)?;
        if !options.functions.is_empty() {
            let defined = compile.function_names()?;
            options.demand_functions(&defined.iter().map(|name| &**name).collect::<Vec<_>>())?;
        }
        if points.is_empty() {
            return Ok(compile.run()?);
        }

        let pipeline = &compile.pipeline()?;
        let stops = &stops(pipeline, &points, options)?;
        let bridge = Bridge::for_llc(compile.llc(), &|note| report(format!("note: {note}\n")))?;
        // llc answers an edit before it shows the next function, so a refusal is of the last one.
        let mut last_authors = None;
        let run = Run { compile, pipeline, stops, extent: Extent::Output };
        let result = bridge.run(&run, |visit: &Visit<'_>| -> Result<_, Error> {
            let original = visit.parse()?;
            let context = Context {
                target: Some(&site.target),
                llvm: Some(compile.llc().version()),
                point: Some(points[visit.stop]),
                formatters: self.formatters(),
                surroundings: &Surroundings::default(),
                printed: Some(&original),
                timeout: options.timeout,
            };
            let mut function = original.clone();
            last_authors =
                runner.run(&mut steps[visit.stop], &original, &mut function, &context)?;
            Ok(if last_authors.is_some() { visit.edit(&original, &function)? } else { None })
        });
        let output = result.map_err(|error| match (error, last_authors) {
            (Error::Llc(llc::Error::Edit { function, stop, message, .. }), Some(authors)) => {
                let message = format!("llc cannot take its edit at {}: {message}", points[stop]);
                Error::in_pass(&authors, Some(&function), message)
            }
            (error, _) => error,
        })?;
        runner.finish(steps.iter_mut().flatten())?;
        Ok(output)
    }

    /// The passes of each point that has any.
    fn extend(&self, site: &ExtensionSite) -> Result<BTreeMap<ExtensionPoint, Vec<Step>>, Error> {
        let mut steps = BTreeMap::<_, Vec<_>>::new();
        for extension in self.extensions.all() {
            let point = extension.point;
            let text = contain(|| (extension.callback)(site))
                .map_err(|message| Error::Extension { point, message })?;
            steps.entry(point).or_default().extend(self.steps(&text.unwrap_or_default())?);
        }
        steps.retain(|_, steps| !steps.is_empty());
        Ok(steps)
    }
}

fn stops(
    pipeline: &llc::Pipeline,
    points: &[ExtensionPoint],
    options: &Options,
) -> Result<Vec<Stop>, llc::Error> {
    let named: BTreeSet<_> = options.functions.iter().cloned().collect();
    let functions = (!named.is_empty()).then_some(named);
    let stop = |&point| Ok(Stop { boundary: pipeline.point(point)?, functions: functions.clone() });
    points.iter().map(stop).collect()
}
