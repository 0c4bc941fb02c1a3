//! The language server: the protocol's loop. Each feature has a file of its own.

mod client;
mod complete;
mod diagnostics;
mod document;
mod format;
mod hover;
mod mentions;
mod navigate;
mod outline;
mod rename;
mod tokens;
mod transport;

use std::collections::BTreeSet;
use std::io;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self, Notification as _};
use lsp_types::request::{self, Request as _};
use lsp_types::{self as lsp, OneOf};
use rustc_hash::FxHashMap;
use serde_json::json;

use crate::model::LlvmVersion;
use crate::target::Formatters;
use crate::target::tables::TableSet;
use client::Client;
use document::{Buffer, Document};
use transport::Inbox;

/// What the command line says about every file.
pub(crate) struct Settings {
    pub target: Option<String>,
    pub llvm: Option<LlvmVersion>,
    pub tables: TableSet,
    pub formatters: Formatters,
}

/// Serves an editor on the standard streams. Returns whether it said `shutdown` before it left.
pub(crate) fn serve(settings: &Settings) -> io::Result<bool> {
    let mut inbox = Inbox::open();
    let ending = initialize(&mut inbox).and_then(|client| {
        let (buffers, unchecked) = Default::default();
        client.map_or(Ok(false), |client| {
            Server { inbox, client, settings, buffers, unchecked }.run()
        })
    });
    match ending {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        ending => ending,
    }
}

/// Answers the editor's first request. `None` if it leaves before that.
fn initialize(inbox: &mut Inbox) -> io::Result<Option<Client>> {
    while let Some(message) = inbox.next() {
        match message {
            Ok(Message::Request(it)) if it.method == request::Initialize::METHOD => {
                let client = Client::new(&it.params);
                let about = json!({ "name": "mirkit", "version": env!("CARGO_PKG_VERSION") });
                let answer = json!({ "capabilities": capabilities(&client), "serverInfo": about });
                send(Response::new_ok(it.id, answer))?;
                return Ok(Some(client));
            }
            Ok(Message::Request(it)) => {
                send(refusal(it, ErrorCode::ServerNotInitialized, "`initialize` must come first"))?;
            }
            Ok(Message::Notification(it)) if it.method == notification::Exit::METHOD => break,
            Ok(_) => {}
            Err(malformed) => malformed.refuse(&mut io::stdout())?,
        }
    }
    Ok(None)
}

fn capabilities(client: &Client) -> lsp::ServerCapabilities {
    let rename = lsp::RenameOptions {
        prepare_provider: Some(true),
        work_done_progress_options: Default::default(),
    };
    lsp::ServerCapabilities {
        text_document_sync: Some(lsp::TextDocumentSyncKind::INCREMENTAL.into()),
        code_action_provider: client.applies_code_actions().then(|| true.into()),
        completion_provider: Some(complete::options()),
        definition_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        document_highlight_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        hover_provider: Some(true.into()),
        references_provider: Some(OneOf::Left(true)),
        rename_provider: Some(if client.prepares_renames() {
            OneOf::Right(rename)
        } else {
            OneOf::Left(true)
        }),
        semantic_tokens_provider: Some(tokens::options().into()),
        ..Default::default()
    }
}

struct Server<'a> {
    inbox: Inbox,
    client: Client,
    settings: &'a Settings,
    /// The open files, by URI.
    buffers: FxHashMap<String, Buffer<'a>>,
    /// Those that have changed since their diagnostics were sent.
    unchecked: BTreeSet<String>,
}

impl<'a> Server<'a> {
    fn run(mut self) -> io::Result<bool> {
        let mut is_shut_down = false;
        loop {
            // Files are checked only once no edit is waiting, so a burst of typing costs one check.
            if self.inbox.is_empty() {
                self.publish_diagnostics()?;
            }
            let Some(message) = self.inbox.next() else { break };
            match message {
                Ok(Message::Notification(it)) if it.method == notification::Exit::METHOD => break,
                Ok(Message::Notification(it)) => self.hear(it)?,
                Ok(Message::Request(it)) if is_shut_down => {
                    send(refusal(it, ErrorCode::InvalidRequest, "the server has shut down"))?;
                }
                Ok(Message::Request(it)) => {
                    if !self.inbox.cancels(&it.id) && !self.inbox.holds_an_edit() {
                        self.publish_diagnostics()?;
                    }
                    // Checking a large file takes long enough for the editor to change its mind.
                    if self.inbox.cancels(&it.id) {
                        send(refusal(it, ErrorCode::RequestCanceled, "cancelled"))?;
                    } else {
                        is_shut_down = it.method == request::Shutdown::METHOD;
                        send(self.answer(it))?;
                    }
                }
                Ok(Message::Response(_)) => {}
                Err(malformed) => malformed.refuse(&mut io::stdout())?,
            }
        }
        Ok(is_shut_down)
    }

