//! `mirkit resume`

use std::path::{Path, PathBuf};

use super::io::{self, Input, Output};
use super::llc::{LlcOptions, StopOptions, Terminal, handle_interrupts, names_compiler, sided};
use super::{Failure, Outcome, report, verdict};
use crate::Diagnostic;
use crate::driver::llc::{self, Checkpoint, Flags, Llc, Resume, Tool, Validation};
use crate::support::diagnostic::LineIndex;
use crate::target::tables::TableSet;

/// Finish a stopped compile with the edits to its checkpoint, or stop it again later
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    mirkit resume main.mir -o main.o\n  \
    mirkit resume main.mir --after prologepilog -o later.mir\n  \
    mirkit resume by-hand.mir --start-after virtregrewriter -- -mtriple=riscv64")]
pub(super) struct Args {
    /// A checkpoint from `mirkit stop`, or other MIR with --start-after
    file: PathBuf,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    until: StopOptions,
    /// For MIR that is no checkpoint: the last pass that it has been through
    #[arg(long, value_name = "PASS[,N]")]
    start_after: Option<String>,
    /// For MIR that is no checkpoint: the first pass that it has yet to go through
    #[arg(long, value_name = "PASS[,N]", conflicts_with = "start_after")]
    start_before: Option<String>,
    /// Use llc's own -start-after instead of the bridge, if that is proved right
    #[arg(long)]
    no_bridge: bool,
    /// Without the bridge, go on even if the result cannot be proved right, or mirkit cannot parse the file
    #[arg(long)]
    force: bool,
    /// Leave the verifying of the code to llc
    #[arg(long)]
    no_verify: bool,
    /// Fail if an edit changes what a function computes, as `mirkit validate` tells it
    #[arg(long)]
    validate: bool,
    /// Consent to assembly in the checkpoint that can read files, such as .incbin
    #[arg(long)]
    allow_includes: bool,
    #[command(flatten)]
    llc: LlcOptions,
    /// More flags; repeating a recorded one consents to it. For a checkpoint of clang, the first
    /// word may name the clang to run
    #[arg(last = true)]
    flags: Vec<String>,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    if args.until.named().is_none() {
        args.output.must_spare(&args.file)?;
    }
    let Input { name, text } = Input::read(&args.file)?;
    let located = |error| match error {
        llc::Error::AtLine { line, message } => {
            io::note(format_args!("{name}:{line}: error: {message}"));
            Failure::Silent(Outcome::Findings)
        }
        other => other.into(),
    };
    report::refuse_pasted(&name, &text)?;
    let checkpoint = Checkpoint::read(&text).map_err(located)?;
    // A checkpoint knows which of its functions were edited, and llc may read what mirkit cannot.
    let plain = (checkpoint.is_none() && !args.force).then(|| crate::parse(&text).into_result());
    let plain = plain.transpose().map_err(|errors| report::refuse(&name, &text, &errors))?;
    if args.validate && checkpoint.is_none() {
        return Err(Failure::environment(format!(
            "{name} is no checkpoint, so --validate has nothing to compare it with; give both \
             versions to `mirkit validate`"
        )));
    }
    let tables = &TableSet::built_in();
    let (program, flags) = program_and_flags(&args, checkpoint.as_ref())?;
    let how = Resume {
        flags: Flags::new(flags, &program)?,
        llc: program,
        until: args.until.named(),
        wants_bridge: !args.no_bridge,
        force: args.force,
        allows_includes: args.allow_includes,
        validation: args.validate.then_some(Validation {
            name: &name,
            tables,
            show: Some(verdict::note),
            on_verdict: None,
        }),
        output: &args.output.output,
        listener: &Terminal,
    };
    let mistakes = match (&checkpoint, plain) {
        _ if args.no_verify => Vec::new(),
        (Some(checkpoint), _) => checkpoint.mistakes(),
        (_, plain) => plain.map_or(Vec::new(), |module| llc::mistakes_in_plain(&module, &how)),
    };
    if !mistakes.is_empty() {
        io::note(by_line(&name, &text, &mistakes));
        return Err(Failure::Silent(Outcome::Findings));
    }
    let resumed = match (checkpoint, sided(&args.start_after, &args.start_before)) {
        (None, start) => llc::resume_plain(&text, start, &how),
        (Some(checkpoint), None) => checkpoint.resume(&how),
        (Some(checkpoint), Some((side, _))) => {
            let stands = checkpoint.boundary();
            let why =
                format!("{name} is a checkpoint that stands {stands}; leave out --start-{side}");
            return Err(Failure::environment(why));
        }
    };
    args.output.write(resumed.map_err(located)?)?;
    Ok(Outcome::Clean)
}

/// Each mistake in the form of the other refusals, with a note for each place that explains it.
fn by_line(name: &str, text: &str, mistakes: &[Diagnostic]) -> String {
    let (lines, mut shown) = (LineIndex::new(text), String::new());
    for mistake in mistakes {
        let help = mistake.help().map(|help| format!(" ({help})")).unwrap_or_default();
        shown +=
            &format!("{name}:{}: error: {mistake}{help}\n", lines.line(mistake.span().start()));
        for (span, label) in mistake.related() {
            shown += &format!("{name}:{}: note: {label}\n", lines.line(span.start()));
        }
    }
    shown + "note: with --no-verify, llc is the judge"
}

/// The program that is to resume. A checkpoint says only of which kind and release it must be.
fn program_and_flags<'a>(
    args: &'a Args,
    checkpoint: Option<&Checkpoint<'_>>,
) -> Result<(Llc, &'a [String]), Failure> {
    let version = checkpoint.and_then(Checkpoint::version);
    if checkpoint.map(Checkpoint::tool) != Some(Tool::Clang) {
        return Ok((args.llc.find(version)?, &args.flags));
    }
    if args.llc.llc.is_some() {
        return Err(Failure::environment(
            "clang wrote this checkpoint, and must resume it; leave out --llc",
        ));
    }
    handle_interrupts();
    let (named, flags) = args.flags.split_at(usize::from(names_compiler(&args.flags)));
    let named = named.first().map(Path::new);
    Ok((Llc::find_tool(Tool::Clang, named, version, args.llc.timeout())?, flags))
}
