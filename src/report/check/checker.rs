//! The settings of a check, and the order in which the rules run.

use std::sync::Arc;

use super::characters::{self, Bodies};
use super::context::Context;
use super::ir_names::IrNames;
use super::registers::VirtualRegisters;
use super::report::Report;
use super::scope::Scope;
use super::{
    blocks, call_sites, declarations, function_info, guesses, instructions, ir, keys, metadata,
    syntax, verifier,
};
use crate::Parsed;
use crate::model::{Declarations, Function, LlvmVersion, Module};
use crate::report::lazy::{self, Stubs};
use crate::syntax::parse::pasted::PASTED;
use crate::syntax::parse::split_file;
use crate::target::tables::TableSet;
use crate::target::{Evidence, Formatters, Platform, Stated, Target};
use crate::verify::MultiReleaseVerifier;

/// The settings of a check. One checker serves any number of files and threads.
#[derive(Clone, Debug, Default)]
pub struct Checker {
    llvm: Option<LlvmVersion>,
    target: Option<String>,
    pub(super) tables: TableSet,
    formatters: Formatters,
    pub(super) skips_verifier: bool,
}

impl Checker {
    /// A checker with the built-in tables, which takes the release and the target from each file.
    pub fn new() -> Self {
        Self::default()
    }

    /// Checks for one release. By default, every release that has the file's keys is possible.
    #[must_use]
    pub fn with_llvm(self, llvm: impl Into<Option<LlvmVersion>>) -> Self {
        Self { llvm: llvm.into(), ..self }
    }

