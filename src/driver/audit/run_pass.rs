//! Having llc run one pass on a file of MIR, to validate that.

use super::{ALLOCATORS, REWRITER, run_llc};
use crate::driver::llc::{Error, Llc};
use crate::report::code::Code;
use crate::syntax::lit::{flag_value, flag_values};
use crate::target::Platform;
use crate::target::tables::TableSet;

/// The pass that the `-run-pass` among llc's `flags` names.
pub(crate) fn pass_to_run(flags: &[String]) -> Result<&str, Error> {
    match Vec::from_iter(flag_values(flags, "run-pass").flat_map(|it| it.split(',')))[..] {
        [pass] => Ok(pass),
        [pass, REWRITER] if ALLOCATORS.contains(&pass) => Ok(pass),
        _ => Err(Error::environment(format!(
            "for a file of MIR, -run-pass must name one pass, or an allocator and {REWRITER}"
        ))),
    }
}

/// What llc makes of `text`, which `code` was read from, and the flags that it was given: those of
/// `code.stated`, and the file's target unless they name one.
pub(crate) fn run_pass(
    llc: &Llc,
    code: &Code,
    text: &str,
    tables: &TableSet,
) -> Result<(String, Vec<String>), Error> {
    let mut flags = code.stated.llc_arguments.clone();
    if ["mtriple", "march"].iter().all(|name| flag_value(&flags, name).is_none()) {
        let platform = Platform::of(&code.module, &code.stated, tables);
        flags.splice(..0, platform.named_target().map(|it| format!("-mtriple={}", it.triple())));
    }
    let output = run_llc(llc, &flags, text, llc.timeout());
    Ok((output.map_err(|it| it.renaming("<stdin>", &code.name))?, flags))
}
