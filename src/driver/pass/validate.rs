//! Whether a pass kept what a function computes.

use super::{Context, Error, Options, report};
use crate::driver::edits::{EditRejection, Edited};
use crate::model::Function;
use crate::support::diagnostic::quote;

/// Fails if the versions are different, and warns if that cannot be told.
pub(super) fn edit(
    pass: &str,
    versions: [&Function; 2],
    context: &Context<'_>,
    options: &Options,
) -> Result<(), Error> {
    // What a pass has edited no longer stands in any text, and a difference is shown on text.
    let printed = versions.map(|it| crate::parse(it.to_string()).into_result().ok());
    let [before, after] = [0, 1].map(|side| {
        printed[side].as_ref().and_then(|it| it.functions().next()).unwrap_or(versions[side])
    });
    let edited = Edited {
        pass: Some(pass),
        versions: [("before.mir", before), ("after.mir", after)],
        ir: context.ir,
        debug_info: context.debug_info,
    };
    let name = before.name();
    let verdict = edited.verdict(context.machine);
    if let Some(observer) = &options.on_verdict {
        observer.0(edited.judged(&verdict));
    }
    match edited.accept(&verdict, options.on_difference) {
        Ok(()) => Ok(()),
        Err(EditRejection::Different(how)) => {
            let message = format!("it changed what the function computes: {how}");
            Err(Error::in_pass(pass, Some(&name), message))
        }
        Err(EditRejection::CannotTell(_)) if options.on_verdict.is_some() => Ok(()),
        Err(EditRejection::CannotTell(why)) => {
            let (pass, name) = (quote(pass), quote(&name));
            report(format!(
                "warning: cannot tell whether {pass} kept what {name} computes: {why}\n"
            ));
            Ok(())
        }
    }
}
