//! `run`: how fast it goes through integer code, and how soon it answers on a small function.

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::cmd;

use super::Bench;
use super::measure::Plan;

/// Loads, stores, calls, products and branches that depend on the data.
const SOURCE: &str = "
static unsigned cells[4096];
__attribute__((noinline)) static unsigned scramble(unsigned x) { return (x ^ x >> 15) * 2246822519u; }
unsigned work(unsigned rounds) {
  unsigned state = 1, sum = 0;
  for (unsigned round = 0; round < rounds; round++) {
    state = scramble(state + round);
    for (unsigned at = state % 4096, left = 8; left > 0 && cells[at] != state; left--, at = (at + 1) % 4096)
      if (cells[at] < state) sum += cells[at] >> 3; else sum ^= at;
    cells[state % 4096] = state;
  }
  return sum;
}";

pub fn run(bench: &Bench) -> Result<()> {
    let Bench { sh, mirkit, folder, .. } = bench;
    for target in ["x86_64", "aarch64", "riscv64"] {
        let [ir, mir] = ["ll", "mir"].map(|ending| folder.join(format!("work.{target}.{ending}")));
        let clang =
            cmd!(sh, "clang-22 --target={target}-linux-gnu -O2 -S -emit-llvm -x c - -o {ir}");
        clang.stdin(SOURCE).quiet().run()?;
        cmd!(sh, "llc-22 -O2 -stop-after=stack-frame-layout {ir} -o {mir}").quiet().run()?;
        let run = |rounds| cmd!(sh, "{mirkit} run --function work --format json {mir}").arg(rounds);

        let outcome: Value = serde_json::from_str(&run("500000").quiet().read()?)?;
        let steps = outcome["steps"].as_f64().context("a count of steps")?;
        let long = bench.measure(Plan::REPEATED, run("500000"))?;
        let rate = format!("{:.0} million instructions a second", steps / long.seconds / 1e6);
        long.row(&format!("`run`, integer code for {target}"), rate);

        let llc = bench.measure(Plan::REPEATED, cmd!(sh, "llc-22 -O2 {ir} -o -"))?;
        let short = bench.measure(Plan::REPEATED, run("10"))?;
        short.row("the same function, on a small input", short.beside(llc));
    }
    Ok(())
}
