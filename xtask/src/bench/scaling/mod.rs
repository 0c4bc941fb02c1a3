//! How each command's CPU time and memory grow when a file grows tenfold, in each of its shapes.

mod shapes;

use std::cmp::min_by;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use lsp_server::{Message, Notification, Request};
use serde_json::json;
use xshell::cmd;

use super::Bench;
use super::measure::{Measured, Plan};
use shapes::{Quality, SHAPES, Shape};
pub(super) use shapes::{RUN_LINE, Random, instructions, loops};

const ALLOWED_GROWTH: f64 = 12.0;
const MAX_ROUNDS: usize = 3;
const MAX_CPU_SECONDS: u32 = 60;

pub(super) const PASSES: &str = "opt a.mir --passes count,strip-debug,strip-kill-flags,\
    remove-unreachable-blocks,renumber,verify,print";

/// A name, the arguments as a shell reads them, and the quality from which it exits with 1.
const COMMANDS: [(&str, &str, Option<Quality>); 19] = [
    ("print", "print a.mir", Some(Quality::Unparsable)),
    ("fmt", "fmt a.mir", Some(Quality::Unparsable)),
    ("roundtrip", "roundtrip a.mir", Some(Quality::Unparsable)),
    ("json", "json a.mir", Some(Quality::Unparsable)),
    ("from-json", "from-json a.json", Some(Quality::Unparsable)),
    ("check", "check a.mir", Some(Quality::Mistaken)),
    ("check --format short", "check --format short a.mir", Some(Quality::Mistaken)),
    ("check --format json", "check --format json a.mir", Some(Quality::Mistaken)),
    ("check --fix", "check --fix - <a.mir", Some(Quality::Mistaken)),
    ("diff", "diff a.mir unrelated.mir", Some(Quality::Sound)),
    ("simplify", "simplify a.mir", Some(Quality::Unparsable)),
    ("simplify --drop-ir", "simplify --drop-ir a.mir", Some(Quality::Unparsable)),
    ("extract", "extract --function f0 a.mir", Some(Quality::Unparsable)),
    ("upgrade", "upgrade --llvm 16 --to 22 a.mir", Some(Quality::Mistaken)),
    ("opt", PASSES, Some(Quality::Mistaken)),
    ("cfg", "cfg a.mir", Some(Quality::Mistaken)),
    ("pressure", "pressure a.mir", Some(Quality::Mistaken)),
    ("import", "import --target x86_64 a.log", Some(Quality::Unparsable)),
    ("lsp", "lsp <a.lsp", None),
];

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Options of `scaling`")]
#[group(id = "scaling")]
pub struct Args {
    /// Run only these subcommands
    #[arg(long = "command", value_name = "NAME", value_delimiter = ',')]
    commands: Vec<String>,
    /// Make only these shapes
    #[arg(long = "shape", value_name = "NAME", value_delimiter = ',')]
    #[arg(value_parser = SHAPES.map(|shape| shape.name))]
    shapes: Vec<String>,
    /// Divide every size by this, for a debug build
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=100))]
    shrink: u16,
    /// Count executed instructions under valgrind, which no cache or neighbour affects
    #[arg(long)]
    work: bool,
}

pub(super) fn run(bench: &Bench) -> Result<()> {
    let args = &bench.scaling;
    let is_among = |chosen: &[String], name: &str| {
        chosen.is_empty() || chosen.iter().any(|it| name.split(' ').next() == Some(it))
    };
    let shapes: Vec<_> = SHAPES.iter().filter(|it| is_among(&args.shapes, it.name)).collect();
    let commands: Vec<_> = COMMANDS.iter().filter(|it| is_among(&args.commands, it.0)).collect();
    ensure!(!commands.is_empty(), "`scaling` runs none of those commands");
    let count_of = |shape: &Shape| shape.count / usize::from(args.shrink);

    let mut rows: Vec<_> = commands.iter().map(|(name, ..)| format!("| `{name}` |")).collect();
    for &shape in &shapes {
        let folders = ["tenth", "full"].map(|size| bench.folder.join("scaling").join(size));
        for (folder, divisor) in folders.iter().zip([10, 1]) {
            write_inputs(bench, folder, shape, count_of(shape) / divisor)?;
        }
        for (row, &&(_, arguments, fails_from)) in rows.iter_mut().zip(&commands) {
            let exit_code = fails_from.is_some_and(|from| shape.quality >= from).into();
            let growth = if args.work { growth_in_work } else { growth_in_time_and_memory };
            *row += &match growth(bench, &folders, exit_code, arguments) {
                Ok(cell) => format!(" {cell} |"),
                Err(error) => {
                    eprintln!("{}: {error}", shape.name);
                    " **failed** |".to_owned()
                }
            };
        }
    }
    bench.sh.remove_path(bench.folder.join("scaling"))?;

    let measured = match args.work {
        true => "executed instructions",
        false => "CPU time and in peak memory, with seconds and MB at full size",
    };
    println!("From a tenth of the size, the growth in {measured}.");
    let headings = shapes.iter().map(|shape| format!(" {} {} |", count_of(shape), shape.name));
    println!("\n| |{}\n|---|{}", headings.collect::<String>(), "---|".repeat(shapes.len()));
    println!("{}", rows.join("\n"));
    Ok(())
}

