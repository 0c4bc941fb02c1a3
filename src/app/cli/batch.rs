//! Commands over many files: finding them, and working in parallel with progress.

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};

use super::Failure;
use crate::support::{batches, sort};

/// The named files, and the `.mir` files under the named folders, in a stable order.
pub(super) fn mir_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        for entry in ignore::WalkBuilder::new(path).parents(false).build() {
            let entry = entry.map_err(Failure::environment)?;
            let is_mir = entry.path().extension().is_some_and(|extension| extension == "mir");
            // The entry's own type spares a system call for all but links.
            if is_mir
                && (entry.file_type().is_some_and(|it| it.is_file()) || !entry.path().is_dir())
            {
                files.push(entry.into_path());
            }
        }
        if files.len() == before {
            return Err(Failure::environment(format!("no .mir file in {}", path.display())));
        }
        sort::ascending(&mut files[before..]);
    }
    Ok(files)
}

/// Runs `work` on each file in parallel, and returns the results in the files' order.
pub(super) fn each<T: Send>(files: &[PathBuf], work: impl Fn(&Path) -> T + Sync) -> Vec<T> {
    if let [only] = files {
        return vec![work(only)];
    }
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {eta} left");
    let progress =
        ProgressBar::new(files.len() as u64).with_style(style.expect("a valid template"));
    let results = batches::map(files.len(), |index| {
        let result = work(&files[index]);
        progress.inc(1);
        result
    });
    progress.finish_and_clear();
    results
}
