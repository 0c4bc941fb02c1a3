//! A trace as one HTML page: script/ and style/ are its source, and [`data`] is what they show.

mod analysis;
mod data;
mod html;
mod lineage;
mod listing;
mod pressure;
mod rerun;
mod source;

use std::collections::BTreeMap;
use std::mem;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::waves::Waves;
use super::{AnalysisContext, QueuedChange, Report};
use crate::analysis::Usage;
use crate::driver::llc::{Error, PassInstance, shell_line};
use crate::driver::stages::{Divergence, Outline, pair_functions};
use crate::model::Name;
use crate::support::demangle::demangled;
use crate::transform::strip::ir::{Mentions, Selection, Style};
use analysis::Analysis;
use source::Sources;

/// Browsers give up on pages that are much larger.
const MAX_MEGABYTES: usize = 250;

#[derive(Default)]
pub(crate) struct Page {
    compiles: [CompileState; 2],
    chunks: Vec<String>,
    bytes: usize,
    /// The stages for the next chunk, and the compile and the function that they are of.
    open: Vec<data::Stage>,
    owner: Option<(usize, usize)>,
}

/// What is kept of a compile until it ends.
#[derive(Default)]
struct CompileState {
    summaries: Vec<data::Summary>,
    mentions: Vec<Mentions>,
    sources: Sources,
    units: FxHashMap<Name, Vec<usize>>,
}

/// The words that write the module after a pass.
type StopCommand<'a> = Box<dyn Fn(&PassInstance) -> Vec<String> + 'a>;

/// A compile, as the command line gave it.
pub(crate) struct Subject<'a> {
    pub title: String,
    pub outline: &'a Outline,
    /// What followed `--`.
    pub flags: &'a [String],
    /// It is a command of clang or rustc, and not IR or a log.
    pub is_command: bool,
    /// What llc needs to run a pass as the compile did.
    pub llc_flags: Vec<String>,
    pub command: StopCommand<'a>,
    pub failure: Option<String>,
}

impl Report for Page {
    type Analysis = Analysis;
    type Cache = Option<analysis::Previous>;

    fn analyze(
        step: QueuedChange,
        cx: &AnalysisContext<'_>,
        cache: &mut Self::Cache,
    ) -> (Analysis, Option<Usage>) {
        analysis::analyze(step, cx, cache)
    }

    fn add(&mut self, analyses: Vec<(Analysis, Option<Waves>)>) -> Result<(), Error> {
        let mut full = Vec::new();
        for (Analysis { compile, function, mut stage, locations, mentions, units }, waves) in
            analyses
        {
            stage.waves = waves;
            let state = &mut self.compiles[compile];
            let count = state.summaries.len().max(function + 1);
            state.summaries.resize_with(count, Default::default);
            state.mentions.resize_with(count, Default::default);
            state.mentions[function].extend(mentions);
            state.units.extend(units);
            state.sources.add(function, locations, &mut stage);
            let summary = &mut state.summaries[function];
            if self.owner.replace((compile, function)) != Some((compile, function)) {
                full.extend((!self.open.is_empty()).then(|| mem::take(&mut self.open)));
                summary.chunks.push(self.chunks.len() + full.len());
            }
            summary.number = function;
            summary.instructions = stage.counts.instructions;
            summary.spills = stage.counts.spills.zip(stage.counts.reloads).map(|it| it.0 + it.1);
            let peaks = stage.counts.peaks.iter().map(|peak| peak.registers);
            summary.pressure = peaks.chain(summary.pressure).max();
            summary.findings += stage.findings.iter().filter(|it| !it.is_doubt).count();
            let last_graph = self.open.iter().rev().find_map(|stage| stage.graph.as_ref());
            stage.graph.take_if(|graph| Some(&*graph) == last_graph);
            self.open.push(stage);
        }
        for chunk in full.par_iter().map(|stages| html::pack(stages)).collect::<Vec<_>>() {
            self.bytes += chunk.len();
            self.chunks.push(chunk);
        }
        if self.bytes > MAX_MEGABYTES * 1_000_000 {
            return Err(Error::refused(format!(
                "the page would be over the limit of {MAX_MEGABYTES} MB; narrow it with \
                 --function, or use --format text"
            )));
        }
        Ok(())
    }
}

