//! Reads a line of a body without the grammar, if it is of the usual kind. See [`super::scanner`].

use thin_vec::ThinVec;

use super::builder::take_exactly;
use super::keywords;
use super::lexer::{Kind, MAX_COMMENT_BYTES, gap_after_expression};
use super::line::Content;
use super::scanner::Scanner;
use crate::model::{
    Access, BlockHeader, BlockRef, Clause, Flags, InlineMetadata, InnerOrigin, Instruction,
    IntLiteral, IrConstant, IrName, Keyword, Label, LiveIn, MemoryOperand, MemorySize,
    MemorySource, Metadata, Name, Operand, OperandKind, Origin, Register, RegisterFlag,
    RegisterOperand, ScalarType, Span, StackRef, Successor, Symbol, TargetFlag, Type,
};

impl<'t> Scanner<'t> {
    /// Stops before the line's end or its comment. `operands` is scratch space, and starts empty.
    #[inline(always)]
    pub(super) fn body_line(&mut self, operands: &mut Vec<Operand>) -> Option<Content> {
        let start = self.at();
        let content = if self.take("bb.") {
            Content::Header(self.header(start)?)
        } else if self.take("successors: ") {
            Content::Successors(self.list(Self::successor)?)
        } else if self.take("liveins: ") {
            Content::LiveIns(self.list(Self::live_in)?)
        } else {
            let instruction = self.instruction(operands)?;
            let opens_bundle = self.take(" {");
            self.expect_line_end()?;
            return Some(Content::Instruction { instruction, opens_bundle });
        };
        self.expect_line_end().and(Some(content))
    }

    #[inline(always)]
    fn expect_line_end(&self) -> Option<()> {
        matches!(self.rest, [b'\n', ..] | [b'\r', b'\n', ..] | [b' ', b';', ..]).then_some(())
    }

    fn header(&mut self, start: usize) -> Option<BlockHeader> {
        let mut header = BlockHeader::new(self.number()?);
        header.name = self.label()?;
        if self.take(" (%ir-block.") {
            header.ir_block = Some(self.ir_name()?);
            self.expect(")")?;
        }
        self.expect(":")?;
        header.origin = self.span_from(start).into();
        // An odd name may hold what looks like a comment.
        (self.peek() != b' ').then_some(header)
    }

    fn successor(&mut self) -> Option<Successor> {
        let start = self.at();
        self.expect("%bb.")?;
        let block = self.block()?;
        let probability = self.optional("(0x", |it| {
            let digits = it.up_to(b')').filter(|digits| digits.len() == 8)?;
            digits
                .iter()
                .try_fold(0, |sum, &digit| Some(sum << 4 | char::from(digit).to_digit(16)?))
        })?;
        Some(Successor { block, probability, origin: self.span_from(start).into() })
    }

    fn live_in(&mut self) -> Option<LiveIn> {
        let start = self.at();
        self.expect("$")?;
        let register = self.register_name()?;
        Some(LiveIn { register, lanes: None, origin: self.span_from(start).into() })
    }

    #[inline]
    fn instruction(&mut self, operands: &mut Vec<Operand>) -> Option<Instruction> {
        let start = self.at();
        if !self.peek().is_ascii_uppercase() {
            self.defs(operands)?;
        }
        let flags = self.flags(Flags::default())?;
        let opcode_start = self.at();
        let opcode = self.word().filter(|word| keywords::before_operands(word) == Kind::Word)?;
        (!keywords::is_unknown_flag(&opcode, &self.text[self.at()..])).then_some(())?;
        let opcode_span = self.span_from(opcode_start);

        // A comment after the last operand is not part of the instruction's span.
        let (mut clauses, mut last_comment) = (ThinVec::new(), 0..0);
        if !matches!(self.rest, [b' ', b':' | b';' | b'{', ..]) && self.take(" ") {
            while self.peek() != b'd' || !self.clauses(&mut clauses)? {
                self.skip_spaces();
                self.operand(operands)?;
                let operand_end = self.at();
                if self.take(" /* ") {
                    self.comment(operands.last_mut()?)?;
                    last_comment = operand_end..self.at();
                }
                if !self.take(", ") {
                    break;
                }
            }
        }
        if let [Operand { kind: OperandKind::RegisterMask(_), .. }, ..] = operands[..] {
            // After this opcode, a word that is no keyword is an unknown directive.
            (opcode != keywords::CFI_OPCODE).then_some(())?;
        }
        let mut memory = ThinVec::new();
        while self.take(if memory.is_empty() { " :: " } else { ", " }) {
            memory.reserve_exact(1);
            memory.push(self.memory_operand()?);
        }
        let end = if last_comment.end == self.at() { last_comment.start } else { self.at() };
        Some(Instruction {
            opcode,
            flags,
            unknown_flags: None,
            operands: take_exactly(operands),
            clauses,
            memory,
            origin: Origin::new(start, end),
            opcode_origin: InnerOrigin::new(opcode_span, Span::new(start, end)),
        })
    }

