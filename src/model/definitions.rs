//! The little that is needed of a function's IR: its calling convention and its attributes.
//!
//! Most code never asks, so the IR is not read until something does.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::ir_index::{self, is_convention};
use super::{Ir, IrItemKind, IrName, Module, Name};

/// The functions of a module's IR.
pub(crate) struct Definitions<'a> {
    ir: Option<&'a Ir>,
    by_name: OnceLock<FxHashMap<IrName, Definition>>,
}

pub(crate) struct Definition {
    /// The `define` line, followed by the attribute groups that it names.
    text: String,
    pub(crate) has_switch: bool,
}

impl<'a> Definitions<'a> {
    pub(crate) fn of(module: &'a Module) -> Self {
        Self::of_ir(module.ir())
    }

    pub(crate) fn of_ir(ir: Option<&'a Ir>) -> Self {
        Self { ir, by_name: OnceLock::new() }
    }

    /// The function, if the IR gives it a body.
    pub(crate) fn defining(&self, function: Name) -> Option<&Definition> {
        let ir = self.ir?;
        self.by_name.get_or_init(|| read(ir)).get(&IrName::Named(function))
    }

    /// The text of each global variable.
    pub(crate) fn globals(&self) -> impl Iterator<Item = &str> {
        self.ir.into_iter().flat_map(|ir| {
            let globals = ir.indented_items().iter().filter(|it| it.kind == IrItemKind::Global);
            globals.map(|it| &ir.indented[it.range.clone()])
        })
    }

    /// In a file without IR, llc makes up a plain function for each body. A compile always has IR.
    pub(crate) fn get(&self, function: Name, is_in_compile: bool) -> Option<&Definition> {
        static PLAIN: Definition = Definition { text: String::new(), has_switch: false };
        if self.ir.is_none() && !is_in_compile { Some(&PLAIN) } else { self.defining(function) }
    }
}

fn read(ir: &Ir) -> FxHashMap<IrName, Definition> {
    let (text, items) = (&ir.indented, ir.indented_items());
    let of_kind = |kind| items.iter().filter(move |item| item.kind == kind);
    let groups: FxHashMap<_, _> = of_kind(IrItemKind::Attributes)
        .filter_map(|item| text[item.range.clone()].split_once('#')?.1.split_once('='))
        .map(|(number, contents)| (number.trim(), contents))
        .collect();
    let definitions = of_kind(IrItemKind::Definition).filter_map(|item| {
        let whole = &text[item.range.clone()];
        let (head, has_switch) = (ir_index::header(whole), whole.contains("switch "));
        let numbers = head.split('#').skip(1).filter_map(|it| it.split_whitespace().next());
        let named = numbers.filter_map(|number| groups.get(number).copied());
        Some((
            item.name?,
            Definition { text: [head].into_iter().chain(named).collect(), has_switch },
        ))
    });
    definitions.collect()
}

impl Definition {
    /// Whether the line or an attribute group has this text.
    pub(crate) fn mentions(&self, text: &str) -> bool {
        self.text.contains(text)
    }

    /// The value of the string attribute `key`.
    pub(crate) fn attribute(&self, key: &str) -> Option<&str> {
        self.text.split_once(&format!("\"{key}\"=\""))?.1.split('"').next()
    }

    /// Its calling convention, unless that is C's or the fast one, which keep the same registers.
    pub(crate) fn convention(&self) -> Option<&str> {
        let words = self.text.split('@').next()?.split_whitespace();
        words.filter(|word| is_convention(word)).find(|word| !matches!(*word, "ccc" | "fastcc"))
    }

    /// The name of its personality function.
    pub(crate) fn personality(&self) -> Option<&str> {
        let name = self.text.split_once(" personality ")?.1.split_once('@')?.1;
        name.split(|c: char| !c.is_alphanumeric() && c != '_').next()
    }
}
