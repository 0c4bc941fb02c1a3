//! The numbers in `INLINEASM &"text", EXTRA, FLAG, operands..., FLAG, operands...`.
//!
//! A flag word holds the id of a register class or of a memory constraint, and those ids shift
//! between releases. So the tables given here must be narrowed to one with [`Tables::at`].

use std::ops::Range;

use super::tables::{NameKind, Tables};
use crate::model::name::names;
use crate::model::{
    AsmDialect, AsmEffect, AsmExtraInfo, AsmGroup, AsmGroupKind, Instruction, Keyword, Operand,
    OperandKind,
};

/// The index of the operand that says what the assembly does.
pub(crate) const EXTRA_INFO: usize = 1;

const INTEL_DIALECT: i64 = 4;

fn effect_bit(effect: AsmEffect) -> i64 {
    match effect {
        AsmEffect::SideEffect => 1,
        AsmEffect::AlignStack => 2,
        AsmEffect::MayLoad => 8,
        AsmEffect::MayStore => 16,
        AsmEffect::IsConvergent => 32,
        AsmEffect::Unwind => 64,
    }
}

#[inline]
pub(crate) fn is_inline_asm(instruction: &Instruction) -> bool {
    names!["INLINEASM", "INLINEASM_BR"].contains(&instruction.opcode)
}

/// Whether `instruction` is inline assembly whose flags do not rule out `effect`.
pub(crate) fn may_have(instruction: &Instruction, effect: AsmEffect) -> bool {
    is_inline_asm(instruction)
        && match instruction.operands.get(EXTRA_INFO).map(|operand| &operand.kind) {
            Some(OperandKind::Immediate(word)) => word & effect_bit(effect) != 0,
            Some(OperandKind::AsmExtraInfo(info)) => info.effects.contains(effect),
            _ => true,
        }
}

/// What an extra-info word says, unless it has a bit that no release defines.
pub(crate) fn decode_extra_info(word: i64) -> Option<AsmExtraInfo> {
    let dialect = if word & INTEL_DIALECT == 0 { AsmDialect::Att } else { AsmDialect::Intel };
    let effects = AsmEffect::ALL.iter().copied().filter(|&it| word & effect_bit(it) != 0).collect();
    Some(AsmExtraInfo { effects, dialect }).filter(|&info| encode_extra_info(info) == word)
}

pub(crate) fn encode_extra_info(info: AsmExtraInfo) -> i64 {
    let dialect = if info.dialect == AsmDialect::Intel { INTEL_DIALECT } else { 0 };
    info.effects.iter().map(effect_bit).sum::<i64>() + dialect
}

/// A flag operand and the operands that it describes, by their indices in the instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Group {
    pub flag: usize,
    /// This ends with the instruction, even where the flag word promises more.
    pub operands: Range<usize>,
}

/// The groups of an instruction, which has none unless it is inline assembly.
pub(crate) fn groups(instruction: &Instruction) -> impl Iterator<Item = Group> {
    let operands = if is_inline_asm(instruction) { &instruction.operands[..] } else { &[] };
    let group_at = move |flag: usize| {
        let count = match operands.get(flag)?.kind {
            OperandKind::Immediate(word) => FlagWord::new(word)?.operand_count(),
            OperandKind::AsmGroup(_) => symbolic_operand_count(&operands[flag + 1..]),
            _ => return None,
        };
        Some(Group { flag, operands: flag + 1..operands.len().min(flag + 1 + count) })
    };
    std::iter::successors(group_at(EXTRA_INFO + 1), move |group| group_at(group.operands.end))
}

/// Trunk's words give no count: a group runs to the next one, or to what trails the last.
fn symbolic_operand_count(following: &[Operand]) -> usize {
    let is_flag = |operand: &Operand| matches!(operand.kind, OperandKind::AsmGroup(_));
    let trails = |operand: &Operand| match &operand.kind {
        OperandKind::Register(register) => register.is_implicit(),
        kind => matches!(kind, OperandKind::Metadata(_)),
    };
    let after_first = following.iter().skip(1).take_while(|operand| !trails(operand));
    following.iter().position(is_flag).unwrap_or_else(|| 1 + after_first.count())
}

