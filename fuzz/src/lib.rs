//! What the fuzz targets share.

pub mod machines;
pub mod mutate;
pub mod oracles;
pub mod seeds;

use libfuzzer_sys::Corpus;

/// Gives `bytes` to `oracle` if they are text, which is all that the parsers take.
pub fn on_text(bytes: &[u8], oracle: impl FnOnce(&str)) -> Corpus {
    str::from_utf8(bytes).map(oracle).map_or(Corpus::Reject, |()| Corpus::Keep)
}

/// A file whose one function has `body`.
pub fn function_with(body: &str) -> String {
    let lines: String = body.split('\n').flat_map(|line| ["  ", line, "\n"]).collect();
    format!("---\nname: f\nbody: |\n{lines}...\n")
}
