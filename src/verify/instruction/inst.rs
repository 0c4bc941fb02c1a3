//! One instruction as its rules see it: operands in llc's order, with their names resolved.

use smallvec::SmallVec;

use crate::analysis::Reg;
use crate::model::{
    InstId, Instruction, Name, Operand, OperandKind, Register, RegisterFlag, RegisterOperand, Type,
};
use crate::support::sort;
use crate::target::inline_asm::is_inline_asm;
use crate::target::machine::{ClassId, PhysReg};
use crate::target::tables::{NameKind, Opcode, OpcodeFlag};
use crate::verify::context::{Context, Query};
use crate::verify::{Finding, Location, Rule};

/// Why a rule went no further.
pub(crate) enum Stop {
    Found(Box<Finding>),
    CannotTell,
}

pub(crate) type Checked<T = ()> = Result<T, Stop>;

impl<T> From<Finding> for Checked<T> {
    fn from(finding: Finding) -> Self {
        Err(Stop::Found(Box::new(finding)))
    }
}

type Classes = SmallVec<[ClassId; 4]>;

/// What the tables say about an opcode.
pub(super) struct OpcodeInfo<'a> {
    description: &'a Opcode,
    /// For each operand, the classes that it may ask for.
    classes: Vec<Classes>,
    is_generic: bool,
    target_flags: u64,
}

impl<'a> OpcodeInfo<'a> {
    pub(super) fn of(cx: &Context<'a>, id: InstId) -> Option<Self> {
        let (opcode, description) = (cx.function[id].opcode, cx.opcode(id)?);
        let resolved = cx.machine.and_then(|machine| machine.resolve(opcode));
        let mut classes = Vec::new();
        if let (Some(machine), Some(resolved)) = (cx.machine, resolved) {
            let name = |class| machine.class_name(class);
            classes.extend(resolved.classes.iter().zip(&description.operands).map(
                |(all, info)| {
                    let mut classes = Classes::from_slice(all);
                    if info.class.is_none() {
                        classes.retain(|&mut it| {
                            cx.cached(Query::MaySelect(it), || {
                                (cx.rules.may_select_class)(cx, name(it))
                            })
                        });
                        let has_unsampled = |&it: &ClassId| {
                            cx.cached(Query::HasUnsampled(it), || {
                                (cx.rules.has_unsampled_classes)(cx, name(it))
                            })
                        };
                        if classes.iter().any(has_unsampled) {
                            return Classes::new();
                        }
                    }
                    let is_asked = |asked| classes.iter().any(|&it| name(it) == asked);
                    if let Some((_, others)) =
                        cx.rules.alternative_classes.iter().find(|it| is_asked(it.0))
                    {
                        classes.extend(others.iter().filter_map(|&name| machine.class(name)));
                    }
                    classes
                },
            ));
        }
        Some(Self {
            description,
            classes,
            is_generic: description.is(OpcodeFlag::PreIselGeneric)
                && cx.tables?.common().has(NameKind::Opcode, &opcode),
            target_flags: resolved.and_then(|it| it.target_flags).unwrap_or(0),
        })
    }
}

/// How far GlobalISel claims to have got with the function.
#[derive(Clone, Copy)]
pub(super) struct GlobalIselState {
    pub has_banks: bool,
    pub is_selected: bool,
}

impl GlobalIselState {
    pub(super) fn of(cx: &Context) -> Self {
        let has = |key| cx.function.has_property(key);
        Self { has_banks: has("regBankSelected"), is_selected: has("selected") }
    }
}

pub(crate) struct Inst<'a> {
    pub cx: &'a Context<'a>,
    pub id: InstId,
    pub instruction: &'a Instruction,
    pub opcode: &'static str,
    pub description: &'a Opcode,
    /// llc moves the explicit ones ahead of the implicit ones, except in inline assembly.
    pub operands: &'a [Op<'a>],
    pub(super) stage: GlobalIselState,
    info: &'a OpcodeInfo<'a>,
}

#[derive(Clone, Copy)]
pub(crate) struct Op<'a> {
    pub place: Location,
    pub operand: &'a Operand,
    pub kind: RegKind,
    /// Its type, if it is a virtual register with one.
    pub ty: Option<Type>,
}

/// What an operand's register resolves to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RegKind {
    NotARegister,
    /// `$noreg`
    NoRegister,
    Physical(PhysReg),
    /// A virtual register of this class.
    Virtual(ClassId),
    /// A virtual register with no class, and perhaps a bank.
    Generic(Option<Name>),
    /// A register, a class or a bank that the machine lacks, or there is no machine.
    Unknown,
}

impl<'a> Inst<'a> {
    /// `operands` is room for them.
    pub(super) fn new<'c: 'a>(
        cx: &'a Context<'c>,
        stage: GlobalIselState,
        id: InstId,
        info: &'a OpcodeInfo<'a>,
        operands: &'a mut Vec<Op<'c>>,
    ) -> Self {
        let instruction = &cx.function[id];
        let resolve = |(index, operand)| Op::new(cx, Location::Operand(id, index), operand);
        operands.clear();
        operands.extend(instruction.operands.iter().enumerate().map(resolve));
        let is_implicit = |it: &Operand| it.as_register().is_some_and(RegisterOperand::is_implicit);
        let mut rest = instruction.operands.iter();
        if rest.any(is_implicit) && !rest.all(is_implicit) && !is_inline_asm(instruction) {
            sort::by_key(operands, Op::is_implicit);
        }
        let (opcode, description) = (instruction.opcode.as_str(), info.description);
        Self { cx, id, instruction, opcode, description, operands, stage, info }
    }

