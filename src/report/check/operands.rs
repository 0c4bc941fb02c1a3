//! Each operand by itself. What spans a whole function is in `registers`.

use super::context::{Context, SINCE_23, at};
use super::scope::Scope;
use super::{custom, ir, literals, metadata, names};
use crate::model::name::push_quoted;
use crate::model::{
    Cfi, CfiArgument, CfiKeyword, Entity, Instruction, Keyword, Label, Operand, OperandKind,
    Register, RegisterFlag, RegisterOperand, Releases, Span, Symbol, TargetFlag,
};
use crate::support::diagnostic::quote;
use crate::{Diagnostic, Fix, FixKind};

#[inline]
pub(super) fn check(cx: &mut Context, scope: &Scope, instruction: &Instruction, index: usize) {
    let operand = &instruction.operands[index];
    let span = at(operand.span());
    if !operand.target_flags().is_empty() {
        check_target_flags(cx, operand);
    } else if cx.text.as_bytes().get(span.range()).is_some_and(|it| it.starts_with(b"target-flags"))
    {
        cx.error("syntax", span, "expected a flag in `target-flags()`");
    }
    match &operand.kind {
        OperandKind::Register(register) => check_register(cx, register, span),
        OperandKind::Mnemonic(mnemonic) => {
            custom::check_mnemonic(cx, instruction, index, *mnemonic)
        }
        OperandKind::Int(literal) => literals::check_int(cx, *literal, span),
        OperandKind::Float(literal) => literals::check_float(cx, *literal, span),
        OperandKind::Block(block) => scope.check_block(cx, *block, span),
        OperandKind::Stack(object) => scope.check_stack_object(cx, *object, span),
        OperandKind::FixedStack(id) => _ = scope.look_up(cx, Entity::FixedStack(*id), span),
        OperandKind::JumpTable(id) => _ = scope.look_up(cx, Entity::JumpTable(*id), span),
        OperandKind::SubRegisterIndex(name) => _ = cx.check_name(names::SUB_REGISTER, *name, span),
        OperandKind::Symbol { symbol, .. } => check_symbol(cx, scope, *symbol, span),
        OperandKind::Metadata(node) => {
            if cx.slice(span).contains('\n') {
                cx.require(Releases::since(19), span, "a line break in or behind an expression");
            }
            metadata::check(cx, scope, *node, span);
        }
        OperandKind::RegisterMask(name) => _ = cx.check_name(names::MASK, *name, span),
        OperandKind::CustomRegisterMask(registers) if registers.is_empty() => {
            cx.require(Releases::since(15), span, "an empty `CustomRegMask`");
        }
        OperandKind::CustomRegisterMask(registers) | OperandKind::LiveOut(registers) => {
            // Finding a name costs the length of the list, so one mistake is enough.
            registers.iter().all(|&register| cx.check_name(names::REGISTER, register, span));
        }
        OperandKind::Intrinsic(name) => cx.check_intrinsic(*name, span),
        OperandKind::ShuffleMask(lanes) if lanes.len() == 1 => {
            cx.require(Releases::until(21), span, "a shuffle mask of one element");
        }
        OperandKind::DebugInstructionRef { .. } => {
            cx.require(Releases::since(16), span, "`dbg-instr-ref`")
        }
        OperandKind::LaneMask(_) => cx.require(Releases::since(22), span, "`lanemask`"),
        OperandKind::Cfi(cfi) => {
            // The operand's own span ends at the directive's first argument.
            let whole = Span::new(span.start(), at(instruction.span()).end());
            check_cfi(cx, cfi, whole);
        }
        OperandKind::UnknownCfi(text) => {
            let word = text.split([' ', ',']).next().unwrap_or_default();
            let (span, known) =
                (cx.narrow(span, word), CfiKeyword::ALL.iter().map(|it| it.keyword()));
            let fix = cx.suggest(word, span, known).map(|it| it.fix(span, ""));
            cx.report_unknown_word("bad_cfi", "CFI directive", span, fix);
        }
        _ => {}
    }
}

fn check_target_flags(cx: &mut Context, operand: &Operand) {
    let span = at(operand.span());
    if operand.as_register().is_some() {
        return cx.error("bad_register", span, "a register cannot have target flags");
    }
    for (index, &flag) in operand.target_flags().iter().enumerate() {
        let is_sound = match flag {
            TargetFlag::Named(name) if index == 0 => cx.check_name(names::FIRST_FLAG, name, span),
            TargetFlag::Named(name) => cx.check_name(names::LATER_FLAG, name, span),
            TargetFlag::Lost(placeholder) => {
                let message = "llc lost this target flag when it printed the file";
                let error = Diagnostic::error(
                    "unreadable",
                    cx.narrow(span, placeholder.keyword()),
                    message,
                );
                cx.report(error.with_help(
                    "dropping a relocation flag can change the code, so there is no fix",
                ));
                false
            }
        };
        if !is_sound {
            return;
        }
    }
}

