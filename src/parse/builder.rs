//! What the grammar's actions fill in while they read one line. Single tokens are in `values`.

use super::SYNTAX;
use crate::Diagnostic;
use crate::diagnostic::quote;
use crate::model::{
    Access, Atomic, BlockHeader, Cfi, CfiArgument, CfiDirective, CfiKeyword, Clause, Flags,
    Instruction, InstructionFlag, Keyword, Label, LiveIn, MemoryOperand, MemorySize, MemorySource,
    Metadata, Name, Operand, OperandKind, Register, RegisterFlag, RegisterOperand, Span, Successor,
    Type, UniqueBlockId,
};

/// Which of the builder's fields a line has filled.
#[derive(Clone, Copy)]
pub(super) enum LineKind {
    Header,
    Successors,
    LiveIns,
    Instruction,
}

pub(super) struct Builder<'t> {
    pub text: &'t str,
    /// The line's first mistake. Actions go on with a stand-in value, so that none can fail.
    pub mistake: Option<Diagnostic>,
    pub header: BlockHeader,
    pub successors: Vec<Successor>,
    pub live_ins: Vec<LiveIn>,
    pub opcode: Span,
    pub flags: Flags<InstructionFlag>,
    pub clauses: Vec<Clause>,
    pub memory: MemoryOperand,
    operands: Vec<Operand>,
    memory_operands: Vec<MemoryOperand>,
    cfi: Option<OpenCfi>,
}

