//! Rewrites a module for a later release of LLVM, keeping its meaning and its comments.
//!
//! ```
//! use mirkit::model::LlvmVersion;
//! use mirkit::upgrade::Upgrader;
//!
//! let old = "name: f\nbody: |\n  bb.0:\n    RETQ ; done\n";
//! let upgraded = Upgrader::to(LlvmVersion::NEWEST).with_target("x86_64").upgrade(old)?;
//! assert_eq!(upgraded.text, old.replace("RETQ", "RET64"));
//! assert!(upgraded.problems.is_empty());
//! # Ok::<(), mirkit::upgrade::Refusal>(())
//! ```

mod leftovers;
mod source;

use crate::Diagnostic;
use crate::model::LlvmVersion;
use crate::report::check::Checker;
use crate::support::text::{unended_marker, with_final_newline};
use crate::target::tables::TableSet;
use crate::target::{Evidence, Formatters, Platform, Stated, Target};
use crate::transform::upgrade;

/// The settings of an upgrade.
#[derive(Clone, Debug)]
pub struct Upgrader {
    from: Option<LlvmVersion>,
    to: LlvmVersion,
    target: Option<String>,
    tables: TableSet,
}

/// An upgraded file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Upgraded {
    /// Its text. Lines that needed no change keep their bytes.
    pub text: String,
    /// What could not be carried over, and so stands as it was. The spans refer to the old text.
    pub problems: Vec<Diagnostic>,
}

/// Why a file was not upgraded at all.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The file does not parse.
    #[error("the file has syntax errors")]
    Syntax(Vec<Diagnostic>),
    /// The file is for a later release than the one asked for.
    #[error("the file is for LLVM {from}, and cannot be taken back to {to}")]
    Downgrade {
        /// The file's release.
        from: LlvmVersion,
        /// The release asked for.
        to: LlvmVersion,
    },
    /// The release asked for is later than any that mirkit knows.
    #[error("the newest release to upgrade to is {}", LlvmVersion::NEWEST_READ)]
    Unreleased,
}

impl Upgrader {
    /// An upgrade to that release, which takes the old release and the target from each file.
    pub fn to(release: LlvmVersion) -> Self {
        Self { from: None, to: release, target: None, tables: TableSet::built_in() }
    }

    /// Takes files to be written for this release.
    #[must_use]
    pub fn with_llvm(self, llvm: impl Into<Option<LlvmVersion>>) -> Self {
        Self { from: llvm.into(), ..self }
    }

    /// Takes files to be for this triple, in place of that of the RUN line or the IR.
    #[must_use]
    pub fn with_target<'a>(self, triple: impl Into<Option<&'a str>>) -> Self {
        Self { target: triple.into().map(str::to_owned), ..self }
    }

    /// Takes the names of both releases from these tables.
    #[must_use]
    pub fn with_tables(self, tables: TableSet) -> Self {
        Self { tables, ..self }
    }

    /// Upgrades the text of a file.
    pub fn upgrade(&self, text: &str) -> Result<Upgraded, Refusal> {
        if self.to > LlvmVersion::NEWEST_READ {
            return Err(Refusal::Unreleased);
        }
        let crate::Parsed { mut module, errors, .. } =
            crate::parse(text).in_release(self.from).into_one_file();
        if !errors.is_empty() {
            return Err(Refusal::Syntax(errors));
        }
        // Inline assembly in words can be written for any release, and the rest is reported.
        let may_go_back = self.to <= LlvmVersion::NEWEST
            && module.releases().is_some_and(|it| it.contains(self.to));
        let is_of_23 = || Evidence::of_module(&module).is_in_syntax_of_23(None);
        let from = self.from.or((may_go_back && is_of_23()).then_some(self.to));
        let (stated, formatters) =
            (Stated::new(self.target.as_deref(), from), Formatters::built_in());
        let platform = Platform::of(&module, &stated, &self.tables);
        let (target, tables) = (platform.target().cloned(), platform.tables_of_any_release());
        // The code tells only the back end, and the verifier would take its first triple as stated.
        let verifies = platform.named_target().is_some();
        let releases = source::releases(&platform, self.to)?;
        let newest = releases.last().copied().unwrap_or(self.to);
        // Tables vouch for the way up to this release.
        let judged = self.to.min(LlvmVersion::NEWEST).max(newest);
        let ends = [newest, judged];
        let mut problems = Vec::new();
        if platform.own_tables().is_none() {
            problems.extend(source::unknown_target(&module, target.as_ref(), &self.tables, ends));
        }
        let formatter = target.as_ref().and_then(|target| formatters.get(target));
        let cpu = target.as_ref().and_then(Target::cpu);
        if judged <= LlvmVersion::NEWEST {
            problems.extend(upgrade::module(
                &mut module,
                &releases,
                judged,
                tables,
                cpu,
                formatter,
            ));
        }
        if self.to > LlvmVersion::NEWEST {
            let numbering = tables.at(judged).filter(|tables| !tables.is_lent());
            problems.extend(upgrade::unjudged::module(
                &mut module,
                numbering,
                &tables.backend().upgrades,
            ));
        }
        let mut upgraded = module.to_lossless();
        if unended_marker(&upgraded).is_some() {
            upgraded = with_final_newline(upgraded);
        }
        // The check makes a model of its own.
        drop(module);
        let checker = Checker::new()
            .with_tables(self.tables.clone())
            .with_llvm(self.to)
            .with_verifier(verifies)
            .with_target(target.as_ref().map(Target::triple));
        leftovers::add(&mut problems, text, &upgraded, &checker);
        Ok(Upgraded { text: upgraded, problems })
    }
}
