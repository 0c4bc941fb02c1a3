//! A trace as text: only the passes that changed a function, and only what they changed.

use super::{Report, Step};
use crate::driver::llc::Error;
use crate::driver::stages::Outline;

const CONTEXT_LINES: usize = 2;

/// The text so far of each function.
#[derive(Default)]
pub(crate) struct Text(Vec<String>);

impl Report for Text {
    fn add(&mut self, step: Step<'_>) -> Result<(), Error> {
        let Step { function, name, pass: (_, pass), side, instructions: [before, after], diff } =
            step;
        self.0.resize(self.0.len().max(function + 1), String::new());
        let text = &mut self.0[function];
        *text +=
            &format!("# {} {side} {pass}: {before} -> {after} instructions\n", name.escape_debug());
        for hunk in diff.hunks(CONTEXT_LINES) {
            *text += "@@\n";
            text.extend(hunk.iter().map(|line| format!("{line}\n")));
        }
        text.push('\n');
        Ok(())
    }

    fn finish(self: Box<Self>, _: &Outline) -> String {
        self.0.concat()
    }
}
