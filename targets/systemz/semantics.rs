//! SystemZ for the validator: condition masks, and the many forms that a spill folds into.

use crate::target::machine::Machine;
use crate::target::semantics::{Meaning, Output, Place, Site, TargetSemantics, Value};
use crate::target::tables::OpcodeFlag;

pub(super) struct SystemZ;

/// Opcodes on a base and a displacement, each with its register form and its width.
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
    fn serves(&self, machine: &Machine<'_>) -> bool {
        machine.tables().name() == "systemz"
    }

    fn refine(&self, site: Site<'_>, meaning: &mut Meaning) {
        let value = |operand| site.value(operand);
        let name = site.name().trim_end_matches("_MemFoldPseudo").trim_end_matches("Mux");
        let address = |at| value(at) + value(at + 1) + value(at + 2);
        meaning.operation = name.into();
        // The allocator turns these round to fold the reload of their first operand.
        meaning.is_reversible = matches!(name, "CR" | "CGR" | "CLR" | "CLGR")
            || name.starts_with("WFC")
            || name.starts_with("WFK");
        match name {
            "BRC" if let Some((valid, mask)) = site.immediate(0).zip(site.immediate(1)) => {
                meaning.replace(1, mask.min(valid ^ mask).into());
                meaning.is_negated = mask > valid ^ mask;
            }
            "LOCR" | "LOCGR" | "SELR" | "SELGR" => select(site, name, meaning),
            "L" | "LG" | "LE" | "LD" | "LFH" | "L128" | "LX" | "VL" | "VL32" | "VL64" | "LY"
            | "LEY" | "LDY" => {
                meaning.is_move(address(1).load_whole());
            }
            "ST" | "STG" | "STE" | "STD" | "STFH" | "ST128" | "STX" | "VST" | "VST32" | "VST64"
            | "STY" | "STEY" | "STDY" => {
                meaning.is_store(address(1), value(0));
            }
            "LHI" | "LGHI" | "LR" | "LGR" | "LDGR" | "LGDR" => meaning.is_move(value(1)),
            "MVHI" => meaning.is_store(value(0) + value(1), value(2).low(4)),
            "MVGHI" => meaning.is_store(value(0) + value(1), value(2)),
            "MVC" if let Some(bytes @ (4 | 8 | 16)) = site.immediate(2) => {
                meaning.is_store(value(0) + value(1), (value(3) + value(4)).load(bytes as u32));
            }
            _ if let Some(&(_, form, bytes)) = ON_MEMORY.iter().find(|it| it.0 == name) => {
                let address = value(0) + value(1);
                meaning.operation = form.into();
                meaning.inputs = vec![address.clone().load(bytes), value(2).low(bytes)];
                if meaning.stores {
                    meaning
                        .outputs
                        .insert(0, Output::new(Place::Memory(address, Some(bytes)), None));
                }
                (meaning.loads, meaning.stores) = (false, false);
            }
            // Their forms on memory take a signed byte, and only add.
            "ALFI" | "ALGFI" | "SLFI" | "SLGFI" => {
                let sign = if name.starts_with('S') { -1 } else { 1 };
                meaning.replace(2, (value(2) * sign).low(if name.contains('G') { 8 } else { 4 }));
                meaning.operation = name.replace('S', "A").into();
            }
            "AHI" | "AHIK" | "AHIMuxK" | "AFI" => {
                meaning.replace(2, value(2).low(4));
                meaning.operation = "AHI".into();
            }
            "CHI" | "CLFI" => meaning.replace(1, value(1).low(4)),
            // The three-address forms.
            _ if let Some(form) =
                name.strip_suffix('K').filter(|it| site.machine.opcode(it).is_some()) =>
            {
                meaning.operation = form.into();
            }
            _ if meaning.loads && !meaning.stores => _ = unfold(site, name, meaning),
            _ if name.starts_with('C')
                || name.starts_with("MA")
                || name.starts_with("MS") && name.contains('B') =>
            {
                meaning.commutes =
                    meaning.commutes.filter(|_| name.starts_with('M')).map(|_| [1, 2]);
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

    fn is_big_endian(&self) -> bool {
        true
    }
}

/// A swap of the two sources inverts the mask.
fn select(site: Site<'_>, name: &str, meaning: &mut Meaning) {
    let Some((valid, mask)) = site.immediate(3).zip(site.immediate(4)) else { return };
    meaning.replace(4, mask.min(valid ^ mask).into());
    meaning.swap(1, if mask > valid ^ mask { 2 } else { 1 });
    (meaning.operation, meaning.commutes) = (name.replace("SEL", "LOC").into(), None);
}

/// `AG %0, base, displacement, index` is `AGR` on a load.
fn unfold(site: Site<'_>, name: &str, meaning: &mut Meaning) -> Option<()> {
    let form = format!("{name}R");
    let (description, at) =
        (site.machine.opcode(&form)?, site.opcode.operands.len().checked_sub(3)?);
    let position = meaning.position(at).filter(|_| description.operands.len() == at + 1)?;
    let bytes = site.class_bytes(&form, at)?;
    // These extend a part of their register, which is all that their memory form reads.
    if ["LB", "LGB", "LLC", "LLGC", "LH", "LGH", "LLH", "LLGH"].contains(&name) {
        return None;
    }
    let address: Value = site.value(at) + site.value(at + 1) + site.value(at + 2);
    meaning
        .inputs
        .splice(position..(position + 3).min(meaning.inputs.len()), [address.load(bytes)]);
    let commutes = description.is(OpcodeFlag::Commutable) && !name.starts_with('C');
    (meaning.operation, meaning.loads) = (form.into(), false);
    meaning.commutes = commutes.then(|| [position.saturating_sub(1), position]);
    Some(())
}
