//! Operands.

use super::Printer;
use crate::model::{
    AsmGroup, Cfi, CfiArgument, CfiKeyword, Keyword, Metadata, Operand, OperandKind, Register,
    RegisterFlag, RegisterOperand, ScalarType, Symbol, TargetFlag, Type,
};
use crate::syntax::parse::NameContext;

/// How an operand is spelt at its place in an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spelling {
    Plain,
    /// Left of `=`, which already makes it a def.
    Def,
    /// In quotes, since the bare word would read as another kind of operand.
    Quoted,
}

impl Printer<'_> {
    pub(super) fn operand(&mut self, operand: &Operand, spelling: Spelling) {
        if !operand.target_flags().is_empty() {
            self.call("target-flags", ", ", operand.target_flags(), |printer, flag| match flag {
                TargetFlag::Named(name) => printer.word(*name, NameContext::InParentheses),
                TargetFlag::Lost(placeholder) => printer.push(placeholder.keyword()),
            });
            self.push(" ");
        }
        self.operand_kind(&operand.kind, spelling);
        if let Some(comment) = operand.comment() {
            self.out.extend([" /* ", comment, " */"]);
        }
    }

    fn operand_kind(&mut self, kind: &OperandKind, spelling: Spelling) {
        match kind {
            OperandKind::Register(register) => {
                self.register_operand(register, spelling == Spelling::Def)
            }
            OperandKind::Immediate(value) => self.number(*value),
            OperandKind::Mnemonic(name) => self.dot_name(*name),
            OperandKind::Int(literal) => {
                self.numbered("i", literal.bits());
                self.out.extend([" ", literal.spelling()]);
            }
            OperandKind::Float(literal) => {
                self.out.extend([literal.ty().keyword(), " ", literal.spelling()])
            }
            OperandKind::Block(block) => self.block_ref(*block),
            OperandKind::Stack(object) => self.stack_ref(*object),
            OperandKind::FixedStack(id) => self.numbered("%fixed-stack.", *id),
            OperandKind::JumpTable(id) => self.numbered("%jump-table.", *id),
            OperandKind::SubRegisterIndex(name) => self.prefixed_name("%subreg.", *name),
            OperandKind::Symbol { symbol, offset } => {
                self.symbol(*symbol);
                self.offset(*offset);
            }
            OperandKind::Metadata(node) => self.metadata(*node),
            OperandKind::RegisterMask(name) if spelling == Spelling::Quoted => {
                self.quoted_name("", *name)
            }
            OperandKind::RegisterMask(name) => self.word(*name, NameContext::Operand),
            OperandKind::CustomRegisterMask(names) => {
                self.call("CustomRegMask", ",", names.iter().copied(), Self::physical)
            }
            OperandKind::LiveOut(names) => {
                self.call("liveout", ", ", names.iter().copied(), Self::physical)
            }
            OperandKind::Intrinsic(name) => {
                self.call("intrinsic", "", [*name], |printer, name| printer.llvm_name("@", name))
            }
            OperandKind::IntPredicate(predicate) => {
                self.call("intpred", "", [predicate.keyword()], Self::push)
            }
            OperandKind::FloatPredicate(predicate) => {
                self.call("floatpred", "", [predicate.keyword()], Self::push)
            }
            OperandKind::ShuffleMask(lanes) => {
                self.call("shufflemask", ", ", lanes, |printer, lane| match lane {
                    Some(lane) => printer.number(*lane),
                    None => printer.push("undef"),
                })
            }
            OperandKind::DebugInstructionRef { instruction, operand } => {
                self.call("dbg-instr-ref", ", ", [*instruction, *operand], Self::number);
            }
            OperandKind::LaneMask(lanes) => self.push(&format!("lanemask(0x{lanes:016X})")),
            OperandKind::Cfi(cfi) => self.cfi(cfi),
            OperandKind::UnknownCfi(text) if spelling == Spelling::Quoted => {
                self.quoted_name("<cfi ", *text);
                self.push(">");
            }
            // As in `cfi`, a space follows a directive without arguments.
            OperandKind::UnknownCfi(text) => {
                self.out.extend([text.as_str(), if text.contains(' ') { "" } else { " " }])
            }
            OperandKind::AsmExtraInfo(info) => {
                self.flags(info.effects);
                self.push(info.dialect.keyword());
            }
            OperandKind::AsmGroup(group) => self.asm_group(group),
        }
    }

    /// `name(a, b)`
    fn call<T>(
        &mut self,
        name: &str,
        separator: &str,
        items: impl IntoIterator<Item = T>,
        print: impl FnMut(&mut Self, T),
    ) {
        self.out.extend([name, "("]);
        self.separated(separator, items, print);
        self.push(")");
    }

    fn register_operand(&mut self, operand: &RegisterOperand, stands_left: bool) {
        let mut flags = operand.flags;
        if operand.is_def() && (stands_left || operand.is_implicit()) {
            flags.remove(RegisterFlag::Def);
            if flags.remove(RegisterFlag::Implicit) {
                self.push("implicit-def ");
            }
        }
        self.flags(flags);
        match operand.register {
            // With an index after it, such a name would read as `%ir.x` does.
            Register::Named(name)
                if operand.sub_register.is_some()
                    && matches!(&*name, "ir" | "ir-block" | "subreg") =>
            {
                self.quoted_name("%", name);
            }
            register => self.register(register),
        }
        if let Some(index) = operand.sub_register {
            self.dot_name(index);
        }
        if let Some(class) = operand.class {
            self.push(":");
            self.word(class, NameContext::AfterColon);
        }
        if let Some(index) = operand.tied_def() {
            self.numbered("(tied-def ", index);
            self.push(")");
        }
        if let Some(ty) = operand.ty() {
            self.call("", "", [ty], Self::ty);
        }
    }

    pub(super) fn ty(&mut self, ty: Type) {
        match ty {
            Type::Scalar(ScalarType::Bits(bits)) => self.numbered("s", bits),
            Type::Scalar(ScalarType::Pointer(space)) => self.numbered("p", space),
            Type::Scalar(ScalarType::Integer(bits)) => self.numbered("i", bits),
            Type::Scalar(ScalarType::Float(bits)) => self.numbered("f", bits),
            Type::Scalar(ScalarType::BFloat16) => self.push("bf16"),
            Type::Scalar(ScalarType::PpcFloat128) => self.push("ppcf128"),
            Type::Vector { lanes, element, scalable } => {
                self.numbered(if scalable { "<vscale x " } else { "<" }, lanes);
                self.push(" x ");
                self.ty(element.into());
                self.push(">");
            }
        }
    }

    fn symbol(&mut self, symbol: Symbol) {
        match symbol {
            Symbol::Global(global) => self.ir_name("@", global),
            Symbol::External(name) => self.llvm_name("&", name),
            Symbol::Mc(label) => self.mc_symbol(label),
            Symbol::Constant(id) => self.numbered("%const.", id),
            Symbol::TargetIndex(None) => self.push("target-index(<unknown>)"),
            Symbol::TargetIndex(Some(name)) => {
                self.call("target-index", "", [name], |printer, name| {
                    printer.word(name, NameContext::InParentheses)
                });
            }
            Symbol::BlockAddress(address) => {
                self.ir_name("blockaddress(@", address.function());
                self.ir_name(", %ir-block.", address.block());
                self.push(")");
            }
        }
    }

    pub(super) fn offset(&mut self, offset: i64) {
        if offset != 0 {
            self.numbered(if offset < 0 { " - " } else { " + " }, offset.unsigned_abs());
        }
    }

    pub(super) fn metadata(&mut self, node: Metadata) {
        match node {
            Metadata::Node(id) => self.numbered("!", id),
            Metadata::Inline(node) => self.push(node.as_str()),
            Metadata::Address(address) => self.push(&format!("<{address:#x}>")),
        }
    }

    fn cfi(&mut self, cfi: &Cfi) {
        let (keyword, arguments) = cfi.directive.disassemble();
        self.push(keyword.keyword());
        // `printCFI` writes this space even when nothing follows.
        if keyword != CfiKeyword::Unserializable {
            self.push(" ");
        }
        if let Some(label) = cfi.label {
            self.mc_symbol(label);
        }
        self.separated(", ", arguments, |printer, argument| match argument {
            CfiArgument::Register(Some(name)) => printer.physical(name),
            CfiArgument::Register(None) => printer.push("<badreg>"),
            CfiArgument::Number(number) => printer.number(number),
            CfiArgument::Byte(byte) => printer.push(&format!("{byte:#04x}")),
        });
    }

    fn asm_group(&mut self, group: &AsmGroup) {
        self.push(group.kind.keyword());
        if let Some(constraint) = group.constraint {
            self.push(":");
            self.word(constraint, NameContext::AfterColon);
        }
        if let Some(group) = group.tied_to {
            self.numbered(" tiedto:$", group);
        }
        if group.foldable {
            self.push(" foldable");
        }
    }
}
