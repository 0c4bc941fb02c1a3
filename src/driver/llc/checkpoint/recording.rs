//! Turning a clang command into a compile that needs no file: clang's own IR, and its back end.

use std::thread;
use std::time::SystemTime;

use super::Listener;
use crate::driver::llc::flags::demand_recordable;
use crate::driver::llc::{Bridge, BridgedCompile, Compile, Error, Extent, Flags, Pipeline, Source};
use crate::support::process::Interruption;

impl Compile {
    /// The compile for a checkpoint to hold. It has been seen to give the command's own bytes.
    pub(super) fn recorded(
        mut self,
        pipeline: &Pipeline,
        bridge: &Bridge,
        listener: &dyn Listener,
    ) -> Result<Self, Error> {
        if self.job.is_none() {
            return Ok(self);
        }
        self.flags = self.at_one_time()?;
        let interruption = Interruption::current();
        let (own, module) = thread::scope(|scope| {
            let own = scope.spawn(|| interruption.cover(|| self.run_with(&self.flags)));
            // Code generation depends on the order of each value's uses.
            let emit = |form| self.emit_ir(&[form, "-emit-llvm-uselists"]);
            let module = match emit("-emit-llvm-bc") {
                // The writer of bitcode assembles the module's own assembly, and without any `-I`.
                Err(Error::Failed { messages, .. }) if messages.contains("<inline asm>") => {
                    emit("-emit-llvm")
                }
                other => other,
            };
            (own.join().expect("running clang does not panic"), module)
        });
        let module = module?;
        listener.llc_said(&module.messages);
        let source = Source::new(&self.source.name, module.bytes);
        let back_end = self.flags.clone().of_back_end();
        let mut recorded = Self { source, job: None, flags: back_end, ..self.clone() };
        let own = match own {
            Ok(own) => Some(own.bytes),
            // There is nothing to compare with, and a checkpoint is the way to mend that.
            Err(Error::Failed { .. } | Error::Crashed { .. }) => None,
            Err(other) => return Err(other),
        };
        let agrees = |compile: &Self| {
            let Some(own) = &own else { return Ok(true) };
            let run = BridgedCompile { compile, pipeline, stops: &[], extent: Extent::Output };
            match bridge.run(&run, |_| Ok(None)) {
                Ok(made) => Ok(made.bytes == *own),
                Err(Error::Failed { .. } | Error::Crashed { .. }) => Ok(false),
                Err(other) => Err(other),
            }
        };
        if !agrees(&recorded)? {
            // One of the other flags may matter, such as a fork's own or the `-I` of an `.include`.
            recorded.flags = self.flags.clone();
            if !agrees(&recorded)? {
                return Err(self.cannot_be_recorded());
            }
        }
        recorded.flags.words().try_for_each(demand_recordable)?;
        Ok(recorded)
    }

    /// Its flags, with `__TIME__` the same in every run.
    fn at_one_time(&self) -> Result<Flags, Error> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs().to_string();
        // If the command has a time of its own, that comes later and prevails.
        Flags::new(["-source-date-epoch", &now].into_iter().chain(self.flags.words()), &self.llc)
    }

    fn cannot_be_recorded(&self) -> Error {
        let advice =
            if self.flags.is_set("gcodeview") && !self.flags.is_set("gno-codeview-command-line") {
                "CodeView records the command line, so add -gno-codeview-command-line"
            } else {
                "`mirkit compile --at` edits a compile without a checkpoint"
            };
        Error::refused(format!(
            "clang makes another object from its own IR for {} than from the source, so a \
             checkpoint would not resume to the right one; {advice}",
            self.source.name
        ))
    }
}
