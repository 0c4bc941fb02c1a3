//! The `_Fp` pseudos, which name their registers freely until the stackifier runs.

use super::super::op::Op;
use super::{binary, compare, load, store, unary, unit};

pub(super) fn lower(op: &Op<'_>) -> Option<()> {
    let last = || Some(op.value(*op.sources.last()?, 80));
    // `FP64_TO_INT32_IN_MEM` becomes a store between two changes of the control word.
    if let Some(("FP32" | "FP64" | "FP80", rest)) = op.name().split_once("_TO_INT") {
        return store(op, "ISTT", last()?, rest.strip_suffix("_IN_MEM")?.parse().ok()?);
    }
    let (mnemonic, form) = op.name().split_once("_Fp")?;
    // `ADD_Fp80m32` gives the width in memory last, and `ADD_FpI32m80` and `LD_Fp32m80` give it first.
    let (first, second) = form.trim_start_matches(['P', 'I']).split_once('m').unwrap_or_default();
    let (first, second) = (first.parse().ok(), second.parse().ok());
    // A `float` or a `double` keeps all 80 bits until it is stored, and a spill is such a store.
    if !form.contains("80") {
        op.exceed_precision();
    }
    let result = match mnemonic {
        "LD" if form.starts_with('0') => op.constant(0, 80),
        "LD" if form.starts_with('1') => unit(op).constant(op.constant(0, 1), 1.0),
        "LD" | "ILD" => load(op, first?, mnemonic == "ILD")?,
        "ST" => return store(op, mnemonic, last()?, second.or(first)?),
        "IST" | "ISTT" => return store(op, mnemonic, last()?, first?),
        "TST" => return compare(op, last()?, op.constant(0, 80), false),
        "COM" | "UCOM" => {
            return op.values(80).and_then(|[a, b]| compare(op, a, b, form.starts_with('I')));
        }
        _ if op.sources.len() == 1 => unary(op, mnemonic, last()?)?,
        _ => {
            let [a, b] = op.sources()?;
            let b = match b.is_memory() {
                true if form.starts_with('I') => load(op, first?, true)?,
                true => load(op, second.or(first)?, false)?,
                false => op.value(b, 80),
            };
            binary(op, mnemonic, op.value(a, 80), b)?
        }
    };
    op.give(result)
}
