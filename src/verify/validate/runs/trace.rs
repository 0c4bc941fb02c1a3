//! The data flow of one run: each operation that ran, with its values and where those came from.

use super::case::Key;
use crate::execute::frame::FrameState;
use crate::execute::memory::SYMBOLS;
use crate::execute::op::{Kind, Op, Slice};
use crate::execute::program::Program;
use crate::execute::step::Cpu;
use crate::execute::word::Binary;

/// The index of a record. Zero stands for none, as for a constant.
pub(super) type RecordId = u32;

#[derive(Clone, Copy, Default)]
pub(super) struct Record {
    /// The index of the operation. For a register that is an input, that of the call which gave it.
    pub op: u32,
    pub values: [u64; 3],
    pub sources: [RecordId; 3],
    pub result: u64,
    pub supply: Supply,
}

/// Where a result comes from, if no operation computes it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Supply {
    #[default]
    Computed,
    Register(Key),
    /// A load of the input's memory, from this address once so many calls have returned.
    Memory {
        calls: u32,
        address: u64,
    },
    /// A load of what this record has stored.
    Store(RecordId),
    Constant,
}

/// What a pointer was derived from. In a sum of two, the later kind wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Base {
    #[default]
    None,
    /// The input that this record has read.
    Input(RecordId),
    Symbol,
    /// An argument on the stack, or another object at a fixed offset.
    FixedObject,
    StackPointer,
    /// The stack object with this index.
    Object(u32),
}

impl Base {
    pub(super) fn is_stack(self) -> bool {
        self >= Self::FixedObject
    }
}

#[derive(Clone, Copy, Default)]
struct Shadow {
    source: RecordId,
    base: Base,
}

pub(super) struct Trace {
    pub is_on: bool,
    pub records: Vec<Record>,
    /// Those of the first two inputs of the operation that is running.
    pub bases: [Base; 2],
    /// The run has looked at the bits of a stack address, which another layout would change.
    pub sees_layout: bool,
    shadows: Vec<Shadow>,
    initial: Vec<Shadow>,
    /// For each record that stores, the base of its value, and for the running one that of its result.
    stored: Vec<Base>,
    pointer_bits: u8,
    /// The least base whose bits another layout would change.
    movable: Base,
}

impl Trace {
    pub(super) fn new(program: &Program<'_>) -> Self {
        let is_symbol = |bits| SYMBOLS.contains(&bits) && program.image.object_at(bits).is_some();
        let of_constant = |is_symbol| Shadow {
            source: 0,
            base: if is_symbol { Base::Symbol } else { Base::None },
        };
        let mut initial = Vec::from_iter(
            program
                .slots
                .words
                .iter()
                .map(|it| of_constant(it.undefined == 0 && is_symbol(it.bits))),
        );
        let (body, processor) = (&program.bodies[0], program.processor);
        for index in body.frame.fixed..body.frame.objects.len() {
            initial[body.locals.start + index].base = Base::Object(index as u32);
        }
        initial[body.locals.start..][..body.frame.fixed]
            .iter_mut()
            .for_each(|it| it.base = Base::FixedObject);
        processor
            .stack_pointer
            .slices()
            .for_each(|it| initial[it.slot as usize].base = Base::StackPointer);
        let (records, bases, shadows, stored) = Default::default();
        let pointer_bits = processor.convention.pointer_bits as u8;
        Self {
            is_on: true,
            records,
            bases,
            sees_layout: false,
            shadows,
            initial,
            stored,
            pointer_bits,
            movable: if body.frame.state == FrameState::Abstract {
                Base::StackPointer
            } else {
                Base::Object(0)
            },
        }
    }

    pub(super) fn reset(&mut self, is_on: bool) {
        (self.is_on, self.sees_layout, self.bases) = (is_on, false, Default::default());
        self.records.clear();
        self.stored.clear();
        self.push(Record::default(), Base::None);
        if is_on {
            self.shadows.clone_from(&self.initial);
        }
    }

    #[inline]
    fn push(&mut self, record: Record, base: Base) {
        self.records.push(record);
        self.stored.push(base);
    }

    pub(super) fn last(&self) -> RecordId {
        self.records.len() as RecordId - 1
    }

    pub(super) fn source_of(&self, slot: u32) -> RecordId {
        self.shadows.get(slot as usize).filter(|_| self.is_on).map_or(0, |it| it.source)
    }

