//! Semantic tokens, for editors that have no grammar of MIR.

use lsp_types::{self as lsp, SemanticTokenModifier, SemanticTokenType};

use super::document::Document;
use super::mentions::value_word;
use crate::model::layout::Line;
use crate::model::yaml::Value;
use crate::model::{Function, Span};
use crate::syntax::parse::words::Role;

/// Only the protocol's standard types, which every theme has a colour for.
#[derive(Clone, Copy)]
enum Type {
    Function,
    Keyword,
    Variable,
    Parameter,
    Class,
    Namespace,
    Property,
    EnumMember,
    Macro,
    Number,
    String,
    Comment,
}

const TYPE_NAMES: [&str; 12] = [
    "function",
    "keyword",
    "variable",
    "parameter",
    "type",
    "namespace",
    "property",
    "enumMember",
    "macro",
    "number",
    "string",
    "comment",
];

struct Token {
    span: Span,
    ty: Type,
    defines: bool,
}

impl Token {
    fn new(span: Span, role: Role) -> Option<Self> {
        let ty = match role {
            Role::Opcode => Type::Function,
            Role::Keyword => Type::Keyword,
            Role::VirtualDef | Role::VirtualUse | Role::Slot => Type::Variable,
            Role::Physical => Type::Parameter,
            Role::Class | Role::Type => Type::Class,
            Role::BlockLabel | Role::Block => Type::Namespace,
            Role::SubRegister | Role::Name => Type::EnumMember,
            Role::Symbol | Role::Metadata => Type::Macro,
            Role::Number => Type::Number,
            Role::String => Type::String,
            Role::Comment => Type::Comment,
            Role::Punctuation => return None,
        };
        Some(Self { span, ty, defines: matches!(role, Role::VirtualDef | Role::BlockLabel) })
    }
}

pub(super) fn options() -> lsp::SemanticTokensOptions {
    lsp::SemanticTokensOptions {
        legend: lsp::SemanticTokensLegend {
            token_types: TYPE_NAMES.map(SemanticTokenType::new).into(),
            token_modifiers: vec![SemanticTokenModifier::DEFINITION],
        },
        range: Some(true),
        full: Some(lsp::SemanticTokensFullOptions::Bool(true)),
        ..Default::default()
    }
}

pub(super) fn within(document: &Document<'_>, range: Option<lsp::Range>) -> lsp::SemanticTokens {
    let wanted = range.map_or(0..document.text().len(), |range| document.offsets(range));
    let is_wanted = |span: Span| span.start() < wanted.end && wanted.start < span.end();
    let mut tokens: Vec<_> = comments(&document.module().lines).collect();
    for function in document.module().functions().filter(|it| it.span().is_some_and(is_wanted)) {
        add_keys(document.text(), function, &mut tokens);
        let words = document.body_words(function).into_iter();
        tokens.extend(words.filter_map(|word| Token::new(word.span, word.role)));
    }
    tokens.retain(|token| is_wanted(token.span));
    tokens.sort_by_key(|token| token.span);
    lsp::SemanticTokens { result_id: None, data: encode(document.text(), &tokens) }
}

fn comments<T>(lines: &[Line<T>]) -> impl Iterator<Item = Token> {
    let comments = lines.iter().filter(|line| line.comment().is_some());
    comments.filter_map(|line| Token::new(line.origin.span()?, Role::Comment))
}

fn add_keys(text: &str, function: &Function, tokens: &mut Vec<Token>) {
    let keys = function.properties();
    let key_token = |span| Token { span, ty: Type::Property, defines: false };
    tokens.extend(comments(&keys.0.lines));
    let body = keys.body_line().and_then(|line| line.origin.span());
    let body_key =
        |line: Span| Some(Span::new(line.start(), line.start() + text[line.range()].find(':')?));
    tokens.extend(body.and_then(body_key).map(key_token));
    function.visit_members(|member, key| {
        tokens.extend(member.key_span().map(key_token));
        tokens.extend(member.value().collection().into_iter().flat_map(|it| comments(&it.lines)));
        let role = match (member.value(), value_word(text, member, key)) {
            (_, Some(word)) if word.role == Role::VirtualDef => Role::VirtualUse,
            (_, Some(word)) => word.role,
            (Value::Bool(_), _) => Role::Keyword,
            (Value::Int(_) | Value::WideInt(_), _) => Role::Number,
            (Value::String(_), _) if key == "class" => Role::Class,
            (Value::String(_), _) => Role::String,
            _ => return,
        };
        tokens.extend(member.value_span().and_then(|span| Token::new(span, role)));
    });
}

/// Each token relative to the one before it. None may span lines.
fn encode(text: &str, tokens: &[Token]) -> Vec<lsp::SemanticToken> {
    let units = |text: &str| text.encode_utf16().count() as u32;
    let (mut encoded, mut previous) = (Vec::new(), 0);
    for token in tokens {
        let mut end = token.span.start();
        for line in text[token.span.range()].split_inclusive('\n') {
            end += line.len();
            let start = end - line.trim_start().len();
            let Some(since) = text.get(previous..start).filter(|_| start < end) else { continue };
            encoded.push(lsp::SemanticToken {
                delta_line: since.matches('\n').count() as u32,
                delta_start: units(since.rsplit('\n').next().unwrap_or_default()),
                length: units(line.trim()),
                token_type: token.ty as u32,
                token_modifiers_bitset: token.defines.into(),
            });
            previous = start;
        }
    }
    encoded
}
