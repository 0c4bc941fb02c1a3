//! What a file's code says about its target and release, when nothing else does.

use std::any::Any;

use rustc_hash::FxHashSet;

use super::Target;
use super::inline_asm::{self, FlagWord};
use super::tables::{NameKind, OpcodeFlag, TableSet, Tables};
use crate::model::name::names;
use crate::model::yaml::{Map, Value};
use crate::model::{
    AsmGroup, Function, Instruction, InstructionFlag, LlvmVersion, MemorySize, Module, Name,
    OperandKind, Register, Releases, ScalarType, Summary, Type,
};

/// All that some functions say.
pub(crate) struct Evidence {
    /// The releases that have every key of the functions. `None` if no single release does.
    pub(super) by_keys: Option<Releases>,
    has_syntax_of_23: bool,
    has_syntax_before_23: bool,
    names: FxHashSet<(NameKind, Name)>,
    /// The keys under `machineFunctionInfo:`.
    target_keys: FxHashSet<Name>,
    /// Each opcode with its number of explicit operands.
    forms: FxHashSet<(Name, usize)>,
    /// The numbers of inline assembly, each with what its comment says.
    commented: FxHashSet<(i64, AsmGroup)>,
}

impl Summary for Evidence {}

impl Default for Evidence {
    fn default() -> Self {
        Self {
            by_keys: Some(Releases::ALL),
            has_syntax_of_23: false,
            has_syntax_before_23: false,
            names: FxHashSet::default(),
            target_keys: FxHashSet::default(),
            forms: FxHashSet::default(),
            commented: FxHashSet::default(),
        }
    }
}

impl Evidence {
    pub(crate) fn of(function: &Function) -> Self {
        let mut evidence = Self::default();
        evidence.add(function);
        evidence
    }

    pub(crate) fn of_module(module: &Module) -> Self {
        let mut evidence = Self::default();
        module.functions().for_each(|function| evidence.add(function));
        evidence
    }

    pub(crate) fn add(&mut self, function: &Function) {
        if let Some(summary) =
            function.source.summary.as_deref().and_then(|it| (it as &dyn Any).downcast_ref())
        {
            return self.merge(summary);
        }
        self.narrow_keys(function.releases());
        for (entry, _) in function.properties().records("registers") {
            // Unlike other keys, llc writes the last two only for the registers that have a value.
            let [class, split_from, assigned] =
                entry.members_named(names!["class", "split-from", "assigned-phys"]);
            self.has_syntax_of_23 |= split_from.or(assigned).is_some();
            let class = class.and_then(|it| it.value().as_text());
            if let Some(class) = class.filter(|it| !names![""].contains(it)) {
                self.add_name(NameKind::Class, class);
            }
        }
        let info = function.properties().get("machineFunctionInfo").and_then(Value::as_map);
        self.target_keys.extend(info.into_iter().flat_map(Map::members).filter_map(|it| it.key));
        function.instructions().for_each(|id| self.add_instruction(&function[id]));
    }

    fn merge(&mut self, other: &Self) {
        self.narrow_keys(other.by_keys);
        self.has_syntax_of_23 |= other.has_syntax_of_23;
        self.has_syntax_before_23 |= other.has_syntax_before_23;
        self.names.extend(&other.names);
        self.target_keys.extend(&other.target_keys);
        self.forms.extend(&other.forms);
        self.commented.extend(&other.commented);
    }

    fn narrow_keys(&mut self, releases: Option<Releases>) {
        self.by_keys = self.by_keys.zip(releases).and_then(|(own, other)| own.intersect(other));
    }

    fn add_instruction(&mut self, instruction: &Instruction) {
        let has_immediate = instruction.has_subreg_immediate();
        self.has_syntax_before_23 |= has_immediate == Some(true);
        self.has_syntax_of_23 |= has_immediate == Some(false)
            || instruction.flags.contains(InstructionFlag::LiveRangeSplit)
            || (instruction.memory.iter())
                .any(|it| matches!(it.size, MemorySize::Type(ty) if is_int_or_float(ty)));
        let mut form = (instruction.opcode, instruction.operands.len());
        for operand in &instruction.operands {
            match &operand.kind {
                OperandKind::Register(operand) => {
                    form.1 -= usize::from(operand.is_implicit());
                    self.has_syntax_of_23 |= operand.ty().is_some_and(is_int_or_float);
                    operand.class.inspect(|&class| self.add_name(NameKind::Class, class));
                    if let Register::Physical(name) = operand.register {
                        self.add_name(NameKind::Register, name);
                    }
                }
                OperandKind::AsmExtraInfo(_) | OperandKind::AsmGroup(_) => {
                    self.has_syntax_of_23 = true
                }
                _ => {}
            }
        }
        if !self.forms.contains(&form) {
            self.forms.insert(form);
            self.add_name(NameKind::Opcode, instruction.opcode);
        }
        if !inline_asm::is_inline_asm(instruction) {
            return;
        }
        let flags = inline_asm::groups(instruction).map(|it| &instruction.operands[it.flag]);
        let both = flags.filter_map(|it| it.as_immediate().zip(inline_asm::commented_group(it)));
        self.commented.extend(both.filter(|(_, group)| group.constraint.is_some()));
    }

