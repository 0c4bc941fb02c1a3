//! Counting verdicts, and the report.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::judge::{Refusal, Verdict};

const MESSAGES_SHOWN: usize = 8;

/// How often each verdict came with each kind of message.
#[derive(Default)]
pub struct Tally(BTreeMap<Verdict, BTreeMap<String, usize>>);

impl Tally {
    pub fn add(&mut self, verdict: Verdict, message: &str) {
        // What a message quotes is particular to one mutant.
        let kind: Vec<_> = message.split(['\'', '`']).step_by(2).collect();
        *self.0.entry(verdict).or_default().entry(kind.join("_")).or_default() += 1;
    }

    pub fn total(&self) -> usize {
        self.0.values().flat_map(BTreeMap::values).sum()
    }

    /// How many mutants show a fault in mirkit.
    pub fn faults(&self) -> usize {
        let faults = [Verdict::FalseError, Verdict::ChangedMeaning, Verdict::Failure];
        faults.into_iter().map(|verdict| self.count(verdict)).sum()
    }

    pub fn print(&self) {
        println!("\n| Verdict | Mutants |\n|---|---:|");
        for (verdict, meaning) in [
            (Verdict::Agreed, "llc and `check` accept, and `fmt` keeps the meaning"),
            (Verdict::FalseError, "llc accepts, and `check` does not"),
            (Verdict::ChangedMeaning, "`fmt` changes the meaning"),
            (Verdict::Failure, "mirkit fails"),
        ] {
            println!("| {meaning} | {} |", self.count(verdict));
        }
        println!("\n| llc's refusal | Mutants | Caught by `check` |\n|---|---:|---:|");
        for refusal in [Refusal::Parser, Refusal::Verifier, Refusal::Crash] {
            let caught = self.count(Verdict::Caught(refusal));
            println!(
                "| {refusal:?} | {} | {caught} |",
                caught + self.count(Verdict::Missed(refusal))
            );
        }
        for (verdict, messages) in self.0.iter().filter(|(verdict, _)| verdict.is_disagreement()) {
            println!("\n{verdict:?}, the most common:");
            let mut messages = Vec::from_iter(messages);
            messages.sort_by_key(|&(_, count)| Reverse(count));
            for (message, count) in messages.into_iter().take(MESSAGES_SHOWN) {
                println!("{count:6}  {message}");
            }
        }
    }

    fn count(&self, verdict: Verdict) -> usize {
        self.0.get(&verdict).map_or(0, |messages| messages.values().sum())
    }
}
