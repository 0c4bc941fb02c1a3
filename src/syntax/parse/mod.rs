//! Text to model. Needs no target, never fails, and keeps what it cannot read.

mod body;
mod body_key;
mod builder;
pub(crate) mod dialect;
pub(crate) mod document;
mod expected;
mod fragment;
mod keywords;
mod lexer;
pub(crate) mod line;
pub(crate) mod pasted;
pub(crate) mod returns;
mod scanner;
mod shortcut;
pub(crate) mod split_file;
pub(crate) mod stubs;
mod tokens;
mod values;
pub(crate) mod words;
mod yaml;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused, reason = "generated")]
    grammar,
    "/body.rs"
);

use std::borrow::Cow;
use std::sync::Arc;

pub(crate) use body::{odd_stack_names, read as read_body};
pub(crate) use body_key::repeated_body;
pub(crate) use keywords::{CFI_OPCODE, NameContext, is_unknown_directive, opcode_needs_quotes};
pub(crate) use lexer::{OddStackNames, mc_symbol_length, odd_stack_name};
pub(crate) use yaml::{Parent, reread_member, skip_void};

use crate::Diagnostic;
use crate::model::layout::{Item, Line};
use crate::model::{Function, LlvmVersion, Module, Span};
use crate::support::batches::{self, is_worth_threads};
use crate::support::sort;
use crate::support::text::bom_length;

/// The longest text that [`parse`] reads: 2 GiB.
pub const MAX_TEXT_BYTES: usize = 1 << 31;

const SYNTAX: &str = "syntax";

/// The letters that may follow a backslash in a double-quoted YAML string, and their meanings.
pub(crate) const YAML_ESCAPES: [(char, char); 15] = [
    ('\\', '\\'),
    ('"', '"'),
    ('0', '\0'),
    ('a', '\x07'),
    ('b', '\x08'),
    ('t', '\t'),
    ('n', '\n'),
    ('v', '\x0b'),
    ('f', '\x0c'),
    ('r', '\r'),
    ('e', '\x1b'),
    ('N', '\u{85}'),
    ('_', '\u{a0}'),
    ('L', '\u{2028}'),
    ('P', '\u{2029}'),
];

/// What [`parse`] made of a text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parsed {
    /// All of the text. A line that did not parse is kept in it as an error item.
    pub module: Module,
    /// The syntax errors, in the order of the text.
    pub errors: Vec<Diagnostic>,
}

impl Parsed {
    /// The module, unless the text has a syntax error.
    pub fn into_result(self) -> Result<Module, Vec<Diagnostic>> {
        if self.errors.is_empty() { Ok(self.module) } else { Err(self.errors) }
    }

    /// Takes the text to be for that release, if one is given, and adds what only others read.
    pub(crate) fn in_release(mut self, llvm: Option<LlvmVersion>) -> Self {
        if let Some(llvm) = llvm {
            self.module.set_dialect(llvm);
            self.errors.extend(self.module.functions().filter_map(|it| repeated_body(it, llvm)));
            sort::by_key(&mut self.errors, Diagnostic::span);
        }
        self
    }

    /// Refuses a test for `split-file` with several MIR files, which have their own IR and targets.
    pub(crate) fn into_one_file(mut self) -> Self {
        if let Some(error) = self.several_files() {
            self.errors = vec![error];
            self.module.retain_functions(|_| false);
        }
        self
    }

    /// The error for such a test.
    pub(crate) fn several_files(&self) -> Option<Diagnostic> {
        let text = parsed_text(&self.module);
        let [first, _, ..] = &split_file::mir_parts(text)[..] else { return None };
        let line = Span::new(first.start, text[..first.content.start].trim_ascii_end().len());
        let message = "this test holds several MIR files, for `split-file`";
        let help = format!("name one of them, as in `FILE/{}`", first.name);
        Some(Diagnostic::error("split_file", line, message).with_help(help))
    }

    /// Puts one error in place of all, if they have one cause, and infers the module's dialect.
    fn with_cause_and_dialect(mut self) -> Self {
        let text = parsed_text(&self.module);
        pasted::name_cause(text, &mut self.errors);
        let first = self.module.functions().next().map(Function::load);
        self.module.dialect = dialect::infer(text, first.as_deref());
        self
    }
}

/// The module's source, with line feeds for its lone returns.
fn parsed_text(module: &Module) -> &str {
    let fed = module.functions().next().and_then(|function| function.source.text.as_deref());
    fed.map(String::as_str).or(module.source()).unwrap_or_default()
}

/// Parses a `.mir` file of any release and any target.
///
/// Only syntax is checked: opcodes, registers and keys may be any names. Pass a `String` to spare
/// a copy, and borrow it back from [`Module::source`].
pub fn parse(text: impl Into<String>) -> Parsed {
    parse_documents(text.into()).with_cause_and_dialect()
}

/// [`parse`], without the search for a dialect or for one cause of all the errors.
pub(crate) fn parse_documents(text: String) -> Parsed {
    parse_sections(Arc::new(text), &|_, section, source| section.parse(source, Some(source)))
}

/// Cuts `source` into its documents, and makes a module of what `parse_section` makes of each.
fn parse_sections(
    source: Arc<String>,
    parse_section: &(
         dyn Fn(usize, &document::Section, &Arc<String>) -> document::ParsedSection + Sync
     ),
) -> Parsed {
    let mut parsed = Parsed { module: Module::new(), errors: Vec::new() };
    parsed.module.source = Some(Arc::clone(&source));
    if let Err(error) = check_length(&source) {
        parsed.module.lines.push(Line::new(Item::Error(source.as_str().into())));
        parsed.errors.push(error);
        return parsed;
    }

    let source = match returns::with_line_feeds(&source) {
        Cow::Owned(fed) => Arc::new(fed),
        Cow::Borrowed(_) => source,
    };
    let sections = document::sections(&source);
    let parse_section = |index| parse_section(index, &sections[index], &source);
    // Memory that another thread took is slow to come back, which matters for one huge function.
    let largest = sections.iter().map(document::Section::len).max().unwrap_or(0);
    let results: Vec<_> = match is_worth_threads(source.len() - largest) {
        true => batches::map(sections.len(), parse_section),
        false => (0..sections.len()).map(parse_section).collect(),
    };
    for (lines, errors) in results {
        parsed.module.lines.extend(lines);
        parsed.errors.extend(errors);
    }
    parsed
}

pub(crate) fn check_length(text: &str) -> Result<(), Diagnostic> {
    match text.len() {
        ..=MAX_TEXT_BYTES => Ok(()),
        _ => {
            Err(Diagnostic::error("limit", Span::default(), "the text is over the limit of 2 GiB"))
        }
    }
}

/// How many bytes stand before `at` on its line.
#[inline]
pub(crate) fn column_of(text: &str, at: usize) -> usize {
    let newline = text.as_bytes()[..at].iter().rposition(|&byte| byte == b'\n');
    at.saturating_sub(newline.map_or_else(|| bom_length(text), |newline| newline + 1))
}

/// The offset just past the line break at or after `at`.
fn line_end(text: &str, at: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[at..]).map_or(text.len(), |offset| at + offset + 1)
}
