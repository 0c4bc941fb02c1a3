//! The pseudo source values of buffer, image and global-wave-sync instructions.

use crate::model::flags::keywords;
use crate::model::{Keyword, LlvmVersion, MemorySource};
use crate::target::{CustomValue, LlcReading};

keywords! {
    /// What an AMDGPU memory operand's `custom "..."` stands for.
    pub enum Resource {
        Buffer = "BufferResource",
        Image = "ImageResource",
        GlobalWaveSync = "GWSResource",
    }
}

impl Resource {
    /// The resource that `source` is, under its name or its old one, such as `TargetCustom7`.
    pub fn of(source: MemorySource) -> Option<Self> {
        if let MemorySource::Custom(spelling) = source { Self::spelt(&spelling) } else { None }
    }

    fn spelt(spelling: &str) -> Option<Self> {
        match spelling {
            "TargetCustom7" => Some(Self::Buffer),
            "TargetCustom8" => Some(Self::Image),
            "TargetCustom9" => Some(Self::GlobalWaveSync),
            _ => Self::from_keyword(spelling),
        }
    }
}

impl From<Resource> for MemorySource {
    fn from(resource: Resource) -> Self {
        Self::Custom(resource.keyword().into())
    }
}

pub(super) fn custom_value(spelling: &str, llvm: LlvmVersion) -> Option<CustomValue> {
    let meant = Resource::spelt(spelling)?;
    // `parseCustomPseudoSourceValue` ends in `llvm_unreachable`, so a release build picks a value.
    let read = match llvm.major() {
        ..=15 if spelling == meant.keyword() => meant,
        12 => Resource::Image,
        _ => Resource::GlobalWaveSync,
    };
    let in_llc = if read == meant {
        LlcReading::Correct
    } else {
        LlcReading::MistakenFor(read.keyword().into())
    };
    Some(CustomValue::new(meant.keyword(), in_llc))
}
