//! RISC-V, under qemu-user.

use super::{Target, numbered};
use crate::instance::{Choice, Role, Site};

pub const RISCV64: Target = Target {
    name: "riscv64",
    triple: "riscv64-unknown-linux-gnu",
    features: "+m,+a,+f,+d,+c,+zfh,+zba,+zbb,+zbc,+zbs,+zbkb,+zbkx,+zicond,+zfa,+zabha,+zacas,+zcb,+zfbfmin,+zicbop",
    emulator: &["qemu-riscv64", "-cpu", "max"],
    driver: include_str!("riscv.s"),
    pointer_bytes: 8,
    vector_bytes: 8,
    integers: || numbered(18, |it| if it < 5 { String::new() } else { format!("x{it}") }),
    vectors: || numbered(32, |it| format!("f{it}_d")),
    zero_registers: &["x0"],
    wider_registers: &[],
    flags: None,
    modes: &["frm", "fflags"],
    ret: "PseudoRET",
    marker: ("x17", "$x17 = ADDI $x0, 1234"),
    traps_misaligned: false,
    boxes_floats: true,
    checks_generic: false,
    has: |name| !name.starts_with("PseudoV"),
    is_pseudo: |_| false,
    needs_context: |name| {
        ["AUIPC", "SC_", "PseudoLA", "PseudoLLA", "PseudoLGA", "PseudoMovAddr", "PseudoAddTPRel"]
            .iter()
            .any(|it| name.starts_with(it))
    },
    reordered: &["AMO"],
    sample,
    implicit_role: |_, _| Role::Data,
};

pub const RISCV32: Target = Target {
    name: "riscv32",
    triple: "riscv32-unknown-linux-gnu",
    emulator: &["qemu-riscv32", "-cpu", "max"],
    pointer_bytes: 4,
    ..RISCV64
};

fn sample(site: &mut Site<'_>) -> Choice {
    if site.class().is_none() {
        return Choice::Immediate(immediate(site));
    }
    let (name, position) = (site.name, site.index - site.opcode.defs);
    let from_end = site.classes.len() - site.index;
    let is_base = match name {
        _ if name.contains("Atomic") || name.contains("CmpXchg") || name.starts_with("LR_") => {
            position == 0
        }
        _ if name.starts_with("AMO") && site.llvm >= 22 => from_end == 1,
        _ => from_end == 2,
    };
    let is_exchange = name.contains("CmpXchg");
    Choice::Register(match (name, position) {
        _ if is_base && site.accesses_memory() => Role::Base,
        // These work on the second byte of a word: the values, the mask, and a shift that extends the sign.
        _ if name.starts_with("PseudoMasked") => match position - usize::from(is_exchange) {
            0 | 1 => Role::Bits(0, if name.contains("LoadM") { 0x7f00 } else { 0xff00 }),
            2 => Role::Bits(0xff00, 0),
            _ => Role::Bits(48, 0),
        },
        // The least float that has no fraction.
        ("PseudoFROUND_D", 1) => Role::Bits(0x4330_0000_0000_0000, 0),
        ("PseudoFROUND_S", 1) => Role::Bits(0xffff_ffff_4b00_0000, 0),
        ("PseudoFROUND_H", 1) => Role::Bits(0xffff_ffff_ffff_6400, 0),
        _ => Role::Data,
    })
}

fn immediate(site: &mut Site<'_>) -> i64 {
    let name = site.name;
    match name {
        // An ordering.
        _ if name.contains("Atomic") || name.contains("CmpXchg") => site.pick(&[2, 4, 7]),
        // A condition code.
        _ if site.starts_with(&["Select", "PseudoCC"]) && site.index == 3 => (site.seed % 6).into(),
        _ if site.starts_with(&["C_LB", "C_LH", "C_SB", "C_SH", "PREFETCH"]) => 0,
        _ if name.starts_with("C_") => site.pick(&[8, 16, 24]),
        "FCVTMOD_W_D" => 1,
        _ if site.accesses_memory() => site.rng.i64(-8..8) * 4,
        _ if name.starts_with("FENCE") => site.unsigned(4),
        // A rounding mode.
        _ if site.starts_with(&["F", "PseudoFROUND"]) => [7, 0, 1, 2, 3, 4][site.seed as usize % 6],
        _ if name.starts_with("PseudoCC") && name.contains("CCS") => site.unsigned(5),
        "LUI" => site.unsigned(20),
        "PseudoMovImm" | "PseudoLI" => site.signed(32),
        _ if site
            .starts_with(&["SLLI", "SRLI", "SRAI", "RORI", "BCLRI", "BSETI", "BINVI", "BEXTI"]) =>
        {
            site.unsigned(if name.ends_with("IW") || site.seed.is_multiple_of(2) { 5 } else { 6 })
        }
        _ => site.signed(12),
    }
}
