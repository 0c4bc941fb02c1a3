//! What the grammar's actions fill in while they read one line. Single tokens are in `values`.

use super::{SYNTAX, keywords};
use crate::Diagnostic;
use crate::model::name::unquote;
use crate::model::{
    Access, Atomic, BlockHeader, Cfi, CfiArgument, CfiDirective, CfiKeyword, Clause, Flags,
    InnerOrigin, Instruction, InstructionFlag, Keyword, Label, LiveIn, MemoryOperand, MemorySize,
    MemorySource, Metadata, Name, Operand, OperandKind, Register, RegisterFlag, RegisterOperand,
    Span, Successor, TargetFlag, Type, UniqueBlockId,
};
use crate::support::diagnostic::quote;

/// Each one interns the list again.
const MAX_UNKNOWN_ATTRIBUTES: usize = 64;

/// Which of the builder's fields a line has filled.
#[derive(Clone, Copy)]
pub(super) enum LineKind {
    Header,
    Successors,
    LiveIns,
    /// With the span of its opcode.
    Instruction(Span),
}

pub(super) struct Builder<'t> {
    pub text: &'t str,
    /// The line's first mistake. Actions go on with a stand-in value, so that none can fail.
    pub mistake: Option<Diagnostic>,
    pub header: BlockHeader,
    pub successors: Vec<Successor>,
    pub live_ins: Vec<LiveIn>,
    flags: Flags<InstructionFlag>,
    unknown_flags: Vec<&'t str>,
    pub clauses: Vec<Clause>,
    pub memory: MemoryOperand,
    pub operands: Vec<Operand>,
    memory_operands: Vec<MemoryOperand>,
    cfi: Option<OpenCfi>,
    /// The index of an operand that follows a clause, which is a mistake.
    first_late_operand: Option<usize>,
}

/// A directive whose later arguments are still arriving, disguised as operands.
struct OpenCfi {
    keyword: CfiKeyword,
    label: Option<Label>,
    /// The index of its stand-in among the operands.
    index: usize,
    /// The arguments that are certain. The operands after the stand-in may be more.
    arguments: Vec<CfiArgument>,
}

fn blank_memory_operand() -> MemoryOperand {
    MemoryOperand::new(Access::Load, MemorySize::Unknown)
}

impl<'t> Builder<'t> {
    pub(super) fn new(text: &'t str) -> Self {
        Self {
            text,
            mistake: None,
            header: BlockHeader::default(),
            successors: Vec::new(),
            live_ins: Vec::new(),
            flags: Flags::default(),
            unknown_flags: Vec::new(),
            clauses: Vec::new(),
            memory: blank_memory_operand(),
            operands: Vec::new(),
            memory_operands: Vec::new(),
            cfi: None,
            first_late_operand: None,
        }
    }

    #[cold]
    pub(super) fn fail(&mut self, span: Span, message: impl Into<String>) {
        self.mistake.get_or_insert_with(|| Diagnostic::error(SYNTAX, span, message));
    }

    pub(super) fn header(&mut self, label: Span, span: Span) -> LineKind {
        (self.header.number, self.header.name) = self.numbered(label.skip("bb.".len()));
        self.header.origin = span.into();
        LineKind::Header
    }

    pub(super) fn unique_block_id(&mut self, base: Span, clone: Option<Span>) {
        let (base, clone) = (self.unsigned(base), clone.map(|clone| self.unsigned(clone)));
        self.header.unique_id = Some(UniqueBlockId { base, clone });
    }

    pub(super) fn unknown_attribute(&mut self, word: Span, values: Vec<Span>) {
        let words = Vec::from_iter([word].into_iter().chain(values).map(|it| self.slice(it)));
        let mut all = Vec::from_iter(self.header.unknown_attributes().map(str::to_owned));
        if all.len() == MAX_UNKNOWN_ATTRIBUTES {
            return self.fail(word, "expected a block attribute");
        }
        all.push(words.join(" "));
        self.header.unknown_attributes = Some(all.join(", ").into());
    }

    pub(super) fn instruction_flag(&mut self, word: Span) {
        match InstructionFlag::from_keyword(self.slice(word)) {
            Some(flag) => _ = self.flags.insert(flag),
            None => self.unknown_flags.push(self.slice(word)),
        }
    }

    #[inline]
    fn push_at(&mut self, span: Span, kind: OperandKind) {
        self.operands.push(Operand::parsed(kind, span));
        if !self.clauses.is_empty() {
            self.first_late_operand.get_or_insert(self.operands.len() - 1);
        }
    }

