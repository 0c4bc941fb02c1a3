//! The addresses of symbols: relocations, the GOT and thread-local storage.
//!
//! A relocation that the linker checks for overflow, one without `aarch64-nc`, keeps all the bits
//! above its own here. So the parts of an address add up, wherever the interpreter puts the symbol.

use super::registers::general;
use crate::execute::{Inst, Value};
use crate::model::{OperandKind, Symbol};

pub(super) fn lower(inst: Inst<'_>) -> Option<()> {
    let result = match inst.name() {
        "ADR" | "ADRP" => pc_relative(inst, 1)?,
        "MOVaddr" | "MOVaddrBA" | "MOVaddrCP" | "MOVaddrEXT" | "MOVaddrJT" => {
            inst.read(1) + inst.read(2)
        }
        "LOADgot" => resolve(inst, 1)?,
        "MOVbaseTLS" => inst.thread_pointer(),
        "TLSDESC_CALLSEQ" => {
            inst.set(general(0), thread_offset(inst, 0)?);
            return Some(());
        }
        "LOAD_STACK_GUARD" => inst.load(inst.stack_guard()?, 64),
        _ => return None,
    };
    inst.write(0, result);
    Some(())
}

/// An operand that is encoded as a distance. A plain number is not known, as code has no addresses.
pub(super) fn pc_relative(inst: Inst<'_>, operand: usize) -> Option<Value<'_>> {
    inst.immediate(operand).is_none().then(|| inst.read(operand))
}

pub(super) fn relocate(inst: Inst<'_>, operand: usize) -> Option<Value<'_>> {
    let has = |flag| has_flag(inst, operand, flag);
    // The initial-exec model has the flags of local-exec. Only the opcode tells them apart.
    let is_initial_exec = has("tls") && matches!(inst.name(), "ADRP" | "LDRXui" | "LDRXl");
    let target = resolve(inst, operand)?;
    let value = if has("got") || is_initial_exec { inst.got_entry(target) } else { target };
    let part = |offset: u32, bits| match has("nc") {
        true => value.extract(offset, bits).zext(64),
        false => value >> offset,
    };
    Some(match ["g0", "g1", "g2", "g3"].into_iter().zip(0..).find(|it| has(it.0)) {
        Some((_, group)) => part(group * 16, 16),
        None if has("page") || has("hi12") => value & !0xfff,
        None if has("pageoff") && has("tls") && !is_initial_exec => part(0, 12),
        None if has("pageoff") => value & 0xfff,
        None => value,
    })
}

/// What the GOT would hold for a symbol: its address, or its distance from the thread pointer.
fn resolve(inst: Inst<'_>, operand: usize) -> Option<Value<'_>> {
    const KNOWN: [&str; 12] = [
        "page",
        "pageoff",
        "hi12",
        "g0",
        "g1",
        "g2",
        "g3",
        "nc",
        "got",
        "tls",
        "dllimport",
        "coffstub",
    ];
    let is_known = |flag: &str| flag.strip_prefix("aarch64-").is_some_and(|it| KNOWN.contains(&it));
    match has_flag(inst, operand, "tls") {
        _ if !inst.target_flags(operand).all(is_known) => None,
        true => thread_offset(inst, operand),
        false => inst.address(operand),
    }
}

fn has_flag(inst: Inst<'_>, operand: usize, flag: &str) -> bool {
    inst.target_flags(operand).any(|it| it.strip_prefix("aarch64-") == Some(flag))
}

fn thread_offset(inst: Inst<'_>, operand: usize) -> Option<Value<'_>> {
    // Darwin and Windows use the same flag for tables that their loaders fill.
    let triple = inst.machine().subtarget().exact_triple().unwrap_or_default();
    if ["apple", "darwin", "macos", "ios", "win32", "windows", "mingw"]
        .iter()
        .any(|it| triple.contains(it))
    {
        return None;
    }
    match inst.kind(operand)? {
        // With the module's block at the thread pointer, local-dynamic offsets are as local-exec's.
        OperandKind::Symbol { symbol: Symbol::External(name), .. }
            if *name == "_TLS_MODULE_BASE_" =>
        {
            Some(inst.constant(0, 64))
        }
        _ => Some(inst.address(operand)? - inst.thread_pointer()),
    }
}
