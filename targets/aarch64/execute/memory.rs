//! Loads and stores of one register or a pair, in each addressing mode.

use super::{letter_bits, symbols};
use crate::execute::{Inst, Value};

/// The operands after the registers that are loaded or stored.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// A base and an offset.
    Offset,
    /// The same, and the sum goes to operand 0.
    PreIndex,
    /// Likewise, but the access is at the base.
    PostIndex,
    /// A base, an index of so many bits, whether that is signed, and whether it is scaled.
    Register(u32),
    /// A symbol.
    Literal,
}

/// What an opcode's name says of its access.
struct Access {
    registers: usize,
    /// For each register.
    bits: u32,
    is_signed: bool,
    mode: Mode,
    /// An immediate offset counts units of `bits`, not bytes.
    is_scaled: bool,
}

pub(super) fn lower(inst: Inst<'_>) -> Option<()> {
    let (direction, rest) = inst.name().split_at_checked(2)?;
    if !matches!(direction, "LD" | "ST") {
        return None;
    }
    let access = Access::parse(rest)?;
    let first = usize::from(matches!(access.mode, Mode::PreIndex | Mode::PostIndex));
    let mut address = access.address(inst, first + access.registers)?;
    for operand in first..first + access.registers {
        if direction == "LD" {
            let value = inst.load(address, access.bits);
            inst.write(operand, value.extend(inst.bits(operand), access.is_signed));
        } else {
            inst.store(address, inst.input(operand, access.bits));
        }
        address = address + access.bits / 8;
    }
    Some(())
}

impl Access {
    /// From a name without its `LD` or `ST`.
    fn parse(name: &str) -> Option<Self> {
        use Mode::*;
        let after = |kinds: &[&str]| kinds.iter().find_map(|it| name.strip_prefix(it));
        let (registers, size, mode, is_scaled) = if let Some(rest) = after(&["UR", "APUR", "LUR"]) {
            (1, rest.strip_suffix('i')?, Offset, false)
        } else {
            let pair = after(&["P", "NP"]);
            let rest = pair.or_else(|| after(&["R"]))?;
            let (size, form) = rest.split_at(rest.find(char::is_lowercase)?);
            let mode = match form {
                "ui" | "i" => Offset,
                "pre" => PreIndex,
                "post" => PostIndex,
                "roW" => Register(32),
                "roX" => Register(64),
                "l" => Literal,
                _ => return None,
            };
            (1 + usize::from(pair.is_some()), size, mode, pair.is_some() || mode == Offset)
        };
        let (bits, is_signed) = match size {
            "" if name == "APURi" => (32, false),
            "BB" => (8, false),
            "HH" => (16, false),
            "SBW" | "SBX" => (8, true),
            "SHW" | "SHX" => (16, true),
            "SW" => (32, true),
            _ if size.starts_with(char::is_lowercase) => return None,
            _ => (letter_bits(size)?, false),
        };
        Some(Self { registers, bits, is_signed, mode, is_scaled })
    }

    /// Also writes the base back, if the mode does.
    fn address<'a>(&self, inst: Inst<'a>, base: usize) -> Option<Value<'a>> {
        let bytes = self.bits / 8;
        let offset = match self.mode {
            Mode::Literal => return symbols::pc_relative(inst, base),
            Mode::Register(bits) => {
                let index = inst.input(base + 1, bits).extend(64, inst.immediate(base + 2)? != 0);
                if inst.immediate(base + 3)? != 0 { index << bytes.ilog2() } else { index }
            }
            // The offset of a symbol in its page is in bytes: the linker scales it.
            _ if self.is_scaled && inst.immediate(base + 1).is_some() => {
                inst.input(base + 1, 64) * bytes
            }
            _ => inst.input(base + 1, 64),
        };
        let base = inst.input(base, 64);
        let sum = base + offset;
        if matches!(self.mode, Mode::PreIndex | Mode::PostIndex) {
            inst.write(0, sum);
        }
        Some(if self.mode == Mode::PostIndex { base } else { sum })
    }
}
