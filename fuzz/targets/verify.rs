//! A machine, and functions to verify for it.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};
use mirkit::verify::Verifier;
use mirkit_fuzz::machines::{self, MACHINES};
use mirkit_fuzz::{mutate, oracles, seeds};

fuzz_target!(init: seeds::plant("verify", inputs()), |bytes: &[u8]| -> Corpus {
    let Some((machine, module)) = machines::read(bytes) else { return Corpus::Reject };
    let verifier = Verifier::new(&MACHINES[machine]).with_module(&module);
    for function in module.functions() {
        for finding in verifier.verify(function) {
            for place in finding.related().map(|(place, _)| place).chain([finding.place()]) {
                let text = module.source().unwrap_or_default();
                assert!(oracles::is_place(text, place.span(function)), "no such place: {finding:?}");
            }
        }
    }
    Corpus::Keep
});

fuzz_mutator!(|bytes: &mut [u8], size: usize, max: usize, seed: u32| {
    mutate::words(bytes, size, max, seed)
});

fn inputs() -> impl Iterator<Item = String> {
    seeds::functions().into_iter().map(|(target, function)| format!("{target}\n{function}"))
}
