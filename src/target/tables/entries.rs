//! What the tables say about a name, read from the text that src/driver/llc/tables/dump.cpp prints.

/// A kind of name. Names are spelt as in MIR, without a sigil such as `$`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NameKind {
    /// `ADD32rr`, `COPY`.
    Opcode,
    /// `eax`. `noreg` is not one.
    Register,
    /// `gr32`.
    Class,
    /// `gpr`. A class of the same name takes precedence.
    Bank,
    /// `sub_8bit`.
    SubRegisterIndex,
    /// `csr_64`.
    Mask,
    /// `x86-plt`: a target flag that can only come first in `target-flags(...)`.
    DirectFlag,
    /// `aarch64-nc`: a target flag that combines with others.
    BitmaskFlag,
    /// `aarch64-suppress-pair`: a memory operand's target flag, without its quotes.
    MemoryFlag,
    /// `amdgpu-constdata-start`.
    TargetIndex,
    /// `sgpr-spill`: a `stack-id` that the target supports.
    StackId,
    /// `llvm.memcpy`, without a type suffix. The same for every target.
    Intrinsic,
    /// `m`, as in inline assembly's `mem:m`. The same for every target.
    MemoryConstraint,
}

impl NameKind {
    pub(crate) fn section(self) -> &'static str {
        match self {
            Self::Opcode => "opcode",
            Self::Register => "register",
            Self::Class => "class",
            Self::Bank => "bank",
            Self::SubRegisterIndex => "sub-register-index",
            Self::Mask => "mask",
            Self::DirectFlag => "direct-flag",
            Self::BitmaskFlag => "bitmask-flag",
            Self::MemoryFlag => "memory-flag",
            Self::TargetIndex => "target-index",
            Self::StackId => "stack-id",
            Self::Intrinsic => "intrinsic",
            Self::MemoryConstraint => "memory-constraint",
        }
    }
}

/// The description of an opcode: LLVM's `MCInstrDesc`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Opcode {
    /// How many of the first operands are defs.
    pub defs: usize,
    /// The explicit operands, defs first. A variadic opcode takes more.
    pub operands: Vec<OperandInfo>,
    /// The registers that it always writes.
    pub implicit_defs: Vec<String>,
    /// The registers that it always reads.
    pub implicit_uses: Vec<String>,
    /// A bit for each letter.
    flags: u128,
}

/// A property of an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum OpcodeFlag {
    /// Takes any number of operands after those described.
    Variadic = b'v',
    /// Those further operands are defs.
    VariadicOpsAreDefs = b'd',
    /// Calls a function.
    Call = b'c',
    /// Leaves the function.
    Return = b'r',
    /// Branches, with or without a condition.
    Branch = b'b',
    /// Branches to a computed address.
    IndirectBranch = b'i',
    /// Control never reaches the next instruction.
    Barrier = b'x',
    /// Belongs at the end of a block.
    Terminator = b't',
    /// May read memory.
    MayLoad = b'l',
    /// May write memory.
    MayStore = b's',
    /// Has effects that its operands and other flags do not show.
    SideEffects = b'e',
    /// Is one of GlobalISel's generic opcodes, such as `G_ADD`.
    PreIselGeneric = b'g',
    /// Has no encoding of its own.
    Pseudo = b'u',
    /// Is `PHI` or `G_PHI`.
    Phi = b'p',
    /// Can swap two of its operands. This and the flags below are not in tables of format 1.
    Commutable = b'm',
    /// Copies one register to another.
    MoveRegister = b'M',
    /// Puts a constant in a register.
    MoveImmediate = b'I',
    /// May be computed again in place of a reload.
    Rematerializable = b'R',
    /// Generates no code.
    Meta = b'z',
    /// Compares its operands.
    Compare = b'C',
    /// Picks one of two values.
    Select = b'S',
    /// Can be made to run under a condition.
    Predicable = b'P',
    /// Must not come to depend on more control flow.
    Convergent = b'V',
    /// May raise a floating-point exception.
    MayRaiseFpException = b'f',
    /// Is followed by a delay slot.
    HasDelaySlot = b'y',
    /// Opens a call's frame.
    CallFrameSetup = b'F',
    /// Closes a call's frame.
    CallFrameDestroy = b'D',
}

