//! Any bytes as a log of dumps.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use mirkit::fuzzing::{Reading, read_dump};
use mirkit_fuzz::{mutate, oracles, seeds};

fuzz_target!(init: seeds::plant("dump", seeds::dumps()), |bytes: &[u8]| {
    let Some(Reading { text, diagnostics, mir }) = read_dump(bytes) else { return };
    oracles::have_places(&text, &diagnostics);
    if let Some(mir) = mir {
        assert_eq!(mirkit::parse(&mir).errors, [], "what was imported does not parse:\n{mir}");
    }
});

fuzz_mutator!(|bytes: &mut [u8], size: usize, max: usize, seed: u32| {
    mutate::words(bytes, size, max, seed)
});
