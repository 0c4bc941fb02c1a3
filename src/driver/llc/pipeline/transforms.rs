//! The passes that may change machine code, with those that have no name and so can have no dump.
//!
//! The verifier follows each of them and no analysis. It stands both among the names and among the
//! titles of a listing, which lines the two up.

use super::{PassInstance, Pipeline, ScheduledPass, VERIFIER};

const VERIFIER_TITLE: &str = "Verify generated machine code";
/// A listing indents function passes by more than this.
const MODULE_PASS_INDENT: usize = 4;

#[derive(Clone, Debug)]
pub(crate) struct Transform {
    /// `None` for a pass without a name.
    pub id: Option<PassInstance>,
    /// The title of the pass that the next verifier run follows: this pass, or a nameless one after
    /// it. Empty if no verifier follows.
    pub title: String,
    /// It runs on the whole module, so its dump would be of the IR.
    pub is_module_pass: bool,
}

pub(super) fn read<'a>(
    names: &[&str],
    steps: &[ScheduledPass],
    titles: impl Iterator<Item = &'a str>,
) -> Vec<Transform> {
    let titles: Vec<_> = titles.filter(|line| !line.ends_with("Pass Manager")).collect();
    let mut verified = titles.windows(2).filter(|it| it[1].trim() == VERIFIER_TITLE);
    let (mut listed, mut transforms) = (steps.iter().filter(|it| it.is_listed).peekable(), vec![]);
    let mut follows_listed = false;
    for (index, &name) in names.iter().enumerate() {
        let instance = || names[..index].iter().filter(|it| **it == name).count();
        let step = listed.next_if(|it| it.pass.name == name && it.pass.instance == instance());
        let id = step.map(|it| it.pass.clone());
        if step.is_some() || name == VERIFIER && !follows_listed {
            transforms.push(Transform { id, title: String::new(), is_module_pass: false });
        }
        if name == VERIFIER
            && let (Some([line, _]), Some(transform)) = (verified.next(), transforms.last_mut())
        {
            line.trim().clone_into(&mut transform.title);
            transform.is_module_pass = line.len() - line.trim_start().len() <= MODULE_PASS_INDENT;
        }
        follows_listed = step.is_some();
    }
    transforms
}

impl Pipeline {
    pub(crate) fn transforms(&self) -> &[Transform] {
        &self.transforms
    }

    /// All that may have changed a function on its way to the pass `next`, where that is known.
    /// `last` is the latest pass that it is known to have been through, with its title.
    pub(crate) fn between(
        &self,
        last: Option<(&PassInstance, &str)>,
        next: &PassInstance,
    ) -> Option<&[Transform]> {
        let position = |id| self.transforms.iter().position(|it| it.id.as_ref() == Some(id));
        let end = position(next)?;
        let start = match last {
            Some((id, title)) => position(id).filter(|&at| self.transforms[at].title == title)? + 1,
            // Only a module pass can make a new function.
            None => end.checked_sub(1).filter(|&at| self.transforms[at].is_module_pass)?,
        };
        self.transforms.get(start..end)
    }
}
