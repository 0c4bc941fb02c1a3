//! From a guilty object to its function and its pass.

use std::path::PathBuf;

use super::maker::{BackEnd, Maker, Recipe};
use super::mix::Module;
use super::tree::{Object, Tree};
use super::unit::Unit;
use super::wrapped;
use crate::app::bisect::blame::{self, Origin, Validation};
use crate::app::bisect::gate::{LIMIT, PassRun};
use crate::app::bisect::report::{Culprit, Evidence};
use crate::app::bisect::trials::{Build, Stop, Trials};
use crate::app::bisect::{Observer, Options, search};
use crate::driver::llc::Error;

/// The search within one object. All others stay as they are in `failing`.
pub(super) struct Narrowing<'s, 'a> {
    pub trials: &'s mut Trials<'a, Tree<'a>>,
    pub maker: &'s Maker<'a>,
    pub options: &'a Options<'a>,
    /// A build that fails, and has this object as built.
    pub failing: &'s Build<Tree<'a>>,
    pub culprit: Culprit,
    /// The back end that repeats the fault.
    pub bad: BackEnd,
}

/// How the functions that are not suspected are made good.
#[derive(Clone, Copy)]
enum Mixer {
    Optnone,
    Split(BackEnd),
    /// Not at all: the object can only be searched whole.
    None,
}

/// One choice of functions, for which only the back end is left to vary.
struct Mix {
    /// The module that has the suspected functions.
    suspected: PathBuf,
    /// The object of all other functions, and the symbols that the two share.
    rest: Option<(Object, Vec<String>)>,
}

impl Mix {
    fn new(
        maker: &Maker<'_>,
        tree: &Tree<'_>,
        module: &Module,
        mixer: Mixer,
        suspects: &[String],
    ) -> Result<Self, Error> {
        let (suspected, rest) = match mixer {
            Mixer::Optnone => (maker.save(module.with_optnone(suspects).as_bytes())?, None),
            Mixer::Split(good) => {
                let [suspected, rest] = module.split(suspects).map(|it| maker.save(it.as_bytes()));
                (suspected?, Some((maker.generate(tree, &rest?, good)?, module.locals())))
            }
            Mixer::None => (maker.module()?.to_owned(), None),
        };
        Ok(Self { suspected, rest })
    }

    fn object(&self, maker: &Maker<'_>, tree: &Tree<'_>, how: BackEnd) -> Result<Object, Error> {
        let own = maker.generate(tree, &self.suspected, how)?;
        self.rest.as_ref().map_or(Ok(own), |(rest, locals)| maker.link(tree, [own, *rest], locals))
    }
}