    /// That of what `record` has given or stored.
    pub(super) fn base_of(&self, record: RecordId) -> Base {
        self.stored[record as usize]
    }

    /// Notes that `slot` holds the input `key`, which the operation `op` has given.
    pub(super) fn supply_register(
        &mut self,
        slot: u32,
        key: Key,
        (bits, is_address): (u64, bool),
        op: u32,
    ) {
        if self.is_on {
            self.push(
                Record { op, result: bits, supply: Supply::Register(key), ..Record::default() },
                Base::None,
            );
            let base = if is_address { Base::Input(self.last()) } else { Base::None };
            self.shadows[slot as usize] = Shadow { source: self.last(), base };
        }
    }

    /// Notes where the running load of so many `bytes` has got its value.
    pub(super) fn supply_load(&mut self, supply: Supply, bytes: u8, is_address: bool) {
        let last = self.last();
        self.stored[last as usize] = match supply {
            Supply::Store(store) => self.stored[store as usize],
            _ if is_address => Base::Input(last),
            _ => Base::None,
        };
        self.sees_layout |= bytes < self.pointer_bits / 8 && self.base_of(last) >= self.movable;
        self.records[last as usize].supply = supply;
    }

    #[inline]
    pub(super) fn will_run(&mut self, index: usize, op: &Op, cpu: &Cpu) {
        if self.shadows.len() < cpu.slots.len() {
            self.shadows.resize(cpu.slots.len(), Shadow::default());
        }
        // Spelt out, since `map` on these arrays goes through memory and stalls each operation.
        let shadow = |it: Slice| {
            if it.bits == 0 { Shadow::default() } else { self.shadows[it.slot as usize] }
        };
        let [x, y, z] = op.inputs;
        let shadows = (shadow(x), shadow(y), shadow(z));
        let values = [cpu.read(x).bits, cpu.read(y).bits, cpu.read(z).bits];
        let (a, b, c) = (shadows.0.base, shadows.1.base, shadows.2.base);
        if a.max(b) >= self.movable {
            self.sees_layout |= self.reveals_layout(op, [a, b]);
        }
        let base = match op.kind {
            Kind::Insert(_, 0) => b,
            Kind::Binary(Binary::Add | Binary::Or | Binary::And) | Kind::Insert(..) => a.max(b),
            Kind::Binary(Binary::Sub) if b == Base::None => a,
            Kind::Move
            | Kind::MaybeClear(_)
            | Kind::Undefine
            | Kind::Poison
            | Kind::Infect
            | Kind::Freeze(_) => a,
            Kind::Select if values[0] == 0 => c,
            Kind::Select | Kind::Store(_) => b,
            _ => Base::None,
        };
        self.bases = [a, b];
        self.push(
            Record {
                op: index as u32,
                values,
                sources: [shadows.0.source, shadows.1.source, shadows.2.source],
                result: 0,
                supply: Supply::Computed,
            },
            base,
        );
    }

    #[cold]
    fn reveals_layout(&self, op: &Op, bases: [Base; 2]) -> bool {
        let is_cut = |at: usize| bases[at].is_stack() && op.inputs[at].bits < self.pointer_bits;
        match op.kind {
            Kind::Binary(Binary::Sub | Binary::ULt | Binary::SLt) if bases[0] == bases[1] => false,
            // A dynamic `alloca` rounds the stack pointer, and a probe loops until it is low enough.
            Kind::Binary(it)
                if bases[0].max(bases[1]) == Base::StackPointer
                    && (it == Binary::And || it.is_comparison()) =>
            {
                false
            }
            Kind::Binary(Binary::Sub) => bases[1].is_stack() || is_cut(0),
            // Two objects may share a slot, and one may start where the other ends.
            Kind::Binary(Binary::Eq) => {
                bases[0] != bases[1] && bases.iter().all(|it| it.is_stack())
            }
            Kind::Binary(Binary::Add) => {
                is_cut(0) || is_cut(1) || bases.iter().all(|it| it.is_stack())
            }
            Kind::Binary(_) | Kind::Unary(_) | Kind::Float(_) | Kind::Push => true,
            _ => is_cut(0) || is_cut(1),
        }
    }

    #[inline]
    pub(super) fn did_fill(&mut self, op: &Op, result: u64) {
        let last = self.records.len() - 1;
        self.records[last].result = result;
        self.shadows[op.to as usize] = Shadow { source: last as RecordId, base: self.stored[last] };
    }
}
