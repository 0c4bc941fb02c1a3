//! Steps for the values in a meaning, and for its loads and stores.

use super::{Lowered, Lowering};
use crate::analysis::Reg;
use crate::model::{IrName, MemoryOperand, Operand, OperandKind, Symbol, TargetFlag};
use crate::target::semantics::{Operator, Value};
use crate::verify::validate::paths::events::order_of;
use crate::verify::validate::paths::overlap::{address_of, is_dereferenceable};
use crate::verify::validate::paths::program::{Access, Action, Cells, Input, Operation, Source};
use crate::verify::validate::random::{mix, of_text};

impl<'a> Lowering<'_, 'a> {
    /// `wanted` is the width of a load that names none.
    pub(super) fn value(&mut self, value: &Value, wanted: u32) -> Lowered<Input> {
        Ok(match *value {
            Value::Operand(operand) if self.register(operand).is_some() => {
                let input = self.read(operand, None)?;
                self.as_allocated(operand, input)
            }
            Value::Operand(operand) => Input::number(self.number(operand)?).of_operand(operand),
            Value::Register(register) => {
                let row =
                    self.storage.row(register).ok_or("reads a register that no operand names")?;
                self.gather(&row)
            }
            Value::Number(number) => Input::number(number.cast_unsigned()),
            Value::Low(ref whole, bytes) => self.value(whole, bytes)?.slice(0..bytes),
            Value::Swapped(ref whole) => {
                let whole = self.value(whole, wanted)?;
                let (cells, half) = (self.scratch(whole.len), whole.len / 2);
                self.copy(whole.slice(half..whole.len), &cells.slice(0..half).into());
                self.copy(whole.slice(0..half), &cells.slice(half..whole.len).into());
                cells.into()
            }
            Value::Binary(operator, ref inputs) => {
                let inputs = [
                    self.value(&inputs[0], 8)?.slice(0..8),
                    self.value(&inputs[1], 8)?.slice(0..8),
                ];
                if let (Operator::Add, Source::Number(a), Source::Number(b), 8, 8) =
                    (operator, inputs[0].source, inputs[1].source, inputs[0].len, inputs[1].len)
                {
                    return Ok(Input { source: Source::Number(a.wrapping_add(b)), ..inputs[0] });
                }
                let result = self.scratch(8);
                self.push(Action::Calculate(operator, inputs, result.start));
                result.into()
            }
            Value::Opaque(name, ref input) => {
                let input = self.value(input, 8)?;
                self.understood(mix(of_text(name), input.len.into()), vec![input], 8, None)
            }
            Value::Load(ref address, bytes) => self.load(address, bytes.unwrap_or(wanted))?,
        })
    }

    /// An operand without a class, as of inline assembly, will name the whole of its register.
    fn as_allocated(&mut self, operand: usize, input: Input) -> Input {
        let named = self.register(operand).filter(|it| it.sub_register.is_none());
        if operand >= self.view.opcode(self.id).operands.len()
            && let Some(Reg::Virtual(register)) =
                named.and_then(|it| self.view.register(it.register))
            && let Some(class) = self.view.class(register)
            && let Some(bytes) = self.storage.layouts.wider_bytes(class)
        {
            return self.padded(input, bytes).of_operand(operand);
        }
        input
    }

    /// `input`, and then undefined bytes.
    fn padded(&mut self, input: Input, bytes: u32) -> Input {
        let cells = self.scratch(bytes);
        self.copy(input, &cells.into());
        cells.into()
    }

    fn load(&mut self, address: &Value, bytes: u32) -> Lowered<Input> {
        let Some((slot, operand)) = self.slot(address, bytes) else {
            let (address, access) =
                (self.value(address, 8)?, self.access(true, false, Some(bytes)));
            // A narrower load gives the low bytes of a wider one, unless those come last.
            let name =
                mix(of_text("load"), if self.storage.is_big_endian { bytes.into() } else { 0 });
            return Ok(self.understood(name, vec![address], bytes, Some(access)));
        };
        if slot.len == bytes {
            return Ok(Input::from(slot).of_operand(operand));
        }
        // A folded load may name a wider class than it reads.
        Ok(self.padded(slot.into(), bytes).of_operand(operand))
    }

    pub(super) fn store(&mut self, address: &Value, value: Input) -> Lowered {
        match self.slot(address, value.len) {
            Some((slot, _)) if slot.len < value.len => {
                return Err("writes past the end of its spill slot");
            }
            Some((slot, _)) => self.copy(value, &slot.into()),
            None => {
                let (address, access) =
                    (self.value(address, 8)?, self.access(false, true, Some(value.len)));
                self.understood(
                    mix(of_text("store"), value.len.into()),
                    vec![address, value],
                    0,
                    Some(access),
                );
            }
        }
        Ok(())
    }

    fn understood(
        &mut self,
        name: u64,
        inputs: Vec<Input>,
        bytes: u32,
        access: Option<Access<'a>>,
    ) -> Input {
        let result = self.scratch(bytes);
        let order = access.as_ref().map(|it| order_of(it.operands)).unwrap_or_default();
        let outputs = if bytes > 0 { vec![(result, 0)] } else { Vec::new() };
        let operation = Operation {
            can_trap: access.as_ref().is_some_and(|it| self.can_trap(it)),
            name,
            inputs,
            outputs,
            access,
            order,
            is_understood: true,
            ..Operation::default()
        };
        self.push(Action::Apply(Box::new(operation)));
        result.into()
    }

    pub(super) fn can_trap(&self, access: &Access<'_>) -> bool {
        let is_on_stack =
            |it: &Operand| matches!(it.kind, OperandKind::Stack(_) | OperandKind::FixedStack(_));
        let is_safe = match access.operands {
            [] => self.instruction().operands.iter().any(is_on_stack),
            operands => operands.iter().all(is_dereferenceable),
        };
        access.loads && !is_safe
    }

    pub(super) fn access(&self, loads: bool, stores: bool, bytes: Option<u32>) -> Access<'a> {
        let all = &self.instruction().memory[..];
        // Of an instruction that loads and stores, each half has its own memory operands.
        let is_own =
            |it: &MemoryOperand| loads && it.access.loads() || stores && it.access.stores();
        let operands = match all {
            [one, other] if is_own(one) != is_own(other) => &all[usize::from(is_own(other))..][..1],
            _ => all,
        };
        let is_invariant = !stores
            && !operands.is_empty()
            && operands.iter().all(|it| self.program.objects.is_invariant(it));
        Access { loads, stores, is_invariant, bytes, operands }
    }

    /// The cells at `address` if it lies in a private stack object, and the operand that names that.
    fn slot(&self, address: &Value, bytes: u32) -> Option<(Cells, usize)> {
        let (operand, offset) = match address {
            Value::Low(inner, _) => return self.slot(inner, bytes),
            Value::Operand(operand) => (*operand, 0),
            Value::Binary(Operator::Add, terms) => match **terms {
                [Value::Operand(operand), Value::Number(offset)]
                | [Value::Number(offset), Value::Operand(operand)] => (operand, offset),
                _ => return None,
            },
            _ => return None,
        };
        let OperandKind::Stack(object) = self.instruction().operands.get(operand)?.kind else {
            return None;
        };
        let (slot, offset) = (*self.slots.get(&object.id)?, u32::try_from(offset).ok()?);
        let start = if self.storage.is_big_endian {
            slot.len.checked_sub(offset.checked_add(bytes)?)?
        } else {
            offset
        };
        Some((slot.slice(start..start.saturating_add(bytes)), operand))
    }

    /// The number that stands for an operand other than a register. It must not depend on ids that a
    /// pass may change.
    fn number(&mut self, index: usize) -> Lowered<u64> {
        let operand = self.instruction().operands.get(index).ok_or("lacks an operand")?;
        let flag =
            |it: &TargetFlag| if let TargetFlag::Named(name) = it { of_text(name) } else { 0 };
        let flagged = |base: u64| operand.target_flags().iter().map(flag).fold(base, mix);
        let (base, offset) = match operand.kind {
            OperandKind::Immediate(number) => return Ok(number.cast_unsigned()),
            OperandKind::Stack(object) => {
                if self.slots.contains_key(&object.id) {
                    self.unfollowed("uses a spill slot in a way that is not described");
                }
                let id = self.storage.object(self.program.side, object.id);
                (address_of(mix(of_text("stack"), id.into())), 0)
            }
            OperandKind::FixedStack(id) => {
                (address_of(of_text("fixed-stack")), self.program.objects.fixed_offset(id))
            }
            OperandKind::Symbol { symbol, offset } => {
                let name = match symbol {
                    Symbol::Global(IrName::Named(name)) | Symbol::External(name) => of_text(&name),
                    Symbol::Constant(id) if let Some(value) = self.constants.get(&id) => {
                        of_text(value)
                    }
                    other => of_text(&format!("{other:?}")),
                };
                (flagged(address_of(name)), offset)
            }
            OperandKind::Block(_) => {
                self.unfollowed("takes the address of a block");
                (0, 0)
            }
            ref other => (flagged(of_text(&format!("{other:?}"))), 0),
        };
        Ok(base.wrapping_add_signed(offset))
    }
}
