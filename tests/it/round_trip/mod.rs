//! The model, the parser and the printer, and the commands that are only those.

mod commands;
mod editing;
mod formatters;
mod fuzzed;
mod generate;
mod json;
mod pasted;
mod promises;
mod properties;
mod split_file;
mod syntax;
mod yaml;

use mirkit::model::Module;

/// Parses a text that must have no syntax error.
#[track_caller]
fn module(text: &str) -> Module {
    mirkit::parse(text).into_result().unwrap_or_else(|errors| panic!("{errors:#?} in:\n{text}"))
}

/// The texts of the `.mir` files in these folders of `fixtures/`.
fn fixtures_in(folders: &[&str]) -> Vec<String> {
    let entries =
        folders.iter().flat_map(|folder| crate::support::fixture(folder).read_dir().unwrap());
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "mir"));
    paths.sort();
    assert!(!paths.is_empty());
    paths.iter().map(crate::support::read).collect()
}
