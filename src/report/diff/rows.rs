//! All the rows of one side, packed so that they take a tenth of the memory of its model.

use rustc_hash::FxHashMap;

use super::row::{Probabilities, Renamable, Row, Shape};
use crate::model::{Declarations, Entity, Span};

/// Numbers the shapes of both sides. Most occur many times, and are kept once.
#[derive(Default)]
pub(super) struct Shapes(FxHashMap<Shape, u32>);

/// An entity of one side. They are numbered from 0, in the order of their first mentions.
pub(super) type EntityId = u32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    BlockHeader,
    Instruction,
    Other,
}

pub(super) struct Packed {
    /// Rows of the two sides have the same number only if they have the same shape.
    pub shape: u32,
    pub kind: Kind,
    pub span: Option<Span>,
    probabilities: Option<Box<Probabilities>>,
    entities_end: u32,
    shown_end: usize,
}

impl Packed {
    pub(super) fn has_probabilities_of(&self, other: &Self) -> bool {
        let both = self.probabilities.as_ref().zip(other.probabilities.as_ref());
        both.is_none_or(|(own, other)| own.iter().any(|reading| other.contains(reading)))
    }
}

/// They borrow nothing, so a function can be freed once it has been turned into these.
#[derive(Default)]
pub(super) struct Rows {
    pub all: Vec<Packed>,
    pub entity_count: usize,
    entities: Vec<EntityId>,
    shown: String,
}

impl Rows {
    /// The rows that `write` gives.
    pub(super) fn new(shapes: &mut Shapes, write: impl FnOnce(&mut Packer<'_>)) -> Self {
        Self::with_registers(&Declarations::default(), shapes, write)
    }

    /// The same, and quicker for rows that mention these registers.
    pub(super) fn with_registers(
        declarations: &Declarations,
        shapes: &mut Shapes,
        write: impl FnOnce(&mut Packer<'_>),
    ) -> Self {
        let mut packer = Packer {
            shapes,
            declarations,
            register_ids: vec![None; declarations.iter().len()],
            other_ids: FxHashMap::default(),
            rows: Self::default(),
        };
        write(&mut packer);
        packer.rows
    }

    pub(super) fn len(&self) -> usize {
        self.all.len()
    }

    /// What goes in the blanks of a row's shape, in order.
    pub(super) fn entities(&self, row: usize) -> &[EntityId] {
        let start = self.all[..row].last().map_or(0, |before| before.entities_end);
        &self.entities[start as usize..self.all[row].entities_end as usize]
    }

    pub(super) fn shown(&self, row: usize) -> &str {
        let start = self.all[..row].last().map_or(0, |before| before.shown_end);
        &self.shown[start..self.all[row].shown_end]
    }
}

pub(super) struct Packer<'s> {
    shapes: &'s mut Shapes,
    declarations: &'s Declarations,
    /// For each of the declarations.
    register_ids: Vec<Option<EntityId>>,
    other_ids: FxHashMap<Renamable, Option<EntityId>>,
    rows: Rows,
}

impl Packer<'_> {
    pub(super) fn push(&mut self, Row { shape, entities, probabilities, shown, span }: Row) {
        for entity in entities {
            let id = self.id_of(entity);
            self.rows.entities.push(id);
        }
        let Self { shapes: Shapes(shapes), rows, .. } = self;
        rows.shown.push_str(&shown);
        let kind = match &shape {
            Shape::Instruction(..) => Kind::Instruction,
            Shape::Text(text) if text.starts_with("bb.") => Kind::BlockHeader,
            Shape::Text(_) => Kind::Other,
        };
        let fresh = shapes.len() as u32;
        rows.all.push(Packed {
            shape: *shapes.entry(shape).or_insert(fresh),
            kind,
            span,
            probabilities,
            entities_end: u32::try_from(rows.entities.len()).expect("a text is at most 2 GiB"),
            shown_end: rows.shown.len(),
        });
    }

    /// Makes room for so many more rows.
    pub(super) fn reserve(&mut self, rows: usize) {
        const USUAL_BYTES: usize = 80;
        self.rows.all.reserve(rows);
        self.rows.shown.reserve(rows * USUAL_BYTES);
    }

    fn id_of(&mut self, entity: Renamable) -> EntityId {
        let known = match entity {
            Renamable::Entity(Entity::Register(register))
                if let Some(position) = self.declarations.position(register) =>
            {
                &mut self.register_ids[position]
            }
            _ => self.other_ids.entry(entity).or_default(),
        };
        *known.get_or_insert_with(|| {
            self.rows.entity_count += 1;
            self.rows.entity_count as EntityId - 1
        })
    }

    pub(super) fn extend(&mut self, rows: impl IntoIterator<Item = Row>) {
        rows.into_iter().for_each(|row| self.push(row));
    }
}