    /// Nearly every name has been seen before, and looking is quicker than inserting.
    #[inline]
    fn add_name(&mut self, kind: NameKind, name: Name) {
        if !self.names.contains(&(kind, name)) {
            self.names.insert((kind, name));
        }
    }

    /// Whether there is syntax that no release before LLVM 23 reads, and none that 23 refuses.
    pub(crate) fn is_in_syntax_of_23(&self, target: Option<&Target>) -> bool {
        let keys = target.map_or(&[][..], |target| target.backend().rules.keys);
        let mut new_keys = keys.iter().filter(|key| key.releases.oldest() > LlvmVersion::NEWEST);
        let has_new_key = new_keys.any(|key| self.target_keys.contains(&key.name.into()));
        (self.has_syntax_of_23 || has_new_key) && !self.has_syntax_before_23
    }

    /// Whether an opcode, a register or a class has one of these names.
    pub(super) fn has_any(&self, names: &[&str]) -> bool {
        self.names.iter().any(|(_, name)| names.contains(&name.as_str()))
    }

    /// The only target that has all of the names. llc writes no triple into a file that it compiled
    /// under `-march`, so the names may be the only clue.
    pub(super) fn target(&self, set: &TableSet) -> Option<Target> {
        let all = if self.fits(set.common()) { Vec::new() } else { set.targets() };
        let mut fitting = all.into_iter().filter(|&tables| self.fits(tables));
        let only = fitting.next().filter(|_| fitting.next().is_none())?;
        only.architectures().next().map(Target::new)
    }

    fn fits(&self, tables: Tables<'_>) -> bool {
        self.names.iter().filter(|&&(_, name)| name != "_").all(|&(kind, name)| {
            tables.has(kind, &name) || kind == NameKind::Class && tables.has(NameKind::Bank, &name)
        })
    }

    /// Keeps the releases that have all of the names, and then those that fit the most instructions.
    pub(super) fn narrow_by_code(&self, releases: &mut Vec<LlvmVersion>, tables: Tables<'_>) {
        narrow(releases, |release| tables.at(release).is_some_and(|tables| self.fits(tables)));
        let misfits = |release: LlvmVersion| {
            let fits = |&(name, count): &(Name, usize)| {
                let opcode = tables.at(release).and_then(|tables| tables.opcode(&name));
                opcode.is_some_and(|it| it.operands.len() == count || it.is(OpcodeFlag::Variadic))
            };
            self.forms.iter().filter(|form| !fits(form)).count()
        };
        let fewest = releases.iter().copied().map(misfits).min();
        releases.retain(|&release| Some(misfits(release)) == fewest);
    }

    /// Keeps the releases in which the numbers of inline assembly mean what their comments say.
    pub(super) fn narrow_by_assembly(&self, releases: &mut Vec<LlvmVersion>, tables: Tables<'_>) {
        narrow(releases, |release| {
            let decode = |word| FlagWord::new(word)?.decode(tables.at(release)?);
            self.commented.iter().all(|&(word, group)| decode(word) == Some(group))
        });
    }
}

/// `i32` or `f32`, and not `s32`.
fn is_int_or_float(ty: Type) -> bool {
    let (Type::Scalar(element) | Type::Vector { element, .. }) = ty;
    !matches!(element, ScalarType::Bits(_) | ScalarType::Pointer(_))
}

/// Keeps the releases that fit, unless none does.
pub(super) fn narrow(releases: &mut Vec<LlvmVersion>, fits: impl Fn(LlvmVersion) -> bool) {
    let fitting: Vec<_> = releases.iter().copied().filter(|&release| fits(release)).collect();
    if !fitting.is_empty() {
        *releases = fitting;
    }
}
