//! Keeping both versions of each pair that was not cleared, as files.

use std::fs;
use std::path::Path;

use rayon::prelude::*;

use super::{Audit, Baseline, Uncleared, llc_command};
use crate::driver::llc::{Error, shell_line};
use crate::support::files;

/// A file's name has at most this much of a function's.
const NAME_LENGTH: usize = 80;

impl Audit<'_> {
    /// Writes the pairs into `folder`, and returns how many there are.
    pub(crate) fn save_pairs(&self, folder: &Path) -> Result<usize, Error> {
        let functions: Vec<_> = self.by_function().collect();
        functions.par_iter().map(|pairs| self.save(pairs, folder)).sum()
    }

    /// Writes the `pairs` of one function. Each file starts with the command that compares the two.
    fn save(&self, pairs: &[Uncleared], folder: &Path) -> Result<usize, Error> {
        let pairs = Vec::from_iter(pairs.iter().filter(|it| it.basis != Baseline::NoReference));
        for (pair, texts) in pairs.iter().zip(self.files(&pairs)?) {
            let (outline, pass) = (&self.outline, &self.outline.passes[pair.pass].id);
            let function = file_name_of(&outline.functions[pair.function]);
            let name = file_name_of(&pass.name);
            let stem = format!("{}-{function}.{name}-{}", pair.function, pass.instance);
            let names = ["before", "after"].map(|side| format!("{stem}.{side}.mir"));
            let options = ["--llvm", &outline.release.major().to_string(), "--pass", &pass.name];
            let command = shell_line(&[&options.map(String::from)[..], &names].concat());
            let [arguments, _] = self.llc_arguments(pair);
            // llc cannot select from the reference.
            let run =
                (!pair.is_selection()).then(|| format!("# RUN: {}\n", llc_command(&arguments)));
            let heading = format!("{}# mirkit validate {command}\n", run.unwrap_or_default());
            for (name, text) in names.iter().zip(texts) {
                let path = folder.join(name);
                fs::create_dir_all(folder)
                    .and_then(|()| files::replace(&path, (heading.clone() + &text).as_bytes()))
                    .map_err(|error| Error::unwritable(&path, &error))?;
            }
        }
        Ok(pairs.len())
    }
}

/// `name` as part of a file's name.
pub(crate) fn file_name_of(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-';
    name.chars().take(NAME_LENGTH).map(|c| if is_plain(c) { c } else { '_' }).collect()
}
