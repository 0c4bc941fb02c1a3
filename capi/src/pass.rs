//! Passes written in C, and what they are told.

use std::ffi::{c_char, c_void};
use std::ptr;
use std::sync::Arc;

use mirkit::model::Function;
use mirkit::pass::{Context, Pass};
use mirkit::target::tables::OpcodeFlag;

use crate::boundary::{MirkitDestroy, Result, UserData, call_back, given, guarded, name, text};
use crate::function::MirkitFunction;

/// What a pass knows besides its function. It is lent for one call.
pub struct MirkitContext<'a>(pub(crate) &'a Context<'a>);

/// A pass. Each callback returns false to end the run with the last error.
#[derive(Default)]
#[repr(C)]
pub struct MirkitPass {
    /// Reads or edits one function.
    run: Option<
        unsafe extern "C" fn(
            user_data: *mut c_void,
            function: *mut MirkitFunction,
            context: *const MirkitContext<'_>,
        ) -> bool,
    >,
    /// Called after the last function of a run that succeeded. It may be NULL.
    finish: Option<unsafe extern "C" fn(user_data: *mut c_void) -> bool>,
    /// Passed to each callback.
    user_data: *mut c_void,
    /// Called when the pass is no longer needed.
    destroy: MirkitDestroy,
}

/// A pass that Rust has taken over.
#[derive(Clone)]
pub(crate) struct ForeignPass(Arc<(MirkitPass, UserData)>);

// As for `UserData`.
unsafe impl Send for MirkitPass {}
unsafe impl Sync for MirkitPass {}

impl ForeignPass {
    /// `None` if it has no `run`. Its data is destroyed then too.
    pub(crate) fn new(pass: MirkitPass) -> Option<Self> {
        let data = unsafe { UserData::new(pass.user_data, pass.destroy) };
        pass.run.is_some().then(|| Self(Arc::new((pass, data))))
    }
}

impl Pass for ForeignPass {
    fn run(&mut self, function: &mut Function, context: &Context<'_>) -> Result<()> {
        let ((pass, data), function) = (&*self.0, MirkitFunction::pointer(function));
        let run = given(pass.run)?;
        call_back(|| unsafe { run(data.pointer(), function, &MirkitContext(context)) })
    }

    fn finish(&mut self) -> Result<()> {
        let (pass, data) = &*self.0;
        call_back(|| pass.finish.is_none_or(|finish| unsafe { finish(data.pointer()) }))
    }
}

/// The target's triple, or NULL for a file that names none. It lives as long as the process.
#[unsafe(no_mangle)]
extern "C" fn mirkit_context_triple(context: Option<&MirkitContext<'_>>) -> *const c_char {
    guarded(|| Ok(given(context)?.0.target().map_or(ptr::null(), |target| name(target.triple()))))
}

/// The extension point, or NULL outside a compile. It lives as long as the process.
#[unsafe(no_mangle)]
extern "C" fn mirkit_context_point(context: Option<&MirkitContext<'_>>) -> *const c_char {
    guarded(|| Ok(given(context)?.0.point().map_or(ptr::null(), |point| name(point.name()))))
}

/// Stores whether an opcode has a property: `may-load`, `may-store`, `side-effects`, `call`,
/// `return`, `branch`, `barrier`, `terminator`, `pseudo` or `phi`. It fails for an unknown opcode.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_opcode_has(
    context: Option<&MirkitContext<'_>>,
    opcode: *const c_char,
    property: *const c_char,
    answer: Option<&mut bool>,
) -> bool {
    guarded(|| {
        let flag = match unsafe { text(property) }? {
            "may-load" => OpcodeFlag::MayLoad,
            "may-store" => OpcodeFlag::MayStore,
            "side-effects" => OpcodeFlag::SideEffects,
            "call" => OpcodeFlag::Call,
            "return" => OpcodeFlag::Return,
            "branch" => OpcodeFlag::Branch,
            "barrier" => OpcodeFlag::Barrier,
            "terminator" => OpcodeFlag::Terminator,
            "pseudo" => OpcodeFlag::Pseudo,
            "phi" => OpcodeFlag::Phi,
            other => return Err(format!("unknown property `{other}`").into()),
        };
        let opcode = unsafe { text(opcode) }?;
        let known = given(context)?.0.opcode(opcode);
        *given(answer)? = known.ok_or_else(|| format!("unknown opcode `{opcode}`"))?.is(flag);
        Ok(true)
    })
}
