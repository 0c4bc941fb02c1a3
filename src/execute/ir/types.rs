//! The IR's types, laid out as its data layout says.

use std::sync::Arc;

use super::reader::Reader;
use crate::model::{FloatType, IrItemKind, Keyword};

pub(super) struct IrType {
    pub kind: TypeKind,
    /// In bytes, with its padding.
    pub size: u64,
    alignment: u64,
}

pub(super) enum TypeKind {
    Integer(u32),
    Pointer,
    Float(FloatType),
    /// Its lanes have no padding.
    Vector(u64, Arc<IrType>),
    Array(Arc<IrType>),
    /// Each field with its offset.
    Struct(Vec<(u64, Arc<IrType>)>),
}

impl IrType {
    /// The width of a scalar.
    pub(super) fn bits(&self) -> u64 {
        match self.kind {
            TypeKind::Integer(bits) => bits.into(),
            TypeKind::Float(FloatType::X86Fp80) => 80,
            _ => self.size * 8,
        }
    }
}

impl Reader<'_> {
    /// `None` for a type without a size, which is passed over all the same, or where no type comes.
    pub(super) fn ty(&mut self) -> Option<Arc<IrType>> {
        self.nested(|reader| {
            let mut ahead = *reader;
            let name = ahead.name('%');
            let ty = if name.is_some() { None } else { reader.unnamed_type() };
            if name.is_some() {
                *reader = ahead;
            }
            if reader.pointer_suffix() {
                return Some(reader.pointer());
            }
            let Some(name) = name else { return ty };
            let known = reader.module.named_types.lock().ok()?.get(&name).cloned();
            known.unwrap_or_else(|| {
                let (_, definition) =
                    reader.module.item(IrItemKind::Type, name)?.rsplit_once("= type ")?;
                let ty = reader.of(definition).ty();
                reader.module.named_types.lock().ok()?.insert(name, ty.clone());
                ty
            })
        })
    }

    /// Passes over what made a type a pointer up to LLVM 16: `*`, perhaps after parameters.
    fn pointer_suffix(&mut self) -> bool {
        let (mut ahead, mut is_pointer) = (*self, false);
        loop {
            ahead.eat("addrspace");
            if ahead.eat("*") {
                (*self, is_pointer) = (ahead, true);
            } else if ahead.skip_group().is_none() {
                return is_pointer;
            }
        }
    }

    fn unnamed_type(&mut self) -> Option<Arc<IrType>> {
        if self.eat("<{") {
            return self.structure("}>", true);
        } else if self.eat("{") {
            return self.structure("}", false);
        } else if self.eat("[") {
            let (count, element) = self.elements("]")?;
            let (size, alignment) = (count.checked_mul(element.size)?, element.alignment);
            return Some(Arc::new(IrType { kind: TypeKind::Array(element), size, alignment }));
        } else if self.eat("<") {
            let (count, element) = self.elements(">")?;
            let bits = count.checked_mul(element.bits())?;
            return self.scalar(TypeKind::Vector(count, element), "v", bits);
        }
        let mut ahead = *self;
        let word = ahead.word()?;
        let (integer, float) =
            (word.strip_prefix('i').and_then(|it| it.parse().ok()), FloatType::from_keyword(word));
        if integer.is_none()
            && float.is_none()
            && !["ptr", "void", "metadata", "token"].contains(&word)
        {
            return None;
        }
        *self = ahead;
        match (integer, float) {
            (Some(bits), _) => self.scalar(TypeKind::Integer(bits), "i", bits.into()),
            (_, Some(float)) => self.scalar(
                TypeKind::Float(float),
                "f",
                super::constant::format(float)?.bits().into(),
            ),
            _ if word == "ptr" => {
                self.eat("addrspace").then(|| self.skip_group());
                Some(self.pointer())
            }
            _ => None,
        }
    }

    fn elements(&mut self, close: &str) -> Option<(u64, Arc<IrType>)> {
        let count = self.number()?;
        self.expect("x")?;
        let element = self.ty();
        self.expect(close)?;
        Some((count, element?))
    }

    fn structure(&mut self, close: &str, is_packed: bool) -> Option<Arc<IrType>> {
        let (mut fields, mut size, mut alignment) = (Vec::new(), 0u64, 1);
        self.list(close, |reader| {
            let field = reader.ty()?;
            let own = if is_packed { 1 } else { field.alignment };
            let offset = size.checked_next_multiple_of(own)?;
            (size, alignment) = (offset.checked_add(field.size)?, alignment.max(own));
            fields.push((offset, field));
            Some(())
        })?;
        Some(Arc::new(IrType {
            kind: TypeKind::Struct(fields),
            size: size.checked_next_multiple_of(alignment)?,
            alignment,
        }))
    }

    fn pointer(&self) -> Arc<IrType> {
        let size = u64::from(self.module.pointer_bits / 8);
        Arc::new(IrType { kind: TypeKind::Pointer, size, alignment: size })
    }

    /// `letter` starts the entries of the data layout for its kind, such as `i64:64`.
    fn scalar(&self, kind: TypeKind, letter: &str, bits: u64) -> Option<Arc<IrType>> {
        let layout = self.module.data_layout;
        let stated =
            |bits: u64| Some((layout.entry(&format!("{letter}{bits}"))?.next()? / 8).max(1));
        let natural = bits.div_ceil(8).checked_next_power_of_two()?;
        let alignment = match (letter, natural) {
            // An integer takes the entry of the next wider one, or else of the widest.
            ("i", 8..) if layout.0.is_some_and(|it| !it.is_empty()) => {
                stated(128).filter(|_| natural > 8).or(stated(64)).unwrap_or(4)
            }
            _ => stated(bits).unwrap_or(natural),
        };
        Some(Arc::new(IrType {
            kind,
            size: bits.div_ceil(8).checked_next_multiple_of(alignment)?,
            alignment,
        }))
    }
}
