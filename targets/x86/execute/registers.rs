//! Where each register is. Those of AVX-512, MMX and AMX have no place.

use super::flags;
use crate::execute::{Field, Fields};

const FIRST_GENERAL: u32 = Field::FLAG_WORDS;
const FIRST_VECTOR: u32 = FIRST_GENERAL + 32;
const FIRST_X87: u32 = FIRST_VECTOR + 32 * 4;
const FIRST_PRIVATE: u32 = FIRST_X87 + 8 * 2;
pub(super) const WORDS: u32 = FIRST_PRIVATE + 2;

/// These two go by no name, so the `$fpcw` and `$fpsw` that most x87 opcodes list are no clobbers.
pub(super) const X87_CONTROL: Field = Field::register(FIRST_PRIVATE, 16);
pub(super) const X87_STATUS: Field = Field::register(FIRST_PRIVATE + 1, 16);

/// The first eight general registers, as the encoding numbers them.
#[derive(Clone, Copy)]
pub(super) enum Gpr {
    A,
    C,
    D,
    B,
    Sp,
    Bp,
    Si,
    Di,
}

impl Gpr {
    /// Its low `bits`.
    pub(super) fn low(self, bits: u32) -> Field {
        general(self as u32, bits)
    }

    /// Its second byte, as `$ah` is.
    pub(super) fn high_byte(self) -> Field {
        self.low(64).part(8, 8)
    }
}

fn general(number: u32, bits: u32) -> Field {
    let field = Field::register(FIRST_GENERAL + number, 64).part(0, bits);
    if bits == 32 { field.clearing() } else { field }
}

pub(super) fn ymm(number: u32) -> Field {
    Field::register(FIRST_VECTOR + number * 4, 256)
}

/// `$stN`, and `$fpN` too: a result that is in `$fp0` before the stackifier is in `$st0` after it.
pub(super) fn st(number: u32) -> Field {
    Field::register(FIRST_X87 + number * 2, 80)
}

pub(super) fn named(name: &str) -> Option<Fields> {
    let numbered =
        |prefix, count| name.strip_prefix(prefix)?.parse().ok().filter(|&it: &u32| it < count);
    let field = match name {
        "eflags" => return Some(flags::ALL.into_iter().collect()),
        "riz" => Some(Field::zero(64)),
        "eiz" => Some(Field::zero(32)),
        _ => legacy(name)
            .or_else(|| extended(name))
            .or_else(|| numbered("xmm", 32).map(|it| ymm(it).part(0, 128)))
            .or_else(|| numbered("ymm", 32).map(ymm))
            .or_else(|| numbered("fp", 8).or(numbered("st", 8)).map(st)),
    };
    Some([field?].into())
}

fn legacy(name: &str) -> Option<Field> {
    const NAMES: [[&str; 5]; 8] = [
        ["al", "ax", "eax", "rax", "ah"],
        ["cl", "cx", "ecx", "rcx", "ch"],
        ["dl", "dx", "edx", "rdx", "dh"],
        ["bl", "bx", "ebx", "rbx", "bh"],
        ["spl", "sp", "esp", "rsp", "sph"],
        ["bpl", "bp", "ebp", "rbp", "bph"],
        ["sil", "si", "esi", "rsi", "sih"],
        ["dil", "di", "edi", "rdi", "dih"],
    ];
    NAMES.iter().zip(0..).find_map(|(names, number)| {
        match names.iter().position(|&it| it == name)? {
            4 => Some(general(number, 64).part(8, 8)),
            size => Some(general(number, 8 << size)),
        }
    })
}

/// `$r8` to `$r31`, and their parts.
fn extended(name: &str) -> Option<Field> {
    let name = name.strip_prefix('r')?;
    let (digits, suffix) = name.split_at(name.find(char::is_alphabetic).unwrap_or(name.len()));
    let size = ["b", "w", "d", ""].iter().position(|&it| it == suffix)?;
    Some(general(digits.parse().ok().filter(|it| (8..32).contains(it))?, 8 << size))
}
