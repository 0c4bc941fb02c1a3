//! Turning the text of a definition into that of a declaration or a stub.

use std::ops::Range;

use crate::model::ir_index::{IrToken, is_convention, tokens};

/// The linkages that only a definition can have.
const LINKAGES: [&str; 9] = [
    "private",
    "internal",
    "available_externally",
    "linkonce",
    "linkonce_odr",
    "weak",
    "weak_odr",
    "common",
    "appending",
];

/// A token or a whole bracketed group, outside all brackets.
struct Piece<'a> {
    token: IrToken,
    text: &'a str,
    range: Range<usize>,
}

fn pieces(text: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut depth) = (Vec::<Piece>::new(), 0usize);
    for (token, range) in tokens(text) {
        let spelling = &text[range.clone()];
        match pieces.last_mut() {
            Some(group) if depth > 0 => {
                group.range.end = range.end;
                group.text = &text[group.range.clone()];
            }
            _ => pieces.push(Piece { token, text: spelling, range }),
        }
        depth += usize::from(token == IrToken::Open || spelling == "<");
        depth = depth.saturating_sub(usize::from(token == IrToken::Close || spelling == ">"));
    }
    pieces
}

/// A `define` or a `declare`, in its parts.
struct Header<'a> {
    /// From after the keyword to the name.
    before: &'a [Piece<'a>],
    name: &'a Piece<'a>,
    parameters: &'a Piece<'a>,
    /// From after the parameters to the body.
    after: &'a [Piece<'a>],
}

impl<'a> Header<'a> {
    fn of(pieces: &'a [Piece<'a>]) -> Option<Self> {
        let (keyword, rest) = pieces.split_first()?;
        let rest = if keyword.text == "define" { rest.split_last()?.1 } else { rest };
        let (before, rest) = rest.split_at(rest.iter().position(|it| it.token == IrToken::Global)?);
        let [name, parameters, after @ ..] = rest else { return None };
        Some(Self { before, name, parameters, after })
    }
}

/// The declaration of a function, without attribute groups or metadata.
pub(super) fn function_declaration(text: &str) -> Option<String> {
    let pieces = pieces(text);
    let header = Header::of(&pieces)?;
    let is_dropped = |it: &&Piece| it.token == IrToken::Metadata || LINKAGES.contains(&it.text);
    let start = header.before.iter().find(|it| !is_dropped(it))?.range.start;
    let is_local = header.before.iter().any(|it| matches!(it.text, "private" | "internal"));
    let signature = &text[start..header.parameters.range.end];
    let locality = if is_local && !signature.starts_with("dso_local") { "dso_local " } else { "" };
    let space = header.after.windows(2).find(|pair| pair[0].text == "addrspace");
    let space = space.map(|pair| format!(" addrspace{}", pair[1].text)).unwrap_or_default();
    Some(format!("declare {locality}{signature}{space}"))
}

/// A definition with an empty body. Of its metadata, only `!dbg` stays.
pub(super) fn function_stub(text: &str, is_bare: bool) -> Option<String> {
    let pieces = pieces(text);
    let header = Header::of(&pieces)?;
    let attachments = header.after.iter().position(|it| it.token == IrToken::Metadata);
    let (attributes, attachments) =
        header.after.split_at(attachments.unwrap_or(header.after.len()));
    let subprogram = attachments.windows(2).find(|pair| pair[0].text == "!dbg");
    let subprogram = subprogram.map(|pair| format!(" !dbg {}", pair[1].text)).unwrap_or_default();
    let start = match is_bare {
        true => &format!("define void {}()", header.name.text),
        false => &text[..attributes.last().unwrap_or(header.parameters).range.end],
    };
    Some(format!("{start}{subprogram} {{ unreachable }}"))
}

/// Whether a definition says something that llc's default function would not.
pub(crate) fn has_attributes(definition: &str) -> bool {
    let is_attribute = |it: &Piece| it.token != IrToken::Metadata && !it.text.ends_with("_addr");
    Header::of(&pieces(definition)).is_some_and(|header| {
        header.before.iter().any(|it| is_convention(it.text))
            || header.after.iter().any(is_attribute)
    })
}

