//! `mirkit diff --compiles`

use std::path::PathBuf;

use super::code::DumpOptions;
use super::io;
use super::llc::{CompileOptions, LlcOptions, Terminal};
use super::stages::RouteOption;
use super::{Failure, Outcome};
use crate::driver::stages::{Divergence, Stages};
use crate::report::diff::Comparison;
use crate::support::demangle::demangled;

#[derive(clap::Args)]
#[command(next_help_heading = "Two compiles")]
pub(super) struct CompilesOptions {
    /// Show the pass at which two compiles part, in each function. OLD and NEW are then IR or logs
    #[arg(long, conflicts_with = "passes")]
    pub compiles: bool,
    #[command(flatten)]
    llc: LlcOptions,
    /// The llc of the second compile [default: that of the first]
    #[arg(long, value_name = "PROGRAM", requires = "compiles")]
    new_llc: Option<PathBuf>,
    #[command(flatten)]
    route: RouteOption,
}

impl CompilesOptions {
    /// The two compiles. `words` are those after the first `--`.
    pub(super) fn prepare(
        self,
        inputs: &[PathBuf],
        words: &[String],
        reading: &DumpOptions<'_>,
    ) -> Result<[Stages; 2], Failure> {
        let both = CompileOptions { inputs: inputs.to_vec(), llc: self.llc, flags: words.to_vec() };
        let [old, new] = both.split(self.new_llc)?;
        let may_use_bridge = self.route.may_use_bridge();
        Ok([old.stages(may_use_bridge, reading)?, new.stages(may_use_bridge, reading)?])
    }
}

/// `show` prints the lines about one function.
pub(super) fn run(
    mut pair: [Stages; 2],
    functions: &[String],
    comparison: Comparison,
    context: usize,
    show: impl Fn(Vec<String>) -> Result<(), Failure>,
) -> Result<Outcome, Failure> {
    let mut differing = 0;
    let compared = Stages::compare(
        &mut pair,
        functions,
        &Terminal,
        comparison,
        |_, _| Ok(()),
        |parting| {
            differing += 1;
            let hunks = parting.diff.hunks(context);
            let lines = hunks.into_iter().flat_map(|hunk| {
                ["@@".to_owned()].into_iter().chain(hunk.iter().map(ToString::to_string))
            });
            show([heading(&parting)].into_iter().chain(lines).chain([String::new()]).collect())
        },
    );
    match compared {
        Ok(all) => {
            io::note(format_args!("note: the compiles part in {differing} of {all} functions"))
        }
        Err(Failure::Silent(Outcome::Clean)) => {}
        Err(failure) => return Err(failure),
    }
    Ok(Outcome::clean_if(differing == 0))
}

fn heading(parting: &Divergence) -> String {
    let place = match parting.passes.each_ref().map(|pass| pass.as_ref().map(|it| &it.id)) {
        [Some(old), Some(new)] if old == new => format!("parts at {old}"),
        [Some(old), Some(new)] => {
            format!("parts at {old} of the first compile and {new} of the second")
        }
        [Some(old), None] => format!("parts at {old}, which only the first compile has"),
        [None, Some(new)] => format!("parts at {new}, which only the second compile has"),
        [None, None] => "is in one compile only".to_owned(),
    };
    let ending = if parting.ends_alike { "; the final code is the same" } else { "" };
    format!("# {} {place}{ending}", demangled(&parting.symbol).escape_debug())
}
