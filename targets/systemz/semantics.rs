//! SystemZ for the validator: condition masks, and the many forms that a spill folds into.

use crate::target::machine::Machine;
use crate::target::semantics::{
    Destination, Meaning, Output, Site, TargetSemantics, Value, is_binary,
};
use crate::target::tables::{Opcode, OpcodeFlag};

pub(super) struct SystemZ;

/// Opcodes with a third address, or that may use the high half of a register, each with its plain form.
const SPELLINGS: [(&str, &str); 30] = [
    ("ARK", "AR"),
    ("AGRK", "AGR"),
    ("ALRK", "ALR"),
    ("ALGRK", "ALGR"),
    ("SRK", "SR"),
    ("SGRK", "SGR"),
    ("SLRK", "SLR"),
    ("SLGRK", "SLGR"),
    ("NRK", "NR"),
    ("NGRK", "NGR"),
    ("ORK", "OR"),
    ("OGRK", "OGR"),
    ("XRK", "XR"),
    ("XGRK", "XGR"),
    ("SLLK", "SLL"),
    ("SRLK", "SRL"),
    ("SRAK", "SRA"),
    ("AHIK", "AHI"),
    ("AHIMux", "AHI"),
    ("AHIMuxK", "AHI"),
    ("AFI", "AHI"),
    ("AFIMux", "AHI"),
    ("AGHIK", "AGHI"),
    ("CHIMux", "CHI"),
    ("CFIMux", "CFI"),
    ("CLFIMux", "CLFI"),
    ("LOCRMux", "LOCR"),
    ("SELR", "LOCR"),
    ("SELRMux", "LOCR"),
    ("SELGR", "LOCGR"),
];

/// Opcodes whose last operand is in memory, each with its register form. The access is as wide as that
/// form's last register. A `_MemFoldPseudo` is the opcode before its result has been tied.
const FOLDED: [(&str, &str); 58] = [
    ("A", "AR"),
    ("AG", "AGR"),
    ("AGF", "AGFR"),
    ("AL", "ALR"),
    ("ALG", "ALGR"),
    ("ALGF", "ALGFR"),
    ("ALC", "ALCR"),
    ("ALCG", "ALCGR"),
    ("S", "SR"),
    ("SG", "SGR"),
    ("SGF", "SGFR"),
    ("SL", "SLR"),
    ("SLG", "SLGR"),
    ("SLGF", "SLGFR"),
    ("SLB", "SLBR"),
    ("SLBG", "SLBGR"),
    ("N", "NR"),
    ("NG", "NGR"),
    ("O", "OR"),
    ("OG", "OGR"),
    ("X", "XR"),
    ("XG", "XGR"),
    ("MS", "MSR"),
    ("MSG", "MSGR"),
    ("MSGF", "MSGFR"),
    ("MSC", "MSRKC"),
    ("MSGC", "MSGRKC"),
    ("MLG", "MLGR"),
    ("DL", "DLR"),
    ("DLG", "DLGR"),
    ("DSG", "DSGR"),
    ("DSGF", "DSGFR"),
    ("C", "CR"),
    ("CMux", "CR"),
    ("CG", "CGR"),
    ("CGF", "CGFR"),
    ("CL", "CLR"),
    ("CLMux", "CLR"),
    ("CLG", "CLGR"),
    ("CLGF", "CLGFR"),
    ("LGF", "LGFR"),
    ("LLGF", "LLGFR"),
    ("LRV", "LRVR"),
    ("LRVG", "LRVGR"),
    ("AEB", "AEBR"),
    ("ADB", "ADBR"),
    ("SEB", "SEBR"),
    ("SDB", "SDBR"),
    ("MEEB", "MEEBR"),
    ("MDB", "MDBR"),
    ("DEB", "DEBR"),
    ("DDB", "DDBR"),
    ("CEB", "CEBR"),
    ("CDB", "CDBR"),
    ("MAEB", "MAEBR"),
    ("MADB", "MADBR"),
    ("MSEB", "MSEBR"),
    ("MSDB", "MSDBR"),
];

/// Opcodes on a base, a displacement and an immediate, each with its register form and its width.
const ON_MEMORY: [(&str, &str, u32); 8] = [
    ("ASI", "AHI", 4),
    ("AGSI", "AGHI", 8),
    ("ALSI", "ALFI", 4),
    ("ALGSI", "ALGFI", 8),
    ("CHSI", "CHI", 4),
    ("CGHSI", "CGHI", 8),
    ("CLFHSI", "CLFI", 4),
    ("CLGHSI", "CLGFI", 8),
];

