//! What [`assert_mir_snapshot!`](crate::assert_mir_snapshot) expands to. None of it is stable.

use std::fmt::Display;

pub use insta;
use insta::internals::SettingsBindDropGuard;
use insta::{Comparator, Settings, Snapshot};

use super::ShortMir;

/// Asserts that MIR means the same as its [insta](https://insta.rs) snapshot.
///
/// It takes a [`Module`](crate::model::Module), a [`Function`](crate::model::Function) or text, in
/// the forms of `insta::assert_snapshot!`: alone, after a name, or before an inline snapshot.
///
/// The snapshot leaves out comments, the IR and all that llc would infer. Renumbering and keys at
/// their defaults fail nothing. Needs the feature `insta`.
///
/// ```
/// # #[rustfmt::skip] fn main() {
/// let module = mirkit::parse("name: f\nlegalized: false\nbody: |\n bb.0:\n  %7:gpr = LI 1").module;
/// mirkit::assert_mir_snapshot!(module, @r"
/// ---
/// name:            f
/// body:             |
///   bb.0:
///     %0:gpr = LI 1
/// ...
/// ");
/// # }
/// ```
///
/// # Panics
/// If the meaning differs, or if the value is not MIR with at least one block.
#[macro_export]
macro_rules! assert_mir_snapshot {
    ($value:expr, @$snapshot:literal $(,)?) => {{
        let (text, _settings) = $crate::__assertion::prepare(&$value);
        $crate::__assertion::insta::assert_snapshot!(text, stringify!($value), @$snapshot);
    }};
    ($name:expr, $value:expr $(,)?) => {{
        let (text, _settings) = $crate::__assertion::prepare(&$value);
        $crate::__assertion::insta::assert_snapshot!($name, text, stringify!($value));
    }};
    ($value:expr $(,)?) => {
        $crate::assert_mir_snapshot!($crate::__assertion::insta::internals::AutoName, $value)
    };
}

/// The text to store, and a guard under which insta compares it by meaning.
#[track_caller]
pub fn prepare(value: &dyn Display) -> (String, SettingsBindDropGuard) {
    let text = value.to_string();
    let Some(short) = ShortMir::new(&text, None) else {
        let errors = crate::parse(text.as_str()).errors;
        let why = errors.first().map_or("it has no block", |error| error.message());
        panic!("this is not MIR to take a snapshot of: {why}\n{text}");
    };
    let (text, mut settings) = (short.text.clone(), Settings::clone_current());
    settings.set_comparator(Box::new(short));
    (text, settings.bind_to_scope())
}

impl Comparator for ShortMir {
    fn matches(&self, reference: &Snapshot, test: &Snapshot) -> bool {
        let [Some(stored), Some(new)] = [reference, test].map(Snapshot::as_text) else {
            return false;
        };
        // insta's filters may have changed the text since it was shortened.
        let new = Self::new(&new.to_string(), self.target.clone());
        let diff = new.and_then(|new| new.difference_from(&stored.to_string()));
        diff.is_some_and(|diff| {
            if !diff.is_empty() {
                eprintln!("The differences in meaning:\n{diff}");
            }
            diff.is_empty()
        })
    }

    fn dyn_clone(&self) -> Box<dyn Comparator> {
        Box::new(self.clone())
    }
}
