//! Dumps carry less than MIR, and a difference that may come of that is no alarm.

use super::{Audit, Uncleared};
use crate::driver::llc::Error;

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
        let has_pass = |name| self.outline.passes.iter().any(|pass| pass.id.name == name);
        if self.is_of_log() && !pair.is_input_shown && !LANDMARKS.into_iter().all(has_pass) {
            let why =
                "the log may leave out passes ahead of this one; make it with -print-after-all";
            return Ok(Some(why.to_owned()));
        }
        let [before, after] = pair.places.map(|place| self.import(place));
        let mut notes = before?.notes.into_iter().chain(after?.notes);
        Ok(notes.find(|note| note.is_warning()).map(|note| note.to_string()))
    }

    /// Whether the compile is a saved log.
    pub(crate) fn is_of_log(&self) -> bool {
        self.outline.full_release.is_none()
    }
}
