//! Hexagon's custom tokens.

use crate::model::flags::keywords;
use crate::model::{Keyword, LlvmVersion, MemorySource, Name};
use crate::target::{CustomValue, LlcReading, TargetFormatter};

keywords! {
    /// Hexagon's pseudo source values.
    pub enum PseudoSource {
        MisalignedCrash = "MisalignedCrash",
    }
}

impl From<PseudoSource> for MemorySource {
    fn from(value: PseudoSource) -> Self {
        Self::Custom(value.keyword().into())
    }
}

pub(super) struct Formatter;

impl TargetFormatter for Formatter {
    fn serves(&self, architecture: &str) -> bool {
        super::BACKEND.serves(architecture)
    }

    /// llc prints this for the load that implements `llvm.trap`, but has no reader for it.
    fn custom_value(&self, spelling: &str, _: LlvmVersion) -> Option<CustomValue> {
        PseudoSource::from_keyword(spelling)
            .map(|value| CustomValue::new(value.keyword(), LlcReading::Crashes))
    }

    fn custom_value_names(&self) -> Vec<Name> {
        PseudoSource::ALL.iter().map(|value| value.keyword().into()).collect()
    }
}