    /// Checks for this triple, in place of that of the RUN line or the IR.
    #[must_use]
    pub fn with_target<'a>(self, triple: impl Into<Option<&'a str>>) -> Self {
        Self { target: triple.into().map(str::to_owned), ..self }
    }

    /// Takes the targets' names from these tables.
    #[must_use]
    pub fn with_tables(self, tables: TableSet) -> Self {
        Self { tables, ..self }
    }

    /// Takes the meaning of custom values and mnemonics from these formatters.
    #[must_use]
    pub fn with_formatters(self, formatters: Formatters) -> Self {
        Self { formatters, ..self }
    }

    /// Whether to apply the rules of [`verify`](crate::verify), as it does by default. Without them it
    /// checks only what llc's parser does, which suits a test that is wrong on purpose.
    #[must_use]
    pub fn with_verifier(self, verifies: bool) -> Self {
        Self { skips_verifier: !verifies, ..self }
    }

    /// Refuses a stated triple that has no tables, and returns a warning if its back end is only a
    /// guess.
    pub(crate) fn vet_target(&self) -> Result<Option<String>, String> {
        let Some(triple) = self.target.as_deref() else { return Ok(None) };
        if self.tables.target(triple).is_none()
            && self.formatters.get(&Target::new(triple)).is_none()
        {
            return Err(format!(
                "there are no tables for `{triple}`; `mirkit tables list` shows the targets"
            ));
        }
        let guess = self.tables.guess(triple).map(|tables| tables.name());
        Ok(guess.map(|guess| {
            format!("warning: mirkit knows no target `{triple}`, and takes it for {guess}")
        }))
    }

    /// Checks the text of a file, syntax included.
    pub fn check(&self, text: impl Into<String>) -> Report {
        let text = text.into();
        self.check_parts(&text).unwrap_or_else(|| self.check_file(text))
    }

    /// Parses each function of a large file only once, unless that shows a need to.
    fn check_file(&self, text: String) -> Report {
        let skimmed = lazy::parse_to(text, Stubs::NamesOnly);
        if !skimmed.module.functions().any(Function::is_stub) {
            return self.check_visiting(&skimmed, &self.platform(&skimmed.module), |_| ()).0;
        }
        self.check_skimmed(&skimmed).unwrap_or_else(|| {
            let parsed = lazy::parse({ skimmed }.module.source.unwrap_or_default());
            self.check_visiting(&parsed, &self.platform(&parsed.module), |_| ()).0
        })
    }

    /// Checks on the guess that the functions which were skimmed tell nothing new of the target and the
    /// release, and again if they do. `None` if there is a syntax error.
    fn check_skimmed(&self, skimmed: &Parsed) -> Option<Report> {
        let module = Some(&skimmed.module).filter(|_| skimmed.errors.is_empty())?;
        let (mut stubs, mut evidence, mut fits) = (module.functions(), Evidence::default(), true);
        let guess = self.platform(module);
        let (report, is_clean) = self.check_visiting(skimmed, &guess, |function| {
            fits &= stubs.next().is_some_and(|stub| function.fits_stub(stub));
            evidence.add(function);
        });
        let actual = fits.then(|| guess.with_evidence(evidence, &self.stated()))?;
        let [guessed, fitting] = [&guess, &actual].map(Platform::fitting_releases);
        let is_right = (guess.target(), guess.releases()) == (actual.target(), actual.releases())
            && (guessed == fitting || is_clean && guessed.last() == fitting.last());
        Some(if is_right { report } else { self.check_visiting(skimmed, &actual, |_| ()).0 })
    }

    /// Checks each MIR file of a test for `split-file`. `None` for any other text.
    fn check_parts(&self, text: &str) -> Option<Report> {
        let parts = split_file::mir_parts(text);
        let reports = parts.iter().map(|part| self.check_file(part.isolate(text)));
        let merged = reports.reduce(|mut all, report| {
            all.diagnostics.extend(report.diagnostics);
            Report { unchecked: all.unchecked.or(report.unchecked), ..all }
        })?;
        Some(Report { text: Arc::new(text.to_owned()), ..merged })
    }

    /// Checks a module that was built or edited, by checking the text that it prints as.
    /// The spans refer to that text, which is [`Report::text`].
    pub fn check_module(&self, module: &Module) -> Report {
        self.check(module.to_lossless())
    }

    /// Checks what `parse` returned, which must not have been edited since.
    pub(crate) fn check_parsed(&self, parsed: &Parsed) -> Report {
        let of_parts = self.check_parts(parsed.module.source().unwrap_or_default());
        of_parts.unwrap_or_else(|| {
            self.check_visiting(parsed, &self.platform(&parsed.module), |_| ()).0
        })
    }

    /// Shows each function to `visit` too, whole. Also says whether the verifier of the newest release
    /// found nothing, so that those of the others had no say.
    fn check_visiting<'t>(
        &'t self,
        parsed: &Parsed,
        platform: &Platform<'_, 't>,
        mut visit: impl FnMut(&Function),
    ) -> (Report, bool) {
        let module = &parsed.module;
        if parsed.errors.iter().any(|error| error.code() == PASTED) {
            let text = module.source.clone().unwrap_or_default();
            return (Report { text, diagnostics: parsed.errors.clone(), unchecked: None }, true);
        }
        let mut cx = self.context(module, platform);
        let verifier = (!self.skips_verifier)
            .then(|| MultiReleaseVerifier::new(platform, &self.tables, module));
        let (ir, mut bodies) = (IrNames::of(module), Bodies::default());
        syntax::check(&mut cx, parsed);
        ir::check_functions(&mut cx, module, &ir);
        verifier::check(&mut cx, module, verifier.as_ref(), |cx, function, declarations| {
            visit(function);
            check_function(cx, function, declarations, &ir);
            bodies.add(cx.text, function);
        });
        characters::check(&mut cx, module, bodies);
        guesses::weigh(&mut cx);
        guesses::spare_strings(&mut cx, module);
        (Report::new(module, cx), verifier.is_none_or(|it| it.newest_found_nothing()))
    }

    pub(super) fn context<'a, 't: 'a>(
        &'a self,
        module: &'a Module,
        platform: &Platform<'_, 't>,
    ) -> Context<'a> {
        Context::new(&self.tables, &self.formatters, module, platform)
    }

    pub(super) fn platform<'a>(&'a self, module: &'a Module) -> Platform<'a, 'a> {
        Platform::of(module, &self.stated(), &self.tables)
    }

    fn stated(&self) -> Stated {
        Stated::new(self.target.as_deref(), self.llvm)
    }
}

/// Applies the rules of llc's parser to one function.
pub(super) fn check_function(
    cx: &mut Context,
    function: &Function,
    declarations: &Declarations,
    ir: &IrNames,
) {
    let damage = keys::check(cx, function);
    let scope = Scope::new(function, declarations, ir, damage);
    let mut registers = VirtualRegisters::declared(cx, &scope);
    declarations::check(cx, &scope);
    function_info::check(cx, &scope);
    metadata::check_machine_nodes(cx, &scope);
    call_sites::check(cx, &scope);
    blocks::check(cx, &scope);
    for id in function.instructions() {
        instructions::check(cx, &scope, id);
        registers.visit(cx, &function[id]);
    }
    registers.finish(cx, &scope);
}