fn check_register(cx: &mut Context, operand: &RegisterOperand, span: Span) {
    if let Register::Physical(name) = operand.register {
        cx.check_name(names::REGISTER, name, span);
    }
    let is_def = operand.is_def();
    if operand.register.is_virtual() {
        operand.sub_register.map(|index| cx.check_name(names::SUB_REGISTER, index, span));
        operand.ty().inspect(|&ty| literals::check_type(cx, ty, span));
    } else if operand.sub_register.or(operand.class).is_some() || operand.ty().is_some() {
        let misplaced = [
            operand.sub_register.map(|_| "a sub-register index"),
            operand.class.map(|_| "a class"),
            operand.ty().filter(|_| is_def).map(|_| "a type"),
        ];
        if let Some(what) = misplaced.into_iter().flatten().next() {
            cx.error("bad_register", span, format!("only a virtual register can have {what}"));
        }
    }
    let (wrong, right, role) = match is_def {
        true => (RegisterFlag::Killed, RegisterFlag::Dead, "def"),
        false => (RegisterFlag::Dead, RegisterFlag::Killed, "use"),
    };
    if operand.flags.contains(wrong) && cx.must_be(Releases::since(15)) {
        let (wrong, right, span) =
            (wrong.keyword(), right.keyword(), cx.narrow(span, wrong.keyword()));
        let fix =
            Fix::new(FixKind::Likely, format!("did you mean `{right}`?")).replace(span, right);
        let error =
            Diagnostic::error("bad_register", span, format!("a {role} cannot be `{wrong}`"));
        cx.report(error.with_fix(fix));
    }
}

fn check_symbol(cx: &mut Context, scope: &Scope, symbol: Symbol, span: Span) {
    match symbol {
        Symbol::Global(name) => _ = ir::check_global(cx, scope.ir, name, span),
        Symbol::External(_) => {}
        Symbol::Mc(label) => check_mc_symbol(cx, label, span),
        Symbol::Constant(id) => _ = scope.look_up(cx, Entity::Constant(id), span),
        Symbol::TargetIndex(Some(name)) => _ = cx.check_name(names::TARGET_INDEX, name, span),
        Symbol::TargetIndex(None) => {
            cx.error("unreadable", span, "llc lost this target index when it printed the file");
        }
        Symbol::BlockAddress(address) => {
            ir::check_block_address(cx, scope.ir, address.function(), address.block(), span)
        }
    }
}

pub(super) fn check_mc_symbol(cx: &mut Context, label: Label, within: Span) {
    let name = label.name();
    let Some(span) =
        label.lacks_quotes().then(|| cx.find(within, &format!("<mcsymbol {name}>"))).flatten()
    else {
        return;
    };
    if name.is_empty() {
        let message = "llc reads every symbol without a name as one and the same";
        return cx.report(Diagnostic::warning("unnamed_symbol", span, message));
    }
    let mut quoted = "<mcsymbol ".to_owned();
    push_quoted(&mut quoted, &name);
    let fix = Fix::new(FixKind::Lossless, "put the name in quotes").replace(span, quoted + ">");
    let message =
        format!("llc prints the symbol {} without quotes, and cannot read it", quote(&name));
    cx.report(Diagnostic::error("unquoted_name", span, message).with_fix(fix));
}

fn check_cfi(cx: &mut Context, cfi: &Cfi, span: Span) {
    let (keyword, arguments) = cfi.directive.disassemble();
    let readers = match keyword {
        CfiKeyword::Unserializable => {
            return cx.error("unreadable", span, "llc had no way to print this CFI directive");
        }
        CfiKeyword::DefAspaceCfa => Releases::since(13),
        CfiKeyword::NegateRaSignStateWithPc => Releases::since(20),
        CfiKeyword::RegisterPair
        | CfiKeyword::VectorRegisters
        | CfiKeyword::VectorOffset
        | CfiKeyword::VectorRegisterMask => SINCE_23,
        _ => Releases::ALL,
    };
    if !cx.may_be(readers) {
        let word = keyword.keyword();
        return cx.require(readers, cx.narrow(span, word), &format!("the directive `{word}`"));
    }
    if let Some(label) = cfi.label {
        let exact = cx.find(span, &format!("<mcsymbol {}>", label.name()));
        let message = "llc prints the label of a CFI directive, but cannot read it";
        // The assembly printer makes a label of its own for each directive.
        let fix = exact.map(|span| Fix::new(FixKind::Lossless, "drop the label").remove(span));
        cx.report(Diagnostic::error("unreadable", exact.unwrap_or(span), message).with_fix(fix));
    }
    let written = cx.slice(span).strip_prefix(keyword.keyword()).unwrap_or_default();
    if !arguments.is_empty() && written.trim_start().starts_with(',') {
        let message = format!("expected no comma after `{}`", keyword.keyword());
        cx.error("bad_cfi", cx.narrow(span, ","), message);
    }
    for argument in arguments {
        match argument {
            CfiArgument::Register(None) => {
                let message = "llc lost this register when it printed the file";
                cx.error("unreadable", cx.narrow(span, "<badreg>"), message);
            }
            CfiArgument::Register(Some(name)) => {
                let has_no_number =
                    |cx: &Context| cx.tables.is_some_and(|it| !it.has_dwarf_number(&name));
                if cx.check_name(names::REGISTER, name, span) && has_no_number(cx) {
                    let place = cx.narrow(span, &format!("${name}"));
                    cx.error("bad_cfi", place, format!("`${name}` has no DWARF number"));
                }
            }
            CfiArgument::Number(number)
                if i32::try_from(number).is_err()
                    && keyword != CfiKeyword::DefAspaceCfa
                    && !cx.may_be(SINCE_23) =>
            {
                let place = cx.narrow(span, &number.to_string());
                // llc tests a positive number as if its highest bit were a sign.
                let spare = number.leading_zeros();
                match i32::try_from(number << spare >> spare) {
                    Ok(_) => literals::report_misread(cx, number as i32, place),
                    Err(_) => {
                        cx.error("bad_cfi", place, "the offset of a CFI directive must fit 32 bits")
                    }
                }
            }
            _ => {}
        }
    }
}
