//! Takes an instruction through each release in turn: its opcode, and the operands that it needs.

use rustc_hash::FxHashMap;

use super::{UpgradeContext, pattern, problem, reshape};
use crate::Diagnostic;
use crate::model::{Instruction, LlvmVersion, Name, Register, RegisterOperand};
use crate::support::diagnostic::quote;
use crate::target::tables::{NameKind, Opcode, OpcodeFlag};
use crate::target::upgrades::Upgrades;

/// How many renames may be chained, as in `VINSERTF32x4Zrr`, `VINSERTF32X4Zrr`, `VINSERTF32X4Zrri`.
const MAX_RENAMES: usize = 3;

pub(super) struct Opcodes<'a> {
    plan: &'a UpgradeContext<'a>,
    rules: &'static Upgrades,
    descriptions: FxHashMap<(Name, LlvmVersion), Option<&'a Opcode>>,
}

impl<'a> Opcodes<'a> {
    pub(super) fn new(plan: &'a UpgradeContext<'a>) -> Self {
        Self { plan, rules: &plan.tables.backend().upgrades, descriptions: FxHashMap::default() }
    }

    fn describe(&mut self, name: Name, release: LlvmVersion) -> Option<&'a Opcode> {
        let look_up = || self.plan.tables.at(release)?.opcode(&name);
        *self.descriptions.entry((name, release)).or_insert_with(look_up)
    }

    /// Changes the instruction only if it gets all the way.
    pub(super) fn upgrade(&mut self, instruction: &mut Instruction) -> Result<(), Diagnostic> {
        let UpgradeContext { from, to, releases, .. } = *self.plan;
        // One that its own release would refuse is left for the final check to judge.
        let count = instruction.explicit_operands().count();
        let fits = |it: &&Opcode| it.operands.len() == count || it.is(OpcodeFlag::Variadic);
        let Some(mut old) = self.describe(instruction.opcode, from).filter(fits) else {
            return Ok(());
        };
        let oldest =
            releases.iter().find_map(|&it| self.describe(instruction.opcode, it)).unwrap_or(old);

        let mut upgraded = instruction.clone();
        for release in self.plan.tables.releases().filter(|&it| from < it && it <= to) {
            old = self.step(&mut upgraded, old, release).map_err(|what| {
                let message = format!("LLVM {release} {what} {}", quote(&instruction.opcode));
                problem(instruction.opcode_span(), message)
                    .with_help("rewrite this instruction by hand")
            })?;
        }
        add_implicit_operands(&mut upgraded, oldest, old);
        *instruction = upgraded;
        Ok(())
    }

    /// Takes an instruction described by `old` to `release`, and returns its description there.
    fn step(
        &mut self,
        instruction: &mut Instruction,
        old: &Opcode,
        release: LlvmVersion,
    ) -> Result<&'a Opcode, &'static str> {
        split_vsetvli(instruction, release);
        let is_renamed = self.describe(instruction.opcode, release).is_none();
        if is_renamed {
            instruction.opcode =
                self.new_name(instruction, old, release).ok_or("has no equivalent of")?;
        }
        let new = self.describe(instruction.opcode, release).ok_or("has no equivalent of")?;
        let opcode = instruction.opcode;
        let rules = self.rules.operands.iter();
        let mut rules =
            rules.filter(|it| it.0 == release.major() && pattern::matches(it.1, &opcode));
        let is_reshaped = rules.any(|&(_, _, before, after)| {
            reshape::apply(instruction, [old, new], [before, after], self.rules.immediates)
                .is_some()
        });
        let is_alike = old.operands.len() == new.operands.len() && old.defs == new.defs;
        let is_open = !is_renamed && new.is(OpcodeFlag::Variadic);
        if is_reshaped || is_alike || is_open { Ok(new) } else { Err("changed the operands of") }
    }

    fn new_name(
        &mut self,
        instruction: &Instruction,
        old: &Opcode,
        release: LlvmVersion,
    ) -> Option<Name> {
        let tables = self.plan.tables.at(release)?;
        if let Some(stem) = anonymous_stem(&instruction.opcode) {
            let mut names = tables.names(NameKind::Opcode);
            return names
                .find(|&name| anonymous_stem(name).unwrap_or(name) == stem)
                .map(Name::from);
        }
        let width = element_width(instruction, old).unwrap_or_default().to_string();
        let mut names = vec![instruction.opcode.to_string()];
        for _ in 0..MAX_RENAMES {
            let rules = self.rules.opcodes.iter().filter(|rule| rule.0 == release.major());
            let rewrite = |name| {
                rules.clone().filter_map(move |&(_, old, new)| pattern::rewrite(old, new, name))
            };
            names = names
                .iter()
                .map(String::as_str)
                .flat_map(rewrite)
                .map(|it| it.replace("{sew}", &width))
                .collect();
            if let Some(name) = names.iter().find(|name| tables.has(NameKind::Opcode, name)) {
                return Some(name.as_str().into());
            }
        }
        None
    }
}

