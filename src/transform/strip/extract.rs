//! Keeping some functions, and only the IR that they need.

use rustc_hash::FxHashSet;

use super::ir::{self, Form, Selection, Style};
use crate::model::layout::Line;
use crate::model::{Document, Function, Ir, IrName, Module, Name};
use crate::support::demangle;
use crate::support::diagnostic::quote;

#[derive(Debug, thiserror::Error)]
#[error("there is no function {}{hint}", quote(name))]
pub(crate) struct NoSuchFunction {
    name: String,
    hint: String,
}

/// Keeps the functions with these names.
pub(crate) fn extract(module: &mut Module, names: &[String]) -> Result<(), NoSuchFunction> {
    let known: Vec<_> = module.functions().map(|function| function.name().as_str()).collect();
    if let Some(name) =
        names.iter().find(|name| !known.iter().any(|it| demangle::is_meant(name, it)))
    {
        let mut hint = demangle::did_you_mean(name, known.iter().copied());
        if hint.is_empty() && (1..=8).contains(&known.len()) {
            let quoted: Vec<_> =
                known.iter().map(|name| quote(&demangle::demangled(name))).collect();
            hint = format!("; the file has {}", quoted.join(", "));
        }
        return Err(NoSuchFunction { name: name.clone(), hint });
    }
    retain_functions(module, |function| {
        names.iter().any(|name| demangle::is_meant(name, &function.name()))
    });
    Ok(())
}

/// Removes the other functions, the comments that introduce them, and the IR that only they need.
pub(crate) fn retain_functions(module: &mut Module, mut keep: impl FnMut(&Function) -> bool) {
    let (mut lines, mut removed) = (Vec::<Line<Document>>::new(), FxHashSet::default());
    // The comments above the first document are the file's own.
    let mut introduction = None;
    for line in std::mem::take(&mut module.lines) {
        let is_document = line.value().is_some();
        match line.value() {
            Some(Document::Function(function)) if !keep(function) => {
                removed.insert(function.name());
                let above = lines.split_off(introduction.unwrap_or(lines.len()));
                lines.extend(
                    above.into_iter().filter(|it| it.comment().is_some_and(ir::is_for_lit)),
                );
            }
            _ => lines.push(line),
        }
        if is_document {
            introduction = Some(lines.len());
        }
    }
    module.lines = lines;
    super::drop_checkpoint_record(module);

    let Some(text) = module.ir().map(Ir::text) else {
        return declare_removed_callees(module, &removed);
    };
    let mut selection = Selection::new(&text, Style::AsWritten, module.dialect());
    for function in module.functions() {
        selection.add_function(function, Form::Whole);
    }
    selection.add_module_wide(|name| name != "llvm.dbg.cu" && name != "llvm.ident");
    selection.add_compile_units();
    selection.write_to(module);
}

/// llc makes up IR for a file that has none, but only for the functions that the file holds.
fn declare_removed_callees(module: &mut Module, removed: &FxHashSet<Name>) {
    let named = module.functions().flat_map(ir::globals_named_by);
    let mut callees: Vec<_> = named
        .filter_map(|global| if let IrName::Named(name) = global { Some(name) } else { None })
        .filter(|name| removed.contains(name))
        .collect();
    callees.sort();
    callees.dedup();
    if !callees.is_empty() {
        let define = |function: &Function| {
            format!("define void {}() {{ entry: unreachable }}\n", ir::global(function.name()))
        };
        let declare = |&name: &Name| format!("declare void {}()\n", ir::global(name));
        let text: String =
            module.functions().map(define).chain(callees.iter().map(declare)).collect();
        module.set_ir(Some(Ir::new(&text)));
    }
}
