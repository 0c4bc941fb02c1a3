//! Metadata for the lines and variables that a dump mentions, since llc needs a node for each.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::model::name::push_quoted;
use crate::model::{
    Clause, Function, InlineMetadata, InstId, Instruction, Metadata, Name, OperandKind,
    dumped_lines,
};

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
        // The calls that inlined an instruction end in the function itself.
        let lines = |function: &Function, id| function.trailing_comment(id).and_then(dumped_lines);
        let own_file = lines(function, *placed.first()?)
            .and_then(|mut it| it.pop())
            .map_or("".into(), |it| it.file);
        let (file, scope) = self.subprogram(&function.name(), own_file);
        let mut scopes = FxHashMap::from_iter([((own_file, false), scope)]);
        let mut variables = FxHashMap::default();
        for id in placed {
            // Every variable is put in the function itself, and so its `DBG_VALUE` must be too.
            let depth = if function[id].is_debug() { 1 } else { usize::MAX };
            let mut location = None;
            for line in lines(function, id).unwrap_or_default().iter().rev().take(depth) {
                let is_inlined = location.is_some();
                let own = *scopes.entry((line.file, is_inlined)).or_insert_with(|| match is_inlined {
                    true => self.subprogram("", line.file).1,
                    false => {
                        let file = self.file(line.file);
                        self.add(format!("!DILexicalBlockFile(scope: !{scope}, file: !{file}, discriminator: 0)"))
                    }
                });
                let call = location.map_or(String::new(), |call| format!(", inlinedAt: {call}"));
                let column = u16::try_from(line.column).unwrap_or(0);
                location = Some(format!(
                    "!DILocation(line: {}, column: {column}, scope: !{own}{call})",
                    line.line
                ));
            }
            let location = location
                .unwrap_or_else(|| format!("!DILocation(line: 0, column: 0, scope: !{scope})"));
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

    fn file(&mut self, name: Name) -> u32 {
        self.add(format!("!DIFile(filename: {}, directory: \"\")", quoted(&name)))
    }

    /// Returns its file too.
    fn subprogram(&mut self, name: &str, file: Name) -> (u32, u32) {
        let (name, file) = (quoted(name), self.file(file));
        let fields =
            format!("name: {name}, file: !{file}, type: !4, spFlags: DISPFlagDefinition, unit: !1");
        (file, self.add(format!("distinct !DISubprogram({fields})")))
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