/// Whether a global is an alias or an ifunc, which only a definition can stand behind.
pub(super) fn is_indirect(global: &str) -> bool {
    let mut words = tokens(global).map(|(_, range)| &global[range]);
    matches!(words.find(|word| is_global_kind(word)), Some("alias" | "ifunc"))
}

fn is_global_kind(word: &str) -> bool {
    matches!(word, "global" | "constant" | "alias" | "ifunc")
}

/// The declaration of a variable, an alias or an ifunc, with its type and its alignment.
pub(super) fn global_declaration(text: &str) -> Option<String> {
    let pieces = pieces(text);
    let ([name, _, rest @ ..], is_indirect) = (&pieces[..], is_indirect(text)) else { return None };
    let (before, rest) = rest.split_at(rest.iter().position(|it| is_global_kind(it.text))?);
    let mut declaration = format!("{} = external", name.text);
    for piece in before {
        match piece.text {
            "extern_weak" => declaration = format!("{} = extern_weak", name.text),
            "private" | "internal" if before.iter().all(|it| it.text != "dso_local") => {
                declaration += " dso_local";
            }
            word if word == "external" || LINKAGES.contains(&word) => {}
            group if group.starts_with('(') => declaration += group,
            word => declaration.extend([" ", word]),
        }
    }
    let [kind, ty, rest @ ..] = rest else { return None };
    let suffixes = rest.iter().take_while(|it| it.text == "addrspace" || it.text.starts_with('('));
    let end = suffixes.last().unwrap_or(ty).range.end;
    let end = text.len() - text[end..].trim_start_matches('*').len();
    let ty = &text[ty.range.start..end];
    // An alias may have a function's type, which no variable can.
    let (kind, ty) = if is_indirect { ("global", "i8") } else { (kind.text, ty) };
    let align = rest.windows(2).find(|pair| pair[0].text == "align");
    let align = align.map(|pair| format!(", align {}", pair[1].text)).unwrap_or_default();
    Some(format!("{declaration} {kind} {ty}{align}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_global_keeps_its_type_and_loses_its_value() {
        for (definition, declaration) in [
            ("@a = global i32 7, align 4, !dbg !0", "@a = external global i32, align 4"),
            (
                r#"@.s = private unnamed_addr constant [2 x i8] c"}\00""#,
                "@.s = external dso_local unnamed_addr constant [2 x i8]",
            ),
            (
                "@t = weak thread_local(localexec) addrspace(1) global <{ i8 }> <{ i8 1 }>, comdat",
                "@t = external thread_local(localexec) addrspace(1) global <{ i8 }>",
            ),
            ("@p = global void (i8*)** null", "@p = external global void (i8*)**"),
            ("@q = global ptr addrspace(3) @x", "@q = external global ptr addrspace(3)"),
            ("@w = extern_weak global i8", "@w = extern_weak global i8"),
            ("@f = hidden alias void (), ptr @g", "@f = external hidden global i8"),
        ] {
            assert_eq!(global_declaration(definition).unwrap(), declaration);
        }
    }

    #[test]
    fn a_function_keeps_its_signature_and_loses_its_body() {
        let text = "define internal fastcc { i8 } @f({ i8 } %x) addrspace(1) #0 personality ptr @p \
                    !dbg !4 !prof !5 {\n  ret { i8 } %x\n}";
        let declaration = "declare dso_local fastcc { i8 } @f({ i8 } %x) addrspace(1)";
        assert_eq!(function_declaration(text).unwrap(), declaration);
        let header = text.split(" !prof").next().unwrap();
        assert_eq!(function_stub(text, false).unwrap(), format!("{header} {{ unreachable }}"));
        assert_eq!(function_stub(text, true).unwrap(), "define void @f() !dbg !4 { unreachable }");
        assert_eq!(function_declaration("declare !dbg !1 i8 @g() #1").unwrap(), "declare i8 @g()");
    }
}
