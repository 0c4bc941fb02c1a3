//! `count`: how often each opcode occurs.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::driver::pass::{Context, Pass, PassError, report};
use crate::model::{Function, Name};

#[derive(Default)]
pub(super) struct Count {
    functions: usize,
    blocks: usize,
    opcodes: FxHashMap<Name, usize>,
}

impl Pass for Count {
    fn run(&mut self, function: &mut Function, _: &Context<'_>) -> Result<(), PassError> {
        self.functions += 1;
        self.blocks += function.blocks().count();
        for id in function.instructions() {
            *self.opcodes.entry(function[id].opcode).or_default() += 1;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<(), PassError> {
        let Self { functions, blocks, opcodes } = std::mem::take(self);
        let instructions: usize = opcodes.values().sum();
        let mut rows = Vec::from_iter(opcodes);
        rows.sort_by_key(|&(opcode, count)| (Reverse(count), opcode));
        let rows: String =
            rows.iter().map(|(name, count)| format!("{count:9}  {name}\n")).collect();
        report(format_args!(
            "functions: {functions}, blocks: {blocks}, instructions: {instructions}\n{rows}"
        ));
        Ok(())
    }
}
