//! Which words are keywords where. `load` is one after `::`, and an opcode before it.

use super::lexer::Kind;
use crate::model::name::{is_name_byte, is_word};
use crate::model::{
    AsmDialect, AsmEffect, AsmGroupKind, BlockFlag, CfiKeyword, Clause, FloatType, Instruction,
    InstructionFlag, Keyword, MemoryFlag, Name, OperandKind, Ordering, RegisterFlag,
};

fn is<K: Keyword>(word: &str) -> bool {
    K::from_keyword(word).is_some()
}

fn is_register_flag(word: &str) -> bool {
    word == "implicit-def" || is::<RegisterFlag>(word)
}

/// A word up to and including the opcode.
#[inline]
pub(super) fn before_operands(word: &str) -> Kind {
    match word {
        _ if word.as_bytes()[0].is_ascii_uppercase() => Kind::Word,
        "_" => Kind::Register,
        "successors" => Kind::Successors,
        "liveins" => Kind::LiveIns,
        _ if is_register_flag(word) => Kind::RegisterFlag,
        _ if is::<InstructionFlag>(word) => Kind::InstructionFlag,
        _ if matches!(word.as_bytes(), [b'b', b'b', b'.', b'0'..=b'9', ..]) => Kind::BlockLabel,
        _ => Kind::Word,
    }
}

/// So that each word of a long line does not search all the others.
const MAX_FLAGS: usize = 64;

/// Whether `word`, which `rest` follows, is a flag from a later release or a fork and not the opcode.
///
/// Flags and register masks are in lower case, so a word with a capital after it must be the opcode.
#[inline(always)]
pub(super) fn is_unknown_flag(word: &str, rest: &str) -> bool {
    could_be_unknown_flag(word) && leads_to_opcode(rest)
}

#[inline(always)]
fn could_be_unknown_flag(word: &str) -> bool {
    matches!(word.as_bytes(), [b'a'..=b'z', ..]) && is_no_keyword_in_lower_case(word)
}

fn is_no_keyword_in_lower_case(word: &str) -> bool {
    word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'))
        && before_operands(word) == Kind::Word
        && among_operands(word) == Kind::Word
}

fn leads_to_opcode(mut rest: &str) -> bool {
    for _ in 0..MAX_FLAGS {
        rest = rest.trim_start_matches([' ', '\t']);
        let (word, after) = rest.split_at(rest.bytes().take_while(|&it| is_name_byte(it)).count());
        if !is::<InstructionFlag>(word) && !could_be_unknown_flag(word) {
            return rest.starts_with('"') || is_surely_opcode(word);
        }
        rest = after;
    }
    false
}

fn is_surely_opcode(word: &str) -> bool {
    is_word(word)
        && word.contains(|c: char| c.is_ascii_uppercase())
        && among_operands(word) == Kind::Word
}

/// Whether without quotes the opcode would be taken for a flag, or an unknown flag for the opcode.
#[inline(always)]
pub(crate) fn opcode_needs_quotes(instruction: &Instruction) -> bool {
    let first_operand = || instruction.operands.get(instruction.leading_defs());
    match instruction.unknown_flags {
        Some(_) => !is_surely_opcode(&instruction.opcode),
        None => {
            could_be_unknown_flag(&instruction.opcode)
                && matches!(first_operand().map(|it| &it.kind), Some(&OperandKind::RegisterMask(mask))
                    if !NameContext::Operand.allows_bare(mask) || is_surely_opcode(&mask))
        }
    }
}

/// A word after the opcode, outside parentheses.
pub(super) fn among_operands(word: &str) -> Kind {
    match word {
        _ if is_register_flag(word) => Kind::RegisterFlag,
        "_" => Kind::Register,
        "true" | "false" => Kind::TruthValue,
        "target-flags" => Kind::TargetFlags,
        "pre-instr-symbol" => Kind::PreInstrSymbol,
        "post-instr-symbol" => Kind::PostInstrSymbol,
        "heap-alloc-marker" => Kind::HeapAllocMarker,
        "pcsections" => Kind::PcSections,
        "mmra" => Kind::Mmra,
        "cfi-type" => Kind::CfiType,
        "deactivation-symbol" => Kind::DeactivationSymbol,
        "debug-instr-number" => Kind::DebugInstrNumber,
        "debug-location" => Kind::DebugLocation,
        "CustomRegMask" => Kind::CustomRegMask,
        "liveout" => Kind::LiveOut,
        "intrinsic" => Kind::Intrinsic,
        "intpred" => Kind::IntPred,
        "floatpred" => Kind::FloatPred,
        "shufflemask" => Kind::ShuffleMask,
        "dbg-instr-ref" => Kind::DbgInstrRef,
        "lanemask" => Kind::LaneMask,
        "tiedto" => Kind::TiedTo,
        "foldable" => Kind::Foldable,
        "target-index" => Kind::TargetIndex,
        "blockaddress" => Kind::BlockAddress,
        _ if is::<FloatType>(word) => Kind::Float,
        _ if is::<CfiKeyword>(word) => Kind::Cfi,
        _ if is::<AsmEffect>(word) || is::<AsmDialect>(word) => Kind::AsmEffect,
        _ if is::<AsmGroupKind>(word) => Kind::AsmGroup,
        _ if word.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok()) => {
            Kind::IntType
        }
        _ => Kind::Word,
    }
}

