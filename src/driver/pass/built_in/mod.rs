//! The passes that every builder knows.

mod count;
mod exec;
mod strip;

use std::sync::Arc;

use super::builder::{Parsed, Stateless, no_parameters};
use super::pipeline::Effect;
use super::{Context, Pass, PassError, report, verify};
use crate::model::{Function, LlvmVersion};
use crate::transform::{renumber, unreachable};

type Make = fn(&str) -> Result<Box<dyn Pass>, PassError>;

const PASSES: [(&str, Make); 8] = [
    ("count", |text| no_parameters(text).map(|()| Box::new(count::Count::default()) as _)),
    ("exec", |command| Ok(Box::new(exec::Exec::new(command)?))),
    ("print", |text| stateless(text, print)),
    ("remove-unreachable-blocks", |text| stateless(text, remove_unreachable_blocks)),
    ("renumber", |text| stateless(text, renumber)),
    ("strip-debug", |text| stateless(text, strip::debug)),
    ("strip-kill-flags", |text| stateless(text, strip::kill_flags)),
    ("verify", |text| stateless(text, verify::function)),
];

pub(super) fn names<'a>() -> impl Iterator<Item = &'a str> {
    PASSES.into_iter().map(|(name, _)| name)
}

pub(super) fn make(name: &str, parameters: &str) -> Parsed {
    PASSES.iter().find(|(known, _)| *known == name).map(|(_, make)| make(parameters)).transpose()
}

pub(super) fn effect(name: &str) -> Effect {
    match name {
        "count" | "print" => Effect::Reads,
        "verify" => Effect::Verifies,
        _ => Effect::Edits,
    }
}

fn stateless(
    parameters: &str,
    run: fn(&mut Function, &Context<'_>) -> Result<(), PassError>,
) -> Result<Box<dyn Pass>, PassError> {
    no_parameters(parameters)?;
    Ok(Box::new(Stateless(Arc::new(run))))
}

fn print(function: &mut Function, _: &Context<'_>) -> Result<(), PassError> {
    let mut text = function.to_lossless(LlvmVersion::NEWEST);
    text.replace_range(text.trim_end().len().., "\n");
    report(text);
    Ok(())
}

fn renumber(function: &mut Function, context: &Context<'_>) -> Result<(), PassError> {
    // In a running compile the numbers are llc's, and stand for state that the text lacks.
    if context.point.is_some() { Ok(()) } else { Ok(renumber::renumber(function)?) }
}

fn remove_unreachable_blocks(
    function: &mut Function,
    context: &Context<'_>,
) -> Result<(), PassError> {
    let tables = context.tables().unwrap_or_else(|| context.tables.common());
    unreachable::remove_unreachable_blocks(function, tables);
    Ok(())
}
