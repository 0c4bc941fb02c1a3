//! The tokens of a function's body.

use logos::{Lexer, Logos};

use crate::model::name::is_name_byte;
use crate::model::{InlineMetadata, Name, Span};

#[derive(Clone, Copy, Debug)]
pub(super) struct Token(pub Kind, pub Span);

/// Stack objects whose names llc prints without quotes although they need them, sorted by id.
pub(crate) type OddStackNames<'a> = &'a [(u32, Name)];

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(extras = OddStackNames<'s>)]
#[logos(skip r"[ \t\r]+")]
#[logos(subpattern string = r#""[^"\n]*""#)]
#[logos(subpattern word = r"[A-Za-z_][A-Za-z0-9_.$-]*")]
#[logos(subpattern ir_name = r"[0-9]+|[A-Za-z_.$-][A-Za-z0-9_.$-]*|(?&string)|<badref>")]
pub(super) enum Kind {
    #[token("\n")]
    Newline,
    #[token(";")]
    Semicolon,
    #[token("{")]
    OpenBrace,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token("::")]
    DoubleColon,
    #[token("=")]
    Equals,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("<")]
    Less,
    #[token(">")]
    Greater,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("/*", block_comment)]
    BlockComment,
    #[regex("(?&word)")]
    Word,
    #[regex("(?&string)")]
    String,
    #[regex(r"\.[ \t]*((?&word)|(?&string))")]
    DotName,
    #[regex("-?[0-9]+")]
    Number,
    #[regex("0[xX][0-9a-fA-F]+")]
    HexNumber,
    #[regex(r"\$([A-Za-z0-9_$-]+|(?&string))")]
    #[regex("%([0-9]+|[A-Za-z_$-][A-Za-z0-9_$-]*|(?&string))")]
    Register,
    #[regex(r"%bb\.[0-9]+", label)]
    Block,
    #[regex(r"%stack\.[0-9]+", stack_label)]
    Stack,
    #[regex(r"%fixed-stack\.[0-9]+")]
    FixedStack,
    #[regex(r"%const\.[0-9]+")]
    Constant,
    #[regex(r"%jump-table\.[0-9]+")]
    JumpTable,
    #[regex(r"%subreg\.([A-Za-z0-9_.$-]+|(?&string))")]
    SubRegister,
    #[regex("@(?&ir_name)")]
    Global,
    #[regex("&([A-Za-z0-9_.$-]*|(?&string))")]
    External,
    #[token("<mcsymbol ", mc_symbol)]
    McSymbol,
    #[regex(r"%ir\.(?&ir_name)")]
    IrValue,
    #[regex(r"%ir-block\.(?&ir_name)|<ir-block badref>")]
    IrBlock,
    #[regex(r"`[^`\n]*`")]
    IrConstant,
    #[regex(r"![ \t]*[0-9]+|<0x[0-9a-fA-F]+>")]
    #[token("!DI", inline_metadata)]
    Metadata,
    #[regex("![a-z][a-z.]*")]
    MetadataKey,
    #[regex("<unknown( (bitmask )?target flag)?>")]
    Placeholder,
    #[token("<badreg>")]
    BadRegister,
    #[token("<unserializable cfi directive>")]
    Cfi,
    /// The printer's spelling of an unknown directive that would not read back bare.
    #[regex("<cfi (?&string)>")]
    UnknownCfi,

    /// Text that is no token.
    Unknown,

    // What a `Word` can turn out to be; see `keywords`.
    BlockLabel,
    IntType,
    TruthValue,
    Float,
    BlockFlag,
    InstructionFlag,
    RegisterFlag,
    MemoryFlag,
    Ordering,
    Preposition,
    AsmEffect,
    AsmGroup,
    Successors,
    LiveIns,
    IrBlockAddressTaken,
    Align,
    Sections,
    BlockId,
    CallFrameSize,
    TargetFlags,
    PreInstrSymbol,
    PostInstrSymbol,
    HeapAllocMarker,
    PcSections,
    Mmra,
    CfiType,
    DeactivationSymbol,
    DebugInstrNumber,
    DebugLocation,
    CustomRegMask,
    LiveOut,
    Intrinsic,
    IntPred,
    FloatPred,
    ShuffleMask,
    DbgInstrRef,
    LaneMask,
    TiedTo,
    Foldable,
    TargetIndex,
    BlockAddress,
    TiedDef,
    Load,
    Store,
    SyncScope,
    UnknownSize,
    StackWord,
    Got,
    JumpTableWord,
    ConstantPool,
    CallEntry,
    Custom,
    UnknownAddress,
    BaseAlign,
    AddrSpace,
}

