//! Feeds the grammar the tokens of one line, with keywords told from names.

use logos::{Lexer, Logos};

use super::keywords;
use super::lexer::{Kind, OddStackNames, Token, string_length};
use crate::model::{FloatLiteral, Span};

/// The part of a line that the next token is in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LinePart {
    BeforeOperands,
    Operands,
    MemoryOperands,
    BlockHeader,
    BlockList,
}

pub(super) struct Tokens<'t> {
    lexer: Lexer<'t, Kind>,
    part: LinePart,
    /// How many parentheses are open.
    pub depth: u32,
    /// The last token that was handed out.
    pub previous: Option<Token>,
    /// The `/* */` comments that were passed over.
    pub comments: Vec<Span>,
    pub ends_in_brace: bool,
    /// The token that was taken for the opcode.
    pub opcode: Option<Span>,
    /// Where the tokens ended, once they have.
    end: Option<usize>,
}

impl<'t> Tokens<'t> {
    pub(super) fn new(text: &'t str, start: usize, odd_names: OddStackNames<'t>) -> Self {
        let mut lexer = Kind::lexer_with_extras(text, odd_names);
        lexer.bump(start);
        Self {
            lexer,
            part: LinePart::BeforeOperands,
            depth: 0,
            previous: None,
            comments: Vec::new(),
            ends_in_brace: false,
            opcode: None,
            end: None,
        }
    }

    /// The offset of what follows the tokens: a line end, a comment, or more to parse.
    pub(super) fn end(&self) -> usize {
        self.end.unwrap_or(self.lexer.span().end)
    }

    fn classify_word(&mut self) -> Kind {
        let word = self.lexer.slice();
        let kind = match (self.part, self.depth) {
            _ if matches!(self.previous, Some(Token(Kind::Colon, _))) => return Kind::Word,
            (LinePart::BlockHeader, _) => keywords::in_block_header(word),
            (LinePart::MemoryOperands, 0 | 1) => keywords::in_memory_operand(word),
            (LinePart::BeforeOperands, 0)
                if keywords::is_unknown_flag(word, self.lexer.remainder()) =>
            {
                Kind::InstructionFlag
            }
            (LinePart::BeforeOperands, 0) => keywords::before_operands(word),
            (LinePart::Operands, 0) => keywords::among_operands(word),
            _ => keywords::in_parentheses(word),
        };
        match kind {
            Kind::Float => return self.take_float(),
            Kind::Word if self.follows_cfi_opcode() => {
                let rest = &self.lexer.source()[self.lexer.span().start..];
                self.lexer.bump(keywords::directive_length(rest).saturating_sub(word.len()));
                return Kind::UnknownCfi;
            }
            Kind::Successors | Kind::LiveIns => self.part = LinePart::BlockList,
            Kind::BlockLabel => {
                self.part = LinePart::BlockHeader;
                let quoted_name =
                    string_length(self.lexer.remainder()).filter(|_| word.ends_with('.'));
                self.lexer.bump(quoted_name.unwrap_or(0));
            }
            _ => {}
        }
        kind
    }

    fn follows_cfi_opcode(&self) -> bool {
        self.opcode.is_some_and(|opcode| {
            self.previous.is_some_and(|token| token.1 == opcode)
                && &self.lexer.source()[opcode.range()] == keywords::CFI_OPCODE
        })
    }

    /// Makes one token of a type such as `double` and the number after it.
    fn take_float(&mut self) -> Kind {
        let rest = self.lexer.remainder();
        let number = rest.trim_start_matches([' ', '\t']);
        self.lexer.bump(rest.len() - number.len() + FloatLiteral::length_in(number));
        Kind::Float
    }
}

impl Iterator for Tokens<'_> {
    type Item = (u32, Token, u32);

    fn next(&mut self) -> Option<Self::Item> {
        while self.end.is_none() {
            let mut kind = self.lexer.next()?.unwrap_or(Kind::Unknown);
            if kind == Kind::Word {
                kind = self.classify_word();
            }
            let span = Span::new(self.lexer.span().start, self.lexer.span().end);
            match kind {
                Kind::Newline | Kind::Semicolon => {
                    self.end = Some(span.start());
                    break;
                }
                // The comments before it make a line of their own.
                Kind::Unknown
                    if self.previous.is_none()
                        && !self.comments.is_empty()
                        && self.lexer.slice() == "}" =>
                {
                    self.end = Some(span.start());
                    break;
                }
                Kind::OpenBrace
                    if matches!(self.part, LinePart::Operands | LinePart::MemoryOperands) =>
                {
                    (self.end, self.ends_in_brace) = (Some(span.end()), true);
                    break;
                }
                Kind::BlockComment => {
                    self.comments.push(span);
                    continue;
                }
                Kind::Open => self.depth += 1,
                Kind::Close => self.depth = self.depth.saturating_sub(1),
                Kind::DoubleColon => self.part = LinePart::MemoryOperands,
                Kind::Colon if self.part == LinePart::BlockHeader => self.end = Some(span.end()),
                Kind::Word | Kind::String
                    if self.part == LinePart::BeforeOperands
                        && self.depth == 0
                        && !matches!(self.previous, Some(Token(Kind::Colon, _))) =>
                {
                    (self.part, self.opcode) = (LinePart::Operands, Some(span));
                }
                _ => {}
            }
            self.previous = Some(Token(kind, span));
            return Some((span.start() as u32, Token(kind, span), span.end() as u32));
        }
        None
    }
}
