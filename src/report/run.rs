//! What a run has shown, for a person and as JSON.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::Diagnostic;
use crate::execute::input::Address;
use crate::execute::{Bits, Call, Ending, Fault, Location, Outcome, RegisterValue, Retired};
use crate::model::{DebugInfo, Instruction, Module, SourceLocation};
use crate::support::demangle::demangled;
use crate::support::diagnostic::{LineIndex, quote};

/// Raised when a field changes its meaning or goes away. New fields may come without that.
const VERSION: u32 = 1;
/// Of more calls or words of memory, a person is shown only so many.
const MAX_LINES: usize = 20;

/// Shows runs of the functions of one module.
pub(crate) struct RunReport<'a> {
    module: &'a Module,
    lines: LineIndex<'a>,
    debug_info: DebugInfo,
}

impl<'a> RunReport<'a> {
    pub(crate) fn new(module: &'a Module, debug_info: DebugInfo) -> Self {
        Self { module, debug_info, lines: LineIndex::new(module.source().unwrap_or_default()) }
    }

    fn instruction(&self, location: Location) -> Option<&'a Instruction> {
        Some(&self.module.function(&location.function)?[location.instruction?])
    }

    fn line(&self, location: Location) -> Option<usize> {
        Some(self.lines.position(self.instruction(location)?.span()?.start()).0)
    }

    fn source(&self, location: Location) -> Option<SourceLocation> {
        self.debug_info.location(self.module.function(&location.function)?, location.instruction?)
    }

    /// One line of a trace.
    pub(crate) fn retired(&self, retired: &Retired) -> String {
        let Some(instruction) = self.instruction(retired.location) else { return String::new() };
        let (line, indent) = (
            self.line(retired.location).unwrap_or_default(),
            "  ".repeat(retired.depth.min(MAX_LINES)),
        );
        let text = instruction.to_string();
        let text = text.split(" :: ").next().unwrap_or_default();
        let writes = writes(retired);
        let writes = (!writes.is_empty()).then(|| writes.join(", "));
        let remarks =
            writes.into_iter().chain(self.source(retired.location).map(|it| it.to_string()));
        format!(
            "{line:>5}{indent}{text}{}\n",
            String::from_iter(remarks.map(|it| format!("  ; {it}")))
        )
    }

    /// The calls, what is left in memory, and what is returned.
    pub(crate) fn text(&self, outcome: &Outcome) -> String {
        let mut shown = String::new();
        let call = |(index, call): (usize, &Call)| {
            let results = if call.results.is_empty() {
                String::new()
            } else {
                format!(", made up: {}", list(&call.results))
            };
            let source = self.source(call.location).map_or(String::new(), |it| format!("  ; {it}"));
            let stack = call.stack.iter().map(|(offset, value)| format!("sp+{offset} = {value}"));
            let arguments =
                Vec::from_iter(call.arguments.iter().map(ToString::to_string).chain(stack));
            format!(
                "call {}: {}({}){results}{source}",
                index + 1,
                demangled(&call.callee).escape_debug(),
                arguments.join(", ")
            )
        };
        shorten(&mut shown, "calls", outcome.calls.iter().enumerate().map(call));
        let written = |(address, value): &(u64, Bits)| {
            let global = outcome.globals.iter().find(|(_, range)| range.contains(address));
            let place = global
                .map(|(name, range)| Address::Global(*name, (address - range.start).cast_signed()));
            format!("writes {}", stored(place.unwrap_or(Address::Number(*address)), value))
        };
        shorten(&mut shown, "words", outcome.memory.iter().map(written));
        match &outcome.ending {
            Ending::Returned(results) if results.is_empty() => shown += "returns nothing\n",
            Ending::Returned(results) => results
                .iter()
                .for_each(|it| _ = writeln!(shown, "returns {it}{}", decimal(&it.value))),
            Ending::Unwound => shown += "ends by an exception\n",
            Ending::Stopped(..) => {}
        }
        outcome.unrestored.iter().for_each(|it| _ = writeln!(shown, "does not restore {it}"));
        shown
    }

    /// Points at the line that a run has stopped at. Without a line, it gives the message alone.
    pub(crate) fn stop(&self, fault: Fault, location: Location) -> Result<Diagnostic, String> {
        let instruction = self.instruction(location);
        let message = match instruction {
            Some(it) if fault == Fault::Unknown => {
                format!("the meaning of this {} is not known", quote(&it.opcode))
            }
            _ => fault.to_string(),
        };
        let source = self.source(location).map_or(String::new(), |it| format!(" at {it}"));
        let message = format!("{message}, in {}{source}", quote(&demangled(&location.function)));
        let help = match fault {
            Fault::UndefinedBranch | Fault::UndefinedAddress => {
                "an argument or some memory may lack a value; --trace shows where it comes from"
            }
            Fault::StepLimit => "--max-steps raises it",
            Fault::MemoryLimit => "--max-memory raises it",
            _ => "--trace shows the way here",
        };
        let span = instruction.and_then(Instruction::span).ok_or_else(|| message.clone())?;
        Ok(Diagnostic::error("stopped", span, message)
            .with_label("the run stops here")
            .with_help(help))
    }

    pub(crate) fn json(
        &self,
        function: &str,
        outcome: &Outcome,
        trace: Option<&[Retired]>,
    ) -> Value {
        let call = |it: &Call| {
            let word = |(offset, value): &(u64, Bits)| bits(json!({ "offset": offset }), value);
            self.placed(
                it.location,
                [
                    ("callee", json!(it.callee)),
                    ("arguments", registers(&it.arguments)),
                    ("stack", it.stack.iter().map(word).collect()),
                    ("results", registers(&it.results)),
                ],
            )
        };
        let retired = |it: &Retired| {
            let writes = [("registers", registers(&it.registers)), ("stores", memory(&it.stores))];
            self.placed(it.location, writes)
        };
        let (ending, returns, stop) = match &outcome.ending {
            Ending::Returned(results) => ("returned", registers(results), None),
            Ending::Unwound => ("unwound", json!([]), None),
            &Ending::Stopped(fault, location) => {
                let why = [("code", json!(code(fault))), ("message", json!(fault.to_string()))];
                ("stopped", json!([]), Some(self.placed(location, why)))
            }
        };
        json!({
            "version": VERSION,
            "function": function,
            "ending": ending,
            "returns": returns,
            "unrestored": Vec::from_iter(outcome.unrestored.iter().map(ToString::to_string)),
            "stop": stop,
            "calls": Vec::from_iter(outcome.calls.iter().map(call)),
            "memory": memory(&outcome.memory),
            "steps": outcome.steps,
            "trace": trace.map(|it| Vec::from_iter(it.iter().map(retired))),
        })
    }

    /// An object with the place of an instruction, and `fields`.
    fn placed<const N: usize>(&self, location: Location, fields: [(&str, Value); N]) -> Value {
        let place = [
            ("function", json!(location.function)),
            ("line", json!(self.line(location))),
            ("source", json!(self.source(location))),
            ("instruction", json!(self.instruction(location).map(ToString::to_string))),
        ];
        place.into_iter().chain(fields).collect()
    }
}

