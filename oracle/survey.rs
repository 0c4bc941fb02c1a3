//! Finding instances of each opcode that the meaning, llc and the processor all accept, and judging them.

use rayon::prelude::*;

use crate::answer;
use crate::instance::Instance;
use crate::interpreter::{Interpreter, Trial};
use crate::processor::Processor;
use crate::recording::{Entry, Obstacle};

/// An opcode that lacks instances gets new candidates, so many times.
const ROUNDS: u32 = 4;
/// This many opcodes go into one program.
const BATCH: usize = 200;

/// The entry to record, or the mismatch to print.
pub type Verdict = Result<Entry, String>;

struct Search {
    opcode: &'static str,
    next_seed: u32,
    wanted: usize,
    agreed: Vec<Trial>,
    /// Why the last candidate was of no use.
    obstacle: Obstacle,
    verdict: Option<Verdict>,
}

/// Prints each mismatch as soon as its batch ends.
pub fn run(
    interpreter: &Interpreter<'_>,
    opcodes: &[&'static str],
    is_verbose: bool,
) -> crate::Result<Vec<(&'static str, Verdict)>> {
    let batches = opcodes.par_chunks(BATCH).map(|opcodes| {
        let processor = Processor::new(interpreter.target, interpreter.machine.llvm(), is_verbose)?;
        let verdicts = run_batch(interpreter, &processor, opcodes)?;
        verdicts.iter().filter_map(|it| it.1.as_ref().err()).for_each(|it| println!("{it}"));
        Ok(verdicts)
    });
    Ok(batches.collect::<crate::Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn run_batch(
    interpreter: &Interpreter<'_>,
    processor: &Processor,
    opcodes: &[&'static str],
) -> crate::Result<Vec<(&'static str, Verdict)>> {
    let mut searches = Vec::from_iter(opcodes.iter().map(|it| Search::new(interpreter, it)));
    for round in 0..ROUNDS {
        let candidates = searches.iter_mut().enumerate().flat_map(|(index, search)| {
            search.candidates(interpreter, round).into_iter().map(move |it| (index, it))
        });
        let (owners, instances): (Vec<_>, Vec<_>) = candidates.unzip();
        let trials = owners.into_iter().zip(interpreter.run_all(instances));
        let (owners, trials): (Vec<_>, Vec<_>) =
            trials.filter_map(|(owner, it)| Some((owner, it?))).unzip();
        let ends = processor.run_all(&trials)?;
        for ((owner, trial), ends) in owners.into_iter().zip(trials).zip(ends) {
            let search = &mut searches[owner];
            match ends {
                Err(obstacle) => search.obstacle = obstacle,
                Ok(ends) if answer::cannot_run(&trial, &ends) => {
                    search.obstacle = Obstacle::Processor
                }
                Ok(ends) => match answer::mismatch(interpreter.target, &trial, &ends) {
                    Some(mismatch) => _ = search.verdict.get_or_insert(Err(mismatch)),
                    None => search.agreed.push(trial),
                },
            }
        }
    }
    Ok(searches.into_iter().map(|it| (it.opcode, it.finish())).collect())
}

impl Search {
    fn new(interpreter: &Interpreter<'_>, opcode: &'static str) -> Self {
        let (instance, obstacle) = Instance::new(interpreter, opcode, 0);
        let verdict = obstacle.map(|it| Ok(Entry::NotAlone(it)));
        Self {
            opcode,
            next_seed: 0,
            wanted: instance.wanted,
            agreed: Vec::new(),
            obstacle: Obstacle::Context,
            verdict,
        }
    }

    fn candidates(&mut self, interpreter: &Interpreter<'_>, round: u32) -> Vec<Instance> {
        // Each refusal costs a start of llc.
        let is_hopeless = self.obstacle == Obstacle::Llc;
        if self.verdict.is_some() || is_hopeless {
            return Vec::new();
        }
        let missing = self.wanted.saturating_sub(self.agreed.len()) as u32;
        let first = self.next_seed;
        self.next_seed += missing * (round + 1);
        let instances =
            (first..self.next_seed).map(|seed| Instance::new(interpreter, self.opcode, seed));
        instances
            .filter_map(|(instance, obstacle)| obstacle.is_none().then_some(instance))
            .collect()
    }

    fn finish(mut self) -> Verdict {
        self.agreed.truncate(self.wanted);
        match (self.verdict, self.agreed.first()) {
            (Some(verdict), _) => verdict,
            (None, None) => Ok(Entry::NotAlone(self.obstacle)),
            (None, Some(first)) if !self.agreed.iter().any(answer::defines_results) => {
                Err(format!("{}\n  the meaning never defines a result", first.instance.instruction))
            }
            _ => Ok(Entry::Agrees {
                seeds: self.agreed.iter().map(|it| it.instance.seed).collect(),
                digest: answer::digest(&self.agreed),
            }),
        }
    }
}
