//! Where the registers and the stack objects that a function names are, and what its symbols stand for.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowering;
use crate::execute::emitter::Slots;
use crate::execute::frame::{Frame, FrameState};
use crate::execute::image::Symbol;
use crate::execute::isa::{Convention, Field, Fields};
use crate::execute::processor::Processor;
use crate::execute::value::MAX_BITS;
use crate::model::{
    self, Declarations, Function, IrName, Name, Register, RegisterOperand, ScalarType, Type,
};
use crate::target::machine::ClassId;

pub(super) struct Operands {
    pub locals: Range<usize>,
    /// Keeps the stack pointer for a landing pad, where the code pushes arguments itself.
    pub try_stack_pointer: Option<Field>,
    declarations: Declarations,
    /// In the order of the declarations.
    virtuals: Vec<Option<Virtual>>,
    /// The slot with the address of each stack object, by whether it is fixed and its id.
    objects: FxHashMap<(bool, u32), u32>,
    constants: FxHashMap<u32, Name>,
    physicals: RefCell<FxHashMap<Name, Option<Fields>>>,
    layouts: RefCell<Layouts>,
    /// The registers that anything but an `IMPLICIT_DEF` writes.
    written: OnceCell<FxHashSet<Register>>,
}

/// The words and the fields of each class, or of a sub-register of it.
type Layouts = FxHashMap<(ClassId, Option<Name>), Option<(u32, Fields)>>;

#[derive(Clone, Copy)]
struct Virtual {
    slot: u32,
    class: Option<ClassId>,
    ty: Option<Type>,
}

/// The width of a lane of `ty`, and how many it has.
pub(super) fn lanes_of(ty: Type, convention: &Convention) -> Option<(u32, u32)> {
    let bits = |scalar| match scalar {
        ScalarType::Pointer(space) => (space == 0
            || Some(space) == convention.thread_address_space)
            .then_some(convention.pointer_bits),
        _ => scalar.bits(),
    };
    let (bits, lanes) = match ty {
        Type::Scalar(scalar) => (bits(scalar)?, 1),
        Type::Vector { lanes, element, scalable } => {
            (bits(element)?, Some(lanes).filter(|_| !scalable)?)
        }
    };
    (1..=MAX_BITS).contains(&bits.checked_mul(lanes)?).then_some((bits, lanes))
}

fn layout(
    layouts: &mut Layouts,
    processor: &Processor<'_>,
    class: ClassId,
    part: Option<Name>,
) -> Option<(u32, Fields)> {
    let find = || match part {
        Some(name) => processor.layout(class, Some(processor.machine.sub_register_index(name)?)),
        None => processor.layout(class, None),
    };
    layouts.entry((class, part)).or_insert_with(find).clone()
}

impl Operands {
    pub(super) fn new(
        function: &Function,
        frame: &Frame,
        processor: &Processor<'_>,
        slots: &mut Slots,
    ) -> Self {
        let first = slots.allocate(frame.objects.len() as u32);
        let objects = frame
            .objects
            .iter()
            .zip(0..)
            .map(|(it, index)| (((index as usize) < frame.fixed, it.id), first + index));
        let (declarations, mut layouts) = (function.declarations(), Layouts::default());
        let place = |(_, declaration): (Register, model::Declaration)| {
            let (class, ty) =
                (declaration.class.and_then(|it| processor.machine.class(it)), declaration.ty);
            let words = match class {
                Some(class) => layout(&mut layouts, processor, class, None)?.0,
                None => lanes_of(ty?, &processor.convention)
                    .map(|(bits, lanes)| (bits * lanes).div_ceil(64))?,
            };
            Some(Virtual { slot: slots.allocate(words), class, ty })
        };
        let virtuals = declarations.iter().map(place).collect();
        let needs_saving = frame.state == FrameState::LaidOut
            && processor.link_register.is_none()
            && function.blocks().any(|it| function[it].is_landing_pad());
        Self {
            try_stack_pointer: needs_saving
                .then(|| Field::register(slots.allocate(1), processor.convention.pointer_bits)),
            locals: first as usize..slots.words.len(),
            objects: objects.collect(),
            constants: function
                .constants()
                .filter(|it| !it.is_target_specific)
                .filter_map(|it| Some((it.id, it.value?)))
                .collect(),
            physicals: RefCell::default(),
            layouts: layouts.into(),
            written: OnceCell::new(),
            declarations,
            virtuals,
        }
    }

    fn declared(&self, register: Register) -> Option<Virtual> {
        self.virtuals[self.declarations.position(register)?]
    }

    pub(super) fn ty(&self, register: Register) -> Option<Type> {
        self.declared(register)?.ty
    }

    pub(super) fn class(&self, register: Register) -> Option<ClassId> {
        self.declared(register)?.class
    }

    pub(super) fn object(&self, is_fixed: bool, id: u32) -> Option<u32> {
        self.objects.get(&(is_fixed, id)).copied()
    }
}

impl Lowering<'_> {
    /// Where a register is, or the `part` of it with that sub-register index.
    pub(super) fn fields(&self, register: Register, part: Option<Name>) -> Option<Fields> {
        let (processor, operands) = (self.processor, &self.operands);
        if let Register::Physical(name) = register {
            let Some(part) = part else {
                return operands
                    .physicals
                    .borrow_mut()
                    .entry(name)
                    .or_insert_with(|| processor.named(&name))
                    .clone();
            };
            let machine = processor.machine;
            return processor
                .fields(
                    machine.sub_register(
                        machine.register(&name)?,
                        machine.sub_register_index(part)?,
                    )?,
                )
                .cloned();
        }
        let Virtual { slot, class, ty } = operands.declared(register)?;
        let typed =
            ty.and_then(|it| lanes_of(it, &processor.convention)).map(|(bits, lanes)| bits * lanes);
        let Some(class) = class else {
            return typed
                .filter(|_| part.is_none())
                .map(|bits| [Field::register(slot, bits)].into());
        };
        let (_, mut fields) = layout(&mut operands.layouts.borrow_mut(), processor, class, part)?;
        fields.iter_mut().for_each(|it| it.word += slot);
        Some(fields)
    }

    pub(super) fn is_written(&self, register: Register) -> bool {
        let find = || {
            let instructions = self.function.instructions().map(|id| &self.function[id]);
            let real = instructions.filter(|it| it.opcode != "IMPLICIT_DEF");
            real.flat_map(|it| it.registers())
                .filter(|it| it.is_def())
                .map(|it| it.register)
                .collect()
        };
        self.operands.written.get_or_init(find).contains(&register)
    }

    pub(super) fn operand_fields(&self, operand: &RegisterOperand) -> Option<Fields> {
        self.fields(operand.register, operand.sub_register)
    }

    pub(super) fn address_of(&self, symbol: model::Symbol) -> Option<u64> {
        self.image.address(match symbol {
            model::Symbol::Global(name) => Symbol::Global(name),
            model::Symbol::External(name) => Symbol::Global(IrName::Named(name)),
            model::Symbol::Mc(label) => Symbol::Global(IrName::Named(label.name())),
            model::Symbol::Constant(id) => Symbol::Constant(*self.operands.constants.get(&id)?),
            model::Symbol::BlockAddress(it) => Symbol::Block(it.function(), it.block()),
            model::Symbol::TargetIndex(_) => return None,
        })
    }
}
