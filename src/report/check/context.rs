//! What every rule knows about the file: its text, its releases and its target.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::suggest::{Suggestion, Suggestions};
use crate::model::name::is_name_byte;
use crate::model::{Instruction, LlvmVersion, Module, Name, Releases, Span};
use crate::support::diagnostic::quote;
use crate::target::tables::{NameKind, Opcode, TableSet, Tables};
use crate::target::{Formatters, Platform, Target, TargetFormatter};
use crate::{Diagnostic, Fix};

/// The releases that mirkit is not tested against. A rule is silent there unless a source confirms it.
pub(super) const SINCE_23: Releases = Releases::since(23);

pub(super) const TRUNK: Releases = Releases::since(LlvmVersion::TRUNK.major());

/// How much text around a misspelt name is read to choose between equally close names.
const NEARBY_BYTES: usize = 2000;

pub(super) struct Context<'a> {
    pub text: &'a str,
    /// The releases that the file may be for.
    pub releases: Releases,
    pub target: Option<Target>,
    /// The target's tables, for `releases`.
    pub tables: Option<Tables<'a>>,
    /// The target's tables, for every release.
    pub all_tables: Option<Tables<'a>>,
    /// What all targets share in `releases`.
    pub common: Option<Tables<'a>>,
    pub formatter: Option<&'a dyn TargetFormatter>,
    /// The target is LLVM's own, so mirkit knows even what its tables do not hold.
    pub is_upstream: bool,
    pub diagnostics: Vec<Diagnostic>,
    suggestions: Suggestions,
    /// By the kind of name, for the kinds whose candidates are the same throughout a file.
    suggested: FxHashMap<(&'static str, Name), Option<Suggestion>>,
    known_names: FxHashMap<(NameKind, Name), bool>,
    opcodes: FxHashMap<Name, Rc<[&'a Opcode]>>,
}

impl<'a> Context<'a> {
    pub(super) fn new<'t: 'a>(
        set: &'a TableSet,
        formatters: &'a Formatters,
        module: &'a Module,
        platform: &Platform<'_, 't>,
    ) -> Self {
        let (target, all_tables) = (platform.target().cloned(), platform.own_tables());
        let releases = platform.releases();
        let tables = all_tables.and_then(|tables| tables.within(releases));
        Self {
            text: module.source().unwrap_or_default(),
            releases,
            tables,
            all_tables,
            common: set.common().within(releases),
            formatter: target.as_ref().and_then(|target| formatters.get(target)),
            is_upstream: tables.is_some() && set.is_built_in(),
            target,
            diagnostics: Vec::new(),
            suggestions: Suggestions::default(),
            suggested: FxHashMap::default(),
            known_names: FxHashMap::default(),
            opcodes: FxHashMap::default(),
        }
    }

    pub(super) fn unchecked(&self) -> Option<String> {
        let why = match (&self.target, self.all_tables, self.tables) {
            (_, _, Some(tables)) if tables.is_lent() => {
                let (own, lender) = (self.llvm(), LlvmVersion::NEWEST);
                return Some(format!(
                    "there are no tables for {own}, so names were checked against those of LLVM {lender}"
                ));
            }
            (_, _, Some(_)) => return None,
            (None, ..) => "no target is known".to_owned(),
            (Some(target), None, _) => {
                format!("there are no tables for {}", quote(target.triple()))
            }
            (_, Some(all), _) => format!("there are no {} tables for {}", all.name(), self.llvm()),
        };
        Some(format!("{why}, so opcodes, registers and classes were not checked"))
    }

    pub(super) fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    pub(super) fn error(&mut self, code: &'static str, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::error(code, span, message));
    }

    /// Reports a word of MIR itself that no known release has. No tables say which words trunk or
    /// a fork has, so there it is a warning.
    pub(super) fn report_unknown_word(
        &mut self,
        code: &'static str,
        noun: &str,
        span: Span,
        fix: Option<Fix>,
    ) {
        let message = format!("unknown {noun} {}", quote(self.slice(span)));
        self.report(match self.may_be(TRUNK) || self.tables.is_some() && !self.is_upstream {
            true => Diagnostic::warning(code, span, message),
            false => Diagnostic::error(code, span, message).with_fix(fix),
        });
    }

    /// Whether the file may be for one of `releases`.
    pub(super) fn may_be(&self, releases: Releases) -> bool {
        self.releases.intersect(releases).is_some()
    }

    /// Whether the file is surely for one of `releases`.
    pub(super) fn must_be(&self, releases: Releases) -> bool {
        self.releases.intersect(releases) == Some(self.releases)
    }

    /// The releases that the file may be for, oldest first.
    pub(super) fn versions(&self) -> impl DoubleEndedIterator<Item = LlvmVersion> + use<> {
        (self.releases.oldest().major()..=self.releases.newest().major())
            .filter_map(LlvmVersion::new)
    }

    /// The releases that the file may be for, as in `LLVM 12 to 16`.
    pub(super) fn llvm(&self) -> String {
        describe(self.releases)
    }

    /// The error for `what`, which only `readers` read, in a file that is for none of them.
    pub(super) fn wrong_release(&self, span: Span, what: &str, readers: Releases) -> Diagnostic {
        let message = format!("{} cannot read {what}", self.llvm());
        Diagnostic::error("wrong_release", span, message)
            .with_label(format!("this needs {}", describe(readers)))
    }

    /// Reports `what` unless the file may be for one of `readers`.
    pub(super) fn require(&mut self, readers: Releases, span: Span, what: &str) {
        if !self.may_be(readers) {
            self.report(self.wrong_release(span, what, readers));
        }
    }

    /// Whether the target has this name, if its tables are known.
    #[inline]
    pub(super) fn has(&mut self, kind: NameKind, name: Name) -> Option<bool> {
        let (tables, known) = (self.tables.as_ref()?, self.known_names.get(&(kind, name)).copied());
        known.or_else(|| {
            Some(*self.known_names.entry((kind, name)).or_insert(tables.has(kind, &name)))
        })
    }

    /// Each description that the opcode has in the possible releases, newest first.
    pub(super) fn descriptions(&mut self, opcode: Name) -> Rc<[&'a Opcode]> {
        let tables = self.tables.or(self.common);
        let look_up = || {
            let history = tables.into_iter().flat_map(|tables| tables.opcode_history(&opcode));
            history.map(|(_, description)| description).collect()
        };
        Rc::clone(self.opcodes.entry(opcode).or_insert_with(look_up))
    }

    /// The candidate that `misspelt`, which stands at `span`, was most likely meant to be.
    pub(super) fn suggest<'c>(
        &mut self,
        misspelt: &str,
        span: Span,
        candidates: impl IntoIterator<Item = &'c str>,
    ) -> Option<Suggestion> {
        let start = self.text.floor_char_boundary(span.start().saturating_sub(NEARBY_BYTES));
        let nearby = &self.text[start..self.text.floor_char_boundary(span.end() + NEARBY_BYTES)];
        let has = |token: &str| find_token(nearby, token).is_some();
        self.suggestions.search(misspelt, &mut candidates.into_iter(), &|name| {
            has(name) || has(&format!("${name}"))
        })
    }

    /// As [`suggest`](Self::suggest), searching only once for each `kind` and name.
    pub(super) fn suggest_once<'c, I: IntoIterator<Item = &'c str>>(
        &mut self,
        kind: &'static str,
        misspelt: Name,
        span: Span,
        candidates: impl FnOnce() -> I,
    ) -> Option<Suggestion> {
        if let Some(&known) = self.suggested.get(&(kind, misspelt)) {
            return known;
        }
        let candidates = std::iter::once_with(candidates).flatten();
        let found = self.suggest(&misspelt, span, candidates);
        self.suggested.insert((kind, misspelt), found);
        found
    }

    #[inline]
    pub(super) fn slice(&self, span: Span) -> &'a str {
        self.text.get(span.range()).unwrap_or_default()
    }

    /// The first place in `within` where `token` stands whole.
    pub(super) fn find(&self, within: Span, token: &str) -> Option<Span> {
        let at = within.start() + find_token(self.slice(within), token)?;
        Some(Span::new(at, at + token.len()))
    }

    /// The place of `token` in `within`, or else all of `within`.
    pub(super) fn narrow(&self, within: Span, token: &str) -> Span {
        self.find(within, token).unwrap_or(within)
    }

    /// Where the operands of an instruction end, the comment of the last one included.
    pub(super) fn operands_end(&self, instruction: &Instruction) -> usize {
        let last = instruction.operands.last().and_then(|operand| operand.span());
        let end = at(last.max(instruction.opcode_span())).end();
        let comment = self.text[end..].trim_start_matches([' ', '\t']).strip_prefix("/*");
        comment
            .and_then(|it| it.split_once("*/"))
            .map_or(end, |(_, rest)| self.text.len() - rest.len())
    }

    /// `span` with the spaces after it.
    pub(super) fn with_spaces_after(&self, span: Span) -> Span {
        let rest = self.text[span.end()..].trim_start_matches([' ', '\t']);
        Span::new(span.start(), self.text.len() - rest.len())
    }

    /// `span` with the spaces before it, and the comma before those.
    pub(super) fn with_separator_before(&self, span: Span) -> Span {
        let before = self.text[..span.start()].trim_end_matches([' ', '\t']);
        Span::new(before.strip_suffix(',').unwrap_or(before).len(), span.end())
    }
}

