//! Sorted names and their values, compressed a page at a time.
//!
//! A page is text: a line for each name, an empty line, then a line for each distinct value. After
//! a name come its spans, each a tab and `FIRST LAST VALUE`: two releases and a value's index.
//! Releases mostly agree, so eleven of them take little more room than one.

use std::borrow::Cow;
use std::sync::OnceLock;

use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;
use rustc_hash::FxHashMap;

use super::entries::{Opcode, fields};
use crate::model::Releases;

const MAX_PAGE_BYTES: usize = 1 << 24;

/// The value that a name has in consecutive releases.
#[derive(Debug)]
pub(super) struct Span<V> {
    pub first: u8,
    pub last: u8,
    pub value: V,
}

/// The compressed page of these names, which are in order.
pub(super) fn pack(names: &[(&String, &Vec<Span<String>>)]) -> Vec<u8> {
    let (mut name_lines, mut value_lines) = (String::new(), String::new());
    let mut indices = FxHashMap::default();
    for (name, spans) in names {
        name_lines += name;
        for Span { first, last, value } in *spans {
            let next = indices.len();
            let index = indices.entry(value).or_insert_with(|| {
                value_lines.extend([value, "\n"]);
                next
            });
            name_lines += &format!("\t{first} {last} {index}");
        }
        name_lines.push('\n');
    }
    compress_to_vec(format!("{name_lines}\n{value_lines}").as_bytes(), 9)
}

/// What a name means.
#[derive(Debug)]
pub(super) struct Description {
    pub text: String,
    opcode: OnceLock<Option<Box<Opcode>>>,
}

impl Description {
    /// Kept once read, since a checker asks at every instruction.
    pub(super) fn as_opcode(&self) -> Option<&Opcode> {
        self.opcode.get_or_init(|| Opcode::read(&self.text).map(Box::new)).as_deref()
    }
}

/// A name that sorts as its text does. Its first bytes are kept as a number too, since those decide
/// nearly every step of a search.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Sorted<T>(u128, T);

impl<T: AsRef<str>> Sorted<T> {
    fn new(name: T) -> Self {
        let mut start = [0; size_of::<u128>()];
        start.iter_mut().zip(name.as_ref().bytes()).for_each(|(slot, byte)| *slot = byte);
        Self(u128::from_be_bytes(start), name)
    }

    fn borrowed(&self) -> Sorted<&str> {
        Sorted(self.0, self.1.as_ref())
    }
}

#[derive(Debug, Default)]
struct Contents {
    names: Vec<(Sorted<String>, Vec<Span<usize>>)>,
    values: Vec<Description>,
}

impl Contents {
    fn unpack(packed: &[u8]) -> Option<Self> {
        let text = decompress_to_vec_with_limit(packed, MAX_PAGE_BYTES).ok()?;
        let (names, values) = str::from_utf8(&text).ok()?.split_once("\n\n")?;
        let read_span = |text| {
            let [first, last, value] = fields(text, ' ')?;
            let (first, last) = (first.parse().ok()?, last.parse().ok()?);
            Some(Span { first, last, value: value.parse().ok()? })
        };
        let names = names.lines().map(|line| {
            let mut parts = line.split('\t');
            Some((
                Sorted::new(parts.next()?.to_owned()),
                parts.map(read_span).collect::<Option<_>>()?,
            ))
        });
        let values =
            values.lines().map(|text| Description { text: text.into(), opcode: OnceLock::new() });
        Some(Self { names: names.collect::<Option<_>>()?, values: values.collect() })
    }

    fn entry(&self, index: usize) -> Entry<'_> {
        let (Sorted(_, name), spans) = &self.names[index];
        Entry { name, spans, values: &self.values }
    }
}

/// A name, with its value in each release.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub name: &'a str,
    spans: &'a [Span<usize>],
    values: &'a [Description],
}

impl<'a> Entry<'a> {
    /// Its values within `releases`, newest first.
    pub(super) fn values(
        self,
        releases: Releases,
    ) -> impl Iterator<Item = (Releases, &'a Description)> {
        self.spans.iter().rev().filter_map(move |span| {
            let shared = Releases::between(span.first, span.last).intersect(releases)?;
            Some((shared, self.values.get(span.value)?))
        })
    }
}

pub(super) struct Page {
    first_name: Sorted<String>,
    packed: Cow<'static, [u8]>,
    contents: OnceLock<Contents>,
}

impl Page {
    pub(super) fn new(first_name: String, packed: Cow<'static, [u8]>) -> Self {
        Self { first_name: Sorted::new(first_name), packed, contents: OnceLock::new() }
    }

    fn contents(&self) -> &Contents {
        // The file's checksum has caught any damage, so only a forged page reads as empty.
        self.contents.get_or_init(|| Contents::unpack(&self.packed).unwrap_or_default())
    }
}

/// All names of one kind, in order.
#[derive(Clone, Copy, Default)]
pub(super) struct Section<'a>(pub &'a [Page]);

impl<'a> Section<'a> {
    pub(super) fn find(self, name: &str) -> Option<Entry<'a>> {
        let name = Sorted::new(name);
        let after = self.0.partition_point(|page| page.first_name.borrowed() <= name);
        let contents = self.0[..after].last()?.contents();
        let index =
            contents.names.binary_search_by(|(other, _)| other.borrowed().cmp(&name)).ok()?;
        Some(contents.entry(index))
    }

    pub(super) fn entries(self) -> impl Iterator<Item = Entry<'a>> {
        let pages = self.0.iter().map(Page::contents);
        pages.flat_map(|contents| (0..contents.names.len()).map(|index| contents.entry(index)))
    }
}
