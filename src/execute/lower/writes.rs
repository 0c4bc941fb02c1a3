//! The registers that an instruction writes. They change together, after all its reads.

use rustc_hash::FxHashMap;

use super::{Inst, Lowering, is_flag};
use crate::execute::isa::Field;
use crate::execute::op::{Kind, Slice};
use crate::execute::value::Value;
use crate::execute::word::mask;
use crate::model::RegisterFlag;

#[derive(Default)]
pub(super) struct Writes {
    pending: Vec<Write>,
    /// The index of the write to each slot.
    by_slot: FxHashMap<u32, usize>,
}

#[derive(Clone, Copy)]
struct Write {
    slot: u32,
    /// All of the slot's new word.
    source: Slice,
    /// The bits that are not just kept.
    written: u64,
}

impl Writes {
    pub(super) fn clear(&mut self) {
        self.pending.drain(..).for_each(|it| _ = self.by_slot.remove(&it.slot));
    }

    fn get(&self, slot: u32) -> Option<Write> {
        self.by_slot.get(&slot).map(|&index| self.pending[index])
    }
}

impl Lowering<'_> {
    pub(super) fn read(&self, field: Field) -> Value<'_> {
        if field.is_zero() {
            self.emitter.number(0, field.bits)
        } else {
            self.emitter.read(field.slices())
        }
    }

    /// Writes exactly the bits of `field`.
    pub(super) fn write(&self, field: Field, value: Value<'_>) {
        let mut offset = 0;
        for Slice { slot, shift, bits } in field.slices() {
            let (part, earlier) =
                (value.extract(offset, bits.into()), self.writes.borrow().get(slot));
            let size = (field.size - (slot - field.word) * 64).min(64);
            let word = match u32::from(bits) == size {
                true => part,
                false => {
                    let old =
                        part.emitter.read([earlier.map_or(Slice::low(slot, size), |it| it.source)]);
                    old.zext(size).insert(shift.into(), part)
                }
            };
            let write = Write {
                slot,
                source: word.slice(),
                written: earlier.map_or(0, |it| it.written) | mask(bits.into()) << shift,
            };
            let Writes { pending, by_slot } = &mut *self.writes.borrow_mut();
            match *by_slot.entry(slot).or_insert(pending.len()) {
                index if index < pending.len() => pending[index] = write,
                _ => pending.push(write),
            }
            offset += u32::from(bits);
        }
    }

    /// A def that the meaning has left alone is a clobber, as the `$eflags` of many pseudos is. And an
    /// implicit def of `$eax` beside a write of `$al` says that the rest has no value.
    pub(super) fn clobber_unwritten_defs(&self, inst: Inst<'_>) {
        let registers =
            || inst.instruction.registers().filter_map(|it| Some((it, self.operand_fields(it)?)));
        for (_, fields) in registers().filter(|(it, _)| it.is_def()) {
            let slices = || fields.iter().flat_map(|it| it.slices());
            let written = |slice: Slice| self.writes.borrow().get(slice.slot);
            let is_untouched = slices().all(|it| written(it).is_none());
            let partial = slices().find_map(|slice| {
                let (write, all) = (written(slice)?, mask(slice.bits.into()) << slice.shift);
                (all & !write.written != 0).then_some((write, all & !write.written))
            });
            let is_read = || {
                let uses = registers().filter(|(it, _)| {
                    it.is_implicit() && !it.is_def() && !it.flags.contains(RegisterFlag::Undef)
                });
                uses.flat_map(|(_, it)| it).any(|it| it.word == fields[0].word && !is_flag(it.word))
            };
            match partial {
                _ if !is_untouched && partial.is_none()
                    || fields[0].word == self.processor.stack_pointer.word
                    || is_read() => {}
                Some((write, rest)) => {
                    let rest = Slice::low(self.emitter.constant(rest), 64);
                    let source = Slice::low(
                        self.emitter.emit(Kind::Undefine, 64, &[write.source, rest]),
                        64,
                    );
                    let writes = &mut *self.writes.borrow_mut();
                    writes.pending[writes.by_slot[&write.slot]].source = source;
                }
                None => fields
                    .iter()
                    .for_each(|&field| self.write(field, self.emitter.undefined(field.bits))),
            }
        }
    }

    /// `source`, in a place that the pending writes leave alone.
    pub(super) fn spare(&self, source: Slice) -> Slice {
        match self.writes.borrow().get(source.slot) {
            Some(_) if source.bits > 0 => Slice::low(
                self.emitter.emit(Kind::Move, source.bits.into(), &[source]),
                source.bits.into(),
            ),
            _ => source,
        }
    }

    pub(super) fn commit_writes(&self) {
        let pending = self.writes.borrow().pending.clone();
        let sources =
            Vec::from_iter(pending.iter().map(|it| {
                if it.source.slot == it.slot { it.source } else { self.spare(it.source) }
            }));
        // Flags go first, so that a result's move stands next to its operation once they are pruned.
        for wants_flags in [true, false] {
            for (write, &source) in
                pending.iter().zip(&sources).filter(|(it, _)| is_flag(it.slot) == wants_flags)
            {
                self.emitter.emit_into(write.slot, Kind::Move, source.bits.into(), &[source]);
            }
        }
        self.writes.borrow_mut().clear();
    }
}
