//! The one place that decides which target and release a file is for.
//!
//! What the user states comes first. Then come a checkpoint's header, the first RUN line that calls
//! llc, the IR, and last the names that the code uses.

use std::sync::OnceLock;

use super::evidence::{Evidence, narrow};
use super::machine::{Machine, NoMachine, Subtarget};
use super::selection::{Target, header_value, llc_arguments};
use super::tables::{TableSet, Tables};
use crate::model::{LlvmVersion, MemorySize, Module, Releases};
use crate::support::sort;
use crate::syntax::lit;

/// What is known about a file from outside it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stated {
    pub target: Option<Target>,
    pub llvm: Option<LlvmVersion>,
    /// Flags for llc, which count after the file's own, or in their place if they name a target.
    pub llc_arguments: Vec<String>,
}

impl Stated {
    pub(crate) fn new(triple: Option<&str>, llvm: Option<LlvmVersion>) -> Self {
        Self { target: triple.map(Target::new), llvm, llc_arguments: Vec::new() }
    }
}

/// What is known about a dump, which names neither its target nor its release.
pub(crate) struct DumpHints<'a> {
    /// The user's, or that of the compile.
    pub target: Option<&'a Target>,
    /// Those that the rest of the log mentions.
    pub triples: &'a [String],
    /// Those that the user, the log and the dump's layout allow.
    pub releases: Releases,
}

/// The target and the releases of one module.
pub(crate) struct Platform<'m, 't> {
    module: &'m Module,
    set: &'t TableSet,
    arguments: Vec<String>,
    target: Option<Target>,
    /// Only the names in the code tell the target, and they tell no more than the back end.
    is_inferred: bool,
    releases: Releases,
    evidence: OnceLock<Evidence>,
    machine: OnceLock<Result<Machine<'t>, NoMachine>>,
}

impl<'m, 't> Platform<'m, 't> {
    pub(crate) fn of(module: &'m Module, stated: &Stated, set: &'t TableSet) -> Self {
        let given = Target::with_llc_arguments(&Module::new(), None, &stated.llc_arguments);
        let own = if given.is_some() { Vec::new() } else { llc_arguments(module) };
        let arguments = [own, stated.llc_arguments.clone()].concat();
        let named = match &stated.target {
            Some(target) if target.cpu().is_some() => Some(target.clone()),
            target => {
                Target::with_llc_arguments(module, target.as_ref().map(Target::triple), &arguments)
            }
        };
        Self::decide(module, set, arguments, named, stated.llvm, OnceLock::new())
    }

    /// What it would be if `evidence` stood for the module's functions.
    pub(crate) fn with_evidence(&self, evidence: Evidence, stated: &Stated) -> Self {
        let (arguments, named) = (self.arguments.clone(), self.named_target().cloned());
        Self::decide(self.module, self.set, arguments, named, stated.llvm, evidence.into())
    }

    fn decide(
        module: &'m Module,
        set: &'t TableSet,
        arguments: Vec<String>,
        named: Option<Target>,
        llvm: Option<LlvmVersion>,
        evidence: OnceLock<Evidence>,
    ) -> Self {
        let gathered = || evidence.get_or_init(|| Evidence::of_module(module));
        let is_inferred = named.is_none();
        let target = named.or_else(|| gathered().target(set));
        let releases = match llvm.or_else(|| recorded_release(module)) {
            Some(release) => only(release),
            None => possible_releases(gathered(), target.as_ref(), set),
        };
        let machine = OnceLock::new();
        Self { module, set, arguments, target, is_inferred, releases, evidence, machine }
    }

