//! The files of fixtures/oracle/: a line for each opcode that has a meaning.
//!
//! `ADD32rr 1c0ffee5 0 1` gives the digest of the processor's answers and the seeds of the instances.
//! `CALL64r - control` says why there is no answer.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use mirkit::model::LlvmVersion;

use crate::targets::Target;

const HEADER: &str = "mirkit oracle 1";

#[derive(Default)]
pub struct Recording(pub BTreeMap<String, Entry>);

pub enum Entry {
    Agrees { seeds: Vec<u32>, digest: u32 },
    NotAlone(Obstacle),
}

/// Why an opcode cannot stand alone. Whole programs check these opcodes instead.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    /// It calls, returns or jumps to a computed address.
    Control,
    /// It needs a symbol, a frame, its own address or other instructions.
    Context,
    /// It needs a register that the driver does not set, such as the stack pointer.
    Register,
    /// llc refuses every candidate.
    Llc,
    /// The assembler does, as for an opcode of another mode or extension.
    Assembler,
    /// The processor lacks it, or llc makes a library call of it.
    Processor,
}

impl Obstacle {
    const ALL: [Self; 6] =
        [Self::Control, Self::Context, Self::Register, Self::Llc, Self::Assembler, Self::Processor];
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Recording {
    pub fn path(target: &Target, llvm: LlvmVersion) -> PathBuf {
        let name = format!("fixtures/oracle/{}-{}.txt", target.name, llvm.major());
        Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
    }

    pub fn read(path: &Path) -> crate::Result<Self> {
        let text = std::fs::read_to_string(path)?;
        let mut lines = text.lines();
        if lines.next() != Some(HEADER) {
            return Err(format!("{} does not start with `{HEADER}`", path.display()).into());
        }
        let entry = |line| {
            read_line(line).ok_or_else(|| format!("{}: cannot read `{line}`", path.display()))
        };
        Ok(Self(lines.map(entry).collect::<Result<_, _>>()?))
    }
}

fn read_line(line: &str) -> Option<(String, Entry)> {
    let entry = match *Vec::from_iter(line.split(' ').skip(1)) {
        ["-", word] => {
            Entry::NotAlone(Obstacle::ALL.into_iter().find(|it| it.to_string() == word)?)
        }
        [digest, ref seeds @ ..] => Entry::Agrees {
            digest: u32::from_str_radix(digest, 16).ok()?,
            seeds: seeds.iter().map(|it| it.parse().ok()).collect::<Option<_>>()?,
        },
        [] => return None,
    };
    Some((line.split(' ').next()?.into(), entry))
}

impl fmt::Display for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADER}")?;
        self.0.iter().try_for_each(|(opcode, entry)| match entry {
            Entry::NotAlone(obstacle) => writeln!(f, "{opcode} - {obstacle}"),
            Entry::Agrees { seeds, digest } => {
                writeln!(
                    f,
                    "{opcode} {digest:08x} {}",
                    Vec::from_iter(seeds.iter().map(u32::to_string)).join(" ")
                )
            }
        })
    }
}
