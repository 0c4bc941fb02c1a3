//! The operands of the wait instructions: counters packed into bits that depend on the CPU.

use super::cpu::generation;

/// A counter's name, and the bits of the immediate that hold it, least significant first.
struct Counter(&'static str, i64);

impl Counter {
    fn positions(&self) -> impl Iterator<Item = (usize, u32)> {
        (0..16).filter(|bit| self.1 >> bit & 1 == 1).enumerate()
    }

    /// At its maximum a counter waits for nothing, and is left out of the mnemonic.
    fn maximum(&self) -> i64 {
        (1 << self.1.count_ones()) - 1
    }

    fn extract(&self, value: i64) -> i64 {
        self.positions().map(|(place, bit)| (value >> bit & 1) << place).sum()
    }

    fn deposit(&self, count: i64) -> i64 {
        self.positions().map(|(place, bit)| (count >> place & 1) << bit).sum()
    }
}

pub(super) struct Counters(Vec<Counter>);

impl Counters {
    pub(super) fn of(opcode: &str, cpu: Option<&str>) -> Option<Self> {
        // llc's default CPU is older than any other.
        let generation =
            cpu.filter(|it| !it.starts_with("generic")).map_or(Some((0, 0)), generation);
        let counters = match opcode {
            "S_WAITCNT" | "S_WAITCNT_soft" => {
                let (vm, exp, lgkm) = match generation? {
                    (..=8, _) => (0x000f, 0x0070, 0x0f00),
                    (9, _) => (0xc00f, 0x0070, 0x0f00),
                    (10, _) => (0xc00f, 0x0070, 0x3f00),
                    _ => (0xfc00, 0x0007, 0x03f0),
                };
                vec![Counter("Vmcnt", vm), Counter("Expcnt", exp), Counter("Lgkmcnt", lgkm)]
            }
            "S_WAIT_LOADCNT_DSCNT" => vec![Counter("Loadcnt", 0x3f00), Counter("Dscnt", 0x003f)],
            "S_WAITCNT_DEPCTR" => vec![
                Counter("VaVdst", 0xf000),
                Counter("VaSdst", 0x0e00),
                Counter("VaSsrc", 0x0100),
                Counter("HoldCnt", if generation? >= (10, 3) { 0x0080 } else { 0 }),
                Counter("VmVsrc", 0x001c),
                Counter("VaVcc", 0x0002),
                Counter("SaSdst", 0x0001),
            ],
            _ => return None,
        };
        Some(Self(counters))
    }

    pub(super) fn mnemonic(&self, value: i64) -> String {
        let waited_for = self.0.iter().filter(|counter| counter.extract(value) < counter.maximum());
        let words: Vec<_> =
            waited_for.map(|counter| format!("{}_{}", counter.0, counter.extract(value))).collect();
        if words.is_empty() { "AllOff".into() } else { words.join("_") }
    }

    pub(super) fn value(&self, mnemonic: &str) -> Option<i64> {
        let mut value = self.0.iter().map(|counter| counter.1).sum();
        let mut words = mnemonic.split('_').filter(|_| mnemonic != "AllOff");
        while let Some(name) = words.next() {
            let counter = self.0.iter().find(|counter| counter.0 == name)?;
            let count = words
                .next()?
                .parse()
                .ok()
                .filter(|count| (0..counter.maximum()).contains(count))?;
            value = value & !counter.1 | counter.deposit(count);
        }
        Some(value)
    }
}
