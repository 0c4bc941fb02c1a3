//! What a host asks a plugin. Each answer is `{"Ok": ...}` or `{"Err": "why"}`.
//!
//! These spellings are part of ABI version 1. A reader ignores fields that it does not know.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::driver::pass::Context;
use crate::model::LlvmVersion;
use crate::target::machine::Subtarget;
use crate::target::{CustomValue, LlcReading, OperandSite, Target};

#[derive(Serialize, Deserialize)]
#[serde(tag = "call", rename_all = "kebab-case")]
pub(super) enum Request {
    /// Answered with a [`Description`].
    Describe,
    /// Answered with a number for the new pass, or null for an unknown name.
    Create {
        name: String,
        parameters: String,
    },
    /// Answered with the edited function, or null if it is as it was.
    Run {
        pass: usize,
        function: String,
        context: WireContext,
    },
    Finish {
        pass: usize,
    },
    Destroy {
        pass: usize,
    },
    /// Answered with a pipeline or null.
    Extend {
        extension: usize,
        target: WireTarget,
        optimization_level: u8,
    },
    Format {
        formatter: usize,
        question: Question,
    },
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Description {
    /// Names to suggest.
    pub passes: Vec<String>,
    /// The point of each extension.
    pub extensions: Vec<String>,
    /// How many formatters there are.
    pub formatters: usize,
}

/// A method of `TargetFormatter`.
#[derive(Serialize, Deserialize)]
#[serde(tag = "ask", rename_all = "kebab-case")]
pub(super) enum Question {
    Serves { architecture: String },
    CustomValue { spelling: String, llvm: u8 },
    CustomValueNames,
    ImmediateValue { site: WireSite, mnemonic: String },
    ImmediateMnemonic { site: WireSite, value: i64 },
}

#[derive(Serialize, Deserialize)]
pub(super) struct WireTarget {
    triple: String,
    cpu: Option<String>,
}

impl From<&Target> for WireTarget {
    fn from(target: &Target) -> Self {
        Self { triple: target.triple().to_owned(), cpu: target.cpu().map(str::to_owned) }
    }
}

impl From<WireTarget> for Target {
    fn from(WireTarget { triple, cpu }: WireTarget) -> Self {
        cpu.into_iter().fold(Self::new(triple), Self::with_cpu)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct WireContext {
    pub target: Option<WireTarget>,
    pub llvm: Option<u8>,
    pub point: Option<String>,
    /// Absent where no machine is known.
    pub subtarget: Option<Subtarget>,
    /// The file of tables that stands in for the built-in ones.
    pub tables: Option<PathBuf>,
}

impl From<&Context<'_>> for WireContext {
    fn from(context: &Context<'_>) -> Self {
        Self {
            target: context.target.map(WireTarget::from),
            llvm: context.llvm.map(LlvmVersion::major),
            point: context.point.map(|point| point.name().to_owned()),
            subtarget: context.machine().ok().map(|machine| machine.subtarget().clone()),
            tables: context.tables.path().map(Path::to_owned),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct WireSite {
    opcode: String,
    index: usize,
    cpu: Option<String>,
    llvm: u8,
}

impl From<OperandSite<'_>> for WireSite {
    fn from(OperandSite { opcode, index, cpu, llvm }: OperandSite<'_>) -> Self {
        Self { opcode: opcode.to_owned(), index, cpu: cpu.map(str::to_owned), llvm: llvm.major() }
    }
}

impl WireSite {
    pub(super) fn site(&self) -> OperandSite<'_> {
        let llvm = LlvmVersion::new(self.llvm).unwrap_or_default();
        OperandSite::new(&self.opcode, self.index).on_cpu(self.cpu.as_deref()).in_release(llvm)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct WireValue {
    name: String,
    mistaken_for: Option<String>,
    #[serde(default)]
    crashes: bool,
}

impl From<CustomValue> for WireValue {
    fn from(CustomValue { name, in_llc }: CustomValue) -> Self {
        let mistaken_for = match in_llc {
            LlcReading::MistakenFor(other) => Some(other.to_string()),
            LlcReading::Correct | LlcReading::Crashes => None,
        };
        Self { name: name.to_string(), mistaken_for, crashes: in_llc == LlcReading::Crashes }
    }
}

impl From<WireValue> for CustomValue {
    fn from(WireValue { name, mistaken_for, crashes }: WireValue) -> Self {
        let otherwise = if crashes { LlcReading::Crashes } else { LlcReading::Correct };
        Self::new(name, mistaken_for.map_or(otherwise, |it| LlcReading::MistakenFor(it.into())))
    }
}
