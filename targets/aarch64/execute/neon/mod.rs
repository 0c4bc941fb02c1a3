//! NEON: how an opcode's name and operands become an [`Operation`] and its inputs.

mod lane;
mod moves;
mod operation;
mod structures;

use super::{field, letter_bits, split_sign};
use crate::execute::{Inst, Value};
pub(super) use operation::{Operation, is_reduction};
pub(super) use structures::Structure;

/// `SMULLv4i16_indexed` is `SMULL`, 4 lanes of 16 bits, and `_indexed`.
#[derive(Clone, Copy)]
struct Spelling<'n> {
    mnemonic: &'n str,
    lanes: u32,
    lane: u32,
    suffix: &'n str,
}

impl<'n> Spelling<'n> {
    fn parse(name: &'n str) -> Option<Self> {
        let (mnemonic, rest) = name.split_once('v')?;
        let (lanes, rest) = split_number(rest)?;
        let (lane, suffix) = match rest.split_at_checked(1)? {
            ("i" | "f", rest) => split_number(rest)?,
            (letter, rest) => (letter_bits(letter)?, rest),
        };
        let is_sound = (1..=16).contains(&lanes) && (8..=64).contains(&lane);
        is_sound.then_some(Self { mnemonic, lanes, lane, suffix })
    }
}

fn split_number(text: &str) -> Option<(u32, &str)> {
    let rest = text.trim_start_matches(|it: char| it.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

pub(super) fn lower(inst: Inst<'_>) -> Option<()> {
    let name = inst.name();
    if name.starts_with("LD") || name.starts_with("ST") {
        return structures::lower(inst);
    }
    let result = match Spelling::parse(name) {
        Some(spelling) => moves::fill(inst, spelling).or_else(|| vector(inst, spelling))?,
        None => moves::element(inst).or_else(|| scalar(inst))?,
    };
    inst.write(0, Some(result).filter(|it| it.bits() == inst.bits(0))?);
    Some(())
}

/// The opcodes without an arrangement, such as `SSHRd`, `FABD32` and `SQDMULLi16`.
fn scalar(inst: Inst<'_>) -> Option<Value<'_>> {
    let name = inst.name();
    let sizes = ["b", "h", "s", "d", "i16", "i32", "16", "32", "64"];
    let mnemonic = match name {
        "EOR3" | "BCAX" => name,
        _ => sizes.iter().find_map(|it| name.strip_suffix(it))?,
    };
    let inputs = Vec::from_iter((1..inst.operand_count()).map(|it| inst.read(it)));
    Operation { inst, mnemonic, lanes: 1, bits: inst.bits(0) }.apply(&inputs)
}

fn vector<'a>(inst: Inst<'a>, spelling: Spelling<'_>) -> Option<Value<'a>> {
    let Spelling { mut mnemonic, mut lanes, lane, mut suffix } = spelling;
    if let Some(dot) = mnemonic.strip_suffix("lane") {
        (mnemonic, suffix) = (dot, "_indexed");
    }
    let last = inst.operand_count().checked_sub(1)?;
    let registers = (1..=last).take_while(|&it| inst.register(it).is_some());
    let mut inputs = Vec::from_iter(registers.map(|it| inst.read(it)));
    let indexed = if suffix == "_indexed" { inputs.pop() } else { None };
    let mut kept = None;
    let stem = split_sign(mnemonic).map_or("", |it| it.1);

    // `SMULL2` and `XTN2` have no mnemonics of their own. They work on the upper half of each narrow
    // vector, and so on half the lanes.
    if let Some(wide_inputs) = widens(mnemonic, stem) {
        if lanes * lane == 128 {
            lanes /= 2;
            inputs.iter_mut().skip(wide_inputs).for_each(|it| *it = it.high(64));
        }
    } else if narrows(mnemonic) {
        if inst.bits(0) == 128 && !inputs.is_empty() {
            kept = Some(inputs.remove(0).low(64));
            lanes = if mnemonic.ends_with("HN") { lanes } else { lanes / 2 };
        }
    } else if matches!(stem, "ADDLP" | "ADALP") {
        lanes /= 2;
    } else if mnemonic.ends_with("DOT") {
        lanes /= 4;
    }

    let like = *inputs.last()?;
    match suffix {
        "_indexed" => {
            let element = indexed?.lane(like.bits().checked_div(lanes)?, field(inst, last)?);
            inputs.push(element.splat(lanes));
        }
        "p" => inputs = vec![like.low(lanes * lane)],
        "rz" => inputs.push(like.constant(0)),
        _ if inst.immediate(last).is_some() => inputs.push(inst.input(last, 8).splat(lanes)),
        _ => {}
    }
    let bits = if kept.is_some() { 64 } else { inst.bits(0) };
    let result = Operation { inst, mnemonic, lanes, bits }.apply(&inputs)?;
    Some(kept.map_or(result, |low| low.concat(result)))
}

/// If the result has lanes twice as wide as the last input, how many of the inputs have such too.
fn widens(mnemonic: &str, stem: &str) -> Option<usize> {
    match (mnemonic, stem) {
        ("SHLL" | "PMULL" | "FCVTL", _) => Some(0),
        (_, "ADDL" | "SUBL" | "ABDL" | "MULL" | "QDMULL" | "SHLL") => Some(0),
        (_, "ADDW" | "SUBW" | "ABAL" | "MLAL" | "MLSL" | "QDMLAL" | "QDMLSL") => Some(1),
        _ => None,
    }
}

fn narrows(mnemonic: &str) -> bool {
    ["XTN", "XTUN", "SHRN", "SHRUN", "HN", "CVTN", "CVTXN"].iter().any(|it| mnemonic.ends_with(it))
}
