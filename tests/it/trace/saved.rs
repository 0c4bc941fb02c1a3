//! The tests that the page saves, of every pass, against the real llc.

use std::fs;

use ::mirkit::diff::Comparison;
use ::mirkit::model::Module;
use serde::Deserialize;

use super::browser::browse;
use super::{GPU, trace_clang};
use crate::support::{Run, llvm, read};

#[derive(Deserialize)]
struct SavedFunction {
    name: String,
    passes: Vec<SavedPass>,
}

/// `test` is empty where the page gives none, and `after` where the pass changed nothing.
#[derive(Deserialize)]
struct SavedPass {
    pass: String,
    /// What the menu says of the test.
    menu: String,
    test: String,
    after: String,
}

/// What the llc of a test's RUN line prints.
fn run(test: &str) -> String {
    let line = test.lines().next().unwrap().strip_prefix("# RUN: llc ").unwrap();
    let flags = line.strip_suffix(" %s | FileCheck %s").unwrap().split(' ');
    llvm("llc", 22).args(flags).arg("-x=mir").run_on(test).exits(0).stdout
}

/// Each test must give what the page shows after its pass, unless both it and the menu warn. Those of
/// the `exact` passes must give it in any case.
fn check_every_pass(source: &str, flags: &str, exact: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("page.html"), trace_clang("html", source, flags)).unwrap();
    browse(&folder, "chromium", "saving.mjs");
    let functions: Vec<SavedFunction> =
        serde_json::from_str(&read(folder.path().join("page.json"))).unwrap();
    for SavedFunction { name, passes } in functions {
        let (mut repeated, mut shown) = (Vec::new(), Module::new());
        // As modules, since llc numbers the metadata afresh.
        let difference = |shown: &Module, text: &str| {
            let llcs = ::mirkit::parse(run(text)).module;
            let diff = Comparison::new().bodies_only(true).modules(shown, &llcs);
            (!diff.is_empty()).then(|| diff.to_string())
        };
        for SavedPass { pass, menu, test, after } in &passes {
            if !after.is_empty() {
                shown = ::mirkit::parse(after).module;
                assert_eq!(difference(&shown, after), None, "{name} after {pass}");
            }
            if test.is_empty() {
                assert!(menu.starts_with("No RUN line can repeat"), "{name}, {pass}: {menu}");
                continue;
            }
            let warning = menu.find("No RUN line is sure").map(|at| &menu[at..]);
            assert!(warning.is_none_or(|it| test.contains(&format!("\n# {it}\n"))), "{test}");
            match difference(&shown, test) {
                None => repeated.push(&**pass),
                Some(diff) => assert!(warning.is_some(), "{name}, {pass}:\n{diff}"),
            }
        }
        let missed = Vec::from_iter(exact.iter().filter(|it| !repeated.contains(it)));
        assert!(missed.is_empty(), "{name}: no test repeats {missed:?}");
    }
}

#[test]
#[ignore = "needs clang 22, Chromium and `npm ci`"]
fn on_x86_with_debug_information() {
    let exact = [
        "stack-coloring,0",
        "register-coalescer,0",
        "greedy,1",
        "virtregrewriter,0",
        "stack-slot-coloring,0",
        "livedebugvalues,0",
    ];
    check_every_pass("spilling.c", "--target=x86_64-linux -O2 -g", &exact);
}

#[test]
#[ignore = "needs clang 22, Chromium and `npm ci`"]
fn on_x86_without_optimisation() {
    check_every_pass(
        "spilling.c",
        "--target=x86_64-linux -O0 -g",
        &["regallocfast,0", "prologepilog,0"],
    );
}

#[test]
#[ignore = "needs clang 22, Chromium and `npm ci`"]
fn on_aarch64() {
    let exact = ["machine-scheduler,0", "greedy,0", "virtregrewriter,0", "prologepilog,0"];
    check_every_pass("spilling.c", "--target=aarch64-linux -O2 -g", &exact);
}

#[test]
#[ignore = "needs clang 22, Chromium and `npm ci`"]
fn on_amdgpu() {
    check_every_pass("waves.cl", GPU, &["register-coalescer,0", "prologepilog,0"]);
}