impl TargetSemantics for SystemZ {
    fn refine(&self, site: Site<'_>, meaning: &mut Meaning) {
        let value = |operand| site.value(operand);
        let name = look_up(&SPELLINGS, site.name()).unwrap_or(site.name());
        let address = |at| value(at) + value(at + 1) + value(at + 2);
        (meaning.operation, meaning.commutes) = (name.into(), commuting(name, site.opcode));
        // The allocator turns these round to fold the reload of their first operand.
        meaning.is_reversible =
            matches!(name, "CR" | "CGR" | "CLR" | "CLGR" | "WFCDB" | "WFCSB" | "WFKDB" | "WFKSB");
        match name {
            "BRC" if let Some((valid, mask)) = site.immediate(0).zip(site.immediate(1)) => {
                meaning.replace(1, mask.min(valid ^ mask).into());
                meaning.is_negated = mask > valid ^ mask;
            }
            // A swap of the two sources inverts the mask.
            "LOCR" | "LOCGR"
                if let Some((valid, mask)) = site.immediate(3).zip(site.immediate(4)) =>
            {
                meaning.replace(4, mask.min(valid ^ mask).into());
                meaning.swap(1, if mask > valid ^ mask { 2 } else { 1 });
            }
            "L" | "LMux" | "LG" | "LE" | "LD" | "LFH" | "L128" | "LX" | "VL" | "VL32" | "VL64"
            | "LY" | "LEY" | "LDY" => meaning.is_move(address(1).load_whole()),
            "ST" | "STMux" | "STG" | "STE" | "STD" | "STFH" | "ST128" | "STX" | "VST" | "VST32"
            | "VST64" | "STY" | "STEY" | "STDY" => meaning.is_store(address(1), value(0)),
            "LHI" | "LHIMux" | "LGHI" | "LR" | "LGR" | "LDGR" | "LGDR" => meaning.is_move(value(1)),
            "MVHI" => meaning.is_store(value(0) + value(1), value(2).low(4)),
            "MVGHI" => meaning.is_store(value(0) + value(1), value(2)),
            // It copies byte by byte, which differs from a load and a store if the two overlap.
            "MVC"
                if let Some(bytes @ (4 | 8 | 16)) = site.immediate(2)
                    && (site.is_stack_object(0) || site.is_stack_object(3)) =>
            {
                meaning.is_store(value(0) + value(1), (value(3) + value(4)).load(bytes as u32));
            }
            _ if let Some(&(_, form, bytes)) = ON_MEMORY.iter().find(|it| it.0 == name) => {
                let address = value(0) + value(1);
                meaning.becomes(form, vec![address.clone().load(bytes), value(2).low(bytes)]);
                if meaning.stores {
                    meaning
                        .outputs
                        .insert(0, Output::new(Destination::Memory(address, Some(bytes)), None));
                }
                (meaning.loads, meaning.stores) = (false, false);
            }
            // Their forms on memory take a signed byte, and only add.
            "SLFI" => meaning.becomes("ALFI", vec![value(1), (value(2) * -1).low(4)]),
            "SLGFI" => meaning.becomes("ALGFI", vec![value(1), value(2) * -1]),
            "ALFI" | "AHI" => meaning.replace(2, value(2).low(4)),
            "CHI" | "CLFI" => meaning.replace(1, value(1).low(4)),
            _ if let Some(form) = look_up(&FOLDED, name.trim_end_matches("_MemFoldPseudo")) => {
                unfold(site, form, meaning);
            }
            _ => {}
        }
    }

    fn stack_pointers(&self) -> &[&str] {
        &["r15d"]
    }

    fn exception_registers(&self) -> &[&str] {
        &["r6d", "r7d"]
    }

    fn is_big_endian(&self, _: &Machine<'_>) -> bool {
        true
    }
}

fn look_up(table: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    table.iter().find(|it| it.0 == name).map(|it| it.1)
}

fn commuting(name: &str, opcode: &Opcode) -> Option<[usize; 2]> {
    match name {
        // The addend comes first.
        "MAEBR" | "MADBR" | "MSEBR" | "MSDBR" => Some([1, 2]),
        _ => (opcode.is(OpcodeFlag::Commutable) && is_binary(opcode)).then_some([0, 1]),
    }
}

/// `AG %0, base, displacement, index` is `AGR` on a load.
fn unfold(site: Site<'_>, form: &str, meaning: &mut Meaning) -> Option<()> {
    let (description, at) =
        (site.machine.opcode(form)?, site.opcode.operands.len().checked_sub(3)?);
    let position = meaning.position(at).filter(|_| description.operands.len() == at + 1)?;
    let address: Value = site.value(at) + site.value(at + 1) + site.value(at + 2);
    let loaded = address.load(site.class_bytes(form, at)?);
    meaning.inputs.splice(position..(position + 3).min(meaning.inputs.len()), [loaded]);
    (meaning.operation, meaning.commutes, meaning.loads) =
        (form.into(), commuting(form, description), false);
    Some(())
}
