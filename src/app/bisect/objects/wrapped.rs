//! Where a wrapper of clang changes the compile. It is opaque, but it hands on flags, so it can be
//! asked for dumps.

use std::io::Cursor;

use super::maker::Maker;
use super::unit::run_compiler;
use crate::driver::llc::{Error, Listener};
use crate::driver::stages::{Divergence, Stages};
use crate::report::diff::Comparison;
use crate::report::import::Importer;
use crate::syntax::dump::log::Log;

/// Where the build's command first has other code for `function` than the job that it lists.
pub(super) fn divergence(
    maker: &Maker<'_>,
    function: &str,
    listener: &dyn Listener,
) -> Result<Option<Divergence>, Error> {
    let (compile, module) = (maker.unit.compile()?, maker.module()?);
    let options = [("print-after-all", "1"), ("filter-print-funcs", function)];
    let flags = options.map(|(name, value)| ["-mllvm".to_owned(), format!("-{name}={value}")]);
    let wrapped = maker.unit.entry_on(module)?.adding(flags.as_flattened());
    let logs = [
        compile.with_options(&options).back_end_on(module)?.run_adding(&[])?.messages,
        run_compiler(&wrapped, compile.llc().timeout())?.messages,
    ];
    let mut stages = logs.map(|log| {
        let importer = Importer::of(Some(compile.target()), compile.llc().version());
        Stages::of_log(maker.unit.name.clone(), Log::new(Box::new(Cursor::new(log))), importer)
    });
    let mut first = None;
    Stages::diverge(&mut stages, &[], listener, &Comparison::new(), |divergence| {
        first.get_or_insert(divergence);
        Ok::<_, Error>(())
    })?;
    Ok(first)
}
