//! Following a compile pass by pass, whichever way it is given.

use super::Failure;
use super::code::{Peeked, Reading};
use super::llc::{CompileOptions, handle_interrupts};
use crate::driver::llc::{Compile, Source};
use crate::driver::stages::{Stages, is_rustc};

/// The `--no-bridge` option of a command that only watches a compile.
#[derive(clap::Args)]
pub(super) struct RouteOption {
    /// Follow the compile by its dumps, even where the bridge could be built
    #[arg(long)]
    no_bridge: bool,
}

impl RouteOption {
    pub(super) fn may_use_bridge(&self) -> bool {
        !self.no_bridge
    }
}

impl CompileOptions {
    /// The stages of IR with llc's flags, of a clang or rustc command, or of a saved log.
    pub(super) fn stages(
        &self,
        may_use_bridge: bool,
        reading: &Reading<'_>,
    ) -> Result<Stages, Failure> {
        let compile = match (self.command(), &self.inputs[..]) {
            (Some(command), []) if is_rustc(&command[0]) => {
                handle_interrupts();
                return Ok(Stages::of_rustc(command, self.llc.timeout())?);
            }
            (None, [input]) => match Peeked::at(input)? {
                log if log.is_dump == Some(true) => {
                    let dump = log.into_dump();
                    if !self.flags.is_empty() {
                        let why = format!(
                            "{} is a log, so there is no compiler to take flags",
                            dump.name
                        );
                        return Err(Failure::environment(why));
                    }
                    return Ok(Stages::of_log(dump.name, dump.log, reading.importer()));
                }
                module => {
                    let (name, bytes) = module.into_bytes()?;
                    Compile::new(self.llc.find(None)?, vec![Source::new(name, bytes)], &self.flags)?
                }
            },
            _ => self.prepare()?,
        };
        Ok(Stages::of_compile(compile, may_use_bridge))
    }
}
