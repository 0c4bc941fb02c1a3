//! Floating point, exact to the bit on any host.
//!
//! Only the default environment is known: no exception flags, no flushing of denormals, and rounding
//! to nearest unless an instruction names a mode.

use num_bigint::BigUint;
use rustc_apfloat::{Float, FloatConvert, Round, ieee};

use super::word::Word;

/// A floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are named as in LLVM")]
pub enum Format {
    Half,
    BFloat,
    Single,
    Double,
    X87,
    Quad,
}

impl Format {
    /// The format that GlobalISel means by so many bits.
    pub fn with_bits(bits: u32) -> Option<Self> {
        [Self::Half, Self::Single, Self::Double, Self::X87, Self::Quad]
            .into_iter()
            .find(|it| it.bits() == bits)
    }

    /// Its width.
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Single => 32,
            Self::Double => 64,
            Self::X87 => 80,
            Self::Quad => 128,
        }
    }

    /// The bits after the binary point. The highest of them makes a NaN quiet.
    pub fn fraction_bits(self) -> u32 {
        match self {
            Self::Half => 10,
            Self::BFloat => 7,
            Self::Single => 23,
            Self::Double => 52,
            Self::X87 => 63,
            Self::Quad => 112,
        }
    }

    /// Positive infinity.
    pub fn infinity(self) -> u128 {
        self.sign() - (1 << self.fraction_bits())
    }

    /// The positive quiet NaN without a payload.
    pub fn nan(self) -> u128 {
        self.infinity() | self.quiet()
    }

    /// The number of this format that is nearest to `value`.
    pub fn encode(self, value: f64) -> u128 {
        let (arithmetic, rounding) = (Arithmetic::Convert(self), Rounding::TiesToEven);
        let convert = FloatOp { arithmetic, format: Self::Double, rounding, nans: NanRule::First };
        convert.on_numbers([value.to_bits().into(), 0, 0]).0
    }

    /// The number that the IR spells as this `double`. A signalling NaN stays one.
    pub(super) fn narrow(self, double: u64) -> u128 {
        let is_signalling =
            Self::Double.is_nan(double.into()) && u128::from(double) & Self::Double.quiet() == 0;
        self.encode(f64::from_bits(double)) ^ if is_signalling { self.quiet() } else { 0 }
    }

    fn sign(self) -> u128 {
        1 << (self.bits() - 1)
    }

    fn quiet(self) -> u128 {
        1 << (self.fraction_bits() - 1)
    }

    fn is_nan(self, value: u128) -> bool {
        value & !self.sign() > self.infinity()
    }

    /// The NaN `value` in the format `to`, quiet, with its sign and the top of its payload.
    fn convert_nan(self, value: u128, to: Self) -> u128 {
        let payload = value << (128 - self.fraction_bits()) >> (128 - to.fraction_bits());
        to.nan() | payload | if value & self.sign() != 0 { to.sign() } else { 0 }
    }
}

/// A rounding mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are named as in IEEE 754")]
pub enum Rounding {
    TiesToEven,
    TiesToAway,
    TowardZero,
    TowardNegative,
    TowardPositive,
}

impl From<Rounding> for Round {
    fn from(rounding: Rounding) -> Self {
        match rounding {
            Rounding::TiesToEven => Self::NearestTiesToEven,
            Rounding::TiesToAway => Self::NearestTiesToAway,
            Rounding::TowardZero => Self::TowardZero,
            Rounding::TowardNegative => Self::TowardNegative,
            Rounding::TowardPositive => Self::TowardPositive,
        }
    }
}

/// Which NaN an operation gives. IEEE 754 leaves that to the processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NanRule {
    /// Always the one without a payload.
    Canonical,
    /// The first input that is one, made quiet. A new one is negative.
    First,
    /// The input with the largest payload, made quiet. A new one is negative.
    Largest,
    /// The first signalling input, or else the first quiet one, with an addend counted first. A new
    /// one is positive.
    SignallingFirst,
    /// Any, as in LLVM IR: its sign and payload are undefined.
    Unspecified,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    /// C's `fmod`.
    Rem,
    MulAdd,
    Sqrt,
    RoundToIntegral,
    Convert(Format),
    /// Saturates, and gives zero for a NaN.
    ToInteger {
        bits: u8,
        is_signed: bool,
    },
    /// From a magnitude, and a second input that says whether it is negative.
    FromInteger {
        is_wide: bool,
    },
    Less,
    Equal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FloatOp {
    pub arithmetic: Arithmetic,
    pub format: Format,
    pub rounding: Rounding,
    pub nans: NanRule,
}

