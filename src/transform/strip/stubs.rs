//! Removing the IR document, or cutting it down to the lines that llc still needs.

use super::ir::{self, Form, Selection, Style};
use super::{DropIr, Report};
use crate::model::{Ir, Module};

pub(super) fn drop_ir(
    module: &mut Module,
    drop: DropIr,
    has_debug_info: bool,
    report: &mut Report,
) {
    let Some(text) = module.ir().map(Ir::text) else { return };
    let triple = module.ir().and_then(Ir::triple).map(str::to_owned);
    let style = if drop.attributes { Style::Bare } else { Style::Terse };
    let mut selection = Selection::new(&text, style, module.dialect());
    let mut is_referred_to = false;
    for function in module.functions() {
        let needs_body = ir::refers_to_own_body(function);
        is_referred_to |= needs_body;
        is_referred_to |=
            selection.add_function(function, if needs_body { Form::Whole } else { Form::Stub });
    }
    let definitions = || module.functions().filter_map(|it| selection.definition(it.name()));
    let has_attributes = definitions().any(ir::has_attributes);
    let reasons = [
        (is_referred_to, "what the functions refer to"),
        (has_attributes && !drop.attributes, "function attributes"),
        (triple.is_some() && !drop.triple, "the target's triple"),
    ];
    report.ir_kept_for = reasons.iter().filter(|(holds, _)| *holds).map(|(_, why)| *why).collect();

    if drop.attributes {
        for (flag, key) in [("-mcpu", "target-cpu"), ("-mattr", "target-features")] {
            let value = definitions().find_map(|definition| selection.attribute(definition, key));
            report.llc_flags.extend(value.map(|value| format!("{flag}={value}")));
        }
    }
    if report.ir_kept_for.is_empty() {
        report.llc_flags.splice(..0, triple.map(|triple| format!("-mtriple={triple}")));
        return Selection::new(&text, style, module.dialect()).write_to(module);
    }
    selection.add_triple();
    if has_debug_info && selection.add_compile_units() {
        // Without the version that these flags state, llc discards all debug info.
        selection.add_named_metadata("llvm.module.flags");
    }
    selection.write_to(module);
}
