//! Applies a [`Reshape`](crate::target::upgrades::Reshape) rule to the explicit operands of an instruction.

use crate::model::{Instruction, Operand, Register, RegisterFlag, RegisterOperand};
use crate::target::tables::{Opcode, OperandInfo};
use crate::target::upgrades::NewImmediate;

/// Changes the instruction only if the rule turns the `old` description into the `new` one.
pub(super) fn apply(
    instruction: &mut Instruction,
    [old, new]: [&Opcode; 2],
    [before, after]: [&str; 2],
    immediates: &[NewImmediate],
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
    let added = || immediates.iter().filter(|it| after.contains(&(it.name, 0)));
    let is_used =
        |name: &str| name.starts_with('_') || added().any(|it| it.sources.contains(&name));
    let mut dropped = before.iter().filter(|word| !after.contains(word) && !is_used(word.0));
    dropped.all(|word| number(word.0) == Some(0)).then_some(())?;

    let operand = |(&word, info): (&(&str, usize), &OperandInfo)| match index_of(word) {
        Some(index) => is_same_kind(&old.operands[index], info).then(|| explicit[index].clone()),
        None if let Some(new) = added().find(|it| it.name == word.0) => {
            let sources = Vec::from_iter(new.sources.iter().map(|name| number(name)));
            (new.value)(&sources).filter(|_| info.class.is_none()).map(Operand::from)
        }
        None => new_operand(word.0, info, explicit.first().copied()),
    };
    let operands: Option<Vec<_>> = after.iter().zip(&new.operands).map(operand).collect();
    instruction.operands = operands?.into_iter().chain(implicit.into_iter().cloned()).collect();
    for register in added().filter_map(|it| it.reads) {
        add_implicit(instruction, RegisterOperand::new(Register::physical(register)));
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
fn new_operand(word: &str, info: &OperandInfo, result: Option<&Operand>) -> Option<Operand> {
    match word {
        "$noreg" => (info.class.is_some() && info.tied_to.is_none()).then(|| Register::None.into()),
        // A tied operand with no value: nothing before allocation, and the result itself after it.
        "passthru" => {
            let result = result?.as_register().filter(|_| info.tied_to == Some(0))?.register;
            let undefined = RegisterOperand::new(result).with(RegisterFlag::Undef);
            Some(if result.is_virtual() { Register::None.into() } else { undefined.into() })
        }
        digits => digits.parse::<i64>().ok().filter(|_| info.class.is_none()).map(Operand::from),
    }
}

pub(super) fn add_implicit(instruction: &mut Instruction, operand: RegisterOperand) {
    let is_same = |it: &RegisterOperand| {
        it.is_implicit() && it.register == operand.register && it.is_def() == operand.is_def()
    };
    if !instruction.registers().any(is_same) {
        instruction.operands.push(operand.with(RegisterFlag::Implicit).into());
    }
}
