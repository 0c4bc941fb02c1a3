//! Validating a change of a trace, with the pairs and the doubts of `mirkit validate`.

use super::AnalysisContext;
use super::facts::NewError;
use crate::driver::audit::{self, Pair};
use crate::driver::llc::PassInstance;
use crate::driver::stages::Outline;
use crate::model::Function;
use crate::report::import::Importer;
use crate::verify::validate::{Side, Verdict, only_moves_code};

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
    pub(super) fn finding(
        &self,
        after: &Function,
        setting: &AnalysisContext<'_>,
    ) -> Option<NewError> {
        let (before, pass) = (self.pair.versions[0].function(), &*self.pair.judged_as);
        let mut verdict = setting.validator.as_ref()?.validate(before, after, Some(pass)).ok()?;
        if matches!(verdict, Verdict::Different(_))
            && let Some(why) = self.doubt(setting)
        {
            verdict.allow_for_dump(&why);
        }
        // A pass that rewrites code is often beyond the validator, and that is no reason to mark it.
        if matches!(verdict, Verdict::CannotTell(_)) && !only_moves_code(pass) {
            return None;
        }
        let mut notes = verdict.finding()?.notes.iter();
        let since = self.since.as_ref().map(|pass| format!(" (judged from before {pass})"));
        Some(NewError {
            source: "validate",
            message: format!("{verdict}{}", since.unwrap_or_default()),
            span: notes.find(|note| note.side == Side::After).and_then(|note| note.span),
            is_doubt: !matches!(verdict, Verdict::Different(_)),
        })
    }

    fn doubt(&self, AnalysisContext { dialect, .. }: &AnalysisContext<'_>) -> Option<String> {
        if !dialect.is_from_dumps {
            return None;
        }
        let importer = Importer::of(dialect.target.clone(), dialect.release);
        let dumps = self.pair.versions.iter().filter_map(|it| importer.read_alone(it.text()).ok());
        self.missing_passes.map(str::to_owned).or_else(|| audit::loss(dumps))
    }
}
