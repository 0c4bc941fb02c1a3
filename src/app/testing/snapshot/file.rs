//! The snapshot file: a version line, then each output under a title line.

use std::path::{Path, PathBuf};

use super::normalize;
use crate::support::text::without_bom;

const SIGNATURE: &str = "# mirkit snapshot, version ";
const VERSION: u32 = 1;
const TITLE: &str = "#>";
/// Goes before a line of output that would read as a title.
const ESCAPE: char = '\\';

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Section {
    /// The command, for people to read. Sections are matched by position.
    pub title: String,
    pub text: String,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum FormatError {
    #[error("does not start with `{SIGNATURE}N`. Move it away, so that a snapshot can be written")]
    NotASnapshot,
    #[error("is of version {0}, and this mirkit reads version {VERSION}. Use a newer one")]
    Version(u32),
}

pub(crate) fn path_for(test: &Path) -> PathBuf {
    test.with_added_extension("snap")
}

pub(super) fn write(sections: impl IntoIterator<Item = Section>) -> String {
    let mut file = format!("{SIGNATURE}{VERSION}\n");
    for Section { title, text } in sections {
        file.extend(["\n", format!("{TITLE} {title}").trim_end(), "\n"]);
        for line in text.split_inclusive('\n') {
            file.extend(resembles_title(line).then_some(ESCAPE));
            file.push_str(line);
        }
    }
    file
}

pub(super) fn read(file: &str) -> Result<Vec<Section>, FormatError> {
    let mut lines = without_bom(file).trim_start().lines().peekable();
    let version = lines.next().and_then(|line| line.strip_prefix(SIGNATURE)?.trim().parse().ok());
    match version {
        Some(VERSION) => {}
        Some(other) => return Err(FormatError::Version(other)),
        None => return Err(FormatError::NotASnapshot),
    }
    let mut sections = Vec::new();
    while let Some(title) = lines.find_map(|line| line.strip_prefix(TITLE)) {
        let body = std::iter::from_fn(|| lines.next_if(|line| !line.starts_with(TITLE)));
        let unescaped = body.map(|line| if resembles_title(line) { &line[1..] } else { line });
        let text = normalize::whitespace(unescaped);
        sections.push(Section { title: title.trim().to_owned(), text });
    }
    Ok(sections)
}

fn resembles_title(line: &str) -> bool {
    line.trim_start_matches(ESCAPE).starts_with(TITLE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_that_resembles_a_title_stays_output() {
        let sections = || {
            ["#> a\n\\#> b\n\\c\n", "", "\nd\n"]
                .map(|text| Section { title: "llc".to_owned(), text: text.to_owned() })
        };
        assert_eq!(read(&write(sections())).unwrap(), sections());
    }
}
