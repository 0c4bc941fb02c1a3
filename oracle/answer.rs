//! What the interpreter says of a run, and whether the processor agrees.

use std::fmt::Write;

use mirkit::execute::{Bits, Ending, Fault, Outcome};
use xxhash_rust::xxh3::Xxh3;

use crate::interpreter::Trial;
use crate::registers::record;
use crate::targets::Target;
use crate::values::State;

const SIGILL: u8 = 4;
const SIGSEGV: u8 = 11;

pub enum Answer {
    Stopped(Fault),
    /// The instance's outputs, then the flags if it has them, and the stores.
    Returned(Vec<Masked>, Vec<(u64, Masked)>),
}

pub struct Masked {
    bytes: Vec<u8>,
    undefined: Vec<u8>,
}

impl Masked {
    fn of(bits: &Bits) -> Self {
        Self { bytes: bits.bytes(), undefined: bits.undefined() }
    }

    fn admits(&self, real: &[u8]) -> bool {
        self.bytes
            .iter()
            .zip(&self.undefined)
            .zip(real)
            .all(|((byte, undefined), real)| *byte == real & !undefined)
    }

    fn spell(&self) -> String {
        let digits =
            hex(&self.bytes).into_bytes().into_iter().zip(hex(&self.undefined).into_bytes());
        digits
            .map(
                |(digit, undefined)| {
                    if matches!(undefined, b'0' | b'_') { digit.into() } else { '?' }
                },
            )
            .collect()
    }
}

/// The highest byte first, in groups of eight.
fn hex(bytes: &[u8]) -> String {
    let group = |bytes: &[u8]| String::from_iter(bytes.iter().rev().map(|it| format!("{it:02x}")));
    Vec::from_iter(bytes.chunks(8).rev().map(group)).join("_")
}

impl Answer {
    /// `None` if the run met an unknown instruction.
    pub fn of(outcome: Outcome) -> Option<Self> {
        match outcome.ending {
            Ending::Returned(results) => Some(Self::Returned(
                results.iter().map(|it| Masked::of(&it.value)).collect(),
                outcome.memory.iter().map(|(address, bits)| (*address, Masked::of(bits))).collect(),
            )),
            Ending::Stopped(fault, _) if fault != Fault::Unknown => Some(Self::Stopped(fault)),
            _ => None,
        }
    }
}

/// A digest of all defined bits and of which those are. Once the processor has agreed, it is a digest
/// of the processor's answers too.
pub fn digest<'a>(trials: impl IntoIterator<Item = &'a Trial>) -> u32 {
    let mut hasher = Xxh3::new();
    for answer in trials.into_iter().flat_map(|it| &it.answers) {
        let Answer::Returned(registers, stores) = answer else {
            hasher.update(b"stopped");
            continue;
        };
        for (address, value) in
            registers.iter().map(|it| (0, it)).chain(stores.iter().map(|it| (it.0, &it.1)))
        {
            [&address.to_le_bytes()[..], &value.bytes, &value.undefined]
                .iter()
                .for_each(|it| hasher.update(it));
        }
    }
    hasher.digest() as u32
}

/// Whether the processor lacks the instruction, or the sampler has missed the scratch memory.
pub fn cannot_run(trial: &Trial, ends: &[State]) -> bool {
    let count = |signal| ends.iter().filter(|it| it[record::SIGNAL] == signal).count();
    let is_trap = matches!(trial.answers[0], Answer::Stopped(Fault::Trap));
    let misaligned =
        trial.answers.iter().filter(|it| matches!(it, Answer::Stopped(Fault::Misaligned))).count();
    count(SIGILL) == ends.len() && !is_trap || count(SIGSEGV) > misaligned.max(ends.len() * 3 / 4)
}

/// Whether some run defines a bit of each result, or no run returns. Otherwise agreement shows nothing.
pub fn defines_results(trial: &Trial) -> bool {
    let returned = || {
        trial
            .answers
            .iter()
            .filter_map(|it| if let Answer::Returned(all, _) = it { Some(all) } else { None })
    };
    let mut results = trial.instance.outputs.iter().enumerate().filter(|it| it.1.is_result);
    results.all(|(index, _)| returned().any(|it| it[index].undefined[0] != 0xff))
}

