//! Steps that concern the whole file.

use rustc_hash::FxHashMap;

use crate::app::reduce::picker::Picker;
use crate::app::reduce::repair::Context;
use crate::model::ir_index::{IrToken, tokens};
use crate::model::{Ir, IrItemKind, IrName, Module};
use crate::transform::simplify::{self, UnknownKeys};
use crate::transform::strip::ir::{Form, Selection, Style, is_for_lit};
use crate::transform::strip::{self, DropIr, Options};

pub(super) fn functions(module: &mut Module, _: &Context, picker: &mut Picker) {
    let doomed: Vec<_> = module.functions().map(|_| picker.pick()).collect();
    // With no function left, no pass would run.
    if doomed.contains(&true) && doomed.contains(&false) {
        let mut doomed = doomed.into_iter();
        strip::retain_functions(module, |_| doomed.next() == Some(false));
    }
}

pub(super) fn inferred(module: &mut Module, context: &Context, picker: &mut Picker) {
    if picker.pick() {
        simplify::simplify(module, context.tables, UnknownKeys::Keep);
    }
}

pub(super) fn debug_info(module: &mut Module, _: &Context, picker: &mut Picker) {
    if picker.pick() {
        strip::strip(module, Options { debug_info: true, ..Options::default() });
    }
}

pub(super) fn ir_bodies(module: &mut Module, _: &Context, picker: &mut Picker) {
    drop_ir(module, picker, DropIr { triple: false, attributes: false });
}

pub(super) fn ir_attributes(module: &mut Module, _: &Context, picker: &mut Picker) {
    drop_ir(module, picker, DropIr { triple: true, attributes: true });
}

fn drop_ir(module: &mut Module, picker: &mut Picker, drop: DropIr) {
    if picker.pick() {
        strip::strip(module, Options { ir: Some(drop), ..Options::default() });
    }
}

/// The items that no machine function needs, with all that only they need.
pub(super) fn ir_items(module: &mut Module, _: &Context, picker: &mut Picker) {
    let Some(text) = module.ir().map(Ir::text) else { return };
    let mut selection = Selection::new(&text, Style::AsWritten, module.dialect());
    for function in module.functions() {
        selection.add_function(function, Form::Whole);
    }
    let mut removes = false;
    selection.add_where(|item, _| {
        let is_ever_unreferenced = match item.kind {
            IrItemKind::Metadata => matches!(item.name, Some(IrName::Named(_))),
            IrItemKind::Type | IrItemKind::Attributes | IrItemKind::Comdat => false,
            _ => true,
        };
        is_ever_unreferenced && {
            let is_picked = picker.pick();
            removes |= is_picked;
            !is_picked
        }
    });
    if removes {
        selection.write_to(module);
    }
}

/// The lines of IR bodies that end no block and whose value is not used, for a failure that
/// depends on some of the IR's values.
pub(super) fn ir_instructions(module: &mut Module, _: &Context, picker: &mut Picker) {
    let Some(text) = module.ir().map(Ir::text) else { return };
    let mir: String = module.functions().map(ToString::to_string).collect();
    let mut mentions = FxHashMap::<&str, usize>::default();
    for text in [&text, &mir] {
        for (_, range) in tokens(text).filter(|(token, _)| *token == IrToken::Local) {
            let name = &text[range][1..];
            *mentions.entry(name.strip_prefix("ir.").unwrap_or(name)).or_default() += 1;
        }
    }
    let is_removable = |line: &&str| {
        let mut words = tokens(line).map(|(token, range)| (token, &line[range]));
        line.starts_with(' ')
            && match (words.next(), words.next()) {
                (Some((IrToken::Local, name)), Some((IrToken::Equals, _))) => {
                    mentions.get(&name[1..]) == Some(&1) && !line.contains("invoke ")
                }
                (Some((_, "store" | "call" | "tail" | "fence")), _) => true,
                _ => false,
            }
    };
    let kept: Vec<_> = text.lines().filter(|line| !(is_removable(line) && picker.pick())).collect();
    if let Some(ir) = module.ir_mut().filter(|_| kept.len() < text.lines().count()) {
        ir.set_text(&kept.join("\n"));
    }
}

/// Comments, apart from those that say how to run the file, and blank lines between documents.
pub(super) fn comments(module: &mut Module, _: &Context, picker: &mut Picker) {
    module.retain_all_comments(|text| is_for_lit(text) || !picker.pick());
    module.lines.retain(|line| !line.is_blank() || !picker.pick());
}
