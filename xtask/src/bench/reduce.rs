//! `reduce` beside `llvm-reduce`, on failures planted in the code of one C file.

use anyhow::{Context, Result};
use xshell::cmd;

use super::Bench;
use super::measure::Plan;

struct Failure {
    name: &'static str,
    triple: &'static str,
    /// The input holds this function alone: llvm-reduce removes none, and takes minutes on several.
    function: &'static str,
    /// llc's flags for writing the MIR.
    stop: &'static str,
    /// The first of these texts in the MIR gives way to the second.
    plant: Option<(&'static str, &'static str)>,
    /// llc's flags in the test, and a pattern for what it then prints.
    flags: &'static str,
    symptom: &'static str,
}

const AFTER_ISEL: &str = "-stop-after=finalize-isel";

const FAILURES: [Failure; 6] = [
    Failure {
        name: "an impossible copy",
        triple: "x86_64-linux-gnu",
        function: "find",
        // Any later, there are CFI instructions, which llvm-reduce cannot copy.
        stop: "-stop-before=prologepilog",
        plant: Some(("    RET ", "    $xmm15 = COPY $ax\n    RET ")),
        flags: "-run-pass=postrapseudos",
        symptom: "Cannot emit physreg copy",
    },
    Failure {
        name: "too few registers",
        triple: "x86_64-linux-gnu",
        function: "checksum",
        stop: AFTER_ISEL,
        plant: Some((
            "    ADJCALLSTACKDOWN64 ",
            "    INLINEASM &\"\", 1, 10, def %900:gr32_ad, 10, def %901:gr32_ad, 10, def %902:gr32_ad\n    \
             ADJCALLSTACKDOWN64 ",
        )),
        flags: "-start-after=finalize-isel",
        symptom: "requires more registers than available",
    },
    Failure {
        name: "no legalization rule",
        triple: "aarch64-linux-gnu",
        function: "mean",
        stop: "-global-isel -stop-before=legalizer",
        plant: Some(("G_FDIV", "G_STRICT_FREM")),
        flags: "-global-isel -run-pass=legalizer",
        symptom: "unable to legalize instruction.*G_STRICT_FREM",
    },
    Failure {
        name: "too many saved registers",
        triple: "aarch64-linux-gnu",
        function: "checksum",
        stop: AFTER_ISEL,
        plant: None,
        flags: "-start-after=finalize-isel",
        symptom: "stp.x22",
    },
    Failure {
        name: "bad inline assembly",
        triple: "riscv64-linux-gnu",
        function: "find",
        stop: AFTER_ISEL,
        plant: Some(("    ADJCALLSTACKUP ", "    INLINEASM &\"bogus\", 1\n    ADJCALLSTACKUP ")),
        flags: "-start-after=finalize-isel -filetype=obj",
        symptom: "unrecognized instruction mnemonic",
    },
    Failure {
        name: "a loop in the assembly",
        triple: "riscv64-linux-gnu",
        function: "find",
        stop: AFTER_ISEL,
        plant: None,
        flags: "-start-after=finalize-isel",
        symptom: "Loop Header",
    },
];

pub fn run(bench: &Bench) -> Result<()> {
    let Bench { sh, mirkit, .. } = bench;
    let source = sh.current_dir().join("fixtures/authoring/sample.c");
    let _inside = sh.push_dir(sh.create_dir(bench.folder.join("reduce"))?);
    let plan = Plan { cores: 2, ..Plan::ONCE };
    let (mut our_seconds, mut their_seconds) = (0.0, 0.0);
    for Failure { name, triple, function, stop, plant, flags, symptom } in FAILURES {
        let clang = cmd!(sh, "clang-22 --target={triple} -O2 -fno-unroll-loops -fno-vectorize");
        let ir = clang.args(["-S", "-emit-llvm", "-o", "-"]).arg(&source).read()?;
        let ir = cmd!(sh, "llvm-extract-22 -S --func={function}").stdin(ir).read()?;
        let llc = cmd!(sh, "llc-22 -o -").args(stop.split(' ')).stdin(ir);
        let mut mir = llc.ignore_stderr().read()? + "\n";
        if let Some((old, new)) = plant {
            let at = mir.find(old).with_context(|| format!("{name}: the MIR has no `{old}`"))?;
            mir.replace_range(at..at + old.len(), new);
        }
        sh.write_file("input.mir", &mir)?;
        let test = format!(
            "#!/bin/sh\nexport LLVM_DISABLE_SYMBOLIZATION=1\n\
             llc-22 -mtriple={triple} {flags} -o - \"$1\" 2>&1 | grep -aq '{symptom}'\n"
        );
        sh.write_file("test.sh", test)?;
        cmd!(sh, "chmod +x test.sh").quiet().run()?;

        let lines = |file: &str| -> Result<_> {
            cmd!(sh, "./test.sh {file}").quiet().run().context("a result lost its failure")?;
            Ok(format!("{} lines to {}", mir.lines().count(), sh.read_file(file)?.lines().count()))
        };
        // Both run one test at a time, since llvm-reduce crashes on MIR with more.
        let theirs = cmd!(sh, "llvm-reduce-22 --test ./test.sh input.mir -o theirs.mir");
        let theirs = bench.measure(plan, theirs)?;
        theirs.row(&format!("`llvm-reduce-22`, {triple}, {name}"), lines("theirs.mir")?);
        let ours = cmd!(sh, "{mirkit} reduce -j 1 --test ./test.sh input.mir -o ours.mir");
        let ours = bench.measure(plan, ours)?;
        ours.row("`reduce`, the same", lines("ours.mir")?);
        our_seconds += ours.seconds;
        their_seconds += theirs.seconds;
    }
    println!("| `llvm-reduce-22`, in all | {their_seconds:.3} | | |");
    let ratio = their_seconds / our_seconds;
    println!("| `reduce`, in all | {our_seconds:.3} | | {ratio:.1} times as fast |");
    Ok(())
}
