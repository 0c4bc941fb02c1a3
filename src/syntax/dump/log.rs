//! Finds the dumped functions in a stream of build output, and holds one of them at a time.

use std::collections::BTreeSet;
use std::io::{self, BufRead, Read};

use super::banner::{Announcement, Banner, Moment};
use super::lines::{self, Prefix};
use super::namesakes::{FunctionsByName, Succession};
use super::report::{self, VerifierError};
use super::{END, START, fragment, header};
use crate::model::LlvmVersion;
use crate::support::diagnostic::quote;

/// How far into a file the first sign of a dump is looked for.
const MAX_HEAD_BYTES: u64 = 1 << 24;

/// No function is this long, so a stream that seems to hold one is something else.
const MAX_FUNCTION_BYTES: usize = 1 << 30;

/// The least that is kept of the lines between dumps.
const KEPT_BYTES: usize = 1 << 16;

/// Nobody reads more of the verifier's errors than this.
const MAX_VERIFIER_ERRORS: usize = 1000;

/// How far below its heading an error names its function, block and instruction.
const MAX_DETAIL_LINES: usize = 8;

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
    pub succession: Succession,
}

impl Entry {
    fn new(function: &str, banner: Option<Banner>, line: usize) -> Self {
        Self {
            function: function.to_owned(),
            banner,
            line,
            text: None,
            succession: Succession::Continues,
        }
    }

    /// Why the log's stages cannot be paired up, if this entry shows that.
    pub(crate) fn interleaving(&self) -> Option<String> {
        (self.succession == Succession::Interleaved).then(|| {
            format!(
                "mixes the dumps of two compiles of {}, from line {} on; build with one job",
                quote(&self.function),
                self.line
            )
        })
    }
}

/// What is known about a log besides its dumps, from the lines read so far.
#[derive(Clone, Debug, Default)]
pub(crate) struct LogInfo {
    pub triples: Vec<String>,
    pub release: Option<LlvmVersion>,
    /// The functions that break off before their end line, each with its first line.
    pub cut_off: Vec<(String, usize)>,
    pub verifier_errors: Vec<VerifierError>,
    /// The first line of a dump with a character that only looks like a space, and that character.
    odd_space: Option<(usize, char)>,
    /// The passes whose results it shows.
    results: BTreeSet<String>,
    /// The last dump is the input of such a pass, so its result should follow.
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
    open: Option<Box<OpenDump>>,
    /// The log has no `# Machine code` line, and any code in it is a [`fragment`].
    is_fragment: bool,
    /// Live intervals have been printed since the last dump.
    has_intervals: bool,
    /// The last dump's function and line, and whether live intervals stood above it.
    last_dump: Option<(String, usize, bool)>,
    namesakes: FunctionsByName,
    pub clues: LogInfo,
    /// The last of the lines that belong to no dump, such as a compiler's messages.
    pub other_lines: String,
}

/// A function whose end line is yet to come.
struct OpenDump {
    entry: Entry,
    text: Vec<u8>,
    /// What stands before the header on its line.
    prefix: Prefix,
}

impl<R: BufRead> Log<R> {
    pub(crate) fn new(stream: R) -> Self {
        let (line, clues, other_lines) = (Vec::new(), LogInfo::default(), String::new());
        Self {
            stream,
            line,
            line_number: 0,
            banner: None,
            banner_waits: false,
            open: None,
            is_fragment: false,
            has_intervals: false,
            last_dump: None,
            namesakes: FunctionsByName::default(),
            clues,
            other_lines,
        }
    }

    /// For a stream that starts with `head`, as [`is_dump`] has read it.
    pub(crate) fn with_head(self, head: &[u8]) -> Self {
        Self { is_fragment: fragment::is_fragment(&plain_text(head)), ..self }
    }

