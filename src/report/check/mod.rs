//! Finds everything that llc would refuse or misread in a file, in one run and without LLVM.
//!
//! ```
//! use mirkit::FixKind;
//! use mirkit::check::Checker;
//!
//! let checker = Checker::new().with_target("x86_64");
//! let text = "name: f\nbody: |\n  bb.0:\n    $EAX = MOV32ri 7\n";
//! let report = checker.check(text);
//! assert_eq!(report.diagnostics()[0].code(), "unknown_register");
//!
//! let fixed = checker.fix(text, &[FixKind::Lossless, FixKind::Certain]);
//! assert_eq!(fixed.report.text(), text.replace("EAX", "eax"));
//! assert!(!fixed.report.has_errors());
//! ```
//!
//! A rule speaks only when it is sure: while several releases could have written the file,
//! something is an error only if it is one in all of them.

mod blocks;
mod call_sites;
mod characters;
mod context;
mod custom;
mod declarations;
mod dump;
mod function;
mod function_info;
mod guesses;
mod inline_asm;
mod inline_nodes;
mod instructions;
mod ir;
mod ir_names;
pub(crate) mod json;
mod keys;
mod literals;
mod memory;
mod metadata;
mod names;
mod operands;
mod registers;
mod repair;
mod resumed;
mod scope;
mod signature;
mod spelling;
mod suggest;
mod syntax;
mod verifier;

use std::sync::Arc;

pub(crate) use function::Surroundings;
pub use repair::{Fixed, Repair};

use super::shelf::{Largest, Shelf};
use crate::model::{Function, LlvmVersion, Module};
use crate::syntax::parse::pasted::PASTED;
use crate::syntax::parse::split_file;
use crate::target::tables::TableSet;
use crate::target::{Formatters, Platform, Stated};
use crate::verify::Panel;
use crate::{Diagnostic, Parsed, Severity};
use characters::Bodies;
use context::Context;
use ir_names::IrNames;
use registers::VirtualRegisters;
use scope::Scope;

/// Finding a column costs the length of its line, and nobody reads more than this about one.
const MAX_DIAGNOSTICS_PER_LINE: usize = 32;

/// The settings of a check. One checker serves any number of files and threads.
#[derive(Clone, Debug, Default)]
pub struct Checker {
    llvm: Option<LlvmVersion>,
    target: Option<String>,
    tables: TableSet,
    formatters: Formatters,
    skips_verifier: bool,
}

impl Checker {
    /// A checker with the built-in tables, which takes the release and the target from each file.
    pub fn new() -> Self {
        Self::default()
    }

    /// Checks for one release, in place of all those that have the file's keys.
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

    /// Checks the text of a file, syntax included.
    pub fn check(&self, text: impl Into<String>) -> Report {
        let text = text.into();
        self.check_parts(&text).unwrap_or_else(|| self.check_file(text))
    }

    fn check_file(&self, text: String) -> Report {
        let (parsed, shelf) = Shelf::parse(text, Largest::Held);
        self.check_shelved(&parsed, &shelf)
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
        of_parts.unwrap_or_else(|| self.check_shelved(parsed, &Shelf::default()))
    }

    fn check_shelved(&self, parsed: &Parsed, shelf: &Shelf) -> Report {
        let module = &parsed.module;
        let text = module.source.clone().unwrap_or_default();
        if parsed.errors.iter().any(|error| error.code() == PASTED) {
            return Report { text, diagnostics: parsed.errors.clone(), unchecked: None };
        }
        let platform = shelf.platform(module, &self.stated(), &self.tables);
        let mut cx = Context::new(self, module, &platform);
        let panel = (!self.skips_verifier).then(|| Panel::new(&platform, &self.tables, module));
        let (ir, mut bodies) = (IrNames::of(module), Bodies::default());
        syntax::check(&mut cx, parsed);
        ir::check_functions(&mut cx, module, &ir);
        verifier::check(&mut cx, module, shelf, panel.as_ref(), |cx, function| {
            check_function(cx, function, &ir);
            bodies.add(cx.text, function);
        });
        characters::check(&mut cx, module, bodies);
        guesses::weigh(&mut cx);
        guesses::spare_strings(&mut cx, module);
        let unchecked = cx.unchecked();
        let diagnostics = in_reading_order(cx.text, cx.diagnostics);
        Report { text, diagnostics, unchecked }
    }

    fn platform<'a>(&'a self, module: &'a Module) -> Platform<'a, 'a> {
        Platform::of(module, &self.stated(), &self.tables)
    }

    fn stated(&self) -> Stated {
        Stated::new(self.target.as_deref(), self.llvm)
    }
}

fn check_function(cx: &mut Context, function: &Function, ir: &IrNames) {
    let damage = keys::check(cx, function);
    let scope = Scope::new(function, ir, damage);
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

fn in_reading_order(text: &str, mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort_by_key(|diagnostic| diagnostic.span().start());
    let (mut previous, mut on_this_line) = (0, 0);
    diagnostics.retain(|diagnostic| {
        let start = diagnostic.span().start();
        if text.get(previous..start).is_none_or(|between| between.contains('\n')) {
            on_this_line = 0;
        }
        previous = start;
        on_this_line += 1;
        on_this_line <= MAX_DIAGNOSTICS_PER_LINE
    });
    diagnostics
}

/// What a check found.
#[derive(Clone, Debug)]
pub struct Report {
    text: Arc<String>,
    diagnostics: Vec<Diagnostic>,
    unchecked: Option<String>,
}

impl Report {
    /// The text that was checked, which every span refers to.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The errors and warnings, in the order of the text.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether any of them is an error.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity() == Severity::Error)
    }

    /// Why the target's own names were not checked, or only against another release, if that is so.
    pub fn unchecked(&self) -> Option<&str> {
        self.unchecked.as_deref()
    }
}
