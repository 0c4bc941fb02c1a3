//! Turns the lines of a dumped body into MIR, without moving a byte that stays.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::model::name::{is_name_byte, push_quoted};
use crate::model::{Clause, InlineMetadata, Metadata, Name, OperandKind};

/// How many lines the name of a block may run over. llc prints it as it is.
const MAX_HEADER_LINES: usize = 16;

/// What the respelt text no longer says, or never said in one place.
#[derive(Default)]
pub(super) struct Respelt {
    /// In the order of the text.
    pub patches: Vec<Patch>,
    pub stack_names: BTreeMap<u32, Name>,
}

/// An operand that MIR has no spelling for, and that a stand-in has replaced.
pub(super) struct Patch {
    pub at: usize,
    pub end: usize,
    pub kind: OperandKind,
    /// How many registers a mask has beyond those in `kind`.
    pub unlisted: usize,
}

/// Respells that part of `text` in `copy`.
pub(super) fn body(text: &str, lines: Range<usize>, copy: &mut [u8]) -> Respelt {
    let mut speller = Speller { text, copy, found: Respelt::default() };
    let mut start = lines.start;
    while start < lines.end {
        let rest = &text[start..lines.end];
        let line = rest.split_inclusive('\n').next().unwrap_or_default();
        let content = without_slot_index(line);
        let at = start + line.len() - content.len();
        speller.put(start..at, "");
        let (content, mut length) = (content.trim_ascii_end(), line.len());
        if content.starts_with("bb.") {
            length = header_length(rest).unwrap_or(length);
            speller.join_lines(at..start + rest[..length].trim_ascii_end().len());
        } else if content.starts_with(';') || content.starts_with("successors:") {
            let comment = content.find(';').unwrap_or(content.len());
            speller.put(at + comment..at + content.len(), "");
        } else {
            speller.instruction(at, at + content.len());
        }
        start += length;
    }
    speller.found
}

/// The line from its first word on, unless that is an index such as `96B`.
pub(super) fn without_slot_index(line: &str) -> &str {
    let line = line.trim_start_matches([' ', '\t']);
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    match after_digits.strip_prefix(['B', 'e', 'r', 'd']) {
        Some(rest) if after_digits.len() < line.len() => rest.trim_start_matches([' ', '\t']),
        _ => line,
    }
}

/// A header that has only lost its colon must not swallow the lines of its block.
fn header_length(text: &str) -> Option<usize> {
    let (mut lines, mut length) = (text.split_inclusive('\n').take(MAX_HEADER_LINES), 0);
    let continues_name = |line: &&str| {
        without_slot_index(line) == *line
            && !line.starts_with([';', '\r', '\n'])
            && !line.starts_with("bb.")
    };
    lines.next().into_iter().chain(lines.take_while(continues_name)).find_map(|line| {
        length += line.len();
        line.trim_ascii_end().ends_with(':').then_some(length)
    })
}

struct Speller<'a> {
    text: &'a str,
    copy: &'a mut [u8],
    found: Respelt,
}

