//! The loop that runs operations. It knows nothing of who drives it, nor of where memory comes from.

use num_bigint::BigUint;

use super::op::{Access, Fault, Kind, Mark, Op, Slice};
use super::ordering::Strength;
use super::program::Program;
use super::word::{Word, mask};

/// All that running code can reach, and whoever watches it.
pub(crate) trait Environment {
    /// Whether an undefined value that decides a branch or an address ends the run.
    fn minds_undefined(&self) -> bool;

    fn load(&mut self, address: u64, access: Access) -> Result<Word, Fault>;

    fn store(&mut self, address: u64, access: Access, value: Word) -> Result<(), Fault>;

    /// Counts so many instructions, or as much other work, against the step limit.
    fn spend(&mut self, steps: u64) -> Result<(), Fault>;

    fn take_edge(&mut self, _edge: u32) {}

    fn mark(&mut self, _mark: Mark, _a: u64, _b: u64) {}

    /// The operation with this index is about to run.
    fn will_run(&mut self, _index: usize, _op: &Op, _cpu: &Cpu) {}

    /// It has filled its slot.
    fn did_fill(&mut self, _op: &Op, _result: Word) {}
}

/// Why the loop has handed control back. Each has the index of its site.
pub(super) enum Exit {
    Call { site: usize, target: u64 },
    Return { site: usize, target: Option<u64> },
    Retired,
}

#[derive(Default)]
pub(crate) struct Cpu {
    pub slots: Vec<Word>,
    /// The index of the operation that ran last, or that failed.
    pub at: usize,
    pub(super) next: usize,
    arguments: Vec<Word>,
    results: Vec<Word>,
}

impl Cpu {
    #[inline]
    pub(crate) fn read(&self, slice: Slice) -> Word {
        self.slots[slice.slot as usize].extract(slice.shift.into(), slice.bits.into())
    }

    pub(crate) fn write(&mut self, slice: Slice, value: Word) {
        let word = &mut self.slots[slice.slot as usize];
        *word =
            word.blend(value.map(|it| it << slice.shift), mask(slice.bits.into()) << slice.shift);
    }

    pub(super) fn run(
        &mut self,
        program: &Program<'_>,
        world: &mut impl Environment,
    ) -> Result<Exit, Fault> {
        let is_strict = world.minds_undefined();
        let decided = |word: Word, fault| {
            if is_strict && word.undefined != 0 { Err(fault) } else { Ok(word.bits) }
        };
        let (branch, address) =
            (|it| decided(it, Fault::UndefinedBranch), |it| decided(it, Fault::UndefinedAddress));
        loop {
            (self.at, self.next) = (self.next, self.next + 1);
            let op = &program.ops[self.at];
            world.will_run(self.at, op, self);
            let (a, b, bits) =
                (self.read(op.inputs[0]), self.read(op.inputs[1]), u32::from(op.bits));
            let c = |cpu: &Self| cpu.read(op.inputs[2]);
            let is_masked_off = |cpu: &Self| Ok(op.inputs[2].bits != 0 && branch(c(cpu))? == 0);
            let result = match op.kind {
                Kind::Move => a,
                Kind::Binary(operation) => operation.apply(a, b, bits),
                Kind::Unary(operation) => operation.apply(a, op.inputs[0].bits.into(), bits),
                Kind::Insert(width, shift) => {
                    a.blend(b.map(|it| it << shift), mask(width.into()) << shift)
                }
                Kind::Select => a.select(b, c(self), bits),
                Kind::MaybeClear(from) => {
                    Word { undefined: a.undefined | a.bits & !mask(from.into()), ..a }
                }
                Kind::Undefine => Word { undefined: a.undefined | b.bits | b.undefined, ..a },
                Kind::Poison if b.bits | b.undefined != 0 => a.poisoned(bits),
                Kind::Infect if b.poison != 0 => a.poisoned(bits),
                Kind::Poison | Kind::Infect => a,
                Kind::Freeze(true) => Word::new(a.bits),
                Kind::Freeze(false) => Word { poison: 0, ..a },
                Kind::Float(operation) if !operation.is_wide() => {
                    operation.apply([a, b, c(self)].map(|it| [it, Word::default()]))[0]
                }
                Kind::Result(index) => self.results[usize::from(index)],
                Kind::Load(_) if is_masked_off(self)? => Word::default(),
                Kind::Load(access) => world.load(address(a)?, access)?,
                Kind::CompareMemory => {
                    compare_memory(world, [address(a)?, address(b)?], address(c(self))?)?
                        .extract(0, bits)
                }
                effect => {
                    match effect {
                        Kind::Edge(index) => {
                            let edge = &program.edges[index as usize];
                            world.spend(edge.cost.into())?;
                            world.take_edge(index);
                            self.next = edge.start as usize;
                        }
                        Kind::Branch(to) if branch(a)? != 0 => self.next = to as usize,
                        Kind::IndirectBranch(table) => {
                            self.next = *program.tables[table as usize]
                                .get(&branch(a)?)
                                .ok_or(Fault::Unreachable)?
                                as usize;
                        }
                        Kind::Store(access) if !is_masked_off(self)? => {
                            world.store(address(a)?, access, b)?
                        }
                        Kind::Require(fault) if branch(a)? == 0 => return Err(fault),
                        Kind::Call(site) => {
                            return Ok(Exit::Call { site: site as usize, target: branch(a)? });
                        }
                        Kind::Return(site) => {
                            let target = (op.inputs[0].bits != 0).then(|| branch(a)).transpose()?;
                            return Ok(Exit::Return { site: site as usize, target });
                        }
                        Kind::Retire => return Ok(Exit::Retired),
                        Kind::Mark(mark) => world.mark(mark, a.bits, b.bits),
                        Kind::CopyMemory => {
                            copy_memory(world, address(a)?, address(b)?, address(c(self))?)?
                        }
                        Kind::FillMemory => fill_memory(world, address(a)?, b, address(c(self))?)?,
                        Kind::Push => self.arguments.push(a),
                        Kind::Float(_) | Kind::WideDivide => self.run_wide(effect),
                        _ => {}
                    }
                    continue;
                }
            };
            self.slots[op.to as usize] = result;
            world.did_fill(op, result);
        }
    }