    fn publish_diagnostics(&mut self) -> io::Result<()> {
        for uri in std::mem::take(&mut self.unchecked) {
            if let Some(buffer) = self.buffers.get(&uri) {
                let mut params = lsp::PublishDiagnosticsParams {
                    uri: buffer.uri.clone(),
                    diagnostics: diagnostics::all(buffer.document()),
                    version: Some(buffer.version),
                };
                self.client.diagnostics(&mut params);
                notify::<notification::PublishDiagnostics>(params)?;
            }
        }
        Ok(())
    }

    fn hear(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        let heard = match &*method {
            notification::DidOpenTextDocument::METHOD => {
                serde_json::from_value(params).map(|params| self.open(params)).map(Ok)
            }
            notification::DidChangeTextDocument::METHOD => {
                serde_json::from_value(params).map(|params| self.change(params)).map(Ok)
            }
            notification::DidCloseTextDocument::METHOD => {
                serde_json::from_value(params).map(|params| self.close(params))
            }
            _ => return Ok(()),
        };
        heard.unwrap_or_else(|error| {
            let (typ, message) =
                (lsp::MessageType::ERROR, format!("cannot read {method}: {error}"));
            notify::<notification::LogMessage>(lsp::LogMessageParams { typ, message })
        })
    }

    fn open(&mut self, params: lsp::DidOpenTextDocumentParams) {
        let uri = params.text_document.uri.as_str().to_owned();
        self.unchecked.insert(uri.clone());
        self.buffers.insert(uri, Buffer::new(params.text_document, self.settings));
    }

    fn change(&mut self, params: lsp::DidChangeTextDocumentParams) {
        let uri = params.text_document.uri.as_str();
        if let Some(buffer) = self.buffers.get_mut(uri) {
            buffer.change(params.text_document.version, params.content_changes);
            self.unchecked.insert(uri.to_owned());
        }
    }

    fn close(&mut self, params: lsp::DidCloseTextDocumentParams) -> io::Result<()> {
        let uri = params.text_document.uri;
        self.buffers.remove(uri.as_str());
        let none = lsp::PublishDiagnosticsParams::new(uri, Vec::new(), None);
        notify::<notification::PublishDiagnostics>(none)
    }

    fn answer(&self, request: Request) -> Response {
        macro_rules! dispatch {
            ($($kind:ident => $handler:expr,)*) => {
                match &*request.method {
                    $(request::$kind::METHOD => self.handle::<request::$kind>(request, $handler),)*
                    request::Shutdown::METHOD => Response::new_ok(request.id, ()),
                    _ => refusal(request, ErrorCode::MethodNotFound, "mirkit has no such method"),
                }
            };
        }
        let client = &self.client;
        dispatch! {
            CodeActionRequest => |it, params| {
                Ok(Some(client.code_actions(diagnostics::fixes(it, &params))))
            },
            Completion => |it, params| {
                let offers = complete::at(it, params.text_document_position.position);
                Ok(offers.map(|offers| client.completions(offers)))
            },
            DocumentHighlightRequest => |it, params| Ok(navigate::highlights(it, &params)),
            DocumentSymbolRequest => |it, _| Ok(Some(client.outline(&it.uri, outline::symbols(it)))),
            Formatting => |it, _| Ok(format::edits(it)),
            GotoDefinition => |it, params| Ok(navigate::definition(it, &params)),
            HoverRequest => |it, params| Ok(hover::at(it, &params).map(|it| client.hover(it))),
            PrepareRenameRequest => |it, params| Ok(rename::prepare(it, params.position)),
            References => |it, params| Ok(navigate::references(it, &params)),
            Rename => |it, params| rename::rename(it, &params).map(Some),
            SemanticTokensFullRequest => |it, _| Ok(Some(tokens::within(it, None).into())),
            SemanticTokensRangeRequest => |it, params| {
                Ok(Some(tokens::within(it, Some(params.range)).into()))
            },
        }
    }

    fn handle<R: request::Request>(
        &self,
        request: Request,
        handler: impl FnOnce(&Document<'a>, R::Params) -> Result<R::Result, String>,
    ) -> Response {
        let uri = request.params["textDocument"]["uri"].as_str().unwrap_or_default();
        let (buffer, params) =
            match (self.buffers.get(uri), serde::Deserialize::deserialize(&request.params)) {
                (Some(buffer), Ok(params)) => (buffer, params),
                (_, Err(error)) => return refusal(request, ErrorCode::InvalidParams, error),
                (None, _) => {
                    return refusal(request, ErrorCode::InvalidParams, "that file is not open");
                }
            };
        match handler(buffer.document(), params) {
            Ok(result) => Response::new_ok(request.id, result),
            Err(why) => refusal(request, ErrorCode::RequestFailed, why),
        }
    }
}

fn send(message: impl Into<Message>) -> io::Result<()> {
    message.into().write(&mut io::stdout().lock())
}

fn notify<N: notification::Notification>(params: N::Params) -> io::Result<()> {
    send(Notification::new(N::METHOD.into(), params))
}

fn refusal(request: Request, code: ErrorCode, why: impl ToString) -> Response {
    Response::new_err(request.id, code as i32, why.to_string())
}
