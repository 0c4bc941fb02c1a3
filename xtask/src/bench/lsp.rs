//! How soon the language server's diagnostics follow an edit.

use std::io::BufReader;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use super::Bench;
use super::measure::row;

const URI: &str = "file:///long.mir";
const LINES: usize = 10_000;
const EDITS: usize = 100;

pub fn run(bench: &Bench) -> Result<()> {
    let mut server = Server::start(Command::new(&bench.mirkit))?;
    let text = long_function();
    let item = json!({ "uri": URI, "languageId": "mir", "version": 0, "text": text });
    let opening = server.time("textDocument/didOpen", json!({ "textDocument": item }), 0)?;

    // Each edit makes or mends a slip in an opcode, so that a suggestion is searched for too.
    let slips = text.lines().enumerate().filter_map(|(line, it)| Some((line, it.find("ADD32rr")?)));
    let mut times = Vec::new();
    for (line, column) in slips.step_by(LINES / EDITS / 4).take(EDITS / 2) {
        let at = |character| json!({ "line": line, "character": character });
        for (letter, mistakes) in [("Q", 1), ("A", 0)] {
            let change =
                json!({ "range": { "start": at(column), "end": at(column + 1) }, "text": letter });
            let document = json!({ "uri": URI, "version": times.len() + 1 });
            let params = json!({ "textDocument": document, "contentChanges": [change] });
            times.push(server.time("textDocument/didChange", params, mistakes)?);
        }
    }
    times.sort_by(f64::total_cmp);

    let megabytes = server.peak_megabytes()?;
    let row = |seconds, name, note| row(name, seconds, megabytes, note);
    row(opening, "`lsp`, opening a 10,000-line file", "also unpacks the tables");
    row(times[times.len() / 2], "`lsp`, an edit to its diagnostics, median", "the goal is 0.050");
    row(times[times.len() - 1], "`lsp`, the slowest of 100 edits", "");
    Ok(())
}

/// One function, so that no edit leaves a part of the file that could be skipped.
fn long_function() -> String {
    let mut text = "# RUN: llc -mtriple=x86_64-- %s\n---\nname: long\nbody: |\n".to_owned();
    let blocks = LINES / 8;
    for block in 0..blocks {
        let (next, [a, b, c]) = ((block + 1) % blocks, [0, 1, 2].map(|it| 3 * block + it));
        text += &format!(
            "  bb.{block}:
    successors: %bb.{next}(0x40000000), %bb.{block}(0x40000000)
    %{a}:gr32 = MOV32rm $rdi, 1, $noreg, {a}, $noreg :: (load (s32), align 8)
    %{b}:gr32 = nsw IMUL32rri %{a}, 131, implicit-def dead $eflags
    %{c}:gr32 = ADD32rr killed %{b}, %{a}, implicit-def $eflags
    MOV32mr $rsi, 1, $noreg, {a}, $noreg, killed %{c} :: (store (s32))
    JCC_1 %bb.{block}, 4, implicit $eflags
    JMP_1 %bb.{next}\n"
        );
    }
    text
}

struct Server {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Server {
    fn start(mut mirkit: Command) -> Result<Self> {
        let mut child = mirkit.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(child.stdout.take().context("no output")?);
        let mut server = Self { child, answers };
        server.send(Request::new(0.into(), "initialize".into(), json!({ "capabilities": {} })))?;
        Message::read(&mut server.answers)?;
        server.send(Notification::new("initialized".into(), json!({})))?;
        Ok(server)
    }

    fn send(&mut self, message: impl Into<Message>) -> Result<()> {
        Ok(message.into().write(self.child.stdin.as_mut().context("no input")?)?)
    }

    /// The seconds from a notification to its diagnostics, of which there must be so many.
    fn time(&mut self, method: &str, params: Value, mistakes: usize) -> Result<f64> {
        let start = Instant::now();
        self.send(Notification::new(method.into(), params))?;
        let answer = Message::read(&mut self.answers)?;
        let seconds = start.elapsed().as_secs_f64();
        let found = &serde_json::to_value(answer)?["params"]["diagnostics"];
        ensure!(
            found.as_array().map(Vec::len) == Some(mistakes),
            "unexpected diagnostics: {found}"
        );
        Ok(seconds)
    }

    fn peak_megabytes(&self) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id()))?;
        let kilobytes = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1);
        Ok(kilobytes.context("peak memory")?.parse::<f64>()? / 1024.0)
    }
}

impl Drop for Server {
    /// Waiting closes its input, which ends it.
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
