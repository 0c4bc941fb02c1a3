//! AMDGPU's custom tokens: resources, `S_DELAY_ALU` and the wait counts.

use super::{Resource, delay, resource, wait};
use crate::model::{Keyword, LlvmVersion, Name};
use crate::target::{CustomValue, OperandSite, TargetFormatter};

pub(crate) struct Formatter;

impl TargetFormatter for Formatter {
    fn serves(&self, architecture: &str) -> bool {
        super::BACKEND.serves(architecture)
    }

    fn custom_value(&self, spelling: &str, llvm: LlvmVersion) -> Option<CustomValue> {
        resource::custom_value(spelling, llvm)
    }

    fn custom_value_names(&self) -> Vec<Name> {
        Resource::ALL.iter().map(|resource| resource.keyword().into()).collect()
    }

    fn immediate_value(&self, site: OperandSite<'_>, mnemonic: &str) -> Option<i64> {
        match (site.opcode, site.index) {
            ("S_DELAY_ALU", 0) => delay::value(mnemonic),
            (opcode, 0) => wait::Counters::of(opcode, site.cpu)?.value(mnemonic),
            _ => None,
        }
    }

    fn immediate_mnemonic(&self, site: OperandSite<'_>, value: i64) -> Option<String> {
        let mnemonic = match site.opcode {
            "S_DELAY_ALU" if site.llvm.major() >= 18 => delay::mnemonic(value),
            opcode if site.llvm > LlvmVersion::NEWEST => {
                wait::Counters::of(opcode, site.cpu)?.mnemonic(value)
            }
            _ => return None,
        };
        // A mnemonic has no words for bits outside its fields.
        (self.immediate_value(site, &mnemonic) == Some(value)).then_some(mnemonic)
    }
}
