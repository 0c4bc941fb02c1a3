//! `mirkit simplify`

use std::path::PathBuf;

use super::io::{self, Input, Output};
use super::options::PlatformOptions;
use super::{Failure, Outcome};
use crate::target::{Platform, Target};
use crate::transform::simplify;
use crate::transform::strip::{self, DropIr, Report};

/// Remove all that llc would infer: default keys, register lists, guessed successors
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    mirkit simplify test.mir -o test.mir\n  \
    mirkit simplify --drop-ir --drop-attributes dump.mir -o test.mir\n\n\
    Meaning and comments are kept. The --drop options lose information, and say what they dropped.")]
pub(super) struct Args {
    /// A .mir file, or `-`
    file: PathBuf,
    /// Drop the IR, debug info, block names and all else that refers to the IR, but for the
    /// declarations that are still needed
    #[arg(long)]
    drop_ir: bool,
    /// With --drop-ir: drop function attributes and the triple too, and name llc's flags for them
    #[arg(long, requires = "drop_ir")]
    drop_attributes: bool,
    /// With --drop-ir: keep debug info, and the metadata that it needs
    #[arg(long, requires = "drop_ir", conflicts_with = "drop_debug_info")]
    keep_debug_info: bool,
    /// With --drop-ir: keep each function's `liveins:`, `alignment` and `noPhis`
    #[arg(long, requires = "drop_ir")]
    keep_keys: bool,
    /// Drop debug instructions, locations, variables and call sites
    #[arg(long)]
    drop_debug_info: bool,
    /// Drop memory operands, except those of generic opcodes
    #[arg(long)]
    drop_memory_operands: bool,
    /// Drop the names that tie blocks to the IR's
    #[arg(long)]
    drop_block_names: bool,
    #[command(flatten)]
    platform: PlatformOptions,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args) -> Result<Outcome, Failure> {
    let set = args.platform.tables.load()?;
    let drops =
        args.drop_ir || args.drop_debug_info || args.drop_memory_operands || args.drop_block_names;
    let (input, llvm) = (Input::read(&args.file)?, args.platform.dialect.llvm);
    // What the IR must keep depends on all functions.
    let mut module = if drops { input.parse_in(llvm)?.1 } else { input.parse_lazily(llvm)? };
    let tables = Platform::of(&module, &args.platform.stated(), &set).tables();

    let target_is_named = args.platform.target.target.is_some() || Target::is_in_run_line(&module);
    let drop_ir = DropIr {
        triple: target_is_named || args.drop_attributes,
        attributes: args.drop_attributes,
    };
    let options = strip::Options {
        ir: args.drop_ir.then_some(drop_ir),
        debug_info: args.drop_debug_info || args.drop_ir && !args.keep_debug_info,
        memory_operands: args.drop_memory_operands,
        block_names: args.drop_block_names,
        minor_keys: args.drop_ir && !args.keep_keys,
    };
    let report = drops.then(|| strip::strip(&mut module, options));
    args.output.write(simplify::simplified_text(module, tables))?;
    report.iter().for_each(explain);
    Ok(Outcome::Clean)
}

fn explain(report: &Report) {
    io::note(format_args!("note: {report}"));
    if !report.ir_kept_for.is_empty() {
        io::note(format_args!("note: kept IR for: {}", report.ir_kept_for.join("; ")));
    }
    if !report.llc_flags.is_empty() {
        io::note(format_args!("note: llc now needs {}", report.llc_flags.join(" ")));
    }
}
