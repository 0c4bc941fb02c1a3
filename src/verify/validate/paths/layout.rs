//! Which bytes each register consists of.
//!
//! Units are too coarse for values: `$eax` and `$rax` have the same ones. So a register is taken
//! apart into its widest sub-registers, and those into theirs. Bytes that no sub-register holds are
//! the register's own. A virtual register is laid out like a member of its class.

use std::ops::Range;
use std::sync::{Arc, OnceLock, RwLock};

use rustc_hash::FxHashMap;

use crate::model::Name;
use crate::target::machine::{ClassId, Machine, PhysReg, SubRegIndex};
use crate::target::semantics::TargetSemantics;

/// The width of a register that the tables give none.
pub(super) const DEFAULT_BYTES: u32 = 8;
/// A flag gets this many, so that two values of it seldom agree by chance.
const FLAG_BYTES: u32 = 4;
/// A scalable register gets so many times its least size, so that it is wider than its fixed part.
pub(super) const VSCALE: u32 = 2;

/// A sub-register, with its index.
type Part = (SubRegIndex, PhysReg);
/// The bytes that a part takes of a whole.
type Runs = Arc<[Range<u32>]>;

/// A run of bytes that belongs to no smaller register than `owner`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Atom {
    pub owner: PhysReg,
    offset: u32,
    pub bytes: u32,
}

/// The layouts of one machine, each worked out when it is first asked for.
pub(super) struct Layouts<'a> {
    pub machine: &'a Machine<'a>,
    scalable: Vec<ClassId>,
    /// For each register, the bits of its widest class, and whether any of its classes is allocatable.
    classes: OnceLock<Vec<(u32, bool)>>,
    atoms: Vec<OnceLock<Vec<Atom>>>,
    class_bytes: Vec<OnceLock<(u32, bool)>>,
    parts: Memo<(ClassId, SubRegIndex), Option<Runs>>,
    operands: Memo<Name, Arc<[Option<u32>]>>,
}

impl<'a> Layouts<'a> {
    pub(super) fn new(machine: &'a Machine<'a>, target: &dyn TargetSemantics) -> Self {
        Self {
            machine,
            scalable: target
                .scalable_classes()
                .iter()
                .filter_map(|&it| machine.class(it))
                .collect(),
            classes: OnceLock::new(),
            atoms: vec![OnceLock::new(); machine.registers().count() + 1],
            class_bytes: vec![OnceLock::new(); machine.classes().count()],
            parts: Memo::default(),
            operands: Memo::default(),
        }
    }

    /// The bytes of `register`, the lowest first.
    pub(super) fn atoms(&self, register: PhysReg) -> &[Atom] {
        self.atoms[register.index()].get_or_init(|| self.take_apart(register))
    }

    pub(super) fn bytes(&self, register: PhysReg) -> u32 {
        self.atoms(register).iter().map(|atom| atom.bytes).sum()
    }

    /// The width of a virtual register of `class`.
    pub(super) fn class_bytes(&self, class: ClassId) -> u32 {
        self.class_width(class).0
    }

    /// The width of the registers of `class`, if it takes only their low bytes.
    pub(super) fn wider_bytes(&self, class: ClassId) -> Option<u32> {
        let member = self.class_width(class).1.then(|| self.machine.members(class).next())??;
        Some(self.bytes(member))
    }

    /// Where the part `index` lies in a virtual register of `class`.
    pub(super) fn part(&self, class: ClassId, index: SubRegIndex) -> Option<Runs> {
        self.parts.get((class, index), || {
            let mut members = self.machine.members(class);
            let (whole, part) =
                members.find_map(|it| Some((it, self.machine.sub_register(it, index)?)))?;
            let place = |wanted: &Atom| {
                let position = self.atoms(whole).iter().position(|atom| atom == wanted)?;
                let start: u32 = self.atoms(whole)[..position].iter().map(|atom| atom.bytes).sum();
                Some(start..start + wanted.bytes)
            };
            let by_bits = || self.byte_range(index).map(|range| Arc::from([range]));
            let runs: Arc<[_]> =
                self.atoms(part).iter().map(place).collect::<Option<_>>().or_else(by_bits)?;
            runs.iter().all(|run| run.end <= self.class_bytes(class)).then_some(runs)
        })
    }

    /// For each operand of `opcode` whose class takes only the low bytes of its registers, how many.
    pub(super) fn operand_bytes(&self, opcode: Name, operands: usize) -> Arc<[Option<u32>]> {
        let of_operand = |index| {
            let widths = self
                .machine
                .operand_classes(&opcode, index)
                .into_iter()
                .map(|it| self.class_width(it));
            widths.max().filter(|&(_, is_narrow)| is_narrow).map(|(bytes, _)| bytes)
        };
        self.operands.get(opcode, || (0..operands).map(of_operand).collect())
    }

