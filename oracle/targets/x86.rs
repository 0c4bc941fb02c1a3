//! x86-64 and i386, which an x86-64 host with AVX2 runs itself.

use mirkit::target::tables::OperandType;

use super::{Flags, Target, numbered};
use crate::instance::{Choice, Role, Site};

pub const X86_64: Target = Target {
    name: "x86_64",
    triple: "x86_64-unknown-linux-gnu",
    features: "+avx2,+fma,+f16c,+bmi,+bmi2,+lzcnt,+popcnt,+movbe,+cmov,+cx8,+cx16,+sahf",
    emulator: &[],
    driver: include_str!("x86_64.s"),
    pointer_bytes: 8,
    vector_bytes: 32,
    integers: || {
        let names = ["rax", "rcx", "rdx", "rbx", "rsi", "rdi", "r8", "r9", "r10", "r11"];
        names.map(String::from).into()
    },
    vectors: || numbered(16, |it| format!("ymm{it}")),
    zero_registers: &[],
    wider_registers: &['z'],
    flags: Some(Flags { name: "eflags", first: 0, bits: &[0, 2, 6, 7, 11] }),
    modes: &["mxcsr", "df"],
    ret: "RET64",
    marker: ("rsi", "$esi = MOV32ri 1234567"),
    traps_misaligned: true,
    boxes_floats: false,
    checks_generic: false,
    has: |_| true,
    is_pseudo: |flags| flags & 0x7f == 0,
    needs_context: |name| {
        ["MOVPC", "TLS", "SEH_", "STD", "CLD"].iter().any(|it| name.starts_with(it))
    },
    reordered: &[],
    sample,
    implicit_role,
};

pub const I386: Target = Target {
    name: "i386",
    triple: "i386-unknown-linux-gnu",
    driver: include_str!("i386.s"),
    pointer_bytes: 4,
    integers: || ["eax", "ecx", "edx", "ebx", "esi", "edi"].map(String::from).into(),
    vectors: || numbered(8, |it| format!("ymm{it}")),
    ret: "RET32",
    marker: ("esi", X86_64.marker.1),
    // The mode does not change what AVX computes, and the others need a REX prefix.
    has: |name| {
        !name.starts_with('V') && !["64", "PEXTRQ", "PINSRQ"].iter().any(|it| name.contains(it))
    },
    ..X86_64
};

fn sample(site: &mut Site<'_>) -> Choice {
    // An address is a base, a scale, an index, a displacement and a segment.
    let segment =
        site.classes.iter().position(|&it| it == Some("segment_reg")).filter(|&it| it >= 4);
    let (is_access, is_plain) = (site.accesses_memory(), site.seed == 0);
    let role = |role| Choice::Register(if is_access { role } else { Role::Data });
    match segment.and_then(|it| it.checked_sub(site.index)) {
        Some(4) => role(Role::Base),
        Some(3) => Choice::Immediate(site.pick(&[1, 2, 4, 8])),
        Some(2) if is_plain || site.rng.u8(..3) == 0 => Choice::NoRegister,
        Some(2) => role(Role::Index),
        Some(1) if is_plain => Choice::Immediate(0),
        Some(1) if is_access => Choice::Immediate(site.pick(&[-64, -32, 0, 32])),
        Some(1) => Choice::Immediate(site.signed(32)),
        _ if site.class() == Some("segment_reg") => Choice::NoRegister,
        // The operands of these additions have no bit in common.
        _ if site.name.ends_with("_DB") => match site.class() {
            Some(_) => {
                Choice::Register(Role::Bits(0, 0x5555_5555_5555_5555 << u32::from(!site.is_last())))
            }
            None => Choice::Immediate(site.unsigned(8) & 0x55),
        },
        // llc would swap the sources for a shorter prefix, and so pick the other of two NaNs.
        _ if site.starts_with(&["VADD", "VMUL"]) && site.is_last() => Choice::LowRegister,
        // A bit offset reaches any distance from the address.
        _ if site.class().is_some() && site.name.contains("BT") && is_access => role(Role::Index),
        _ if site.class().is_some()
            && site.opcode.operands[site.index].ty == OperandType::Memory =>
        {
            role(Role::Base)
        }
        _ if site.class().is_some() => Choice::Register(Role::Data),
        _ => Choice::Immediate(immediate(site)),
    }
}

fn immediate(site: &mut Site<'_>) -> i64 {
    let name = site.name;
    let width = name.trim_start_matches(|it: char| !it.is_ascii_digit());
    if site.starts_with(&["CMOV", "SETCC", "JCC"]) {
        (site.seed % 16).into()
    } else if site.starts_with(&["CMPP", "CMPS"]) {
        site.rng.i64(0..8)
    } else if site.starts_with(&["VCMP"]) {
        site.rng.i64(0..32)
    } else if site.starts_with(&["SH", "SA", "RO", "RC", "BT", "P", "V"]) || width.is_empty() {
        if site.rng.bool() { site.unsigned(8) } else { site.rng.i64(0..=32) }
    } else if name.contains("i8") || width.starts_with('8') {
        site.signed(8)
    } else if width.starts_with("16") {
        site.signed(16)
    } else if name == "MOV32ri64" {
        site.unsigned(32)
    } else {
        site.signed(if name == "MOV64ri" { 64 } else { 32 })
    }
}

fn implicit_role(opcode: &str, register: &str) -> Role {
    let is_string =
        ["MOVS", "STOS", "LODS", "SCAS", "CMPS", "MASKMOV"].iter().any(|it| opcode.contains(it));
    match register {
        "esi" | "edi" | "rsi" | "rdi" if is_string => Role::Base,
        "ecx" | "rcx" if is_string => Role::Index,
        _ => Role::Data,
    }
}
