//! RISC-V, under qemu-user.

use super::{Target, numbered};
use crate::instance::{Choice, Role, Site};

pub const RISCV64: Target = Target {
    name: "riscv64",
    triple: "riscv64-unknown-linux-gnu",
    features: "+m,+a,+f,+d,+c,+zfh,+zba,+zbb,+zbc,+zbs,+zbkb,+zbkx,+zicond,+zfa",
    emulator: &["qemu-riscv64", "-cpu", "rv64,Zfh=on,zbkb=on,zbkx=on"],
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
        ["AUIPC", "PseudoLA", "PseudoLLA", "PseudoLGA", "PseudoMovAddr", "PseudoAddTPRel"]
            .iter()
            .any(|it| name.starts_with(it))
    },
    sample,
    implicit_role: |_, _| Role::Data,
};

pub const RISCV32: Target = Target {
    name: "riscv32",
    triple: "riscv32-unknown-linux-gnu",
    emulator: &["qemu-riscv32", "-cpu", "rv32,Zfh=on,zbkb=on,zbkx=on"],
    pointer_bytes: 4,
    ..RISCV64
};

fn sample(site: &mut Site<'_>) -> Choice {
    if site.class().is_none() {
        return Choice::Immediate(immediate(site));
    }
    let (first, count) = (site.opcode.defs, site.classes.len());
    let base = match site.name {
        _ if !site.accesses_memory() => None,
        name if name.starts_with("Pseudo") => Some(first),
        // The releases disagree about which use of an atomic is its address.
        _ if site.classes[count - 1].is_some() => {
            Some(first + site.seed as usize % (count - first))
        }
        _ => Some(count - 2),
    };
    Choice::Register(if base == Some(site.index) { Role::Base } else { Role::Data })
}

fn immediate(site: &mut Site<'_>) -> i64 {
    let name = site.name;
    match name {
        // An atomic ordering.
        _ if site.accesses_memory() && name.starts_with("Pseudo") => site.pick(&[2, 4, 7]),
        _ if site.accesses_memory() => site.rng.i64(-8..8) * 4,
        _ if name.starts_with("FENCE") => site.unsigned(4),
        // A rounding mode.
        _ if site.starts_with(&["F", "PseudoFROUND"]) => [7, 0, 1, 2, 3, 4][site.seed as usize % 6],
        // A condition code.
        _ if site.starts_with(&["Select", "PseudoCC"]) => (site.seed % 6).into(),
        "LUI" => site.unsigned(20),
        "PseudoMovImm" | "PseudoLI" => site.signed(32),
        _ if site
            .starts_with(&["SLLI", "SRLI", "SRAI", "RORI", "BCLRI", "BSETI", "BINVI", "BEXTI"]) =>
        {
            site.unsigned(if name.ends_with("IW") || site.seed % 2 == 0 { 5 } else { 6 })
        }
        _ => site.signed(12),
    }
}
