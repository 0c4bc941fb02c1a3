//! Instructions.

use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use super::flags::keywords;
use super::name::names;
use super::{
    BlockRef, Flags, InnerOrigin, IrName, Label, MemoryOperand, Metadata, Name, Operand,
    OperandKind, Origin, Register, RegisterOperand, Span, is_default,
};
use crate::support::sort;

/// `defs = flags OPCODE operands, clauses :: memory operands`
///
/// Build one from parts, or parse one from text:
///
/// ```
/// use mirkit::model::{Instruction, Register};
///
/// let built = Instruction::new("MOV32ri").def(Register::physical("eax")).operand(7);
/// assert_eq!(built, "$eax = MOV32ri 7".parse()?);
/// # Ok::<(), mirkit::Diagnostic>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Instruction {
    /// The opcode.
    pub opcode: Name,
    /// `frame-setup` and its like.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flags: Flags<InstructionFlag>,
    /// The flags that mirkit does not know, with spaces between them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) unknown_flags: Option<Name>,
    /// All operands, numbered as in LLVM: those left of `=` come first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub operands: Vec<Operand>,
    /// What is attached after the operands.
    #[serde(default, skip_serializing_if = "ThinVec::is_empty")]
    #[cfg_attr(test, schemars(with = "Vec<Clause>"))]
    pub clauses: ThinVec<Clause>,
    /// What follows `::`.
    #[serde(default, skip_serializing_if = "ThinVec::is_empty")]
    #[cfg_attr(test, schemars(with = "Vec<MemoryOperand>"))]
    pub memory: ThinVec<MemoryOperand>,
    #[serde(skip)]
    pub(crate) origin: Origin,
    #[serde(skip)]
    pub(crate) opcode_origin: InnerOrigin,
}

impl Instruction {
    /// An instruction with no operands.
    pub fn new(opcode: impl Into<Name>) -> Self {
        Self {
            opcode: opcode.into(),
            flags: Flags::default(),
            unknown_flags: None,
            operands: Vec::new(),
            clauses: ThinVec::new(),
            memory: ThinVec::new(),
            origin: Origin::default(),
            opcode_origin: InnerOrigin::default(),
        }
    }

    /// Appends an operand that writes `register`.
    #[must_use]
    pub fn def(self, register: Register) -> Self {
        self.operand(RegisterOperand::def(register))
    }

    /// Appends an operand.
    #[must_use]
    pub fn operand(mut self, operand: impl Into<Operand>) -> Self {
        self.operands.push(operand.into());
        self
    }

    /// The explicit operands. llc moves them ahead of the implicit registers, wherever they are
    /// written.
    pub(crate) fn explicit_operands(&self) -> impl Iterator<Item = &Operand> {
        self.operands.iter().filter(|it| it.as_register().is_none_or(|it| !it.is_implicit()))
    }

    /// Its register operands.
    pub fn registers(&self) -> impl Iterator<Item = &RegisterOperand> {
        self.operands.iter().filter_map(Operand::as_register)
    }

    /// Its register operands, for editing.
    pub fn registers_mut(&mut self) -> impl Iterator<Item = &mut RegisterOperand> {
        self.operands.iter_mut().filter_map(Operand::as_register_mut)
    }

    /// The blocks that its operands name, for editing.
    pub(crate) fn blocks_mut(&mut self) -> impl Iterator<Item = &mut BlockRef> {
        self.operands.iter_mut().filter_map(|operand| match &mut operand.kind {
            OperandKind::Block(block) => Some(block),
            _ => None,
        })
    }

    /// The registers that it writes, implicit ones included.
    pub fn defs(&self) -> impl Iterator<Item = Register> {
        self.registers().filter(|operand| operand.is_def()).map(|operand| operand.register)
    }

    /// The registers that it names without writing them, implicit ones included.
    ///
    /// This goes by spelling: it counts `undef` operands, and misses that a write of a sub-register
    /// reads the rest. [`View::accesses`](crate::analysis::View::accesses) gives the exact reads.
    pub fn uses(&self) -> impl Iterator<Item = Register> {
        let used = self.registers().filter(|operand| !operand.is_def());
        used.map(|operand| operand.register).filter(|&register| register != Register::None)
    }

    /// How many operands stand left of `=`: the explicit defs that lead the list.
    pub fn leading_defs(&self) -> usize {
        let stands_left = |operand: &&Operand| {
            let register = operand.as_register().filter(|_| operand.target_flags().is_empty());
            register.is_some_and(|register| register.is_def() && !register.is_implicit())
        };
        self.operands.iter().take_while(stands_left).count()
    }

