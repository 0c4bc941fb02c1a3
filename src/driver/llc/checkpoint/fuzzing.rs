//! The fuzzer's way into the checkpoint reader, which is private.

use super::Checkpoint;
use super::format::Fingerprint;
use crate::driver::llc::Error;

/// What was read from a checkpoint.
pub struct Reading {
    /// Everything that it records about its compile, in a form to compare.
    pub record: String,
    /// A new checkpoint with that record.
    pub rewritten: String,
    /// Whether `resume` would refuse its header as edited.
    pub has_edited_header: bool,
}

/// Does all that `resume` does with `text` before it needs llc. Gives `None` for plain MIR.
pub fn read_checkpoint(text: &str) -> Result<Option<Reading>, Error> {
    let Some(checkpoint) = Checkpoint::read(text)? else { return Ok(None) };
    // Of these, only a panic is a finding.
    _ = checkpoint.version();
    _ = checkpoint.revisions();
    _ = checkpoint.ir_is_edited().then(|| checkpoint.refuse_ir_edit(Some(text)));

    let mut record = checkpoint.record;
    let has_edited_header = record.edited_header(text).is_some();
    // Writing makes this anew.
    record.replay.header = Fingerprint::default();
    let shown = format!("{record:?}");
    Ok(Some(Reading { record: shown, rewritten: record.write(""), has_edited_header }))
}