/// The number that opens a group: LLVM's `InlineAsm::Flag`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FlagWord(u32);

impl FlagWord {
    const KIND: u32 = 0x7;
    /// The kind of a function's address. It has a memory constraint, and llc calls it `mem` too.
    const FUNCTION: u32 = 7;
    const MAX_OPERANDS: u32 = 0x1fff;
    const FOLDABLE: u32 = 1 << 30;
    const TIED: u32 = 1 << 31;

    /// The word with that value, unless it has no kind or is over 32 bits.
    pub(crate) fn new(value: i64) -> Option<Self> {
        let word = u32::try_from(value).or(i32::try_from(value).map(i32::cast_unsigned)).ok()?;
        (word & Self::KIND != 0).then_some(Self(word))
    }

    pub(crate) fn value(self) -> i64 {
        self.0.into()
    }

    pub(crate) fn operand_count(self) -> usize {
        (self.0 >> 3 & Self::MAX_OPERANDS) as usize
    }

    /// Whether it stands for a function's address, which an [`AsmGroup`] cannot tell from memory.
    pub(crate) fn is_function(self) -> bool {
        self.0 & Self::KIND == Self::FUNCTION
    }

    /// The word decoded without tables, and so without its class or memory constraint.
    pub(crate) fn outline(self) -> AsmGroup {
        let kind = AsmGroupKind::ALL.get((self.0 & Self::KIND) as usize - 1);
        let kind = kind.copied().unwrap_or(AsmGroupKind::Memory);
        let tied_to = (self.0 & Self::TIED != 0).then_some(self.0 >> 16 & 0x7fff);
        let foldable = tied_to.is_none() && self.0 & Self::FOLDABLE != 0;
        AsmGroup { kind, constraint: None, tied_to, foldable }
    }

    /// Whether it holds the id of a class or a memory constraint, and so depends on the release.
    pub(crate) fn has_constraint(self) -> bool {
        self.constraint_field() != 0
    }

    fn constraint_field(self) -> u32 {
        if self.0 & Self::TIED == 0 { self.0 >> 16 & 0x3fff } else { 0 }
    }

    /// What it means in the release of `tables`, unless they lack its class or constraint.
    pub(crate) fn decode(self, tables: Tables<'_>) -> Option<AsmGroup> {
        let group = self.outline();
        let constraint = match (self.constraint_field(), group.kind) {
            (0, _) => return Some(group),
            (code, AsmGroupKind::Memory) => tables.name_of(NameKind::MemoryConstraint, code)?,
            (field, _) => tables.class_with_id(field - 1)?.display_name,
        };
        Some(AsmGroup { constraint: Some(constraint.into()), ..group })
    }

    /// The word for a group of so many operands in the release of `tables`, if it has one.
    pub(crate) fn encode(group: AsmGroup, operands: usize, tables: Tables<'_>) -> Option<Self> {
        let kind = AsmGroupKind::ALL.iter().position(|&kind| kind == group.kind)? as u32 + 1;
        let count = u32::try_from(operands).ok().filter(|&count| count <= Self::MAX_OPERANDS)?;
        let upper = match (group.tied_to, group.constraint) {
            (Some(tied), _) => (tied <= 0x7fff).then_some(Self::TIED | tied << 16)?,
            (None, None) => 0,
            (None, Some(name)) if group.kind == AsmGroupKind::Memory => {
                tables.number_of(NameKind::MemoryConstraint, &name)? << 16
            }
            (None, Some(name)) => (tables.class(&name.to_ascii_lowercase())?.id + 1) << 16,
        };
        let foldable = if group.foldable && group.tied_to.is_none() { Self::FOLDABLE } else { 0 };
        Some(Self(kind | count << 3 | upper | foldable))
    }