    /// The platform of functions from a dump. `has_masks` says whether a machine has the register
    /// masks that they list, if they list any.
    pub(crate) fn of_dump(
        module: &'m Module,
        hints: DumpHints<'_>,
        has_masks: Option<impl Fn(&Machine<'_>) -> bool>,
        set: &'t TableSet,
    ) -> Self {
        let (target, llvm) = (hints.target.cloned(), Some(hints.releases.newest()));
        let mut platform = Self::of(module, &Stated { target, llvm, ..Stated::default() }, set);
        if hints.target.is_none() {
            platform.refine_triple(hints.triples);
        }
        if hints.releases.oldest() == hints.releases.newest() {
            return platform;
        }
        let mut releases =
            Vec::from_iter(LlvmVersion::all().filter(|&it| hints.releases.contains(it)));
        let instructions = module.functions().flat_map(|it| it.instructions().map(|id| &it[id]));
        let mut sizes = instructions.flat_map(|it| &it.memory).map(|access| access.size);
        // Only LLVM 12 prints `load 4` for `load (s32)`.
        if let Some(size) = sizes.find(|&size| size != MemorySize::Unknown) {
            narrow(&mut releases, |it| {
                (it == LlvmVersion::OLDEST) == matches!(size, MemorySize::Bytes(_))
            });
        }
        if let Some((has_masks, target)) = has_masks.zip(platform.target()) {
            narrow(&mut releases, |it| {
                Machine::new(set, target, it).is_ok_and(|it| has_masks(&it))
            });
        }
        platform.narrow_by_code(&mut releases);
        if let Some((first, last)) = releases.first().zip(releases.last()) {
            platform.releases = Releases::between(first.major(), last.major());
        }
        platform
    }

    /// Opcodes reveal the back end but not the triple. Takes the only triple in the log that suits
    /// that back end, or else guesses.
    fn refine_triple(&mut self, mentioned: &[String]) {
        let by_code = self.own_tables();
        let suits = |triple: &&str| {
            let tables = self.set.target(triple);
            tables.is_some_and(|it| by_code.is_none_or(|own| own.name() == it.name()))
        };
        let suitable = Vec::from_iter(mentioned.iter().map(String::as_str).filter(suits));
        if let [only] = suitable[..] {
            (self.target, self.is_inferred) = (Some(Target::new(only)), false);
        } else if let Some(tables) = by_code {
            let is_shown = |names: &[&str]| names.is_empty() || self.evidence().has_any(names);
            let shown = tables.backend().dumps.triples.iter().filter(|(_, names)| is_shown(names));
            let guess = suitable.into_iter().chain(shown.map(|it| it.0)).find(suits);
            self.target = guess.map(Target::new).or(self.target.take());
        }
    }

    fn evidence(&self) -> &Evidence {
        self.evidence.get_or_init(|| Evidence::of_module(self.module))
    }

    pub(crate) fn target(&self) -> Option<&Target> {
        self.target.as_ref()
    }

    /// The target, unless only the names in the code tell it.
    pub(crate) fn named_target(&self) -> Option<&Target> {
        self.target().filter(|_| !self.is_inferred)
    }

    /// The releases that the file can be for. `check` reports an error only if all of them refuse
    /// the code.
    pub(crate) fn releases(&self) -> Releases {
        self.releases
    }

    /// The possible releases that weaker evidence favours, oldest first. Never empty.
    pub(crate) fn likely_releases(&self) -> Vec<LlvmVersion> {
        let mut releases = self.all_releases();
        self.narrow_by_assembly(&mut releases);
        releases
    }

    fn narrow_by_assembly(&self, releases: &mut Vec<LlvmVersion>) {
        if releases.len() > 1 {
            self.evidence().narrow_by_assembly(releases, self.tables_of_any_release());
        }
    }

    /// Keeps those of `releases` that fit the file's opcodes, registers and classes best.
    pub(crate) fn narrow_by_code(&self, releases: &mut Vec<LlvmVersion>) {
        if releases.len() > 1 {
            self.evidence().narrow_by_code(releases, self.tables_of_any_release());
        }
    }

    /// The possible releases whose tables have all of the file's names, if any do. The rest refuse
    /// the file anyway.
    pub(crate) fn fitting_releases(&self) -> Vec<LlvmVersion> {
        let mut releases = self.all_releases();
        self.narrow_by_code(&mut releases);
        releases
    }

    /// The target's tables for every release.
    pub(crate) fn own_tables(&self) -> Option<Tables<'t>> {
        self.set.target(self.target()?.triple())
    }

