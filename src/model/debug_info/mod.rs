//! Where in the source an instruction comes from, and which variable a debug instruction is about.
//!
//! MIR says so by metadata: `debug-location !7` leads through scopes to a file. A dump has no
//! metadata, and says so in a comment. Where a link of the chain is missing, there is no answer.

mod dumped;
mod nodes;
mod source;

use std::sync::Arc;

pub(crate) use dumped::lines as dumped_lines;
pub use source::{SourceLine, SourceLocation, SourceVariable};

use super::{Clause, Function, InstId, Instruction, Ir, Metadata, Module, Name};
use nodes::{Kind, Node, Nodes};

/// The longest chain of scopes or of inlined calls that is followed. Bad metadata can be a cycle.
const MAX_DEPTH: usize = 1024;

/// The debug metadata that the functions of one module, or of one compile, refer to.
///
/// It reads nothing until an instruction with a `debug-location` is asked about. Clones share their work.
///
/// ```
/// use mirkit::model::DebugInfo;
///
/// let module = mirkit::parse(r#"--- |
///   !0 = !DIFile(filename: "main.c", directory: "/src")
///   !1 = distinct !DISubprogram(name: "main", file: !0)
///   !2 = !DILocation(line: 3, column: 7, scope: !1)
/// ...
/// ---
/// name: main
/// body: |
///   bb.0:
///     RET 0, debug-location !2
/// "#).module;
/// let function = module.function("main").unwrap();
/// let location = DebugInfo::of(&module).location(function, function.instructions().next().unwrap());
/// assert_eq!(location.unwrap().to_string(), "main.c:3:7");
/// ```
#[derive(Clone, Debug, Default)]
pub struct DebugInfo {
    nodes: Arc<Nodes>,
    /// The functions were dumped, even those that have been through MIR text since.
    is_of_dumps: bool,
}

/// One variable in one inlined copy of its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VariableKey {
    variable: Metadata,
    inlined_at: Option<Metadata>,
    /// The same for a dump, as text.
    dumped_calls: Option<Name>,
}

impl DebugInfo {
    /// That of the module's IR.
    pub fn of(module: &Module) -> Self {
        Self::of_ir(module.ir())
    }

    pub(crate) fn of_ir(ir: Option<&Ir>) -> Self {
        let info = Self::default();
        ir.inspect(|ir| info.nodes.add(ir.indented.clone()));
        info
    }

    /// For functions that come from dumps, whose metadata numbers mean nothing.
    pub(crate) fn of_dumps() -> Self {
        Self { is_of_dumps: true, ..Self::default() }
    }

    /// Adds lines such as `!7 = !DILocation(...)`, for every clone.
    pub(crate) fn define(&self, nodes: String) {
        if !nodes.is_empty() {
            self.nodes.add(nodes.into());
        }
    }

    /// The source line that the instruction was compiled from, with the calls that inlined it.
    ///
    /// A debug instruction has none. Line 0 is LLVM's word for "no one line", so such an instruction
    /// gets only the call that inlined it, if there is one.
    pub fn location(&self, function: &Function, id: InstId) -> Option<SourceLocation> {
        let node = location_node(&function[id]).filter(|_| !function[id].is_debug())?;
        let lines = match self.is_dumped(function) {
            true => dumped::lines(function.trailing_comment(id)?)?,
            false => self.lines(function, node)?,
        };
        let mut lines = lines.into_iter().filter(|it| it.line != 0);
        Some(SourceLocation { at: lines.next()?, inlined_at: lines.collect() })
    }

    /// What tells apart the `variable` of the debug instruction `id`, and its name.
    pub(crate) fn variable(
        &self,
        function: &Function,
        id: InstId,
        variable: Metadata,
    ) -> Option<(VariableKey, SourceVariable)> {
        let mut key = VariableKey { variable, inlined_at: None, dumped_calls: None };
        if self.is_dumped(function) {
            key.dumped_calls = function.trailing_comment(id).and_then(dumped::calls).map(Name::new);
        } else {
            let location = location_node(&function[id]).and_then(|it| self.node(function, it));
            key.inlined_at = location.and_then(|it| it.inlined_at);
        }
        let node = self.node(function, variable).filter(|it| it.kind == Kind::LocalVariable)?;
        let name = node.name.filter(|name| !name.is_empty())?;
        Some((key, SourceVariable { name, line: node.line, bits: None, is_current: true }))
    }

    /// The text of a `!DIExpression`, which old files give a number.
    pub(crate) fn expression(&self, function: &Function, node: Metadata) -> Option<&'static str> {
        Some(self.node(function, node)?.expression?.as_str())
    }

    fn is_dumped(&self, function: &Function) -> bool {
        self.is_of_dumps || function.source.is_dump
    }

    fn node(&self, function: &Function, node: Metadata) -> Option<Node> {
        match node {
            Metadata::Inline(text) => Node::read(text.as_str()),
            Metadata::Node(number) if !self.is_dumped(function) => {
                self.nodes.get(number).or_else(|| nodes::of_machine_function(function, number))
            }
            _ => None,
        }
    }

    /// The line of a `!DILocation`, and then those of the calls that inlined it.
    fn lines(&self, function: &Function, location: Metadata) -> Option<Vec<SourceLine>> {
        let (mut lines, mut next) = (Vec::new(), Some(location));
        while let Some(location) = next {
            let location = self.node(function, location).filter(|it| it.kind == Kind::Location)?;
            let scope = self.node(function, location.scope?)?;
            let file = self.node(function, scope.file?).filter(|it| it.kind == Kind::File)?;
            let scopes = std::iter::successors(Some(scope), |it| self.node(function, it.scope?));
            let subprogram = scopes.take(MAX_DEPTH).find(|it| it.kind == Kind::Subprogram);
            lines.push(SourceLine {
                file: file.name?,
                directory: file.directory.filter(|it| !it.is_empty()),
                checksum: file.checksum,
                line: location.line,
                column: location.column,
                function: subprogram.and_then(|it| it.name).filter(|it| !it.is_empty()),
            });
            next = location.inlined_at;
            if lines.len() > MAX_DEPTH {
                return None;
            }
        }
        Some(lines)
    }
}

fn location_node(instruction: &Instruction) -> Option<Metadata> {
    instruction.clauses.iter().find_map(|clause| match *clause {
        Clause::DebugLocation(node) => Some(node),
        _ => None,
    })
}
