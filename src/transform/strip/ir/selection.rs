//! Choosing items of the IR, together with all that they refer to.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::references::{self, Mentions, Reference};
use super::{declare, is_for_lit};
use crate::model::ir_index::{self, has_token};
use crate::model::{Function, IrItem, IrItemKind, IrName, LlvmVersion, Module, Name};

/// How much of an item is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Form {
    Absent,
    Declared,
    /// A function's header, with a body of one `unreachable`.
    Stub,
    Whole,
}

/// How the items that are merely referred to are kept. A function is always only declared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// With their initialisers, attributes, comments and blank lines.
    AsWritten,
    /// As declarations, one a line.
    Terse,
    /// Likewise, and stubs have neither signature nor attributes.
    Bare,
}

pub(crate) struct Selection<'a> {
    text: &'a str,
    items: Vec<IrItem>,
    forms: Vec<Form>,
    /// The least of each item that will do for a reference to it.
    least_forms: Vec<Form>,
    by_name: FxHashMap<Reference, usize>,
    style: Style,
    /// Until LLVM 19, unnamed globals and types must be numbered without gaps.
    allows_gaps: bool,
}

impl<'a> Selection<'a> {
    /// A selection of nothing.
    pub(crate) fn new(text: &'a str, style: Style, release: LlvmVersion) -> Self {
        let items = ir_index::items(text);
        let by_name = (items.iter().enumerate())
            .filter_map(|(index, item)| Some((reference_to(item)?, index)))
            .collect();
        let forms = vec![Form::Absent; items.len()];
        let least_forms =
            items.iter().map(|it| least_form(it.kind, &text[it.range.clone()], style)).collect();
        Self { text, items, forms, least_forms, by_name, style, allows_gaps: release.major() >= 19 }
    }

    /// Adds a function's definition, and what its MIR refers to. Returns whether there is any such.
    pub(crate) fn add_function(&mut self, function: &Function, form: Form) -> bool {
        let own = self.by_name.get(&Reference::Global(IrName::Named(function.name())));
        let own = own.map(|&index| (index, form));
        let named = references::in_function(function).into_iter();
        let wanted: Vec<_> = named.filter_map(|reference| self.resolve(reference)).collect();
        let refers = !wanted.is_empty();
        self.add(wanted.into_iter().chain(own));
        refers
    }

    /// Adds only the metadata that a function's MIR refers to.
    pub(crate) fn add_metadata_of(&mut self, function: &Function) {
        let named = references::in_function(function).into_iter();
        let nodes = named.filter(|reference| matches!(reference, Reference::Metadata(_)));
        self.add(nodes.filter_map(|node| self.resolve(node)).collect::<Vec<_>>());
    }

    /// Adds what concerns the whole module: its target, its assembly and some named metadata.
    pub(crate) fn add_module_wide(&mut self, keep_metadata: impl Fn(&str) -> bool) {
        self.add_where(|item, text| match (item.kind, item.name) {
            (IrItemKind::Metadata, Some(IrName::Named(name))) => keep_metadata(&name),
            (kind, _) => kind == IrItemKind::Other && !text.starts_with("uselistorder"),
        });
    }

    pub(crate) fn add_triple(&mut self) {
        self.add_where(|item, text| item.kind == IrItemKind::Other && has_token(text, "triple"));
    }

    pub(crate) fn add_named_metadata(&mut self, name: &str) {
        self.add_where(|item, _| reference_to(item) == Some(Reference::Metadata(name.into())));
    }

    /// Adds the list of compile units if one of them has been added, and returns whether so.
    pub(crate) fn add_compile_units(&mut self) -> bool {
        let has_unit = self.kept().any(|index| {
            self.items[index].kind == IrItemKind::Metadata
                && has_token(self.source(index), "!DICompileUnit")
        });
        if has_unit {
            self.add_named_metadata("llvm.dbg.cu");
        }
        has_unit
    }

    /// Adds, whole, each item for which `wanted` holds. It is asked only about those not yet kept.
    pub(crate) fn add_where(&mut self, mut wanted: impl FnMut(&IrItem, &str) -> bool) {
        let absent = (0..self.items.len()).filter(|&index| self.forms[index] == Form::Absent);
        let chosen: Vec<_> =
            absent.filter(|&index| wanted(&self.items[index], self.source(index))).collect();
        self.add(chosen.into_iter().map(|index| (index, Form::Whole)));
    }

