//! How soon the language server's diagnostics follow an edit, and whether its memory grows.

use std::io::BufReader;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use super::Bench;
use super::measure::row;
use super::scaling::{RUN_LINE, loops};

const URI: &str = "file:///long.mir";
const OPCODE: &str = "ADD32rr";
const LINES: usize = 10_000;
const EDITS: usize = 10_000;

pub fn run(bench: &Bench) -> Result<()> {
    let mut server = Server::start(Command::new(&bench.mirkit))?;
    // One function, so that no edit leaves a part of the file that could be skipped.
    let text = RUN_LINE.to_owned() + &loops("long", LINES / 8);
    let item = json!({ "uri": URI, "languageId": "mir", "version": 0, "text": text });
    server.time("textDocument/didOpen", json!({ "textDocument": item }), 0)?;

    // Each edit makes or mends a slip in an opcode. No slip repeats, so each is a new name to keep.
    let slips = text.lines().enumerate().filter_map(|(line, it)| Some((line, it.find(OPCODE)?)));
    let (mut times, mut early) = (Vec::new(), 0.0);
    for (count, (line, column)) in slips.cycle().take(EDITS / 2).enumerate() {
        let at = |character| json!({ "line": line, "character": character });
        let slip = format!("{OPCODE}{count}");
        for (old, new, mistakes) in [(OPCODE, &*slip, 1), (&*slip, OPCODE, 0)] {
            let range = json!({ "start": at(column), "end": at(column + old.len()) });
            let document = json!({ "uri": URI, "version": times.len() + 1 });
            let changes = json!([{ "range": range, "text": new }]);
            let params = json!({ "textDocument": document, "contentChanges": changes });
            times.push(server.time("textDocument/didChange", params, mistakes)?);
        }
        if times.len() == EDITS / 10 {
            early = server.peak_megabytes()?;
        }
    }
    times.sort_by(f64::total_cmp);

    let megabytes = server.peak_megabytes()?;
    let note = format!("the peak grew {:.1} MB over the last 9,000", megabytes - early);
    row("`lsp`, the median of 10,000 edits in 10,000 lines", times[EDITS / 2], megabytes, note);
    Ok(())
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
