//! The inputs that a run starts from, made from the project's fixtures.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use crate::machines::{self, TARGETS};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Adds `seeds` to the corpus of `target`. libFuzzer reads that after a target's `init`.
pub fn plant(target: &str, seeds: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    let corpus = Path::new(ROOT).join("corpus").join(target);
    fs::create_dir_all(&corpus).expect("the corpus can be made");
    for (index, seed) in seeds.into_iter().enumerate() {
        fs::write(corpus.join(format!("seed-{index}")), seed).expect("the corpus can be written");
    }
}

/// The text of each `.mir` fixture.
pub fn files() -> Vec<String> {
    let folders = entries(&Path::new(ROOT).join("../fixtures"));
    let paths = folders.iter().filter(|it| it.is_dir()).flat_map(|folder| entries(folder));
    paths
        .filter(|path| path.extension().is_some_and(|it| it == "mir"))
        .map(|path| fs::read_to_string(path).expect("a fixture is text"))
        .collect()
}

/// Each body of the fixtures, and each of their lines in a block of its own.
pub fn bodies() -> Vec<String> {
    let mut bodies = Vec::new();
    for file in files() {
        for rest in file.split("\nbody:").skip(1) {
            let lines = rest.lines().skip(1).filter(|line| !line.is_empty());
            let lines: Vec<_> = lines.map_while(|line| line.strip_prefix("  ")).collect();
            bodies.push(lines.join("\n"));
            bodies.extend(lines.iter().map(|line| format!("bb.0:\n{line}")));
        }
    }
    bodies
}

/// Each key of the fixtures' functions, with what is indented under it, in a function of its own.
pub fn keys() -> Vec<String> {
    let files = files();
    let lines: Vec<_> = files.iter().flat_map(|file| file.split_inclusive('\n')).collect();
    let keys = lines.chunk_by(|_, next| next.starts_with([' ', '\n']));
    keys.filter(|key| key[0].starts_with(char::is_alphabetic))
        .map(|key| format!("name: f\n{}", key.concat()))
        .collect()
}

/// Each function of the fixtures and of llc's output for them, with the name of its machine.
pub fn functions() -> Vec<(&'static str, String)> {
    let mut files = files();
    for target in TARGETS {
        for stop in STOPS {
            let marked = |output: Output| format!("# RUN: llc {target}\n{}", text(output.stdout));
            files.extend(llc(target, &["-simplify-mir", stop]).map(marked));
        }
    }
    let mut functions = Vec::new();
    for file in files {
        let Some(target) = machines::nearest(&file) else { continue };
        let module = mirkit::parse(file).module;
        functions.extend(module.functions().map(|function| (target, function.to_string())));
    }
    functions
}

const STOPS: [&str; 3] =
    ["-stop-after=finalize-isel", "-stop-after=virtregrewriter", "-stop-after=prologepilog"];

/// What llc dumps of each function at three stages, for each machine.
pub fn dumps() -> Vec<String> {
    let flags = ["-print-after=finalize-isel,greedy,prologepilog"];
    let logs = TARGETS.into_iter().flat_map(|target| llc(target, &flags)).map(|it| text(it.stderr));
    logs.flat_map(|log| Vec::from_iter(log.split_inclusive(".\n\n").map(str::to_owned))).collect()
}

/// Compiles some of the fixtures. Not each of them suits every target.
fn llc(target: &str, flags: &[&str]) -> impl Iterator<Item = Output> {
    let run = move |file| {
        let mut llc = Command::new("llc-22");
        llc.arg(Path::new(ROOT).join("../fixtures").join(file)).args(["-o", "-"]);
        llc.args(target.split(' ')).args(flags).output().expect("llc-22 is installed")
    };
    let files = ["dumps/sample.ll", "validate/chain.ll"];
    files.into_iter().map(run).filter(|output| output.status.success())
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).expect("llc prints text")
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).expect("the fixtures can be listed");
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
