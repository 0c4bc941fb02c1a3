//! AArch64 for the validator: addressing modes, the arithmetic that folds into them, and conditions.

use crate::target::machine::Machine;
use crate::target::semantics::{Meaning, Site, TargetSemantics, Value, either};
use crate::target::tables::OpcodeFlag;

/// Each branch on a register, and its opposite.
const BRANCHES: [[&str; 2]; 4] =
    [["CBZW", "CBNZW"], ["CBZX", "CBNZX"], ["TBZW", "TBNZW"], ["TBZX", "TBNZX"]];

/// How a load extends its value. That stays opaque, so that an index from a narrow load is no small number.
type Extension = Option<&'static str>;
const ZERO: Extension = Some("zero-extend");
const SIGN: Extension = Some("sign-extend");

/// The accesses of one register, with their bytes. The forms take a scaled offset, an unscaled one, an
/// index of 32 bits and one of 64.
const SINGLES: [([&str; 4], u32, Extension); 23] = [
    (["LDRBui", "LDURBi", "LDRBroW", "LDRBroX"], 1, None),
    (["LDRHui", "LDURHi", "LDRHroW", "LDRHroX"], 2, None),
    (["LDRWui", "LDURWi", "LDRWroW", "LDRWroX"], 4, None),
    (["LDRSui", "LDURSi", "LDRSroW", "LDRSroX"], 4, None),
    (["LDRXui", "LDURXi", "LDRXroW", "LDRXroX"], 8, None),
    (["LDRDui", "LDURDi", "LDRDroW", "LDRDroX"], 8, None),
    (["LDRQui", "LDURQi", "LDRQroW", "LDRQroX"], 16, None),
    (["LDRBBui", "LDURBBi", "LDRBBroW", "LDRBBroX"], 1, ZERO),
    (["LDRHHui", "LDURHHi", "LDRHHroW", "LDRHHroX"], 2, ZERO),
    (["LDRSBWui", "LDURSBWi", "LDRSBWroW", "LDRSBWroX"], 1, SIGN),
    (["LDRSBXui", "LDURSBXi", "LDRSBXroW", "LDRSBXroX"], 1, SIGN),
    (["LDRSHWui", "LDURSHWi", "LDRSHWroW", "LDRSHWroX"], 2, SIGN),
    (["LDRSHXui", "LDURSHXi", "LDRSHXroW", "LDRSHXroX"], 2, SIGN),
    (["LDRSWui", "LDURSWi", "LDRSWroW", "LDRSWroX"], 4, SIGN),
    (["STRBui", "STURBi", "STRBroW", "STRBroX"], 1, None),
    (["STRHui", "STURHi", "STRHroW", "STRHroX"], 2, None),
    (["STRWui", "STURWi", "STRWroW", "STRWroX"], 4, None),
    (["STRSui", "STURSi", "STRSroW", "STRSroX"], 4, None),
    (["STRXui", "STURXi", "STRXroW", "STRXroX"], 8, None),
    (["STRDui", "STURDi", "STRDroW", "STRDroX"], 8, None),
    (["STRQui", "STURQi", "STRQroW", "STRQroX"], 16, None),
    (["STRBBui", "STURBBi", "STRBBroW", "STRBBroX"], 1, None),
    (["STRHHui", "STURHHi", "STRHHroW", "STRHHroX"], 2, None),
];

/// The accesses of two registers, with the bytes of each.
const PAIRS: [([&str; 2], u32); 5] = [
    (["LDPWi", "STPWi"], 4),
    (["LDPSi", "STPSi"], 4),
    (["LDPXi", "STPXi"], 8),
    (["LDPDi", "STPDi"], 8),
    (["LDPQi", "STPQi"], 16),
];

pub(super) struct AArch64;

impl TargetSemantics for AArch64 {
    fn refine(&self, site: Site<'_>, meaning: &mut Meaning) {
        let name = site.name();
        match name {
            "Bcc" if let Some(code) = site.immediate(0) => {
                meaning.replace(0, (code & !1).into());
                meaning.is_negated = code & 1 == 1;
            }
            _ if let Some([own, opposite]) = BRANCHES.into_iter().find(|it| it.contains(&name)) => {
                (meaning.operation, meaning.is_negated) = (own.into(), name == opposite);
            }
            "CSELWr" | "CSELXr" if let Some(code @ 0..14) = site.immediate(3) => {
                meaning.replace(3, (code & !1).into());
                meaning.swap(1, 1 + (code & 1) as usize);
            }
            // A slot of these is counted in whole registers.
            "STR_ZXI"
            | "STR_PXI"
            | "STR_ZZXI"
            | "STR_ZZZXI"
            | "STR_ZZZZXI"
            | "STR_PPXI"
            | "STR_ZZXI_STRIDED_CONTIGUOUS"
            | "STR_ZZZZXI_STRIDED_CONTIGUOUS"
                if site.immediate(2) == Some(0) =>
            {
                meaning.is_store(site.value(1), site.value(0));
            }
            "LDR_ZXI"
            | "LDR_PXI"
            | "LDR_ZZXI"
            | "LDR_ZZZXI"
            | "LDR_ZZZZXI"
            | "LDR_PPXI"
            | "LDR_ZZXI_STRIDED_CONTIGUOUS"
            | "LDR_ZZZZXI_STRIDED_CONTIGUOUS"
                if site.immediate(2) == Some(0) =>
            {
                meaning.is_move(site.value(1).load_whole());
            }
            "ST1Twov1d" | "ST1Threev1d" | "ST1Fourv1d" | "ST1Twov2d" | "ST1Threev2d"
            | "ST1Fourv2d"
                if site.is_stack_object(1) =>
            {
                meaning.is_store(site.value(1), site.value(0))
            }
            "LD1Twov1d" | "LD1Threev1d" | "LD1Fourv1d" | "LD1Twov2d" | "LD1Threev2d"
            | "LD1Fourv2d"
                if site.is_stack_object(1) =>
            {
                meaning.is_move(site.value(1).load_whole())
            }
            _ if meaning.loads || meaning.stores => _ = access(site, meaning),
            _ if let Some(value) = arithmetic(site) => meaning.is_move(value),
            _ => {}
        }
    }

    fn clearing_writes(&self, _opcode: &str) -> &[(&str, u32)] {
        &[("sub_32", 8), ("bsub", 16), ("hsub", 16), ("ssub", 16), ("dsub", 16), ("zsub", 32)]
    }

    fn scalable_classes(&self) -> &[&str] {
        &["zpr", "zpr2", "zpr3", "zpr4", "zpr2strided", "zpr4strided"]
    }

    fn is_big_endian(&self, machine: &Machine<'_>) -> bool {
        machine.architecture() == Some("aarch64_be")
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
    let (name, is_load) = (site.name(), site.opcode.is(OpcodeFlag::MayLoad));
    let single = SINGLES.iter().find_map(|(forms, bytes, extension)| {
        Some((1, forms.iter().position(|&it| it == name)?, *bytes, *extension))
    });
    let pair = || PAIRS.iter().find(|it| it.0.contains(&name)).map(|it| (2, 0, it.1, None));
    let (registers, form, bytes, extension) = single.or_else(pair)?;
    let (size, offset) = (i64::from(bytes), site.value(registers + 1));
    let scale = || if site.immediate(4) == Some(0) { 1 } else { size };
    let offset = match form {
        0 if site.immediate(registers + 1).is_some() => offset * size,
        // A symbol is not scaled.
        0 | 1 => offset,
        2 if site.immediate(3) == Some(1) => offset.signed(4) * scale(),
        _ => offset * scale(),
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
