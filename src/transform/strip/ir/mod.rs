//! Cutting down LLVM IR by its tokens alone, so that this works on every release's syntax.

mod debug;
mod declare;
mod references;
mod selection;

use crate::model::Name;
use crate::model::name::{is_name, push_quoted};

pub(super) use debug::drop_debug_info;
pub(super) use declare::has_attributes;
pub(crate) use references::Mentions;
pub(super) use references::{body_names_metadata, globals_named_by, refers_to_own_body};
pub(crate) use selection::{Form, Selection, Style};

/// Whether a comment tells lit how or when to run the file, and so must outlive what it stood by.
pub(crate) fn is_for_lit(comment: &str) -> bool {
    ["RUN:", "DEFINE:", "REQUIRES:", "UNSUPPORTED:", "XFAIL:"].iter().any(|it| comment.contains(it))
}

/// `@name`, quoted if it must be.
pub(super) fn global(name: Name) -> String {
    let mut spelling = "@".to_owned();
    if is_name(&name) && !name.starts_with(|c: char| c.is_ascii_digit()) {
        spelling.push_str(&name);
    } else {
        push_quoted(&mut spelling, &name);
    }
    spelling
}
