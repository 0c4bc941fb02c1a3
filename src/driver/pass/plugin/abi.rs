//! The C boundary of a plugin: two symbols, and one function that answers requests.
#![allow(unsafe_code, reason = "this is the C boundary")]

use std::ffi::c_void;
use std::path::Path;

use libloading::Library;

use super::guest::Guest;
use crate::driver::pass::error::contain;
use crate::driver::pass::{PassBuilder, PassError};

/// What a plugin's `mirkit_plugin_abi` returns.
pub const ABI_VERSION: u32 = 1;

type Reply = unsafe extern "C" fn(sink: *mut c_void, bytes: *const u8, size: usize);

/// What a plugin's `mirkit_plugin_open` returns: `MirkitPlugin` in `mirkit.h`.
#[derive(Debug)]
#[repr(C)]
pub struct RawPlugin {
    state: *mut c_void,
    call: Option<unsafe extern "C" fn(*mut c_void, *const u8, usize, Reply, *mut c_void)>,
    destroy: Option<unsafe extern "C" fn(*mut c_void)>,
}

// SAFETY: the ABI lets any thread use a plugin, and `Guest` is `Send` and `Sync`.
unsafe impl Send for RawPlugin {}
// SAFETY: as above.
unsafe impl Sync for RawPlugin {}

impl RawPlugin {
    /// The plugin that offers what `register` adds to a new builder. If that fails or panics, so
    /// does loading. [`export_plugin!`](crate::export_plugin) calls this.
    pub fn new(register: impl FnOnce(&mut PassBuilder) -> Result<(), PassError>) -> Self {
        unsafe extern "C" fn call(
            state: *mut c_void,
            request: *const u8,
            size: usize,
            reply: Reply,
            sink: *mut c_void,
        ) {
            // SAFETY: `state` is the box below, and the host lends `size` bytes and its sink.
            unsafe {
                let guest = &*state.cast::<Guest>();
                let answer = guest.answer(std::slice::from_raw_parts(request, size));
                reply(sink, answer.as_ptr(), answer.len());
            }
        }

        unsafe extern "C" fn destroy(state: *mut c_void) {
            // SAFETY: `state` is the box below, and the host destroys it once.
            let guest = unsafe { Box::from_raw(state.cast::<Guest>()) };
            let _ = contain(|| {
                drop(guest);
                Ok(())
            });
        }

        let state = Box::into_raw(Box::new(Guest::new(register))).cast();
        Self { state, call: Some(call), destroy: Some(destroy) }
    }

    /// Loads a shared library, and with that runs its code.
    pub(super) fn load(path: &Path) -> Result<Self, PassError> {
        // Given a bare name, the loader would search the system's folders instead.
        let path = path.canonicalize()?;
        // SAFETY: whoever names a plugin trusts it, as with any program. The symbols' types are the
        // ABI's, and the second is used only once the version is known.
        unsafe {
            let library = Library::new(path)?;
            let missing = |name| format!("it is no mirkit plugin, since it lacks `{name}`");
            let version = library.get::<unsafe extern "C" fn() -> u32>(b"mirkit_plugin_abi");
            let version = version.map_err(|_| missing("mirkit_plugin_abi"))?();
            if version != ABI_VERSION {
                return Err(format!(
                    "it has plugin ABI version {version}, but this mirkit has version {ABI_VERSION}"
                )
                .into());
            }
            let open = library.get::<unsafe extern "C" fn() -> Self>(b"mirkit_plugin_open");
            let plugin = open.map_err(|_| missing("mirkit_plugin_open"))?();
            // Its code stays mapped, since threads that it starts may outlive its state.
            std::mem::forget(library);
            Ok(plugin)
        }
    }

    pub(super) fn exchange(&self, request: &[u8]) -> Vec<u8> {
        unsafe extern "C" fn append(sink: *mut c_void, bytes: *const u8, size: usize) {
            if size > 0 {
                // SAFETY: `sink` is the vector below, and the plugin lends `size` bytes.
                unsafe { (*sink.cast::<Vec<u8>>()).extend(std::slice::from_raw_parts(bytes, size)) }
            }
        }

        let mut answer = Vec::<u8>::new();
        if let Some(call) = self.call {
            let sink = (&raw mut answer).cast();
            // SAFETY: the state lives until `drop`, and the rest for the whole call.
            unsafe { call(self.state, request.as_ptr(), request.len(), append, sink) };
        }
        answer
    }
}

impl Drop for RawPlugin {
    fn drop(&mut self) {
        if let Some(destroy) = self.destroy {
            // SAFETY: nothing uses the state after this.
            unsafe { destroy(self.state) }
        }
    }
}
