//! Checks the interpreter's meanings against real processors. docs/oracle.md has the method.
//!
//! As a program, this asks llc and a processor. As a test, it replays what they answered.

mod answer;
mod generic;
mod instance;
mod interpreter;
mod processor;
mod recording;
mod registers;
#[cfg(test)]
mod replay;
mod survey;
mod targets;
mod values;

use std::process::ExitCode;

use clap::Parser;
use mirkit::execute::Meanings;
use mirkit::model::LlvmVersion;
use mirkit::target::tables::TableSet;

use interpreter::Interpreter;

use recording::{Entry, Recording};
use targets::Target;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Check what the interpreter says of each opcode against llc and a processor
#[derive(Parser)]
#[command(bin_name = "cargo xtask oracle")]
struct Args {
    /// [default: all]
    #[arg(value_parser = targets::ALL.map(|it| it.name))]
    target: Option<String>,
    /// Only the opcodes whose names match this regular expression
    #[arg(long, value_name = "TEXT")]
    only: Option<regex_lite::Regex>,
    /// Only the opcodes that are not recorded, and those of --only
    #[arg(long)]
    new: bool,
    /// Ask an older release's llc, about the opcodes whose operands have changed since
    #[arg(long, value_name = "N", value_parser = release)]
    llvm: Option<LlvmVersion>,
    /// Write the answers that agree to fixtures/oracle/
    #[arg(long)]
    record: bool,
    /// Also list the opcodes that cannot stand alone, with the reasons and llc's complaints
    #[arg(long)]
    verbose: bool,
}

fn release(text: &str) -> std::result::Result<LlvmVersion, &'static str> {
    text.parse().ok().and_then(LlvmVersion::new).ok_or("expected a release of LLVM, such as 14")
}

fn main() -> Result<ExitCode> {
    let (args, mut mismatches) = (Args::parse(), 0);
    for target in targets::ALL {
        if args.target.as_ref().is_none_or(|it| it == target.name) {
            mismatches += check(target, &args)?;
        }
    }
    Ok(if mismatches == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Gives the number of opcodes that the processor disagrees about.
fn check(target: &'static Target, args: &Args) -> Result<usize> {
    let (tables, meanings) = (TableSet::built_in(), Meanings::built_in());
    let llvm = args.llvm.unwrap_or(LlvmVersion::NEWEST);
    let interpreter = Interpreter::new(target, &tables, llvm, &meanings);
    let path = Recording::path(target, llvm);
    let is_partial = args.new || args.only.is_some();
    let mut recording =
        if is_partial && path.exists() { Recording::read(&path)? } else { Recording::default() };

    let is_named = |name: &str| args.only.as_ref().is_some_and(|it| it.is_match(name));
    recording.0.retain(|name, _| !is_named(name));
    let opcodes = interpreter.known_opcodes(|name| {
        !is_partial || is_named(name) || args.new && !recording.0.contains_key(name)
    });
    let (mut agreeing, mut unchecked, mut mismatches) = (0, 0, 0);

    for (opcode, result) in survey::run(&interpreter, &opcodes, args.verbose)? {
        match &result {
            Ok(Entry::Agrees { .. }) => agreeing += 1,
            Ok(Entry::NotAlone(obstacle)) => {
                unchecked += 1;
                if args.verbose {
                    println!("{opcode} cannot stand alone: {obstacle}");
                }
            }
            Err(_) => mismatches += 1,
        }
        recording.0.extend(result.ok().map(|it| (opcode.into(), it)));
    }
    println!(
        "{}: {agreeing} opcodes agree, {mismatches} do not, {unchecked} cannot stand alone",
        target.name
    );
    if args.record {
        std::fs::write(path, recording.to_string())?;
    }
    Ok(mismatches)
}
