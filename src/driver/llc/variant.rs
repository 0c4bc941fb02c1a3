//! A compile taken apart at the IR that its code generator is given, so that either half can vary.

use std::fs;
use std::path::Path;

use super::{Compile, CompileOutput, Error, Flags, Output, Source, Tool};

/// Code generation depends on the order of each value's uses.
const USE_LISTS: &str = "-emit-llvm-uselists";

impl Compile {
    /// The same compile with more of LLVM's options, which take the place of any of those names.
    pub(crate) fn with_options(&self, options: &[(&str, &str)]) -> Self {
        let with = |flags: Flags, &(name, value): &(&str, &str)| flags.with(name, value);
        Self { flags: options.iter().fold(self.flags.clone(), with), ..self.clone() }
    }

    /// The same compile at `-O0`.
    pub(crate) fn unoptimized(&self) -> Result<Self, Error> {
        let is_level = |word: &&str| self.llc.kind() == Tool::Llc && word.starts_with("-O");
        let words = self.flags.words().filter(|it| !is_level(it)).chain(["-O0"]);
        Ok(Self { flags: Flags::new(words, &self.llc)?, ..self.clone() })
    }

    /// The module that the code generator is given, as bitcode or as text, and clang's messages.
    pub(crate) fn optimized_module(&self) -> Result<Output, Error> {
        if self.job.is_none() {
            return Ok(Output { bytes: self.source.bytes.clone(), messages: String::new() });
        }
        let CompileOutput { bytes, messages, .. } =
            match self.emit_ir(&["-emit-llvm-bc", USE_LISTS]) {
                // The writer of bitcode assembles the module's own assembly, and without any `-I`.
                Err(Error::Failed { messages, .. }) if messages.contains("<inline asm>") => {
                    self.emit_ir(&["-emit-llvm", USE_LISTS])
                }
                other => other,
            }?;
        Ok(Output { bytes, messages })
    }

    /// Its code generator alone, on the module in that file.
    pub(crate) fn back_end_on(&self, module: &Path) -> Result<Self, Error> {
        let mut compile = self.clone();
        let Some(job) = &mut compile.job else {
            compile.source = Source::new(&self.source.name, fs::read(module)?);
            return Ok(compile);
        };
        "ir".clone_into(&mut job.language);
        compile.source.name = module.display().to_string();
        compile.flags = Flags::new(self.flags.words().chain(["-disable-llvm-passes"]), &self.llc)?;
        Ok(compile)
    }

    /// Its module as LLVM prints it, whatever form it was given in.
    pub(crate) fn printed_module(&self) -> Result<String, Error> {
        if self.job.is_some() {
            return Ok(self.emit_ir(&["-emit-llvm", USE_LISTS])?.text().into_owned());
        }
        let bitcode = match self.source.is_bitcode() {
            true => self.source.clone(),
            false => Source::new(&self.source.name, self.source.assemble(&self.llc)?),
        };
        Ok(bitcode.text(&self.llc)?.into_owned())
    }
}
