//! Numbering blocks in layout order, and virtual registers in order of appearance.

use rustc_hash::FxHashMap;

use crate::analysis::Unknown;
use crate::model::yaml::Value;
use crate::model::{BlockRef, Entity, Function, Register, Rewrite};

pub(crate) fn renumber(function: &mut Function) -> Result<(), Unknown> {
    renumber_blocks(function)?;
    renumber_registers(function);
    Ok(())
}

fn renumber_blocks(function: &mut Function) -> Result<(), Unknown> {
    let numbered = function.blocks_by_number();
    for (new, block) in (0..).zip(function.blocks().collect::<Vec<_>>()) {
        let old = std::mem::replace(&mut function[block].header.number, new);
        if numbered[&old] != block {
            return Err(Unknown::RepeatedBlock(old, None));
        }
    }
    let numbers = numbered.into_iter().map(|(old, block)| (old, function[block].header.number));
    let (numbers, mut missing) = (FxHashMap::from_iter(numbers), None);
    function.redirect_blocks(|block| {
        let number = numbers.get(&block.number).copied();
        missing = missing.or(number.is_none().then_some(block.number));
        Some(BlockRef { number: number?, ..block })
    });
    missing.map_or(Ok(()), |number| Err(Unknown::MissingBlock(number, None)))
}

fn renumber_registers(function: &mut Function) {
    let mut numbers = FxHashMap::default();
    let mut renumbered = |old: u32| {
        let next = numbers.len() as u32;
        *numbers.entry(old).or_insert(next)
    };
    function.edit_instructions(|instruction| {
        for operand in instruction.registers_mut() {
            if let Register::Virtual(old) = operand.register {
                operand.register = Register::Virtual(renumbered(old));
            }
        }
    });
    // Their order stays, since llc creates the registers in it.
    let listed = function.properties_mut().get_mut("registers").and_then(Value::as_list_mut);
    for entry in listed.into_iter().flat_map(|list| list.iter_mut()).filter_map(Value::as_map_mut) {
        if let Some(old) = entry.int("id") {
            entry.set("id", renumbered(old));
        }
    }
    function.rewrite_key_references(|_, entity| match entity {
        Entity::Register(Register::Virtual(old)) => {
            Rewrite::Replace(entity.numbered(renumbered(old)))
        }
        _ => Rewrite::Keep,
    });
}