impl Page {
    pub(crate) fn finish(mut self, subjects: &[Subject<'_>], divergences: &[Divergence]) -> String {
        self.chunks.push(html::pack(&self.open));
        let mut compiles = Vec::new();
        for (subject, state) in subjects.iter().zip(&self.compiles) {
            let ir = excerpts(subject.outline, &state.mentions).map(|ir| {
                self.chunks.push(html::pack(&[ir]));
                self.chunks.len() - 1
            });
            let units = state.units.iter().map(|(name, it)| (format!("${name}"), it.clone()));
            let files = state.sources.files(subject.is_command, |text| {
                self.chunks.push(html::pack(&[text]));
                self.chunks.len() - 1
            });
            compiles.push(subject.describe(subjects, units.collect(), ir, files));
        }
        let functions = entries(subjects, &mut self.compiles, divergences);
        let title = subjects[0].title.clone();
        html::assemble(&data::Index { version: 3, title, compiles, functions }, self.chunks)
    }
}

fn entries(
    subjects: &[Subject<'_>],
    compiles: &mut [CompileState],
    divergences: &[Divergence],
) -> Vec<data::Entry> {
    let symbols = [0, 1].map(|at| subjects.get(at).map_or(&[][..], |it| &it.outline.functions));
    let divergences: FxHashMap<_, _> = divergences.iter().map(|it| (&it.symbol, it)).collect();
    let entry = |numbers: [Option<usize>; 2]| {
        let symbol = (0..2).find_map(|at| symbols[at].get(numbers[at]?))?;
        let summary = |at: usize| compiles[at].summaries.get_mut(numbers[at]?).map(mem::take);
        let summaries: Vec<_> = (0..subjects.len()).map(summary).collect();
        let divergence = divergences.get(symbol).map(|divergence| data::Divergence {
            passes: divergence
                .passes
                .each_ref()
                .map(|it| it.as_ref().map(|pass| pass.id.to_string())),
            ends_alike: divergence.ends_alike,
        });
        let (symbol, name) = (symbol.clone(), demangled(symbol).into_owned());
        summaries.iter().any(Option::is_some).then_some(data::Entry {
            symbol,
            name,
            summaries,
            divergence,
        })
    };
    pair_functions(symbols).into_iter().filter_map(entry).collect()
}

fn excerpts(outline: &Outline, mentions: &[Mentions]) -> Option<data::Ir> {
    let text = crate::parse(outline.ir.as_deref()?).module.ir()?.text();
    let mut selection = Selection::new(&text, Style::AsWritten, outline.release);
    selection.add_module_wide(|name| name != "llvm.ident");
    let (mut ir, mut numbers) = (data::Ir::default(), FxHashMap::default());
    let mut number = |part| {
        *numbers.entry(part).or_insert_with_key(|(place, text): &(usize, std::borrow::Cow<str>)| {
            ir.parts.push((*place, text.to_string()));
            ir.parts.len() - 1
        })
    };
    ir.shared = selection.parts().map(&mut number).collect();
    for (symbol, mentions) in outline.functions.iter().zip(mentions) {
        let parts = selection.further_parts(symbol.as_str().into(), mentions);
        ir.functions.push(parts.map(|parts| parts.into_iter().map(&mut number).collect()));
    }
    Some(ir)
}

impl Subject<'_> {
    /// All of llc's flags. A compiler's command is long, so it gives what sets it apart among `all`.
    fn telling_flags(&self, all: &[Self]) -> Vec<String> {
        if !self.is_command && !self.flags.is_empty() {
            return self.flags.to_vec();
        }
        let level = self.outline.optimization_level.map(|level| format!("-O{level}"));
        let is_own = |word: &&String| all.iter().any(|it| !it.flags.contains(word));
        let own = self.flags.iter().filter(is_own).filter(|&it| Some(it) != level.as_ref());
        level.iter().chain(own).cloned().collect()
    }

    fn describe(
        &self,
        all: &[Self],
        units: BTreeMap<String, Vec<usize>>,
        ir: Option<usize>,
        files: Vec<data::SourceFile>,
    ) -> data::Compile {
        let Outline { target, full_release, passes, .. } = self.outline;
        let triple = target.as_ref().map(|target| target.triple());
        let flags = self.telling_flags(all);
        let release = full_release.as_ref().map(|release| format!("LLVM {release}"));
        let about = [Some(&*self.title), triple, Some(&flags.join(" ")), release.as_deref()];

        let llc = [&["llc".to_owned()], &self.llc_flags[..]].concat();
        let passes = passes.iter().enumerate().map(|(at, pass)| data::Pass {
            name: pass.id.to_string(),
            title: pass.title.clone(),
            rerun: rerun::rerun(self.outline, at),
            command: if pass.has_argument {
                shell_line(&(self.command)(&pass.id))
            } else {
                String::new()
            },
        });
        data::Compile {
            about: Vec::from_iter(about.into_iter().flatten().filter(|it| !it.is_empty()))
                .join(" · "),
            // lit reads `%` as the start of a substitution.
            llc: shell_line(&llc).replace('%', "%%").replace('\n', " "),
            failure: self.failure.clone(),
            passes: passes.collect(),
            units,
            ir,
            files,
        }
    }
}
