//! What the word under the cursor means.

mod entity;
mod immediate;
mod liveness;
mod source;
mod target;

use std::fmt::Display;

use lsp_types::{self as lsp, MarkupContent, MarkupKind};

pub(super) use target::signature;

use super::document::{Document, touches};
use super::mentions::Mentions;
use super::navigate::ir_definition;
use crate::model::keys::{self, Shape, WhenOmitted};
use crate::model::yaml::Member;
use crate::model::{Entity, Function, Releases, Span};
use crate::syntax::parse::words::Role;

pub(super) fn at(document: &Document<'_>, params: &lsp::HoverParams) -> Option<lsp::Hover> {
    let offset = document.offset(params.text_document_position_params.position);
    let function = document.function_at(offset)?;
    let (span, value) = of_mention(document, function, offset)
        .or_else(|| of_word(document, function, offset))
        .or_else(|| of_key(document, function.properties().members(), keys::FUNCTION, offset))?;
    let contents = lsp::HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value });
    Some(lsp::Hover { contents, range: Some(document.range(span)) })
}

type Answer = Option<(Span, String)>;

fn of_mention(document: &Document<'_>, function: &Function, offset: usize) -> Answer {
    let (here, all) = Mentions::around(document, offset)?;
    let edge = entity::edge(document, function, offset);
    let mut text = edge.or_else(|| entity::describe(document, function, here.entity, &all))?;
    if let Entity::Register(register) = here.entity {
        text += &liveness::describe(document, function, register, here.span);
    }
    Some((here.span, text))
}

fn of_word(document: &Document<'_>, function: &Function, offset: usize) -> Answer {
    let mut words = document.body_words(function).into_iter();
    let word = words.rfind(|it| it.role != Role::Punctuation && touches(it.span, offset))?;
    let spelling = document.slice(word.span);
    let text = match word.role {
        Role::Opcode => target::opcode(document.tables(), spelling).or_else(|| {
            let why = document.report().unchecked()?;
            Some(format!("Not known: {why}. A RUN line or the IR's triple names the target."))
        }),
        Role::Class => target::class(document.tables(), spelling),
        Role::Symbol | Role::Metadata => {
            ir_definition(document, spelling).map(|it| excerpt("llvm", document.slice(it)))
        }
        Role::Number => entity::edge(document, function, offset)
            .or_else(|| immediate::describe(document, function, word.span)),
        _ => None,
    };
    let has_source = matches!(word.role, Role::Opcode | Role::Metadata);
    let source = has_source.then(|| source::location(document, function, word.span)).flatten();
    Some((word.span, text.into_iter().chain(source).reduce(|all, next| all + "\n\n" + &next)?))
}

fn of_key<'m>(
    document: &Document<'_>,
    mut members: impl Iterator<Item = &'m Member>,
    shape: Shape,
    offset: usize,
) -> Answer {
    let here = |span: Option<Span>| span.filter(|&span| touches(span, offset));
    let member = members.find(|it| here(it.key_span()).or(here(it.value_span())).is_some())?;
    if let Some(span) = here(member.key_span()) {
        let key = shape.key(member.key())?;
        let absence = match key.absence {
            WhenOmitted::Zero => "Optional.".into(),
            WhenOmitted::Default(value) => format!("Defaults to `{value}`."),
            WhenOmitted::Computed => "Computed by llc when absent.".into(),
            WhenOmitted::Required => "Required.".into(),
        };
        return Some((span, format!("`{}`: {absence}{}", key.name, releases(key.releases))));
    }
    match member.value().collection() {
        Some(inner) => of_key(document, inner.members(), shape.of_member(member.key)?, offset),
        None if member.key() == "class" => {
            let class = target::class(document.tables(), &member.value().as_text()?);
            member.value_span().zip(class)
        }
        None => None,
    }
}

fn releases(releases: Releases) -> String {
    let (oldest, newest) = (releases.oldest(), releases.newest());
    match releases {
        Releases::ALL => String::new(),
        _ if releases == Releases::since(oldest.major()) => format!(" From LLVM {oldest}."),
        _ => format!(" LLVM {oldest} to {newest}."),
    }
}

/// A hover is read at a glance, so longer lists and excerpts are cut.
const MAX_LISTED: usize = 16;
const MAX_EXCERPT_BYTES: usize = 600;

/// The file's own text as a block of code, which no backquotes in it can close.
fn excerpt(language: &str, text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(MAX_EXCERPT_BYTES)];
    let ellipsis = if shown.len() < text.len() { "…" } else { "" };
    let longest_run = shown.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{shown}{ellipsis}\n{fence}")
}

/// The same for a name within a sentence.
fn code(text: &str) -> String {
    crate::support::diagnostic::quote(&text.replace('`', "'"))
}

/// A paragraph `title: a, b`, or nothing if there are no items.
fn listing(title: &str, items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(MAX_LISTED).map(|item| item.to_string()).collect();
    match items.count() {
        _ if shown.is_empty() => String::new(),
        0 => format!("\n\n{title}: {}", shown.join(", ")),
        more => format!("\n\n{title}: {} and {more} more", shown.join(", ")),
    }
}