    /// Whether the opcode is one of the `G_` opcodes that all targets share.
    pub(super) fn is_generic(&self) -> bool {
        self.info.is_generic
    }

    /// The opcode's `TSFlags`.
    pub(crate) fn target_flags(&self) -> u64 {
        self.info.target_flags
    }

    /// The classes that the operand may ask for, which are none if any register will do.
    pub(crate) fn classes(&self, index: usize) -> &'a [ClassId] {
        self.info.classes.get(index).map_or(&[], Classes::as_slice)
    }

    /// The operands that the opcode describes.
    pub(crate) fn described(&self) -> &[Op<'a>] {
        &self.operands[..self.operands.len().min(self.description.operands.len())]
    }

    pub(crate) fn op(&self, index: usize) -> Checked<Op<'a>> {
        self.operands.get(index).copied().ok_or(Stop::CannotTell)
    }

    pub(crate) fn place(&self) -> Location {
        Location::Instruction(self.id)
    }

    /// Unless `holds`, reports "operand `index` of OPCODE must be `what`".
    pub(crate) fn require(&self, holds: bool, rule: Rule, index: usize, what: &str) -> Checked {
        if holds {
            return Ok(());
        }
        let message = format!("operand {index} of `{}` must be {what}", self.opcode);
        Finding::new(rule, self.op(index)?.place, message).into()
    }

    /// Unless `holds`, reports "OPCODE `predicate`".
    pub(crate) fn demand(&self, holds: bool, rule: Rule, predicate: &str) -> Checked {
        if holds {
            return Ok(());
        }
        Finding::new(rule, self.place(), format!("`{}` {predicate}", self.opcode)).into()
    }

    /// The value of an operand that must be an immediate.
    pub(crate) fn immediate(&self, index: usize) -> Checked<i64> {
        let op = self.op(index)?;
        self.require(op.is_immediate(), Rule::OperandKind, index, "an immediate")?;
        op.operand.as_immediate().ok_or(Stop::CannotTell)
    }

    /// Requires the operand to lie from `least` to `most`, if it is a number.
    pub(crate) fn within(&self, rule: Rule, index: usize, least: i64, most: i64) -> Checked {
        match self.op(index)?.operand.as_immediate() {
            Some(value) if !(least..=most).contains(&value) => {
                self.require(false, rule, index, &format!("from {least} to {most}"))
            }
            _ => Ok(()),
        }
    }
}

impl<'a> Op<'a> {
    #[inline]
    fn new(cx: &Context, place: Location, operand: &'a Operand) -> Self {
        let (kind, ty) = match operand.as_register().map(|it| it.register) {
            None => (RegKind::NotARegister, None),
            Some(Register::None) => (RegKind::NoRegister, None),
            Some(Register::Physical(name)) => {
                (cx.physical(name).map_or(RegKind::Unknown, RegKind::Physical), None)
            }
            Some(register)
                if let Some(view) = cx.view
                    && let Some(Reg::Virtual(it)) = view.register(register)
                    && let Some(class) = view.class(it) =>
            {
                (RegKind::Virtual(class), view.ty(it))
            }
            Some(register) => {
                let declared = cx.declarations().get(register).unwrap_or_default();
                (declared.class.map_or(RegKind::Unknown, |name| resolve(cx, name)), declared.ty)
            }
        };
        Self { place, operand, kind, ty }
    }

    pub(crate) fn named(&self) -> Option<&'a RegisterOperand> {
        self.operand.as_register()
    }

    /// The register as it is spelt, with `$noreg` for any other kind of operand.
    pub(crate) fn register(&self) -> Register {
        self.named().map_or(Register::None, |it| it.register)
    }

    /// The name of a physical register, without its `$`.
    pub(crate) fn physical_name(&self) -> Option<&'static str> {
        if let Register::Physical(name) = self.register() { Some(name.as_str()) } else { None }
    }

    pub(crate) fn sub_register(&self) -> Option<Name> {
        self.named()?.sub_register
    }

    pub(crate) fn has(&self, flag: RegisterFlag) -> bool {
        self.named().is_some_and(|it| it.flags.contains(flag))
    }

    pub(crate) fn is_register(&self) -> bool {
        self.kind != RegKind::NotARegister
    }

    pub(crate) fn is_def(&self) -> bool {
        self.has(RegisterFlag::Def)
    }

    pub(crate) fn is_implicit(&self) -> bool {
        self.has(RegisterFlag::Implicit)
    }

    /// Whether llc holds it as a plain number.
    pub(crate) fn is_immediate(&self) -> bool {
        use OperandKind::{AsmExtraInfo, AsmGroup, Immediate, Mnemonic, SubRegisterIndex};
        matches!(
            self.operand.kind,
            Immediate(_) | Mnemonic(_) | SubRegisterIndex(_) | AsmExtraInfo(_) | AsmGroup(_)
        )
    }

    pub(crate) fn is_frame_index(&self) -> bool {
        matches!(self.operand.kind, OperandKind::Stack(_) | OperandKind::FixedStack(_))
    }
}

/// What a virtual register is, by the name after its colon.
fn resolve(cx: &Context, name: Name) -> RegKind {
    let is_bank = || cx.view.is_some() || cx.tables.is_some_and(|it| it.has(NameKind::Bank, &name));
    match cx.machine.map(|machine| machine.class(name)) {
        Some(Some(class)) => RegKind::Virtual(class),
        _ if name == "_" => RegKind::Generic(None),
        Some(None) if is_bank() => RegKind::Generic(Some(name)),
        _ => RegKind::Unknown,
    }
}
