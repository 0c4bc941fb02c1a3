//! The rules of valid machine code: what llc's verifier refuses, and a few things that it misses.
//!
//! ```
//! use mirkit::target::machine::Machine;
//! use mirkit::target::tables::TableSet;
//! use mirkit::verify::{Location, Rule, Verifier};
//!
//! let text = "
//! name: forgetful
//! tracksRegLiveness: true
//! body: |
//!   bb.0:
//!     $eax = MOV32rr $edi
//!     RET64 $eax
//! ";
//! let (module, set) = (mirkit::parse(text).module, TableSet::built_in());
//! let machine = Machine::of(&module, &set)?;
//! let function = module.function("forgetful").unwrap();
//! let findings = Verifier::new(&machine).with_module(&module).verify(function);
//!
//! let first = function.instructions().next().unwrap();
//! assert_eq!(findings[0].rule(), Rule::UndefinedRegister);
//! assert_eq!(findings[0].place(), Location::Operand(first, 1));
//! # Ok::<(), mirkit::target::machine::NoMachine>(())
//! ```
//!
//! A rule speaks only when it is sure. It passes over a name that the machine lacks, a line that
//! did not parse, and whatever depends on a choice of CPU, ABI or frame that is still open.
//! [`check`](crate::check) reports the first two, and puts these findings beside the text.
//!
//! Whether a pass kept what the code computes is another question, which [`validate`] answers.

mod comparison;
mod context;
mod finding;
mod flow;
mod instruction;
mod multi_release;
mod properties;
mod reserved;
mod rule;
pub(crate) mod target_rules;
pub mod validate;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

pub(crate) use comparison::added;
pub(crate) use finding::FixIt;
pub use finding::{Finding, Location};
pub(crate) use instruction::operands::fits;
pub(crate) use multi_release::MultiReleaseVerifier;
pub use rule::Rule;

use crate::analysis::View;
use crate::model::Definitions;
use crate::model::{Declarations, Function, LlvmVersion, Module};
use crate::target::machine::Machine;
use crate::target::tables::Tables;
use context::Context;
use finding::Findings;

/// Judges functions for one machine. One verifier serves any number of functions and threads.
#[derive(Clone)]
pub struct Verifier<'a> {
    llvm: LlvmVersion,
    tables: Option<Tables<'a>>,
    machine: Option<&'a Machine<'a>>,
    definitions: Option<Arc<Definitions<'a>>>,
    is_in_compile: bool,
}

impl<'a> Verifier<'a> {
    /// A verifier with the rules of the machine's target and release.
    pub fn new(machine: &'a Machine<'a>) -> Self {
        Self { machine: Some(machine), ..Self::by_names(Some(machine.tables()), machine.llvm()) }
    }

    /// A verifier without register information. It checks at most the opcodes in `tables`.
    pub(crate) fn by_names(tables: Option<Tables<'a>>, llvm: LlvmVersion) -> Self {
        Self { llvm, tables, machine: None, definitions: None, is_in_compile: false }
    }

    /// Takes each function's calling convention and attributes from the IR of `module`. Without
    /// that, any are possible, and some rules say less.
    #[must_use]
    pub fn with_module(self, module: &'a Module) -> Self {
        self.with_definitions(Arc::new(Definitions::of(module)))
    }

    fn with_definitions(self, definitions: Arc<Definitions<'a>>) -> Self {
        Self { definitions: Some(definitions), ..self }
    }

    /// Judges functions as they are within a running compile, which knows more than their text
    /// says and honours `failsVerification`. llc honours no such key in a file that it reads.
    #[must_use]
    pub fn in_compile(self, is_in_compile: bool) -> Self {
        Self { is_in_compile, ..self }
    }

    /// What is wrong with `function`. One mistake gives one finding, as far as can be told.
    pub fn verify(&self, function: &Function) -> Vec<Finding> {
        self.verify_declared(function, &function.declarations())
    }

    fn verify_declared(&self, function: &Function, declarations: &Declarations) -> Vec<Finding> {
        let view = |machine| View::declared(function, Cow::Borrowed(declarations), machine).ok();
        self.check(&Context::new(
            self,
            function,
            declarations,
            self.machine.and_then(view).as_ref(),
        ))
    }

    /// As [`verify`](Self::verify), and quicker, for a function that is already resolved against this machine.
    pub fn verify_view(&self, view: &View<'_>) -> Vec<Finding> {
        self.check(&Context::new(self, view.function(), view.declarations(), Some(view)))
    }

    fn check(&self, cx: &Context<'_>) -> Vec<Finding> {
        let (function, mut findings) = (cx.function, Findings::default());
        properties::check(cx, &mut findings);
        let is_excused = function.has_property("failedISel")
            || self.is_in_compile && function.has_property("failsVerification");
        if !is_excused {
            instruction::check(cx, &mut findings);
            flow::check(cx, &mut findings);
        }
        findings.into_vec()
    }
}

impl fmt::Debug for Verifier<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Verifier").field("machine", &self.machine).finish_non_exhaustive()
    }
}