/// Runs `$body` with `$float` as the type of `$format`.
macro_rules! with_type {
    ($format:expr, $float:ident => $body:expr) => {
        match $format {
            Format::Half => with_type!(@ ieee::Half, $float, $body),
            Format::BFloat => with_type!(@ ieee::BFloat, $float, $body),
            Format::Single => with_type!(@ ieee::Single, $float, $body),
            Format::Double => with_type!(@ ieee::Double, $float, $body),
            Format::X87 => with_type!(@ ieee::X87DoubleExtended, $float, $body),
            Format::Quad => with_type!(@ ieee::Quad, $float, $body),
        }
    };
    (@ $type:ty, $float:ident, $body:expr) => {{
        type $float = $type;
        $body
    }};
}

impl FloatOp {
    pub(crate) fn result_bits(self) -> u32 {
        match self.arithmetic {
            Arithmetic::Convert(to) => to.bits(),
            Arithmetic::ToInteger { bits, .. } => bits.into(),
            Arithmetic::Less | Arithmetic::Equal => 1,
            _ => self.format.bits(),
        }
    }

    pub(crate) fn is_wide(self) -> bool {
        self.format.bits().max(self.result_bits()) > 64
            || self.arithmetic == Arithmetic::FromInteger { is_wide: true }
    }

    /// How many of its inputs are floats.
    fn arity(self) -> usize {
        use Arithmetic::*;
        match self.arithmetic {
            FromInteger { .. } => 0,
            Sqrt | RoundToIntegral | Convert(_) | ToInteger { .. } => 1,
            Add | Sub | Mul | Div | Rem | Less | Equal => 2,
            MulAdd => 3,
        }
    }

    /// Each input and the result are a low and a high word.
    pub(crate) fn apply(self, inputs: [[Word; 2]; 3]) -> [Word; 2] {
        let join = |part: fn(Word) -> u64| {
            inputs.map(|[low, high]| u128::from(part(high)) << 64 | u128::from(part(low)))
        };
        let (values, undefined) = (join(|it| it.bits), join(|it| it.undefined));
        let (bits, open) = self.on_numbers(values);
        let all = u128::MAX >> (128 - self.result_bits());
        // A NaN with an unspecified payload is still a NaN.
        let nan = self.format.nan();
        let is_vague = |at: usize| {
            undefined[at] != 0 && (at >= self.arity() || values[at] & !undefined[at] & nan != nan)
        };
        let poison = if join(|it| it.poison) == [0; 3] { 0 } else { all };
        let undefined = match self.arithmetic {
            _ if (0..3).any(is_vague) || poison != 0 => all,
            Arithmetic::Less | Arithmetic::Equal | Arithmetic::ToInteger { .. } => 0,
            _ if undefined != [0; 3] => open | all & !self.result_format().nan(),
            _ => open,
        };
        [0, 64].map(|shift| Word {
            bits: ((bits & all) >> shift) as u64,
            undefined: (undefined >> shift) as u64,
            poison: (poison >> shift) as u64,
        })
    }

    fn result_format(self) -> Format {
        if let Arithmetic::Convert(to) = self.arithmetic { to } else { self.format }
    }

    /// The result, and those of its bits that are unspecified.
    fn on_numbers(self, values: [u128; 3]) -> (u128, u128) {
        let result = with_type!(self.format, F => self.calculate::<F>(values));
        let to = self.result_format();
        match self.arithmetic {
            Arithmetic::Less | Arithmetic::Equal | Arithmetic::ToInteger { .. } => (result, 0),
            _ if to.is_nan(result) => self.choose_nan(values),
            _ => (result, 0),
        }
    }

