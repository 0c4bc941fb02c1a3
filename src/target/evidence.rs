//! What a file's code says about its target and release, when nothing else does.

use rustc_hash::FxHashSet;

use super::Target;
use super::inline_asm::{self, FlagWord};
use super::tables::{NameKind, OpcodeFlag, TableSet, Tables};
use crate::model::{LlvmVersion, Module, Name, Register};

/// The names that a module's code uses.
pub(super) struct Vocabulary {
    names: FxHashSet<(NameKind, Name)>,
    /// Each opcode with its number of explicit operands.
    forms: FxHashSet<(Name, usize)>,
}

impl Vocabulary {
    pub(super) fn of(module: &Module) -> Self {
        let (mut names, mut forms) = (FxHashSet::default(), FxHashSet::default());
        for function in module.functions() {
            names.extend(function.registers().filter_map(|it| Some((NameKind::Class, it.class?))));
            for instruction in function.instructions().map(|id| &function[id]) {
                forms.insert((instruction.opcode, instruction.explicit_operands().count()));
                for operand in instruction.registers() {
                    names.extend(operand.class.map(|class| (NameKind::Class, class)));
                    if let Register::Physical(name) = operand.register {
                        names.insert((NameKind::Register, name));
                    }
                }
            }
        }
        names.extend(forms.iter().map(|&(opcode, _)| (NameKind::Opcode, opcode)));
        names.retain(|&(_, name)| name != "_");
        Self { names, forms }
    }

    /// The only target that has all of the names. llc writes no triple into a file that it compiled
    /// under `-march`, so this may be all that tells.
    pub(super) fn target(&self, set: &TableSet) -> Option<Target> {
        let all = if self.fits(set.common()) { Vec::new() } else { set.targets() };
        let mut fitting = all.into_iter().filter(|&tables| self.fits(tables));
        let only = fitting.next().filter(|_| fitting.next().is_none())?;
        only.architectures().next().map(Target::new)
    }

    fn fits(&self, tables: Tables<'_>) -> bool {
        self.names.iter().all(|&(kind, name)| {
            tables.has(kind, &name) || kind == NameKind::Class && tables.has(NameKind::Bank, &name)
        })
    }

    /// Keeps the releases that have all of the names, and then those that fit the most instructions.
    pub(super) fn narrow(&self, releases: &mut Vec<LlvmVersion>, tables: Tables<'_>) {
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
}

/// Keeps the releases in which the numbers of inline assembly mean what their comments say.
pub(super) fn narrow_by_assembly(
    releases: &mut Vec<LlvmVersion>,
    module: &Module,
    tables: Tables<'_>,
) {
    if releases.len() < 2 {
        return;
    }
    let mut commented = FxHashSet::default();
    for function in module.functions() {
        for instruction in function.instructions().map(|id| &function[id]) {
            let flags = inline_asm::groups(instruction).map(|it| &instruction.operands[it.flag]);
            let both =
                flags.filter_map(|it| it.as_immediate().zip(inline_asm::commented_group(it)));
            commented.extend(both.filter(|(_, group)| group.constraint.is_some()));
        }
    }
    narrow(releases, |release| {
        let decode = |word| FlagWord::new(word)?.decode(tables.at(release)?);
        commented.iter().all(|&(word, group)| decode(word) == Some(group))
    });
}

/// Keeps the releases that fit, unless none does.
fn narrow(releases: &mut Vec<LlvmVersion>, fits: impl Fn(LlvmVersion) -> bool) {
    let fitting: Vec<_> = releases.iter().copied().filter(|&release| fits(release)).collect();
    if !fitting.is_empty() {
        *releases = fitting;
    }
}
