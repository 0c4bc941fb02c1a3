//! The values of single tokens.

use super::builder::Builder;
use super::expected::alternatives;
use super::line::skip_spaces;
use crate::model::name::unquote;
use crate::model::{
    AsmDialect, AsmEffect, AsmExtraInfo, BlockRef, BlockSection, FloatLiteral, FloatType,
    InlineMetadata, IntLiteral, IrConstant, IrName, Keyword, Label, MemorySource, Metadata, Name,
    OperandKind, Register, ScalarType, Span, StackRef, Type,
};
use crate::support::diagnostic::quote;

impl<'t> Builder<'t> {
    pub(super) fn slice(&self, span: Span) -> &'t str {
        &self.text[span.range()]
    }

    #[inline]
    pub(super) fn name(&self, span: Span) -> Name {
        unquote(self.slice(span))
    }

    pub(super) fn expect_word(&mut self, span: Span, word: &str) {
        if self.slice(span) != word {
            self.fail_with_choices(span, &[word]);
        }
    }

    pub(super) fn fail_with_choices(&mut self, span: Span, words: &[&str]) {
        let choices = alternatives(words.iter().map(|word| format!("`{word}`")).collect());
        self.fail(span, format!("expected {choices}, found {}", quote(self.slice(span))));
    }

    pub(super) fn keyword<K: Keyword>(&mut self, span: Span) -> K {
        K::from_keyword(self.slice(span)).unwrap_or_else(|| {
            self.fail_with_choices(span, &K::ALL.iter().map(|it| it.keyword()).collect::<Vec<_>>());
            K::ALL[0]
        })
    }

    #[inline]
    fn wide_number(&self, span: Span) -> Option<i128> {
        let digits = &self.text.as_bytes()[span.range()];
        // Nearly every number is a few decimal digits, which cannot overflow.
        if (1..=9).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit) {
            return Some(
                digits.iter().fold(0u32, |sum, digit| sum * 10 + u32::from(digit - b'0')).into(),
            );
        }
        let text = self.slice(span);
        match text.as_bytes() {
            [b'0', b'x' | b'X', ..] => u64::from_str_radix(&text[2..], 16).ok().map(i128::from),
            [b'-', ..] => text.parse::<i64>().ok().map(i128::from),
            _ => text.parse::<u64>().ok().map(i128::from),
        }
    }

    #[inline]
    fn fit<T: TryFrom<i128> + Default>(&mut self, number: Option<i128>, span: Span) -> T {
        number.and_then(|number| number.try_into().ok()).unwrap_or_else(|| {
            self.fail_out_of_range(span, size_of::<T>() * 8, T::try_from(-1).is_ok());
            T::default()
        })
    }

    #[cold]
    fn fail_out_of_range(&mut self, span: Span, bits: usize, is_signed: bool) {
        let (sign, found) =
            (if is_signed { "a signed" } else { "an unsigned" }, quote(self.slice(span)));
        self.fail(span, format!("expected {sign} number of {bits} bits, found {found}"));
    }

    pub(super) fn number<T: TryFrom<i128> + Default>(&mut self, span: Span) -> T {
        self.fit(self.wide_number(span), span)
    }

    /// Where llc wants no sign and looks for none, it takes the bits of a negative number's
    /// shortest two's complement: -1 is 1, and -3 is 5.
    pub(super) fn unsigned<T: TryFrom<i128> + Default>(&mut self, span: Span) -> T {
        let bits = |number: i128| match number {
            0.. => number,
            _ => number + (1 << (129 - number.leading_ones())),
        };
        self.fit(self.wide_number(span).map(bits), span)
    }

    /// llc also reads the unsigned spelling of a negative immediate.
    pub(super) fn immediate(&mut self, span: Span) -> i64 {
        self.fit(self.wide_number(span).map(|number| i128::from(number as i64)), span)
    }

    pub(super) fn offset(&mut self, sign: i64, span: Span) -> i64 {
        self.immediate(span).wrapping_mul(sign)
    }

    /// The `N` of `%kind.N`.
    pub(super) fn index(&mut self, span: Span) -> u32 {
        self.number(self.after_dot(span))
    }

    /// What follows a `.` or a `!`. To llc, those are tokens of their own.
    pub(super) fn after_sigil(&self, span: Span) -> Span {
        Span::new(skip_spaces(self.text, span.start() + 1), span.end())
    }

    fn after_dot(&self, span: Span) -> Span {
        span.skip(self.slice(span).bytes().take_while(|&byte| byte != b'.').count() + 1)
    }

    /// Reads `N` or `N.name`.
    pub(super) fn numbered(&mut self, span: Span) -> (u32, Option<Label>) {
        let digits = self.slice(span).bytes().take_while(|&byte| byte != b'.').count();
        let name = self.slice(span).get(digits + 1..).filter(|name| !name.is_empty());
        (self.number(Span::new(span.start(), span.start() + digits)), name.map(label))
    }

    pub(super) fn block(&mut self, span: Span) -> BlockRef {
        let (number, name) = self.numbered(self.after_dot(span));
        BlockRef { number, name }
    }

    pub(super) fn stack_object(&mut self, span: Span) -> StackRef {
        let (id, name) = self.numbered(self.after_dot(span));
        StackRef { id, name }
    }

    pub(super) fn mc_symbol(&self, span: Span) -> Label {
        label(&self.text[span.start() + "<mcsymbol ".len()..span.end() - 1])
    }

    pub(super) fn register(&mut self, span: Span) -> Register {
        match self.slice(span).as_bytes() {
            b"$noreg" | b"_" => Register::None,
            [b'$', ..] => Register::Physical(self.name(span.skip(1))),
            [_, b'0'..=b'9', ..] => Register::Virtual(self.number(span.skip(1))),
            _ => Register::Named(self.name(span.skip(1))),
        }
    }

    pub(super) fn physical(&mut self, span: Span) -> Name {
        if !self.slice(span).starts_with('$') {
            self.fail(
                span,
                format!("expected a physical register, found {}", quote(self.slice(span))),
            );
        }
        self.name(span.skip(1))
    }

    pub(super) fn ir_name(&mut self, span: Span) -> IrName {
        IrName::read(self.slice(span)).unwrap_or_else(|| IrName::Slot(self.number(span)))
    }

    pub(super) fn ir_block(&mut self, span: Span) -> IrName {
        if self.slice(span).starts_with('<') {
            IrName::Bad
        } else {
            self.ir_name(self.after_dot(span))
        }
    }

    pub(super) fn ir_constant(&self, span: Span) -> MemorySource {
        let constant = IrConstant::new(self.slice(span).trim_matches('`'));
        MemorySource::Constant(constant.expect("the lexer took one line with no other backquote"))
    }

    pub(super) fn metadata(&mut self, span: Span) -> Metadata {
        match self.slice(span).as_bytes() {
            [b'<', ..] => {
                Metadata::Address(self.number(Span::new(span.start() + 1, span.end() - 1)))
            }
            [_, b'D', ..] => Metadata::Inline(
                InlineMetadata::new(self.slice(span).trim_end()).expect("the lexer took one node"),
            ),
            _ => Metadata::Node(self.number(self.after_sigil(span))),
        }
    }

    pub(super) fn named_section(&mut self, span: Span) -> BlockSection {
        match &*self.name(span) {
            "Cold" => return BlockSection::Cold,
            "Exception" => {}
            _ => self.fail_with_choices(span, &["Exception", "Cold"]),
        }
        BlockSection::Exception
    }

    pub(super) fn scalar_type(&mut self, span: Span) -> ScalarType {
        ScalarType::read(self.slice(span)).unwrap_or_else(|| {
            let found = quote(self.slice(span));
            self.fail(
                span,
                format!("expected a type such as `s32`, `p0` or `<4 x s32>`, found {found}"),
            );
            ScalarType::Bits(0)
        })
    }

    pub(super) fn vector_type(&mut self, scalable: bool, lanes: Span, element: Span) -> Type {
        Type::Vector { lanes: self.unsigned(lanes), element: self.scalar_type(element), scalable }
    }

    pub(super) fn int_literal(&mut self, ty: Span, value: Span) -> OperandKind {
        OperandKind::Int(IntLiteral::as_written(self.number(ty.skip(1)), self.slice(value)))
    }

    pub(super) fn float_literal(&mut self, span: Span) -> OperandKind {
        let (ty, number) = self.slice(span).split_once([' ', '\t']).unwrap_or_default();
        let literal =
            FloatType::from_keyword(ty).and_then(|ty| FloatLiteral::new(ty, number.trim_start()));
        literal.map(OperandKind::Float).unwrap_or_else(|| {
            self.fail(
                span,
                format!("expected a number after {}", quote(self.slice(span).trim_end())),
            );
            OperandKind::Immediate(0)
        })
    }

    pub(super) fn asm_extra_info(&self, words: &[Span]) -> AsmExtraInfo {
        let words = || words.iter().map(|&word| self.slice(word));
        AsmExtraInfo {
            effects: words().filter_map(AsmEffect::from_keyword).collect(),
            dialect: words().rev().find_map(AsmDialect::from_keyword).unwrap_or(AsmDialect::Att),
        }
    }
}

fn label(spelling: &str) -> Label {
    if super::lexer::string_length(spelling) == Some(spelling.len()) {
        unquote(spelling).into()
    } else {
        Label::unquoted(spelling)
    }
}