/// A neighbour on the machine can double a time, so a miss is tried again. The least time of each
/// size counts.
fn growth_in_time_and_memory(
    bench: &Bench,
    [tenth, full]: &[PathBuf; 2],
    exit_code: i32,
    arguments: &str,
) -> Result<String> {
    let round = || -> Result<_> {
        let plan = |runs| Plan { runs, exit_code, ..Plan::ONCE };
        let launch = format!("ulimit -t {MAX_CPU_SECONDS}; exec");
        let measure = |folder, runs| measure(bench, folder, plan(runs), &launch, arguments);
        Ok([measure(tenth, 3)?, measure(full, 1)?])
    };
    let mut best = round()?;
    for _ in 1..MAX_ROUNDS {
        if best[1].cpu_seconds <= ALLOWED_GROWTH * best[0].cpu_seconds {
            break;
        }
        for (best, new) in best.iter_mut().zip(round()?) {
            *best = min_by(*best, new, |a, b| a.cpu_seconds.total_cmp(&b.cpu_seconds));
        }
    }
    let [tenth, full] = best;
    let time = marked(full.cpu_seconds / tenth.cpu_seconds);
    let memory = marked(full.megabytes / tenth.megabytes);
    Ok(format!("{time}, {memory} ({:.1}, {:.0})", full.cpu_seconds, full.megabytes))
}

fn growth_in_work(
    bench: &Bench,
    [tenth, full]: &[PathBuf; 2],
    exit_code: i32,
    arguments: &str,
) -> Result<String> {
    let launch = "exec valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file=counts";
    let count = |folder: &Path| -> Result<f64> {
        measure(bench, folder, Plan { exit_code, ..Plan::ONCE }, launch, arguments)?;
        let counts = bench.sh.read_file(folder.join("counts"))?;
        Ok(counts.rsplit_once("summary:").context("valgrind gave no total")?.1.trim().parse()?)
    };
    Ok(marked(count(full)? / count(tenth)?))
}

/// `launch` is the shell's text before mirkit's name.
fn measure(
    bench: &Bench,
    folder: &Path,
    plan: Plan,
    launch: &str,
    arguments: &str,
) -> Result<Measured> {
    let Bench { sh, mirkit, .. } = bench;
    let _inside = sh.push_dir(folder);
    if arguments.ends_with(".json") {
        // Where `json` refuses the file, so will `from-json`.
        sh.write_file("a.json", "")?;
        cmd!(sh, "{mirkit} json a.mir -o a.json").ignore_status().output()?;
    }
    let script = format!("{launch} \"$0\" {arguments}");
    bench.measure(plan, cmd!(sh, "sh -c {script} {mirkit}"))
}

fn marked(growth: f64) -> String {
    if growth > ALLOWED_GROWTH { format!("**{growth:.1}**") } else { format!("{growth:.1}") }
}

fn write_inputs(bench: &Bench, folder: &Path, shape: &Shape, count: usize) -> Result<()> {
    let [text, unrelated] = [1, 2].map(|seed| (shape.text)(count, &mut Random(seed)));
    bench.sh.write_file(folder.join("a.lsp"), editor_session(&text)?)?;
    bench.sh.write_file(folder.join("a.log"), dump(&text))?;
    bench.sh.write_file(folder.join("a.mir"), text)?;
    Ok(bench.sh.write_file(folder.join("unrelated.mir"), unrelated)?)
}

/// The bodies of `text`, as `-print-after` would show them.
fn dump(text: &str) -> String {
    let bodies = text.split("body: |\n").skip(1).filter_map(|rest| rest.split("...\n").next());
    let dumped = |(number, body): (usize, &str)| {
        let lines = body.lines().filter(|line| !line.trim_start().starts_with(';'));
        let code =
            String::from_iter(lines.flat_map(|line| [line.get(2..).unwrap_or_default(), "\n"]));
        format!(
            "# Machine code for function f{number}: IsSSA, TracksLiveness\n\n{code}\n\
             # End machine code for function f{number}.\n\n"
        )
    };
    bodies.enumerate().map(dumped).collect()
}

/// What an editor sends when it opens `text`, shows its outline and colours, and leaves.
fn editor_session(text: &str) -> Result<Vec<u8>> {
    let uri = "file:///a.mir";
    let item = json!({ "uri": uri, "languageId": "mir", "version": 0, "text": text });
    let document = || json!({ "textDocument": { "uri": uri } });
    let ask = |id: i32, method: &str, params| Request::new(id.into(), method.into(), params).into();
    let tell = |method: &str, params| Notification::new(method.into(), params).into();
    let messages: [Message; _] = [
        ask(0, "initialize", json!({ "capabilities": {} })),
        tell("initialized", json!({})),
        tell("textDocument/didOpen", json!({ "textDocument": item })),
        ask(1, "textDocument/documentSymbol", document()),
        ask(2, "textDocument/semanticTokens/full", document()),
        ask(3, "shutdown", json!(null)),
        tell("exit", json!(null)),
    ];
    let mut session = Vec::new();
    messages.into_iter().try_for_each(|message| message.write(&mut session))?;
    Ok(session)
}
