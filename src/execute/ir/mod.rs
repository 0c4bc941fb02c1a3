//! What running needs of the LLVM IR: the size and the bytes of each global, and what functions
//! promise of their arguments and results. Instructions of the IR are not read.

mod constant;
mod reader;
pub(super) mod signature;
mod types;

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::image::Symbol;
use super::memory::Memory;
use crate::model::data_layout::DataLayout;
use crate::model::{Ir, IrItemKind, IrName};
pub(super) use constant::float_bits;
use reader::Reader;
use types::IrType;

/// Gives the address of a symbol that a constant names.
pub(super) type Resolver<'a> = &'a dyn Fn(Symbol) -> Option<u64>;

/// The IR of a module, read on demand. It serves any number of threads.
pub(crate) struct ModuleIr<'a> {
    ir: Option<&'a Ir>,
    pub pointer_bits: u32,
    items: OnceLock<FxHashMap<(IrItemKind, IrName), Range<usize>>>,
    data_layout: DataLayout<'a>,
    overrides_stack_alignment: OnceLock<bool>,
    named_types: Mutex<FxHashMap<IrName, Option<Arc<IrType>>>>,
}

pub(super) enum Global {
    Variable { size: Option<u64>, alignment: u64, is_constant: bool, is_defined: bool },
    Alias,
}

impl<'a> ModuleIr<'a> {
    pub(crate) fn new(ir: Option<&'a Ir>, pointer_bits: u32) -> Self {
        let data_layout = DataLayout(ir.and_then(Ir::data_layout));
        Self {
            ir,
            pointer_bits,
            items: OnceLock::new(),
            data_layout,
            overrides_stack_alignment: OnceLock::new(),
            named_types: Mutex::default(),
        }
    }

    /// The text of an item.
    pub(crate) fn item(&self, kind: IrItemKind, name: IrName) -> Option<&'a str> {
        let ir = self.ir?;
        let index = || {
            ir.indented_items()
                .iter()
                .filter_map(|it| Some(((it.kind, it.name?), it.range.clone())))
                .collect()
        };
        self.items.get_or_init(index).get(&(kind, name)).map(|range| &ir.indented[range.clone()])
    }

    /// Whether the module was built with `-mstack-alignment`.
    pub(crate) fn overrides_stack_alignment(&self) -> bool {
        let find =
            || self.ir.is_some_and(|it| it.indented.contains("!\"override-stack-alignment\""));
        *self.overrides_stack_alignment.get_or_init(find)
    }

    /// A reader at the type of a global, and the words ahead of that.
    fn definition(&'a self, name: IrName) -> Option<(Reader<'a>, Vec<&'a str>)> {
        let mut reader = Reader::new(self, self.item(IrItemKind::Global, name)?);
        reader.name('@')?;
        reader.expect("=")?;
        let mut words = Vec::new();
        while !matches!(words.last(), Some(&("global" | "constant" | "alias" | "ifunc"))) {
            words.push(reader.word()?);
            reader.skip_group();
        }
        Some((reader, words))
    }

    pub(super) fn global(&'a self, name: IrName) -> Option<Global> {
        let (mut reader, words) = self.definition(name)?;
        let has = |word| words.contains(&word);
        if has("alias") || has("ifunc") {
            return has("alias").then_some(Global::Alias);
        }
        let size = reader.ty().map(|it| it.size);
        let stated = reader
            .rest()
            .rsplit_once(", align ")
            .and_then(|(_, rest)| Reader::new(self, rest).number());
        // Without `align`, LLVM prefers at most the alignment of the widest vector.
        let alignment = stated.filter(|it: &u64| it.is_power_of_two()).unwrap_or(256);
        let is_defined = !has("external") && !has("extern_weak");
        Some(Global::Variable { size, alignment, is_constant: has("constant"), is_defined })
    }

    pub(super) fn aliasee(&'a self, name: IrName, resolve: Resolver<'_>) -> Option<u64> {
        let (mut reader, _) = self.definition(name)?;
        reader.ty();
        reader.expect(",")?;
        // The type is left out ahead of a constant expression.
        reader.ty();
        reader.address(resolve)
    }

    pub(super) fn initializer(&'a self, name: IrName, resolve: Resolver<'_>) -> Option<Memory> {
        self.definition(name)?.0.typed_constant(resolve).map(|(_, bytes)| bytes)
    }

    /// The size and the bytes of a constant with its type, such as `<2 x i8> <i8 1, i8 2>`.
    pub(super) fn constant(
        &'a self,
        text: &'a str,
        resolve: Resolver<'_>,
    ) -> Option<(u64, Memory)> {
        Reader::new(self, text).typed_constant(resolve)
    }
}
