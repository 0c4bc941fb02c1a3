//! The module of LLVM IR that a compile starts from.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::Path;

use super::settings::Settings;
use super::{Error, Llc, shell_line};
use crate::support::text::BOM;

/// A module of LLVM IR, as text or bitcode.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
}

impl Source {
    /// The module with these contents. `name` is its path, which messages and the object mention.
    pub fn new(name: impl Into<String>, mut bytes: Vec<u8>) -> Self {
        if bytes.starts_with(BOM.as_bytes()) {
            bytes.drain(..BOM.len());
        }
        Self { name: name.into(), bytes }
    }

    pub(crate) fn is_bitcode(&self) -> bool {
        // The second is the wrapper that Apple's tools add.
        matches!(self.bytes[..], [b'B', b'C', 0xC0, 0xDE, ..] | [0xDE, 0xC0, 0x17, 0x0B, ..])
    }

    /// Whether it is MIR instead.
    pub(crate) fn is_mir(&self) -> bool {
        let mut lines = self.bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        let first = lines.find(|line| !line.is_empty() && !line.starts_with(b"#"));
        first.is_some_and(|line| {
            [&b"---"[..], b"name:", b"%YAML"].iter().any(|it| line.starts_with(it))
        })
    }

    /// Refuses what is not LLVM IR, and says what to do with it instead.
    pub(super) fn demand_ir(&self) -> Result<(), Error> {
        let (name, quoted) = (&self.name, shell_line(std::slice::from_ref(&self.name)));
        let advice = match Path::new(name).extension().and_then(OsStr::to_str) {
            _ if self.is_bitcode() => return Ok(()),
            _ if self.is_mir() => {
                "MIR, but a compile starts from LLVM IR; `mirkit resume` goes on from MIR"
                    .to_owned()
            }
            Some(
                "c" | "i" | "m" | "cl" | "cc" | "cpp" | "cxx" | "c++" | "C" | "ii" | "mm" | "cu"
                | "hip",
            ) => {
                format!(
                    "source code, not LLVM IR; give its command instead, as in `-- clang -O2 -c {quoted}`"
                )
            }
            Some("rs") => {
                format!("Rust, not LLVM IR; `rustc -O --emit=llvm-ir {quoted}` writes its IR")
            }
            _ => return Ok(()),
        };
        Err(Error::refused(format!("{name} is {advice}")))
    }

    /// Its text, which for bitcode keeps the order of uses, since code generation depends on it.
    pub(crate) fn text(&self, llc: &Llc) -> Result<Cow<'_, str>, Error> {
        if !self.is_bitcode() {
            return Ok(String::from_utf8_lossy(&self.bytes));
        }
        let text = self.through(llc, "llvm-dis", "--preserve-ll-uselistorder")?;
        Ok(String::from_utf8_lossy(&text).into_owned().into())
    }

    /// Refuses text that could not be rewritten without changing some of its bytes.
    pub(crate) fn demand_rewritable(&self) -> Result<(), Error> {
        match str::from_utf8(&self.bytes) {
            Err(error) if !self.is_bitcode() => {
                let line =
                    memchr::memchr_iter(b'\n', &self.bytes[..error.valid_up_to()]).count() + 1;
                Err(Error::refused(format!(
                    "{}:{line}: this is not UTF-8 text; write such bytes as escapes, like \\E9",
                    self.name
                )))
            }
            _ => Ok(()),
        }
    }

    /// The module, which is text, as bitcode. This also checks it.
    pub(crate) fn assemble(&self, llc: &Llc) -> Result<Vec<u8>, Error> {
        self.through(llc, "llvm-as", "--preserve-bc-uselistorder")
    }

    fn through(&self, llc: &Llc, tool: &str, flag: &str) -> Result<Vec<u8>, Error> {
        let output = llc.run_tool(tool, [flag, "-o", "-"], &self.bytes);
        Ok(output.map_err(|error| error.renaming("<stdin>", &self.name))?.bytes)
    }

    /// Records its name in its text, where llc would otherwise take that of a temporary file.
    pub(super) fn pin_name(&mut self) {
        let escaped: String = self.name.bytes().map(|byte| format!("\\{byte:02X}")).collect();
        let plain =
            self.name.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte));
        let name = if plain { &self.name } else { &escaped };
        // On the first line, so that llc's messages keep their line numbers.
        self.bytes.splice(..0, format!("source_filename = \"{name}\" ").into_bytes());
    }

    /// Merges modules with llvm-link, which follows each module flag's own rule.
    pub(super) fn link(mut sources: Vec<Self>, llc: &Llc) -> Result<Self, Error> {
        sources.iter().try_for_each(Self::demand_ir)?;
        if sources.len() < 2 {
            return sources.pop().ok_or_else(|| Error::refused("there is no module to compile"));
        }
        refuse_conflicts(&sources, llc)?;
        let folder = tempfile::tempdir()?;
        let path = |index| folder.path().join(format!("{index}.input")).display().to_string();
        let mut arguments = vec!["-o".to_owned(), "-".to_owned()];
        for (index, source) in sources.iter().enumerate() {
            std::fs::write(path(index), &source.bytes)?;
            arguments.push(path(index));
        }
        let linked = llc.run_tool("llvm-link", arguments, b"").map_err(|error| {
            let named = sources.iter().enumerate();
            named.fold(error, |error, (index, source)| error.renaming(&path(index), &source.name))
        })?;
        Ok(Self::new("llvm-link", linked.bytes))
    }
}

/// llvm-link would refuse these too, but names only one file and neither value.
fn refuse_conflicts(sources: &[Source], llc: &Llc) -> Result<(), Error> {
    let mut choices = Vec::new();
    for source in sources {
        let settings = Settings::of(&source.text(llc)?)?;
        let overrides = settings.vector_library_overrides;
        choices.extend(settings.vector_library.map(|library| (&source.name, library, overrides)));
    }
    if choices.iter().any(|&(.., overrides)| overrides) {
        choices.retain(|&(.., overrides)| overrides);
    }
    match choices.windows(2).find(|pair| pair[0].1 != pair[1].1) {
        Some([(one, its, _), (other, theirs, _)]) => Err(Error::refused(format!(
            "the modules disagree on VectorLibrary: {one} has {its}, but {other} has {theirs}"
        ))),
        _ => Ok(()),
    }
}
