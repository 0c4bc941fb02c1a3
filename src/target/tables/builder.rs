//! Merging the dumper's output for one or more releases into tables files.

use std::collections::{BTreeMap, BTreeSet};

use super::entries::fields;
use super::file::{self, Listed, StoredTarget};
use super::page::{self, Span};
use crate::model::LlvmVersion;
use crate::support::batches;

/// Larger pages compress better, but the first look-up in each takes longer.
const NAMES_PER_PAGE: usize = 128;

/// Output of the dumper that makes no sense.
#[derive(Debug, thiserror::Error)]
#[error("the dumper printed a line that is no table row: {0}")]
pub(crate) struct BadDump(String);

type Names = BTreeMap<String, Vec<Span<String>>>;

#[derive(Default)]
struct TargetDraft {
    architectures: BTreeSet<String>,
    releases: Vec<u8>,
    sections: BTreeMap<String, Names>,
}

impl TargetDraft {
    fn add(&mut self, release: u8, section: &str, name: &str, value: &str) {
        let names = self.sections.entry(section.to_owned()).or_default();
        let spans = names.entry(name.to_owned()).or_default();
        match spans.last_mut() {
            // Where two names differ only in case, llc also keeps the first.
            Some(span) if span.last == release => {}
            Some(span) if span.last + 1 == release && span.value == value => span.last = release,
            _ => spans.push(Span { first: release, last: release, value: value.to_owned() }),
        }
    }

    /// Appends its pages to `packed`.
    fn pack(&self, name: &str, packed: &mut Vec<u8>) -> StoredTarget<Listed> {
        let sections = self.sections.iter().map(|(section, names)| {
            let names: Vec<_> = names.iter().collect();
            let pages = Vec::from_iter(names.chunks(NAMES_PER_PAGE));
            let pages = batches::map(pages.len(), |at| (pages[at][0].0, page::pack(pages[at])));
            packed.extend(pages.iter().flat_map(|(_, page)| page));
            let listed = pages.into_iter().map(|(first, page)| (first.clone(), page.len()));
            (section.clone(), listed.collect())
        });
        StoredTarget {
            name: name.to_owned(),
            architectures: self.architectures.iter().cloned().collect(),
            releases: self.releases.clone(),
            sections: sections.collect(),
            register_files: Vec::new(),
        }
    }
}

/// Tables in the making.
pub(crate) struct Builder {
    targets: BTreeMap<String, TargetDraft>,
}

impl Builder {
    pub(crate) fn merge(dumps: &BTreeMap<LlvmVersion, String>) -> Result<Self, BadDump> {
        let mut targets = BTreeMap::<_, TargetDraft>::new();
        for (version, dump) in dumps {
            let mut current = None;
            for line in dump.lines() {
                match (fields(line, '\t'), &mut current) {
                    (Some(["target", name, architectures]), _) => {
                        let draft = targets.entry(name.to_owned()).or_default();
                        draft
                            .architectures
                            .extend(architectures.split_whitespace().map(Into::into));
                        draft.releases.push(version.major());
                        current = Some(draft);
                    }
                    (Some([section, name, value]), Some(draft)) => {
                        draft.add(version.major(), section, name, value);
                    }
                    _ => return Err(BadDump(line.to_owned())),
                }
            }
        }
        Ok(Self { targets })
    }

    /// One file with every target.
    pub(crate) fn file(&self) -> Vec<u8> {
        file_of(&self.targets)
    }

    /// Each target's name, and a file with it alone.
    pub(crate) fn file_per_target(&self) -> impl Iterator<Item = (&str, Vec<u8>)> {
        self.targets.iter().map(|target| (target.0.as_str(), file_of([target])))
    }
}

fn file_of<'a>(targets: impl IntoIterator<Item = (&'a String, &'a TargetDraft)>) -> Vec<u8> {
    let mut packed = Vec::new();
    let listed = targets.into_iter().map(|(name, draft)| draft.pack(name, &mut packed));
    file::write(&listed.collect::<Vec<_>>(), &packed)
}
