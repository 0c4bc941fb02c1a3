//! Dumps carry less than MIR, and a difference that may come of that is no alarm.

use super::{Audit, Uncleared};
use crate::driver::llc::Error;
use crate::driver::stages::Outline;
use crate::report::import::Imported;

/// Every compile runs these ahead of most passes that can be judged, and nobody asks for dumps of
/// both by name.
const LANDMARKS: [&str; 2] = ["finalize-isel", "localstackalloc"];

impl Audit<'_> {
    /// Turns "different" into "cannot tell" where the dumps leave room for doubt.
    pub(super) fn allow_for_dumps(&self, pair: &mut Uncleared) -> Result<(), Error> {
        if pair.is_different()
            && let Some(why) = self.doubt(pair)?
        {
            pair.verdict.allow_for_dump(&why);
        }
        Ok(())
    }

    fn doubt(&self, pair: &Uncleared) -> Result<Option<String>, Error> {
        if !self.outline.is_from_dumps {
            return Ok(None);
        }
        if let Some(why) = missing_passes(&self.outline, pair.is_input_shown) {
            return Ok(Some(why.to_owned()));
        }
        let dumps = [pair.compared.place, pair.places[1]].into_iter().filter(|it| it.is_dump);
        Ok(loss(dumps.map(|place| self.import(place)).collect::<Result<Vec<_>, _>>()?))
    }

    /// Whether the compile is a saved log.
    pub(crate) fn is_of_log(&self) -> bool {
        self.outline.full_release.is_none()
    }
}

/// Why a change may be the work of a pass that a saved log does not show.
pub(crate) fn missing_passes(outline: &Outline, is_input_shown: bool) -> Option<&'static str> {
    let has_pass = |name| outline.passes.iter().any(|pass| pass.id.name == name);
    (outline.full_release.is_none() && !is_input_shown && !LANDMARKS.into_iter().all(has_pass))
        .then_some("the log may leave out passes ahead of this one; make it with -print-after-all")
}

/// What these dumps lack that could make right code seem wrong.
pub(crate) fn loss(versions: impl IntoIterator<Item = Imported>) -> Option<String> {
    let mut notes = versions.into_iter().flat_map(|it| it.notes);
    notes.find(|note| note.is_warning()).map(|note| note.to_string())
}
