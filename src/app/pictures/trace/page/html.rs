//! The page's source and its data, as one file.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::Serialize;

use super::data::Index;

/// The highest level makes the page a few percent smaller, in several times the time.
const COMPRESSION_LEVEL: u8 = 5;

macro_rules! modules {
    ($($name:literal)*) => {
        [$((concat!($name, ".js"), include_str!(concat!("script/", $name, ".js")))),*]
    };
}

const MODULES: &[(&str, &str)] = &modules!(
    "address" "align" "charts" "chooser" "code" "compare" "dom" "entry" "graph" "heading"
    "history" "inspector" "keys" "line" "listing" "main" "passes" "pressure" "register" "replay" "rows" "save"
    "scroller" "search" "source" "spills" "store" "view" "words"
);

const LAYOUT_WORKER: &str = concat!(
    "/* dagre and graphlib:\n",
    include_str!("vendor/dagre.LICENSE"),
    "*/\n",
    include_str!("vendor/dagre.min.js"),
    "\n",
    include_str!("script/layout.js")
);

const STYLE: &str = concat!(
    include_str!("style/base.css"),
    include_str!("style/code.css"),
    include_str!("style/panels.css")
);

/// A chunk that holds these values.
pub(super) fn pack(values: &[impl Serialize]) -> String {
    let mut lines = Vec::new();
    for value in values {
        serde_json::to_writer(&mut lines, value).expect("a page is plain data");
        lines.push(b'\n');
    }
    BASE64.encode(miniz_oxide::deflate::compress_to_vec_zlib(&lines, COMPRESSION_LEVEL))
}

pub(super) fn assemble(index: &Index, chunks: Vec<String>) -> String {
    let frame = include_str!("page.html").replace("{{style}}", STYLE);
    let frame = frame.replace("{{modules}}", &import_map());
    let (head, tail) = frame.split_once("{{data}}").expect("page.html has a place for the data");
    // Without a `<`, nothing in the index is a tag.
    let index = serde_json::to_string(index).expect("a page is plain data").replace('<', "\\u003c");
    let mut page =
        format!("{head}<script id=\"index\" type=\"application/json\">{index}</script>\n");
    for (number, chunk) in chunks.into_iter().enumerate() {
        page += &format!("<script id=\"chunk-{number}\" type=\"text/plain\">{chunk}</script>\n");
    }
    page + tail
}

/// Each module as a URL that holds it, so that the browser links them and nothing needs bundling.
fn import_map() -> String {
    let modules = MODULES.iter().copied().chain([("layout.js", LAYOUT_WORKER)]);
    let urls = modules.map(|(name, source)| {
        // Such a URL has no neighbours, so imports go by the names in this map.
        let source = source.replace(" from \"./", " from \"") + "//# sourceURL=" + name;
        (name, format!("data:text/javascript;charset=utf-8;base64,{}", BASE64.encode(source)))
    });
    serde_json::json!({ "imports": BTreeMap::from_iter(urls) }).to_string()
}
