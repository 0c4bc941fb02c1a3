//! What the machine verifier prints below its dump.
//!
//! ```text
//! *** Bad machine code: No live subrange at use ***
//! - function:    f
//! - basic block: %bb.0  (0x556aa9efc788) [0B;80B)
//! - instruction: 48B  $vgpr6 = COPY %0.sub2:vreg_128
//! ```

use super::respell::without_slot_index;
use crate::model::Span;

/// Without its stars, which Markdown may have taken for emphasis.
pub(super) const MARKER: &str = "Bad machine code: ";

/// One error of llc's verifier.
#[derive(Clone, Debug, Default)]
pub(crate) struct VerifierError {
    pub message: String,
    /// Its first line in the log, and the number of that line.
    pub heading: (usize, String),
    pub function: Option<String>,
    /// The first line of the dump just above the error, if that is a dump of its function.
    pub dump_line: Option<usize>,
    /// The verifier had live intervals to compare the code with.
    pub has_intervals: bool,
    block: Option<u32>,
    instruction: Option<String>,
}

/// A [`VerifierError`] in the text that a dump was read from.
#[derive(Clone)]
pub(crate) struct LocatedError {
    pub message: String,
    /// The faulty code, or the error's own heading if the log lacks that code.
    pub span: Span,
    pub has_code: bool,
}

impl VerifierError {
    /// The error that starts on `line`, if one does.
    pub(super) fn read(line: &str, number: usize) -> Option<Self> {
        let message = line.split_once(MARKER)?.1.trim_ascii_end().trim_end_matches('*');
        let heading = (number, format!("{}\n", line.trim_ascii_end()));
        Some(Self { message: message.trim_ascii().to_owned(), heading, ..Self::default() })
    }

    /// Takes a line such as `- function: f`.
    pub(super) fn read_detail(&mut self, line: &str) {
        let value = |key| line.split_once(key).map(|(_, value): (_, &str)| value.trim_ascii());
        if let Some(name) = value("- function:") {
            self.dump_line.take_if(|_| self.function.as_deref() != Some(name));
            self.function = Some(name.to_owned());
        } else if let Some(block) = value("- basic block: %bb.") {
            self.block = leading_number(block);
        } else if let Some(instruction) = value("- instruction:") {
            self.instruction = Some(instruction.to_owned());
        }
    }

    /// Where it is in the dump of its function, which is `dump` of `text`: the line of its
    /// instruction, or else its block, or else the whole function.
    pub(crate) fn locate(&self, text: &str, dump: Span) -> Span {
        let mut end = dump.start();
        let lines = text[dump.range()].split_inclusive('\n').map(|line| {
            end += line.len();
            let start = end - line.trim_ascii_start().len();
            (Span::new(start, start + line.trim_ascii().len()), line.trim_ascii())
        });
        let label = |line: &str| leading_number(without_slot_index(line).strip_prefix("bb.")?);
        let Some(number) = self.block else { return dump };
        let block: Vec<_> = lines
            .skip_while(|(_, line)| label(line) != Some(number))
            .take_while(|(_, line)| label(line).is_none_or(|it| it == number))
            .collect();
        let (Some(first), Some(last)) = (block.first(), block.last()) else { return dump };
        // Printed alone, an instruction has more types and other metadata numbers than in the dump.
        let instruction = self.instruction.as_deref().and_then(|reported| {
            let likeness = |line: &str| match slot_index(reported) {
                Some(index) => f64::from(slot_index(line) == Some(index)),
                None => strsim::sorensen_dice(reported, without_slot_index(line)),
            };
            let scored = block[1..].iter().rev().map(|&(span, line)| (likeness(line), span, line));
            scored.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 > 0.5)
        });
        match instruction {
            Some((_, span, line)) => span.skip(line.len() - without_slot_index(line).len()),
            None => Span::new(first.0.start(), last.0.end()),
        }
    }
}

pub(super) fn leading_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn slot_index(line: &str) -> Option<u32> {
    leading_number(line).filter(|_| without_slot_index(line).len() < line.len())
}
