//! The library's errors and panics, as the exceptions of `mirkit.errors`.

use std::cell::RefCell;
use std::fmt::Display;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::str::FromStr;

use mirkit::analysis::Unknown;
use mirkit::edit::Refusal;
use mirkit::tools::{self, Mistakes};
use mirkit::{Diagnostic, pass};
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::import_exception;
use pyo3::prelude::*;

use crate::values;

import_exception!(mirkit.errors, AnalysisError);
import_exception!(mirkit.errors, CompileError);
import_exception!(mirkit.errors, EditError);
import_exception!(mirkit.errors, InputError);
import_exception!(mirkit.errors, InternalError);
import_exception!(mirkit.errors, ParseError);
import_exception!(mirkit.errors, PassError);
import_exception!(mirkit.errors, RemovedError);
import_exception!(mirkit.errors, ValidationError);

/// The library's advice names the command's options.
const KEYWORDS: [(&str, &str); 6] = [
    ("give -o another name", "give it another name"),
    ("; --timeout allows", "; `timeout=` allows"),
    ("see --target and --tables", "see `target=` and `tables=`"),
    ("with --function", "with `functions=`"),
    ("with --llc or $LLC", "by its path, or in $LLC"),
    ("adding: --allow-includes", "adding `allow_includes=True`"),
];

thread_local! {
    static LAST_PANIC: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// This library has a copy of `std` to itself, so no other module's hook changes.
pub fn keep_panics_quiet() {
    panic::set_hook(Box::new(|info| LAST_PANIC.set(info.location().map(ToString::to_string))));
}

/// PyO3's own exception for a panic is no `Exception`, and does not say what to do.
#[inline]
pub fn guarded<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let text = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("it panicked");
        let place = LAST_PANIC.take().map(|it| format!(" at {it}")).unwrap_or_default();
        Err(InternalError::new_err(format!("this is a bug in mirkit{place}: {text}")))
    })
}

pub fn removed(what: &str) -> PyErr {
    RemovedError::new_err(format!("this {what} has been removed"))
}

pub fn value(why: impl Display) -> PyErr {
    PyValueError::new_err(why.to_string())
}

pub fn unknown(why: impl Into<Unknown>) -> PyErr {
    AnalysisError::new_err(why.into().to_string())
}

pub fn refusal(why: Refusal) -> PyErr {
    match why {
        Refusal::Unknown(why) => unknown(why),
        why => EditError::new_err(why.to_string()),
    }
}

/// An instruction, an operand or a register, from its text.
pub fn parsed<T: FromStr<Err = Diagnostic>>(py: Python<'_>, text: &str) -> PyResult<T> {
    guarded(|| {
        let name = || format!("`{}`", text.trim());
        text.parse().map_err(|error| mistakes(py, &Mistakes::new(&name(), text, &[error])))
    })
}

fn mistakes(py: Python<'_>, mistakes: &Mistakes) -> PyErr {
    values::diagnostics(py, mistakes).map_or_else(|it| it, |it| ParseError::new_err((it,)))
}

pub fn of_tool(py: Python<'_>, error: tools::Error) -> PyErr {
    let reword = |text: String, (option, keyword): &(&str, &str)| text.replace(option, keyword);
    let message = KEYWORDS.iter().fold(error.to_string(), reword);
    match error {
        tools::Error::Read(name, error) => of_file(name.as_ref(), &error),
        tools::Error::Write(path, error) => of_file(&path, &error),
        tools::Error::Mistakes(found) => mistakes(py, &found),
        tools::Error::Compiler(_) => CompileError::new_err(message),
        tools::Error::Pass(pass::Error::Pass { .. }) => PassError::new_err(message),
        tools::Error::Different(_, report) => values::validation(py, &report)
            .map_or_else(|it| it, |it| ValidationError::new_err((message, it))),
        _ => InputError::new_err(message),
    }
}

/// From a number, Python picks the subclass, such as `FileNotFoundError`.
fn of_file(path: &Path, error: &io::Error) -> PyErr {
    let message = error.to_string();
    match (error.raw_os_error(), message.split(" (os error").next()) {
        (Some(number), Some(text)) => {
            PyOSError::new_err((number, text.to_owned(), path.as_os_str().to_owned()))
        }
        _ => io::Error::new(error.kind(), format!("{}: {message}", path.display())).into(),
    }
}
