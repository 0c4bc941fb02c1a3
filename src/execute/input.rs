//! What a function is run on, and how that is spelt in words.

use std::fmt;
use std::str::FromStr;

use num_bigint::BigInt;

use super::float::Format;
use crate::model::Name;
use crate::support::diagnostic::quote;

/// No value that is given is wider.
const MAX_BITS: u32 = 4096;

/// The arguments of a run, and whatever else is set ahead of it or by the calls that it makes.
///
/// It is parsed from words, or from one word with commas between them:
///
/// | Word | Means |
/// |---|---|
/// | `7`, `-1`, `0xff` | the next integer argument |
/// | `2.5`, `inf`, `2.5f` | the next float argument: a `double`, or with `f` a `float` |
/// | `@g+8` | the next integer argument is that address |
/// | `edi=7`, `xmm0=2.5` | that register holds the value |
/// | `i32@0x10000=7`, `i8@g+3=1`, `i64@sp+8=2` | memory holds the value. `sp` is the stack pointer ahead of the call |
/// | `call2.eax=7`, `call2.i32@g=1` | likewise, once the second call that is not entered has returned |
/// | `call2.throw` | that call throws an exception |
/// | `alone` | no function of the module is entered |
/// | `rest=0` | other memory is zero, where it would be undefined |
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Input {
    pub(crate) settings: Vec<Setting>,
    pub(crate) is_rest_zero: bool,
    pub(crate) is_alone: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Setting {
    /// How many calls have returned by then.
    pub calls: u32,
    pub place: InputLocation,
    pub value: Literal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum InputLocation {
    NextArgument,
    Register(Name),
    Memory { address: Address, bits: u32 },
    Throw,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Literal {
    Integer(BigInt),
    Float(Format, u128),
    Address(Address),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Address {
    Number(u64),
    Global(Name, i64),
    Stack(i64),
}

/// Why a word is no part of an [`Input`], or does not fit the function.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {reason}", quote(word))]
pub struct BadInput {
    pub(super) word: String,
    pub(super) reason: &'static str,
}

impl Input {
    /// Adds the next integer argument.
    #[must_use]
    pub fn integer(self, value: impl Into<i128>) -> Self {
        self.with(InputLocation::NextArgument, Literal::Integer(value.into().into()))
    }

    /// Adds the next float argument, a `double`.
    #[must_use]
    pub fn double(self, value: f64) -> Self {
        self.with(
            InputLocation::NextArgument,
            Literal::Float(Format::Double, value.to_bits().into()),
        )
    }

    /// Sets the register with this name to these bytes, the lowest first.
    #[must_use]
    pub fn register(self, name: &str, bytes: &[u8]) -> Self {
        self.with(InputLocation::Register(name.into()), Literal::of_bytes(bytes))
    }

    /// Puts `bytes` in memory at `address`.
    #[must_use]
    pub fn memory(self, address: u64, bytes: &[u8]) -> Self {
        let place = InputLocation::Memory {
            address: Address::Number(address),
            bits: bytes.len() as u32 * 8,
        };
        self.with(place, Literal::of_bytes(bytes))
    }

    fn with(mut self, place: InputLocation, value: Literal) -> Self {
        self.settings.push(Setting { calls: 0, place, value });
        self
    }
}

impl Literal {
    fn of_bytes(bytes: &[u8]) -> Self {
        Self::Integer(BigInt::from_bytes_le(num_bigint::Sign::Plus, bytes))
    }

    fn read(text: &str) -> Option<Self> {
        if let Some(address) = text.strip_prefix('@') {
            return Address::read(address).map(Self::Address);
        }
        let float = |format: Format, text: &str| {
            Some(Self::Float(format, format.encode(text.parse().ok()?)))
        };
        let single = || {
            Some(Self::Float(
                Format::Single,
                text.strip_suffix('f')?.parse::<f32>().ok()?.to_bits().into(),
            ))
        };
        integer(text).map(Self::Integer).or_else(|| float(Format::Double, text)).or_else(single)
    }
}

fn integer(text: &str) -> Option<BigInt> {
    let (is_negative, digits) =
        text.strip_prefix('-').map_or((false, text.trim_start_matches('+')), |it| (true, it));
    let (digits, radix) = digits.strip_prefix("0x").map_or((digits, 10), |it| (it, 16));
    let number = BigInt::from(num_bigint::BigUint::parse_bytes(digits.as_bytes(), radix)?);
    Some(if is_negative { -number } else { number })
}

impl Address {
    fn read(text: &str) -> Option<Self> {
        if let Some(number) = integer(text) {
            return number.try_into().ok().map(Self::Number);
        }
        let offset = text
            .rfind(['+', '-'])
            .and_then(|at| Some((&text[..at], integer(&text[at..])?.try_into().ok()?)));
        Some(match offset.unwrap_or((text, 0)) {
            ("sp", offset) => Self::Stack(offset),
            (name, offset) => Self::Global(Some(name).filter(|it| !it.is_empty())?.into(), offset),
        })
    }
}

impl Setting {
    fn read(word: &str) -> Result<Self, &'static str> {
        let call = word
            .strip_prefix("call")
            .and_then(|it| it.split_once('.'))
            .and_then(|(it, rest)| Some((it.parse().ok()?, rest)));
        let (calls, word) = call.unwrap_or((0, word));
        let (place, value) = match word.split_once('=') {
            None if word == "throw" && calls > 0 => (InputLocation::Throw, "1"),
            None if calls > 0 => return Err("a call can set a register or memory, or throw"),
            None => (InputLocation::NextArgument, word),
            Some((place, value)) => match place.split_once('@') {
                None => (InputLocation::Register(place.trim_start_matches('$').into()), value),
                Some((ty, address)) => {
                    let bits = ty.strip_prefix('i').and_then(|it| it.parse().ok());
                    let bits = bits
                        .filter(|&it: &u32| it.is_multiple_of(8) && (8..=MAX_BITS).contains(&it));
                    let bits =
                        bits.ok_or("memory takes a width in whole bytes, as in `i32@0x10000=7`")?;
                    (
                        InputLocation::Memory {
                            address: Address::read(address).ok_or("that is no address")?,
                            bits,
                        },
                        value,
                    )
                }
            },
        };
        Ok(Self {
            calls,
            place,
            value: Literal::read(value)
                .ok_or("expected an integer, a float or an address such as `@g`")?,
        })
    }
}

impl FromStr for Input {
    type Err = BadInput;

    fn from_str(text: &str) -> Result<Self, BadInput> {
        let mut input = Self::default();
        for word in text.split(',').map(str::trim).filter(|it| !it.is_empty()) {
            match word {
                "alone" => input.is_alone = true,
                "rest=0" => input.is_rest_zero = true,
                _ => input.settings.push(
                    Setting::read(word).map_err(|reason| BadInput { word: word.into(), reason })?,
                ),
            }
        }
        Ok(input)
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self
            .settings
            .iter()
            .map(Setting::to_string)
            .chain(self.is_rest_zero.then(|| "rest=0".into()))
            .chain(self.is_alone.then(|| "alone".into()));
        f.write_str(&Vec::from_iter(words).join(","))
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.calls > 0 {
            write!(f, "call{}.", self.calls)?;
        }
        match &self.place {
            InputLocation::NextArgument => {}
            InputLocation::Register(name) => write!(f, "{name}=")?,
            InputLocation::Memory { address, bits } => write!(f, "i{bits}@{address}=")?,
            InputLocation::Throw => return f.write_str("throw"),
        }
        match &self.value {
            Literal::Integer(number) if number.bits() <= 16 => write!(f, "{number}"),
            Literal::Integer(number) => write!(f, "{number:#x}"),
            &Literal::Float(Format::Single, bits) => {
                write!(f, "{:?}f", f32::from_bits(bits as u32))
            }
            &Literal::Float(_, bits) => write!(f, "{:?}", f64::from_bits(bits as u64)),
            Literal::Address(address) => write!(f, "@{address}"),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let offset = match *self {
            Self::Number(number) => return write!(f, "{number:#x}"),
            Self::Global(name, offset) => write!(f, "{name}").map(|()| offset)?,
            Self::Stack(offset) => write!(f, "sp").map(|()| offset)?,
        };
        if offset == 0 { Ok(()) } else { write!(f, "{offset:+}") }
    }
}
