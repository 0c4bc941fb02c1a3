//! Holds `src/` to the order of the layers in ARCHITECTURE.md.

use std::path::Path;

use crate::support::read;

/// The layers, in the order of the first table.
fn layers(page: &str) -> Vec<&str> {
    let rows = page.lines().skip_while(|line| !line.starts_with("| Layer"));
    let cells = rows.map_while(|row| row.split('|').nth(1));
    cells
        .flat_map(|cell| cell.split('`').skip(1).step_by(2))
        .map(|it| it.trim_end_matches('/'))
        .collect()
}

/// The first name of each path from the crate's root, outside comments and unit tests.
fn roots(source: &str) -> Vec<String> {
    let code = source.split("#[cfg(test)]\nmod ").next().unwrap();
    let code: String = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = code.replace("$crate::", "");
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split('}').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    let first_name = |path: &str| {
        path.trim().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap().to_owned()
    };
    paths.map(first_name).filter(|name| !name.is_empty()).collect()
}

#[test]
fn each_layer_uses_only_those_before_it() {
    let project = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (page, lib) = (read(project.join("ARCHITECTURE.md")), read(project.join("src/lib.rs")));
    let layers = layers(&page);
    let rank = |name: &str| {
        // What lib.rs re-exports belongs to the layer that it comes from.
        let mut exports = lib.lines().filter_map(|line| line.strip_prefix("pub use "));
        let home = exports.find(|line| line.contains(name)).and_then(|it| it.split("::").next());
        let layer = if layers.contains(&name) { Some(name) } else { home };
        let rank = layers.iter().position(|known| Some(*known) == layer);
        rank.unwrap_or_else(|| panic!("ARCHITECTURE.md has no layer for `{name}`"))
    };

    let mut imports = 0;
    for entry in ignore::Walk::new(project.join("src")) {
        let path = entry.unwrap().into_path();
        let Some(top) = path.strip_prefix(project.join("src")).unwrap().iter().next() else {
            continue;
        };
        let layer = top.to_str().unwrap().trim_end_matches(".rs");
        if path.extension().is_some_and(|it| it == "rs") && !["lib", "main"].contains(&layer) {
            let own = rank(layer);
            for used in roots(&read(&path)) {
                assert!(rank(&used) <= own, "{} uses `{used}`, a later layer", path.display());
                imports += 1;
            }
        }
    }
    assert!(imports > 100, "only {imports} imports were found");
}