/// So that many unclosed comments do not each search the rest of the body.
pub(super) const MAX_COMMENT_BYTES: usize = 1 << 14;

fn block_comment(lexer: &mut Lexer<Kind>) -> bool {
    // To llc, the star that opens a comment may also close it.
    let rest = &lexer.source().as_bytes()[lexer.span().end - 1..];
    let within_reach = &rest[..rest.len().min(MAX_COMMENT_BYTES)];
    memchr::memmem::find(within_reach, b"*/").map(|at| lexer.bump(at + 1)).is_some()
}

fn inline_metadata(lexer: &mut Lexer<Kind>) -> bool {
    let text = &lexer.source()[lexer.span().start..];
    let Some((_, length)) = InlineMetadata::read(text) else { return false };
    lexer.bump(length - "!DI".len());
    if text.starts_with("!DIExpression") {
        lexer.bump(gap_after_expression(&text.as_bytes()[length..]).unwrap_or(0));
    }
    true
}

/// The length of the white space that `rest` starts with, if the instruction goes on in a later line.
/// llc has its reader of IR take an expression, and that passes over the line end behind it.
pub(super) fn gap_after_expression(rest: &[u8]) -> Option<usize> {
    let next = rest.trim_ascii_start();
    let gap = &rest[..rest.len() - next.len()];
    (gap.contains(&b'\n') && matches!(next, [b',' | b':', ..])).then_some(gap.len())
}

/// The length of the quoted string that `text` starts with.
pub(super) fn string_length(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('"')?;
    inside.find(['"', '\n']).filter(|&end| inside[end..].starts_with('"')).map(|end| end + 2)
}

/// Takes the optional `.name` after a number.
fn label(lexer: &mut Lexer<Kind>) {
    if let Some(rest) = lexer.remainder().strip_prefix('.') {
        let plain = || rest.bytes().take_while(|&byte| is_name_byte(byte)).count();
        lexer.bump(1 + string_length(rest).unwrap_or_else(plain));
    }
}

/// Nothing marks the end of a name such as `tmp slot`, so it is taken from `stack:`.
fn stack_label(lexer: &mut Lexer<Kind>) {
    let odd_name = || {
        let id = lexer.slice()["%stack.".len()..].parse().ok()?;
        let name = odd_stack_name(lexer.extras, id)?;
        let after = lexer.remainder().strip_prefix('.')?.strip_prefix(&*name)?;
        after.bytes().next().is_none_or(|byte| !is_name_byte(byte)).then_some(name)
    };
    match odd_name() {
        Some(name) => lexer.bump(1 + name.len()),
        None => label(lexer),
    }
}

pub(crate) fn odd_stack_name(names: OddStackNames, id: u32) -> Option<Name> {
    names.binary_search_by_key(&id, |&(id, _)| id).ok().map(|index| names[index].1)
}

fn mc_symbol(lexer: &mut Lexer<Kind>) -> bool {
    mc_symbol_length(lexer.remainder()).map(|length| lexer.bump(length + 1)).is_some()
}

/// The length of the name after `<mcsymbol `. Without quotes it may hold a `>`, as `a<b>` does.
pub(crate) fn mc_symbol_length(text: &str) -> Option<usize> {
    if let Some(length) = string_length(text) {
        return text[length..].starts_with('>').then_some(length);
    }
    let ends_symbol = |after: &str| match after.trim_start_matches([' ', '\t', '\r']).bytes().next()
    {
        // A CFI directive's first argument follows its label with no space.
        Some(b'0'..=b'9' | b'$' | b'<') => !after.starts_with(' '),
        next => next.is_none_or(|byte| b"\n,:{+-/;".contains(&byte)),
    };
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'>', b'\n', bytes)
        .take_while(|&at| bytes[at] == b'>')
        .find(|&at| ends_symbol(&text[at + 1..]))
}
