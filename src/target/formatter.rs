//! The trait by which a target gives meaning to its custom tokens.

use crate::model::{LlvmVersion, Name, Operand, OperandKind};

/// Gives meaning to the tokens that the parser keeps as written: `custom "..."` in a memory
/// operand, and `.mnemonic` for an immediate. Override only what the target has.
///
/// `examples/custom_target.rs` registers one for a made-up target.
pub trait TargetFormatter: Send + Sync {
    /// Whether this is the formatter of `architecture`, the first part of a triple.
    fn serves(&self, architecture: &str) -> bool;

    /// What `custom "spelling"` means, and what that release of llc makes of it.
    fn custom_value(&self, _spelling: &str, _llvm: LlvmVersion) -> Option<CustomValue> {
        None
    }

    /// The proper names of the target's custom values, for suggestions.
    fn custom_value_names(&self) -> Vec<Name> {
        Vec::new()
    }

    /// The immediate that `mnemonic` stands for, in any release. It comes without its dot.
    fn immediate_value(&self, _site: OperandSite<'_>, _mnemonic: &str) -> Option<i64> {
        None
    }

    /// The mnemonic for exactly `value`, if the site's release of llc has one.
    fn immediate_mnemonic(&self, _site: OperandSite<'_>, _value: i64) -> Option<String> {
        None
    }

    /// An immediate operand, spelt as the site's release of llc would print it.
    fn immediate(&self, site: OperandSite<'_>, value: i64) -> Operand {
        let mnemonic = self.immediate_mnemonic(site, value);
        mnemonic.map_or(value.into(), |mnemonic| OperandKind::Mnemonic(mnemonic.into()).into())
    }
}

/// Where an immediate stands, which decides what its mnemonic means.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct OperandSite<'a> {
    /// The instruction's opcode.
    pub opcode: &'a str,
    /// The operand's index.
    pub index: usize,
    /// The CPU, as for `-mcpu`.
    pub cpu: Option<&'a str>,
    /// The release.
    pub llvm: LlvmVersion,
}

impl<'a> OperandSite<'a> {
    /// That operand of that opcode, on the default CPU and the newest release.
    pub fn new(opcode: &'a str, index: usize) -> Self {
        Self { opcode, index, cpu: None, llvm: LlvmVersion::NEWEST }
    }

    /// The same site on another CPU.
    #[must_use]
    pub fn on_cpu(self, cpu: Option<&'a str>) -> Self {
        Self { cpu, ..self }
    }

    /// The same site in another release.
    #[must_use]
    pub fn in_release(self, llvm: LlvmVersion) -> Self {
        Self { llvm, ..self }
    }
}

/// The meaning of a `custom "..."`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CustomValue {
    /// The value's proper name, which all of its spellings share.
    pub name: Name,
    /// What llc makes of the spelling that was asked about.
    pub in_llc: LlcReading,
}

impl CustomValue {
    /// The value with that proper name.
    pub fn new(name: impl Into<Name>, in_llc: LlcReading) -> Self {
        Self { name: name.into(), in_llc }
    }
}

/// What llc does on reading a custom value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LlcReading {
    /// It reads the right value.
    Correct,
    /// llc silently reads the spelling as the value with this name.
    MistakenFor(Name),
    /// It crashes.
    Crashes,
}
