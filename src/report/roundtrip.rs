//! Proves the three promises on one text.
//!
//! ```
//! let proof = mirkit::roundtrip::prove("name: f\nbody: |\n  bb.0:\n    RET   0\n", None)?;
//! assert!(!proof.is_in_llc_layout);
//! # Ok::<(), mirkit::roundtrip::Broken>(())
//! ```

use super::lazy;
use crate::model::layout::Line;
use crate::model::{LlvmVersion, Module};
use crate::{Diagnostic, Parsed};

/// The promises held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Proof {
    /// The model alone gave the text's own bytes, as it must for a file that llc wrote.
    pub is_in_llc_layout: bool,
}

/// Why a text did not round-trip. Any but `Syntax` is a bug in mirkit.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Broken {
    /// The text has mistakes. It still prints back byte for byte.
    #[error("the text has syntax errors")]
    Syntax(Vec<Diagnostic>),
    /// Printing did not give the text back.
    #[error("printing did not give the text back: {0}")]
    NotLossless(FirstDifference),
    /// The model, printed alone, did not parse back to an equal model.
    #[error("the model printed alone does not read back the same: {0}")]
    NotClosed(FirstDifference),
}

/// The first line in which two texts differ.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}\n  - {expected:?}\n  + {found:?}")]
#[non_exhaustive]
pub struct FirstDifference {
    /// Its number, from 1.
    pub line: usize,
    /// What it should be, with its line end. Empty if the text should have ended.
    pub expected: String,
    /// What it is.
    pub found: String,
}

impl FirstDifference {
    pub(crate) fn between(expected: &str, found: &str) -> Option<Self> {
        if expected == found {
            return None;
        }
        let lines = |text| str::split_inclusive(text, '\n').chain([""]);
        let (index, (expected, found)) =
            lines(expected).zip(lines(found)).enumerate().find(|(_, (a, b))| a != b)?;
        Some(Self { line: index + 1, expected: expected.into(), found: found.into() })
    }
}

/// Checks that `text` prints back byte for byte, and that its model, printed alone in the layout
/// of `dialect`, parses back to an equal model.
pub fn prove(text: impl Into<String>, dialect: Option<LlvmVersion>) -> Result<Proof, Broken> {
    let Parsed { module, errors } = lazy::parse(text.into()).in_release(dialect);
    prove_parsed(&module, errors)
}

/// [`prove`] for a caller that goes on to use the module or its source.
pub(crate) fn prove_parsed(module: &Module, errors: Vec<Diagnostic>) -> Result<Proof, Broken> {
    let text = module.source().unwrap_or_default();

    let printed = module.to_lossless();
    if let Some(difference) = FirstDifference::between(text, &printed) {
        return Err(Broken::NotLossless(difference));
    }
    drop(printed);
    if !errors.is_empty() {
        return Err(Broken::Syntax(errors));
    }

    let canonical = module.to_canonical();
    // The same text would only parse to the same model again.
    if canonical == text {
        return Ok(Proof { is_in_llc_layout: true });
    }
    let mut again = lazy::parse(canonical);
    again.module.set_dialect(module.dialect());
    if again.errors.is_empty() && is_equal(module, &again.module) {
        return Ok(Proof { is_in_llc_layout: false });
    }
    let shown = |module: &Module| {
        format!("{:#?}", crate::parse(module.source().unwrap_or_default()).module)
    };
    let in_text = FirstDifference::between(
        again.module.source().unwrap_or_default(),
        &again.module.to_canonical(),
    );
    let unreadable = again
        .errors
        .first()
        .map(|error| unreadable_line(again.module.source().unwrap_or_default(), error));
    let difference = unreadable
        .or(in_text)
        .or_else(|| FirstDifference::between(&shown(module), &shown(&again.module)));
    Err(Broken::NotClosed(difference.expect("unequal models differ when shown")))
}

/// `==`, for modules that may hold stubs.
fn is_equal(one: &Module, other: &Module) -> bool {
    let [one, other] =
        [one, other].map(|it| Vec::from_iter(it.lines.iter().filter_map(Line::value)));
    one.len() == other.len()
        && one.iter().zip(other).all(|(&one, other)| {
            match one.as_function().zip(other.as_function()) {
                Some((one, other)) => one.load() == other.load(),
                None => one == other,
            }
        })
}

fn unreadable_line(text: &str, error: &Diagnostic) -> FirstDifference {
    let line = crate::support::diagnostic::LineIndex::new(text).line(error.span().start());
    let expected = text.lines().nth(line - 1).unwrap_or_default().to_owned();
    FirstDifference { line, expected, found: error.message().to_owned() }
}
