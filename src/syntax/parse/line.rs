//! Parses one line of a body. The printer uses it too, to ask what old text still means.

use std::str::FromStr;

use super::builder::{Builder, LineKind};
use super::grammar::LineParser;
use super::lexer::OddStackNames;
use super::scanner::{Scanner, leading_spaces};
use super::tokens::Tokens;
use super::{SYNTAX, expected, line_end};
use crate::Diagnostic;
use crate::model::layout::Comment;
use crate::model::name::is_name;
use crate::model::{BlockHeader, Instruction, Label, LiveIn, Span, Successor, attribute_keywords};

/// A line, or the part of one up to a `{`, a `}` or a header's colon if more follows.
#[derive(Debug)]
pub(crate) struct BodyLine {
    pub content: Content,
    pub remark: Option<Comment>,
    /// Where the next one starts.
    pub end: usize,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Content {
    /// Nothing but the remark, if that.
    Empty,
    Header(BlockHeader),
    Successors(Vec<Successor>),
    LiveIns(Vec<LiveIn>),
    Instruction {
        instruction: Instruction,
        opens_bundle: bool,
    },
    BundleEnd,
}

pub(crate) struct LineReader<'t> {
    text: &'t str,
    odd_names: OddStackNames<'t>,
    builder: Builder<'t>,
}

impl<'t> LineReader<'t> {
    /// `text` ends where the body does.
    pub(crate) fn new(text: &'t str, odd_names: OddStackNames<'t>) -> Self {
        Self { text, odd_names, builder: Builder::new(text) }
    }

    #[inline(always)]
    pub(crate) fn read(&mut self, start: usize) -> Result<BodyLine, Diagnostic> {
        let start = skip_spaces(self.text, start);
        if let [] | [b'\n' | b';', ..] = self.text.as_bytes()[start..] {
            return Ok(self.finish(Content::Empty, start));
        }
        let mut scanner = Scanner::new(self.text, start);
        if self.odd_names.is_empty()
            && let Some(content) = scanner.body_line(&mut self.builder.operands)
        {
            let line = self.finish(content, scanner.at());
            #[cfg(any(test, fuzzing))]
            assert_eq!(format!("{:?}", Ok::<_, ()>(&line)), format!("{:?}", self.read_any(start)));
            return Ok(line);
        }
        self.builder.operands.clear();
        self.read_any(start)
    }

    #[inline(never)]
    fn read_any(&mut self, start: usize) -> Result<BodyLine, Diagnostic> {
        match self.text.as_bytes()[start..] {
            [b'}', ..] => Ok(self.finish(Content::BundleEnd, start + 1)),
            [b'b', b'b', b'.', ..] => match self.read_with_grammar(start) {
                Ok(line) if line.end == line_end(self.text, start) && is_all_known(&line) => {
                    Ok(line)
                }
                strict => self.header_with_odd_name(start).map_or(strict, Ok),
            },
            _ => self.read_with_grammar(start),
        }
    }

    fn read_with_grammar(&mut self, start: usize) -> Result<BodyLine, Diagnostic> {
        let mut tokens = Tokens::new(self.text, start, self.odd_names);
        let content = match LineParser::new().parse(&mut self.builder, &mut tokens) {
            Ok(kind) => self.take_content(kind, start, &tokens),
            Err(_) if tokens.previous.is_none() => Content::Empty,
            Err(error) => {
                self.builder
                    .mistake
                    .get_or_insert_with(|| expected::explain(self.text, &tokens, error));
                Content::Empty
            }
        };
        if let Some(mistake) = self.builder.mistake.take() {
            self.builder = Builder::new(self.text);
            return Err(mistake);
        }
        let mut line = self.finish(content, tokens.end());
        if !tokens.comments.is_empty() {
            self.keep_ownerless_comments(&mut line, &tokens.comments);
        }
        Ok(line)
    }

    /// `/* */` comments with no operand to belong to become the line's remark.
    fn keep_ownerless_comments(&self, line: &mut BodyLine, comments: &[Span]) {
        if !matches!(&line.content, Content::Instruction { instruction, .. } if !instruction.operands.is_empty())
        {
            let texts: Vec<_> = comments.iter().map(|&it| self.builder.comment_text(it)).collect();
            let mut comment = Comment::new(&format!(" {}", texts.join(" ")));
            comment.set_in_stars(line.content == Content::Empty);
            line.remark = Comment::join(Some(comment), ';', line.remark.take());
        }
    }

