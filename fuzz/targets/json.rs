//! Any text as the JSON of a model.

#![no_main]

use fastrand::Rng;
use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target, fuzzer_mutate};
use mirkit::json;
use mirkit::target::Formatters;
use mirkit_fuzz::{function_with, on_text, oracles, seeds};
use serde_json::Value;

fuzz_target!(init: seeds::plant("json", fixtures_as_json()), |bytes: &[u8]| -> Corpus {
    on_text(bytes, |text| {
        let Ok(module) = json::from_str(text) else { return };
        oracles::survives_json(&module);
        let printed = module.to_string();
        let read = mirkit::parse(&printed).into_result();
        assert!(read.is_ok_and(|it| it == module), "it reads back as another model: {printed}");
    })
});

// Most changes to the bytes only break the syntax, so two in three change a value instead.
fuzz_mutator!(|bytes: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut rng = Rng::with_seed(seed.into());
    if rng.u8(..3) > 0
        && let Ok(mut tree) = serde_json::from_slice(&bytes[..size])
    {
        mutate(&mut tree, &mut rng);
        let text = tree.to_string();
        if text.len() <= max_size {
            bytes[..text.len()].copy_from_slice(text.as_bytes());
            return text.len();
        }
    }
    fuzzer_mutate(bytes, size, max_size)
});

fn fixtures_as_json() -> impl Iterator<Item = String> {
    let functions = seeds::bodies().into_iter().map(|body| function_with(&body));
    let texts = seeds::files().into_iter().chain(seeds::keys()).chain(functions);
    texts.map(|text| json::to_string(&mirkit::parse(text).module, &Formatters::built_in(), None))
}

fn mutate(tree: &mut Value, rng: &mut Rng) {
    let donor = pick(tree, rng).clone();
    match pick(tree, rng) {
        value if rng.u8(..8) == 0 => *value = donor,
        Value::String(text) => *text = mutated(text),
        Value::Bool(truth) => *truth = !*truth,
        Value::Array(items) if items.is_empty() => items.push(donor),
        Value::Array(items) if rng.bool() => _ = items.remove(rng.usize(..items.len())),
        Value::Array(items) => {
            items.insert(rng.usize(..=items.len()), items[rng.usize(..items.len())].clone());
        }
        Value::Object(members) => {
            let key = rng.choice(members.keys()).cloned().unwrap_or_default();
            match rng.bool() {
                true => members.remove(&key),
                false => members.insert(mutated(&key), donor),
            };
        }
        value => *value = ((rng.i64(..) >> rng.u8(..64)).saturating_add(rng.i64(0..2))).into(),
    }
}

/// Any value of the tree, each as likely as the next.
fn pick<'t>(tree: &'t mut Value, rng: &mut Rng) -> &'t mut Value {
    let mut all = Vec::new();
    pointers(tree, String::new(), &mut all);
    tree.pointer_mut(&all[rng.usize(..all.len())]).expect("the pointer is into this tree")
}

fn pointers(value: &Value, pointer: String, all: &mut Vec<String>) {
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        pointers(item, format!("{pointer}/{index}"), all);
    }
    for (key, member) in value.as_object().into_iter().flatten() {
        pointers(member, format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")), all);
    }
    all.push(pointer);
}

fn mutated(text: &str) -> String {
    let room = text.len() + 16;
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize(room, 0);
    let size = fuzzer_mutate(&mut bytes, text.len(), room);
    String::from_utf8_lossy(&bytes[..size]).into_owned()
}
