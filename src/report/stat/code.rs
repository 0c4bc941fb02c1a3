//! A hash that tells whether two compiles give a function the same code.
//!
//! What is only numbered, such as a block or a constant, counts by its place or its value.

use std::hash::{BuildHasher, Hash, Hasher};
use std::mem::discriminant;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

use crate::model::{
    BlockRef, Function, InstId, IrItemKind, IrName, Module, OperandKind, Symbol, ir_index,
};
use crate::report::diff::literal;
use crate::support::demangle::demangled;

/// A hash of the value of each private constant of a module, such as `@.str.2` or a switch's table.
#[derive(Default)]
pub(crate) struct Literals(FxHashMap<IrName, u64>);

impl Literals {
    pub(crate) fn of(module: &Module) -> Self {
        let text = module.ir().map(|it| it.text()).unwrap_or_default();
        let globals = ir_index::items(&text).into_iter().filter(|it| it.kind == IrItemKind::Global);
        let literals = globals.filter_map(|item| {
            let (head, value) = text[item.range].split_once(" constant ")?;
            let value = value.rsplit_once(", align ").map_or(value, |it| it.0);
            let value = value.split(", !").next()?;
            head.contains("= private").then_some((item.name?, value))
        });
        let values = FxHashMap::from_iter(literals);
        let by_spelling = FxHashMap::from_iter(values.iter().map(|(name, &value)| match name {
            IrName::Named(name) => (format!("@{name}"), value),
            IrName::Slot(number) => (format!("@{number}"), value),
            IrName::Bad => (String::new(), value),
        }));
        // A table of strings names other literals.
        let hash = |value: &str| {
            let words = ir_index::tokens(value).map(|(_, at)| &value[at]);
            let words = words.map(|it| by_spelling.get(it).copied().unwrap_or(it));
            FxBuildHasher.hash_one(Vec::from_iter(words))
        };
        Self(values.iter().map(|(&name, value)| (name, hash(value))).collect())
    }
}

pub(super) fn hash(
    function: &Function,
    instructions: impl Iterator<Item = InstId>,
    literals: &Literals,
) -> u64 {
    let headers = || function.blocks().map(|id| &function[id].header);
    let places = FxHashMap::from_iter(headers().enumerate().map(|(at, it)| (it.number, at)));
    let place = |block: &BlockRef| places.get(&block.number);
    let constants = function.constants().map(|it| (it.id, it.value.map(|it| constant(&it))));
    let constants = FxHashMap::from_iter(constants);
    let hasher = &mut FxHasher::default();
    for instruction in instructions.map(|id| &function[id]) {
        instruction.opcode.hash(hasher);
        for operand in instruction.explicit_operands() {
            operand.target_flags().iter().for_each(|it| it.hash(hasher));
            match &operand.kind {
                OperandKind::Register(it) if !it.register.is_virtual() => it.register.hash(hasher),
                OperandKind::Immediate(value) => value.hash(hasher),
                OperandKind::Mnemonic(name) => name.hash(hasher),
                OperandKind::Int(value) => literal::integer(*value).spelling().hash(hasher),
                OperandKind::Float(value) => literal::float(*value).spelling().hash(hasher),
                OperandKind::Block(block) => place(block).hash(hasher),
                OperandKind::Symbol { symbol, offset } => {
                    offset.hash(hasher);
                    match symbol {
                        Symbol::Global(name) if literals.0.contains_key(name) => {
                            literals.0[name].hash(hasher);
                        }
                        Symbol::Global(IrName::Named(name)) | Symbol::External(name) => {
                            hash_symbol(name, hasher);
                        }
                        Symbol::Constant(id) => constants.get(id).hash(hasher),
                        Symbol::Global(_) | Symbol::TargetIndex(_) => symbol.hash(hasher),
                        Symbol::Mc(_) | Symbol::BlockAddress(_) => {
                            discriminant(symbol).hash(hasher)
                        }
                    }
                }
                _ => {}
            }
        }
    }
    function.jump_tables().flat_map(|it| it.blocks).for_each(|it| place(&it).hash(hasher));
    // Padding counts among a function's bytes.
    headers().filter_map(|it| it.align).for_each(|it| it.hash(hasher));
    hasher.finish()
}

/// A Rust symbol's hash differs from compiler to compiler.
fn hash_symbol(name: &str, hasher: &mut FxHasher) {
    match name.starts_with("_R") || name.starts_with("_ZN") && name.contains("17h") {
        true => demangled(name).hash(hasher),
        false => name.hash(hasher),
    }
}

/// Releases from 20 on write `<2 x i64> <i64 1, i64 1>` as `<2 x i64> splat (i64 1)`.
fn constant(text: &str) -> String {
    let spelt_out = text.split_once(" splat (").and_then(|(ty, lane)| {
        let count = ty.strip_prefix('<')?.split_once(' ')?.0.parse::<u16>().ok()?;
        Some(format!("{ty} <{}>", vec![lane.strip_suffix(')')?; count.into()].join(", ")))
    });
    literal::constant(spelt_out.as_deref().unwrap_or(text))
}
