//! The instruction that a meaning is given: its operands, and the values that it can make.

use super::Lowering;
use super::operands::lanes_of;
use crate::execute::float::{Format, NanRule, Rounding};
use crate::execute::float_unit::FloatUnit;
use crate::execute::image::Symbol;
use crate::execute::ir::float_bits;
use crate::execute::isa::{Convention, Field, Fields};
use crate::execute::op::{Fault, Inexact, Kind, Mark, Slice};
use crate::execute::processor::Processor;
use crate::execute::program::{NamedRegister, Purpose};
use crate::execute::value::Value;
use crate::execute::word::Word;
use crate::model::{
    Function, InstId, Instruction, InstructionFlag, IntLiteral, IrItemKind, IrName, Name, Operand,
    OperandKind, Register, RegisterFlag, RegisterOperand, TargetFlag, Type,
};
use crate::target::machine::Machine;

/// An instruction that is being given its meaning.
///
/// A meaning runs once, when the function is lowered. It reads operands as [`Value`]s, combines
/// those, and says what is written. All reads see the registers as they are ahead of the instruction.
///
/// Operands go by their indices, the defs first. Asking for one that is missing, or of another kind,
/// makes the instruction unknown. A def that the meaning does not write becomes undefined.
#[derive(Clone, Copy)]
pub struct Inst<'a> {
    pub(super) lowering: &'a Lowering<'a>,
    pub(super) instruction: &'a Instruction,
    pub(super) id: Option<InstId>,
}