    fn take_content(&mut self, kind: LineKind, start: usize, tokens: &Tokens) -> Content {
        match kind {
            LineKind::Header => Content::Header(std::mem::take(&mut self.builder.header)),
            LineKind::Successors => {
                Content::Successors(std::mem::take(&mut self.builder.successors))
            }
            LineKind::LiveIns => Content::LiveIns(std::mem::take(&mut self.builder.live_ins)),
            LineKind::Instruction(opcode) => {
                let span = Span::new(start, tokens.previous.map_or(start, |token| token.1.end()));
                let instruction = self.builder.take_instruction(span, opcode, &tokens.comments);
                Content::Instruction { instruction, opens_bundle: tokens.ends_in_brace }
            }
        }
    }

    /// Takes the rest of the line too, unless it holds more than a comment.
    #[inline(always)]
    fn finish(&self, content: Content, at: usize) -> BodyLine {
        let rest = skip_spaces(self.text, at);
        let (remark, end) = match self.text.as_bytes().get(rest) {
            None => (None, rest),
            Some(b'\n') => (None, rest + 1),
            Some(b';') => {
                let end = line_end(self.text, rest);
                (Some(Comment::new(&self.text[rest + 1..end])), end)
            }
            Some(_) => (None, at),
        };
        BodyLine { content, remark, end }
    }

    /// llc prints an IR block's name without quotes, whatever it holds: `bb.1.case (a): hot:`.
    #[cold]
    fn header_with_odd_name(&self, start: usize) -> Option<BodyLine> {
        let end = line_end(self.text, start);
        let written = self.text[start..end].trim_ascii_end();
        let (number, rest) = written.strip_prefix("bb.")?.strip_suffix(':')?.split_once('.')?;
        let mut openings = rest.match_indices(" (").map(|(at, _)| at);
        let attributes = openings.find(|&at| looks_like_attribute(&rest[at + 2..]));
        let (name, attributes) = rest.split_at(attributes.unwrap_or(rest.len()));
        let is_list_on_same_line = name.ends_with("successors") || name.ends_with("liveins");
        let own_address = format!("ir-block-address-taken %ir-block.{name}");
        let is_address_taken = attributes.contains(&own_address);
        if is_name(name) && !is_address_taken
            || name.starts_with('"')
            || is_list_on_same_line && name.contains(':')
        {
            return None;
        }
        let nameless = format!(
            "bb.{number}{}:",
            attributes.replace(&own_address, "ir-block-address-taken %ir-block.0")
        );
        let line = LineReader::new(&nameless, &[]).read_with_grammar(0).ok()?;
        let Content::Header(mut header) = line.content else { return None };
        header.name = Some(Label::unquoted(name));
        if is_address_taken {
            header.ir_block_address_taken = Some(name.into());
        }
        header.origin = Span::new(start, start + written.len()).into();
        (line.end == nameless.len()).then_some(BodyLine {
            content: Content::Header(header),
            remark: None,
            end,
        })
    }
}

/// An unknown attribute may be the end of the block's name, as in `bb.1.case (a):`.
fn is_all_known(line: &BodyLine) -> bool {
    !matches!(&line.content, Content::Header(header) if header.unknown_attributes.is_some())
}

/// Whether `text` starts with a block attribute, a typo for one, or a word in their style.
fn looks_like_attribute(text: &str) -> bool {
    let word = text.split([' ', ',', ')', '.']).next().unwrap_or_default();
    let is_lower_case =
        |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_lowercase());
    word.contains('-') && word.split('-').all(is_lower_case)
        || crate::support::diagnostic::closest(word, attribute_keywords()).is_some()
}

#[inline(always)]
pub(crate) fn skip_spaces(text: &str, start: usize) -> usize {
    let bytes = text.as_bytes();
    let mut at = start + leading_spaces(&bytes[start..]);
    while let Some(b' ' | b'\t' | b'\r') = bytes.get(at) {
        at += 1;
    }
    at
}

impl FromStr for Instruction {
    type Err = Diagnostic;

    /// Parses one instruction. Spans refer to `text`.
    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        Ok(Self::parse_with_comment(text)?.0)
    }
}

impl Instruction {
    /// Parses one instruction, and the comment behind it for
    /// [`set_trailing_comment`](crate::model::Function::set_trailing_comment).
    pub fn parse_with_comment(text: &str) -> Result<(Self, Option<String>), Diagnostic> {
        let start = text.len() - text.trim_start().len();
        let line = LineReader::new(text, &[]).read(start)?;
        match line.content {
            Content::Instruction { instruction, opens_bundle: false }
                if text[line.end..].trim().is_empty() =>
            {
                Ok((instruction, line.remark.map(|it| it.as_str().trim().to_owned())))
            }
            _ => Err(Diagnostic::error(
                SYNTAX,
                Span::new(start, text.len()),
                "expected one instruction",
            )),
        }
    }
}
