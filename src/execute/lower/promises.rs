//! Holding the first of two versions to what the IR promises of its arguments, of the results of its
//! calls and of what it loads. A pass may rely on that, so an input that breaks it proves nothing.

use super::{Inst, Lowering};
use crate::execute::ir::signature::{Class, Promise, Signature};
use crate::execute::isa::Field;
use crate::execute::op::{Inexact, Mark, Slice};
use crate::execute::program::{NamedRegister, Purpose};
use crate::execute::value::Value;
use crate::execute::word::mask;
use crate::model::{Instruction, IrName, Metadata, OperandKind, Symbol};

impl<'a> Inst<'a> {
    fn assume_range(self, value: Value<'a>, (low, high): (i128, i128)) {
        if low != high {
            self.assume((value - low).ult(high.wrapping_sub(low)));
        }
    }

    /// `field` is the register as the code names it, which is as far as an extension goes.
    fn assume_promise(self, field: Field, promise: Promise) {
        let whole = self.get(field);
        match promise.class {
            Class::Integer(bits) if bits <= whole.bits() && !promise.has_more => {
                let value = whole.low(bits);
                promise
                    .extension
                    .into_iter()
                    .for_each(|it| self.assume(value.extend(whole.bits(), it).eq(whole)));
                promise.range.into_iter().for_each(|it| self.assume_range(value, it));
                self.assume((value & mask(promise.alignment.max(1).trailing_zeros())).eq(0));
            }
            _ if promise.limits_values() => self.mark(Mark::Inexact(Inexact::Promise), &[]),
            _ => {}
        }
    }

    /// Heeds the `!range` of a load that gives `value`.
    pub(super) fn assume_loaded(self, value: Value<'a>) {
        let Some(operand) = self
            .instruction
            .memory
            .iter()
            .find(|it| it.range.is_some() && self.purpose() == Purpose::Reference)
        else {
            return;
        };
        let range = if let Some(Metadata::Node(node)) = operand.range {
            self.lowering.image.ir.range(node)
        } else {
            None
        };
        let is_scalar = self.lanes(0).is_none_or(|(_, lanes)| lanes == 1)
            && self.memory_bits(operand) == Some(value.bits());
        match range.filter(|_| is_scalar) {
            Some(range) => self.assume_range(value, range),
            None => self.mark(Mark::Inexact(Inexact::Promise), &[]),
        }
    }
}

impl Lowering<'_> {
    /// The register of each parameter, as long as the convention is plain about it.
    fn parameter_registers(&self, signature: &Signature) -> Vec<Option<Field>> {
        let convention = &self.processor.convention;
        let (mut integers, mut is_plain) =
            (self.processor.each_named(convention.integer_arguments), signature.is_conventional);
        let place = |promise: &Promise| {
            is_plain &= promise.class != Class::Other;
            (is_plain && promise.class != Class::Float).then(|| integers.next()).flatten()
        };
        signature.parameters.iter().map(place).collect()
    }

    pub(super) fn assume_arguments(&self) {
        let (function, nothing) = (self.function, Instruction::new("ENTRY"));
        let inst = Inst { lowering: self, instruction: &nothing, id: None };
        self.emitter.start_instruction();
        let Some(signature) = self.image.ir.signature(function.name()) else {
            // A test may have no IR, but a dump has lost its own.
            if function.source.is_dump {
                inst.mark(Mark::Inexact(Inexact::Promise), &[]);
            }
            return;
        };
        if signature.is_loose {
            inst.mark(Mark::Inexact(Inexact::Promise), &[]);
        }
        let live_ins = function.blocks().take(1).flat_map(|it| &function[it].live_ins);
        let live_ins =
            Vec::from_iter(live_ins.filter_map(|it| self.processor.named(&it.register)).flatten());
        for (&promise, register) in
            signature.parameters.iter().zip(self.parameter_registers(&signature))
        {
            match register {
                Some(register) => live_ins
                    .iter()
                    .filter(|it| it.word == register.word)
                    .for_each(|&it| inst.assume_promise(it, promise)),
                // Made-up pointers are aligned anyway, and 32 bits on the stack are read as they are.
                None if matches!(promise.class, Class::Integer(32..))
                    && promise.range.is_none() => {}
                None => inst.assume_promise(
                    Field::zero(1),
                    Promise { class: Class::Other, alignment: 0, ..promise },
                ),
            }
        }
    }

    /// Assumes what is promised of the `results` of the call `inst`, which has just returned. Gives the
    /// argument that it returns, if it does, and the register that it returns that in.
    pub(super) fn assume_results(
        &self,
        inst: Inst<'_>,
        results: &[NamedRegister],
    ) -> Option<(Slice, Slice)> {
        let callee = inst.instruction.operands.iter().find_map(|it| match it.kind {
            OperandKind::Symbol { symbol: Symbol::Global(name), .. } => Some(name),
            _ => None,
        });
        let declared = if let Some(IrName::Named(name)) = callee {
            self.image.ir.signature(name)
        } else {
            None
        };
        let sites = self.call_sites.get_or_init(|| self.image.ir.call_sites(self.function.name()));
        // A call through a register may be any of them.
        let signatures =
            sites.iter().filter(|(it, _)| *it == callee).map(|(_, it)| it).chain(&declared);
        let (processor, mut returned) = (self.processor, None);
        let first = processor.each_named(processor.convention.integer_results).next()?;
        for signature in signatures {
            let named = results
                .iter()
                .flat_map(|it| &it.fields)
                .find(|it| it.word == first.word || signature.result.class == Class::Float);
            named.into_iter().for_each(|&it| inst.assume_promise(it, signature.result));
            let argument = signature
                .parameters
                .iter()
                .zip(self.parameter_registers(signature))
                .find(|(it, _)| it.is_returned);
            returned = returned
                .or(argument.and_then(|(_, it)| it?.slices().next()).zip(first.slices().next()));
        }
        returned
    }
}
