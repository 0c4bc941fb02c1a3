//! What a machine knows about an opcode beyond its description.

use std::sync::{PoisonError, RwLock};

use rustc_hash::FxHashMap;

use super::rows::runs;
use super::{ClassId, Machine};
use crate::model::{BlockRef, Instruction, Name, Operand, Register};
use crate::target::tables::{NameKind, Opcode, fields};

/// The register form of an opcode that has a load or a store folded into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unfolded<'t> {
    /// `ADD32rr`, for `ADD32rm`.
    pub opcode: &'t str,
    /// The operand of that opcode which the address stands in for.
    pub operand: usize,
    /// Whether the folded form reads that operand from memory.
    pub loads: bool,
    /// Whether it writes its result to memory.
    pub stores: bool,
}

/// An opcode's `TSFlags` and target-specific operand types. Empty if the tables lack them.
#[derive(Clone, Copy, Default)]
struct Encoding<'t> {
    flags: &'t str,
    operands: &'t str,
}

impl<'t> Encoding<'t> {
    fn target_flags(self) -> Option<u64> {
        u64::from_str_radix(self.flags, 16).ok()
    }

    /// The operand's type, and the way in which its class varies.
    fn operand(self, index: usize) -> Option<(&'t str, &'t str)> {
        self.operands.split(' ').nth(index)?.split_once(',')
    }
}

/// All that the tables say about an opcode, which takes several searches to find.
pub(crate) struct ResolvedOpcode {
    pub description: Opcode,
    /// For each operand, as [`Machine::operand_classes`].
    pub classes: Vec<Vec<ClassId>>,
    pub target_flags: Option<u64>,
}

#[derive(Default)]
pub(super) struct OpcodeCache {
    positions: RwLock<FxHashMap<Name, usize>>,
    resolved: boxcar::Vec<ResolvedOpcode>,
}

impl<'t> Machine<'t> {
    /// Looks each opcode up once, for all functions.
    pub(crate) fn resolve(&self, opcode: Name) -> Option<&ResolvedOpcode> {
        let OpcodeCache { positions, resolved } = &*self.opcodes;
        if let Some(&position) =
            positions.read().unwrap_or_else(PoisonError::into_inner).get(&opcode)
        {
            return resolved.get(position);
        }
        let (description, encoding) = (self.opcode(&opcode)?.clone(), self.encoding(&opcode));
        let classes = (0..description.operands.len())
            .map(|it| self.classes_in(&description, encoding, it))
            .collect();
        let position = resolved.push(ResolvedOpcode {
            description,
            classes,
            target_flags: encoding.target_flags(),
        });
        positions.write().unwrap_or_else(PoisonError::into_inner).insert(opcode, position);
        resolved.get(position)
    }

    /// The description of an opcode.
    pub fn opcode(&self, name: &str) -> Option<&'t Opcode> {
        self.tables.opcode(name)
    }

    /// The classes that operand `index` may ask for. There are several where the subtarget decides,
    /// and none where any register will do.
    pub fn operand_classes(&self, opcode: &str, index: usize) -> Vec<ClassId> {
        let classes = |it| self.classes_in(it, self.encoding(opcode), index);
        self.opcode(opcode).map(classes).unwrap_or_default()
    }

    fn classes_in(
        &self,
        description: &Opcode,
        encoding: Encoding<'_>,
        index: usize,
    ) -> Vec<ClassId> {
        let fixed = description.operands.get(index).and_then(|it| it.class.as_deref());
        let varying = || {
            let way = encoding.operand(index)?.1.parse().ok()?;
            self.samples.varying_classes.get(&way).cloned()
        };
        fixed.map(|name| Vec::from_iter(self.class(name))).or_else(varying).unwrap_or_default()
    }

    /// The opcode's `TSFlags`, whose bits each target defines anew in each release.
    pub fn target_flags(&self, opcode: &str) -> Option<u64> {
        self.encoding(opcode).target_flags()
    }

    /// The target's own type of operand `index`, counted from `OPERAND_FIRST_TARGET`.
    pub fn target_operand_type(&self, opcode: &str, index: usize) -> Option<u32> {
        self.encoding(opcode).operand(index)?.0.parse().ok()
    }

    fn encoding(&self, opcode: &str) -> Encoding<'t> {
        let row = self.tables.row("encoding", opcode).and_then(|row| fields(row, ';'));
        row.map(|[flags, operands]| Encoding { flags, operands }).unwrap_or_default()
    }

    /// The register form of `opcode`, where LLVM can take the memory access out again.
    pub fn unfolded(&self, opcode: &str) -> Option<Unfolded<'t>> {
        let [opcode, operand, access] = fields(self.tables.row("unfolded", opcode)?, ';')?;
        let (loads, stores) = (access.contains('l'), access.contains('s'));
        Some(Unfolded { opcode, operand: operand.parse().ok()?, loads, stores })
    }

    /// Whether GlobalISel's `bank` holds the registers of `class`. `None` if there is no such bank.
    pub fn bank_covers(&self, bank: &str, class: ClassId) -> Option<bool> {
        let covered = self.tables.row(NameKind::Bank.section(), bank)?;
        Some(runs(covered, self.file.classes.len())?.contains(class.index()))
    }

    /// The target's unconditional branch to `block`, unless that depends on an open choice.
    pub fn jump(&self, block: BlockRef) -> Option<Instruction> {
        let mut forms =
            self.samples.architectures.iter().map(|it| self.tables.numbered("jumps", it));
        let mut words =
            forms.next()?.filter(|&first| forms.all(|it| it == Some(first)))?.split(' ');
        let mut jump = Instruction::new(words.next()?);
        for word in words {
            jump.operands.push(match word {
                "bb" => block.into(),
                "_" => Register::None.into(),
                number => Operand::from(number.parse::<i64>().ok()?),
            });
        }
        let description = self.opcode(&jump.opcode)?;
        (description.implicit_defs.is_empty() && description.implicit_uses.is_empty())
            .then_some(jump)
    }
}
