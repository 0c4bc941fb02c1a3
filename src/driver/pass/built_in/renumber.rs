//! `renumber`: blocks in layout order, and virtual registers in order of appearance.

use rustc_hash::FxHashMap;

use crate::driver::pass::{Context, PassError};
use crate::model::yaml::Value;
use crate::model::{Function, OperandKind, Register};

pub(super) fn renumber(function: &mut Function, context: &Context<'_>) -> Result<(), PassError> {
    // In a running compile the numbers are llc's, and stand for state that the text lacks.
    if context.point.is_some() {
        return Ok(());
    }
    let (mut numbers, blocks) = (Numbers::default(), function.blocks().collect::<Vec<_>>());
    for (new, &block) in (0..).zip(&blocks) {
        let old = std::mem::replace(&mut function[block].header.number, new);
        if numbers.blocks.insert(old, new).is_some() {
            return Err(format!("it has two blocks `bb.{old}`").into());
        }
    }
    for block in blocks {
        for edge in function[block].successors.iter_mut().flatten() {
            edge.block.number = numbers.block(edge.block.number)?;
        }
    }
    for id in function.instructions().collect::<Vec<_>>() {
        for operand in &mut function[id].operands {
            match &mut operand.kind {
                OperandKind::Block(block) => block.number = numbers.block(block.number)?,
                OperandKind::Register(it) if let Register::Virtual(old) = it.register => {
                    it.register = Register::Virtual(numbers.register(old));
                }
                _ => {}
            }
        }
    }
    for (key, value) in function.properties_mut().iter_mut() {
        if key == "registers" {
            numbers.declarations(value);
        }
        numbers.mentions(key, value)?;
    }
    Ok(())
}

/// New numbers by old ones.
#[derive(Default)]
struct Numbers {
    blocks: FxHashMap<u32, u32>,
    registers: FxHashMap<u32, u32>,
}

impl Numbers {
    fn block(&self, old: u32) -> Result<u32, PassError> {
        Ok(*self.blocks.get(&old).ok_or_else(|| format!("it has no block `%bb.{old}`"))?)
    }

    fn register(&mut self, old: u32) -> u32 {
        let next = self.registers.len() as u32;
        *self.registers.entry(old).or_insert(next)
    }

    /// Their order stays, since llc creates the registers in it.
    fn declarations(&mut self, registers: &mut Value) {
        let entries = registers.as_list_mut().into_iter().flat_map(|list| list.iter_mut());
        for entry in entries.filter_map(Value::as_map_mut) {
            if let Some(old) = entry.int("id") {
                entry.set("id", self.register(old));
            }
        }
    }

    /// Rewrites `'%bb.1'` and `'%1'` under any key, since targets have keys of their own.
    fn mentions(&mut self, key: &str, value: &mut Value) -> Result<(), PassError> {
        match value {
            Value::Map(map) => map.iter_mut().try_for_each(|(key, it)| self.mentions(key, it))?,
            Value::List(list) => list.iter_mut().try_for_each(|it| self.mentions(key, it))?,
            _ if key == "name" => {}
            _ if let Some(mut block) = value.as_block() => {
                block.number = self.block(block.number)?;
                *value = block.to_string().into();
            }
            Value::String(text) if let Some(Register::Virtual(old)) = Register::read(text) => {
                *value = Register::Virtual(self.register(old)).to_string().into();
            }
            _ => {}
        }
        Ok(())
    }
}