impl Opcode {
    /// Whether it has this property.
    pub fn is(&self, flag: OpcodeFlag) -> bool {
        self.flags & (1 << flag as u8) != 0
    }

    /// Whether this is a direct, unconditional branch.
    pub fn is_jump(&self) -> bool {
        use OpcodeFlag::{Barrier, Branch, IndirectBranch};
        self.is(Branch) && self.is(Barrier) && !self.is(IndirectBranch)
    }

    pub(super) fn read(text: &str) -> Option<Self> {
        let [flags, defs, operands, implicit_defs, implicit_uses] = fields(text, ';')?;
        Some(Self {
            defs: defs.parse().ok()?,
            operands: operands.split_whitespace().map(OperandInfo::read).collect::<Option<_>>()?,
            implicit_defs: implicit_defs.split_whitespace().map(str::to_owned).collect(),
            implicit_uses: implicit_uses.split_whitespace().map(str::to_owned).collect(),
            flags: flags.bytes().fold(0, |all, letter| all | 1u128.unbounded_shl(letter.into())),
        })
    }
}

/// The description of one explicit operand: LLVM's `MCOperandInfo`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OperandInfo {
    /// What goes here.
    pub ty: OperandType,
    /// The class of a register here, unless it depends on the pointer width or the hardware mode.
    /// Some subtargets allow only a part of it.
    pub class: Option<String>,
    /// The index of the def that this use must share a register with.
    pub tied_to: Option<usize>,
    /// A def that is written before the uses are read.
    pub early_clobber: bool,
    /// A def that may be `$noreg`, such as ARM's `cc_out`.
    pub optional_def: bool,
    /// Part of the condition under which the instruction runs.
    pub predicate: bool,
}

/// What an opcode expects of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OperandType {
    /// The description does not say.
    Unknown,
    /// Anything but a register.
    Immediate,
    /// A register, or a stack object in its place.
    Register,
    /// A part of an address.
    Memory,
    /// An address relative to the instruction, such as a block.
    PcRelative,
    /// A register with the same type as the other operands of this type index.
    Generic(u8),
    /// An immediate of a generic opcode.
    GenericImmediate,
    /// Something that only the target's own verifier understands.
    TargetSpecific,
}

impl OperandInfo {
    fn read(text: &str) -> Option<Self> {
        let [ty, flags, tied_to, class] = fields(text, ',')?;
        let ty = match ty {
            "u" => OperandType::Unknown,
            "i" => OperandType::Immediate,
            "r" => OperandType::Register,
            "m" => OperandType::Memory,
            "p" => OperandType::PcRelative,
            "g" => OperandType::GenericImmediate,
            "t" => OperandType::TargetSpecific,
            index => OperandType::Generic(index.parse().ok()?),
        };
        Some(Self {
            ty,
            class: (!class.is_empty()).then(|| class.to_owned()),
            tied_to: tied_to.parse().ok(),
            early_clobber: flags.contains('e'),
            optional_def: flags.contains('o'),
            predicate: flags.contains('p'),
        })
    }
}

/// A register class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegisterClass<'a> {
    /// Its name in its original case, as the comments of inline assembly spell it: `GR32`.
    pub display_name: &'a str,
    /// Its number, which shifts between releases.
    pub id: u32,
    /// Whether a virtual register may have it.
    pub allocatable: bool,
}

impl<'a> RegisterClass<'a> {
    pub(super) fn read(text: &'a str) -> Option<Self> {
        let [flags, id, display_name] = fields(text, ';')?;
        Some(Self { display_name, id: id.parse().ok()?, allocatable: flags.contains('a') })
    }
}

/// The first `N` fields of `text`. Later ones are left for later versions of mirkit.
pub(crate) fn fields<const N: usize>(text: &str, separator: char) -> Option<[&str; N]> {
    let mut parts = text.split(separator);
    let mut fields = [""; N];
    for field in &mut fields {
        *field = parts.next()?;
    }
    Some(fields)
}
