//! Finding a change to the input that gives an operation another result.
//!
//! It walks back through the trace. At each operation it looks for a value of one input that would
//! give the wanted result with the other as it was, until it comes to a word of the input. That is
//! quick and often right, and a run then shows whether it was.

use super::case::{Assignment, Key};
use super::trace::{Record, RecordId, Supply};
use super::version::Version;
use crate::execute::image::Symbol;
use crate::execute::memory::Chunk;
use crate::execute::op::{Kind, Op, Shape};
use crate::execute::word::{Binary, Word, mask, signed};
use crate::verify::validate::random::Random;

/// How many operations one attempt may look at.
const FUEL: u32 = 200;
/// How many entries of a constant table are tried.
const TABLE_ENTRIES: u64 = 300;

pub(super) struct Solver<'r, 'a> {
    version: &'r Version<'a>,
    random: &'r mut Random,
    fuel: u32,
    assignments: Vec<Assignment>,
    /// The sites whose inputs have been changed.
    pub sites: Vec<u32>,
}

impl<'r, 'a> Solver<'r, 'a> {
    pub(super) fn new(version: &'r Version<'a>, random: &'r mut Random) -> Self {
        Self { version, random, fuel: FUEL, assignments: Vec::new(), sites: Vec::new() }
    }

    /// A change that should make this `input` of the operation of a `record` be `value`.
    pub(super) fn solve(
        &mut self,
        record: RecordId,
        input: usize,
        value: u64,
    ) -> Option<Vec<Assignment>> {
        let record = self.version.world.trace.records[record as usize];
        self.want_input(&record, input, value, u64::MAX)
            .then(|| std::mem::take(&mut self.assignments))
            .filter(|it| !it.is_empty())
    }

    /// A change that makes the index small in the address that is this `input` of a `record`.
    pub(super) fn shrink_index(
        &mut self,
        record: RecordId,
        input: usize,
    ) -> Option<Vec<Assignment>> {
        let world = &self.version.world;
        let mut id = world.trace.records[record as usize].sources[input];
        while id != 0 {
            let record = world.trace.records[id as usize];
            let is_base = |bits| {
                world.is_address(bits)
                    || world.space.stack.contains(&bits)
                    || world.image.object_at(bits).is_some()
            };
            let is_sum = self.op(&record)?.kind == Kind::Binary(Binary::Add);
            let index = (0..2)
                .find(|&it| is_sum && record.sources[it] != 0 && is_base(record.values[1 - it]));
            if let Some(index) = index {
                return self.solve(id, index, 0);
            }
            id = record.sources[usize::from(record.sources[0] == 0)];
        }
        None
    }

