//! Which operands write and read each register, and which register numbers are free.

use rustc_hash::{FxHashMap, FxHashSet};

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
        let in_use = || {
            let declared = self.registers().map(|entry| Register::Virtual(entry.id));
            let live_in = self.live_ins().filter_map(|entry| entry.virtual_register);
            numbers(declared.chain(live_in).chain(self.instructions().flat_map(named_by)))
        };
        let above = match next {
            Some(next) => number_above(numbers(edited.into_iter().flat_map(named_by)))
                .map(|number| number.max(next)),
            None => number_above(in_use()),
        };
        let number = above.unwrap_or_else(|| lowest_gap(in_use()));
        self.register_counter.next = above.and_then(|number| number.checked_add(1));
        number
    }
}

fn numbers(registers: impl Iterator<Item = Register>) -> impl Iterator<Item = u32> {
    registers.filter_map(|it| if let Register::Virtual(number) = it { Some(number) } else { None })
}

/// One more than the highest number in `used`, or `None` if that would overflow.
pub(super) fn number_above(used: impl Iterator<Item = u32>) -> Option<u32> {
    used.max().map_or(Some(0), |highest| highest.checked_add(1))
}

pub(super) fn lowest_gap(used: impl Iterator<Item = u32>) -> u32 {
    let used = FxHashSet::from_iter(used);
    (0..u32::MAX).find(|number| !used.contains(number)).expect("a function has under 2^32 lines")
}
