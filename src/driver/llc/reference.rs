//! The reference for instruction selection: the same IR as generic MIR, straight from `irtranslator`.
//!
//! One run of the compiler gives the IR as the selector gets it, since IR passes merge globals and
//! expand intrinsics. A second run, of llc, translates that IR. A function that llc cannot translate
//! has no reference.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Bridge, Compile, Error, Flags, Llc, Source, Tool, Traced};
use crate::model::ir_index::{self, IrToken};
use crate::model::{Ir, IrItem, IrItemKind, IrName, Name};
use crate::syntax::parse::parse_documents;
use crate::target::irtranslator::Equivalent;

pub(crate) const TRANSLATOR: &str = "irtranslator";
/// The last pass on IR that has the same name for every target and release.
pub(crate) const LAST_IR_PASS: &str = "stack-protector";
/// Each crash costs another run of llc, up to this many in all.
const MAX_RUNS: usize = 64;
/// Releases differ in how they lay out or pass these types.
const UNSTABLE_TYPES: [&str; 3] = ["i128", "half", "bfloat"];
const LINKAGES: [&str; 7] =
    ["private", "internal", "linkonce", "linkonce_odr", "weak", "weak_odr", "external"];

/// The MIR document of each function that has a reference.
pub(crate) type References = FxHashMap<Name, String>;

impl Compile {
    /// The IR that instruction selection is given. `None` if the compiler does not get that far.
    pub(crate) fn ir_for_selection(&self) -> Result<Option<Ir>, Error> {
        let flags = self.flags.clone().with("stop-after", LAST_IR_PASS);
        let flags =
            if self.llc.kind() == Tool::Llc { flags.with("filetype", "asm") } else { flags };
        Ok(unless_failed(self.run_with(&flags))?.and_then(|made| ir_of(&made.text())))
    }

    /// Translates the functions of `ir`, which is its [`ir_for_selection`](Self::ir_for_selection).
    pub(crate) fn references(
        &self,
        ir: &Ir,
        is_wanted: impl Fn(&str) -> bool,
        may_use_bridge: bool,
    ) -> Result<References, Error> {
        let text = ir.text();
        let mentions = |word: &str| text.contains(word) || self.flags.to_string().contains(word);
        let equivalent = match self.target().backend().irtranslator {
            Some(find) if !self.flags.is_set("march") => find(self.triple(), &mentions),
            _ => Equivalent::default(),
        };
        let text = if equivalent.fast_is_c { without_fastcc(&text) } else { text };
        let module = IrModule { items: ir_index::items(&text), text: &text };
        let mut missing =
            Vec::from_iter(module.definitions().map(|it| it.0).filter(|it| is_wanted(it)));

        let (version, timeout) = (self.llc.version(), self.llc.timeout());
        let own = || match self.llc.kind() {
            Tool::Llc => Some(self.llc.clone()),
            Tool::Clang => {
                Llc::find(None, Some(version), timeout).ok().filter(|it| it.version() == version)
            }
        };
        let newest = || Llc::newest(timeout).filter(|it| it.version() > version);
        let mut references = References::default();
        for find in [&own as &dyn Fn() -> Option<Llc>, &newest] {
            let Some(llc) = (!missing.is_empty()).then(find).flatten() else { continue };
            if llc.version() != version {
                module.retain_stable(&mut missing);
            }
            let Some(flags) = unless_failed(self.flags_to_translate(&llc, &equivalent))? else {
                continue;
            };
            let bridge = may_use_bridge.then(|| Bridge::for_llc(&llc, &|_| ()).ok()).flatten();
            Translator { llc, flags, bridge, module: &module }
                .translate(&missing, &mut references)?;
            missing.retain(|name| !references.contains_key(name));
        }
        Ok(references)
    }

    fn flags_to_translate(&self, llc: &Llc, equivalent: &Equivalent) -> Result<Flags, Error> {
        let options = [
            ("mtriple", equivalent.triple.unwrap_or(self.triple())),
            ("fast-isel", "0"),
            ("global-isel", "1"),
            ("global-isel-abort", "0"),
            ("verify-machineinstrs", "0"),
            ("start-before", TRANSLATOR),
            ("stop-after", TRANSLATOR),
        ];
        let flags = Flags::new(self.flags_for_llc(), llc)?;
        Ok(options.into_iter().fold(flags, |flags, (name, value)| flags.with(name, value)))
    }
}

/// One llc, set to translate one module.
struct Translator<'a> {
    llc: Llc,
    flags: Flags,
    bridge: Option<Bridge>,
    module: &'a IrModule<'a>,
}

