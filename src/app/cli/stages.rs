//! Following a compile pass by pass, whichever way it is given.

use std::path::PathBuf;

use super::code::{DumpOptions, Peeked};
use super::llc::{CompileOptions, handle_interrupts};
use super::{Failure, io};
use crate::driver::llc::{Compile, Source};
use crate::driver::stages::{Stages, runs_rustc};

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
    /// Two compiles. Each has its own of the inputs, and of the flags on either side of a `--`,
    /// unless there is only one for both.
    pub(super) fn split(self, new_llc: Option<PathBuf>) -> Result<[Self; 2], Failure> {
        let words: Vec<_> = self.flags.splitn(2, |word| word == "--").collect();
        let inputs = [self.inputs.first(), self.inputs.last()];
        let misuse = if self.inputs.len() < 2 && words.len() < 2 && new_llc.is_none() {
            "that is one compile; give a second input, --new-llc, or a second `--` and other flags"
        } else if self.inputs.len() > 2 {
            "each of two compiles has one input; link the others first"
        } else if inputs.iter().all(|input| input.is_some_and(|it| io::is_standard(it))) {
            "only one of the two compiles can read standard input"
        } else {
            let words = [words[0], words[words.len() - 1]];
            let mut pair = [0, 1].map(|at| Self {
                inputs: Vec::from_iter(inputs[at].cloned()),
                llc: self.llc.clone(),
                flags: words[at].to_vec(),
            });
            pair[1].llc.llc = new_llc.or(self.llc.llc);
            return Ok(pair);
        };
        Err(Failure::environment(misuse))
    }

    /// The stages of IR with llc's flags, of a clang or rustc command, or of a saved log.
    pub(super) fn stages(
        &self,
        may_use_bridge: bool,
        reading: &DumpOptions<'_>,
    ) -> Result<Stages, Failure> {
        let compile = match (self.command(), &self.inputs[..]) {
            (Some(command), []) if self.llc.llc.is_none() || runs_rustc(command) => {
                handle_interrupts();
                return Ok(Stages::of_command(command, may_use_bridge, self.llc.timeout())?);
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