    fn calculate<F: Float + FloatConvert<ieee::Quad>>(self, values: [u128; 3]) -> u128 {
        let ([a, b, c], round) = (values.map(F::from_bits), self.rounding.into());
        let result = match self.arithmetic {
            Arithmetic::Add => a.add_r(b, round).value,
            Arithmetic::Sub => a.sub_r(b, round).value,
            Arithmetic::Mul => a.mul_r(b, round).value,
            Arithmetic::Div => a.div_r(b, round).value,
            Arithmetic::Rem => a.c_fmod(b).value,
            Arithmetic::MulAdd => a.mul_add_r(b, c, round).value,
            Arithmetic::Sqrt => square_root(a, round),
            Arithmetic::RoundToIntegral => a.round_to_integral(round).value,
            Arithmetic::FromInteger { .. } if values[1] != 0 => {
                -F::from_u128_r(values[0], -round).value
            }
            Arithmetic::FromInteger { .. } => F::from_u128_r(values[0], round).value,
            Arithmetic::Convert(to) => {
                // Every other format fits in a quad, so only the second step rounds.
                let exact: ieee::Quad = a.convert(&mut false).value;
                return with_type!(to, T => FloatConvert::<T>::convert_r(exact, round, &mut false).value.to_bits());
            }
            Arithmetic::ToInteger { .. } if a.is_nan() => return 0,
            Arithmetic::ToInteger { bits, is_signed: true } => {
                return a.to_i128_r(bits.into(), round, &mut false).value.cast_unsigned();
            }
            Arithmetic::ToInteger { bits, .. } => {
                return a.to_u128_r(bits.into(), round, &mut false).value;
            }
            Arithmetic::Less => return u128::from(a < b),
            Arithmetic::Equal => return u128::from(a == b),
        };
        result.to_bits()
    }

    fn choose_nan(self, values: [u128; 3]) -> (u128, u128) {
        let (from, to) = (self.format, self.result_format());
        let nans = || values[..self.arity()].iter().copied().filter(|&it| from.is_nan(it));
        let signalling = |it: &u128| it & from.quiet() == 0;
        let (chosen, new) = match self.nans {
            NanRule::Canonical => (None, to.nan()),
            NanRule::First => (nans().next(), to.nan() | to.sign()),
            NanRule::Largest => (
                nans().max_by_key(|it| (it & !from.sign(), it & from.sign() == 0)),
                to.nan() | to.sign(),
            ),
            NanRule::SignallingFirst => {
                let addend = Some(values[2]).filter(|&it| self.arity() == 3 && from.is_nan(it));
                let ordered = || addend.into_iter().chain(nans());
                // Infinity times zero is invalid, and that outranks a quiet addend.
                let [a, b, _] = values.map(|it| it & !from.sign());
                let is_invalid = self.arity() == 3 && a.min(b) == 0 && a.max(b) == from.infinity();
                (ordered().find(signalling).or(ordered().next().filter(|_| !is_invalid)), to.nan())
            }
            NanRule::Unspecified => {
                // LLVM may fold `x * 1.0` to `x`, which then stays signalling.
                let quiet = if nans().any(|it| signalling(&it)) { to.quiet() } else { 0 };
                return (to.nan(), to.sign() | (to.quiet() - 1) | quiet);
            }
        };
        (chosen.map_or(new, |it| from.convert_nan(it, to)), 0)
    }
}

/// The soft-float crate has none. The root of the significand is taken as an integer, with two more
/// bits than the format has and a last one that says whether anything was left over.
fn square_root<F: Float>(value: F, round: Round) -> F {
    if value.is_negative() && !value.is_zero() {
        return F::NAN;
    }
    if !value.is_finite_non_zero() {
        return value;
    }
    let precision = F::PRECISION as i32;
    let exponent = value.ilogb() + 1 - precision;
    let significand = value.scalbn(-exponent).to_u128(128).value;
    let padding = precision + 4 + (exponent - precision).rem_euclid(2);
    let square = BigUint::from(significand) << padding;
    let root = square.sqrt();
    let is_inexact = &root * &root != square;
    let root = u128::try_from(root).expect("a quad's root has 116 bits");
    let bits = root << 1 | u128::from(is_inexact);
    // Parsing scales and rounds in one step, where converting the integer could overflow a half.
    let text = format!("0x{bits:x}p{}", (exponent - padding) / 2 - 1);
    F::from_str_r(&text, round).expect("a hexadecimal float").value
}
