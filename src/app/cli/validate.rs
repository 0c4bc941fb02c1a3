//! `mirkit validate`

use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::code::{Code, DumpOptions, Opened};
use super::io::Input;
use super::llc::{CompileOptions, is_ir};
use super::options::PlatformOptions;
use super::stages::RouteOption;
use super::validate_compile::{self, KeepOptions};
use super::validate_reduce::{GuiltyPass, demand_own_file, note_innocence};
use super::{Failure, Outcome, io, verdict};
use crate::app::reduce::Suspect;
use crate::driver::audit::{ALLOCATORS, REWRITER, Scope, run_llc};
use crate::model::{Function, Name};
use crate::report::import::StageChoice;
use crate::report::verdict::{Judged, RunCommand, document, gravest};
use crate::support::diagnostic::quote;
use crate::syntax::lit::{flag_value, flag_values};
use crate::target::tables::TableSet;
use crate::target::{Platform, Stated};
use crate::transform::strip::retain_functions;
use crate::verify::validate::{Reason, Validator, Verdict};

const INPUTS: &str = "The code before the pass and after it, or a log of dumps, or modules of IR \
                      to compile, or MIR for llc's -run-pass. One may be `-`";

/// Tell whether a pass changed what a function computes
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mirkit validate --pass greedy before.mir after.mir\n  \
    mirkit validate --pass machine-sink print-after-all.log\n  \
    mirkit validate main.ll -- -O2\n  \
    mirkit validate test.mir -- -run-pass=machine-cp\n  \
    mirkit validate --reduce bug.mir -- clang -O2 -c main.c\n\n\
    Exit status: 0 every change was cleared; 1 different; 2 the input cannot be compared; 3 cannot tell.")]
