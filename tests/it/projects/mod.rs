//! Commands on a whole build, `compile` inside one, and `diff --compiles --stat`.

mod database;
mod launcher;
mod stat;

use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Finished, Run, fixture, mirkit};

/// A folder with the sources of `fixtures/project`.
struct Sources(TempDir);

impl Sources {
    fn new() -> Self {
        let sources = Self(tempfile::tempdir().unwrap());
        for name in ["mix.c", "sum.c", "table.c", "compile_commands.json"] {
            fs::copy(fixture("project").join(name), sources.path(name)).unwrap();
        }
        sources
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn mirkit(&self, line: &str) -> Finished {
        mirkit(line.split(' ')).current_dir(&self.0).run()
    }
}

fn json(finished: &Finished) -> Value {
    serde_json::from_str(&finished.stdout).unwrap_or_else(|_| panic!("{finished:?}"))
}

/// The values of one field of each element.
fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|it| it[field].as_str().unwrap()).collect()
}
