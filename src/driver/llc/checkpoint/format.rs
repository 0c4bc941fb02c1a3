//! The comments that make a MIR file a checkpoint.
//!
//! A readable header stands at the top. At the end, compressed and in base64, are a line of JSON
//! and then the module that the compile started from.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::driver::llc::flags::demand_recordable;
use crate::driver::llc::{Boundary, Error, Source, Tool, shell_line};
use crate::model::Ir;
use crate::support::text::without_bom;

/// Version 2 added clang, and checkpoints of some functions. Others are still written as version 1.
const VERSION: u32 = 2;
const PREFIX: &str = "# mirkit ";
const REPLAY_LINE_BYTES: [usize; VERSION as usize] = [60, 6000];
const MAX_REPLAY_BYTES: usize = 1 << 31;

/// What a checkpoint says about its compile.
#[derive(Clone, Debug)]
pub(super) struct Record {
    pub tool: Tool,
    pub release: String,
    pub host: String,
    /// Only the program can tell which words make one flag.
    pub flags: Vec<String>,
    pub boundary: Boundary,
    pub source: Source,
    pub replay: Replay,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Replay {
    pub module_name: String,
    pub triple: Option<String>,
    /// The header and the documents as they were written.
    pub header: Fingerprint,
    pub ir: Fingerprint,
    pub functions: Vec<(String, Fingerprint)>,
    /// The edits of the checkpoints that this one was resumed from.
    pub earlier: Vec<Stage>,
    /// The functions that it shows, unless that is all of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub only: Option<BTreeSet<String>>,
    /// The functions in which the verifier found errors, unless they were not verified.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub faulty: Option<BTreeSet<String>>,
}

/// The functions that were edited at one boundary, by name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Stage {
    pub boundary: Boundary,
    pub functions: BTreeMap<String, Revision>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Revision {
    /// The function as the compile had it.
    pub original: Fingerprint,
    /// Its document as the user left it.
    pub text: String,
}

/// A hash of text that survives what editors do to line ends and blank lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Fingerprint(u64);

impl Fingerprint {
    pub(super) fn of_function(document: &str) -> Self {
        Self::of(significant_lines(document).map(|(_, line)| line))
    }

    pub(super) fn of_ir(ir: Option<&Ir>) -> Self {
        Self::of(ir.into_iter().flat_map(Ir::lines).map(str::trim).filter(|line| is_ir(line)))
    }

    fn of<'a>(lines: impl Iterator<Item = &'a str>) -> Self {
        let mut hash = Xxh3::new();
        for line in lines {
            hash.update(line.as_bytes());
            hash.update(b"\n");
        }
        Self(hash.digest())
    }
}

/// Whether a trimmed line of IR is more than a comment.
pub(super) fn is_ir(line: &str) -> bool {
    !line.is_empty() && !line.starts_with(';')
}

/// The lines of a document that can mean something, each with its index.
pub(super) fn significant_lines(document: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = document.lines().map(str::trim_ascii_end).enumerate();
    lines.filter(|(_, line)| !matches!(*line, "" | "---" | "...") && !line.starts_with('#'))
}

/// The values of mirkit's comments with that key, each with its line number.
fn values<'a>(text: &'a str, key: &str) -> impl Iterator<Item = (usize, &'a str)> {
    without_bom(text).lines().zip(1..).filter_map(move |(line, number)| {
        let value = line.strip_prefix(PREFIX)?.strip_prefix(key)?.strip_prefix(':')?;
        Some((number, value.trim()))
    })
}

impl Record {
    fn version(&self) -> u32 {
        if self.tool == Tool::Llc && self.replay.only.is_none() { 1 } else { VERSION }
    }

    fn header(&self) -> String {
        let Self { tool, release, host, flags, boundary, .. } = self;
        let fields = [
            ("checkpoint", self.version().to_string()),
            (&tool.to_string(), release.clone()),
            ("host", host.clone()),
            ("flags", shell_line(flags)),
            ("stopped", boundary.to_string()),
        ];
        fields
            .map(|(key, value)| format!("{PREFIX}{key}: {value}").trim_end().to_owned() + "\n")
            .concat()
    }