    fn comment(&mut self, owner: &mut Operand) -> Option<()> {
        let text = self.up_to(b'*').filter(|text| text.len() < MAX_COMMENT_BYTES / 2)?;
        owner.set_comment(Some(str::from_utf8(text).ok()?));
        self.expect("/")
    }

    /// Takes the registers left of `=`, if there are any.
    #[inline(always)]
    fn defs(&mut self, operands: &mut Vec<Operand>) -> Option<()> {
        loop {
            let start = self.at();
            let mut flags = self.register_flags()?;
            if operands.is_empty() && flags.is_empty() && self.peek().is_ascii_lowercase() {
                return Some(());
            }
            flags.insert(RegisterFlag::Def);
            self.register_operand(operands, start, flags)?;
            if !self.take(", ") {
                return self.expect(" = ");
            }
        }
    }

    /// Returns whether there are any.
    fn clauses(&mut self, clauses: &mut ThinVec<Clause>) -> Option<bool> {
        if self.take("debug-instr-number ") {
            clauses.reserve_exact(2);
            clauses.push(Clause::DebugInstrNumber(self.number()?));
        }
        if self.take(if clauses.is_empty() { "debug-location !" } else { ", debug-location !" }) {
            clauses.reserve_exact(1);
            clauses.push(Clause::DebugLocation(Metadata::Node(self.number()?)));
        }
        Some(!clauses.is_empty())
    }

    #[inline(always)]
    fn operand(&mut self, operands: &mut Vec<Operand>) -> Option<()> {
        let start = self.at();
        match self.rest {
            [b'0'..=b'9' | b'-', ..] => {
                let value = self.signed_number()?;
                self.add(operands, start, OperandKind::Immediate(value));
            }
            [b'$', ..] | [b'%', b'0'..=b'9', ..] => {
                self.register_operand(operands, start, Flags::default())?
            }
            _ => self.longer_operand(operands, start)?,
        }
        Some(())
    }

    /// Adds the operand that began at `start`.
    #[inline(always)]
    fn add(&self, operands: &mut Vec<Operand>, start: usize, kind: OperandKind) {
        operands.push(Operand::parsed(kind, self.span_from(start)));
    }

    fn longer_operand(&mut self, operands: &mut Vec<Operand>, start: usize) -> Option<()> {
        let flags = self.register_flags()?;
        if !flags.is_empty() {
            return self.register_operand(operands, start, flags);
        }
        let target_flags = self.optional("target-flags(", Self::target_flags)?;
        let kind = self.other_operand()?;
        self.add(operands, start, kind);
        if let Some(flags) = target_flags {
            operands.last_mut()?.set_target_flags(flags);
        }
        Some(())
    }

    fn target_flags(&mut self) -> Option<Vec<TargetFlag>> {
        let flags = self.list(|it| {
            let name = it.word().filter(|word| keywords::in_parentheses(word) == Kind::Word)?;
            Some(TargetFlag::Named(name))
        });
        self.expect(") ").and(flags)
    }

    fn other_operand(&mut self) -> Option<OperandKind> {
        Some(match self.peek() {
            b'%' if self.take("%bb.") => OperandKind::Block(self.block()?),
            b'%' if self.take("%stack.") => OperandKind::Stack(self.stack_object()?),
            b'%' if self.take("%fixed-stack.") => OperandKind::FixedStack(self.number()?),
            b'%' if self.take("%subreg.") => OperandKind::SubRegisterIndex(self.name()?),
            b'%' => OperandKind::Register(self.register_use(Flags::default())?),
            b'@' if self.take("@") => OperandKind::Symbol {
                symbol: Symbol::Global(self.ir_name()?),
                offset: self.offset()?,
            },
            b'!' if self.take("!DIExpression()") => {
                gap_after_expression(self.rest).is_none().then_some(())?;
                OperandKind::Metadata(Metadata::Inline(InlineMetadata::new("!DIExpression()")?))
            }
            b'!' if self.take("!") => OperandKind::Metadata(Metadata::Node(self.number()?)),
            b'i' if self.take("intrinsic(@") => OperandKind::Intrinsic(self.word_and_closing()?),
            b'i' if self.take("intpred(") => {
                OperandKind::IntPredicate(Keyword::from_keyword(&self.word_and_closing()?)?)
            }
            _ => {
                let word = self.word()?;
                match keywords::among_operands(&word) {
                    Kind::Word => OperandKind::RegisterMask(word),
                    Kind::IntType if self.take(" ") => {
                        let start = self.at();
                        self.signed_number()?;
                        OperandKind::Int(IntLiteral::as_written(
                            word[1..].parse().ok()?,
                            self.since(start),
                        ))
                    }
                    _ => return None,
                }
            }
        })
    }

    #[inline(always)]
    fn register_flags(&mut self) -> Option<Flags<RegisterFlag>> {
        let implicit_def = Flags::from_iter([RegisterFlag::Implicit, RegisterFlag::Def]);
        let flags = if self.take("implicit-def ") { implicit_def } else { Flags::default() };
        self.flags(flags)
    }