impl<'a> Narrowing<'_, 'a> {
    pub(super) fn run(mut self) -> Result<Culprit, Stop> {
        match self.narrow() {
            // What has been found so far still holds.
            Err(Stop::Error(error @ (Error::Failed { .. } | Error::Crashed { .. }))) => {
                self.observe(format!("The search within the file has ended early: {error}"));
                self.validate()?.settle(&mut self.culprit, None);
            }
            ending => ending?,
        }
        let is_in_doubt = !self.culprit.is_seen_in_code() || self.culprit.exposed_by.is_some();
        if is_in_doubt && self.has_undefined_behavior()? {
            self.culprit.blame_the_program();
        }
        Ok(self.culprit)
    }

    /// The file must pass at `-O0` without the traps, so that they are the one difference.
    fn has_undefined_behavior(&mut self) -> Result<bool, Stop> {
        Ok(self.fails_whole(Recipe::Checked)? == Some(true)
            && self.passes_whole(Recipe::Unoptimized)?)
    }

    fn narrow(&mut self) -> Result<(), Stop> {
        if let Err(why) = &self.maker.unit.compile {
            self.observe(format!("The search cannot go within this file, since {why}."));
            return Ok(());
        }
        if self.passes_whole(Recipe::BackEnd(BackEnd::AsBuilt))? {
            if self.maker.unit.entry.is_none() || !self.fails_wrapped()? {
                let sentence = "The test passes once the file's IR is compiled again with the listed flags. So \
                                the object may be stale, or a launcher may change its compile. To follow \
                                a launcher, build with a script that runs it as the compiler.";
                self.observe(sentence.to_owned());
                return Ok(());
            }
            let sentence = "The fault needs the build's own command, which does more than clang's job. \
                            Whatever wraps clang is the first suspect.";
            self.observe(sentence.to_owned());
            self.bad = BackEnd::Wrapped;
        }
        let module = &self.maker.parse_module()?;
        let optnone = self.mixed(module, Mixer::Optnone, &[], self.bad)?;
        if self.trials.try_fails(&optnone, "every function as optnone")? == Some(false) {
            return self.in_back_end(module, Mixer::Optnone);
        }
        let named = self.maker.unit.named.is_some().then_some(BackEnd::Named);
        for good in [BackEnd::Unoptimized, BackEnd::OtherSelector].into_iter().chain(named) {
            if self.passes_whole(Recipe::BackEnd(good))? {
                let object = self.maker.whole(&self.trials.workspace, Recipe::BackEnd(good))?;
                let can_split = self.maker.can_link(&self.trials.workspace, object);
                return self
                    .in_back_end(module, if can_split { Mixer::Split(good) } else { Mixer::None });
            }
        }
        if self.maker.unit.has_optimizer() && self.passes_whole(Recipe::Optimizer(0))? {
            return self.in_optimizer();
        }
        self.validate()?.settle(&mut self.culprit, None);
        Ok(())
    }

    fn in_back_end(&mut self, module: &Module, mixer: Mixer) -> Result<(), Stop> {
        let Some(functions) = self.needed_functions(module, mixer)? else {
            self.observe("The file's functions cannot be compiled apart.".to_owned());
            return self.in_back_end(module, Mixer::None);
        };
        self.culprit.functions = functions;
        if self.bad == BackEnd::Wrapped {
            return Ok(self.in_wrapper()?);
        }
        let (maker, mut validation) = (self.maker, self.validate()?);
        if validation.explains(&self.culprit) {
            validation.settle(&mut self.culprit, None);
            return Ok(());
        }
        let functions = &self.culprit.functions.clone();
        let mix = Mix::new(maker, &self.trials.workspace, module, mixer, functions)?;
        let mut runs = maker.back_end_runs(&mix.suspected)?;
        runs.retain(|run| {
            functions.is_empty() || run.function.as_ref().is_none_or(|it| functions.contains(it))
        });
        let turn = blame::first_harmful(self.trials, &runs, &mut self.culprit, |tree, limit| {
            Ok(tree.with(
                self.failing,
                maker.index,
                mix.object(maker, tree, BackEnd::Limited(limit))?,
            ))
        })?;
        let suspect = match (turn, mixer) {
            (Some(run), _) => Some((maker.pass_argument(&mix.suspected, run)?, Evidence::Skipping)),
            (_, Mixer::None) => None,
            _ => {
                let failing = self.mixed(module, mixer, functions, self.bad)?;
                let passing = self.without_fault(module, mixer, functions)?;
                self.trials.confirm(&failing, &passing)?;
                let needs_selector = matches!(mixer, Mixer::Split(BackEnd::OtherSelector));
                let selector = if needs_selector { maker.dag_selector()? } else { None };
                selector.map(|it| (it, Evidence::OtherSelector))
            }
        };
        if self.culprit.functions != *functions {
            validation = self.validate()?;
        }
        validation.settle(&mut self.culprit, suspect);
        Ok(())
    }

    fn in_wrapper(&mut self) -> Result<(), Error> {
        let Some(function) = self.culprit.functions.first() else { return Ok(()) };
        match wrapped::divergence(self.maker, function, self.trials.observer) {
            Ok(Some(divergence)) => {
                let pass = divergence.passes.iter().flatten().next_back();
                self.culprit.pass = pass.map(|it| (it.id.name.clone(), Evidence::Wrapper));
                self.culprit.diff = divergence.lines(None, 2).join("\n");
            }
            Ok(None) => self.observe("The dumps of both show the same code.".to_owned()),
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(why) => self.observe(format!("Their dumps cannot be compared: {why}")),
        }
        Ok(())
    }

    /// `None` if mixing itself changes the test's result.
    fn needed_functions(
        &mut self,
        module: &Module,
        mixer: Mixer,
    ) -> Result<Option<Vec<String>>, Stop> {
        let (groups, how) = match mixer {
            Mixer::Optnone => {
                (module.functions().into_iter().map(|it| vec![it]).collect(), "as optnone".into())
            }
            Mixer::Split(good) => (module.groups(), Recipe::BackEnd(good).describe(self.options)),
            Mixer::None => return Ok(Some(Vec::new())),
        };
        let names = |set: &[usize]| Vec::from_iter(set.iter().flat_map(|&at| groups[at].clone()));
        self.trials.halvings += groups.len().max(1).ilog2() as usize;
        let search = search::minimal_failing(groups.len(), |set, insistence| {
            let build = self.mixed(module, mixer, &names(set), self.bad)?;
            let what = format!("{} of {} functions as built", set.len(), groups.len());
            self.trials.fails_repeatedly(&build, &what, insistence)
        });
        let needed = match search {
            Err(Stop::Error(error @ (Error::Failed { .. } | Error::Crashed { .. }))) => {
                self.trials.observer.warn(&error.to_string());
                return Ok(None);
            }
            other => names(&other?),
        };
        // The search has assumed that a mix of all functions fails, and that one of none passes.
        let failing = self.mixed(module, mixer, &needed, self.bad)?;
        let passing = self.without_fault(module, mixer, &needed)?;
        if !self.trials.fails(&failing, "only the guilty functions as built")?
            || self.trials.fails(&passing, "no function as built")?
        {
            return Ok(None);
        }
        let these = if needed.len() == 1 { "this function" } else { "these functions" };
        self.observe(format!("It fails with only {these} as built, and the others {how}."));
        Ok(Some(needed))
    }

    /// The mix for those `functions`, with them made good too.
    fn without_fault(
        &self,
        module: &Module,
        mixer: Mixer,
        functions: &[String],
    ) -> Result<Build<Tree<'a>>, Error> {
        match mixer {
            Mixer::Split(good) => self.mixed(module, mixer, functions, good),
            _ => self.mixed(module, mixer, &[], self.bad),
        }
    }

    /// No back end mends the object, but the optimiser's absence does. That is also so for a fault
    /// of instruction selection at every level, which only optimised IR brings out.
    fn in_optimizer(&mut self) -> Result<(), Stop> {
        let (maker, runs) = (self.maker, self.maker.optimizer_runs()?);
        let turn = blame::first_harmful(self.trials, &runs, &mut self.culprit, |tree, limit| {
            Ok(tree.with(self.failing, maker.index, maker.whole(tree, Recipe::Optimizer(limit))?))
        })?;
        let defined = maker.parse_module()?.functions();
        let mut validation = Validation::default();
        if self.culprit.functions.iter().all(|it| defined.contains(it)) {
            validation = self.validate()?;
        }
        // As built the function may be inlined, but where the test starts to fail it has its own code.
        if let Some(run) = turn.filter(|it| it.function.is_some() && validation.finding.is_none()) {
            let early = self.validate_up_to(run)?;
            validation = if early.finding.is_some() { early } else { validation };
        }
        validation.settle(&mut self.culprit, turn.map(|it| (it.pass.clone(), Evidence::Optimizer)));
        Ok(())
    }

    /// Validates the compile that skips all runs of passes after that one.
    fn validate_up_to(&self, run: &PassRun) -> Result<Validation, Error> {
        let (unit, limit) = (&self.maker.unit, run.number.to_string());
        let origin = Origin::Compile(Box::new(unit.compile()?.with_options(&[(LIMIT, &limit)])));
        let mut command = unit.run.clone();
        command.compile.splice(1..1, ["-mllvm".to_owned(), format!("-{LIMIT}={limit}")]);
        let (functions, observer) = (&self.culprit.functions, self.trials.observer);
        blame::validate(&origin, Some(&command), functions, self.options, observer)
    }

    fn fails_wrapped(&mut self) -> Result<bool, Stop> {
        let build =
            self.with(self.maker.whole(&self.trials.workspace, Recipe::BackEnd(BackEnd::Wrapped))?);
        self.trials.fails(&build, "compiled again by the build's command")
    }

    /// A recipe under which this file does not compile or link is no cure.
    fn passes_whole(&mut self, recipe: Recipe) -> Result<bool, Stop> {
        Ok(self.fails_whole(recipe)? == Some(false))
    }

    fn fails_whole(&mut self, recipe: Recipe) -> Result<Option<bool>, Stop> {
        let is_as_built = recipe == Recipe::BackEnd(BackEnd::AsBuilt);
        let build = match self.maker.whole(&self.trials.workspace, recipe) {
            Err(Error::Interrupted) => return Err(Error::Interrupted.into()),
            Err(_) if !is_as_built => return Ok(None),
            object => self.with(object?),
        };
        let what = format!("{} {}", self.maker.unit.name, recipe.describe(self.options));
        self.trials.try_fails(&build, &what)
    }

    fn mixed(
        &self,
        module: &Module,
        mixer: Mixer,
        suspects: &[String],
        how: BackEnd,
    ) -> Result<Build<Tree<'a>>, Error> {
        let (maker, tree) = (self.maker, &self.trials.workspace);
        Ok(self.with(Mix::new(maker, tree, module, mixer, suspects)?.object(maker, tree, how)?))
    }

    fn with(&self, object: Object) -> Build<Tree<'a>> {
        self.trials.workspace.with(self.failing, self.maker.index, object)
    }

    fn validate(&self) -> Result<Validation, Error> {
        validate(&self.maker.unit, &self.culprit.functions, self.options, self.trials.observer)
    }

    fn observe(&mut self, sentence: String) {
        self.culprit.observations.push(sentence);
    }
}

pub(super) fn validate(
    unit: &Unit,
    functions: &[String],
    options: &Options<'_>,
    observer: &dyn Observer,
) -> Result<Validation, Error> {
    let Ok(compile) = &unit.compile else { return Ok(Validation::default()) };
    let origin = Origin::Compile(Box::new(compile.clone()));
    let mut validation = blame::validate(&origin, Some(&unit.run), functions, options, observer)?;
    if let (Some(finding), Some(entry)) = (&mut validation.finding, &unit.entry)
        && finding.json["source"].is_null()
    {
        // The finding itself stays that of the code as built.
        let with_lines = entry.adding(&["-gline-tables-only".to_owned()]);
        if let Ok(Some(compile)) = with_lines.compile(options.timeout) {
            finding.take_source_from(&Origin::Compile(Box::new(compile)), options, observer)?;
        }
    }
    Ok(validation)
}
