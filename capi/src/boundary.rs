//! Errors, strings and user data, as they cross between C and Rust.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::{Mutex, PoisonError};

use mirkit::model::Name;
use mirkit::pass::PassError;

pub(crate) type Result<T> = std::result::Result<T, PassError>;

/// Releases user data. It may be NULL.
pub type MirkitDestroy = Option<unsafe extern "C" fn(user_data: *mut c_void)>;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Why the last call that failed on this thread did. It is valid until the next call into mirkit.
#[unsafe(no_mangle)]
extern "C" fn mirkit_last_error() -> *const c_char {
    LAST_ERROR.try_with(|error| error.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Sets the last error and returns false, for a callback to `return mirkit_fail("why")`.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_fail(message: *const c_char) -> bool {
    succeeds(|| Err(unsafe { text(message) }?.into()))
}

/// Frees a `char *` that mirkit returned, or NULL.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_free(text: *mut c_char) {
    unsafe { libc::free(text.cast()) }
}

/// Runs the body of a C function. On an error or a panic, the result is false, 0 or null.
pub(crate) fn guarded<T: Default>(work: impl FnOnce() -> Result<T>) -> T {
    let result = catch_unwind(AssertUnwindSafe(work));
    result.unwrap_or_else(|_| Err("mirkit panicked".into())).unwrap_or_else(|error| {
        replace_last_error(c_string(error));
        T::default()
    })
}

pub(crate) fn succeeds(work: impl FnOnce() -> Result<()>) -> bool {
    guarded(|| work().map(|()| true))
}

/// Calls C, which returns false after `mirkit_fail` or after a call of its own has failed.
pub(crate) fn call_back(callback: impl FnOnce() -> bool) -> Result<()> {
    replace_last_error(CString::default());
    if callback() {
        return Ok(());
    }
    let error = replace_last_error(CString::default());
    Err(if error.is_empty() { "it returned false".into() } else { error.to_string_lossy().into() })
}

fn replace_last_error(error: CString) -> CString {
    LAST_ERROR.try_with(|last| last.replace(error)).unwrap_or_default()
}

pub(crate) fn given<T>(argument: Option<T>) -> Result<T> {
    argument.ok_or_else(|| "an argument is NULL".into())
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char) -> Result<&'a str> {
    given(unsafe { pointer.as_ref() })?;
    utf8(unsafe { CStr::from_ptr(pointer) }.to_bytes())
}

pub(crate) fn utf8(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|error| format!("the text is not UTF-8: {error}").into())
}

pub(crate) unsafe fn bytes<'a>(pointer: *const c_char, size: usize) -> Result<&'a [u8]> {
    given(unsafe { pointer.as_ref() })?;
    Ok(unsafe { std::slice::from_raw_parts(pointer.cast(), size) })
}

pub(crate) fn c_string(text: impl Display) -> CString {
    CString::new(text.to_string().replace('\0', "\\00")).unwrap_or_default()
}

/// A name that lives as long as the process.
pub(crate) fn name(text: &str) -> *const c_char {
    static NAMES: Mutex<BTreeMap<Name, CString>> = Mutex::new(BTreeMap::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    names.entry(text.into()).or_insert_with(|| c_string(text)).as_ptr()
}

/// A copy for `mirkit_free`, with a NUL behind it.
pub(crate) fn owned(contents: impl AsRef<[u8]>) -> Result<*mut c_char> {
    let contents = contents.as_ref();
    let copy = unsafe { libc::malloc(contents.len() + 1) }.cast::<u8>();
    if copy.is_null() {
        return Err("out of memory".into());
    }
    unsafe {
        ptr::copy_nonoverlapping(contents.as_ptr(), copy, contents.len());
        copy.add(contents.len()).write(0);
    }
    Ok(copy.cast())
}

/// A callback's data, which is destroyed with this.
pub(crate) struct UserData(*mut c_void, MirkitDestroy);

// Callbacks run on whichever thread C calls mirkit from, and on no other.
unsafe impl Send for UserData {}
unsafe impl Sync for UserData {}

impl UserData {
    pub(crate) unsafe fn new(pointer: *mut c_void, destroy: MirkitDestroy) -> Self {
        Self(pointer, destroy)
    }

    pub(crate) fn pointer(&self) -> *mut c_void {
        self.0
    }
}

impl Drop for UserData {
    fn drop(&mut self) {
        if let Some(destroy) = self.1 {
            unsafe { destroy(self.0) }
        }
    }
}
