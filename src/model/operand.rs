//! The operands of an instruction.

mod extras;

use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use super::flags::keywords;
use super::pool::{Interned, pooled};
use super::{
    AsmExtraInfo, AsmGroup, Cfi, CfiDirective, FloatLiteral, IntLiteral, IrName, Label, Metadata,
    Name, Origin, Register, RegisterOperand, Span, is_default,
};
use extras::{Extras, PackedExtras};

/// One operand, with its target flags and its `/* */` comment.
///
/// Numbers, registers and each kind convert into one with `into`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(from = "OperandFields", into = "OperandFields")]
pub struct Operand {
    /// What it is.
    pub kind: OperandKind,
    extras: PackedExtras,
}

impl Operand {
    #[inline]
    pub(crate) fn parsed(kind: OperandKind, span: Span) -> Self {
        Self { kind, extras: PackedExtras::plain(span) }
    }

    /// The register with its flags, if this is a register operand.
    pub fn as_register(&self) -> Option<&RegisterOperand> {
        if let OperandKind::Register(register) = &self.kind { Some(register) } else { None }
    }

    /// The register operand that it is, for editing.
    pub fn as_register_mut(&mut self) -> Option<&mut RegisterOperand> {
        if let OperandKind::Register(register) = &mut self.kind { Some(register) } else { None }
    }

    /// The value, if this is a plain immediate.
    pub fn as_immediate(&self) -> Option<i64> {
        if let OperandKind::Immediate(value) = self.kind { Some(value) } else { None }
    }

    /// The block, if this is a `%bb` operand.
    pub fn as_block(&self) -> Option<BlockRef> {
        if let OperandKind::Block(block) = self.kind { Some(block) } else { None }
    }

    /// The contents of `target-flags(...)`.
    #[inline]
    pub fn target_flags(&self) -> &'static [TargetFlag] {
        self.extras.rare().map_or(&[], |extras| &extras.target_flags)
    }

    /// Replaces its target flags.
    pub fn set_target_flags(&mut self, flags: Vec<TargetFlag>) {
        self.extras.edit(|extras| extras.target_flags = flags);
    }

    /// The text of its `/* */` comment.
    #[inline]
    pub fn comment(&self) -> Option<&'static str> {
        self.extras.rare()?.comment.map(Name::as_str)
    }

    /// Sets its comment. Line breaks become spaces, and `*/` becomes `* /`.
    pub fn set_comment(&mut self, text: Option<&str>) {
        let comment = text.map(str::trim).map(|text| match text.contains(['\n', '\r', '*']) {
            true => text
                .lines()
                .flat_map(|line| line.split('\r'))
                .map(str::trim)
                .collect::<Vec<_>>()
                .join(" ")
                .replace("*/", "* /")
                .into(),
            false => text.into(),
        });
        self.extras.edit(|extras| extras.comment = comment);
    }

    /// Where it was parsed from, its flags included and its comment not.
    #[inline]
    pub fn span(&self) -> Option<Span> {
        Origin::from(self.extras.span()).span()
    }

    pub(crate) fn set_span(&mut self, span: Span) {
        self.extras.set_span(span);
    }
}

// An `Operand` in the JSON.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(deny_unknown_fields)]
struct OperandFields {
    /// What it is.
    kind: OperandKind,
    /// The contents of `target-flags(...)`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    target_flags: Vec<TargetFlag>,
    #[serde(default, skip_serializing_if = "is_default")]
    comment: Option<Name>,
}

impl From<OperandFields> for Operand {
    fn from(OperandFields { kind, target_flags, comment }: OperandFields) -> Self {
        let mut operand = Self::from(kind);
        operand.extras.edit(|it| (it.target_flags, it.comment) = (target_flags, comment));
        operand
    }
}

impl From<Operand> for OperandFields {
    fn from(Operand { kind, extras }: Operand) -> Self {
        let Extras { target_flags, comment, .. } = extras.unpack();
        Self { kind, target_flags, comment }
    }
}

