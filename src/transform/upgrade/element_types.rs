//! The `elementtype` attributes that took the place of a typed pointer's pointee.

use std::ops::Range;

use super::pattern;
use crate::model::LlvmVersion;
use crate::model::ir_index::IrToken;

type Token = (IrToken, Range<usize>);

/// The exclusive loads and stores, whose last argument needs the attribute from LLVM 15.
const EXCLUSIVE_ACCESSES: &str = "@llvm.aarch64.ldxr.* @llvm.aarch64.ldaxr.* @llvm.aarch64.stxr.* \
    @llvm.aarch64.stlxr.* @llvm.arm.ldrex.* @llvm.arm.ldaex.* @llvm.arm.strex.* @llvm.arm.stlex.*";

/// The insertions that give each such argument of a call its attribute.
pub(super) fn missing(
    text: &str,
    tokens: &[Token],
    to: LlvmVersion,
) -> Vec<(Range<usize>, String)> {
    let word = |index: usize| tokens.get(index).map_or("", |(_, range)| &text[range.clone()]);
    let (mut edits, mut is_declaration, mut index) = (Vec::new(), false, 0);
    while index < tokens.len() {
        let is_exclusive =
            tokens[index].0 == IrToken::Global && pattern::matches(EXCLUSIVE_ACCESSES, word(index));
        let is_constraints =
            word(index).starts_with('"') && index > 0 && word(index - 1).starts_with('"');
        let needs = (is_exclusive && !is_declaration && to.major() >= 15)
            || (is_constraints && to.major() >= 14);
        is_declaration =
            word(index) == "declare" || is_declaration && tokens[index].0 != IrToken::Global;
        if needs && word(index + 1) == "(" {
            let (arguments, length) = arguments(text, &tokens[index + 1..]);
            let indirect: Vec<_> = match is_exclusive {
                true => (1..=arguments.len()).map(|number| number == arguments.len()).collect(),
                false => indirect_arguments(word(index)).collect(),
            };
            let pointers =
                arguments.into_iter().zip(indirect).filter(|(_, is_indirect)| *is_indirect);
            edits.extend(pointers.filter_map(|(argument, _)| attribute(text, argument)));
            index += length;
        }
        index += 1;
    }
    edits
}

/// For each argument of inline assembly with these constraints, whether it is an address.
fn indirect_arguments(constraints: &str) -> impl Iterator<Item = bool> {
    let takes_argument = |it: &&str| !it.starts_with(['~', '=', '!']) || it.contains('*');
    constraints.trim_matches('"').split(',').filter(takes_argument).map(|it| it.contains('*'))
}

/// The arguments in the parentheses that `tokens` starts with, and how many tokens those span.
fn arguments(text: &str, tokens: &[Token]) -> (Vec<Range<usize>>, usize) {
    let (mut arguments, mut depth, mut start) = (Vec::new(), 0, tokens[0].1.end);
    for (index, pair) in tokens.windows(2).enumerate() {
        let (this, next) = (&pair[0].1, &pair[1].1);
        depth += match &text[this.clone()] {
            "(" | "[" | "{" | "<" => 1,
            ")" | "]" | "}" | ">" => -1,
            _ => 0,
        };
        let closes = depth == 1 && pair[1].0 == IrToken::Close;
        if closes || depth == 1 && text[this.end..next.start].contains(',') {
            arguments.push(start..this.end);
            start = next.start;
        }
        if closes {
            return (arguments, index + 1);
        }
    }
    (Vec::new(), tokens.len())
}

/// `elementtype(i32)` after the type of `i32* %p`.
fn attribute(text: &str, argument: Range<usize>) -> Option<(Range<usize>, String)> {
    let spelt = Some(&text[argument.clone()]).filter(|spelt| !spelt.contains("elementtype"))?;
    let mut depth = 0;
    let stars = spelt.char_indices().filter(|&(_, c)| {
        depth += i32::from("([{<".contains(c)) - i32::from(")]}>".contains(c));
        c == '*' && depth == 0
    });
    let (star, _) = stars.last()?;
    let pointee = spelt[..star].trim();
    let in_space = pointee
        .rsplit_once("addrspace")
        .filter(|(_, rest)| !rest.contains('*') && rest.ends_with(')'));
    let pointee =
        in_space.map_or(pointee, |(pointee, _)| pointee.trim()).replace("x86_mmx", "<1 x i64>");
    let at = argument.start + star + 1;
    Some((at..at, format!(" elementtype({pointee})")))
}
