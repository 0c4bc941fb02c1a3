//! Memory references and relocations.
//!
//! `$rip`, the PIC base and the global offset table all count as zero, so a symbol that is measured
//! from one of them stands for its own address.

use rustc_hash::FxHashSet;

use crate::execute::{Inst, Value};
use crate::model::{Clause, Function, OperandKind, Register, RegisterFlag, Symbol, TargetFlag};

/// A reference takes five operands: base, scale, index, displacement and segment.
pub(super) const OPERANDS: usize = 5;

/// Whether a reference starts at this operand.
pub(super) fn starts_at(inst: Inst<'_>, first: usize) -> bool {
    let is_register =
        |at| matches!(inst.kind(first + at), Some(OperandKind::Register(it)) if !it.is_implicit());
    inst.immediate(first).is_none()
        && inst.immediate(first + 1).is_some()
        && is_register(2)
        && is_register(4)
}

/// The low `bits` of what `LEA` makes of the reference at `first`.
pub(super) fn effective(inst: Inst<'_>, first: usize, bits: u32) -> Option<Value<'_>> {
    let [base, scale, index, displacement] = [0, 1, 2, 3].map(|it| first + it);
    // The large code model takes the address of a label on this very instruction for the PIC base.
    if let Some(OperandKind::Symbol { symbol: Symbol::Mc(label), .. }) = inst.kind(displacement)
        && inst.instruction().clauses.contains(&Clause::PreInstrSymbol(*label))
    {
        return Some(inst.constant(0, bits));
    }
    let shift = [1, 2, 4, 8].iter().position(|&it| Some(it) == inst.immediate(scale))?;
    let width =
        [base, index].into_iter().filter(|&it| inst.register(it).is_some()).map(|it| inst.bits(it));
    let width = width.filter(|&it| it > 0).max().unwrap_or(inst.pointer_bits());
    // The index of a gather is a vector.
    let width = (width <= 64).then_some(width.min(bits))?;
    let offset = match inst.immediate(displacement) {
        Some(number) => inst.constant(number as i32, width),
        None => inst.input(displacement, width),
    };
    let sum = match inst.physical(base) {
        Some("rip" | "eip") => inst.immediate(displacement).is_none().then_some(offset)?,
        _ => inst.input(base, width) + (inst.input(index, width) << shift) + offset,
    };
    Some(sum.zext(bits))
}

/// The address that the reference at `first` reaches, with its segment.
pub(super) fn linear(inst: Inst<'_>, first: usize) -> Option<Value<'_>> {
    let address = effective(inst, first, inst.pointer_bits())?;
    match (inst.physical(first + 4), inst.pointer_bits()) {
        (None, _) => Some(address),
        (Some("fs"), 64) | (Some("gs"), 32) => Some(inst.thread_pointer() + address),
        _ => None,
    }
}

/// Instruction selection only uses that register, and the next pass defines it.
pub(super) fn pending_pic_base(function: &Function) -> Option<Register> {
    const FROM_BASE: [&str; 5] = [
        "x86-got",
        "x86-gotoff",
        "x86-gotntpoff",
        "x86-pic-base-offset",
        "x86-darwin-nonlazy-pic-base",
    ];
    let code = || function.instructions().map(|id| &function[id]).filter(|it| !it.is_debug());
    let mut flags = code().flat_map(|it| &it.operands).flat_map(|it| it.target_flags());
    flags.find(|it| matches!(it, TargetFlag::Named(name) if FROM_BASE.contains(&name.as_str())))?;
    let defined = FxHashSet::from_iter(code().flat_map(|it| it.defs()));
    let used =
        code().flat_map(|it| it.registers()).filter(|it| !it.flags.contains(RegisterFlag::Undef));
    used.map(|it| it.register).find(|it| it.is_virtual() && !defined.contains(it))
}

pub(super) fn relocate(inst: Inst<'_>, operand: usize) -> Option<Value<'_>> {
    let address = inst.address(operand)?;
    let in_thread = || address - inst.thread_pointer();
    // Darwin measures a jump table's entries from the PIC base.
    let has_zero_base = !matches!(inst.kind(operand)?, OperandKind::JumpTable(_));
    let is_table = matches!(inst.kind(operand)?, OperandKind::Symbol { symbol: Symbol::External(name), .. } if *name == "_GLOBAL_OFFSET_TABLE_");
    Some(match inst.target_flags(operand).next()?.strip_prefix("x86-")? {
        "plt" | "gotoff" | "tlsgd" | "tlsld" | "tlsldm" => address,
        "pic-base-offset" | "got-absolute-address" if is_table => address.constant(0),
        "pic-base-offset" if has_zero_base => address,
        "got"
        | "gotpcrel"
        | "gotpcrel-norelax"
        | "dllimport"
        | "coffstub"
        | "darwin-nonlazy"
        | "darwin-nonlazy-pic-base" => inst.got_entry(address),
        "tpoff" | "ntpoff" | "dtpoff" => in_thread(),
        "gottpoff" | "gotntpoff" | "indntpoff" => inst.got_entry(in_thread()),
        _ => return None,
    })
}
