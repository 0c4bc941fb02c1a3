//! What one instruction does, in the form that a target refines.

use super::{Value, access_bytes};
use crate::model::{
    Instruction, MemoryOperand, Name, Operand, OperandKind, Register, RegisterOperand,
};
use crate::target::machine::Machine;
use crate::target::tables::Opcode;

/// An instruction, with what describes it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Site<'a> {
    /// The instruction.
    pub instruction: &'a Instruction,
    /// The description of its opcode.
    pub opcode: &'a Opcode,
    /// The machine.
    pub machine: &'a Machine<'a>,
    /// Whether both versions of the function are past register allocation.
    pub is_allocated: bool,
}

impl<'a> Site<'a> {
    /// The name of its opcode.
    pub fn name(self) -> &'static str {
        self.instruction.opcode.as_str()
    }

    /// The value of an operand. `$noreg` is zero.
    pub fn value(self, operand: usize) -> Value {
        match self.immediate(operand) {
            Some(number) => Value::Number(number),
            None if self.register(operand).is_some_and(|it| it.register == Register::None) => {
                Value::Number(0)
            }
            None => Value::Operand(operand),
        }
    }

    /// The operand, if it is a plain immediate.
    pub fn immediate(self, operand: usize) -> Option<i64> {
        self.instruction.operands.get(operand).and_then(Operand::as_immediate)
    }

    /// The operand, if it is a register.
    pub fn register(self, operand: usize) -> Option<&'a RegisterOperand> {
        self.instruction.operands.get(operand).and_then(Operand::as_register)
    }

    /// The name of the physical register that the operand is, if it is one.
    pub fn physical(self, operand: usize) -> Option<&'static str> {
        match self.register(operand)?.register {
            Register::Physical(name) => Some(name.as_str()),
            _ => None,
        }
    }

    /// Whether the operand is a stack object, as in a spill or a reload.
    pub fn is_stack_object(self, operand: usize) -> bool {
        self.instruction
            .operands
            .get(operand)
            .is_some_and(|it| matches!(it.kind, OperandKind::Stack(_)))
    }

    /// Whether the memory operands say that every access is aligned to so many `bytes`.
    pub fn is_aligned(self, bytes: u32) -> bool {
        // llc leaves out an alignment that equals the size.
        let is_enough = |it: &MemoryOperand| it.align.or(access_bytes(it)) >= Some(bytes.into());
        !self.instruction.memory.is_empty() && self.instruction.memory.iter().all(is_enough)
    }

    /// The size in bytes of the class that `opcode` asks of an operand.
    pub fn class_bytes(self, opcode: &str, operand: usize) -> Option<u32> {
        let class = *self.machine.operand_classes(opcode, operand).first()?;
        Some(self.machine.class_bits(class)?.div_ceil(8))
    }
}

/// An operation on inputs. Two instructions with the same operation and equal inputs have equal
/// outputs, and as branches they go the same way.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Meaning {
    /// At first, the opcode.
    pub operation: Name,
    /// At first, a [`Value::Operand`] for each operand that is read, blocks and masks apart.
    pub inputs: Vec<Value>,
    /// The positions in `inputs` of two that may change places.
    pub commutes: Option<[usize; 2]>,
    /// Whether a pass may swap its inputs, and make up for that in the readers of its result.
    pub is_reversible: bool,
    /// The execution mask, for an instruction that stays correct under any mask that covers the
    /// lanes in use.
    pub guard: Option<Value>,
    /// At first, one for each register that is written.
    pub outputs: Vec<Output>,
    /// Whether the branch is taken when the operation says no.
    pub is_negated: bool,
    /// The condition under which a predicated instruction runs.
    pub predicate: Option<Predicate>,
    /// Whether it reads memory other than by a [`Value::Load`].
    pub loads: bool,
    /// Whether it writes memory other than by a [`Destination::Memory`].
    pub stores: bool,
    /// Whether it must run, and in its order, even if nothing reads its outputs.
    pub has_effects: bool,
}

/// The condition of a predicated instruction. It holds just when a branch on the same is taken.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Predicate {
    /// The name of the test.
    pub condition: Name,
    /// What is tested.
    pub inputs: Vec<Value>,
    /// Whether the instruction runs when the test says no.
    pub is_negated: bool,
}

/// One thing that an instruction writes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// Where it goes.
    pub place: Destination,
    /// What it is, unless only the operation says.
    pub value: Option<Value>,
}

impl Output {
    /// An output to `place`.
    pub fn new(place: Destination, value: Option<Value>) -> Self {
        Self { place, value }
    }
}

/// Where an [`Output`] goes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Destination {
    /// The register operand with this index.
    Operand(usize),
    /// So many bytes at an address, or else as many as the value has.
    Memory(Value, Option<u32>),
}

impl Meaning {
    /// The position of an operand among the inputs.
    pub fn position(&self, operand: usize) -> Option<usize> {
        self.inputs.iter().position(|input| *input == Value::Operand(operand))
    }

    /// Puts `value` in the place of an operand among the inputs.
    pub fn replace(&mut self, operand: usize, value: Value) {
        if let Some(position) = self.position(operand) {
            self.inputs[position] = value;
        }
    }

    /// Exchanges two operands among the inputs.
    pub fn swap(&mut self, one: usize, other: usize) {
        if let Some((one, other)) = self.position(one).zip(self.position(other)) {
            self.inputs.swap(one, other);
        }
    }

    /// Says that two operands may change places, and no others.
    pub fn commute(&mut self, one: usize, other: usize) {
        self.commutes = self.position(one).zip(self.position(other)).map(Into::into);
    }

    /// Says what the first output is.
    pub fn gives(&mut self, value: Value) {
        if let Some(first) = self.outputs.first_mut() {
            first.value = Some(value);
        }
    }

    /// Says that it puts `value` in its first output, and has no effects or other accesses.
    pub fn is_move(&mut self, value: Value) {
        self.gives(value);
        (self.loads, self.stores, self.has_effects) = (false, false, false);
    }

    /// Says that it writes `value` at `address`, and has no effects or other accesses.
    pub fn is_store(&mut self, address: Value, value: Value) {
        self.outputs.push(Output::new(Destination::Memory(address, None), Some(value)));
        (self.loads, self.stores, self.has_effects) = (false, false, false);
    }

    /// Says that it is `operation` on `inputs`, none of which commute.
    pub fn becomes(&mut self, operation: &str, inputs: Vec<Value>) {
        (self.operation, self.inputs, self.commutes) = (operation.into(), inputs, None);
    }

    /// Says that it runs only on `condition` of `inputs`, or only on its opposite.
    pub fn runs_if(&mut self, condition: &str, inputs: Vec<Value>, is_negated: bool) {
        self.predicate = Some(Predicate { condition: condition.into(), inputs, is_negated });
    }

    /// Says that it is a branch on `condition` of `inputs`, or on its opposite.
    pub fn is_branch(&mut self, condition: &str, inputs: Vec<Value>, is_negated: bool) {
        self.becomes(condition, inputs);
        self.is_negated = is_negated;
    }
}
