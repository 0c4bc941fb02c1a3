//! The loads and stores of an instruction.

use super::Inst;
use crate::execute::op::{Access, Kind, Mark, Shape, Slice};
use crate::execute::ordering::{Atomicity, Fence, Strength};
use crate::execute::program::Purpose;
use crate::execute::value::Value;
use crate::model::{IrName, MemoryFlag, MemoryOperand, MemorySize, MemorySource, ScalarType, Type};

impl<'a> Inst<'a> {
    /// So many `bits` at `address`. They are a whole number of bytes, the lowest first.
    pub fn load(self, address: Value<'a>, bits: u32) -> Value<'a> {
        let value = self.load_if(self.constant(1, 1), address, bits);
        self.assume_loaded(value);
        value
    }

    /// The same if `condition` holds. Otherwise nothing is read, and the value is zero.
    pub fn load_if(self, condition: Value<'a>, address: Value<'a>, bits: u32) -> Value<'a> {
        let emitter = &self.lowering.emitter;
        self.constant(0, bits).each_word(|offset, word| {
            let kind = Kind::Load(self.access(false, offset, word.bits(), bits));
            let inputs = [(address + offset / 8).slice(), Slice::default(), guard(condition)];
            emitter.read([Slice::low(emitter.emit(kind, word.bits(), &inputs), word.bits())])
        })
    }

    /// Writes `value`, a whole number of bytes, at `address`.
    pub fn store(self, address: Value<'a>, value: Value<'a>) {
        self.store_if(self.constant(1, 1), address, value);
    }

    /// The same if `condition` holds.
    pub fn store_if(self, condition: Value<'a>, address: Value<'a>, value: Value<'a>) {
        for (word, offset) in value.words().zip((0..).step_by(64)) {
            let kind = Kind::Store(self.access(true, offset, word.bits(), value.bits()));
            self.lowering
                .emitter
                .effect(kind, &[(address + offset / 8).slice(), word.slice(), guard(condition)]);
        }
    }

    /// Does as `memmove`.
    pub fn copy_memory(self, to: Value<'a>, from: Value<'a>, size: Value<'a>) {
        self.lowering.emitter.effect(Kind::CopyMemory, &[to, from, size].map(Value::slice));
    }

    /// Does as `memset`, with the low byte of `byte`.
    pub fn fill_memory(self, to: Value<'a>, byte: Value<'a>, size: Value<'a>) {
        self.lowering.emitter.effect(Kind::FillMemory, &[to, byte.low(8), size].map(Value::slice));
    }

    /// Does as `memcmp`.
    pub fn compare_memory(self, one: Value<'a>, other: Value<'a>, size: Value<'a>) -> Value<'a> {
        self.lowering.emitter.apply(Kind::CompareMemory, 32, [one, other, size])
    }

    /// The address that a `LOAD_STACK_GUARD` reads. A guard at an offset from a register has none.
    pub fn stack_guard(self) -> Option<Value<'a>> {
        match self.instruction.memory.first()?.source {
            Some(MemorySource::Global(IrName::Named(name))) => Some(self.global(&name)),
            _ => None,
        }
    }

    /// Says that it is a fence.
    pub fn fence(self, fence: Fence) {
        if !(self.convention().has_total_store_order && Fence::TSO.includes(fence)) {
            self.mark(Mark::Fence(fence), &[]);
        }
    }

    /// The width that a memory operand states.
    pub fn memory_bits(self, operand: &MemoryOperand) -> Option<u32> {
        match operand.size {
            MemorySize::Type(ty) => {
                super::operands::lanes_of(ty, self.convention()).map(|(bits, lanes)| bits * lanes)
            }
            MemorySize::Bytes(bytes) => u32::try_from(bytes).ok()?.checked_mul(8),
            _ => None,
        }
    }

    /// Describes the `bits` from `offset` up, of an access of `whole` bits.
    fn access(self, stores: bool, offset: u32, bits: u32, whole: u32) -> Access {
        if !bits.is_multiple_of(8) {
            self.lowering.emitter.fail();
        }
        let is_meant =
            |it: &&MemoryOperand| if stores { it.access.stores() } else { it.access.loads() };
        let operands = || self.instruction.memory.iter().filter(is_meant);
        let all_have =
            |flag| operands().next().is_some() && operands().all(|it| it.flags.contains(flag));
        // After a merge of instructions, any one of the operands may be the true one.
        let only = operands()
            .next()
            .filter(|it| operands().count() == 1 && self.memory_bits(it) == Some(whole));
        let natural = u64::from(whole / 8);
        let alignment = only.filter(|_| offset == 0).map_or(1, |it| {
            it.align.unwrap_or(if natural.is_power_of_two() { natural } else { 1 })
        });
        let (order, is_update) = self.order(stores, operands());
        Access {
            bytes: (bits / 8) as u8,
            alignment: alignment.max(1).trailing_zeros() as u8,
            strength: operands().map(Strength::stated_by).max().unwrap_or(Strength::Unstated),
            order,
            is_update,
            is_invariant: all_have(MemoryFlag::Invariant),
            is_dereferenceable: all_have(MemoryFlag::Dereferenceable),
            is_of_ir: only.is_some_and(|it| matches!(it.source, Some(MemorySource::Value(_)))),
            shape: match only.map(|it| it.size) {
                Some(MemorySize::Type(Type::Scalar(ScalarType::Pointer(_)))) => Shape::Pointer,
                _ if matches!(self.ty(0), Some(Type::Scalar(ScalarType::Pointer(_)))) => {
                    Shape::Pointer
                }
                _ => Shape::Integer,
            },
        }
    }

    /// The order that its load or its store has or, in a first version, needs; and likewise whether
    /// that is the store of an update.
    fn order<'m>(
        self,
        stores: bool,
        operands: impl Iterator<Item = &'m MemoryOperand>,
    ) -> (Strength, bool) {
        let (processor, is_generic) = (self.processor(), self.name().starts_with("G_"));
        let is_built_in = || !processor.meanings.opcodes.contains_key(&self.instruction.opcode);
        let own = match self.id {
            Some(_) if !is_generic && is_built_in() => processor.isa.atomicity(self),
            _ => Atomicity::FULL,
        };
        let order = Strength::of(if stores { own.store } else { own.load }, stores);
        if !is_generic && self.purpose() != Purpose::Reference {
            return (order, own.is_update);
        }
        // A narrower scope, such as `singlethread`, only binds the compiler.
        let mut shared = operands.filter(|it| it.sync_scope.is_none());
        shared.find_map(|it| Some((it.atomic?.ordering, it.access))).map_or(
            (Strength::Plain, false),
            |(ordering, access)| {
                let is_update = own.is_update && stores && access.loads();
                (Strength::of(ordering, stores).min(order), is_update)
            },
        )
    }
}

/// An access that always happens has no third input.
fn guard(condition: Value<'_>) -> Slice {
    if condition.as_constant() == Some(1) { Slice::default() } else { condition.slice() }
}