    /// Adds an operand, which [`set_span`](Self::set_span) completes.
    pub(super) fn push(&mut self, kind: impl FnOnce(&mut Self) -> OperandKind) {
        let kind = kind(self);
        self.push_at(Span::default(), kind);
    }

    pub(super) fn set_span(&mut self, span: Span) {
        self.last_operand().set_span(span);
    }

    pub(super) fn add_target_flags(&mut self, start: u32, flags: Vec<TargetFlag>) {
        let operand = self.last_operand();
        let end = operand.span().unwrap_or_default().end();
        operand.set_span(Span::new(start as usize, end));
        operand.set_target_flags(flags);
    }

    fn last_operand(&mut self) -> &mut Operand {
        self.operands.last_mut().expect("the grammar has just reduced an operand")
    }

    pub(super) fn push_immediate(&mut self, span: Span) {
        let value = self.immediate(span);
        self.push_at(span, OperandKind::Immediate(value));
    }

    pub(super) fn push_block(&mut self, span: Span) {
        let block = self.block(span);
        self.push_at(span, OperandKind::Block(block));
    }

    pub(super) fn push_register(
        &mut self,
        span: Span,
        flags: Option<Flags<RegisterFlag>>,
        name: Span,
        sub_register: Option<Span>,
        class: Option<Name>,
        suffix: Option<(Option<u32>, Option<Type>)>,
    ) {
        let (flags, (tied_def, ty)) = (flags.unwrap_or_default(), suffix.unwrap_or_default());
        let register = self.register(name);
        let sub_register = sub_register.map(|index| self.name(self.after_sigil(index)));
        let mut operand = RegisterOperand::new(register);
        (operand.flags, operand.sub_register, operand.class) = (flags, sub_register, class);
        operand.set_suffix(tied_def, ty);
        self.push_at(span, OperandKind::Register(operand));
    }

    pub(super) fn register_flag(
        &mut self,
        mut flags: Flags<RegisterFlag>,
        word: Span,
    ) -> Flags<RegisterFlag> {
        let is_new = match RegisterFlag::from_keyword(self.slice(word)) {
            Some(flag) => flags.insert(flag),
            None => flags.insert(RegisterFlag::Implicit) | flags.insert(RegisterFlag::Def),
        };
        self.refuse_repeat(is_new, word);
        flags
    }

    fn refuse_repeat(&mut self, is_new: bool, flag: Span) {
        if !is_new {
            self.fail(flag, format!("the flag {} is repeated", quote(self.slice(flag))));
        }
    }

    /// The operands so far stand left of `=`.
    pub(super) fn mark_defs(&mut self) {
        for register in self.operands.iter_mut().filter_map(Operand::as_register_mut) {
            register.flags.insert(RegisterFlag::Def);
        }
    }

    pub(super) fn begin_cfi(
        &mut self,
        span: Span,
        label: Option<Label>,
        first: Option<CfiArgument>,
    ) {
        self.end_cfi();
        let (keyword, index) = (self.keyword(span), self.operands.len());
        self.cfi = Some(OpenCfi { keyword, label, index, arguments: Vec::from_iter(first) });
        self.push_at(span, OperandKind::Immediate(0));
    }

    pub(super) fn unknown_cfi(&mut self, span: Span) -> OperandKind {
        let written = self.slice(span);
        OperandKind::UnknownCfi(match written.strip_prefix("<cfi ") {
            Some(quoted) => unquote(&quoted[..quoted.len() - 1]),
            None => keywords::respace_directive(written).into(),
        })
    }

    pub(super) fn byte_or_bad_register(&mut self, span: Span) -> CfiArgument {
        match self.slice(span) {
            "<badreg>" => CfiArgument::Register(None),
            _ => CfiArgument::Byte(self.number(span)),
        }
    }

    /// Takes a value that can only be an argument, which makes the operands before it arguments.
    pub(super) fn continue_cfi(&mut self, span: Span) {
        let extended = self.cfi.take().and_then(|mut cfi| {
            for operand in self.operands.drain(cfi.index + 1..) {
                cfi.arguments.push(as_cfi_argument(&operand)?);
            }
            cfi.arguments.push(self.byte_or_bad_register(span));
            Some(cfi)
        });
        if extended.is_none() {
            let found = self.slice(span);
            let why = if found.starts_with('0') { ": write an immediate in decimal" } else { "" };
            self.fail(span, format!("expected an operand, found {}{why}", quote(found)));
        }
        self.cfi = extended;
    }

