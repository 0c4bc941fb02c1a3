//! The sample plugin: names each function as soon as its instructions are selected.
//!
//! This one file is both linked into the command, by the `machine-bye` feature, and built as a
//! shared library, by the package in `machine-bye/`.

use mirkit::pass::{ExtensionPoint, PassBuilder};

pub fn register(builder: &mut PassBuilder) {
    builder.register_fn("machine-bye", |function, _| {
        eprintln!("Bye: {}", function.name());
        Ok(())
    });
    builder.register_extension(ExtensionPoint::EarlyAsPossible, |_| Ok(Some("machine-bye".into())));
}
