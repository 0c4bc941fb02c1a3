//! A machine together with its instruction set: where each register, class and mask is in the slots.

use std::sync::{Arc, OnceLock};

use super::isa::{Convention, Field, Fields, Isa, Meanings};
use super::word::mask;
use crate::target::machine::{ClassId, Holds, Machine, PhysReg, RegisterMask, SubRegIndex};

/// Serves any number of programs and threads.
pub(crate) struct Processor<'a> {
    pub machine: &'a Machine<'a>,
    pub convention: Convention,
    pub stack_pointer: Field,
    pub link_register: Option<Field>,
    /// The first words of the registers that floats are passed and returned in.
    pub float_words: Vec<u32>,
    /// The words of the registers that anything is returned in.
    pub result_words: Vec<u32>,
    pub isa: &'a dyn Isa,
    pub(super) meanings: &'a Meanings,
    registers: Vec<OnceLock<Option<Fields>>>,
    word_masks: OnceLock<Vec<u64>>,
}

/// For each word of the register file, the bits that a call leaves undefined.
pub(crate) type Clobbers = Arc<[u64]>;

impl<'a> Processor<'a> {
    /// `None` if nothing describes the machine's instructions.
    pub(crate) fn new(machine: &'a Machine<'a>, meanings: &'a Meanings) -> Option<Self> {
        let (isa, convention) = meanings.isa(machine)?;
        let field = |name| isa.register(name, &convention)?.first().copied();
        let Convention { float_arguments, float_results, integer_results, .. } = convention;
        let fields =
            |names: [&'static [&str]; 2]| names.into_iter().flatten().filter_map(|it| field(it));
        Some(Self {
            float_words: fields([float_arguments, float_results]).map(|it| it.word).collect(),
            result_words: fields([integer_results, float_results])
                .flat_map(Field::slices)
                .map(|it| it.slot)
                .collect(),
            stack_pointer: field(convention.stack_pointer)?,
            link_register: convention.link_register.and_then(field),
            registers: vec![OnceLock::new(); machine.registers().count() + 1],
            word_masks: OnceLock::new(),
            machine,
            convention,
            isa,
            meanings,
        })
    }

    pub(crate) fn fields(&self, register: PhysReg) -> Option<&Fields> {
        self.registers[register.index()]
            .get_or_init(|| self.named(self.machine.register_name(register)))
            .as_ref()
    }

    pub(crate) fn named(&self, name: &str) -> Option<Fields> {
        self.isa.register(name, &self.convention)
    }

    /// The first field of each of these registers.
    pub(crate) fn each_named(&self, names: &[&str]) -> impl Iterator<Item = Field> {
        names.iter().filter_map(|name| self.named(name)?.first().copied())
    }

    /// Each register that is one field.
    fn plain_registers(&self) -> impl Iterator<Item = (PhysReg, Field)> {
        self.machine.registers().filter_map(|it| {
            if let [field] = self.fields(it)?[..] { Some((it, field)) } else { None }
        })
    }

    pub(crate) fn name_of(&self, field: Field) -> Option<&'a str> {
        self.plain_registers()
            .find(|&(_, it)| it == field)
            .map(|(it, _)| self.machine.register_name(it))
    }

    /// The register from the start of the word `slot` that best holds so many `bits`: the narrowest that
    /// leaves nothing of that word undefined.
    pub(crate) fn name_holding(&self, slot: u32, bits: u32) -> Option<&'a str> {
        let fills = |it: Field| {
            it.bits >= bits && (it.bits >= it.size.min(64) || it.clears_above && it.size <= 64)
        };
        let candidates = self
            .plain_registers()
            .filter(|&(_, it)| (it.word, it.offset) == (slot, 0) && fills(it));
        candidates.min_by_key(|(_, it)| it.bits).map(|(it, _)| self.machine.register_name(it))
    }

    /// The words from `slot` to the end of its hardware register.
    pub(crate) fn words_of(&self, slot: u32) -> std::ops::Range<u32> {
        let register = self.plain_registers().find(|(_, it)| it.word == slot);
        slot..slot + register.map_or(0, |(_, it)| it.size.div_ceil(64))
    }

    /// The bits that the word `slot` has of its register.
    pub(crate) fn word_mask(&self, slot: u32) -> u64 {
        let masks = self.word_masks.get_or_init(|| {
            let mut masks = vec![0; self.convention.words as usize];
            for slice in self
                .machine
                .registers()
                .filter_map(|it| self.fields(it))
                .flatten()
                .flat_map(|it| it.slices())
            {
                masks[slice.slot as usize] |= mask(slice.bits.into()) << slice.shift;
            }
            masks
        });
        masks[slot as usize]
    }

    /// The registers that C's convention has every function keep, less those that the interpreter sets.
    pub(crate) fn callee_saved(&self) -> Vec<Field> {
        let is_saved = |it| {
            self.machine.is_callee_saved(it) == Holds::Always
                && self.machine.is_reserved(it) != Holds::Always
        };
        let saved = self
            .machine
            .registers()
            .filter(|&it| is_saved(it))
            .filter_map(|it| self.fields(it)?.first().copied());
        saved.filter(|it| self.link_register.is_none_or(|link| link.word != it.word)).collect()
    }

    /// How many bytes a call pushes.
    pub(crate) fn return_address_bytes(&self) -> u64 {
        if self.link_register.is_some() { 0 } else { u64::from(self.convention.pointer_bits / 8) }
    }

    /// A virtual register is laid out like a member of its class, with all of the hardware registers
    /// that the member is a part of. So a `gr32` has the upper half that `SUBREG_TO_REG` relies on.
    ///
    /// Gives the number of its words, and the fields of it or of its `part`, counted from its first word.
    pub(super) fn layout(
        &self,
        class: ClassId,
        part: Option<SubRegIndex>,
    ) -> Option<(u32, Fields)> {
        self.machine.members(class).find_map(|member| {
            let whole = self.fields(member).filter(|it| !it.iter().any(|it| it.is_zero()))?;
            let wanted = match part {
                Some(index) => self.fields(self.machine.sub_register(member, index)?)?,
                None => whole,
            };
            let words = |fields: &[Field]| fields.iter().map(|it| it.size.div_ceil(64)).sum();
            let place = |field: &Field| {
                let position = whole.iter().position(|it| it.word == field.word)?;
                Some(Field { word: words(&whole[..position]), ..*field })
            };
            Some((words(whole), wanted.iter().map(place).collect::<Option<_>>()?))
        })
    }

    pub(super) fn clobbers(&self, kept: &RegisterMask) -> Clobbers {
        let mut lost = vec![0; self.convention.words as usize];
        let slices =
            |register| self.fields(register).into_iter().flatten().flat_map(|it| it.slices());
        // x86 reserves `$st0`, and yet returns in it.
        let is_result = |it| slices(it).any(|it| self.result_words.contains(&it.slot));
        let is_fixed = |it| self.machine.is_reserved(it) == Holds::Always && !is_result(it);
        let is_kept = |it: PhysReg| kept.keeps(it) || is_fixed(it);
        let (safe, other): (Vec<_>, Vec<_>) = self.machine.registers().partition(|&it| is_kept(it));
        for slice in other.into_iter().flat_map(slices) {
            lost[slice.slot as usize] = u64::MAX;
        }
        for slice in safe.into_iter().flat_map(slices).chain(self.stack_pointer.slices()) {
            lost[slice.slot as usize] &= !(mask(slice.bits.into()) << slice.shift);
        }
        lost.into()
    }
}