    /// The width of `class`, and whether its registers are wider.
    fn class_width(&self, class: ClassId) -> (u32, bool) {
        *self.class_bytes[class.index()].get_or_init(|| {
            let Some(member) = self.machine.members(class).next() else {
                return (DEFAULT_BYTES, false);
            };
            match self.machine.class_bits(class) {
                Some(bits) if (8..self.widest_class(member).0).contains(&bits) => {
                    (bits.div_ceil(8), true)
                }
                _ => (self.bytes(member), false),
            }
        })
    }

    fn widest_class(&self, register: PhysReg) -> (u32, bool) {
        let survey = || {
            let mut all = vec![(0, false); self.atoms.len()];
            for class in self.machine.classes() {
                let bits = self.machine.class_bits(class).unwrap_or(DEFAULT_BYTES * 8);
                for member in self.machine.members(class) {
                    let (widest, is_allocatable) = &mut all[member.index()];
                    // Classes that only gather operands may mix registers of several widths.
                    match (self.machine.is_allocatable(class), *is_allocatable) {
                        (true, false) => (*widest, *is_allocatable) = (bits, true),
                        (false, true) => {}
                        _ => *widest = bits.max(*widest),
                    }
                }
            }
            all
        };
        self.classes.get_or_init(survey)[register.index()]
    }

    fn byte_range(&self, index: SubRegIndex) -> Option<Range<u32>> {
        let bits = self.machine.bits(index).filter(|it| it.start % 8 == 0 && it.end % 8 == 0)?;
        Some(bits.start / 8..bits.end / 8)
    }

    /// Each of `candidates` that overlaps none of those taken before it.
    fn disjoint(&self, candidates: &[Part]) -> Vec<Part> {
        let mut parts: Vec<Part> = Vec::new();
        for &(index, part) in candidates {
            if parts.iter().all(|&(_, other)| !self.machine.overlap(part, other)) {
                parts.push((index, part));
            }
        }
        parts
    }

    fn take_apart(&self, register: PhysReg) -> Vec<Atom> {
        let width = match self.widest_class(register).0 {
            0 => DEFAULT_BYTES,
            1..8 => FLAG_BYTES,
            bits if self.scalable.iter().any(|&it| self.machine.contains(it, register)) => {
                bits.div_ceil(8) * VSCALE
            }
            bits => bits.div_ceil(8),
        };
        // Sub-registers that only pad a register for liveness have no width of their own.
        let is_real = |&(index, part): &Part| {
            let (bits, is_allocatable) = self.widest_class(part);
            is_allocatable
                || self
                    .byte_range(index)
                    .is_some_and(|it| it.len() as u32 * 8 == bits && it.end <= width)
        };
        let mut candidates: Vec<_> = self.machine.sub_registers(register).filter(is_real).collect();
        candidates.sort_by_key(|&(index, part)| {
            let depth = self.machine.sub_registers(part).count();
            (
                std::cmp::Reverse((self.bytes(part), depth)),
                self.byte_range(index).map(|it| it.start),
                index,
            )
        });
        // AArch64's `$d0_d1` is as wide as `$q0`, but leaves no room for the rest of `$q0_q1`.
        let covered = |parts: &[Part]| parts.iter().map(|it| self.bytes(it.1)).sum::<u32>();
        let mut parts = self.disjoint(&candidates);
        for skipped in 1..candidates.len() {
            if covered(&parts) >= width
                || self.bytes(candidates[skipped].1) < self.bytes(candidates[0].1)
            {
                break;
            }
            parts = std::cmp::max_by_key(self.disjoint(&candidates[skipped..]), parts, |it| {
                covered(it)
            });
        }
        // The parts of a tuple often have no offsets, and then their lanes give the order.
        let offset = |index| self.byte_range(index).map_or(0, |it| it.start);
        let is_placed = parts.iter().filter(|it| offset(it.0) == 0).count() <= 1;
        parts.sort_by_key(|&(index, _)| {
            (
                if is_placed { offset(index) } else { 0 },
                self.machine.lanes(index).bits().trailing_zeros(),
            )
        });

        let (mut atoms, mut end) = (Vec::new(), 0);
        let own = |from: u32, to: u32| {
            (from < to).then(|| Atom { owner: register, offset: from, bytes: to - from })
        };
        for (index, part) in parts {
            let start = if is_placed { offset(index).max(end) } else { end };
            atoms.extend(own(end, start));
            atoms.extend(self.atoms(part));
            end = start + self.bytes(part);
        }
        atoms.extend(own(end, width));
        atoms
    }
}

/// A map that threads fill as they go.
struct Memo<K, V>(RwLock<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<K: std::hash::Hash + Eq, V: Clone> Memo<K, V> {
    fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let known = self.0.read().expect("no reader panics").get(&key).cloned();
        known.unwrap_or_else(|| {
            let value = make();
            self.0.write().expect("no writer panics").entry(key).or_insert(value).clone()
        })
    }
}
