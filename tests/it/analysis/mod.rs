//! `Machine`, the analyses, the edits that stand on them, and `mirkit pressure`.

mod dependences;
mod edits;
mod machine;
mod occupancy;
mod oracle;
mod pressure;
mod source;

use rayon::prelude::*;

use crate::support::{Finished, Run, fixture, llvm, read};

/// MIR whose first line is `# RUN: llc FLAGS`.
struct Input {
    name: String,
    text: String,
}

impl Input {
    fn run_line(&self) -> &str {
        self.text.lines().next().unwrap()
    }

    fn with_body(&self, body: &str) -> Self {
        Self { name: self.name.clone(), text: format!("{}\n{body}", self.run_line()) }
    }

    fn llc(&self, arguments: &[&str]) -> Finished {
        let mut llc = llvm("llc", 22);
        llc.args(self.run_line().split_whitespace().skip(3)).args(arguments);
        llc.args(["-x", "mir", "-o", "-"]).env("LLVM_DISABLE_SYMBOLIZATION", "1").run_on(&self.text)
    }

    /// What llc's parser or verifier has against it.
    fn complaint(&self) -> Option<String> {
        let Finished { code, stderr, .. } = self.llc(&["-run-pass=none"]);
        let from = stderr.find("*** Bad").unwrap_or(0);
        (code != 0).then(|| stderr[from..].lines().take(6).collect::<Vec<_>>().join("\n"))
    }
}

/// The compiled fixtures, or else the files in the folder that `ORACLE_FILES` names.
fn inputs() -> Vec<Input> {
    let Some(folder) = std::env::var_os("ORACLE_FILES") else { return compiled_fixtures() };
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| Input { name: path.display().to_string(), text: read(&path) }).collect()
}

/// `fixtures/analysis/flow.ll` for five targets, in SSA form, coalesced, allocated and with a frame.
fn compiled_fixtures() -> Vec<Input> {
    let targets = [
        "-mtriple=x86_64-linux",
        "-mtriple=aarch64-linux",
        "-mtriple=riscv64 -mattr=+m,+d",
        "-mtriple=thumbv7-linux-gnueabihf",
        "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900",
    ];
    let stops = [
        "-stop-after=finalize-isel",
        "-stop-after=machine-scheduler",
        "-stop-before=prologepilog",
        "-stop-after=postrapseudos",
    ];
    let compile = |(flags, stop): (&str, &str)| {
        let mut llc = llvm("llc", 22);
        llc.args(flags.split(' ')).args([stop, "-o", "-"]).arg(fixture("analysis/flow.ll"));
        Input {
            name: format!("{flags} {stop}"),
            text: format!("# RUN: llc {flags}\n{}", llc.run().exits(0).stdout),
        }
    };
    let all: Vec<_> =
        targets.into_iter().flat_map(|flags| stops.map(|stop| (flags, stop))).collect();
    all.into_par_iter().map(compile).collect()
}
