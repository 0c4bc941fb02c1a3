//! Finds the dumped functions in a stream of build output, and holds one of them at a time.

use std::collections::BTreeSet;
use std::io::{self, BufRead, Read};

use super::banner::{Announcement, Banner, Moment};
use super::{END, START, header};
use crate::model::LlvmVersion;
use crate::support::text::without_bom;

/// How far into a file the first sign of a dump is looked for.
const MAX_HEAD_BYTES: u64 = 1 << 24;

/// No function is this long, so a stream that seems to hold one is something else.
const MAX_FUNCTION_BYTES: usize = 1 << 30;

/// How much of the other lines is kept, at least.
const KEPT_BYTES: usize = 1 << 16;

/// One function at one point of a compile.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub function: String,
    pub banner: Option<Banner>,
    /// The line of the log that it starts on, from 1.
    pub line: usize,
    /// From its header up to its end line. It has the log's lines, without what prefixed each.
    /// `None` where the log only says that the pass changed nothing.
    pub text: Option<String>,
}

/// What the other lines of a log have told so far.
#[derive(Clone, Debug, Default)]
pub(crate) struct Clues {
    pub triples: Vec<String>,
    pub release: Option<LlvmVersion>,
    /// The functions that break off before their end line, each with its first line.
    pub cut_off: Vec<(String, usize)>,
    /// The passes whose results it shows.
    results: BTreeSet<String>,
    /// The last dump is the input of one of those.
    awaits_result: bool,
}

/// The entries of a log, in order.
pub(crate) struct Log<R> {
    stream: R,
    line: Vec<u8>,
    line_number: usize,
    banner: Option<Banner>,
    /// The verifier prints other things between its banner and the function.
    banner_waits: bool,
    open: Option<Box<Open>>,
    pub clues: Clues,
    /// The last of the lines that belong to no dump, such as a compiler's messages.
    pub other_lines: String,
}

/// A function whose end line is yet to come.
struct Open {
    entry: Entry,
    text: Vec<u8>,
    /// How many bytes stand before the header on its line.
    margin: usize,
    is_diff: bool,
}

impl<R: BufRead> Log<R> {
    pub(crate) fn new(stream: R) -> Self {
        let (line, clues, other_lines) = (Vec::new(), Clues::default(), String::new());
        Self {
            stream,
            line,
            line_number: 0,
            banner: None,
            banner_waits: false,
            open: None,
            clues,
            other_lines,
        }
    }

    fn next_entry(&mut self) -> io::Result<Option<Entry>> {
        loop {
            self.line.clear();
            let room = MAX_FUNCTION_BYTES - self.open.as_ref().map_or(0, |open| open.text.len());
            match (&mut self.stream).take(room as u64).read_until(b'\n', &mut self.line)? {
                length if length == room => {
                    let line = self.line_number + 1;
                    let why =
                        format!("the function or line at line {line} is over the limit of 1 GiB");
                    return Err(io::Error::new(io::ErrorKind::InvalidData, why));
                }
                0 => {
                    self.abandon();
                    return Ok(None);
                }
                _ => self.line_number += 1,
            }
            strip_colours(&mut self.line);
            if let Some(open) = &mut self.open
                && memchr::memchr(b'#', &self.line).is_none()
            {
                open.text.extend_from_slice(&self.line);
            } else if let Some(entry) = self.take_line() {
                entry.banner.iter().for_each(|banner| self.clues.take_banner(banner));
                return Ok(Some(entry));
            }
        }
    }

    fn take_line(&mut self) -> Option<Entry> {
        let line = String::from_utf8_lossy(&self.line).into_owned();
        // In a diff, a header that changed stands twice.
        let replaces_header =
            self.open.as_ref().is_some_and(|it| it.is_diff && line.starts_with('+'));
        if let Some((margin, rest)) = line.split_once(START).filter(|_| !replaces_header) {
            self.abandon();
            let function =
                rest.rsplit_once(':').map_or(rest, |(name, _)| name).trim_end().to_owned();
            let banner = if self.banner_waits { self.banner.take() } else { self.banner.clone() };
            let entry = Entry { function, banner, line: self.line_number, text: None };
            let (is_diff, margin) = (["-", "+", " "].contains(&margin), margin.len());
            self.open = Some(Box::new(Open { entry, text: line.into_bytes(), margin, is_diff }));
            return None;
        }
        match (&mut self.open, line.find(END)) {
            (Some(_), Some(margin)) => self.open.take().map(|open| open.close(margin)),
            (Some(open), None) => {
                open.text.extend_from_slice(&self.line);
                None
            }
            (None, _) => self.take_other_line(&line),
        }
    }

