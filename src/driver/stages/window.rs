//! Dumps of only some passes.
//!
//! For each dump LLVM numbers the metadata of the whole module again, so dumps of every pass cost the
//! square of the module's size. To find where two compiles differ, it is enough to dump a few
//! checkpoints, and then each pass between the two that matter.

use rustc_hash::FxHashSet;

use super::dumps::can_print_changes;
use crate::driver::llc::{ALLOCATORS, Compile, Error, Pipeline, Transform};
use crate::syntax::dump::Moment;
use crate::syntax::dump::log::Entry;

/// About how many passes to leave between two checkpoints.
///
/// LLVM writes a checkpoint word by word, and the dumps of `-print-changed` whole, which makes a pass
/// of a window seven times as cheap. With many functions, the numbering outweighs that.
pub(super) fn spacing(compile: &Compile) -> Result<usize, Error> {
    const FEW_FUNCTIONS: usize = 64;
    let is_window_cheap =
        can_print_changes(compile) && compile.function_names()?.len() <= FEW_FUNCTIONS;
    Ok(if is_window_cheap { 24 } else { 8 })
}

/// Which passes of a compile are dumped. Each that is named runs only once.
#[derive(Clone, Default)]
pub(super) enum Dumped {
    #[default]
    All,
    Checkpoints(Vec<String>),
    Window(Window),
}

/// The passes behind `start`, up to and with `end`.
#[derive(Clone)]
pub(super) struct Window {
    /// `None` from instruction selection on.
    pub start: Option<String>,
    pub end: String,
}

/// Each compile's checkpoints, which are the same but for the last. That is the compile's last pass,
/// and if it cannot be dumped by itself there are none.
pub(super) fn checkpoints(pipelines: [&Pipeline; 2], spacing: usize) -> Option<[Vec<String>; 2]> {
    let [old, new] = pipelines.map(|pipeline| {
        let all = pipeline.transforms();
        let is_alone = |it: &str| all.iter().filter(|other| name(other) == Some(it)).count() == 1;
        Vec::from_iter(
            all.iter().map(|pass| name(pass).filter(|it| is_alone(it) && !pass.is_module_pass)),
        )
    });
    let lasts = [(*old.last()?)?, (*new.last()?)?];
    let transforms = pipelines[1].transforms();
    let allocator =
        transforms.iter().position(|it| name(it).is_some_and(|it| ALLOCATORS.contains(&it)));
    let (mut shared, mut latest) = (Vec::new(), [0, 0]);
    for (at, name) in new.iter().enumerate().filter_map(|(at, name)| Some((at, (*name)?))) {
        let Some(old_at) = old.iter().position(|it| *it == Some(name)) else { continue };
        // Two releases mostly part in instruction selection, and pressure is measured ahead of the allocator.
        let is_due =
            at >= latest[1] + spacing || name == "finalize-isel" || Some(at + 1) == allocator;
        if is_due && old_at > latest[0] && !lasts.contains(&name) {
            shared.push(name);
            latest = [old_at, at];
        }
    }
    Some(lasts.map(|last| shared.iter().chain([&last]).map(|it| it.to_string()).collect()))
}

fn name(pass: &Transform) -> Option<&str> {
    Some(&pass.id.as_ref()?.name)
}

impl Window {
    /// The passes ahead of the window, and those in it.
    pub(super) fn split<'p>(&self, pipeline: &'p Pipeline) -> (&'p [Transform], &'p [Transform]) {
        let all = pipeline.transforms();
        let behind = |pass: &str| all.iter().position(|it| name(it) == Some(pass)).map(|at| at + 1);
        let start = self.start.as_deref().and_then(behind).unwrap_or(0);
        (&all[..start], &all[start..behind(&self.end).unwrap_or(all.len())])
    }

    /// Tells the window's entries, from the dump of `start` on, from those of passes of the same names
    /// elsewhere.
    pub(super) fn filter(&self) -> impl FnMut(&Entry) -> bool {
        let (mut entered, mut left) = (FxHashSet::default(), FxHashSet::default());
        move |entry| {
            let pass =
                entry.banner.as_ref().filter(|it| it.moment == Moment::After).map(|it| it.name());
            if self.start.is_none() || pass == self.start.as_deref() && entry.text.is_some() {
                entered.insert(entry.function.clone());
            }
            let is_inside = entered.contains(&entry.function) && !left.contains(&entry.function);
            if pass == Some(&self.end) {
                left.insert(entry.function.clone());
            }
            is_inside
        }
    }
}
