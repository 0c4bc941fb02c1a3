//! Any text as a whole file.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use mirkit_fuzz::{on_text, oracles, seeds};

fuzz_target!(init: seeds::plant("container", [seeds::files(), seeds::keys()].concat()), |bytes: &[u8]| -> Corpus {
    on_text(bytes, oracles::promises_hold)
});
