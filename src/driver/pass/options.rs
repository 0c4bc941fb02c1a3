//! How passes are run.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use super::Error;
use crate::driver::edits::ShowDifference;
use crate::driver::llc::Llc;
use crate::model::LlvmVersion;
use crate::report::verdict::Judged;
use crate::support::diagnostic::{did_you_mean, quote};
use crate::target::tables::TableSet;

pub(super) static BUILT_IN: TableSet = TableSet::built_in();

/// How passes are run. Start from `Options::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The functions to run passes on, or none for all.
    pub functions: Vec<String>,
    /// Whether a file's changed functions are checked after the last pass, as by default.
    pub verify: bool,
    /// Whether they are checked after every pass, in a compile too.
    pub verify_each: bool,
    /// Whether a pass fails if the [validator](crate::verify::validate) finds that it changed what
    /// a function computes. "Cannot tell" is a warning on standard error.
    pub validate: bool,
    /// The names of the passes after which each function is printed to standard error.
    pub print_after: Vec<String>,
    /// Whether the time that each pass took is printed to standard error.
    pub time_passes: bool,
    /// How long `exec` may take on one function.
    pub timeout: Duration,
    /// A file's triple, in place of the one that it names.
    pub target: Option<String>,
    /// A file's release.
    pub llvm: Option<LlvmVersion>,
    /// The target tables. A plugin gets them too if they were opened from a file.
    pub tables: &'static TableSet,
    /// Hears of any other pass that outlasts `timeout`. Only ending the process can stop one.
    pub(crate) on_hang: Option<fn(Error)>,
    pub(crate) on_difference: Option<ShowDifference>,
    /// Hears the verdict on every edit, and takes the place of the warning for "cannot tell".
    pub(crate) on_verdict: Option<Observer>,
    /// A pass may ask for occupancy, which needs the attributes in the IR.
    pub(crate) tells_occupancy: bool,
    /// The compile may be one of a build, so `functions` may be in other files.
    pub(crate) may_lack_functions: bool,
}

#[derive(Clone)]
pub(crate) struct Observer(pub Arc<dyn Fn(Judged<'_>) + Send + Sync + RefUnwindSafe>);

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Observer")
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            functions: Vec::new(),
            verify: true,
            verify_each: false,
            validate: false,
            print_after: Vec::new(),
            time_passes: false,
            timeout: Llc::DEFAULT_TIMEOUT,
            target: None,
            llvm: None,
            tables: &BUILT_IN,
            on_hang: None,
            on_difference: None,
            on_verdict: None,
            tells_occupancy: false,
            may_lack_functions: false,
        }
    }
}

impl Options {
    pub(super) fn selects(&self, function: &str) -> bool {
        self.functions.is_empty() || self.functions.iter().any(|name| name == function)
    }

    /// Refuses a name under `functions` that is not among `known`.
    pub(super) fn demand_functions(&self, known: &[&str]) -> Result<(), Error> {
        demand(&self.functions, known, "the module defines no function")
    }

    /// Refuses a name under `print_after` that is not among `known`.
    pub(super) fn demand_passes(&self, known: &[&str]) -> Result<(), Error> {
        demand(&self.print_after, known, "nothing to print after: the pipeline has no pass")
    }
}

fn demand(wanted: &[String], known: &[&str], complaint: &str) -> Result<(), Error> {
    let Some(name) = wanted.iter().find(|name| !known.contains(&name.as_str())) else {
        return Ok(());
    };
    let hint = did_you_mean(name, known.iter().copied());
    Err(Error::Options(format!("{complaint} {}{hint}", quote(name))))
}
