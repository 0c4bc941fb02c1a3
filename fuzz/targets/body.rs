//! Any text as the body of a function.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use mirkit::check::Checker;
use mirkit_fuzz::{function_with, on_text, oracles, seeds};

fuzz_target!(init: seeds::plant("body", seeds::bodies()), |bytes: &[u8]| -> Corpus {
    on_text(bytes, |body| {
        let text = function_with(body);
        oracles::promises_hold(&text);
        // A small target keeps the search for similar names short.
        oracles::can_be_checked(&Checker::new().with_target("msp430"), &text);
    })
});