    /// The text of the function `name`.
    pub(crate) fn definition(&self, name: Name) -> Option<&'a str> {
        Some(self.source(*self.by_name.get(&Reference::Global(IrName::Named(name)))?))
    }

    /// The value of the string attribute `key` in the groups that `definition`'s header names.
    pub(crate) fn attribute(&self, definition: &str, key: &str) -> Option<&'a str> {
        let header = references::in_text(ir_index::header(definition));
        let mut groups = header.filter(|it| matches!(it, Reference::Attributes(_)));
        groups.find_map(|group| {
            ir_index::string_attribute(self.source(*self.by_name.get(&group)?), key)
        })
    }

    /// The items that are kept, each with its place among all.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (usize, Cow<'a, str>)> {
        self.kept().map(|index| (index, self.spelling(index)))
    }

    /// The parts that adding a function would add or replace, if the IR has that function.
    pub(crate) fn further_parts(
        &mut self,
        name: Name,
        mentions: &Mentions,
    ) -> Option<Vec<(usize, Cow<'a, str>)>> {
        let own = *self.by_name.get(&Reference::Global(IrName::Named(name)))?;
        let (before, named) =
            (self.forms.clone(), mentions.0.iter().filter_map(|&it| self.resolve(it)));
        self.add(named.chain([(own, Form::Whole)]).collect::<Vec<_>>());
        let added = (0..before.len()).filter(|&index| self.forms[index] != before[index]);
        let parts = added.map(|index| (index, self.spelling(index))).collect();
        self.forms = before;
        Some(parts)
    }

    /// Makes the selection the IR of `module`. An empty one removes the document.
    pub(crate) fn write_to(&self, module: &mut Module) {
        let (mut text, mut gap_start) = (String::new(), 0);
        let mut for_lit = Vec::new();
        let mut rescue = |gap: &'a str| for_lit.extend(gap.lines().filter(|it| is_for_lit(it)));
        for (index, item) in self.items.iter().enumerate() {
            let gap = &self.text[gap_start..item.range.start];
            gap_start = item.range.start + self.source(index).len();
            let (form, is_spaced) = (self.forms[index], self.style == Style::AsWritten);
            if form == Form::Whole && is_spaced {
                text += gap;
            } else {
                rescue(gap);
                if form != Form::Absent {
                    text += if is_spaced && gap.contains("\n\n") { "\n\n" } else { "\n" };
                }
            }
            text += &self.spelling(index);
        }
        rescue(&self.text[gap_start..]);
        let comments: Vec<_> = for_lit.iter().map(|it| it.trim_start_matches([' ', ';'])).collect();
        module.add_comment(&comments.join("\n"));
        match module.ir_mut() {
            Some(ir) if !text.is_empty() => ir.set_text(&text),
            _ => module.set_ir(None),
        }
    }

    fn add(&mut self, wanted: impl IntoIterator<Item = (usize, Form)>) {
        let mut pending: Vec<_> = wanted.into_iter().collect();
        while let Some((index, form)) = pending.pop() {
            if form <= self.forms[index] {
                continue;
            }
            self.forms[index] = form;
            let (item, spelling) = (&self.items[index], self.spelling(index));
            // A bare `comdat` names the one that is called as the item is.
            let comdat =
                item.name.filter(|_| has_token(&spelling, "comdat")).map(Reference::Comdat);
            let previous = match reference_to(item).filter(|_| !self.allows_gaps) {
                Some(Reference::Global(IrName::Slot(n @ 1..))) => {
                    Some(Reference::Global(IrName::Slot(n - 1)))
                }
                Some(Reference::Type(IrName::Slot(n @ 1..))) => {
                    Some(Reference::Type(IrName::Slot(n - 1)))
                }
                _ => None,
            };
            let named = references::in_text(&spelling).chain(comdat).chain(previous);
            pending.extend(named.filter_map(|reference| self.resolve(reference)));
        }
    }

    /// The item that `reference` names, and the smallest form of it that keeps the IR valid.
    fn resolve(&self, reference: Reference) -> Option<(usize, Form)> {
        if let Reference::Body(name) = reference {
            return Some((*self.by_name.get(&Reference::Global(name))?, Form::Whole));
        }
        let index = *self.by_name.get(&reference)?;
        match self.forms[index] {
            Form::Absent => Some((index, self.least_forms[index])),
            form => Some((index, form)),
        }
    }

    fn kept(&self) -> impl Iterator<Item = usize> {
        (0..self.items.len()).filter(|&index| self.forms[index] != Form::Absent)
    }

    /// An item's text, with the `*`s of a pointer type at its end, which are no token.
    fn source(&self, index: usize) -> &'a str {
        let range = &self.items[index].range;
        let rest = self.text[range.end..].trim_start_matches('*');
        &self.text[range.start..self.text.len() - rest.len()]
    }

    fn spelling(&self, index: usize) -> Cow<'a, str> {
        let text = self.source(index);
        let shortened = match (self.forms[index], self.items[index].kind) {
            (Form::Absent, _) => Some(String::new()),
            (Form::Declared, IrItemKind::Global) => declare::global_declaration(text),
            (Form::Declared, _) => declare::function_declaration(text),
            (Form::Stub, IrItemKind::Definition) => {
                declare::function_stub(text, self.style == Style::Bare)
            }
            _ => None,
        };
        shortened.map_or(text.into(), Cow::Owned)
    }
}

fn least_form(kind: IrItemKind, text: &str, style: Style) -> Form {
    let is_terse = style != Style::AsWritten;
    let is_declared = match kind {
        IrItemKind::Definition => true,
        IrItemKind::Declaration => is_terse,
        // A table of labels is what makes their blocks count as address-taken.
        IrItemKind::Global => {
            declare::is_indirect(text) || is_terse && !has_token(text, "blockaddress")
        }
        _ => false,
    };
    if is_declared { Form::Declared } else { Form::Whole }
}

fn reference_to(item: &IrItem) -> Option<Reference> {
    item.name.map(match item.kind {
        IrItemKind::Definition | IrItemKind::Declaration | IrItemKind::Global => Reference::Global,
        IrItemKind::Type => Reference::Type,
        IrItemKind::Comdat => Reference::Comdat,
        IrItemKind::Attributes => Reference::Attributes,
        IrItemKind::Metadata => Reference::Metadata,
        IrItemKind::Other => return None,
    })
}