    /// The checkpoint with this record around `mir`.
    pub(super) fn write(mut self, mir: &str) -> String {
        let header = self.header();
        self.replay.header = Fingerprint::of(header.lines());
        let mut replay = serde_json::to_vec(&self.replay).expect("a replay is plain data");
        replay.push(b'\n');
        replay.extend(&self.source.bytes);

        let mut text = header + mir;
        text += "# `mirkit resume` needs the lines below: they hold the input of this compile.\n";
        let line_bytes = REPLAY_LINE_BYTES[self.version() as usize - 1];
        for piece in miniz_oxide::deflate::compress_to_vec_zlib(&replay, 3).chunks(line_bytes) {
            text.extend([PREFIX, "replay: ", &STANDARD.encode(piece), "\n"]);
        }
        text
    }

    /// The record in `text`, or `None` for plain MIR.
    pub(super) fn read(text: &str) -> Result<Option<Self>, Error> {
        let at = |line, message: &str| Error::AtLine { line, message: message.to_owned() };
        let Some((first, version)) = values(text, "checkpoint").next() else {
            return match values(text, "replay").next() {
                Some(_) => {
                    Err(at(1, "the `# mirkit` comments at the top of this checkpoint are gone"))
                }
                None => Ok(None),
            };
        };
        if !matches!(version.parse(), Ok(1..=VERSION)) {
            let why = format!(
                "this checkpoint has format {version}; this mirkit reads formats 1 to {VERSION}"
            );
            return Err(at(first, &why));
        }
        let field = |key| {
            let missing = || at(first, &format!("the checkpoint's `{PREFIX}{key}:` line is gone"));
            values(text, key).next().ok_or_else(missing)
        };
        let (line, flags) = field("flags")?;
        let flags = shlex::split(flags).ok_or_else(|| at(line, "a quote is not closed"))?;
        let recordable = flags.iter().try_for_each(|word| demand_recordable(word));
        recordable.map_err(|error| at(line, &error.to_string()))?;
        let (line, boundary) = field("stopped")?;
        let boundary = boundary
            .parse()
            .map_err(|()| at(line, "expected `after PASS,N` or `before PASS,N`"))?;
        let damaged = "the checkpoint's `# mirkit replay:` lines are damaged or cut short";
        let (line, _) = field("replay")?;
        let (replay, source) = read_replay(text).ok_or_else(|| at(line, damaged))?;
        let (tool, release) = match field("clang") {
            Ok((_, release)) => (Tool::Clang, release.to_owned()),
            Err(_) => (Tool::Llc, field("llc")?.1.to_owned()),
        };
        let host = field("host")?.1.to_owned();
        Ok(Some(Self { tool, release, host, flags, boundary, source, replay }))
    }

    pub(super) fn line_of_flags(text: &str) -> usize {
        values(text, "flags").next().map_or(1, |(line, _)| line)
    }

    /// The line of the header, if it no longer says what the functions were made with.
    pub(super) fn edited_header(&self, text: &str) -> Option<usize> {
        let is_edited = Fingerprint::of(self.header().lines()) != self.replay.header;
        values(text, "checkpoint").next().filter(|_| is_edited).map(|(line, _)| line)
    }
}

fn read_replay(text: &str) -> Option<(Replay, Source)> {
    let encoded: String = values(text, "replay").map(|(_, piece)| piece).collect();
    let compressed = STANDARD.decode(encoded).ok()?;
    let mut json =
        miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&compressed, MAX_REPLAY_BYTES)
            .ok()?;
    let module = json.split_off(memchr::memchr(b'\n', &json)? + 1);
    let replay: Replay = serde_json::from_slice(&json).ok()?;
    let source = Source::new(&replay.module_name, module);
    Some((replay, source))
}
