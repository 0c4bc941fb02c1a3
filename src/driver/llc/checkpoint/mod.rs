//! Stopping a compile at a boundary, and resuming it from the file that the user has edited.

mod assembly;
mod changes;
mod drift;
mod format;
#[cfg(fuzzing)]
pub mod fuzzing;
mod ignored;
mod losses;
mod plain;
mod recording;
mod replay;
mod restart;
mod resume;
mod short;
mod validated;
mod verified;

pub(crate) use plain::resume_plain;
pub(crate) use resume::{Checkpoint, Resume};
pub(crate) use validated::Validation;
pub(crate) use verified::mistakes_in_plain;

use std::collections::BTreeSet;

use super::{Boundary, Bridge, Compile, CompileOutput, Error, Llc, Pipeline, Tool};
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
    /// The functions that a checkpoint is to show, unless that is all of them.
    only: Option<BTreeSet<String>>,
    listener: &'a dyn Listener,
}

impl<'a> Driver<'a> {
    /// `pipeline` is that of `compile`.
    pub(crate) fn new(
        compile: Compile,
        pipeline: Pipeline,
        wants_bridge: bool,
        listener: &'a dyn Listener,
    ) -> Result<Self, Error> {
        compile.demand_last_step()?;
        let (compile, bridge) = match compile.llc.kind() {
            Tool::Llc => {
                let bridge = find_bridge(&compile.llc, wants_bridge, listener);
                (compile, bridge)
            }
            Tool::Clang => {
                let bridge = bridge_for_clang(&compile.llc, wants_bridge, listener)?;
                (compile.recorded(&pipeline, &bridge, listener)?, Ok(bridge))
            }
        };
        Ok(Self { compile, pipeline, bridge, only: None, listener })
    }

    /// Runs the compile to `boundary`, and returns the checkpoint.
    pub(crate) fn stop(&self, boundary: &Boundary) -> Result<Vec<u8>, Error> {
        let made = self.mir_at(boundary)?;
        if let Some(warning) = losses::position_independence(&self.compile) {
            self.listener.warn(&warning);
        }
        self.deliver_checkpoint(boundary, made, Vec::new())
    }

    /// The MIR of the unedited compile.
    fn mir_at(&self, boundary: &Boundary) -> Result<CompileOutput, Error> {
        match &self.bridge {
            Ok(bridge) => Ok(self.replay_to(bridge, &[], boundary)?.mir),
            Err(_) => self.llc_stops_at(boundary),
        }
    }

    /// Takes `made` for the run that counts, and returns its output.
    fn deliver(&self, made: CompileOutput) -> Result<Vec<u8>, Error> {
        let output = made.deliver()?;
        self.listener.llc_said(&output.messages);
        Ok(output.bytes)
    }

    fn deliver_checkpoint(
        &self,
        boundary: &Boundary,
        mir: CompileOutput,
        earlier: Vec<Stage>,
    ) -> Result<Vec<u8>, Error> {
        let text = self.checkpoint(boundary, &self.shortened(&mir.text()), earlier);
        self.deliver(mir.with_text(text.into_bytes()))
    }

    fn checkpoint(&self, boundary: &Boundary, mir: &str, earlier: Vec<Stage>) -> String {
        let module = crate::parse(mir).module;
        if let Err(reason) = &self.bridge {
            for loss in losses::certain(&module) {
                self.listener.warn(&format!(
                    "{loss}; only the bridge can resume this checkpoint, and {reason}"
                ));
            }
            if let Some(loss) = self.callees_registers(&module, boundary) {
                self.listener
                    .warn(&format!("{loss}; the bridge shows the real code, but {reason}"));
            }
        }
        let Compile { llc, source, flags, triple, .. } = self.compile.clone();
        let fingerprint = |function: &Function| {
            (function.name().to_string(), Fingerprint::of_function(document(function, mir)))
        };
        let replay = Replay {
            module_name: source.name.clone(),
            triple,
            ir: Fingerprint::of_ir(module.ir()),
            functions: module.functions().map(fingerprint).collect(),
            earlier,
            only: self.only.clone(),
            faulty: Some(verified::faulty(
                &module,
                llc.version(),
                flags.words().map(str::to_owned).collect(),
            )),
            ..Replay::default()
        };
        let (release, host) = (llc.release().to_owned(), llc.host().to_owned());
        let (flags, boundary) = (flags.words().map(str::to_owned).collect(), boundary.clone());
        Record { tool: llc.kind(), release, host, flags, boundary, source, replay }.write(mir)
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

/// clang cannot start from MIR, so nothing can stand in for the bridge.
fn bridge_for_clang(
    clang: &Llc,
    is_wanted: bool,
    listener: &dyn Listener,
) -> Result<Bridge, Error> {
    let found = match is_wanted {
        true => Bridge::for_llc(clang, &|message| listener.note(message)),
        false => Err(Error::environment("--no-bridge was given")),
    };
    found.map_err(|reason| {
        Error::environment(format!(
            "only the bridge can stop or resume clang, and {reason}. Without it, have clang write \
             IR with `-S -emit-llvm`, and stop llc on that"
        ))
    })
}

/// The text of `function`, which was parsed from `text`.
fn document<'t>(function: &Function, text: &'t str) -> &'t str {
    function.span().map_or("", |span| &text[span.range()])
}
