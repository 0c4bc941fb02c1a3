//! What a module's top-level items say about how it is to be compiled.

use super::settings::Metadata;
use crate::model::{IrItemKind, ir_index};

pub(super) struct Header {
    pub triple: Option<String>,
    pub has_source_name: bool,
    /// It asks for CodeView, which records the object's name.
    pub has_code_view: bool,
    /// It is marked as position-independent.
    pub is_pic: bool,
}

impl Header {
    pub(super) fn of(ir: &str) -> Self {
        let items = ir_index::items(ir);
        let (mut triple, mut has_source_name) = (None, false);
        for item in items.iter().filter(|item| item.kind == IrItemKind::Other) {
            let text = &ir[item.range.clone()];
            match Vec::from_iter(ir_index::tokens(text).map(|(_, at)| &text[at]))[..] {
                ["target", "triple", "=", value, ..] => triple = Some(value.trim_matches('"')),
                ["source_filename", ..] => has_source_name = true,
                _ => {}
            }
        }
        let metadata = Metadata::among(ir, items);
        Self {
            triple: triple.map(str::to_owned),
            has_source_name,
            has_code_view: metadata.is_on("CodeView"),
            is_pic: metadata.is_on("PIC Level"),
        }
    }
}
