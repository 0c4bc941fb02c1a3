//! MIR as a snapshot keeps it: short, and compared by meaning.

#[cfg(feature = "insta")]
pub mod assertion;

use crate::model::{Ir, LlvmVersion, Module};
use crate::report::diff::{Comparison, Diff, Subject};
use crate::target::tables::TableSet;
use crate::target::{Platform, Stated, Target};
use crate::transform::simplify::{self, UnknownKeys};
use crate::transform::strip::ir::{Selection, Style};

/// Functions with nothing that llc would infer, no comments, and of the IR only their metadata.
#[derive(Clone)]
pub(crate) struct ShortMir {
    /// In llc's layout, without spaces at the ends of lines.
    pub text: String,
    /// The text no longer names it.
    target: Option<Target>,
}

impl ShortMir {
    /// `target` is what the text is for if it does not say. Returns `None` unless `text` is MIR
    /// with some machine code: before instruction selection, the IR is all that there is to test.
    pub(crate) fn new(text: &str, target: Option<Target>) -> Option<Self> {
        let crate::Parsed { mut module, errors } = crate::parse(text);
        if !errors.is_empty() || module.functions().all(|it| it.blocks().next().is_none()) {
            return None;
        }
        let target = Target::of(&module, None).or(target);
        let set = TableSet::built_in();
        let tables =
            Platform::of(&module, &Stated { target: target.clone(), ..Stated::default() }, &set)
                .tables();
        module.retain_all_comments(|_| false);
        // A key that a later release adds must fail no test while it has its default.
        simplify::simplify(&mut module, tables, UnknownKeys::AssumeZero);
        keep_only_metadata(&mut module);
        module.set_dialect(LlvmVersion::NEWEST);
        let text = module.to_canonical().lines().flat_map(|it| [it.trim_end(), "\n"]).collect();
        Some(Self { text, target })
    }

    /// How this differs from the `stored` text of another, unless that is not MIR.
    pub(crate) fn difference_from(&self, stored: &str) -> Option<Diff> {
        let stored = Self::new(stored, self.target.clone())?;
        let [old, new] = [&stored, self].map(|side| crate::parse(side.text.as_str()).module);
        let mut diff = Comparison::new().for_target(self.target.clone()).modules(&old, &new);
        // Metadata is compared where it is used.
        diff.sections.retain(|section| section.subject != Subject::Ir);
        Some(diff)
    }
}

fn keep_only_metadata(module: &mut Module) {
    if let Some(ir) = module.ir().map(Ir::text) {
        let mut selection = Selection::new(&ir, Style::Terse, module.dialect());
        module.functions().for_each(|function| selection.add_metadata_of(function));
        selection.write_to(module);
        // That rescues the RUN lines in the IR.
        module.retain_comments(|_| false);
    }
}
