//! What a search has found, for a person and as JSON.

use std::fmt::Write;

use serde::Serialize;
use serde_json::{Value, json};

use super::blame::Origin;
use super::judge::Tally;
use super::trials::{Trials, Workspace};
use crate::driver::stages::Pass;
use crate::support::demangle::demangled;
use crate::support::sort;
use crate::support::text::counted;

const FORMAT_VERSION: u32 = 1;

const SANITIZERS: &str = "Undefined behaviour in the program can do the same. Rule that out with \
                          -fsanitize=address,undefined and with -fsanitize=memory, or in Rust with Miri.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Verdict {
    /// A file at least has been named.
    Found,
    PassesAsBuilt,
    NoGoodBuild,
    TooFlaky,
    /// A file has been named, but the fault is likely its own.
    UndefinedBehavior,
}

/// Why a pass is called guilty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Evidence {
    Validate,
    /// Of a pass of the code generator.
    Skipping,
    /// The same, of a pass of the IR optimiser.
    Optimizer,
    OtherSelector,
    /// There the code first differs with and without a wrapper of clang.
    Wrapper,
}

/// A difference that the validator has found.
pub(crate) struct Miscompile {
    pub function: String,
    pub origin: Origin,
    pub(super) pass: Pass,
    pub(super) text: String,
    pub(super) json: Value,
}

/// A file or a crate that the failure needs.
#[derive(Default)]
pub(super) struct Culprit {
    pub file: String,
    /// The symbols that the failure needs.
    pub functions: Vec<String>,
    pub pass: Option<(String, Evidence)>,
    /// A pass that the failure needs, but that is not called guilty.
    pub exposed_by: Option<String>,
    /// Where no pass is guilty, those that the validator has not cleared.
    pub uncleared: Vec<String>,
    /// The search has got as far as asking about passes.
    pub has_tried_passes: bool,
    pub finding: Option<Miscompile>,
    /// A difference that the failure is not known to need.
    pub unconfirmed: Option<Miscompile>,
    pub has_undefined_behavior: bool,
    /// What a wrapper changes, if that is the evidence.
    pub diff: String,
    /// What the test has shown, a sentence each.
    pub observations: Vec<String>,
}

/// What one round of trials has come to.
#[derive(Default)]
pub(super) struct Search {
    /// How the build that passes was made, as in "with the back end at -O0".
    pub good: Option<String>,
    /// The other ways that were tried.
    pub unhelpful: Vec<String>,
    /// Those that gave nothing to test.
    pub unbuildable: Vec<String>,
    /// A difference that was found without a good build.
    pub unconfirmed: Option<Miscompile>,
    pub culprits: Vec<Culprit>,
    pub has_other_fault: bool,
}

pub(crate) struct Report {
    pub verdict: Verdict,
    search: Search,
    trials: usize,
    is_flaky: bool,
    as_built: Tally,
    last_failure: String,
    last_unbuildable: String,
}

impl Culprit {
    /// Whether its machine code shows a fault, whatever the test does.
    pub(super) fn is_seen_in_code(&self) -> bool {
        matches!(self.pass, Some((_, Evidence::Validate | Evidence::Wrapper)))
    }

    /// Withdraws the charge against a pass, since the file has undefined behaviour.
    pub(super) fn blame_the_program(&mut self) {
        let needed = self.pass.take().filter(|it| it.1 != Evidence::Validate).map(|it| it.0);
        self.exposed_by = self.exposed_by.take().or(needed);
        self.unconfirmed = self.finding.take().or(self.unconfirmed.take());
        self.has_undefined_behavior = true;
    }

    fn function(&self) -> Option<&String> {
        self.finding.as_ref().map(|it| &it.function).or(self.functions.first())
    }

    fn text(&self, out: &mut String) {
        let unknown = || "not found".to_owned();
        let functions = Vec::from_iter(self.functions.iter().map(|it| demangled(it))).join(" and ");
        let functions = if functions.is_empty() { unknown() } else { functions };
        let pass = self.pass.as_ref().map_or_else(unknown, |it| it.0.clone());
        _ = writeln!(out, "file:     {}\nfunction: {functions}\npass:     {pass}", self.file);
        let source = self.finding.as_ref().map(|it| &it.json["source"]);
        if let Some((file, line)) =
            source.and_then(|it| it["file"].as_str().zip(it["line"].as_u64()))
        {
            _ = writeln!(out, "source:   {file}:{line}");
        }
        out.push_str("\nEvidence:\n");
        self.observations.iter().chain(&self.reasons()).for_each(|it| _ = writeln!(out, "- {it}"));
        let shown = self.finding.as_ref().map_or(&self.diff, |it| &it.text);
        if !shown.is_empty() {
            _ = write!(out, "\n{shown}");
        }
    }

