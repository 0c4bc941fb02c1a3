//! The memory that one version runs in. What it has not written comes from the input.

use std::ops::{Range, RangeInclusive};

use rustc_hash::{FxHashMap, FxHashSet};

use super::case::{Case, Key};
use super::ordering::Shared;
use super::trace::{Base, RecordId, Supply, Trace};
use crate::execute::image::Image;
use crate::execute::memory::{AddressSpace, Chunk, NULL_PAGES, SYMBOLS};
use crate::execute::op::{Access, Fault, Inexact, Kind, Mark, Op, Shape};
use crate::execute::program::Program;
use crate::execute::step::{Cpu, Environment};
use crate::execute::word::{Word, mask, mix};

/// A run that allocates more on the stack is not compared.
pub(super) const MAX_ALLOCA_BYTES: u64 = 1 << 16;

/// The written bytes of an aligned word.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub word: Word,
    pub written: u64,
    /// For each byte.
    pub stores: [RecordId; 8],
}

#[derive(Clone, Default)]
pub(super) struct StackObject {
    pub range: Range<u64>,
    pub is_spill_slot: bool,
    /// Its lifetime has ended, or has yet to start.
    pub is_dead: bool,
    /// A callee may know its address.
    pub has_escaped: bool,
}

/// A part of the stack that a call has filled.
#[derive(Clone)]
pub(super) struct Refill {
    pub range: Range<u64>,
    /// Its address in the first version, by which the input knows it.
    pub origin: u64,
    pub calls: u32,
}

/// An access outside the stack, or a read of the input.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub address: u64,
    pub access: Access,
    pub stores: bool,
    pub calls: u32,
    pub base: Base,
    pub record: RecordId,
    /// What it has read of the input, if that is all that it has read.
    pub supplied: Option<u64>,
}

impl Touch {
    pub(super) fn range(self) -> Range<u64> {
        self.address..self.address.saturating_add(self.access.bytes.into())
    }
}

pub(super) struct World<'a> {
    /// The first version's run ends wherever LLVM leaves the behaviour undefined.
    pub is_reference: bool,
    pub image: &'a Image<'a>,
    pub space: AddressSpace,
    pub case: Case,
    pub trace: Trace,
    /// How many calls have returned. Each replaces all memory but that of the frame.
    pub calls: u32,
    pub heap: FxHashMap<u64, Cell>,
    pub stack: FxHashMap<u64, Cell>,
    pub objects: Vec<StackObject>,
    pub refills: Vec<Refill>,
    pub touches: Vec<Touch>,
    /// Since the last call.
    pub shared: Vec<Shared>,
    pub edges: Vec<u32>,
    pub steps: u64,
    pub max_steps: u64,
    pub inexact: Option<Inexact>,
    /// The slot of the stack pointer.
    stack_pointer: u32,
    /// The values that it may have, in a function with a dynamic `alloca`.
    pub stack_bounds: Option<RangeInclusive<u64>>,
    /// How far below it the stack keeps its bytes, in a frame that the code makes itself.
    pub red_zone: Option<u64>,
    /// The lowest address that that leaves.
    stack_floor: u64,
    /// An `alloca` of a made-up size has left those bounds.
    pub has_overflowed: bool,
    /// Numbers have added up to an address in the stack. On a 32-bit target, many do by chance.
    has_stray_number: bool,
    /// Such a number has been used as an address, or is that of an object, as in no other layout.
    pub has_forged_pointer: bool,
    /// The operations whose inputs have turned out to be pointers. This outlasts a run.
    pub pointer_sites: FxHashSet<u32>,
}

impl<'a> World<'a> {
    pub(super) fn new(program: &Program<'a>, is_reference: bool) -> Self {
        let (case, heap, stack, objects, refills, touches, edges, pointer_sites) =
            Default::default();
        let (image, space, trace) =
            (program.image, AddressSpace::new(program.image.ir.pointer_bits), Trace::new(program));
        let (calls, steps, max_steps, inexact) = Default::default();
        Self {
            is_reference,
            image,
            space,
            case,
            trace,
            calls,
            heap,
            stack,
            objects,
            refills,
            touches,
            shared: Vec::new(),
            edges,
            steps,
            max_steps,
            inexact,
            stack_pointer: program.processor.stack_pointer.slices().next().map_or(0, |it| it.slot),
            stack_bounds: None,
            red_zone: None,
            stack_floor: 0,
            has_overflowed: false,
            has_stray_number: false,
            has_forged_pointer: false,
            pointer_sites,
        }
    }

