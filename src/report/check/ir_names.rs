//! The names that the IR defines. Where its tokens leave a doubt, a name counts as defined.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::ir_index::{self, IrToken};
use crate::model::layout::Item;
use crate::model::name::unquote;
use crate::model::{IrItemKind, IrName, Module, Name, Span};
use crate::support::excerpt::Excerpt;
use crate::support::text::find_windows;

const TERMINATORS: [&str; 11] = [
    "ret",
    "br",
    "switch",
    "indirectbr",
    "invoke",
    "callbr",
    "resume",
    "unreachable",
    "catchswitch",
    "catchret",
    "cleanupret",
];

/// The instructions that never yield a value, and so never take a number.
const WITHOUT_RESULT: [&str; 7] =
    ["ret", "br", "switch", "indirectbr", "unreachable", "store", "fence"];

/// The common instructions that never yield a pointer.
const ARITHMETIC: [&str; 14] = [
    "add", "sub", "mul", "shl", "lshr", "ashr", "and", "or", "xor", "icmp", "trunc", "zext",
    "sext", "ptrtoint",
];

fn is_number_type(word: &str) -> bool {
    word.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok())
        || matches!(word, "half" | "float" | "double")
}

/// Whether `text` starts with the type of a number, and not of a typed pointer to one.
pub(super) fn starts_with_number_type(text: &str) -> bool {
    text.split_whitespace().next().is_some_and(is_number_type) && !text.contains(['*', ')'])
}

#[derive(Default)]
pub(super) struct IrNames<'a> {
    pub source: IrSource,
    text: Excerpt,
    /// Where `text` starts in the file.
    offset: usize,
    pub globals: FxHashMap<IrName, Global>,
    /// The functions with a body, in order.
    pub definitions: Vec<IrName>,
    pub types: FxHashSet<IrName>,
    /// The text of each numbered metadata node.
    nodes: FxHashMap<u32, &'a str>,
    locals: RefCell<FxHashMap<IrName, Rc<IrFunction>>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum IrSource {
    Document,
    /// llc makes up a function with a block `entry` for each machine function.
    Invented,
    /// The document did not parse.
    #[default]
    Unknown,
}

pub(super) struct Global {
    pub kind: IrItemKind,
    range: Range<usize>,
}

/// One IR function. Most of its lines hold only numbered values, and are read only if need be.
#[derive(Default)]
pub(super) struct IrFunction {
    /// The whole IR, and the function's part of it.
    ir: Excerpt,
    range: Range<usize>,
    pub names: Locals,
    /// Above the labels and the last few `%N`, and so nearly always above every number.
    numbered_below: u32,
    slots: OnceCell<Slots>,
}

impl IrFunction {
    fn new(ir: &IrNames, range: Range<usize>) -> Self {
        let (text, offset) = (&ir.text[range.clone()], ir.offset + range.start);
        let names = match tokens_near_names(text) {
            Some((tokens, body)) => Locals::of_tokens(text, offset, &tokens, body),
            None => Locals::read(text, offset),
        };
        let numbered_below = slot_limit(mentioned_slots(text).take(32).chain(names.highest_label));
        Self { ir: ir.text.clone(), range, names, numbered_below, slots: OnceCell::new() }
    }

    fn slots(&self) -> &Slots {
        self.slots
            .get_or_init(|| Slots::count(&self.ir[self.range.clone()], self.names.blocks.len()))
    }

    /// Whether an unnamed value may have that number.
    pub(super) fn has_slot(&self, slot: u32) -> bool {
        slot < self.numbered_below || slot < self.slots().limit
    }

    pub(super) fn has_block_slot(&self, slot: u32) -> bool {
        let has_unnamed = self.names.highest_label.is_some()
            || self.names.blocks.is_empty() && self.numbered_below > 0;
        (has_unnamed || self.slots().has_unnamed_block) && self.has_slot(slot)
    }
}

/// The number of each `%N`, from the last.
fn mentioned_slots(text: &str) -> impl Iterator<Item = u32> {
    memchr::memrchr_iter(b'%', text.as_bytes()).filter_map(|at| {
        let digits = text[at + 1..].bytes().take_while(u8::is_ascii_digit).count();
        (digits > 0).then(|| text[at + 1..=at + digits].parse().unwrap_or(u32::MAX))
    })
}

fn slot_limit(slots: impl Iterator<Item = u32>) -> u32 {
    slots.max().map_or(0, |highest| highest.saturating_add(1))
}

type Tokens = Vec<(IrToken, Range<usize>)>;

