//! What must hold for any input. Each function panics if it does not.

use mirkit::check::Checker;
use mirkit::model::{Module, Span};
use mirkit::roundtrip::{Broken, prove};
use mirkit::target::Formatters;
use mirkit::{Diagnostic, FixKind, json};

/// The text prints back, and if it has no syntax error, its model survives `format` and JSON.
pub fn promises_hold(text: &str) {
    let errors = match prove(text, None) {
        Ok(_) => Vec::new(),
        Err(Broken::Syntax(errors)) => errors,
        Err(broken) => panic!("{broken}"),
    };
    have_places(text, &errors);
    let formatted = mirkit::format(text, None);
    assert_eq!(formatted.is_ok(), errors.is_empty(), "`format` and `parse` disagree on errors");
    let Ok(formatted) = formatted else { return };
    let module = mirkit::parse(text).module;
    assert_eq!(formatted, module.to_canonical(), "`format` differs from `to_canonical`");
    let again = mirkit::format(&formatted, Some(module.dialect()));
    assert_eq!(again.ok(), Some(formatted), "a second `format` changes the text");
    survives_json(&module);
}

/// The model goes out as JSON and comes back equal.
pub fn survives_json(module: &Module) {
    let written = json::to_string(module, &Formatters::built_in(), None);
    match json::from_str(&written) {
        Ok(read) => assert!(read == *module, "the JSON reads back as another model: {written}"),
        Err(error) => panic!("the JSON is refused: {error}: {written}"),
    }
}

/// `checker` gets through the text and its fixes, and points only at places that exist.
pub fn can_be_checked(checker: &Checker, text: &str) {
    let report = checker.check(text);
    have_places(text, report.diagnostics());
    if report.diagnostics().iter().any(|diagnostic| diagnostic.fix().is_some()) {
        checker.fix(text, &[FixKind::Lossless, FixKind::Certain, FixKind::Lossy]);
    }
}

/// `span`, if there is one, lies in `text` and cuts no character.
pub fn is_place(text: &str, span: Option<Span>) -> bool {
    span.is_none_or(|span| text.get(span.range()).is_some())
}

/// Each of `diagnostics` points only at places in `text`.
pub fn have_places(text: &str, diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        for span in diagnostic.related().map(|(span, _)| span).chain([diagnostic.span()]) {
            assert!(is_place(text, Some(span)), "no such place: {diagnostic:?}");
        }
    }
}