/// The first run on which the processor, which has left `ends`, disagrees.
pub fn mismatch(target: &Target, trial: &Trial, ends: &[State]) -> Option<String> {
    let runs = trial.states.iter().zip(&trial.answers).zip(ends);
    let mut wrong = runs.filter_map(|((start, answer), end)| {
        Some((start, difference(target, trial, start, answer, end)?))
    });
    let ((start, difference), instance) = (wrong.next()?, &trial.instance);
    let mut text = format!(
        "{}\n  differs on {} of {} runs, as on",
        instance.instruction,
        wrong.count() + 1,
        ends.len()
    );
    for (home, _) in &instance.inputs {
        _ = write!(text, " {}={}", home.name, hex(&start[home.offset..][..home.bytes]));
    }
    if let Some(flags) = instance.flags(target) {
        _ = write!(text, " {}={}", flags.name, hex(&flags.of(start)));
    }
    if instance.has_memory {
        let base = (record::BASE - record::ADDRESS) as usize;
        _ = write!(text, " i256@{:#x}={}", record::BASE, hex(&start[base..][..32]));
    }
    Some(text + "\n" + &difference)
}

fn difference(
    target: &Target,
    trial: &Trial,
    start: &State,
    answer: &Answer,
    end: &State,
) -> Option<String> {
    let (instance, signal) = (&trial.instance, end[record::SIGNAL]);
    let both = |what: &str, ours: String, real: String| {
        Some(format!("  {what}\n    mirkit    {ours}\n    processor {real}"))
    };
    let (registers, stores) = match answer {
        // What is undefined behaviour in generic code need not trap.
        Answer::Stopped(_) if signal != 0 || instance.opcode.starts_with("G_") => return None,
        Answer::Stopped(fault) => return both("the end", fault.to_string(), "returns".into()),
        Answer::Returned(..) if signal != 0 => {
            return both("the end", "returns".into(), format!("signal {signal}"));
        }
        Answer::Returned(registers, stores) => (registers, stores),
    };
    let flags = instance.flags(target);
    if registers.len() != instance.outputs.len() + usize::from(flags.is_some()) {
        return Some("  the return does not give all of its registers".into());
    }
    let real_flags = flags.map(|it| (it.name, it.of(end)));
    let outputs = instance.outputs.iter().map(|it| (it.name.as_str(), &end[it.offset..]));
    for ((name, real), ours) in
        outputs.chain(real_flags.iter().map(|it| (it.0, &it.1[..]))).zip(registers)
    {
        if !ours.admits(real) {
            return both(&format!("${name}"), ours.spell(), hex(&real[..ours.bytes.len()]));
        }
    }

    let scratch = record::ADDRESS + record::SCRATCH as u64;
    let mut memory = Masked {
        bytes: start[record::SCRATCH..].to_vec(),
        undefined: vec![0; record::SIZE - record::SCRATCH],
    };
    for (address, value) in stores {
        let at = address.wrapping_sub(scratch) as usize;
        if at > memory.bytes.len() - value.bytes.len() {
            return Some(format!("  mirkit stores to {address:#x}, outside the scratch memory"));
        }
        memory.bytes[at..][..value.bytes.len()].copy_from_slice(&value.bytes);
        memory.undefined[at..][..value.bytes.len()].copy_from_slice(&value.undefined);
    }
    let real = &end[record::SCRATCH..];
    let at =
        (0..real.len()).find(|&it| memory.bytes[it] != real[it] & !memory.undefined[it])? & !15;
    let ours = Masked {
        bytes: memory.bytes[at..][..16].into(),
        undefined: memory.undefined[at..][..16].into(),
    };
    both(&format!("i128@{:#x}", scratch + at as u64), ours.spell(), hex(&real[at..][..16]))
}