    /// The word re-encoded for `group`, keeping its operand count and any `Func` kind.
    pub(crate) fn with(self, group: AsmGroup, tables: Tables<'_>) -> Option<Self> {
        let word = Self::encode(group, self.operand_count(), tables)?;
        let stays_function = self.is_function() && group.kind == AsmGroupKind::Memory;
        Some(if stays_function { Self(word.0 | Self::FUNCTION) } else { word })
    }
}

/// What llc's comment on a flag word says, as in `4456458 /* regdef:GR64 */`.
///
/// The comment on a `Func` word is wrong: llc prints its constraint code as if it were a class id.
pub(crate) fn commented_group(flag: &Operand) -> Option<AsmGroup> {
    if FlagWord::new(flag.as_immediate()?)?.is_function() {
        return None;
    }
    let mut words = flag.comment()?.split_whitespace();
    let mut head = words.next()?.splitn(2, ':');
    let mut group = AsmGroup::new(AsmGroupKind::from_keyword(head.next()?)?);
    group.constraint = head.next().map(Into::into);
    for word in words {
        match word {
            "foldable" => group.foldable = true,
            _ => group.tied_to = Some(word.strip_prefix("tiedto:$")?.parse().ok()?),
        }
    }
    // For a tied memory operand llc prints the tie's number as a constraint too.
    group.constraint = group.constraint.filter(|_| group.tied_to.is_none());
    Some(group)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::LlvmVersion;
    use crate::target::tables::TableSet;

    static TABLES: TableSet = TableSet::built_in();

    fn x86(major: u8) -> Tables<'static> {
        TABLES.target("x86_64").unwrap().at(LlvmVersion::new(major).unwrap()).unwrap()
    }

    fn meaning(word: i64, major: u8) -> String {
        let group = FlagWord::new(word).unwrap().decode(x86(major)).unwrap();
        assert_eq!(FlagWord::new(word).unwrap().with(group, x86(major)).unwrap().value(), word);
        Operand::from(OperandKind::AsmGroup(group)).to_string()
    }

    #[test]
    fn a_word_means_what_its_release_says() {
        assert_eq!(meaning(2228234, 13), "regdef:GR32");
        assert_eq!(meaning(2228234, 14), "regdef:FR32");
        assert_eq!(meaning(262190, 15), "mem:o");
        assert_eq!(meaning(262190, 16), "mem:m");
        assert_eq!(meaning(262159, 22), "mem:m");
        assert_eq!(meaning(2147549193, 22), "reguse tiedto:$1");
        assert_eq!(meaning(5046281 | 1 << 30, 22), "reguse:GR64_NOREX2 foldable");
        assert_eq!(FlagWord::new(0x3fff_000a).unwrap().decode(x86(22)), None);
    }

    #[test]
    fn groups_are_found_by_count_or_by_word() {
        let spans = |text: &str| -> Vec<_> {
            groups(&text.parse().unwrap()).map(|group| (group.flag, group.operands.len())).collect()
        };
        let rest = "%stack.0, 1, $noreg, 0, $noreg";
        let numbers = format!("INLINEASM &\"\", 1, 262190, {rest}, 13, 7, !3");
        let words = format!("INLINEASM &\"\", attdialect, mem:m, {rest}, imm, 7, implicit $rsp");
        assert_eq!(spans(&numbers), [(2, 5), (8, 1)]);
        assert_eq!(spans(&words), [(2, 5), (8, 1)]);
        assert_eq!(spans("INLINEASM &\"\", 1, 262190, 4"), [(2, 1)]);
        assert_eq!(spans("OTHER 0, 1, 13, 7"), []);
    }

    #[test]
    fn comments_and_extra_info_are_read() {
        let asm: Instruction = "INLINEASM &\"\", 9, 4456458 /* regdef:GR64 */".parse().unwrap();
        assert_eq!(commented_group(&asm.operands[2]).unwrap().constraint.unwrap(), "GR64");
        let info = Operand::from(OperandKind::AsmExtraInfo(decode_extra_info(13).unwrap()));
        assert_eq!(info.to_string(), "sideeffect mayload inteldialect");
        assert_eq!(decode_extra_info(128), None);
    }
}
