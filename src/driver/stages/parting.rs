//! Where two compiles part: each function's first pass with two different results.
//!
//! The two lists of changes are compared in order, by meaning, so the passes need not have the same
//! names. The stages wait in a temporary file, since a large module has a gigabyte of them.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use rustc_hash::FxHashMap;

use super::{Outline, Pass, PassChange, Stages};
use crate::driver::llc::{Error, Listener};
use crate::model::Function;
use crate::report::diff::{Comparison, Section};
use crate::report::import::Importer;
use crate::support::demangle::demangled;

/// How one function differs between two compiles.
pub(crate) struct Divergence {
    pub symbol: String,
    /// The pass at which they part, as each compile has it. Both are `None` if one lacks the function.
    pub passes: [Option<Pass>; 2],
    /// From the first compile's code at that point to the second's.
    pub diff: Section,
    /// Later passes undo the difference.
    pub ends_alike: bool,
}

/// A whole compile, set aside.
struct RecordedCompile {
    outline: Outline,
    file: File,
    /// For each function, each change's pass, and the place and length of its text.
    changes: Vec<Vec<(usize, u64, usize)>>,
}

impl Stages {
    /// Runs both compiles, and tells `found` of each function that differs. Returns how many there are in all.
    /// `watch` sees each step on the way, with the number of its compile.
    pub(crate) fn compare<E: From<Error>>(
        pair: &mut [Self; 2],
        wanted: &[String],
        listener: &dyn Listener,
        comparison: Comparison,
        mut watch: impl FnMut(usize, &PassChange<'_>) -> Result<(), Error>,
        mut found: impl FnMut(Divergence) -> Result<(), E>,
    ) -> Result<usize, E> {
        // A dump lacks things that MIR has, so each side must be seen in the same way.
        if pair.iter_mut().any(|stages| stages.bridge(listener).is_none()) {
            pair.iter_mut().for_each(Self::forgo_bridge);
        }
        let [old, new] = pair;
        let records = [
            RecordedCompile::of(old, wanted, listener, |step| watch(0, step))?,
            RecordedCompile::of(new, wanted, listener, |step| watch(1, step))?,
        ];
        let comparison = comparison.bodies_only(true).for_target(records[1].outline.target.clone());
        let pairs = pair_functions(records.each_ref().map(|it| &it.outline.functions[..]));
        for &functions in &pairs {
            part(&records, functions, &comparison)?.map_or(Ok(()), &mut found)?;
        }
        Ok(pairs.len())
    }

    fn forgo_bridge(&mut self) {
        if let super::Route::Compile { may_use_bridge, .. } = &mut self.route {
            *may_use_bridge = false;
        }
    }
}

impl RecordedCompile {
    fn of(
        stages: &mut Stages,
        wanted: &[String],
        listener: &dyn Listener,
        mut watch: impl FnMut(&PassChange<'_>) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let (mut file, mut changes, mut end) = (tempfile::tempfile()?, Vec::new(), 0);
        stages.run(wanted, listener, |step| {
            watch(&step)?;
            let text = step.after.text();
            changes.resize_with(step.outline.functions.len(), Vec::new);
            changes[step.function].push((step.pass, end, text.len()));
            end += text.len() as u64;
            file.write_all(text.as_bytes()).map_err(Error::Io)
        })?;
        changes.resize_with(stages.outline.functions.len(), Vec::new);
        Ok(Self { outline: stages.outline.clone(), file, changes })
    }

    /// The function after that change of it.
    fn stage(&self, function: usize, change: usize) -> io::Result<Option<(&Pass, Function)>> {
        let Some(&(pass, start, length)) = self.changes[function].get(change) else {
            return Ok(None);
        };
        let (mut file, mut text) = (&self.file, String::new());
        file.seek(SeekFrom::Start(start))?;
        file.take(length as u64).read_to_string(&mut text)?;
        let module = match self.outline.is_from_dumps {
            true => Importer::of(self.outline.target.clone(), self.outline.release)
                .read_alone(&text)
                .ok()
                .map(|it| it.module),
            false => Some(crate::parse(text).module),
        };
        let function = module.and_then(|mut it| {
            it.functions_mut().next().map(|it| std::mem::replace(it, Function::new("")))
        });
        Ok(function.map(|function| (&self.outline.passes[pass], function)))
    }

    /// The first stage from `*next` on that means something else than `current`.
    fn next_change(
        &self,
        function: usize,
        next: &mut usize,
        current: &Function,
        comparison: &Comparison,
    ) -> io::Result<Option<(&Pass, Function)>> {
        loop {
            let stage = self.stage(function, *next)?;
            *next += 1;
            if stage.as_ref().is_none_or(|(_, it)| comparison.functions(current, it).is_some()) {
                return Ok(stage);
            }
        }
    }

    fn position(&self, pass: &Pass) -> Option<usize> {
        self.outline.passes.iter().position(|it| it.id == pass.id)
    }
}

/// Functions go by their demangled names, since a Rust symbol's hash depends on the compiler.
pub(crate) fn pair_functions([old, new]: [&[String]; 2]) -> Vec<[Option<usize>; 2]> {
    let (mut pairs, mut unpaired) = (Vec::new(), FxHashMap::<_, Vec<usize>>::default());
    for (index, symbol) in old.iter().enumerate() {
        pairs.push([Some(index), None]);
        unpaired.entry(demangled(symbol)).or_default().push(index);
    }
    for (index, symbol) in new.iter().enumerate() {
        let namesakes = unpaired.entry(demangled(symbol)).or_default();
        match namesakes
            .iter()
            .position(|&it| old[it] == *symbol)
            .or((!namesakes.is_empty()).then_some(0))
        {
            Some(at) => pairs[namesakes.remove(at)][1] = Some(index),
            None => pairs.push([None, Some(index)]),
        }
    }
    pairs
}

fn part(
    records: &[RecordedCompile; 2],
    functions: [Option<usize>; 2],
    comparison: &Comparison,
) -> Result<Option<Divergence>, Error> {
    let side = usize::from(functions[0].is_none());
    let symbol = records[side].outline.functions[functions[side].unwrap_or_default()].clone();
    let mut agreed = Function::new(&*symbol);
    let last = |side: usize| -> io::Result<Function> {
        let of = |function: usize| {
            records[side].stage(function, records[side].changes[function].len().saturating_sub(1))
        };
        Ok(functions[side]
            .map(of)
            .transpose()?
            .flatten()
            .map_or_else(|| Function::new(&*symbol), |it| it.1))
    };
    let at_end = comparison.functions(&last(0)?, &last(1)?);
    let [Some(old), Some(new)] = functions else {
        return Ok(at_end.map(|diff| Divergence {
            symbol,
            passes: [None, None],
            diff,
            ends_alike: false,
        }));
    };
    let mut next = [0, 0];
    loop {
        let mut changes = [
            records[0].next_change(old, &mut next[0], &agreed, comparison)?,
            records[1].next_change(new, &mut next[1], &agreed, comparison)?,
        ];
        if let [Some((_, old)), Some((_, new))] = &changes
            && comparison.functions(old, new).is_none()
        {
            agreed = changes[1].take().map_or(agreed, |(_, function)| function);
            continue;
        }
        // If one change comes from an earlier pass, the other compile still had the agreed code then.
        if let [Some((old, _)), Some((new, _))] = changes {
            let comes_first =
                |own: &Pass, other: &Pass, others: &RecordedCompile| match others.position(own) {
                    Some(position) => Some(position) < others.position(other),
                    None => true,
                };
            match [comes_first(old, new, &records[1]), comes_first(new, old, &records[0])] {
                [true, false] => changes[1] = None,
                [false, true] => changes[0] = None,
                _ => {}
            }
        }
        let [old, new] =
            changes.each_ref().map(|change| change.as_ref().map_or(&agreed, |(_, it)| it));
        let passes = [0, 1].map(|side| {
            let idle = || {
                Some(
                    &records[side].outline.passes
                        [records[side].position(changes[1 - side].as_ref()?.0)?],
                )
            };
            changes[side].as_ref().map(|(pass, _)| *pass).or_else(idle).cloned()
        });
        let ends_alike = at_end.is_none();
        return Ok(comparison.functions(old, new).map(|diff| Divergence {
            symbol,
            passes,
            diff,
            ends_alike,
        }));
    }
}