    fn take_other_line(&mut self, line: &str) -> Option<Entry> {
        match Announcement::read(line) {
            Some(Announcement::Dumps(it)) => (self.banner, self.banner_waits) = (Some(it), false),
            Some(Announcement::Report(it)) => (self.banner, self.banner_waits) = (Some(it), true),
            Some(Announcement::Unchanged(banner, function)) => {
                let (function, line) = (function.to_owned(), self.line_number);
                return Some(Entry { function, banner: Some(banner), line, text: None });
            }
            None if line.trim_ascii().is_empty() => {}
            None => {
                self.banner.take_if(|_| !self.banner_waits);
                self.clues.take_from(line);
                self.other_lines.push_str(line);
                if let Some(excess @ KEPT_BYTES..) = self.other_lines.len().checked_sub(KEPT_BYTES)
                {
                    self.other_lines.drain(..self.other_lines.floor_char_boundary(excess));
                }
            }
        }
        None
    }

    fn abandon(&mut self) {
        self.clues.cut_off.extend(self.open.take().map(|it| (it.entry.function, it.entry.line)));
    }
}

impl<R: BufRead> Iterator for Log<R> {
    type Item = io::Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_entry().transpose()
    }
}

impl Open {
    /// What stands before both the header and the end line, such as a time stamp, a quotation mark
    /// or a diff's sign, is taken to stand before every line. Spaces replace it, to keep the columns.
    fn close(mut self, end_margin: usize) -> Entry {
        let has_margins = self.margin > 0 && self.margin == end_margin;
        let lines = self.text.split_inclusive_mut(|&byte| byte == b'\n');
        for line in lines.take(if has_margins { usize::MAX } else { 1 }) {
            let length = line.trim_ascii_end().len();
            let is_removed = self.is_diff && has_margins && line.starts_with(b"-");
            line[..if is_removed { length } else { self.margin.min(length) }].fill(b' ');
        }
        let text = String::from_utf8(self.text)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        let function = header(&text).map_or(self.entry.function, |(name, ..)| name.to_owned());
        Entry { function, text: Some(text), ..self.entry }
    }
}

/// Takes out the escape sequences of `-print-changed=cdiff` and of terminals.
fn strip_colours(line: &mut Vec<u8>) {
    if memchr::memchr(0x1b, line).is_some() {
        let mut in_escape = false;
        line.retain(|&byte| {
            let is_text = !in_escape && byte != 0x1b || byte == b'\n';
            in_escape = !is_text && !byte.is_ascii_alphabetic();
            is_text
        });
    }
}

impl Clues {
    /// Whether the log, which has been read to its end, breaks off in a dump or in a pass.
    pub(crate) fn is_cut_off(&self) -> bool {
        self.awaits_result || !self.cut_off.is_empty()
    }

    fn take_banner(&mut self, banner: &Banner) {
        let is_known = self.results.contains(banner.name());
        self.awaits_result = is_known && banner.moment == Moment::Before;
        if !is_known && banner.moment == Moment::After {
            self.results.insert(banner.name().to_owned());
        }
    }

    /// Looks for what IR, a crash report's command line and `--version` say.
    fn take_from(&mut self, line: &str) {
        let word_after = |lead: &str| {
            let rest = line[line.find(lead)? + lead.len()..].trim_start_matches([' ', '=', '"']);
            let is_in_word = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
            rest.split(|c| !is_in_word(c)).next().filter(|word| !word.is_empty())
        };
        let triple =
            ["target triple", "-mtriple", "-triple", "Target:"].into_iter().find_map(word_after);
        if let Some(triple) = triple.filter(|&new| !self.triples.iter().any(|it| it == new)) {
            self.triples.push(triple.to_owned());
        }
        // Apple numbers its releases in its own way.
        let version =
            ["clang version", "LLVM version:", "LLVM version"].into_iter().find_map(word_after);
        let version = version.filter(|_| !line.contains("Apple")).and_then(|it| it.parse().ok());
        self.release = self.release.or(version);
    }
}

/// Reads lines into `head` until one could only be of a dump, or only of MIR. `None` if none is.
pub(crate) fn is_dump(stream: impl BufRead, head: &mut Vec<u8>) -> io::Result<Option<bool>> {
    let (mut stream, mut has_header) = (stream.take(MAX_HEAD_BYTES), false);
    let mut has_banner = false;
    loop {
        let start = head.len();
        if stream.read_until(b'\n', head)? == 0 {
            return Ok(has_header.then_some(true));
        }
        let line = String::from_utf8_lossy(&head[start..]);
        let line = without_bom(&line);
        if !has_banner && ["--- |", "name:", "body:"].iter().any(|start| line.starts_with(start)) {
            return Ok(Some(false));
        }
        // MIR may quote a dump in its comments.
        let is_comment = line.trim_start().starts_with('#');
        // IR that was cut from a log may have kept its banner.
        let is_banner = !is_comment && line.contains("*** IR Dump ");
        if is_banner && has_banner || !is_comment && has_header && line.contains("bb.") {
            return Ok(Some(true));
        }
        has_banner |= is_banner;
        has_header |= line.contains(START);
    }
}
