//! A machine, and two versions of a function to compare for it.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};
use mirkit::verify::Verifier;
use mirkit::verify::validate::{Validator, Verdict};
use mirkit_fuzz::machines::{self, MACHINES};
use mirkit_fuzz::{mutate, oracles, seeds};

/// Enough for every path of a small function.
const BUDGET: u64 = 10_000;

static VALIDATORS: LazyLock<[Validator<'static>; 8]> =
    LazyLock::new(|| MACHINES.each_ref().map(|it| Validator::new(it).with_budget(BUDGET)));

fuzz_target!(init: seeds::plant("validate", inputs()), |bytes: &[u8]| -> Corpus {
    let Some((machine, module)) = machines::read(bytes) else { return Corpus::Reject };
    let [before, after] = Vec::from_iter(module.functions())[..] else { return Corpus::Reject };
    let validate = |before| VALIDATORS[machine].validate(before, after, None);
    let Ok(verdict) = validate(before) else { return Corpus::Reject };
    for note in verdict.finding().iter().flat_map(|finding| &finding.notes) {
        let text = module.source().unwrap_or_default();
        assert!(oracles::is_place(text, note.span), "no such place: {note:?}");
    }
    if let Ok(Verdict::Different(finding)) = validate(after) {
        let findings = Verifier::new(&MACHINES[machine]).verify(after);
        assert!(findings.iter().any(|it| it.is_error()), "it differs from itself: {finding:?}");
    }
    Corpus::Keep
});

fuzz_mutator!(|bytes: &mut [u8], size: usize, max: usize, seed: u32| {
    mutate::words(bytes, size, max, seed)
});

fn inputs() -> impl Iterator<Item = String> {
    seeds::functions().into_iter().map(|(target, it)| format!("{target}\n{it}{it}"))
}