/// The first offset at which `token` stands in `text`, and is not part of a longer name.
fn find_token(text: &str, token: &str) -> Option<usize> {
    let continues = |byte: Option<&u8>| byte.is_some_and(|&it| is_name_byte(it) && it != b'.');
    let (first, last) = (token.as_bytes().first(), token.as_bytes().last());
    let is_whole = |&at: &usize| {
        let (before, after) = (&text.as_bytes()[..at], &text.as_bytes()[at + token.len()..]);
        let joins_before = continues(first) && continues(before.last());
        let joins_after = continues(last) && continues(after.first());
        !joins_before && !joins_after
    };
    text.match_indices(token).map(|(at, _)| at).find(is_whole)
}

/// Where an item is. Every item of a module that was just parsed has a place.
pub(super) fn at(span: Option<Span>) -> Span {
    span.unwrap_or_default()
}

/// `LLVM 19`, `LLVM 12 to 16`, `LLVM 21 or later`, `LLVM's trunk`.
pub(super) fn describe(releases: Releases) -> String {
    match (releases.oldest(), releases.newest()) {
        (first, _) if first >= LlvmVersion::TRUNK => "LLVM's trunk".to_owned(),
        (first, _) if releases.intersect(TRUNK).is_some() => format!("LLVM {first} or later"),
        (first, last) if first == last => format!("LLVM {first}"),
        (first, last) => format!("LLVM {first} to {last}"),
    }
}