    /// The sentences about the pass.
    fn reasons(&self) -> Vec<String> {
        let needs = |pass| format!("The test passes until {pass} runs, with later passes skipped.");
        let unproven = "The validator has found no difference, so it may only expose the fault.";
        let mut reasons = Vec::new();
        match (&self.pass, &self.exposed_by) {
            (_, exposer) if self.has_undefined_behavior => {
                reasons.extend(exposer.iter().map(needs));
                reasons.push(
                    "With this file at -O0 the test passes, and it fails once undefined behaviour traps. \
                     So mend the program first: -fsanitize=address,undefined or -fsanitize=memory shows where."
                        .into(),
                );
            }
            (Some((pass, Evidence::Validate)), exposer) => {
                // llc 13 to 15 give every target's selector the name `amdgpu-isel`.
                let title = self.finding.as_ref().map(|it| &it.pass.title).filter(|it| *it != pass);
                let title = title.map(|it| format!(" ({it})")).unwrap_or_default();
                reasons.push(format!(
                    "The validator finds that {pass}{title} changes what the function computes."
                ));
                reasons.extend(exposer.iter().map(|it| {
                    format!("The failure also needs {it}, which only exposes the fault.")
                }));
            }
            (Some((pass, Evidence::Skipping)), _) => reasons.extend([needs(pass), unproven.into(), SANITIZERS.into()]),
            (Some((pass, Evidence::Optimizer)), _) => {
                let stage = "That is a pass of the IR optimiser, and the back end is not known to be at fault.";
                reasons.extend([needs(pass), stage.into(), SANITIZERS.into()]);
            }
            (Some((pass, Evidence::OtherSelector)), _) => {
                reasons.push(format!(
                    "The test fails with {pass} even at -O0, and passes with GlobalISel."
                ));
                reasons.push(unproven.into());
            }
            (Some((pass, Evidence::Wrapper)), _) => reasons.push(format!(
                "Its code first differs from clang's own at {pass}, so the wrapper changes that pass or adds one next to it."
            )),
            (None, _) if !self.has_tried_passes => reasons.push(SANITIZERS.into()),
            (None, exposer) => {
                reasons.push(match exposer {
                    Some(it) => format!("The failure needs {it}, but the validator has cleared that pass."),
                    None => "No one pass is known to matter, and the validator has found nothing that explains the failure.".into(),
                });
                let uncleared = self.uncleared.join(", ");
                reasons.extend(
                    (!uncleared.is_empty()).then(|| format!("It has not cleared: {uncleared}.")),
                );
                reasons.push(SANITIZERS.into());
            }
        }
        reasons
    }

    fn json(&self) -> Value {
        json!({
            "file": self.file,
            "function": self.function(),
            "functions": self.functions,
            "pass": self.pass.as_ref().map(|it| &it.0),
            "evidence": self.pass.as_ref().map(|it| it.1),
            "exposed_by": self.exposed_by,
            "not_cleared": self.uncleared,
            "finding": self.finding.as_ref().map(|it| &it.json),
        })
    }
}

impl Report {
    pub(super) fn passes_as_built<W: Workspace>(trials: &Trials<'_, W>) -> Self {
        Self { verdict: Verdict::PassesAsBuilt, ..Self::of(trials, None) }
    }

    /// There is no `search` if the test is too flaky for one.
    pub(super) fn of<W: Workspace>(trials: &Trials<'_, W>, search: Option<Search>) -> Self {
        let verdict = match &search {
            Some(search) if search.culprits.is_empty() => Verdict::NoGoodBuild,
            Some(search)
                if search.culprits.iter().any(|it| it.has_undefined_behavior)
                    && !search.culprits.iter().any(Culprit::is_seen_in_code) =>
            {
                Verdict::UndefinedBehavior
            }
            Some(_) => Verdict::Found,
            None => Verdict::TooFlaky,
        };
        let mut search = search.unwrap_or_default();
        sort::by_key(&mut search.culprits, |it| (it.finding.is_none(), it.pass.is_none()));
        Self {
            verdict,
            search,
            trials: trials.count,
            is_flaky: trials.is_flaky(),
            as_built: trials.as_built(),
            last_failure: trials.last_failure.clone(),
            last_unbuildable: trials.last_unbuildable.clone(),
        }
    }