/// The opcode whose first word is a CFI directive, even one that mirkit does not know.
pub(crate) const CFI_OPCODE: &str = "CFI_INSTRUCTION";

/// The length of the unknown CFI directive that `text` starts with, arguments included.
pub(super) fn directive_length(text: &str) -> usize {
    let text = text.split(['\n', ';', '{', '/', ':', '"']).next().unwrap_or_default();
    let is_argument = |piece: &&str| {
        piece.split_ascii_whitespace().next().is_some_and(|word| !Clause::KEYWORDS.contains(&word))
    };
    let length: usize = text.split(',').take_while(is_argument).map(|piece| piece.len() + 1).sum();
    text[..length.saturating_sub(1)].trim_ascii_end().len()
}

/// An unknown CFI directive with llc's spacing.
pub(super) fn respace_directive(text: &str) -> String {
    let respace = |piece: &str| Vec::from_iter(piece.split_ascii_whitespace()).join(" ");
    Vec::from_iter(text.split(',').map(respace)).join(", ")
}

/// Whether `text` reads back as that unknown directive after [`CFI_OPCODE`].
pub(crate) fn is_unknown_directive(text: &str) -> bool {
    let word = &text[..text.bytes().take_while(|&byte| is_name_byte(byte)).count()];
    is_word(word)
        && among_operands(word) == Kind::Word
        && directive_length(text) == text.len()
        && respace_directive(text) == text
}

/// A word in an operand's parentheses, or in a memory operand's inner ones.
pub(super) fn in_parentheses(word: &str) -> Kind {
    if word == "tied-def" { Kind::TiedDef } else { Kind::Word }
}

pub(super) fn in_memory_operand(word: &str) -> Kind {
    match word {
        "from" | "into" | "on" => Kind::Preposition,
        "align" => Kind::Align,
        "load" => Kind::Load,
        "store" => Kind::Store,
        "syncscope" => Kind::SyncScope,
        "unknown-size" => Kind::UnknownSize,
        "stack" => Kind::StackWord,
        "got" => Kind::Got,
        "jump-table" => Kind::JumpTableWord,
        "constant-pool" => Kind::ConstantPool,
        "call-entry" => Kind::CallEntry,
        "custom" => Kind::Custom,
        "unknown-address" => Kind::UnknownAddress,
        "basealign" => Kind::BaseAlign,
        "addrspace" => Kind::AddrSpace,
        _ if is::<MemoryFlag>(word) => Kind::MemoryFlag,
        _ if is::<Ordering>(word) => Kind::Ordering,
        _ => Kind::Word,
    }
}

pub(super) fn in_block_header(word: &str) -> Kind {
    match word {
        "ir-block-address-taken" => Kind::IrBlockAddressTaken,
        "align" => Kind::Align,
        "bbsections" => Kind::Sections,
        "bb_id" => Kind::BlockId,
        "call-frame-size" => Kind::CallFrameSize,
        _ if is::<BlockFlag>(word) => Kind::BlockFlag,
        _ => Kind::Word,
    }
}

/// Where a name stands, for telling whether it would be taken for a keyword there.
#[derive(Clone, Copy)]
pub(crate) enum NameContext {
    Opcode,
    Operand,
    InParentheses,
    AfterColon,
}

impl NameContext {
    /// Whether `name` reads back as that name here without quotes.
    #[inline(always)]
    pub(crate) fn allows_bare(self, name: Name) -> bool {
        let kind = || match self {
            Self::Opcode => before_operands(&name),
            Self::Operand => among_operands(&name),
            Self::InParentheses => in_parentheses(&name),
            Self::AfterColon => Kind::Word,
        };
        (name.is_simple() || is_word(&name)) && kind() == Kind::Word
    }
}
