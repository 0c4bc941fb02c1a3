//! Assembly in a checkpoint can copy the user's files into the object, so that needs consent.

use crate::model::{Module, OperandKind, Symbol, ir_index};

const READING: [&str; 2] = [".incbin", ".include"];
/// These can put a directive's name together from pieces.
const EXPANDING: [&str; 3] = [".irp", ".irpc", ".macro"];

/// The first word of assembly in `ir` that could make the assembler read a file.
pub(super) fn reader_in_ir(ir: &str) -> Option<String> {
    let (mut is_assembly, mut assembly) = (false, String::new());
    for (_, range) in ir_index::tokens(ir) {
        match &ir[range] {
            "asm" => is_assembly = true,
            string if is_assembly && string.starts_with('"') => {
                assembly += &(unescaped(string) + "\n");
                is_assembly = false;
            }
            _ => {}
        }
    }
    reader(&assembly)
}

/// The same for the `INLINEASM` instructions in MIR.
pub(super) fn reader_in_mir(module: &Module) -> Option<String> {
    module.functions().find_map(|function| {
        let instructions = function.instructions().map(|id| &function[id]);
        let mut assembly = instructions.filter(|it| it.opcode.starts_with("INLINEASM"));
        assembly.find_map(|it| match &it.operands.first()?.kind {
            OperandKind::Symbol { symbol: Symbol::External(text), .. } => reader(text),
            _ => None,
        })
    })
}

/// The contents of a string of IR, as far as they are ASCII.
fn unescaped(string: &str) -> String {
    let mut pieces = string.trim_matches('"').split('\\');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => text.extend([char::from(byte)].into_iter().chain(piece[2..].chars())),
            None => text += piece,
        }
    }
    text
}

fn reader(assembly: &str) -> Option<String> {
    let assembly = assembly.to_ascii_lowercase();
    // A file's name is a string, which only this mode lets a macro make without quotes.
    let has_string = assembly.contains('"') || assembly.contains(".altmacro");
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "._$".contains(c);
    let mut words = assembly.split(|c| !is_in_name(c));
    let found = words.find(|word| {
        // An operand can supply the rest of a name, as in `.inc${0:c}`.
        let start = word.split_once('$').map(|(start, _)| start).filter(|it| !it.is_empty());
        READING.contains(word)
            || (has_string && EXPANDING.contains(word))
            || start.is_some_and(|start| READING.iter().any(|it| it.starts_with(start)))
    });
    found.map(str::to_owned)
}