/// RISC-V's `$x0` has a meaning of its own in a `vsetvli`, and each use of it has got an opcode.
fn split_vsetvli(instruction: &mut Instruction, release: LlvmVersion) {
    let (index, opcode) = match (release.major(), instruction.opcode.as_str()) {
        (14, "PseudoVSETVLI") => (1, "PseudoVSETVLIX0"),
        (21, "PseudoVSETVLIX0") => (0, "PseudoVSETVLIX0X0"),
        _ => return,
    };
    let operand = instruction.registers().nth(index);
    if operand.is_some_and(|operand| operand.register == Register::physical("x0")) {
        instruction.opcode = opcode.into();
    }
}

/// What follows the number in `anonymous_8878MEMORY_COPY_A64`, which TableGen makes up anew.
fn anonymous_stem(name: &str) -> Option<&str> {
    let stem = name.strip_prefix("anonymous_")?.trim_start_matches(|c: char| c.is_ascii_digit());
    Some(stem).filter(|stem| !stem.is_empty())
}

/// The bits in an element of a RISC-V vector pseudo, whose logarithm follows the vector length.
fn element_width(instruction: &Instruction, opcode: &Opcode) -> Option<u64> {
    let length = opcode.operands.iter().rposition(|operand| operand.class.is_some())?;
    1u64.checked_shl(instruction.operands.get(length + 1)?.as_immediate()?.try_into().ok()?)
}

/// llc's parser demands each implicit operand of the opcode, and adds none.
fn add_implicit_operands(instruction: &mut Instruction, old: &Opcode, new: &Opcode) {
    let defs = new.implicit_defs.iter().filter(|it| !old.implicit_defs.contains(it));
    let uses = new.implicit_uses.iter().filter(|it| !old.implicit_uses.contains(it));
    let defs = defs.map(|name| RegisterOperand::def(Register::physical(name)));
    let uses = uses.map(|name| RegisterOperand::new(Register::physical(name)));
    if !new.is(OpcodeFlag::Call) && !new.is(OpcodeFlag::Variadic) {
        defs.chain(uses).for_each(|operand| reshape::add_implicit(instruction, operand));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::tables::TableSet;

    #[test]
    fn each_rename_is_of_an_opcode_that_its_release_dropped() {
        let (set, mut idle) = (TableSet::built_in(), Vec::new());
        for tables in set.targets() {
            for &(release, old, _) in tables.backend().upgrades.opcodes {
                let at = |major| tables.at(LlvmVersion::new(major).unwrap()).unwrap();
                let start = old.split('*').next().unwrap();
                let names =
                    at(release - 1).names(NameKind::Opcode).filter(|it| it.starts_with(start));
                let mut fitting = names.filter(|name| pattern::matches(old, name));
                if fitting.all(|name| at(release).has(NameKind::Opcode, name)) {
                    idle.push((tables.name(), release, old));
                }
            }
        }
        assert_eq!(idle, []);
    }
}
