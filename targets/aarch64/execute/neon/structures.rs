//! `LD1` to `LD4` and `ST1` to `ST4`: whole vectors, or one lane of each.

use super::{Spelling, split_number};
use crate::execute::{Inst, Value};

/// The shape of a list of vectors. Its methods take and give them as one value.
#[derive(Clone, Copy)]
pub struct Structure {
    pub vectors: u32,
    pub lanes: u32,
    /// The width of a lane.
    pub lane: u32,
    /// Memory has the first lane of each vector, then the second of each, and so on.
    pub is_interleaved: bool,
}

pub(super) fn lower(inst: Inst<'_>) -> Option<()> {
    let name = inst.name().trim_end_matches("_POST");
    let (loads, list) = (name.starts_with("LD"), usize::from(name != inst.name()));
    let (count, rest) = split_number(name.get(2..)?).filter(|it| (1..=4).contains(&it.0))?;
    let base = inst.operand_count().checked_sub(1 + list)?;
    let address = inst.input(base, 64);
    let bits = if let Some(lane) = rest.strip_prefix('i') {
        let lane = lane.parse().ok()?;
        let lanes = 128u32.checked_div(lane)?;
        let structure = Structure { vectors: count, lanes, lane, is_interleaved: true };
        let (vectors, index) = (inst.read(base.checked_sub(2)?), inst.read(base - 1));
        match loads {
            true => inst.write(list, structure.load_lane(inst, address, vectors, index)),
            false => structure.store_lane(inst, address, vectors, index),
        }
        count * lane
    } else {
        let Spelling { mnemonic, lanes, lane, .. } = Spelling::parse(rest)?;
        let listed =
            ["One", "Two", "Three", "Four"].into_iter().zip(1..).find(|it| it.0 == mnemonic);
        let vectors = listed.map(|it| it.1).or((mnemonic == "R").then_some(count))?;
        let structure = Structure { vectors, lanes, lane, is_interleaved: count > 1 };
        match loads {
            true if listed.is_none() => {
                inst.write(list, structure.load_and_replicate(inst, address))
            }
            true => inst.write(list, structure.load(inst, address)),
            false => structure.store(inst, address, inst.read(list)),
        }
        vectors * lane * if listed.is_some() { lanes } else { 1 }
    };
    if list == 1 {
        // `$xzr` stands for the size of the access.
        let is_size = inst.physical(base + 1) == Some("xzr");
        inst.write(
            0,
            if is_size { address + bits / 8 } else { address + inst.input(base + 1, 64) },
        );
    }
    Some(())
}

impl Structure {
    pub fn load<'a>(self, inst: Inst<'a>, address: Value<'a>) -> Value<'a> {
        let memory = inst.load(address, self.vectors * self.lanes * self.lane);
        self.transpose(inst, memory, self.lanes, self.vectors)
    }

    pub fn store<'a>(self, inst: Inst<'a>, address: Value<'a>, vectors: Value<'a>) {
        inst.store(address, self.transpose(inst, vectors, self.vectors, self.lanes));
    }

    /// Loads one element for each vector, into all its lanes.
    pub fn load_and_replicate<'a>(self, inst: Inst<'a>, address: Value<'a>) -> Value<'a> {
        inst.load(address, self.vectors * self.lane).map(self.lane, |it| it.splat(self.lanes))
    }

    /// Loads one element for each of the `old` vectors, into its lane `index`.
    pub fn load_lane<'a>(
        self,
        inst: Inst<'a>,
        address: Value<'a>,
        old: Value<'a>,
        index: Value<'a>,
    ) -> Value<'a> {
        let (new, old) = (self.load_and_replicate(inst, address), old.lanes(self.lane));
        let lanes = new.lanes(self.lane).into_iter().zip(old).zip((0..self.lanes).cycle());
        inst.join(lanes.map(|((new, old), number)| index.eq(number).select(new, old)))
    }

    pub fn store_lane<'a>(
        self,
        inst: Inst<'a>,
        address: Value<'a>,
        vectors: Value<'a>,
        index: Value<'a>,
    ) {
        let pick = |it: Value<'a>| it.pick_lane(self.lane, index, inst.undefined(self.lane));
        inst.store(address, vectors.map(self.lanes * self.lane, pick));
    }

    /// Takes `value` for rows of elements, and gives its columns.
    fn transpose<'a>(self, inst: Inst<'a>, value: Value<'a>, rows: u32, columns: u32) -> Value<'a> {
        if !self.is_interleaved {
            return value;
        }
        let order =
            (0..columns).flat_map(|column| (0..rows).map(move |row| row * columns + column));
        inst.join(order.map(|index| value.lane(self.lane, index)))
    }
}
