//! Running passes in order.

use std::fmt;
use std::time::{Duration, Instant};

use super::error::contain;
use super::watchdog::Watchdog;
use super::{Context, Error, Options, Pass, PassError, apply, report, text, validate, verify};
use crate::model::{DebugInfo, Function, LlvmVersion, Module};
use crate::report::check::ModuleChecker;
use crate::target::{Formatters, Platform, Stated};
use crate::verify::MultiReleaseVerifier;

/// Passes in order, as [`PassBuilder::parse`](super::PassBuilder::parse) makes them. It may
/// outlive its builder.
pub struct Pipeline {
    pub(super) steps: Vec<PipelineEntry>,
    pub(super) formatters: Formatters,
}

impl Pipeline {
    /// Takes each function through all the passes. After an error, `module` may be partly edited.
    pub fn run(&mut self, module: &mut Module, options: &Options) -> Result<(), Error> {
        self.run_on(module, options, |module, edit| module.functions_mut().try_for_each(edit))
    }

    /// The module's text after the passes. Its functions may be stubs.
    pub(crate) fn rewrite(
        &mut self,
        mut module: Module,
        options: &Options,
    ) -> Result<String, Error> {
        self.run_on(&mut module, options, |module, edit| module.rewrite(edit))
    }

    /// `walk` shows each function to the edit that it is given.
    fn run_on<T>(
        &mut self,
        module: &mut Module,
        options: &Options,
        walk: impl FnOnce(
            &mut Module,
            &mut dyn FnMut(&mut Function) -> Result<(), Error>,
        ) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let names: Vec<_> = module.functions().map(|function| function.name().as_str()).collect();
        options.demand_functions(&names)?;
        let runner = Runner::new(&self.steps, options)?;
        let stated = Stated::new(options.target.as_deref(), options.llvm);
        let platform = Platform::of(module, &stated, options.tables);
        let (target, machine) = (platform.target().cloned(), platform.machine().cloned());
        let outline = outline(module);
        let verifier = MultiReleaseVerifier::new(&platform, options.tables, &outline);
        let context = Context {
            target: target.as_ref(),
            llvm: options.llvm,
            tables: options.tables,
            machine: &machine,
            ir: outline.ir(),
            debug_info: &DebugInfo::of(&outline),
            point: None,
            place: None,
            formatters: &self.formatters,
            surroundings: &ModuleChecker::of(&outline, verifier),
            printed: None,
            timeout: options.timeout,
        };
        let result = walk(module, &mut |function| {
            if !options.selects(&function.name()) {
                return Ok(());
            }
            match runner.run(&mut self.steps, function, &context)? {
                Some(edit) if options.verify && !edit.is_verified => {
                    verify::edit(&edit.authors, &edit.original, function, &context)
                }
                _ => Ok(()),
            }
        })?;
        runner.finish(&mut self.steps).and(Ok(result))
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
pub(super) struct PipelineEntry {
    name: String,
    /// The name with its parameters.
    spelling: String,
    pass: Box<dyn Pass>,
    effect: Effect,
    time: Duration,
}

/// The most that a pass does to a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    Reads,
    /// It fails unless the function is sound.
    Verifies,
    Edits,
}

/// What passes have done to a function.
pub(super) struct Edit {
    /// The names of the passes that changed the function.
    pub authors: String,
    /// The function's text before the first of those passes.
    original: String,
    is_verified: bool,
}

impl PipelineEntry {
    pub(super) fn new(name: &str, spelling: &str, pass: Box<dyn Pass>, effect: Effect) -> Self {
        Self {
            name: name.to_owned(),
            spelling: spelling.to_owned(),
            pass,
            effect,
            time: Duration::ZERO,
        }
    }
}

/// What a run on a file and a run in a compile share.
pub(super) struct Runner<'a> {
    options: &'a Options,
    watchdog: Watchdog,
}

impl<'a> Runner<'a> {
    pub(super) fn new<'s>(
        steps: impl IntoIterator<Item = &'s PipelineEntry>,
        options: &'a Options,
    ) -> Result<Self, Error> {
        options.demand_passes(&steps.into_iter().map(|step| &*step.name).collect::<Vec<_>>())?;
        Ok(Self { options, watchdog: Watchdog::new(options) })
    }

    /// Runs `steps` on `function`, and returns their edit, if they made one.
    pub(super) fn run(
        &self,
        steps: &mut [PipelineEntry],
        function: &mut Function,
        context: &Context<'_>,
    ) -> Result<Option<Edit>, Error> {
        let name = function.name().as_str();
        let (mut edit, mut latest) = (None::<Edit>, None);
        for step in steps {
            if step.effect != Effect::Edits {
                latest = None;
                self.run_step(step, name, function, context)?;
                edit.iter_mut().for_each(|it| it.is_verified |= step.effect == Effect::Verifies);
                continue;
            }
            let before = latest.take().unwrap_or_else(|| function.to_lossless(LlvmVersion::NEWEST));
            self.run_step(step, name, function, context)?;
            if *latest.insert(function.to_lossless(LlvmVersion::NEWEST)) == before {
                continue;
            }
            self.judge(&step.spelling, &before, function, context)?;
            let (authors, original) = match edit {
                Some(Edit { authors, original, .. }) => (authors + "," + &step.spelling, original),
                None => (step.spelling.clone(), before),
            };
            edit = Some(Edit { authors, original, is_verified: self.options.verify_each });
        }
        Ok(edit)
    }

    fn run_step(
        &self,
        PipelineEntry { name: pass_name, spelling, pass, time, .. }: &mut PipelineEntry,
        name: &str,
        function: &mut Function,
        context: &Context<'_>,
    ) -> Result<(), Error> {
        let start = Instant::now();
        self.call(spelling, Some(name), || apply(&mut **pass, function, context))?;
        *time += start.elapsed();
        if self.options.print_after.contains(pass_name) {
            let place = context.place.map(|place| format!(" {place}")).unwrap_or_default();
            report(format_args!("# After {}{place}\n{function}", one_line(spelling)));
        }
        Ok(())
    }

    /// Makes the checks that the options ask for after each pass.
    fn judge(
        &self,
        pass: &str,
        before: &str,
        after: &Function,
        context: &Context<'_>,
    ) -> Result<(), Error> {
        if self.options.verify_each {
            verify::edit(pass, before, after, context)?;
        }
        let before =
            self.options.validate.then(|| text::first_function(crate::parse(before).module));
        match before.filter(|before| before != after) {
            Some(before) => validate::edit(pass, [&before, after], context, self.options),
            None => Ok(()),
        }
    }

    pub(super) fn finish<'s>(
        self,
        steps: impl IntoIterator<Item = &'s mut PipelineEntry>,
    ) -> Result<(), Error> {
        let mut times = String::from("  Seconds  Pass\n");
        for PipelineEntry { spelling, pass, time, .. } in steps {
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
