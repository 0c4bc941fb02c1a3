//! References from machine functions into the IR.

use rustc_hash::FxHashMap;

use super::context::{Context, at};
use super::ir_names::{IrFunction, IrNames, IrSource, Locals};
use super::scope::Scope;
use crate::Diagnostic;
use crate::model::name::is_name;
use crate::model::{IrItemKind, IrName, Module, Name, Span};
use crate::support::diagnostic::quote;

/// Each machine function must be the only one of its name, and be in the IR.
pub(super) fn check_functions(cx: &mut Context, module: &Module, ir: &IrNames) {
    let mut first_places = FxHashMap::default();
    for member in module.functions().filter_map(|function| function.properties().member("name")) {
        let Some(name) = member.value().as_text() else { continue };
        let span = at(member.value_span());
        let first = *first_places.entry(name).or_insert(span);
        let kind = ir.globals.get(&IrName::Named(name)).map(|global| global.kind);
        if first != span {
            let message = format!("the function {} is defined twice", quote(&name));
            let error = Diagnostic::error("redefinition", span, message);
            cx.report(error.with_related(first, "first defined here"));
        } else if ir.source == IrSource::Document && kind.is_none_or(|it| it == IrItemKind::Global)
        {
            let missing = Missing { code: "undefined_function", noun: "function", sigil: "" };
            missing.report(cx, ir, IrName::Named(name), span, global_names(ir));
        }
    }
    for locals in ir.definitions.iter().filter_map(|&function| ir.locals(function)) {
        check_uses_in_ir(cx, ir, &locals);
    }
}

fn check_uses_in_ir(cx: &mut Context, ir: &IrNames, locals: &IrFunction) {
    for &(name, span) in &locals.names.strays {
        if !ir.types.contains(&IrName::Named(name)) {
            let missing = Missing { code: "undefined_ir_value", noun: "value", sigil: "%" };
            missing.report(cx, ir, IrName::Named(name), span, value_names(&locals.names));
        }
    }
}

/// Reports `@name` unless the IR may define it, and says which.
pub(super) fn check_global(cx: &mut Context, ir: &IrNames, name: IrName, within: Span) -> bool {
    let is_defined = match name {
        // Reading IR renames old intrinsics, and declares those that are only called.
        IrName::Named(name) if name.starts_with("llvm.") => true,
        _ => ir.globals.contains_key(&name),
    };
    let is_defined = is_defined || ir.source == IrSource::Unknown;
    if !is_defined {
        let missing = Missing { code: "undefined_global", noun: "global", sigil: "@" };
        missing.report(cx, ir, name, within, global_names(ir));
    }
    is_defined
}

/// `sigil` is what the name follows in the text.
pub(super) fn check_block(
    cx: &mut Context,
    ir: &IrNames,
    locals: Option<&IrFunction>,
    name: IrName,
    sigil: &'static str,
    within: Span,
) {
    let Some(locals) = locals else { return };
    let is_defined = match name {
        IrName::Named(name) => locals.names.blocks.contains(&name),
        IrName::Slot(slot) => locals.has_block_slot(slot),
        IrName::Bad => false,
    };
    if !is_defined {
        let missing = Missing { code: "undefined_ir_block", noun: "block", sigil };
        missing.report(cx, ir, name, within, locals.names.blocks.iter().map(|name| name.as_str()));
    }
}

pub(super) fn check_block_address(
    cx: &mut Context,
    ir: &IrNames,
    function: IrName,
    block: IrName,
    within: Span,
) {
    if !check_global(cx, ir, function, within) {
        return;
    }
    if ir.globals.get(&function).is_some_and(|global| global.kind == IrItemKind::Global) {
        return cx.error(
            "undefined_function",
            within,
            "`blockaddress` needs a function, not a variable",
        );
    }
    check_block(cx, ir, ir.locals(function).as_deref(), block, "%ir-block.", within);
}

pub(super) fn check_value(cx: &mut Context, scope: &Scope, name: IrName, within: Span) {
    let Some(locals) = &scope.locals else { return };
    let is_defined = match name {
        IrName::Named(name) => locals.names.has(name),
        IrName::Slot(slot) => locals.has_slot(slot),
        IrName::Bad => false,
    };
    if !is_defined {
        let missing = Missing { code: "undefined_ir_value", noun: "value", sigil: "%ir." };
        missing.report(cx, scope.ir, name, within, value_names(&locals.names));
    } else if let IrName::Named(name) = name
        && (locals.names.numbers.contains(&name) || locals.names.blocks.contains(&name))
    {
        let span = cx.narrow(within, &format!("%ir.{name}"));
        cx.error("not_a_pointer", span, format!("the IR value {} is not a pointer", quote(&name)));
    }
}

pub(super) fn check_alloca(cx: &mut Context, scope: &Scope, name: Name, within: Span) {
    if let Some(locals) =
        scope.locals.as_ref().filter(|it| it.names.values.get(&name) != Some(&true))
    {
        let allocas = locals.names.values.iter().filter(|(_, is_alloca)| **is_alloca);
        let missing = Missing { code: "undefined_ir_value", noun: "`alloca`", sigil: "" };
        missing.report(
            cx,
            scope.ir,
            IrName::Named(name),
            within,
            allocas.map(|(name, _)| name.as_str()),
        );
    }
}

fn global_names<'n>(ir: &'n IrNames) -> impl Iterator<Item = &'n str> {
    let names = ir.globals.keys();
    names.filter_map(|name| if let IrName::Named(name) = name { Some(name.as_str()) } else { None })
}

fn value_names(locals: &Locals) -> impl Iterator<Item = &str> {
    locals.values.keys().map(|name| name.as_str())
}

/// The wording of the error for one kind of name that the IR lacks.
struct Missing {
    code: &'static str,
    noun: &'static str,
    sigil: &'static str,
}

impl Missing {
    fn report<'c>(
        self,
        cx: &mut Context,
        ir: &IrNames,
        name: IrName,
        within: Span,
        candidates: impl Iterator<Item = &'c str>,
    ) {
        let Self { code, noun, sigil } = self;
        let bare = match name {
            IrName::Named(name) => name.to_string(),
            IrName::Slot(slot) => slot.to_string(),
            IrName::Bad => {
                let message = format!("llc lost track of this IR {noun} when it printed the file");
                return cx.error("unreadable", cx.narrow(within, "<badref>"), message);
            }
        };
        let spelling = format!("{sigil}{bare}");
        let exact = cx.find(within, &spelling);
        let span = exact.unwrap_or(within);
        let shown = quote(if sigil == "." { &bare } else { &spelling });
        let error = match ir.source {
            IrSource::Invented => Diagnostic::error(
                code,
                span,
                format!("there is no {noun} {shown}, since the file has no IR"),
            ),
            _ => {
                let plain = candidates.filter(|candidate| is_name(candidate));
                let found = exact
                    .filter(|_| matches!(name, IrName::Named(_)))
                    .and_then(|span| cx.suggest(&bare, span, plain));
                // A name that is close may well be another real thing, so a person decides.
                let fix = found.map(|found| found.doubtful().fix(span, sigil));
                Diagnostic::error(code, span, format!("the IR has no {noun} {shown}")).with_fix(fix)
            }
        };
        cx.report(error.with_label("not defined"));
    }
}