    /// For a `SUBREG_TO_REG`, whether it has the immediate that followed its def up to LLVM 22.
    pub(crate) fn has_subreg_immediate(&self) -> Option<bool> {
        let second = self.operands.get(1).filter(|_| names!["SUBREG_TO_REG"] == &[self.opcode])?;
        match self.explicit_operands().count() {
            3 => second.as_register().map(|_| false),
            4 => second.as_immediate().map(|_| true),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn is_phi(&self) -> bool {
        names!["PHI", "G_PHI"].contains(&self.opcode)
    }

    /// Whether it is `DBG_VALUE` or its like, and so generates no code.
    #[inline]
    pub fn is_debug(&self) -> bool {
        names!["DBG_VALUE", "DBG_VALUE_LIST", "DBG_INSTR_REF", "DBG_PHI", "DBG_LABEL"]
            .contains(&self.opcode)
    }

    /// Attaches `clause` in place of any of its kind, in the order that llc demands.
    pub fn set_clause(&mut self, clause: Clause) {
        self.clauses.retain(|other| other.rank() != clause.rank());
        self.clauses.push(clause);
        sort::by_key(&mut self.clauses, |clause| clause.rank());
    }

    /// Its flags from a fork, or from a release later than mirkit knows. They print after the others.
    pub fn unknown_flags(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.unknown_flags.into_iter().flat_map(|flags| flags.as_str().split(' '))
    }

    /// Where it was parsed from, without indentation or a trailing comment.
    #[inline]
    pub fn span(&self) -> Option<Span> {
        self.origin.span()
    }

    /// Where its opcode was parsed from.
    #[inline]
    pub fn opcode_span(&self) -> Option<Span> {
        self.span().map(|whole| self.opcode_origin.span_in(whole))
    }
}

keywords! {
    /// A flag of an instruction.
    pub enum InstructionFlag {
        FrameSetup = "frame-setup",
        FrameDestroy = "frame-destroy",
        NoNans = "nnan",
        NoInfinities = "ninf",
        NoSignedZeros = "nsz",
        AllowReciprocal = "arcp",
        Contract = "contract",
        ApproximateFunctions = "afn",
        Reassociate = "reassoc",
        NoUnsignedWrap = "nuw",
        NoSignedWrap = "nsw",
        Exact = "exact",
        NoFpExcept = "nofpexcept",
        NoMerge = "nomerge",
        Unpredictable = "unpredictable",
        NoConvergent = "noconvergent",
        NonNegative = "nneg",
        Disjoint = "disjoint",
        NoUnsignedSignedWrap = "nusw",
        SameSign = "samesign",
        InBounds = "inbounds",
        LiveRangeSplit = "lr-split",
        NonNull = "nonnull",
    }
}

/// Something attached to an instruction that is not an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Clause {
    /// `pre-instr-symbol <mcsymbol a>`
    PreInstrSymbol(Label),
    /// `post-instr-symbol <mcsymbol a>`
    PostInstrSymbol(Label),
    /// `heap-alloc-marker !3`
    HeapAllocMarker(Metadata),
    /// `pcsections !3`
    PcSections(Metadata),
    /// `mmra !3`
    Mmra(Metadata),
    /// `cfi-type 12345`
    CfiType(u32),
    /// `deactivation-symbol @g`
    DeactivationSymbol(IrName),
    /// `debug-instr-number 1`
    DebugInstrNumber(u32),
    /// `debug-location !3`
    DebugLocation(Metadata),
}

impl Clause {
    /// In the only order that llc reads them.
    pub(crate) const KEYWORDS: [&str; 9] = [
        "pre-instr-symbol",
        "post-instr-symbol",
        "heap-alloc-marker",
        "pcsections",
        "mmra",
        "cfi-type",
        "deactivation-symbol",
        "debug-instr-number",
        "debug-location",
    ];

    pub(crate) fn rank(self) -> usize {
        match self {
            Self::PreInstrSymbol(_) => 0,
            Self::PostInstrSymbol(_) => 1,
            Self::HeapAllocMarker(_) => 2,
            Self::PcSections(_) => 3,
            Self::Mmra(_) => 4,
            Self::CfiType(_) => 5,
            Self::DeactivationSymbol(_) => 6,
            Self::DebugInstrNumber(_) => 7,
            Self::DebugLocation(_) => 8,
        }
    }

    /// The word that introduces it.
    pub fn keyword(self) -> &'static str {
        Self::KEYWORDS[self.rank()]
    }
}