    pub(super) fn reset(&mut self, case: Case, max_steps: u64, is_traced: bool) {
        (self.case, self.calls, self.steps, self.max_steps, self.inexact) =
            (case, 0, 0, max_steps, None);
        (self.has_overflowed, self.stack_floor) = (false, 0);
        (self.has_stray_number, self.has_forged_pointer) = (false, false);
        self.trace.reset(is_traced);
        self.heap.clear();
        self.stack.clear();
        self.objects.clear();
        self.refills.clear();
        self.touches.clear();
        self.shared.clear();
        self.edges.clear();
    }

    /// Whether `bits` could be a pointer that the input has made.
    pub(super) fn is_address(&self, bits: u64) -> bool {
        self.space.heap.contains(&bits)
    }

    pub(super) fn shape_at(&self, op: u32, stated: Shape) -> Shape {
        if self.pointer_sites.contains(&op) { Shape::Pointer } else { stated }
    }

    /// What a load would give now, and where from.
    pub(super) fn peek(&mut self, address: u64, bytes: u32, shape: Shape) -> (Word, Supply) {
        let cells = if self.space.stack.contains(&address) { &self.stack } else { &self.heap };
        let (mut value, mut found, mut supply) = (Word::default(), Word::default(), None);
        for chunk in Chunk::of(address, bytes) {
            let Some(cell) = cells.get(&chunk.address) else { continue };
            (value, found) =
                (chunk.load(value, cell.word), chunk.load(found, Word::new(cell.written)));
            let first = (cell.written & chunk.covered).trailing_zeros() as usize / 8;
            supply = supply.or(cell.stores.get(first).map(|&it| Supply::Store(it)));
        }
        let missing = mask(bytes * 8) & !found.bits;
        if missing == 0 {
            return (value, supply.unwrap_or_default());
        }
        let (rest, own) = self.unwritten(address, bytes, shape);
        (value.blend(rest, missing), supply.unwrap_or(own))
    }

    /// What the memory holds apart from this version's stores since the last call.
    pub(super) fn unwritten(&mut self, address: u64, bytes: u32, shape: Shape) -> (Word, Supply) {
        let constant = SYMBOLS
            .contains(&address)
            .then(|| self.image.object_at(address))
            .flatten()
            .is_some_and(|it| it.is_constant);
        let refill = self.refills.iter().rfind(|it| it.range.contains(&address));
        let (calls, origin) = match refill {
            Some(it) => (it.calls, it.origin + (address - it.range.start)),
            None if (self.space.stack.start..self.space.stack_top).contains(&address) => {
                return (Word::garbage(mix(address, 0)).extract(0, bytes * 8), Supply::Computed);
            }
            None if constant
                || self.space.stack.contains(&address)
                || self.case.invariant.contains(&(address & !7)) =>
            {
                (0, address)
            }
            None => (self.calls, address),
        };
        let (mut value, mut supply) = (Word::default(), Supply::Memory { calls, address: origin });
        for chunk in Chunk::of(origin, bytes) {
            let defined = constant.then(|| self.image.initial(chunk.address)).flatten();
            supply = defined.map_or(supply, |_| Supply::Constant);
            let key = Key::Memory { calls, address: chunk.address };
            value = chunk.load(
                value,
                defined.unwrap_or_else(|| {
                    Word::new(self.case.read(key, chunk.covered, shape, &self.space))
                }),
            );
        }
        (value, supply)
    }

    /// Forgets what is in this part of the stack.
    pub(super) fn wipe(&mut self, range: &Range<u64>) {
        self.stack.retain(|&address, cell| {
            cell.written &= !bytes_within(address, range);
            cell.written != 0
        });
        self.refills.retain(|it| !(range.contains(&it.range.start) && it.range.end <= range.end));
    }

