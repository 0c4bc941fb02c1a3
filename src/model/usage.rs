//! Which operands write and read each register, and which register numbers are free.

use rustc_hash::FxHashMap;

use super::{Function, InstId, Register};

/// One operand of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct OperandId {
    /// The instruction.
    pub instruction: InstId,
    /// The index into its operands.
    pub index: usize,
}

/// The defs and uses of every register at the time of [`Function::register_usage`].
///
/// Physical registers are told apart by name alone: `$eax` is not a use of `$rax`.
#[derive(Clone, Debug, Default)]
pub struct RegisterUsage {
    defs: FxHashMap<Register, Vec<OperandId>>,
    uses: FxHashMap<Register, Vec<OperandId>>,
}

impl RegisterUsage {
    /// The operands that write `register`, in layout order.
    pub fn defs(&self, register: Register) -> &[OperandId] {
        self.defs.get(&register).map_or(&[], Vec::as_slice)
    }

    /// The other operands that name `register`, in layout order.
    pub fn uses(&self, register: Register) -> &[OperandId] {
        self.uses.get(&register).map_or(&[], Vec::as_slice)
    }
}

/// Finds an unused register number without reading the whole function each time.
#[derive(Clone, Debug, Default)]
pub(super) struct RegisterCounter {
    /// Above every number in use, except perhaps those of `edited`. `None` if not known.
    next: Option<u32>,
    edited: Vec<InstId>,
}

impl RegisterCounter {
    pub(super) fn forget(&mut self) {
        *self = Self::default();
    }
}

impl Function {
    /// Finds the defs and uses of all registers, in one walk.
    pub fn register_usage(&self) -> RegisterUsage {
        let mut usage = RegisterUsage::default();
        for instruction in self.instructions() {
            for (index, operand) in self[instruction].operands.iter().enumerate() {
                if let Some(operand) =
                    operand.as_register().filter(|it| it.register != Register::None)
                {
                    let side = if operand.is_def() { &mut usage.defs } else { &mut usage.uses };
                    side.entry(operand.register)
                        .or_default()
                        .push(OperandId { instruction, index });
                }
            }
        }
        usage
    }

    /// Notes that `id` may be about to name a register that is new.
    pub(super) fn watch_registers_of(&mut self, id: InstId) {
        if self.register_counter.next.is_some() {
            self.register_counter.edited.push(id);
        }
    }

    pub(super) fn take_register_number(&mut self) -> u32 {
        let RegisterCounter { next, edited } = std::mem::take(&mut self.register_counter);
        let named_by = |id: InstId| self[id].registers().map(|operand| operand.register);
        let number = match next {
            Some(next) => next.max(number_above(edited.into_iter().flat_map(named_by))),
            None => {
                let declared = self.registers().map(|entry| Register::Virtual(entry.id));
                let live_in = self.live_ins().filter_map(|entry| entry.virtual_register);
                number_above(declared.chain(live_in).chain(self.instructions().flat_map(named_by)))
            }
        };
        self.register_counter.next = Some(number.saturating_add(1));
        number
    }
}

fn number_above(registers: impl Iterator<Item = Register>) -> u32 {
    let above = |register| {
        if let Register::Virtual(number) = register { number.saturating_add(1) } else { 0 }
    };
    registers.map(above).max().unwrap_or(0)
}