#[command(mut_args(|it| if it.get_id() == "inputs" { it.help(INPUTS) } else { it }))]
pub(super) struct Args {
    /// LLVM's pass that made the change, as for -run-pass [default: an edit or a pass of your own,
    /// and in a compile every pass]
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

impl Args {
    /// The command that runs `files` under the same options. Standard input cannot be read again.
    fn run_command(&self, files: &[impl AsRef<Path>]) -> Option<RunCommand> {
        let files =
            files.iter().map(|it| it.as_ref().to_str().filter(|_| !io::is_standard(it.as_ref())));
        let mut words = self.platform.words();
        words.extend(
            self.compile
                .llc
                .llc
                .iter()
                .flat_map(|it| ["--llc".to_owned(), it.display().to_string()]),
        );
        words.extend((!self.route.may_use_bridge()).then(|| "--no-bridge".to_owned()));
        words.extend(files.map(|it| it.map(str::to_owned)).collect::<Option<Vec<_>>>()?);
        Some(RunCommand { words, ..RunCommand::default() })
    }
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let inputs = || args.compile.inputs.iter();
    let is_mir = inputs().all(|it| it.extension().is_some_and(|it| it == "mir"));
    let is_compile = !args.compile.flags.is_empty() || inputs().all(|it| is_ir(it));
    let runs_pass = flag_value(&args.compile.flags, "run-pass").is_some();
    let keeps = args.keep.is_any_given();
    let ending = match &args.compile.inputs[..] {
        [file] if is_compile && (is_mir || runs_pass) => one_pass(&args, file),
        _ if is_compile => follow(&args),
        [_] if (args.pass.is_none() || keeps) && !is_mir => follow(&args),
        _ if keeps => {
            Err(Failure::environment("--reduce and --save-pairs need a compile, or a log of one"))
        }
        [log] => two_files(&args, log, None),
        [before, after] => two_files(&args, before, Some(after)),
        _ => Err(Failure::environment("give two files, one log of dumps, or a compile")),
    };
    // Exit 1 would read as "different".
    ending.map_err(|failure| Failure::Silent(failure.show().max(Outcome::Incomplete)))
}

fn follow(args: &Args) -> Result<Outcome, Failure> {
    let tables = &args.platform.tables.load()?;
    let reading = DumpOptions::new(args.platform.stated(), tables);
    let stages = args.compile.stages(args.route.may_use_bridge(), &reading)?;
    let (functions, pass) = (&args.functions, args.pass.as_deref());
    let scope = Scope { functions, pass, budget: args.budget, tables };
    validate_compile::run(
        (stages, &args.compile),
        scope,
        matches!(args.format, Format::Json),
        args.run_command(&args.compile.inputs)
            .map(|it| RunCommand { compile: args.compile.flags.clone(), ..it })
            .as_ref(),
        &args.keep,
    )
}

fn two_files(args: &Args, before: &Path, after: Option<&Path>) -> Result<Outcome, Failure> {
    let tables = args.platform.tables.load()?;
    let reading = DumpOptions::new(args.platform.stated(), &tables).of_functions(&args.functions);
    let stages = if after.is_none() { args.pass.as_slice() } else { &[] };
    // In a log, `PASS,N` picks one run of the pass.
    let pass = args.pass.as_deref().and_then(|it| it.split(',').next());
    let versions = reading.pair(before, after, stages)?;
    // Which dumps of a log were compared is known only to its reader.
    let commands = after
        .filter(|_| versions.iter().all(|it| !it.is_dump))
        .and_then(|after| Some([args.run_command(&[before])?, args.run_command(&[after])?]));
    Ok(compare(args, versions, pass, commands.as_ref(), &tables)?.0)
}

/// Has llc run the pass of `-run-pass` on a file of MIR.
fn one_pass(args: &Args, file: &Path) -> Result<Outcome, Failure> {
    let mut flags = args.compile.flags.clone();
    let passes = flag_values(&args.compile.flags, "run-pass").flat_map(|it| it.split(','));
    let pass = match Vec::from_iter(passes)[..] {
        _ if args.pass.is_some() || args.keep.save_pairs.is_some() => {
            return Err(Failure::environment("--pass and --save-pairs do not go with -run-pass"));
        }
        [pass] => pass,
        [pass, REWRITER] if ALLOCATORS.contains(&pass) => pass,
        _ => {
            return Err(Failure::environment(format!(
                "for a file of MIR, -run-pass must name one pass, or an allocator and {REWRITER}"
            )));
        }
    };
    args.keep.reduce.iter().try_for_each(|test| demand_own_file(test, [file].into_iter()))?;
    let (tables, llc) =
        (&args.platform.tables.load()?, args.compile.llc.find(args.platform.dialect.llvm)?);
    let stated = Stated {
        llvm: Some(llc.version()),
        llc_arguments: flags.clone(),
        ..args.platform.stated()
    };
    let (reading, input) = (DumpOptions::new(stated, tables), Input::read(file)?);
    let text = input.text.clone();
    let before = reading.code_in(Opened::Mir(input), StageChoice::Last)?;
    if ["mtriple", "march"].iter().all(|name| flag_value(&flags, name).is_none()) {
        let platform = Platform::of(&before.module, &before.stated, tables);
        flags.splice(..0, platform.named_target().map(|it| format!("-mtriple={}", it.triple())));
    }
    let output = run_llc(&llc, &flags, &text, llc.timeout());
    let output = Input {
        name: "after.mir".into(),
        text: output.map_err(|it| it.renaming("<stdin>", &before.name))?,
    };
    let mut input = before.module.clone();
    let after = reading.code_in(Opened::Mir(output), StageChoice::Last)?;
    let commands = args.run_command(&[file]).map(|first| {
        let (mut second, file) = (first.clone(), file.display().to_string());
        let words =
            [&[llc.path().display().to_string()], &flags[..], &[file, "-o".into(), "-".into()]];
        second.producer = Some(words.concat());
        second.words.splice(second.words.len() - 1.., ["-".to_owned()]);
        [first, second]
    });
    let (outcome, guilt) = compare(args, [before, after], Some(pass), commands.as_ref(), tables)?;
    match (&args.keep.reduce, guilt) {
        (Some(test), Some((function, reason))) => {
            retain_functions(&mut input, |it| it.name() == function);
            // The test gets a RUN line of its own.
            input.retain_all_comments(|_| false);
            let suspect = Suspect { pass, reason, tables, budget: args.budget };
            GuiltyPass { suspect, function: &function, input: &input.to_lossless() }.write_test(
                &llc,
                &[flags],
                test,
            )?;
        }
        (Some(test), None) => note_innocence(test),
        (None, _) => {}
    }
    Ok(outcome)
}

/// The first function that is different, and the kind of its difference.
type FirstMiscompile = (Name, Reason);

/// Shows the verdict on each function.
fn compare(
    args: &Args,
    [mut before, mut after]: [Code; 2],
    pass: Option<&str>,
    commands: Option<&[RunCommand; 2]>,
    tables: &TableSet,
) -> Result<(Outcome, Option<FirstMiscompile>), Failure> {
    before.keep_functions(&args.functions)?;
    after.keep_functions(&args.functions)?;
    if after.is_cut_off {
        before.module.retain_functions(|it| after.module.function(&it.name()).is_some());
    }
    let pairs = versions(&before, &after)?;

    let platforms = [&before, &after].map(|it| Platform::of(&it.module, &it.stated, tables));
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
    let validator = Validator::new(machine).with_budget(args.budget).with_ir(before.module.ir());

    let verdicts: Result<Vec<_>, _> =
        pairs.par_iter().map(|[old, new]| validator.validate(old, new, pass)).collect();
    let mut verdicts = verdicts.map_err(Failure::refused)?;
    if let Some(loss) = before.loss.as_ref().or(after.loss.as_ref()) {
        verdicts.iter_mut().for_each(|it| it.allow_for_dump(loss));
    }
    let judged = pairs.iter().zip(&verdicts).map(|(&[old, new], verdict)| Judged {
        verdict,
        pass,
        versions: [(&before.name, old), (&after.name, new)],
        earlier_pass: None,
        commands,
    });
    let omission = (before.is_cut_off || after.is_cut_off).then(|| Verdict::of_cut_log(&verdicts));
    let overall = gravest(verdicts.iter().chain(&omission));
    let shown = match args.format {
        Format::Rich => {
            judged.map(verdict::rich).chain(omission.iter().map(|it| format!("{it}\n"))).collect()
        }
        Format::Json => format!("{:#}\n", document(overall, judged.map(Judged::to_json).collect())),
    };
    let guilt = pairs.iter().zip(&verdicts).find_map(|([old, _], verdict)| match verdict {
        Verdict::Different(finding) => Some((old.name(), finding.reason)),
        _ => None,
    });
    Ok((verdict::outcome(overall).despite_closed_pipe(io::print(shown))?, guilt))
}

/// The two versions of each function. Neither file may have code that the other lacks, but llc
/// prints an empty function for each one of the IR that had no machine code.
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
        if let Some(lone) =
            code.module.functions().find(|it| has_body(it) && !others.contains_key(&it.name()))
        {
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
    let pairs = before.module.functions().filter_map(|it| Some([it, *new.get(&it.name())?]));
    let pairs: Vec<_> = pairs.filter(|pair| pair.iter().any(|it| has_body(it))).collect();
    if pairs.is_empty() {
        return Err(Failure::refused(format!("no function of {} has a body", before.name)));
    }
    Ok(pairs)
}

fn has_body(function: &Function) -> bool {
    function.blocks().next().is_some()
}
