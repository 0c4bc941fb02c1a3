//! The integer and soft-float helpers of compiler-rt and libgcc.
//!
//! A name has an operation and one or two of GCC's machine modes: `__fixunsdfti` is `fixuns` from
//! `df`, a double, to `ti`, an integer of 128 bits.

use super::Call;
use crate::execute::Format;
use crate::execute::generic::{floats, integers};

#[derive(Clone, Copy)]
enum Mode {
    Integer(u32),
    Float(Format),
}

/// Takes a mode off the end of `name`.
fn split_mode(name: &str) -> Option<(&str, Mode)> {
    let (rest, mode) = name.split_at_checked(name.len().checked_sub(2)?)?;
    let mode = match mode {
        "si" => Mode::Integer(32),
        "di" => Mode::Integer(64),
        "ti" => Mode::Integer(128),
        "hf" => Mode::Float(Format::Half),
        "bf" => Mode::Float(Format::BFloat),
        "sf" => Mode::Float(Format::Single),
        "df" => Mode::Float(Format::Double),
        "xf" => Mode::Float(Format::X87),
        "tf" => Mode::Float(Format::Quad),
        _ => return None,
    };
    Some((rest, mode))
}

pub(super) fn lower(call: Call<'_>, name: &str) -> Option<()> {
    let name = match name.strip_prefix("__")? {
        "gnu_h2f_ieee" => "extendhfsf",
        "gnu_f2h_ieee" => "truncsfhf",
        name => name.strip_suffix(['2', '3', '4']).unwrap_or(name),
    };
    let (operation, last) = split_mode(name)?;
    match (split_mode(operation), last) {
        (Some((operation, from)), to) => convert(call, operation, from, to),
        (None, Mode::Integer(bits)) => count(call, operation, bits),
        (None, Mode::Float(format)) => float(call, operation, format),
    }
}

/// The helpers that count bits give an `int`.
fn count(mut call: Call<'_>, operation: &str, bits: u32) -> Option<()> {
    let opcode = match operation {
        "clz" => "CTLZ_ZERO_UNDEF",
        "ctz" => "CTTZ_ZERO_UNDEF",
        "popcount" => "CTPOP",
        _ => return integer(call, operation, bits),
    };
    let source = call.integer(bits)?;
    call.give(integers::compute(call.inst, opcode, &[source], 32)?[0])
}

fn integer(mut call: Call<'_>, operation: &str, bits: u32) -> Option<()> {
    let (opcode, second_bits) = match operation {
        "mul" => ("MUL", bits),
        "mulo" => ("SMULO", bits),
        "div" => ("SDIV", bits),
        "udiv" => ("UDIV", bits),
        "mod" => ("SREM", bits),
        "umod" => ("UREM", bits),
        "ashl" => ("SHL", 32),
        "lshr" => ("LSHR", 32),
        "ashr" => ("ASHR", 32),
        _ => return None,
    };
    call.expect_result(bits)?;
    let sources = [call.integer(bits)?, call.integer(second_bits)?];
    let results = integers::compute(call.inst, opcode, &sources, bits)?;
    if let Some(overflows) = results.get(1) {
        call.inst.store(call.word(), overflows.zext(32));
    }
    call.give(results[0])
}

fn float(mut call: Call<'_>, operation: &str, format: Format) -> Option<()> {
    let opcode = match operation {
        "add" => "FADD",
        "sub" => "FSUB",
        "mul" => "FMUL",
        "div" => "FDIV",
        "powi" => "FPOWI",
        _ => return compare(call, operation, format),
    };
    call.expect_result(format.bits())?;
    let sources = [
        call.float(format)?,
        if opcode == "FPOWI" { call.integer(32)? } else { call.float(format)? },
    ];
    call.give_float(floats::compute(call.inst, opcode, format, &sources, format.bits())?[0], format)
}

/// The result compares with zero as the floats do with each other, and so that a NaN makes that false.
fn compare(mut call: Call<'_>, operation: &str, format: Format) -> Option<()> {
    let if_unordered = match operation {
        "eq" | "ne" | "lt" | "le" | "cmp" | "unord" => 1,
        "gt" | "ge" => -1,
        _ => return None,
    };
    let (unit, a, b) = (call.inst.float(format), call.float(format)?, call.float(format)?);
    let if_ordered = match operation {
        "unord" => call.inst.constant(0, 32),
        _ => unit.less(b, a).zext(32) - unit.less(a, b).zext(32),
    };
    call.give(unit.unordered(a, b).select(if_ordered.constant(if_unordered), if_ordered))
}

fn convert(mut call: Call<'_>, operation: &str, from: Mode, to: Mode) -> Option<()> {
    let inst = call.inst;
    match (operation, from, to) {
        ("extend" | "trunc", Mode::Float(from), Mode::Float(to)) => {
            call.expect_result(to.bits())?;
            let source = call.float(from)?;
            call.give_float(inst.float(from).convert(source, to), to)
        }
        ("fix" | "fixuns", Mode::Float(from), Mode::Integer(bits)) => {
            call.expect_result(bits)?;
            let (opcode, source) =
                (if operation == "fix" { "FPTOSI" } else { "FPTOUI" }, call.float(from)?);
            call.give(floats::compute(inst, opcode, from, &[source], bits)?[0])
        }
        ("float" | "floatun", Mode::Integer(bits), Mode::Float(to)) => {
            call.expect_result(to.bits())?;
            let source = call.integer(bits)?;
            call.give_float(inst.float(to).of_integer(source, operation == "float"), to)
        }
        _ => None,
    }
}
