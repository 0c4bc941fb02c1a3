//! Reading the editor's messages, so that a bad one costs only itself and a request can be
//! withdrawn while it waits.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{self, Receiver};

use lsp_server::{ErrorCode, Message, Notification, RequestId};
use lsp_types::notification::{Cancel, DidChangeTextDocument, Notification as _};
use serde_json::{Value, json};

/// A message that cannot be read.
pub(super) struct Malformed {
    /// Null unless it could be made out.
    id: Value,
    code: ErrorCode,
    why: String,
}

impl Malformed {
    /// Tells the editor. The library's `Response` cannot have a null id.
    pub(super) fn refuse(self, output: &mut impl Write) -> io::Result<()> {
        let error = json!({ "code": self.code as i32, "message": self.why });
        let body = json!({ "jsonrpc": "2.0", "id": self.id, "error": error }).to_string();
        write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
        output.flush()
    }
}

type Incoming = Result<Message, Malformed>;

/// What has come on standard input, and has not been dealt with.
pub(super) struct Inbox {
    arrivals: Receiver<Incoming>,
    waiting: VecDeque<Incoming>,
}

impl Inbox {
    pub(super) fn open() -> Self {
        let (sender, arrivals) = mpsc::channel();
        std::thread::spawn(move || {
            let mut input = io::stdin().lock();
            std::iter::from_fn(|| read_body(&mut input))
                .try_for_each(|it| sender.send(parse(&it)).ok())
        });
        Self { arrivals, waiting: VecDeque::new() }
    }

    /// Waits for the next message, or for the end of the input.
    pub(super) fn next(&mut self) -> Option<Incoming> {
        self.waiting.pop_front().or_else(|| self.arrivals.recv().ok())
    }

    pub(super) fn is_empty(&mut self) -> bool {
        self.waiting().is_empty()
    }

    pub(super) fn holds_an_edit(&mut self) -> bool {
        self.notifications(DidChangeTextDocument::METHOD).next().is_some()
    }

    pub(super) fn cancels(&mut self, request: &RequestId) -> bool {
        let id = json!(request);
        self.notifications(Cancel::METHOD).any(|it| it.params["id"] == id)
    }

    fn notifications(&mut self, method: &str) -> impl Iterator<Item = &Notification> {
        self.waiting().iter().filter_map(move |message| match message {
            Ok(Message::Notification(it)) if it.method == method => Some(it),
            _ => None,
        })
    }

    fn waiting(&mut self) -> &VecDeque<Incoming> {
        self.waiting.extend(self.arrivals.try_iter());
        &self.waiting
    }
}

/// Passes over all that precedes a `Content-Length`, even in its line. That finds the next message
/// after one whose length was missing or too small.
fn read_body(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut length = None;
    loop {
        let mut bytes = Vec::new();
        input.read_until(b'\n', &mut bytes).ok().filter(|&count| count > 0)?;
        let line = String::from_utf8_lossy(&bytes).trim().to_ascii_lowercase();
        if let Some((_, number)) = line.rsplit_once("content-length:") {
            length = number.trim().parse().ok();
        } else if let Some(length) = length.filter(|_| line.is_empty()) {
            bytes.clear();
            return input.take(length).read_to_end(&mut bytes).ok().map(|_| bytes);
        }
    }
}

fn parse(body: &[u8]) -> Incoming {
    let value: Value = serde_json::from_str(&String::from_utf8_lossy(body)).map_err(|error| {
        Malformed { id: Value::Null, code: ErrorCode::ParseError, why: error.to_string() }
    })?;
    let id = Some(&value["id"]).filter(|id| id.is_number() || id.is_string()).cloned();
    let message = match (value.get("method"), value.get("id")) {
        (Some(_), Some(_)) => serde_json::from_value(value).map(Message::Request),
        (Some(_), None) => serde_json::from_value(value).map(Message::Notification),
        (None, _) => serde_json::from_value(value).map(Message::Response),
    };
    message.map_err(|error| Malformed {
        id: id.unwrap_or_default(),
        code: ErrorCode::InvalidRequest,
        why: error.to_string(),
    })
}
