//! Following two compiles without their debug information, where that gives the same code.
//!
//! For each dump of each function, LLVM numbers all the module's metadata again. With `-g`, most of
//! the time goes into that.

use object::{Object, ObjectSection, SectionKind};

use super::{Route, Stages};
use crate::driver::llc::{Compile, Error, Listener, unless_failed};

/// From this product of dumped functions and metadata nodes on, the check costs less than it saves.
const SLOW_NUMBERING: usize = 1_000_000;

impl Stages {
    /// Strips both compiles or neither. `wanted` are the functions to dump, or none for all.
    pub(super) fn strip_if_slow(
        pair: &mut [Self; 2],
        wanted: &[String],
        listener: &dyn Listener,
    ) -> Result<(), Error> {
        let [Some(old), Some(new)] = pair.each_ref().map(Self::compile) else { return Ok(()) };
        if !is_slow(new, wanted)? {
            return Ok(());
        }
        let Some(old) = stripped(old)? else { return Ok(()) };
        let Some(new) = stripped(new)? else { return Ok(()) };
        listener.note(
            "leaving out debug information, which makes dumps slow and does not change this code; \
             with --function, it stays",
        );
        for (stages, compile) in pair.iter_mut().zip([old, new]) {
            stages.route = Route::Compile { compile: Box::new(compile), may_use_bridge: false };
        }
        Ok(())
    }
}

fn is_slow(compile: &Compile, wanted: &[String]) -> Result<bool, Error> {
    if !compile.may_have_debug_info() {
        return Ok(false);
    }
    let Some(ir) = unless_failed(compile.ir())? else { return Ok(false) };
    let count = |start| ir.lines().filter(|line| line.starts_with(start)).count();
    let functions = if wanted.is_empty() { count("define ") } else { wanted.len() };
    Ok(ir.contains("!DICompileUnit(") && functions * count("!") >= SLOW_NUMBERING)
}

/// `None` unless its code is seen to stay the same, byte for byte.
fn stripped(compile: &Compile) -> Result<Option<Compile>, Error> {
    let Some(stripped) = unless_failed(compile.without_debug_info())? else { return Ok(None) };
    let (with, without) = (code_of(compile)?, code_of(&stripped)?);
    Ok((with.is_some() && with == without).then_some(stripped))
}

fn code_of(compile: &Compile) -> Result<Option<Vec<u8>>, Error> {
    let Some(bytes) = unless_failed(compile.object())?.flatten() else { return Ok(None) };
    let Ok(file) = object::File::parse(&*bytes) else { return Ok(None) };
    let code = file.sections().filter(|it| it.kind() == SectionKind::Text);
    Ok(code.map(|it| it.data().ok()).collect::<Option<Vec<_>>>().map(|it| it.concat()))
}