    fn next_entry(&mut self) -> io::Result<Option<Entry>> {
        loop {
            self.line.clear();
            let room = MAX_FUNCTION_BYTES - self.open.as_ref().map_or(0, |open| open.text.len());
            match lines::read_line(&mut (&mut self.stream).take(room as u64), &mut self.line)? {
                length if length == room => {
                    let line = self.line_number + 1;
                    let why =
                        format!("the function or line at line {line} is over the limit of 1 GiB");
                    return Err(io::Error::new(io::ErrorKind::InvalidData, why));
                }
                0 if self.is_fragment => return Ok(self.close(None)),
                0 => {
                    self.abandon();
                    return Ok(None);
                }
                _ => self.line_number += 1,
            }
            let odd_space = lines::clean(&mut self.line).filter(|_| {
                self.open.is_some() || memchr::memmem::find(&self.line, START.as_bytes()).is_some()
            });
            self.clues.odd_space =
                self.clues.odd_space.or(odd_space.map(|it| (self.line_number, it)));
            if let Some(open) = &mut self.open
                && !self.is_fragment
                && memchr::memchr2(b'#', b'*', &self.line).is_none()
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
        let replaces_header = self
            .open
            .as_ref()
            .is_some_and(|it| it.prefix == Prefix::DiffSign && line.starts_with('+'));
        if let Some((prefix, rest)) = line.split_once(START).filter(|_| !replaces_header) {
            self.abandon();
            self.start(
                rest.rsplit_once(':').map_or(rest, |(name, _)| name).trim_end(),
                Prefix::of(prefix),
            );
        } else if self.is_fragment && self.open.is_none() && fragment::starts_at(&line) {
            self.start(fragment::NAME, Prefix::Bytes(0));
        } else if self.open.is_none() {
            return self.take_other_line(&line);
        } else if let Some((prefix, _)) = line.split_once(END) {
            return self.close(Some(Prefix::of(prefix)));
        } else if self.is_fragment && fragment::ends_at(&line) {
            let entry = self.close(None);
            self.take_other_line(&line);
            return entry;
        } else if line.contains(report::MARKER) {
            self.abandon();
            return self.take_other_line(&line);
        }
        let is_omitted = self.is_fragment && fragment::is_ellipsis(&line);
        self.open.as_mut()?.text.extend_from_slice(if is_omitted { b"\n" } else { &self.line });
        None
    }

    fn start(&mut self, function: &str, prefix: Prefix) {
        let banner = if self.banner_waits { self.banner.take() } else { self.banner.clone() };
        let entry = Entry::new(function, banner, self.line_number);
        self.open = Some(Box::new(OpenDump { entry, text: Vec::new(), prefix }));
    }

    /// `end_prefix` is what stands before the end line.
    fn close(&mut self, end_prefix: Option<Prefix>) -> Option<Entry> {
        let mut entry = self.open.take()?.into_entry(end_prefix);
        if let (Some(banner), Some(text)) = (&entry.banner, &entry.text) {
            entry.succession = self.namesakes.add(&entry.function, banner, text);
        }
        self.last_dump =
            Some((entry.function.clone(), entry.line, std::mem::take(&mut self.has_intervals)));
        Some(entry)
    }

    fn take_report_line(&mut self, line: &str) {
        self.has_intervals |= line.contains("********** INTERVALS");
        let errors = &mut self.clues.verifier_errors;
        if let Some(mut error) = VerifierError::read(line, self.line_number) {
            if let Some((function, line, has_intervals)) = self.last_dump.clone() {
                (error.function, error.dump_line, error.has_intervals) =
                    (Some(function), Some(line), has_intervals);
            }
            errors.extend((errors.len() < MAX_VERIFIER_ERRORS).then_some(error));
        } else if let Some(error) = errors.last_mut()
            && self.line_number <= error.heading.0 + MAX_DETAIL_LINES
        {
            error.read_detail(line);
        }
    }

    fn take_other_line(&mut self, line: &str) -> Option<Entry> {
        match Announcement::read(line) {
            Some(Announcement::Dumps(it)) => (self.banner, self.banner_waits) = (Some(it), false),
            Some(Announcement::Report(it)) => (self.banner, self.banner_waits) = (Some(it), true),
            Some(Announcement::Unchanged(banner, function)) => {
                return Some(Entry::new(function, Some(banner), self.line_number));
            }
            None if line.trim_ascii().is_empty() => {}
            None => {
                self.banner.take_if(|_| !self.banner_waits);
                self.clues.take_from(line);
                self.take_report_line(line);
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

impl OpenDump {
    /// A prefix that both the header and the end line have, such as a time stamp, a quotation mark
    /// or a diff's sign, is taken to stand before every line. Spaces replace it, to keep the columns.
    fn into_entry(mut self, end_prefix: Option<Prefix>) -> Entry {
        let is_on_each_line = self.prefix != Prefix::Bytes(0) && end_prefix == Some(self.prefix);
        let lines = self.text.split_inclusive_mut(|&byte| byte == b'\n');
        let prefix = match self.prefix {
            Prefix::DiffSign if !is_on_each_line => Prefix::Bytes(1),
            prefix => prefix,
        };
        for line in lines.take(if is_on_each_line { usize::MAX } else { 1 }) {
            let range = prefix.find(line);
            line[range].fill(b' ');
        }
        let text = String::from_utf8(self.text)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        let function = header(&text).map_or(self.entry.function, |(name, ..)| name.to_owned());
        Entry { function, text: Some(text), ..self.entry }
    }
}

impl LogInfo {
    /// Whether the log, which has been read to its end, breaks off in a dump or in a pass.
    pub(crate) fn is_cut_off(&self) -> bool {
        self.awaits_result || !self.cut_off.is_empty()
    }

    /// What was wrong with the log and did not stop the reading, each with its line.
    pub(crate) fn warnings(&self) -> impl Iterator<Item = (usize, String)> {
        let cuts = self.cut_off.iter().map(|(function, line)| {
            (*line, format!("this dump of {} is cut off, and is left out", quote(function)))
        });
        cuts.chain(self.odd_space.map(|(line, space)| {
            let name = if space == '\u{a0}' { "no-break spaces" } else { "odd spaces" };
            (
                line,
                format!(
                    "this dump has {name}, U+{:04X}, which are read as plain ones",
                    u32::from(space)
                ),
            )
        }))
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

/// `bytes` as [`Log`] sees them.
fn plain_text(bytes: &[u8]) -> String {
    let mut text = bytes.to_vec();
    lines::clean(&mut text);
    String::from_utf8_lossy(&text).replace('\r', "\n")
}

/// Reads lines into `head` until one could only be of a dump, or only of MIR. `None` if none is.
pub(crate) fn is_dump(stream: impl BufRead, head: &mut Vec<u8>) -> io::Result<Option<bool>> {
    let mut stream = stream.take(MAX_HEAD_BYTES);
    let (mut has_banner, mut has_header, mut has_report) = (false, false, false);
    loop {
        let start = head.len();
        if lines::read_line(&mut stream, head)? == 0 {
            return Ok((has_header || has_report || fragment::is_fragment(&plain_text(head)))
                .then_some(true));
        }
        let line = plain_text(&head[start..]);
        if !has_banner && ["--- |", "name:", "body:"].iter().any(|start| line.starts_with(start)) {
            return Ok(Some(false));
        }
        // IR may quote a dump in its comments and strings, and MIR in its comments.
        let content = line.trim_start();
        if content.starts_with([';', '@']) && !content.starts_with("; *** IR Dump ") {
            continue;
        }
        let is_comment = content.starts_with('#');
        // IR that was cut from a log may have kept its banner.
        let is_banner = !is_comment && line.contains("*** IR Dump ");
        if is_banner && has_banner || !is_comment && has_header && line.contains("bb.") {
            return Ok(Some(true));
        }
        has_banner |= is_banner;
        has_header |= line.contains(START);
        has_report |= !content.starts_with("# ") && line.contains(report::MARKER);
    }
}
