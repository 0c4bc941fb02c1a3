//! Holds `src/` and `targets/` to the layers of ARCHITECTURE.md, and to the rules between them.

use std::path::{Path, PathBuf};

use crate::support::read;

fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The layers, in the order of the page's first table.
fn layers() -> Vec<String> {
    let page = read(project().join("ARCHITECTURE.md"));
    let rows = page.lines().skip_while(|line| !line.starts_with("| Layer"));
    let cells = rows.map_while(|row| row.split('|').nth(1));
    let names = cells.filter_map(|cell| cell.split('`').nth(1));
    names.map(|name| name.trim_end_matches('/').to_owned()).collect()
}

/// The name of each back end's folder.
fn backends() -> Vec<String> {
    let entries = project().join("targets").read_dir().unwrap().flatten();
    let folders = entries.filter(|entry| entry.path().is_dir() && entry.file_name() != "common");
    folders.map(|entry| entry.file_name().into_string().unwrap()).collect()
}

/// Each Rust file of a layer or of `targets`, without its comments and unit tests.
fn sources(layer: &str) -> Vec<(PathBuf, String)> {
    let parent = if layer == "targets" { "" } else { "src" };
    let paths = ignore::Walk::new(project().join(parent).join(layer)).flatten();
    let paths = paths.map(|entry| entry.into_path());
    let code = |path: PathBuf| {
        let source = read(&path);
        let lines = source.split("#[cfg(test)]\nmod ").next().unwrap().lines();
        (path, lines.filter(|line| !line.trim_start().starts_with("//")).collect())
    };
    paths.filter(|path| path.extension().is_some_and(|it| it == "rs")).map(code).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The layers that `code` names. What lib.rs re-exports belongs to the layer that it comes from.
fn layers_used(code: &str) -> Vec<String> {
    let lib = read(project().join("src/lib.rs"));
    let home = |name: &str| {
        let mut exports = lib.lines().filter_map(|line| line.strip_prefix("pub use "));
        let export = exports.find(|export| words(export).any(|word| word == name));
        export.and_then(|export| words(export).next()).unwrap_or(name).to_owned()
    };
    let code = code.replace("$crate::", "");
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split('}').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.filter_map(|path| words(path).next()).map(home).collect()
}

#[test]
fn every_folder_is_a_layer() {
    let layers = layers();
    for entry in project().join("src").read_dir().unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(layers.contains(&name) || name == "lib.rs" || name == "main.rs", "src/{name}");
    }
}

#[test]
fn each_layer_uses_only_those_before_it() {
    let (layers, mut imports) = (layers(), 0);
    for (rank, layer) in layers.iter().enumerate() {
        for (path, code) in sources(layer) {
            for used in layers_used(&code).into_iter().filter(|used| used != "targets") {
                assert!(layers[..=rank].contains(&used), "{} uses `{used}`", path.display());
                imports += 1;
            }
        }
    }
    assert!(imports > 100, "only {imports} imports were found");
}

#[test]
fn a_target_uses_only_the_layers_that_it_supplies() {
    let layers = layers();
    let supplied: Vec<_> = layers.iter().take_while(|&layer| layer != "transform").collect();
    for (path, code) in sources("targets") {
        for used in layers_used(&code) {
            assert!(supplied.contains(&&used), "{} uses `{used}`", path.display());
        }
    }
}

#[test]
fn every_target_is_in_the_list_and_no_other_code_names_its_module() {
    let list = read(project().join("targets/mod.rs"));
    let shared: Vec<_> = layers().iter().flat_map(|layer| sources(layer)).collect();
    for name in backends() {
        assert!(list.contains(&format!("&{name}::BACKEND")), "targets/{name} is not in `ALL`");
        for (path, code) in &shared {
            let paths = ["target", "targets"].map(|module| format!("{module}::{name}"));
            assert!(!paths.iter().any(|it| code.contains(it)), "{}", path.display());
        }
    }
    for (path, code) in shared.iter().chain(&sources("targets")) {
        assert!(!code.contains("#[path"), "{} mounts a file by its path", path.display());
    }
}

#[test]
fn the_layers_of_meaning_read_no_text_and_start_no_process() {
    let layers = ["analysis", "execute", "verify", "transform", "targets"];
    for (path, code) in layers.into_iter().flat_map(sources) {
        assert!(!layers_used(&code).contains(&"syntax".into()), "{} reads text", path.display());
        for forbidden in ["process::", "files::", "std::fs", ".source()"] {
            assert!(!code.contains(forbidden), "{} uses `{forbidden}`", path.display());
        }
    }
}

#[test]
fn every_process_is_started_with_a_time_limit() {
    for (path, code) in layers().iter().flat_map(|layer| sources(layer)) {
        let starts = [".spawn()", ".output()", ".status()"].iter().any(|call| code.contains(call));
        assert!(!starts || path.ends_with("support/process.rs"), "{}", path.display());
    }
}

#[test]
fn the_feature_cli_switches_whole_modules_of_the_driver() {
    for layer in layers() {
        for (path, code) in sources(&layer) {
            for switched in code.split("feature = \"cli\"").skip(1) {
                let mut item = words(switched).skip_while(|word| ["pub", "crate"].contains(word));
                let is_whole = matches!(item.next(), Some("mod" | "use"));
                assert!(layer == "driver" && is_whole, "{}", path.display());
            }
        }
    }
}
