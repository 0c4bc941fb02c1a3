//! A whole `.mir` file.

use std::fmt;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use super::layout::{Item, Line, same_values};
use super::{Function, Ir, LlvmVersion, Releases};

/// A `.mir` file: an optional IR document, machine functions, and the comments between them.
///
/// `to_string` prints it losslessly: what was parsed and has not been edited keeps its bytes.
#[derive(Clone, Default)]
pub struct Module {
    pub(crate) lines: Vec<Line<Document>>,
    /// The text that every span refers to.
    pub(crate) source: Option<Arc<String>>,
    pub(crate) dialect: LlvmVersion,
}

/// A function of one module, to index it with. Removing a function, or adding or removing the IR or
/// a comment between documents, makes it stale, and indexing with it may then panic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(usize);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Document {
    Ir(Box<Ir>),
    Function(Box<Function>),
    /// Lines of a `split-file` test that are not MIR: a separator such as `;--- a.mir`, with the
    /// file below it if that is of another kind.
    Verbatim(Box<str>),
}

impl Document {
    pub(crate) fn as_function(&self) -> Option<&Function> {
        if let Self::Function(function) = self { Some(function) } else { None }
    }

    pub(crate) fn as_function_mut(&mut self) -> Option<&mut Function> {
        if let Self::Function(function) = self { Some(function) } else { None }
    }

    fn is_verbatim(&self) -> bool {
        matches!(self, Self::Verbatim(_))
    }
}

impl Module {
    /// A module with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// The text that it was parsed from, which every span refers to.
    pub fn source(&self) -> Option<&str> {
        self.source.as_deref().map(String::as_str)
    }

    /// The release whose layout new and edited lines get. The parser infers it from the text.
    pub fn dialect(&self) -> LlvmVersion {
        self.dialect
    }

    /// Sets the release whose layout is printed. This changes spacing, never keys or operands.
    pub fn set_dialect(&mut self, dialect: LlvmVersion) {
        self.dialect = dialect;
    }

    /// The releases that have all of its keys, or `None` if no one release has.
    pub fn releases(&self) -> Option<Releases> {
        self.functions()
            .try_fold(Releases::ALL, |all, function| all.intersect(function.releases()?))
    }

    /// Its IR document.
    pub fn ir(&self) -> Option<&Ir> {
        match self.lines.iter().filter_map(Line::value).find(|it| !it.is_verbatim())? {
            Document::Ir(ir) => Some(ir),
            _ => None,
        }
    }

    /// Its IR document, for editing.
    pub fn ir_mut(&mut self) -> Option<&mut Ir> {
        match self.lines.iter_mut().filter_map(Line::value_mut).find(|it| !it.is_verbatim())? {
            Document::Ir(ir) => Some(ir),
            _ => None,
        }
    }

    /// Adds, replaces or removes the IR document.
    pub fn set_ir(&mut self, ir: Option<Ir>) {
        let is_mir = |line: &Line<Document>| line.value().is_some_and(|it| !it.is_verbatim());
        let first = self.lines.iter().position(is_mir).unwrap_or(self.lines.len());
        let old = first..first + usize::from(self.ir().is_some());
        self.lines.splice(old, ir.map(|ir| Line::of(Document::Ir(Box::new(ir)))));
    }

    /// Its functions, in order.
    pub fn functions(&self) -> impl DoubleEndedIterator<Item = &Function> + Clone {
        self.lines.iter().filter_map(|line| line.value()?.as_function())
    }

    /// Its functions, for editing.
    pub fn functions_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Function> {
        self.lines.iter_mut().filter_map(|line| line.value_mut()?.as_function_mut())
    }

    /// The id of each of its functions, in order.
    pub fn function_ids(&self) -> impl DoubleEndedIterator<Item = FunctionId> {
        let lines = self.lines.iter().enumerate();
        lines.filter_map(|(at, line)| line.value()?.as_function().map(|_| FunctionId(at)))
    }

    /// The function with that name.
    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions().find(|function| function.name() == name)
    }

    /// The function with that name, for editing.
    pub fn function_mut(&mut self, name: &str) -> Option<&mut Function> {
        self.functions_mut().find(|function| function.name() == name)
    }

    /// Appends a function. One that was parsed from another file keeps its spelling.
    pub fn add_function(&mut self, function: Function) {
        self.lines.push(Line::of(Document::Function(Box::new(function))));
    }

    /// Removes the functions for which `keep` is false. Comments between documents stay.
    pub fn retain_functions(&mut self, mut keep: impl FnMut(&Function) -> bool) {
        self.lines
            .retain(|line| !matches!(line.value(), Some(Document::Function(it)) if !keep(it)));
    }

    /// The text after the `#` of each comment line outside the documents.
    pub fn comments(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().filter_map(Line::comment)
    }

    /// Adds a comment line for each line of `text`, just ahead of the first document.
    pub fn add_comment(&mut self, text: &str) {
        let at = self.end_of_header();
        self.lines.splice(at..at, Line::comments(text));
    }

    /// Removes the comment lines outside the documents for which `keep` is false.
    pub fn retain_comments(&mut self, mut keep: impl FnMut(&str) -> bool) {
        self.lines.retain(|line| line.comment().is_none_or(&mut keep));
    }

    /// Removes the comments for which `keep` is false, in and between functions.
    pub(crate) fn retain_all_comments(&mut self, mut keep: impl FnMut(&str) -> bool) {
        self.retain_comments(&mut keep);
        for function in self.functions_mut() {
            function.properties.0.lines.retain(|line| line.comment().is_none_or(&mut keep));
            function.preamble.retain(|line| line.comment().is_none_or(&mut keep));
            for block in function.blocks().collect::<Vec<_>>() {
                function.retain_remarks(block, &mut keep);
                function.retain_layout(block, |line| line.comment().is_none_or(&mut keep));
            }
        }
    }

    fn end_of_header(&self) -> usize {
        self.lines.iter().take_while(|line| !matches!(line.item(), Item::Value(_))).count()
    }
}

impl Index<FunctionId> for Module {
    type Output = Function;

    #[inline]
    fn index(&self, id: FunctionId) -> &Function {
        self.lines[id.0].value().and_then(Document::as_function).expect("the id is stale")
    }
}

impl IndexMut<FunctionId> for Module {
    fn index_mut(&mut self, id: FunctionId) -> &mut Function {
        self.lines[id.0].value_mut().and_then(Document::as_function_mut).expect("the id is stale")
    }
}

impl PartialEq for Module {
    fn eq(&self, other: &Self) -> bool {
        same_values(&self.lines, &other.lines)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.lines.iter().filter_map(Line::value)).finish()
    }
}
