//! The source lines that a page's instructions come from, and the files that the page holds.
//!
//! People pass a page on, and IR or a log may be a stranger's and can name any file of this machine.
//! So a file is read only if the user's own compiler command named it, or if the IR has its checksum.

use std::collections::BTreeMap;
use std::fs;

use rustc_hash::FxHashMap;

use super::data;
use crate::analysis::{Analyses, Variables};
use crate::model::{DebugInfo, SourceLine, SourceLocation};

/// Three times SQLite's amalgamation.
const MAX_FILE_MEGABYTES: u64 = 32;
const MD5_DIGITS: usize = 32;

/// The files and the locations of one compile, numbered in the order of their first mentions.
#[derive(Default)]
pub(super) struct Sources {
    /// Some line of each.
    files: Vec<SourceLine>,
    /// For each function.
    locations: FxHashMap<usize, FxHashMap<SourceLocation, usize>>,
}

impl Sources {
    /// Gives `stage` the locations of these lines.
    pub(super) fn add(
        &mut self,
        function: usize,
        lines: Vec<(usize, SourceLocation)>,
        stage: &mut data::Stage,
    ) {
        let known = self.locations.entry(function).or_default();
        for (line, location) in lines {
            let next = known.len();
            let number = known.entry(location).or_insert_with_key(|location| {
                let numbered = |it: &SourceLine| {
                    (file_number(&mut self.files, it), it.line, it.column, it.function)
                };
                stage.locations.push(location.lines().map(numbered).collect());
                next
            });
            stage.located.push((line, *number));
        }
    }

    /// `store` puts a text into the page, and returns its chunk.
    pub(super) fn files(
        &self,
        is_own_compile: bool,
        mut store: impl FnMut(String) -> usize,
    ) -> Vec<data::SourceFile> {
        let file = |line: &SourceLine| {
            let text = read(line, is_own_compile).map(&mut store);
            data::SourceFile {
                name: line.file,
                chunk: text.as_ref().ok().copied(),
                omission: text
                    .err()
                    .map(|why| format!("The page does not hold {}: {why}.", line.file)),
            }
        };
        self.files.iter().map(file).collect()
    }
}

fn file_number(files: &mut Vec<SourceLine>, line: &SourceLine) -> usize {
    let known = files.iter().position(|it| (it.file, it.directory) == (line.file, line.directory));
    known.unwrap_or_else(|| {
        files.push(*line);
        files.len() - 1
    })
}

fn read(file: &SourceLine, is_own_compile: bool) -> Result<String, String> {
    let (path, checksum) = (file.path(), file.checksum.filter(|it| it.len() == MD5_DIGITS));
    if checksum.is_none() && !is_own_compile {
        return Err(
            "the input has no checksum for it. To see the source, trace the compiler's command"
                .into(),
        );
    }
    let metadata = fs::metadata(&path).map_err(|error| error.to_string())?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_MEGABYTES << 20 {
        return Err(format!("it is not a plain file of at most {MAX_FILE_MEGABYTES} MB"));
    }
    let bytes = fs::read(&path).map_err(|error| error.to_string())?;
    match checksum {
        Some(it) if !it.eq_ignore_ascii_case(&format!("{:x}", md5::compute(&bytes))) => {
            Err("it has changed since it was compiled".into())
        }
        _ => Ok(String::from_utf8_lossy(&bytes).into_owned()),
    }
}

/// Such as `%5` with `i, n`.
pub(super) fn variables(
    analyses: &Analyses<'_>,
    debug_info: &DebugInfo,
) -> BTreeMap<String, String> {
    if analyses.pressure().is_ok_and(|it| it.is_allocated()) {
        return BTreeMap::new();
    }
    let variables = Variables::new(analyses, debug_info);
    let pairs = variables.of_virtual_registers();
    let names = pairs.chunk_by(|one, other| one.0 == other.0).map(|own| {
        let mut names = Vec::from_iter(own.iter().map(|(_, variable)| variable.to_string()));
        names.sort();
        names.dedup();
        (analyses.view().name(own[0].0).to_string(), names.join(", "))
    });
    names.collect()
}
