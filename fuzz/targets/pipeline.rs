//! Any text as a pipeline. None is ever run, since `exec<...>` would start a shell.

#![no_main]

use std::sync::mpsc;

use libfuzzer_sys::{Corpus, fuzz_target};
use mirkit::model::Function;
use mirkit::pass::{Context, Pass, PassBuilder, PassError};
use mirkit_fuzz::{on_text, seeds};

const SEEDS: [&str; 4] = [
    "strip-debug,renumber",
    " count ,\r\n verify<> ",
    "mine<limit=4,inner<a>>,print",
    r#"exec<sed 's/>,/</' | tee "a \"log\"" >&2>"#,
];

fuzz_target!(init: seeds::plant("pipeline", SEEDS), |bytes: &[u8]| -> Corpus {
    on_text(bytes, |text| {
        if let Err(error) = PassBuilder::new().parse(text) {
            assert!(error.to_string().contains("at column"), "no place in: {error}");
        }
        let Some(passes) = read(text) else { return };
        let printed: Vec<_> =
            passes.iter().map(|(name, parameters)| format!("{name}<{parameters}>")).collect();
        assert_eq!(read(&printed.join(",")), Some(passes), "it reads back as another");
    })
});

/// The names and parameters in `text`, whatever the names are.
fn read(text: &str) -> Option<Vec<(String, String)>> {
    let (sender, receiver) = mpsc::channel();
    let mut builder = PassBuilder::new();
    builder.register_parser(move |name, parameters| {
        sender.send((name.to_owned(), parameters.to_owned()))?;
        Ok(Some(Box::new(Idle)))
    });
    builder.parse(text).ok().map(|_| receiver.try_iter().collect())
}

struct Idle;

impl Pass for Idle {
    fn run(&mut self, _: &mut Function, _: &Context<'_>) -> Result<(), PassError> {
        Ok(())
    }
}
