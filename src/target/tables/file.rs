//! The tables file: a line that names the format, a line with the checksum of the rest, a line of
//! JSON that lists the pages, and then the pages in that order.

use std::borrow::Cow;
use std::io;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::page::{Page, Section};
use crate::target::machine::RegisterFile;

const MAGIC: &str = "mirkit-tables ";
const FORMAT_VERSION: u32 = 2;

/// Why a tables file could not be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TablesError {
    /// It could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file is not a tables file.
    #[error("this is not a tables file; `mirkit tables dump` writes one")]
    NotTables,
    /// It has a later format.
    #[error("these tables have format {0}, and this mirkit reads up to {FORMAT_VERSION}")]
    UnknownFormat(u32),
    /// It was cut short or changed.
    #[error("these tables are damaged; write them again with `mirkit tables dump`")]
    Damaged,
    /// The file is over the size limit.
    #[error("this file is over the limit of 256 MiB for tables")]
    TooLarge,
}

/// The tables of one target, whose pages are of type `P`.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredTarget<P = Page> {
    pub name: String,
    /// Its names for `-march` and in triples.
    pub architectures: Vec<String>,
    /// The releases that have this target, oldest first.
    pub releases: Vec<u8>,
    pub sections: Vec<(String, Vec<P>)>,
    /// For each of the releases, its registers once a machine has asked for them.
    #[serde(skip)]
    pub register_files: Vec<OnceLock<Option<RegisterFile>>>,
}

/// An entry of the file's page index: the page's first name and its size.
pub(super) type Listed = (String, usize);

impl StoredTarget {
    pub(super) fn section(&self, name: &str) -> Section<'_> {
        let found = self.sections.iter().find(|(section, _)| section == name);
        found.map(|(_, pages)| Section(pages)).unwrap_or_default()
    }
}

pub(super) fn write(targets: &[StoredTarget<Listed>], pages: &[u8]) -> Vec<u8> {
    let list = serde_json::to_vec(targets).expect("strings and numbers always serialize");
    let body = [&list[..], b"\n", pages].concat();
    [format!("{MAGIC}{FORMAT_VERSION}\n{}\n", checksum(&body)).into_bytes(), body].concat()
}

/// Reads a file from outside.
pub(super) fn read(bytes: &[u8]) -> Result<Vec<StoredTarget>, TablesError> {
    let (expected, body) = read_header(bytes)?;
    if expected != checksum(body).as_bytes() {
        return Err(TablesError::Damaged);
    }
    read_body(body, |page| Cow::Owned(page.to_vec())).ok_or(TablesError::Damaged)
}

/// Reads a file in the binary without touching its pages.
pub(super) fn read_built_in(bytes: &'static [u8]) -> Option<Vec<StoredTarget>> {
    read_body(read_header(bytes).ok()?.1, Cow::Borrowed)
}

fn checksum(body: &[u8]) -> String {
    format!("{:08x}", crc32fast::hash(body))
}

/// The checksum, and what it covers.
fn read_header(bytes: &[u8]) -> Result<(&[u8], &[u8]), TablesError> {
    let rest = bytes.strip_prefix(MAGIC.as_bytes()).ok_or(TablesError::NotTables)?;
    let (version, rest) = split_line(rest).ok_or(TablesError::Damaged)?;
    match String::from_utf8_lossy(version).parse() {
        // Format 2 only adds sections and fields.
        Ok(1..=FORMAT_VERSION) => split_line(rest).ok_or(TablesError::Damaged),
        Ok(other) => Err(TablesError::UnknownFormat(other)),
        Err(_) => Err(TablesError::Damaged),
    }
}

fn read_body<'a>(
    body: &'a [u8],
    keep: fn(&'a [u8]) -> Cow<'static, [u8]>,
) -> Option<Vec<StoredTarget>> {
    let (list, mut packed) = split_line(body)?;
    let listed: Vec<StoredTarget<Listed>> = serde_json::from_slice(list).ok()?;
    let mut take_page = |(first, size)| Some(Page::new(first, keep(packed.split_off(..size)?)));
    let mut targets = Vec::new();
    for StoredTarget { name, architectures, releases, sections, .. } in listed {
        let sections = sections.into_iter().map(|(section, pages)| {
            Some((section, pages.into_iter().map(&mut take_page).collect::<Option<_>>()?))
        });
        let sections = sections.collect::<Option<_>>()?;
        let register_files = releases.iter().map(|_| OnceLock::new()).collect();
        targets.push(StoredTarget { name, architectures, releases, sections, register_files });
    }
    Some(targets)
}

fn split_line(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let end = memchr::memchr(b'\n', bytes)?;
    Some((&bytes[..end], &bytes[end + 1..]))
}
