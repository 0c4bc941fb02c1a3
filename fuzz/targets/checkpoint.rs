//! Any text as a checkpoint.
//!
//! Few mutations get through base64 and zlib, so what follows [`UNPACKED`] in an input is packed
//! into `replay` lines first.

#![no_main]

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use libfuzzer_sys::{Corpus, fuzz_target};
use mirkit::llc::fuzzing::read_checkpoint;
use mirkit_fuzz::{on_text, seeds};

const UNPACKED: &str = "# unpacked\n";

const SMALL: &str = r#"# mirkit checkpoint: 1
# mirkit llc: 22.1.8
# mirkit host: x86_64-pc-linux-gnu znver3
# mirkit flags: -O2 -mattr '+a b' --filetype=obj
# mirkit stopped: after greedy,1
--- |
  define void @f() { ret void }
...
---
name: f
body: |
  bb.0:
    RET 0
...
# unpacked
{"module_name":"f.ll","triple":"x86_64","header":1,"ir":2,"functions":[["f",3]],"earlier":[{"boundary":{"side":"before","pass":{"name":"p","instance":0}},"functions":{"f":{"original":4,"text":"name: f"}}}]}
define void @f() { ret void }
"#;

fuzz_target!(init: seeds::plant("checkpoint", checkpoints()), |bytes: &[u8]| -> Corpus {
    on_text(bytes, |text| {
        let Ok(Some(first)) = read_checkpoint(&packed(text)) else { return };
        let again = read_checkpoint(&first.rewritten).expect("what was written is read");
        let again = again.expect("what was written is a checkpoint");
        assert_eq!(again.record, first.record, "it reads back as another");
        assert_eq!(again.rewritten, first.rewritten, "a second writing changes the text");
        assert!(!again.has_edited_header, "a new header passes for edited");
    })
});

fn checkpoints() -> impl Iterator<Item = String> {
    let stored = seeds::files().into_iter().filter(|it| it.starts_with("# mirkit checkpoint"));
    stored.chain([SMALL.to_owned(), packed(SMALL)])
}

fn packed(text: &str) -> String {
    let Some((rest, replay)) = text.split_once(UNPACKED) else { return text.to_owned() };
    let compressed = miniz_oxide::deflate::compress_to_vec_zlib(replay.as_bytes(), 0);
    format!("{rest}# mirkit replay: {}\n", STANDARD.encode(compressed))
}
