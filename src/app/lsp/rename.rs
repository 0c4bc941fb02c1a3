//! Renaming a virtual register, and renumbering a block or a slot.

use lsp_types::{self as lsp, Position, TextEdit};

use super::document::Document;
use super::mentions::{Kind, Mention, Mentions, RESERVED};
use crate::model::{Entity, Function, Register, Span};
use crate::support::diagnostic::quote;
use crate::syntax::parse::words::Role;

fn renamable(document: &Document<'_>, position: Position) -> Option<(Mention, Mentions)> {
    let found = Mentions::around(document, document.offset(position));
    found.filter(|(here, _)| !matches!(here.entity, Entity::Register(it) if !it.is_virtual()))
}

pub(super) fn prepare(
    document: &Document<'_>,
    position: Position,
) -> Option<lsp::PrepareRenameResponse> {
    let (here, _) = renamable(document, position)?;
    // The range must hold the cursor, which may be on the `%bb.` or on the IR's name.
    let (range, placeholder) = (document.range(here.span), document.slice(here.id).to_owned());
    Some(lsp::PrepareRenameResponse::RangeWithPlaceholder { range, placeholder })
}

pub(super) fn rename(
    document: &Document<'_>,
    params: &lsp::RenameParams,
) -> Result<lsp::WorkspaceEdit, String> {
    let (here, all) = renamable(document, params.text_document_position.position).ok_or(
        "only virtual registers, blocks, stack objects, constants and jump tables can be renamed",
    )?;
    let name = params.new_name.trim().trim_start_matches('%');
    let name = name.strip_prefix(&here.entity.prefix()[1..]).unwrap_or(name);
    let renamed = read_name(here.entity, name)?;
    // In the keys, llc would read `010` as octal.
    let name = &name.parse().map_or(name.to_owned(), |number: u32| number.to_string());
    if renamed != here.entity && all.naming(renamed).next().is_some() {
        return Err(format!("this function already has {}", quote(&renamed.to_string())));
    }

    let gains_name = matches!(renamed, Entity::Register(Register::Named(_)));
    let mut edits = Vec::new();
    for mention in all.naming(here.entity) {
        match mention.kind {
            Kind::Value(key) if gains_name => {
                return Err(format!("{} is a `{key}`, where llc reads only a number", here.entity));
            }
            Kind::Entry(entry) if gains_name => {
                let function = document.function_at(entry.start()).expect("it has this entry");
                edits.extend(unlist(document, function, entry, here.entity)?);
            }
            _ => edits.push(document.edit(mention.id, name)),
        }
    }
    edits.sort_by_key(|edit| edit.range.start);
    Ok(document.workspace_edit(edits))
}

fn read_name(old: Entity, name: &str) -> Result<Entity, String> {
    let is_word = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || "_-$".contains(it));
    match (name.parse(), old) {
        (Ok(number), _) if !name.starts_with('+') => Ok(old.numbered(number)),
        // With a sub-register after it, `%stack.sub0` would be taken for something else.
        _ if RESERVED.contains(&name) => Err(format!("llc reserves `%{name}`")),
        (_, Entity::Register(_)) if is_word => Ok(Entity::Register(Register::Named(name.into()))),
        (_, Entity::Register(_)) => Err(format!(
            "{} is neither a number nor a name of letters, digits, `_`, `-` and `$`",
            quote(name)
        )),
        _ => Err(format!("give {old} a new number: any name after the number is the IR's")),
    }
}

/// `registers:` takes only numbers, so a register that gains a name has its class in the body.
fn unlist(
    document: &Document<'_>,
    function: &Function,
    entry: Span,
    register: Entity,
) -> Result<Vec<TextEdit>, String> {
    let refusal =
        |why| format!("`registers:` cannot list a name, and the entry of {register} {why}");
    let listed = function.registers().find(|it| it.span == Some(entry));
    let listed = listed.filter(|it| it.preferred_register.is_none() && it.flags.is_empty());
    let class = listed.ok_or_else(|| refusal("says more than its class"))?.class;

    let lines = document.lines_of(entry);
    if document.text()[lines.start()..entry.start()].trim() != "-" {
        return Err(refusal("is not on a line of its own"));
    }
    let mut edits = vec![document.edit(lines, "")];

    let words = document.body_words(function);
    let role = |index: usize| words.get(index).map(|word| word.role);
    let names_it = |&index: &usize| {
        Mention::of_word(document.text(), words[index]).is_some_and(|it| it.entity == register)
    };
    let mentions: Vec<_> = (0..words.len()).filter(names_it).collect();
    let def = mentions.iter().find(|&&index| role(index) == Some(Role::VirtualDef));
    let first = *def.or(mentions.first()).ok_or_else(|| refusal("is its only mention"))?;
    let last = first + usize::from(role(first + 1) == Some(Role::SubRegister));
    if let Some(class) = class.filter(|_| role(last + 2) != Some(Role::Class)) {
        let end = words[last].span.end();
        edits.push(document.edit(Span::new(end, end), format!(":{class}")));
    }
    Ok(edits)
}
