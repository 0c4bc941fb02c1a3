//! Validating a change of a trace, with the pairs and the doubts of `mirkit validate`.

use rustc_hash::FxHashMap;

use super::AnalysisContext;
use super::facts::NewError;
use crate::driver::audit::{self, Baseline, Pair};
use crate::driver::llc::PassInstance;
use crate::driver::stages::{Outline, Stage};
use crate::execute::{Input, Limits, Meanings, Retired, Runner};
use crate::model::{Function, InstId, Module};
use crate::report::import::Importer;
use crate::verify::validate::{Side, Verdict, Witness, only_moves_code};

/// More than any run of the validator takes.
const REPLAY_LIMITS: Limits = Limits::new(1_000_000, 32 << 20);
/// Of an instruction that runs more often, only the first results and the last are kept.
const KEPT_RESULTS: usize = 4;

/// The two versions of a function, run on an input on which they differ.
pub(super) struct Replay {
    /// Where the first version is from.
    pub baseline: Baseline,
    pub runs: [Run; 2],
}

pub(super) struct Run {
    /// The code, in the spelling that is shown.
    pub stage: Stage,
    /// As `mirkit run` takes it.
    pub input: String,
    /// Such as `returns with $eax = 0x1`.
    pub result: String,
    pub executed: FxHashMap<InstId, Executions>,
}

#[derive(Default)]
pub(super) struct Executions {
    pub count: usize,
    /// What the instruction wrote each time, such as `$eax = 0x1`.
    pub results: Vec<String>,
}

/// A change that can be judged.
pub(super) struct ValidationJob {
    pair: Pair,
    /// The allocator, where the change is all from it to the rewriter.
    since: Option<PassInstance>,
    missing_passes: Option<&'static str>,
}

impl ValidationJob {
    pub(super) fn new(pair: Pair, outline: &Outline) -> Self {
        Self {
            since: (pair.pass != pair.last_pass).then(|| outline.passes[pair.pass].id.clone()),
            missing_passes: audit::missing_passes(outline, pair.is_input_shown),
            pair,
        }
    }

    /// `after` is the pair's second version, in the spelling that is shown.
    pub(super) fn finding(&self, after: &Stage, cx: &AnalysisContext<'_>) -> Option<NewError> {
        let (before, pass) = (self.pair.versions[0].function(), &*self.pair.judged_as);
        let validator = cx.validator.as_ref()?;
        let mut verdict = match self.pair.basis {
            Baseline::Stage(_) => validator.validate(before, after.function(), Some(pass)).ok()?,
            // Forced paths cannot see through instruction selection.
            Baseline::Reference => {
                validator.validate_stages(&[before, after.function()]).pop()??
            }
            Baseline::NoReference => return None,
        };
        if matches!(verdict, Verdict::Different(_))
            && let Some(why) = self.doubt(cx)
        {
            verdict.allow_for_dump(&why);
        }
        // A pass that rewrites code is often beyond the validator, and that is no reason to mark it.
        // An input on which the versions part is one.
        let witness = verdict.finding()?.witness();
        if matches!(verdict, Verdict::CannotTell(_)) && witness.is_none() && !only_moves_code(pass)
        {
            return None;
        }
        let mut notes = verdict.finding()?.notes.iter();
        let since = self.since.as_ref().map(|pass| format!(" (judged from before {pass})"));
        Some(NewError {
            source: "validate",
            message: format!("{verdict}{}", since.unwrap_or_default()),
            span: notes.find(|note| note.side == Side::After).and_then(|note| note.span),
            is_doubt: !matches!(verdict, Verdict::Different(_)),
            replay: witness.and_then(|it| self.replay(it, after, cx)),
        })
    }

    fn replay(&self, witness: &Witness, after: &Stage, cx: &AnalysisContext<'_>) -> Option<Replay> {
        let (mut module, meanings) = (Module::new(), Meanings::built_in());
        module.set_ir(cx.ir.cloned());
        let runner =
            Runner::new(&module, cx.machine.ok()?, &meanings).ok()?.with_limits(REPLAY_LIMITS);
        let shown = |stage: &Stage| if stage.is_dump { stage.as_mir() } else { stage.clone() };
        let versions = [(Side::Before, &self.pair.versions[0]), (Side::After, after)];
        let runs = versions.map(|(side, stage)| {
            let (stage, input) = (shown(stage), witness.input(side));
            Run {
                executed: execute(&runner, stage.function(), input),
                stage,
                input: input.to_string(),
                result: witness.result(side).to_owned(),
            }
        });
        Some(Replay { baseline: self.pair.basis, runs })
    }

    fn doubt(&self, AnalysisContext { code_target, .. }: &AnalysisContext<'_>) -> Option<String> {
        if !code_target.is_from_dumps {
            return None;
        }
        let importer = Importer::of(code_target.target.clone(), code_target.release);
        let dumps = self.pair.versions.iter().filter_map(|it| importer.read_alone(it.text()).ok());
        self.missing_passes.map(str::to_owned).or_else(|| audit::loss(dumps))
    }
}

/// What each instruction that runs writes. An input that cannot be set gives no values.
fn execute(
    runner: &Runner<'_>,
    function: &Function,
    input: &Input,
) -> FxHashMap<InstId, Executions> {
    let mut executed = FxHashMap::<_, Executions>::default();
    let record = |retired: Retired| {
        let Some(id) = retired.location.instruction.filter(|_| retired.depth <= 1) else { return };
        let Executions { count, results } = executed.entry(id).or_default();
        *count += 1;
        results.truncate(KEPT_RESULTS - 1);
        results.push(crate::report::run::writes(&retired).join(", "));
    };
    runner.trace(function, input, record).map_or_else(|_| FxHashMap::default(), |_| executed)
}