/// The tokens of the header and of each line with a label or a named local, and the index of the
/// body's `{`, unless such a line is not a whole statement.
fn tokens_near_names(text: &str) -> Option<(Tokens, usize)> {
    let (bytes, brace) = (text.as_bytes(), ir_index::header(text).len());
    let line_end = |at: usize| memchr::memchr(b'\n', &bytes[at..]).map_or(text.len(), |it| at + it);
    // A string may span lines, or hide a comment's `;`.
    let mut is_line_wise = brace < text.len() && memchr::memchr(b'"', &bytes[brace..]).is_none();
    let mut read_to = line_end(brace);
    let mut tokens = Tokens::from_iter(ir_index::tokens(&text[..read_to]));
    let body = tokens.partition_point(|(_, range)| range.start < brace);
    for at in find_windows(bytes, |&[a, b]| (a == b':') | (a == b'%') & !b.is_ascii_digit()) {
        if at >= read_to && is_line_wise {
            let start = memchr::memrchr(b'\n', &bytes[..at]).unwrap_or(0);
            read_to = line_end(at);
            let (before, line, after) = (&text[..start], &text[start..read_to], &text[read_to..]);
            is_line_wise = !before.trim_ascii_end().ends_with([',', '(', '='])
                && !line.trim_ascii_end().ends_with('(')
                && !after.trim_ascii_start().starts_with('=');
            let shifted =
                |(token, range): (_, Range<usize>)| (token, start + range.start..start + range.end);
            tokens.extend(ir_index::tokens(line).map(shifted));
            is_line_wise &= tokens.last().is_none_or(|(token, _)| *token != IrToken::Equals);
        }
    }
    is_line_wise.then_some((tokens, body))
}

/// The names in one IR function.
#[derive(Default)]
pub(super) struct Locals {
    pub blocks: FxHashSet<Name>,
    /// Its arguments and instructions, each with whether it is an `alloca`.
    pub values: FxHashMap<Name, bool>,
    /// The values that are surely integers or floating-point numbers.
    pub numbers: FxHashSet<Name>,
    /// The names that it uses and does not define, but for those in a `blockaddress`.
    pub strays: Vec<(Name, Span)>,
    highest_label: Option<u32>,
}

/// The unnamed values and blocks of one IR function. Counting them takes every token.
struct Slots {
    /// No unnamed value or block has a number this high.
    limit: u32,
    has_unnamed_block: bool,
}

impl Slots {
    fn count(text: &str, named_blocks: usize) -> Self {
        let tokens = Tokens::from_iter(ir_index::tokens(text));
        let body = body_start(text, &tokens);
        let header = &text[..tokens.get(body).map_or(0, |(_, range)| range.start)];
        // Each argument may take a number.
        let name = tokens.iter().find(|(token, _)| *token == IrToken::Global);
        let takes_none = name.is_some_and(|(_, range)| text[range.end..].starts_with("()"));
        let mut values = if takes_none { 0 } else { header.matches(',').count() + 1 };
        let mut terminators = 0usize;
        for (index, [(previous, before), (token, range)]) in
            tokens[body..].array_windows().enumerate()
        {
            let spelling = &text[range.clone()];
            match (previous, token) {
                (IrToken::Local, IrToken::Equals) => {
                    values += usize::from(local_name(&text[before.clone()]).is_none());
                }
                (_, IrToken::Word) => {
                    terminators += usize::from(TERMINATORS.contains(&spelling));
                    let starts_statement = *previous == IrToken::Label
                        || index == 0
                        || text[before.end..range.start].contains('\n');
                    values += usize::from(starts_statement && !WITHOUT_RESULT.contains(&spelling));
                }
                _ => {}
            }
        }
        let unnamed_blocks = terminators.saturating_sub(named_blocks);
        let counted = (values + unnamed_blocks).try_into().unwrap_or(u32::MAX);
        let limit = slot_limit(mentioned_slots(text)).max(counted);
        Self { limit, has_unnamed_block: unnamed_blocks > 0 }
    }
}

/// The name in `%name`. `None` for a number.
fn local_name(spelling: &str) -> Option<Name> {
    if let Some(IrName::Named(name)) = IrName::read(&spelling[1..]) { Some(name) } else { None }
}

impl<'a> IrNames<'a> {
    pub(super) fn of(module: &'a Module) -> Self {
        let Some(ir) = module.ir() else {
            if module.lines.iter().any(|line| matches!(line.item(), Item::Error(_))) {
                return Self::default();
            }
            let invented = || Global { kind: IrItemKind::Definition, range: 0..0 };
            let globals = module.functions().map(|it| (IrName::Named(it.name()), invented()));
            return Self {
                source: IrSource::Invented,
                globals: globals.collect(),
                ..Self::default()
            };
        };
        let (text, offset) = (&*ir.indented, ir.span().map_or(0, Span::start));
        let mut names = Self {
            source: IrSource::Document,
            text: ir.indented.clone(),
            offset,
            ..Self::default()
        };
        for item in ir.indented_items().iter().cloned() {
            match (item.kind, item.name) {
                (IrItemKind::Metadata, Some(IrName::Slot(number))) => {
                    names.nodes.insert(number, &text[item.range]);
                }
                (IrItemKind::Type, Some(name)) => _ = names.types.insert(name),
                (
                    IrItemKind::Definition | IrItemKind::Declaration | IrItemKind::Global,
                    Some(name),
                ) => {
                    names.definitions.extend((item.kind == IrItemKind::Definition).then_some(name));
                    names.globals.insert(name, Global { kind: item.kind, range: item.range });
                }
                _ => {}
            }
        }
        names
    }

