//! Which registers an instance may name, and where the driver keeps them.

use mirkit::target::machine::{ClassId, Holds, Machine, PhysReg};

use crate::targets::Target;

/// The layout of the record that a driver reads before a run and writes after it, in bytes.
pub mod record {
    /// The driver's copy is at this address, which is plain memory to the interpreter.
    pub const ADDRESS: u64 = 0x6000_0000;
    /// The number of the function to call.
    pub const FUNCTION: usize = 0;
    /// The signal that ended the run, or zero.
    pub const SIGNAL: usize = 8;
    pub const FLAGS: usize = 16;
    /// 32 registers of 8 bytes.
    pub const INTEGERS: usize = 64;
    /// 32 registers of 32 bytes.
    pub const VECTORS: usize = INTEGERS + 32 * 8;
    /// What loads and stores reach. Their base registers point to its middle.
    pub const SCRATCH: usize = VECTORS + 32 * 32;
    pub const SIZE: usize = SCRATCH + 256;
    pub const BASE: u64 = ADDRESS + (SCRATCH + SIZE) as u64 / 2;
}

/// A whole hardware register that the driver sets and reads.
#[derive(Clone, PartialEq)]
pub struct Home {
    pub name: String,
    /// Where it is in the record.
    pub offset: usize,
    pub bytes: usize,
}

impl Home {
    pub fn is_vector(&self) -> bool {
        self.offset >= record::VECTORS
    }
}

/// A register that lies wholly in homes. One that always reads as zero has none.
#[derive(Clone)]
pub struct Member {
    pub name: &'static str,
    pub homes: Vec<Home>,
    /// How many bytes into its first home it starts, as `$ah` does one.
    pub start: usize,
    pub is_callee_saved: bool,
}

pub struct Registers {
    /// By register.
    all: Vec<Option<Member>>,
    /// By class: indices into `all`.
    classes: Vec<Vec<usize>>,
}

impl Registers {
    pub fn new(target: &Target, machine: &Machine<'_>) -> Self {
        let place = |names: Vec<String>, first: usize, step: usize, bytes| {
            let slots = names.into_iter().zip((first..).step_by(step));
            slots.filter_map(move |(name, offset)| {
                Some((machine.register(&name)?, Home { name, offset, bytes }))
            })
        };
        let integers = place((target.integers)(), record::INTEGERS, 8, target.pointer_bytes);
        let vectors = place((target.vectors)(), record::VECTORS, 32, target.vector_bytes);
        let homes = Vec::from_iter(integers.chain(vectors));
        let saved = machine.registers().filter(|&it| machine.is_callee_saved(it) != Holds::Never);
        let saved = Vec::from_iter(saved);

        let member = |register: PhysReg| {
            let own = homes.iter().filter(|it| machine.overlap(it.0, register));
            let mut parts = own.clone().take(1).flat_map(|it| machine.sub_registers(it.0));
            let bits = parts.find(|it| it.1 == register).and_then(|it| machine.bits(it.0));
            let homes = Vec::from_iter(own.map(|it| it.1.clone()));
            let name = mirkit::model::Name::from(machine.register_name(register)).as_str();
            let is_placed = !homes.is_empty() || target.zero_registers.contains(&name);
            (is_placed && !name.starts_with(target.wider_registers)).then(|| Member {
                is_callee_saved: saved.iter().any(|&it| machine.overlap(it, register)),
                start: bits.map_or(0, |it| it.start as usize / 8),
                name,
                homes,
            })
        };
        let mut all = vec![None; machine.registers().count() + 1];
        machine.registers().for_each(|it| all[it.index()] = member(it));

        let members = |class| {
            let bits = machine.class_bits(class).unwrap_or(0) as usize;
            let fits = |it: &Member| {
                it.homes.is_empty() || bits <= it.homes.iter().map(|it| it.bytes * 8).sum()
            };
            let indices = machine.members(class).map(PhysReg::index);
            indices.filter(|&it| all[it].as_ref().is_some_and(fits)).collect()
        };
        Self { classes: machine.classes().map(members).collect(), all }
    }

    pub fn get(&self, register: PhysReg) -> Option<&Member> {
        self.all[register.index()].as_ref()
    }

    pub fn of_class(&self, class: ClassId) -> impl Iterator<Item = &Member> {
        self.classes[class.index()].iter().filter_map(|&it| self.all[it].as_ref())
    }
}
