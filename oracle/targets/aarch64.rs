//! AArch64, under qemu-user.

use super::{Flags, Target, numbered};
use crate::instance::{Choice, Role, Site};

pub const AARCH64: Target = Target {
    name: "aarch64",
    triple: "aarch64-unknown-linux-gnu",
    features: "+v8.6a,+fullfp16,+fp16fml,+aes,+sha2,+sha3",
    emulator: &["qemu-aarch64", "-cpu", "max,sve=off,sme=off"],
    driver: include_str!("aarch64.s"),
    pointer_bytes: 8,
    vector_bytes: 16,
    integers: || numbered(16, |it| format!("x{it}")),
    vectors: || numbered(32, |it| format!("q{it}")),
    zero_registers: &["wzr", "xzr"],
    wider_registers: &['z'],
    flags: Some(Flags { name: "nzcv", first: 28, bits: &[28, 29, 30, 31] }),
    modes: &["fpcr", "fpsr"],
    ret: "RET undef $lr",
    marker: ("x15", "$x15 = MOVZXi 12345, 0"),
    traps_misaligned: false,
    boxes_floats: false,
    checks_generic: true,
    has: |_| true,
    is_pseudo: |_| false,
    needs_context: |name| {
        [
            "ADR",
            "MOVaddr",
            "LOADgot",
            "MOVbaseTLS",
            "MRS",
            "MSR",
            "JumpTable",
            "STX",
            "STLX",
            "MOPS",
        ]
        .iter()
        .any(|it| name.starts_with(it))
    },
    reordered: &[],
    sample,
    implicit_role: |_, _| Role::Data,
};

fn sample(site: &mut Site<'_>) -> Choice {
    if site.class().is_none() {
        return Choice::Immediate(immediate(site));
    }
    let uses = site.opcode.defs..site.classes.len();
    let base = match site.name.starts_with("CMP_SWAP") {
        true => Some(uses.start),
        false => uses.into_iter().find(|&it| site.classes[it] == Some("gpr64sp")),
    };
    Choice::Register(match base.filter(|_| site.accesses_memory()) {
        Some(base) if site.index == base => Role::Base,
        Some(base) if site.index > base && !site.name.starts_with("CMP_SWAP") => Role::Index,
        _ => Role::Data,
    })
}

fn immediate(site: &mut Site<'_>) -> i64 {
    let name = site.name;
    let bits = if name.contains('W') { 32 } else { 64 };
    let is_arithmetic =
        site.starts_with(&["ADDW", "ADDX", "ADDSW", "ADDSX", "SUBW", "SUBX", "SUBSW", "SUBSX"]);
    let is_logical =
        site.starts_with(&["AND", "ORR", "EOR", "BIC", "ORN", "EON"]) && name.contains(['W', 'X']);
    let is_conditional = site.starts_with(&["CS", "CCM", "FCSEL", "FCCMP", "F128CSEL"]);
    match site.is_last() {
        _ if site.accesses_memory() && name.contains("ro") => site.rng.i64(0..2),
        // These trap on an address that is not aligned.
        true if site.starts_with(&["LDAPUR", "STLUR"]) => site.rng.i64(-2..3) * 16,
        // The assembler lets a greater scale or index through.
        _ if name.contains("CVT") && name.contains("SW") => site.rng.i64(1..=32),
        _ if name == "EXTv8i8" => site.rng.i64(0..8),
        // A lane.
        false if site.accesses_memory() => site.unsigned(4) >> site.rng.u32(..4),
        true if site.accesses_memory() && name.ends_with("ui") => site.rng.i64(0..5),
        true if site.accesses_memory() => site.rng.i64(-4..5),
        _ if name == "Bcc" => (site.seed % 14).into(),
        true if is_conditional => (site.seed % 16).into(),
        false if is_conditional => site.unsigned(if site.index == 1 { 5 } else { 4 }),
        false if is_arithmetic => site.unsigned(12),
        true if is_arithmetic && name.ends_with("ri") => site.pick(&[0, 12]),
        true if is_arithmetic && name.ends_with("rx64") => {
            site.pick(&[3, 7]) << 3 | site.rng.i64(0..5)
        }
        true if is_arithmetic && name.ends_with("Xrx") => {
            site.pick(&[0, 1, 2, 4, 5, 6]) << 3 | site.rng.i64(0..5)
        }
        true if is_arithmetic && name.ends_with("rx") => {
            site.rng.i64(0..8) << 3 | site.rng.i64(0..5)
        }
        true if name.ends_with("rs") => {
            site.rng.i64(0..3 + i64::from(is_logical)) << 6 | site.rng.i64(0..bits)
        }
        _ if is_logical => bit_mask(site, bits),
        _ if site.starts_with(&["BFM", "SBFM", "UBFM", "EXTR", "TBZ", "TBNZ"]) => {
            let lowest = if name.starts_with("TB") { bits - 32 } else { 0 };
            site.rng.i64(lowest..bits)
        }
        true if site.starts_with(&["MOVZ", "MOVN", "MOVK"]) => site.rng.i64(0..bits / 16) * 16,
        false if site.starts_with(&["MOVZ", "MOVN", "MOVK"]) => site.unsigned(16),
        _ if name == "MOVi32imm" => site.signed(32),
        _ if name == "MOVi64imm" => site.signed(64),
        _ if site.starts_with(&["MOVI", "MVNI", "ORRv", "BICv", "FMOV"])
            && !name.starts_with("FMOVD")
            || name == "FMOVDi" =>
        {
            let follows_value = site.classes[site.index - 1].is_none();
            match name {
                _ if !follows_value => site.unsigned(8),
                _ if name.ends_with("msl") => site.pick(&[264, 272]),
                _ => site.rng.i64(0..if name.ends_with("i16") { 2 } else { 4 }) * 8,
            }
        }
        _ if name.starts_with("FMOV") => 1,
        _ if site.starts_with(&["DUP", "INS", "UMOV", "SMOV", "EXTv"])
            || name.ends_with("indexed") =>
        {
            if name.ends_with("idx0") {
                0
            } else {
                site.unsigned(4) >> site.rng.u32(..4)
            }
        }
        // A shift of lanes, or the scale of a fixed-point number.
        _ => {
            let most = site.pick(&[8, 8, 16, 32, 64]);
            let any = site.rng.i64(1..most);
            site.pick(&[1, most - 1, most, any, any, any])
        }
    }
}

/// `N:immr:imms`: a run of ones, rotated in an element that is repeated.
fn bit_mask(site: &mut Site<'_>, bits: i64) -> i64 {
    let size = site.pick(&[2, 4, 8, 16, 32, bits, bits, bits]);
    let (rotation, ones) = (site.rng.i64(0..size), site.rng.i64(0..size - 1));
    i64::from(size == 64) << 12 | rotation << 6 | ((-2 * size) & 0x3f) | ones
}
