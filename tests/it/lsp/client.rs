//! An editor, as far as the server can tell.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::support::mirkit;

pub const URI: &str = "file:///caf%C3%A9/a%20b.mir";

/// A running server with one open file. A `‸` in a piece of its text stands for the cursor.
pub struct Client {
    server: Child,
    answers: BufReader<ChildStdout>,
    pub text: String,
    version: i32,
    pub capabilities: Value,
    pub diagnostics: Vec<Value>,
}

impl Client {
    pub fn open(text: impl Into<String>) -> Self {
        Self::with_options(&[], text)
    }

    pub fn with_options(options: &[&str], text: impl Into<String>) -> Self {
        let able = json!({
            "codeAction": { "codeActionLiteralSupport": { "codeActionKind": { "valueSet": [] } } },
            "completion": { "completionItemKind": { "valueSet": [] } },
            "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
            "hover": { "contentFormat": ["markdown"] },
            "publishDiagnostics": { "relatedInformation": true },
            "rename": { "prepareSupport": true },
        });
        Self::able_to(json!({ "textDocument": able }), options, text)
    }

    pub fn able_to(abilities: Value, options: &[&str], text: impl Into<String>) -> Self {
        let mut command = mirkit(["lsp"].iter().chain(options));
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(server.stdout.take().unwrap());
        let (text, capabilities, diagnostics) = (text.into(), Value::Null, Vec::new());
        let mut client = Self { server, answers, text, version: 0, capabilities, diagnostics };
        let answer = client.try_request("initialize", json!({ "capabilities": abilities }));
        client.capabilities = answer.unwrap()["capabilities"].take();
        client.notify("initialized", json!({}));
        let item = json!({ "uri": URI, "languageId": "mir", "version": 0, "text": client.text });
        client.notify("textDocument/didOpen", json!({ "textDocument": item }));
        client.await_diagnostics();
        client
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn receive(&mut self) -> Message {
        Message::read(&mut self.answers).unwrap().expect("the server has ended")
    }

    pub fn send_bytes(&mut self, bytes: impl AsRef<[u8]>) {
        self.server.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    /// The next response, which may have a null id.
    pub fn next_response(&mut self) -> Value {
        loop {
            let header: Vec<_> = (&mut self.answers).lines().take(2).map(Result::unwrap).collect();
            let length = header[0].strip_prefix("Content-Length: ").unwrap().parse().unwrap();
            let message: Value = serde_json::from_reader((&mut self.answers).take(length)).unwrap();
            if message.get("id").is_some() {
                return message;
            }
        }
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params));
    }

    pub fn await_diagnostics(&mut self) {
        let Message::Notification(heard) = self.receive() else { panic!("no diagnostics came") };
        assert_eq!(heard.method, "textDocument/publishDiagnostics");
        assert_eq!(heard.params["uri"], URI);
        self.diagnostics = heard.params["diagnostics"].as_array().unwrap().clone();
    }

    /// The result, or the error's code and message.
    pub fn try_request(&mut self, method: &str, params: Value) -> Result<Value, (i32, String)> {
        self.send(Request::new(1.into(), method.into(), params));
        loop {
            if let Message::Response(response) = self.receive() {
                return response.response_result.map_err(|error| (error.code, error.message));
            }
        }
    }

    pub fn try_ask(&mut self, feature: &str, mut params: Value) -> Result<Value, (i32, String)> {
        params["textDocument"] = json!({ "uri": URI });
        self.try_request(&format!("textDocument/{feature}"), params)
    }

    pub fn ask(&mut self, feature: &str, params: Value) -> Value {
        self.try_ask(feature, params).unwrap()
    }

    pub fn ask_at(&mut self, feature: &str, place: &str) -> Value {
        self.ask(feature, json!({ "position": self.cursor(place) }))
    }

    /// Replaces the first `old`, with an edit of just that range.
    pub fn replace(&mut self, old: &str, new: &str) {
        let start = self.text.find(old).unwrap_or_else(|| panic!("no `{old}`"));
        let range =
            json!({ "start": self.position(start), "end": self.position(start + old.len()) });
        self.text = self.text.replacen(old, new, 1);
        self.change(json!({ "range": range, "text": new }));
    }

    pub fn set_text(&mut self, text: &str) {
        self.text = text.into();
        self.change(json!({ "text": text }));
    }

    fn change(&mut self, change: Value) {
        self.version += 1;
        let document = json!({ "uri": URI, "version": self.version });
        let params = json!({ "textDocument": document, "contentChanges": [change] });
        self.notify("textDocument/didChange", params);
        self.await_diagnostics();
    }

    /// The text with the server's edits applied.
    pub fn edited(&self, edits: &Value) -> String {
        let mut text = self.text.clone();
        for edit in edits.as_array().unwrap().iter().rev() {
            text.replace_range(self.offsets(&edit["range"]), edit["newText"].as_str().unwrap());
        }
        text
    }

    pub fn cursor(&self, place: &str) -> Value {
        let start =
            self.text.find(&place.replace('‸', "")).unwrap_or_else(|| panic!("no `{place}`"));
        self.position(start + place.find('‸').unwrap())
    }

    pub fn position(&self, offset: usize) -> Value {
        let before = &self.text[..offset];
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        json!({ "line": before.matches('\n').count(), "character": column })
    }

    fn offsets(&self, range: &Value) -> std::ops::Range<usize> {
        let [start, end] = [&range["start"], &range["end"]].map(|position| {
            let [line, column] =
                ["line", "character"].map(|it| position[it].as_u64().unwrap() as usize);
            let start = self.text.split_inclusive('\n').take(line).map(str::len).sum();
            let content = self.text[start..].lines().next().unwrap_or_default();
            let units: Vec<_> = content.encode_utf16().collect();
            start + String::from_utf16(&units[..column]).unwrap().len()
        });
        start..end
    }

    pub fn slice(&self, range: &Value) -> &str {
        &self.text[self.offsets(range)]
    }

    /// `LINE:TEXT` for the range of each item, with lines counted from 1.
    pub fn places(&self, items: &Value) -> Vec<String> {
        let place = |item: &Value| {
            let line = item["range"]["start"]["line"].as_u64().unwrap() + 1;
            format!("{line}:{}", self.slice(&item["range"]))
        };
        items.as_array().unwrap().iter().map(place).collect()
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        self.server.wait().unwrap().code()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
