//! The bytes of the IR's constants.

use num_bigint::BigInt;

use super::Resolver;
use super::reader::Reader;
use super::types::{IrType, TypeKind};
use crate::execute::float::Format;
use crate::execute::image::Symbol;
use crate::execute::memory::Memory;
use crate::execute::word::{Word, mask};
use crate::model::FloatType;

/// More of `undef` than this many bytes is left as zeros, which it may be.
const MAX_UNDEFINED: u64 = 4096;
/// No constant with a larger vector or integer is read.
const MAX_BITS: u64 = 1 << 20;

pub(super) fn format(ty: FloatType) -> Option<Format> {
    Some(match ty {
        FloatType::Half => Format::Half,
        FloatType::BFloat => Format::BFloat,
        FloatType::Float => Format::Single,
        FloatType::Double => Format::Double,
        FloatType::X86Fp80 => Format::X87,
        FloatType::Fp128 => Format::Quad,
        FloatType::PpcFp128 => return None,
    })
}

/// The bits and the width of the float that the IR spells so.
pub(in crate::execute) fn float_bits(ty: FloatType, spelling: &str) -> Option<(u128, u32)> {
    let (format, hexadecimal) = (format(ty)?, |digits| u128::from_str_radix(digits, 16).ok());
    let bits = match spelling.strip_prefix("0x").map(|digits| (digits, digits.split_at_checked(1)))
    {
        // A quad's low word is written first.
        Some((_, Some(("L", digits)))) => hexadecimal(digits)?.rotate_left(64),
        Some((_, Some(("H" | "R" | "K", digits)))) => hexadecimal(digits)?,
        Some((digits, _)) => format.narrow(hexadecimal(digits)? as u64),
        None => match spelling.strip_prefix("f0x") {
            Some(digits) => hexadecimal(digits)?,
            None => format.encode(spelling.parse().ok()?),
        },
    };
    Some((bits, format.bits()))
}

/// Writes so many `bits` from the bit `offset` on. `word` gives the 32 that start at a bit of the value.
fn put(bytes: &mut Memory, offset: u64, bits: u64, word: impl Fn(u64) -> Word) {
    for at in (0..bits).step_by(32) {
        let (address, shift) = ((offset + at) / 8, (offset + at) % 8);
        let old = bytes.load(address, 8, |_| Word::default());
        let new =
            old.blend(word(at).map(|it| it << shift), mask((bits - at).min(32) as u32) << shift);
        if new != old {
            bytes.store(address, 8, new, |_| Word::default());
        }
    }
}