    fn check(&self, address: u64, access: Access, base: Base, stores: bool) -> Result<(), Fault> {
        let end = address.wrapping_add(access.bytes.into());
        if !self.is_reference {
            // A load that is said to be safe may have been hoisted for a reason that only the IR shows.
            let is_null = address.wrapping_add(NULL_PAGES / 16) & mask(self.image.ir.pointer_bits)
                < NULL_PAGES / 8;
            return if is_null && !access.is_dereferenceable {
                Err(Fault::BadAddress)
            } else {
                Ok(())
            };
        }
        let holds =
            |it: &StackObject| it.range.start <= address && end <= it.range.end && !it.is_dead;
        let is_stack = self.space.stack.contains(&address);
        let is_valid = match base {
            Base::Object(index) => self.objects.get(index as usize).is_some_and(holds),
            // A made-up number may point at either end of the stack, or across it.
            _ if [self.space.stack.start, self.space.stack.end]
                .iter()
                .any(|it| it.abs_diff(address) < NULL_PAGES) =>
            {
                false
            }
            _ if is_stack && access.is_of_ir => {
                !self.objects.iter().any(|it| it.is_spill_slot && it.range.contains(&address))
            }
            _ if is_stack => true,
            _ if SYMBOLS.contains(&address) => match self.image.object_at(address) {
                Some(object) if object.is_constant && stores => return Err(Fault::ReadOnly),
                object => object.is_some_and(|it| end <= it.address + it.size),
            },
            _ => {
                base < Base::Symbol
                    && self.space.is_valid(address)
                    && !(stores && self.case.invariant.contains(&(address & !7)))
            }
        };
        match is_valid {
            true if address & mask(access.alignment.into()) != 0 => Err(Fault::Misaligned),
            true => Ok(()),
            false => Err(Fault::BadAddress),
        }
    }

    /// Whether `address` is in a stack object, or next to one.
    pub(super) fn is_at_object(&self, address: u64) -> bool {
        let around = |it: &StackObject| it.range.start.saturating_sub(1)..=it.range.end;
        self.objects.iter().any(|it| around(it).contains(&address))
    }

    /// Looks at an operation that has given an `address` in the stack.
    fn notice_forged_pointer(&mut self, op: &Op, address: u64) {
        if matches!(op.kind, Kind::Binary(_)) && !self.trace.bases.iter().any(|it| it.is_stack()) {
            let inputs = self.trace.records[self.trace.last() as usize].values;
            self.has_stray_number |= !inputs.iter().any(|it| self.space.stack.contains(it));
            self.has_forged_pointer |= self.has_stray_number && self.is_at_object(address);
        }
    }

    fn touch(
        &mut self,
        address: u64,
        access: Access,
        (base, stores): (Base, bool),
        supplied: Option<u64>,
    ) {
        let (calls, record) = (self.calls, self.trace.last());
        let touch = Touch { address, access, stores, calls, base, record, supplied };
        let is_shared = !self.space.stack.contains(&address);
        self.has_forged_pointer |= self.has_stray_number && !is_shared && !base.is_stack();
        if self.trace.is_on && (is_shared || supplied.is_some()) {
            self.touches.push(touch);
        }
        if is_shared {
            self.shared.push(Shared::Access(touch));
        }
    }
}

/// The bits of the aligned word at `address` whose bytes lie in `range`.
pub(super) fn bytes_within(address: u64, range: &Range<u64>) -> u64 {
    let below = |bound: u64| mask(bound.saturating_sub(address).min(8) as u32 * 8);
    below(range.end) & !below(range.start)
}

