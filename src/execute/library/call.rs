//! Where the C convention has a routine's arguments and its result.

use crate::execute::generic::unspecified::freeze;
use crate::execute::{Field, Format, Inst, Value};

/// Hands out the arguments in order.
pub(super) struct Call<'a> {
    pub inst: Inst<'a>,
    /// The call site has an argument in a float register. With a soft-float ABI, none does.
    passes_floats: bool,
    integers: usize,
    floats: usize,
    stack_bytes: u64,
    result_address: Option<Value<'a>>,
}

impl<'a> Call<'a> {
    pub(super) fn new(inst: Inst<'a>, passes_floats: bool) -> Self {
        Self { inst, passes_floats, integers: 0, floats: 0, stack_bytes: 0, result_address: None }
    }

    fn registers(&self, names: &'static [&'static str]) -> impl Iterator<Item = Field> + use<'a> {
        self.inst.processor().each_named(names)
    }

    /// The register that returns an 80-bit float, if the machine has such.
    fn extended_result(&self) -> Option<Field> {
        self.registers(self.inst.convention().float_results)
            .find(|it| it.bits() == Format::X87.bits())
    }

    pub(super) fn long_double(&self) -> Format {
        if self.extended_result().is_some() && !self.passes_floats {
            Format::X87
        } else {
            Format::Quad
        }
    }

    /// Whether a value is too wide for a pair of integer registers.
    fn is_indirect(&self, bits: u32) -> bool {
        bits > 2 * self.inst.pointer_bits() && bits != Format::X87.bits()
    }

    fn knows_place_of(&self, bits: u32) -> Option<()> {
        let is_positional = self.inst.convention().has_positional_arguments;
        (!is_positional || bits <= self.inst.pointer_bits()).then_some(())
    }

    /// Says how wide the result is, ahead of the arguments: the first may be its address.
    pub(super) fn expect_result(&mut self, bits: u32) -> Option<()> {
        self.knows_place_of(bits)?;
        if self.is_indirect(bits) {
            self.result_address = Some(self.reference()?);
        }
        Some(())
    }

    /// The address of a wide value. Conventions without argument registers pass those in other ways.
    fn reference(&mut self) -> Option<Value<'a>> {
        (!self.inst.convention().integer_arguments.is_empty()).then(|| self.word())
    }

    /// The next argument, which is as wide as a pointer.
    pub(super) fn word(&mut self) -> Value<'a> {
        let register = self.registers(self.inst.convention().integer_arguments).nth(self.integers);
        self.integers += 1;
        register
            .map(|it| self.inst.get(it))
            .unwrap_or_else(|| self.on_stack(self.inst.pointer_bits()))
    }

    fn on_stack(&mut self, bits: u32) -> Value<'a> {
        let (inst, processor) = (self.inst, self.inst.processor());
        let offset = processor.return_address_bytes() + self.stack_bytes;
        self.stack_bytes += u64::from(bits.next_multiple_of(inst.pointer_bits()) / 8);
        inst.load(inst.get(processor.stack_pointer) + offset, bits)
    }

    pub(super) fn integer(&mut self, bits: u32) -> Option<Value<'a>> {
        self.knows_place_of(bits)?;
        match bits {
            _ if self.is_indirect(bits) => self.reference().map(|it| self.inst.load(it, bits)),
            _ if bits <= self.inst.pointer_bits() => Some(self.word().low(bits)),
            // Some conventions skip a register here, and others do not.
            128 if self.integers % 2 == 1 => None,
            _ => Some(self.word().concat(self.word())),
        }
    }

    pub(super) fn float(&mut self, format: Format) -> Option<Value<'a>> {
        self.knows_place_of(format.bits())?;
        if format == Format::X87 {
            return Some(self.on_stack(format.bits()));
        }
        if !self.passes_floats {
            return self.integer(format.bits());
        }
        let register = self.registers(self.inst.convention().float_arguments).nth(self.floats)?;
        self.floats += 1;
        // No routine has an integer ahead of a float.
        self.integers += usize::from(self.inst.convention().has_positional_arguments);
        Some(self.inst.get(register).low(format.bits()))
    }

    /// Returns an integer. Compiled code makes no poison, so at worst its bits are undefined.
    pub(super) fn give(&self, result: Value<'a>) -> Option<()> {
        let (inst, result) = (self.inst, freeze(result, false));
        if let Some(address) = self.result_address {
            inst.store(address, result);
            return Some(());
        }
        let mut registers = self.registers(inst.convention().integer_results);
        let words = result
            .sext(result.bits().next_multiple_of(inst.pointer_bits()))
            .lanes(inst.pointer_bits());
        words.into_iter().try_for_each(|word| registers.next().map(|it| inst.set(it, word)))
    }

    /// Returns a float in each place where an ABI may look for it. The call clobbers the others anyway.
    pub(super) fn give_float(&self, result: Value<'a>, format: Format) -> Option<()> {
        let inst = self.inst;
        if let Some(register) = self.extended_result() {
            let extended = if format == Format::X87 {
                result
            } else {
                inst.float(format).convert(result, Format::X87)
            };
            inst.set(register, extended);
        }
        if format == Format::X87 {
            return self.extended_result().map(drop);
        }
        let mut registers = self.registers(inst.convention().float_results);
        if let Some(register) = registers
            .find(|it| it.bits() != Format::X87.bits())
            .filter(|it| it.bits() >= result.bits())
        {
            inst.set(register, result);
        }
        self.give(result)
    }
}
