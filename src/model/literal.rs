//! Pieces of LLVM IR inside a body: constants and metadata.
//!
//! They stay text, but only text that reads back as itself can be put in.

use serde::{Deserialize, Serialize};

use super::Name;
use super::flags::keywords;

/// An integer constant of any width: `i128 -1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct IntLiteral {
    bits: u32,
    /// Decimal digits with an optional sign, `true` or `false`.
    value: Name,
}

impl IntLiteral {
    /// The constant of that width, spelt as llc does: signed, or as a truth value for one bit.
    pub fn new(bits: u32, value: i128) -> Self {
        let value = match bits {
            1 => (value & 1 == 1).to_string(),
            _ => sign_extend(value, bits).to_string(),
        };
        Self { bits, value: value.into() }
    }

    pub(crate) fn as_written(bits: u32, value: &str) -> Self {
        Self { bits, value: value.into() }
    }

    /// Its width.
    pub fn bits(self) -> u32 {
        self.bits
    }

    /// Its value as written.
    pub fn spelling(self) -> &'static str {
        self.value.as_str()
    }

    /// Its value read as signed, so that `i8 255` gives -1, if that fits.
    pub fn to_i128(self) -> Option<i128> {
        let value = match self.spelling() {
            "true" => 1,
            "false" => 0,
            digits if self.bits == 128 && !digits.starts_with('-') => {
                digits.parse::<u128>().ok()? as i128
            }
            digits => digits.parse().ok()?,
        };
        Some(sign_extend(value, self.bits))
    }
}

fn sign_extend(value: i128, bits: u32) -> i128 {
    let spare = 128 - bits.clamp(1, 128);
    value << spare >> spare
}

keywords! {
    /// The type of a floating-point constant.
    pub enum FloatType {
        Half = "half",
        BFloat = "bfloat",
        Float = "float",
        Double = "double",
        X86Fp80 = "x86_fp80",
        Fp128 = "fp128",
        PpcFp128 = "ppc_fp128",
    }
}

/// A floating-point constant: `double 1.000000e+00`, `half 0xH3C00`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct FloatLiteral {
    #[serde(rename = "type")]
    ty: FloatType,
    /// The number, spelt as in LLVM IR.
    value: Name,
}

impl FloatLiteral {
    /// The constant that LLVM IR spells so, unless `spelling` is no number.
    pub fn new(ty: FloatType, spelling: &str) -> Option<Self> {
        let is_whole = !spelling.is_empty() && Self::length_in(spelling) == spelling.len();
        is_whole.then(|| Self { ty, value: spelling.into() })
    }

    /// The `double` with exactly these bits.
    pub fn double(value: f64) -> Self {
        Self { ty: FloatType::Double, value: format!("0x{:016X}", value.to_bits()).into() }
    }

    /// The length of the number that `text` starts with. Trunk has `f0x3F80` and `+inf` too.
    pub(crate) fn length_in(text: &str) -> usize {
        if !matches!(text.as_bytes(), [b'0'..=b'9' | b'+' | b'-', ..] | [b'f', b'0', b'x', ..]) {
            return 0;
        }
        text.bytes()
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
            .count()
    }

    /// Its type.
    pub fn ty(self) -> FloatType {
        self.ty
    }

    /// Its value as written.
    pub fn spelling(self) -> &'static str {
        self.value.as_str()
    }

    /// Its value, if it is written in decimal or as the bits of a `double`.
    pub fn to_f64(self) -> Option<f64> {
        match self.value.strip_prefix("0x") {
            Some(bits) => u64::from_str_radix(bits, 16).ok().map(f64::from_bits),
            None => self.value.parse().ok(),
        }
    }
}

/// An IR constant in backquotes, as the address of a memory operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct IrConstant(Name);

impl IrConstant {
    /// The constant with this text, unless that holds a backquote or a line break.
    pub fn new(text: &str) -> Option<Self> {
        (!text.contains(['`', '\n', '\r'])).then(|| Self(text.into()))
    }

    /// The text between the backquotes.
    pub fn as_str(self) -> &'static str {
        self.0.as_str()
    }
}

/// A metadata node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Metadata {
    /// `!7`
    Node(u32),
    /// `!DIExpression(DW_OP_deref)`
    Inline(InlineMetadata),
    /// `<0x55d0c8>`: the address in llc's memory of a node that it had no number for.
    Address(u64),
}

/// A metadata node written in place, with llc's spacing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct InlineMetadata(Name);

impl InlineMetadata {
    /// The node with this text, such as `!DIExpression()`, unless the text is not one node.
    pub fn new(text: &str) -> Option<Self> {
        Self::read(text).filter(|&(_, length)| length == text.len()).map(|(node, _)| node)
    }

    /// The node that `text` starts with, and its length there.
    pub(crate) fn read(text: &str) -> Option<(Self, usize)> {
        let arguments =
            text.strip_prefix("!DI")?.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        let mut spaced = text[..text.len() - arguments.len()].to_owned();
        let (mut depth, mut in_string, mut after_space) = (0u32, false, false);
        let (may_wrap, mut has_wrapped) = (spaced == "!DIExpression", false);
        for (at, c) in text.char_indices().skip(spaced.len()) {
            match c {
                '\n' | '\r' if may_wrap && depth == 1 && !in_string => {
                    (has_wrapped, after_space) = (true, true);
                    continue;
                }
                '\n' | '\r' => return None,
                // So that an expression that is never closed does not take the next instructions.
                _ if has_wrapped && !c.is_ascii_alphanumeric() && !"_, \t)".contains(c) => {
                    return None;
                }
                _ if in_string => in_string = c != '"',
                ' ' | '\t' => {
                    after_space = true;
                    continue;
                }
                _ if depth == 0 && c != '(' => return None,
                _ => {
                    let wants_space = spaced.ends_with([',', ':']) || after_space && depth > 0;
                    if wants_space && !spaced.ends_with('(') && !",:)".contains(c) {
                        spaced.push(' ');
                    }
                    depth = depth + u32::from(c == '(') - u32::from(c == ')');
                    (in_string, after_space) = (c == '"', false);
                }
            }
            spaced.push(c);
            if depth == 0 {
                return Some((Self(spaced.into()), at + 1));
            }
        }
        None
    }

    /// Its text, from the `!` to the closing parenthesis.
    pub fn as_str(self) -> &'static str {
        self.0.as_str()
    }
}
