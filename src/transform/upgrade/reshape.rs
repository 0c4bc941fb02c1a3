//! Applies a [`Reshape`](crate::target::upgrades::Reshape) rule to the explicit operands of an instruction.

use crate::model::{Instruction, Operand, Register, RegisterFlag, RegisterOperand};
use crate::target::tables::{Opcode, OperandInfo};

/// RISC-V's rounding mode for "whatever `$frm` holds".
const DYNAMIC_ROUNDING: i64 = 7;

/// The bits of AMDGPU's cache policy, which were operands of their own.
const CACHE_POLICY: [(&str, i64); 3] = [("glc", 1), ("slc", 2), ("dlc", 4)];

/// Changes the instruction only if the rule turns the `old` description into the `new` one.
pub(super) fn apply(
    instruction: &mut Instruction,
    [old, new]: [&Opcode; 2],
    [before, after]: [&str; 2],
) -> Option<()> {
    let count = Some(instruction.explicit_operands().count())
        .filter(|&count| count == old.operands.len())?;
    let kept = (count + 1).checked_sub(before.split(' ').count())?;
    let (before, after) = (expand(before, kept), expand(after, kept));
    (after.len() == new.operands.len()).then_some(())?;

    let is_implicit = |it: &&Operand| it.as_register().is_some_and(RegisterOperand::is_implicit);
    let (implicit, explicit): (Vec<&Operand>, Vec<&Operand>) =
        instruction.operands.iter().partition(is_implicit);
    let index_of = |word: (&str, usize)| before.iter().position(|&it| it == word);
    let number = |name: &str| explicit[index_of((name, 0))?].as_immediate();
    let is_used = |name: &str| {
        CACHE_POLICY.iter().any(|it| it.0 == name) || name == "width" || name.starts_with('_')
    };
    let mut dropped = before.iter().filter(|word| !after.contains(word) && !is_used(word.0));
    dropped.all(|word| number(word.0) == Some(0)).then_some(())?;

    let operand = |(&word, info): (&(&str, usize), &OperandInfo)| match index_of(word) {
        Some(index) => is_same_kind(&old.operands[index], info).then(|| explicit[index].clone()),
        None => new_operand(word.0, info, explicit.first().copied(), &number),
    };
    let operands: Option<Vec<_>> = after.iter().zip(&new.operands).map(operand).collect();
    instruction.operands = operands?.into_iter().chain(implicit.into_iter().cloned()).collect();
    if after.contains(&("frm", 0)) {
        add_implicit(instruction, RegisterOperand::new(Register::physical("frm")));
    }
    Some(())
}

/// A word for each operand. Those of `...` are told apart by number.
fn expand(words: &str, kept: usize) -> Vec<(&str, usize)> {
    let repeated = |word| (0..if word == "..." { kept } else { 1 }).map(move |index| (word, index));
    words.split(' ').flat_map(repeated).collect()
}

fn is_same_kind(old: &OperandInfo, new: &OperandInfo) -> bool {
    (old.class.is_some(), old.tied_to) == (new.class.is_some(), new.tied_to)
}

/// The operand that `word` asks for, if it suits its description.
fn new_operand(
    word: &str,
    info: &OperandInfo,
    result: Option<&Operand>,
    number: &dyn Fn(&str) -> Option<i64>,
) -> Option<Operand> {
    let value = match word {
        "$noreg" => {
            return (info.class.is_some() && info.tied_to.is_none()).then(|| Register::None.into());
        }
        // A tied operand with no value: nothing before allocation, and the result itself after it.
        "passthru" => {
            let result = result?.as_register().filter(|_| info.tied_to == Some(0))?.register;
            let undefined = RegisterOperand::new(result).with(RegisterFlag::Undef);
            return Some(if result.is_virtual() {
                Register::None.into()
            } else {
                undefined.into()
            });
        }
        "cpol" => CACHE_POLICY
            .iter()
            .filter(|it| number(it.0).is_some_and(|set| set != 0))
            .map(|it| it.1)
            .sum(),
        "frm" => DYNAMIC_ROUNDING,
        "log2" => number("width")?.checked_ilog2()?.into(),
        digits => digits.parse().ok()?,
    };
    info.class.is_none().then(|| value.into())
}

pub(super) fn add_implicit(instruction: &mut Instruction, operand: RegisterOperand) {
    let is_same = |it: &RegisterOperand| {
        it.is_implicit() && it.register == operand.register && it.is_def() == operand.is_def()
    };
    if !instruction.registers().any(is_same) {
        instruction.operands.push(operand.with(RegisterFlag::Implicit).into());
    }
}