impl<'a> Inst<'a> {
    /// The name of its opcode.
    pub fn name(self) -> &'static str {
        self.instruction.opcode.as_str()
    }

    /// The instruction as the model has it.
    pub fn instruction(self) -> &'a Instruction {
        self.instruction
    }

    /// The machine.
    pub fn machine(self) -> &'a Machine<'a> {
        self.lowering.processor.machine
    }

    /// The machine's calling convention.
    pub fn convention(self) -> &'a Convention {
        &self.lowering.processor.convention
    }

    /// The width of a pointer.
    pub fn pointer_bits(self) -> u32 {
        self.convention().pointer_bits
    }

    pub(in crate::execute) fn processor(self) -> &'a Processor<'a> {
        self.lowering.processor
    }

    pub(in crate::execute) fn purpose(self) -> Purpose {
        self.lowering.purpose
    }

    /// Its place in its function. A library routine has none.
    pub fn id(self) -> Option<InstId> {
        self.id
    }

    /// The function that it is in.
    pub fn function(self) -> &'a Function {
        self.lowering.function
    }

    /// The text of that function's IR, which is empty if the file has none.
    pub(in crate::execute) fn ir(self) -> &'a str {
        let item = |kind| self.lowering.image.ir.item(kind, IrName::Named(self.function().name()));
        item(IrItemKind::Definition).or_else(|| item(IrItemKind::Declaration)).unwrap_or_default()
    }

    /// How many operands it has that are not implicit registers.
    pub fn operand_count(self) -> usize {
        self.instruction.explicit_operands().count()
    }

    /// The kind of an operand, if it has that one.
    pub fn kind(self, operand: usize) -> Option<&'a OperandKind> {
        self.instruction.operands.get(operand).map(|it| &it.kind)
    }

    /// The operand, if it is a register other than `$noreg`.
    pub fn register(self, operand: usize) -> Option<&'a RegisterOperand> {
        self.instruction
            .operands
            .get(operand)?
            .as_register()
            .filter(|it| it.register != Register::None)
    }

    /// The name of the physical register that the operand is, if it is one.
    pub fn physical(self, operand: usize) -> Option<&'static str> {
        if let Register::Physical(name) = self.register(operand)?.register {
            Some(name.as_str())
        } else {
            None
        }
    }

    /// The operand, if it is a plain immediate.
    pub fn immediate(self, operand: usize) -> Option<i64> {
        self.instruction.operands.get(operand).and_then(Operand::as_immediate)
    }

    /// The names of the operand's target flags.
    pub fn target_flags(self, operand: usize) -> impl Iterator<Item = &'static str> {
        let flags =
            self.instruction.operands.get(operand).into_iter().flat_map(Operand::target_flags);
        flags.map(|flag| if let TargetFlag::Named(name) = flag { name.as_str() } else { "" })
    }

    /// Whether the instruction has this flag.
    pub fn has_flag(self, flag: InstructionFlag) -> bool {
        self.instruction.flags.contains(flag)
    }

    pub(super) fn has_fast_math_flags(self) -> bool {
        use InstructionFlag::*;
        let flags = [
            NoNans,
            NoInfinities,
            NoSignedZeros,
            AllowReciprocal,
            Contract,
            ApproximateFunctions,
            Reassociate,
        ];
        flags.into_iter().any(|it| self.has_flag(it))
    }

    /// The type of a generic register.
    pub fn ty(self, operand: usize) -> Option<Type> {
        self.lowering.operands.ty(self.register(operand)?.register)
    }

    /// The width of a lane of a generic register, and how many lanes it has. A scalar has one.
    pub fn lanes(self, operand: usize) -> Option<(u32, u32)> {
        lanes_of(self.ty(operand)?, self.convention())
    }

    pub(in crate::execute) fn fields(self, operand: usize) -> Option<Fields> {
        self.lowering.operand_fields(self.register(operand)?)
    }

    /// Where the part of a register operand is that another operand names as `%subreg.NAME`.
    pub(in crate::execute) fn part(self, operand: usize, index: usize) -> Option<Fields> {
        let machine = self.machine();
        let mut index = match *self.kind(index)? {
            OperandKind::SubRegisterIndex(name) => machine.sub_register_index(name)?,
            OperandKind::Immediate(number) => {
                machine.sub_register_index_numbered(number.try_into().ok()?)?
            }
            _ => return None,
        };
        let register = self.register(operand)?;
        if let Some(outer) = register.sub_register {
            index = machine.compose(machine.sub_register_index(outer)?, index)?;
        }
        self.lowering.fields(register.register, Some(machine.sub_register_index_name(index).into()))
    }

    /// The width of a register operand: that of its type, or else of the registers of its class.
    pub fn bits(self, operand: usize) -> u32 {
        let whole = self.fields(operand).map_or(0, |fields| fields.iter().map(|it| it.bits).sum());
        let is_whole = self.register(operand).is_some_and(|it| it.sub_register.is_none());
        self.lanes(operand)
            .filter(|_| is_whole)
            .map_or(whole, |(bits, lanes)| whole.min(bits * lanes))
    }

    /// Whether a register operand is marked `undef`, or is the result of an `IMPLICIT_DEF`.
    pub(in crate::execute) fn is_undef(self, operand: usize) -> bool {
        self.register(operand).is_some_and(|it| {
            let is_unwritten =
                || it.register.is_virtual() && !self.lowering.is_written(it.register);
            it.flags.contains(RegisterFlag::Undef) || is_unwritten()
        })
    }

    /// How many bits of a virtual register its class keeps, as a `fr32` keeps 32 of an `$xmm`.
    pub(in crate::execute) fn class_bits(self, operand: usize) -> Option<u32> {
        let register = self.register(operand).filter(|it| it.sub_register.is_none())?;
        self.lowering
            .processor
            .isa
            .kept_bits(self.machine(), self.lowering.operands.class(register.register)?)
    }

    /// The value of an operand. An immediate has 64 bits, and an address as many as a pointer.
    /// `$noreg` is zero.
    pub fn read(self, operand: usize) -> Value<'a> {
        self.try_read(operand).unwrap_or_else(|| self.lowering.emitter.fail())
    }

    /// The value of an operand, cut or extended to `bits`: an immediate with its sign, an address with
    /// zeros, and a register with undefined bits.
    pub fn input(self, operand: usize, bits: u32) -> Value<'a> {
        match self.kind(operand) {
            Some(OperandKind::Immediate(_)) => self.read(operand).sext(bits),
            _ if self.register(operand).is_some() => self.read(operand).anyext(bits),
            _ => self.read(operand).zext(bits),
        }
    }

    fn try_read(self, operand: usize) -> Option<Value<'a>> {
        let lowering = self.lowering;
        match *self.kind(operand)? {
            _ if self.target_flags(operand).next().is_some() => {
                lowering.processor.isa.relocate(self, operand)
            }
            OperandKind::Register(register) if register.register == Register::None => {
                Some(self.constant(0, 64))
            }
            OperandKind::Register(register) => {
                let value = self.get_all(&self.fields(operand)?).low(self.bits(operand));
                let is_undef = register.flags.contains(RegisterFlag::Undef);
                Some(if is_undef && lowering.purpose == Purpose::Reference {
                    self.live_part(operand, value)
                } else {
                    value
                })
            }
            OperandKind::Immediate(number) => Some(self.constant(number, 64)),
            OperandKind::Int(literal) => self.integer(literal),
            OperandKind::Float(literal) => float_bits(literal.ty(), literal.spelling())
                .map(|(it, bits)| self.constant(it.cast_signed(), bits)),
            _ => self.address(operand),
        }
    }

    /// `value`, that of an `undef` operand, made undefined but for what another operand reads of it,
    /// as in `MOV32rr undef $ebx, implicit $bl`.
    fn live_part(self, operand: usize, value: Value<'a>) -> Value<'a> {
        let word = |index| Some(self.fields(index)?.first()?.word);
        let is_other_use = |&index: &usize| {
            index != operand
                && self.register(index).is_some_and(|it| !it.is_def())
                && word(index) == word(operand)
        };
        // A second `undef` counts too, so that `XOR32rr undef $eax, undef $eax` is zero.
        let others = (0..self.instruction.operands.len())
            .filter(is_other_use)
            .filter_map(|it| self.fields(it));
        match others.map(|it| it[0].offset + it[0].bits).max().unwrap_or(0) {
            0 => value.undefine(),
            live if live < value.bits() => {
                value.insert(live, value.high(value.bits() - live).undefine())
            }
            _ => value,
        }
    }

    fn integer(self, literal: IntLiteral) -> Option<Value<'a>> {
        if literal.bits() <= 128 {
            return Some(self.constant(literal.to_i128()?, literal.bits()));
        }
        let number = literal.spelling().parse().ok()?;
        Some(
            self.constant(0, literal.bits())
                .each_word(|at, word| word.constant(Word::of_integer(&number, at.into()).bits)),
        )
    }

    /// Its value or, if it has none, a number that stands for its spelling.
    pub(super) fn read_or_name(self, operand: usize) -> Value<'a> {
        match self.kind(operand) {
            Some(OperandKind::Register(_)) => self.read(operand),
            kind => self.try_read(operand).unwrap_or_else(|| self.name_hash(&format!("{kind:?}"))),
        }
    }

    fn name_hash(self, name: &str) -> Value<'a> {
        self.constant(xxhash_rust::xxh3::xxh3_64(name.as_bytes()), 64)
    }

    /// The address that an operand names, with its offset and whatever its target flags: that of a
    /// symbol, a constant, a jump table, a block or a stack object.
    pub fn address(self, operand: usize) -> Option<Value<'a>> {
        let (lowering, bits) = (self.lowering, self.pointer_bits());
        let address = match *self.kind(operand)? {
            OperandKind::Stack(it) => return self.object(false, it.id),
            OperandKind::FixedStack(id) => return self.object(true, id),
            OperandKind::Symbol { symbol, offset } => {
                lowering.address_of(symbol)?.wrapping_add_signed(offset)
            }
            OperandKind::JumpTable(id) => lowering.jump_table(id)?,
            OperandKind::Block(block) => lowering.block_address(block.number)?,
            _ => return None,
        };
        Some(self.constant(address, bits))
    }

    /// The address of `%fixed-stack.ID`.
    pub fn fixed_object(self, id: u32) -> Option<Value<'a>> {
        self.object(true, id)
    }

    fn object(self, is_fixed: bool, id: u32) -> Option<Value<'a>> {
        let slot = self.lowering.operands.object(is_fixed, id)?;
        Some(self.lowering.emitter.read([Slice::low(slot, self.pointer_bits())]))
    }

    /// The address of the global with this name.
    pub fn global(self, name: &str) -> Value<'a> {
        self.symbol(Symbol::Global(IrName::Named(name.into())))
    }

    /// The address of an entry of the global offset table that holds `address`, a constant.
    pub fn got_entry(self, address: Value<'a>) -> Value<'a> {
        let target = address.as_constant().map(Symbol::GotEntry);
        target.map_or_else(|| self.lowering.emitter.fail(), |it| self.symbol(it))
    }

    /// The thread pointer. There is one thread, so a thread-local variable has one address like any other.
    pub fn thread_pointer(self) -> Value<'a> {
        self.symbol(Symbol::Thread)
    }

    fn symbol(self, symbol: Symbol) -> Value<'a> {
        let address = self.lowering.image.address(symbol);
        address.map_or_else(
            || self.lowering.emitter.fail(),
            |it| self.constant(it, self.pointer_bits()),
        )
    }

    /// A number, cut or extended with its sign to `bits`.
    pub fn constant(self, number: impl Into<i128>, bits: u32) -> Value<'a> {
        self.lowering.emitter.number(number.into(), bits)
    }

    /// So many undefined bits.
    pub fn undefined(self, bits: u32) -> Value<'a> {
        self.lowering.emitter.undefined(bits)
    }

    /// `values` side by side, the first lowest.
    pub fn join(self, values: impl IntoIterator<Item = Value<'a>>) -> Value<'a> {
        self.lowering.emitter.join(values)
    }

    /// The value of a register that no operand has to name.
    pub fn get(self, field: Field) -> Value<'a> {
        self.lowering.read(field)
    }

    pub(in crate::execute) fn get_all(self, fields: &[Field]) -> Value<'a> {
        self.join(fields.iter().map(|&it| self.get(it)))
    }

    /// Writes a register that no operand has to name. A wider value is cut, and a narrower one leaves
    /// the rest of the field undefined.
    pub fn set(self, field: Field, value: Value<'a>) {
        let value = value.anyext(field.bits);
        match field.clears_above {
            true => self.lowering.write(field.upwards(), value.zext(field.upwards().bits)),
            false => self.lowering.write(field, value),
        }
    }

    /// Writes a register operand, as [`set`](Self::set) does. `$noreg` takes nothing.
    pub fn write(self, operand: usize, value: Value<'a>) {
        let is_generic = self.name().starts_with("G_");
        self.write_fields(operand, value, |field, part| match field.clears_above && !is_generic {
            false if self.is_whole_virtual(operand) => {
                self.lowering.write(field.upwards(), part.anyext(field.upwards().bits))
            }
            false if is_generic => self.lowering.write(field, part),
            _ => self.set(field, part),
        });
    }

    /// Writes a register operand, and clears all of the hardware register above `value`.
    pub fn write_clearing(self, operand: usize, value: Value<'a>) {
        self.write_fields(operand, value.zext(self.bits(operand).max(1)), |field, part| {
            self.set(field.clearing(), part)
        });
    }

    /// Whether a write of the operand leaves nothing of a virtual register's old value.
    pub(in crate::execute) fn is_whole_virtual(self, operand: usize) -> bool {
        self.register(operand).is_some_and(|it| {
            it.register.is_virtual()
                && (it.sub_register.is_none() || it.flags.contains(RegisterFlag::Undef))
        })
    }

    fn write_fields(self, operand: usize, value: Value<'a>, write: impl Fn(Field, Value<'a>)) {
        match (self.fields(operand), self.kind(operand)) {
            (Some(fields), _) => {
                let (value, mut offset) = (value.anyext(fields.iter().map(|it| it.bits).sum()), 0);
                for field in fields {
                    write(field, value.extract(offset, field.bits));
                    offset += field.bits;
                }
            }
            (None, Some(OperandKind::Register(it))) if it.register == Register::None => {}
            _ => _ = self.lowering.emitter.fail(),
        }
    }

    /// Writes exactly the bits of `field`, whatever a real write of it would clear.
    pub(in crate::execute) fn overwrite(self, field: Field, value: Value<'a>) {
        self.lowering.write(field, value.anyext(field.bits));
    }

    /// Says that the defs which the meaning does not write keep their values.
    pub fn spare_other_defs(self) {
        self.lowering.spares_defs.set(true);
    }

    /// Its defs or its uses that are known, less the stack pointer and what is `undef`.
    pub(super) fn listed_registers(self, defs: bool) -> Vec<NamedRegister> {
        self.registers_where(|it| {
            it.is_def() == defs && (defs || !it.flags.contains(RegisterFlag::Undef))
        })
    }

    pub(super) fn registers_where(
        self,
        is_wanted: impl Fn(&RegisterOperand) -> bool,
    ) -> Vec<NamedRegister> {
        let place = |it: &RegisterOperand| {
            Some(NamedRegister { register: it.register, fields: self.lowering.operand_fields(it)? })
        };
        self.instruction.registers().filter(|it| is_wanted(it)).filter_map(place).collect()
    }

    /// Float arithmetic in `format`, with the NaNs of the target.
    pub fn float(self, format: Format) -> FloatUnit {
        // Passes commute float operands, so even a target's NaN is only one of several that are right.
        let nans = match self.lowering.purpose {
            Purpose::Reference => NanRule::Unspecified,
            _ => self.convention().nans,
        };
        FloatUnit { format, rounding: Rounding::TiesToEven, nans }
    }

    /// `a + b`, which is poison if it wraps as the instruction's `nsw` or `nuw` says that it does not.
    pub fn add(self, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        let sum = a + b;
        self.unless_wrapped(sum, || a.add_overflows(b, sum), || sum.ult(a))
    }

    /// `a - b`, likewise.
    pub fn sub(self, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        let difference = a - b;
        self.unless_wrapped(difference, || a.sub_overflows(b, difference), || a.ult(b))
    }

    /// `result`, made poison by the overflow that the instruction's flags rule out.
    ///
    /// A processor ignores those flags, but a later pass may rely on them.
    pub fn unless_wrapped(
        self,
        mut result: Value<'a>,
        signed: impl FnOnce() -> Value<'a>,
        unsigned: impl FnOnce() -> Value<'a>,
    ) -> Value<'a> {
        if self.purpose() == Purpose::Reference || self.name().starts_with("G_") {
            if self.has_flag(InstructionFlag::NoSignedWrap) {
                result = result.poison_if(signed());
            }
            if self.has_flag(InstructionFlag::NoUnsignedWrap) {
                result = result.poison_if(unsigned());
            }
        }
        result
    }

    /// Stops the run with `fault` if `condition` holds.
    pub fn trap_if(self, condition: Value<'a>, fault: Fault) {
        if condition.as_constant() != Some(0) {
            self.lowering.emitter.effect(Kind::Require(fault), &[(!condition).slice()]);
        }
    }

    /// Stops the run, as the instruction is there to trap.
    pub fn trap(self) {
        self.lowering.stop(Fault::Trap);
    }

    /// Says that the compiler has been promised `condition`. An input that breaks it proves nothing.
    pub fn assume(self, condition: Value<'a>) {
        if self.purpose() != Purpose::Subject {
            self.trap_if(!condition, Fault::Assertion);
        }
    }

    /// Says that it keeps a float more precisely than its type asks, so another version may round otherwise.
    pub fn exceed_precision(self) {
        self.mark(Mark::Inexact(Inexact::FastMath), &[]);
    }

    /// The result of a pure function that is not known, for the validator. It makes the instruction
    /// unknown to `run`.
    pub fn opaque(self, function: &str, inputs: &[Value<'a>], bits: u32) -> Value<'a> {
        if !self.purpose().is_validation() {
            return self.lowering.emitter.fail();
        }
        self.mark(Mark::Inexact(Inexact::Opaque), &[]);
        let hash = inputs.iter().fold(self.name_hash(function), |hash, input| input.hash(hash));
        self.constant(0, bits)
            .each_word(|at, word| self.constant(at, 32).hash(hash).low(word.bits()))
    }

    pub(in crate::execute) fn mark(self, mark: Mark, inputs: &[Value<'a>]) {
        if self.purpose().is_validation() {
            self.lowering
                .emitter
                .effect(Kind::Mark(mark), &Vec::from_iter(inputs.iter().map(|it| it.slice())));
        }
    }

    /// The name that an `intrinsic(@llvm.x)` operand has.
    pub fn intrinsic(self, operand: usize) -> Option<Name> {
        if let OperandKind::Intrinsic(name) = *self.kind(operand)? { Some(name) } else { None }
    }
}