    pub(super) fn has_node(&self, number: u32) -> bool {
        self.nodes.contains_key(&number)
    }

    /// The kind of the node `!number`, such as `DILocation`, which is empty for a tuple.
    pub(super) fn node_kind(&self, number: u32) -> Option<&'a str> {
        let (_, value) = self.nodes.get(&number)?.split_once('=')?;
        let (_, node) = value.split_once('!').unwrap_or_default();
        node.split(|c: char| !c.is_ascii_alphabetic()).next()
    }

    /// The names in a function that the IR defines.
    pub(super) fn locals(&self, function: IrName) -> Option<Rc<IrFunction>> {
        let global = self.globals.get(&function).filter(|it| it.kind == IrItemKind::Definition)?;
        let read = || match self.source {
            IrSource::Invented => {
                let locals =
                    Locals { blocks: ["entry".into()].into_iter().collect(), ..Locals::default() };
                IrFunction { names: locals, ..IrFunction::default() }
            }
            _ => IrFunction::new(self, global.range.clone()),
        };
        Some(Rc::clone(self.locals.borrow_mut().entry(function).or_insert_with(|| read().into())))
    }
}

impl Locals {
    pub(super) fn has(&self, name: Name) -> bool {
        self.values.contains_key(&name) || self.blocks.contains(&name)
    }

    /// Reads a `define`, which starts at `offset` in the file.
    fn read(text: &str, offset: usize) -> Self {
        let tokens = Tokens::from_iter(ir_index::tokens(text));
        Self::of_tokens(text, offset, &tokens, body_start(text, &tokens))
    }

    fn of_tokens(text: &str, offset: usize, tokens: &Tokens, body: usize) -> Self {
        let mut locals = Self::default();
        let arguments = tokens[..body].iter().filter(|(token, _)| *token == IrToken::Local);
        for (name, start) in
            arguments.filter_map(|(_, it)| Some((local_name(&text[it.clone()])?, it.start)))
        {
            locals.values.insert(name, false);
            let ty = text[..start].rsplit(['(', ',']).next().unwrap_or_default();
            locals.numbers.extend(starts_with_number_type(ty).then_some(name));
        }

        let mut uses = Vec::new();
        let word = |index: usize| tokens.get(index).map_or("", |(_, range)| &text[range.clone()]);
        for (index, (token, range)) in tokens.iter().enumerate().skip(body + 1) {
            let (spelling, previous) = (word(index), tokens[index - 1].0);
            match token {
                // A field of an inline metadata node looks like a label, but follows `(` or `,`.
                IrToken::Label
                    if word(index - 1) != "(" && !text[..range.start].trim_end().ends_with(',') =>
                {
                    let label = &spelling[..spelling.len() - 1];
                    match label.bytes().all(|byte| byte.is_ascii_digit()) {
                        true => {
                            locals.highest_label =
                                locals.highest_label.max(Some(label.parse().unwrap_or(0)))
                        }
                        false => _ = locals.blocks.insert(unquote(label)),
                    }
                }
                IrToken::Local => match (local_name(spelling), word(index + 1) == "=") {
                    (Some(name), true) => {
                        locals.values.insert(name, word(index + 2) == "alloca");
                        let loads_number = word(index + 2) == "load"
                            && is_number_type(word(index + 3))
                            && text[tokens[index + 3].1.end..].starts_with(',');
                        let is_number = loads_number || ARITHMETIC.contains(&word(index + 2));
                        locals.numbers.extend(is_number.then_some(name));
                    }
                    (Some(name), false) if previous != IrToken::Global => {
                        uses.push((name, Span::new(offset + range.start, offset + range.end)));
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        locals.strays = uses.iter().copied().filter(|&(name, _)| !locals.has(name)).collect();
        locals
    }
}

/// The index of the `{` that opens the body: the last at the outermost level.
fn body_start(text: &str, tokens: &[(IrToken, Range<usize>)]) -> usize {
    let (mut depth, mut start) = (0usize, 0);
    for (index, (token, range)) in tokens.iter().enumerate() {
        match token {
            IrToken::Open => {
                if depth == 0 && &text[range.clone()] == "{" {
                    start = index;
                }
                depth += 1;
            }
            IrToken::Close => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    start
}