impl Speller<'_> {
    /// Replaces `range` by `text` and as many spaces as fill it.
    fn put(&mut self, range: Range<usize>, text: &str) {
        let (front, back) = self.copy[range].split_at_mut(text.len());
        front.copy_from_slice(text.as_bytes());
        back.fill(b' ');
    }

    fn join_lines(&mut self, range: Range<usize>) {
        self.copy[range].iter_mut().filter(|it| b"\r\n".contains(it)).for_each(|it| *it = b' ');
    }

    fn instruction(&mut self, start: usize, end: usize) {
        let text = self.text;
        let (mut at, mut has_effect, mut has_clause, mut in_memory) = (start, false, false, false);
        let is_asm = text[start..end].contains("INLINEASM");
        while at < end {
            let byte = text.as_bytes()[at];
            if !byte.is_ascii_punctuation() && byte != b' ' {
                at += 1;
                continue;
            }
            let rest = &text[at..end];
            let length = match byte {
                b';' => return self.comment(at, end),
                b'"' if text[start..at].ends_with("DBG_LABEL ") => self.label(at, rest),
                b'"' | b'`' => rest[1..].find(byte as char).map(|length| length + 2),
                b'!' if rest.starts_with("!\"") => self.variable(at, rest),
                b'<' if rest.starts_with("<regmask") => self.mask(at, rest),
                b'%' if rest.starts_with("%stack.") => self.stack_object(rest, in_memory),
                b'$' if is_asm => self.asm_group(at, rest),
                b' ' if is_asm && rest.starts_with(" [") => {
                    self.put(at..at + 2, if has_effect { "" } else { "," });
                    has_effect = true;
                    Some(2)
                }
                b']' if is_asm => {
                    self.put(at..at + 1, "");
                    None
                }
                // Without an operand, llc forgets the commas between clauses.
                b' ' if starts_with_clause(&rest[1..]) => {
                    if std::mem::replace(&mut has_clause, true) && !text[..at].ends_with(',') {
                        self.put(at..at + 1, ",");
                    }
                    None
                }
                _ => {
                    in_memory |= rest.starts_with("::");
                    None
                }
            };
            at += length.unwrap_or(1);
        }
    }

    /// The brace that opens a bundle comes after the comment that gives the source line.
    fn comment(&mut self, at: usize, end: usize) {
        if let Some(comment) = self.text[at..end].strip_suffix(" {") {
            self.put(at..end, &format!("{{{comment}"));
        }
    }

    /// `<regmask $a $b and 16 more...>`
    fn mask(&mut self, at: usize, rest: &str) -> Option<usize> {
        let (inside, _) = rest.split_once('>')?;
        let (listed, more) = inside.split_once(" and ").unwrap_or((inside, "0"));
        let unlisted = more.split(' ').next()?.parse().ok()?;
        let names = listed.split(' ').filter_map(|word| word.strip_prefix('$'));
        let names = names.filter(|&name| name != "noreg").map(Name::from);
        self.stand_in(
            at,
            inside.len() + 1,
            OperandKind::CustomRegisterMask(names.collect()),
            unlisted,
        )
    }

    /// `!"x"`, whose line is in the comment.
    fn variable(&mut self, at: usize, rest: &str) -> Option<usize> {
        let quoted = &rest[2..];
        let name = &quoted[..quoted.find("\", !DIExpression").or_else(|| quoted.find('"'))?];
        let line = rest.rsplit_once(" line no:").and_then(|(_, it)| it.split(' ').next());
        let line = line.and_then(|digits| digits.parse::<u32>().ok()).unwrap_or(0);
        self.stand_in(at, name.len() + 3, node("DILocalVariable", name, line)?, 0)
    }

    fn label(&mut self, at: usize, rest: &str) -> Option<usize> {
        let (name, _) = rest[1..].split_once('"')?;
        self.stand_in(at, name.len() + 2, node("DILabel", name, 0)?, 0)
    }

    fn stand_in(
        &mut self,
        at: usize,
        length: usize,
        kind: OperandKind,
        unlisted: usize,
    ) -> Option<usize> {
        self.put(at..at + length, "0");
        self.found.patches.push(Patch { at, end: at + length, kind, unlisted });
        Some(length)
    }

    /// `$0:[`
    fn asm_group(&mut self, at: usize, rest: &str) -> Option<usize> {
        let after =
            rest[1..].trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(":[")?;
        let length = rest.len() - after.len();
        self.put(at..at + length, "");
        Some(length)
    }

    /// Notes the name in `%stack.0.name`, which has no quotes whatever it holds.
    fn stack_object(&mut self, rest: &str, in_memory: bool) -> Option<usize> {
        let (id, after) = rest["%stack.".len()..].split_once('.')?;
        let id = id.parse().ok()?;
        let ends: &[_] =
            if in_memory { &[", ", ")", " + ", " - "] } else { &[", ", " ::", ";", " {"] };
        let plain = after.bytes().take_while(|&byte| is_name_byte(byte)).count();
        let ends_here = |&at: &usize| {
            after.get(at..).is_some_and(|rest| ends.iter().any(|end| rest.starts_with(end)))
        };
        let length = (plain..after.len()).find(ends_here).unwrap_or(after.len());
        let name = self.found.stack_names.entry(id).or_insert_with(|| after[..length].into());
        after.starts_with(name.as_str()).then(|| rest.len() - after.len() + name.len())
    }
}

fn starts_with_clause(text: &str) -> bool {
    text.starts_with(['c', 'd', 'h', 'm', 'p'])
        && Clause::KEYWORDS
            .iter()
            .any(|word| text.strip_prefix(word).is_some_and(|it| it.starts_with(' ')))
}

/// The node that a dump gives only the name of.
fn node(kind: &str, name: &str, line: u32) -> Option<OperandKind> {
    let mut text = format!("!{kind}(name: ");
    push_quoted(&mut text, name);
    let node = InlineMetadata::new(&format!("{text}, line: {line})"))?;
    Some(OperandKind::Metadata(Metadata::Inline(node)))
}
