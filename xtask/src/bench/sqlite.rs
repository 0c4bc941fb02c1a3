//! The large input: SQLite, compiled to IR and to MIR.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::cmd;

use super::Bench;
use super::measure::{Measured, Plan};

const MANIFEST: &str = r#"
[package]
name = "sqlite-source"
edition = "2024"

[lib]
path = "unused.rs"

[workspace]

[dependencies]
libsqlite3-sys = { version = "0.41", default-features = false }
libz-sys = { version = "1.1", default-features = false }
"#;

impl Bench<'_> {
    pub fn sqlite_source(&self) -> Result<PathBuf> {
        self.vendored("libsqlite3-sys/sqlite3/sqlite3.c")
    }

    /// A path in one of the crates that carry C sources.
    pub fn vendored(&self, path: &str) -> Result<PathBuf> {
        let source = self.folder.join("source/vendor").join(path);
        if !source.exists() {
            let _inside = self.sh.push_dir(self.sh.create_dir(self.folder.join("source"))?);
            self.sh.write_file("Cargo.toml", MANIFEST)?;
            cmd!(self.sh, "cargo vendor --quiet").ignore_stdout().run()?;
        }
        Ok(source)
    }

    pub fn sqlite_ir(&self) -> Result<PathBuf> {
        let ir = self.folder.join("sqlite3.ll");
        if !ir.exists() {
            let _inside = self.sh.push_dir(self.sqlite_source()?.with_file_name(""));
            cmd!(self.sh, "clang-22 -O2 -S -emit-llvm sqlite3.c -o {ir}").run()?;
        }
        Ok(ir)
    }

    pub fn sqlite_mir(&self) -> Result<PathBuf> {
        self.sqlite_after("finalize-isel")
    }

    pub fn sqlite_after(&self, pass: &str) -> Result<PathBuf> {
        let mir = self.folder.join(format!("sqlite3.{pass}.mir"));
        if !mir.exists() {
            let ir = self.sqlite_ir()?;
            cmd!(self.sh, "llc-22 -O2 -stop-after={pass} {ir} -o {mir}").run()?;
        }
        Ok(mir)
    }

    /// The peer of a command that reads: llc loading and verifying a file that stopped after `pass`.
    pub fn llc_loads(&self, file: &Path, pass: &str, flags: &[&str]) -> Result<Measured> {
        let load = cmd!(
            self.sh,
            "llc-22 {flags...} -start-after={pass} -stop-after={pass} -filetype=null {file}"
        );
        self.measure(Plan::REPEATED, load)
    }

    /// The peer of `fmt`: llc reading and reprinting the file.
    pub fn llc_reprints_sqlite(&self) -> Result<Measured> {
        if let Some(llc) = self.llc_reprint.get() {
            return Ok(llc);
        }
        let mir = self.sqlite_mir()?;
        let llc = self.measure(Plan::ONCE, cmd!(self.sh, "llc-22 -run-pass=none {mir} -o -"))?;
        self.llc_reprint.set(Some(llc));
        llc.row("`llc-22 -run-pass=none`, SQLite", "also parses and prints the IR module");
        Ok(llc)
    }
}
