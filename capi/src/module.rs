//! Files: parsing, printing and diagnostics.

use std::ffi::{CString, c_char};

use mirkit::model::Module;
use mirkit::{Diagnostic, Parsed, Severity};

use crate::boundary::{bytes, c_string, given, guarded, name, owned, succeeds, utf8};
use crate::function::MirkitFunction;

/// A `.mir` file.
pub struct MirkitModule {
    pub(crate) module: Module,
    pub(crate) has_syntax_errors: bool,
    /// The module boxes its functions, and C cannot add or remove one, so these stay put.
    functions: Vec<*mut MirkitFunction>,
    /// Each with the string that its `message` points into.
    diagnostics: Vec<(MirkitDiagnostic, CString)>,
}

/// A mistake in a file. Its strings belong to the module.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MirkitDiagnostic {
    /// What is wrong.
    message: *const c_char,
    /// A stable name for the kind of mistake, such as `syntax`.
    code: *const c_char,
    /// From 1.
    line: usize,
    /// From 1, in characters.
    column: usize,
    /// False for a warning.
    is_error: bool,
}

/// Parses `size` bytes. A syntax error is no failure: it is kept, and has a diagnostic.
/// Free the result with `mirkit_module_free`.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_parse(text: *const c_char, size: usize) -> *mut MirkitModule {
    guarded(|| {
        let Parsed { mut module, errors, .. } = mirkit::parse(utf8(unsafe { bytes(text, size) }?)?);
        let functions = module.functions_mut().map(MirkitFunction::pointer).collect();
        let has_syntax_errors = !errors.is_empty();
        let diagnostics = located(module.source().unwrap_or_default(), errors);
        let parsed = MirkitModule { module, has_syntax_errors, functions, diagnostics };
        Ok(Box::into_raw(Box::new(parsed)))
    })
}

/// Frees a module with its functions and diagnostics, or NULL.
#[unsafe(no_mangle)]
extern "C" fn mirkit_module_free(module: Option<Box<MirkitModule>>) {
    drop(module);
}

/// The module's text, in which untouched lines keep their bytes. `size` may be NULL.
#[unsafe(no_mangle)]
extern "C" fn mirkit_module_print(
    module: Option<&MirkitModule>,
    size: Option<&mut usize>,
) -> *mut c_char {
    guarded(|| {
        let text = given(module)?.module.to_string();
        if let Some(size) = size {
            *size = text.len();
        }
        owned(text)
    })
}

/// Fills in the diagnostic at `index`, from 0. Past the last one, it returns false.
#[unsafe(no_mangle)]
extern "C" fn mirkit_module_diagnostic(
    module: Option<&MirkitModule>,
    index: usize,
    diagnostic: Option<&mut MirkitDiagnostic>,
) -> bool {
    succeeds(|| {
        let found = given(module)?.diagnostics.get(index).ok_or("there is no such diagnostic")?;
        *given(diagnostic)? = found.0;
        Ok(())
    })
}

/// The function at `index`, from 0, or NULL past the last one. It belongs to the module.
#[unsafe(no_mangle)]
extern "C" fn mirkit_module_function(
    module: Option<&mut MirkitModule>,
    index: usize,
) -> *mut MirkitFunction {
    guarded(|| Ok(*given(module)?.functions.get(index).ok_or("there is no such function")?))
}

fn located(text: &str, mut diagnostics: Vec<Diagnostic>) -> Vec<(MirkitDiagnostic, CString)> {
    diagnostics.sort_by_key(|diagnostic| diagnostic.span().start());
    let mut characters = text.char_indices().skip_while(|&(_, c)| c == '\u{feff}').peekable();
    let (mut line, mut column) = (1, 1);
    let locate = |diagnostic: Diagnostic| {
        while let Some((_, c)) = characters.next_if(|&(at, _)| at < diagnostic.span().start()) {
            (line, column) = if c == '\n' { (line + 1, 1) } else { (line, column + 1) };
        }
        let (message, code) = (c_string(&diagnostic), name(diagnostic.code()));
        let is_error = diagnostic.severity() == Severity::Error;
        (MirkitDiagnostic { message: message.as_ptr(), code, line, column, is_error }, message)
    };
    diagnostics.into_iter().map(locate).collect()
}