/// The kinds of operand.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum OperandKind {
    /// `killed %3`, `implicit-def $eflags`
    Register(RegisterOperand),
    /// `-7`
    Immediate(i64),
    /// `.id0_VALU_DEP_1`: an immediate in the target's words, without the dot.
    Mnemonic(Name),
    /// `i32 7`
    Int(IntLiteral),
    /// `float 1.000000e+00`
    Float(FloatLiteral),
    /// `%bb.2`
    Block(BlockRef),
    /// `%stack.0.x`
    Stack(StackRef),
    /// `%fixed-stack.0`
    FixedStack(u32),
    /// `%jump-table.0`
    JumpTable(u32),
    /// `%subreg.sub0`
    SubRegisterIndex(Name),
    /// `@g + 8`, `%const.0`: an address that is known at link time.
    Symbol {
        /// What the address is measured from.
        symbol: Symbol,
        /// The bytes added to it.
        #[serde(default, skip_serializing_if = "is_default")]
        offset: i64,
    },
    /// `!7`, `!DIExpression()`
    Metadata(Metadata),
    /// `csr_64`
    RegisterMask(Name),
    /// `CustomRegMask($rbx,$rbp)`
    CustomRegisterMask(#[cfg_attr(test, schemars(with = "Vec<Name>"))] ThinVec<Name>),
    /// `liveout($eax)`
    LiveOut(#[cfg_attr(test, schemars(with = "Vec<Name>"))] ThinVec<Name>),
    /// `intrinsic(@llvm.trap)`
    Intrinsic(Name),
    /// `intpred(eq)`
    IntPredicate(IntPredicate),
    /// `floatpred(oeq)`
    FloatPredicate(FloatPredicate),
    /// `shufflemask(0, undef)`, with `None` for `undef`.
    ShuffleMask(#[cfg_attr(test, schemars(with = "Vec<Option<i32>>"))] ThinVec<Option<i32>>),
    /// `dbg-instr-ref(1, 0)`
    DebugInstructionRef {
        /// The `debug-instr-number` of the instruction.
        instruction: u32,
        /// The index of its operand.
        operand: u32,
    },
    /// `lanemask(0x0000000000000003)`
    LaneMask(u64),
    /// `offset $rbp, -16`
    Cfi(Box<Cfi>),
    /// A CFI directive of a fork or a later release, as text: `val_offset $x19, -16`.
    UnknownCfi(Name),
    /// `sideeffect attdialect`
    AsmExtraInfo(AsmExtraInfo),
    /// `regdef:GR32`
    AsmGroup(AsmGroup),
}

/// An address that an operand can add an offset to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Symbol {
    /// `@g`
    Global(IrName),
    /// `&memcpy`, and the text of inline assembly.
    External(Name),
    /// `<mcsymbol .Ltmp0>`
    Mc(Label),
    /// `%const.0`
    Constant(u32),
    /// `target-index(amdgpu-constdata-start)`, with `None` for `<unknown>`.
    TargetIndex(Option<Name>),
    /// `blockaddress(@f, %ir-block.b)`
    BlockAddress(BlockAddress),
}

/// The address of an IR block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(from = "BlockAddressFields", into = "BlockAddressFields")]
pub struct BlockAddress(Interned<BlockAddressFields>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(deny_unknown_fields)]
struct BlockAddressFields {
    /// The function.
    function: IrName,
    /// Its IR block.
    block: IrName,
}

pooled!(BlockAddressFields);

impl BlockAddress {
    /// `blockaddress(@function, %ir-block.block)`
    pub fn new(function: IrName, block: IrName) -> Self {
        BlockAddressFields { function, block }.into()
    }

    /// The function.
    pub fn function(self) -> IrName {
        self.0.get().function
    }

    /// Its IR block.
    pub fn block(self) -> IrName {
        self.0.get().block
    }
}

impl From<BlockAddressFields> for BlockAddress {
    fn from(fields: BlockAddressFields) -> Self {
        Self(Interned::new(&fields))
    }
}

impl From<BlockAddress> for BlockAddressFields {
    fn from(address: BlockAddress) -> Self {
        address.0.get().clone()
    }
}

/// A reference to a block: `%bb.2`, `%bb.2.exit`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct BlockRef {
    /// The number in the block's header.
    pub number: u32,
    /// The name of its IR block, where it is written.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<Label>,
}

impl BlockRef {
    /// `%bb.number`
    pub fn new(number: u32) -> Self {
        Self { number, name: None }
    }
}

/// A reference to a stack object: `%stack.0`, `%stack.0.x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct StackRef {
    /// The object's `id` under `stack:`.
    pub id: u32,
    /// The name of its `alloca`, where it is written.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<Label>,
}

impl StackRef {
    /// `%stack.id`
    pub fn new(id: u32) -> Self {
        Self { id, name: None }
    }
}

/// An entry of `target-flags(...)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TargetFlag {
    /// `x86-plt`
    Named(Name),
    /// What llc prints for a flag that it has no name for.
    Lost(LostFlag),
}

keywords! {
    /// llc's placeholders for a target flag without a name.
    pub enum LostFlag {
        Any = "<unknown>",
        Direct = "<unknown target flag>",
        Bitmask = "<unknown bitmask target flag>",
    }
}

keywords! {
    /// A comparison of integers.
    pub enum IntPredicate {
        Eq = "eq", Ne = "ne",
        Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle",
        Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
    }
}

keywords! {
    /// A comparison of floating-point numbers.
    pub enum FloatPredicate {
        False = "false", True = "true",
        Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", Uno = "uno",
    }
}

impl From<OperandKind> for Operand {
    fn from(kind: OperandKind) -> Self {
        Self::parsed(kind, Span::default())
    }
}

macro_rules! operand_from {
    ($($ty:ty => $make:expr,)*) => {$(
        impl From<$ty> for Operand {
            fn from(value: $ty) -> Self {
                $make(value).into()
            }
        }
    )*};
}

operand_from! {
    i64 => OperandKind::Immediate,
    RegisterOperand => OperandKind::Register,
    Register => RegisterOperand::new,
    IntLiteral => OperandKind::Int,
    FloatLiteral => OperandKind::Float,
    BlockRef => OperandKind::Block,
    StackRef => OperandKind::Stack,
    Metadata => OperandKind::Metadata,
    Symbol => |symbol| OperandKind::Symbol { symbol, offset: 0 },
    CfiDirective => |directive| OperandKind::Cfi(Box::new(Cfi::from(directive))),
}