impl Environment for World<'_> {
    fn minds_undefined(&self) -> bool {
        self.is_reference
    }

    fn load(&mut self, address: u64, access: Access) -> Result<Word, Fault> {
        // A copy reads at its second input.
        let record = self.trace.records[self.trace.last() as usize];
        let base = self.trace.bases[usize::from(
            record.values[0] != address
                && address.wrapping_sub(record.values[1]) < record.values[2],
        )];
        self.check(address, access, base, false)?;
        if (self.space.stack.start..self.stack_floor).contains(&address) {
            self.wipe(&(address..address + u64::from(access.bytes)));
        }
        if access.is_invariant && self.is_reference && self.is_address(address) {
            self.case.invariant.insert(address & !7);
        }
        let is_whole = u32::from(access.bytes) * 8 == self.image.ir.pointer_bits;
        let shape = if is_whole { self.shape_at(record.op, access.shape) } else { Shape::Integer };
        let (value, supply) = self.peek(address, access.bytes.into(), shape);
        if self.trace.is_on {
            self.trace.supply_load(supply, access.bytes, self.is_address(value.bits));
        }
        self.touch(
            address,
            access,
            (base, false),
            matches!(supply, Supply::Memory { .. }).then_some(value.bits),
        );
        Ok(value)
    }

    fn store(&mut self, address: u64, access: Access, value: Word) -> Result<(), Fault> {
        let base = self.trace.bases[0];
        self.check(address, Access { is_dereferenceable: false, ..access }, base, true)?;
        self.touch(address, access, (base, true), None);
        let cells =
            if self.space.stack.contains(&address) { &mut self.stack } else { &mut self.heap };
        for chunk in Chunk::of(address, access.bytes.into()) {
            let cell = cells.entry(chunk.address).or_default();
            chunk.store(&mut cell.word, value);
            cell.written |= chunk.covered;
            let first = chunk.covered.trailing_zeros() as usize / 8;
            cell.stores[first..first + chunk.covered.count_ones() as usize / 8]
                .fill(self.trace.last());
        }
        Ok(())
    }

    fn spend(&mut self, steps: u64) -> Result<(), Fault> {
        if steps > self.max_steps - self.steps {
            return Err(Fault::StepLimit);
        }
        self.steps += steps;
        Ok(())
    }

    fn take_edge(&mut self, edge: u32) {
        self.edges.push(edge);
    }

    fn mark(&mut self, mark: Mark, address: u64, size: u64) {
        match mark {
            Mark::Inexact(why) => self.inexact = Some(why),
            Mark::Fence(fence) => self.shared.push(Shared::Fence(fence, self.trace.last())),
            Mark::Allocation if size > MAX_ALLOCA_BYTES => self.has_overflowed = true,
            Mark::Allocation => {
                let range = address..address.saturating_add(size);
                self.objects
                    .iter_mut()
                    .filter(|it| it.range.start < range.end && range.start < it.range.end)
                    .for_each(|it| it.is_dead = true);
                self.wipe(&range);
                self.objects.push(StackObject { range, ..StackObject::default() });
            }
            // The second version keeps its bytes, as a real frame would.
            Mark::Lifetime { .. } if !self.is_reference => {}
            Mark::Lifetime { starts } => {
                let Some(object) = self.objects.iter_mut().find(|it| it.range.start == address)
                else {
                    return;
                };
                (object.is_dead, object.has_escaped) = (!starts, object.has_escaped && starts);
                let range = object.range.clone();
                self.wipe(&range);
            }
        }
    }

    #[inline]
    fn will_run(&mut self, index: usize, op: &Op, cpu: &Cpu) {
        if self.trace.is_on {
            self.trace.will_run(index, op, cpu);
        }
    }

    #[inline]
    fn did_fill(&mut self, op: &Op, result: Word) {
        if self.trace.is_on {
            self.trace.did_fill(op, result.bits);
            if self.space.stack.contains(&result.bits) {
                self.notice_forged_pointer(op, result.bits);
            }
        }
        if op.to == self.stack_pointer {
            let pointer = result.bits & mask(self.image.ir.pointer_bits);
            self.has_overflowed |=
                self.stack_bounds.as_ref().is_some_and(|it| !it.contains(&pointer));
            let floor = self.red_zone.map_or(0, |it| pointer.saturating_sub(it));
            // What was popped is no argument of a later call whose padding covers it.
            if self.is_reference && floor > self.stack_floor {
                self.wipe(&(self.stack_floor..floor));
            }
            self.stack_floor = floor;
        }
    }
}
