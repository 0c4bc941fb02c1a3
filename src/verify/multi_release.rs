//! Judging a file that several releases could have written.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::{Definitions, Finding, Verifier};
use crate::model::{Declarations, Function, LlvmVersion, Module};
use crate::target::Platform;
use crate::target::machine::{Machine, Subtarget};
use crate::target::tables::{TableSet, Tables};

/// A verifier for each release that a file may be for. Only what all of them find is reported.
pub(crate) struct MultiReleaseVerifier<'m, 't> {
    set: &'t TableSet,
    tables: Tables<'t>,
    subtarget: Option<Subtarget>,
    /// Newest first, and built on demand: valid code needs only the newest machine.
    machines: Vec<(LlvmVersion, OnceLock<Option<Machine<'t>>>)>,
    definitions: Arc<Definitions<'m>>,
    is_in_compile: bool,
    newest_found_any: AtomicBool,
}

impl<'m, 't> MultiReleaseVerifier<'m, 't> {
    /// The IR is that of `module`, which need not be the one that decided the platform.
    pub(crate) fn new(platform: &Platform<'_, 't>, set: &'t TableSet, module: &'m Module) -> Self {
        let releases = platform.fitting_releases().into_iter().rev();
        Self {
            set,
            tables: platform.tables_of_any_release(),
            subtarget: platform.subtarget(LlvmVersion::NEWEST),
            machines: releases.map(|llvm| (llvm, OnceLock::new())).collect(),
            definitions: Arc::new(Definitions::of(module)),
            is_in_compile: false,
            newest_found_any: AtomicBool::new(false),
        }
    }

    /// As [`Verifier::in_compile`].
    pub(crate) fn in_compile(self, is_in_compile: bool) -> Self {
        Self { is_in_compile, ..self }
    }

    /// The findings of the newest release that each of the others makes too.
    pub(crate) fn verify(&self, function: &Function) -> Vec<Finding> {
        self.verify_declared(function, &function.declarations())
    }

    /// The same, for a caller that has the function's declarations already.
    pub(crate) fn verify_declared(
        &self,
        function: &Function,
        declarations: &Declarations,
    ) -> Vec<Finding> {
        let mut verdicts = self.verifiers().map(|it| it.verify_declared(function, declarations));
        let mut findings = verdicts.next().unwrap_or_default();
        self.newest_found_any.fetch_or(!findings.is_empty(), Ordering::Relaxed);
        while !findings.is_empty()
            && let Some(verdict) = verdicts.next()
        {
            let shared: FxHashSet<_> = verdict.iter().map(|it| (it.rule(), it.place())).collect();
            findings.retain(|it| shared.contains(&(it.rule(), it.place())));
        }
        findings
    }

    /// Whether no function so far had a finding in the newest release.
    pub(crate) fn newest_found_nothing(&self) -> bool {
        !self.newest_found_any.load(Ordering::Relaxed)
    }

    fn verifiers(&self) -> impl Iterator<Item = Verifier<'_>> {
        self.machines.iter().map(|&(llvm, ref machine)| {
            let tables = self.tables.at(llvm).or_else(|| self.set.common().at(llvm));
            // Tables that stand in for a later release may be wrong about any class.
            let build = || {
                let subtarget =
                    self.subtarget.clone().filter(|_| !tables.is_some_and(Tables::is_lent))?;
                Machine::build(self.set, Subtarget { llvm: llvm.major(), ..subtarget }).ok()
            };
            let verifier = match machine.get_or_init(build) {
                Some(machine) => Verifier::new(machine),
                None => Verifier::by_names(tables, llvm),
            };
            verifier.with_definitions(self.definitions.clone()).in_compile(self.is_in_compile)
        })
    }
}