impl Translator<'_> {
    /// Adds all of `functions` that it can. After a failure, llc runs again without the function
    /// that its message names, or else on each half of those that are left.
    fn translate(&self, functions: &[Name], references: &mut References) -> Result<(), Error> {
        let (mut groups, mut seen) = (vec![functions.to_vec()], FxHashSet::default());
        for attempt in 0..MAX_RUNS {
            let Some(mut group) = groups.pop() else { break };
            let ending = self.run(&group, |text| {
                let module = parse_documents(text).into_result().ok();
                let Some(function) = module.as_ref().and_then(|it| it.functions().next()) else {
                    return;
                };
                seen.insert(function.name());
                if !function.has_property("failedISel") && function.blocks().next().is_some() {
                    let text = module.as_ref().and_then(|it| it.source()).unwrap_or_default();
                    references.entry(function.name()).or_insert_with(|| text.to_owned());
                }
            });
            let messages = match ending {
                Err(Error::Crashed { messages, .. } | Error::Failed { messages, .. }) => messages,
                other => {
                    unless_failed(other)?;
                    continue;
                }
            };
            group.retain(|name| !seen.contains(name));
            match group.iter().position(|name| messages.contains(&format!("function '@{name}'"))) {
                Some(culprit) => drop(group.remove(culprit)),
                // llc refuses the module or the flags.
                None if attempt == 0 && self.run(&[], drop).is_err() => break,
                None if group.len() > 1 => groups.push(group.split_off(group.len() / 2)),
                None => group.clear(),
            }
            groups.extend((!group.is_empty()).then_some(group));
        }
        Ok(())
    }

    /// Gives `take` the document of each of `functions`.
    fn run(&self, functions: &[Name], mut take: impl FnMut(String)) -> Result<(), Error> {
        let source =
            Source::new("the reference", self.module.compiling_only(functions).into_bytes());
        let compile = |flags| Compile::of_parts(self.llc.clone(), source, flags, None);
        let Some(bridge) = &self.bridge else {
            let made = compile(self.flags.clone()).run_with(&self.flags)?;
            documents(&made.text()).skip(1).for_each(|it| take(it.to_owned()));
            return Ok(());
        };
        // llc's own printer takes time that grows with the square of the module's size.
        let traced =
            bridge.trace(&compile(self.flags.clone().with("filetype", "null")), |traced| {
                if let Traced::Stage { text, .. } = traced {
                    take(text);
                }
                Ok::<_, Error>(None)
            });
        traced.map(drop)
    }
}

/// IR as llc has printed it.
struct IrModule<'a> {
    text: &'a str,
    items: Vec<IrItem>,
}

impl IrModule<'_> {
    fn definitions(&self) -> impl Iterator<Item = (Name, Range<usize>)> {
        self.items.iter().filter_map(|item| match (item.kind, item.name?) {
            (IrItemKind::Definition, IrName::Named(name)) => Some((name, item.range.clone())),
            _ => None,
        })
    }

    /// Keeps the `functions` that mean the same to every release.
    fn retain_stable(&self, functions: &mut Vec<Name>) {
        let is_unstable = |range: Range<usize>| {
            UNSTABLE_TYPES.iter().any(|it| ir_index::has_token(&self.text[range.clone()], it))
        };
        let mut shared =
            self.items.iter().filter(|it| matches!(it.kind, IrItemKind::Type | IrItemKind::Global));
        let is_shared = shared.any(|it| is_unstable(it.range.clone()));
        let unstable: FxHashSet<_> = self
            .definitions()
            .filter_map(|(name, range)| is_unstable(range).then_some(name))
            .collect();
        functions.retain(|name| !is_shared && !unstable.contains(name));
    }

    /// The text with the other functions `available_externally`. They then get no machine code, and
    /// all metadata keeps its numbers.
    fn compiling_only(&self, functions: &[Name]) -> String {
        let kept = FxHashSet::from_iter(functions);
        // An alias needs a real definition.
        let globals = self.items.iter().filter(|it| it.kind == IrItemKind::Global);
        let aliases: Vec<_> = (globals.map(|it| &self.text[it.range.clone()]))
            .filter(|text| ["alias", "ifunc"].iter().any(|it| ir_index::has_token(text, it)))
            .collect();
        let mut edits = Vec::new();
        for (_, range) in self.definitions().filter(|(name, _)| !kept.contains(name)) {
            let header = ir_index::header(&self.text[range.clone()]);
            let tokens = Vec::from_iter(ir_index::tokens(header));
            let word = |index: usize| tokens.get(index).map_or("", |it| &header[it.1.clone()]);
            let symbol = word(tokens.iter().position(|it| it.0 == IrToken::Global).unwrap_or(0));
            if word(1) == "available_externally"
                || aliases.iter().any(|it| ir_index::has_token(it, symbol))
            {
                continue;
            }
            let span = |first: usize, last: usize| {
                range.start + tokens[first].1.start..range.start + tokens[last].1.end
            };
            edits
                .push((span(0, LINKAGES.contains(&word(1)).into()), "define available_externally"));
            let comdat = (0..tokens.len()).find(|&index| word(index) == "comdat");
            edits.extend(
                comdat.map(|at| (span(at, if word(at + 1) == "(" { at + 3 } else { at }), "")),
            );
        }
        edited(self.text, edits)
    }
}

fn without_fastcc(text: &str) -> String {
    let words = ir_index::tokens(text).filter(|(_, range)| &text[range.clone()] == "fastcc");
    edited(text, words.map(|(_, range)| (range, "")))
}

/// `edits` are in the order of the text.
fn edited(text: &str, edits: impl IntoIterator<Item = (Range<usize>, &'static str)>) -> String {
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in edits {
        result.extend([&text[copied..range.start], replacement]);
        copied = range.end;
    }
    result + &text[copied..]
}

/// The IR of MIR that LLVM has printed.
pub(crate) fn ir_of(mir: &str) -> Option<Ir> {
    parse_documents(documents(mir).next()?.to_owned()).module.ir().cloned()
}

/// The documents of MIR that llc has printed. The first is the IR.
fn documents(mir: &str) -> impl Iterator<Item = &str> {
    mir.split_inclusive("\n...\n")
}

/// The compile itself will report a failure that matters.
pub(crate) fn unless_failed<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(error @ (Error::Interrupted | Error::Io(_))) => Err(error),
        other => Ok(other.ok()),
    }
}