    #[inline(never)]
    fn register_operand(
        &mut self,
        operands: &mut Vec<Operand>,
        start: usize,
        flags: Flags<RegisterFlag>,
    ) -> Option<()> {
        let operand = self.register_use(flags)?;
        self.add(operands, start, OperandKind::Register(operand));
        Some(())
    }

    #[inline(always)]
    fn register_use(&mut self, flags: Flags<RegisterFlag>) -> Option<RegisterOperand> {
        let mut operand = RegisterOperand::new(self.register()?);
        operand.flags = flags;
        if matches!(self.peek(), b'.' | b':' | b'(') {
            operand.sub_register = self.optional(".", Self::word)?;
            operand.class = self.optional(":", Self::word)?;
            let tied_def =
                self.optional("(tied-def ", |it| it.number().filter(|_| it.take(")")))?;
            operand.set_suffix(tied_def, self.optional("(", Self::type_and_closing)?);
        }
        Some(operand)
    }

    #[inline(always)]
    fn register(&mut self) -> Option<Register> {
        if self.take("$") {
            return match self.take("noreg") {
                true => Some(Register::None),
                false => self.register_name().map(Register::Physical),
            };
        }
        self.expect("%")?;
        match self.peek().is_ascii_digit() {
            true => self.number().map(Register::Virtual),
            false => self.register_name().map(Register::Named),
        }
    }

    /// Gives up at a dot, before which a name such as `const` is no register's.
    #[inline(always)]
    fn register_name(&mut self) -> Option<Name> {
        self.name().filter(|name| name.is_simple())
    }

    fn word_and_closing(&mut self) -> Option<Name> {
        self.word().filter(|_| self.take(")"))
    }

    fn type_and_closing(&mut self) -> Option<Type> {
        if !self.take("<") {
            return ScalarType::read(&self.word_and_closing()?).map(Type::Scalar);
        }
        let (scalable, lanes) = (self.take("vscale x "), self.number()?);
        self.expect(" x ")?;
        let element = ScalarType::read(&self.word()?)?;
        self.take(">)").then_some(Type::Vector { lanes, element, scalable })
    }

    fn memory_operand(&mut self) -> Option<MemoryOperand> {
        let start = self.at();
        self.expect("(")?;
        let flags = self.flags(Flags::default())?;
        let access: Access = self.keyword()?;
        let size = match self.optional("(", Self::type_and_closing)? {
            Some(ty) => MemorySize::Type(ty),
            None => MemorySize::Bytes(self.number()?),
        };
        let mut memory = MemoryOperand::new(access, size);
        memory.flags = flags;
        if self.take(" ") {
            (self.name_bytes() == access.preposition().as_bytes() && self.take(" "))
                .then_some(())?;
            (memory.source, memory.offset) = (Some(self.memory_source()?), self.offset()?);
        }
        memory.align = self.optional(", align ", Self::number)?;
        memory.base_align = self.optional(", basealign ", Self::number)?;
        while self.take(", !") {
            let start = self.at() - 1;
            self.name_bytes();
            let key = self.since(start);
            self.expect(" !")?;
            *memory.metadata_mut().find(|&(name, _)| name == key)?.1 =
                Some(Metadata::Node(self.number()?));
        }
        memory.address_space = self.optional(", addrspace ", Self::number)?;
        self.expect(")")?;
        memory.origin = self.span_from(start).into();
        Some(memory)
    }

    fn memory_source(&mut self) -> Option<MemorySource> {
        if self.take("%ir.") {
            self.ir_name().map(MemorySource::Value)
        } else if self.take("%stack.") {
            self.stack_object().map(MemorySource::StackObject)
        } else if self.take("%fixed-stack.") {
            self.number().map(MemorySource::FixedStackObject)
        } else if self.take("@") {
            self.ir_name().map(MemorySource::Global)
        } else {
            self.expect("`")?;
            IrConstant::new(str::from_utf8(self.up_to(b'`')?).ok()?).map(MemorySource::Constant)
        }
    }

    fn block(&mut self) -> Option<BlockRef> {
        Some(BlockRef { number: self.number()?, name: self.label()? })
    }

    fn stack_object(&mut self) -> Option<StackRef> {
        Some(StackRef { id: self.number()?, name: self.label()? })
    }

    #[inline(always)]
    fn label(&mut self) -> Option<Option<Label>> {
        self.optional(".", |it| it.name().map(Label::from))
    }

    fn ir_name(&mut self) -> Option<IrName> {
        match self.peek().is_ascii_digit() {
            true => self.number().map(IrName::Slot),
            false => self.name().map(IrName::Named),
        }
    }

    fn offset(&mut self) -> Option<i64> {
        self.optional(" + ", Self::number).map(Option::unwrap_or_default)
    }

    #[inline(always)]
    fn signed_number(&mut self) -> Option<i64> {
        let sign = if self.take("-") { -1 } else { 1 };
        Some(sign * self.number::<i64>()?)
    }
}
