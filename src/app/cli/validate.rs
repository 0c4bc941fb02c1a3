//! `mirkit validate`

use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::code::{Code, Reading};
use super::llc::CompileOptions;
use super::options::PlatformOptions;
use super::stages::RouteOption;
use super::validate_compile::{self, KeepOptions};
use super::{Failure, Outcome, io, verdict};
use crate::driver::audit::Scope;
use crate::model::Function;
use crate::report::verdict::{Judged, document, gravest};
use crate::support::diagnostic::quote;
use crate::target::Platform;
use crate::verify::validate::Validator;

const INPUTS: &str = "The code before the pass and after it, or a log of dumps, or modules of IR \
                      to compile. One may be `-`";

/// Tell whether a pass changed what a function computes
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mirkit validate --pass greedy before.mir after.mir\n  \
    mirkit validate --pass machine-sink print-after-all.log\n  \
    mirkit validate main.ll -- -O2\n  \
    mirkit validate --reduce bug.mir -- clang -O2 -c main.c\n\n\
    Exit status: 0 no difference found; 1 different; 2 the input cannot be compared; 3 cannot tell.")]
#[command(mut_args(|it| if it.get_id() == "inputs" { it.help(INPUTS) } else { it }))]
pub(super) struct Args {
    /// LLVM's pass that made the change, as for -run-pass [default: an edit or a pass of your own,
    /// and in a compile each pass that can be judged]
    #[arg(long, value_name = "NAME")]
    pass: Option<String>,
    /// Compare only this function; may be repeated
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    /// How many steps one function may take before its verdict is "cannot tell"
    #[arg(long, value_name = "STEPS", default_value_t = Validator::DEFAULT_BUDGET)]
    budget: u64,
    /// How to show the verdicts
    #[arg(long, value_enum, default_value_t = Format::Rich)]
    format: Format,
    #[command(flatten)]
    platform: PlatformOptions,
    #[command(flatten)]
    route: RouteOption,
    #[command(flatten)]
    compile: CompileOptions,
    #[command(flatten)]
    keep: KeepOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// With excerpts of both versions
    Rich,
    /// One JSON document
    Json,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let is_all = |extensions: &[&str]| {
        let mut inputs = args.compile.inputs.iter().map(|it| it.extension().unwrap_or_default());
        inputs.all(|own| extensions.iter().any(|it| own == *it))
    };
    let is_compile = !args.compile.flags.is_empty() || is_all(&["ll", "bc"]);
    let keeps = args.keep.is_any_given();
    let ending = match &args.compile.inputs[..] {
        _ if is_compile => follow(&args),
        [_] if (args.pass.is_none() || keeps) && !is_all(&["mir"]) => follow(&args),
        _ if keeps => {
            Err(Failure::environment("--reduce and --save-pairs need a compile, or a log of one"))
        }
        [log] => compare(&args, log, None),
        [before, after] => compare(&args, before, Some(after)),
        _ => Err(Failure::environment("give two files, one log of dumps, or a compile")),
    };
    // Exit 1 would read as "different".
    ending.map_err(|failure| Failure::Silent(failure.show().max(Outcome::Incomplete)))
}

fn follow(args: &Args) -> Result<Outcome, Failure> {
    let tables = &args.platform.tables.load()?;
    let reading = Reading::new(args.platform.stated(), tables);
    let stages = args.compile.stages(args.route.may_use_bridge(), &reading)?;
    let (functions, pass) = (&args.functions, args.pass.as_deref());
    let scope = Scope { functions, pass, budget: args.budget, tables };
    validate_compile::run(
        (stages, &args.compile),
        scope,
        matches!(args.format, Format::Json),
        &args.keep,
    )
}

fn compare(args: &Args, before: &Path, after: Option<&Path>) -> Result<Outcome, Failure> {
    let tables = args.platform.tables.load()?;
    let reading = Reading::new(args.platform.stated(), &tables).of_functions(&args.functions);
    let stages = if after.is_none() { args.pass.as_slice() } else { &[] };
    let [mut before, mut after] = reading.pair(before, after, stages)?;
    before.keep_functions(&args.functions)?;
    after.keep_functions(&args.functions)?;

    let platforms = [&before, &after].map(|it| Platform::of(&it.module, &it.stated, &tables));
    if let [Some(old), Some(new)] = platforms.each_ref().map(|it| Some(it.own_tables()?.name()))
        && old != new
    {
        return Err(Failure::refused(format!(
            "{} is for {old}, and {} for {new}",
            before.name, after.name
        )));
    }
    // llc's output may name a target where a hand-written input does not.
    let named = platforms.iter().find(|it| it.named_target().is_some()).unwrap_or(&platforms[0]);
    let machine = named
        .machine()
        .map_err(|why| Failure::refused(format!("{why}; see --target and --tables")))?;
    let validator = Validator::new(machine).with_budget(args.budget);

    // In a log, `PASS,N` picks one run of the pass.
    let pass = args.pass.as_deref().and_then(|it| it.split(',').next());
    let pairs = versions(&before, &after)?;
    let verdicts: Result<Vec<_>, _> =
        pairs.par_iter().map(|[old, new]| validator.validate(old, new, pass)).collect();
    let verdicts = verdicts.map_err(Failure::refused)?;
    let judged = pairs.iter().zip(&verdicts).map(|(&[old, new], verdict)| Judged {
        verdict,
        pass,
        versions: [(&before.name, old), (&after.name, new)],
    });
    let overall = gravest(&verdicts);
    let shown = match args.format {
        Format::Rich => judged.map(verdict::rich).collect(),
        Format::Json => format!("{:#}\n", document(overall, judged.map(Judged::to_json).collect())),
    };
    verdict::outcome(overall).despite_closed_pipe(io::print(shown))
}

/// The two versions of each function. Neither file may have a function that the other lacks.
fn versions<'c>(before: &'c Code, after: &'c Code) -> Result<Vec<[&'c Function; 2]>, Failure> {
    let by_name =
        |code: &'c Code| FxHashMap::from_iter(code.module.functions().map(|it| (it.name(), it)));
    let (old, new) = (by_name(before), by_name(after));
    for (code, own, other, others) in [(before, &old, after, &new), (after, &new, before, &old)] {
        if own.is_empty() {
            return Err(Failure::refused(format!("{} has no machine function", code.name)));
        }
        if own.len() < code.module.functions().count() {
            return Err(Failure::refused(format!("{} has two functions of one name", code.name)));
        }
        if let Some(lone) = code.module.functions().find(|it| !others.contains_key(&it.name())) {
            let shares = own.keys().any(|name| others.contains_key(name));
            let advice = if shares {
                "choose among them with --function"
            } else {
                "they are not versions of one function"
            };
            let name = quote(&lone.name());
            return Err(Failure::refused(format!(
                "{} has {name} and {} does not; {advice}",
                code.name, other.name
            )));
        }
    }
    Ok(before.module.functions().map(|it| [it, new[&it.name()]]).collect())
}