    #[cold]
    fn run_wide(&mut self, kind: Kind) {
        self.results = match kind {
            Kind::Float(operation) => {
                self.arguments.resize(6, Word::default());
                operation
                    .apply([0, 2, 4].map(|at| [self.arguments[at], self.arguments[at + 1]]))
                    .into()
            }
            _ => divide(&self.arguments),
        };
        self.arguments.clear();
    }
}

fn divide(arguments: &[Word]) -> Vec<Word> {
    let (dividend, divisor) = arguments.split_at(arguments.len() / 2);
    let number =
        |words: &[Word]| words.iter().rfold(BigUint::ZERO, |high, word| (high << 64) + word.bits);
    let results = match (number(dividend), number(divisor)) {
        (_, b) if b == BigUint::ZERO => [BigUint::ZERO; 2],
        (a, b) => [&a / &b, a % b],
    };
    let all_if =
        |is_set: fn(&Word) -> bool| if arguments.iter().any(is_set) { u64::MAX } else { 0 };
    let (undefined, poison) = (all_if(|it| it.undefined != 0), all_if(|it| it.poison != 0));
    let words = results
        .iter()
        .flat_map(|it| it.iter_u64_digits().chain(std::iter::repeat(0)).take(dividend.len()));
    words.map(|bits| Word { bits, undefined, poison }).collect()
}

/// The offsets and the accesses that cover `size` bytes.
fn accesses(size: u64) -> impl DoubleEndedIterator<Item = (u64, Access)> {
    (0..size.div_ceil(8)).map(move |word| {
        let bytes = (size - word * 8).min(8) as u8;
        (word * 8, Access { bytes, strength: Strength::Plain, ..Access::default() })
    })
}

fn copy_memory(world: &mut impl Environment, to: u64, from: u64, size: u64) -> Result<(), Fault> {
    world.spend(size / 8)?;
    let copy = |(offset, access): (u64, Access)| {
        let value = world.load(from.wrapping_add(offset), access)?;
        world.store(to.wrapping_add(offset), access, value)
    };
    if to.wrapping_sub(from) < size {
        accesses(size).rev().try_for_each(copy)
    } else {
        accesses(size).try_for_each(copy)
    }
}

fn fill_memory(world: &mut impl Environment, to: u64, byte: Word, size: u64) -> Result<(), Fault> {
    world.spend(size / 8)?;
    let word = byte.map(|it| it * 0x0101_0101_0101_0101);
    accesses(size)
        .try_for_each(|(offset, access)| world.store(to.wrapping_add(offset), access, word))
}

/// The result is undefined if an undefined byte comes ahead of a difference.
fn compare_memory(
    world: &mut impl Environment,
    addresses: [u64; 2],
    size: u64,
) -> Result<Word, Fault> {
    world.spend(size / 8)?;
    let mut result = Word::default();
    // Every byte is read, since the compiler may read them in any order.
    for (offset, access) in accesses(size) {
        let [a, b] = addresses.map(|it| world.load(it.wrapping_add(offset), access));
        let (a, b) = (a?, b?);
        for [a, b] in (0..8).map(|byte| [a, b].map(|it| it.extract(byte * 8, 8))) {
            if result == Word::default() {
                let difference = a.bits.wrapping_sub(b.bits);
                result = if a.undefined | b.undefined == 0 {
                    Word::new(difference)
                } else {
                    Word::garbage(difference)
                };
            }
        }
    }
    Ok(result)
}
