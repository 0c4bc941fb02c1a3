//! Stopping a compile at a boundary, and resuming it from the file that the user has edited.

mod changes;
mod drift;
mod format;
#[cfg(fuzzing)]
pub mod fuzzing;
mod losses;
mod plain;
mod replay;
mod restart;
mod resume;

pub(crate) use plain::resume_plain;
pub(crate) use resume::{Checkpoint, Resume};

use super::{Boundary, Bridge, Compile, Error, Llc, Pipeline};
use crate::model::Function;
use format::{Fingerprint, Record, Replay, Stage};

/// Hears what the user should know although the work goes on.
pub(crate) trait Listener {
    fn note(&self, message: &str);
    fn warn(&self, message: &str);
    /// What llc wrote to standard error in the run that counts.
    fn llc_said(&self, messages: &str);
}

/// A compile, and the means of stopping it.
pub(crate) struct Driver<'a> {
    compile: Compile,
    pipeline: Pipeline,
    /// Without the bridge, the reason why.
    bridge: Result<Bridge, String>,
    listener: &'a dyn Listener,
}

impl<'a> Driver<'a> {
    /// `pipeline` is that of `compile`.
    pub(crate) fn new(
        compile: Compile,
        pipeline: Pipeline,
        wants_bridge: bool,
        listener: &'a dyn Listener,
    ) -> Self {
        let bridge = find_bridge(&compile.llc, wants_bridge, listener);
        Self { compile, pipeline, bridge, listener }
    }

    /// Runs the compile to `boundary`, and returns the checkpoint.
    pub(crate) fn stop(&self, boundary: &Boundary) -> Result<String, Error> {
        let mir = self.mir_at(boundary)?;
        Ok(self.checkpoint(boundary, &mir, Vec::new()))
    }

    /// The MIR of the unedited compile.
    fn mir_at(&self, boundary: &Boundary) -> Result<String, Error> {
        match &self.bridge {
            Ok(bridge) => Ok(self.replay_to(bridge, &[], boundary)?.mir),
            Err(_) => self.llc_stops_at(boundary),
        }
    }

    fn checkpoint(&self, boundary: &Boundary, mir: &str, earlier: Vec<Stage>) -> String {
        let module = crate::parse(mir).module;
        if let Err(reason) = &self.bridge {
            for loss in losses::certain(&module) {
                self.listener.warn(&format!(
                    "{loss}; only the bridge can resume this checkpoint, and {reason}"
                ));
            }
        }
        let Compile { llc, source, flags, triple } = self.compile.clone();
        let fingerprint = |function: &Function| {
            (function.name().to_string(), Fingerprint::of_function(document(function, mir)))
        };
        let replay = Replay {
            module_name: source.name.clone(),
            triple,
            ir: Fingerprint::of_ir(module.ir()),
            functions: module.functions().map(fingerprint).collect(),
            earlier,
            ..Replay::default()
        };
        let (release, host) = (llc.release().to_owned(), llc.host().to_owned());
        Record { release, host, flags, boundary: boundary.clone(), source, replay }.write(mir)
    }
}

fn find_bridge(llc: &Llc, is_wanted: bool, listener: &dyn Listener) -> Result<Bridge, String> {
    if !is_wanted {
        return Err("--no-bridge was given".to_owned());
    }
    let found = Bridge::for_llc(llc, &|message| listener.note(message));
    let found = found.map_err(|error| error.to_string());
    if let Err(reason) = &found
        && Bridge::supports(llc)
    {
        listener.warn(&format!("going on without the bridge: {reason}"));
        return Err("it could not be built".to_owned());
    }
    found
}

/// The text of `function`, which was parsed from `text`.
fn document<'t>(function: &Function, text: &'t str) -> &'t str {
    function.span().map_or("", |span| &text[span.range()])
}
