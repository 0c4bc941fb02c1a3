//! The address spaces of the IR's pointers, which memory operands inherit.

use rustc_hash::FxHashMap;

use crate::model::ir_index::{IrToken, tokens};
use crate::model::{Ir, IrItemKind, IrName, Name};

/// Only the pointers that are outside address space 0.
#[derive(Default)]
pub(super) struct AddressSpaces {
    globals: FxHashMap<IrName, u32>,
    values: FxHashMap<(IrName, IrName), u32>,
}

impl AddressSpaces {
    pub(super) fn of(ir: &Ir) -> Self {
        let mut spaces = Self::default();
        if !ir.indented.contains("addrspace") {
            return spaces;
        }
        let text = ir.text();
        for item in crate::model::ir_index::items(&text) {
            let (Some(name), text) = (item.name, &text[item.range]) else { continue };
            match item.kind {
                IrItemKind::Global => {
                    let head =
                        [" global ", " constant "].iter().filter_map(|it| text.find(it)).min();
                    let space = first_in(&text[..head.unwrap_or(text.len())]);
                    spaces.globals.extend(space.map(|space| (name, space)));
                }
                IrItemKind::Definition => {
                    let values = text.lines().filter_map(defined_on).chain(typed_mentions(text));
                    spaces.values.extend(values.map(|(value, space)| ((name, value), space)));
                }
                _ => {}
            }
        }
        spaces
    }

    pub(super) fn of_global(&self, global: IrName) -> Option<u32> {
        self.globals.get(&global).copied()
    }

    pub(super) fn of_value(&self, function: Name, value: IrName) -> Option<u32> {
        self.values.get(&(IrName::Named(function), value)).copied()
    }
}

/// The `N` of the first `addrspace(N)`.
pub(super) fn first_in(text: &str) -> Option<u32> {
    text.split_once("addrspace")?.1.split_once(')')?.0.trim().strip_prefix('(')?.trim().parse().ok()
}

/// The pointer that a line of IR defines, and its address space. A pointer without uses shows its
/// type nowhere else.
fn defined_on(line: &str) -> Option<(IrName, u32)> {
    let (value, instruction) = line.trim().strip_prefix('%')?.split_once('=')?;
    let typed = match instruction.split_whitespace().next()? {
        "getelementptr" => {
            instruction.split(',').skip(1).find(|it| it.contains(['%', '@', '*', '(']))?
        }
        "alloca" => {
            instruction.rsplit(',').next().filter(|it| it.trim().starts_with("addrspace"))?
        }
        "bitcast" | "addrspacecast" | "inttoptr" => instruction.rsplit_once(" to ")?.1,
        "load" | "phi" | "call" | "tail" => instruction.split([',', '@']).next()?,
        _ => return None,
    };
    Some((IrName::read(value.trim())?, first_in(&typed[typed.rfind("addrspace")?..])?))
}

/// Each value that follows a type with an address space, as in `ptr addrspace(1) noalias %p`.
fn typed_mentions(text: &str) -> impl Iterator<Item = (IrName, u32)> {
    let (mut pending, mut end) = (None, 0);
    tokens(text).filter_map(move |(token, range)| {
        let ends_operand = text[end..range.start].contains([',', '\n']);
        (pending, end) = (pending.filter(|_| !ends_operand), range.end);
        match (token, &text[range.clone()]) {
            (IrToken::Word, "addrspace") => {
                let nearby = text.get(range.start..text.len().min(range.end + 12));
                pending = nearby.and_then(first_in);
            }
            (IrToken::Word, "ptr" | "to") | (IrToken::Global, _) => pending = None,
            (IrToken::Local, value) => return IrName::read(&value[1..]).zip(pending.take()),
            _ => {}
        }
        None
    })
}
