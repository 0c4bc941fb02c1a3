//! What each token of a body is for. Unlike the model, this has an answer for half-typed lines.

use std::ops::Range;

use super::lexer::{Kind, OddStackNames, Token};
use super::line_end;
use super::tokens::Tokens;
use crate::model::Span;
use crate::support::sort;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Word {
    pub role: Role,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Opcode,
    Keyword,
    /// A virtual register that is written.
    VirtualDef,
    VirtualUse,
    Physical,
    /// A class or a bank.
    Class,
    SubRegister,
    Type,
    /// `bb.1`
    BlockLabel,
    /// `%bb.1`
    Block,
    /// A stack object, a constant or a jump table.
    Slot,
    /// A global, a symbol or a value of the IR.
    Symbol,
    Metadata,
    /// A number, or a mnemonic for one.
    Number,
    String,
    Comment,
    /// A mask, a predicate, a target flag or the like.
    Name,
    Punctuation,
}

/// The words of those lines of a body, in order.
pub(crate) fn words(text: &str, lines: Range<usize>, odd_names: OddStackNames<'_>) -> Vec<Word> {
    let (text, mut at, mut words) = (&text[..lines.end], lines.start, Vec::new());
    while at < text.len() {
        at = statement(text, at, odd_names, &mut words);
        if text[at..].starts_with(';') {
            let comment = text[at..line_end(text, at)].trim_ascii_end();
            words.push(Word { role: Role::Comment, span: Span::new(at, at + comment.len()) });
        }
        if text[at..].starts_with([';', '\n']) {
            at = line_end(text, at);
        }
    }
    words
}

/// Adds the words of the instruction, header or list at `start`, and returns where it ends.
fn statement(text: &str, start: usize, names: OddStackNames<'_>, words: &mut Vec<Word>) -> usize {
    let first = words.len();
    let mut tokens = Tokens::new(text, start, names);
    let (mut previous, mut follows_def) = (None, false);
    while let Some((_, Token(kind, span), _)) = tokens.next() {
        let spelling = &text[span.range()];
        let role = match kind {
            _ if tokens.opcode == Some(span) => Role::Opcode,
            Kind::Word if previous == Some(Kind::Colon) => Role::Class,
            Kind::Word if tokens.depth > 0 && is_type(spelling) => Role::Type,
            Kind::Register if !spelling.starts_with('%') => Role::Physical,
            Kind::Register if follows_def || tokens.opcode.is_none() => Role::VirtualDef,
            Kind::DotName if previous == Some(Kind::Register) => Role::SubRegister,
            _ => role_of(kind),
        };
        words.push(Word { role, span });
        follows_def = kind == Kind::RegisterFlag
            && (follows_def || matches!(spelling, "def" | "implicit-def"));
        previous = Some(kind);
    }
    if !tokens.comments.is_empty() {
        words.extend(tokens.comments.iter().map(|&span| Word { role: Role::Comment, span }));
        sort::by_key(&mut words[first..], |word| word.span);
    }
    tokens.end()
}

fn is_type(word: &str) -> bool {
    let bits = word.strip_prefix(['s', 'p', 'i', 'f']);
    bits.is_some_and(|bits| bits.parse::<u32>().is_ok()) || matches!(word, "x" | "vscale")
}

fn role_of(kind: Kind) -> Role {
    use Kind::*;
    match kind {
        Register => Role::VirtualUse,
        BadRegister => Role::Physical,
        SubRegister => Role::SubRegister,
        IntType => Role::Type,
        BlockLabel => Role::BlockLabel,
        Block => Role::Block,
        Stack | FixedStack | Constant | JumpTable => Role::Slot,
        Global | External | McSymbol | IrValue | IrBlock | IrConstant => Role::Symbol,
        Metadata | MetadataKey => Role::Metadata,
        Number | HexNumber | Float | TruthValue | DotName => Role::Number,
        String => Role::String,
        Word | Placeholder => Role::Name,
        OpenBrace | Comma | Colon | DoubleColon | Equals | Open | Close | Less | Greater | Plus
        | Minus | Unknown => Role::Punctuation,
        _ => Role::Keyword,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn roles(text: &str) -> String {
        let words = words(text, 0..text.len(), &[]).into_iter();
        let shown = words.filter(|word| word.role != Role::Punctuation);
        let shown = shown.map(|word| format!("{:?}={}", word.role, &text[word.span.range()]));
        shown.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_word_has_the_role_of_its_place() {
        assert_eq!(
            roles("%0.lo:gpr(s32) = nsw load /* é */ %1, def dead %2 :: (load (s8)) ; x\r\n"),
            "VirtualDef=%0 SubRegister=.lo Class=gpr Type=s32 Keyword=nsw Opcode=load \
             Comment=/* é */ VirtualUse=%1 Keyword=def Keyword=dead VirtualDef=%2 Keyword=load \
             Type=s8 Comment=; x"
        );
    }

    #[test]
    fn a_bad_line_does_not_spoil_the_next() {
        assert_eq!(
            roles("bb.0: ADD (é, \"\n  B %bb.0 {\n}  "),
            "BlockLabel=bb.0 Opcode=ADD Opcode=B Block=%bb.0"
        );
    }
}
