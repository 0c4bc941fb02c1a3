//! Snapshots: the output of a test's RUN lines, kept in a file beside it.

mod file;
mod meaning;
mod normalize;

use crate::syntax::lit::Command;
use file::Section;

pub(super) use file::{FormatError, path_for};

/// What one pipeline of a RUN line printed.
pub(super) struct Output {
    line: usize,
    /// Its commands, up to FileCheck.
    commands: Vec<Command>,
    text: String,
}

impl Output {
    pub(super) fn new(line: usize, commands: &[Command], printed: &str) -> Self {
        Self { line, commands: commands.to_vec(), text: normalize::output(printed) }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.text.is_empty()
    }
}

/// The snapshot file for these outputs.
pub(super) fn of(outputs: &[Output]) -> String {
    file::write(outputs.iter().map(|output| {
        let commands: Vec<_> = output.commands.iter().map(Command::to_string).collect();
        Section { title: commands.join(" | "), text: meaning::shorten(output) }
    }))
}

/// What differs from the snapshot file `stored`, by the line that printed it.
pub(super) fn differences(
    stored: &str,
    outputs: &[Output],
) -> Result<Vec<(usize, String)>, FormatError> {
    let sections = file::read(stored)?;
    if sections.len() != outputs.len() {
        let (kept, now) = (sections.len(), outputs.len());
        let message = format!("the number of outputs is {now}, but the snapshot has {kept}");
        return Ok(vec![(outputs.first().map_or(1, |output| output.line), message)]);
    }
    let compared = sections.iter().zip(outputs).filter_map(|(section, output)| {
        let difference = meaning::difference(&section.text, output)?;
        Some((output.line, format!("the output differs from the snapshot\n{difference}")))
    });
    Ok(compared.collect())
}
