//! What a run shows.

use std::fmt;
use std::ops::Range;

use super::op::Fault;
use super::program::NamedRegister;
use super::step::Cpu;
use super::word::Word;
use crate::model::{InstId, Name, Register};

/// The bits that a register or some memory holds.
///
/// It prints in hexadecimal, with `?` for a digit that has an undefined bit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bits {
    /// The lowest first.
    bytes: Vec<Word>,
    width: u32,
}

impl Bits {
    /// Joins words, each with its width.
    pub(crate) fn of(parts: impl IntoIterator<Item = (Word, u32)>) -> Self {
        let mut all = Self { bytes: Vec::new(), width: 0 };
        for (word, bit) in
            parts.into_iter().flat_map(|(word, bits)| (0..bits).map(move |bit| (word, bit)))
        {
            let (index, shift) = (all.width as usize / 8, all.width % 8);
            all.bytes.resize(index + 1, Word::default());
            all.bytes[index] =
                all.bytes[index].blend(word.extract(bit, 1).map(|it| it << shift), 1 << shift);
            all.width += 1;
        }
        all
    }

    /// How many there are.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// Its bytes, the lowest first, with zeros for undefined bits.
    pub fn bytes(&self) -> Vec<u8> {
        self.bytes.iter().map(|it| (it.bits & !it.undefined) as u8).collect()
    }

    /// Likewise, with a one for each undefined or poison bit.
    pub fn undefined(&self) -> Vec<u8> {
        self.bytes.iter().map(|it| it.undefined as u8).collect()
    }

    /// Its value, if it is all defined and fits.
    pub fn to_u128(&self) -> Option<u128> {
        self.bytes.iter().try_rfold(0u128, |high, byte| {
            Some(high.checked_mul(256)? + u128::from(byte.bits)).filter(|_| byte.undefined == 0)
        })
    }

    /// Whether any of it is poison.
    pub fn is_poison(&self) -> bool {
        self.bytes.iter().any(|it| it.poison != 0)
    }
}

impl fmt::Display for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digit = |at: u32| match self.bytes[at as usize / 2].extract(at % 2 * 4, 4) {
            Word { bits, undefined: 0, .. } => char::from_digit(bits as u32, 16).unwrap_or('?'),
            _ => '?',
        };
        let digits = String::from_iter((0..self.width.div_ceil(4)).rev().map(digit));
        match digits.trim_start_matches('0') {
            "" => f.write_str("0x0"),
            _ if self.bytes.iter().all(|it| it.poison != 0) => f.write_str("poison"),
            _ if digits.bytes().all(|it| it == b'?') => f.write_str("undefined"),
            // The high lanes of a register that holds one float are of no interest.
            digits if digits.starts_with("????") => {
                write!(f, "0x?{}", digits.trim_start_matches('?'))
            }
            digits => write!(f, "0x{digits}"),
        }
    }
}

/// A register, with what it holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegisterValue {
    /// The register.
    pub register: Register,
    /// What it holds.
    pub value: Bits,
}

impl fmt::Display for RegisterValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} = {}", self.register, self.value)
    }
}

impl NamedRegister {
    pub(crate) fn read(&self, cpu: &Cpu) -> RegisterValue {
        let parts = self.fields.iter().flat_map(|field| {
            let zeros = field.is_zero().then_some((Word::default(), field.bits));
            field.slices().map(|it| (cpu.read(it), it.bits.into())).chain(zeros)
        });
        RegisterValue { register: self.register, value: Bits::of(parts) }
    }
}

/// An instruction of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The function's name.
    pub function: Name,
    /// `None` where a block has no instruction to point at.
    pub instruction: Option<InstId>,
}

/// A call that was not entered.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// The call.
    pub location: Location,
    /// The name of the callee, or else its address.
    pub callee: String,
    /// The registers that the call lists as uses.
    pub arguments: Vec<RegisterValue>,
    /// The words that hold something in its room for arguments on the stack, by their offsets.
    pub stack: Vec<(u64, Bits)>,
    /// The registers that it lists as defs. They are made up: zero, unless the input says otherwise.
    pub results: Vec<RegisterValue>,
}

/// An instruction that has just run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Retired {
    /// The instruction.
    pub location: Location,
    /// How many calls are active, that of the outermost function included.
    pub depth: usize,
    /// The registers that it has written.
    pub registers: Vec<RegisterValue>,
    /// The addresses that it has stored to, with the values.
    pub stores: Vec<(u64, Bits)>,
}

/// How a run has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// The function has returned these registers.
    Returned(Vec<RegisterValue>),
    /// An exception has left the function.
    Unwound,
    /// It could not go on past this instruction.
    Stopped(Fault, Location),
}

/// All that a run has shown.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// How it has ended.
    pub ending: Ending,
    /// The registers that a function with a frame has not handed back to its caller as it got them.
    pub unrestored: Vec<Register>,
    /// The calls that it did not enter, in order.
    pub calls: Vec<Call>,
    /// What it has left in memory outside the stack: each run of bytes that it wrote, by address.
    pub memory: Vec<(u64, Bits)>,
    /// The globals that `memory` lies in, with their addresses.
    pub globals: Vec<(Name, Range<u64>)>,
    /// How many instructions the blocks that it entered have.
    pub steps: u64,
}