impl Reader<'_> {
    /// Its size and its bytes.
    pub(super) fn typed_constant(&mut self, resolve: Resolver<'_>) -> Option<(u64, Memory)> {
        let (ty, mut bytes) = (self.ty().filter(|it| it.size < 1 << 32)?, Memory::default());
        self.constant(&ty, (&mut bytes, 0), resolve)?;
        Some((ty.size, bytes))
    }

    /// Writes a constant of the type `ty` at an `offset` in bits.
    fn constant(
        &mut self,
        ty: &IrType,
        (bytes, offset): (&mut Memory, u64),
        resolve: Resolver<'_>,
    ) -> Option<()> {
        if self.eat("zeroinitializer") {
            return Some(());
        }
        if self.eat("undef") || self.eat("poison") {
            put(bytes, offset, ty.bits().min(MAX_UNDEFINED * 8), |_| Word::garbage(0));
            return Some(());
        }
        let mut elements =
            |reader: &mut Self, [open, close]: [&str; 2], place: &dyn Fn(usize) -> Option<u64>| {
                reader.expect(open)?;
                let mut index = 0..;
                reader.list(close, |reader| {
                    let (element, offset) = (reader.ty()?, offset + place(index.next()?)?);
                    reader.nested(|it| it.constant(&element, (bytes, offset), resolve))
                })
            };
        match &ty.kind {
            TypeKind::Struct(fields) => {
                let brackets = if self.rest().starts_with('<') { ["<{", "}>"] } else { ["{", "}"] };
                elements(self, brackets, &|index| Some(fields.get(index)?.0 * 8))
            }
            TypeKind::Array(_) if self.eat("c") => {
                let string = unescape(self.string()?.trim_matches('"'))?;
                put(bytes, offset, string.len() as u64 * 8, |at| {
                    Word::new(
                        string[at as usize / 8..]
                            .iter()
                            .take(4)
                            .rfold(0, |word, &byte| word << 8 | u64::from(byte)),
                    )
                });
                Some(())
            }
            TypeKind::Array(element) => {
                elements(self, ["[", "]"], &|index| (index as u64).checked_mul(element.size * 8))
            }
            TypeKind::Vector(count, lane) if ty.bits() <= MAX_BITS && self.eat("splat") => {
                let inside = self.skip_group()?;
                (0..*count).try_for_each(|index| {
                    let mut reader = self.of(inside);
                    reader.ty();
                    reader.constant(lane, (bytes, offset + index * lane.bits()), resolve)
                })
            }
            TypeKind::Vector(_, lane) => {
                elements(self, ["<", ">"], &|index| Some(index as u64 * lane.bits()))
            }
            _ if ty.bits() > MAX_BITS => None,
            kind => {
                let number = match *kind {
                    TypeKind::Float(float) => float_bits(float, self.word()?)?.0.into(),
                    _ => self.integer(resolve)?,
                };
                put(bytes, offset, ty.bits(), |at| Word::of_integer(&number, at));
                Some(())
            }
        }
    }

    pub(super) fn address(&mut self, resolve: Resolver<'_>) -> Option<u64> {
        self.integer(resolve).map(|it| Word::of_integer(&it, 0).bits)
    }

    /// A number, a symbol, or an expression of those.
    fn integer(&mut self, resolve: Resolver<'_>) -> Option<BigInt> {
        if let Some(name) = self.name('@') {
            return resolve(Symbol::Global(name)).map(BigInt::from);
        }
        let operator = self.word()?;
        match operator {
            "null" | "false" | "zeroinitializer" => return Some(0.into()),
            "true" => return Some(1.into()),
            "dso_local_equivalent" | "no_cfi" => return self.nested(|it| it.integer(resolve)),
            _ if !operator.starts_with(|c: char| c.is_ascii_alphabetic()) => {
                return operator.parse().ok();
            }
            _ => {}
        }
        // Flags such as `inbounds` come first.
        while let Some(flag) = self.word() {
            (flag == "inrange").then(|| self.skip_group());
        }
        let inside = self.skip_group()?;
        self.of(inside).nested(|it| it.expression(operator, resolve))
    }

    fn expression(&mut self, operator: &str, resolve: Resolver<'_>) -> Option<BigInt> {
        let operand = |reader: &mut Self| {
            reader.eat(",");
            reader.eat("inrange");
            reader.ty()?;
            reader.integer(resolve)
        };
        match operator {
            "bitcast" | "ptrtoint" | "ptrtoaddr" | "inttoptr" | "addrspacecast" | "trunc" => {
                operand(self)
            }
            "add" => Some(operand(self)? + operand(self)?),
            "sub" => Some(operand(self)? - operand(self)?),
            "xor" => Some(operand(self)? ^ operand(self)?),
            "blockaddress" => {
                let function = self.name('@')?;
                self.expect(",")?;
                resolve(Symbol::Block(function, self.name('%')?)).map(BigInt::from)
            }
            "getelementptr" => {
                let mut ty = self.ty()?;
                let mut address = operand(self)? + operand(self).unwrap_or_default() * ty.size;
                while !self.rest().is_empty() {
                    let index = operand(self)?;
                    let (offset, inner) = match &ty.kind {
                        TypeKind::Array(element) | TypeKind::Vector(_, element) => {
                            (index * element.size, element)
                        }
                        TypeKind::Struct(fields) => fields
                            .get(usize::try_from(index).ok()?)
                            .map(|it| (it.0.into(), &it.1))?,
                        _ => return None,
                    };
                    (address, ty) = (address + offset, inner.clone());
                }
                Some(address)
            }
            _ => None,
        }
    }
}

/// The bytes of a string with escapes such as `\0A` and `\\`.
fn unescape(mut text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some((plain, rest)) = text.split_once('\\') {
        let (byte, length) = if rest.starts_with('\\') {
            (b'\\', 1)
        } else {
            (u8::from_str_radix(rest.get(..2)?, 16).ok()?, 2)
        };
        bytes.extend(plain.bytes().chain([byte]));
        text = &rest[length..];
    }
    bytes.extend(text.bytes());
    Some(bytes)
}
