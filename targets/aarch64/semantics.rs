//! AArch64 for the validator: addressing modes, the arithmetic that folds into them, and conditions.

use crate::target::machine::Machine;
use crate::target::semantics::{Meaning, Site, TargetSemantics, Value, either};

pub(super) struct AArch64;

impl TargetSemantics for AArch64 {
    fn serves(&self, machine: &Machine<'_>) -> bool {
        machine.tables().name() == "aarch64"
    }

    fn refine(&self, site: Site<'_>, meaning: &mut Meaning) {
        let name = site.name().trim_end_matches("_STRIDED_CONTIGUOUS");
        let inputs = |meaning: &mut Meaning| std::mem::take(&mut meaning.inputs);
        match name {
            "Bcc" if let Some(code) = site.immediate(0) => {
                meaning.replace(0, (code & !1).into());
                meaning.is_negated = code & 1 == 1;
            }
            "CBZW" | "CBZX" | "TBZW" | "TBZX" | "CBNZW" | "CBNZX" | "TBNZW" | "TBNZX" => {
                let inputs = inputs(meaning);
                meaning.is_branch(&name.replace('N', ""), inputs, name.contains('N'));
            }
            "CSELWr" | "CSELXr" if let Some(code @ 0..14) = site.immediate(3) => {
                meaning.replace(3, (code & !1).into());
                meaning.swap(1, 1 + (code & 1) as usize);
            }
            // A slot of these is counted in whole registers.
            "STR_ZXI" | "STR_PXI" | "STR_ZZXI" | "STR_ZZZXI" | "STR_ZZZZXI" | "STR_PPXI"
                if site.immediate(2) == Some(0) =>
            {
                meaning.is_store(site.value(1), site.value(0));
            }
            "LDR_ZXI" | "LDR_PXI" | "LDR_ZZXI" | "LDR_ZZZXI" | "LDR_ZZZZXI" | "LDR_PPXI"
                if site.immediate(2) == Some(0) =>
            {
                meaning.is_move(site.value(1).load_whole());
            }
            _ if is_tuple_access(name, "ST1") => meaning.is_store(site.value(1), site.value(0)),
            _ if is_tuple_access(name, "LD1") => meaning.is_move(site.value(1).load_whole()),
            _ if name.starts_with("LD") || name.starts_with("ST") => _ = access(site, meaning),
            _ if let Some(value) = arithmetic(site) => meaning.is_move(value),
            _ => {}
        }
    }

    fn clearing_writes(&self, _opcode: &str) -> &[(&str, u32)] {
        &[("sub_32", 8), ("bsub", 16), ("hsub", 16), ("ssub", 16), ("dsub", 16)]
    }

    fn stack_pointers(&self) -> &[&str] {
        &["sp"]
    }

    fn zero_registers(&self) -> &[&str] {
        &["xzr", "wzr"]
    }

    fn exception_registers(&self) -> &[&str] {
        &["x0", "x1"]
    }
}

fn is_tuple_access(name: &str, kind: &str) -> bool {
    let shape =
        name.strip_prefix(kind).and_then(|it| it.strip_suffix("v1d").or(it.strip_suffix("v2d")));
    matches!(shape, Some("Two" | "Three" | "Four"))
}

/// What machine-sink can fold into an address, and the moves.
fn arithmetic(site: Site<'_>) -> Option<Value> {
    let value = |operand| site.value(operand);
    // The immediate of a shift is its kind and then six bits of amount. Kind 0 is to the left.
    let shifted =
        |most| Some(value(2) * (1 << site.immediate(3).filter(|it| (0..=most).contains(it))?));
    Some(match site.name() {
        "ADDXri" | "ADDWri" => value(1) + shifted(12)?,
        "SUBXri" | "SUBWri" => value(1) - shifted(12)?,
        "ADDXrr" | "ADDWrr" => value(1) + value(2),
        "SUBXrr" | "SUBWrr" => value(1) - value(2),
        "ADDXrs" | "ADDWrs" => value(1) + shifted(4)?,
        "SUBXrs" | "SUBWrs" => value(1) - shifted(4)?,
        "ADDXrx" => {
            let extend = site.immediate(3)?;
            let index = match extend >> 3 {
                2 => value(2).low(4),
                6 => value(2).signed(4),
                _ => return None,
            };
            value(1) + index * (1 << (extend & 7))
        }
        "SBFMXri" if (site.immediate(2), site.immediate(3)) == (Some(0), Some(31)) => {
            value(1).signed(4)
        }
        "ORRWrs" | "ORRXrs" if site.immediate(3) == Some(0) => either(value(1), value(2)),
        "ORRWrr" | "ORRXrr" => either(value(1), value(2)),
        "MOVi32imm" | "MOVi64imm" => value(1),
        _ => return None,
    })
}

/// A load or a store of one register or a pair, without writeback.
fn access(site: Site<'_>, meaning: &mut Meaning) -> Option<()> {
    let (name, is_load) = (site.name(), site.name().starts_with("LD"));
    let (family, rest) =
        ["UR", "R", "P"].into_iter().find_map(|it| Some((it, name[2..].strip_prefix(it)?)))?;
    let (kind, mode) = rest.split_at(rest.find(|c: char| c.is_ascii_lowercase())?);
    // Narrow loads stay opaque, so that an index that comes from one is not a small number.
    let (bytes, extension): (u32, _) = match kind {
        "B" => (1, None),
        "H" => (2, None),
        "W" | "S" => (4, None),
        "X" | "D" => (8, None),
        "Q" => (16, None),
        "BB" => (1, Some("zero-extend")),
        "HH" => (2, Some("zero-extend")),
        "SBW" | "SBX" => (1, Some("sign-extend")),
        "SHW" | "SHX" => (2, Some("sign-extend")),
        "SW" => (4, Some("sign-extend")),
        _ => return None,
    };
    let (size, registers) = (i64::from(bytes), if family == "P" { 2 } else { 1 });
    let offset = site.value(registers + 1);
    let scale = || if site.immediate(4) == Some(0) { 1 } else { size };
    let offset = match (family, mode) {
        ("UR", "i") => offset,
        ("R", "ui") if site.immediate(2).is_none() => offset,
        ("R", "ui") | ("P", "i") => offset * size,
        ("R", "roW") if site.immediate(3) == Some(1) => offset.signed(4) * scale(),
        ("R", "roW" | "roX") => offset * scale(),
        _ => return None,
    };
    let start = site.value(registers) + offset;
    for register in 0..registers {
        let address = start.clone() + size * register as i64;
        match (is_load, extension) {
            (false, _) => meaning.is_store(address, site.value(register).low(bytes)),
            (true, None) => meaning.outputs.get_mut(register)?.value = Some(address.load(bytes)),
            (true, Some(how)) => {
                meaning.outputs.get_mut(register)?.value = Some(address.load(bytes).opaque(how))
            }
        }
    }
    meaning.loads = false;
    Some(())
}