    /// A difference to reduce. It is a bug of the compiler, whether the test needs it or not.
    pub(crate) fn finding(&self) -> Option<&Miscompile> {
        self.search.culprits.first().and_then(|it| it.finding.as_ref()).or(self.unconfirmed())
    }

    fn unconfirmed(&self) -> Option<&Miscompile> {
        let Search { unconfirmed, culprits, .. } = &self.search;
        unconfirmed.as_ref().or_else(|| culprits.iter().find_map(|it| it.unconfirmed.as_ref()))
    }

    pub(crate) fn text(&self) -> String {
        let (mut out, search) = (String::new(), &self.search);
        if let count @ 2.. = search.culprits.len() {
            _ = writeln!(out, "The failure needs {count} files together.\n");
        }
        for culprit in &search.culprits {
            culprit.text(&mut out);
            out.push('\n');
        }
        if search.has_other_fault {
            out.push_str(
                "There is a second fault: the test also fails with all other code as built.\n",
            );
        }
        if let Some(Miscompile { function, pass, .. }) = self.unconfirmed() {
            _ = writeln!(
                out,
                "Unconfirmed: `mirkit validate` finds that {} changes what {} computes, but the \
                 failure is not known to come from that.\n",
                pass.id.name,
                demangled(function)
            );
        }
        let trials = counted(self.trials, "trial");
        let flaky = if self.is_flaky { " of a flaky test" } else { "" };
        _ = match self.verdict {
            Verdict::Found => writeln!(out, "found in {trials}{flaky}"),
            Verdict::PassesAsBuilt => {
                writeln!(
                    out,
                    "nothing to find: the test has passed as built, in {trials}. If it fails only rarely, give --repeat"
                )
            }
            Verdict::TooFlaky => {
                writeln!(
                    out,
                    "As built, the test has failed in {} of {}. If it fails only rarely, give \
                     --repeat.\n{SANITIZERS}\n\ncannot tell: the test is too flaky, in {trials}",
                    self.as_built.failures,
                    counted(self.as_built.runs(), "run")
                )
            }
            Verdict::UndefinedBehavior => {
                writeln!(
                    out,
                    "cannot tell: the program seems to have undefined behaviour, in {trials}{flaky}"
                )
            }
            Verdict::NoGoodBuild => {
                _ = writeln!(out, "The test fails\n- as built");
                search.unhelpful.iter().for_each(|it| _ = writeln!(out, "- {it}"));
                if !self.last_failure.is_empty() {
                    _ = writeln!(out, "\nIts output ends:\n{}", self.last_failure);
                }
                if !search.unbuildable.is_empty() {
                    let ways = search.unbuildable.join(", or ");
                    _ = writeln!(
                        out,
                        "\nThe program cannot be built {ways}:\n{}",
                        self.last_unbuildable
                    );
                }
                writeln!(
                    out,
                    "\nIf the test passes with another compiler or other flags, name them with \
                     --good-compiler or --good-flags.\n`mirkit validate` needs no good build, and takes \
                     the same -p or compile.\nThe test or --build must link the \
                     objects, and neither may compile a file that is up to date.\n{SANITIZERS}\n\n\
                     cannot tell: no build has passed, in {trials}{flaky}"
                )
            }
        };
        out
    }

    pub(crate) fn json(&self) -> Value {
        let culprits = Vec::from_iter(self.search.culprits.iter().map(Culprit::json));
        let first = |key: &str| culprits.first().map(|it| it[key].clone());
        json!({
            "version": FORMAT_VERSION,
            "verdict": self.verdict,
            "file": first("file"),
            "function": first("function"),
            "pass": first("pass"),
            "evidence": first("evidence"),
            "good_build": self.search.good,
            "trials": self.trials,
            "flaky": self.is_flaky,
            "other_fault": self.search.has_other_fault,
            "unconfirmed": self.unconfirmed().map(|it| &it.json),
            "culprits": culprits,
        })
    }
}
