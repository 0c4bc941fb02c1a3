//! Finds the names in LLVM IR from its tokens alone, so that it works for every release's syntax.

use std::ops::Range;

use logos::Logos;

use super::IrName;

/// A top-level item of the IR.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IrItem {
    /// What it is.
    pub kind: IrItemKind,
    /// Its name or number, without the sigil.
    pub name: Option<IrName>,
    /// Its bytes in [`Ir::text`](super::Ir::text), from its first token to its last.
    pub range: Range<usize>,
}

/// The kinds of top-level item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IrItemKind {
    /// `define ... @f(...) { ... }`
    Definition,
    /// `declare ... @f(...)`
    Declaration,
    /// `@g = ...`: a variable, an alias or an ifunc.
    Global,
    /// `%t = type ...`
    Type,
    /// `$c = comdat ...`
    Comdat,
    /// `attributes #0 = { ... }`
    Attributes,
    /// `!0 = ...` or `!name = ...`
    Metadata,
    /// `target triple = ...` and its like.
    Other,
}

/// A token of LLVM IR. What no one needs, such as a comma or a comment, is skipped.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip(r"[ \t\r\n,*]+|;[^\n]*", allow_greedy = true))]
#[logos(subpattern name = r#"[-a-zA-Z$._0-9\\]+|"[^"]*""#)]
pub(crate) enum IrToken {
    #[regex("@(?&name)")]
    Global,
    #[regex("%(?&name)")]
    Local,
    #[regex(r"\$(?&name)", priority = 9)]
    Comdat,
    #[regex(r"![-a-zA-Z$._0-9\\]+")]
    Metadata,
    #[regex("#[0-9]+")]
    Attributes,
    /// A block's label, or a field's name in a metadata node.
    #[regex("(?&name):")]
    Label,
    /// A keyword, a number or a string.
    #[regex("(?&name)")]
    Word,
    #[token("=")]
    Equals,
    #[regex(r"[({\[]")]
    Open,
    #[regex(r"[)}\]]")]
    Close,
    #[regex("[!<>#]")]
    Punctuation,
}

pub(crate) fn tokens(text: &str) -> impl Iterator<Item = (IrToken, Range<usize>)> {
    IrToken::lexer(text).spanned().filter_map(|(token, range)| Some((token.ok()?, range)))
}

/// Whether `text` has the token `spelling`, outside its strings and comments.
pub(crate) fn has_token(text: &str, spelling: &str) -> bool {
    text.contains(spelling) && tokens(text).any(|(_, range)| text[range] == *spelling)
}

/// The value of the string attribute `"key"="value"` in `text`.
pub(crate) fn string_attribute<'t>(text: &'t str, key: &str) -> Option<&'t str> {
    let words = Vec::from_iter(tokens(text).map(|(_, range)| &text[range]));
    let string = |word: &'t str| word.strip_prefix('"')?.strip_suffix('"');
    string(words.windows(3).find(|it| string(it[0]) == Some(key) && it[1] == "=")?[2])
}

/// All of a definition before the brace of its body. Those of types stand before the name or in
/// parentheses.
pub(crate) fn header(definition: &str) -> &str {
    let mut depth = 0;
    let mut after_name = tokens(definition).skip_while(|(token, _)| *token != IrToken::Global);
    let brace = after_name.find(|(token, range)| {
        depth += i32::from(*token == IrToken::Open) - i32::from(*token == IrToken::Close);
        depth == 1 && &definition[range.clone()] == "{"
    });
    brace.map_or(definition, |(_, brace)| &definition[..brace.start])
}

/// What matters inside brackets, which hold most of the IR and start no item.
#[derive(Logos)]
#[logos(skip(r#"[^;"(){}\[\]]+|;[^\n]*|"[^"]*""#, allow_greedy = true))]
enum Bracket {
    #[regex(r"[({\[]")]
    Open,
    #[regex(r"[)}\]]")]
    Close,
}

/// How much of `text` belongs to a bracket that was opened just before it.
fn rest_of_group(text: &str) -> usize {
    let mut depth = 1usize;
    for (bracket, range) in Bracket::lexer(text).spanned() {
        match bracket {
            Ok(Bracket::Open) => depth += 1,
            Ok(Bracket::Close) if depth == 1 => return range.end,
            Ok(Bracket::Close) => depth -= 1,
            Err(()) => {}
        }
    }
    text.trim_ascii_end().len()
}

pub(crate) fn items(text: &str) -> Vec<IrItem> {
    let (mut items, mut lexer) = (Vec::<IrItem>::new(), IrToken::lexer(text));
    while let Some(token) = lexer.next() {
        let Ok(token) = token else { continue };
        if token == IrToken::Open {
            lexer.bump(rest_of_group(lexer.remainder()));
        }
        let (spelling, range) = (lexer.slice(), lexer.span());
        let kind = kind_started_by(token, spelling, lexer.remainder());
        items.extend(kind.map(|kind| IrItem { kind, name: None, range: range.clone() }));
        if let Some(item) = items.last_mut() {
            item.range.end = range.end;
            let name = || match item.kind {
                // A bracket that is left open in the type may hide the name.
                IrItemKind::Definition | IrItemKind::Declaration => {
                    let (_, name) = tokens(spelling).find(|&(it, _)| it == IrToken::Global)?;
                    Some(&spelling[name])
                }
                IrItemKind::Attributes => (token == IrToken::Attributes).then_some(spelling),
                IrItemKind::Other => None,
                _ => kind.map(|_| spelling),
            };
            item.name = item.name.or_else(|| IrName::read(&name()?[1..]));
        }
    }
    items
}

fn kind_started_by(token: IrToken, spelling: &str, rest: &str) -> Option<IrItemKind> {
    let is_before = |next| tokens(rest).next().is_some_and(|(token, _)| token == next);
    Some(match (token, spelling) {
        (IrToken::Word, "define") => IrItemKind::Definition,
        (IrToken::Word, "declare") => IrItemKind::Declaration,
        (IrToken::Word, "attributes") => IrItemKind::Attributes,
        (IrToken::Word, "source_filename" | "module" | "uselistorder" | "uselistorder_bb") => {
            IrItemKind::Other
        }
        // Before a parenthesis, `target` is a type.
        (IrToken::Word, "target") if is_before(IrToken::Word) => IrItemKind::Other,
        (IrToken::Global, _) if is_before(IrToken::Equals) => IrItemKind::Global,
        (IrToken::Local, _) if is_before(IrToken::Equals) => IrItemKind::Type,
        (IrToken::Comdat, _) if is_before(IrToken::Equals) => IrItemKind::Comdat,
        (IrToken::Metadata, _) if is_before(IrToken::Equals) => IrItemKind::Metadata,
        _ => return None,
    })
}

/// Whether a word before a function's name is its calling convention.
pub(crate) fn is_convention(word: &str) -> bool {
    const STARTS: [&str; 6] = ["cc", "amdgpu_", "aarch64_", "ptx_", "riscv_", "spir_"];
    word.ends_with("cc") || STARTS.iter().any(|start| word.starts_with(start))
}
