//! What may come next on a line of a body.

use lsp_types::CompletionItemKind as ItemKind;

use super::Completions;
use crate::model::{BlockFlag, InstructionFlag, Keyword, MemoryFlag, Ordering, RegisterFlag};
use crate::syntax::parse::words::{Role, words};
use crate::target::tables::NameKind;

const IN_MEMORY_OPERANDS: [&str; 8] =
    ["load", "store", "from", "into", "on", "align", "basealign", "addrspace"];

pub(super) fn offer(offers: &mut Completions<'_>) {
    let (document, line) = (offers.document, offers.line_before());
    let (before, words) = (document.slice(line), words(document.text(), line.range(), &[]));
    let has = |role| words.iter().any(|word| word.role == role);
    let spellings: Vec<_> = words.iter().map(|word| document.slice(word.span)).collect();
    if spellings.last().is_some_and(|last| last.starts_with(';')) || offers.add_operands() {
        return;
    }
    let last_bracket = spellings.iter().rposition(|&word| word == "(" || word == ")");
    let open = last_bracket.filter(|&at| spellings[at] == "(");
    let called = open.and_then(|at| spellings[..at].last().copied());

    match called {
        Some("intrinsic") if before.ends_with('@') => {
            offers.add_names(ItemKind::CONSTANT, NameKind::Intrinsic);
        }
        _ if before.ends_with('@') => {
            let module = document.module();
            offers.add(ItemKind::MODULE, module.functions().map(|it| it.name().as_str()));
        }
        _ if spellings.contains(&"::") => {
            if !before.ends_with(':') {
                offers.add(ItemKind::KEYWORD, IN_MEMORY_OPERANDS);
                keywords::<MemoryFlag>(offers);
                keywords::<Ordering>(offers);
            }
        }
        Some(_) if has(Role::BlockLabel) => keywords::<BlockFlag>(offers),
        Some("target-flags") => {
            offers.add_names(ItemKind::ENUM_MEMBER, NameKind::DirectFlag);
            offers.add_names(ItemKind::ENUM_MEMBER, NameKind::BitmaskFlag);
        }
        Some(_) => {}
        None if has(Role::BlockLabel)
            || matches!(spellings[..], ["successors" | "liveins", ..]) => {}
        None if before.ends_with(':') => offers.add_classes(),
        None if has(Role::Opcode) => {
            register_flags(offers);
            offers.add_names(ItemKind::CONSTANT, NameKind::Mask);
        }
        None => {
            offers.add_names(ItemKind::FUNCTION, NameKind::Opcode);
            keywords::<InstructionFlag>(offers);
            if !spellings.contains(&"=") {
                register_flags(offers);
            }
            if words.is_empty() {
                offers.add(ItemKind::PROPERTY, ["successors", "liveins"]);
            }
        }
    }
}

fn keywords<K: Keyword>(offers: &mut Completions<'_>) {
    offers.add(ItemKind::KEYWORD, K::ALL.iter().map(|it| it.keyword()));
}

fn register_flags(offers: &mut Completions<'_>) {
    keywords::<RegisterFlag>(offers);
    offers.add(ItemKind::KEYWORD, ["implicit-def"]);
}
