//! Two ways to have some functions of a module compiled as they were, and the rest otherwise.
//!
//! Both edit the IR that the code generator is given, so inlining and calling conventions are settled.
//!
//! `optnone` makes most passes skip a function. It needs no other tool, and suits every target. But
//! the function keeps its register allocator, and a pass of a fork may ignore the attribute.
//!
//! A split gives two modules, for two compilers. Each has the whole text, with what belongs to the
//! other as `available_externally`, which makes no code. Local symbols become hidden, and must be
//! made local again once the two objects are linked into one.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::model::ir_index::{self, IrToken};
use crate::model::{IrItem, IrItemKind, IrName};
use crate::support::sort;

const FOREIGN: &str = "available_externally";
const LOCAL_LINKAGES: [&str; 2] = ["private", "internal"];
const OTHER_LINKAGES: [&str; 6] =
    ["linkonce", "linkonce_odr", "weak", "weak_odr", "common", "appending"];
/// Globals with these have no code or data in the module.
const WITHOUT_DEFINITION: [&str; 3] = ["external", "extern_weak", FOREIGN];
/// The verifier allows none of these beside `optnone`.
const AGAINST_OPTNONE: [&str; 4] = ["alwaysinline", "minsize", "optsize", "optdebug"];

/// IR as LLVM prints it.
pub(super) struct Module {
    text: String,
    items: Vec<IrItem>,
    /// For each item, the first of those that a split cannot part it from.
    leaders: Vec<usize>,
}

type Edits = Vec<(Range<usize>, String)>;

impl Module {
    pub(super) fn new(text: &str) -> Self {
        // A global that has only a number cannot be shared by two objects.
        let is_numbered = |(token, at): &(IrToken, Range<usize>)| {
            *token == IrToken::Global && text[at.start + 1..at.end].parse::<u32>().is_ok()
        };
        let named = ir_index::tokens(text).filter(is_numbered);
        let named = named.map(|(_, at)| (at.start..at.start + 1, "@unnamed.".to_owned()));
        let text = apply(text, named.collect());
        let mut module = Self { items: ir_index::items(&text), text, leaders: Vec::new() };
        module.leaders = module.find_leaders();
        module
    }

    /// The functions that get code.
    pub(super) fn functions(&self) -> Vec<String> {
        self.definitions().map(|(_, name)| name).collect()
    }

    /// The same, in the groups that a split cannot part.
    pub(super) fn groups(&self) -> Vec<Vec<String>> {
        let mut functions = Vec::from_iter(self.definitions());
        sort::by_key(&mut functions, |&(index, _)| self.leaders[index]);
        let groups = functions.chunk_by(|one, next| self.leaders[one.0] == self.leaders[next.0]);
        groups.map(|group| group.iter().map(|it| it.1.clone()).collect()).collect()
    }

    /// The module with `optnone` on all functions but the `optimized`.
    pub(super) fn with_optnone(&self, optimized: &[String]) -> String {
        let groups = || self.items.iter().filter(|it| it.kind == IrItemKind::Attributes);
        let number = |word: &str| word.strip_prefix('#')?.parse::<usize>().ok();
        let numbers = groups().filter_map(|it| number(self.words(it.range.clone()).nth(1)?.0));
        let offset = numbers.max().map_or(0, |last| last + 1);
        // Other functions share a group, so each gets a copy that allows `optnone`.
        let allowing = |(word, at): (&str, Range<usize>)| match number(word) {
            Some(group) => Some((at, format!("#{}", group + offset))),
            None => AGAINST_OPTNONE.contains(&word).then(|| (at, String::new())),
        };
        let mut edits = Edits::new();
        for (index, _) in self.definitions().filter(|it| !optimized.contains(&it.1)) {
            let attributes = self.attributes(index);
            edits.push((attributes.start..attributes.start, " noinline optnone".to_owned()));
            edits.extend(self.words(attributes).filter_map(allowing));
        }
        for Range { start, end } in groups().map(|it| it.range.clone()) {
            let own = self.words(start..end).filter_map(allowing);
            let own = own.map(|(at, new)| (at.start - start..at.end - start, new));
            // A group may not be empty.
            let copy = apply(&self.text[start..end], own.collect()).replacen('{', "{ noinline", 1);
            edits.push((end..end, format!("\n{copy}")));
        }
        apply(&self.text, edits)
    }

    /// A module that defines the `chosen` functions and the data, and one with the other functions.
    pub(super) fn split(&self, chosen: &[String]) -> [String; 2] {
        let mut is_second = vec![false; self.items.len()];
        for (index, name) in self.definitions() {
            is_second[self.leaders[index]] = !chosen.contains(&name);
        }
        [false, true].map(|half| {
            let mut edits = Edits::new();
            for index in 0..self.items.len() {
                self.place(index, is_second[self.leaders[index]] == half, &mut edits);
            }
            apply(&self.text, edits)
        })
    }

    /// The symbols that a split makes hidden.
    pub(super) fn locals(&self) -> Vec<String> {
        let is_local = |index| self.linkage(index).is_some_and(|it| LOCAL_LINKAGES.contains(&it.0));
        let locals = (0..self.items.len()).filter(|&index| is_local(index));
        locals.filter_map(|index| self.name(index)).collect()
    }

