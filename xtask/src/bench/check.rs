//! `check`.

use anyhow::Result;
use xshell::cmd;

use super::Bench;
use super::measure::Plan;

/// A triple, and the instructions of a small test for it.
const SMALL_TESTS: [(&str, &str); 2] = [
    ("x86_64", "%0:gr32 = COPY $edi\n%1:gr32 = NEG32r %0, implicit-def $eflags\nRET64"),
    ("amdgcn", "%0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec\nS_ENDPGM 0, implicit %0"),
];

pub fn run(bench: &Bench) -> Result<()> {
    let Bench { sh, mirkit, .. } = bench;
    let file = bench.folder.join("check.mir");
    let write = |triple: &str, instructions: &str| {
        let body = instructions.replace('\n', "\n    ");
        let run_line = format!("# RUN: llc -mtriple={triple} -run-pass=none %s");
        sh.write_file(
            &file,
            format!("{run_line}\n---\nname: f\nbody: |\n  bb.0:\n    {body}\n...\n"),
        )
    };
    let check = |exit_code| {
        let plan = Plan { exit_code, ..Plan::REPEATED };
        bench.measure(plan, cmd!(sh, "{mirkit} check --format short {file}"))
    };

    for (triple, instructions) in SMALL_TESTS {
        write(triple, instructions)?;
        let peer = cmd!(sh, "llc-22 -mtriple={triple} -run-pass=none {file} -o -");
        let (llc, small) = (bench.measure(Plan::REPEATED, peer)?, check(0)?);
        let share = format!("{:.2} of llc's time", small.seconds / llc.seconds);
        small.row(&format!("`check`, a small {triple} test"), share);
    }

    let lines = |count: usize, line: fn(usize) -> String| {
        (0..count).map(line).collect::<Vec<_>>().join("\n")
    };
    write("x86_64", &lines(10_000, |n| format!("%{n}:gr32 = MOV32ri {n}")))?;
    check(0)?.row("`check`, 10,000 lines", "");
    let mistake = |n| format!("%{n}:vgpr_32 = V_MOV_B32_e{n}x $vgpr{n}x, %bb.{n}");
    write("amdgcn", &lines(10_000, mistake))?;
    let fewer = check(1)?;
    fewer.row("`check`, 10,000 lines of mistakes", "");
    write("amdgcn", &lines(100_000, mistake))?;
    let more = check(1)?;
    let growth = format!("{:.1} times as long", more.seconds / fewer.seconds);
    more.row("`check`, 100,000 lines of mistakes", growth);
    Ok(())
}