/// A directive whose later arguments are still arriving, disguised as operands.
struct OpenCfi {
    keyword: CfiKeyword,
    span: Span,
    label: Option<Label>,
    /// The index of its stand-in among the operands.
    index: usize,
    arguments: Vec<CfiArgument>,
    /// The operands after it that may be arguments.
    following: Vec<Operand>,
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
            opcode: Span::default(),
            flags: Flags::default(),
            clauses: Vec::new(),
            memory: blank_memory_operand(),
            operands: Vec::new(),
            memory_operands: Vec::new(),
            cfi: None,
        }
    }

    pub(super) fn fail(&mut self, span: Span, message: impl Into<String>) {
        self.mistake.get_or_insert_with(|| Diagnostic::error(SYNTAX, span, message));
    }

    pub(super) fn header(&mut self, label: Span, span: Span) -> LineKind {
        (self.header.number, self.header.name) = self.numbered(label.skip("bb.".len()));
        self.header.origin = span.into();
        LineKind::Header
    }

    pub(super) fn unique_block_id(&mut self, base: Span, clone: Option<Span>) {
        let (base, clone) = (self.number(base), clone.map(|clone| self.number(clone)));
        self.header.unique_id = Some(UniqueBlockId { base, clone });
    }

    pub(super) fn push(&mut self, kind: OperandKind) {
        self.operands.push(kind.into());
    }

    pub(super) fn register(
        &mut self,
        flags: Option<Flags<RegisterFlag>>,
        register: Register,
        sub_register: Option<Name>,
        class: Option<Name>,
        suffix: Option<(Option<u32>, Option<Type>)>,
    ) {
        let (flags, (tied_def, ty)) = (flags.unwrap_or_default(), suffix.unwrap_or_default());
        self.push(OperandKind::Register(RegisterOperand {
            register,
            flags,
            sub_register,
            class,
            tied_def,
            ty,
        }));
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

    /// Completes the register that was just pushed as one that stands left of `=`.
    pub(super) fn mark_def(&mut self, span: Span) {
        let Some(operand) = self.operands.last_mut() else { return };
        operand.origin = span.into();
        if let Some(register) = operand.as_register_mut() {
            register.flags.insert(RegisterFlag::Def);
        }
    }

    /// Completes the operand that was just pushed.
    pub(super) fn end_operand(&mut self, span: Span, target_flags: Vec<crate::model::TargetFlag>) {
        if let Some(clause) = self.clauses.last() {
            self.fail(span, format!("operands must come before `{}`", clause.keyword()));
        }
        let Some(operand) = self.operands.last_mut() else { return };
        (operand.origin, operand.target_flags) = (span.into(), target_flags);
        if let Some(cfi) = self.cfi.as_mut().filter(|cfi| cfi.index + 1 < self.operands.len()) {
            let operand = self.operands.pop().expect("an operand follows the directive");
            let argument = as_cfi_argument(&operand);
            cfi.arguments.extend(argument);
            if argument.is_some() {
                cfi.following.push(operand);
            } else {
                self.end_cfi();
                self.operands.push(operand);
            }
        }
    }

    pub(super) fn begin_cfi(
        &mut self,
        span: Span,
        label: Option<Label>,
        first: Option<CfiArgument>,
    ) {
        self.end_cfi();
        let (keyword, index, arguments) =
            (self.keyword(span), self.operands.len(), Vec::from_iter(first));
        self.cfi = Some(OpenCfi { keyword, span, label, index, arguments, following: Vec::new() });
        self.push(OperandKind::Immediate(0));
    }

    /// A number too large for a byte is refused here only where a byte can stand.
    pub(super) fn cfi_byte(&mut self, span: Span) -> CfiArgument {
        let may_be_byte =
            self.cfi.is_some() || self.text[..span.start()].trim_end().ends_with("escape");
        CfiArgument::Byte(if may_be_byte { self.number(span) } else { 0 })
    }

    pub(super) fn continue_cfi(&mut self, (argument, span): (CfiArgument, Span)) {
        match &mut self.cfi {
            Some(cfi) => {
                cfi.arguments.push(argument);
                // Only real operands may be left over when the directive has taken its share.
                cfi.following.clear();
            }
            None => {
                let why = if argument == CfiArgument::Register(None) {
                    ""
                } else {
                    ": write an immediate in decimal"
                };
                self.fail(
                    span,
                    format!("expected an operand, found {}{why}", quote(self.slice(span))),
                );
            }
        }
    }

    fn end_cfi(&mut self) {
        let Some(mut cfi) = self.cfi.take() else { return };
        let mut left_over = &cfi.arguments[..];
        let directive = CfiDirective::assemble(cfi.keyword, &mut left_over);
        match (directive, cfi.following.len().checked_sub(left_over.len())) {
            (Some(directive), Some(taken)) => {
                self.operands[cfi.index].kind =
                    OperandKind::Cfi(Box::new(Cfi { directive, label: cfi.label }));
                self.operands.extend(cfi.following.drain(taken..));
            }
            _ => {
                let (name, parameters) =
                    (cfi.keyword.keyword(), cfi.keyword.parameters().join(", "));
                let usage = format!("{name} {}", parameters.to_uppercase());
                self.fail(cfi.span, format!("expected `{}`", usage.trim_end()));
            }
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
    pub(super) fn take_instruction(&mut self, span: Span, comments: &[Span]) -> Instruction {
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
        Instruction {
            opcode: self.name(self.opcode),
            flags: std::mem::take(&mut self.flags),
            operands,
            clauses: take_exactly(&mut self.clauses),
            memory: take_exactly(&mut self.memory_operands),
            origin: span.into(),
            opcode_origin: self.opcode.into(),
        }
    }

    /// The text between `/*` and `*/`.
    pub(super) fn comment_text(&self, comment: Span) -> &'t str {
        self.text[comment.start() + 2..comment.end() - 2].trim()
    }
}

/// Empties `scratch` into a vector with no spare room, and keeps its own for the next line.
fn take_exactly<T>(scratch: &mut Vec<T>) -> Vec<T> {
    let mut exact = Vec::with_capacity(scratch.len());
    exact.append(scratch);
    exact
}

fn as_cfi_argument(operand: &Operand) -> Option<CfiArgument> {
    match operand.kind {
        _ if !operand.target_flags.is_empty() => None,
        OperandKind::Immediate(number) => Some(CfiArgument::Number(number)),
        OperandKind::Register(
            written @ RegisterOperand { register: Register::Physical(name), .. },
        ) => (written == RegisterOperand::new(written.register))
            .then_some(CfiArgument::Register(Some(name))),
        _ => None,
    }
}