    /// Adds the edits for one item, in the half that it `belongs` to or in the other.
    fn place(&self, index: usize, belongs: bool, edits: &mut Edits) {
        let range = self.items[index].range.clone();
        if !belongs && self.text[range.clone()].starts_with("module asm") {
            return edits.push((range, String::new()));
        }
        let Some((linkage, at)) = self.linkage(index) else { return };
        let visibility = if LOCAL_LINKAGES.contains(&linkage) { " hidden " } else { " " };
        if belongs {
            return edits
                .extend(LOCAL_LINKAGES.contains(&linkage).then(|| (at, visibility.into())));
        }
        let mut words = self.words(self.head(index));
        let Some((name, name_at)) = words.next() else { return };
        if words.any(|it| it.0 == "ifunc") {
            return edits.push((range, format!("declare void {name}()")));
        }
        if linkage == "appending" {
            edits.push((name_at, format!("@unused.{index}")));
        }
        edits.push((at, format!("{FOREIGN}{visibility}")));
        edits.extend(self.comdat(index).map(|(_, at)| (at, String::new())));
    }

    /// Members of a comdat stay together, as do an alias and its target, and a function and
    /// whatever takes the address of one of its blocks.
    fn find_leaders(&self) -> Vec<usize> {
        fn leader(leaders: &[usize], mut index: usize) -> usize {
            while leaders[index] != index {
                index = leaders[index];
            }
            index
        }
        let defined = || (0..self.items.len()).filter(|&index| self.linkage(index).is_some());
        let by_name: FxHashMap<_, _> = defined().map(|it| (self.items[it].name, it)).collect();
        let (mut leaders, mut comdats) =
            (Vec::from_iter(0..self.items.len()), FxHashMap::default());
        for index in defined() {
            let words = Vec::from_iter(self.words(self.items[index].range.clone()).map(|it| it.0));
            let is_alias = words.iter().any(|it| ["alias", "ifunc"].contains(it));
            let tied = (1..words.len()).filter(|&at| {
                words[at].starts_with('@') && (is_alias || words[at.max(2) - 2] == "blockaddress")
            });
            let tied = tied.filter_map(|at| by_name.get(&IrName::read(&words[at][1..])).copied());
            let mate = self.comdat(index).map(|(name, _)| *comdats.entry(name).or_insert(index));
            for other in tied.chain(mate) {
                let [one, other] = [index, other].map(|it| leader(&leaders, it));
                leaders[one.max(other)] = one.min(other);
            }
        }
        (0..leaders.len()).map(|index| leader(&leaders, index)).collect()
    }

    fn definitions(&self) -> impl Iterator<Item = (usize, String)> {
        let functions = (0..self.items.len()).filter(|&index| {
            self.items[index].kind == IrItemKind::Definition && self.linkage(index).is_some()
        });
        functions.filter_map(|index| Some((index, self.name(index)?)))
    }

    fn name(&self, index: usize) -> Option<String> {
        let IrName::Named(name) = self.items[index].name? else { return None };
        // That byte keeps a name from being mangled.
        Some(name.as_str().trim_start_matches('\u{1}').to_owned())
    }

    fn words(&self, range: Range<usize>) -> impl Iterator<Item = (&str, Range<usize>)> {
        let start = range.start;
        ir_index::tokens(&self.text[range])
            .map(move |(_, at)| (&self.text[start + at.start..start + at.end], at))
            .map(move |(word, at)| (word, start + at.start..start + at.end))
    }

    /// An item without its body.
    fn head(&self, index: usize) -> Range<usize> {
        let IrItem { kind, range, .. } = &self.items[index];
        match kind {
            IrItemKind::Definition => {
                range.start..range.start + ir_index::header(&self.text[range.clone()]).len()
            }
            _ => range.clone(),
        }
    }

    /// The linkage of an item that has code or data. An external one is empty.
    fn linkage(&self, index: usize) -> Option<(&str, Range<usize>)> {
        let position = match self.items[index].kind {
            IrItemKind::Definition => 1,
            IrItemKind::Global => 2,
            _ => return None,
        };
        let (word, at) = self.words(self.items[index].range.clone()).nth(position)?;
        if LOCAL_LINKAGES.contains(&word) || OTHER_LINKAGES.contains(&word) {
            return Some((word, at));
        }
        (!WITHOUT_DEFINITION.contains(&word)).then_some(("", at.start..at.start))
    }

    /// An item's comdat, and the words that name it.
    fn comdat(&self, index: usize) -> Option<(IrName, Range<usize>)> {
        let mut words = self.words(self.head(index)).skip_while(|it| it.0 != "comdat");
        let (_, at) = words.next()?;
        let ahead = self.text[..at.start].trim_end().trim_end_matches(',').len();
        match (words.next(), words.next(), words.next()) {
            (Some(("(", _)), Some((name, _)), Some((_, close))) => {
                Some((IrName::read(&name[1..])?, ahead..close.end))
            }
            _ => Some((self.items[index].name?, ahead..at.end)),
        }
    }

    /// The part of a function's head that starts where its attributes may stand.
    fn attributes(&self, index: usize) -> Range<usize> {
        let (head, mut depth) = (self.head(index), 0);
        let mut start = head.end;
        for (word, at) in self.words(head.clone()).skip_while(|it| !it.0.starts_with('@')).skip(1) {
            let precedes = ["(", "unnamed_addr", "local_unnamed_addr", "addrspace"].contains(&word);
            if depth == 0 && !precedes {
                break;
            }
            depth += i32::from(word == "(") - i32::from(word == ")");
            start = at.end;
        }
        start..head.end
    }
}

/// The edits may not overlap.
fn apply(text: &str, mut edits: Edits) -> String {
    sort::by_key(&mut edits, |(at, _)| (at.start, at.end));
    let (mut edited, mut done) = (String::with_capacity(text.len()), 0);
    for (at, new) in &edits {
        edited.extend([&text[done..at.start], new]);
        done = at.end;
    }
    edited + &text[done..]
}
