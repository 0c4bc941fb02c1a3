//! Completion. It goes by the text before the cursor, since that line seldom parses.

mod body;
mod keys;

use std::collections::BTreeSet;

use lsp_types::{self as lsp, CompletionItem, CompletionItemKind as ItemKind, Position};

use super::document::{Document, body_span, touches};
use super::hover::signature;
use super::mentions::{Mentions, RESERVED};
use crate::model::Entity;
use crate::model::Span;
use crate::target::tables::NameKind;

/// AMDGPU has some 50,000 opcodes. An editor asks again as the word grows.
const MAX_ITEMS: usize = 300;

pub(super) fn options() -> lsp::CompletionOptions {
    let triggers = ["%", "$", ":", ".", "@"].map(String::from);
    lsp::CompletionOptions { trigger_characters: Some(triggers.into()), ..Default::default() }
}

pub(super) fn at(document: &Document<'_>, position: Position) -> Option<lsp::CompletionResponse> {
    let cursor = document.offset(position);
    let is_in_word = |it: char| it.is_ascii_alphanumeric() || "_-.$%".contains(it);
    let typed = Span::new(document.text()[..cursor].trim_end_matches(is_in_word).len(), cursor);
    let mut offers = Completions { document, typed, found: Vec::new() };

    // A block scalar ends at the first line that is not indented.
    let line = document.slice(document.lines_of(typed));
    let is_in =
        |span: Option<Span>| line.starts_with(' ') && span.is_some_and(|it| touches(it, cursor));
    if is_in(document.function_at(cursor).and_then(body_span)) {
        body::offer(&mut offers);
    } else if !is_in(document.module().ir().and_then(|ir| ir.span())) {
        keys::offer(&mut offers);
    }
    Some(lsp::CompletionResponse::List(offers.into_list()))
}

/// The words that could stand in place of what has been typed.
struct Completions<'d> {
    document: &'d Document<'d>,
    typed: Span,
    found: Vec<(String, ItemKind)>,
}

impl<'d> Completions<'d> {
    fn typed(&self) -> &'d str {
        self.document.slice(self.typed)
    }

    /// The line, up to the word that is being typed.
    fn line_before(&self) -> Span {
        Span::new(self.document.lines_of(self.typed).start(), self.typed.start())
    }

    /// Offers those of `words` that start with what is typed, in either case.
    fn add(&mut self, kind: ItemKind, words: impl IntoIterator<Item = impl AsRef<str>>) {
        let typed = self.typed();
        let fits =
            |word: &str| word.get(..typed.len()).is_some_and(|it| it.eq_ignore_ascii_case(typed));
        let fitting = words.into_iter().filter(|word| fits(word.as_ref()));
        self.found.extend(fitting.map(|word| (word.as_ref().to_owned(), kind)));
    }

    fn add_names(&mut self, kind: ItemKind, names: NameKind) {
        self.add(kind, self.document.tables().names(names));
    }

    fn add_classes(&mut self) {
        self.add_names(ItemKind::CLASS, NameKind::Class);
        self.add_names(ItemKind::CLASS, NameKind::Bank);
        self.add(ItemKind::CLASS, ["_"]);
    }

    /// Offers what may follow a `$` or a `%`, and returns whether one was typed.
    fn add_operands(&mut self) -> bool {
        if !self.typed().starts_with(['$', '%']) {
            return false;
        }
        let (document, cursor) = (self.document, self.typed.end());
        let mentions = document.function_at(cursor).map(|it| Mentions::of(document, it));
        let others =
            mentions.iter().flat_map(Mentions::iter).filter(|it| !touches(it.span, cursor));
        let entities: BTreeSet<_> = others.map(|mention| mention.entity).collect();
        self.add(ItemKind::VARIABLE, entities.iter().map(Entity::to_string));

        let registers = document.tables().names(NameKind::Register).chain(["noreg"]);
        self.add(ItemKind::VARIABLE, registers.map(|name| format!("${name}")));
        if let Some((head, _)) = self.typed().split_once('.')
            && self.found.is_empty()
            && (head == "%subreg" || !RESERVED.contains(&&head[1..]))
        {
            self.typed = self.typed.skip(head.len() + 1);
            self.add_names(ItemKind::ENUM_MEMBER, NameKind::SubRegisterIndex);
        }
        true
    }

    fn into_list(mut self) -> lsp::CompletionList {
        self.found.sort_by(|(a, _), (b, _)| (a.len(), a).cmp(&(b.len(), b)));
        self.found.dedup_by(|(a, _), (b, _)| a == b);
        let (is_incomplete, tables) = (self.found.len() > MAX_ITEMS, self.document.tables());
        let item = |(rank, (word, kind)): (usize, (String, ItemKind))| {
            let opcode = (kind == ItemKind::FUNCTION).then(|| tables.opcode(&word)).flatten();
            let ending = if kind == ItemKind::PROPERTY { ": " } else { "" };
            CompletionItem {
                kind: Some(kind),
                detail: opcode.map(|opcode| signature(&word, opcode)),
                sort_text: Some(format!("{rank:03}")),
                text_edit: Some(self.document.edit(self.typed, format!("{word}{ending}")).into()),
                label: word,
                ..Default::default()
            }
        };
        let items = self.found.into_iter().take(MAX_ITEMS).enumerate().map(item).collect();
        lsp::CompletionList { is_incomplete, items }
    }
}