fn code(fault: Fault) -> &'static str {
    match fault {
        Fault::Unknown => "unknown",
        Fault::Trap => "trap",
        Fault::Division => "division",
        Fault::Misaligned => "misaligned",
        Fault::BadAddress => "bad-address",
        Fault::ReadOnly => "read-only",
        Fault::Assertion => "assertion",
        Fault::Unreachable => "unreachable",
        Fault::UndefinedBranch => "undefined-branch",
        Fault::UndefinedAddress => "undefined-address",
        Fault::StepLimit => "step-limit",
        Fault::MemoryLimit => "memory-limit",
    }
}

fn registers(values: &[RegisterValue]) -> Value {
    values
        .iter()
        .map(|it| bits(json!({ "register": it.register.to_string() }), &it.value))
        .collect()
}

fn memory(words: &[(u64, Bits)]) -> Value {
    words.iter().map(|(at, value)| bits(json!({ "address": format!("{at:#x}") }), value)).collect()
}

/// `object`, which says where the value is, with the value's fields.
fn bits(mut object: Value, value: &Bits) -> Value {
    let hexadecimal = |bytes: Vec<u8>| format!("{:#x}", num_bigint::BigUint::from_bytes_le(&bytes));
    object["value"] = hexadecimal(value.bytes()).into();
    object["bits"] = value.width().into();
    object["undefined"] = hexadecimal(value.undefined()).into();
    object["poison"] = value.is_poison().into();
    object
}

/// Each register and each place in memory that an instruction has written, with its value.
pub(crate) fn writes(retired: &Retired) -> Vec<String> {
    let stores =
        retired.stores.iter().map(|(address, value)| stored(Address::Number(*address), value));
    retired.registers.iter().map(ToString::to_string).chain(stores).collect()
}

/// A store, as an input would spell it.
fn stored(address: Address, value: &Bits) -> String {
    format!("i{}@{address} = {value}", value.width())
}

fn list(registers: &[RegisterValue]) -> String {
    Vec::from_iter(registers.iter().map(ToString::to_string)).join(", ")
}

/// An integer read as signed, unless its hexadecimal digits say the same.
fn decimal(value: &Bits) -> String {
    let spare = 128 - value.width().min(128);
    let signed = value
        .to_u128()
        .filter(|&it| it > 9 && value.width() <= 64)
        .map(|it| (it << spare).cast_signed() >> spare);
    signed.map(|it| format!(" ({it})")).unwrap_or_default()
}

fn shorten(shown: &mut String, noun: &str, lines: impl ExactSizeIterator<Item = String>) {
    let hidden = lines.len().saturating_sub(MAX_LINES);
    lines.take(MAX_LINES).for_each(|line| _ = writeln!(shown, "{line}"));
    if hidden > 0 {
        _ = writeln!(shown, "({hidden} more {noun}; --format json has them all)");
    }
}
