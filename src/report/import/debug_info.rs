//! Metadata for the lines and variables that a dump mentions, since llc needs a node for each.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::model::name::push_quoted;
use crate::model::{Clause, Function, InlineMetadata, InstId, Instruction, Metadata, OperandKind};

/// The source place of inline assembly, for which zero means none.
const NO_PLACE: &str = "!0 = !{i32 0}\n";

/// The metadata that every function with debug information shares.
const SHARED: &str = r#"!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!2}
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !3, emissionKind: FullDebug)
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIFile(filename: "dump", directory: "")
!4 = !DISubroutineType(types: !{})
!5 = !DIBasicType(name: "unknown")
"#;

const FIRST_OWN_NODE: u32 = 6;

#[derive(Default)]
pub(super) struct DebugInfo {
    has_asm_place: bool,
    nodes: Vec<String>,
}

impl DebugInfo {
    /// Gives each location and variable of `function` a node. Returns its subprogram, if it needs one.
    pub(super) fn describe(&mut self, function: &mut Function) -> Option<u32> {
        let is_location = |clause: &Clause| matches!(clause, Clause::DebugLocation(_));
        let has_place = |&id: &InstId| function[id].clauses.iter().any(is_location);
        let placed: Vec<_> = function.instructions().filter(has_place).collect();
        let file = function.trailing_comment(*placed.first()?).map_or("", |it| source_place(it).0);
        let file = self.add(format!("!DIFile(filename: {}, directory: \"\")", quoted(file)));
        let scope = self.add(format!(
            "distinct !DISubprogram(name: {}, file: !{file}, type: !4, spFlags: DISPFlagDefinition, unit: !1)",
            quoted(&function.name())
        ));
        let mut variables = FxHashMap::default();
        for id in placed {
            let (_, line, column) = source_place(function.trailing_comment(id).unwrap_or_default());
            let location = format!("!DILocation(line: {line}, column: {column}, scope: !{scope})");
            let location = InlineMetadata::new(&location).expect("this is one node");
            let instruction = &mut function[id];
            instruction.set_clause(Clause::DebugLocation(Metadata::Inline(location)));
            let (is_debug, is_label) = (instruction.is_debug(), instruction.opcode == "DBG_LABEL");
            for operand in instruction.operands.iter_mut().filter(|_| is_debug) {
                let OperandKind::Metadata(node) = &mut operand.kind else { continue };
                let head = match *node {
                    Metadata::Inline(it) if it.as_str().starts_with("!DIExpression") => continue,
                    Metadata::Inline(it) => it.as_str().strip_suffix(')').unwrap_or_default(),
                    _ if is_label => "!DILabel(name: \"\", line: 0",
                    _ => "!DILocalVariable(line: 0",
                };
                let ty = if is_label { "" } else { ", type: !5" };
                let define =
                    || self.add(format!("distinct {head}, scope: !{scope}, file: !{file}{ty})"));
                *node = Metadata::Node(*variables.entry(*node).or_insert_with(define));
            }
        }
        Some(scope)
    }

    pub(super) fn blank_asm_place(&mut self, asm: &mut Instruction) {
        for operand in &mut asm.operands {
            if let OperandKind::Metadata(node) = &mut operand.kind {
                (*node, self.has_asm_place) = (Metadata::Node(0), true);
            }
        }
    }

    fn add(&mut self, node: String) -> u32 {
        self.nodes.push(node);
        FIRST_OWN_NODE + self.nodes.len() as u32 - 1
    }

    pub(super) fn write(&self, ir: &mut String) {
        ir.push('\n');
        ir.extend(self.has_asm_place.then_some(NO_PLACE));
        ir.extend((!self.nodes.is_empty()).then_some(SHARED));
        for (number, node) in (FIRST_OWN_NODE..).zip(&self.nodes) {
            _ = writeln!(ir, "!{number} = {node}");
        }
    }
}

fn quoted(name: &str) -> String {
    let mut text = String::new();
    push_quoted(&mut text, name);
    text
}

/// The file, line and column in `a.h:3:9 @[ a.c:7:2 ] line no:1`. Of inlined code it is the place
/// of the outermost call, since only that is in the function itself.
fn source_place(comment: &str) -> (&str, u32, u16) {
    let place = comment.split(" line no:").next().unwrap_or_default();
    let place = place.rsplit("@[").next().unwrap_or_default().trim_matches([' ', ']']);
    let Some((front, last)) = last_number(place) else { return (place, 0, 0) };
    match last_number(front) {
        Some((file, line)) => (file, line, last.try_into().unwrap_or(0)),
        None => (front, last, 0),
    }
}

fn last_number(text: &str) -> Option<(&str, u32)> {
    let (front, digits) = text.rsplit_once(':')?;
    Some((front, digits.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::source_place;

    #[test]
    fn a_place_is_that_of_the_outermost_call() {
        assert_eq!(source_place(" a.c:3"), ("a.c", 3, 0));
        assert_eq!(source_place(" C:\\a.c:3:9 line no:2 indirect"), ("C:\\a.c", 3, 9));
        assert_eq!(source_place(" a.h:1:2 @[ b.h:3:4 @[ c.c:5:6 ] ]"), ("c.c", 5, 6));
    }
}
