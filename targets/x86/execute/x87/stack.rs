//! The real instructions, which work on a stack. A push or a pop moves all eight registers along.

use super::super::op::Op;
use super::super::registers::st;
use super::{binary, compare, load, store, unary, unit};

/// The name of such an instruction, taken apart.
#[derive(Clone, Copy)]
pub(super) struct Spelling {
    mnemonic: &'static str,
    /// What follows `_F`, less the letters that the other fields stand for.
    form: &'static str,
    /// It has an `I`: its memory holds an integer, or it compares into the flags.
    has_i: bool,
    pub pushes: bool,
    pub pops: usize,
}

impl Spelling {
    pub(super) fn of(name: &'static str) -> Option<Self> {
        const MNEMONICS: [&str; 19] = [
            "LD", "ILD", "ST", "IST", "ISTT", "XCH", "CHS", "ABS", "SQRT", "TST", "ADD", "MUL",
            "SUB", "SUBR", "DIV", "DIVR", "COM", "COMP", "UCOM",
        ];
        let (mnemonic, form) =
            if name == "FCOMPP" { ("COM", "PP") } else { name.split_once("_F")? };
        let is_conditional = mnemonic.len() > 4 && mnemonic.starts_with("CMOV") && form.is_empty();
        let pops = form.matches('P').count() + usize::from(mnemonic == "COMP");
        (!form.starts_with('p') && (is_conditional || MNEMONICS.contains(&mnemonic))).then_some(
            Self {
                mnemonic,
                form: form.trim_start_matches(['I', 'P']),
                has_i: form.starts_with('I'),
                pushes: mnemonic.ends_with("LD"),
                pops,
            },
        )
    }
}

pub(super) fn lower(op: &Op<'_>) -> Option<()> {
    let Spelling { mnemonic, form, has_i, pushes, pops } = Spelling::of(op.name())?;
    let mut stack = Vec::from_iter((0..8).map(|it| op.get(st(it))));
    let memory_bits = || form.strip_suffix('m')?.parse().ok();
    let named = || op.physical(0)?.strip_prefix("st")?.parse::<usize>().ok();
    let top = stack[0];
    match (mnemonic, form) {
        ("LD", "0") => stack.insert(0, op.constant(0, 80)),
        ("LD", "1") => stack.insert(0, unit(op).constant(top, 1.0)),
        ("LD", "rr") => stack.insert(0, stack[named()?]),
        _ if pushes => stack.insert(0, load(op, memory_bits()?, mnemonic == "ILD")?),
        ("ST", "rr") => stack[named()?] = top,
        ("ST" | "IST" | "ISTT", _) => store(op, mnemonic, top, memory_bits()?)?,
        ("XCH", _) => stack.swap(0, named()?),
        ("CHS" | "ABS" | "SQRT", _) => stack[0] = unary(op, mnemonic, top)?,
        ("TST", _) => compare(op, top, top.constant(0), false)?,
        ("COM" | "COMP" | "UCOM", _) => {
            compare(op, top, stack[if pops == 2 { 1 } else { named()? }], has_i)?
        }
        (_, "ST0r" | "") => stack[0] = binary(op, mnemonic, top, stack[named()?])?,
        (_, "rST0") => stack[named()?] = binary(op, mnemonic, stack[named()?], top)?,
        _ => stack[0] = binary(op, mnemonic, top, load(op, memory_bits()?, has_i)?)?,
    }
    let stack = stack.into_iter().skip(pops).chain(std::iter::repeat(op.undefined(80)));
    (0..8).zip(stack).for_each(|(number, value)| op.set(st(number), value));
    Some(())
}
