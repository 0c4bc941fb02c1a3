//! Any text as the body of a function.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use mirkit_fuzz::{function_with, on_text, oracles, seeds};

fuzz_target!(init: seeds::plant("body", seeds::bodies()), |bytes: &[u8]| -> Corpus {
    on_text(bytes, |body| oracles::promises_hold(&function_with(body)))
});
