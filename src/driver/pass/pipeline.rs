//! Running passes in order.

use std::fmt;
use std::time::{Duration, Instant};

use super::error::contain;
use super::watchdog::Watchdog;
use super::{Context, Error, Options, Pass, PassError, apply, report, validate, verify};
use crate::model::{Function, Module};
use crate::report::check::Surroundings;
use crate::target::{Formatters, Platform, Stated};
use crate::verify::Panel;

/// Passes in order, as [`PassBuilder::parse`](super::PassBuilder::parse) makes them. It may
/// outlive its builder.
pub struct Pipeline {
    pub(super) steps: Vec<Step>,
    pub(super) formatters: Formatters,
}

impl Pipeline {
    /// Takes each function through all the passes. After an error, `module` may be partly edited.
    pub fn run(&mut self, module: &mut Module, options: &Options) -> Result<(), Error> {
        let names: Vec<_> = module.functions().map(|function| function.name().as_str()).collect();
        options.demand_functions(&names)?;
        let runner = Runner::new(&self.steps, options)?;
        let stated = Stated::new(options.target.as_deref(), options.llvm);
        let platform = Platform::of(module, &stated, options.tables);
        let (target, machine) = (platform.target().cloned(), platform.machine().cloned());
        let outline = outline(module);
        let panel = Panel::new(&platform, options.tables, &outline);
        let context = Context {
            target: target.as_ref(),
            llvm: options.llvm,
            tables: options.tables,
            machine: &machine,
            point: None,
            place: None,
            formatters: &self.formatters,
            surroundings: &Surroundings::of(&outline, panel),
            printed: None,
            timeout: options.timeout,
        };
        for function in module.functions_mut().filter(|it| options.selects(&it.name())) {
            let original = function.clone();
            let authors = runner.run(&mut self.steps, &original, function, &context)?;
            if let Some(authors) = authors.filter(|_| options.verify && !options.verify_each) {
                verify::edit(&authors, &original, function, &context)?;
            }
        }
        runner.finish(&mut self.steps)
    }
}

/// The IR and the names of the functions, to look at while those are edited.
fn outline(module: &Module) -> Module {
    let mut outline = Module::new();
    outline.set_ir(module.ir().cloned());
    module.functions().for_each(|function| outline.add_function(Function::new(function.name())));
    outline
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.steps.iter().map(|step| &step.spelling)).finish()
    }
}

/// One pass of a pipeline.
pub(super) struct Step {
    name: String,
    /// The name with its parameters.
    spelling: String,
    pass: Box<dyn Pass>,
    time: Duration,
}

impl Step {
    pub(super) fn new(name: &str, spelling: &str, pass: Box<dyn Pass>) -> Self {
        Self { name: name.to_owned(), spelling: spelling.to_owned(), pass, time: Duration::ZERO }
    }
}

/// What a run on a file and a run in a compile share.
pub(super) struct Runner<'a> {
    options: &'a Options,
    watchdog: Watchdog,
}

impl<'a> Runner<'a> {
    pub(super) fn new<'s>(
        steps: impl IntoIterator<Item = &'s Step>,
        options: &'a Options,
    ) -> Result<Self, Error> {
        options.demand_passes(&steps.into_iter().map(|step| &*step.name).collect::<Vec<_>>())?;
        Ok(Self { options, watchdog: Watchdog::new(options) })
    }

    /// Runs `steps` on `function`, a copy of `original`. Returns those that changed it, if any did.
    pub(super) fn run(
        &self,
        steps: &mut [Step],
        original: &Function,
        function: &mut Function,
        context: &Context<'_>,
    ) -> Result<Option<String>, Error> {
        let name = original.name().as_str();
        let (mut authors, mut latest) = (Vec::new(), None);
        for Step { name: pass_name, spelling, pass, time } in steps {
            let start = Instant::now();
            self.call(spelling, Some(name), || apply(&mut **pass, function, context))?;
            *time += start.elapsed();
            if self.options.print_after.contains(pass_name) {
                let place = context.place.map(|place| format!(" {place}")).unwrap_or_default();
                report(format_args!("# After {}{place}\n{function}", one_line(spelling)));
            }
            let before = latest.as_ref().unwrap_or(original);
            if function != before {
                if self.options.verify_each {
                    verify::edit(spelling, before, function, context)?;
                }
                if self.options.validate {
                    validate::edit(spelling, [before, function], context, self.options)?;
                }
                authors.push(spelling.as_str());
                latest = Some(function.clone());
            }
        }
        Ok((!authors.is_empty()).then(|| authors.join(",")))
    }

    pub(super) fn finish<'s>(
        self,
        steps: impl IntoIterator<Item = &'s mut Step>,
    ) -> Result<(), Error> {
        let mut times = String::from("  Seconds  Pass\n");
        for Step { spelling, pass, time, .. } in steps {
            self.call(spelling, None, || pass.finish())?;
            let seconds = std::mem::take(time).as_secs_f64();
            times += &format!("{seconds:9.4}  {}\n", one_line(spelling));
        }
        if self.options.time_passes {
            report(times);
        }
        Ok(())
    }

    fn call(
        &self,
        pass: &str,
        function: Option<&str>,
        work: impl FnOnce() -> Result<(), PassError>,
    ) -> Result<(), Error> {
        let result = self.watchdog.watch(pass, function, || contain(work));
        result.map_err(|message| Error::in_pass(pass, function, message))
    }
}

fn one_line(spelling: &str) -> String {
    spelling.replace(['\r', '\n'], " ")
}
