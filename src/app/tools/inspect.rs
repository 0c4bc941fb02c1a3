//! `check`, `diff`, `run` and `validate`, on files that have been read.

use serde_json::Value;

use super::{Error, File, Report};
use crate::analysis::{Analyses, Occupancies, Occupancy};
use crate::app::verdicts;
use crate::driver::llc;
use crate::execute::{Input, Limits, Meanings, Runner};
use crate::model::FunctionId;
use crate::report::check::{self, Checker};
use crate::report::diff::{Comparison, Diff};
use crate::report::pressure;
use crate::report::run::RunReport;
use crate::report::validate::Verdicts;
use crate::support::process::is_interrupted;
use crate::target::machine::PressureSet;
use crate::verify::validate::Validator;

/// What to validate. Start from `Validation::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Validation {
    /// The functions, or none for all.
    pub functions: Vec<String>,
    /// LLVM's pass that made the change or, in a compile, the only pass to judge.
    pub pass: Option<String>,
    /// How many steps one function may take.
    pub budget: u64,
}

impl Default for Validation {
    fn default() -> Self {
        Self { functions: Vec::new(), pass: None, budget: Validator::DEFAULT_BUDGET }
    }
}

impl File {
    /// Its entry in the JSON of `check`. After an edit, lines are those of its [`text`](Self::text).
    pub fn check(&self, verifies: bool) -> Result<Value, Error> {
        let checker = Checker::new()
            .with_llvm(self.settings.llvm)
            .with_target(self.code.stated.target.as_ref().map(|it| it.triple()))
            .with_tables(self.settings.tables.clone())
            .with_formatters(self.settings.formatters.clone())
            .with_verifier(verifies);
        checker.vet_target().map_err(Error::Refused)?;
        let report = match (self.is_edited(), self.dump.is_some()) {
            _ if self.is_excerpt => {
                let mut module = self.sound_code()?.module.clone();
                module.set_dialect(self.code.stated.llvm.unwrap_or(module.dialect()));
                checker.check_dump(&module, &[], false)
            }
            (true, true) => checker.check(self.to_mir()),
            (false, true) if let Some(dump) = self.imported() => dump.check(&checker),
            (false, _) => checker.check(self.module().source().unwrap_or_default()),
            (true, false) => checker.check(self.text()),
        };
        Ok(check::json::file(self.name(), &report, &[]))
    }

    /// How `new` differs from it in meaning. The settings of both count, its own first.
    pub fn diff(&self, new: &Self, bodies_only: bool) -> Result<Diff, Error> {
        let settings = self.settings.or(&new.settings);
        let (old, new) = (self.sound_code()?, new.sound_code()?);
        let comparison = Comparison::new()
            .showing_context(3)
            .in_release(settings.llvm)
            .for_target(old.stated.target.clone().or_else(|| new.stated.target.clone()))
            .with_tables(settings.tables.clone())
            .with_formatters(settings.formatters);
        Ok(old.diff(new, comparison, bodies_only))
    }

    /// Runs one of its functions on each of `inputs`.
    pub fn run(
        &self,
        function: FunctionId,
        inputs: &[Input],
        limits: Limits,
    ) -> Result<Vec<Report>, Error> {
        let position = self.module().function_ids().position(|it| it == function);
        let code = self.sound_code()?;
        code.demand_unique_names().map_err(Error::Refused)?;
        let module = &code.module;
        let function = position.and_then(|it| module.functions().nth(it));
        let function = function.filter(|it| it.blocks().next().is_some());
        let function = function.ok_or_else(|| Error::refused("the function has no body"))?;
        let (machine, meanings) = (self.machine().map_err(Error::refused)?, Meanings::built_in());
        let runner = Runner::new(module, machine, &meanings).map_err(Error::refused)?;
        let (runner, report) = (
            runner.with_limits(limits).with_interruption(is_interrupted),
            RunReport::new(module, self.debug_info().clone()),
        );
        let outcomes = runner.run_each(function, inputs.iter().take_while(|_| !is_interrupted()));
        if is_interrupted() {
            return Err(llc::Error::Interrupted.into());
        }
        let shown = outcomes.into_iter().map(|outcome| {
            let outcome = outcome.map_err(Error::refused)?;
            let json = report.json(&function.name(), &outcome, None);
            Ok(Report { text: report.text(&outcome), json })
        });
        shown.collect()
    }

    /// The occupancy of one of its functions, unless the target runs no waves.
    pub fn occupancy(&self, function: FunctionId) -> Result<Option<Occupancy>, Error> {
        let (module, machine) = (self.module(), self.machine().map_err(Error::refused)?);
        let Some(mut all) = Occupancies::new(machine, module.ir()) else { return Ok(None) };
        let own = all.usage(&Analyses::new(&module[function], machine).map_err(Error::refused)?);
        let name = module[function].name();
        let others = module.functions().filter(|it| it.name() != name);
        pressure::record_with_callees(&mut all, vec![own], others, machine);
        all.of(name).map(Some).map_err(Error::Refused)
    }

    /// How many registers of each pressure set the allocator has for one of its functions.
    pub fn pressure_limits<'a>(
        &self,
        analyses: &'a Analyses<'_>,
    ) -> impl Fn(PressureSet) -> Option<u32> + 'a {
        let machine = analyses.view().machine();
        let usage = Occupancies::new(machine, self.module().ir()).map(|it| it.usage(analyses));
        move |set| pressure::limit(machine, usage.as_ref(), set)
    }

    /// Whether each function of `after` computes what its namesake here does.
    pub fn validate(&self, after: &Self, what: &Validation) -> Result<Report, Error> {
        let mut files = [self.sound_code()?.clone(), after.sound_code()?.clone()];
        let Validation { functions, pass, budget } = what;
        let tables = self.settings.or(&after.settings).tables;
        let verdicts = Verdicts::of(&mut files, functions, pass.as_deref(), *budget, tables)
            .map_err(Error::Refused)?;
        Ok(Report { text: verdicts::text(&verdicts, None), json: verdicts::json(&verdicts, None) })
    }
}