    /// The target's tables, or else those that all targets share, for every release.
    pub(crate) fn tables_of_any_release(&self) -> Tables<'t> {
        self.own_tables().unwrap_or_else(|| self.set.common())
    }

    /// The same for the likely releases.
    pub(crate) fn tables(&self) -> Tables<'t> {
        self.tables_of_any_release().spanning(&self.likely_releases())
    }

    /// The machine of the newest likely release that has all of the file's names.
    pub(crate) fn machine(&self) -> Result<&Machine<'t>, NoMachine> {
        let build = || {
            let mut releases = self.fitting_releases();
            self.narrow_by_assembly(&mut releases);
            self.machine_in(releases.last().copied().unwrap_or_default())
        };
        self.machine.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    /// The machine of one release, whatever the file says about that.
    pub(crate) fn machine_in(&self, llvm: LlvmVersion) -> Result<Machine<'t>, NoMachine> {
        Machine::build(self.set, self.subtarget(llvm).ok_or(NoMachine::NoTarget)?)
    }

    /// All that selects the machine of one release, if the target is known.
    pub(crate) fn subtarget(&self, llvm: LlvmVersion) -> Option<Subtarget> {
        let target = self.target()?;
        let values = |flag| lit::flag_values(&self.arguments, flag);
        let by_flag: Vec<_> = values("mattr").chain(values("target-feature")).collect();
        let in_ir = |key| self.module.ir().into_iter().flat_map(move |ir| ir.attribute_values(key));
        let mut by_ir: Vec<_> = in_ir("target-features").collect();
        sort::ascending(&mut by_ir);
        by_ir.dedup();
        let budgets = self.tables_of_any_release().backend().quirks.budget_attributes;
        Some(Subtarget {
            has_budget: budgets.iter().any(|key| in_ir(key).next().is_some()),
            has_reserving_option: self.arguments.iter().any(|it| is_reserving_option(it)),
            triple: self.with_system(target.triple()),
            is_inferred: self.is_inferred,
            llvm: llvm.major(),
            cpu: target.cpu().map(str::to_owned),
            lists_all_features: by_flag.is_empty() && by_ir.len() == 1,
            features_by_flag: by_flag.join(","),
            is_cpu_from_ir: values("mcpu").next().is_none() && in_ir("target-cpu").next().is_some(),
            features: [by_flag, by_ir].concat().join(","),
        })
    }

    /// `-march` replaces only the architecture of the triple that llc would otherwise take.
    fn with_system(&self, triple: &str) -> String {
        let flag = |name| lit::flag_value(&self.arguments, name);
        let whole = flag("mtriple").or_else(|| self.module.ir()?.triple());
        match whole.and_then(|it| it.split_once('-')).filter(|_| flag("march") == Some(triple)) {
            Some((_, system)) => format!("{triple}-{system}"),
            None => triple.to_owned(),
        }
    }

    fn all_releases(&self) -> Vec<LlvmVersion> {
        let majors = self.releases.oldest().major()..=self.releases.newest().major();
        majors.filter_map(LlvmVersion::new).collect()
    }
}

/// Such as `-reserve-regs-for-regalloc=X8` or `-sparc-reserve-app-registers`.
fn is_reserving_option(argument: &str) -> bool {
    argument.starts_with('-')
        && argument.split('=').next().is_some_and(|it| it.contains("-reserve-"))
}

fn only(version: LlvmVersion) -> Releases {
    Releases::between(version.major(), version.major())
}

/// The release in a checkpoint's header.
fn recorded_release(module: &Module) -> Option<LlvmVersion> {
    ["llc", "clang"].into_iter().find_map(|tool| header_value(module, tool))?.parse().ok()
}

fn possible_releases(evidence: &Evidence, target: Option<&Target>, set: &TableSet) -> Releases {
    let mut with_tables = set.common().releases();
    let oldest = with_tables.next().unwrap_or_default();
    let newest = with_tables.next_back().unwrap_or(oldest);
    let known = Releases::between(oldest.major(), newest.major());
    let unjudged = LlvmVersion::NEWEST_READ;
    match evidence.by_keys {
        // A newer release than the tables have must show itself.
        Some(by_keys)
            if newest == LlvmVersion::NEWEST
                && by_keys.contains(unjudged)
                && evidence.is_in_syntax_of_23(target) =>
        {
            only(unjudged)
        }
        Some(by_keys) if set.is_built_in() => {
            by_keys.intersect(known).unwrap_or(only(by_keys.oldest()))
        }
        // If no release has all the keys, the newest says which to change.
        by_keys => by_keys.and_then(|it| it.intersect(known)).unwrap_or(only(newest)),
    }
}
