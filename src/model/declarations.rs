//! The class and the type of each virtual register, wherever they are written.

use rustc_hash::FxHashMap;

use super::{Function, Name, Register, RegisterOperand, Type};

/// The class and the type of a virtual register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Declaration {
    /// Its class, its bank or `_`.
    pub class: Option<Name>,
    /// Its type, if it is generic or was.
    pub ty: Option<Type>,
}

impl Declaration {
    pub(crate) fn on(operand: &RegisterOperand) -> Self {
        Self { class: operand.class, ty: operand.ty() }
    }
}

/// Every virtual register that an operand or an entry of `registers:` names.
///
/// As in llc, the first word counts: that of `registers:`, or else that of the first operand.
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    in_order: Vec<(Register, Declaration)>,
    /// The positions of those with low numbers, as nearly all have.
    numbered: Vec<Option<u32>>,
    others: FxHashMap<Register, Option<u32>>,
}

impl Declarations {
    /// What `register` is, if the function has it.
    #[inline]
    pub fn get(&self, register: Register) -> Option<Declaration> {
        Some(self.in_order[self.position(register)?].1)
    }

    /// All of them: those of `registers:`, and then the others by their first mention.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Register, Declaration)> + Clone {
        self.in_order.iter().copied()
    }

    #[inline]
    pub(crate) fn position(&self, register: Register) -> Option<usize> {
        let position = match self.low_number(register) {
            Some(number) => self.numbered[number],
            None => *self.others.get(&register)?,
        };
        position.map(|it| it as usize)
    }

    fn low_number(&self, register: Register) -> Option<usize> {
        let Register::Virtual(number) = register else { return None };
        Some(number as usize).filter(|&it| it < self.numbered.len())
    }

    #[inline]
    fn add(&mut self, register: Register, said: Declaration) {
        let slot = match self.low_number(register) {
            Some(number) => &mut self.numbered[number],
            None => self.others.entry(register).or_default(),
        };
        let position = *slot.get_or_insert_with(|| {
            self.in_order.push((register, said));
            self.in_order.len() as u32 - 1
        });
        let known = &mut self.in_order[position as usize].1;
        known.class = known.class.or(said.class);
        if said.ty.is_some() && known.ty.is_none() {
            known.ty = said.ty;
        }
    }
}

impl Function {
    /// Finds the class and the type of every virtual register, in one walk.
    pub fn declarations(&self) -> Declarations {
        let numbered = vec![None; 2 * self.instruction_index_limit()];
        let mut all = Declarations { numbered, ..Declarations::default() };
        all.in_order.reserve(self.properties.items("registers").count());
        self.listed_classes().for_each(|(id, class)| {
            all.add(Register::Virtual(id), Declaration { class, ty: None })
        });
        let operands = self.instructions().flat_map(|id| self[id].registers());
        let operands = operands.filter(|operand| operand.register.is_virtual());
        operands.for_each(|operand| all.add(operand.register, Declaration::on(operand)));
        all
    }
}
