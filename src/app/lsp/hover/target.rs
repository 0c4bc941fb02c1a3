//! What the target's tables say of an opcode, a class or a physical register.

use super::{excerpt, listing};
use crate::target::tables::{NameKind, Opcode, OpcodeFlag, OperandInfo, OperandType, Tables};

const PROPERTIES: [(OpcodeFlag, &str); 10] = [
    (OpcodeFlag::Call, "call"),
    (OpcodeFlag::Return, "return"),
    (OpcodeFlag::Branch, "branch"),
    (OpcodeFlag::IndirectBranch, "indirect"),
    (OpcodeFlag::Terminator, "terminator"),
    (OpcodeFlag::Barrier, "barrier"),
    (OpcodeFlag::MayLoad, "may load"),
    (OpcodeFlag::MayStore, "may store"),
    (OpcodeFlag::SideEffects, "side effects"),
    (OpcodeFlag::Pseudo, "pseudo"),
];

pub(super) fn opcode(tables: Tables<'_>, name: &str) -> Option<String> {
    let opcode = tables.opcode(name)?;
    let properties = PROPERTIES.iter().filter(|(flag, _)| opcode.is(*flag)).map(|(_, word)| word);
    let having = tables.releases_with(NameKind::Opcode, name);
    let is_in_all = having.len() == tables.releases().count();
    Some(
        excerpt("mir", &signature(name, opcode))
            + &listing("Implicit defs", opcode.implicit_defs.iter().map(|it| format!("`${it}`")))
            + &listing("Implicit uses", opcode.implicit_uses.iter().map(|it| format!("`${it}`")))
            + &listing("Properties", properties)
            + &listing("Only in LLVM", having.iter().filter(|_| !is_in_all)),
    )
}

/// `gr32 = ADD32rr gr32(tied-def 0), gr32`
pub(in crate::app::lsp) fn signature(name: &str, opcode: &Opcode) -> String {
    let mut defs: Vec<_> = opcode.operands.iter().map(operand).collect();
    let mut uses = defs.split_off(opcode.defs.min(defs.len()));
    uses.extend(opcode.is(OpcodeFlag::Variadic).then(|| "...".into()));
    let equals = if defs.is_empty() { "" } else { " = " };
    format!("{}{equals}{name} {}", defs.join(", "), uses.join(", ")).trim_end().into()
}

pub(super) fn operand(info: &OperandInfo) -> String {
    let kind = match (&info.class, info.ty) {
        (Some(class), _) => class.clone(),
        (_, OperandType::Generic(index)) => format!("type{index}"),
        _ if info.predicate => "predicate".into(),
        (_, OperandType::Immediate | OperandType::GenericImmediate) => "imm".into(),
        (_, OperandType::Register) => "reg".into(),
        (_, OperandType::Memory) => "address".into(),
        (_, OperandType::PcRelative) => "label".into(),
        (_, OperandType::Unknown | OperandType::TargetSpecific) => "operand".into(),
    };
    let early = if info.early_clobber { "early-clobber " } else { "" };
    let tie = info.tied_to.map(|def| format!("(tied-def {def})")).unwrap_or_default();
    format!("{early}{kind}{tie}")
}

pub(super) fn class(tables: Tables<'_>, name: &str) -> Option<String> {
    let Some(class) = tables.class(name) else {
        return tables.has(NameKind::Bank, name).then(|| format!("Register bank `{name}`"));
    };
    let members = tables.names(NameKind::Register).filter(|it| tables.class_contains(name, it));
    let note = if class.allocatable { "" } else { ", not allocatable" };
    let members = listing("Registers", members.map(|it| format!("`${it}`")));
    Some(format!("Register class `{}`{note}{members}", class.display_name))
}

pub(super) fn register(tables: Tables<'_>, name: &str) -> Option<String> {
    let classes = tables.names(NameKind::Class).filter(|it| tables.class_contains(it, name));
    let mut classes: Vec<_> = classes.map(|it| format!("`{it}`")).collect();
    // TableGen gives long names to the classes that it infers, which nobody is looking for.
    classes.sort_by_key(String::len);
    let parts = tables.register_parts(name).filter(|&part| part != name);
    let parts = listing("Made of", parts.map(|it| format!("`${it}`")));
    let described = format!("Physical register `${name}`{}{parts}", listing("Classes", classes));
    tables.has(NameKind::Register, name).then_some(described)
}
