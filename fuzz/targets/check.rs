//! Any text as a file to check and to fix.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};
use mirkit::check::Checker;
use mirkit_fuzz::{function_with, mutate, on_text, oracles, seeds};

fuzz_target!(init: seeds::plant("check", files()), |bytes: &[u8]| -> Corpus {
    on_text(bytes, |text| {
        // A small target keeps the search for a target and for similar names short.
        let target = (!text.contains("triple")).then_some("msp430");
        oracles::can_be_checked(&Checker::new().with_target(target), text);
    })
});

fuzz_mutator!(|bytes: &mut [u8], size: usize, max: usize, seed: u32| {
    mutate::words(bytes, size, max, seed)
});

fn files() -> Vec<String> {
    let bodies = seeds::bodies().iter().map(|body| function_with(body)).collect();
    [seeds::files(), seeds::keys(), bodies].concat()
}