    fn end_cfi(&mut self) {
        let Some(OpenCfi { keyword, label, index, mut arguments }) = self.cfi.take() else {
            return;
        };
        let certain = arguments.len();
        arguments.extend(self.operands[index + 1..].iter().map_while(as_cfi_argument));
        let mut left_over = &arguments[..];
        let directive = CfiDirective::assemble(keyword, &mut left_over);
        if let (Some(directive), Some(taken)) =
            (directive, (arguments.len() - left_over.len()).checked_sub(certain))
        {
            self.operands[index].kind = OperandKind::Cfi(Box::new(Cfi { directive, label }));
            self.operands.drain(index + 1..=index + taken);
        } else {
            let usage =
                format!("{} {}", keyword.keyword(), keyword.parameters().join(", ").to_uppercase());
            self.fail(
                self.operands[index].span().unwrap_or_default(),
                format!("expected `{}`", usage.trim_end()),
            );
        }
    }

    pub(super) fn memory_flag(&mut self, word: Span) {
        let flag = self.keyword(word);
        let is_new = self.memory.flags.insert(flag);
        self.refuse_repeat(is_new, word);
    }

    pub(super) fn orderings(&mut self, ordering: Span, failure: Option<Span>) {
        let (ordering, failure) = (self.keyword(ordering), failure.map(|word| self.keyword(word)));
        self.memory.atomic = Some(Atomic { ordering, failure });
    }

    pub(super) fn memory_source(&mut self, preposition: Span, source: MemorySource) {
        self.expect_word(preposition, self.memory.access.preposition());
        self.memory.source = Some(source);
    }

    pub(super) fn memory_metadata(&mut self, key: Span, node: Metadata) {
        let written = self.slice(key);
        if let Some((_, field)) = self.memory.metadata_mut().find(|(name, _)| *name == written) {
            *field = Some(node);
            return;
        }
        let keys: Vec<_> = self.memory.metadata_mut().map(|(name, _)| name).collect();
        self.fail_with_choices(key, &keys);
    }

    pub(super) fn end_memory_operand(&mut self, span: Span) {
        self.memory.origin = span.into();
        self.memory_operands.push(std::mem::replace(&mut self.memory, blank_memory_operand()));
    }

    /// The instruction that has been read. Each comment goes to the operand before it.
    pub(super) fn take_instruction(
        &mut self,
        span: Span,
        opcode: Span,
        comments: &[Span],
    ) -> Instruction {
        if let Some(late) =
            self.first_late_operand.and_then(|index| self.operands.get(index)?.span())
        {
            self.fail(late, format!("operands must come before `{}`", self.clauses[0].keyword()));
        }
        self.end_cfi();
        let mut operands = take_exactly(&mut self.operands);
        for &comment in comments {
            let preceding = operands.partition_point(|operand| operand.span() < Some(comment));
            if let Some(operand) = operands.get_mut(preceding.saturating_sub(1)) {
                let text = self.comment_text(comment);
                let joined = operand.comment().map(|earlier| format!("{earlier} {text}"));
                operand.set_comment(Some(joined.as_deref().unwrap_or(text)));
            }
        }
        let unknown_flags = std::mem::take(&mut self.unknown_flags);
        let instruction = Instruction {
            opcode: self.name(opcode),
            flags: std::mem::take(&mut self.flags),
            unknown_flags: (!unknown_flags.is_empty()).then(|| unknown_flags.join(" ").into()),
            operands,
            clauses: self.clauses[..].into(),
            memory: self.memory_operands[..].into(),
            origin: span.into(),
            opcode_origin: InnerOrigin::new(opcode, span),
        };
        self.clauses.clear();
        self.memory_operands.clear();
        instruction
    }

    /// The text between `/*` and `*/`.
    pub(super) fn comment_text(&self, comment: Span) -> &'t str {
        self.text.get(comment.start() + 2..comment.end() - 2).unwrap_or_default().trim()
    }
}

/// Empties `scratch` into a vector with no spare room, and keeps its own for the next line.
#[inline]
pub(super) fn take_exactly<T>(scratch: &mut Vec<T>) -> Vec<T> {
    if scratch.is_empty() {
        return Vec::new();
    }
    let mut exact = Vec::with_capacity(scratch.len());
    exact.append(scratch);
    exact
}

fn as_cfi_argument(operand: &Operand) -> Option<CfiArgument> {
    match operand.kind {
        _ if !operand.target_flags().is_empty() => None,
        OperandKind::Immediate(number) => Some(CfiArgument::Number(number)),
        OperandKind::Register(
            written @ RegisterOperand { register: Register::Physical(name), .. },
        ) => (written == RegisterOperand::new(written.register))
            .then_some(CfiArgument::Register(Some(name))),
        _ => None,
    }
}