    fn op(&self, record: &Record) -> Option<&'r Op> {
        self.version.program.ops.get(record.op as usize)
    }

    /// Makes the bits `care` of an input be those of `value`.
    fn want_input(&mut self, record: &Record, input: usize, value: u64, care: u64) -> bool {
        let Some(slice) = self.op(record).map(|it| it.inputs[input]) else { return false };
        let (within, mark) = (mask(slice.bits.into()), (self.assignments.len(), self.sites.len()));
        let is_found = (record.values[input] ^ value) & care == 0
            || value & care & !within == 0
                && self.want(
                    record.sources[input],
                    value << slice.shift,
                    (care & within) << slice.shift,
                );
        if !is_found {
            self.assignments.truncate(mark.0);
            self.sites.truncate(mark.1);
        }
        is_found
    }

    /// Likewise, of a result.
    fn want(&mut self, id: RecordId, value: u64, care: u64) -> bool {
        if id == 0 || self.fuel == 0 {
            return false;
        }
        self.fuel -= 1;
        let record = self.version.world.trace.records[id as usize];
        let target = record.result & !care | value & care;
        if let Supply::Register(key) = record.supply {
            let bits = self.plausible(&record, Shape::Integer, target);
            return bits
                .inspect(|&bits| {
                    self.assignments.push(Assignment { key, bits, mask: care | bits ^ target })
                })
                .is_some();
        }
        let Some(op) = self.op(&record) else { return false };
        match op.kind {
            Kind::Move
            | Kind::MaybeClear(_)
            | Kind::Undefine
            | Kind::Poison
            | Kind::Infect
            | Kind::Freeze(_) => self.want_input(&record, 0, value, care),
            Kind::Insert(bits, shift) => {
                let field = mask(bits.into()) << shift;
                self.want_input(&record, 1, (value & field) >> shift, (care & field) >> shift)
                    && self.want_input(&record, 0, value, care & !field)
            }
            Kind::Select => {
                let (taken, other) = if record.values[0] != 0 { (1, 2) } else { (2, 1) };
                let flip = |it: &mut Self| {
                    it.want_input(&record, 0, record.values[0] ^ 1, 1)
                        && it.want_input(&record, other, value, care)
                };
                let is_ready = (record.values[other] ^ value) & care == 0;
                is_ready && flip(self) || self.want_input(&record, taken, value, care) || flip(self)
            }
            Kind::Load(access) => {
                self.want_load(&record, (access.bytes.into(), access.shape), target, care)
            }
            Kind::Binary(_) | Kind::Unary(_) | Kind::Float(_) => {
                self.want_computed(&record, op, target, care)
            }
            _ => false,
        }
    }

    /// `value`, or a valid pointer where the input is one. No input may point into the stack.
    fn plausible(&mut self, record: &Record, shape: Shape, value: u64) -> Option<u64> {
        let world = &self.version.world;
        self.sites.push(record.op);
        let is_wild = world.shape_at(record.op, shape) == Shape::Pointer
            && value != 0
            && !world.space.is_valid(value);
        let value = if is_wild && !self.random.one_in(4) {
            self.random.pointer(&world.space)
        } else {
            value
        };
        // Each version has its own stack, blocks and jump tables.
        let is_local =
            world.image.object_at(value).is_some_and(|it| matches!(it.symbol, Symbol::Local(_)));
        let is_in_stack = self.version.stack_pointers(Word::new(value)).next().is_some();
        (!is_in_stack && !is_local).then_some(value)
    }

    fn want_load(
        &mut self,
        record: &Record,
        (bytes, shape): (u32, Shape),
        target: u64,
        care: u64,
    ) -> bool {
        let (address, image) = (record.values[0], self.version.program.image);
        match record.supply {
            Supply::Memory { calls, address } if target & !mask(bytes * 8) == 0 => {
                let Some(value) = self.plausible(record, shape, target) else { return false };
                for chunk in Chunk::of(address, bytes) {
                    let mut word = Word::default();
                    chunk.store(&mut word, Word::new(value));
                    self.assignments.push(Assignment {
                        key: Key::Memory { calls, address: chunk.address },
                        bits: word.bits,
                        mask: chunk.covered,
                    });
                }
                true
            }
            Supply::Store(store) => {
                let store = self.version.world.trace.records[store as usize];
                let is_plain = self.op(&store).is_some_and(|it| matches!(it.kind, Kind::Store(_)));
                let shift = address.wrapping_sub(store.values[0]).min(8) as u32 * 8;
                let width = self.op(&store).map_or(0, |it| mask(it.inputs[1].bits.into()));
                is_plain
                    && shift < 64
                    && self.want_input(
                        &store,
                        1,
                        target << shift,
                        (care & mask(bytes * 8)) << shift & width,
                    )
            }
            Supply::Constant => {
                let Some(table) = image.object_at(address) else { return false };
                let (step, entry) = (u64::from(bytes), |at| {
                    Chunk::of(at, bytes).fold(Word::default(), |value, it| {
                        it.load(value, image.initial(it.address).unwrap_or_default())
                    })
                });
                let (first, count) =
                    (table.address + (address - table.address) % step, (table.size / step).max(1));
                let start = self.random.next() % count;
                let mut places = (0..count.min(TABLE_ENTRIES))
                    .map(|index| first + (start + index) % count * step);
                places
                    .find(|&at| (entry(at).bits ^ target) & care == 0)
                    .is_some_and(|at| self.want_input(record, 0, at, u64::MAX))
            }
            _ => false,
        }
    }

    fn want_computed(&mut self, record: &Record, op: &Op, target: u64, care: u64) -> bool {
        let world = &self.version.world;
        // Numbers that add up to the address of a stack object would do so in only one layout.
        if !world.space.stack.contains(&record.result) && world.is_at_object(target) {
            return false;
        }
        let first = self.random.below(2);
        for side in [first, 1 - first].into_iter().filter(|&it| record.sources[it] != 0) {
            let is_right = |guess: &u64| {
                let mut values = record.values;
                values[side] = *guess;
                evaluate(op, values).is_some_and(|it| (it ^ target) & care == 0)
            };
            let within = mask(op.inputs[side].bits.into());
            let guess = self
                .guesses(op, record, side, target)
                .into_iter()
                .map(|it| it & within)
                .find(is_right);
            // A bitwise operation leaves the other bits free, and they may belong to other conditions.
            let is_bitwise =
                matches!(op.kind, Kind::Binary(Binary::And | Binary::Or | Binary::Xor));
            if guess.is_some_and(|it| {
                self.want_input(
                    record,
                    side,
                    it,
                    if is_bitwise { it ^ record.values[side] } else { within },
                )
            }) {
                return true;
            }
        }
        let both = match op.kind {
            Kind::Binary(Binary::And) => care & target,
            Kind::Binary(Binary::Or) => care & !target,
            _ => return false,
        };
        both != 0 && (0..2).all(|side| self.want_input(record, side, target, both))
    }

    /// Values for one `side` of an operation that may give `target`, the likeliest first.
    fn guesses(&mut self, op: &Op, record: &Record, side: usize, target: u64) -> Vec<u64> {
        let (own, other, bits) =
            (record.values[side], record.values[1 - side], u32::from(op.inputs[side].bits.max(1)));
        let (amount, changed) = (other.min(64) as u32, record.result ^ target);
        let mut guesses = match (op.kind, side) {
            (Kind::Binary(Binary::Add), _) => vec![target.wrapping_sub(other)],
            (Kind::Binary(Binary::Sub), 0) => vec![target.wrapping_add(other)],
            (Kind::Binary(Binary::Sub), _) => vec![other.wrapping_sub(target)],
            (Kind::Binary(Binary::And | Binary::Or | Binary::Xor), _) => vec![own ^ changed],
            (Kind::Binary(Binary::Mul), _) => vec![
                signed(target, op.bits.into())
                    .checked_div(signed(other, op.bits.into()))
                    .unwrap_or(0)
                    .cast_unsigned(),
                divide_wrapping(target, other),
            ],
            (Kind::Binary(Binary::UMulHigh | Binary::SMulHigh), _) => {
                vec![(u128::from(target) << op.bits).div_ceil(u128::from(other.max(1))) as u64]
            }
            (Kind::Binary(Binary::UDiv | Binary::SDiv), 0) => vec![target.wrapping_mul(other)],
            (Kind::Binary(Binary::URem | Binary::SRem), 0) => {
                vec![own.wrapping_sub(record.result).wrapping_add(target), target]
            }
            (Kind::Binary(Binary::Shl), 0) => vec![own ^ changed.unbounded_shr(amount)],
            (Kind::Binary(Binary::LShr | Binary::AShr), 0) => {
                vec![own ^ changed.unbounded_shl(amount)]
            }
            (Kind::Binary(Binary::Shl | Binary::LShr | Binary::AShr), _) => {
                (0..64).map(|it| (it + self.random.0) % 64).collect()
            }
            (Kind::Unary(_), _) => vec![
                target,
                target.reverse_bits() >> (64 - bits),
                mask(target.min(64) as u32),
                1u64.unbounded_shl(target as u32),
                mask(bits).unbounded_shr(target as u32),
            ],
            (Kind::Float(operation), _) if !operation.is_wide() => (0..8)
                .map(|_| self.random.floats(operation.format, bits, false))
                .chain([other, target])
                .collect(),
            _ => vec![],
        };
        // Of a comparison, the values nearest to its boundary show the most.
        let mut near = [
            other,
            other.wrapping_add(1),
            other.wrapping_sub(1),
            own ^ 1 << self.random.below(bits as usize),
            0,
            1,
            u64::MAX,
            self.random.boundary(bits),
        ];
        near.rotate_left(if self.random.one_in(2) { 0 } else { self.random.below(8) });
        guesses.extend(near);
        guesses
    }
}

fn evaluate(op: &Op, [a, b, c]: [u64; 3]) -> Option<u64> {
    match op.kind {
        Kind::Binary(operation) => Some(operation.on_numbers(a, b, op.bits.into())),
        Kind::Unary(operation) => {
            Some(operation.apply(Word::new(a), op.inputs[0].bits.into(), op.bits.into()).bits)
        }
        Kind::Float(operation) if !operation.is_wide() => {
            Some(operation.apply([a, b, c].map(|it| [Word::new(it), Word::default()]))[0].bits)
        }
        _ => None,
    }
}

/// A number whose product with `factor` wraps to `product`, if there is one.
fn divide_wrapping(product: u64, factor: u64) -> u64 {
    let odd = factor.unbounded_shr(factor.trailing_zeros());
    // Each step of Newton's method doubles the bits that are right.
    let inverse =
        (0..5).fold(odd, |it, _| it.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(it))));
    product.unbounded_shr(factor.trailing_zeros()).wrapping_mul(inverse)
}
