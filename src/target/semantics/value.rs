//! The expressions in which a target says what an instruction computes.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Sub};

use crate::target::machine::PhysReg;

/// A row of bytes, the lowest first. `+`, `-`, `*`, `&`, `|`, `^` and `!` combine values.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value {
    /// The operand with this index. A register is as wide as the opcode's class for it. Anything
    /// else is a number, and a symbol or a stack object stands for its address.
    Operand(usize),
    /// A register that no operand has to name.
    Register(PhysReg),
    /// Eight bytes.
    Number(i64),
    /// So many of the lowest bytes.
    Low(Box<Value>, u32),
    /// The same bytes, with the two halves exchanged.
    Swapped(Box<Value>),
    /// Arithmetic on 64 bits. Narrower inputs are extended with zeros.
    Binary(Operator, Box<[Value; 2]>),
    /// Eight bytes that depend on nothing but this name and this input.
    Opaque(&'static str, Box<Value>),
    /// So many bytes of memory at an address, or else as many as their destination takes.
    Load(Box<Value>, Option<u32>),
}

/// What [`Value::Binary`] computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operator {
    /// The sum.
    Add,
    /// The product.
    Multiply,
    /// The bits of both.
    And,
    /// The bits of either.
    Or,
    /// The bits of just one.
    Xor,
    /// As many bytes of the first as the second says, extended with their sign.
    SignExtend,
    /// The first, a register with a word for each thread, with the second in this thread's word.
    WriteLane(u8),
    /// The word that the first holds for the thread that the second names.
    ReadLane,
}

impl Value {
    /// `operator` on this and `other`.
    #[must_use]
    pub fn combine(self, operator: Operator, other: impl Into<Self>) -> Self {
        match (operator, self, other.into()) {
            (Operator::Add, Self::Number(a), Self::Number(b)) => Self::Number(a.wrapping_add(b)),
            (Operator::Multiply, Self::Number(a), Self::Number(b)) => {
                Self::Number(a.wrapping_mul(b))
            }
            (Operator::Add, it, Self::Number(0))
            | (Operator::Add, Self::Number(0), it)
            | (Operator::Multiply, it, Self::Number(1)) => it,
            (_, one, other) => Self::Binary(operator, Box::new([one, other])),
        }
    }

    /// Its lowest `bytes`.
    #[must_use]
    pub fn low(self, bytes: u32) -> Self {
        Self::Low(Box::new(self), bytes)
    }

    /// The same bytes, with the two halves exchanged.
    #[must_use]
    pub fn swapped(self) -> Self {
        Self::Swapped(Box::new(self))
    }

    /// Its lowest `bytes`, extended to eight with their sign.
    #[must_use]
    pub fn signed(self, bytes: u32) -> Self {
        self.low(bytes).combine(Operator::SignExtend, i64::from(bytes))
    }

    /// It, extended to eight bytes with zeros.
    #[must_use]
    pub fn unsigned(self) -> Self {
        self | 0
    }

    /// Some function of it, which `name` tells from others.
    #[must_use]
    pub fn opaque(self, name: &'static str) -> Self {
        Self::Opaque(name, Box::new(self))
    }

    /// Whether working it out reads memory.
    pub(crate) fn loads(&self) -> bool {
        match self {
            Self::Load(..) => true,
            Self::Low(inner, _) | Self::Swapped(inner) | Self::Opaque(_, inner) => inner.loads(),
            Self::Binary(_, inputs) => inputs.iter().any(Self::loads),
            Self::Operand(_) | Self::Register(_) | Self::Number(_) => false,
        }
    }

    /// The `bytes` at this address.
    #[must_use]
    pub fn load(self, bytes: u32) -> Self {
        Self::Load(Box::new(self), Some(bytes))
    }

    /// As many bytes at this address as their destination takes.
    #[must_use]
    pub fn load_whole(self) -> Self {
        Self::Load(Box::new(self), None)
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Number(number)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $operator:ident,)*) => {$(
        impl<T: Into<Value>> $name<T> for Value {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.combine(Operator::$operator, other)
            }
        }
    )*};
}

operators! { Add add Add, Mul mul Multiply, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, }

impl<T: Into<Value>> Sub<T> for Value {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self.combine(Operator::Add, other.into().combine(Operator::Multiply, -1))
    }
}

impl Not for Value {
    type Output = Self;

    fn not(self) -> Self {
        self.combine(Operator::Xor, -1)
    }
}
